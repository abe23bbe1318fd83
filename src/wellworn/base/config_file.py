"""Reading, checking and changing `config.toml`."""

import difflib
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_type_hints

import msgspec

from wellworn.base.errors import WellwornError
from wellworn.base.files import write_atomically

T = TypeVar("T")


class Register(msgspec.Struct, forbid_unknown_fields=True):
    """A way of talking, such as cooking narration, that the user wants sorted into one kind."""

    name: str
    kind: Literal["thought", "procedural", "harness", "tool_result_embedded"] = "procedural"
    role: Literal["user", "assistant", "any"] = "any"
    openers: list[Annotated[str, msgspec.Meta(min_length=1)]] = []
    patterns: list[str] = []

    def __post_init__(self) -> None:
        try:
            self.matchers()
        except re.error as error:
            raise ValueError(f"register {self.name!r} has a bad pattern ({error})") from None

    def matchers(self) -> list[re.Pattern[str]]:
        openers = [rf"\A{re.escape(opener)}" for opener in self.openers]
        return [re.compile(pattern, re.IGNORECASE) for pattern in openers + self.patterns]


def read_settings(path: str, schema: type) -> dict[str, Any]:
    """The file's settings, checked against the annotations of `schema`."""
    settings: dict[str, Any] = {}
    for key, value in _parsed(path, tomllib.loads).items():
        name, checked = _checked(path, key, value, schema)
        if name in settings:
            raise WellwornError(f"{path} sets {name} twice, in different spellings. Keep one.")
        settings[name] = checked
    return settings


def write_setting(path: str, key: str, value: object, schema: type) -> None:
    """Set one key, or with None remove it, keeping the rest of the file as the user wrote it."""
    import tomlkit

    document = _parsed(path, tomlkit.parse) if Path(path).exists() else tomlkit.document()
    name = setting_name(path, key, schema)
    for spelling in [written for written in document if _normal(written) == name and written != name]:
        del document[spelling]
    if value is None:
        document.pop(name, None)
    else:
        document[name] = _checked(path, name, value, schema)[1]
    # The file may be a link into the user's dotfiles.
    write_atomically(Path(path).resolve(), tomlkit.dumps(document).encode())


def setting_name(path: str, key: str, schema: type) -> str:
    known = list(schema.__annotations__)
    if _normal(key) in known:
        return _normal(key)
    close = difflib.get_close_matches(_normal(key), known, n=1)
    advice = f"Did you mean {close[0]!r}?" if close else f"The settings are: {', '.join(known)}."
    raise WellwornError(f"{path}: there is no setting {key!r}. {advice}")


def _parsed(path: str, parse: Callable[[str], T]) -> T:
    try:
        return parse(Path(path).read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise WellwornError(f"{path} is not valid TOML in UTF-8: {error}. Correct the file.") from None


def _normal(key: str) -> str:
    return key.lower().replace("-", "_")


def _in_normal_case(register: dict[str, object]) -> dict[str, object]:
    fields = {_normal(key): value for key, value in register.items()}
    return fields | {key: _normal(str(fields[key])) for key in ("kind", "role") if key in fields}


def _checked(path: str, key: str, value: object, schema: type) -> tuple[str, Any]:
    name = setting_name(path, key, schema)
    wanted = list[Register] if name == "registers" else get_type_hints(schema)[name]
    if isinstance(value, str) and wanted == tuple[str, ...]:
        value = [value] if value else []
    if name == "registers" and isinstance(value, list):
        value = [_in_normal_case(register) if isinstance(register, dict) else register for register in value]
    if wanted is int:
        wanted = Annotated[int, msgspec.Meta(ge=0)]
    try:
        return name, msgspec.to_builtins(msgspec.convert(value, wanted, strict=False))
    except msgspec.ValidationError as error:
        raise WellwornError(f"{path}: {name} is not valid: {error}.") from None
