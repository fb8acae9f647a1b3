"""Whether a page is only another way to look at one that has a record. Its text decides, and not its URL."""

from collections.abc import Iterator
from typing import NamedTuple

from intranet_crawler.documents import similarity
from intranet_crawler.documents.document import PageKind
from intranet_crawler.recent import Recent
from intranet_crawler.scope import urls
from intranet_crawler.sites import page_kinds
from intranet_crawler.sites.answers import Answer
from intranet_crawler.sites.budgets import Cost
from intranet_crawler.sites.evidence import Page, Record, SiteStore
from intranet_crawler.sites.novelty import News, has_the_name_of, tokens_of
from intranet_crawler.sites.revisions import Revisions
from intranet_crawler.sites.url_forms import UrlKind
from intranet_crawler.sites.url_patterns import family_of, is_hash
from intranet_crawler.text.figures import READING, masked, prices_in, without_clocks, without_dates
from intranet_crawler.text.wording import TITLE_SEPARATOR, width

_MOST_CLOCKS = 10  # lines
_OWN_SHARE = 0.2  # a view with so much text of its own is content
_HALF = 0.5
_PARAGRAPH = 60  # cells; shorter lines are fields and labels
_REWORDED = 0.3  # of the runs of words in two paragraphs
_FEWEST_RUNS = 20  # of three words; fewer may be a heading and a menu
_EXCERPT = 0.3  # a page that has less of another is an entry of that one, and no view of it


class View(NamedTuple):
    kind: PageKind
    cost: float  # to its family; 0 for a page that is only demoted
    is_novel: bool = False  # it has figures that no other page gives


class Views:
    """For one server, in one visit."""

    def __init__(self, store: SiteStore, revisions: Revisions) -> None:
        self._store = store
        self._revisions = revisions
        self._frames: Recent[int, bool] = Recent(2000)

    def is_copy(self, answer: Answer) -> bool:
        """It has no title and no line of its own, and whoever may find it may find the page that it repeats."""
        if not answer.form.may_be_a_copy:
            return self._has_a_new_stamp(answer)
        base = _base_as_open_as(answer)
        return self.has_exact_copy(answer) or (base is not None and self.repeats(base, answer.page))

    def has_exact_copy(self, answer: Answer) -> bool:
        return self._store.has_copy(answer.url.id, answer.page.content_hash, needs_login=answer.needs_login)

    def repeats(self, record: Record, page: Page) -> bool:
        return record.title == page.title and say_the_same(page.main_text, self._text_of(record))

    def is_empty(self, answer: Answer) -> bool:
        """It adds to its page just what another view has added to another page, such as "No comments yet"."""
        base = _base_as_open_as(answer)
        is_known = base is not None and self._learn_frame(answer.page.title, answer.page.main_text, base)
        return is_known and answer.form.kind is UrlKind.VIEW

    def note_full_quote(self, answer: Answer, news: News) -> None:
        """A page that it quotes in full is its source, though a form's help or a diff's frame may well be longer."""
        has_a_hash = answer.form.kind >= UrlKind.TOKEN_VARIANT
        for other in filter(None, [answer.base, *(self._originals_of(answer) if has_a_hash else ())]):
            if other.id == news.source or family_of(other.url) == family_of(answer.url.url):
                continue
            text = self._text_of(other)
            runs = similarity.runs(text)
            missing = runs - similarity.runs(answer.page.main_text)
            if len(runs) >= _FEWEST_RUNS and len(missing) < _OWN_SHARE * len(runs):
                news.source, news.quoted_chars = other.id, len(text)

    def note_unchanged(self, record: Record, base: Record) -> None:
        self._learn_frame(record.title, self._text_of(record), base)

    def of(self, answer: Answer, news: News) -> View | None:
        url, form, page = answer.url.url, answer.form, answer.page
        if self._revisions.shows_one(url, page, has_title=_has_own_title(page, news), has_words=news.has_words):
            return View(PageKind.HISTORY, Cost.COPY if form.kind else 0)
        if form.kind is UrlKind.REVISION and answer.base and self._is_a_revision_of(answer.base, page):
            return View(PageKind.HISTORY, Cost.COPY)
        view = self._by_its_quotes(answer, news)
        if view is None and any(_rewords(page.main_text, self._text_of(each)) for each in self._originals_of(answer)):
            return View(PageKind.HISTORY, Cost.COPY if form.kind >= UrlKind.TOKEN_VARIANT else 0)
        return view

    def _has_a_new_stamp(self, answer: Answer) -> bool:
        """An earlier visit has stored this very page under another query, to which no link has led this time."""
        url = answer.url
        is_new = answer.old is None and "?" in url.url and not url.hops
        return is_new and self.has_exact_copy(answer) and self._store.has_earlier_url(url, answer.page.content_hash)

    def _by_its_quotes(self, answer: Answer, news: News) -> View | None:
        form, page, base = answer.form, answer.page, answer.base
        kind = PageKind.HISTORY if form.kind >= UrlKind.TOKEN_VARIANT else PageKind.TOOL
        source = self._source_of(answer, news)
        source_text = self._text_of(source) if source else ""
        if source and news.quoted_chars >= _EXCERPT * len(source_text):
            is_named = news.has_name and _has_own_title(page, news)
            if is_named and not has_the_name_of(page.title, source.title):
                return None
            adds_little = news.new_chars < _OWN_SHARE * news.quoted_chars and not form.is_plain
            if kind is PageKind.TOOL and _adds_figures(page, news, source_text):
                return View(kind, 0, is_novel=True) if adds_little else None
            if form.kind is UrlKind.REVISION or not news.has_words:
                return View(kind, 0 if form.is_plain else Cost.COPY)
            return View(kind, Cost.VIEW) if adds_little else None
        is_an_entry = source is not None and form.kind is UrlKind.PAGE
        if form.is_plain or news.has_words or is_an_entry:
            return None
        if form.is_combination or not news.has_line:
            return View(kind, Cost.VIEW)
        is_refinement = form.kind is UrlKind.VIEW and base is not None and base.title == page.title
        return View(kind, 0) if is_refinement else None

    def _source_of(self, answer: Answer, news: News) -> Record | None:
        """What a page shares with another of its own family is their template."""
        url = answer.url.url
        source = self._store.record(news.source) if news.source else None
        if source is None or family_of(source.url) == family_of(url):
            return None
        if source.url.startswith((url + "?", url + "&")):  # it is that which is the view, though it came first
            return None
        is_near = source in (answer.base, answer.referrer) or url.startswith(source.url + "/")
        return source if answer.form.kind or is_near or source.title == answer.page.title else None

    def _originals_of(self, answer: Answer) -> Iterator[Record]:
        return self._revisions.originals_of(answer.url.url, answer.page.title, answer.referrer)

    def _is_a_revision_of(self, base: Record, page: Page) -> bool:
        """It has the page's name, and half its text or, where it was rewritten, its heading."""
        if not has_the_name_of(page.title, base.title):
            return False
        has_its_heading = any(heading in base.title for heading in page.headings[:1])
        return has_its_heading or similarity.jaccard(self._text_of(base), page.main_text) > _HALF

    def _learn_frame(self, title: str, text: str, base: Record) -> bool:
        """That is a view less its page's name and text. True if it was known."""
        lines = text.split("\n")
        base_text = self._text_of(base)
        quoted = set(base_text.split("\n")).intersection(lines)
        if sum(map(len, quoted)) > (1 - _OWN_SHARE) * len(base_text):
            lines = [line for line in lines if line not in quoted]
        frame = "\n".join([title, *lines])
        for name in TITLE_SEPARATOR.split(base.title):
            frame = frame.replace(name.strip(), "")
        return bool(self._frames.exchange(hash(without_clocks(frame)), True))

    def _text_of(self, record: Record) -> str:
        return self._store.content(record.id).main_text


