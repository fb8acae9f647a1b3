"""One connection to an SMB server. The library blocks, so each session has a thread that `run` sends its work to."""

import asyncio
import contextlib
import socket
import struct
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

from smbclient._pool import dfs_request
from smbprotocol import exceptions as smb
from smbprotocol.create_contexts import CreateContextName, SMB2CreateContextRequest, SMB2CreateQueryOnDiskIDResponse
from smbprotocol.file_info import FileAttributes, FileInformationClass, InfoType
from smbprotocol.open import (
    CreateDisposition,
    CreateOptions,
    FilePipePrinterAccessMask,
    ImpersonationLevel,
    InfoAdditionalInformation,
    Open,
    ShareAccess,
    SMB2QueryInfoRequest,
    SMB2QueryInfoResponse,
)
from smbprotocol.session import Session as Logon
from smbprotocol.tree import TreeConnect

from intranet_crawler.access.acl import UNDISCLOSED, Acl
from intranet_crawler.fetch.files.transport import TurnedAwayError, WrongPasswordError
from intranet_crawler.fetch.messages import ExchangeError, UnreachableError
from intranet_crawler.fetch.smb import srvsvc, statuses
from intranet_crawler.fetch.smb.security import parse_acl
from intranet_crawler.fetch.smb.statuses import status_name
from intranet_crawler.fetch.smb.wire import Wire, WiredConnection

T = TypeVar("T")

LOOK = FilePipePrinterAccessMask.FILE_READ_ATTRIBUTES  # conflicts with no other user of the file
READ = LOOK | FilePipePrinterAccessMask.FILE_READ_DATA

_TALK = READ | FilePipePrinterAccessMask.FILE_WRITE_DATA  # for the pipe that tells of shares, and never for a file
_OTHERS_MAY_DO_ANYTHING = ShareAccess.FILE_SHARE_READ | ShareAccess.FILE_SHARE_WRITE | ShareAccess.FILE_SHARE_DELETE
_OWNERS_AND_DACL = (
    InfoAdditionalInformation.OWNER_SECURTIY_INFORMATION
    | InfoAdditionalInformation.GROUP_SECURITY_INFORMATION
    | InfoAdditionalInformation.DACL_SECURITY_INFORMATION
)
_NAME_LENGTH = 4  # bytes before a name (MS-FSCC 2.1.7)
_ONE_CREDIT = 64 * 1024
_LARGE_READ = 512 * 1024
_GUEST = "guest", ""
# MS-FSCC 2.6. Only a folder's listing has "recall on open": elsewhere that bit may stand for extended attributes.
_COLD = FileAttributes.FILE_ATTRIBUTE_OFFLINE | 0x40_0000  # or "recall on data access"
_RECALL_ON_OPEN = 0x4_0000


class Item(NamedTuple):
    name: str
    attributes: int

    @property
    def is_folder(self) -> bool:
        return bool(self.attributes & FileAttributes.FILE_ATTRIBUTE_DIRECTORY)


