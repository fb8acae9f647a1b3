"""Which record is a copy of which. A copy always points at an original, never at another copy."""

import sqlite3
from collections import Counter

from intranet_crawler.documents import content as contents
from intranet_crawler.documents import similarity
from intranet_crawler.store.feed import touch
from intranet_crawler.text.figures import masked

NEAR = 0.85  # the share of three-word runs that near copies have in common
NEAR_ENOUGH_FOR_CANONICAL = 0.5  # many sites name their front page as every page's canonical URL
_CANDIDATES_PER_BAND = 8
_COMPARED_IN_FULL = 2
_FEW_COPIES = 8
_MOST_WITNESSES = 8  # pages that are enough to show what a site repeats
_FEWEST_WITNESSES = 3
_FEWEST_OWN_CHARS = 25  # less is a caption or a date, and does not make a page another page
_ALIKE = 0.5
_IN_ONE_BAND = f"""
SELECT * FROM (SELECT id, sketch FROM bands CROSS JOIN pages ON id = page WHERE band = ? LIMIT {_CANDIDATES_PER_BAND})
"""
_SHARING_A_BAND = " UNION ALL ".join([_IN_ONE_BAND] * similarity.BANDS)


_WITNESSES = """
SELECT id FROM pages CROSS JOIN contents USING (id)
WHERE server = (SELECT server FROM pages WHERE id = ?1) AND content_type = 'text/html' AND id NOT IN (?1, ?2)
ORDER BY id {} LIMIT ?3
"""
_NEAR_COPIES = """
SELECT id FROM pages WHERE duplicate_of = ?1 AND content_hash != (SELECT content_hash FROM pages WHERE id = ?1)
"""


