"""What a server's reply means. The codes say too little (550 is any trouble with a file), so the words count too."""

import re
from typing import NamedTuple

from intranet_crawler.fetch.files.download import IN_USE
from intranet_crawler.text.decode import decode_text

_FULL = re.compile(
    rb"too many|maximum|max\.? (?:users|conn)|limit|try again|busy|only (?:one|\d+) |already (?:logged|connected)", re.I
)
_IN_USE = re.compile(rb"in use|being used|locked|sharing violation", re.I)
_WRONG_LOGIN = re.compile(rb"incorrect|invalid|wrong|fail|bad |attempts|locked|denied", re.I)
_FORBIDDEN = re.compile(rb"permission|denied|privilege|not allowed|not permitted|forbidden", re.I)
_MISSING = re.compile(rb"no such|not found|cannot find|not exist", re.I)
_ABOUT_TLS = re.compile(rb"\b(?:ssl|tls|ftps)|encrypt", re.I)


class Reply(NamedTuple):
    code: int
    text: bytes

    def __str__(self) -> str:
        words = " ".join(decode_text(self.text).split())[:200]
        return f"{self.code} {''.join(filter(str.isprintable, words))}"

    @property
    def is_done(self) -> bool:
        return 200 <= self.code < 300

    @property
    def says_full(self) -> bool:
        """Of a refused login: the server has no room, and nothing against the account."""
        if 400 <= self.code < 500:
            return self.code != 430
        return bool(_FULL.search(self.text)) and not _WRONG_LOGIN.search(self.text)

    @property
    def is_about_tls(self) -> bool:
        says_so = bool(_ABOUT_TLS.search(self._words)) and not _WRONG_LOGIN.search(self._words)
        return says_so or self.code in (521, 522, 534)

    @property
    def status(self) -> int | None:
        """Of a refused file or folder, in HTTP's terms. None where the server gives no reason that we know."""
        if self.code in (450, 550) and _MISSING.search(self._words):
            return 404
        if _IN_USE.search(self._words):
            return IN_USE
        if self.code < 500 or _FULL.search(self._words):
            return 503
        if self.code in (530, 532, 534) or _FORBIDDEN.search(self._words):
            return 403
        return None if self.code in (501, 550, 553) else 502

    @property
    def _words(self) -> bytes:
        return re.sub(rb"/\S*", b"", self.text)  # servers repeat the path, which may hold any word


class DeclinedError(Exception):
    """The server said no."""

    def __init__(self, reply: Reply) -> None:
        super().__init__(str(reply))
        self.reply = reply


class PasswordDeclinedError(DeclinedError):
    """It said so to the password."""
