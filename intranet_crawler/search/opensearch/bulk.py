"""Sending documents, and what to do about those that the server does not take."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from intranet_crawler.search.opensearch.documents import Operation
from intranet_crawler.search.opensearch.server import Json, SearchServer, reason_of
from intranet_crawler.text.wording import count

_PAUSES_WHEN_BUSY = (0.25, 0.5, 1, 2, 4)  # seconds; after the last, it counts as an outage
_REFUSALS_KEPT = 20
_TOO_LARGE, _BUSY = 413, 429
_ABOUT_A_DOCUMENT = re.compile("pars(e|ing)|mapp(er|ing)|field|immense term|offset", re.IGNORECASE)


@dataclass
class Tally:
    indexed: int = 0
    deleted: int = 0
    refused: int = 0
    refusals: list[str] = field(default_factory=list)  # the first few, in words

    def __str__(self) -> str:
        refused = f", {self.refused:,} refused" if self.refused else ""
        return f"{count(self.indexed, 'page')} indexed, {self.deleted:,} deleted{refused}"

    def refuse(self, url: str, reason: str) -> None:
        self.refused += 1
        if len(self.refusals) < _REFUSALS_KEPT:
            self.refusals.append(f"{url}: {reason}")


class BulkSender:
    def __init__(self, server: SearchServer, index: str, tally: Tally) -> None:
        self._server = server
        self._index = index
        self._tally = tally

    async def send(self, batch: Sequence[Operation], *, refresh: bool = False) -> None:
        """With `refresh`, searches see it by the time that this returns."""
        pauses = iter(_PAUSES_WHEN_BUSY)
        while turned_back := await self._try(batch, refresh):
            pause = next(pauses, None)
            if pause is None:
                raise self._server.error(f"takes no writes now ({turned_back[0][1]})")
            await asyncio.sleep(pause)
            batch = [operation for operation, _ in turned_back]

    async def _try(self, batch: Sequence[Operation], refresh: bool) -> list[tuple[Operation, str]]:
        """Returns what is worth another try, each with the server's reason."""
        body = b"".join(operation.lines for operation in batch)
        path = f"/{self._index}/_bulk" + ("?refresh=true" if refresh else "")
        reply = await self._server.call("POST", path, body, accept=(_TOO_LARGE, _BUSY))
        if reply.status == _BUSY:
            return [(operation, reason_of(reply.body) or "too many requests") for operation in batch]
        if reply.status == _TOO_LARGE and len(batch) > 1:
            half = len(batch) // 2
            return await self._try(batch[:half], refresh) + await self._try(batch[half:], refresh)
        if reply.status == _TOO_LARGE:
            self._tally.refuse(batch[0].url, "it is larger than the server takes")
            return []
        items = reply.body.get("items", [])
        if len(items) != len(batch):
            raise self._server.error("did not answer for every document")
        turned_back = []
        for operation, item in zip(batch, items, strict=True):
            ((action, result),) = item.items()
            if "error" not in result:
                self._tally.indexed += action == "index"
                self._tally.deleted += result.get("result") == "deleted"
            elif _is_the_documents_fault(result):
                self._tally.refuse(operation.url, reason_of(result))
            else:
                turned_back.append((operation, reason_of(result)))
        return turned_back


def _is_the_documents_fault(result: Json) -> bool:
    """No retry mends that. A closed index, or an alias with no write index, answers 400 too, for every document."""
    return bool(result["status"] == 400 and _ABOUT_A_DOCUMENT.search(reason_of(result)))
