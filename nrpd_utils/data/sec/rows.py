"""A statement's rows, and which of a filing's tags supplies each."""

from collections import Counter
from dataclasses import dataclass

from nrpd_utils.data.sec.line_items import LINE_ITEMS, PARTIAL_TAGS, STATEMENTS, LineItem

Period = tuple[str, str]  # ISO start and end. A balance has "" for its start.
Series = dict[Period, float]

ROUNDING = 0.005  # The notes repeat a statement's figures with fewer digits.
# Losses on hedges or investments can take a true total below one of its parts. Below this share of it, we do not
# trust the value to be the total.
LEAST_SHARE_OF_A_PART = 0.5


@dataclass(frozen=True)
class Row:
    item: str
    label: str
    unit: str
    values: Series


def agree(one: Series, other: Series) -> bool:
    """Whether two series share a period, and have the same value in every period that they share."""
    shared = one.keys() & other.keys()
    return bool(shared) and all(one[period] == other[period] for period in shared)


def statement_rows(tags: dict[str, Series], labels: dict[str, str], dropped: Counter[str]) -> dict[str, dict[str, Row]]:
    """Each statement's rows by item, from one filing's values by tag. Faulty values are counted in `dropped`."""
    statements: dict[str, dict[str, Row]] = {}
    for statement in STATEMENTS:
        items = [item for item in LINE_ITEMS if item.statement == statement]
        filled = Counter(period for item in items for tag in item.tags for period in tags.get(tag, ()))
        # The statement's own columns, as opposed to periods that only the notes mention.
        most = max(filled.values(), default=0)
        columns = {period for period, count in filled.items() if 2 * count > most}
        rows = (_row(item, tags, columns, labels, dropped) for item in items)
        statements[statement] = {row.item: row for row in rows if row}
    return statements


def _row(
    item: LineItem, tags: dict[str, Series], columns: set[Period], labels: dict[str, str], dropped: Counter[str]
) -> Row | None:
    """One tag supplies a row, so that its periods are comparable. Another fills gaps only if they agree elsewhere."""
    present = [tag for tag in item.tags if tag in tags and not any(map(tags.__contains__, item.unless.get(tag, ())))]
    candidates = _without_parts(item, present, tags)
    if not candidates:
        return None
    chosen = max(candidates, key=lambda tag: len(columns & tags[tag].keys()))
    values = dict(tags[chosen])
    for tag in candidates:
        if tag != chosen and agree(values, tags[tag]):
            values |= tags[tag]
    if item.is_total:
        for period in [period for period in values if _falls_short(item, chosen, period, values[period], tags)]:
            del values[period]
            dropped[f"{item.name} below a larger figure in the same filing"] += 1
    return Row(item.name, labels[chosen] or item.name, item.unit, values)


def _without_parts(item: LineItem, present: list[str], tags: dict[str, Series]) -> list[str]:
    """The tags that the filing does not show to be only a part of the item."""
    if item.is_total:
        parts = [tags[tag] for tag in item.parts if tag in tags]
        present = [
            tag
            for tag in present
            if not any(_exceeds(tags[rival], tags[tag]) and not _exceeds(tags[tag], tags[rival]) for rival in present)
            and not any(_has_smaller_sum(tags[tag], part) for part in parts)
        ]
    # Two tags may each be the larger in some period, and then only their definitions tell which is the total.
    wholes = [tags[tag] for tag in present if tag not in PARTIAL_TAGS]
    return [tag for tag in present if tag not in PARTIAL_TAGS or not any(_exceeds(w, tags[tag]) for w in wholes)]


def _falls_short(item: LineItem, chosen: str, period: Period, value: float, tags: dict[str, Series]) -> bool:
    """Whether the filing has a figure for the period that is too large for `value` to be the total."""
    for tag in (*item.tags, *item.parts):
        is_part = tag in item.parts or (tag in PARTIAL_TAGS and chosen not in PARTIAL_TAGS)
        least = LEAST_SHARE_OF_A_PART if is_part else 1 - ROUNDING
        if abs(value) < least * tags.get(tag, {}).get(period, 0):
            return True
    return False


def _exceeds(one: Series, other: Series) -> bool:
    """Whether `one` is the larger in some period."""
    return any(abs(one[period]) > abs(other[period]) for period in one.keys() & other.keys())


def _has_smaller_sum(one: Series, other: Series) -> bool:
    shared = sorted(one.keys() & other.keys())
    return sum(abs(one[period]) for period in shared) < sum(abs(other[period]) for period in shared)
