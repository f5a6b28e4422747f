"""Finding the columns that a question refers to, and their order.

They are those that it names: periods newest first, unless it says `from ... to ...` or `compared with`, and other
columns in the order named. If it names too few, the total or the periods before join them.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from nrpd_extras.guided.frozen.axes import Axis, periods_asked
from nrpd_extras.guided.frozen.sketch import Sketch
from nrpd_extras.guided.frozen.vocabulary import is_plain_word
from nrpd_extras.guided.frozen.words import Word, folded, stems, words
from nrpd_utils.core.formulas import Node, is_slot, nodes
from nrpd_utils.core.periods import Mention, without_periods
from nrpd_utils.core.program import AGGREGATES

ASSUMED = 0.9  # The certainty of a column that the question only implies.
GUESSED = 0.5
_LATEST = re.compile(r"\b(?:latest|most recent|newest|(?:last|this|current) (?:year|quarter|month|period)|now)\b")
_THROUGH = re.compile(r"\s*(?:to|through|thru|until|till|-|\u2013)\s*")
_ENDS_IN_FROM = re.compile(r"\bfrom\W+(?:\w+\W+){0,3}$")
_AGAINST = re.compile(r".*\b(?:compared|relative|than|exceed\w*|over|above|minus|less)\b.*")
_BASE_FIRST = re.compile(r"(?:compared (?:to|with)|relative to|against) (?:the )?$")
_COUNTED_OFF = re.compile(r"\b(?:last|past|first|latest) (?:\d+|two|three|four|five|six|ten|twelve)\b")
_YEAR_ON_YEAR = re.compile(
    r"\b(?:year[- ](?:on|over)[- ]year|yoy|a year (?:earlier|before|ago)|(?:prior|previous|last) year)\b"
)
_MONTHS_APART = {"month": 1, "quarter": 3, "half": 6, "year": 12, "day": 13}  # At most, for successive periods.
_CHANGE = re.compile(r"\b(?:chang|gr[eo]w|increas|decreas|declin|ris|rose|f[ae]ll|drop|return)")


class Span(NamedTuple):
    """The characters of a question that name a column."""

    start: int
    stop: int


class _Merit(NamedTuple):
    """How well a question's words single a column out. Merits compare field by field."""

    words_found: int
    is_complete: bool


def unspent_words(question: str, names: Sequence[str]) -> list[Word]:
    """Return the question's words, without its periods and without one mention of each word of the rows' names."""
    to_remove = {stem for name in names for stem in stems(name)}
    left = []
    for word in words(without_periods(folded(question))):
        if word.stem in to_remove:
            to_remove.remove(word.stem)
        else:
            left.append(word)
    return left


def _named_by_words(question: list[Word], axis: Axis, among: set[int]) -> dict[int, Span]:
    """Return the columns that the question's words single out, each with where it is mentioned."""
    hits = {place: found for place, found in axis.hits(question).items() if place in among}
    merits = {
        place: _Merit(words_found=len(found), is_complete=len(found) == len(axis.stems[place]))
        for place, found in hits.items()
    }
    # A word counts for the best column that has it, so `net sales` beats `sales` unless the question has both.
    best_at: dict[int, _Merit] = {}
    for place, found in hits.items():
        for at in found.values():
            best_at[at] = max(best_at.get(at, merits[place]), merits[place])
    repeats = Counter(word.stem for word in question)
    named = {}
    for place, found in hits.items():
        won = [at for at in found.values() if best_at[at] == merits[place]]
        if won:
            named[place] = Span(question[min(won)].start, question[max(won)].stop)
        elif merits[place].is_complete and all(repeats[stem] > 1 for stem in found):
            last = [word for word in question if word.stem in found][-1]
            named[place] = Span(last.start, last.stop)
    return named


