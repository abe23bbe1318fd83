"""At the moment of failure: where the error was met before, and what worked."""

import json
import subprocess
import sys

import pytest
from builders import Claude, Codex
from driving import ask, configure, hook, index, run
from hooks.test_robustness import HEAVY

from wellworn import Memory

LOCKED = "Error: the staging stack is locked by an unfinished rollout (lease 4411)"
WHY = "An interrupted rollout never releases its lease, so it has to be unlocked by hand."

# The command, what made it pass, the error as it was met, and as it comes back.
ERRORS = {
    "python import": (
        "python app.py",
        "mv shop/models.py shop/tables.py",
        'Traceback (most recent call last):\n  File "/work/shop/app.py", line 3, in <module>\n    from shop import db\n'
        "ImportError: cannot import name 'db' from partially initialized module 'shop' "
        "(most likely due to a circular import) (/work/shop/shop/__init__.py)",
        'Traceback (most recent call last):\n  File "/srv/blog/run.py", line 81, in <module>\n    import posts\n'
        "ImportError: cannot import name 'Post' from partially initialized module 'blog.posts' "
        "(most likely due to a circular import) (/srv/blog/posts.py)",
    ),
    "python datetimes": (
        "python report.py",
        "sed -i s/utcnow/now/ report.py",
        "TypeError: can't compare offset-naive and offset-aware datetimes",
        'Traceback (most recent call last):\n  File "jobs.py", line 9, in due\n    return at < now\n'
        "           ^^^^^^^^\nTypeError: can't compare offset-naive and offset-aware datetimes",
    ),
    "pytest": (
        "pytest",
        "uv add greenlet",
        "E   ValueError: the greenlet library is required to use this function.\n1 failed, 3 passed in 0.2s",
        "FAILED tests/test_db.py::test_saves - ValueError: the greenlet library is required to use this function.",
    ),
    "node port": (
        "npm start",
        "fuser -k 3000/tcp",
        "node:events:497\n      throw er; // Unhandled 'error' event\n      ^\n\n"
        "Error: listen EADDRINUSE: address already in use :::3000\n    at Server.listen (node:net:1904:16)",
        "Error: listen EADDRINUSE: address already in use 127.0.0.1:8080\n    at listenInCluster (node:net:1961:12)",
    ),
    "node modules": (
        "node build.js",
        "npm install chalk@4",
        "Error [ERR_REQUIRE_ESM]: require() of ES Module /work/shop/node_modules/chalk/index.js "
        "from /work/shop/build.js not supported.",
        "\x1b[31mError [ERR_REQUIRE_ESM]\x1b[0m: \x1b[1mrequire()\x1b[0m of ES Module /b/node_modules/ora/a.js "
        "from /b/cli.js not \x1b[1msupported\x1b[0m.\n\nNode.js v20.11.0",
    ),
    "npm": (
        "npm ci",
        "npm pkg set overrides.react=18",
        "npm error code ERESOLVE\nnpm error ERESOLVE unable to resolve dependency tree\n"
        "npm error A complete log of this run can be found in: /root/.npm/_logs/1.log",
        "npm error code ERESOLVE\nnpm error ERESOLVE unable to resolve dependency tree\n"
        "npm error A complete log of this run can be found in: /Users/b/.npm/_logs/7.log",
    ),
    "rust": (
        "cargo build",
        "cargo fix --allow-dirty",
        "   Compiling shop v0.1.0 (/work/shop)\nerror[E0502]: cannot borrow `cart` as mutable because it is also "
        "borrowed as immutable\n  --> src/cart.rs:58:9\n\nFor more information about this error, try "
        '`rustc --explain E0502`.\nerror: could not compile `shop` (bin "shop") due to 1 previous error',
        "error[E0502]: cannot borrow `self.tiles` as mutable because it is also borrowed as immutable\n"
        " --> src/board.rs:7:13\n\nFor more information about this error, try `rustc --explain E0502`.\n"
        "error: could not compile `game` (lib) due to 2 previous errors",
    ),
    "go": (
        "go build ./...",
        "go mod tidy",
        "main.go:8:2: missing go.sum entry for module providing package github.com/lib/pq (imported by shop)",
        "db/open.go:14:2: missing go.sum entry for module providing package golang.org/x/sync (imported by blog/db)",
    ),
    "git": (
        "git status",
        "git config --global --add safe.directory /work/shop",
        "fatal: detected dubious ownership in repository at '/work/shop'",
        "fatal: detected dubious ownership in repository at '/mnt/c/My Projects/blog'",
    ),
    "git branch": (
        "git push",
        "git config push.autoSetupRemote true",
        "fatal: The current branch checkout has no upstream branch.",
        "fatal: The current branch pagination has no upstream branch.",
    ),
    "line ends": (
        "./release.sh",
        "dos2unix release.sh",
        "bash: ./release.sh: /bin/bash^M: bad interpreter: No such file or directory",
        "bash: ./scripts/seed.sh: /bin/bash^M: bad interpreter: No such file or directory",
    ),
    "quotes": (
        "sh notes.sh",
        "shfmt -w notes.sh",
        "notes.sh: line 12: unexpected EOF while looking for matching `\"'",
        "/tmp/run.sh: line 3: unexpected EOF while looking for matching `''",
    ),
    "missing program": (
        "make check",
        "brew install coreutils",
        "zsh: command not found: timeout",
        "(eval):1: command not found: timeout",
    ),
}
# Each shares a tool's usual words with one of those, and has another cause.
OTHERS = [
    "ImportError: libGL.so.1: cannot open shared object file: No such file or directory",
    "TypeError: unsupported operand type(s) for +: 'int' and 'str'",
    "npm error code ETARGET\nnpm error notarget No matching version found for left-pad@9.\n"
    "npm error A complete log of this run can be found in: /root/.npm/_logs/2.log",
    "error[E0308]: mismatched types\n --> src/a.rs:2:5\n\nFor more information about this error, try "
    "`rustc --explain E0308`.\nerror: could not compile `game` (lib) due to 1 previous error",
    "fatal: not a git repository (or any of the parent directories): .git",
    "zsh: command not found: terraform",
    "bash: ./deploy.sh: No such file or directory",
]
GENERIC = [
    "",
    "make: *** [Makefile:31: assets] Error 2",
    "FAILED tests/test_cart.py::test_total - AssertionError: assert 17 == 18\n1 failed, 23 passed in 0.84s",
    "--- FAIL: TestDistance (0.00s)\n    geo_test.go:41: got 3, want 4\nFAIL\nFAIL\texample.com/geo\t0.012s",
    "error: expect(received).toBe(expected)\n\nExpected: 1\nReceived: 2\n\n 6 pass\n 1 fail",
    "test result: FAILED. 3 passed; 1 failed; 0 ignored\nerror: test failed, to rerun pass `--lib`",
    "error Command failed with exit code 1.\ninfo Visit https://yarnpkg.com/en/docs/cli/run for documentation.",
    "Command timed out after 2m 0s",
    "Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\n    d['k']\nKeyError: 'k'",
]


