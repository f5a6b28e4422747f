"""The words of a header or a question, and when two of them count as the same."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import OSA

from nrpd_utils.core.words import FUNCTION_WORDS, stem

_IGNORED = (FUNCTION_WORDS | {"&"}) - {"not", "before", "after", "per", "over", "under", "above", "below"}
_NOTE = re.compile(
    r"\(\s*(?:[a-z]|\d{1,2}|(?:\w+ ){0,2}note \w+|in [^()]*(?:millions|thousands)[^()]*)\s*\)|['\u2019]s\b"
)
_TOKEN = re.compile(r"[^\W\d_]{1,2}(?: ?& ?[^\W\d_]\b|(?:\.[^\W\d_]\b)+)|[^\W\d_]+|\d+(?:\.\d+)?|%")

# Model-written. Each group has words that may stand for each other inside a name.
ALIKE = [
    set(map(stem, line.split()))
    for line in ("total overall", "cost expense", "debt borrowings", "revenue sales", "income earnings profit")
]


class Word(NamedTuple):
    text: str
    stem: str
    start: int
    stop: int


def folded(text: str) -> str:
    """Return a text in lower case and without accents, a character for a character."""
    return text.lower() if text.isascii() else "".join(unicodedata.normalize("NFKD", c.lower())[0] for c in text)


@lru_cache(maxsize=50_000)
def words(text: str) -> tuple[Word, ...]:
    """Return a text's words and numbers, without footnote marks. `R&D` and `U.S.` are a word each."""
    without_notes = _NOTE.sub(lambda note: " " * len(note[0]), folded(text))
    found = []
    for match in _TOKEN.finditer(without_notes):
        token = match[0]
        if not token[0].isdigit():
            token = re.sub(r"[ &.]", "", token)
        found.append(Word(text=token, stem=stem(token), start=match.start(), stop=match.end()))
    return tuple(found)


def content(text: str) -> tuple[Word, ...]:
    """Return a text's words without its function words, or all of them if it has no others."""
    return tuple(word for word in words(text) if word.text not in _IGNORED) or words(text)


def stems(text: str) -> set[str]:
    """Return the stems of a text's content words."""
    return {word.stem for word in content(text)}


def is_typo(a: str, b: str) -> bool:
    """Return whether two words differ by one slip, or by two if they are long."""
    if a[0] != b[0] or not a.isalpha() or not b.isalpha():
        return False
    shorter, longer = sorted((len(a), len(b)))
    if longer < 4:
        return False
    # In a word this short, another letter makes another word: rent, rest.
    if shorter == 4 and longer == 4 and sorted(a) != sorted(b):
        return False
    slips_allowed = 2 if shorter >= 10 else 1
    return OSA.distance(a, b, score_cutoff=2) <= slips_allowed


def _abbreviates(short: str, long: str) -> bool:
    """Return whether a word abbreviates another, by stopping early (exp) or by dropping the vowels (mgmt)."""
    if len(short) < 2 or len(short) >= len(long):
        return False
    if short[0] != long[0] or not short.isalpha():
        return False
    if len(short) >= 3 and long.startswith(short):
        return True
    if set(short[1:]) & set("aeiou"):
        return False
    remaining = iter(long)  # Each search goes on from the last, so the letters must come in order.
    return all(letter in remaining for letter in short)


@lru_cache(maxsize=200_000)
def resembles(a: str, b: str) -> bool:
    """Return whether one word may be a synonym, a misspelling or an abbreviation of the other."""
    if any({stem(a), stem(b)} <= group for group in ALIKE):
        return True
    if _abbreviates(b, a):
        return True
    singular = a.removesuffix("s") if len(a) > 3 else a
    return any(is_typo(word, b) or _abbreviates(word, b) for word in {a, singular})
