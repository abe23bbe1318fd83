"""The user's own registers, which overrule the kind that structure gave a message."""

import msgspec
from apsw import Connection

from wellworn.archive.store import ACTIONS
from wellworn.base.config import Config
from wellworn.base.config_file import Register
from wellworn.base.database import Transaction, listed


class Registers:
    def __init__(self, config: Config) -> None:
        registers = msgspec.convert(config.registers, list[Register])
        self._rules = [(register, matcher) for register in registers for matcher in register.matchers()]

    def sort(self, role: str, structure: str, text: str) -> tuple[str, str | None]:
        """The message's kind, and the one overruled if any."""
        for register, matcher in self._rules:
            if structure not in ACTIONS and register.role in (role, "any") and matcher.search(text):
                return register.kind, structure
        return structure, None


def reclassify(db: Connection, config: Config) -> int:
    """Sort every message again. Returns how many changed kind."""
    registers, changes, moved = Registers(config), [], 0
    query = """
        SELECT no, role, kind, structure, text FROM messages WHERE kind NOT IN (SELECT value FROM json_each(?))"""
    for no, role, kind, structure, text in db.execute(query, (listed(ACTIONS),)):
        sorted_as = registers.sort(role, structure or kind, text)
        if sorted_as != (kind, structure):
            changes.append((*sorted_as, no))
            moved += sorted_as[0] != kind
    with Transaction(db):
        db.executemany("UPDATE messages SET kind = ?, structure = ? WHERE no = ?", changes)
        if moved:
            db.execute("UPDATE archive_facts SET value = hex(randomblob(8)) WHERE key = 'edition'")
    return moved
