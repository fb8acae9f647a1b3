"""How the current or last pass stands, and whether someone should look at it."""

import json
import sqlite3
import time
from collections import Counter
from collections.abc import Iterator
from typing import Any

from intranet_crawler.scope.targets import TargetSet
from intranet_crawler.states import State
from intranet_crawler.store.feed import last_seq
from intranet_crawler.store.queries import SHOWN_REASON, SHOWN_STATE, iso_time, last_pass, last_pass_id, snapshot
from intranet_crawler.store.servers import ServerTable

DEFAULT_MAX_AGE = 48.0  # hours: a nightly crawl may miss one night
_SILENCE = 60  # seconds after which a pass that says it runs must have been killed
_SMALLEST_COLLAPSE = 10  # pages; a tiny site can halve in the ordinary way
_COMPARED_PASSES = 7  # so that a check once a week still sees a collapse of a nightly crawl


def status(db: sqlite3.Connection) -> dict[str, Any]:
    with snapshot(db):
        row = last_pass(db)
        this = dict(row) if row else {}
        counts = url_counts(db, this.get("id", 0))
        states = Counter({state.value: 0 for state in State if state != State.UNKNOWN})
        reasons: Counter[str] = Counter()
        for count in counts:
            states[count["state"]] += count["count"]
            if count["reason"]:
                reasons[count["reason"]] += count["count"]
        running = bool(this.get("running")) and time.time() - this["active_at"] < _SILENCE
        return {
            "pass": this.get("id"),
            "running": running,
            "targets": json.loads(this.get("scope", "{}")).get("targets", []),
            "started_at": iso_time(this.get("started_at")),
            "active_at": iso_time(this.get("active_at")),
            "ended_at": iso_time(this.get("ended_at")),
            "sweep": {"position": this.get("sweep_position", 0), "total": this.get("sweep_total", 0)},
            "servers": _server_counts(db, this.get("id", 0)),
            "pages": db.execute("SELECT count(*) FROM pages").fetchone()[0],
            "seq": last_seq(db),
            "states": dict(states),
            "reasons": dict(reasons.most_common()),
            "counts": counts,
            "workers": [
                worker | {"seen_at": iso_time(worker.get("seen_at"))}
                for worker in json.loads(this.get("workers", "[]"))
            ],
        }


def url_counts(db: sqlite3.Connection, pass_id: int) -> list[dict[str, Any]]:
    sql = (
        f"SELECT {SHOWN_STATE} AS state, {SHOWN_REASON} AS reason, count(*) AS count"
        " FROM urls LEFT JOIN servers ON servers.id = urls.server"
        " WHERE urls.pass = ? AND role = 'page' GROUP BY 1, 2"
    )
    order = list(State)
    rows = map(dict, db.execute(sql, (pass_id,)))
    return sorted(rows, key=lambda row: (order.index(row["state"]), row["reason"] is not None, -row["count"]))


def problems(db: sqlite3.Connection, max_age: float = DEFAULT_MAX_AGE) -> list[dict[str, Any]]:
    """What `status --check` fails on. `max_age` is in hours."""
    with snapshot(db):
        removed = TargetSet(ServerTable(db).removals())
        found = [("stale", None, detail) for detail in _staleness(db, max_age)]
        for kind, servers in (("login-refused", _refused_logins(db)), ("collapsed", _collapses(db))):
            found += [
                (kind, server["origin"], detail)
                for server, detail in servers
                if not removed.naming(server["origin"] + "/", server["address"])
            ]
        return [{"problem": kind, "url": url, "detail": detail} for kind, url, detail in found]


def _server_counts(db: sqlite3.Connection, pass_id: int) -> dict[str, int]:
    sql = (
        "SELECT count(*) FILTER (WHERE first_seen IS NOT NULL AND state != 'asleep') AS up,"
        " count(*) FILTER (WHERE first_seen IS NOT NULL AND state = 'asleep') AS asleep,"
        " count(*) FILTER (WHERE first_seen IS NULL AND problem IS NOT NULL) AS never_answered"
        " FROM servers WHERE pass = ? AND alias_of IS NULL"
    )
    return dict(db.execute(sql, (pass_id,)).fetchone())


def _staleness(db: sqlite3.Connection, max_age: float) -> Iterator[str]:
    # A crawl that starts every night and never gets to its end, or reaches nobody, is as stale as none.
    ended, started = db.execute("SELECT max(ended_at), min(started_at) FROM passes").fetchone()
    answered = db.execute("SELECT max(last_seen) FROM servers").fetchone()[0]
    now, allowed = time.time(), f"--max-age allows {max_age:g}"
    if started is None:
        yield "no crawl has run"
    elif (hours := (now - (ended or started)) / 3600) > max_age:
        yield f"no pass has ended for {hours:.1f} hours; {allowed}"
    elif answered is None and ended:
        yield "no server has ever answered"
    elif answered and (hours := (now - answered) / 3600) > max_age:
        yield f"no server has answered for {hours:.1f} hours; {allowed}"


def _refused_logins(db: sqlite3.Connection) -> Iterator[tuple[sqlite3.Row, str]]:
    for server in db.execute("SELECT * FROM servers WHERE login_refused AND alias_of IS NULL ORDER BY origin"):
        yield server, server["login_problem"] or "it refused the login"


def _collapses(db: sqlite3.Connection) -> Iterator[tuple[sqlite3.Row, str]]:
    """Sites whose last count is under half of the best of their recent ones, in passes that asked for the same."""
    counts = (
        "SELECT pages, definition, started_at FROM server_passes JOIN passes ON passes.id = pass"
        " WHERE server = ? AND pass <= ? AND up AND pages IS NOT NULL ORDER BY pass DESC LIMIT ?"
    )
    removals = db.execute("SELECT pattern, at FROM removals").fetchall()
    current = last_pass_id(db)
    for server in db.execute("SELECT * FROM servers WHERE state = 'up' AND alias_of IS NULL ORDER BY origin"):
        history = db.execute(counts, (server["id"], current, _COMPARED_PASSES + 1)).fetchall()
        if not history:
            continue
        (now, definition, _), *earlier = history
        # What the user took out of a site is no collapse.
        since = max((at for pattern, at in removals if pattern.startswith(server["origin"] + "/")), default=0)
        best = max((pages for pages, same, started in earlier if same == definition and started > since), default=0)
        if best >= _SMALLEST_COLLAPSE and now < best / 2:
            yield server, f"its page count fell from {best:,} to {now:,}"
