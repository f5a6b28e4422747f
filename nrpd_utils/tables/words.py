"""The words of headers and questions, and the model-written lists that say what they mean."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from nrpd_utils.core import words as core

LISTS = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))
MINOR = frozenset(
    """a an and are as at be been by did do does during for from had has have how in into is it its of on or our s that
    the their to us was we were what which who with""".split()
)
# A letter is whatever is no digit, space or punctuation, so that combining marks and pictures count too.
_LETTER = r"[^\x00-\x40\x5b-\x60\x7b-\xbf\xd7\xf7\u2000-\u206f\u20a0-\u20cf\u2212\u3000-\u303f]"
_WORD = re.compile(rf"[A-Za-z]{{1,2}}(?: ?& ?[A-Za-z]\b|(?:\.[A-Za-z]\b)+)|{_LETTER}+|\d+(?:,\d{{3}})*(?:\.\d+)?|[%<>]")
_CAMEL = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})|(?<=[A-Z][a-z])(?=[A-Z][a-z])|_")
_NON = re.compile(r"\b(non|pre(?=-))[- ]([a-z]+)", re.I)
_NO_NOUN = re.compile(r"\W*$| (?:in|and|to|than|for|from|at|vs)\b")  # What cannot follow the article `a`.
_SAME = {"%": "percent", "percentage": "percent", "pct": "percent", "<": "under", ">": "over"} | {
    past: core.stem(verb) for past, verb in LISTS["irregular"].items()
}


class Word(NamedTuple):
    """A word in lower case, and where it stands. A minor word, such as `of`, tells no two names apart."""

    text: str
    stem: str
    start: int
    stop: int
    is_minor: bool


def normal(text: str) -> str:
    """Return a text in one Unicode form, with `TotalAssets` and `total_assets` as two words, `non-current` as one."""
    text = text if text.isascii() else unicodedata.normalize("NFKC", text).replace("\u0130", "I").replace("\u2019", "'")
    return _CAMEL.sub(" ", _NON.sub(lambda word: word[1] + word[2].lower(), text.removeprefix("us-gaap:")))


def stem(word: str) -> str:
    """Return the form that a lower-case word shares with its plural, its tenses and its other spellings."""
    if re.fullmatch("[b-df-hj-np-tv-xz]{3,}s", word):  # The stemmer keeps the s of `DVDs`.
        return word[:-1]
    return _SAME.get(word) or (core.stem(word) if word.isalpha() and word.isascii() else word)


@lru_cache(maxsize=20_000)
def words(text: str) -> tuple[Word, ...]:
    """Return the words of a `normal` text. `R&D` and `U.S.` are a word each."""
    found = []
    for match in _WORD.finditer(text):
        printed = match[0]
        word = printed.lower()
        if not printed.isalnum():
            word = re.sub(r"[ &,]|\.(?!\d)", "", word)
        is_minor = word in MINOR and not _is_meant_as_name(word, match)
        found.append(Word(word, stem(word), match.start(), match.end(), is_minor))
    return tuple(found)


def _is_meant_as_name(word: str, match: re.Match[str]) -> bool:
    """Return whether a word that is spelt as a minor one is a name, as `U.S.`, `IT` and the A of `Plan A` are."""
    printed = match[0]
    text = match.string
    if "." in printed:
        return True
    if word == "a" and _NO_NOUN.match(text, match.end()):
        return True
    if not printed.isupper() or text.isupper():
        return False
    may_be_capital = match.start() == 0 or text[match.start() - 1] == "'"
    return len(printed) > 1 or not may_be_capital


@lru_cache(maxsize=250_000)  # A sum checks every label of a long table several times.
def stems(text: str) -> tuple[str, ...]:
    """Return the stems of any text, without its minor words unless it has no others."""
    found = words(normal(text))
    return tuple(word.stem for word in found if not word.is_minor) or tuple(word.stem for word in found)


@cache
def word_list(name: str) -> frozenset[str]:
    """Return the stems of one of the lists in words.toml."""
    return frozenset(map(stem, LISTS[name].split()))


def has(text: str, list_name: str) -> bool:
    """Return whether a text has the stem of a word in one of the lists."""
    return not word_list(list_name).isdisjoint(stems(text))


def has_word(text: str, list_name: str) -> bool:
    """Return whether a text has a listed word or its plural. Unlike `has`, it tells `closed` from `closing`."""
    return not _singulars(LISTS[list_name]).isdisjoint(_singulars(text))


@lru_cache(maxsize=2000)
def _singulars(text: str) -> frozenset[str]:
    return frozenset(re.sub("(?:ie)?s$|y$", "", word.text) for word in words(normal(text)))


def listed(names: Iterable[str], most: int = 6) -> str:
    """Return the first few distinct names in quotes, for a message, and how many more there are."""
    unique = list(dict.fromkeys(names))
    shown = ", ".join(repr(_shortened(name)) for name in unique[:most])
    return f"{shown} and {len(unique) - most:,} more" if len(unique) > most else shown


def _shortened(name: str) -> str:
    """Return a long name without its middle. It keeps its end, where headers of several levels differ."""
    return name if len(name) < 100 else f"{name[:45]}...{name[-50:]}"
