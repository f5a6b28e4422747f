"""Totals that only their figures give away: a country among its regions, or one whole broken down in several ways.

Each check takes time in proportion to the figures that it reads, so no table is too large for it.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from math import isclose, isnan

from nrpd_utils.core.numbers import cell_value
from nrpd_utils.tables.dimensions import COLUMNS, ROWS
from nrpd_utils.tables.facts import Facts
from nrpd_utils.tables.words import stems, word_list

FEW = 4  # So many figures can add up by chance.
MOST_IN_OUTLINE = 100  # Among more rows, some are the sum of their neighbours by chance.
Line = dict[str, float]  # The sum of each label's figures, in one period and one column or row.


def _parts(facts: Facts, axis: int, places: Sequence[int]) -> list[int]:
    """Return those of some rows or columns that are neither totals nor derived."""
    dimensions = [dimension for dimension in facts.dimensions if dimension.axis == axis]
    return [place for place in places if all(its.role(its.label_at.get(place, "")) == "part" for its in dimensions)]


def _lines(facts: Facts, number: int, labels: Sequence[str]) -> list[Line]:
    """Return the figures of some labels of a dimension, for each period and each column or row across it."""
    dimension = facts.dimensions[number]
    rows = facts.table.rows
    axis = dimension.axis
    own = _parts(facts, axis, [place for label in labels for place in dimension.places[label]])
    across = _parts(facts, COLUMNS, facts.columns) if axis == ROWS else _parts(facts, ROWS, facts.rows)
    lines = defaultdict[object, Line](lambda: defaultdict(float))
    for place in own:
        label = dimension.label_at[place]
        period = facts.period_at[axis].get(place)
        for other in across:
            value = cell_value(rows[place][other] if axis == ROWS else rows[other][place])
            if value and not isnan(value):
                lines[other, period][label] += value
    return [dict(line) for line in lines.values() if any(line.values())]


def _totals_in(line: Line) -> list[str]:
    """Return the labels whose figure is the sum of the others. Round ones, such as 10, 20 and 30, are by chance."""
    whole = sum(line.values())
    found = [label for label, value in line.items() if isclose(2 * value, whole, rel_tol=1e-3)]
    if len(line) > FEW:
        return found
    least = min(abs(value) for value in line.values() if value)
    return [label for label in found if line[label] % least]


def _total(labels: Sequence[str], lines: list[Line]) -> str | None:
    """Return the label that is the sum of the others in enough of the lines."""
    if len(labels) < 3:
        return None
    fits = Counter(label for line in lines for label in _totals_in(line))
    for label, count in sorted(fits.items()):
        always_fits = bool(label) and count == sum(label in line for line in lines)
        if count > max(1, len(lines) / 4) or (always_fits and len(labels) > FEW):
            return label
    return None


def _heads_of_runs(values: list[float]) -> dict[int, int]:
    """Return the place of each value that is the sum of the next ones, with the place after the last of those."""
    sums = [round(each, 6) for each in accumulate(values, initial=0)]
    place_of = {each: at for at, each in enumerate(sums)}
    stops = {at: place_of.get(round(sums[at + 1] + value, 6), 0) for at, value in enumerate(values)}
    return {at: stop for at, stop in stops.items() if stop > at + 1}


def _is_all_groups(values: list[float]) -> bool:
    """Return whether values are nothing but two or more groups, each of which is a sum and then its parts."""
    stops = _heads_of_runs(values)
    at = groups = 0
    while at in stops:
        at = stops[at]
        groups += 1
    return at == len(values) and groups > 1 and len(values) > 2 * groups


def _subtotal(facts: Facts, number: int, labels: Sequence[str]) -> str | None:
    """Return a label whose row is the sum of the next rows or of the last ones, as in an outline with no indents."""
    dimension = facts.dimensions[number]
    others = [other for other in facts.dimensions if other.axis == ROWS and other is not dimension]
    if dimension.axis != ROWS or any(len(other.places) not in (1, len(facts.rows)) for other in others):
        return None
    rows = sorted(_parts(facts, ROWS, [row for label in labels for row in dimension.places[label]]))
    columns = _parts(facts, COLUMNS, facts.columns)[:FEW]
    for ordered in (rows, rows[::-1]):
        lines = [[fact.value for fact in facts.at(ordered, [column])] for column in columns]
        if (head := _first_head(lines)) is not None:
            return dimension.label_at[ordered[head]]
    return None


def _first_head(lines: list[list[float]]) -> int | None:
    """Return the first place that holds the sum of the next ones in every line, if that is no chance."""
    lines = [line for line in lines if len(set(line)) > 2]
    if lines and all(map(_is_all_groups, lines)):
        return 0
    if len(lines) < 2:
        return None
    runs = Counter(run for line in lines for run in _heads_of_runs(line).items() if _is_no_chance(line, *run))
    return next((head for (head, _), count in runs.items() if count == len(lines)), None)


def _is_no_chance(values: list[float], head: int, stop: int) -> bool:
    """Return whether a run has several parts, and is no round one such as 30, 10 and 20."""
    parts = [abs(value) for value in values[head + 1 : stop] if value]
    return len(parts) > 1 and values[head] % min(parts) != 0


def _version(labels: Sequence[str], lines: list[Line]) -> str | None:
    """Return a label such as `Sales restated` that has figures beside those of another version of it."""
    versions = word_list("revisions") | word_list("versions")
    alike, marked = defaultdict(list), []
    for label in labels:
        own = frozenset(stems(label))
        alike[own - versions].append(label)
        if own & versions:
            marked.append((label, own - versions))
    for label, name in marked:
        others = [other for other in alike[name] if other != label]
        if any(label in line and other in line for other in others for line in lines):
            return label
    return None


def _are_equal(labels: Sequence[str], lines: list[Line]) -> bool:
    """Return whether all the labels have the same figure in every line, in enough figures to be no chance."""
    if len(lines) * len(labels) < 3 or any(len(line) < len(labels) for line in lines):
        return False
    return all(isclose(min(line.values()), max(line.values()), rel_tol=1e-3) for line in lines)


def _have_own_members(facts: Facts, number: int, labels: Sequence[str]) -> bool:
    """Return whether each label heads several names that the others lack, as `Sex` and `Age` do."""
    own = facts.dimensions[number]
    beside = [dimension for dimension in facts.dimensions if dimension.axis == own.axis and dimension is not own]
    members = [{tuple(d.label_at[place] for d in beside) for place in own.places[label]} for label in labels]
    return min(map(len, members)) > 1 and sum(map(len, members)) == len(set().union(*members))


@lru_cache(maxsize=8)
def counted_twice(facts: Facts, number: int, taken: frozenset[str]) -> str:
    """Return a sentence that says why these labels of a dimension are no separate parts, or nothing."""
    are_entries = facts.is_ledger and facts.dimensions[number].is_of_records
    if len(taken) < 2 or (are_entries and len(facts.periods) > len(facts.rows) / 2):
        return ""
    labels = sorted(taken)
    lines = _lines(facts, number, labels)
    if (version := _version(labels, lines)) is not None:
        return f"{version!r} is one of several versions of a figure. Name one, or pin the cells."
    if (total := _total(labels, lines)) is not None:
        return f"{total!r} is the sum of the others. If it is their total, start its name with `Total`."
    may_be_outline = not facts.is_ledger and len(labels) <= MOST_IN_OUTLINE
    if may_be_outline and (subtotal := _subtotal(facts, number, labels)) is not None:
        return f"{subtotal!r} is the sum of the rows beside it. If it is their total, start its name with `Total`."
    if _are_equal(labels, lines) and _have_own_members(facts, number, labels):
        return f"{labels[0]!r} and {labels[1]!r} add up to the same, as breakdowns of one whole do. Name one."
    return ""