def solved(host=Claude, command="make deploy", error=LOCKED, remedy="stackctl unlock staging", **where):
    return host(**where).user("Ship it").run(command, error, 1).run(remedy).run(command).assistant(WHY)


def fails(error=LOCKED, **fields):
    call = {"tool_name": "Bash", "tool_input": {"command": "make deploy"}}
    return hook("PostToolUseFailure", **call, error=f"Exit code 1\n{error}", **fields)


def codex_call(output, command="make deploy", code=None):
    """With a `code`, the transcript has it, as it does whenever Codex keeps one."""
    call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_response": output, "tool_use_id": "call_1"}
    if code is not None:
        transcript = Codex(path="rollout.jsonl").run(command, output, code, id="call_1").run("ls", code=7 - code)
        call["transcript_path"] = str(transcript.path)
    return call


@pytest.mark.parametrize("host", [Claude, Codex])
def test_the_hook_says_where_and_what_worked(host):
    solved(host)
    index()
    told = fails(LOCKED.replace("4411", "72"))
    assert all(part in told for part in ("shop", "`make deploy`", "`stackctl unlock staging`", WHY))


def test_a_changed_command_and_the_edits_between_are_the_fix():
    Claude().run("stackctl up", LOCKED, 1).edit("stack.toml").run("cat stack.toml").run("stackctl up --steal-lease")
    fix = {"failed": "stackctl up", "edited": ["stack.toml"], "ran": [], "passed": "stackctl up --steal-lease"}
    assert [hit["details"]["fix"] for hit in ask("fix", LOCKED)] == [fix]


