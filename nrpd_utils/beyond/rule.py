"""Method `rule`: rows from the description, columns from the question's words, and no training.

The columns in play are those that the question names: periods newest first, unless it says `from ... to ...` or
`compared with`. A row that is set against itself takes the next column in play, so `[ a - a ] / a` is newer less older,
over older. Where it has to guess, it notes a doubt: `ask` refuses then, and the test sets score the guess.
"""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import prod

from nrpd_utils.beyond.axes import Axis, periods_asked
from nrpd_utils.beyond.names import FOUND, PARTIAL, TIE, Word, best, content, folded, listed, words
from nrpd_utils.beyond.sketch import Sketch, is_slot, replaced, slot_number, terms, whole_slots
from nrpd_utils.beyond.vocabulary import is_plain_word
from nrpd_utils.core.numbers import spellings
from nrpd_utils.core.periods import without_periods
from nrpd_utils.core.program import AGGREGATES, Program
from nrpd_utils.data.synthesis.formulas import Formula, Node, nodes

ASSUMED, GUESSED = 0.9, 0.5  # The certainty of a column that the question only implies, and of one that is a guess.
_LATEST = re.compile(r"\b(?:latest|most recent|newest|(?:last|this|current) (?:year|quarter|month|period)|now)\b")
_SPAN = re.compile(r"\s*(?:to|through|thru|until|till|-|\u2013)\s*")
_AGAINST = re.compile(r".*\b(?:compared|relative|than|exceed\w*|over|above|minus|less)\b.*")
_YEAR_ON_YEAR = re.compile(
    r"\b(?:year[- ](?:on|over)[- ]year|yoy|a year (?:earlier|before|ago)|(?:prior|previous|last) year)\b"
)
_MONTHS_APART = {"month": 1, "quarter": 3, "half": 6, "year": 12, "day": 13}  # At most, for successive periods.
_CHANGE = re.compile(r"\b(?:chang|gr[eo]w|increas|decreas|declin|ris|rose|f[ae]ll|drop|return)")


@dataclass(frozen=True)
class Choice:
    """For each slot its row, and its column or (for a whole row) its columns."""

    rows: tuple[int, ...]
    columns: tuple[tuple[int, ...], ...]
    certainty: float
    row_doubts: tuple[str, ...]
    column_doubts: tuple[str, ...]


def offsets(formula: Formula, rows: Sequence[Hashable]) -> list[int]:
    """Which of the columns in play each slot takes, given the row of each."""
    taken = [0] * len(rows)

    def shape(part: Formula) -> Formula:
        return replaced(part, lambda k: f"row {rows[k]}")

    def place(part: Formula, offset: int) -> None:
        if isinstance(part, str):
            if is_slot(part):
                taken[slot_number(part)] = offset
        elif part.op == "add":
            seen: Counter[Formula] = Counter()
            for term in terms(part):
                place(term, offset + seen[shape(term)])
                seen[shape(term)] += 1
        else:
            left, right = shape(part.left), shape(part.right)
            is_base = isinstance(left, Node) and left.op == "subtract" and left.left == left.right == right
            place(part.left, offset)
            place(part.right, offset + (left == right or is_base))

    place(formula, 0)
    return taken


def _row(slot_rows: dict[int, float], name: str, question: str, axis: Axis) -> tuple[int, str]:
    """The row that a name means. The question may settle a tie."""
    tied = best(slot_rows)
    if (
        tied and FOUND <= slot_rows[tied[0]] < PARTIAL + TIE
    ):  # `assets` is as much `non-current assets` as `current assets`.
        own = {word.stem for word in content(name)}
        holders = (
            row for row in axis.find(name, guess=True) if own <= {word.stem for word in content(axis.headers[row])}
        )
        tied = list(dict.fromkeys([*tied, *filter(axis.holds_numbers, holders)]))
    if len(tied) < 2:
        return (tied or axis.places[-1:] or [0])[0], ""
    asked = {word.stem for word in content(question)}
    shared = {row: len(asked & {word.stem for word in content(axis.headers[row])}) for row in tied}
    tied = [row for row in tied if shared[row] == max(shared.values())]
    headers = [axis.headers[row] for row in tied]
    if len(set(headers)) < len(headers):
        return tied[
            0
        ], f"{len(tied)} rows are called {headers[0]!r}. Choosing among rows is a filter, which is not supported."
    return tied[0], f"{name!r} could be {listed(headers)}. Give more of the name." * (len(tied) > 1)


