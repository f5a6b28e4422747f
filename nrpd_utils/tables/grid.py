"""Mending a grid before its layout is read: signs in cells of their own, and dates that a sheet has numbered."""

import datetime
import re
from collections.abc import Sequence
from itertools import pairwise

from nrpd_utils.core.delimited import Line
from nrpd_utils.core.layout import Layout, Row, lay_out
from nrpd_utils.core.numbers import is_year
from nrpd_utils.core.periods import period_of
from nrpd_utils.tables.nameless import with_totals_named
from nrpd_utils.tables.number_formats import Typed
from nrpd_utils.tables.units import Marked
from nrpd_utils.tables.words import normal

_OPENS, _CLOSES = {"$", "€", "£", "¥", "(", "$("}, {")", "%", ")%", "%)"}
# A heading that is a time, and not one such as `Day pass income`, `Sales to date` or `Members at quarter end`.
_DATE_HEADING = re.compile(
    r"(?:(?:(?!to |at |by |per )[a-z]+ ){0,3}date(?: of \w+| \w+ed| time| paid| due| sold)?"
    r"|(?:(?:fiscal|calendar|reporting|billing|(?:start|end) of) )?(?:month|period|day|week|quarter)"
    r"(?: (?:end\w*|start\w*|beginning|commencing|of))?)"
)
_PLAIN_AMOUNT = re.compile(r"(?!(?:19|20)\d\d$)-?\d+(?:\.\d+)?%?")
MOST_LINES = 5000  # A longer table is an export of records, and no printed page.


def _joined(left: str, right: str) -> str | None:
    """Two neighbouring cells as one, unless each says something of its own."""
    if not (left and right) or left == right:
        return left or right
    return left + right if left in _OPENS or right in _CLOSES else None


def join_split_cells(lines: list[Line]) -> None:
    """Join the columns that a filing uses for one: `$`, `(37` and `)`, under a header that spans all three."""
    rows = [fields for _, fields in lines if len(fields) > 1]
    width = max(map(len, rows), default=0) if len(rows) < MOST_LINES else 0
    for at in reversed(range(1, width - 1)):
        pairs = [(*row[at : at + 2], "", "")[:2] for row in rows]
        is_split = any(a in _OPENS or b in _CLOSES for a, b in pairs)
        is_spacer = any(a and a == b for a, b in pairs[:4]) and not all(map(any, zip(*pairs[-3:], strict=True)))
        joined = [_joined(*pair) for pair in pairs]
        if (is_split or is_spacer) and None not in joined:
            for row, cell in zip(rows, joined, strict=True):
                row[at : at + 2] = [cell or ""] if len(row) > at else []


def mark_missing_values(lines: list[Line]) -> None:
    """In a long table, a row with a name, a date and no figure has a missing value. It would pass for a heading."""
    header, *body = [fields for _, fields in lines if sum(map(bool, fields)) > 1] or [[]]
    sample = [row for row in body[:50] if len(row) == len(header)]
    dated = [c for c in range(1, len(header)) if sample[1:] and all(_is_date(row[c]) for row in sample)]
    for row in body if dated else ():
        if len(row) <= len(header) and sum(map(bool, row[1:])) == len(dated):
            row[1:] = [cell or "-" for cell in (*row[1:], *[""] * (len(header) - len(row)))]


def _is_date(cell: str) -> bool:
    return not cell.isdigit() and period_of(cell) is not None


def _long_layout(grid: Sequence[Row]) -> Layout | None:
    """Return a long table's layout from its two ends and any row that is not a name with amounts, if those tell it."""
    middle, gap = grid[100:-100], ("\0", *grid[100][1:])
    odd = [row for row in middle if not (row[0] and any(map(_PLAIN_AMOUNT.fullmatch, reversed(row[1:]))))]
    rows, notes, second_headers = lay_out([*grid[:100], gap, *odd, *grid[-100:]], name_totals=False)
    if gap in rows and not second_headers and all(any(row[1:]) for row in rows):
        start = rows.index(gap)
        if list(rows[start + 1 : (stop := start + 1 + len(odd))]) == odd:
            return Layout((*rows[:start], *middle, *rows[stop:]), notes, ())
    return None


def _was_printed_as_amount(cell: str) -> bool:
    """Return whether a cell was `$2009` or `2,009` in its file."""
    if isinstance(cell, Typed):
        return bool(cell.shown_as.unit) or cell.shown_as.is_grouped
    return isinstance(cell, Marked)


def _holds_amounts(grid: Sequence[Row], at: int, header: Row) -> bool:
    """Return whether a row such as `Wages, 2009, 2010` is data, since nothing but its figures suggests a header."""
    name, *cells = filter(None, grid[at])
    if not cells or not all(map(is_year, cells)):
        return False
    if any(map(_was_printed_as_amount, cells)):
        return True
    if is_year(name) or name == header[0] or not any(grid[at - 1]):
        return False
    periods = filter(None, map(period_of, header[1:]))
    if any(abs(period.year - int(cell)) <= 1 for period in periods for cell in cells):
        return False
    column = grid[at].index(name)
    names_above = {row[column] for row in grid[:at]} - {""}
    return not any(row[column] in names_above for row in grid[at + 1 : at + 2])


def _full_layout(grid: Sequence[Row]) -> Layout:
    layout = lay_out(grid, name_totals=False)
    if amount_rows := {at for at in layout.second_headers if _holds_amounts(grid, at, layout.rows[0])}:
        layout = lay_out(grid, name_totals=False, amount_rows=amount_rows)
    # One text over all the columns, such as `percent`, heads a section and no other table.
    seconds = (row for row in layout.second_headers if len(set(grid[row][1:]) - {""}) > 1 or len(grid[row]) < 3)
    return layout._replace(second_headers=tuple(seconds))


def quick_lay_out(grid: Sequence[Row]) -> Layout:
    """Return the layout of a person's table. Unlike `lay_out`, it calls a nameless row a total only if it is one."""
    layout = _long_layout(grid) if len(grid) > MOST_LINES else None
    layout = layout or _full_layout(grid)
    return layout._replace(rows=with_totals_named(layout.rows))


def _is_serial(cell: str) -> bool:
    return len(cell) == 5 and cell.isdecimal() and 20_000 < int(cell) < 60_000


def _date(serial: str) -> str:
    return (datetime.date(1899, 12, 30) + datetime.timedelta(int(serial))).isoformat()


def spell_serial_dates(lines: list[Line]) -> None:
    """Excel's day numbers become dates, in a column that is headed as dates or in a header that is spaced like them."""
    header, *body = [fields for _, fields in lines if sum(map(bool, fields)) > 1] or [[]]
    for at, heading in enumerate(header):
        if _DATE_HEADING.fullmatch(" ".join(re.findall(r"[a-z]+|[$€£%]", normal(heading).lower()))):
            filled = [row for row in body if "".join(row[at : at + 1])]
            if all(_is_serial(row[at]) for row in filled):
                for row in filled:
                    row[at] = _date(row[at])
    serials = [int(cell) for cell in header[1:] if _is_serial(cell)]
    gaps = [abs(b - a) for a, b in pairwise(serials)]
    if gaps and all(gap == 7 or 28 <= gap <= 31 or 89 <= gap <= 92 or 364 <= gap <= 371 for gap in gaps):
        header[1:] = [_date(cell) if _is_serial(cell) else cell for cell in header[1:]]
