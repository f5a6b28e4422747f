"""Finding the columns that a question refers to, and their order.

They are those that it names: periods newest first, unless it says `from ... to ...` or `compared with`, and other
columns in the order named. If it names too few, the total or the periods before join them.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from nrpd_extras.guided.frozen.axes import Axis, periods_asked
from nrpd_extras.guided.frozen.names import Word, content, folded, listed, words
from nrpd_extras.guided.frozen.sketch import Sketch
from nrpd_extras.guided.frozen.vocabulary import is_plain_word
from nrpd_utils.core.formulas import Node, is_slot, nodes
from nrpd_utils.core.periods import without_periods
from nrpd_utils.core.program import AGGREGATES

ASSUMED, GUESSED = 0.9, 0.5  # The certainty of a column that the question only implies, and of one that is a guess.
_LATEST = re.compile(r"\b(?:latest|most recent|newest|(?:last|this|current) (?:year|quarter|month|period)|now)\b")
_SPAN = re.compile(r"\s*(?:to|through|thru|until|till|-|\u2013)\s*")
_AGAINST = re.compile(r".*\b(?:compared|relative|than|exceed\w*|over|above|minus|less)\b.*")
_BASE_FIRST = re.compile(r"(?:compared (?:to|with)|relative to|against) (?:the )?$")
_YEAR_ON_YEAR = re.compile(
    r"\b(?:year[- ](?:on|over)[- ]year|yoy|a year (?:earlier|before|ago)|(?:prior|previous|last) year)\b"
)
_MONTHS_APART = {"month": 1, "quarter": 3, "half": 6, "year": 12, "day": 13}  # At most, for successive periods.
_CHANGE = re.compile(r"\b(?:chang|gr[eo]w|increas|decreas|declin|ris|rose|f[ae]ll|drop|return)")


def unspent_words(question: str, names: Sequence[str]) -> list[Word]:
    """The question's words, but for its periods and one mention of each word of the rows' names."""
    spent, left = {word.stem for name in names for word in content(name)}, []
    for word in words(without_periods(folded(question))):
        if word.stem in spent:
            spent.remove(word.stem)
        else:
            left.append(word)
    return left


def _by_words(question: list[Word], axis: Axis, among: set[int]) -> dict[int, tuple[int, int]]:
    """The columns that the question's words single out, each with where it is mentioned."""
    hits = {p: found for p, found in axis.hits(question).items() if p in among}

    def merit(place: int) -> tuple[int, bool]:
        return len(hits[place]), len(hits[place]) == len(axis.stems[place])

    # `net sales` beats `sales` unless the question has both.
    strongest: dict[int, tuple[int, bool]] = {}
    for place, found in hits.items():
        strongest |= {at: max(strongest.get(at, (0, False)), merit(place)) for at in found.values()}
    repeats = Counter(word.stem for word in question)
    named = {}
    for place, found in hits.items():
        if own := [at for at in found.values() if strongest[at] == merit(place)]:
            named[place] = question[min(own)].start, question[max(own)].stop
        elif merit(place)[1] and all(repeats[s] > 1 for s in found):
            last = [word for word in question if word.stem in found][-1]
            named[place] = last.start, last.stop
    return named