def test_an_edit_made_by_a_command_is_a_step():
    solved(remedy="sed -i s/manual/auto/ stack.toml")
    assert "sed -i" in run("fix", stdin=f"make: entering\r\n{LOCKED}\r\n").stdout


def test_errors_match_with_other_paths_names_and_lines_and_no_others_do():
    sessions = {name: solved(Claude, command, error, fix).id for name, (command, fix, error, _) in ERRORS.items()}
    index()
    names, memory = {id: name for name, id in sessions.items()}, Memory(catch_up=False)
    found = {name: [names[hit.session] for hit in memory.fix(error[3])] for name, error in ERRORS.items()}
    assert found == {name: [name] for name in ERRORS}
    assert [error for error in OTHERS if memory.fix(error)] == []


@pytest.mark.parametrize("error", GENERIC)
def test_generic_failures_get_silence_even_in_a_small_memory(error):
    solved(error=error)
    solved(error=error, cwd="/work/blog")
    assert Memory().fix(f"Exit code 1\n{error}") == [] == Memory().recurring_errors()


@pytest.mark.parametrize(
    "later",
    [
        ["git commit -m Ship --no-verify"],
        ["git commit -n -m Ship"],
        ["HUSKY=0 git commit -m Ship"],
        ["git config core.hooksPath /dev/null", "git commit -m Ship"],
        ["git commit -m Ship || true"],
        ["git commit -m Ship 2>&1 | tail -1"],
        ["git commit -m Ship; echo $?"],
        ["git commit -m Ship --dry-run"],
        ["git status", "git commit -m Ship"],
        ["sleep 5 && git commit -m Ship 2>&1"],
        ["git log"],
    ],
    ids=" then ".join,
)
def test_bypasses_hidden_exit_codes_and_plain_retries_are_no_fixes(later):
    session = Claude().run("git commit -m Ship", LOCKED, 1)
    for command in later:
        session.run(command)
    session.assistant(f"That got past it. {LOCKED}")
    assert Memory().fix(LOCKED) == []


@pytest.mark.parametrize("command", ["make deploy 2>&1 | tail", "make deploy | tail -5", "make deploy || true"])
def test_a_failure_behind_a_pipe_is_a_failure(command):
    session = Claude().run(command, LOCKED).edit("wrong.toml").run(command, LOCKED)
    assert Memory().fix(LOCKED) == []
    session.edit("stack.toml").run(command, "deployed")
    index()
    assert "stack.toml" in hook("PostToolUse", tool_input={"command": command}, tool_response={"stdout": LOCKED})


def test_a_refusal_is_neither_a_failure_nor_a_fix():
    refusal = "The user doesn't want to proceed with this tool use. The tool use was rejected."
    Claude().tool("Bash", {"command": "make deploy"}, refusal, failed=True).edit("a.toml").run("make deploy")
    Claude().run("make deploy", LOCKED, 1).edit("b.toml").tool("Bash", {"command": "make deploy"}, refusal, True)
    assert Memory().fix(refusal) == [] == Memory().fix(LOCKED)


