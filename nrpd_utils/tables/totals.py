"""Totals that only their figures give away: a country among its regions, or one whole broken down in several ways."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from math import isclose

from nrpd_utils.tables.facts import Facts
from nrpd_utils.tables.words import stems, word_list

MOST_CELLS = 20_000  # A larger table is an export of records.


@lru_cache(maxsize=8)
def _sums(facts: Facts, number: int) -> list[dict[str, float]]:
    """For each period and each column or row across a dimension, the sum of each label's figures."""
    axis, sums = facts.dimensions[number].axis, defaultdict[object, dict[str, float]](lambda: defaultdict(float))
    for fact in facts:
        if fact.role == "part":
            sums[fact.place[1 - axis], fact.period][fact.labels[number]] += fact.value
    return list(sums.values())


def _is_total(line: list[float], at: int) -> bool:
    """Round figures such as 10, 20 and 30 add up by chance."""
    least = min(map(abs, filter(None, line)))
    return isclose(2 * line[at], sum(line), rel_tol=1e-3) and line[at] % least != 0


def _have_own_members(facts: Facts, number: int, labels: Sequence[str]) -> bool:
    """Whether each label heads several names that the others lack, as `Sex` and `Age` do."""
    own = facts.dimensions[number]
    beside = [dimension for dimension in facts.dimensions if dimension.axis == own.axis and dimension is not own]
    members = [{tuple(d.label_at[place] for d in beside) for place in own.places[label]} for label in labels]
    return min(map(len, members)) > 1 and sum(map(len, members)) == len(set().union(*members))


@lru_cache(maxsize=8)
def counted_twice(facts: Facts, number: int, taken: frozenset[str]) -> str:
    """A sentence that says why these labels of a dimension are no separate parts, or nothing."""
    if not 1 < len(taken) < 300 or len(facts.rows) * len(facts.columns) > MOST_CELLS or facts.is_ledger:
        return ""
    labels = sorted(taken)
    lines = [line for sums in _sums(facts, number) if any(line := [sums.get(label, 0) for label in labels])]
    versions = word_list("revisions") | word_list("versions")
    own = [frozenset(stems(label)) for label in labels]
    for a, b in product((at for at, words in enumerate(own) if words & versions), range(len(labels))):
        if a != b and own[a] - versions == own[b] - versions and any(line[a] and line[b] for line in lines):
            return f"{labels[a]!r} is one of several versions of a figure. Name one, or pin the cells."
    for at, label in enumerate(labels) if len(labels) > 2 else ():
        fitting = sum(_is_total(line, at) for line in lines)
        if fitting > max(1, len(lines) / 4) or (fitting == len(lines) == 1 and len(labels) > 4):
            return f"{label!r} is the sum of the others. If it is their total, start its name with `Total`."
    are_equal = len(lines) * len(labels) > 2 and all(isclose(min(line), max(line), rel_tol=1e-3) for line in lines)
    if are_equal and _have_own_members(facts, number, labels):
        return f"{labels[0]!r} and {labels[1]!r} add up to the same, as breakdowns of one whole do. Name one."
    return ""
