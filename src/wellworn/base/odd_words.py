"""Telling a word that could be a key from a name, a hash or a public id."""

import re

SHORTEST_KEY = 14
HEX = r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?:0x)?[\da-f]{18,}+"
HASH = re.compile(rf"(?i)(?<![\da-f])(?:{HEX})(?![a-z\d])")
ANY_HASH = re.compile(rf"(?i)(?<![a-z\d])(?:{HEX}|[\da-f]{{7,}}+)(?![a-z\d])")
# Ids of model calls, GitHub nodes and ULIDs, and package checksums.
PUBLIC_ID = re.compile(
    r"(?<![A-Za-z\d])(?:(?:(?:srv)?toolu|msg|req|call|resp|session)_\w{20,60}|[A-Z]{1,5}_kw[\w-]+"
    r"|01[\dA-Z]{24}\b|sha\d{1,3}-.+)"
)
# The first of two characters that seldom meet in a name: about two pairs in three of a random key.
CLASH = re.compile(
    r"""(?x) [A-Za-z](?=\d) | \d(?=[A-Za-z]) | [a-z](?=[A-Z]) (?!.[a-z]) | [A-Z](?=[A-Z][a-z])
        | (?i: [jqz](?=[a-z]) | [a-z](?=[jqz]) ) (?<! [a-z](?=[A-Z]) )
        | (?![a-z][A-Z]) (?i:
            (?! [bcdfgpt][lr] | [cgpstw]h | [lnrs][cdfgklmnprstv] | [bcdfgkmpt][st] | ck | m[bp] | (.)\1 )
            [b-df-hj-np-tv-xz] (?=[b-df-hj-np-tv-xz]) )"""
)
CROWD, WINDOW = 6, 18
# A quick test that spares most names and paths the count of clashes.
UNLIKE_A_NAME = re.compile(r"\d(?:[A-Za-z]|.{,8}\d)|[A-Z][a-z]?[A-Z\d]|_[a-z]{30}")
ISSUED = re.compile(r"(?:[a-z]{2,8}[_-]){1,3}+(?:(?=(?:[^A-Z]*+[A-Z]){3})[\w-]{16,}|[a-z]{30,})")
SECRET_NEARBY = re.compile(r"(?i)(?:key|token|secret|auth|authorization|private|access)(?![a-z])[^/@]*$")
LABEL = re.compile(r"""(?i)(?<![\w.-])([\w.-]++)[\s'"\\]{,4}[=:>,|?]{1,4}[\s'"`=\\]{,5}$""")
HASH_LABEL = re.compile(
    r"(?i)(?:id|sha\d*|md5|hash|sum|digest|commit|head|base|parent|tree|ref|rev|session|version|path)s?$"
)
DATE = re.compile(r"\d{4}-\d\d-")
FILE_PATH = re.compile(r"(?<![\w/])(?:~|/Users|/home|/private|/tmp|/var)/[\w/.@+-]*$")


def is_odd(letters: bytes) -> bool:
    """Whether it looks random, or holds a hash."""
    word = letters.decode()
    if not UNLIKE_A_NAME.search(word):
        return False
    return _looks_random(word) or bool(len(word) >= 20 and HASH.search(word))


def _looks_random(word: str) -> bool:
    """Whether a word is shaped like an issued key, or clashes crowd together anywhere in it."""
    if ISSUED.fullmatch(word):
        return True
    clashes = [match.start() for match in CLASH.finditer(word)]
    return any(last - first < WINDOW for first, last in zip(clashes, clashes[CROWD - 1 :], strict=False))


def could_be_key(text: str, start: int, end: int) -> bool:
    """Whether nothing in or around the odd word at this place shows it to be harmless."""
    word = PUBLIC_ID.sub("", text[start:end])
    before = text[max(0, start - 200) : start]
    # Checksums in go.sum and fingerprints of public keys are Base64 too.
    if before.endswith(("h1:", "SHA256:")) or FILE_PATH.search(before + word[:20]):
        return False
    if any(_looks_random(part) for part in ANY_HASH.sub(" ", word).split() if len(part) >= SHORTEST_KEY):
        return True
    digits = HASH.search(word)
    return bool(digits and _hash_could_be_key(before[-60:], word[: digits.start()], text[end : end + 17]))


def _hash_could_be_key(before: str, prefix: str, after: str) -> bool:
    """Hexadecimal keys look like hashes and UUIDs, so they are known by a label or a further part."""
    if prefix:
        return "/" not in prefix and not DATE.match(prefix)
    if re.search(r"\d\.$", before) or re.fullmatch(r"\.\w{16}", after):
        return True
    if label := LABEL.search(before):
        return not HASH_LABEL.search(label[1])
    return bool(SECRET_NEARBY.search(before))
