import shlex

from builders import Claude
from driving import Clock, ask, in_home, run, write

from wellworn import Memory

DETAILED = "Run `pg_dump --format=custom` each night at 02:00, and keep the last 14 files."


def test_each_shortcoming_is_found_and_its_command_mends_it():
    long_ago = Clock()
    long_ago.advance(days=-100)
    Claude().user("Hello")
    Memory(clock=long_ago).add("note", "Backups", DETAILED, cues=["lost data"])
    Memory().add("note", "Caching", "Be careful.", new=True)
    Memory().add("rule", "Restore drills", "See [[Backups]] and [[Runbook]], but not `[[code]]`.")
    Memory().add("decision", "Queue in Postgres", why="One less server to run, patch and back up every 24 hours")
    write(in_home("vault", "decisions", "Tabs.md"), "Indent with tabs, 4 wide.")

    report = ask("audit")
    expected = {
        "projects_with_no_memory": ["shop"],
        "decisions_with_no_reason": ["Tabs"],
        "never_read": ["Backups"],
        "too_vague": ["Caching"],
        "due_for_review": ["Backups"],
        "broken_links": ["Restore drills"],
    }
    assert {name: [finding["title"] for finding in report[name]] for name in expected} == expected
    assert report["decisions_with_a_reason"] == 0.5

    bodies = {
        "projects_with_no_memory": "The storefront deploys through `fly deploy`.",
        "decisions_with_no_reason": "Indent with tabs, 4 wide.",
        "too_vague": "Be careful. Entries in `/tmp/cache` expire after 60 seconds.",
        "broken_links": "See [[Backups]] and Runbook, but not `[[code]]`.",
    }
    for name in expected:
        run(*shlex.split(report[name][0]["mend"].removesuffix("< BODY"))[1:], stdin=bodies.get(name, ""))
    run("show", "Backups")
    mended = ask("audit")
    assert [name for name in expected if mended[name]] == []
