"""Giving a table one column of row names, at its left."""

import re
from itertools import pairwise
from typing import NamedTuple

from nrpd_utils.core.layout import BLANK, is_amount
from nrpd_utils.core.numbers import cell_value, is_year
from nrpd_utils.core.periods import period_of
from nrpd_utils.core.source import rewritten
from nrpd_utils.tables.amounts import amount_in
from nrpd_utils.tables.roles import role_of

_COUNTER_HEADING = re.compile(r"^\W*$|(?:\b|_)(?:id|no|nr|number|code|index|rank|account|unnamed)\b|#", re.I)
_JOINT = re.compile(r"\b(?:and|or|of|for|from|to|before|after)\b")
_UNFINISHED = re.compile(r"(?: and| or| &|,)$")


class _Entry(NamedTuple):
    """One row of a table in long form."""

    name: str
    period: str
    value: str


def _is_counter(rows: list[list[str]]) -> bool:
    """Return whether the first column only numbers the rows, or gives their years or codes."""
    if _COUNTER_HEADING.search(rows[0][0]):
        return True
    cells = [row[0] for row in rows[1:] if row[0]]
    return all(map(str.isdecimal, cells)) and all(int(below) == int(above) + 1 for above, below in pairwise(cells))


def _names_each_row(cells: list[str]) -> bool:
    """Return whether a column gives each row a name of its own. The last, which may be a total, can lack one."""
    names = cells if cells[-1] or len(cells) < 3 else cells[:-1]
    return all(names) and len(set(names)) == len(names) and not any(map(is_amount, names))


def _names_first(rows: list[list[str]]) -> list[list[str]]:
    """Return the rows with their column of names moved to the front, if they start with amounts."""
    if not _starts_with_amounts(rows[1:]):
        return rows
    column = _name_column(rows[1:])
    if column is None or (column <= 1 and _is_counter(rows)):
        return rows
    return [[row[column], *row[:column], *row[column + 1 :]] for row in rows]


def _starts_with_amounts(body: list[list[str]]) -> bool:
    """Return whether the first column holds amounts. All but its first may also look like years."""
    cells = (row[0] for row in body if row[0])
    return is_amount(body[0][0]) and all(is_amount(cell) or is_year(cell) for cell in cells)


def _name_column(body: list[list[str]]) -> int | None:
    """Return the first column that gives each row a name of its own."""
    for column in range(len(body[0])):
        if _names_each_row([row[column] for row in body]):
            return column
    return None


