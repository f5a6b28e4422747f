"""The ways to read some tokens of a description as one name or one number, each scored by its fit to the table."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from nrpd_extras.guided.frozen.axes import Axes, Axis
from nrpd_extras.guided.frozen.names import BUT_FOR_FILLERS, FOUND, best
from nrpd_extras.guided.frozen.sketch import Slot
from nrpd_extras.guided.frozen.tokens import Tokens
from nrpd_extras.guided.frozen.words import folded
from nrpd_utils.core.formulas import Formula, constant
from nrpd_utils.core.numbers import is_number, is_year

MAX_NAME_TOKENS = 80
MAX_INEXACT_ENDS = 7  # A name that is no header's exact text may end at only the first few places that allow it.
UNKNOWN = 1e-3  # The fit of a name that fits nothing. It is parsed all the same.
EACH_OPERAND = 0.98  # Where `a - b` is a row and so are `a` and `b`, the one long name is the likelier.
EACH_NUMBER = 0.9  # And `6/14` is a row before it is a fraction.
EACH_PIN = 0.9

_WORDLIKE = re.compile(r"[\w%&'.:]+")
_PREPOSITION = re.compile(r"^(?:in|for|of|at|during) ")


def slot_quality(slot: Slot | None) -> float:
    """Return how well a slot's name fits its best row, times how well its pin, if any, fits its best column."""
    if slot is None:
        return 0
    pin_fit = max(slot.columns.values(), default=0) if slot.pin else 1
    return max(slot.rows.values()) * pin_fit


class Name(NamedTuple):
    """A name as a row and as a column. Either is None if it fits nothing that way."""

    text: str
    as_row: Slot | None = None
    as_column: Slot | None = None

    @property
    def quality(self) -> float:
        return max(slot_quality(self.as_row), slot_quality(self.as_column))


class Reading(NamedTuple):
    """A formula in which every name is `@0`, with the names in order. The score is a sum of logarithms of fits."""

    score: float
    formula: Formula
    names: tuple[Name, ...] = ()


def _slot(axes: Axes, name: str, pin: str, guess: bool) -> Slot | None:
    rows = axes.rows.find(name, guess)
    if not rows:
        return None
    columns = axes.columns.find(pin, guess) if pin else {}
    return Slot(name=name, rows=rows, pin=pin, columns=columns)


def _has_years_near(axis: Axis, year: int) -> bool:
    periods = axis.periods.values()
    return len(periods) > 1 and any(abs(period.year - year) <= 5 for period in periods)


