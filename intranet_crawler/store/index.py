"""Keeps the search index in step with the pages. Every call runs inside the caller's transaction."""

import sqlite3

from intranet_crawler.documents.content import Content
from intranet_crawler.search import variants
from intranet_crawler.search.terms import has_cjk, index_terms
from intranet_crawler.search.variants import Variants
from intranet_crawler.store.prepared import Terms, terms_of, variants_id

_LINKS_READ = 64  # for each page; the thousandth link from a menu says nothing new
_LINK_TEXT_LENGTH = 100

_LINK_TEXTS = f"""
SELECT DISTINCT substr(text, 1, {_LINK_TEXT_LENGTH}) FROM (
    SELECT text FROM (SELECT ?1 AS url UNION ALL SELECT id FROM urls WHERE target = ?1 AND reason = 'redirect')
    CROSS JOIN links ON links.target = url
    CROSS JOIN pages INDEXED BY pages_for_search ON pages.id = source
    WHERE source != ?1 AND published AND text != ''
    LIMIT {_LINKS_READ}
)
"""
# A link to a redirect names the page at its end.
_STALE_PAGES = """
SELECT id, title FROM pages WHERE id IN (
    SELECT url FROM search_stale WHERE url > ?1 AND url <= ?2
    UNION ALL
    SELECT target FROM search_stale CROSS JOIN urls ON urls.id = search_stale.url
    WHERE search_stale.url > ?1 AND search_stale.url <= ?2 AND reason = 'redirect'
) ORDER BY id
"""


def stored_variants(db: sqlite3.Connection) -> Variants:
    """Empty while the store has held no CJK text."""
    row = db.execute("SELECT pairs FROM search_variants").fetchone()
    return variants.from_pairs(row[0]) if row else {}


class SearchIndex:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._pairs = ""
        self._refreshed_to = 0

    def add(self, page_id: int, title: str, content: Content, terms: Terms | None = None) -> None:
        """`terms` saves work, if a reader made them with this store's table of variants."""
        if terms is None or (terms.variants and terms.variants != variants_id(self._need_pairs())):
            terms = self._terms(title, content)
        (entry,) = self._db.execute("SELECT coalesce(max(entry), 0) + 1 FROM search_entries").fetchone()
        self._db.execute(
            "INSERT INTO search_text (rowid, title, headings, main, rest) VALUES (?, ?, ?, ?, ?)",
            (entry, *terms.fields),
        )
        self._enter(page_id, entry, terms.title_key, terms.short_title_key)

    def add_copy(self, page_id: int, original: int) -> None:
        """For a page with the very title and content of an indexed one, whose terms then serve for both."""
        sql = "SELECT entry, title_key, short_title_key FROM search_entries WHERE page = ?"
        self._enter(page_id, *self._db.execute(sql, (original,)).fetchone())

    def _enter(self, page_id: int, entry: int, title_key: str, short_title_key: str | None) -> None:
        self._db.execute("INSERT INTO search_entries VALUES (?, ?, ?, ?)", (page_id, entry, title_key, short_title_key))
        self._db.execute("INSERT OR IGNORE INTO search_stale VALUES (?)", (page_id,))

    def remove(self, page_id: int, title: str, content: Content) -> None:
        """`title` and `content` must be what `add` was given: the index finds a page's terms by them."""
        removed = self._db.execute("DELETE FROM search_entries WHERE page = ? RETURNING entry", (page_id,)).fetchall()
        self._db.execute("DELETE FROM search_names WHERE rowid = ?", (page_id,))
        if removed and not self._db.execute("SELECT 1 FROM search_entries WHERE entry = ?", removed[0]).fetchone():
            self._db.execute(
                "INSERT INTO search_text (search_text, rowid, title, headings, main, rest)"
                " VALUES ('delete', ?, ?, ?, ?, ?)",
                (removed[0][0], *self._terms(title, content).fields),
            )
            self._db.execute("UPDATE counters SET value = value + 1 WHERE name = 'search_removed'")

    def links_changed(self, source_id: int) -> None:
        """Call it before and after a page's links change, or its `published` does."""
        self._db.execute("INSERT OR IGNORE INTO search_stale SELECT target FROM links WHERE source = ?", (source_id,))

    def refresh_link_text(self, limit: int | None) -> None:
        """Catches up with `links_changed` for `limit` URLs. With None it does all, and tidies the index."""
        after = 0 if limit is None else self._refreshed_to
        count, last = self._db.execute(
            "SELECT count(*), max(url) FROM (SELECT url FROM search_stale WHERE url > ? ORDER BY url LIMIT ?)",
            (after, -1 if limit is None else limit),
        ).fetchone()
        if count:
            for page_id, title in self._db.execute(_STALE_PAGES, (after, last)).fetchall():
                self._refresh_names(page_id, title)
            self._db.execute("DELETE FROM search_stale WHERE url > ? AND url <= ?", (after, last))
        # Going round, or the pages in every menu would take each turn.
        self._refreshed_to = last if count and count == limit else 0
        if limit is None:
            self._compact_if_worthwhile()

    def _refresh_names(self, page_id: int, title: str) -> None:
        link_text = "\n".join(sorted(row[0] for row in self._db.execute(_LINK_TEXTS, (page_id,))))
        table = variants.from_pairs(self._pairs_for(title, link_text))
        names = index_terms(title, table), index_terms(link_text, table)
        old = self._db.execute("SELECT title, link_text FROM search_names WHERE rowid = ?", (page_id,)).fetchone()
        if old is None:
            self._db.execute("INSERT INTO search_names (title, link_text, rowid) VALUES (?, ?, ?)", (*names, page_id))
        elif tuple(old) != names:
            self._db.execute("UPDATE search_names SET title = ?, link_text = ? WHERE rowid = ?", (*names, page_id))

    def _compact_if_worthwhile(self) -> None:
        """A removal only adds a note to the index. Merging its segments is what gives the space back."""
        removed, entries = self._db.execute(
            "SELECT value, (SELECT count(*) FROM search_entries) FROM counters WHERE name = 'search_removed'"
        ).fetchone()
        if removed * 4 > entries:
            self._db.execute("INSERT INTO search_text (search_text) VALUES ('optimize')")
            self._db.execute("INSERT INTO search_names (search_names) VALUES ('optimize')")
            self._db.execute("UPDATE counters SET value = 0 WHERE name = 'search_removed'")

    def _terms(self, title: str, content: Content) -> Terms:
        return terms_of(title, content, self._pairs_for(title, content.text))

    def _pairs_for(self, *texts: str) -> str:
        return self._need_pairs() if self._pairs or any(map(has_cjk, texts)) else ""

    def _need_pairs(self) -> str:
        if not self._pairs:
            if not stored_variants(self._db):
                self._db.execute("INSERT INTO search_variants VALUES (?)", (variants.ask_opencc(),))
            (self._pairs,) = self._db.execute("SELECT pairs FROM search_variants").fetchone()
        return self._pairs
