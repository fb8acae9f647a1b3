"""What a store forgets, so that it does not grow while its sites do not."""

import sqlite3

from intranet_crawler import clock
from intranet_crawler.store.feed import last_seq
from intranet_crawler.store.ledger import Ledger
from intranet_crawler.store.passes import DAY, PassTable

_VISITS_KEPT = 30  # of each server's history: so many in which it was up, and so many in which it was not
_PASSES_KEPT = 100  # of the older ones, one a day stays
_SIGHTING_DAYS = 90
_TOMBSTONE_DAYS = 90
_RECRAWL_DAYS = 30  # for one that no crawl takes up


def tidy(db: sqlite3.Connection, ledger: Ledger, log_days: float) -> None:
    now = clock.now()
    if log_days:
        db.execute("DELETE FROM requests WHERE at < ?", (now - log_days * DAY,))
    db.execute("DELETE FROM sightings WHERE hour < ?", ((now - _SIGHTING_DAYS * DAY) // 3600,))
    db.execute(
        "DELETE FROM server_passes WHERE (server, pass) IN (SELECT server, pass FROM (SELECT server, pass,"
        " row_number() OVER (PARTITION BY server, up ORDER BY pass DESC) AS age FROM server_passes) WHERE age > ?)",
        (_VISITS_KEPT,),
    )
    db.execute("DELETE FROM revisits WHERE page NOT IN (SELECT id FROM pages)")
    db.execute("DELETE FROM former_pages WHERE server NOT IN (SELECT server FROM urls WHERE state = 'queued')")
    db.execute("DELETE FROM recrawls WHERE requested_at < ?", (now - _RECRAWL_DAYS * DAY,))
    _forget_tombstones(db)
    _forget_urls(db, ledger)
    ledger.forget_unused_permissions()
    _forget_passes(db)


def _forget_tombstones(db: sqlite3.Connection) -> None:
    """The last change always stays, so that a consumer who has read everything is never behind."""
    cutoff = PassTable(db).days_ago(_TOMBSTONE_DAYS)
    (first_kept_pass,) = db.execute("SELECT max(id) FROM passes WHERE ended_at < ?", (cutoff,)).fetchone()
    if first_kept_pass is None:
        return
    (first_kept_seq,) = db.execute("SELECT min(seq) FROM tombstones WHERE pass >= ?", (first_kept_pass,)).fetchone()
    (newest,) = db.execute(
        "SELECT max(seq) FROM tombstones WHERE seq < ?", (first_kept_seq or last_seq(db),)
    ).fetchone()
    if newest:
        db.execute("DELETE FROM tombstones WHERE seq <= ?", (newest,))
        db.execute("INSERT OR REPLACE INTO counters VALUES ('forgotten_seq', ?)", (newest,))


def _forget_urls(db: sqlite3.Connection, ledger: Ledger) -> None:
    """Those that their server's last finished visit did not reach, with no record, and that nothing refers to."""
    forgotten = db.execute(
        "SELECT urls.id FROM urls LEFT JOIN servers ON servers.id = urls.server"
        " WHERE urls.state != 'queued'"
        # Where there is no server, or it was never visited, the last pass stands for the visit.
        " AND CASE WHEN server IS NULL OR servers.pass = 0 THEN urls.pass < (SELECT max(id) FROM passes)"
        " ELSE urls.pass != servers.pass AND visit_ended_at IS NOT NULL AND problem IS NULL END"
        " AND NOT EXISTS (SELECT 1 FROM pages WHERE id = urls.id)"
        " AND NOT EXISTS (SELECT 1 FROM links WHERE target = urls.id)"
        " AND NOT EXISTS (SELECT 1 FROM evidence WHERE redirect = urls.id)"
        " AND NOT EXISTS (SELECT 1 FROM tombstones WHERE url = urls.url)"
        " AND urls.id NOT IN (SELECT url FROM requests)"
        " AND urls.id NOT IN (SELECT referrer FROM urls WHERE referrer IS NOT NULL)"
        " AND urls.id NOT IN (SELECT target FROM urls WHERE target IS NOT NULL)"
    ).fetchall()
    for (url_id,) in forgotten:
        ledger.forget(url_id)
    db.executemany("DELETE FROM urls WHERE id = ?", forgotten)


def _forget_passes(db: sqlite3.Connection) -> None:
    db.execute(
        "DELETE FROM passes WHERE ended_at IS NOT NULL AND scope = '{}' AND id < (SELECT max(id) FROM passes) - ?"
        " AND id NOT IN (SELECT min(id) FROM passes GROUP BY CAST(started_at / ? AS INTEGER))"
        " AND id NOT IN (SELECT pass FROM server_passes) AND id NOT IN (SELECT pass FROM servers)",
        (_PASSES_KEPT, DAY),
    )
