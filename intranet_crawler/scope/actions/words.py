"""What the words in a URL say.

Under a login, safety rests on the list of words that read: an action that is on neither list is left alone. The list
of verbs finds actions in the places where any noun could stand as well.
"""

import re
from functools import lru_cache


def _set_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Even a guest's link is not followed if it starts with one of these.
DESTRUCTIVE = _set_of(
    "delete del remove destroy erase purge drop truncate wipe reboot restart shutdown poweroff halt reset unsubscribe"
    " revoke revert rollback approve reject cancel disable deactivate kill logout logoff signout signoff"
)
# These mostly open a form, though some take a lock or save a draft as they do.
OPEN_A_FORM = _set_of("add create edit modify rename move reply upload import invite merge clone duplicate change")
VERBS = DESTRUCTIVE.union(
    OPEN_A_FORM,
    _set_of(
        "toggle take steal claim assign pin set mark flag star like vote watch follow subscribe bookmark favorite"
        " favourite lock hide close reopen resolve trash restore publish enable activate accept decline dismiss"
        " acknowledge confirm submit save send update insert clear flush sync run execute trigger stop pause resume"
        " retry ban block mute promote demote grant join enrol enroll install switch impersonate checkin checkout"
    ),
)
READS = _set_of(
    "view show display read get fetch find search query list index browse detail details info summary overview about"
    " print printable export download preview zoom raw plain text html pdf json xml feed rss atom open visit go goto"
    " home main default start content page article post topic thread item entry record file doc document attachment"
    " image media thumbnail folder directory category tag label archive calendar day week month year news story notice"
    " history revision version diff compare log blame annotate tree blob commit source backlink recent sitemap help faq"
    " wiki forum board project profile member comment activity timeline roadmap report chapter section intro readme"
    " description gallery table grid full data load"
)
_EVERYDAY = _set_of("address delta delivery marker settle setup pinyin runtime runbook")
_ENDING = re.compile(r".?(?:s|e?d|ings?|ers?|ations?|le|y)|ments?|ly|down|back|ship|board|list|smith|out|point|way|ch")
# Most objects start with a consonant, where the rest of an ordinary word starts with a vowel: pinpost, pineapple.
_OBJECT = re.compile(r"[^aeiouy]\w\w+|(?:all|as|item|issue|user|owner|entry|article|active|unread|account|order)\w*")
_FILLER = re.compile(r"^(?:do|un|re|ajax|bulk|auto|quick)")
_GLUE = _set_of("a an the your our of for and or to in on at with how why what from is")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LEAVING = re.compile(r"\b(log|sign) (out|off)\b")
_LONGEST_COMMAND = 4  # words, as in mark-all-as-read
LONG_VERB = 5  # letters; a shorter one ends too many ordinary words: intake, dataset
_CHINESE_VERB = re.compile(
    "(?:取消)?(?:[删刪移清]除|清空|[注註][销銷]|退出|登出|置[顶頂]|[审審][核批]|批准|[驳駁]回|撤[销銷回]|[认認]?[领領]取?"
    "|收藏|[关關][注闭閉]|[锁鎖]定|[启啟禁停]用|[发發][布佈]|[签簽]收|提交|重置|恢[复復]|[确確][认認]|[点點][赞讚])"
)


def words_of(name: str) -> list[str]:
    spaced = " ".join(_WORD.findall(name)).lower()
    return _LEAVING.sub(r"\1\2", spaced).split()


@lru_cache(maxsize=4096)
def verb_in(word: str) -> str | None:
    """The verb that a word is, or that it has run together with others: togglestar, dounpin, ticketclose."""
    if word in VERBS:
        return word
    if _is_reading_word(word) or word.startswith((*_EVERYDAY, "start")):
        return None
    for verb in sorted(VERBS, key=len, reverse=True):
        if word.startswith(verb):
            rest = word.removeprefix(verb)
            return verb if _OBJECT.fullmatch(rest) and not _ENDING.fullmatch(rest) else None
        if len(verb) >= LONG_VERB and word.endswith(verb) and len(word) - len(verb) >= 4:
            return verb
    bare = _FILLER.sub("", word)
    return verb_in(bare) if bare != word else None


def command_verb(name: str, *, anywhere: bool = False) -> str | None:
    """The verb of a name that is a command and not prose. It must come first, unless `anywhere`."""
    if anywhere and _CHINESE_VERB.fullmatch(name):  # with nothing to act on, it is as likely a noun
        return name
    words = words_of(name)
    is_prose = len(words) > _LONGEST_COMMAND or not _GLUE.isdisjoint(words) or " " in name.strip()
    if is_prose:
        return None
    if not anywhere:
        words = [word for word in words if not _FILLER.fullmatch(word)][:1]
    return next(filter(None, map(verb_in, words)), None)


def is_known_to_read(name: str) -> bool:
    """A reading word leads or ends it, as in `viewArticle` and `article.list`, and no word is a verb that changes."""
    words = words_of(name)
    if not words or any(map(verb_in, words)):
        return False
    if words[0] in ("view", "show", "get", "list", "display", "search", "export", "download", "print"):
        return True
    # In `frobPage`, the reading word is only the object of an unknown verb.
    if words[-1] in ("view", "show", "list", "index", "detail", "details", "info", "zoom", "search", "download"):
        return True
    return all(map(_is_reading_word, words))


def is_plural(name: str) -> bool:
    """Collections are named so, and commands are not."""
    return bool(re.fullmatch(r"[a-z]+[^sui]s", name)) and not verb_in(name)


def is_command_label(text: str) -> bool:
    """Whether a link's whole text is one verb."""
    label = text.strip(" []()【】").lower()
    is_english = label.removeprefix("un") in VERBS and label not in ("bookmark", "block")
    return is_english or bool(_CHINESE_VERB.fullmatch(label))


def _is_reading_word(word: str) -> bool:
    if word in READS or word.removesuffix("s") in READS:
        return True
    # viewtopic, showthread, newslist
    return bool(re.fullmatch(r"(?:view|show|get|list|display)\w{3,}|\w{3,}(?:view|list|detail|info)", word))
