"""A statement's rows, and which of a filing's tags supplies each."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from nrpd_utils.data.sec.line_items import LINE_ITEMS, PARTIAL_TAGS, STATEMENTS, LineItem

ROUNDING = 0.005  # The notes repeat a statement's figures with fewer digits.
# Losses on hedges or investments can take a true total below one of its parts. Below this share of it, we do not
# trust the value to be the total.
LEAST_SHARE_OF_A_PART = 0.5


class DateRange(NamedTuple):
    """The period that a value is reported for, as ISO dates."""

    start: str  # Empty for a balance.
    end: str


Series = dict[DateRange, float]


@dataclass(frozen=True)
class Row:
    item: str
    label: str
    unit: str
    values: Series


def agree(one: Series, other: Series) -> bool:
    """Return whether two series share a period, and have the same value in every period that they share."""
    shared = one.keys() & other.keys()
    return bool(shared) and all(one[period] == other[period] for period in shared)


def mostly_filled(periods: Iterable[DateRange]) -> set[DateRange]:
    """Given the period of each value, return those with more than half as many values as the fullest period."""
    filled = Counter(periods)
    most = max(filled.values(), default=0)
    return {period for period, count in filled.items() if 2 * count > most}


def statement_rows(tags: dict[str, Series], labels: dict[str, str], dropped: Counter[str]) -> dict[str, dict[str, Row]]:
    """Return each statement's rows by item, from one filing's values by tag. Faulty values are counted in `dropped`."""
    statements: dict[str, dict[str, Row]] = {}
    for statement in STATEMENTS:
        items = [item for item in LINE_ITEMS if item.statement == statement]
        # The statement's own columns, as opposed to periods that only the notes mention.
        columns = mostly_filled(period for item in items for tag in item.tags for period in tags.get(tag, ()))
        rows = (_row(item, tags, columns, labels, dropped) for item in items)
        statements[statement] = {row.item: row for row in rows if row}
    return statements


def _tags_meaning(item: LineItem, tags: dict[str, Series]) -> list[str]:
    """Return those of an item's tags that a filing has, less any that its other tags give another meaning."""
    return [tag for tag in item.tags if tag in tags and tags.keys().isdisjoint(item.unless.get(tag, ()))]


def _row(
    item: LineItem, tags: dict[str, Series], columns: set[DateRange], labels: dict[str, str], dropped: Counter[str]
) -> Row | None:
    """Return an item's row in a filing, or None if no tag supplies it.

    One tag supplies a row, so that its periods are comparable. Another fills gaps only if they agree elsewhere.
    """
    candidates = _without_parts(item, _tags_meaning(item, tags), tags)
    if not candidates:
        return None
    chosen = max(candidates, key=lambda tag: len(columns & tags[tag].keys()))
    values = dict(tags[chosen])
    for tag in candidates:
        if tag != chosen and agree(values, tags[tag]):
            values |= tags[tag]
    if item.is_total:
        too_small = [period for period, value in values.items() if _falls_short(item, chosen, period, value, tags)]
        for period in too_small:
            del values[period]
            dropped[f"{item.name} below a larger figure in the same filing"] += 1
    return Row(item=item.name, label=labels[chosen] or item.name, unit=item.unit, values=values)


def _may_be_total(series: Series, rivals: list[Series], parts: list[Series]) -> bool:
    """Return whether a series can be a total: no rival outdoes it, and none of its parts adds up to more."""
    is_outdone = any(_exceeds(rival, series) and not _exceeds(series, rival) for rival in rivals)
    return not is_outdone and not any(_has_smaller_sum(series, part) for part in parts)


def _without_parts(item: LineItem, present: list[str], tags: dict[str, Series]) -> list[str]:
    """Return the tags that the filing does not show to be only a part of the item."""
    if item.is_total:
        rivals = [tags[tag] for tag in present]
        parts = [tags[tag] for tag in item.parts if tag in tags]
        present = [tag for tag in present if _may_be_total(tags[tag], rivals, parts)]
    # Two tags may each be the larger in some period, and then only their definitions tell which is the total.
    wholes = [tags[tag] for tag in present if tag not in PARTIAL_TAGS]
    return [tag for tag in present if not _is_shown_partial(tag, tags, wholes)]


def _is_shown_partial(tag: str, tags: dict[str, Series], wholes: list[Series]) -> bool:
    """Return whether a tag is defined as a part of its item, and one of the wholes is larger in some period."""
    return tag in PARTIAL_TAGS and any(_exceeds(whole, tags[tag]) for whole in wholes)


def _falls_short(item: LineItem, chosen: str, period: DateRange, value: float, tags: dict[str, Series]) -> bool:
    """Return whether the filing has a figure for the period that is too large for `value` to be the total."""
    for tag in (*item.tags, *item.parts):
        is_part = tag in item.parts or (tag in PARTIAL_TAGS and chosen not in PARTIAL_TAGS)
        least = LEAST_SHARE_OF_A_PART if is_part else 1 - ROUNDING
        if abs(value) < least * tags.get(tag, {}).get(period, 0):
            return True
    return False


def _exceeds(one: Series, other: Series) -> bool:
    """Return whether `one` is the larger in some period."""
    return any(abs(one[period]) > abs(other[period]) for period in one.keys() & other.keys())


def _has_smaller_sum(one: Series, other: Series) -> bool:
    shared = sorted(one.keys() & other.keys())
    return sum(abs(one[period]) for period in shared) < sum(abs(other[period]) for period in shared)
