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
    """Text in one Unicode form, with `TotalAssets` and `total_assets` as two words and `non-current` as one."""
    text = text if text.isascii() else unicodedata.normalize("NFKC", text).replace("\u0130", "I").replace("\u2019", "'")
    return _CAMEL.sub(" ", _NON.sub(lambda word: word[1] + word[2].lower(), text.removeprefix("us-gaap:")))


def stem(word: str) -> str:
    if re.fullmatch("[b-df-hj-np-tv-xz]{3,}s", word):  # The stemmer keeps the s of `DVDs`.
        return word[:-1]
    return _SAME.get(word) or (core.stem(word) if word.isalpha() and word.isascii() else word)


@lru_cache(maxsize=20_000)
def words(text: str) -> tuple[Word, ...]:
    """The words of a `normal` text. `R&D` and `U.S.` are a word each, and `IT` and the A of `Plan A` are not minor."""
    found = []
    for match in _WORD.finditer(text):
        raw, (start, stop) = match[0], match.span()
        word = raw.lower() if raw.isalnum() else re.sub(r"[ &,]|\.(?!\d)", "", raw.lower())
        is_minor = word in MINOR and "." not in raw
        if is_minor and raw.isupper() and not text.isupper():
            is_minor = len(raw) == 1 and (start == 0 or text[start - 1] == "'")
        if word == "a" and re.match(r"\W*$| (?:in|and|to|than|for|from|at|vs)\b", text[stop:]):
            is_minor = False
        found.append(Word(word, stem(word), start, stop, is_minor))
    return tuple(found)


@lru_cache(maxsize=250_000)  # A sum checks every label of a long table several times.
def stems(text: str) -> tuple[str, ...]:
    """The stems of any text, without its minor words unless it has no others."""
    found = words(normal(text))
    return tuple(word.stem for word in found if not word.is_minor) or tuple(word.stem for word in found)


@cache
def word_list(name: str) -> frozenset[str]:
    return frozenset(map(stem, LISTS[name].split()))


def has(text: str, list_name: str) -> bool:
    """Whether a text has a word of one of the lists."""
    return not word_list(list_name).isdisjoint(stems(text))


def has_word(text: str, list_name: str) -> bool:
    """The same but for plurals only, where `closed` is not `closing` and `active` is not `activities`."""
    return not _singulars(LISTS[list_name]).isdisjoint(_singulars(text))


@lru_cache(maxsize=2000)
def _singulars(text: str) -> frozenset[str]:
    return frozenset(re.sub("(?:ie)?s$|y$", "", word.text) for word in words(normal(text)))


def listed(names: Iterable[str], most: int = 6) -> str:
    """Names in quotes, for a message. A long one keeps its end, where headers of several levels differ."""
    unique = list(dict.fromkeys(names))
    more = f" and {len(unique) - most:,} more" if len(unique) > most else ""
    return ", ".join(repr(x if len(x) < 100 else f"{x[:45]}...{x[-50:]}") for x in unique[:most]) + more
