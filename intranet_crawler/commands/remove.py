"""`scrapy remove`: take a site, a folder or matching URLs out, at once and for good."""

import argparse
from typing import TYPE_CHECKING, Any

from intranet_crawler.components.reading_command import ReadingCommand
from intranet_crawler.config import values
from intranet_crawler.errors import ConfigError
from intranet_crawler.output import layouts
from intranet_crawler.output.destination import Destination
from intranet_crawler.text.wording import count

if TYPE_CHECKING:
    from intranet_crawler.store.removal import Removal
    from intranet_crawler.store.visibility import Addresses


class Command(ReadingCommand):
    usage = "PATTERN | --match REGEX | --undo PATTERN | --list [options]"
    summary = "Delete a site, a folder or matching pages, and keep them out"
    description = (
        "Delete the pages of a site or a folder, and keep them out of this crawl and later ones."
        " PATTERN is an address, a range, a host name, *.corp.example or a URL."
    )
    takes_site = False

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--match", metavar="REGEX", help="in place of PATTERN: the URLs that match, as for deny")
        parser.add_argument("--dry-run", action="store_true", help="list the pages that would go, and change nothing")
        parser.add_argument("--list", action="store_true", help="show what has been removed")
        parser.add_argument("--undo", action="store_true", help="let the next pass crawl PATTERN or --match again")
        parser.add_argument("--copies", action="store_true", help="fail unless INTRANET_FILES_DIR is set")

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        destination = self.destination(opts)
        self._check_flags(opts)
        if opts.list or opts.match:
            self.no_arguments(args)
        if opts.list:
            self._list(destination)
            return
        wanted = "one pattern from `remove --list`" if opts.undo else "one address, range, host name or URL"
        pattern = opts.match or self.one_argument(args, wanted)
        if opts.undo:
            self._undo(pattern, opts, destination)
        elif opts.dry_run:
            self._preview(pattern, opts, destination)
        else:
            self._remove(pattern, opts, destination)

    def _check_flags(self, opts: argparse.Namespace) -> None:
        if opts.list and opts.undo:
            raise ConfigError("give --list or --undo, not both")
        if opts.match is not None and (opts.list or not opts.match.strip()):
            raise ConfigError("--match takes a regular expression to remove, or to --undo")
        if opts.match:
            values.patterns([opts.match])
        if opts.dry_run and (opts.list or opts.undo):
            raise ConfigError("--dry-run goes with a PATTERN or --match to remove")
        if opts.copies and (opts.list or opts.undo):
            raise ConfigError("--copies goes with a PATTERN or --match to remove")
        if opts.copies and not self.copies_folder:
            raise ConfigError("--copies needs the folder that holds them: add -s INTRANET_FILES_DIR=FOLDER")

    def _addresses(self, pattern: str, opts: argparse.Namespace) -> "Addresses":
        with self.reading() as db:
            return {} if opts.match else self.unknown_addresses(db, [pattern])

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

    def _undo(self, pattern: str, opts: argparse.Namespace, destination: Destination) -> None:
        from intranet_crawler.store.database import editing
        from intranet_crawler.store.removal import undo, undo_matches

        with editing(self.store_path) as db:
            dropped = undo_matches(db, pattern) if opts.match else undo(db, pattern)
        destination.write_answer({"undone": dropped}, [f"The next pass can crawl {', '.join(dropped)} again."])

    def _preview(self, pattern: str, opts: argparse.Namespace, destination: Destination) -> None:
        from intranet_crawler.store.removal import plan

        with self.reading() as db:
            removal = plan(db, pattern, is_regex=bool(opts.match), addresses=self._addresses(pattern, opts))
        lines = [*removal.pages, *_tally(removal, "Would delete"), "This was a dry run: nothing was changed."]
        destination.write_answer(_answer(removal) | {"dry_run": True, "urls": removal.pages}, lines)

    def _remove(self, pattern: str, opts: argparse.Namespace, destination: Destination) -> None:
        from intranet_crawler.sinks.files import PlainFiles
        from intranet_crawler.store.database import editing
        from intranet_crawler.store.removal import remove

        addresses = self._addresses(pattern, opts)
        with editing(self.store_path) as db:
            removal = remove(db, pattern, is_regex=bool(opts.match), addresses=addresses)
        self._update_index()
        lines = _tally(removal, "Deleted")
        lines.append(f"Crawls keep out of {', '.join(removal.patterns)} until `remove --undo {removal.arguments}`.")
        answer = _answer(removal)
        if self.copies_folder:
            with self.reading() as db:
                answer["copies"] = copies = PlainFiles(self.copies_folder).prune(db)
            lines.append(f"Deleted {count(copies, 'file')} in {self.copies_folder}.")
        destination.write_answer(answer, lines)
        self.pass_on_removals()


def _tally(removal: "Removal", verb: str) -> list[str]:
    lines = [f"{verb} {count(pages, 'page')} of {origin}." for origin, pages in removal.pages_by_site.most_common()]
    return lines or ["No stored page matches."]


def _answer(removal: "Removal") -> dict[str, Any]:
    return {"patterns": removal.patterns, "deleted": len(removal.pages), "sites": dict(removal.pages_by_site)}
