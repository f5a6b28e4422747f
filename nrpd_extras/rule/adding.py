"""Deciding which figures may be added up or averaged. Regions' sales may be, and revenue with costs may not."""

from collections.abc import Sequence
from functools import lru_cache
from math import isclose

from nrpd_extras.rule.selection import Selection, Selector, labels_of
from nrpd_utils.tables.dimensions import COLUMNS, ROWS, Dimension
from nrpd_utils.tables.facts import Fact, Facts
from nrpd_utils.tables.names import EXACT
from nrpd_utils.tables.roles import role_of
from nrpd_utils.tables.sides import opposite_sides
from nrpd_utils.tables.totals import counted_twice
from nrpd_utils.tables.words import has, listed, stems, word_list

_BALANCE_SHEET_SIDES = {"asset", "liabil", "equiti"}


@lru_cache(maxsize=64)
def can_be_added(heading: str, labels: tuple[str, ...], are_records: bool = False) -> bool:
    """Return whether the labels under a heading are parts of one whole, so that their sum means something.

    Regions can be added up, and so can costs. Costs and the revenue that they are taken from cannot.
    """
    if has(heading, "measures") or not all(map(_is_plain_part, labels)):
        return False
    if has(heading, "groups"):
        return True
    if are_records and heading and not has(heading, "lines"):
        return True
    return _are_of_one_kind(labels)


def _are_parts(dimension: Dimension, labels: tuple[str, ...], are_records: bool = False) -> bool:
    """Return `can_be_added` for some labels of a dimension. Records can be, whatever words their names have."""
    if not dimension.is_of_records:
        return can_be_added(dimension.heading, labels, are_records)
    return all(dimension.role(label) == "part" and not _is_of_which(label) for label in labels)


def _is_plain_part(label: str) -> bool:
    """Return whether a label is none of a total, a derived figure, a budget and a part of the row above."""
    return role_of(label) == "part" and not has(label, "plans") and not _is_of_which(label)


def _is_of_which(label: str) -> bool:
    return label.lower().lstrip("- ").startswith(("of which", "thereof"))


def _are_of_one_kind(labels: tuple[str, ...]) -> bool:
    """Return whether each label has words of its own, and none of those makes it another kind of figure."""
    label_stems = [frozenset(stems(label)) for label in labels if label]
    if not label_stems:
        return False
    shared = frozenset.intersection(*label_stems)
    own_stems = [each - shared for each in label_stems]
    if not all(own_stems):
        return False
    with_a_side = [own for own in own_stems if own & _BALANCE_SHEET_SIDES]
    if len(with_a_side) > 1:
        return False
    other_kinds = word_list("incomes") | word_list("rates") | word_list("unlike")
    return not any(own & other_kinds for own in own_stems)


def has_whole(table: Facts, number: int) -> bool:
    """Return whether a dimension's labels are parts of something, as regions are and measures are not."""
    dimension = table.dimensions[number]
    labels = tuple(label for label in list(dimension.places)[:200] if label and dimension.role(label) != "derived")
    if not labels:
        return False
    if any(dimension.role(label) == "total" for label in labels):
        return True
    rows_have_keys = any(len(other.places) > 1 for other in table.dimensions[:-1])
    if dimension.axis == COLUMNS and rows_have_keys and table.period_at[ROWS]:
        return False  # The columns of a list of dated records are different measures.
    return _are_parts(dimension, labels)


def _names_records(table: Facts, dimension: Dimension) -> bool:
    """Return whether a dimension names the rows of a table whose columns are not periods."""
    return dimension.axis == ROWS and not table.period_at[COLUMNS]


def check_alike(selector: Selector, facts: Sequence[Fact], selection: Selection) -> None:
    """Refuse to aggregate different measures, different units, or a part with a total that may include it."""
    table = selector.facts
    for number in selector.differing(facts):
        dimension = table.dimensions[number]
        is_listed = any(mention.fit >= EXACT for mention in selection.mentions_of(number))
        are_records = _names_records(table, dimension) and len(table.columns) > 1
        if dimension.is_section or is_listed or are_records:
            continue
        labels = tuple(labels_of(facts, number))
        if not _are_parts(dimension, labels):
            selector.doubt(f"{listed(labels)} are of several kinds, or some include others. Say which to use.")
    check_parts(selector, facts)
    known_kinds = {fact.unit.kind for fact in facts} - {""}
    if len(known_kinds) > 1:
        selector.doubt(f"{listed(map(selector.name, facts[:50]))} are in different units. Say which to use.")


def check_parts(selector: Selector, facts: Sequence[Fact]) -> None:
    """Refuse to add up facts of which one includes another, or which are counted differently."""
    table = selector.facts
    has_signs = any(fact.value < 0 for fact in facts)
    for number in selector.differing(facts):
        dimension = table.dimensions[number]
        labels = labels_of(facts, number)
        if cause := counted_twice(table, number, frozenset(labels)):
            selector.doubt(cause)
        if "" in labels and dimension.is_of_records and _blanks_are_totals(facts, number):
            selector.doubt(f"A row with no {dimension.heading!r} is the sum of the others. Call it `Total`.")
        if (included := list(filter(_is_of_which, labels))) and len(included) < len(labels):
            selector.doubt(f"{included[0]!r} is a part of another row. Say which to use.")
        if has(dimension.heading, "denominations") and dimension.axis == ROWS:
            selector.doubt(f"The rows differ in {dimension.heading!r}: {listed(labels)}. Say which to use.")
        if not has_signs and (sides := opposite_sides(labels, dimension.places)):
            selector.doubt(f"{listed(sides)} are opposite sides, and the figures have no signs. Say which to use.")


def _blanks_are_totals(facts: Sequence[Fact], number: int) -> bool:
    """Return whether the facts that have no label in a dimension come to the same as the several that have one."""
    blank = sum(fact.value for fact in facts if not fact.labels[number])
    named = [fact.value for fact in facts if fact.labels[number]]
    return len(named) > 1 and isclose(blank, sum(named), rel_tol=1e-3)


def may_add(selector: Selector, facts: list[Fact], selection: Selection) -> bool:
    """Return whether the sum of facts with different labels can be the one figure that a selection stands for."""
    table = selector.facts
    natures = set(map(table.nature, facts))
    if "rate" in natures or ("balance" in natures and table.has_running_balances):
        return False
    return all(_may_add_over(selector, number, facts, selection) for number in selector.differing(facts))


def _may_add_over(selector: Selector, number: int, facts: list[Fact], selection: Selection) -> bool:
    """Return whether a sum over one dimension's labels is both asked for and meaningful."""
    table = selector.facts
    dimension = table.dimensions[number]
    is_named = bool(selection.mentions_of(number))
    if _is_key(table, dimension):
        # In a long table, a key that the question leaves out is meant to be added over.
        is_asked_for = selection.is_total or not is_named
    else:
        is_asked_for = selection.is_total and selector.as_amounts
    if not is_asked_for:
        return False
    spans_all_dates = bool(table.period_at[ROWS]) and not selection.period
    if dimension.axis == COLUMNS and spans_all_dates and not is_named:
        return False
    labels = tuple(labels_of(facts, number))
    return _are_parts(dimension, labels, are_records=_names_records(table, dimension))


def _is_key(table: Facts, dimension: Dimension) -> bool:
    """Return whether a dimension is a column that sorts rows into groups, as `Region` does in a list of sales."""
    if dimension.axis != ROWS:
        return False
    has_repeats = len(dimension.places) < len(table.rows)
    return table.is_ledger or (has_repeats and not dimension.is_section)
