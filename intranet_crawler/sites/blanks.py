"""A page with no new words may be a calendar's next month, of which there is no end, or a real page all the same."""

from intranet_crawler.recent import Recent
from intranet_crawler.scope import urls
from intranet_crawler.sites import page_kinds
from intranet_crawler.sites.answers import Answer
from intranet_crawler.sites.evidence import Page, Record, SiteStore, Url
from intranet_crawler.sites.novelty import News, runs_of, tokens_of
from intranet_crawler.sites.url_patterns import NUMBER, family_of, names_a_date, parts_of
from intranet_crawler.text.figures import READING, has_words, masked, without_clocks, without_dates

_FEWEST_READINGS = 3  # more than a site's counters
_FEWEST_OTHER_RUNS = 5  # of three words; more than another month's name makes


class Blanks:
    """For one server, in one visit."""

    def __init__(self, store: SiteStore) -> None:
        self._store = store
        self._entries: Recent[int | None, bool] = Recent(2000)  # of catalogues; they list no further entries
        self._wordings: Recent[int, bool] = Recent(2000)

    def is_listed(self, url: Url) -> bool:
        """A page of another family has led to it."""
        return url.referrer is not None and family_of(self._store.url_of(url.referrer)) != family_of(url.url)

    def is_likely_page(self, answer: Answer, news: News) -> bool:
        url, page, referrer = answer.url, answer.page, answer.referrer
        is_listed = self.is_listed(url)
        is_an_entry = news.has_figures and is_listed and not self._entries.get(url.referrer)
        self._entries.put(url.id, is_an_entry)
        family = family_of(url.url)
        has_a_name = NUMBER not in family and "?" not in family
        if is_an_entry or (has_a_name and not answer.leads_on):
            return True
        if is_listed:
            return news.has_line and not answer.leads_on and self._has_its_own_date(url)
        previous = self._store.content(referrer.id).main_text if referrer else ""
        if not (referrer and previous):
            return False
        if news.has_figures and _has_other_readings(url.url, page.main_text, previous):
            return True
        is_next_in_line = masked(referrer.url) == masked(url.url) and self._has_the_labels_of(referrer, page)
        return is_next_in_line and self._is_rearranged(page.main_text, previous)

    def mirrors(self, answer: Answer, news: News) -> bool:
        """A folder of copies ends where its original does, and some of its files may have been translated or edited."""
        is_a_file = answer.form.is_plain and page_kinds.is_a_file(answer.url.url, answer.page.content_type)
        if news.has_words or not (news.source and is_a_file):
            return False
        ours = parts_of(answer.url.url).segments
        theirs = parts_of(self._store.url_of(news.source)).segments
        return len(ours) == len(theirs) and ours[-1] == theirs[-1]

    def _has_its_own_date(self, url: Url) -> bool:
        """A calendar's day has its date from its URL, or is linked by it. A notice is neither."""
        label = self._store.label_of(url.referrer, url.id) if url.referrer else ""
        return has_words(label) and not names_a_date(urls.split(url.url)[1])

    def _has_the_labels_of(self, previous: Record, page: Page) -> bool:
        """Teasers that are picked at random come with other links each time."""
        theirs = {masked(label) for _, label in self._store.links_of(previous.id)}
        return all(masked(link.text) in theirs for link in page.links if link.url != previous.url)

    def _is_rearranged(self, text: str, previous: str) -> bool:
        """Each week's menu is another choice of the same dishes."""
        runs = runs_of(tokens_of(text))
        is_first = not self._wordings.exchange(hash(tuple(runs)), True)
        return is_first and len(set(runs).difference(runs_of(tokens_of(previous)))) >= _FEWEST_OTHER_RUNS


def _has_other_readings(url: str, text: str, previous: str) -> bool:
    """A log's next page has other readings, where a calendar's has only other dates."""
    readings = set(READING.findall(without_dates(without_clocks(text))))
    return len(readings.difference(READING.findall(f"{url} {previous}"))) >= _FEWEST_READINGS
