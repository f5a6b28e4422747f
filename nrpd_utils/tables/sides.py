"""An account's two sides, marked in one column or printed in two, and the balance that runs beside them."""

from collections.abc import Collection
from functools import lru_cache
from itertools import pairwise
from math import isclose

from nrpd_utils.core.layout import BLANK
from nrpd_utils.core.numbers import cell_number
from nrpd_utils.tables.dimensions import ROWS
from nrpd_utils.tables.facts import Fact, Facts
from nrpd_utils.tables.words import LISTS


def opposite_sides(labels: Collection[str], all_labels: Collection[str]) -> tuple[str, str] | None:
    """Return two labels such as `Debit` and `Credit`. A letter such as `D` counts only in a column of two labels."""
    spelt = {label.lower().removesuffix("s").strip("."): label for label in labels}
    has_letters = len(set(all_labels) - {""}) == 2
    for line in LISTS["sides"].strip().splitlines():
        one, other = (
            [spelt[word] for word in side.split() if word in spelt and (has_letters or len(word) > 1)]
            for side in line.split(", ")
        )
        if one and other:
            return one[0], other[0]
    return None


def is_blank_side(facts: Facts, fact: Fact) -> bool:
    """Return whether a cell is blank because its row's figure is on the other side, as a credit's `Debit` is."""
    if fact.number or not BLANK.fullmatch(facts.table.rows[fact.row][fact.column]):
        return False
    return fact.place in _blank_sides(facts)


@lru_cache(maxsize=4)
def _blank_sides(facts: Facts) -> set[tuple[int, int]]:
    """Return the places without a number in each two neighbouring columns of which no part's row fills both."""
    headers = facts.dimensions[-1]
    if headers.is_time:
        return set()
    rows = [row for row in facts.rows if facts.fact(row, facts.columns[0]).role == "part"]
    places = set()
    for left, right in pairwise(facts.columns):
        on_left = {row for row in rows if cell_number(facts.table.rows[row][left])}
        on_right = {row for row in rows if cell_number(facts.table.rows[row][right])}
        if on_left and on_right and on_left.isdisjoint(on_right):
            places |= {(row, right) for row in on_left} | {(row, left) for row in on_right}
    return places


def closing_entry(facts: Facts, balances: list[Fact]) -> Fact | None:
    """Return the last of some facts, if they are all in a column of running balances, as on a bank's statement."""
    columns = {fact.column for fact in balances}
    if len(columns) != 1 or not facts.has_running_balances or facts.nature(balances[0]) != "balance":
        return None
    (column,) = columns
    rows = [row for row in facts.rows if row in facts.period_at[ROWS]]
    for oldest_first, last in ((rows, max), (rows[::-1], min)):
        if _runs_on(facts, oldest_first, column):
            return last(balances, key=lambda fact: fact.row)
    return None


def _runs_on(facts: Facts, rows: list[int], column: int) -> bool:
    """Return whether the rows' days are in order, and each row changes a column by another of its own figures."""
    others = [other for other in facts.columns if other != column]
    for before, row in pairwise(rows):
        old, new = facts.fact(before, column), facts.fact(row, column)
        change = abs(new.value - old.value)
        is_explained = any(isclose(abs(fact.value), change, abs_tol=0.005) for fact in facts.at([row], others))
        if not is_explained or facts.period_at[ROWS][row] < facts.period_at[ROWS][before]:
            return False
    return True
