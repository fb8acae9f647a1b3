"""One connection to an SMB server. The library blocks, so each session has a thread that `run` sends its work to."""

import asyncio
import contextlib
import socket
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

from smbclient._pool import dfs_request
from smbprotocol import exceptions as smb
from smbprotocol.create_contexts import CreateContextName, SMB2CreateContextRequest, SMB2CreateQueryOnDiskIDResponse
from smbprotocol.file_info import FileAttributes, FileInformationClass
from smbprotocol.header import NtStatus
from smbprotocol.open import CreateDisposition, FilePipePrinterAccessMask, ImpersonationLevel, Open, ShareAccess
from smbprotocol.session import Session as Logon
from smbprotocol.tree import TreeConnect

from intranet_crawler.fetch.files.transport import TurnedAwayError, WrongPasswordError
from intranet_crawler.fetch.messages import ExchangeError, UnreachableError
from intranet_crawler.fetch.smb import share_list
from intranet_crawler.fetch.smb.wire import Wire, WiredConnection

T = TypeVar("T")

LOOK = FilePipePrinterAccessMask.FILE_READ_ATTRIBUTES  # conflicts with no other user of the file
READ = LOOK | FilePipePrinterAccessMask.FILE_READ_DATA

_TALK = READ | FilePipePrinterAccessMask.FILE_WRITE_DATA  # for the pipe that lists shares, and never for a file
_OTHERS_MAY_DO_ANYTHING = ShareAccess.FILE_SHARE_READ | ShareAccess.FILE_SHARE_WRITE | ShareAccess.FILE_SHARE_DELETE
_ONE_CREDIT = 64 * 1024
_LARGE_READ = 512 * 1024
_GUEST = "guest", ""
_BUSY = (smb.InsufficientResources, smb.InsuffServerResources, smb.RequestNotAccepted, smb.ServerUnavailable)
_NO_LOGON_SERVERS = 0xC000_005E
_STATUS_NAMES = {code: name for name, code in vars(NtStatus).items() if name.startswith("STATUS_")} | {
    0xC000_006E: "STATUS_ACCOUNT_RESTRICTION",
    0xC000_0072: "STATUS_ACCOUNT_DISABLED",
    0xC000_0193: "STATUS_ACCOUNT_EXPIRED",
    0xC000_0224: "STATUS_PASSWORD_MUST_CHANGE",
    0xC000_0234: "STATUS_ACCOUNT_LOCKED_OUT",
    _NO_LOGON_SERVERS: "STATUS_NO_LOGON_SERVERS",
}


class Item(NamedTuple):
    name: str
    attributes: int

    @property
    def is_folder(self) -> bool:
        return bool(self.attributes & FileAttributes.FILE_ATTRIBUTE_DIRECTORY)


def status_name(error: smb.SMBResponseException) -> str:
    return _STATUS_NAMES.get(error.status, f"status 0x{error.status:08X}")


