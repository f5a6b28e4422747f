"""The features of a page's tokens and options. Stored models depend on their order and on their codes."""

import math
from bisect import bisect
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from nrpd_utils.core.numbers import face_value

VALUES = 16  # Every feature is a whole number below this.


class TokenFeatures(NamedTuple):
    """What is added to a token's embedding. A feature that does not apply is 0."""

    segment: int
    match: int = 0  # Where else on the page the word occurs.
    in_shared_pair: int = 0  # Whether the word and a neighbour occur together on the other side.
    year_relation: int = 0
    year_order: int = 0
    year_rank: int = 0
    rank: int = 0  # How well the word's header or sentence matches the question.
    slot: int = 0  # The number of the description's name that the word belongs to.
    amount_kind: int = 0


class OptionFeatures(NamedTuple):
    """What is added to an option's vector. A feature that does not apply is 0."""

    source: int
    spelling: int
    size: int
    year_relation: int
    year_order: int
    year_rank: int
    is_in_question: int
    # Of a number in a text:
    amount_kind: int = 0
    text_rank: int = 0
    # Of a cell or a whole row:
    row_position: int = 0
    row_match: int = 0
    row_coverage: int = 0
    section_match: int = 0
    slot: int = 0
    # Of a cell:
    column_position: int = 0
    column_match: int = 0
    column_coverage: int = 0
    role_in_column: int = 0
    role_in_row: int = 0


class Traits(NamedTuple):
    """What the decoder compares two options by."""

    source: int
    row: int
    column: int
    year: int
    log_size: float
    spelling: int


TOKEN_FEATURES = len(TokenFeatures._fields)
OPTION_FEATURES = len(OptionFeatures._fields)
TRAITS = len(Traits._fields)


def bit_code(*flags: bool) -> int:
    """Return the number that has a bit set for each true flag. The first flag is the lowest bit."""
    code = 0
    for bit, flag in enumerate(flags):
        if flag:
            code |= 1 << bit
    return code


class YearFeatures(NamedTuple):
    """How a year stands to the question's years and to the table's. All are 0 where there is no year."""

    relation: int = 0
    order: int = 0  # Whether the question names it first, second or later.
    rank: int = 0


@lru_cache(maxsize=1000)
def year_features(year: int, asked: tuple[int, ...], newest_first: tuple[int, ...]) -> YearFeatures:
    """Return a year's features, given the question's years in their order, and the table's years."""
    if not year:
        return YearFeatures()
    order = min(3, asked.index(year) + 1) if year in asked else 0
    return YearFeatures(relation=_year_relation(year, asked), order=order, rank=_year_rank(year, newest_first))


def _year_relation(year: int, asked: Sequence[int]) -> int:
    """Return 1 if the question names no year, and otherwise a code for the first relation below that holds."""
    if not asked:
        return 1
    earliest, latest = min(asked), max(asked)
    relations = {
        2: year == earliest and year == latest,
        3: year == latest,
        4: year == earliest,
        5: year in asked,
        6: earliest < year < latest,
        7: year == earliest - 1,
        8: year == latest + 1,
        9: year == earliest - 2,
        10: year < earliest,
        11: year > latest,
    }
    return next(code for code, holds in relations.items() if holds)


def _year_rank(year: int, newest_first: Sequence[int]) -> int:
    """Return 1 to 4 for a year's rank in the table, 4 more for the oldest, and 9 to 11 for one that the table lacks."""
    if not newest_first:
        return 9
    if year not in newest_first:
        return 11 if year > newest_first[0] else 10
    rank = 1 + min(3, newest_first.index(year))
    return rank + 4 if year == newest_first[-1] else rank


def spelling_code(number: str, printed: str) -> int:
    """Return a code for whether a number has a minus and a percent sign, both as it is offered and as it is printed."""
    return bit_code(number.startswith("-"), number.endswith("%"), printed.startswith("-"), printed.endswith("%"))


def size_code(number: str) -> int:
    """Return a code for a number's order of magnitude and whether it has decimals. 100 has a code of its own."""
    value = abs(face_value(number))
    if value == 100:
        return 15
    magnitude = bisect((1e-9, 1, 10, 100, 1e3, 1e4, 1e6), value)
    if "." in number and value < 1e6:
        return magnitude + 7
    return magnitude


def log_size(number: str) -> float:
    return math.log(abs(face_value(number)) + 1e-9)


def position_code(at: int, count: int) -> int:
    """Return 1 for the first of several, 2 for the last, 3 for the only one, 4 and 5 for those beside an end, or 0."""
    last = count - 1
    if at in (0, last):
        return bit_code(at == 0, at == last)
    if at == 1:
        return 4
    return 5 if at == last - 1 else 0


def role_code(line: Sequence[float], at: int) -> int:
    """Return 1 if a figure sums those just before it, 2 if those just after it, and 3 more if it is the largest."""
    value = line[at]
    if _is_running_total(value, line[:at][::-1]):
        code = 1
    elif _is_running_total(value, line[at + 1 :]):
        code = 2
    else:
        code = 0
    is_largest = abs(value) >= max(map(abs, line))
    return code + 3 if is_largest else code


def _is_running_total(value: float, figures: Sequence[float]) -> bool:
    """Return whether a value is, but for rounding, the sum of the first two or more figures."""
    if not value:
        return False
    tolerance = 0.002 * abs(value)
    totals = list(accumulate(figures))[1:]
    return any(abs(total - value) <= tolerance for total in totals)
