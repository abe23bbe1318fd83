"""Which conversations the archive may keep: none that is excluded, paused or forgotten."""

from apsw import Connection

from wellworn.archive import forgetting
from wellworn.archive.forgetting import PROJECT
from wellworn.archive.projects import is_listed, project_at
from wellworn.archive.stand_ins import stands_in
from wellworn.base.dates import DAY
from wellworn.base.home import Home
from wellworn.base.repository import find_root, identify, portable
from wellworn.transcripts.model import Conversation

# Two machines' clocks may differ by this much, and neither be wrong.
_CLOCK_SKEW = 10 * 60


class Admission:
    def __init__(self, home: Home, db: Connection) -> None:
        self._home, self._db = home, db
        self._forgotten = forgetting.tombstones(db)
        self._known_as: dict[tuple[str, str | None], tuple[str | None, list[str]]] = {}

    def admit(self, conversation: Conversation) -> bool:
        """Whether the config lets it in. Its messages from excluded folders are taken out."""
        exclude = self._home.config.exclude
        if self._may_be_fenced(conversation):
            return False
        if exclude:
            if self.is_listed(exclude, conversation.folder, conversation.remote):
                return False
            conversation.messages = [m for m in conversation.messages if not self.is_listed(exclude, m.folder)]
        return True

    def condemn_if_due(self, conversation: Conversation) -> None:
        """Give it a tombstone if it is paused, or falls under that of its parent or its project."""
        if conversation.id in self._forgotten or not (self._forgotten or conversation.paused):
            return
        if conversation.paused or conversation.parent in self._forgotten or self._predates_forgetting(conversation):
            self._forgotten[conversation.id] = now = self._home.now()
            self._db.execute("INSERT OR IGNORE INTO forgotten VALUES (?, ?)", (conversation.id, now))

    def is_forgotten(self, session: str) -> bool:
        return session in self._forgotten

    def is_listed(self, patterns: tuple[str, ...], folder: str, remote: str | None = None) -> bool:
        return is_listed(patterns, self._names(folder, remote)[1])

    def repository_of(self, folder: str, remote: str | None) -> str | None:
        return self._names(folder, remote)[0]

    def _predates_forgetting(self, conversation: Conversation) -> bool:
        now = self._home.now()
        began = min((message.time for message in conversation.messages), default=now)
        tombstones = [PROJECT + name for name in self._names(conversation.folder, conversation.remote)[1]]
        # Work is going on by this clock, so a tombstone in its future was dated by a wrong one.
        if now - DAY <= began <= now + _CLOCK_SKEW:
            for name in tombstones:
                if self._forgotten.get(name, 0) > now + _CLOCK_SKEW:
                    self._forgotten[name] = now - DAY
                    forgetting.redate(self._db, name, now - DAY)
        return any(began < self._forgotten.get(name, 0) for name in tombstones)

    def _may_be_fenced(self, conversation: Conversation) -> bool:
        """Whether it took place in a folder that is not known, while some folders are fenced off or forgotten."""
        if conversation.folder or not (stands_in(conversation) or conversation.host == "gemini-cli"):
            return False
        began = min((message.time for message in conversation.messages), default=0)
        forgotten = (name.startswith(PROJECT) and began < time for name, time in self._forgotten.items())
        return bool(self._home.config.exclude or self._home.config.confine or any(forgotten))

    def _names(self, folder: str, remote: str | None = None) -> tuple[str | None, list[str]]:
        """The folder's repository, and all that the config or a tombstone might call it."""
        if (folder, remote) not in self._known_as:
            repository = remote or identify(folder)
            names = [portable(folder), find_root(folder), repository]
            if self._forgotten or self._home.config.exclude or self._home.config.confine:
                names.append(project_at(self._db, folder))
            self._known_as[folder, remote] = repository, [name for name in names if name]
        return self._known_as[folder, remote]