def is_hidden(path: Sequence[str], attributes: int) -> bool:
    if len(path) == 1:  # the root of a drive has both attributes, and so has a share of it
        return False
    if attributes & FileAttributes.FILE_ATTRIBUTE_DIRECTORY:
        # On a folder, "system" alone tells Explorer to read its desktop.ini, and Explorer shows the folder.
        return bool(attributes & FileAttributes.FILE_ATTRIBUTE_HIDDEN)
    return bool(attributes & (FileAttributes.FILE_ATTRIBUTE_HIDDEN | FileAttributes.FILE_ATTRIBUTE_SYSTEM))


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
        self._undisclosed: set[str] = set()  # shares; asking again would only fill the server's audit log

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
            name = status_name(error.status)
            has_sent_password = bool(self._logon.session_id)  # the first step holds nothing of it
            if error.status in statuses.BAD_PASSWORD and has_sent_password:
                raise WrongPasswordError(name) from None
            if error.status in statuses.BAD_PASSWORD | statuses.ACCOUNT_NOT_ADMITTED:
                raise TurnedAwayError(name) from None
            raise ExchangeError(f"the server takes no login now: {name}") from None
        except smb.SMBException:
            if self._logon.session_id is not None:  # the library drops a guest's session that would have to sign
                raise
            if self.is_guest:
                raise TurnedAwayError("signing or encryption is required") from None
            raise WrongPasswordError("a guest's session") from None

    def shares(self) -> list[str] | None:
        with self.open(["IPC$", srvsvc.PIPE], _TALK) as pipe:
            return srvsvc.list_shares(pipe, self.host)

    def share_acl(self, share: str) -> Acl | None:
        """None if the server has one that could not be read or understood."""
        acl = UNDISCLOSED if share in self._undisclosed else self._ask_for_share_acl(share)
        if acl == UNDISCLOSED:
            self._undisclosed.add(share)
        return acl

    @contextlib.contextmanager
    def open(self, path: Sequence[str], access: int) -> Iterator[Open]:
        """`path` starts with the share. Nothing is made, locked or leased."""
        handle, _ = self._open(path, access)
        try:
            yield handle
        finally:
            handle.close()

    @contextlib.contextmanager
    def open_with_acl(self, path: Sequence[str], access: int) -> Iterator[tuple[Open, Acl | None]]:
        """It is opened all the same if its ACL may not be read."""
        with contextlib.ExitStack() as stack:
            try:
                handle = stack.enter_context(self.open(path, access | FilePipePrinterAccessMask.READ_CONTROL))
            except smb.AccessDenied:
                handle = stack.enter_context(self.open(path, access))
                descriptor = None
            else:
                descriptor = self._query(handle, InfoType.SMB2_0_INFO_SECURITY, additional_information=_OWNERS_AND_DACL)
            yield handle, parse_acl(descriptor) if descriptor else None

    def normalized_name(self, handle: Open) -> list[str] | None:
        """Its path below the share, in long names. Servers tell it from SMB 3.1.1 on."""
        kind = FileInformationClass.FILE_NORMALIZED_NAME_INFORMATION
        answer = self._query(handle, InfoType.SMB2_0_INFO_FILE, file_info_class=kind)
        if not answer:
            return None
        length = int.from_bytes(answer[:_NAME_LENGTH], "little")
        path = _text(answer[_NAME_LENGTH : _NAME_LENGTH + length])
        return [name for name in path.split("\\") if name]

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

    def items(self, folder: Open, pattern: str = "*") -> Iterator[Item]:
        with contextlib.suppress(smb.NoMoreFiles, smb.NoSuchFile):
            while batch := folder.query_directory(pattern, FileInformationClass.FILE_DIRECTORY_INFORMATION):
                for item in batch:
                    yield Item(_text(item["file_name"].get_value()), item["file_attributes"].get_value())

    def find(self, path: Sequence[str]) -> Item | None:
        """As its folder lists it."""
        with self.open(path[:-1], READ) as folder:
            return next(self.items(folder, path[-1]), None)

    def is_cold(self, path: Sequence[str], file: Open) -> bool:
        """Whether opening it to read would fetch it back from tape or a cloud."""
        if file.file_attributes & _COLD:
            return True
        if not file.file_attributes & (_RECALL_ON_OPEN | FileAttributes.FILE_ATTRIBUTE_REPARSE_POINT):
            return False
        try:
            listed = self.find(path)
        except smb.AccessDenied:
            return False
        return bool(listed and listed.attributes & (_COLD | _RECALL_ON_OPEN))

    def chunks(self, file: Open) -> Iterator[bytes]:
        offset = 0
        with contextlib.suppress(smb.EndOfFile):
            while offset < file.end_of_file and (chunk := file.read(offset, self._read_size(offset))):
                offset += len(chunk)
                yield chunk

    def referral(self, path: Sequence[str]) -> str | None:
        r"""The `\\host\share\path` where DFS says that a path really is."""
        target = self._referral(path)
        if target or len(path) == 1:
            return target
        # A domain controller that does not host a namespace knows only of its root (MS-DFSC 3.3.5.5).
        root = self._referral(path[:1])
        return "\\".join([root, *path[1:]]) if root else None

    def _ask_for_share_acl(self, share: str) -> Acl | None:
        try:
            with self.open(["IPC$", srvsvc.PIPE], _TALK) as pipe:
                return srvsvc.share_acl(pipe, self.host, share)
        except smb.SMBResponseException as error:
            if error.status in statuses.SERVER_TROUBLE:
                raise
            return UNDISCLOSED if error.status in statuses.NOT_OFFERED else None

    def _referral(self, path: Sequence[str]) -> str | None:
        asked = "\\".join(["", self.host, *path])
        try:
            answer = dfs_request(self._tree("IPC$"), asked)
        except smb.SMBResponseException as error:
            if error.status in statuses.SERVER_TROUBLE and len(path) == 1:  # the root is asked for last
                raise
            return None
        rest = asked.encode("utf-16-le")[answer["path_consumed"].get_value() :].decode("utf-16-le", "replace")
        for entry in answer["referral_entries"].get_value():
            target = "\\".join(["", entry.network_address.strip("\\"), rest.strip("\\")]).rstrip("\\")
            if target.lower() != asked.lower():  # a namespace's servers include the one that was asked
                return "\\" + target
        return None

    def _read_size(self, offset: int) -> int:
        """The first read is short, since it may show that the file is media."""
        window = self._connection.sequence_window
        credits = window["high"] - window["low"] if offset and self._connection.supports_multi_credit else 1
        return int(min(credits * _ONE_CREDIT, _LARGE_READ, self._connection.max_read_size))

    def _query(self, handle: Open, info_type: int, **fields: int) -> bytes | None:
        """None if the server does not tell."""
        question = SMB2QueryInfoRequest()
        question["info_type"] = info_type
        question["file_id"] = handle.file_id
        question["output_buffer_length"] = min(_ONE_CREDIT, self._connection.max_transact_size)
        for name, value in fields.items():
            question[name] = value
        sent = self._connection.send(question, self._logon.session_id, handle.tree_connect.tree_connect_id)
        try:
            message = self._connection.receive(sent)
        except smb.SMBResponseException as error:
            if error.status in statuses.SERVER_TROUBLE:
                raise
            return None
        answer = SMB2QueryInfoResponse()
        try:
            answer.unpack(message["data"].get_value())
        except (ValueError, struct.error):
            return None
        return bytes(answer["buffer"].get_value())

    def _open(self, path: Sequence[str], access: int, questions: list[Any] | None = None) -> tuple[Open, list[Any]]:
        tree = self._tree(path[0])
        handle = Open(tree, "\\".join([self.host, *path] if tree.is_dfs_share else path[1:]))
        answers = handle.create(
            impersonation_level=ImpersonationLevel.Impersonation,
            desired_access=access,
            file_attributes=0,
            share_access=_OTHERS_MAY_DO_ANYTHING,
            create_disposition=CreateDisposition.FILE_OPEN,
            create_options=CreateOptions.FILE_OPEN_NO_RECALL,  # a cold file is opened too, though only for its ACL
            create_contexts=questions,
        )
        return handle, answers or []

    def _tree(self, share: str) -> TreeConnect:
        if share not in self._trees:
            tree = TreeConnect(self._logon, f"\\\\{self.host}\\{share}")
            tree.connect(require_secure_negotiate=not self.is_guest)
            self._trees[share] = tree
        return self._trees[share]


def _text(name: bytes) -> str:
    return name.decode("utf-16-le", "surrogatepass")
