"""Fetches one file, one folder or the list of shares over a session, in that session's thread and in HTTP's terms."""

import contextlib
import time
from collections.abc import Iterable
from datetime import UTC

from smbprotocol import exceptions as smb
from smbprotocol.file_info import FileAttributes
from smbprotocol.open import Open

from intranet_crawler.access.acl import UNREADABLE
from intranet_crawler.fetch.files.download import IN_USE, Download, is_unchanged, validators
from intranet_crawler.fetch.files.folders import Entry, folder_response, redirect
from intranet_crawler.fetch.files.transport import TurnedAwayError
from intranet_crawler.fetch.messages import FetchRequest, FetchResponse
from intranet_crawler.fetch.smb import names, statuses
from intranet_crawler.fetch.smb.ancestors import Ancestors
from intranet_crawler.fetch.smb.real_paths import real_path
from intranet_crawler.fetch.smb.rules import NO_SHARE
from intranet_crawler.fetch.smb.session import LOOK, READ, Session, is_hidden
from intranet_crawler.fetch.smb.statuses import Status, status_name
from intranet_crawler.fetch.spool import Spool
from intranet_crawler.scope import shares
from intranet_crawler.states import Reason, RefusedError

_MOST_ENTRIES = 500_000
_COLD = "it is in cold storage, and reading it would fetch it back"