class Session:
    def __init__(self, connected: socket.socket, host: str, credentials: tuple[str, str] | None) -> None:
        self.host = host
        self.is_guest = credentials is None
        self._wire = Wire(connected)
        self._thread = ThreadPoolExecutor(1, "smb")
        # A guest has no key to sign with.
        self._connection = WiredConnection(self._wire, host, require_signing=not self.is_guest)
        self._logon = Logon(self._connection, *(credentials or _GUEST), require_encryption=False, auth_protocol="ntlm")
        self._trees: dict[str, TreeConnect] = {}

    @property
    def is_open(self) -> bool:
        return self._wire.connected

    def close(self) -> None:
        self._wire.close()
        self._thread.shutdown(wait=False)

    async def run(self, work: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments)

    def negotiate(self) -> None:
        try:
            self._connection.connect()
        except (smb.SMBException, OSError, ValueError):
            raise UnreachableError("the server does not speak SMB 2 or 3") from None

    def log_in(self) -> None:
        try:
            self._logon.connect()
        except smb.SMBResponseException as error:
            if isinstance(error, _BUSY) or error.status == _NO_LOGON_SERVERS:
                raise ExchangeError(f"the server takes no login now: {status_name(error)}") from None
            if not self._logon.session_id:  # it ended the first step, which holds nothing of the password
                raise TurnedAwayError(status_name(error)) from None
            raise WrongPasswordError(status_name(error)) from None
        except smb.SMBException:
            if self._logon.session_id is not None:  # the library drops a guest's session that would have to sign
                raise
            if self.is_guest:
                raise TurnedAwayError("signing or encryption is required") from None
            raise WrongPasswordError("a guest's session") from None

    def shares(self) -> list[str] | None:
        with self.open(["IPC$", share_list.PIPE], _TALK) as pipe:
            return share_list.list_shares(pipe.write, lambda: pipe.read(0, _ONE_CREDIT))

    @contextlib.contextmanager
    def open(self, path: Sequence[str], access: int) -> Iterator[Open]:
        """`path` starts with the share. Nothing is made, locked or leased."""
        handle, _ = self._open(path, access)
        try:
            yield handle
        finally:
            handle.close()

    def identity(self, path: Sequence[str]) -> tuple[object, ...] | None:
        """What is the same by whichever link a folder is reached, if the server tells."""
        question = SMB2CreateContextRequest()
        question["buffer_name"] = CreateContextName.SMB2_CREATE_QUERY_ON_DISK_ID
        handle, answers = self._open(path, LOOK, [question])
        handle.close()
        for answer in answers:
            if isinstance(answer, SMB2CreateQueryOnDiskIDResponse) and answer["disk_file_id"].get_value():
                return answer["volume_id"].get_value(), answer["disk_file_id"].get_value(), handle.creation_time
        return None

    def items(self, folder: Open) -> Iterator[Item]:
        with contextlib.suppress(smb.NoMoreFiles, smb.NoSuchFile):
            while batch := folder.query_directory("*", FileInformationClass.FILE_DIRECTORY_INFORMATION):
                for item in batch:
                    name = item["file_name"].get_value().decode("utf-16-le", "surrogatepass")
                    yield Item(name, item["file_attributes"].get_value())

    def chunks(self, file: Open) -> Iterator[bytes]:
        offset = 0
        with contextlib.suppress(smb.EndOfFile):
            while offset < file.end_of_file and (chunk := file.read(offset, self._read_size(offset))):
                offset += len(chunk)
                yield chunk

    def referral(self, path: Sequence[str]) -> str | None:
        r"""The `\\host\share\path` where DFS says that a path really is."""
        asked = "\\".join(["", self.host, *path])
        try:
            answer = dfs_request(self._tree("IPC$"), asked)
        except smb.SMBResponseException:
            return None
        rest = asked.encode("utf-16-le")[answer["path_consumed"].get_value() :].decode("utf-16-le", "replace")
        for target in answer["referral_entries"].get_value():
            return "\\".join(["", "", target.network_address.strip("\\"), rest.strip("\\")]).rstrip("\\")
        return None

    def _read_size(self, offset: int) -> int:
        """The first read is short, since it may show that the file is media."""
        window = self._connection.sequence_window
        credits = window["high"] - window["low"] if offset and self._connection.supports_multi_credit else 1
        return int(min(credits * _ONE_CREDIT, _LARGE_READ, self._connection.max_read_size))

    def _open(self, path: Sequence[str], access: int, questions: list[Any] | None = None) -> tuple[Open, list[Any]]:
        tree = self._tree(path[0])
        handle = Open(tree, "\\".join([self.host, *path] if tree.is_dfs_share else path[1:]))
        level = ImpersonationLevel.Impersonation
        answers = handle.create(level, access, 0, _OTHERS_MAY_DO_ANYTHING, CreateDisposition.FILE_OPEN, 0, questions)
        return handle, answers or []

    def _tree(self, share: str) -> TreeConnect:
        if share not in self._trees:
            tree = TreeConnect(self._logon, f"\\\\{self.host}\\{share}")
            tree.connect(require_secure_negotiate=not self.is_guest)
            self._trees[share] = tree
        return self._trees[share]