class ColumnSearch:
    """A search for the columns that a question refers to. `needed` is how many, or 0 for a whole row.

    `certainty` falls to ASSUMED or GUESSED when the search goes beyond what the question says.
    """

    def __init__(self, question: str, sketch: Sketch, rows: Sequence[int], needed: int) -> None:
        self.text = folded(question)
        self.axis = sketch.axes.columns
        self.formula = sketch.formula
        self.row_names = [sketch.axes.table.name(row) for row in rows]
        self.needed = needed
        self.certainty = 1.0
        self.unspent = unspent_words(question, self.row_names)
        self.plain = set(self.axis.plain)
        is_look_up = len(sketch.slots) == 1 and needed == 1
        self.by_words = _named_by_words(self.unspent, self.axis, set(self.axis.places) if is_look_up else self.plain)

    def columns(self) -> list[int]:
        """Return the columns that the question refers to, in the order in which a formula takes them."""
        named = self._named()
        if not self.needed:
            return self._for_whole_row(named)
        if not named:
            return self._when_none_is_named()
        columns = self._ordered(named)
        if len(columns) < self.needed:
            in_range = self._with_periods_between(named)
            if len(columns) < len(in_range) <= self.needed:
                columns = in_range
        if len(columns) < self.needed:
            return self._when_too_few_are_named(columns)
        if len(columns) > self.needed:
            return self._when_too_many_are_named(columns)
        distinct_mentions = {(span, self.by_words.get(column)) for column, span in named.items()}
        if len(distinct_mentions) < len(named) and not self._are_periods(list(named)):
            self._note_guess()
        return columns

    def _note_guess(self) -> None:
        self.certainty = GUESSED

    def _note_assumption(self) -> None:
        self.certainty = min(self.certainty, ASSUMED)

    def _are_periods(self, columns: Sequence[int]) -> bool:
        return all(column in self.axis.periods for column in columns)

    def _are_distinct_periods(self, columns: Sequence[int]) -> bool:
        return self._are_periods(columns) and len({self.axis.periods[column] for column in columns}) == len(columns)

    def _is_ratio(self) -> bool:
        """Return whether the formula's last step divides a cell by something."""
        return isinstance(self.formula, Node) and self.formula.op == "divide" and is_slot(self.formula.left)

    def _newest_first(self, columns: Sequence[int]) -> list[int]:
        if not self._are_periods(columns):
            return list(columns)
        return sorted(columns, key=lambda column: self.axis.periods[column].end, reverse=True)

    def _series(self, column: int) -> list[int]:
        """Return the columns that differ from this one in their period alone, newest first."""
        axis = self.axis
        grain = axis.periods[column].grain
        alike = [place for place in axis.plain if place in axis.periods and axis.periods[place].grain == grain]
        if not self._are_distinct_periods(alike):
            alike = [place for place in alike if axis.stems[place] == axis.stems[column]]
        return self._newest_first(alike) or [column]

    def _named(self) -> dict[int, Span]:
        """Return the columns that the question names by their periods and, if those are too few, by their words."""
        named: dict[int, Span] = {}
        for mention in periods_asked(self.text, self.axis.day_first):
            for column in self._for_period(mention):
                named.setdefault(column, Span(mention.start, mention.stop))
        if not named:
            named = dict(self.by_words)
        elif len(named) < self.needed:
            named |= {column: span for column, span in self.by_words.items() if column not in self.axis.periods}
        if any(self._is_half_named(column) for column in named if column in self.by_words):
            self._note_guess()
        return named

    def _for_period(self, mention: Mention) -> list[int]:
        """Return the columns of a period. Of several, the question's words choose."""
        axis = self.axis
        found = axis.within(mention.period, finest=not self.needed)
        said = self.text[mention.start : mention.stop]
        is_in_row_name = any(said in folded(name) for name in self.row_names)
        if not found and axis.periods and not is_in_row_name:
            self._note_guess()
            found = axis.around(mention.period.year)
        also_by_words = [column for column in found if column in self.by_words]
        if also_by_words:
            return also_by_words
        if found and self._are_of_another_group(found):
            self._note_guess()
        found = [column for column in found if column in self.plain] or found
        # Of `2023` and `2023 restated`, the question means the first.
        return [column for column in found if not axis.stems[column]] or found

    def _are_of_another_group(self, columns: list[int]) -> bool:
        """Return whether the question names one group, as `actual`, and these columns are another's, as `budget`."""
        names_group = any(column in self.axis.periods for column in self.by_words)
        return names_group and all(self.axis.stems[column] for column in columns)

    def _is_half_named(self, column: int) -> bool:
        """Return whether the question has part of a header beside a word of its own: north america, south america."""
        own = self.axis.stems[column]
        if len(own) == 1 or own <= {word.stem for word in self.unspent}:
            return False
        span = self.by_words[column]
        beside = [word for word in self.unspent if word.stop + 1 == span.start or word.start == span.stop + 1]
        return any(not is_plain_word(word) and not self.axis.names.find(word.text) for word in beside)

    def _ordered(self, named: dict[int, Span]) -> list[int]:
        """Return the named columns newest first, unless the question's wording puts two of them in another order."""
        if len(set(named.values())) == 1:  # One period, and words to tell its columns apart.
            named = {column: self.by_words.get(column, span) for column, span in named.items()}
        columns = sorted(named, key=named.__getitem__)
        if len(columns) != 2:
            return self._newest_first(columns)
        first, second = columns
        before = self.text[: named[first].start]
        between = self.text[named[first].stop : named[second].start]
        if _ENDS_IN_FROM.search(before) and re.search(r"\b(?:to|through|until)\b", between):
            return [second, first]
        if _BASE_FIRST.match(before) and first not in self.axis.periods:
            return [second, first]
        if _AGAINST.fullmatch(between):
            return columns
        if self._is_ratio() and not _CHANGE.search(self.text):
            return columns
        return self._newest_first(columns)

    def _with_periods_between(self, named: dict[int, Span]) -> list[int]:
        """Return the columns with the periods in between, if the question gives a range and not a list."""
        columns = self._newest_first(list(named))
        if not self._are_periods(columns):
            return columns
        newest, oldest = columns[0], columns[-1]
        series = self._series(newest)
        if oldest not in series:
            return columns
        spans = sorted(set(named.values()))
        before = self.text[: spans[0].start]
        if len(spans) == 1 and re.search(r"\bsince\W+$", before):
            return series[: series.index(oldest) + 1]
        if len(spans) == 2 and newest in series:
            between = self.text[spans[0].stop : spans[1].start]
            if _THROUGH.fullmatch(between) or "between" in before:
                return series[series.index(newest) : series.index(oldest) + 1]
        return columns

    def _for_whole_row(self, named: dict[int, Span]) -> list[int]:
        """Return the columns that an aggregate runs over."""
        axis = self.axis
        columns = self._with_periods_between(named) if named else axis.plain
        if _COUNTED_OFF.search(self.text):
            self._note_guess()
            return columns
        if not named and self._total_column_answers():
            return axis.totals  # It may hold more than the parts that are shown.
        has_subtotal = any(axis.stems[column] & {"total", "subtotal", "net", "gross"} for column in columns)
        if self._may_overlap(columns) or (has_subtotal and not named):
            self._note_guess()
        return columns

    def _total_column_answers(self) -> bool:
        """Return whether every aggregate is a sum, in a table that has one column of totals and no periods."""
        only_sums = all(node.op == "table_sum" for node in nodes(self.formula) if node.op in AGGREGATES)
        return only_sums and len(self.axis.totals) == 1 and not self.axis.periods

    def _may_overlap(self, columns: Sequence[int]) -> bool:
        """Return whether at least half of the columns are periods, and yet they are not one series."""
        periods = [self.axis.periods[column] for column in columns if column in self.axis.periods]
        if 2 * len(periods) < len(columns):
            return False
        grains = {period.grain for period in periods}
        return len(grains) > 1 or not self._are_distinct_periods(columns)

    def _when_none_is_named(self) -> list[int]:
        """Return all columns if there are just enough, and otherwise the latest ones or the total."""
        needed = self.needed
        columns = self._newest_first(self.axis.plain)
        is_series = self._are_distinct_periods(columns)
        order_is_clear = needed == 1 or is_series or self._order_is_irrelevant()
        if len(columns) == needed and order_is_clear:
            return columns
        if is_series and _LATEST.search(self.text):
            self._note_assumption()
            return self._series(columns[0])[:needed]
        if needed == 1 and len(self.axis.totals) == 1:
            if any(word.text in ("total", "overall", "altogether", "all") for word in words(self.text)):
                self._note_assumption()
            else:
                self._note_guess()
            return self.axis.totals
        self._note_guess()
        if needed == 2 and self._are_periods(columns) and re.search(r"\b(?:cumulative|return)", self.text):
            return [columns[0], columns[-1]]
        return columns[:needed]

    def _order_is_irrelevant(self) -> bool:
        return all(node.op in ("add", "multiply") or not is_slot(node.right) for node in nodes(self.formula))

    def _when_too_many_are_named(self, columns: list[int]) -> list[int]:
        """Return a guess: the two ends of a run of periods, or else the first columns."""
        self._note_guess()
        if self.needed == 2 and columns[0] in self.axis.periods:
            return [columns[0], columns[-1]]
        return columns[: self.needed]

    def _when_too_few_are_named(self, columns: list[int]) -> list[int]:
        """Return the columns followed by the total, by the periods before, or by the only ones left."""
        axis = self.axis
        self._note_assumption()
        last = columns[-1]
        is_period = last in axis.periods
        total_completes = len(axis.totals) == 1 and self.needed == len(columns) + 1
        if total_completes and (self._is_ratio() or not is_period):
            return [*columns, *axis.totals]
        if is_period and last in self._series(last):
            return self._with_other_periods(columns)
        filled = [*columns, *(column for column in axis.plain if column not in columns)]
        if len(filled) != self.needed:
            self._note_guess()
        return filled[: self.needed]

    def _with_other_periods(self, columns: list[int]) -> list[int]:
        """Return the columns with the newest period after `since`, and otherwise with earlier periods."""
        needed = self.needed
        last = columns[-1]
        series = self._series(last)
        at = series.index(last)
        lacks_end = len(columns) == 1 and needed == 2
        if lacks_end and at > 0 and re.search(r"\b(?:since|from)\b", self.text):
            return [series[0], last]
        if _YEAR_ON_YEAR.search(self.text):
            period = self.axis.periods[last]
            year_before = self.axis.within(period._replace(year=period.year - 1))
            added = [column for column in year_before if column in series][: needed - len(columns)]
        else:
            added = series[at + 1 :][: needed - len(columns)]
            if self._has_gap([last, *added]):
                self._note_guess()
        if len(columns) + len(added) < needed:
            self._note_guess()
            return series[-needed:]
        return [*columns, *added]

    def _has_gap(self, newest_first: Sequence[int]) -> bool:
        """Return whether a period is missing between any two of these."""
        periods = [self.axis.periods[column] for column in newest_first]
        months = [12 * year + month for year, month, _ in (period.end for period in periods)]
        longest = _MONTHS_APART[periods[0].grain]
        return any(later - earlier > longest for later, earlier in pairwise(months))