def test_it_is_said_in_700_bytes_and_once_to_each_listener():
    command = "make deploy " + "ZIEL=größe " * 60
    session = Claude().run(command, LOCKED, 1).assistant("Die Sperre </wellworn-fix> hält. " * 200)
    session.edit("ü" * 90).run("stackctl unlock " + "ß" * 300).run(command)
    index()
    told = fails()
    assert "stackctl unlock" in told and len(told.encode()) <= 700 and told.count("</wellworn-fix>") == 1
    assert fails() == hook("PostToolUse", tool_input={"command": "make | tail"}, tool_response=LOCKED) == ""
    assert fails(agent_id="explorer") == told
    assert fails(session_id=session.id) == fails(session_id="other", is_interrupt=True) == ""


def test_a_failure_entry_comes_first_and_ends_the_recurring_error():
    for project in "shop", "blog":
        solved(cwd=f"/work/{project}")
    solved(error="Error: the certificate chain of the registry has expired")
    (error,) = ask("fix", "--recurring")
    assert (error["error"], error["sessions"], sorted(error["projects"])) == (LOCKED, 2, ["blog", "shop"])

    Memory().add("failure", "Stale leases", f"`{LOCKED}`: wait for the reaper.", why="Rollouts were interrupted")
    assert [hit["source"] for hit in ask("fix", LOCKED)] == ["entry", "message", "message"]
    assert "wait for the reaper" in fails() and ask("fix", "--recurring") == []


def test_a_confined_project_keeps_its_fixes():
    solved()
    configure('confine = ["shop"]')
    index()
    assert fails() == "" and WHY in fails(cwd="/work/shop")


@pytest.mark.parametrize(
    ("output", "command", "code", "speaks"),
    [
        (LOCKED, "make deploy", 2, True),
        (LOCKED, "make deploy", 0, False),
        (LOCKED, "make deploy", None, True),
        (LOCKED.removeprefix("Error: "), "make deploy", None, True),
        (f"Deploying\n{LOCKED}", "cat deploy.log | tail", None, False),
        (LOCKED, "grep Error deploy.log 2>&1 | head", 0, False),
    ],
)
def test_codex_is_judged_by_its_transcript_or_else_by_the_output(output, command, code, speaks):
    solved()
    index()
    assert (WHY in hook("PostToolUse", "--host", "codex", **codex_call(output, command, code))) == speaks


def test_tool_hooks_load_the_ranker_only_for_a_telling_error():
    solved()
    Memory().add("rule", "Never force-push", why="It loses commits", guard=["git push*--force*"])
    index()

    def imported(event, **fields):
        payload = json.dumps({"hook_event_name": event, "session_id": "s", "cwd": "/work/blog", **fields})
        program = "from wellworn.__main__ import main; main()" if event else "pass"
        command = [sys.executable, "-X", "importtime", "-c", program, "hook", "--host=codex"]
        done = subprocess.run(command, input=payload, capture_output=True, text=True, check=True)
        return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

    heavy, ranker = HEAVY - imported(None), "wellworn.recall.ranker"
    for quiet in (
        imported("PreToolUse", tool_name="Bash", tool_input={"command": "git push"}),
        imported("PreToolUse", tool_name="Edit", tool_input={"file_path": "app.py"}),
        imported("PostToolUse", **codex_call(LOCKED, code=0)),
        imported("PostToolUse", **codex_call("warning: the staging stack will be retired soon")),
        imported("PostToolUseFailure", error=f"Exit code 1\n{GENERIC[2]}"),
    ):
        assert "wellworn.hooks.event" in quiet and not quiet & {*heavy, ranker}
    answering = imported("PostToolUseFailure", error=LOCKED)
    assert ranker in answering and not answering & heavy and Memory().problems() == []
