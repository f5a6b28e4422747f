"""Selecting a table's facts by their labels and their period.

A `Selection` says which facts are wanted. A `Selector` finds them, and records what it had to assume.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from math import prod
from typing import Any

from nrpd_extras.rule.calculation import Calculation, cell, negated
from nrpd_utils.core.errors import NrpdError, QuestionError
from nrpd_utils.core.numbers import spellings
from nrpd_utils.core.table import UNNAMED
from nrpd_utils.tables.covering import near, within
from nrpd_utils.tables.dimensions import COLUMNS, ROWS
from nrpd_utils.tables.facts import Fact, Facts
from nrpd_utils.tables.nameless import stray_rows
from nrpd_utils.tables.names import BUT_FOR_FILLERS, EXACT, PARTIAL, TIE, Mention, fit_of, needed_stems
from nrpd_utils.tables.periods import Period, merged
from nrpd_utils.tables.units import PAIRED, Unit
from nrpd_utils.tables.words import stems, word_list

ASSUMED = 0.9  # The certainty of what a question only implies.
GUESSED = 0.5  # The certainty of a guess.

Lines = frozenset[int] | None  # The numbers of some rows or of some columns. None stands for all of them.


@dataclass(frozen=True)
class Selection:
    """The facts that have these labels and this period, in these rows and columns if any are given."""

    mentions: tuple[Mention, ...] = ()
    period: Period | None = None
    rows: Lines = None
    columns: Lines = None
    is_total: bool = False  # Whether several facts may be added up.
    is_throughout: bool = False  # Whether all of the period is meant, so that its last balance cannot stand for it.

    def lines(self, axis: int) -> Lines:
        """Return the rows or the columns, whichever `axis` stands for."""
        return self.rows if axis == ROWS else self.columns

    def mentions_of(self, dimension: int) -> list[Mention]:
        """Return the mentions that name labels of one dimension."""
        return [mention for mention in self.mentions if mention.dimension == dimension]

    def plus(self, *mentions: Mention) -> "Selection":
        """Return a copy that also requires these mentions' labels."""
        return replace(self, mentions=(*self.mentions, *mentions))

    def during(self, period: Period | None, *, is_throughout: bool = False) -> "Selection":
        """Return a copy that is for another period."""
        return replace(self, period=period, is_throughout=is_throughout)

    def only_lines(self) -> "Selection":
        """Return a selection of the same rows and columns, with no labels and no period."""
        return Selection(rows=self.rows, columns=self.columns)


def exactly(dimension: int, label: str) -> Mention:
    """Return a mention that fits this label and no other."""
    return Mention(dimension=dimension, fits={label: EXACT}, text=label, said=frozenset(stems(label)))


def are_rivals(a: Mention, b: Mention) -> bool:
    """Return whether two mentions name different labels of one dimension, and not two halves of one label."""
    if a.dimension != b.dimension:
        return False
    shared = a.fits.keys() & b.fits.keys()
    if min(a.fit, b.fit) >= EXACT:
        are_halves = any(fit_of(label, a.said | b.said) > PARTIAL for label in shared)
        if not are_halves:
            return a.labels != b.labels
    return not shared


def rows_of(facts: Iterable[Fact]) -> set[int]:
    """Return the numbers of the rows that these facts are in."""
    return {fact.place[ROWS] for fact in facts}


def columns_of(facts: Iterable[Fact]) -> set[int]:
    """Return the numbers of the columns that these facts are in."""
    return {fact.place[COLUMNS] for fact in facts}


def labels_of(facts: Iterable[Fact], dimension: int) -> list[str]:
    """Return the labels that these facts have in one dimension, each once and in order."""
    return list(dict.fromkeys(fact.labels[dimension] for fact in facts))


def grouped_by_labels(facts: Iterable[Fact]) -> list[list[Fact]]:
    """Return the facts in groups that have the same labels, such as one row's figures for several years."""
    groups = defaultdict(list)
    for fact in facts:
        groups[fact.labels].append(fact)
    return list(groups.values())


def best_labels(labels: list[str], score: Callable[[str], Any]) -> list[str]:
    """Return the labels that share the highest score. With a test for a score, those that pass, or all if none does."""
    scores = [score(label) for label in labels]
    highest = max(scores, default=0)
    return [label for label, own in zip(labels, scores, strict=True) if own == highest]


