"""How the current or last pass stands."""

import json
import sqlite3
from collections import Counter
from typing import Any

from intranet_crawler.states import State
from intranet_crawler.store.database import is_being_crawled
from intranet_crawler.store.feed import last_seq
from intranet_crawler.store.notices import current_notices
from intranet_crawler.store.queries import (
    SERVER_IN_PASS,
    SHOWN_REASON,
    SHOWN_STATE,
    URL_IN_PASS,
    iso_time,
    last_pass,
    snapshot,
    store_file,
    without_removed,
)
from intranet_crawler.store.recrawls import RecrawlTable
from intranet_crawler.store.reports.slow_servers import slow_servers


def status(db: sqlite3.Connection) -> dict[str, Any]:
    with snapshot(db):
        row = last_pass(db)
        this = dict(row) if row else {}
        counts = _url_counts(db, this.get("id", 0))
        states = Counter({state.value: 0 for state in State if state != State.UNKNOWN})
        reasons: Counter[str] = Counter()
        for count in counts:
            states[count["state"]] += count["count"]
            if count["reason"]:
                reasons[count["reason"]] += count["count"]
        # A kill leaves the row as it was, but frees the lock.
        is_alive = is_being_crawled(store_file(db))
        running = is_alive and bool(this.get("running"))
        workers = json.loads(this["workers"]) if running else []
        return {
            "pass": this.get("id"),
            "running": running,
            "targets": json.loads(this.get("scope", "{}")).get("targets", []),
            "started_at": iso_time(this.get("started_at")),
            "active_at": iso_time(this.get("active_at")),
            "ended_at": iso_time(this.get("ended_at")),
            "next_at": iso_time(this.get("next_at")) if is_alive else None,
            "sweep": {"position": this.get("sweep_position", 0), "total": this.get("sweep_total", 0)},
            "servers": _server_counts(db, this.get("id", 0)),
            "pages": db.execute("SELECT count(*) FROM pages").fetchone()[0],
            "seq": last_seq(db),
            "states": dict(states),
            "reasons": dict(reasons.most_common()),
            "counts": counts,
            "waiting": _waiting(db, this.get("id", 0)),
            "slow": slow_servers(db, this.get("id", 0)),
            "recrawls": [
                {"url": row.recrawl.url, "folder": row.recrawl.is_folder} for row in RecrawlTable(db).pending()
            ],
            "settings": [notice.text for notice in current_notices(db)],
            "workers": [worker | {"seen_at": iso_time(worker.get("seen_at"))} for worker in workers],
        }


def _url_counts(db: sqlite3.Connection, pass_id: int) -> list[dict[str, Any]]:
    sql = (
        f"SELECT {SHOWN_STATE} AS state, {SHOWN_REASON} AS reason, count(*) AS count"
        f" FROM urls LEFT JOIN servers ON servers.id = urls.server WHERE role = 'page' AND {URL_IN_PASS} GROUP BY 1, 2"
    )
    order = list(State)
    rows = map(dict, db.execute(sql, {"pass": pass_id}))
    return sorted(rows, key=lambda row: (order.index(row["state"]), row["reason"] is not None, -row["count"]))


def _waiting(db: sqlite3.Connection, pass_id: int) -> list[dict[str, Any]]:
    """The servers that URLs wait for, the longest queue first."""
    sql = (
        "SELECT origin, count(*) AS urls, problem, problem_kind, last_seen"
        " FROM servers CROSS JOIN urls ON urls.server = servers.id"
        f" WHERE problem IS NOT NULL AND urls.state = 'queued' AND role = 'page' AND {URL_IN_PASS}"
        " GROUP BY servers.id ORDER BY 2 DESC, origin"
    )
    return [dict(row) | {"last_seen": iso_time(row["last_seen"])} for row in db.execute(sql, {"pass": pass_id})]


def _server_counts(db: sqlite3.Connection, pass_id: int) -> dict[str, int]:
    sql = f"SELECT origin, address, state, problem, first_seen FROM servers WHERE {SERVER_IN_PASS} AND alias_of IS NULL"
    counts = {"up": 0, "asleep": 0, "never_answered": 0}
    for server in without_removed(db, db.execute(sql, {"pass": pass_id})):
        if server["first_seen"] is not None:
            counts["asleep" if server["state"] == "asleep" else "up"] += 1
        elif server["problem"]:
            counts["never_answered"] += 1
    return counts
