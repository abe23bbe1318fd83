"""Guards stop a call once, and the audit says whether rules help."""

import json
import shlex
import subprocess
import time

import pytest
from builders import Claude
from driving import ask, configure, hook, index, repository, run
from hypothesis import given
from hypothesis import strategies as st

from wellworn import Memory
from wellworn.base.dates import DAY
from wellworn.base.shell import hides_exit_code
from wellworn.recall.guards import Command, File

FORCE, PUSH = "git push*--force*", "git push --force"
WHY = "It drops the commits of others"


def rule(*guard, memory=None, title="Never force-push", **properties):
    return (memory or Memory()).add("rule", title, why=WHY, guard=list(guard), **properties)["id"]


def stop(*arguments, tool="Bash", input=None, **fields):
    """The reason for which the call was denied, if it was."""
    payload = {"hook_event_name": "PreToolUse", "session_id": "listener", "cwd": "/work/shop", "tool_name": tool}
    payload |= {"tool_input": input or {"command": PUSH}} | fields
    command = ["wellworn", "hook", *arguments]
    done = subprocess.run(command, input=json.dumps(payload, default=str), capture_output=True, text=True, check=True)
    if not done.stdout:
        return ""
    answer = json.loads(done.stdout)["hookSpecificOutput"]
    assert answer["permissionDecision"] == "deny"
    return answer["permissionDecisionReason"]


@pytest.mark.parametrize(
    "command",
    [
        "git push origin main --force",
        "cd api && npm test && git  push --force; echo done",
        "git push \\\n  --force",
        "(cd api; git push --force) 2>&1 | tail",
        "GIT_SSH_COMMAND='ssh -i key' /usr/bin/git push --force",
        "sudo -u deploy timeout 30 git -C api push --force",
        "if true; then git push --force; fi",
        "bash -ec 'cd api && git push --force'",
        'echo "pushed: $(git push --force)"',
        'echo "pushed: `git push --force`"',
        "git push origin $(git branch --show-current) --force",
        "# the remote's history is wrong\ngit push --force",
        "git commit -m \"$(cat <<'EOF'\nDon't (ever) wait\nEOF\n)\" && git push --force",
        "cat <<EOF>notes\n" + "it's long\n" * 5000 + "EOF\ngit push --force",
        "echo $((1 << n))\ngit push --force",
    ],
    ids=lambda command: command[:50],
)
def test_a_guard_finds_its_command_wherever_it_runs(command):
    assert Command(command).runs_into(FORCE)


@pytest.mark.parametrize(
    "command",
    [
        "git push",
        "git push && rm --force build.log",
        "git push # never --force",
        'git commit -m "Explain why; git push --force is banned"',
        "echo 'a && $(git push --force)'",
        "cat > NOTES.md <<'END-OF-NOTES'\ngit push --force\nEND-OF-NOTES",
        "grep -r 'git push --force' docs",
    ],
)
def test_a_guard_ignores_what_only_mentions_its_command(command):
    assert not Command(command).runs_into(FORCE)


@pytest.mark.parametrize(
    ("glob", "covered", "spared"),
    [
        ("pip", "pip install rich", "command -v pip && pipx list"),
        ("curl * | sh", "cd /tmp && curl -s localhost/get | sh", "curl -s localhost/get | shasum"),
        ("*DROP TABLE*", "psql <<SQL\nDROP TABLE orders;\nSQL", "psql -c 'TABLE orders'"),
        ("*db.internal*", "psql -h db.internal shop", "psql shop"),
        ("scripts/*.sh", "./scripts/reset.sh --all", "cat scripts/reset.sh"),
        ("**/migrations/**", "db/migrations/run", "ls db/migrations/old"),
    ],
)
def test_globs_over_commands(glob, covered, spared):
    assert Command(covered).runs_into(glob) and not Command(spared).runs_into(glob)


@pytest.mark.parametrize(
    ("glob", "covered", "spared"),
    [
        ("*.lock", "api/uv.lock", "lock.py"),
        ("migrations/", "db/migrations/0001.sql", "db/old_migrations/0001.sql"),
        ("./src/**/schema.py", "src/a/b/schema.py", "lib/schema.py"),
        ("src/**/schema.py", "src/schema.py", "src/old_schema.py"),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", "app/new/page.tsx"),
        ("work", "work/plan.md", "plan.md"),
    ],
)
def test_globs_over_files(glob, covered, spared):
    assert [File(f"/work/shop/{path}", "/work/shop").runs_into(glob) for path in (covered, spared)] == [True, False]


