"""From what the user typed to a recrawl that is within the scope of a stored crawl."""

import sqlite3
from collections import Counter
from typing import NamedTuple

from intranet_crawler.config.recipe import RecrawlJob
from intranet_crawler.errors import ConfigError
from intranet_crawler.scope import urls
from intranet_crawler.scope.gate import Gate
from intranet_crawler.states import Reason, Refusal, Role
from intranet_crawler.store.queries import SHOWN_STATE
from intranet_crawler.store.recrawls import Recrawl, stored_recipe
from intranet_crawler.store.reports.scopes import gates
from intranet_crawler.store.reports.why import answering_origin, why
from intranet_crawler.store.urls import UrlRow, UrlTable


class RecrawlPlan(NamedTuple):
    recrawl: Recrawl
    job: RecrawlJob


def plan_recrawl(db: sqlite3.Connection, text: str, *, is_folder: bool) -> RecrawlPlan:
    """Raises ConfigError for what no crawl may fetch. Only the server can say what its robots.txt now allows."""
    url = _as_crawled(db, text)
    if not url.startswith(urls.FETCHABLE):
        raise ConfigError(f"{text!r} is not the URL of a page or a file")
    table = UrlTable(db)
    row = table.find(url)
    if row and row.role == Role.MEMBER:  # it comes with its archive or mail
        url = url.partition("#")[0]
        row = table.find(url)
    recrawl = Recrawl(url, is_folder)
    server = db.execute("SELECT address FROM servers WHERE origin = ?", (recrawl.origin,)).fetchone()
    address = server[0] if server else None
    refusals = []
    for record, gate in gates(db):
        refusal = recrawl.refusal(gate, address) or (None if is_folder else _refuse_page(gate, url, address, row))
        if refusal is None:
            return RecrawlPlan(recrawl, RecrawlJob(record["id"], gate.scope, stored_recipe(db, record["definition"])))
        if refusal.reason != Reason.OUT_OF_SCOPE:  # an older crawl cannot overrule it
            raise ConfigError(f"{url} is left alone: {refusal.detail}")
        refusals.append(refusal)
    raise ConfigError(f"{url} is out of scope: {refusals[0].detail if refusals else 'no crawl has run'}")


def _as_crawled(db: sqlite3.Connection, text: str) -> str:
    """In the spelling and under the name that the crawl knows, and with the scheme that its server answers to."""
    answer = why(db, text)
    url: str = answer["url"]
    if answer["leads_to"] and answer["reason"] != Reason.REDIRECT:
        url = why(db, f"{answering_origin(db, url)}{urls.split(url)[1]}")["url"]
    return url


def _refuse_page(gate: Gate, url: str, address: str | None, row: UrlRow | None) -> Refusal | None:
    """It is judged as a link to it would be, since a pasted URL may act too."""
    if row is None:
        return gate.refuse(url, address, depth=1)
    if row.reason == Reason.ACTION:
        return Refusal(row.reason, row.detail or "it may change something")
    if row.role not in (Role.PAGE, Role.SITEMAP):
        return Refusal(Reason.DENIED, "it is no page, and is only asked for along with others")
    return gate.refuse(url, address, row.depth, row.role)


def states_below(db: sqlite3.Connection, recrawl: Recrawl) -> dict[str, int]:
    """How many of a folder's URLs are in each state."""
    sql = (
        f"SELECT url, {SHOWN_STATE} FROM urls JOIN servers ON servers.id = urls.server"
        " WHERE origin = ? AND role = 'page' AND urls.pass = servers.pass"
    )
    return dict(Counter(state for url, state in db.execute(sql, (recrawl.origin,)) if recrawl.covers(url)))
