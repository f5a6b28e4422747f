"""Text as the whole-page model reads it: words, with numbers and years told from the rest."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from nrpd_utils.core.numbers import is_number, is_year
from nrpd_utils.core.periods import MONTHS
from nrpd_utils.core.words import FUNCTION_WORDS, stem

LONGEST_SENTENCE = 56  # Words. A longer one is read as several.
_MONTHS = (*MONTHS, *(month[:3] for month in MONTHS), "sept")
_MONTH = "|".join(_MONTHS)
# A day is dropped from its date, `5% ( 5 % )` says 5% once, and so are what FinQA has left of quotes and bullets.
_NOISE = re.compile(
    rf"\b({_MONTH}) ?\.? [0-3]?\d(?:(?=(?:19|20)\d\d\b)| ?,(?!\d{{3}}\b)|\b(?![.,]\d|%))"
    r"|\( [\d.]* ?% \)|\b(?:2019s|201[cd]|25cf)\b|\""
)
_WORD = re.compile(r"(?:(?<![\w%)])-)?(?:\d+(?:,\d{3})*(?:\.\d+)?|(?<!\w)\.\d+)%?|\b[qh][1-4]\b|[^\W\d_]+|\S")
_LINKS = frozenset([*", ( ) and at in fiscal million billion percent per share shares".split(), *_MONTHS])


class Word(NamedTuple):
    text: str
    key: str  # What it is matched by: a stem or a number. Empty for a function word or a sign.
    year: int  # The year that it is, or for an amount in a sentence, the year that it seems to be of.
    is_amount: bool
    is_money: bool


@lru_cache(maxsize=20_000)
def words(text: str) -> tuple[Word, ...]:
    found, before = [], ""
    for word in _WORD.findall(_NOISE.sub(r"\1 ", text.lower().replace("\N{MINUS SIGN}", "-"))):
        if is_number(word):
            year = int(word) if is_year(word) and before != "$" else 0
            word = word.replace(",", "")
            found.append(Word(word, word.strip("-%"), year, not year, before == "$"))
        elif word != "$":
            found.append(
                Word(word, stem(word) if word.isalnum() and word not in FUNCTION_WORDS else "", 0, False, False)
            )
        before = word
    return tuple(found)


def keys(text: Sequence[Word]) -> set[str]:
    """The stems of the words that carry meaning. Years and amounts are left out."""
    return {word.key for word in text if word.key and not word.year and not word.is_amount}


def years(text: Sequence[Word]) -> list[int]:
    """The years that are named, in order."""
    return list(dict.fromkeys(word.year for word in text if word.year and not word.is_amount))


def pairs(text: Sequence[Word]) -> set[tuple[str, str]]:
    return set(pairwise(word.key for word in text if word.key))


def _lists(text: Sequence[Word], places: Sequence[int]) -> list[list[int]]:
    """The places in groups, such as the three amounts of `5 million , 4 million and 3 million`."""
    groups: list[list[int]] = []
    for at in places:
        between = [word.text for word in text[groups[-1][-1] + 1 : at]] if groups else []
        if _LINKS.issuperset(between) and not {",", "and"}.isdisjoint(between):
            groups[-1].append(at)
        else:
            groups.append([at])
    return groups


def dated(text: Sequence[Word]) -> tuple[Word, ...]:
    """A sentence with a year for each amount: in turn where both are listed, and otherwise the nearest one."""
    when = _lists(text, [at for at, word in enumerate(text) if word.year])
    found = list(text)
    amounts = [at for at, word in enumerate(text) if word.is_amount]
    for group in _lists(text, amounts) if when else ():
        alike = [places for places in when if len(places) == len(group)] or when
        # A sentence that gives its first year before its first amount usually goes on that way.
        ahead = when[0][0] < amounts[0] and len(when) > 1 and when[-1][0] < amounts[-1]
        side = [places for places in alike if (places[0] < group[0]) == ahead] or alike
        nearest = min(side, key=lambda places: abs(places[0] - group[0]))
        for turn, at in enumerate(group):
            found[at] = text[at]._replace(year=text[nearest[turn if len(nearest) == len(group) else 0]].year)
    return tuple(found)


@lru_cache(maxsize=20_000)
def sentences(text: str) -> tuple[tuple[Word, ...], ...]:
    """A sentence's dated words, in pieces of at most LONGEST_SENTENCE, cut at a stop or a comma where there is one."""
    rest, pieces = words(text), []
    while len(rest) > LONGEST_SENTENCE:
        stops = [at for at in range(LONGEST_SENTENCE // 2, LONGEST_SENTENCE) if rest[at].text in ";.,"]
        cut = max(stops, key=lambda at: (rest[at].text != ",", at), default=LONGEST_SENTENCE - 1) + 1
        pieces.append(rest[:cut])
        rest = rest[cut:]
    return tuple(dated(piece) for piece in (*pieces, rest) if piece)