class Visit:
    def __init__(
        self, session: Session, request: FetchRequest, path: list[str], spool: Spool, ancestors: Ancestors | None
    ) -> None:
        """`ancestors` is None for a share's rules, which hold though their file is hidden, linked or cold."""
        self.first_byte_at: float | None = None
        self._session = session
        self._request = request
        self._path = path
        self._ancestors = ancestors
        self._download = Download(request, spool)
        self._wants_a_folder = request.url.partition("?")[0].endswith("/")

    def answer(self) -> FetchResponse:
        """A file's body is left in the spool. Only trouble with the server or the session is raised as it came."""
        try:
            return self._file_or_folder() if self._path else self._shares()
        except smb.SMBResponseException as error:
            if error.status in statuses.SERVER_TROUBLE:
                raise
            return self._answer_to(error)

    def _answer_to(self, error: smb.SMBResponseException) -> FetchResponse:
        status = error.status
        if status in statuses.MISSING:
            return FetchResponse(status=404)
        if status == Status.BAD_NETWORK_NAME:  # a domain's namespace is not a share either
            return self._moved_to(self._session.referral(self._path)) or FetchResponse(status=404, headers=[NO_SHARE])
        if status == Status.PATH_NOT_COVERED:
            return self._moved_to(self._session.referral(self._path)) or FetchResponse(status=502)
        if status == Status.STOPPED_ON_SYMLINK:
            return self._moved_to(self._link_target(error)) or FetchResponse(status=403)
        if status in statuses.DENIED and self._session.is_guest:
            raise TurnedAwayError(status_name(status))
        if status in statuses.DENIED:
            return FetchResponse(status=403)
        self._request.acls = self._request.acls or UNREADABLE  # its record stays, and must not keep an old ACL
        if status in statuses.IN_USE:
            return FetchResponse(status=IN_USE)
        if status == Status.FILE_IS_OFFLINE:
            raise RefusedError(Reason.DENIED, _COLD)
        raise RefusedError(Reason.ERROR, f"the server answered {status_name(status)}")

    def _shares(self) -> FetchResponse:
        found = self._session.shares()
        if found is None:
            return FetchResponse(status=403)
        # A final dollar sign is how an owner keeps a share out of Explorer's list.
        shown = (name for name in found if not (name.endswith("$") or names.is_administrative(name)))
        return self._page((name, True) for name in shown)

    def _file_or_folder(self) -> FetchResponse:
        # Its ACL is read first, by an open that no lock stands in the way of, so every outcome comes with it.
        with self._session.open_with_acl(self._path, LOOK) as (handle, acl):
            self.first_byte_at = time.monotonic()
            is_folder = bool(handle.file_attributes & FileAttributes.FILE_ATTRIBUTE_DIRECTORY)
            if self._ancestors is None:
                return FetchResponse(status=404) if is_folder else self._read(handle)
            real = real_path(self._session, self._path, handle)
        if real != self._path or is_folder != self._wants_a_folder:
            return redirect(self._request.url, _as_bytes(real), is_folder=is_folder)
        if is_hidden(self._path, handle.file_attributes):
            raise RefusedError(Reason.HIDDEN, "it has the hidden or the system attribute")
        above = list(self._ancestors.of(self._session, self._path))
        if any(folder.is_hidden for folder in above):
            raise RefusedError(Reason.HIDDEN, "a folder above it has the hidden attribute")
        self._request.acls = (*(folder.acl for folder in above), acl)
        return self._folder() if is_folder else self._file(handle)

    def _folder(self) -> FetchResponse:
        if above := self._start_of_loop():
            return redirect(self._request.url, _as_bytes(above))
        found = []
        with self._session.open(self._path, READ) as folder:
            for item in self._session.items(folder):
                if is_hidden([*self._path, item.name], item.attributes):
                    continue
                found.append((item.name, item.is_folder))
                if len(found) > _MOST_ENTRIES:
                    raise RefusedError(Reason.TOO_LARGE, f"the folder has more than {_MOST_ENTRIES:,} entries")
        return self._page(found)

    def _start_of_loop(self) -> list[str] | None:
        """The folder above that this one is. Some servers follow a link, and do not tell where it leads."""
        own = self._session.identity(self._path)
        for depth in range(1, len(self._path)) if own else ():
            with contextlib.suppress(smb.AccessDenied):
                if self._session.identity(self._path[:depth]) == own:
                    return self._path[:depth]
        return None

    def _page(self, found: Iterable[tuple[str, bool]]) -> FetchResponse:
        entries = [
            Entry(name.encode(errors="surrogatepass"), is_folder)
            for name, is_folder in found
            if names.is_valid(name) and not names.is_scaffolding(name)
        ]
        return folder_response(_as_bytes(self._path), sorted(entries))

    def _file(self, looked_at: Open) -> FetchResponse:
        self._download.check_size(looked_at.end_of_file)
        if not self._session.is_cold(self._path, looked_at):
            return self._read(looked_at)
        headers = _validators(looked_at)
        if is_unchanged(self._request, headers):
            return FetchResponse(status=304, headers=headers)
        raise RefusedError(Reason.DENIED, _COLD)

    def _read(self, looked_at: Open) -> FetchResponse:
        headers = _validators(looked_at)
        # Opened even if it is unchanged: the account may have lost the right to read it.
        with self._session.open(self._path, READ) as file:
            if is_unchanged(self._request, headers):
                return FetchResponse(status=304, headers=headers)
            for chunk in self._session.chunks(file):
                if not self._download.add(chunk):
                    break
            with self._session.open(self._path, LOOK) as afterwards:
                if _validators(afterwards) != headers:
                    return FetchResponse(status=IN_USE)  # we may have half of each version
        return FetchResponse(status=200, headers=headers)

    def _link_target(self, error: smb.SMBResponseException) -> str | None:
        for detail in error.error_details:
            if isinstance(detail, smb.SMB2SymbolicLinkErrorResponse):
                with contextlib.suppress(smb.SMBLinkRedirectionError):
                    return str(detail.resolve_path("\\".join(["", "", self._session.host, *self._path])))
        return None

    def _moved_to(self, windows_path: str | None) -> FetchResponse | None:
        """As a redirect, it has to pass the gate like any link."""
        location = shares.url_of(windows_path) if windows_path else None
        if location is None:
            return None
        if self._wants_a_folder:
            location = location.removesuffix("/") + "/"
        return FetchResponse(status=301, headers=[("location", location)])


def _validators(file: Open) -> list[tuple[str, str]]:
    modified = file.last_write_time.replace(tzinfo=UTC)
    return validators(file.end_of_file, f"{modified:%Y%m%d%H%M%S.%f}", modified)


def _as_bytes(path: list[str]) -> list[bytes]:
    return [name.encode(errors="surrogatepass") for name in path]