@dataclass
class Selector:
    """Finds facts in one table for one question, and keeps account of what had to be assumed.

    With `guess`, a doubt only lowers the certainty. With `as_amounts`, a cost that is printed as negative is positive.
    """

    facts: Facts
    guess: bool = False
    as_amounts: bool = False
    said: frozenset[str] = frozenset()  # The stems of the question and the description.
    hints: frozenset[str] = frozenset()  # Those that may choose among labels that no mention has chosen among.
    wants_actual: bool = False
    wants_unit: Unit | None = None
    wants_closing: bool = False
    wants_count: bool = False
    wants_amount: bool = False  # Rather than the percentage beside it.
    pools: bool = False  # Whether rows that nothing tells apart are added up, as they are on each side of a ratio.
    trusted: frozenset[str] = frozenset()  # Mentions that only choose among what a description leaves open.
    notes: dict[str, None] = field(default_factory=dict)
    certainties: dict[str, float] = field(default_factory=dict)
    defaulted: set[int] = field(default_factory=set)  # Dimensions in which a total or all the labels were taken.

    @property
    def certainty(self) -> float:
        """Return the confidence in the answer so far, from 0 to 1."""
        return prod(self.certainties.values(), start=1.0)

    def doubt(self, cause: str, error: type[NrpdError] = QuestionError) -> None:
        """Refuse the question. When guessing, lower the certainty instead and let the caller go on."""
        if not self.guess:
            raise error(cause)
        self.certainties["guess"] = GUESSED

    def assume(self, note: str = "") -> None:
        """Lower the certainty for something that the question only implies, with a note for the user if given."""
        self.certainties["assumed"] = ASSUMED
        if note:
            self.note(note)

    def note(self, text: str) -> None:
        """Add a note for the user, unless it is there already."""
        self.notes[text] = None

    def name(self, fact: Fact) -> str:
        """Return a fact's labels and period as text, without the labels that the whole table shares."""
        dimensions = self.facts.dimensions
        labels = []
        for label, dimension in zip(fact.labels, dimensions, strict=True):
            if not label:
                continue
            if dimension.is_section and not self.facts.is_repeated(fact):
                continue
            if len(dimension.places) > 1 or len(dimensions) < 4:
                labels.append(label)
        period = fact.period
        if period and period.date:
            period = period._replace(months=0)
        name = " ".join([*labels, str(period or "")]).strip()
        return name or self.facts.table.name(fact.place[ROWS])

    def labels_for(self, mentions: Sequence[Mention]) -> list[str]:
        """Return the labels of one dimension that fit all these mentions best."""
        fits = _joint_fits(mentions)
        least = max(fits.values(), default=0) - 3.5 * TIE
        close = [label for label, fit in fits.items() if fit > least]
        # A label that fits less well than `BUT_FOR_FILLERS` must tie with the best. A better one need only come close.
        best = [label for label in close if fits[label] > BUT_FOR_FILLERS or fits[label] > least + 2.5 * TIE]
        if len(best) > 1 and least < PARTIAL:  # The rest of a label may stand elsewhere in the question.
            available = self.said | word_list("fillers")
            return best_labels(best, lambda label: needed_stems(label) <= available)
        return best

    def _lines(self, selection: Selection, axis: int) -> list[int]:
        """Return the rows or the columns that a selection allows and that have its labels."""
        lines = selection.lines(axis)
        for number in {mention.dimension for mention in selection.mentions}:
            dimension = self.facts.dimensions[number]
            if dimension.axis != axis:
                continue
            labels = self.labels_for(selection.mentions_of(number))
            places = frozenset(place for label in labels for place in dimension.places[label])
            lines = places if lines is None else places & lines
        if lines is not None:
            return sorted(lines)
        return self.facts.rows if axis == ROWS else self.facts.columns

    def matching(self, selection: Selection) -> list[Fact]:
        """Return the facts that have a selection's labels, whatever their period."""
        return self.facts.at(self._lines(selection, ROWS), self._lines(selection, COLUMNS))

    def matching_in_period(self, selection: Selection) -> list[Fact]:
        """Return the facts that have a selection's labels and bear on its period, by testing each fact."""
        return within(self.facts, self.matching(selection), selection.period)

    def in_period(self, selection: Selection) -> list[Fact]:
        """Return such facts faster on a long table, by first dropping the rows or columns of distant periods."""
        lines = {axis: self._lines(selection, axis) for axis in (ROWS, COLUMNS)}
        dated_axes = [axis for axis in (ROWS, COLUMNS) if self.facts.period_at[axis]]
        if selection.period and len(dated_axes) == 1:
            (axis,) = dated_axes
            period_at = self.facts.period_at[axis]
            nearby = near(self.facts, set(self.periods_of(selection)), selection.period)
            kept = [line for line in lines[axis] if period_at.get(line) in nearby]
            lines[axis] = kept or lines[axis][:50]
        return within(self.facts, self.facts.at(lines[ROWS], lines[COLUMNS]), selection.period)

    def periods_of(self, selection: Selection) -> list[Period]:
        """Return the periods that the table has for a selection's labels, oldest first."""
        of_rows = {self.facts.period_at[ROWS].get(row) for row in self._lines(selection, ROWS)}
        of_columns = {self.facts.period_at[COLUMNS].get(column) for column in self._lines(selection, COLUMNS)}
        periods = {merged((of_row, of_column)) for of_row in of_rows for of_column in of_columns}
        return sorted(period for period in periods if period)

    def has_any(self, selection: Selection) -> bool:
        """Return whether any cell has a selection's labels."""
        return bool(self._lines(selection, ROWS) and self._lines(selection, COLUMNS))

    def differing(self, facts: Sequence[Fact]) -> list[int]:
        """Return the numbers of the dimensions in which these facts have different labels."""
        numbers = range(len(self.facts.dimensions))
        return [number for number in numbers if any(fact.labels[number] != facts[0].labels[number] for fact in facts)]

    def likeness(self, fact: Fact, dimensions: Sequence[int] = (-1,)) -> tuple[bool, int]:
        """Return a sort key for guesses: whether a fact has a number, then how many words of its labels were said."""
        own = set(stems(" ".join(fact.labels[number] for number in dimensions)))
        return fact.number is not None, len(own & self.said)

    def cells(self, facts: Iterable[Fact]) -> list[Calculation]:
        """Return a calculation for each fact that reads its cell. A cell that may be misread is a doubt."""
        return [self._cell(fact) for fact in facts]

    def _cell(self, fact: Fact) -> Calculation:
        self._check_cell(fact)
        if self.as_amounts and self.facts.is_negative_cost(fact):
            self.note("A cost that is printed as negative was taken as an amount.")
            return negated(cell(fact))
        if fact.number:
            return cell(fact)
        row, column = fact.place
        numbers_among_words = spellings(self.facts.table.rows[row][column])
        return cell(fact._replace(number=next(iter(numbers_among_words), None)))

    def _check_cell(self, fact: Fact) -> None:
        """Doubt a cell with no number, one in a row with no name, and one whose second figure is asked for."""
        table = self.facts.table
        row, column = fact.place
        if fact.number is None:
            text = table.rows[row][column]
            holds = f"holds {text!r}, which is not a number" if any(map(str.isalnum, text)) else "is empty"
            self.doubt(
                f"The cell for {table.name(row)!r} and {table.rows[0][column]!r} {holds}. If it means zero, write 0."
            )
        if row in stray_rows(self.facts) and self.said.isdisjoint(stems(UNNAMED)):
            above = table.name(row - 1)
            self.doubt(f"The row below {above!r} has no name, and was not found to be a sum of others. Name it.")
        pair = PAIRED.search(" ".join(fact.labels))
        if pair and not self.said.isdisjoint(stems(pair[1])):
            self.doubt(f"Of a cell that holds {pair[0]!r}, only the first figure is read. Give each a column.")


def _joint_fits(mentions: Sequence[Mention]) -> dict[str, float]:
    """Return the labels that all these mentions fit, each with how well their words fit it together."""
    first, *others = mentions
    if not others:
        return first.fits
    said = first.said.union(*(other.said for other in others))
    shared = [label for label in first.fits if all(label in other.fits for other in others)]
    return {label: max(fit_of(label, said), PARTIAL) for label in shared}
