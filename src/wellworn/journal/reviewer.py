"""The fallback reviewer, for what no checkpoint looked back on."""

from functools import partial
from itertools import dropwhile

from msgspec import Struct

from wellworn.base.database import rows
from wellworn.base.home import Home
from wellworn.journal import drafts, material, sight
from wellworn.journal.checkpoints import claimed_until
from wellworn.journal.drafts import Draft
from wellworn.journal.material import Conversation, Turn, section
from wellworn.journal.pacing import IDLE, in_turn, model_on_duty
from wellworn.journal.prompting import prompt
from wellworn.models.asking import Model
from wellworn.recall.scope import Scope

_MOST_ENTRIES = 2
# Less than this, such as the thanks after a checkpoint, is not worth a call.
_LEAST_TEXT = 200
_RECAP = 2000


class Review(Struct):
    entries: list[Draft]


class Comparison(Struct):
    is_covered: bool


def review_conversations(home: Home) -> int:
    """Returns how many conversations were looked at."""
    if not (duty := model_on_duty(home, "reviewer")):
        return 0
    model, since = duty
    due = _idle(sight.everything_shared(home), since)
    return in_turn(home, {f"review {id}": partial(review, home, model, id, since) for id in due})


def review(home: Home, model: Model, id: str, since: float) -> None:
    """Part by part, each noted as it is done, so that a failed call costs only its own."""
    scope = sight.everything_shared(home)
    latest = scope.db.execute(f"SELECT {material.LATEST_MESSAGE} FROM sessions WHERE id = ?", (id,)).get
    whole = material.conversation(scope, id)
    reviewed, claimed = scope.activity.marked(_mark(id), 0), claimed_until(home, id)
    unclaimed = [turn for turn in whole.turns if turn.time > claimed]
    if claimed:  # until the user speaks again, the agent is only answering its checkpoint
        unclaimed = list(dropwhile(lambda turn: turn.speaker != "user", unclaimed))
    unread = [turn for turn in unclaimed if turn.no > reviewed and turn.time > since]
    if sum(len(turn.text) for turn in unread) >= _LEAST_TEXT and any(turn.speaker != "user" for turn in unread):
        for part in material.packed(unread, material.length_of):
            _review_part(home, model, whole, part)
            scope.activity.mark(_mark(id), part[-1].no)
    scope.activity.mark(f"seen {id}", latest)


def _mark(session: str) -> str:
    return f"reviewed {session}"


def _idle(scope: Scope, since: float) -> list[str]:
    """Those in which an agent spoke, which leaves out prompt history and commits."""
    query = f"""
        SELECT id, {material.LATEST_MESSAGE} FROM sessions
        WHERE parent ISNULL AND ended > :since AND ended <= :idle AND {scope.sessions} AND {material.IS_WORK}
            AND EXISTS (SELECT 1 FROM messages WHERE session = sessions.no AND role = 'assistant')
        ORDER BY ended DESC"""
    found = rows(scope.db, query, scope.parameters | {"since": since, "idle": scope.home.now() - IDLE})
    return [id for id, latest in found if latest != scope.activity.marked(f"seen {id}")]


def _review_part(home: Home, model: Model, whole: Conversation, part: list[Turn]) -> None:
    circle = sight.circle_of_sessions(sight.everything_shared(home), [whole.id])
    if circle is None:
        return
    sections = [drafts.known_titles(home, circle, whole.project)]
    if earlier := [turn for turn in whole.turns if turn.no < part[0].no]:
        sections.append(section("Earlier, already reviewed", [material.outline(earlier, _RECAP)]))
    more = " (it goes on after this part)" * (part[-1] != whole.turns[-1])
    sections.append(section(f"Conversation in {whole.heading}{more}", [material.numbered(part)]))
    reply = model.ask(drafts.instructions("reviewer", "entries", "drafting"), "\n\n".join(sections), Review)
    for draft in drafts.sound(reply.entries)[:_MOST_ENTRIES]:
        if not _is_covered(home, model, draft, circle, whole.id):
            drafts.save(home, draft, part, "reviewer")


def _is_covered(home: Home, model: Model, draft: Draft, circle: str, session: str) -> bool:
    """No score can tell a duplicate from a neighbour, so the model is shown both."""
    existing = drafts.neighbours(home, circle, draft.title, draft.body)
    if not existing or sight.circle_of_sessions(sight.everything_shared(home), [session]) != circle:
        return False
    new = drafts.as_text(draft.type, draft.title, draft.body, draft.why)
    both = "\n\n".join([section("Existing entries", existing), section("Draft", [new])])
    return model.ask(prompt("duplicate"), both, Comparison).is_covered
