"""Titles that complete what someone is typing."""

from intranet_crawler.search import variants
from intranet_crawler.search.clauses import Clause, Prefix, Text, all_of, marked, without
from intranet_crawler.search.engine import Corpus
from intranet_crawler.search.fields import Mark
from intranet_crawler.search.filters import passing
from intranet_crawler.search.query import parse
from intranet_crawler.search.request import SearchRequest
from intranet_crawler.search.terms import CJK_RUN, has_cjk

_LOOKED_AT = 50  # pages; many share a title
_LONGEST_TITLE = 100


def complete(corpus: Corpus, request: SearchRequest) -> list[str]:
    """The shortest titles that have the words, within the filters. The last word may be unfinished.

    Each is a query, so it keeps the filters that were typed.
    """
    query = parse(request.query, variants.from_pairs(corpus.engine.variants))
    words = [word for phrase in query.wanted for word in phrase.words]
    is_too_short = len(query.text) < 2 and not has_cjk(query.text)
    if not words or is_too_short or query.unwanted:
        return []
    titles = all_of([*(Text("title", (word,)) for word in words[:-1]), _beginning(words[-1])])
    bounds = passing(query.filters, corpus.pages) & passing(request.narrowing, corpus.pages)
    allowed = bounds.around(without(titles, marked(Mark.DEMOTED)))
    offered: dict[str, str] = {}
    pages = [entry.page for entry in corpus.engine.first(allowed, _LOOKED_AT, "shortest title")]
    for title in map(corpus.pages.titles(pages).get, pages):
        if title and len(title) <= _LONGEST_TITLE:
            offered.setdefault(title.casefold(), " ".join([title, *map(str, query.filters)]))
        if len(offered) == request.limit:
            break
    return list(offered.values())


def _beginning(word: str) -> Clause:
    if CJK_RUN.match(word):
        return Text("title", (word,))
    return Prefix("title_spelt", word)
