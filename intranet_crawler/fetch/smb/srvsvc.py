"""The remote calls that ask a server about its shares (MS-SRVS), in DCE/RPC and NDR."""

import struct
from typing import Protocol
from uuid import UUID

from intranet_crawler.access.acl import UNDISCLOSED, Acl
from intranet_crawler.fetch.messages import ExchangeError
from intranet_crawler.fetch.smb.security import parse_acl

PIPE = "srvsvc"

_SRVSVC = UUID("4b324fc8-1670-01d3-1278-5a47bf6ee188").bytes_le + struct.pack("<I", 3)
_NDR = UUID("8a885d04-1ceb-11c9-9fe8-08002b104860").bytes_le + struct.pack("<I", 2)
_REQUEST, _RESPONSE, _BIND, _BIND_ACK = 0, 2, 11, 12
_FIRST_FRAGMENT, _LAST_FRAGMENT = 1, 2
_LITTLE_ENDIAN = 0x10
_FRAGMENT_SIZE = 4280
_RESPONSE_HEADER = 24
_MOST_FRAGMENTS = 4000
_POINTER = 0x20000  # any number but zero
_SUCCESS = bytes(4)  # an answer ends with its status
_NETR_SHARE_ENUM, _NETR_SHARE_GET_INFO = 15, 16
_LEVEL_WITH_ACL = 502
# After the level and a pointer: pointers to its name, remark, path, password and descriptor (2.2.4.26).
_SHARE_INFO_502 = struct.Struct("<8xI4xI12xII4xI")
_NOT_A_PLAIN_DISK = 0x8000_0003  # administrative, a printer, a device or IPC


class Pipe(Protocol):
    def write(self, data: bytes) -> object: ...

    def read(self, offset: int, length: int) -> bytes: ...


def list_shares(pipe: Pipe, host: str) -> list[str] | None:
    """The names of the disk shares, or None if the server will not tell (NetrShareEnum, 3.1.4.8)."""
    # Level 1, twice; an empty list to fill; no limit on its size; no resume handle.
    arguments = struct.pack("<7I", 1, 1, _POINTER + 4, 0, 0, 0xFFFF_FFFF, 0)
    try:
        answer = _call(pipe, _NETR_SHARE_ENUM, host, arguments)
        return _disk_shares(answer) if answer.endswith(_SUCCESS) else None
    except struct.error:
        raise ExchangeError("the server's list of shares is malformed") from None


def share_acl(pipe: Pipe, host: str, share: str) -> Acl | None:
    """None if the answer is not understood (NetrShareGetInfo, 3.1.4.10)."""
    try:
        answer = _call(pipe, _NETR_SHARE_GET_INFO, host, _packed_string(share) + struct.pack("<I", _LEVEL_WITH_ACL))
        return _acl_in(answer) if answer.endswith(_SUCCESS) else UNDISCLOSED
    except struct.error:
        return None


def _call(pipe: Pipe, operation: int, host: str, arguments: bytes) -> bytes:
    """Empty if the call is turned down."""
    pipe.write(_packet(_BIND, struct.pack("<HHIIHH", _FRAGMENT_SIZE, _FRAGMENT_SIZE, 0, 1, 0, 1) + _SRVSVC + _NDR))
    if pipe.read(0, _FRAGMENT_SIZE)[2:3] != bytes([_BIND_ACK]):
        return b""
    # With no name, a cluster would answer for its node and not for the file server (3.1.6.8).
    body = struct.pack("<I", _POINTER) + _packed_string(f"\\\\{host}") + arguments
    pipe.write(_packet(_REQUEST, struct.pack("<IHH", len(body), 0, operation) + body))
    return _read_answer(pipe)


def _packet(kind: int, body: bytes) -> bytes:
    flags = _FIRST_FRAGMENT | _LAST_FRAGMENT
    return struct.pack("<BBBBIHHI", 5, 0, kind, flags, _LITTLE_ENDIAN, 16 + len(body), 0, 1) + body


def _read_answer(pipe: Pipe) -> bytes:
    """Empty for a fault. A read from a pipe gives one whole fragment."""
    parts = []
    for _ in range(_MOST_FRAGMENTS):
        fragment = pipe.read(0, _FRAGMENT_SIZE)
        kind, flags = struct.unpack_from("<BB", fragment, 2)
        if kind != _RESPONSE:
            return b""
        parts.append(fragment[_RESPONSE_HEADER:])
        if flags & _LAST_FRAGMENT:
            return b"".join(parts)
    raise ExchangeError("the server's answer about its shares does not end")


def _disk_shares(answer: bytes) -> list[str]:
    """A table of three numbers for each share comes first, and then the strings that it points to."""
    (count,) = struct.unpack_from("<I", answer, 12)
    table_start = 24
    at = table_start + 12 * count
    names = []
    for _, kind, has_remark in struct.iter_unpack("<III", answer[table_start:at]):
        name, at = _string(answer, at)
        if has_remark:
            _, at = _string(answer, at)
        if not kind & _NOT_A_PLAIN_DISK:
            names.append(name)
    return names


def _acl_in(answer: bytes) -> Acl | None:
    *strings, has_descriptor = _SHARE_INFO_502.unpack_from(answer)
    if not has_descriptor:  # Samba leaves it out for an account that may not read it
        return UNDISCLOSED
    at = _SHARE_INFO_502.size
    for is_there in strings:
        if is_there:
            _, at = _string(answer, at)
    (size,) = struct.unpack_from("<I", answer, at)
    return parse_acl(answer[at + 4 : at + 4 + size])


def _packed_string(text: str) -> bytes:
    data = f"{text}\0".encode("utf-16-le", "surrogatepass")
    characters = len(data) // 2
    return struct.pack("<III", characters, 0, characters) + data + bytes(-len(data) % 4)


def _string(answer: bytes, at: int) -> tuple[str, int]:
    """And where the next one starts."""
    (characters,) = struct.unpack_from("<I", answer, at + 8)
    start = at + 12
    end = start + 2 * characters
    return answer[start:end].decode("utf-16-le", "replace").rstrip("\0"), end + -end % 4