class Duplicates:
    """Only originals are in `bands`, so a thousand copies of one page cost no more than one."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._reconsidered: set[int] = set()

    def file(self, page_id: int, content_hash: str, sketch: bytes, text: str, canonical: int | None) -> None:
        """Decides whether a new or changed record is a copy."""
        original = None
        if text:  # framesets and scans without a text layer are all alike, and are no copies
            original = (
                self._canonical(page_id, canonical, text)
                or self._exact(page_id, content_hash)
                or self._near(page_id, sketch, text)
            )
        if original and original != canonical and self._outranks(page_id, original):
            self._take_over(page_id, original)
            original = None
        if original:
            self._db.execute("UPDATE pages SET duplicate_of = ? WHERE id = ?", (original, page_id))
        elif sketch:
            bands = [(band, page_id) for band in similarity.bands(sketch)]
            self._db.executemany("INSERT OR IGNORE INTO bands VALUES (?, ?)", bands)

    def withdraw(self, page_id: int) -> list[int]:
        """Takes a record out of the reckoning. Returns its copies, for `file_again`."""
        self._drop_bands(page_id)
        self._db.execute("UPDATE pages SET duplicate_of = NULL WHERE id = ?", (page_id,))
        return self.copies_of(page_id)

    def file_again(self, copies: list[int]) -> None:
        sql = "SELECT content_hash, sketch, target, duplicate_of FROM pages JOIN urls USING (id) WHERE id = ?"
        # The first becomes the original. Were that always the next to change, each copy would be filed n times.
        middle = len(copies) // 2 if len(copies) > _FEW_COPIES else 0
        for page_id in copies[middle:] + copies[:middle]:
            content_hash, sketch, canonical, before = self._db.execute(sql, (page_id,)).fetchone()
            self._db.execute("UPDATE pages SET duplicate_of = NULL WHERE id = ?", (page_id,))
            self.file(page_id, content_hash, sketch, self.main_text(page_id), canonical)
            if self._db.execute(sql, (page_id,)).fetchone()["duplicate_of"] != before:
                touch(self._db, page_id)

    def exchangeable_original(self, page_id: int) -> int | None:
        """Its original, if whoever finds the copy finds that too, under the same title."""
        sql = (
            "SELECT original.id FROM pages AS copy JOIN pages AS original ON original.id = copy.duplicate_of"
            " WHERE copy.id = ? AND (copy.title, copy.permission) = (original.title, original.permission)"
        )
        row = self._db.execute(sql, (page_id,)).fetchone()
        return row[0] if row else None

    def copies_of(self, page_id: int) -> list[int]:
        return [row[0] for row in self._db.execute("SELECT id FROM pages WHERE duplicate_of = ?", (page_id,))]

    def _canonical(self, page_id: int, canonical: int | None, text: str) -> int | None:
        if canonical is None:
            return None
        row = self._db.execute(
            "SELECT id FROM pages WHERE id = (SELECT coalesce(duplicate_of, id) FROM pages WHERE id = ?)"
            " AND duplicate_of IS NULL AND id != ?",
            (canonical, page_id),
        ).fetchone()
        return row[0] if row and similarity.jaccard(text, self.main_text(row[0])) >= NEAR_ENOUGH_FOR_CANONICAL else None

    def _exact(self, page_id: int, content_hash: str) -> int | None:
        sql = "SELECT id FROM pages WHERE content_hash = ? AND id != ? AND duplicate_of IS NULL LIMIT 1"
        row = self._db.execute(sql, (content_hash, page_id)).fetchone()
        return row[0] if row else None

    def _near(self, copy_id: int, sketch: bytes, text: str) -> int | None:
        if not sketch:
            return None
        candidates = dict(self._db.execute(_SHARING_A_BAND, similarity.bands(sketch)))
        ranked = sorted(((similarity.estimate(sketch, other), n) for n, other in candidates.items()), reverse=True)
        for estimate, page_id in ranked[:_COMPARED_IN_FULL]:
            other = self.main_text(page_id) if estimate >= NEAR - 0.1 else None
            if other is None or similarity.jaccard(text, other) < NEAR:
                continue
            if not _differ_in_own_text(text, other, self._witnesses(copy_id, page_id)):
                return int(page_id)
            self._reconsider_copies(page_id)
        return None

    def _witnesses(self, page_id: int, other_id: int) -> list[str]:
        """Further pages of the site, from its first and its last, which show what all its pages repeat."""
        half = _MOST_WITNESSES // 2
        ids = {
            row[0]
            for order in ("ASC", "DESC")
            for row in self._db.execute(_WITNESSES.format(order), (page_id, other_id, half))
        }
        return [self.main_text(witness) for witness in ids]

    def _reconsider_copies(self, original: int) -> None:
        """Its near copies were filed when the site had too few pages to show what it repeats."""
        if original not in self._reconsidered:
            self._reconsidered.add(original)
            self.file_again([row[0] for row in self._db.execute(_NEAR_COPIES, (original,)).fetchall()])

    def _outranks(self, page_id: int, original: int) -> bool:
        """A page is no copy of one that names it as canonical, nor of a list or an old revision that quotes it."""
        sql = "SELECT page_kind = 'content' FROM pages WHERE id = ?"
        is_content, original_is_content = (self._db.execute(sql, (each,)).fetchone()[0] for each in (page_id, original))
        return (is_content and not original_is_content) or self._names_as_canonical(original, page_id)

    def _names_as_canonical(self, page_id: int, canonical: int) -> bool:
        return bool(self._db.execute("SELECT 1 FROM urls WHERE id = ? AND target = ?", (page_id, canonical)).fetchone())

    def _take_over(self, page_id: int, former_original: int) -> None:
        self._drop_bands(former_original)
        for copy in (former_original, *self.copies_of(former_original)):
            self._db.execute("UPDATE pages SET duplicate_of = ? WHERE id = ?", (page_id, copy))
            touch(self._db, copy)

    def _drop_bands(self, page_id: int) -> None:
        (sketch,) = self._db.execute("SELECT sketch FROM pages WHERE id = ?", (page_id,)).fetchone()
        if sketch:
            bands = [(band, page_id) for band in similarity.bands(sketch)]
            self._db.executemany("DELETE FROM bands WHERE band = ? AND page = ?", bands)

    def main_text(self, page_id: int) -> str:
        (packed,) = self._db.execute("SELECT packed FROM contents WHERE id = ?", (page_id,)).fetchone()
        return contents.unpack(packed).main_text


def _differ_in_own_text(text: str, other: str, witnesses: list[str]) -> bool:
    """Whether two texts are alike only in what most `witnesses`, which are other pages of the site, say too."""
    if len(witnesses) < _FEWEST_WITNESSES:
        return False
    counts = Counter(line for witness in witnesses for line in set(witness.split("\n")))
    recurring = {line for line, count in counts.items() if count > len(witnesses) / 2}
    own = [masked("\n".join(line for line in each.split("\n") if line not in recurring)) for each in (text, other)]
    return min(map(len, own)) >= _FEWEST_OWN_CHARS and similarity.jaccard(*own) < _ALIKE
