"""X, Reddit, Etherscan, Typefully, Slack and Telegram on one loopback port, as their documents describe them."""

import base64
import hashlib
import json
import queue
import re
import struct
import threading
import time
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

KEYS = {
    "X_BEARER_TOKEN": "made-up-for-x",
    "REDDIT_CLIENT_ID": "made-up-id",
    "REDDIT_CLIENT_SECRET": "made-up-for-reddit",
    "ETHERSCAN_API_KEY": "made-up-for-etherscan",
    "TYPEFULLY_API_KEY": "made-up-for-typefully",
    "SLACK_BOT_TOKEN": "xoxb-made-up",
    "SLACK_APP_TOKEN": "xapp-made-up",
    "TELEGRAM_BOT_TOKEN": "42:made-up-for-telegram",
}
ADDRESS = "0x" + "ab" * 20
HANG_UP = object()


@dataclass
class Reply:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


class Services(ThreadingHTTPServer):
    """`calls` has each route's parameters. What is put in `next` is sent before a route's usual replies."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls, self.next = defaultdict(list), defaultdict(list)
        self.lists, self.subreddits, self.transfers = defaultdict(list), defaultdict(list), defaultdict(list)
        self.users, self.drafts, self.updates = [], [], []
        self.posted, self.sent, self.acks, self.sockets = [], [], [], queue.Queue()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, request, client_address):
        """Clients are stopped in mid-request on purpose."""

    def tweet(self, text, *, list="1", followers=1000, replies=0, likes=0, age=60, **fields):
        id = str(100 + len(self.users))
        self.users.append({"id": id, "username": f"user{id}", "public_metrics": {"followers_count": followers}})
        created = datetime.fromtimestamp(time.time() - age, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"
        figures = {"like_count": likes, "reply_count": replies, "retweet_count": 0, "impression_count": 410}
        tweet = {"id": id, "author_id": id, "text": text, "created_at": created, "public_metrics": figures} | fields
        self.lists[list].append(tweet)
        return tweet

    def link(self, title, subreddit="rust", **fields):
        about = {"id": f"ab{len(self.subreddits[subreddit])}", "author": "someone", "created_utc": time.time() - 60}
        self.subreddits[subreddit].append(about | {"title": title, "subreddit_subscribers": 5000} | fields)

    def transfer(self, action="txlist", at=1_798_000_000, **fields):
        row = {"hash": "0x" + "1" * 64, "timeStamp": str(int(at)), "from": "0x" + "cd" * 20, "to": ADDRESS}
        self.transfers[action].insert(0, row | {"value": "250000000000000000", "isError": "0"} | fields)

    def message(self, text, user=9, chat_type="private", update_id=None, **fields):
        number = len(self.calls["message"]) + 1
        self.calls["message"].append(text)
        message = {"message_id": number, "date": 1798000000, "chat": {"id": user, "type": chat_type}}
        message |= {"from": {"id": user, "is_bot": False, "first_name": "A"}} | ({"text": text} if text else {})
        self.updates.append({"update_id": update_id or 500 + number, "message": message | fields})

    def x_list(self, given, list):
        start, tweets = int(given.get("pagination_token", 0)), self.lists[list]
        assert 1 <= int(given["max_results"]) <= 100
        page = tweets[start : start + int(given["max_results"])]
        meta = {"result_count": len(page)}
        meta |= {"next_token": str(start + len(page))} if start + len(page) < len(tweets) else {}
        authors = [user for user in self.users if user["id"] in {tweet["author_id"] for tweet in page}]
        return {"meta": meta} | ({"data": page, "includes": {"users": authors}} if page else {})

    def x_post(self, given, id):
        found = [tweet for tweets in self.lists.values() for tweet in tweets if tweet["id"] == id]
        return {"data": found[0]} if found else {"errors": [{"detail": f"Could not find tweet with id: [{id}]."}]}

    def reddit_token(self, given):
        return {"access_token": "granted", "expires_in": 3600, "scope": "*", "token_type": "bearer"}

    def reddit(self, given, name):
        start, links = int(given.get("after", 0)), self.subreddits[name]
        page = links[start : start + min(int(given["limit"]), 100)]
        after = str(start + len(page)) if start + len(page) < len(links) else None
        return {"kind": "Listing", "data": {"after": after, "children": [{"kind": "t3", "data": d} for d in page]}}

    def etherscan(self, given):
        if given["apikey"] != KEYS["ETHERSCAN_API_KEY"]:
            return {"status": "0", "message": "NOTOK", "result": f"Invalid API Key {given['apikey']}"}
        if given["action"] == "balance":
            return {"status": "1", "message": "OK", "result": "1500000000000000001"}
        size = int(given["offset"])
        rows = self.transfers[given["action"]][(int(given["page"]) - 1) * size :][:size]
        return {"status": str(int(bool(rows))), "message": "OK" if rows else "No transactions found", "result": rows}

    def accounts(self, given):
        return paged([{"id": 12, "username": "shop", "name": "Shop"}], given)

    def queue(self, given):
        return paged([draft for draft in self.drafts if draft["status"] == given["status"]], given)

    def push(self, given):
        draft = {"id": 90 + len(self.drafts), "status": "published" if "publish_at" in given else "draft"}
        self.drafts.append(draft | {"private_url": "https://typefully.com/?d=90", "scheduled_date": None})
        return Reply(self.drafts[-1], 201)

    def slack(self, given, method):
        if method == "chat.postMessage":
            texts = [block["text"]["text"] for block in given["blocks"] if block["type"] == "section"]
            if len(given["blocks"]) > 50 or not all(0 < len(text) <= 3000 for text in texts):
                return {"ok": False, "error": "invalid_blocks"}
            if len(json.dumps(given["blocks"], ensure_ascii=False)) > 13_000:
                return {"ok": False, "error": "msg_blocks_too_long"}
            self.posted.append(given)
        socket = f"ws://127.0.0.1:{self.server_port}/socket"
        return {"ok": True, "user_id": "U0", "bot_id": "B0", "team_id": "T1", "url": socket}

    def get_me(self, given):
        return {"ok": True, "result": {"id": 42, "is_bot": True, "first_name": "Bot", "username": "a_bot"}}

    def get_updates(self, given):
        for update in [update for update in self.updates if update["update_id"] < int(given.get("offset", 0))]:
            self.updates.remove(update)
        time.sleep(0 if self.updates else 0.03)
        return {"ok": True, "result": self.updates[:100]}

    def send_message(self, given):
        if not 0 < len(given["text"].encode("utf-16-le")) // 2 <= 4096:
            return Reply({"ok": False, "error_code": 400, "description": "Bad Request: message is too long"}, 400)
        self.sent.append(given["text"])
        return {"ok": True, "result": {"message_id": 1, "date": 1, "chat": {"id": 9, "type": "private"}}}


def paged(items, given):
    limit, offset = min(int(given.get("limit", 10)), 50), int(given.get("offset", 0))
    following = "https://more.invalid" if offset + limit < len(items) else None
    return {"results": items[offset : offset + limit], "count": len(items), "next": following}


BOT = f"/telegram/bot{KEYS['TELEGRAM_BOT_TOKEN']}"
# Each route's name, and the token that it demands.
ROUTES = {
    r"GET /x/lists/(\d+)/tweets": ("x_list", "X_BEARER_TOKEN"),
    r"GET /x/tweets/(\d+)": ("x_post", "X_BEARER_TOKEN"),
    r"POST /reddit/api/v1/access_token": ("reddit_token", None),
    r"GET /reddit/r/(\w+)/new": ("reddit", None),
    r"GET /etherscan/api": ("etherscan", None),
    r"GET /typefully/social-sets": ("accounts", "TYPEFULLY_API_KEY"),
    r"GET /typefully/social-sets/12/drafts": ("queue", "TYPEFULLY_API_KEY"),
    r"POST /typefully/social-sets/12/drafts": ("push", "TYPEFULLY_API_KEY"),
    r"POST /slack/(apps.connections.open)": ("slack", "SLACK_APP_TOKEN"),
    r"POST /slack/(auth.test|chat.postMessage)": ("slack", "SLACK_BOT_TOKEN"),
    f"POST {BOT}/getMe": ("get_me", None),
    f"POST {BOT}/getUpdates": ("get_updates", None),
    f"POST {BOT}/sendMessage": ("send_message", None),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        if address.path == "/socket":
            return self.serve_socket()
        content = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        given = json.loads(content) if content.startswith("{") else dict(parse_qsl(content or address.query))
        reply = self.reply_to(f"{self.command} {address.path}", given)
        if reply is HANG_UP:
            return None
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        body = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        self.send_response(reply.status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        return self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass

    def reply_to(self, request, given):
        for pattern, (name, token) in ROUTES.items():
            if found := re.fullmatch(pattern, request):
                self.server.calls[name].append(given)
                if token and (shown := self.headers["Authorization"]) != f"Bearer {KEYS[token]}":
                    refusal = {"ok": False, "error": "invalid_auth", "detail": f"Unauthorized: {shown}"}
                    return Reply(refusal, 200 if name == "slack" else 401)
                waiting = self.server.next[name]
                return waiting.pop(0) if waiting else getattr(self.server, name)(given, *found.groups())
        self.server.calls["unknown"].append(request)
        return Reply({"ok": False, "error_code": 404, "description": "Not Found"}, 404)

    def serve_socket(self):
        challenge = self.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        accept = base64.b64encode(hashlib.sha1(challenge.encode()).digest())
        self.wfile.write(b"HTTP/1.1 101 Switching Protocols\r\nSec-WebSocket-Accept: " + accept + b"\r\n\r\n")
        self.server.sockets.put(self)
        while head := self.rfile.read(2):
            size = head[1] & 127 if head[1] & 127 < 126 else int.from_bytes(self.rfile.read(2))
            mask = self.rfile.read(4)
            payload = bytes(byte ^ mask[place % 4] for place, byte in enumerate(self.rfile.read(size)))
            if head[0] & 15 == 9:
                self.send_frame(payload, opcode=10)
            elif head[0] & 15 == 1:
                self.server.acks.append(json.loads(payload)["envelope_id"])

    def send_frame(self, payload, opcode=1):
        size = bytes([len(payload)]) if len(payload) < 126 else struct.pack("!BH", 126, len(payload))
        self.wfile.write(bytes([128 | opcode]) + size + payload)
