"""Telling the costs that a table prints as negative from the figures that really are below zero."""

import re
from functools import cached_property
from typing import TYPE_CHECKING

from nrpd_utils.tables.dimensions import ROWS
from nrpd_utils.tables.words import has, has_word

if TYPE_CHECKING:
    from nrpd_utils.tables.facts import Fact, Facts

MOST_ROWS = 500  # Of a column, no more than these are looked at.
_NO_RESULT = re.compile(r"income tax|net (?=interest|capex)|, net", re.I)  # Here `income` and `net` name no profit.
_INCOME_ACCOUNT = re.compile(r"(?:income|revenues?):\S", re.I)


class NegativeCosts:
    """The negative costs of one table. Each verdict is kept, since a sum asks about every one of its cells."""

    def __init__(self, facts: "Facts") -> None:
        self._facts = facts
        self._by_labels: dict[tuple[str, ...], bool] = {}
        self._by_column: dict[tuple[int, str], bool] = {}

    def __contains__(self, fact: "Fact") -> bool:
        if fact.unit.kind == "%" or not self._table_has_negatives:
            return False
        if fact.labels not in self._by_labels:
            self._by_labels[fact.labels] = self._is_negative_cost(fact)
        return self._by_labels[fact.labels]

    @cached_property
    def _table_has_negatives(self) -> bool:
        return any(cell.startswith(("-", "(", "$(", "$ ")) for row in self._facts.table.rows for cell in row[1:])

    def _is_negative_cost(self, fact: "Fact") -> bool:
        # The entries of a ledger are added with their signs, whoever is paid.
        is_entry = self._facts.is_ledger
        names = " ".join(self._facts.measure_labels(fact) if is_entry else self._facts.names_of(fact))
        if self._is_income_account(fact):
            return all(value < 0 for value in self._values_over_time(fact)) and fact.value < 0
        if has_word(_NO_RESULT.sub("", names), "results"):
            return False
        labels = names if is_entry else " ".join(fact.labels)
        is_called_cost = has(labels, "costs")
        is_bare_total = names.strip().lower() == "total"
        if not is_called_cost and (is_entry or is_bare_total or not self._facts.has_income):
            return False
        values = self._values_over_time(fact)
        negatives = [value for value in values if value < 0]
        if not negatives:
            return False
        is_printed_negative = len(negatives) == len(values) or "(expense" in labels
        if is_called_cost:  # A tax is a cost in most years, and a credit in some.
            return is_printed_negative or len(negatives) > len(values) / 2
        return is_printed_negative and self._is_in_negative_line(fact)

    def _is_income_account(self, fact: "Fact") -> bool:
        """Return whether a fact's row is one such as `income:salary`, which double-entry programs print as negative."""
        return bool(_INCOME_ACCOUNT.match(self._facts.table.rows[fact.row][0]))

    def _values_over_time(self, fact: "Fact") -> list[float]:
        """Return the values, other than zero, of the facts that have this one's labels."""
        facts = self._facts
        beside = set(facts.at([fact.row], facts.columns))
        if facts.period_at[ROWS] and len(facts.rows) < MOST_ROWS:
            beside.update(facts.at(facts.rows, [fact.column]))
        return [other.value for other in beside if other.labels == fact.labels and other.value]

    def _is_in_negative_line(self, fact: "Fact") -> bool:
        """Return whether a fact's whole row or column is negative. One firm's loss among its peers is no cost."""
        facts = self._facts
        kind = fact.unit.kind
        if (fact.column, kind) not in self._by_column:
            column = facts.at(facts.rows[:MOST_ROWS], [fact.column])
            self._by_column[fact.column, kind] = _has_no_positive(column, kind)
        return self._by_column[fact.column, kind] or _has_no_positive(facts.at([fact.row], facts.columns), kind)


def _has_no_positive(line: "list[Fact]", kind: str) -> bool:
    """Return whether no figure in this kind of unit is above zero, other than derived ones."""
    figures = (fact for fact in line if fact.number and fact.unit.kind == kind and fact.role != "derived")
    return all(fact.value <= 0 for fact in figures)
