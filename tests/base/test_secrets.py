"""Made-up secrets are assembled from pieces, so that scanners leave this file alone."""

import base64
import json
import random
import re
import string
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from wellworn.base.home import Home
from wellworn.base.secret_rules import PHRASES, SHAPES
from wellworn.base.secrets import Redacted, Review, redact

ALPHABETS = {
    "": string.ascii_letters + string.digits,
    "h": "0123456789abcdef",
    "l": string.ascii_lowercase,
    "u": string.ascii_uppercase + "2345",
}
BEGIN, END = (f"-----{edge} OPENSSH PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
UUID = "{8h}-{4h}-{4h}-{4h}-{12h}"
SURROUNDINGS = [
    "%s",
    "Use %s.",
    "(%s)",
    "%s, then",
    "<b>%s</b>",
    '{\\"k\\":\\"%s\\"}',
    "a\\n%s\\n",
    "密钥%s。",
]


def fill(template, seed=0):
    """Put random characters for each {24}: hexadecimal for {24h}, capitals for {24u}, small for {24l}."""
    chance = random.Random(seed)
    return re.sub(r"\{(\d+)([hlu]?)\}", lambda m: "".join(chance.choices(ALPHABETS[m[2]], k=int(m[1]))), template)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return Home(tmp_path_factory.mktemp("secrets"))


def check(template, home):
    """Exactly what stands between « and » is erased, and nothing more the second time."""
    marked = fill(template)
    [result] = redact([re.sub("[«»]", "", marked)], home)
    assert re.fullmatch(r"\[REDACTED:[\w-]+\]".join(map(re.escape, re.split("«[^»]*»", marked))), result.text)
    assert result.kinds == tuple(dict.fromkeys(re.findall(r"\[REDACTED:(.*?)\]", result.text)))
    assert redact([result.text], home) == [Redacted(result.text, ())]
    return result


@pytest.mark.parametrize("rule", SHAPES + PHRASES, ids=lambda rule: rule.kind)
def test_each_rule_finds_its_example(rule, home):
    text = re.sub("[«»]", "", fill(rule.example))
    assert any(rule.accepts(match, match[match.re.groups]) for match in re.finditer(rule.pattern, text))
    assert rule.kind in check(rule.example, home).kinds


@pytest.mark.parametrize("surroundings", SURROUNDINGS)
@pytest.mark.parametrize("key", ["sk-ant-api03-{93}AA", "sk_live_{24}", "gsk_{52}", "dop_v1_{64h}"])
def test_keys_are_found_whatever_surrounds_them(key, surroundings, home):
    check(surroundings % f"«{key}»", home)


@pytest.mark.parametrize(
    "template",
    [
        "export PGPASSWORD=«swordfish»; psql",
        "DB_PASS='«sword-fish»'",
        "SMTP_PASSWORD=«p@ss&w0rd!»\r\nPORT=25",
        "JWT_SECRET=«keepitquiet»",
        "SECRET_KEY = '«django-insecure-{9}$#(@{9}»'",
        "db:\n  password: «swordfish»\n  port: 5432",
        "[client]\npassword = «pässw0rt»\n",
        '{"user": "app", "password": "«swordfish»"}',
        '{\\"password\\": \\"«swordfish»\\", \\"port\\": 1}',
        'os.environ["API_TOKEN"] = "«{20}»"',
        'password: str = "«swordfish»"',
        'passphrase = "«correct horse battery»"',
        "<password>«Tr0ub4dor»</password>",
        "**Password:** «Tr0ub4dor»",
        "Server=db;Uid=app;Pwd=«Tr0ub4dor»;Port=1",
        "aws_secret_access_key = «{20}/{19}»",
        "curl -H 'X-Api-Key: «{32h}»' localhost",
        f"curl -H 'Authorization: Bearer «{UUID}»' localhost",
        "curl localhost \\\n  --user 'app:«swordfish»'",
        "login --password=«swordfish» --verbose",
        "login --db-password «swordfish»",
        "deploy --api-key «{32h}»",
        "redis://:«p@ssw0rd»@cache:6379",
        "/maps?q=1&key=«{30}»&z=3",
        "/login?user=a&password=«hunter22»&next=1",
        "my password is «swordfish».",
        "The admin password is “«sword fish»”, I think",
        "I changed the password to «Tr0ub4dor&3», try again",
        "log in with password «hunter22» please",
        "password：«hunter22»，然后登录",
        "here is the token: «{40h}»",
        "DB_PASSWORD=«swordfish» failed: «swordfish» was refused",
        f"«{BEGIN}\n{{70}}\n{{30}}==\n{END}»\nDone.",
        f'"«{BEGIN}\\n{{70}}\\n{{30}}==\\n{END}»\\n"',
        f"cannot parse «{BEGIN}\r\n{{70}}\r\n{{5}}» … exit 1",
        f"cannot parse … «{{5}}\n{{70}}\n{{70}}\n{{6}}==\n{END}»\nexit 1",
        f"cannot parse … «{{25}}\\n{{70}}\\n{{6}}==\\n{END}»",
        "\ud800 é \0 «ghp_{36}» \udfff\0 «gsk_{52}»",
        "\0a\0b\0c" * 40 + " «gsk_{52}»",
    ],
)
def test_secrets_in_conversation(template, home):
    check(template, home)


@pytest.mark.parametrize(
    "template",
    [
        "Fixed in {40h}, see also {7h}.",
        f'commit: {{40h}}\n"session_id": "{UUID}"\nimage@sha256:{{64h}}',
        f"/Users/dev/.claude/projects/-Users-dev-shop/{UUID}/tool-results/toolu_01{{22}}.txt",
        "/var/folders/5g/{30}/T/TestStoreV2FetchPackRejectsResponse/001",
        "token = get_token()\npassword = getpass()\nsecret = settings.SECRET_KEY",
        "def login(password: str, token: Optional[str] = None, api_key: SecretStr = DEFAULT_KEY):",
        "  password: string;\n  password: hashedPassword,\n  password = new_password\n",
        'TOKEN=$TOKEN API_KEY=<your-key> PASSWORD="${DB_PASSWORD}" SECRET=$(cat s) PASSWORD=...',
        "token: ${{ secrets.GITHUB_TOKEN }}\nAPI_KEY=your_api_key_here\nPASSWORD=********",
        'curl -u "$USER:$PASS" -H "Authorization: Bearer $TOKEN" localhost',
        "postgres://user:password@localhost:5432/db ssh://git@host/a.git http://host:80/@scope",
        "POSTGRES_PASSWORD=postgres docker run postgres",
        "The password is incorrect. The password is stored as a hash, and the password is required.",
        "The password is base64-encoded; reset the password to continue, with the --password option.",
        'max_tokens=4096, token = "identifier", "password": "Enter your password", cache_key="user:42"',
        "--- PASS: TestLogin/user_and_password (0.00s)\nPWD=/srv/shop\npass: 12",
        "docker login --password-stdin; mysql -u root -p shop; PASSWORD_FILE=/run/secrets/db",
        f"The file starts with {BEGIN} and ends with {END}.",
        "wellworn_remembers_what_was_said_in_every_old_session",
        "Open the reset-password screen",
        "",
    ],
)
def test_ordinary_text_survives(template, home):
    text = fill(template)
    assert redact([text], home) == [Redacted(text, ())]


def test_a_match_never_spans_two_texts(home):
    texts = ["password: ", "hunter22", "ghp_", fill("{36}"), BEGIN, fill("{64}"), END]
    assert [result.text for result in redact(texts, home)] == texts


def test_results_keep_the_order_of_the_texts(home):
    key = fill("ghp_{36}")
    assert [result.kinds for result in redact([key, "", "é", key], home)] == [
        ("github-pat",),
        (),
        (),
        ("github-pat",),
    ]


@pytest.mark.parametrize(
    "template",
    [
        *("glrt-{20}", "lin_api_{40}", "dckr_pat_{27}", "SG.{22}.{43}", "pul-{40h}", "dapi{32h}", "SK{32h}"),
        *("shpat_{32h}", "PMAK-{24h}-{34h}", "sm_pat_{16}", "r8_{37}", "xai-{80}", "{32h}.{16}", "hvs.{95}"),
        *("A3-{6u}-{6u}-{5u}-{5u}-{5u}-{5u}", "datadog: {32h}", f"HEROKU={UUID}", "cohere = '{40}'"),
        *("my bitly key\n{40h}", "mailchimp: {32h}-us12", "zoho=1000.{32h}.{32h}"),
        "api_org_{34l}",
        "BUNDLE_GEMS__CONTRIBSYS__COM={8h}:{8h}",
    ],
)
def test_what_kingfisher_finds_alone_is_not_filtered_out(template, home, stock):
    texts = [fill(template, seed) for seed in range(40)]
    compared = [
        finding.secret in result.text
        for text, result in zip(texts, redact(texts, home), strict=True)
        for finding in stock.scan(text)
        if finding.visible
    ]
    assert compared
    assert not any(compared)


@pytest.fixture(scope="module")
def stock(home):
    from wellworn.base.secrets import _scanner

    return _scanner(home)


def test_a_key_inside_base64_is_found(home):
    encoded = base64.b64encode(fill("the key is ghp_{36} today").encode()).decode()
    check(f"echo «{encoded}» | base64 -d", home)


def test_common_texts_do_not_load_kingfisher():
    texts = [fill(text) for text in ("Hello", "commit {40h}", f"id: {UUID}", "ghp_{36}", "API_KEY={32}")]
    program = (
        "import json, sys; from wellworn.base.home import Home; from wellworn.base.secrets import redact;"
        "redact(json.load(sys.stdin), Home()); sys.exit('kingfisher_sdk' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], input=json.dumps(texts), text=True, check=True)


def test_a_review_says_whether_it_would_wait(home, stock, monkeypatch):
    unknown = fill("gsk_{52}")
    assert Review([unknown]).ready
    monkeypatch.setattr("wellworn.base.secrets._scanners", [])
    assert Review([fill("ghp_{36}")]).ready
    assert not Review([unknown]).ready


def test_threads_agree_and_the_cache_holds_no_secret(home):
    keys = [fill("gsk_{52}", seed) for seed in range(16)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda key: redact([key], home), keys))
    assert results == [[Redacted("[REDACTED:groq-api-key]", ("groq-api-key",))]] * len(keys)
    cached = b"".join(path.read_bytes() for path in Path(home.folder("cache")).iterdir())
    assert not any(key.encode() in cached for key in keys)


@pytest.mark.parametrize(
    "piece",
    ["a", "aB3", "token=", "password=.", "://a:", "eyJ", "sk-ant-", "f", BEGIN, END + " ", "key='", "0-"],
)
def test_a_long_line_takes_linear_time(piece, home):
    """A quadratic pattern would take many minutes here."""
    line = piece * (300_000 // len(piece))
    [result] = redact([f"{line} {fill('ghp_{36}')}"], home)
    assert result.text.endswith(" [REDACTED:github-pat]")


PIECES = [
    "password",
    "TOKEN",
    "=",
    ": ",
    " is ",
    '"',
    "\\",
    "\n",
    " ",
    "://",
    "@",
    "\0",
    "\ud800",
    "[REDACTED:",
    "]",
]


@settings(deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from([*PIECES, "hunter22", BEGIN, END, fill("ghp_{36}"), fill("{40}")])))
def test_redacting_twice_changes_nothing(home, pieces):
    [result] = redact(["".join(pieces)], home)
    assert redact([result.text], home) == [Redacted(result.text, ())]
