"""The check that every aggregate passes: no figure that its selection holds is left out without a reason.

However the cells were chosen, each one that was not read must be outside the period, be ruled out by the question,
or be a summary or another version of those that were. Otherwise the question is refused.
"""

from collections import defaultdict
from collections.abc import Iterable, Set
from dataclasses import replace
from functools import cached_property
from statistics import fmean

from nrpd_extras.rule.selection import Selection, Selector, columns_of, labels_of, rows_of
from nrpd_utils.tables.dimensions import COLUMNS, ROWS
from nrpd_utils.tables.entries import is_plain_total, own_stems
from nrpd_utils.tables.facts import Fact, Facts
from nrpd_utils.tables.names import Mention
from nrpd_utils.tables.periods import Period
from nrpd_utils.tables.sums import is_borne_out, is_result
from nrpd_utils.tables.words import has, has_word, stems, word_list


def check_complete(
    selector: Selector, selection: Selection, read: Iterable[Fact], excluded: Set[str] = frozenset()
) -> None:
    """Refuse an aggregate of the facts that were `read` if it leaves out others that the selection holds.

    `excluded` are the labels that the question itself leaves out.
    """
    mentions = tuple(mention for mention in selection.mentions if not _names_all_records(selector.facts, mention))
    aggregate = _Aggregate(selector, replace(selection, mentions=mentions), list(read))
    for fact in aggregate.left_out:
        if excluded.isdisjoint(fact.labels) and not aggregate.may_leave_out(fact):
            selector.doubt(_cause(selector, fact))
            return
    if selector.as_amounts and aggregate.mixes_signs():
        selector.doubt("Some of the figures are costs that are printed as negative, and some are not. Say which.")


def _names_all_records(table: Facts, mention: Mention) -> bool:
    """Return whether a mention is of a bare `Total` among records, which asks for all of them and not for one row."""
    dimension = table.dimensions[mention.dimension]
    if not dimension.is_of_records:
        return False
    return all(dimension.role(label) == "total" and not own_stems(label, table.dimensions) for label in mention.labels)


def _cause(selector: Selector, fact: Fact) -> str:
    """Return the refusal for a fact that would be left out."""
    name = selector.name(fact)
    if fact.role != "part":
        return (
            f"{name!r} is named like a total or a summary, and its figures are not those of one. "
            "Rename it, or name the cells."
        )
    if selector.facts.periods and not (fact.period and fact.period.year):
        return f"{name!r} has no full date, so it is not plain whether it counts. Give it one, or name the cells."
    return f"It is not plain whether {name!r} counts, and it would be left out. Name the cells."


def _is_summary(table: Facts, fact: Fact) -> bool:
    """Return whether a fact is a total or a derived figure by more than a word in the name of its row."""
    for dimension, label in zip(table.dimensions, fact.labels, strict=True):
        role = dimension.role(label)
        if role == "part":
            continue
        if dimension.axis == COLUMNS or dimension.is_section or label in dimension.roles:
            return True
        if role == "derived" and not dimension.is_of_records:
            return True
        if role == "total" and not _is_entry(table, fact) and is_plain_total(label, table.dimensions, table.title):
            return True
        if is_borne_out(table.table.rows, fact.row, role):
            return True
    return False


def _is_entry(table: Facts, fact: Fact) -> bool:
    """Return whether a row has a day in a ledger, so that it may be a payment to a firm called Total."""
    return table.has_running_balances and fact.period is not None


def _is_grand_total(table: Facts, fact: Fact) -> bool:
    """Return whether a fact's row stands for others whatever their figures, as `Total` does and `East total` not."""
    if not any(fact.labels[:-1]):
        return fact.row not in table.period_at[ROWS]
    for dimension, label in zip(table.dimensions, fact.labels, strict=True):
        if dimension.axis == COLUMNS or dimension.role(label) != "total":
            continue
        if not dimension.is_of_records:
            return _is_summary(table, fact)
        if not _is_entry(table, fact) and not own_stems(label, table.dimensions, table.title):
            return True
    return False


def _repeats(fact: Fact, same_item: list[Fact]) -> bool:
    """Return whether a dated fact only says again what others of its item do, over a longer or a shorter time."""
    if any(other.labels == fact.labels for other in same_item):
        return fact.period not in {other.period for other in same_item}
    # Such as a thirteenth month, which may be the year's average or more of the year.
    whole = fact.period
    inside = [other.number or "" for other in same_item if whole and other.period and whole.holds(other.period)]
    return any(is_result(fact.number or "0", inside, statistic) for statistic in (sum, fmean))


def _overlap(a: Period, b: Period) -> bool:
    if a.date and b.date and not (a.months and b.months):
        return a.date == b.date or (a.months > 0 and a.holds(b))
    return a.start < b.end and b.start < a.end