class Columns:
    """A search for the columns that a question refers to. `needed` is how many, or 0 for a whole row."""

    def __init__(self, question: str, sketch: Sketch, names: Sequence[str], needed: int) -> None:
        self.text, self.axis, self.needed, self.formula = folded(question), sketch.axes.columns, needed, sketch.formula
        self.names, self.doubt, self.certainty = names, "", 1.0
        self.unspent = unspent_words(question, names)
        is_look_up = len(sketch.slots) == 1 and needed == 1
        self.plain = set(self.axis.plain)
        self.worded = _by_words(self.unspent, self.axis, set(self.axis.places) if is_look_up else self.plain)

    def guess(self, columns: list[int], cause: str) -> list[int]:
        self.doubt, self.certainty = self.doubt or cause, GUESSED
        return columns

    def _shown(self, columns: Sequence[int]) -> str:
        return listed(self.axis.headers[column] for column in sorted(columns))

    def newest_first(self, columns: Sequence[int]) -> list[int]:
        periods = self.axis.periods
        if not all(column in periods for column in columns):
            return list(columns)
        return sorted(columns, key=lambda column: periods[column].end, reverse=True)

    def _series(self, column: int) -> list[int]:
        """The columns that differ from this one in their period alone, newest first."""
        axis, grain = self.axis, self.axis.periods[column].grain
        alike = [p for p in axis.plain if p in axis.periods and axis.periods[p].grain == grain]
        same_words = [p for p in alike if axis.stems[p] == axis.stems[column]]
        one_each = len({axis.periods[p] for p in alike}) == len(alike)
        return self.newest_first(alike if one_each else same_words) or [column]

    def _words_rule_out(self, columns: list[int]) -> bool:
        """Whether the question names one group, as `actual`, and these columns are all another's, as `budget`."""
        named = [p for p in self.worded if p in self.axis.periods]
        return bool(named) and all(self.axis.stems[column] for column in columns)

    def _half_named(self, column: int) -> bool:
        """Whether the question has only part of a header, beside a word of its own: north america, south america."""
        (start, stop), axis = self.worded[column], self.axis
        if axis.stems[column] <= {word.stem for word in self.unspent} or len(axis.stems[column]) == 1:
            return False
        beside = (word for word in self.unspent if word.stop + 1 == start or word.start == stop + 1)
        return any(not is_plain_word(word) and not axis.names.find(word.text) for word in beside)

    def _by_period(self) -> dict[int, tuple[int, int]]:
        axis, named = self.axis, dict[int, tuple[int, int]]()
        for mention in periods_asked(self.text, axis.day_first):
            found, said = axis.within(mention.period, finest=not self.needed), self.text[mention.start : mention.stop]
            if not found and axis.periods and not any(said in folded(name) for name in self.names):
                found = self.guess(
                    axis.around(mention.period.year), f"None of {self._shown(list(axis.periods))} is for {said!r}."
                )
            if found and not self.worded.keys() & found and self._words_rule_out(found):
                self.guess(found, f"The question fits {self._shown(list(self.worded))}, and none is for {said!r}.")
            found = [p for p in found if p in self.worded] or [p for p in found if p in self.plain] or found
            if not self.worded.keys() & found:  # Of `2023` and `2023 restated`, the first.
                found = [p for p in found if not axis.stems[p]] or found
            named |= {p: named.get(p, (mention.start, mention.stop)) for p in found}
        return named

    def _ordered(self, named: dict[int, tuple[int, int]]) -> list[int]:
        if len(set(named.values())) == 1:  # One period, and words to tell its columns apart.
            named = {column: self.worded.get(column, where) for column, where in named.items()}
        columns = sorted(named, key=named.__getitem__)
        if len(columns) == 2:
            (start, stop), (next_start, _) = named[columns[0]], named[columns[1]]
            before, between = self.text[:start], self.text[stop:next_start]
            if re.search(r"\bfrom\W+(?:\w+\W+){0,3}$", before) and re.search(r"\b(?:to|through|until)\b", between):
                return columns[::-1]
            if _BASE_FIRST.match(before) and columns[0] not in self.axis.periods:
                return columns[::-1]
            is_ratio = isinstance(self.formula, Node) and self.formula.op == "divide" and is_slot(self.formula.left)
            if _AGAINST.fullmatch(between) or (is_ratio and not _CHANGE.search(self.text)):
                return columns
        return self.newest_first(columns)

    def _span(self, named: dict[int, tuple[int, int]]) -> list[int]:
        """Return the columns with the periods in between, if the question gives two ends and not a list."""
        columns, places = self.newest_first(list(named)), sorted(set(named.values()))
        if not all(column in self.axis.periods for column in columns):
            return columns
        series = self._series(columns[0])
        if len(places) == 1 and columns[-1] in series and re.search(r"\bsince\W+$", self.text[: places[0][0]]):
            return series[: series.index(columns[-1]) + 1]
        if len(places) != 2 or not {columns[0], columns[-1]} <= set(series):
            return columns
        is_span = _SPAN.fullmatch(self.text[places[0][1] : places[1][0]]) or "between" in self.text[: places[0][0]]
        return series[series.index(columns[0]) : series.index(columns[-1]) + 1] if is_span else columns

    def _whole(self, named: dict[int, tuple[int, int]]) -> list[int]:
        axis = self.axis
        columns = self._span(named) if named else axis.plain
        if recent := re.search(r"\b(?:last|past|first|latest) (?:\d+|two|three|four|five|six|ten|twelve)\b", self.text):
            return self.guess(columns, f"Counting off the {recent[0]!r} is not supported. Name the periods.")
        only_sums = all(node.op == "table_sum" for node in nodes(self.formula) if node.op in AGGREGATES)
        if only_sums and not named and len(axis.totals) == 1 and not axis.periods:
            return axis.totals  # It may hold more than the parts that are shown.
        dated = [axis.periods[column] for column in columns if column in axis.periods]
        mixed = len({period.grain for period in dated}) > 1 or len(set(dated)) < len(columns)
        if mixed and 2 * len(dated) >= len(columns):
            return self.guess(columns, f"{self._shown(columns)} overlap or are of several kinds. Say which to use.")
        if subtotals := [c for c in columns if not named and axis.stems[c] & {"total", "subtotal", "net", "gross"}]:
            return self.guess(columns, f"{self._shown(subtotals)} may already include others. Say which to use.")
        return columns

    def _unnamed(self) -> list[int]:
        axis, needed = self.axis, self.needed
        columns = self.newest_first(axis.plain)
        dated = all(column in axis.periods for column in columns)
        in_any_order = all(node.op in ("add", "multiply") or not is_slot(node.right) for node in nodes(self.formula))
        distinct = dated and len({axis.periods[column] for column in columns}) == len(columns)
        if len(columns) == needed and (needed == 1 or distinct or in_any_order):
            return columns
        if distinct and _LATEST.search(self.text):
            self.certainty = min(self.certainty, ASSUMED)
            return self._series(columns[0])[:needed]
        wanted = "one" if needed == 1 else "them"
        cause = f"The question does not say which of {self._shown(columns)} it means. Name {wanted}."
        if needed == 1 and len(axis.totals) == 1:
            self.certainty = min(self.certainty, ASSUMED)
            says_total = any(word.text in ("total", "overall", "altogether", "all") for word in words(self.text))
            return axis.totals if says_total else self.guess(axis.totals, cause)
        if needed == 2 and dated and re.search(r"\b(?:cumulative|return)", self.text):
            columns = [columns[0], columns[-1]]
        return self.guess(columns[:needed], cause)

    def _filled(self, columns: list[int]) -> list[int]:
        """More columns than the question names: the total, the periods before, or the only ones left."""
        axis, needed, last = self.axis, self.needed, columns[-1]
        self.certainty = min(self.certainty, ASSUMED)
        is_share = isinstance(self.formula, Node) and self.formula.op == "divide" and is_slot(self.formula.left)
        if len(axis.totals) == 1 and needed == len(columns) + 1 and (is_share or last not in axis.periods):
            return [*columns, *axis.totals]
        if last in axis.periods and last in (series := self._series(last)):
            at = series.index(last)
            if len(columns) == 1 and needed == 2 and at and re.search(r"\b(?:since|from)\b", self.text):
                return [series[0], last]
            filled = [*columns, *series[at + 1 :]][:needed]
            ends = [axis.periods[column].end for column in filled[len(columns) - 1 :]]
            longest = _MONTHS_APART[axis.periods[last].grain]
            gaps = any(12 * (a[0] - b[0]) + a[1] - b[1] > longest for a, b in pairwise(ends))
            if _YEAR_ON_YEAR.search(self.text):
                year_before = axis.within(axis.periods[last]._replace(year=axis.periods[last].year - 1))
                filled, gaps = [*columns, *(column for column in year_before if column in series)][:needed], False
            if len(filled) == needed and not gaps:
                return filled
            filled = filled if len(filled) == needed else series[-needed:]
            return self.guess(filled, f"That needs the period before {axis.headers[last]!r}, which the table lacks.")
        others = [column for column in axis.plain if column not in columns]
        if len(columns) + len(others) == needed:
            return [*columns, *others]
        cause = f"That needs {needed} of {self._shown(axis.plain)}, and the question names {len(columns)}."
        return self.guess([*columns, *others][:needed], cause)

    def in_play(self) -> list[int]:
        named = self._by_period()
        if len(named) < max(1, self.needed):
            undated = {p: where for p, where in self.worded.items() if p not in self.axis.periods}
            named |= undated if named else self.worded
        if halves := [column for column in named if column in self.worded and self._half_named(column)]:
            self.guess(halves, f"The question has only part of {self._shown(halves)}. Name it in full.")
        if not self.needed:
            return self._whole(named)
        if not named:
            return self._unnamed()
        columns = self._ordered(named)
        if len(columns) < self.needed and len(span := self._span(named)) <= self.needed:
            columns = span if len(span) > len(columns) else columns
        if len(columns) < self.needed:
            return self._filled(columns)
        if len(columns) > self.needed:
            cause = (
                f"The question fits {self._shown(columns)}, and the calculation takes {self.needed}. Pin cells: a[b]."
            )
            ends = [columns[0], columns[-1]] if self.needed == 2 and columns[0] in self.axis.periods else columns
            return self.guess(ends[: self.needed], cause)
        if len({(where, self.worded.get(column)) for column, where in named.items()}) < len(named) and not all(
            column in self.axis.periods for column in named
        ):
            return self.guess(columns, f"The question does not tell {self._shown(columns)} apart. Pin cells: a[b].")
        return columns
