"""Time every command, hook, MCP tool, Python call and page, beside the peers where they do the same job.

    python benchmarks/speed.py DATA WORK [--sizes 1000 50000 500000] [--peers VENV] [--parts index hooks ...]

The homes are grown in WORK from the sample home by `grow_home.py`, in the `tools` folder beside DATA. VENV has
claude-recall and agentsview installed. Each figure is the median of whole processes, or of calls, in milliseconds.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
import uuid
from collections.abc import Callable
from itertools import cycle
from pathlib import Path
from statistics import median, quantiles

import anyio
import large_home
import mcp
import pages
from scratch import environment, living_in

from wellworn import Memory

# Written for this benchmark alone: nothing was fitted on them.
QUESTIONS = [
    "how did we stop the scheduler from running the same job twice",
    "why does the release script publish the wrong version number",
    "what was the fix for the slow startup after a crash",
    "where did we decide how errors from the database get logged",
    "how do we make the end to end tests less flaky on CI",
    "what happened when the git hook blocked the commit",
    "which index did we add for the slow statistics page",
]
WORDS = ["migration journal", "memory leak", "worktree hook", "release notes", "lint config"]
COMMON = "run the test file and fix the code then update the change in this function " * 1400
ERROR = "Exit code 1\ngo: cannot write multiple packages to non-directory ./bin/tool"


class Bench:
    def __init__(self, home: Path, work: Path, peers: Path | None, entries: int) -> None:
        self.home, self.work, self.peers, self.entries = home, work, peers, entries
        folders = [str(Path(sys.executable).parent), *([str(peers / "bin")] if peers else []), os.defpath]
        quiet_peer = {"AGENTSVIEW_NO_DAEMON": "1", "AGENTSVIEW_TELEMETRY_ENABLED": "0"}
        self.env = environment(home, work) | quiet_peer | {"PATH": os.pathsep.join(folders)}
        self.big = next(home.glob(".claude/projects/*/big.jsonl"))
        self.cwd = "/home/dev/code/project3"

    def run(self, *command: str, stdin: str = "") -> bytes:
        done = subprocess.run(command, input=stdin.encode(), env=self.env, cwd=self.home, capture_output=True)
        if done.returncode:
            raise RuntimeError(f"{' '.join(command)}: {done.stderr.decode()}")
        return done.stdout

    def report(self, name: str, ours: Callable, runs: int = 7, before=lambda: None, **theirs: Callable) -> None:
        """The programs take turns, so that a slow spell of the machine falls on all."""
        programs = {"wellworn": ours} | (theirs if self.peers else {})
        times = {program: [] for program in programs}
        for _ in range(runs):
            before()
            for program, call in programs.items():
                started = time.perf_counter()
                call()
                times[program].append(1000 * (time.perf_counter() - started))
        print(
            f"| {name} |", " | ".join(f"{program} {median(own):.1f}" for program, own in times.items()), "|", flush=True
        )

    def index(self) -> None:
        def wipe():
            for store in (".wellworn", ".config", ".agentsview", ".cache"):
                shutil.rmtree(self.home / store, ignore_errors=True)

        def append():
            text = f"The retry in `internal/sync/push.go` hid the real error; fixed in commit {uuid.uuid4().hex[:7]}."
            record = {"type": "assistant", "uuid": str(uuid.uuid4()), "timestamp": "2027-01-01T00:00:00Z"}
            with self.big.open("a") as file:
                file.write(
                    json.dumps(record | {"message": {"role": "assistant", "content": [{"type": "text", "text": text}]}})
                    + "\n"
                )

        peers = {
            "claude_recall": lambda: self.run("claude-recall", "index", "--no-embed"),
            "agentsview": lambda: self.run("agentsview", "sync"),
        }
        wipe()
        print(f"| first index, peak memory of all its processes | {large_home.peak_megabytes(self.env)} MB |")
        for name, runs, before in (
            ("first index", 1, wipe),
            ("nothing changed", 7, lambda: None),
            ("append to 40 MB", 7, append),
        ):
            self.report(name, lambda: self.run("wellworn", "index", "--no-embed"), runs, before, **peers)

    def fill(self) -> None:
        with living_in(self.home, self.work):
            large_home.write_entries(self.home, self.entries)
            self.report("index of the entries", lambda: self.run("wellworn", "index", "--no-embed"), 1)
            large_home.embed(Memory())
        stores, transcripts = (
            sum(p.stat().st_size for p in self.home.glob(g)) for g in (".wellworn/*.db*", ".claude/**/*.jsonl")
        )
        print(f"| stores / transcripts | {stores / 1e6:.0f} MB / {transcripts / 1e6:.0f} MB |")

    def hooks(self) -> None:
        def hook(event: str, *command: str, **fields):
            def call():
                given = {name: next(value) if isinstance(value, cycle) else value for name, value in fields.items()}
                payload = {"hook_event_name": event, "session_id": str(uuid.uuid4()), "cwd": self.cwd, **given}
                self.run(*(command or ("wellworn", "hook")), stdin=json.dumps(payload))

            return call

        def peer(script: str) -> tuple[str, ...]:
            return (
                ("bash", str(next(self.peers.glob(f"lib/*/site-packages/claude_recall/hooks/{script}.sh"))))
                if self.peers
                else ()
            )

        self.report("bare interpreter", lambda: self.run(sys.executable, "-c", "pass"), 31)
        for name, prompts in (
            ("prompt", QUESTIONS),
            ("routine prompt", ["fix the tests"]),
            ("100 KB prompt", [COMMON]),
        ):
            ours, theirs = (
                hook("UserPromptSubmit", *command, prompt=cycle(prompts)) for command in ((), peer("on_prompt"))
            )
            self.report(
                f"hook: {name}", ours, 3 if "KB" in name else 21, **({} if "KB" in name else {"claude_recall": theirs})
            )
        self.report(
            "hook: session start", hook("SessionStart"), 15, claude_recall=hook("SessionStart", *peer("session_start"))
        )
        shell = {"tool_name": "Bash", "tool_input": {"command": "cd api && go test ./..."}}
        for name, call in {
            "subagent start": hook("SubagentStart", agent_id="a"),
            "before a tool": hook("PreToolUse", **shell),
            "after a tool": hook("PostToolUse", **shell, tool_response={"stdout": "ok  \tapi\t0.2s"}),
            "generic failure": hook("PostToolUseFailure", **shell, error="Exit code 1\n--- FAIL: TestSum (0.00s)"),
            "known failure": hook("PostToolUseFailure", **shell, error=ERROR),
            "stop, 40 MB transcript": hook("Stop", transcript_path=str(self.big)),
        }.items():
            self.report(f"hook: {name}", call, 21)

    def commands(self) -> None:
        for name, asked, flags in (
            ("two-word search, --keyword", WORDS, ["--keyword"]),
            ("question, --keyword", QUESTIONS, ["--keyword"]),
            ("question", QUESTIONS, []),
        ):
            ours, theirs = cycle(asked), cycle(asked)
            self.report(
                name,
                lambda ours=ours, flags=flags: self.run("wellworn", "search", next(ours), *flags),
                claude_recall=lambda theirs=theirs: self.run("claude-recall", "search", next(theirs)),
            )
        session, entry = (json.loads(self.run("wellworn", name, "--json"))[0]["id"] for name in ("sessions", "list"))
        listed = [["show", session], ["show", entry], ["fix", ERROR], ["revise", entry, "--why", "Still true"]]
        listed += [
            ["search", "go test", "--kind", "command", "--keyword"],
            ["search", "--file", "README.md"],
            ["fix", "--recurring"],
        ]
        listed += [
            [name]
            for name in (
                "topics",
                "sessions",
                "status",
                "list",
                "brief",
                "log",
                "timeline",
                "audit",
                "secrets",
                "guide",
                "config",
                "sweep",
                "--help",
            )
        ]
        listed += [
            ["add", "--type", "log", "--title", "Timed"],
            ["eval", "--replay", "--prompts", "100"],
            ["export", "json"],
        ]
        for command in listed:
            name = " ".join(word for word in command if word not in (session, entry, ERROR))
            self.report(f"`{name}`", lambda command=command: self.run("wellworn", *command), 3)

    def calls(self) -> None:
        with living_in(self.home, self.work):
            memory, asked = Memory(), cycle(QUESTIONS)
            hit = memory.search(next(asked))[0].id
            self.report("Python: search", lambda: memory.search(next(asked)), 21)
            self.report("Python: search by keyword", lambda: memory.search(next(asked), keyword=True), 21)
            self.report("Python: show", lambda: memory.show(hit))
            self.report("Python: brief", memory.brief)
        anyio.run(self._tools, hit)

    async def _tools(self, hit: str) -> None:
        server = mcp.StdioServerParameters(
            command=shutil.which("wellworn", path=self.env["PATH"]), args=["mcp"], env=self.env
        )
        calls = [("recall", {"query": question}) for question in QUESTIONS * 6]
        calls += [
            ("read", {"id": hit}),
            ("brief", {}),
            ("guide", {}),
            ("remember", {"type": "log", "title": "Timed"}),
        ] * 5
        times = {}
        async with mcp.Client(server) as client:
            await client.call_tool("recall", {"query": "warm up"})
            for tool, arguments in calls:
                started = time.perf_counter()
                assert not (await client.call_tool(tool, arguments)).is_error
                times.setdefault(tool, []).append(1000 * (time.perf_counter() - started))
        for tool, own in times.items():
            print(f"| MCP: {tool} | {median(own):.1f} | p95 {quantiles(own, n=20, method='inclusive')[-1]:.1f} |")

    def pages(self) -> None:
        for name, own in pages.measure(self.home, self.work).items():
            print(f"| page: {name} | {median(own):.0f} | p95 {pages.percentile(own, 0.95):.0f} |")


PARTS = ("index", "fill", "hooks", "commands", "calls", "pages")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1_000, 50_000, 500_000])
    parser.add_argument("--peers", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS, help="`index` starts the stores afresh")
    given = parser.parse_args()
    for size in given.sizes:
        print(f"\n## {size:,} messages\n")
        home = large_home.grown(given.data.resolve(), given.work.resolve(), size)
        bench = Bench(home, given.work.resolve(), given.peers, entries=min(size // 25, 10_000))
        for part in given.parts:
            getattr(bench, part)()
