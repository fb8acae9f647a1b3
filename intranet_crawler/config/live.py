"""The settings of a process that keeps running: read again when their files change, and on SIGHUP."""

import logging
import signal
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, Generic, NamedTuple, TypeVar

from intranet_crawler import clock
from intranet_crawler.config.declaration import Section, Settings
from intranet_crawler.config.files import LayeredSettings, SettingsFile
from intranet_crawler.config.names import check_setting_names
from intranet_crawler.config.settings import SETTINGS
from intranet_crawler.config.sources import Sources
from intranet_crawler.errors import ConfigError
from intranet_crawler.text.decode import decode_text
from intranet_crawler.text.wording import harmless

logger = logging.getLogger(__name__)

T = TypeVar("T", bound=Section)

POLL_SECONDS = 0.25
# For how long the files must have been left alone. A file that is still being written may be valid, and lack its
# exclusions. Only time tells it from a finished one, so an edit that looks like that waits longer.
_SETTLE_SECONDS = 1
_SETTLE_SECONDS_IN_DOUBT = 8
_CLOSING_CHARACTERS = ("\n", "\r", '"', "'", "]", "}")


class Notice(NamedTuple):
    """Why the settings in force are not those of the file."""

    text: str
    is_mistake: bool = False


class LiveSettings(Generic[T]):
    def __init__(
        self, started_with: LayeredSettings, parse: Callable[[Settings], T], uses: Callable[[str], bool]
    ) -> None:
        """`parse` raises ConfigError for a mistake. `uses` says whether a setting matters to this process."""
        self._file = SettingsFile(started_with)
        self._parse = parse
        self._uses = uses
        self._sources = Sources()  # of the settings in force
        with self._sources.recording():
            self._in_file_at_start = self._file.read()
            self._at_start = self._file.among_the_others(self._in_file_at_start)
            self.current = parse(self._at_start)
        self.notices: tuple[Notice, ...] = ()
        self._watched = self._sources  # of the last reading, which may have failed
        self._stamps = self._sources.stamps
        self._changed_at = 0.0
        self._due_at: float | None = None
        self._is_requested = False

    def reload_on_sighup(self) -> None:
        if threading.current_thread() is threading.main_thread():  # a script may run its crawl in another
            signal.signal(signal.SIGHUP, lambda *_: self.request_reload())

    def request_reload(self) -> None:
        """The user vouches that the files are complete."""
        self._is_requested = True

    def poll(self) -> None:
        """Brings `current` and `notices` up to date. `current` is another object only if there is cause."""
        stamps = self._watched.stamps_now()
        if stamps != self._stamps:
            self._stamps = stamps
            self._changed_at = clock.monotonic()
            self._due_at = self._changed_at + _SETTLE_SECONDS
        if self._is_requested:
            self._is_requested = False
            self._reload(is_requested=True)
        elif self._due_at is not None and self._due_at <= clock.monotonic():
            self._reload(is_requested=False)

    def _reload(self, *, is_requested: bool) -> None:
        sources = Sources()
        try:
            with sources.recording():
                parsed, notices = self._read(sources)
        except Exception as error:  # no edit may stop the process, whatever it makes a parser raise
            cause = harmless(str(error) if isinstance(error, ConfigError) else type(error).__name__)
            parsed, notices = None, (Notice(f"The settings have a mistake, so the earlier ones hold: {cause}", True),)
        self._watched = sources
        self._stamps = sources.stamps
        self._due_at = None
        if sources.stamps_now() != sources.stamps:  # written to meanwhile, as the next poll will see
            return
        sure_at = self._changed_at + _SETTLE_SECONDS_IN_DOUBT
        if parsed and not is_requested and clock.monotonic() < sure_at and _may_be_unfinished(self._sources, sources):
            self._due_at = sure_at
            return
        if parsed:
            self._sources = sources
            self._take_up(parsed, is_requested=is_requested)
        for notice in notices:
            logger.log(logging.ERROR if notice.is_mistake else logging.WARNING, "%s", notice.text)
        self.notices = notices

    def _read(self, sources: Sources) -> tuple[T, tuple[Notice, ...]]:
        in_file = self._file.read()
        for path, content in sources.contents.items():
            if not content.strip() and self._sources.contents.get(path, b"").strip():
                raise ConfigError(f"{path} is empty; if that is meant, put a # comment in it")
        given = self._file.among_the_others(in_file)
        check_setting_names(given)
        parsed = self._parse(given)  # all of it, or the restart would fail
        if fixed := [name for name in _differing(self._at_start, given) if not _is_live(name)]:
            kept = {name: self._at_start[name] for name in fixed if name in self._at_start}
            parsed = self._parse({name: value for name, value in given.items() if name not in fixed} | kept)
        return parsed, tuple(self._notices_of_idle_edits(in_file))

    def _notices_of_idle_edits(self, in_file: dict[str, Any]) -> Iterator[Notice]:
        for name in filter(self._uses, _differing(self._in_file_at_start, in_file)):
            if name in SETTINGS and self._file.is_overridden(name):
                yield Notice(f"The change to {name} has no effect, because the command line sets it")
            elif not _is_live(name):
                yield Notice(f"The change to {name} needs a restart")

    def _take_up(self, parsed: T, *, is_requested: bool) -> None:
        live = [setting for setting in parsed.declared() if setting.live and self._uses(setting.name)]
        changed = [setting.name for setting in live if parsed.value_of(setting) != self.current.value_of(setting)]
        if changed:
            logger.info("Took up the new settings: %s", ", ".join(changed))
        elif is_requested or self.notices:
            logger.info("Read the settings again; those in force are unchanged")
        if changed or is_requested:  # for the secrets, whose files are not watched
            self.current = parsed


def _is_live(name: str) -> bool:
    return name in SETTINGS and SETTINGS[name].live


def _differing(before: dict[str, Any], after: dict[str, Any]) -> list[str]:
    return sorted(name for name in {*before, *after} if before.get(name) != after.get(name))


def _may_be_unfinished(before: Sources, after: Sources) -> bool:
    """Whether a file has lost something, or stops in the middle of a line."""
    for path in {*before.contents, *after.contents}:
        old, new = (decode_text(sources.contents.get(path, b"")) for sources in (before, after))
        if old != new and (_entries(old) - _entries(new) or not new.endswith(_CLOSING_CHARACTERS)):
            return True
    return False


def _entries(text: str) -> Counter[str]:
    """A line of a list, or the name in a line of TOML."""
    return Counter(line.partition("=")[0].strip(" \t,") for line in text.splitlines() if line.strip())
