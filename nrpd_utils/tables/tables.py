"""`read_table`: from a file or a DataFrame to a Table, or to a message that says what is unclear."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

from nrpd_utils.core.delimited import Line
from nrpd_utils.core.errors import DataError
from nrpd_utils.core.layout import Layout, Row, is_amount
from nrpd_utils.core.numbers import cell_value, is_year
from nrpd_utils.core.periods import NUMERIC_DATE, period_of
from nrpd_utils.core.table import Table
from nrpd_utils.tables.frames import read_frame
from nrpd_utils.tables.grid import join_split_cells, mark_missing_values, padded, quick_lay_out, spell_serial_dates
from nrpd_utils.tables.hidden import SKIP_ADVICE, with_other_reading
from nrpd_utils.tables.limits import MAX_CELL_LENGTH, check_file
from nrpd_utils.tables.number_cells import spell_numbers_plainly
from nrpd_utils.tables.number_formats import Typed, with_formats_applied
from nrpd_utils.tables.printed import on_one_line
from nrpd_utils.tables.row_names import with_row_names
from nrpd_utils.tables.sheet import Sheet
from nrpd_utils.tables.text import read_text, text_sheet
from nrpd_utils.tables.widths import check_widths

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".md", ".html", ".htm")
_UNPRINTABLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\x7f-\x9f\u200b-\u200f\u202a-\u202e\ufeff]")


def read_file(path: Path, sheet: str | int | None = None, encoding: str | None = None) -> Sheet:
    """Return the lines of a workbook or a text file."""
    check_file(path)
    with path.open("rb") as file:
        is_workbook = file.read(4) == b"PK\x03\x04"
    if is_workbook:
        from nrpd_utils.tables.workbook import read_sheet

        return read_sheet(path, sheet)
    if sheet is not None:
        raise DataError(f"{path} is not a workbook, so it has no sheet {sheet!r}.")
    text, notes = read_text(path, encoding)
    return text_sheet(text, path)._replace(notes=notes)


def cleaned(cell: str) -> str:
    """Return a cell on one line, without control characters or spare spaces."""
    if isinstance(cell, Typed) or cell.isalnum():
        return cell
    text = " ".join(cell.split()) if cell.isprintable() else on_one_line(_UNPRINTABLE.sub("", cell))
    is_kept_as_text = text.startswith('="') and text.endswith('"')  # How Excel is told to keep text.
    return text[2:-1] if is_kept_as_text else text


def _with_iso_dates(cell: str, order: str) -> str:
    """Return a cell with each date such as 31/12/2024 written as 2024-12-31. The `order` is dmy or mdy."""
    if not NUMERIC_DATE.search(cell):
        return cell  # As it is, since a cell can carry a unit or a format.
    day_first = order == "dmy"

    def iso(date: re.Match[str]) -> str:
        period = period_of(date[0].replace(".", "/"), day_first=day_first)
        day = int(date[1] if day_first else date[3])
        if not period or period.day != day:
            raise DataError(f"{date[0]!r} is not a date in the order {order}.")
        return f"{period.year}-{period.month:02d}-{period.day:02d}"

    return re.sub(rf"(?<![\d/.-]){NUMERIC_DATE.pattern}(?!\d)", iso, cell)


def _clean(lines: Sequence[Line], what: str) -> None:
    """Clean every cell in place, and refuse one that is too long."""
    for number, fields in lines:
        if max(map(len, fields), default=0) > MAX_CELL_LENGTH:
            raise DataError(
                f"A cell on line {number} of {what} has more than {MAX_CELL_LENGTH:,} characters, which is the limit."
            )
        fields[:] = map(cleaned, fields)


def _layout(lines: Sequence[Line], what: str) -> Layout:
    """Return the layout of the lines, or raise a DataError if they hold more than one table."""
    width = max((len(fields) for _, fields in lines), default=0)
    grid = [tuple(padded(fields, width)) for _, fields in lines]
    layout = quick_lay_out(grid)
    if layout.second_headers:
        second_header = layout.second_headers[0]
        number, _ = lines[second_header]
        advice = "Keep one table to a file or a sheet."
        if any(map(is_year, grid[second_header])):
            advice += " If that line holds amounts and not years, write them as 2,009 or 2009.0."
        raise DataError(f"Another table seems to start on line {number} of {what}. {advice}")
    return layout


def _check_is_table(rows: Sequence[Row], what: str) -> None:
    """Raise a DataError unless the rows are a header with numbers below it."""
    if not any(is_amount(cell) or cell.isdigit() for row in rows[1:] for cell in row):
        raise DataError(f"There is no table in {what}. It needs a header row, a column of names, and numbers.")
    headers = rows[0][1:]
    are_amounts = all(map(is_amount, headers)) and not all(map(period_of, headers))
    if are_amounts and not _number_the_columns(headers):
        raise DataError(
            f"The first row of {what} holds amounts, such as {headers[0]}. Add a header row that names the columns."
        )


def _number_the_columns(headers: Sequence[str]) -> bool:
    """Return whether headers are whole numbers that rise from a small one, as `1`, `2` and `3` do."""
    if len(headers) < 2 or not all(map(str.isdigit, headers)):
        return False
    rises = all(left < right for left, right in pairwise(map(cell_value, headers)))
    return rises and int(headers[0]) <= 10


def _table(sheet: Sheet, what: str, decimal: str | None, dates: str | None) -> Table:
    """Return the table in a sheet's `lines`, which are mended in place."""
    if sheet.fault:
        raise DataError(sheet.fault)
    lines = sheet.lines
    _clean(lines, what)
    join_split_cells(lines)
    spell_serial_dates(lines)
    check_widths(lines, sheet.delimiter, what)
    mark_missing_values(lines)
    spell_numbers_plainly(lines, decimal, sheet.delimiter, what)

    layout = _layout(lines, what)
    _check_is_table(layout.rows, what)
    rows = with_row_names([list(row) for row in layout.rows])
    if dates:
        rows = [[_with_iso_dates(cell, dates) for cell in row] for row in rows]
    table = Table(tuple(map(tuple, rows)), notes=(*layout.notes, *sheet.notes))
    return with_formats_applied(table)


