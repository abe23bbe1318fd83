"""JSON for the hook path, by SQLite: it is loaded anyway, while importing `json` brings in `re`."""

from __future__ import annotations

import apsw

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def loads(text: str) -> Any:
    try:
        return apsw.jsonb_decode(apsw.Connection("").execute("SELECT jsonb(?)", (text,)).get)
    except apsw.SQLError as error:
        raise ValueError(str(error)) from None


def dumps(value: Any) -> str:
    text: str = apsw.Connection("").execute("SELECT json(?)", (apsw.jsonb_encode(value),)).get
    return text