class _Aggregate:
    """The facts that an aggregate reads, beside the selection that it is meant to cover."""

    def __init__(self, selector: Selector, selection: Selection, read: list[Fact]) -> None:
        self.selector = selector
        self.table = selector.facts
        self.selection = selection
        self.read = read

    @cached_property
    def left_out(self) -> list[Fact]:
        """Return the selection's unread figures in the columns that were read, and those beside a run of periods."""
        columns = frozenset(columns_of(self.read))
        facts = self.selector.matching(replace(self.selection, columns=columns, rows=self._rows_not_ruled_out()))
        if len(columns) > 1 and self.table.dimensions[-1].is_time:
            beside = self.selector.matching(replace(self.selection, rows=frozenset(rows_of(self.read))))
            facts += [fact for fact in beside if fact.column not in self.table.period_at[COLUMNS]]
        places = {fact.place for fact in self.read}
        return [fact for fact in facts if fact.number and fact.place not in places]

    def _rows_not_ruled_out(self) -> frozenset[int]:
        """Return the selection's rows without those of other periods, so that a long table's facts are not all made."""
        rows = self.table.rows if self.selection.rows is None else self.selection.rows
        period_at = {} if self.table.period_at[COLUMNS] else self.table.period_at[ROWS]
        outside = set(filter(self._is_outside, set(period_at.values())))
        return frozenset(row for row in rows if period_at.get(row) not in outside)

    def may_leave_out(self, fact: Fact) -> bool:
        """Return whether there is a reason to leave out a fact."""
        return (
            self._is_outside(fact.period)
            or self._is_another_measure(fact)
            or self._is_in_read_total(fact)
            or self._is_same_item_otherwise_dated(fact)
            or _is_summary(self.table, fact)
        )

    def mixes_signs(self) -> bool:
        """Return whether costs that were made positive are put together with figures of other rows that were not."""
        made_positive = {self.table.is_negative_cost(fact) for fact in self.read if fact.value}
        return len(made_positive) > 1 and len(rows_of(self.read)) > 1

    def _is_outside(self, period: Period | None) -> bool:
        """Return whether a period is known to lie outside the selection's."""
        asked = self.selection.period
        if asked is None or period is None or period in self._periods:
            return False
        if asked.year and not period.year:
            period = period.in_year(asked.year)
        return not _overlap(period, asked) and not asked.covers(period)

    @cached_property
    def _periods(self) -> set[Period | None]:
        return {fact.period for fact in self.read}

    @cached_property
    def _labels(self) -> list[set[str]]:
        """Return the labels that were read in each dimension."""
        return [set(labels_of(self.read, number)) for number in range(len(self.table.dimensions))]

    def _is_another_measure(self, fact: Fact) -> bool:
        """Return whether the question's words, a unit or a version such as a budget set a fact apart."""
        if (fact.unit.kind == "%") != (self.read[0].unit.kind == "%"):
            return True
        for number, label in enumerate(fact.labels):
            if label in self._labels[number]:
                continue
            if self.selection.mentions_of(number) or self._hinted[number].difference(stems(label)):
                return True
            is_version = has(label, "plans") or has(label, "restated")
            if is_version and not self.table.dimensions[number].is_of_records:
                return True
        return False

    @cached_property
    def _hinted(self) -> list[frozenset[str]]:
        """Return for each dimension the question's words, other than `total`, that all the read labels have."""
        hints = self.selector.hints - word_list("totals")
        return [hints.intersection(*map(stems, labels)) for labels in self._labels]

    def _is_in_read_total(self, fact: Fact) -> bool:
        """Return whether a total was read in place of the fact's row."""
        if fact.role == "derived":
            return False
        for kept, totals in self._grand_totals.items():
            if (fact.column, *(fact.labels[number] for number in kept)) in totals:
                return True
        return fact.column in self._columns_that_add_up

    @cached_property
    def _grand_totals(self) -> dict[tuple[int, ...], set[tuple[int | str, ...]]]:
        """Return the column and the other keys of each such total that was read, under those keys' dimensions."""
        keys = [(at, its) for at, its in enumerate(self.table.dimensions) if its.axis == ROWS and not its.is_section]
        totals: dict[tuple[int, ...], set[tuple[int | str, ...]]] = defaultdict(set)
        for fact in self.read:
            if _is_grand_total(self.table, fact):
                kept = tuple(at for at, its in keys if fact.labels[at] and its.role(fact.labels[at]) == "part")
                totals[kept].add((fact.column, *(fact.labels[at] for at in kept)))
        return totals

    @cached_property
    def _columns_that_add_up(self) -> set[int]:
        return set(filter(self._adds_up, columns_of(self.read)))

    def _adds_up(self, column: int) -> bool:
        """Return whether totals were read in a column, and the rows that were left out add up to them."""
        read = [fact for fact in self.read if fact.column == column]
        if all(fact.role == "part" for fact in read):
            return False
        inside = [fact for fact in self.left_out if fact.column == column and not self._is_outside(fact.period)]
        parts = [fact.number or "" for fact in inside if fact.role == "part"]
        return is_result(f"{sum(fact.value for fact in read):.12g}", parts)

    def _is_same_item_otherwise_dated(self, fact: Fact) -> bool:
        """Return whether a fact is of an item that was read for the whole period, as a year is beside its quarters."""
        same_item = self._by_item.get(self._item(fact), [])
        if not same_item:
            return False
        if self.table.nature(fact) == "balance" and fact.period:
            # Only the last is read. Beside `Cash`, a ledger's `Amount` may be a balance or a payment.
            return not (self.table.is_ledger and has_word(fact.labels[-1], "entries"))
        if self.table.is_ledger:
            return False
        asked = self.selection.period
        if fact.period is None:
            return asked is not None
        if asked and not asked.holds(fact.period):
            return True
        return _repeats(fact, same_item)

    def _item(self, fact: Fact) -> tuple[str, ...]:
        """Return a fact's labels other than what is left of those that held its period."""
        return tuple(label for label, its in zip(fact.labels, self.table.dimensions, strict=True) if not its.is_time)

    @cached_property
    def _by_item(self) -> dict[tuple[str, ...], list[Fact]]:
        items = defaultdict(list)
        for fact in self.read:
            items[self._item(fact)].append(fact)
        return items
