"""Which pages have a query's terms, and how well by BM25."""

from collections.abc import Iterable, Mapping
from itertools import groupby

from intranet_crawler.search.clauses import Boolean, Boost, Clause, DisjunctionMax, Prefix, Text, all_of, any_of
from intranet_crawler.search.engine import Engine
from intranet_crawler.search.fields import SpeltField, TextField
from intranet_crawler.search.query_terms import QueryTerm
from intranet_crawler.search.terms import STAR, Words

Weights = Mapping[TextField, float]

EVERYWHERE: Weights = {"title": 0.2, "text": 1.0, "menus": 0.05, "anchor_text": 0.2}  # the title is in `text` as well
# What these count beside the word that was typed. A respelling mostly stands for two words, or has two.
_SYNONYM = 0.8
_RESPELLING = 0.4
_PREFIX = 3.0  # about the BM25 score of a fairly rare word
_AS_SPELT: Mapping[TextField, SpeltField] = {"title": "title_spelt", "text": "spelt"}


def with_words(words: Words, weights: Weights = EVERYWHERE) -> Clause:
    return any_of(_in_fields(words, weights))


def with_terms(terms: list[QueryTerm]) -> Clause:
    """The pages that have all the required terms, or without those, any part of a term."""
    required = [Boost(with_every_term([term]), term.repeats) for term in terms if term.is_required]
    optional = [part for term in terms if not term.is_required for part in _parts(term)]
    return Boolean(must=tuple(required), should=tuple(optional))


def with_every_term(terms: Iterable[QueryTerm], weights: Weights = EVERYWHERE) -> Clause:
    return all_of(_in_any_form(_whole(term, weights), term, weights) for term in terms)


def missing_words(engine: Engine, terms: list[QueryTerm], pages: list[int]) -> dict[int, list[str]]:
    """By page, the words that it does not have."""
    optional = [term for term in terms if not term.is_required]
    forms = [form for term in optional for form in (*term.pieces, *term.other_forms)]
    pages_with = dict(zip(forms, engine.scores(list(map(with_words, forms)), pages), strict=True))
    missing: dict[int, list[str]] = {page: [] for page in pages}
    for term in optional:
        for page in pages:
            if not any(page in pages_with[form] for form in term.other_forms):
                missing[page] += _missing_parts(term, [page in pages_with[piece] for piece in term.pieces])
    return {page: _once_each(words) for page, words in missing.items()}


def pieces_on_page(engine: Engine, terms: list[QueryTerm], page: int) -> list[bool]:
    """For each piece of each term, whether the page has it in some form."""
    clauses = [_in_any_form(with_words(piece), term, EVERYWHERE) for term in terms for piece in term.pieces]
    return [page in found for found in engine.scores(clauses, [page])]


def _parts(term: QueryTerm) -> list[Clause]:
    """In one flat list, which tantivy scores several times faster than a tree."""
    parts = [clause for piece in term.pieces for clause in _in_fields(piece, EVERYWHERE)]
    parts += (Text("text", character) for character in term.characters)
    if term.other_forms:
        parts = [_in_any_form(any_of(parts), term, EVERYWHERE)]
    return [Boost(part, term.repeats) for part in parts] if term.repeats > 1 else parts


def _whole(term: QueryTerm, weights: Weights) -> Clause:
    pieces = [with_words(piece, weights) for piece in term.pieces]
    if len(pieces) == 1:
        return pieces[0]
    # Wherever the words part, each character is in a pair with one of its neighbours.
    inner = [any_of(pieces[n : n + 2]) for n in range(1, len(pieces) - 2)]
    return all_of([pieces[0], *inner, pieces[-1]])


def _in_any_form(as_typed: Clause, term: QueryTerm, weights: Weights) -> Clause:
    others = [Boost(with_words(form, weights), _SYNONYM) for form in term.synonyms]
    others += (Boost(with_words(form, weights), _RESPELLING) for form in term.respellings)
    return DisjunctionMax((as_typed, *others)) if others else as_typed


def _in_fields(words: Words, weights: Weights) -> list[Clause]:
    if words[-1].endswith(STAR):
        return _starting(words, weights)
    return [Boost(Text(field, words), weight) for field, weight in weights.items()]


def _starting(words: Words, weights: Weights) -> list[Clause]:
    """Only a page's own words are indexed as spelt, and without their places."""
    start = words[-1].removesuffix(STAR)
    clauses: list[Clause] = []
    for field, spelt in _AS_SPELT.items():
        if field in weights:
            before = [Text(field, words[:-1])] if words[:-1] else []
            clauses.append(Boost(all_of([*before, Prefix(spelt, start)]), weights[field] * _PREFIX))
    return clauses


def _once_each(words: list[str]) -> list[str]:
    first: dict[str, str] = {}
    for word in words:
        first.setdefault(word.casefold(), word)
    return list(first.values())


def _missing_parts(term: QueryTerm, has_piece: list[bool]) -> list[str]:
    if not term.is_divisible:
        return [] if all(has_piece) else [term.label]
    # Character n is in pairs n - 1 and n. One character alone is too little to speak of.
    is_covered = [any(has_piece[max(n - 1, 0) : n + 1]) for n in range(len(term.label))]
    stretches = groupby(zip(term.label, is_covered, strict=True), key=lambda each: each[1])
    parts = ["".join(character for character, _ in stretch) for covered, stretch in stretches if not covered]
    return [part for part in parts if len(part) > 1]
