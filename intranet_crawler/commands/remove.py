"""`scrapy remove`: take a site or a folder out, at once and for good."""

import argparse
from pathlib import Path

from intranet_crawler.commands._base import ReadingCommand
from intranet_crawler.config import values
from intranet_crawler.errors import ConfigError, FatalError
from intranet_crawler.output import layouts
from intranet_crawler.output.destination import Destination
from intranet_crawler.text.wording import count


class Command(ReadingCommand):
    takes_site = False

    def syntax(self) -> str:
        return "PATTERN | --undo PATTERN | --list [options]"

    def short_desc(self) -> str:
        return "Delete a site's or a folder's pages, and keep them out"

    def long_desc(self) -> str:
        return (
            "Delete the pages of a site or a folder, and keep them out of this crawl and later ones."
            " PATTERN is an address, a range, a host name, *.corp.example or a URL."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--list", action="store_true", help="show what has been removed")
        parser.add_argument("--undo", action="store_true", help="let the next pass crawl PATTERN again")

        parser.add_argument("--copies", action="store_true", help="delete its plain copies in INTRANET_FILES_DIR too")

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        destination = self.destination(opts)
        if opts.list and opts.undo:
            raise ConfigError("give --list or --undo, not both")
        if opts.copies and (opts.list or opts.undo):
            raise ConfigError("--copies goes with a PATTERN to remove")
        if opts.copies and not self._copies_folder:
            raise ConfigError("--copies needs the folder that holds them: add -s INTRANET_FILES_DIR=FOLDER")
        if opts.list:
            self.no_arguments(args)
            self._list(destination)
        elif opts.undo:
            self._undo(self.one_argument(args, "one pattern from `remove --list`"), destination)
        else:
            self._remove(self.one_argument(args, "one address, range, host name or URL"), destination, opts.copies)

    @property
    def _copies_folder(self) -> Path | None:
        folder = self.settings.get("INTRANET_FILES_DIR")
        return values.path(str(folder)) if folder else None

    def _update_index(self) -> None:
        """Searches leave the pages out at once, but their words should leave the index too."""
        from intranet_crawler.search.index import upkeep
        from intranet_crawler.search.index.folder import folder_of, is_ours_to_write

        folder = folder_of(self.store_path)
        if folder.exists() and is_ours_to_write(folder, self.store_path):
            with self.reading() as db:
                upkeep.update(db, self.store_path)

    def _list(self, destination: Destination) -> None:
        from intranet_crawler.store.removal import removals

        with self.reading() as db:
            destination.write_rows(removals(db), layouts.REMOVALS)

    def _undo(self, pattern: str, destination: Destination) -> None:
        from intranet_crawler.store.database import editing
        from intranet_crawler.store.removal import undo

        with editing(self.store_path) as db:
            dropped = undo(db, pattern)
        destination.write_answer({"undone": dropped}, [f"The next pass can crawl {', '.join(dropped)} again."])

    def _remove(self, pattern: str, destination: Destination, with_copies: bool) -> None:
        from intranet_crawler.store.database import editing
        from intranet_crawler.store.removal import remove

        with editing(self.store_path) as db:
            removal = remove(db, pattern)
        self._update_index()
        lines = [f"Deleted {count(pages, 'page')} of {origin}." for origin, pages in removal.deleted.most_common()]
        lines = lines or ["No stored page matches."]
        lines.append(f"Crawls keep out of {', '.join(removal.patterns)} until `remove --undo {removal.patterns[0]}`.")
        answer = {"patterns": removal.patterns, "deleted": removal.deleted.total(), "sites": dict(removal.deleted)}
        if self._copies_folder and with_copies:
            answer["copies"] = copies = _delete_copies(self._copies_folder, removal.places)
            lines.append(f"Deleted {count(copies, 'file')} in {self._copies_folder}.")
        elif self._copies_folder:
            lines.append(f"Its plain copies stay in {self._copies_folder}; run this again with --copies for those.")
        destination.write_answer(answer, lines)


def _delete_copies(folder: Path, places: list[str]) -> int:
    from intranet_crawler.sinks.files import PlainFiles

    try:
        return sum(map(PlainFiles(folder).remove, places))
    except OSError as error:
        raise FatalError(f"the pages are removed, but {error.filename} cannot be deleted: {error.strerror}") from None
