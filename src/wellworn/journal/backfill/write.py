"""Writing one topic of the plan, from the parts of its conversations that bear on it."""

from itertools import zip_longest

from msgspec import Struct, structs

from wellworn.base.database import listed
from wellworn.base.home import Home
from wellworn.base.terms import terms
from wellworn.journal import drafts, material, sight
from wellworn.journal.backfill import state
from wellworn.journal.backfill.plan import Item
from wellworn.journal.drafts import Draft
from wellworn.journal.material import Conversation, Turn
from wellworn.models.asking import Model
from wellworn.recall.query import Query
from wellworn.recall.scope import Scope
from wellworn.recall.search import search
from wellworn.vault.entry import Entry

_MOST_CONVERSATIONS = 8
_STRETCH = 4000


class Written(Struct):
    entries: list[Draft]


def sources_of(scope: Scope, item: Item, topics: dict[str, state.Topic]) -> list[str]:
    """None are left of a topic once any is out of sight, since its title may have come from that one."""
    if item.topic:
        sessions = topics[item.topic].sessions if item.topic in topics else []
        return sessions if sight.circle_of_sessions(scope, sessions) is not None else []
    # The user's own topic. A search of the open circle finds its conversations.
    is_open = "ifnull(project, '') NOT IN (SELECT value FROM json_each(:confined))"
    open_only = sight.everything_shared(scope.home).narrow(is_open, notes="0", confined=listed(scope.confined))
    query = Query(open_only.db, f"{item.title} {item.about}", scope.home.now())
    hits = search(open_only, query, _MOST_CONVERSATIONS, 1, None, cross_project_boost=False) if query.terms else []
    return [hit.session for hit in hits if hit.session]


def write_topic(home: Home, model: Model, item: Item, sessions: list[str]) -> Entry | None:
    scope = sight.everything_shared(home)
    circle = sight.circle_of_sessions(scope, sessions)
    if circle is None:
        return None
    wholes = [material.with_commits(scope, material.conversation(scope, id)) for id in sessions]
    topic = material.quoted(item.type, f"{item.title}\n{item.about}")
    sections = [
        material.section("Topic", [topic]),
        material.section("Already in the memory", drafts.neighbours(home, circle, item.title, item.about)),
    ]
    read: list[Turn] = []
    for excerpt in _excerpts(wholes, set(terms(f"{item.title} {item.about}"))):
        sections.append(material.section(f"From {excerpt.heading}", [material.numbered(excerpt.turns, len(read) + 1)]))
        read += excerpt.turns
    instructions, entry = drafts.instructions("backfill", "entries", "drafting"), None
    drafted = model.ask(instructions, "\n\n".join(sections), Written).entries if read else []
    for draft in drafted[:1]:
        # The type and the title are the user's, and hold wherever the entry has what the type demands.
        retitled = structs.replace(draft, title=item.title)
        for sound in drafts.sound([structs.replace(retitled, type=item.type), retitled])[:1]:
            entry = drafts.save(home, sound, read, "backfill")
    state.STATE.write(home).execute("INSERT OR REPLACE INTO written VALUES (?, ?)", (item.key, entry and entry.id))
    return entry


def _excerpts(wholes: list[Conversation], wanted: set[str]) -> list[Conversation]:
    """The best stretches of each conversation in turn, while there is room; then oldest first."""

    def bearing(stretch: list[Turn]) -> int:
        return len(wanted.intersection(terms(" ".join(turn.text for turn in stretch))))

    ranked = [sorted(material.packed(each.turns, material.length_of, _STRETCH), key=bearing)[::-1] for each in wholes]
    ranked = sorted(filter(None, ranked), key=lambda stretches: -bearing(stretches[0]))[:_MOST_CONVERSATIONS]
    stretches = (stretch for each in zip_longest(*ranked) for stretch in each if stretch)
    fitting = next(material.packed(stretches, lambda stretch: sum(map(material.length_of, stretch))), [])
    chosen = {turn.no for stretch in fitting for turn in stretch}
    excerpts = []
    for whole in wholes:
        if turns := [turn for turn in whole.turns if turn.no in chosen]:
            excerpts.append(whole._replace(turns=turns))
            chosen -= {turn.no for turn in turns}  # a commit can follow the prompts of several conversations
    return sorted(excerpts, key=lambda excerpt: excerpt.turns[0].time)
