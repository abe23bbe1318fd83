"""A scripted language model on loopback, behind the OpenAI and Anthropic wire formats.

    with FakeModel({"lines": ["Shipped."]}, "Some prose.", Status(401), SILENCE) as model:
        model.choose(home)                # writes config.toml; takes more settings as keywords
        ...
        assert "deploy" in model.sent[0]  # all the text of each request; `requests` has them as parsed

Each request takes the next reply in `script`, and then `otherwise`. A dict is a structured reply, text is prose,
a `Call` calls a tool, and a function of the request's text may give any of these.
"""

import json
import socket
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from rig.clients import strings_in
from rig.model import Call, Handler, Model, messages, new_id

from wellworn.base.config import Config
from wellworn.base.config_file import write_setting

SILENCE = object()


@dataclass
class Status:
    code: int


class FakeModel(Model):
    def __init__(self, *script, otherwise=None, listener=None):
        super().__init__(listener or socket.create_server(("127.0.0.1", 0)))
        self.RequestHandlerClass = FakeHandler
        self.script, self.otherwise = list(script), Status(400) if otherwise is None else otherwise
        self.asked, self.closing, self._turn = threading.Event(), threading.Event(), threading.Lock()

    @property
    def sent(self):
        return ["\n".join(strings_in(request)) for request in self.requests]

    def choose(self, home, model="openai:scripted", **settings):
        for key, value in {"model": model, "model_url": f"{self.url}/v1", **settings}.items():
            write_setting(str(Path(home.folder(), "config.toml")), key, value, Config)
        home._config = None
        return self

    def reply_to(self, request):
        with self._turn:
            self.requests.append(request)
            reply = self.script.pop(0) if self.script else self.otherwise
        self.asked.set()
        if callable(reply):
            reply = reply("\n".join(strings_in(request)))
        if not isinstance(reply, dict):
            return reply
        offered = set(strings_in(request.get("tools")))
        form = next((tool for tool in ("final_result", "StructuredOutput") if tool in offered), None)
        return Call(form, reply) if form else json.dumps(reply)

    def close(self):
        self.closing.set()
        super().close()

    def __exit__(self, *_):
        self.close()


class FakeHandler(Handler):
    paths = (*Handler.paths, "/v1/chat/completions")

    def answer(self, path, request, reply):
        if reply is SILENCE:
            self.server.closing.wait()
        elif isinstance(reply, Status):
            self.send(json.dumps({"error": {"type": "refused", "message": "Refused."}}), code=reply.code)
        elif path == "/v1/chat/completions":
            self.send(json.dumps(completion(reply, request)))
        elif not request.get("stream"):
            self.send(json.dumps(whole_message(reply, request)))
        else:
            super().answer(path, request, reply)


def completion(reply, request):
    message = {"role": "assistant", "content": reply}
    if isinstance(reply, Call):
        function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
        message |= {"content": None, "tool_calls": [{"id": new_id("call"), "type": "function", "function": function}]}
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if isinstance(reply, Call) else "stop"}
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
    about = {"id": new_id("chat"), "object": "chat.completion", "created": 1, "model": request["model"]}
    return {**about, "choices": [choice], "usage": usage}


def whole_message(reply, request):
    events = dict(messages(reply, request))
    block = events["content_block_start"]["content_block"]
    content = block | ({"input": reply.arguments} if isinstance(reply, Call) else {"text": reply})
    return events["message_start"]["message"] | events["message_delta"]["delta"] | {"content": [content]}


@contextmanager
def in_place_of(rig, *script, **options):
    """The fake, answering the rig's clients instead of the rig's own model."""
    rig.model.shutdown()
    with FakeModel(*script, listener=rig.model.socket.dup(), **options) as model:
        yield model
