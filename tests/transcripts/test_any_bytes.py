"""Properties of the readers: neither the way a file grows nor what it holds can upset the archive."""

import json
from tempfile import mkdtemp

import pytest
from builders import Claude, Codex
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from wellworn import Memory

STEPS = st.lists(
    st.sampled_from(
        [
            ("user", "Why is it slow? 为什么"),
            ("user", "<system-reminder>Be brief.</system-reminder>"),
            ("assistant", "Let me look."),
            ("assistant", "The index is missing. " * 9),
            ("run", "make"),
            ("run", "make test", "Error: no rule", 2),
            ("run", "make 2>&1 | tail", "error: no rule"),
            ("run", "wellworn search slow", "A hit"),
            ("edit", "src/app.py"),
        ]
    ),
    min_size=1,
    max_size=8,
)
ODD_VALUES = [None, True, -1, 1e300, 10**30, "", " ", "<", "\0", "\ud83d", "9999-12-31T23:59:59-23:00", [], [None], {}]
in_scratch_homes = settings(max_examples=10, deadline=None, suppress_health_check=list(HealthCheck))


def archived(path, versions):
    """What a new memory holds after it has read each version of the file in turn."""
    memory = Memory(mkdtemp(dir=path.parent), catch_up=False)
    for content in versions:
        path.write_bytes(content)
        memory.index([str(path)], embed=False)
    return [memory.show(session["id"]) for session in memory.sessions()], memory.skipped_lines()


@pytest.mark.parametrize("host", [Claude, Codex])
@in_scratch_homes
@given(steps=STEPS, data=st.data())
def test_any_split_into_appends_gives_the_same_archive(host, steps, data):
    session = host(at=1e9).user("Hello")
    for name, *arguments in steps:
        getattr(session, name)(*arguments)
    content = session.path.read_bytes()
    line_ends = [at + after for at, byte in enumerate(content) if byte == 10 for after in (0, 1)]
    cuts = data.draw(st.sets(st.integers(0, len(content)) | st.sampled_from(line_ends), min_size=1, max_size=5))
    growing = [content[:cut] for cut in sorted(cuts)]
    assert archived(session.path, [*growing, content]) == archived(session.path, [content])


def spoilt(value):
    """Every copy of a record in which one value is an odd one."""
    yield from ODD_VALUES
    if isinstance(value, dict):
        yield from (value | {key: odd} for key in value for odd in spoilt(value[key]))
    elif isinstance(value, list):
        yield from ([*value[:at], odd, *value[at + 1 :]] for at in range(len(value)) for odd in spoilt(value[at]))


@pytest.mark.parametrize("host", [Claude, Codex])
def test_no_value_in_any_field_costs_the_rest_of_the_file(host):
    session = host().exchange("Hello", "Hi").run("make", "Error: no rule", 2).edit("a.py")
    records = map(json.loads, session.path.read_text().splitlines())
    with session.path.open("a") as file:
        for number, odd in enumerate(odd for record in records for odd in spoilt(record)):
            print(json.dumps(odd).replace('"uuid": "', f'"uuid": "{number}'), file=file)
    session.user("Zanzibar at last")
    memory = Memory()
    assert memory.search("zanzibar", keyword=True)[0].text == "Zanzibar at last"
    assert max(message["time"] for message in memory.show(session.id)["messages"]).startswith("2")