class OperandReader:
    """Reads names and numbers. With `exact` it takes only names spelt as their headers are, which is much quicker."""

    def __init__(self, tokens: Tokens, axes: Axes, exact: bool) -> None:
        self.tokens = tokens
        self.axes = axes
        self.exact = exact

    def readings(self, start: int) -> Iterator[tuple[int, Reading]]:
        """Yield each reading of a name or a number that starts here, with where it stops."""
        tokens = self.tokens
        last = min(start + MAX_NAME_TOKENS, len(tokens))
        stops = [stop for stop in range(start + 1, last + 1) if tokens.may_follow_name(stop)]
        for count, stop in enumerate(stops, 1):
            text = tokens.written(start, stop)
            is_exact = self._is_exact_header(text)
            may_be_inexact = count <= MAX_INEXACT_ENDS and any(map(_WORDLIKE.search, tokens.all[start:stop]))
            if not is_exact and not may_be_inexact:
                continue
            if is_number(text) and not self._number_is_header(text):
                yield stop, Reading(score=math.log(EACH_NUMBER), formula=constant(text.replace(",", "")))
            elif is_exact:
                name = self._look_up(text)
                yield from self._with_and_without_pin(name, name.quality, stop)
            elif not self.exact:
                name, quality = self._inexact_name(start, stop)
                yield from self._with_and_without_pin(name, quality, stop)

    def _with_and_without_pin(self, name: Name, quality: float, stop: int) -> Iterator[tuple[int, Reading]]:
        """Yield a name's reading, and another if a bracket follows that may pin a column, as in `rent[2023]`."""
        if not quality:
            return
        yield stop, Reading(score=math.log(quality * EACH_OPERAND), formula="@0", names=(name,))
        closing = None if self.exact else self.tokens.closing(stop)
        if closing is not None:
            pinned = self._look_up(name.text, pin=self.tokens.written(stop + 1, closing).strip('"'))
            score = math.log(max(pinned.quality, UNKNOWN * quality) * EACH_PIN)
            yield closing + 1, Reading(score=score, formula="@0", names=(pinned,))

    def _is_exact_header(self, text: str) -> bool:
        return bool(self.axes.rows.names.exactly(text) or self.axes.columns.names.exactly(text))

    def _number_is_header(self, number: str) -> bool:
        """Return whether a number names a row or column. A year does in a table of years, even one that it lacks."""
        if is_year(number) and any(_has_years_near(axis, int(number)) for axis in (self.axes.rows, self.axes.columns)):
            return True
        if not self.axes.rows.names.exactly(number):
            return False
        is_constant = constant(number) != number
        has_words = any(token.isalpha() for token in self.tokens.all)
        return not (is_constant and has_words)

    def _look_up(self, text: str, pin: str = "", guess: bool = False) -> Name:
        return Name(
            text=f"{text}[{pin}]" if pin else text,
            as_row=_slot(self.axes, text, pin, guess),
            as_column=_slot(self.axes.flipped, text, pin, guess),
        )

    def _inexact_name(self, start: int, stop: int) -> tuple[Name, float]:
        """Return some tokens as one name, and how good that reading is."""
        text = self.tokens.written(start, stop).strip('"\u201c\u201d')
        if signs := self.tokens.signs(start, stop):
            return self._name_with_signs(text, signs)
        name = self._look_up(text)
        if name.quality >= FOUND:
            return name, name.quality
        pinned = max(self._splits(start, stop), key=lambda split: split.quality, default=name)
        if pinned.quality >= FOUND:
            return pinned, 0.8 * pinned.quality
        name = self._look_up(text, guess=True)
        # A guess that swallows a hyphen is worse than two good names round a minus, and better than two poor ones.
        swallowed = re.findall(r"[-/,]|\band\b", text)
        return name, max(name.quality, UNKNOWN) * 0.6 ** len(swallowed)

    def _splits(self, start: int, stop: int) -> Iterator[Name]:
        """Yield each way to read some tokens as a name beside its column: `rent in 2023`, `actual rent`."""
        for middle in range(start + 1, min(stop, start + 12)):
            left = self.tokens.written(start, middle)
            right = _PREPOSITION.sub("", self.tokens.written(middle, stop))
            yield self._look_up(left, pin=right)
            yield self._look_up(right, pin=left)

    def _name_with_signs(self, text: str, signs: list[str]) -> tuple[Name, float]:
        """Return a text that has signs in it as one name, and how good that reading is.

        The signs must be the header's own, or `rent - rent` could be a misspelling of something.
        """
        name = self._look_up(text)
        signs_are_words = all(sign.isalpha() for sign in signs)
        if signs_are_words and name.quality < FOUND:
            name = self._look_up(text, guess=True)
        header_has_signs = self._header_has_signs(name, signs)
        if signs_are_words and name.quality < FOUND:
            return (name, 0.2 * name.quality) if header_has_signs else (Name(text), UNKNOWN**3)
        if header_has_signs or (signs_are_words and name.quality > BUT_FOR_FILLERS):
            return name, name.quality
        return name, 0

    def _header_has_signs(self, name: Name, signs: list[str]) -> bool:
        """Return whether one of the headers that a name fits best has each sign at least as often as the name."""
        for axis, slot in ((self.axes.rows, name.as_row), (self.axes.columns, name.as_column)):
            if slot is None:
                continue
            for place in best(slot.rows)[:20]:
                header = folded(axis.headers[place])
                if all(header.count(sign) >= signs.count(sign) for sign in signs):
                    return True
        return False
