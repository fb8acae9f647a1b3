"""Whether a page is only another way to look at one that has a record. Its text decides, and not its URL."""

from typing import NamedTuple

from intranet_crawler.documents import similarity
from intranet_crawler.documents.document import PageKind
from intranet_crawler.scope import urls
from intranet_crawler.sites import page_kinds
from intranet_crawler.sites.budgets import Cost
from intranet_crawler.sites.evidence import Page, Record, SiteStore, Url
from intranet_crawler.sites.novelty import News, tokens_of
from intranet_crawler.sites.url_forms import UrlForm, UrlKind
from intranet_crawler.sites.url_patterns import family_of, is_hash
from intranet_crawler.text.figures import READING, masked, prices_in, without_clocks, without_dates
from intranet_crawler.text.wording import TITLE_SEPARATOR

_MOST_CLOCKS = 10  # lines
_OWN_SHARE = 0.2  # a view with so much text of its own is content
_HALF = 0.5
_EXCERPT = 0.3  # a page that has less of another is an entry of that one, and no view of it


class View(NamedTuple):
    kind: PageKind
    cost: float  # to its family; 0 for a page that is only demoted
    is_novel: bool = False  # it has figures that no other page gives


def is_copy(store: SiteStore, url: Url, page: Page, base: Record | None, *, needs_login: bool) -> bool:
    """It has no title and no line of its own, and whoever may find it may find the page that it repeats."""
    if store.has_copy(url.id, page.content_hash, needs_login=needs_login):
        return True
    return base is not None and base.needs_login == needs_login and repeats(store, base, page)


def repeats(store: SiteStore, record: Record, page: Page) -> bool:
    return record.title == page.title and say_the_same(page.main_text, store.content(record.id).main_text)


def say_the_same(text: str, other: str) -> bool:
    """Clocks and signs aside. A challenge to robots draws new signs each time."""
    ours = text.split("\n")
    theirs = other.split("\n")
    if ours == theirs or abs(len(ours) - len(theirs)) > _MOST_CLOCKS:
        return ours == theirs
    shared = set(ours) & set(theirs)
    return _wording(ours, shared) == _wording(theirs, shared)


def frame_of(title: str, text: str, base_title: str, base_text: str) -> str:
    """What a view adds to its page's name and text. A tab that is empty adds the same to every page."""
    lines = text.split("\n")
    quoted = set(base_text.split("\n")).intersection(lines)
    if sum(map(len, quoted)) > (1 - _OWN_SHARE) * len(base_text):
        lines = [line for line in lines if line not in quoted]
    frame = "\n".join([title, *lines])
    for name in TITLE_SEPARATOR.split(base_title):
        frame = frame.replace(name.strip(), "")
    return without_clocks(frame)


def has_own_title(page: Page, news: News) -> bool:
    return news.has_title and page.content_type == page_kinds.HTML and not all(map(is_hash, tokens_of(page.title)))


def view_of(store: SiteStore, url: Url, form: UrlForm, page: Page, news: News, base: Record | None) -> View | None:
    kind = PageKind.HISTORY if form.kind >= UrlKind.TOKEN_VARIANT else PageKind.TOOL
    if form.kind is UrlKind.REVISION and base and _is_a_revision_of(store, base, page):
        return View(kind, Cost.COPY)
    source = _source_of(store, url, form, page, news, base)
    source_text = store.content(source.id).main_text if source else ""
    if source and news.quoted_chars >= _EXCERPT * len(source_text):
        is_named = news.has_name and has_own_title(page, news)
        if is_named and not has_the_name_of(page.title, source.title):
            return None
        if kind is PageKind.TOOL and _adds_figures(page, news, source_text):
            return View(kind, 0, is_novel=True) if _is_mostly_quoted(news) and not form.is_plain else None
        if form.kind is UrlKind.REVISION or not news.has_words:
            return View(kind, 0 if form.is_plain else Cost.COPY)
        return View(kind, Cost.VIEW) if _is_mostly_quoted(news) and not form.is_plain else None
    is_an_entry = source is not None and form.kind is UrlKind.PAGE
    if form.is_plain or news.has_words or is_an_entry:
        return None
    if form.is_combination or not news.has_line:
        return View(kind, Cost.VIEW)
    is_refinement = form.kind is UrlKind.VIEW and base is not None and base.title == page.title
    return View(kind, 0) if is_refinement else None


def is_a_form_about(record: Record, url: Url, page: Page, news: News) -> bool:
    """For a page with no new words, such as "Attachments: Leave" at /wiki/leave/attachments/."""
    is_below = url.url.startswith(record.url.rstrip("/") + "/") and urls.split(record.url)[1] != "/"
    is_named_after_it = page.title != record.title and page.title.endswith(record.title)
    return is_below and is_named_after_it and not any(map(READING.fullmatch, news.numbers))


def _is_mostly_quoted(news: News) -> bool:
    return news.new_chars < _OWN_SHARE * news.quoted_chars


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


def _source_of(store: SiteStore, url: Url, form: UrlForm, page: Page, news: News, base: Record | None) -> Record | None:
    """What a page shares with another of its own family is their template."""
    source = store.record(news.source) if news.source else None
    if source is None or family_of(source.url) == family_of(url.url):
        return None
    if source.url.startswith((url.url + "?", url.url + "&")):  # it is that which is the view, though it came first
        return None
    is_below = url.url.startswith(source.url + "/")
    is_related = is_below or source == base or source.id == url.referrer or source.title == page.title
    return source if form.kind or is_related else None


def _is_a_revision_of(store: SiteStore, base: Record, page: Page) -> bool:
    """It has the page's name, and half its text or, where it was rewritten, its heading."""
    if not has_the_name_of(page.title, base.title):
        return False
    has_its_heading = any(heading in base.title for heading in page.headings[:1])
    return has_its_heading or similarity.jaccard(store.content(base.id).main_text, page.main_text) > _HALF


def has_the_name_of(title: str, other: str) -> bool:
    return {token for token in tokens_of(other) if not is_hash(token)} <= set(tokens_of(title))


def _wording(lines: list[str], shared: set[str]) -> list[str]:
    wordings = (line if line in shared else " ".join(tokens_of(without_clocks(line))) for line in lines)
    return list(filter(None, wordings))
