import asyncio
import gzip
import random
import zlib
from itertools import pairwise

import brotli
import pytest

from intranet_crawler.fetch.budget import SMALL
from intranet_crawler.fetch.http.compression import zstd
from tests.fetch.answers import parse

OK = b"HTTP/1.1 200 OK\r\n"
PACKERS = {
    b"identity": bytes,
    b"gzip": lambda body: gzip.compress(body[:9], mtime=0) + gzip.compress(body[9:], mtime=0),
    b"deflate": zlib.compress,
    b"br": lambda body: brotli.compress(body, quality=1),
    b"zstd": zstd.compress,
}


def cut(data, chance):
    places = sorted(chance.randrange(len(data) + 1) for _ in range(chance.choice([1, 5, len(data)])))
    return [data[start:end] for start, end in pairwise([0, *places, len(data)]) if start < end]


def some_answer(chance):
    """A well-formed one, in any of its spellings, and its body."""
    body = b"<html>" + chance.randbytes(chance.choice([0, 10, 300])) + b"\r\n0\r\n\r\n"
    coding = chance.choice(list(PACKERS))
    packed = PACKERS[coding](body)
    end = chance.choice([b"\r\n", b"\n"])
    lines = [b"HTTP/1.1 200 OK", b"Content-Encoding: " + coding, b"X-Folded: a", b" b", b"no colon"]
    lines.append(b"Content-Type: " + chance.choice([b"text/html", b"image/png"]))
    match chance.choice(["counted", "chunked", "closed"]):
        case "counted":
            lines.append(b"Content-Length: %d" % len(packed))
        case "chunked":
            lines.append(b"Transfer-Encoding: chunked")
            size = chance.choice([b"%x", b"%020X", b"%x ;name=value"])
            packed = b"".join(size % len(part) + end + part + end for part in [*cut(packed, chance), b""])
    interim = chance.choice([b"", b"HTTP/1.1 100 Continue\r\n\r\n"])
    return interim + end.join([*lines, b"", packed]), body


def damaged(data, chance):
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(data) + 1)
        data = (
            data[:at] + chance.choice([b"", b"\n", b"0", chance.randbytes(2)]) + data[at + chance.choice([0, 1, 99]) :]
        )
    return data


async def check_seeds(seeds, *, is_damaged):
    for seed in seeds:
        chance = random.Random(seed)
        data, body = some_answer(chance)
        fields = {"skip_media": True, "max_size": chance.choice([0, 100]) if is_damaged else 0}
        data = damaged(data, chance) if is_damaged else data
        whole = await parse([data], **fields)
        assert is_damaged or whole[2] == body, seed
        assert await parse(cut(data, chance), **fields) == whole, seed


@pytest.mark.parametrize("is_damaged", [False, True])
def test_any_split_of_the_same_bytes_gives_the_same_answer(is_damaged):
    asyncio.run(check_seeds(range(600), is_damaged=is_damaged))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["text/html; charset=gbk", "text/html"], "text/html; charset=gbk"),
        (["text/html; charset=gbk", "text/html; charset=utf-8"], "text/html; charset=utf-8"),
        (["text/html; charset=gbk", "text/plain"], "text/plain"),
        (["text/html", "*/*", "nonsense"], "text/html"),
    ],
)
def test_several_content_types_make_one(values, expected):
    head = "".join(f"Content-Type: {value}\r\n" for value in values).encode()
    assert asyncio.run(parse([OK + head + b"\r\n"]))[1] == [("content-type", expected)]


def test_of_a_large_error_only_the_start_is_unpacked():
    answer = b"HTTP/1.1 404 No\r\nContent-Encoding: gzip\r\n\r\n" + gzip.compress(bytes(20 * SMALL))
    assert len(asyncio.run(parse([answer]))[2]) == SMALL


@pytest.mark.parametrize("coding", PACKERS)
def test_a_large_body_comes_back_from_disk_whole(coding):
    body = random.Random(1).randbytes(2 * SMALL) + bytes(9 * SMALL)
    answer = OK + b"Content-Encoding: %b\r\n\r\n%b" % (coding, PACKERS[coding](body))
    assert asyncio.run(parse([answer], max_size=len(body)))[2] == body
    assert asyncio.run(parse([answer], max_size=len(body) - 1)) == "too-large"
