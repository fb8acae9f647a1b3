"""The language of a text, from its script and its commonest words. Templates often declare the wrong one."""

import re
from collections import Counter

_SAMPLE_CHARS = 1200
_MIN_EVIDENCE = 3
_COMMON_WORDS = {
    "en": "the of and to is in that for with this are be it by or from not you can will which have was an as on",
    "de": "der die das und ist nicht mit von zu den für auf ein eine dem sich werden wird sie auch oder bei im des",
    "fr": "le la les des et est un une du pour dans que qui sur pas par avec sont vous ce au aux de en être cette",
    "es": "el la los las y es un una del para en que por con se no de su al como más está son este lo",
    "pt": "o os as e é um uma do da dos das para em que por com não de se no na ao são mais você está",
    "it": "il la le gli e è un una del della di per che con non sono nel alla dei si da questo delle anche",
    "nl": "de het een en van is dat op voor met niet zijn te worden wordt aan ook bij naar deze kan uit je",
    "sv": "och att det som är en på för med av den till inte har om ett kan ska från eller vid också",
    "da": "og at det som er en på for med af den til ikke har om et kan skal fra eller ved efter være hvad",
    "no": "og å det som er en på for med av den til ikke har om et kan skal fra eller ved etter være hva",
    "fi": "ja on ei että se ovat tai kun myös mutta voi kanssa joka ole oli sekä tämä jos mukaan kuin",
    "pl": "i w na z się nie jest że do to dla oraz przez od jak lub po są być może przy które",
    "cs": "a v na se je že pro s z do jako nebo jsou být při které který také podle však ve není",
    "hu": "a az és hogy nem egy is van meg vagy kell csak már ez mint szerint után minden lehet",
    "ro": "și în de la cu pentru este nu pe care să un o din sunt mai sau prin fost ale",
    "tr": "ve bir bu için ile de da olarak olan veya daha gibi en çok değil ise her sonra kadar göre",
    "id": "yang dan di untuk dengan ini dari tidak dalam pada adalah akan atau ke dapat itu oleh juga",
    "vi": "và của là các có trong được cho không với những một để này người khi về đã",
    "ru": "и в не на что с по это как для к из или от при быть его все также если был",
    "uk": "і в не на що з та це як для до від або при бути його всі також якщо є",
    "bg": "и в не на че с по това като за от или при да се са ще е също ако",
}
_LANGUAGES_OF_WORD: dict[str, list[str]] = {}
for _language, _words in _COMMON_WORDS.items():
    for _word in _words.split():
        _LANGUAGES_OF_WORD.setdefault(_word, []).append(_language)
_WORDS = frozenset(_LANGUAGES_OF_WORD)

# Each script's range, and the languages that it is taken for: the first, unless the page names another of them.
_SCRIPTS = {
    "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af": ("zh", "ja", "ko"),
    "\u0400-\u04ff": ("ru", "uk", "bg", "sr", "mk", "be", "kk", "ky", "mn"),
    "\u0370-\u03ff": ("el",),
    "\u0590-\u05ff": ("he", "yi"),
    "\u0600-\u06ff": ("ar", "fa", "ur", "ps"),
    "\u0900-\u097f": ("hi", "mr", "ne"),
    "\u0e00-\u0e7f": ("th",),
}
_SCRIPT_RUN = re.compile("|".join(f"([{letters}]+)" for letters in _SCRIPTS))
_ANY_SCRIPT = re.compile(f"[{''.join(_SCRIPTS)}]")
_SCRIPT_LANGUAGES = list(_SCRIPTS.values())
_KANA = re.compile("[\u3040-\u30fa]")
_HANGUL = re.compile("[\uac00-\ud7af]")
_PERSIAN = re.compile("[پچژگکی]")
_LATIN_WORD = re.compile(r"[A-Za-z]{2,}")
_TAG = re.compile(r"\s*([a-z]{2})(?![a-z])")


def language_of(text: str, declared: str | None = None) -> str | None:
    """An ISO 639-1 code, or None if neither the text nor the declaration tells."""
    tag = _TAG.match(declared.lower()) if declared else None
    hint = tag[1] if tag else None
    # The middle is likelier than the start to be prose.
    start = max(0, len(text) // 2 - _SAMPLE_CHARS // 2)
    sample = text[start : start + _SAMPLE_CHARS]
    if start > _SAMPLE_CHARS:
        sample += " " + text[: _SAMPLE_CHARS // 2]
    if not sample.isascii() and _ANY_SCRIPT.search(sample) and (language := _by_script(sample, hint)):
        return language
    return _by_words(sample, hint) or hint


def share_a_script(language: str | None, other: str | None) -> bool:
    """An unknown language is taken to be in Latin letters, since the other scripts are always recognised."""
    return all((language in languages) == (other in languages) for languages in _SCRIPT_LANGUAGES)


def _by_script(sample: str, hint: str | None) -> str | None:
    letters: Counter[int] = Counter()
    for run in _SCRIPT_RUN.finditer(sample):
        letters[run.lastindex or 0] += len(run[0])
    script, count = letters.most_common(1)[0]
    languages = _SCRIPT_LANGUAGES[script - 1]
    # Technical writing in any script is full of Latin words, so a modest share is enough.
    if count * (2 if "zh" in languages else 1) <= len(_LATIN_WORD.findall(sample)):
        return None
    if "zh" in languages:
        if len(_HANGUL.findall(sample)) * 4 > count:
            return "ko"
        if len(_KANA.findall(sample)) * 10 > count:
            return "ja"
        return hint if hint in languages and count < 30 else "zh"
    if "ru" in languages and (language := _by_words(sample, hint)) in languages:
        return language
    if hint in languages:
        return hint
    return "fa" if "fa" in languages and len(_PERSIAN.findall(sample)) * 25 > count else languages[0]


def _by_words(sample: str, hint: str | None) -> str | None:
    scores: dict[str, float] = {}
    # Each word counts once, so a table that repeats "no" or "de" proves nothing.
    for word in sorted(_WORDS.intersection(sample.lower().split())):
        weight = 1 if len(word) > 1 else 0.5
        for language in _LANGUAGES_OF_WORD[word]:
            scores[language] = scores.get(language, 0) + weight
    best = max(scores, key=scores.__getitem__, default=None)
    if best is None or scores[best] < _MIN_EVIDENCE:
        return None
    if hint in scores and scores[hint] >= 0.8 * scores[best]:
        return hint
    # A language that has no word list here resembles its neighbours, and only English is told from it safely.
    return hint if hint and hint not in _COMMON_WORDS and best != "en" else best
