"""The forms that secrets take in conversation, where rules written for source code miss them.

A pattern's last group is the secret. In an example the secret stands between « and », and {24} stands
for that many random letters and digits ({24u}: capitals).
Patterns compile on first use, since most texts need none.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

Match = re.Match[str]

PLACEHOLDER = re.compile(
    r"""(?ix) ^(?: [<{\[(] .* [>}\])] $ | [<{\[(] [a-z_{\ -]* $ | % \w+ %? $ | \$ [a-z_]+ \d? (?:/|$)
                 | (?: ~ | \.\.? | /[a-z]+ ) / | \w+:// | --?[a-z-]+ $
                 | [\W_]+ $ | (.)\1+ $ | your | env[:.] )
        | \$[{(] | \{\{ | \{[a-z_.]+\} | \.\.\. | … | \*\*\* | xxxx | redacted | placeholder | [_-]here $"""
)
# Types, states and factory settings. Erasing these throughout a text would hide nothing and cost sense.
COMMON_WORD = re.compile(
    r"""(?ix) str(?:ing)? | text | bytes | bool(?:ean)? | int(?:eger)? | number | object | any | varchar
        | true | false | yes | none | null | nil | undefined | unknown | empty | required | optional
        | missing | invalid | hidden | hashed | value | write | read | inherit | include | example | dummy
        | test | admin | root | user | guest | postgres | mysql | changeme
        | (?: base(?:32|64) | sha-?\d+ | md5 | utf-?\d+ | aes-?\d+ | argon2i?d? | pbkdf2 | oauth2 | 2fa
            | \d+(?=-[a-z]) ) (?:-[a-z]+)*
        | (?:my|new|old)? (?: pass(?:word|wd|phrase)? | secret | token | (?:api)?key ) s?"""
)
CODE = re.compile(
    r"""(?x) [A-Za-z_][\w.?!]* [(\[<] .* | [A-Za-z_]\w* (?: (?:[?!]?\.|::|->) [A-Za-z_]+ \d? )+ !?
        | [&*]? [A-Za-z]+ (?: _ [A-Za-z]+ \d{0,3} )+
        | [&*]? [A-Z]?[a-z]+ \d{0,2} (?: [A-Z]+[a-z]+ )+ [A-Z]*"""
)
VARIABLE = re.compile(r"\$[A-Z_][A-Z\d_]*|[A-Z]+(?:_[A-Z\d]+)+")
DESCRIPTION = re.compile(
    r"""(?ix) [-/] | (?: ed | ing | [bp]le | ive | [ae]nt | al | ect | ful | less | ly | [ao]ry | ic | [au]re
        | en | ous | er | id | text | strong | unique | random | private | default | enough ) $"""
)
UNLIKE_A_WORD = re.compile(r"\d[^\W\d]|[^\W\d][_-]?\d|\w[!@#$%^&*+]+\w|^\d{6,}$")
GENERATED = re.compile(r"\d[A-Za-z]+\d|[a-z]\d+[A-Z]|(?:[a-z][A-Z]{1,9}[a-z]?[A-Z].{0,9}){2}|[A-Za-z\d]{24}")


def _literal(value: str) -> bool:
    return not (PLACEHOLDER.search(value) or COMMON_WORD.fullmatch(value) or VARIABLE.fullmatch(value))


def _line_before(match: Match) -> str:
    return match.string[max(0, match.start() - 80) : match.start()].rpartition("\n")[2]


def _any_value(match: Match, value: str) -> bool:
    return _literal(value)


def _not_code(match: Match, value: str) -> bool:
    return _literal(value) and not CODE.fullmatch(value)


def _unlike_a_word(match: Match, value: str) -> bool:
    return _not_code(match, value) and bool(UNLIKE_A_WORD.search(value))


def _generated(match: Match, value: str) -> bool:
    is_one_word = re.fullmatch(r"(?:\d+\|)?[\w.~+/=:%-]{12,}", value)
    return bool(is_one_word and GENERATED.search(value)) and _not_code(match, value)


def _chosen(match: Match, value: str) -> bool:
    """Whether a value that a person may have made up, and so may be a plain word, is stated here."""
    if match["quote"]:
        return _literal(value) and (" " not in value or "phrase" in match["name"].lower())
    if match["name"].isupper() and match["sign"] == "=":
        return _literal(value)
    ends_line = match.string[match.end() : match.end() + 1] in "\r\n"
    is_setting = ends_line and len(value) >= 6 and re.fullmatch(r"[\s-]*[\w.-]*", _line_before(match))
    return _not_code(match, value) if is_setting else _unlike_a_word(match, value)


def _chosen_key(match: Match, value: str) -> bool:
    return len(value) >= 8 and _chosen(match, value)


def _token(match: Match, value: str) -> bool:
    """Parsers and language models have tokens too, so a plain word is not enough."""
    return _generated(match, value) or (_chosen_key(match, value) and _unlike_a_word(match, value))


def _told(match: Match, value: str) -> bool:
    """Tell "the password is swordfish" from "the password is missing"."""
    is_stated = match["verb"] in (" is", " was")
    if match["quote"]:
        return (_not_code if match["verb"] else _unlike_a_word)(match, value) and (is_stated or " " not in value)
    ends_clause = match.string[match.end() : match.end() + 1] in ".,\r\n"
    is_noun = is_stated and ends_clause and not DESCRIPTION.search(value)
    return len(value) >= 6 and (_not_code if is_noun else _unlike_a_word)(match, value)


def _is_flag(match: Match) -> bool:
    return bool(re.search(r"(?<![\w-])--?(?!no-|ask-)(?:[a-z]+-)*$", _line_before(match)))


def _flag_value(match: Match, value: str) -> bool:
    """Tell `login --password swordfish` from "the --password option"."""
    is_prose = re.fullmatch(r"[a-z]{,5}|options?|arguments?|parameters?|switch|instead", value)
    return _is_flag(match) and not is_prose and _literal(value)


class Rule(NamedTuple):
    kind: str
    pattern: str
    example: str
    cues: tuple[str, ...] = ()
    accepts: Callable[[Match, str], bool] = _any_value


def _issued(kind: str, prefix: str, rest: str, example: str) -> Rule:
    """A key that its prefix gives away, whatever stands around it."""
    return Rule(kind, rf"({prefix}{rest})", f"It is «{example}».")


# Searched for in texts that hold a random-looking word. The commonest providers are here although
# kingfisher knows some, because a text whose random words are all accounted for need not load it.
SHAPES = (
    _issued("anthropic-api-key", "sk-ant-", r"[a-z]+\d\d-[\w-]{20,}", "sk-ant-oat01-{95}"),
    _issued("openai-api-key", "sk-(?:proj|svcacct|admin)-", r"[\w-]{32,}", "sk-proj-{120}"),
    _issued("openrouter-api-key", "sk-or-v1-", r"[A-Za-z\d]{32,}", "sk-or-v1-{64}"),
    _issued("api-key", r"sk-(?<![^\\][a-z]sk-)", r"[A-Za-z\d]{32,}", "sk-{48}"),
    _issued("github-pat", "g(?:hp_|ithub_pat_)", r"\w{30,}", "ghp_{36}"),
    _issued("github-token", "gh[ousr]_", r"[A-Za-z\d]{30,}", "ghs_{36}"),
    _issued("gitlab-pat", "glpat-", r"[\w-]{20,}(?:\.\w\w\.?\w{7,9}\b|\.\w{9}\b)?", "glpat-{20}"),
    _issued("slack-token", "xox[abeprs]-", r"\d[\w-]{20,}", "xoxb-1234567890-{24}"),
    _issued("stripe-key", "[sr]k_(?:live|test)_", r"[A-Za-z\d]{16,}", "sk_live_{24}"),
    _issued("webhook-secret", "whsec_", r"[A-Za-z\d+/]{24,}=*", "whsec_{32}"),
    _issued("google-api-key", "AIza", r"[\w-]{35,}", "AIza{35}"),
    _issued("google-oauth-token", r"ya29\.", r"(?:\w\.)?[\w-]{30,}", "ya29.{80}"),
    _issued("google-client-secret", "GOCSPX-", r"[\w-]{24,}", "GOCSPX-{28}"),
    _issued("huggingface-token", "hf_", r"[A-Za-z\d]{34,}", "hf_{34}"),
    _issued("npm-token", "npm_", r"[A-Za-z\d]{36,}", "npm_{36}"),
    _issued("wellworn-token", "wellworn_", r"(?=[\w-]{,42}[A-Z])[\w-]{43}(?![\w-])", "wellworn_{43}"),
    _issued("aws-access-key-id", "A[KS]IA(?<![A-Z\\d]A.IA)", r"[A-Z\d]{16}\b", "AKIA{16u}"),
    _issued("jwt", "eyJ", r"[\w-]{8,512}+\.[\w-]{8,}+(?:\.[\w-]+)*", "eyJ{17}.eyJ{40}.{43}"),
    Rule(
        "aws-secret-access-key",
        r"A[KS]IA[A-Z\d]{16}\b(?s:.{1,80}?)(?<![\w/+])([A-Za-z\d/+]{40})(?![\w/+])",
        "«AKIA{16u}»,«{40}»",
        accepts=lambda match, value: not value.islower() and _generated(match, value),
    ),
    Rule("telegram-bot-token", r":(?<=\d{6}:)(A[\w-]{33,})", "/bot7012345678:«AA{33}»/getMe"),
    Rule(
        "webhook-url",
        r"/(?:api/webhooks/\d+|services/T[A-Z\d]+/B[A-Z\d]+)/([\w-]{24,})",
        "https://discord.com/api/webhooks/1234/«{68}»",
    ),
)

_QUOTE = r"""(?:\\{0,3}["'`]|[“”‘’])"""
_QUOTED = r"""(?:(?!(?P=quote)|[”’])[^\n]){4,4096}+(?=(?P=quote)|[”’])"""
# A word ends at a quote, an escape or the start of CJK text, and leaves the sentence its punctuation.
_LETTER = r"""(?-i:[!#-&(-\[\]-_a-~\xa1-\u052f])"""
_WORD = rf"(?![=>:])(?:(?![,;&]\w{{1,40}}=|</){_LETTER}){{3,}}(?<![.,;:)\]}}])"
_VALUE = rf"(?P<quote>{_QUOTE})?((?(quote){_QUOTED}|{_WORD}))"
_VARIANT = r"(?:[_-]?(?:\d\d?|base|value|prod|production|staging|dev|live|test))?"
_SIGN = (
    r"(?P<sign>(?: ?: ?(?:str|string))?[ \t]{0,40}(?:=>|:=|[=:：])[ \t]{0,40}"
    r"|\*\*:? |:\*\* |>(?=[^<\s]{1,200}</))"
)
_IS = (
    r"(?: (?:for|of|on|to|in)(?: [^\s,;]{1,60}){1,4}?(?=: | is\b| was\b| to\b))?"
    r"(?:(?P<verb> is| was| to| will be)(?: now| still)?)?:? "
)
_PASSWORD = "pass(?:word|wd|phrase|code)"
_ARGUMENTS = r"(?:(?!curl |mysql )[^\n|;]|(?<=\\)\n|(?<=\\\r)\n){0,400}?\s"
_PEM_LINE = r"(?:\s|\\{1,2}[rn])"


def _after(*words: str) -> str:
    """Look behind for any of the words, joined to what follows in any naming style."""
    return "(?:" + "|".join(f"(?<={word})|(?<={word}[_. -])" for word in words) + ")"


def _assigned(name: str) -> str:
    return rf"(?i)(?P<name>{name}){_VARIANT}{_QUOTE}?\]?{_SIGN}{_VALUE}"


_SECRET_KEY = _after(
    *("api", "access", "secret", "private", "auth", "signing", "encryption"),
    *("master", "license", "account", "app", "service", "subscription"),
)

# Tried wherever one of their cues stands, in either case. A pattern starts at its cue.
PHRASES = (
    Rule(
        "private-key",
        rf"(-----BEGIN[ A-Z\d]{{,30}} PRIVATE KEY(?: BLOCK)?-----(?=(?s:[^_]{{,200}}?)[A-Za-z\d+/]{{20}})"
        rf"(?:(?s:(?:(?!-----).)*+)-----END[ A-Z\d]{{,40}}-----"
        rf"|(?:{_PEM_LINE}++(?:[A-Za-z\d+/=]{{16,}}|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*))++"
        rf"(?:{_PEM_LINE}++[A-Za-z\d+/=]++(?! \w))?))",
        "«-----BEGIN RSA PRIVATE" + " KEY-----\n{64}\n{64}\n{9}»\n… and so on",
        ("-----begin",),
        lambda match, value: True,
    ),
    Rule(
        "password",
        _assigned(rf"{_PASSWORD}|(?<=[_.-])pass(?==|: ?['\"])|(?<=\w_)(?-i:PASS|PWD)|(?<=;)pwd"),
        "DB_PASSWORD=«{12}» make migrate",
        ("pass", "pwd"),
        _chosen,
    ),
    Rule("secret", _assigned("secret"), '{"client_secret": "«{24}»"}', ("secret",), _chosen_key),
    Rule("api-key", _assigned(f"{_SECRET_KEY}key"), 'api_key = "«{24}»"', ("key",), _chosen_key),
    Rule("api-key", _assigned(r"(?<=[A-Z]_)(?-i:KEY)|(?<=[?&])key"), "MAPS_KEY=«{32}»", ("key",), _generated),
    Rule("token", _assigned("token"), "/hook?access_token=«{24}»&page=2", ("token",), _token),
    Rule("token", _assigned("auth"), '"auth": "«{32}»"', ("auth",), _generated),
    Rule(
        "url-signature",
        r"(?i)(?<=[?&-])sig(?:nature)?=([\w%+/=-]{20,})",
        "/a.zip?X-Amz-Signature=«{64}»",
        ("sig",),
    ),
    Rule(
        "authorization",
        rf"(?i)authorization{_QUOTE}?\]? ?[:=,] ?{_QUOTE}?(?:(?:basic|bearer|token|bot|apikey|key) )?+"
        r"([\w.~+/|:-]{7,}[\w+/=-]=*)",
        "Authorization: Basic «{24}»",
        ("auth",),
        lambda match, value: _unlike_a_word(match, value) or _generated(match, value) or value.endswith("="),
    ),
    Rule("authorization", r"(?i)bearer ([\w.~+/|-]+[\w=-])", "Send Bearer «{32}».", ("bearer ",), _generated),
    Rule(
        "cookie",
        r"""(?i)cookie: ([\w.-]{1,80}=[^\s"'`\\;]+(?:; ?[\w.-]{1,80}=[^\s"'`\\;]+)*)""",
        "-H 'Cookie: «theme=dark; sid={32}»'",
        ("cookie: ",),
        lambda match, value: _literal(value) and bool(GENERATED.search(value)),
    ),
    Rule(
        "password",
        rf"(?i)(?<=-)(?:{_PASSWORD}|pass)[ =]{_VALUE}",
        "login --password «{12}»",
        ("pass",),
        _flag_value,
    ),
    Rule(
        "token",
        rf"(?i)(?<=-)(?:token|secret|{_SECRET_KEY}key) {_VALUE}",
        "deploy --token «{24}»",
        ("token", "secret", "key"),
        lambda match, value: _is_flag(match) and len(value) >= 8 and _unlike_a_word(match, value),
    ),
    Rule(
        "password",
        rf"curl(?= ){_ARGUMENTS}(?:-[a-zA-Z]{{,4}}u ?|--user[ =]){_QUOTE}?[^\s:]{{,200}}:({_WORD})",
        "curl -s -u deploy:«{12}» localhost",
        ("curl ",),
    ),
    Rule("password", rf"mysql\w{{,5}}(?= ){_ARGUMENTS}-p{_VALUE}", "mysql -u app -p«{12}» shop", ("mysql",)),
    Rule("password", rf"(?<=ssh)pass -p ?{_VALUE}", "sshpass -p '«{12}»' ssh host", ("pass",)),
    Rule(
        "url-password",
        r"""://[^\s:/"'`\[]{,200}:([^\s/"'`]{3,512})@(?=[\w\[$<{])""",
        "postgres://app:«{12}»@db/shop",
        ("://",),
    ),
    Rule("url-token", r"://([\w-]{20,512})(?::[\w-]{,20})?@", "https://«{32}»@host/a.git", ("://",), _generated),
    Rule(
        "password",
        rf"(?i)(?<!_){_PASSWORD}{_IS}\**{_VALUE}",
        "The password for the staging box is «{12}».",
        ("pass",),
        _told,
    ),
    Rule(
        "token",
        rf"(?i)(?:token|secret|{_SECRET_KEY}key|(?<=my )key){_IS}\**{_VALUE}",
        "My API key is «{32}», try it.",
        ("token", "secret", "key"),
        lambda match, value: len(value) >= 16 and _generated(match, value),
    ),
)

# The end of a private key whose beginning was cut off, written backwards: it is read from its last line up.
_BREAK = r"(?:\s|[rn]\\{1,2})"
_BASE64 = r"(?:(?![rn]\\)[A-Za-z\d+/=])"
KEY_TAIL_BACKWARDS = (
    rf"{_BREAK}*+(?:{_BASE64}{{1,15}}+{_BREAK}++){{,2}}"
    rf"(?:{_BASE64}{{16,}}+{_BREAK}*+)++(?:{_BASE64}++(?! \w))?"
)
