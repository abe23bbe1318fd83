import re
import socket
import subprocess
import time

import httpx2
import pytest

from wellworn.base.dates import DAY
from wellworn.base.errors import WellwornError
from wellworn.web.app import build_app
from wellworn.web.signin import SignIn
from wellworn.web.tokens import Tokens

ACCESS = "cf-access-jwt-assertion"
PUBLIC = {"host": "memory.example.com"}


def test_nothing_is_answered_without_the_token(serve, memory, home):
    id = memory.add("rule", "Never push on Fridays")["id"]
    server, bearer = serve(), {"authorization": f"Bearer {Tokens(home).issue('laptop')}"}
    paths = [
        "/",
        "/search?q=push",
        f"/entries/{id}",
        "/static/base.css",
        "/figures/a.svg",
        "/nowhere",
        "/mcp/",
        "/mcp/x",
    ]
    for path in [*paths, "/?token=", "/?token=é", f"/?token={server.sign_in.token[:-1]}"]:
        for method in ("GET", "POST", "HEAD", "OPTIONS"):
            response = server.stranger.request(method, path, headers=bearer)
            assert response.status_code == 401 and "Fridays" not in response.text, (method, path)
    assert server.stranger.post("/mcp", json={}).status_code == 401
    assert "Fridays" in server.page("/")
    assert server.reader.post("/mcp", json={}).status_code == 401


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "evil.example"},
        {"host": "localhost.evil.example"},
        {"host": "evil.example", "x-forwarded-host": "localhost"},
        {"origin": "https://evil.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site", "sec-fetch-dest": "image"},
        {"sec-fetch-site": "same-site", "sec-fetch-dest": "iframe"},
    ],
    ids=str,
)
def test_a_foreign_host_or_origin_is_refused_even_when_signed_in(serve, headers):
    server = serve()
    cookie = {"cookie": f"{server.sign_in.cookie_name}={server.sign_in.new_cookie()}"}
    assert server.stranger.get("/", headers=cookie).status_code == 200
    for path in ("/", "/static/base.css", "/mcp", server.link):
        assert server.stranger.get(path, headers=cookie | headers).status_code == 403


def test_the_cookie_lasts_thirty_days_and_outlives_the_server(serve, home):
    welcome = (first := serve()).stranger.get(first.link)
    assert welcome.headers["location"] == "/"
    assert re.search(r"HttpOnly; Max-Age=2592000;.*SameSite=lax", welcome.headers["set-cookie"])
    cookie = welcome.headers["set-cookie"].partition(";")[0]

    def status(server, cookie=cookie):
        return server.stranger.get("/log", headers={"cookie": cookie}).status_code

    days = [29]
    later = serve(lambda: time.time() + days[0] * DAY)
    assert later.stranger.get(f"/?token={first.sign_in.token}").status_code == 401
    assert status(later) == 200
    days[0] = 31
    assert status(later) == status(later, cookie.replace("=", "=9")) == 401
    SignIn(home, sign_everyone_out=True)
    assert status(serve()) == 401


def test_an_annotation_needs_the_token_of_its_form(serve, memory):
    id = memory.add("rule", "Never push on Fridays")["id"]
    server = serve()
    token = re.search(r'name="form_token" value="(\w+)"', server.page(f"/entries/{id}"))[1]
    for form in ({}, {"form_token": ""}, {"form_token": server.sign_in.form_token("someone else")}):
        assert server.reader.post(f"/entries/{id}", data=form | {"text": "Forged"}).status_code == 403
    assert memory.show(id)["annotations"] == []
    assert "Or Mondays" in server.reader.post(f"/entries/{id}", data={"form_token": token, "text": "Or Mondays"}).text
    too_long = server.reader.post(f"/entries/{id}", data={"form_token": token, "text": "word " * 1000})
    assert too_long.status_code == 400 and "word " * 1000 in too_long.text


def test_behind_access_only_a_valid_token_of_a_person_opens_pages(serve, configure, cloudflare, home):
    configure(public_hosts=["memory.example.com"], access_team=cloudflare.url, access_audience="tag")
    server = serve()
    get = server.stranger.get
    assert get("/", headers=PUBLIC | {ACCESS: cloudflare.token()}).status_code == 200
    for token in cloudflare.bad_tokens:
        assert get("/", headers=PUBLIC | {ACCESS: token}).status_code == 403
    assert get(server.link, headers=PUBLIC).status_code == 403
    assert get("/").status_code == 401

    service = PUBLIC | {ACCESS: cloudflare.token(email=None, common_name="laptop")}
    bearer = {
        "authorization": f"Bearer {Tokens(home).issue('laptop')}",
        "accept": "application/json, text/event-stream",
    }
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    assert get("/", headers=service).status_code == 401
    statuses = [
        server.stranger.post("/mcp", json=ping, headers=h).status_code
        for h in (service, PUBLIC | bearer, service | bearer)
    ]
    assert statuses == [401, 403, 200]


def test_a_public_host_without_access_still_needs_the_link(serve, configure):
    configure(public_hosts=["https://Memory.example.com/"])
    server = serve()
    assert server.stranger.get("/", headers=PUBLIC | {ACCESS: "anything"}).status_code == 401
    welcome = server.stranger.get(server.link, headers=PUBLIC | {"x-forwarded-proto": "https"})
    assert "Secure" in welcome.headers["set-cookie"]


def test_access_half_set_up_is_an_error(configure, home):
    configure(access_team="acme")
    with pytest.raises(WellwornError, match="access_audience"):
        build_app(home, SignIn(home))


def test_serve_prints_an_address_that_signs_in(cli):
    with subprocess.Popen(["wellworn", "serve", "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            link = server.stdout.readline().split()[-1]
            assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=wellworn_[\w-]{43}", link)
            response = httpx2.get(link, follow_redirects=True, timeout=60)
        finally:
            server.terminate()
    assert "Nothing is written down yet" in response.text
    assert "default-src 'none'" in response.headers["content-security-policy"]
    assert "unsafe" not in response.headers["content-security-policy"]
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port 0" in cli("serve", "--port", taken.getsockname()[1], code=1).stderr