def unspent_words(question: str, names: Sequence[str]) -> list[Word]:
    """The question's words, but for its periods and one mention of each word of the rows' names."""
    spent, left = {word.stem for name in names for word in content(name)}, []
    for word in words(without_periods(folded(question))):
        if word.stem in spent:
            spent.remove(word.stem)
        else:
            left.append(word)
    return left


def _by_words(question: list[Word], axis: Axis, among: Sequence[int]) -> dict[int, tuple[int, int]]:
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


class _Columns:
    """Choosing the columns in play. `needed` is 0 for a whole row."""

    def __init__(self, question: str, sketch: Sketch, names: Sequence[str], needed: int) -> None:
        self.text, self.axis, self.needed, self.formula = folded(question), sketch.axes.columns, needed, sketch.formula
        self.names, self.doubt, self.certainty = names, "", 1.0
        self.unspent = unspent_words(question, names)
        is_look_up = len(sketch.slots) == 1 and needed == 1
        self.worded = _by_words(self.unspent, self.axis, self.axis.places if is_look_up else self.axis.plain)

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
                same_year = [p for p, period in axis.periods.items() if period.year == mention.period.year > 0]
                found = self.guess(same_year, f"None of {self._shown(list(axis.periods))} is for {said!r}.")
            if found and not self.worded.keys() & found and self._words_rule_out(found):
                self.guess(found, f"The question fits {self._shown(list(self.worded))}, and none is for {said!r}.")
            found = [p for p in found if p in self.worded] or [p for p in found if p in axis.plain] or found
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
            is_ratio = isinstance(self.formula, Node) and self.formula.op == "divide" and is_slot(self.formula.left)
            if _AGAINST.fullmatch(between) or (is_ratio and not _CHANGE.search(self.text)):
                return columns
        return self.newest_first(columns)

    def _span(self, named: dict[int, tuple[int, int]]) -> list[int]:
        """With the periods in between, if the question gives two ends and not a list."""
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


def choose(question: str, sketch: Sketch) -> Choice:
    """The cells that the rule takes."""
    axes, slots, wholes = sketch.axes, sketch.slots, whole_slots(sketch.formula)
    rows, row_doubts = zip(*(_row(slot.rows, slot.name, question, axes.rows) for slot in slots), strict=True)
    names, pins = [axes.table.name(row) for row in rows], [best(slot.columns) for slot in slots]
    free = [k for k, whole in enumerate(wholes) if not whole and not pins[k]]
    taken = offsets(sketch.formula, [row if k in free else f"slot {k}" for k, row in enumerate(rows)])
    doubts = [
        f"{slot.pin!r} could be {listed(axes.columns.headers[c] for c in pin)}. Give more of the name."
        for slot, pin, whole in zip(slots, pins, wholes, strict=True)
        if len(pin) > 1 and not whole
    ]
    certainty = prod({slot.name: max(slot.rows.values(), default=0.1) for slot in slots}.values())
    played: dict[bool, list[int]] = {}
    for whole in {whole for whole, pin in zip(wholes, pins, strict=True) if not pin}:
        # Beside a cell, as in `rent / sum of rent`, the period that the question names is the cell's.
        asked = "" if whole and free else question
        chooser = _Columns(asked, sketch, names, 0 if whole else max(taken[k] for k in free) + 1)
        played[whole] = chooser.in_play() or [0]
        doubts.append(chooser.doubt)
        certainty *= chooser.certainty

    def columns(k: int) -> tuple[int, ...]:
        if wholes[k]:
            return tuple(sorted(pins[k] or played[True]))
        return (pins[k][0] if pins[k] else played[False][min(taken[k], len(played[False]) - 1)],)

    chosen = tuple(map(columns, range(len(slots))))
    return Choice(rows, chosen, certainty, tuple(filter(None, row_doubts)), tuple(filter(None, doubts)))


def best_guess(question: str, sketch: Sketch) -> tuple[Program, float]:
    """A program and its certainty, whatever the doubts. An empty cell counts as 0."""
    choice, table, operands = choose(question, sketch), sketch.axes.table, []
    for row, columns, whole in zip(choice.rows, choice.columns, whole_slots(sketch.formula), strict=True):
        operands.append(table.name(row) if whole else [*spellings(table.rows[row][columns[0]]), "0"][0])
    return sketch.program(operands), choice.certainty
