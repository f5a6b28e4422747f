"""Mending a grid before its layout is read: signs in cells of their own, and dates that a sheet has numbered."""

import datetime
import re
from collections.abc import Sequence
from itertools import pairwise

from nrpd_utils.core.delimited import Line
from nrpd_utils.core.layout import Layout, Row, lay_out
from nrpd_utils.core.numbers import is_year
from nrpd_utils.core.periods import period_of
from nrpd_utils.core.source import rewritten
from nrpd_utils.tables.nameless import with_totals_named
from nrpd_utils.tables.number_formats import DAY_ZERO, Typed
from nrpd_utils.tables.units import Marked
from nrpd_utils.tables.words import normal

OPENING_SIGNS = {"$", "€", "£", "¥", "(", "$("}
CLOSING_SIGNS = {")", "%", ")%", "%)"}
_DAYS_IN_PERIOD = {7, *range(28, 32), *range(89, 93), *range(364, 372)}
# A heading that is a time, and not one such as `Day pass income`, `Sales to date` or `Members at quarter end`.
_DATE_HEADING = re.compile(
    r"(?:(?:(?!to |at |by |per )[a-z]+ ){0,3}date(?: of \w+| \w+ed| time| paid| due| sold)?"
    r"|(?:(?:fiscal|calendar|reporting|billing|(?:start|end) of) )?(?:month|period|day|week|quarter)"
    r"(?: (?:end\w*|start\w*|beginning|commencing|of))?)"
)
_PLAIN_AMOUNT = re.compile(r"(?!(?:19|20)\d\d$)-?\d+(?:\.\d+)?%?")
MOST_LINES = 5000  # A longer table is an export of records, and no printed page.


def has_several_cells(fields: Sequence[str]) -> bool:
    """Return whether a line fills two cells or more, as a table's rows do and its titles and notes do not."""
    return len(fields) - fields.count("") > 1


def padded(fields: list[str], width: int) -> list[str]:
    """Return the fields with enough empty ones after them to fill a width."""
    return fields + [""] * (width - len(fields))


def cell_at(row: list[str], column: int) -> str:
    """Return a row's cell, or an empty one if the row is too short."""
    return row[column] if column < len(row) else ""


def _header_and_body(lines: list[Line]) -> tuple[list[str], list[list[str]]]:
    """Return the first line that fills several cells, and the others that do. Both may be empty."""
    rows = [fields for _, fields in lines if has_several_cells(fields)]
    return (rows[0], rows[1:]) if rows else ([], [])


def _joined(left: str, right: str) -> str | None:
    """Return two neighbouring cells as one, or None if each says something of its own."""
    if not left or not right or left == right:
        return left or right
    if left in OPENING_SIGNS:
        return rewritten(right, left + right)
    return rewritten(left, left + right) if right in CLOSING_SIGNS else None


def _look_like_one_column(pairs: list[tuple[str, str]]) -> bool:
    """Return whether one of two columns holds a sign of the other's figure, or is only a spacer under their header."""
    if any(left in OPENING_SIGNS or right in CLOSING_SIGNS for left, right in pairs):
        return True
    share_header = any(left and left == right for left, right in pairs[:4])
    last_lefts, last_rights = zip(*pairs[-3:], strict=True)
    return share_header and not (any(last_lefts) and any(last_rights))


def join_split_cells(lines: list[Line]) -> None:
    """Join the columns that a filing uses for one: `$`, `(37` and `)`, under a header that spans all three."""
    rows = [fields for _, fields in lines if len(fields) > 1]
    if not rows or len(rows) >= MOST_LINES:
        return
    width = max(map(len, rows))
    for column in reversed(range(1, width - 1)):
        _join_with_next(rows, column)


def _join_with_next(rows: list[list[str]], column: int) -> None:
    """Join a column and the next in place, if they look like one and no row has two things to say in them."""
    pairs = [(cell_at(row, column), cell_at(row, column + 1)) for row in rows]
    if not _look_like_one_column(pairs):
        return
    joined = [_joined(left, right) for left, right in pairs]
    if None in joined:
        return
    for row, cell in zip(rows, joined, strict=True):
        if column < len(row):
            row[column : column + 2] = [cell or ""]


