"""Tells a name that starts like a verb from a command: /people/mark-smith from /inbox/mark-all-read.

A command needs something to act on: an id, a query, or a word such as "all". A path that gives its verb none of these
may hold a name, and does so if it stands in a folder of names.
"""

import re
from collections import Counter
from collections.abc import Iterable

from intranet_crawler.scope.actions import words
from intranet_crawler.scope.actions.kinds import Hazard

PEOPLE = re.compile(r"people|staff|faculty|(?:person|user|member|author|owner|employee|contact|profile|team)s?", re.I)
# These act on one thing. The others, such as "clear" and "run", can do their work on the whole site.
_NEED_A_TARGET = re.compile(r"mark|grant|star|pin|ban|block|flag|lock|close|take|claim|like|vote|watch|follow")
_GIVEN_NAMES = ("mark", "grant")
_OPERANDS = re.compile(
    r"(?:all|every|everyone|everything|as|me|my|self|this|other|last|latest|default|new|old"
    r"|(?:un|in)?(?:read|seen|done|active|complete)|spam|junk|absent|present|away|(?:on|off)line"
    r"|user|account|session|admin|access|role|screen|message|notification|task|ticket|issue|s)+"
    r"|\w{4,}ed"  # a state, as in mark-handled
)
_FELLOWS = 2  # other names, which show that a folder holds names


def refuse_unless_a_name(name: str, folders: list[str]) -> Hazard | None:
    """For a part of a path that starts with a verb, with no id beside it and no query after it."""
    verb = words.command_verb(name) or ""
    first, *others = words.words_of(name)
    rest = [word for word in (first.removeprefix(verb), *others) if word]
    if not first.startswith(verb) or any(map(_is_operand, rest)):
        return Hazard.VERB
    # Whoever puts hyphens between words would put one after a verb, so "delphine-roy" starts with "del" by chance.
    is_by_chance = bool(others) and first != verb and len(verb) < words.LONG_VERB
    is_among_people = bool(folders and PEOPLE.fullmatch(folders[-1]))
    if is_among_people and (is_by_chance or verb in _GIVEN_NAMES):
        return None
    # Below one thing, as in /tickets/printer-jam/mark-urgent, that thing is the target.
    is_in_a_collection = is_among_people or len(folders) < 2 or words.is_plural(folders[-1])
    acts_on_many = bool(rest) and words.is_plural(rest[-1]) and verb not in _GIVEN_NAMES
    lacks_its_target = bool(rest and _NEED_A_TARGET.fullmatch(verb)) and not acts_on_many
    return Hazard.NAME_OR_VERB if is_in_a_collection and (is_by_chance or lacks_its_target) else Hazard.VERB


def folders_of_names(linked: Iterable[str]) -> set[str]:
    """The folders in which a page links to several names of two words or more, such as ann-lee."""
    places = {url.partition("?")[0].rstrip("/").rpartition("/") for url in linked}
    counts = Counter(folder for folder, _, name in places if _is_plain_name(name))
    return {folder for folder, count in counts.items() if count >= _FELLOWS}


def _is_plain_name(name: str) -> bool:
    return len(words.words_of(name.partition(".")[0])) > 1 and not words.command_verb(name, anywhere=True)


def _is_operand(word: str) -> bool:
    return bool(_OPERANDS.fullmatch(word)) or word in words.VERBS or word.removesuffix("s") in words.READS
