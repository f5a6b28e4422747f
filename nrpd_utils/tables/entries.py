"""Columns that name records, such as payees or products. A word in such a name says nothing about its figures.

`Marlow Stores` has no balance, `Target` is no plan, and `Total Wine` is no total.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

from nrpd_utils.core.layout import Row
from nrpd_utils.core.periods import without_periods
from nrpd_utils.tables.dimensions import COLUMNS, ROWS, Dimension
from nrpd_utils.tables.periods import Period
from nrpd_utils.tables.roles import Role, role_of
from nrpd_utils.tables.sums import is_borne_out
from nrpd_utils.tables.words import has, has_word, stems, word_list

MEASURE_LISTS = ("flows", "balances", "rates", "costs", "counts")
MOST_CHECKED = 50  # Names of one column that are checked against the figures. Any others stay as their words say.
_VERSION_LISTS = ("plans", "actuals", "revisions", "versions")
_CARRIED_BALANCE = re.compile(
    r"(?:opening|closing|beginning|starting|ending|previous) balance"
    r"|(?:balance )?(?:(?:brought|carried) (?:forward|down)|[bc]/[fd]|forward)",
    re.I,
)
_ENDS_AS_SUMMARY = re.compile(r"\b(?:average|avg|mean|median|sd|std|deviation)$|\w\W+(?:sub-?)?totals?$", re.I)
_SUBTOTAL = frozenset(stems("sub subtotal"))
PeriodAt = tuple[dict[int, Period], dict[int, Period]]


def _half_have(labels: Iterable[str], lists: Sequence[str]) -> bool:
    """Return whether at least half of the first labels that name parts have a word from one of these lists."""
    sample = [label for label in islice(labels, 200) if label and role_of(label) == "part"]
    having = [label for label in sample if any(has_word(label, name) for name in lists)]
    return bool(having) and len(having) >= len(sample) / 2


def are_days(period_at: dict[int, Period]) -> bool:
    """Return whether rows are dated by several single days, as a ledger's are."""
    periods = set(period_at.values())
    return len(periods) > 1 and not any(period.months for period in periods)


def names_records(dimension: Dimension, headers: Dimension, period_at: PeriodAt) -> bool:
    """Return whether a dimension's labels name records, and not measures, by its heading and the table's layout."""
    heading = dimension.heading
    if dimension.axis == COLUMNS or dimension.is_section or dimension.is_time or has(heading, "measures"):
        return False
    if has(heading, "parties"):
        return True
    if _half_have(dimension.places, _VERSION_LISTS):
        return False
    if are_days(period_at[ROWS]):
        return True
    if not heading or _half_have(dimension.places, MEASURE_LISTS):
        return False
    if has(heading, "groups"):
        return True
    if headers.is_time:
        return False
    return not has(heading, "lines") or _half_have(headers.places, MEASURE_LISTS)


def is_carried_balance(label: str) -> bool:
    """Return whether a label is one such as `Opening balance`, which stands among a ledger's entries and is none."""
    return bool(_CARRIED_BALANCE.fullmatch(label))


def own_stems(total: str, dimensions: Sequence[Dimension], title: Sequence[str] = ()) -> set[str]:
    """Return the stems that say what a total is of, other than those of the table's headings and title."""
    own = set(stems(re.sub(r"\(.*?\)", "", total)))
    own -= (word_list("totals") | word_list("fillers")) - _SUBTOTAL
    headings = [dimension.heading for dimension in dimensions]
    return own - set(stems(" ".join([*title, *headings, *dimensions[-1].places])))


def is_plain_total(label: str, dimensions: Sequence[Dimension], title: Sequence[str] = ()) -> bool:
    """Return whether a label is a total of nothing but a period or what the table names elsewhere."""
    own = own_stems(without_periods(label.lower()), dimensions, title) - _SUBTOTAL
    if not own:
        return True
    others = (other for dimension in dimensions for other in dimension.places if role_of(other) != "total")
    return any(own <= set(stems(other)) for other in others)


def settle_roles(
    dimension: Dimension, dimensions: Sequence[Dimension], rows: Sequence[Row], period_at: PeriodAt
) -> None:
    """Give a role to each name of a record whose row is something else than its words say."""
    day_count = len(set(period_at[ROWS].values())) if are_days(period_at[ROWS]) else 0
    worded = (label for label in dimension.places if role_of(label) != "part" or _ENDS_AS_SUMMARY.search(label))
    for label in islice(worded, MOST_CHECKED):
        days = {period_at[ROWS].get(row) for row in dimension.places[label]}
        is_entry = None not in days and len(days) <= day_count / 2
        if role := _settled_role(label, dimensions, rows, dimension.places[label][0], is_entry):
            dimension.roles[label] = role
    if day_count:
        dimension.roles |= dict.fromkeys(filter(is_carried_balance, dimension.places), "derived")


def _settled_role(
    label: str, dimensions: Sequence[Dimension], rows: Sequence[Row], at: int, is_entry: bool
) -> Role | None:
    """Return a row's role if more than one word tells it. With `is_entry`, the row has a day of its own in a ledger."""
    said = role_of(label)
    if _ENDS_AS_SUMMARY.search(label):
        if said != "part":
            return said
        return "derived" if is_borne_out(rows, at, "derived") else None
    if said == "derived" and is_entry:
        return "part"
    if is_borne_out(rows, at, said):
        return said
    return "part" if is_entry and not is_plain_total(label, dimensions) else None