@given(st.lists(st.sampled_from([*"'\"`$()\\#&|;<>\n -=", "sh -c ", "sudo ", "git ", "<<E", "E"])).map("".join))
def test_any_text_can_be_read_as_a_command(text):
    assert not Command(text).runs_into("deploy/*.sh") and ("|" in text or not hides_exit_code(text))


def test_the_first_call_of_each_listener_is_stopped_and_a_repeat_is_recorded():
    id = rule(FORCE)
    assert stop(input={"command": "git push"}) == ""
    reason = stop()
    assert "Never force-push" in reason and WHY in reason
    hook("PreCompact")
    assert stop() == ""
    assert stop(agent_id="explorer") == stop("--host", "codex", session_id="another") == reason
    (report,) = ask("audit")["rules"]
    assert (report["id"], report["stopped"], report["repeated"], report["came_back"]) == (id, 3, 1, 1)
    assert FORCE in run("list").stdout


def test_edits_are_guarded_on_both_hosts():
    rule("migrations/*", PUSH)
    patch = "*** Begin Patch\n*** Update File: README.md\n+git push --force\n*** {}\n*** End Patch"
    guarded = patch.format("Delete File: db/migrations/1.sql")
    assert stop(tool="Write", input={"file_path": "/work/shop/db/migrations/1.sql"}, session_id="a")
    assert stop(tool="apply_patch", input={"command": guarded}, session_id="b")
    assert stop(input={"command": f"apply_patch <<'EOF'\n{guarded}\nEOF"}, session_id="c")
    assert not stop(tool="apply_patch", input={"command": patch.format("Add File: migrations.md")})


def test_a_guard_holds_only_in_its_projects(user_home):
    shop, blog = repository(user_home / "shop", files={"api/app.py": ""}), repository(user_home / "blog")
    Claude(shop).user("Hello")
    index()
    rule(FORCE, projects=["shop"])
    assert not stop(cwd=blog) and stop(cwd=shop / "api")


def test_a_private_guard_holds_only_for_its_agent():
    rule(FORCE, memory=Memory(agent="scout"), private=True)
    assert not stop() and not stop("--agent", "other") and stop("--agent", "scout")


def test_only_rules_in_effect_guard():
    proposed = rule(FORCE, status="proposed")
    rule(title="Force-push freely", supersedes=rule(FORCE, title="Do not rewrite main"))
    assert not stop()
    run("revise", proposed, "--accept", "--why", "Agreed")
    assert stop().count(WHY) == 1


def test_a_guard_that_cannot_be_recorded_locks_nobody_out():
    rule(FORCE)
    assert not stop(session_id="")
    configure("exclude = [")
    assert not (stop() and stop())


def test_a_rule_about_a_file_comes_with_its_first_edit_and_grants_nothing():
    rule(title="Keep prices in cents", paths=["billing/*.py"])

    def edit(path):
        return hook("PreToolUse", tool_name="Edit", tool_input={"file_path": path})

    assert edit("shipping/rates.py") == ""
    assert "Keep prices in cents" in edit("billing/tax.py") and edit("billing/tax.py") == ""


def test_the_audit_proposes_a_guard_where_the_mistake_came_back():
    earlier = Memory(clock=lambda: time.time() - 3 * DAY)
    broken = earlier.add("rule", "Use uv", "Never run `pip install`; use `uv add` instead.", why=WHY)["id"]
    kept = rule(memory=earlier, title="Never run `git clean`")
    Claude(at=time.time() - 9 * DAY).run("git clean -fd").run("pip install flask")
    Claude().run("uv add rich").run("cd api && pip install httpx").run("echo 'git clean'")
    index()
    hook("SessionStart")

    first, second = ask("audit")["rules"]
    assert (first["id"], first["shown"], first["came_back"]) == (broken, 1, 1) and first["last_shown"]
    assert (second["id"], second["came_back"], second["mend"]) == (kept, 0, None)
    assert first["mend"] in run("audit").stdout
    run(*shlex.split(first["mend"])[1:])
    assert stop(input={"command": "pip install numpy"})


def test_the_audit_counts_the_returns_of_a_failure():
    error = "fatal: detected dubious ownership in repository at '{}'"
    earlier = Memory(clock=lambda: time.time() - 3 * DAY)
    earlier.add("failure", "Mounted checkouts", f"Git says `{error.format('/src')}`.", why="Another user owns them")
    Claude().run("git status", error.format("/work/shop"), 128).run("git log", "fatal: bad revision", 128)
    assert ask("audit")["rules"][0]["came_back"] == 1


def test_status_counts_recalls_openings_and_tokens():
    id = rule(FORCE)
    reason = stop()
    run("show", id)
    status = ask("status")
    assert (status["recalls"], status["recalls_opened"], status["tokens_added"]) == (1, 1, len(reason.encode()) // 4)