def mark_missing_values(lines: list[Line]) -> None:
    """Put dashes in a row that has a name and a date but no figure. It would otherwise pass for a heading."""
    header, body = _header_and_body(lines)
    date_columns = _date_columns(body, len(header))
    if not date_columns:
        return
    for row in body:
        filled = list(filter(None, row[1:]))
        if len(row) <= len(header) and len(filled) == len(date_columns):
            row[1:] = [cell or "-" for cell in padded(row, len(header))[1:]]


def _date_columns(body: list[list[str]], width: int) -> list[int]:
    """Return the columns, other than the first, that hold only dates in the first full rows."""
    sample = [row for row in body[:50] if len(row) == width]
    if len(sample) < 2:
        return []
    return [column for column in range(1, width) if all(_is_date(row[column]) for row in sample)]


def _is_date(cell: str) -> bool:
    return not cell.isdigit() and period_of(cell) is not None


def _is_name_with_amount(row: Row) -> bool:
    return bool(row[0]) and any(map(_PLAIN_AMOUNT.fullmatch, reversed(row[1:])))


def _long_layout(grid: Sequence[Row]) -> Layout | None:
    """Return a long table's layout from its two ends and the odd rows between them, or None if those do not tell it."""
    middle = grid[100:-100]
    odd = [row for row in middle if not _is_name_with_amount(row)]
    marker = ("\0", *grid[100][1:])  # It shows where the middle goes.
    short = lay_out([*grid[:100], marker, *odd, *grid[-100:]], name_totals=False)
    has_sections = not all(any(row[1:]) for row in short.rows)
    if marker not in short.rows or short.second_headers or has_sections:
        return None
    start = short.rows.index(marker)
    stop = start + 1 + len(odd)
    if list(short.rows[start + 1 : stop]) != odd:
        return None
    return short._replace(rows=(*short.rows[:start], *middle, *short.rows[stop:]))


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
    return not _starts_names_again(grid, at, column=grid[at].index(name))


def _starts_names_again(grid: Sequence[Row], at: int, column: int) -> bool:
    """Return whether the row after this one repeats a name from above it, as the first row of another table may."""
    names_above = {row[column] for row in grid[:at]} - {""}
    return any(row[column] in names_above for row in grid[at + 1 : at + 2])


def _full_layout(grid: Sequence[Row]) -> Layout:
    """Return the layout from every row, with only those second headers that really start another table."""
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
    return rewritten(serial, (DAY_ZERO + datetime.timedelta(int(serial))).isoformat())


def spell_serial_dates(lines: list[Line]) -> None:
    """Rewrite Excel's day numbers as dates, in a column that is headed as dates and in a header that is so spaced."""
    header, body = _header_and_body(lines)
    for column, heading in enumerate(header):
        if _is_date_heading(heading):
            _spell_column(body, column)
    if _are_spaced_as_periods([int(cell) for cell in header[1:] if _is_serial(cell)]):
        header[1:] = [_date(cell) if _is_serial(cell) else cell for cell in header[1:]]


def _is_date_heading(heading: str) -> bool:
    words = re.findall(r"[a-z]+|[$€£%]", normal(heading).lower())
    return bool(_DATE_HEADING.fullmatch(" ".join(words)))


def _spell_column(rows: list[list[str]], column: int) -> None:
    """Rewrite a column as dates, if it holds nothing but day numbers."""
    filled = [row for row in rows if cell_at(row, column)]
    if all(_is_serial(row[column]) for row in filled):
        for row in filled:
            row[column] = _date(row[column])


def _are_spaced_as_periods(days: list[int]) -> bool:
    """Return whether there are several days, each a week, a month, a quarter or a year from the next."""
    return len(days) > 1 and all(abs(right - left) in _DAYS_IN_PERIOD for left, right in pairwise(days))
