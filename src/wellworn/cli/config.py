"""`config`."""

import json
import os
import tomllib

import click

from wellworn.base.config import Config
from wellworn.base.config_file import setting_name, write_setting
from wellworn.base.errors import WellwornError
from wellworn.base.home import Home
from wellworn.cli import output
from wellworn.cli.options import completing, with_json
from wellworn.models.choice import all_chosen

_TAKE_FOLDERS = ("exclude", "confine", "documents", "embedding_model")


@click.command()
@click.argument("key", required=False, shell_complete=completing(lambda: Config.__annotations__))
@click.argument("values", nargs=-1, metavar="[VALUE]...")
@click.option("--unset", is_flag=True, help="Go back to the default, or take these values off a list.")
@with_json
def config(key: str | None, values: tuple[str, ...], unset: bool, as_json: bool) -> None:
    """Show the settings, or set one in config.toml.

    A list is added to. To replace it, give it whole in TOML, as in '["a", "b"]'.

    \b
    wellworn config
    wellworn config brief_bytes 4000
    wellworn config exclude client-site "~/work/secret-*"
    wellworn config exclude client-site --unset
    """
    if unset and not key:
        raise click.UsageError("Say which setting to unset: wellworn config KEY --unset")
    path = Home().path("config.toml")
    names = [setting_name(path, key, Config)] if key else list(Config.__annotations__)
    if key and (values or unset):
        Home().folder()
        given = [_anchored(names[0], value) for value in values]
        value = _without(names[0], given) if unset else _value(names[0], given)
        if value and names[0] in ("model", "job_models"):
            all_chosen(Config(**{names[0]: value}))
        write_setting(path, key, value, Config)
    current = Home().config
    settings = {name: getattr(current, name) for name in names}
    if as_json:
        output.print_json(settings)
    else:
        for name, value in settings.items():
            click.echo(f"{name} = {json.dumps(value, ensure_ascii=False)}")


def _anchored(name: str, value: str) -> str:
    """A folder as seen from here, spelt so that it means the same wherever the config is read."""
    is_relative = value.partition("/")[0] in (".", "..") or (name == "documents" and os.path.exists(value))
    return os.path.abspath(value) if name in _TAKE_FOLDERS and is_relative else value


def _value(name: str, given: list[str]) -> object:
    default, text = getattr(Config, name), " ".join(given)
    if isinstance(default, bool):
        return click.BOOL.convert(text, None, None)
    if isinstance(default, int):
        if not text.isdecimal():
            raise WellwornError(f"{name} takes a whole number, and not {text!r}. Its default is {default}.")
        return int(text)
    if isinstance(default, str):
        return text
    if text.startswith("[") and text.endswith("]"):
        try:
            return tomllib.loads(f"value = {text}")["value"]
        except ValueError as error:
            raise click.UsageError(f"The value is not valid TOML: {error}") from None
    if name == "registers":
        raise WellwornError(f"Registers are tables. Write them in {Home().path('config.toml')} under [[registers]].")
    if name == "documents" and (absent := [path for path in given if not os.path.exists(os.path.expanduser(path))]):
        raise WellwornError(f"{absent[0]} does not exist. Name a folder of Markdown or text.")
    # Replacing the list would lift an earlier exclusion without a word.
    items = [*getattr(Home().config, name), *filter(None, given)]
    return list({item.partition("=")[0] if name == "job_models" else item: item for item in items}.values())


def _without(name: str, given: list[str]) -> object:
    if not (given and isinstance(getattr(Config, name), tuple)):
        return None
    items = getattr(Home().config, name)
    if absent := [value for value in given if value not in items]:
        raise WellwornError(f"{name} does not list {absent[0]!r}. See what it does with: wellworn config {name}")
    return [item for item in items if item not in given]
