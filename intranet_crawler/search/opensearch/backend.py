"""A shared index as a `Backend`. It needs no store, and keeps nothing that the next request could not ask for again."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import ClassVar, NamedTuple, TypeVar

from intranet_crawler.access.permission import Viewer
from intranet_crawler.access.rules import Rule, merged
from intranet_crawler.config.search_server import SearchSettings
from intranet_crawler.scope.targets import TargetSet
from intranet_crawler.search.clauses import EVERYTHING
from intranet_crawler.search.engine import Corpus
from intranet_crawler.search.opensearch.catalogue import VARIANTS_ID, Catalogue, from_document, positions_of
from intranet_crawler.search.opensearch.documents import VERSION, any_value
from intranet_crawler.search.opensearch.engine import OpenSearchEngine
from intranet_crawler.search.opensearch.pages import IndexedPages
from intranet_crawler.search.opensearch.server import MOST_HITS, MissingIndexError, SearchServer, SearchServerError
from intranet_crawler.search.opensearch.session import Session
from intranet_crawler.search.opensearch.stores import Stores
from intranet_crawler.store.visibility import Addresses

logger = logging.getLogger(__name__)

T = TypeVar("T")
LookUp = Callable[[Iterable[str]], Addresses]  # by name

_SECONDS_TO_BEGIN = 3  # for a request's first call, which asks next to nothing
_SECONDS_TO_ANSWER = 6  # for all the others


class _Contents(NamedTuple):
    """Of the positions index."""

    stamps: dict[str, int]  # by document
    variants: str
    catalogues: dict[str, Catalogue]  # by document


class SharedIndex:
    """The connection to it. Threads may share this."""

    def __init__(self, settings: SearchSettings) -> None:
        self.name = settings.index
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="opensearch", daemon=True)
        self._thread.start()
        self._server = asyncio.run_coroutine_threadsafe(_connect(settings), self._loop).result()
        self._contents = _Contents({}, "", {})
        self._failure = ""
        self._paused_until = 0.0

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self._server.close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def session(self) -> Session:
        return Session(self._server, self._loop, self.name, _SECONDS_TO_ANSWER)

    @contextmanager
    def brief_session(self, index: str) -> Iterator[Session]:
        """For calls that ask next to nothing. If they fail, the fault is the server's, and not one query's."""
        began = time.monotonic()
        if began < self._paused_until:
            raise SearchServerError(self._failure)
        try:
            yield Session(self._server, self._loop, index, _SECONDS_TO_BEGIN)
        except SearchServerError as error:
            # The longer it took to fail, the longer those who have queued meanwhile are spared the wait.
            self._failure = str(error)
            self._paused_until = 2 * time.monotonic() - began
            raise

    def contents(self) -> _Contents:
        """The same object for as long as nothing has changed."""
        with self.brief_session(positions_of(self.name)) as session:
            self._contents = contents = _current(session, self._contents)
        if not contents.catalogues:
            raise MissingIndexError(
                f"the index {self.name} is not ready: check INTRANET_OPENSEARCH_INDEX,"
                " or feed it with a crawl or `export opensearch` of this release"
            )
        return contents

    def warn_of_trouble(self) -> None:
        """It is no error, since the server or its feeders may only be starting later than we do."""
        outdated = {"bool": {"must_not": any_value("version", [VERSION])}}
        try:
            self.contents()
            found = self.session().search({"query": outdated, "size": 0, "track_total_hits": True})
        except (SearchServerError, MissingIndexError) as error:
            logger.warning("Nobody can search for now: %s", error)
            return
        if pages := found["hits"]["total"]["value"]:
            logger.warning("Pages that are not found until a crawl of this release has sent them again: %d", pages)


def _current(session: Session, known: _Contents) -> _Contents:
    listing = {"query": {"exists": {"field": "stamp"}}, "size": MOST_HITS, "_source": False}
    listed = session.search(listing | {"docvalue_fields": ["stamp"]}, ignore_unavailable="true")["hits"]["hits"]
    stamps = {hit["_id"]: hit["fields"]["stamp"][0] for hit in listed}
    if stamps == known.stamps:
        return known
    changed = [name for name, stamp in stamps.items() if known.stamps.get(name) != stamp]
    variants = known.variants
    catalogues = {name: each for name, each in known.catalogues.items() if name in stamps}
    for hit in session.search({"query": {"ids": {"values": changed}}, "size": len(changed)})["hits"]["hits"]:
        stamps[hit["_id"]] = hit["_source"]["stamp"]
        if hit["_id"] == VARIANTS_ID:
            variants = from_document(hit["_source"], str)
        else:
            catalogues[hit["_id"]] = from_document(hit["_source"], Catalogue)
    return _Contents(stamps, variants, catalogues)


async def _connect(settings: SearchSettings) -> SearchServer:
    """aiohttp wants to be set up in its loop."""
    return SearchServer(settings)


class OpenSearchBackend:
    threads: ClassVar[int] = 32  # they mostly wait, and nobody should queue to hear that the server is slow

    def __init__(self, index: SharedIndex, look_up: LookUp, rules: Sequence[Rule] = ()) -> None:
        self.index = index
        self._look_up = look_up
        # Only a store can tell what a rule opens.
        self._rules = [rule for rule in rules if rule.is_restriction or rule.is_ban]
        names = TargetSet(rule.pattern for rule in self._rules).names
        self._addresses = look_up(names) if names else {}
        self._latest: tuple[_Contents, Stores] | None = None

    def ask(self, viewer: Viewer, question: Callable[[Corpus], T]) -> T:
        contents = self.index.contents()
        stores = self._stores(contents)
        session = self.index.session()
        permitted = stores.filter_for(viewer)
        engine = OpenSearchEngine(session, contents.variants, permitted)
        return question(Corpus(engine, IndexedPages(session, stores, permitted.visible)))

    def size(self, viewer: Viewer) -> tuple[int, int]:
        counts = self.ask(viewer, lambda corpus: corpus.engine.tally(EVERYTHING, fold=False))
        return counts.total, len(counts.servers)

    def under(self, given: Sequence[Rule], pinned: Iterable[str] = ()) -> "OpenSearchBackend":
        return OpenSearchBackend(self.index, self._look_up, merged(self._rules, given, lapses=lambda _: True))

    def _stores(self, contents: _Contents) -> Stores:
        latest = self._latest
        if latest is None or latest[0] is not contents:
            self._latest = latest = contents, Stores(list(contents.catalogues.values()), self._rules, self._addresses)
        return latest[1]