def _as_hidden_says(whole: Sheet, hidden: str | None, read: Callable[[Sheet], Table]) -> Table:
    """Return a sheet's table with or without what it hides. If `hidden` does not say, the table keeps both readings."""
    if whole.visible is None or hidden == "include":
        return read(whole)
    visible = Sheet(whole.visible, notes=whole.notes)
    if hidden == "skip":
        return read(visible)
    try:
        table = read(whole)
    except DataError as error:
        raise DataError(f"{error} {SKIP_ADVICE}") from error
    try:
        return with_other_reading(table, read(visible))
    except DataError as error:
        raise DataError(f"{error} That is without what it hides. To read it all, give --hidden include.") from error


def read_table(
    source: Any,
    sheet: str | int | None = None,
    *,
    decimal: Literal[".", ","] | str | None = None,
    dates: Literal["dmy", "mdy"] | str | None = None,
    encoding: str | None = None,
    hidden: Literal["include", "skip"] | str | None = None,
) -> Table:
    """Return the table in a CSV, TSV, xlsx, Markdown or HTML file, or in a DataFrame.

    Where the file leaves something unclear, a DataError says which keyword to give.
    """
    if decimal not in (None, ".", ",") or dates not in (None, "dmy", "mdy"):
        raise DataError("decimal should be . or , and dates should be dmy or mdy.")
    if hidden not in (None, "include", "skip"):
        raise DataError(f"hidden should be include or skip, not {hidden!r}.")
    if isinstance(source, str | Path):
        what = str(source)
        whole = read_file(Path(source), sheet, encoding)
    elif hasattr(source, "columns") and hasattr(source, "index"):
        what = "the DataFrame"
        whole = read_frame(source)
    else:
        raise DataError(
            f"A table comes from a path or a DataFrame, not {type(source).__name__}. For lists, use Table.from_rows."
        )
    return _as_hidden_says(whole, hidden, partial(_table, what=what, decimal=decimal, dates=dates))
