import json

import pytest
import zstandard
from msgspec import Struct
from msgspec.json import Decoder

from wellworn.transcripts import lines
from wellworn.transcripts.model import Cursor

A, B, C = (json.dumps({"text": text}).encode() for text in "abc")


class Record(Struct):
    text: str = ""


def read(path, cursor=None):
    texts, cursor = [], cursor or Cursor()
    for records, after in lines.read_records(str(path), cursor, Decoder(Record)):
        texts += [record.text for record in records]
        cursor = after
    return "".join(texts), cursor


@pytest.fixture
def path(tmp_path):
    return tmp_path / "log.jsonl"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (A + B + b"\n" + C + b"\n", "abc"),
        (A + b"\n\0\0\0" + B + b"\n", "ab"),
        (A + b"\n" + B, "ab"),
        (b"\xef\xbb\xbf" + A + b"\r\n\r\n" + B + b"\r\n", "ab"),
        (b'{"text": "a\\ud83d"}\n' + B + b"\n", "a?b"),
        (b'{"text": "a\xff"}\n' + B + b"\n", "a\ufffdb"),
        (b"", ""),
    ],
    ids=["joined", "nuls", "no newline", "windows", "lone surrogate", "bad byte", "empty"],
)
def test_odd_lines_are_recovered(path, content, expected):
    path.write_bytes(content)
    text, cursor = read(path)
    assert (text, cursor.skipped, cursor.offset) == (expected, 0, len(content))


@pytest.mark.parametrize(
    "bad",
    [b"not json", b'{"text": "cut', b'{"text":', b"[1]", b'{"text": 7}', b'{"other":' + b"[" * 500_000, b"9" * 5000],
    ids=lambda line: line[:12].decode(),
)
def test_a_bad_line_is_counted_and_costs_no_other(path, bad):
    path.write_bytes(b"\n".join([A, bad, B, b""]))
    text, cursor = read(path)
    assert (text, cursor.skipped) == ("ab", 1)


def test_a_line_past_the_limit_is_skipped(path):
    path.write_bytes(A + b'\n{"text": "' + b"x" * (lines.LONGEST_LINE + (4 << 20)) + b'"}\n' + B + b"\n")
    text, cursor = read(path)
    path.unlink()
    assert (text, cursor.skipped) == ("ab", 1)


def test_half_a_line_waits_for_its_other_half(path):
    path.write_bytes(A + b"\n" + B[:5])
    first, cursor = read(path)
    path.write_bytes(A + b"\n" + B + b"\n")
    second, cursor = read(path, cursor)
    assert (first, second, cursor.skipped) == ("a", "b", 0)


def test_a_rewritten_file_is_read_from_its_start(path):
    path.write_bytes(A + b"\n")
    cursor = read(path)[1]
    assert lines.resume(str(path), cursor) == cursor
    path.write_bytes(B + b"\n" + C + b"\n")
    assert lines.resume(str(path), cursor) == Cursor()


def test_a_compressed_file_reads_the_same(tmp_path):
    path = tmp_path / "log.jsonl.zst"
    path.write_bytes(zstandard.compress(A + b"\n") + zstandard.compress(B + b"\n"))
    assert read(path)[0] == "ab"
