"""Claude Code and Codex, each driven as its user drives it."""

import json
from contextlib import closing, contextmanager

from rig.model import Call
from rig.terminal import Terminal

KEY = "dummy-key"
DOWN = "\x1b[B"


class Turn:
    """What the model was sent during one turn: `requests` as parsed, and all their `text`."""

    def __init__(self, requests):
        self.requests = requests
        self.text = "\n".join(strings_in(requests))


def strings_in(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from strings_in(part)


class Client:
    def __init__(self, rig):
        self.rig = rig

    def ask(self, prompt, *replies, cwd, flags=()):
        """A new headless conversation of one turn, in which the model gives these replies."""
        model = self.rig.model
        model.script, model.requests = list(replies), []
        self.rig.run(self.program, *self.headless, *flags, cwd=cwd, stdin=prompt)
        assert model.requests and not model.script, "the client ended the turn early"
        return Turn(model.requests)

    @contextmanager
    def attend(self, cwd):
        """An interactive conversation, past the client's opening questions."""
        with closing(self.start(cwd)) as conversation:
            conversation.expect(self.ready)
            yield conversation
            conversation.leave()

    def start(self, cwd):
        return Conversation(self.rig, [*self.rig.network.enter, *self.interactive(cwd)], cwd)


class Conversation(Terminal):
    def __init__(self, rig, command, cwd):
        super().__init__(command, cwd, rig.env)
        self.model = rig.model

    def say(self, prompt, *replies, until=None):
        """One turn. Returns when the last reply is shown and the client rests, or at the text `until`."""
        self.model.script, self.model.requests = list(replies), []
        self.submit(prompt)
        self.expect(until or replies[-1])
        self.wait(lambda: until or "esc to interrupt" not in self.screen)
        return Turn(self.model.requests)

    def leave(self):
        self.submit("/exit")
        self.wait_for_exit()


class ClaudeCode(Client):
    name, title, program = "claude-code", "Claude Code", "claude"
    headless = ("-p", "--permission-mode=default", "--allowedTools=Bash")
    ready = "❯"

    def configure(self):
        return {
            "ANTHROPIC_BASE_URL": self.rig.model.url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_TMPDIR": self.rig.env["TMPDIR"],
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
        }

    def shell(self, command):
        return Call("Bash", {"command": command})

    def mcp(self, tool, **arguments):
        return Call(f"mcp__plugin_wellworn_wellworn__{tool}", arguments)

    def approve_tools(self):
        """Allow Wellworn's tools as a user does. Until then a headless turn may not call them."""
        with self.attend(self.rig.project("first-start")) as conversation:
            conversation.submit("/permissions")
            conversation.expect("Add a new rule")
            conversation.press(DOWN, "\r")
            conversation.expect("Add allow permission rule")
            conversation.submit("mcp__plugin_wellworn_wellworn")
            conversation.expect("3. User settings")
            conversation.press(DOWN, DOWN, "\r")
            conversation.expect("Add a new rule")
            conversation.press("\x1b")
            conversation.wait(lambda: "Add a new rule" not in conversation.screen)

    def interactive(self, cwd):
        path = self.rig.home / ".claude.json"
        state = json.loads(path.read_text()) if path.exists() else {}
        state |= {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": [KEY]}}
        state.setdefault("projects", {})[str(cwd)] = {"hasTrustDialogAccepted": True}
        path.write_text(json.dumps(state))
        return [self.program, "--permission-mode=default"]


class Codex(Client):
    name, title, program = "codex", "Codex", "codex"
    headless = ("exec", "--sandbox=danger-full-access")
    ready = "Ask Codex"

    def configure(self):
        self.config = self.rig.home / ".codex" / "config.toml"
        self.config.parent.mkdir()
        self.config.write_text(f"""\
model_provider = "scripted"
check_for_update_on_startup = false
# A script calls tools at once, while Codex would start the turn without a server that is slow.
mcp_optional_startup_grace_ms = 30000

[model_providers.scripted]
name = "scripted"
base_url = "{self.rig.model.url}/v1"
env_key = "SCRIPTED_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0

[analytics]
enabled = false
""")
        return {"SCRIPTED_API_KEY": KEY}

    def shell(self, command):
        return Call("exec_command", {"cmd": command})

    def mcp(self, tool, **arguments):
        return Call("exec", f"text(await tools.mcp__wellworn__{tool}({json.dumps(arguments)}))")

    def trust_hooks(self):
        """Accept the hooks as a user does, at the next start. Until then Codex skips them."""
        with closing(self.start(self.rig.project("first-start"))) as conversation:
            conversation.expect("Trust all and continue")
            conversation.press(DOWN, "\r")
            conversation.expect(self.ready)
            conversation.leave()

    def interactive(self, cwd):
        section = f"[projects.{json.dumps(str(cwd), ensure_ascii=False)}]"
        if section not in (settings := self.config.read_text()):
            self.config.write_text(f'{settings}\n{section}\ntrust_level = "trusted"\n')
        return [self.program, "--no-daemon"]
