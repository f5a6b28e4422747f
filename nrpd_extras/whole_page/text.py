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
PREFIX = 4  # Two words that begin with this many of the same letters match loosely.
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


Sentence = tuple[Word, ...]


@lru_cache(maxsize=20_000)
def words(text: str) -> tuple[Word, ...]:
    """Return a text's words, numbers and signs in lower case. A `$` only marks the number after it as money."""
    cleaned = _NOISE.sub(r"\1 ", text.lower().replace("\N{MINUS SIGN}", "-"))
    found = []
    for before, token in pairwise(["", *_WORD.findall(cleaned)]):
        if is_number(token):
            found.append(_number(token, is_money=before == "$"))
        elif token != "$":
            has_meaning = token.isalnum() and token not in FUNCTION_WORDS
            key = stem(token) if has_meaning else ""
            found.append(Word(text=token, key=key, year=0, is_amount=False, is_money=False))
    return tuple(found)


def _number(token: str, is_money: bool) -> Word:
    year = int(token) if is_year(token) and not is_money else 0
    text = token.replace(",", "")
    return Word(text=text, key=text.strip("-%"), year=year, is_amount=not year, is_money=is_money)


def keys(text: Sequence[Word]) -> set[str]:
    """Return the stems of the words that carry meaning. Years and amounts are left out."""
    return {word.key for word in text if word.key and not word.year and not word.is_amount}


def match_keys(text: Sequence[Word]) -> set[str]:
    """Return everything that a text can be matched by: its stems, its years and its amounts."""
    return {word.key for word in text if word.key}


def prefixes(text: Sequence[Word]) -> set[str]:
    """Return the first letters of each key, by which an abbreviation matches its word."""
    return {word.key[:PREFIX] for word in text if word.key}


def years(text: Sequence[Word]) -> list[int]:
    """Return the years that a text names, in order and once each."""
    return list(dict.fromkeys(word.year for word in text if word.year and not word.is_amount))


def pairs(text: Sequence[Word]) -> set[tuple[str, str]]:
    """Return the keys of each two neighbouring words, passing over function words and signs."""
    return set(pairwise(word.key for word in text if word.key))


def _lists(text: Sequence[Word], places: Sequence[int]) -> list[list[int]]:
    """Return the places grouped into lists, such as the three amounts of `5 million , 4 million and 3 million`."""
    groups: list[list[int]] = []
    for at in places:
        if groups and _continues_list(text[groups[-1][-1] + 1 : at]):
            groups[-1].append(at)
        else:
            groups.append([at])
    return groups


def _continues_list(between: Sequence[Word]) -> bool:
    """Return whether the words between two numbers make them items of one list."""
    texts = {word.text for word in between}
    has_separator = "," in texts or "and" in texts
    return has_separator and texts <= _LINKS


def _years_for(amounts: list[int], year_lists: list[list[int]], years_come_first: bool) -> list[int]:
    """Return the place of a year for each amount of a list: in turn if as many years are listed, else the nearest."""
    as_long = [places for places in year_lists if len(places) == len(amounts)] or year_lists
    before = [places for places in as_long if places[0] < amounts[0]]
    after = [places for places in as_long if places[0] >= amounts[0]]
    on_usual_side = before if years_come_first else after
    nearest = min(on_usual_side or as_long, key=lambda places: abs(places[0] - amounts[0]))
    if len(nearest) == len(amounts):
        return nearest
    return [nearest[0]] * len(amounts)


def _with_years(text: Sequence[Word]) -> Sentence:
    """Return a sentence in which each amount has the year that it seems to be of."""
    year_lists = _lists(text, [at for at, word in enumerate(text) if word.year])
    amounts = [at for at, word in enumerate(text) if word.is_amount]
    if not year_lists or not amounts:
        return tuple(text)
    # A sentence that gives its first year before its first amount usually goes on that way.
    starts_with_year = year_lists[0][0] < amounts[0]
    ends_with_amount = year_lists[-1][0] < amounts[-1]
    years_come_first = len(year_lists) > 1 and starts_with_year and ends_with_amount
    found = list(text)
    for group in _lists(text, amounts):
        for at, year_at in zip(group, _years_for(group, year_lists, years_come_first), strict=True):
            found[at] = text[at]._replace(year=text[year_at].year)
    return tuple(found)


def _first_piece_length(text: Sequence[Word]) -> int:
    """Return how many words to cut off a long sentence: up to a late stop, or else a late comma, or else the limit."""
    marks = [at for at in range(LONGEST_SENTENCE // 2, LONGEST_SENTENCE) if text[at].text in ";.,"]
    stops = [at for at in marks if text[at].text != ","]
    if not marks:
        return LONGEST_SENTENCE
    return max(stops or marks) + 1


@lru_cache(maxsize=20_000)
def sentences(text: str) -> tuple[Sentence, ...]:
    """Return a sentence's words in pieces of at most LONGEST_SENTENCE, with a year for each amount."""
    rest = words(text)
    pieces = []
    while len(rest) > LONGEST_SENTENCE:
        length = _first_piece_length(rest)
        pieces.append(rest[:length])
        rest = rest[length:]
    return tuple(_with_years(piece) for piece in (*pieces, rest) if piece)