def say_the_same(text: str, other: str) -> bool:
    """Clocks and signs aside. A challenge to robots draws new signs each time."""
    ours = text.split("\n")
    theirs = other.split("\n")
    if ours == theirs or abs(len(ours) - len(theirs)) > _MOST_CLOCKS:
        return ours == theirs
    shared = set(ours) & set(theirs)
    return _wording(ours, shared) == _wording(theirs, shared)


def is_a_form_about_its_referrer(answer: Answer, news: News) -> bool:
    """Such as "Attachments: Leave" at /wiki/leave/attachments/."""
    record, title = answer.referrer, answer.page.title
    if record is None or news.has_words or any(map(READING.fullmatch, news.numbers)):
        return False
    is_below = answer.url.url.startswith(record.url.rstrip("/") + "/") and urls.split(record.url)[1] != "/"
    return is_below and title != record.title and title.endswith(record.title)


def _rewords(text: str, other: str) -> bool:
    """With other figures alone it is a variant, and a list has many paragraphs for the one of its entry."""
    ours, theirs = ({masked(line) for line in each.split("\n") if width(line) >= _PARAGRAPH} for each in (text, other))
    gained = "\n".join(sorted(ours - theirs))
    lost = "\n".join(sorted(theirs - ours or theirs))  # a diff may show both
    return 0 < len(lost) < 2 * len(gained) and similarity.jaccard(gained, lost) >= _REWORDED


def _base_as_open_as(answer: Answer) -> Record | None:
    return answer.base if answer.base and answer.base.needs_login == answer.needs_login else None


def _has_own_title(page: Page, news: News) -> bool:
    return news.has_title and page.content_type == page_kinds.HTML and not all(map(is_hash, tokens_of(page.title)))


def _adds_figures(page: Page, news: News, source_text: str) -> bool:
    """As a product's variant does. A counter stands in both pages, and a revision's number is a link or has a hash."""
    numbers = set(filter(READING.fullmatch, news.numbers)) - set(tokens_of(" ".join(link.text for link in page.links)))
    if not numbers:
        return False
    wordings = set(map(masked, source_text.split("\n")))
    for line in page.main_text.split("\n"):
        tokens = tokens_of(without_dates(without_clocks(line)))
        is_a_figure = not numbers.isdisjoint(tokens) and any(map(str.isalpha, tokens)) and not any(map(is_hash, tokens))
        if is_a_figure and (masked(line) not in wordings or prices_in(line)):
            return True
    return False


def _wording(lines: list[str], shared: set[str]) -> list[str]:
    wordings = (line if line in shared else " ".join(tokens_of(without_clocks(line))) for line in lines)
    return list(filter(None, wordings))
