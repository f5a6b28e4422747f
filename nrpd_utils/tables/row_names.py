"""Giving a table one column of row names, at its left."""

import re
from itertools import pairwise

from nrpd_utils.core.layout import BLANK, is_amount
from nrpd_utils.core.numbers import cell_value, is_year
from nrpd_utils.core.periods import period_of
from nrpd_utils.tables.amounts import amount_in
from nrpd_utils.tables.limits import check_cells


def _is_counter(rows: list[list[str]]) -> bool:
    """Whether the first column only numbers the rows, or gives their years or codes."""
    heading, cells = rows[0][0], [row[0] for row in rows[1:] if row[0]]
    if re.search(r"^\W*$|(?:\b|_)(?:id|no|nr|number|code|index|rank|account|unnamed)\b|#", heading, re.I):
        return True
    return all(map(str.isdecimal, cells)) and all(int(b) - int(a) == 1 for a, b in pairwise(cells))


def _names_each_row(cells: list[str]) -> bool:
    """Return whether a column gives each row a name of its own. The last, which may be a total, can lack one."""
    names = cells if cells[-1] or len(cells) < 3 else cells[:-1]
    return all(names) and len(set(names)) == len(names) and not any(map(is_amount, names))


def _names_first(rows: list[list[str]]) -> list[list[str]]:
    """If the table starts with amounts, its column of names is moved to the front."""
    first = [row[0] for row in rows[1:] if row[0]]
    if not is_amount(rows[1][0]) or not all(is_amount(cell) or is_year(cell) for cell in first):
        return rows
    named = [c for c in range(len(rows[0])) if _names_each_row([row[c] for row in rows[1:]])]
    if named and (named[0] > 1 or not _is_counter(rows)):
        return [[row[named[0]], *row[: named[0]], *row[named[0] + 1 :]] for row in rows]
    return rows


def _are_names(cells: list[str]) -> bool:
    cells = cells[:: len(cells) // 5000 + 1]
    worded = any(re.search(r"[^\W\d]{2}|\d\d", cell) and not BLANK.fullmatch(cell) for cell in cells)
    return worded and not any(map(amount_in, cells)) and not all(map(period_of, cells))


def _with_names(rows: list[list[str]]) -> list[list[str]]:
    """A counter is dropped, a code or a group joins its name, and bare amounts get numbers."""
    while len(rows[0]) > 2:
        first, second = ([row[c] for row in rows[1:] if any(row[1:])] for c in (0, 1))
        if not _are_names(second) or any(map(period_of, first[:1])):
            break
        are_codes = all(re.search(r"\d", cell) and not period_of(cell) for cell in first)
        are_figures = all(map(is_amount, first)) and not _is_counter(rows)
        if are_figures or not (are_codes or len(set(first) - {""}) < len(first)):
            break
        if are_codes and all(map(str.isdigit, first)):
            rows = [row[1:] for row in rows]
            continue
        above, joined = "", list[list[str]]()
        for row in rows:  # A group's name is often written on its first row only.
            above = row[0] or (above if row[1] and joined[1:] else "")
            joined.append([": ".join(filter(None, (above, row[1]))), *row[2:]])
        rows = joined
    first = [row[0] for row in rows[1:]]
    counts_up = all(a < b for a, b in pairwise(map(cell_value, first)))
    if not counts_up and all(map(is_amount, first)) and not any(map(period_of, first)):
        return [[f"row {number}" if number else "", *row] for number, row in enumerate(rows)]
    return rows


def _pivoted(rows: list[list[str]]) -> list[list[str]]:
    """A table in long form, with a name, a period and a value on each row, gets a column for each period."""
    if len(rows[0]) != 3 or any(map(period_of, rows[0])):
        return rows
    body = rows[1:]
    for name, period in ((0, 1), (1, 0)):
        names, periods = (list(dict.fromkeys(row[c] for row in body)) for c in (name, period))
        values = {(row[name], row[period]): row[2] for row in body}
        is_long = len(values) == len(body) > max(len(names), len(periods)) and all(names)
        if is_long and all(map(period_of, periods)) and not any(amount_in(n) or period_of(n) for n in names):
            check_cells(len(names) * len(periods), "The table, with a column for each period,")
            return [[rows[0][2], *periods], *([n, *(values.get((n, p), "") for p in periods)] for n in names)]
    return rows


def _with_keys_repeated(rows: list[list[str]]) -> list[list[str]]:
    """A pivot table writes a key once for all the periods under it, or a year once for all its quarters."""
    if len(rows[0]) > 2 and rows[1][0] and all(period_of(row[1]) or period_of(rows[1][0]) for row in rows[1:20]):
        for above, row in pairwise(rows[1:]):
            row[0] = row[0] or (above[0] if row[1] and not is_amount(row[1]) else "")
    return rows


def with_row_names(rows: list[list[str]]) -> list[list[str]]:
    return _with_names(_names_first(_pivoted(_with_keys_repeated(rows))))
