"""Tells a name that starts like a verb from a command: /people/mark-smith from /inbox/mark-all-read.

A command needs something to act on: an id, a query, or a word such as "all". A path that gives its verb none of these
may hold a name, and does so if it stands in a folder of names.
"""

import re
from collections import Counter
from collections.abc import Iterable

from intranet_crawler.scope.actions import words

_PEOPLE = re.compile(r"people|staff|faculty|(?:person|user|member|author|owner|employee|contact|profile|team)s?", re.I)
# These act on one thing. The others, such as "clear" and "run", can do their work on the whole site.
_NEED_A_TARGET = re.compile(r"mark|grant|star|pin|ban|block|flag|lock|close|take|claim|like|vote|watch|follow")
_OPERANDS = re.compile(
    r"(?:all|every\w*|as|me|my|self|this|other|last|latest|default|new|old|\w{4,}ed"
    r"|(?:un|in)?(?:read|seen|done|active|complete)|spam|junk|absent|present|away|(?:on|off)line"
    r"|user|account|session|admin|access|role|screen|message|notification|task|ticket|issue|s)+"
)
_FELLOWS = 2  # other names, which show that a folder holds names


def may_be_a_name(name: str, folders: list[str]) -> bool:
    """For a part of a path that has a verb in it, with no id beside it and no query after it."""
    verb = words.command_verb(name) or ""
    first, *others = words.words_of(name) or [name]
    rest = [word for word in (first.removeprefix(verb), *others) if word]
    if not first.startswith(verb) or any(map(_is_operand, rest)):
        return False
    needs_a_target = bool(_NEED_A_TARGET.fullmatch(verb))
    if not others:  # only "mark" and "grant" are no whole command, as "follow" is
        is_whole_command = not rest and verb not in ("mark", "grant")
        return is_among_people(folders) and needs_a_target and not is_whole_command
    # Below one thing, as in /tickets/printer-jam/mark-urgent, that thing is the target.
    is_in_a_collection = len(folders) < 2 or words.is_plural(folders[-1]) or is_among_people(folders)
    # Whoever puts hyphens between words would put one after a verb, so "delphine-roy" starts with "del" by chance.
    is_by_chance = first != verb and len(verb) < words.LONG_VERB
    return is_in_a_collection and (is_by_chance or needs_a_target)


def is_among_people(folders: list[str]) -> bool:
    return bool(folders and _PEOPLE.fullmatch(folders[-1]))


def folders_of_names(linked: Iterable[str]) -> set[str]:
    """The folders in which a page links to several names of two words or more, such as ann-lee."""
    places = {url.partition("?")[0].rstrip("/").rpartition("/") for url in linked}
    counts = Counter(folder for folder, _, name in places if _is_plain_name(name))
    return {folder for folder, count in counts.items() if count >= _FELLOWS}


def _is_plain_name(name: str) -> bool:
    return len(words.words_of(name.partition(".")[0])) > 1 and not words.command_verb(name, anywhere=True)


def _is_operand(word: str) -> bool:
    return bool(_OPERANDS.fullmatch(word)) or word in words.VERBS or word.removesuffix("s") in words.READS
