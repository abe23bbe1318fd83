"""Small transcripts in the hosts' formats, written where the hosts would write them."""

import json
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path


class Transcript:
    """Each call appends to the file at once and returns the transcript, so that calls chain."""

    def __init__(self, cwd="/work/shop", session=None, at=None, path=None):
        self.cwd, self.id = str(cwd), session or str(uuid.uuid4())
        self.time = time.time() - 3600 if at is None else at
        self.path = Path(path or self.usual_path())
        self.path.parent.mkdir(parents=True, exist_ok=True)

    def usual_path(self):
        raise NotImplementedError

    def timestamp(self):
        self.time += 1
        return datetime.fromtimestamp(self.time, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def write(self, record):
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(record, ensure_ascii=False) + "\n")
        return self

    def exchange(self, asked, answered):
        return self.user(asked).assistant(answered)


class Claude(Transcript):
    def usual_path(self):
        slug = "".join(c if c.isalnum() and c.isascii() else "-" for c in self.cwd)
        return Path.home() / ".claude/projects" / slug / f"{self.id}.jsonl"

    def record(self, role, content, **fields):
        common = {"uuid": str(uuid.uuid4()), "sessionId": self.id, "cwd": self.cwd, "gitBranch": "main"}
        message = {"role": role, "content": content}
        return {"type": role, **common, "timestamp": self.timestamp(), "message": message, **fields}

    def user(self, text, **fields):
        return self.write(self.record("user", text, **fields))

    def assistant(self, text, **fields):
        return self.write(self.record("assistant", [{"type": "text", "text": text}], **fields))

    def tool(self, name, input, output="", failed=False):
        call = f"toolu_{uuid.uuid4().hex[:20]}"
        self.write(self.record("assistant", [{"type": "tool_use", "id": call, "name": name, "input": input}]))
        result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}
        return self.write(self.record("user", [result]))

    def run(self, command, output="", code=0):
        return self.tool("Bash", {"command": command}, f"Exit code {code}\n{output}" if code else output, bool(code))

    def edit(self, path):
        return self.tool("Edit", {"file_path": str(Path(self.cwd, path)), "old_string": "a", "new_string": "b"})


class Codex(Transcript):
    def __init__(self, *arguments, meta=None, **options):
        super().__init__(*arguments, **options)
        self.ordinal = -1
        about = {"id": self.id, "cwd": self.cwd, "source": "cli", "history_mode": "paginated"}
        self.line("session_meta", about | (meta or {}))

    def usual_path(self):
        return Path.home() / ".codex/sessions/2026/01/01" / f"rollout-2026-01-01T00-00-00-{self.id}.jsonl"

    def line(self, type, payload):
        self.ordinal += 1
        return self.write({"timestamp": self.timestamp(), "ordinal": self.ordinal, "type": type, "payload": payload})

    def item(self, type, **fields):
        item = {"type": type, "id": str(uuid.uuid4()), **fields}
        return self.line("event_msg", {"type": "item_completed", "item": item})

    def user(self, text):
        return self.item("UserMessage", content=[{"type": "text", "text": text}])

    def assistant(self, text, **fields):
        return self.item("AgentMessage", content=[{"type": "Text", "text": text}], **fields)

    def run(self, command, output="", code=0, **fields):
        shell = ["/bin/bash", "-lc", command]
        return self.item("CommandExecution", command=shell, aggregated_output=output, exit_code=code, **fields)

    def edit(self, path):
        return self.item("FileChange", changes={str(Path(self.cwd, path)): {"type": "update"}}, status="completed")