def _are_names(cells: list[str]) -> bool:
    """Return whether a column holds words, with no amounts, and is not all periods."""
    cells = cells[:: len(cells) // 5000 + 1]
    worded = any(re.search(r"[^\W\d]{2}|\d\d", cell) and not BLANK.fullmatch(cell) for cell in cells)
    return worded and not any(map(amount_in, cells)) and not all(map(period_of, cells))


def _with_one_name_column(rows: list[list[str]]) -> list[list[str]]:
    """Return the rows without a counter before their names, and with any code or group joined to its name."""
    while len(rows[0]) > 2:
        body = [row for row in rows[1:] if any(row[1:])]
        first = [row[0] for row in body]
        second = [row[1] for row in body]
        if not _are_names(second) or not _are_codes_or_groups(first, rows) or _has_missing_keys(first):
            break
        is_mere_number = _are_codes(first) and all(map(str.isdigit, first))
        rows = [row[1:] for row in rows] if is_mere_number else _first_two_joined(rows)
    return rows


def _has_missing_keys(cells: list[str]) -> bool:
    """Return whether a column's blanks are no ditto marks, as they are only where each key is written once."""
    keys = list(filter(None, cells))
    return len(keys) < len(cells) and len(set(keys)) < len(keys)


def _are_codes(cells: list[str]) -> bool:
    return all(re.search(r"\d", cell) and not period_of(cell) for cell in cells)


def _are_codes_or_groups(first_column: list[str], rows: list[list[str]]) -> bool:
    """Return whether the first column holds codes or the names of groups, and not periods, figures or rows' names."""
    if period_of(first_column[0]):
        return False
    if all(map(is_amount, first_column)) and not _is_counter(rows):
        return False
    has_repeats_or_gaps = len(set(first_column) - {""}) < len(first_column)
    return has_repeats_or_gaps or _are_codes(first_column)


def _first_two_joined(rows: list[list[str]]) -> list[list[str]]:
    """Return the rows with names such as `North: Rent`. A group's name is often written on its first row only."""
    joined = []
    group = ""
    for at, (own_group, name, *figures) in enumerate(rows):
        continues_group = not own_group and name and at > 1
        if not continues_group:
            group = own_group
        full_name = ": ".join(filter(None, (group, name)))
        joined.append([rewritten(name or group, full_name), *figures])
    return joined


def _numbered_if_nameless(rows: list[list[str]]) -> list[list[str]]:
    """Return the rows with the names `row 1` and so on, if their first column holds amounts that do not rise."""
    first = [row[0] for row in rows[1:]]
    rises = all(above < below for above, below in pairwise(map(cell_value, first)))
    if rises or not all(map(is_amount, first)) or any(map(period_of, first)):
        return rows
    return [[f"row {number}" if number else "", *row] for number, row in enumerate(rows)]


def _pivoted(rows: list[list[str]]) -> list[list[str]]:
    """Return a table with a column for each period, if it has a name, a period and a value on each row."""
    header, *body = rows
    if len(header) != 3 or any(map(period_of, header)):
        return rows
    first, second, measure = header
    name_first = [_Entry(name, period, value) for name, period, value in body]
    period_first = [_Entry(name, period, value) for period, name, value in body]
    return _in_wide_form(measure, first, name_first) or _in_wide_form(measure, second, period_first) or rows


def _in_wide_form(measure: str, heading: str, entries: list[_Entry]) -> list[list[str]] | None:
    """Return a row for each name and a column for each period, or None unless each has one entry for each."""
    names = list(dict.fromkeys(entry.name for entry in entries))
    periods = list(dict.fromkeys(entry.period for entry in entries))
    is_full_grid = len(entries) == len(names) * len(periods) and min(len(names), len(periods)) > 1
    if not is_full_grid or not all(map(period_of, periods)) or not all(map(_is_name, names)):
        return None
    values = {(entry.name, entry.period): entry.value for entry in entries}
    if len(values) < len(entries):
        return None
    corner = rewritten(measure, f"{measure} by {heading}") if measure and heading else measure
    rows = [[corner, *periods]]
    for name in names:
        rows.append([name, *(values[name, period] for period in periods)])
    return rows


def _is_name(cell: str) -> bool:
    return bool(cell) and not amount_in(cell) and not period_of(cell)


def _with_keys_repeated(rows: list[list[str]]) -> list[list[str]]:
    """Return the rows with their first column filled down, if it has a key once for all the periods under it.

    A pivot table is written so, and likewise has a year once for all its quarters.
    """
    header, *body = rows
    first_key = body[0][0]
    if len(header) <= 2 or not first_key:
        return rows
    period = period_of(first_key)
    if not period and not all(period_of(row[1]) for row in body[:19]):
        return rows
    for at in _ditto_rows(body, are_days=bool(period and period.day)):
        body[at][0] = body[at - 1][0]
    return rows


def _ditto_rows(body: list[list[str]], are_days: bool) -> list[int]:
    """Return the rows whose blank first cell stands for the key above it."""
    if _has_missing_keys([row[0] for row in body]):
        return []
    blank = [at for at, row in enumerate(body) if not row[0] and row[1] and not is_amount(row[1])]
    if not are_days:
        return blank
    # In a ledger, a total has no day, and a single blank is likelier a gap than a ditto.
    entries = [at for at in blank if role_of(body[at][1]) != "total"]
    return entries if len(entries) > 1 else []


def _with_names_unwrapped(rows: list[list[str]]) -> list[list[str]]:
    """Return the rows with each name that runs over several lines on the one line that has its figures."""
    header, *body = rows
    joined: list[list[str]] = []
    for at, row in enumerate(body):
        name_below = body[at + 1][0] if at + 1 < len(body) else ""
        if joined and _continues_name(joined[-1], row, name_below):
            above = joined.pop()
            with_figures = row if any(row[1:]) else above
            row = [rewritten(with_figures[0], f"{above[0]} {row[0]}"), *with_figures[1:]]
        joined.append(row)
    return [header, *joined]


def _continues_name(above: list[str], row: list[str], name_below: str) -> bool:
    """Return whether a row's name is the second line of the one above. Only one of the two may have figures."""
    if (any(above[1:]) and any(row[1:])) or not row[0] or not above[0][:1].isupper() or above[0].endswith(":"):
        return False
    if _UNFINISHED.search(above[0]):
        return True
    if not any(row[1:]):  # It may head a section, as `percent` does.
        return bool(_JOINT.search(f"{above[0].split()[-1]} {row[0].split()[0]}")) and _starts_in_lower_case(row[0])
    # Several names in lower case are the rows of a section.
    return _starts_in_lower_case(row[0]) and not _starts_in_lower_case(name_below)


def _starts_in_lower_case(name: str) -> bool:
    return name[:1].islower() and name.split()[0].islower() and not name.startswith("of which")


def with_row_names(rows: list[list[str]]) -> list[list[str]]:
    """Return a header and the rows below it, rearranged so that the first column names the rows."""
    rows = _with_names_unwrapped(rows)
    rows = _with_keys_repeated(rows)
    rows = _pivoted(rows)
    rows = _names_first(rows)
    rows = _with_one_name_column(rows)
    return _numbered_if_nameless(rows)
