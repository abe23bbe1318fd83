"""`config`."""

import json
import tomllib

import click

from wellworn.base.config import Config
from wellworn.base.config_file import setting_name, write_setting
from wellworn.base.home import Home
from wellworn.cli import output
from wellworn.cli.options import with_json
from wellworn.models.choice import all_chosen


@click.command()
@click.argument("key", required=False)
@click.argument("values", nargs=-1, metavar="[VALUE]...")
@click.option("--unset", is_flag=True, help="Go back to the default.")
@with_json
def config(key: str | None, values: tuple[str, ...], unset: bool, as_json: bool) -> None:
    """Show the settings, or set one in config.toml.

    \b
    wellworn config
    wellworn config exclude client-site "~/work/secret-*"
    wellworn config brief_bytes 4000
    """
    path = Home().path("config.toml")
    names = [setting_name(path, key, Config)] if key else list(Config.__annotations__)
    if key and (values or unset):
        Home().folder()
        value = None if unset else _value(values, getattr(Config, names[0]))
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


def _value(values: tuple[str, ...], default: object) -> object:
    if values[0].startswith(("[", "{")) and not isinstance(default, str):
        try:
            return tomllib.loads(f"value = {' '.join(values)}")["value"]
        except ValueError as error:
            raise click.UsageError(f"The value is not valid TOML: {error}") from None
    return list(values) if isinstance(default, tuple) else " ".join(values)
