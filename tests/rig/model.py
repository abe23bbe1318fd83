"""A scripted model that speaks the streaming forms of Anthropic Messages and OpenAI Responses."""

import json
import threading
import uuid
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Call:
    """A reply that calls a tool. Text as `arguments` makes a free-form call, which only Codex has."""

    tool: str
    arguments: dict | str


class Model(ThreadingHTTPServer):
    """Gives each request the next reply in `script` (text or a `Call`), and "OK" when none is left.

    Side requests, as for a title, offer no tools or want JSON. They take no reply and leave no record.
    """

    def __init__(self, listener):
        super().__init__(listener.getsockname(), Handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listener
        self.url = "http://{}:{}".format(*listener.getsockname())
        self.script = []
        self.requests = []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def reply_to(self, request):
        has_tools = request.get("tools") or '"additional_tools"' in json.dumps(request)
        if not has_tools or "format" in request.get("text", {}):
            return "OK"
        self.requests.append(request)
        return self.script.pop(0) if self.script else "OK"

    def close(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    """Anything but a model request is refused, the clients' attempts to use it as a proxy included."""

    paths = ("/v1/messages", "/v1/responses")

    def do_POST(self):
        path = self.path.partition("?")[0]
        if path not in self.paths:
            self.send_error(404)
            return
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.answer(path, request, self.server.reply_to(request))

    def answer(self, path, request, reply):
        events = (messages if path == "/v1/messages" else responses)(reply, request)
        stream = "".join(f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n" for kind, fields in events)
        self.send(stream, "text/event-stream")

    def send(self, text, kind="application/json", code=200):
        self.send_response(code)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex}"


def messages(reply, request):
    if isinstance(reply, Call):
        block = {"type": "tool_use", "id": new_id("toolu"), "name": reply.tool, "input": {}}
        delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}, "tool_use"
    else:
        block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}, "end_turn"
    usage = {"input_tokens": 10, "output_tokens": 5}
    message = {"id": new_id("msg"), "type": "message", "role": "assistant", "model": request["model"]}
    yield "message_start", {"message": {**message, "content": [], "usage": usage}}
    yield "content_block_start", {"index": 0, "content_block": block}
    yield "content_block_delta", {"index": 0, "delta": delta}
    yield "content_block_stop", {"index": 0}
    yield "message_delta", {"delta": {"stop_reason": stop}, "usage": usage}
    yield "message_stop", {}


def responses(reply, _request):
    if not isinstance(reply, Call):
        content = [{"type": "output_text", "text": reply}]
        item = {"type": "message", "id": new_id("msg"), "role": "assistant", "content": content}
    else:
        item = {"call_id": new_id("call"), "name": reply.tool}
        if isinstance(reply.arguments, str):
            item |= {"type": "custom_tool_call", "input": reply.arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(reply.arguments)}
    response = {"id": new_id("resp")}
    usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
    yield "response.created", {"response": response}
    yield "response.output_item.done", {"item": item}
    yield "response.completed", {"response": {**response, "usage": usage}}
