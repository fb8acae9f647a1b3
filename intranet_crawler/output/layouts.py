"""The columns that each kind of row shows in a table, and starts with in a CSV file."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby

from intranet_crawler.output.destination import Layout
from intranet_crawler.output.table import Column, Row
from intranet_crawler.text.wording import local_time


def hours_in_words(shares: Sequence[float | None]) -> str:
    """The local hours in which a server mostly answers, such as "08-18". Blank if it has never missed."""
    if all(share is None or share >= 0.5 for share in shares):
        return ""
    spans = []
    for is_up, run in groupby(range(len(shares)), key=lambda hour: (shares[hour] or 0) >= 0.5):
        hours = list(run)
        if is_up:
            spans.append(f"{hours[0]:02}-{hours[-1] + 1:02}")
    return " ".join(spans) or "seldom"


def login_in_words(host: Row) -> str:
    return "yes" if host["wholly_locked"] else ", ".join(host["locked_folders"])


def best_referrer(dead_url: Row) -> str:
    return str(dead_url["referrer"] or "(only old revisions, forms or other views)")


_URL = Column("url")
_TITLE = Column("title", limit=40)
_STATUS = Column("status")

PAGES = Layout([_URL, _STATUS, Column("content_type", limit=24), Column("depth"), _TITLE], "There are no pages.")
CHANGE_FEED = Layout([Column("seq"), _URL, Column("deleted"), _TITLE], "Nothing has changed.")
LINKS = Layout([Column("source"), _URL, Column("kind"), Column("text", limit=40)], "There are no links.")
HOSTS = Layout(
    [
        _URL,
        Column("address"),
        Column("state"),
        Column("kind"),
        Column("applications", heading="application", is_optional=True),
        Column("login_required", heading="login", limit=32, of_row=login_in_words),
        Column("open_shares", limit=32, is_optional=True),
        Column("tls", heading="certificate", is_optional=True),
        Column("asleep_aliases", heading="not answering", show=", ".join, is_optional=True),
        Column("pages"),
        Column("change"),
        Column("last_seen", show=local_time),
        Column("up_hours", show=hours_in_words),
        Column("title", limit=32),
    ],
    "No server has answered.",
    fields=["url", "address", "port", "protocol", "names", "state", "kind", "pages", "title"],
)
REMOVALS = Layout(
    [Column("pattern"), Column("removed_at", show=local_time), Column("regex", is_optional=True)],
    "Nothing has been removed.",
)
DEAD_URLS = Layout(
    [
        _URL,
        Column("reason"),
        Column("linking_pages", heading="pages"),
        Column("referrer", of_row=best_referrer),
        Column("text", limit=40),
    ],
    "No link is broken.",
)
REPORTS = {
    "broken": Layout([_URL, _STATUS, Column("referrer"), Column("text", limit=40)], "No link is broken."),
    "unchecked": Layout(
        [_URL, Column("reason"), Column("referrer"), Column("detail", limit=70)], "No link went unchecked."
    ),
    "stale": Layout(
        [Column("days"), Column("changed_at", show=local_time), Column("dated_by"), _URL, _TITLE], "There are no pages."
    ),
    "changes": Layout([Column("change"), _URL, Column("reason"), _TITLE], "Nothing changed in the last pass."),
    "duplicates": Layout([_URL, Column("duplicate_of"), Column("match")], "No page is a copy of another."),
    "certificates": Layout(
        [
            _URL,
            Column("expires", show=local_time),
            Column("days_left"),
            Column("problems"),
            Column("issuer", limit=40),
            Column("state"),
        ],
        "No server has shown a certificate.",
    ),
    "requests": Layout(
        [Column("at", show=partial(local_time, seconds=True)), _STATUS, Column("bytes"), Column("ms"), _URL],
        "No request is on record.",
    ),
    "families": Layout(
        [
            Column("requests"),
            Column("share", show="{:.0%}".format),
            Column("content"),
            Column("led_to"),
            Column("family"),
            Column("deny"),
        ],
        "No request is on record.",
    ),
    "skipped": Layout([_URL, Column("state"), Column("reason"), Column("detail", limit=90)], "No URL was skipped."),
    "searches": Layout(
        [Column("query", limit=60), Column("count"), Column("results"), Column("last_asked", show=local_time)],
        "No such search is on record.",
    ),
    "rules": Layout([Column("pattern"), Column("option"), Column("left_over")], "No rule is stored."),
}
