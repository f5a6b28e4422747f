"""`read_table`: from a file or a DataFrame to a Table, or to a message that says what is unclear."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

from nrpd_utils.core.delimited import Line
from nrpd_utils.core.errors import DataError
from nrpd_utils.core.layout import Layout, Row, is_amount
from nrpd_utils.core.numbers import cell_value, is_year
from nrpd_utils.core.periods import NUMERIC_DATE, period_of
from nrpd_utils.core.source import rewritten
from nrpd_utils.core.table import Table
from nrpd_utils.tables.cells import Cells
from nrpd_utils.tables.frames import read_frame
from nrpd_utils.tables.grid import join_split_cells, mark_missing_values, padded, quick_lay_out, spell_serial_dates
from nrpd_utils.tables.hidden import SKIP_ADVICE, with_other_reading
from nrpd_utils.tables.limits import check_cells, check_file
from nrpd_utils.tables.number_cells import decimal_mark_of, spell_numbers_plainly
from nrpd_utils.tables.number_formats import with_formats_applied
from nrpd_utils.tables.row_names import with_row_names
from nrpd_utils.tables.sheet import Sheet, clean
from nrpd_utils.tables.terms import set_aside_terms
from nrpd_utils.tables.text import read_text, text_sheet
from nrpd_utils.tables.widths import check_widths

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".md", ".html", ".htm")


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

    return rewritten(cell, re.sub(rf"(?<![\d/.-]){NUMERIC_DATE.pattern}(?!\d)", iso, cell))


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
    delimiter = sheet.source.delimiter
    clean(lines, what)
    set_aside_terms(lines)
    join_split_cells(lines)
    spell_serial_dates(lines)
    check_widths(lines, delimiter, what)
    mark_missing_values(lines)
    decimal = spell_numbers_plainly(lines, decimal, delimiter, what)

    layout = _layout(lines, what)
    _check_is_table(layout.rows, what)
    rows = with_row_names([list(row) for row in layout.rows])
    if dates:
        rows = [[_with_iso_dates(cell, dates) for cell in row] for row in rows]
    source = replace(sheet.source, decimal=decimal, dates=dates)
    table = Table(tuple(map(tuple, rows)), notes=(*layout.notes, *sheet.notes), source=source)
    return with_formats_applied(table)


def _chosen_reading(whole: Sheet, hidden: str | None) -> Sheet:
    """Return a sheet without what it hides if `hidden` says to skip that, and otherwise whole."""
    if whole.visible and hidden == "skip":
        return whole.visible._replace(notes=whole.notes)
    return whole._replace(source=replace(whole.source, hidden=hidden))


def _as_hidden_says(whole: Sheet, hidden: str | None, read: Callable[[Sheet], Table]) -> Table:
    """Return a sheet's table with or without what it hides. If `hidden` does not say, the table keeps both readings."""
    if whole.visible is None or hidden:
        return read(_chosen_reading(whole, hidden))
    visible = _chosen_reading(whole, "skip")
    try:
        table = read(whole)
    except DataError as error:
        raise DataError(f"{error} {SKIP_ADVICE}") from error
    try:
        return with_other_reading(table, read(visible))
    except DataError as error:
        raise DataError(f"{error} That is without what it hides. To read it all, give --hidden include.") from error


def _check_options(decimal: str | None, dates: str | None, hidden: str | None) -> None:
    if decimal not in (None, ".", ",") or dates not in (None, "dmy", "mdy"):
        raise DataError("decimal should be . or , and dates should be dmy or mdy.")
    if hidden not in (None, "include", "skip"):
        raise DataError(f"hidden should be include or skip, not {hidden!r}.")


def _read_source(source: Any, sheet: str | int | None, encoding: str | None) -> tuple[Sheet, str]:
    """Return the lines of a file or a DataFrame, and what a message calls it."""
    if isinstance(source, str | Path):
        return read_file(Path(source), sheet, encoding), str(source)
    if hasattr(source, "columns") and hasattr(source, "index"):
        return read_frame(source), "the DataFrame"
    raise DataError(
        f"A table comes from a path or a DataFrame, not {type(source).__name__}. For lists, use Table.from_rows."
    )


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
    _check_options(decimal, dates, hidden)
    whole, what = _read_source(source, sheet, encoding)
    return _as_hidden_says(whole, hidden, partial(_table, what=what, decimal=decimal, dates=dates))


def read_cells(
    source: Any,
    sheet: str | int | None = None,
    *,
    decimal: Literal[".", ","] | str | None = None,
    dates: Literal["dmy", "mdy"] | str | None = None,
    encoding: str | None = None,
    hidden: Literal["include", "skip"] | str | None = None,
) -> Cells:
    """Return the grid of anything that `read_table` takes, whatever its layout."""
    _check_options(decimal, dates, hidden)
    whole, what = _read_source(source, sheet, encoding)
    chosen = _chosen_reading(whole, hidden)
    if chosen.fault:
        raise DataError(f"{chosen.fault} {SKIP_ADVICE}")
    clean(chosen.lines, what)
    if not any(any(fields) for _, fields in chosen.lines):
        raise DataError(f"There is nothing in {what}.")
    decimal = decimal or decimal_mark_of(chosen.lines, chosen.source.delimiter, what)
    return Cells(replace(chosen.source, decimal=decimal, dates=dates))


def laid_out(table: Table) -> Table:
    """Return a table that was made from rows, with one header row. Its cells keep their addresses."""
    check_cells(sum(map(len, table.rows)), "The table")
    table = table.traced()
    rows, notes, second_headers = quick_lay_out(table.rows)
    if second_headers:
        raise DataError(f"Another table seems to start in row {second_headers[0]}. Ask about one table at a time.")
    if len(rows) < 2 or len(rows[0]) < 2:
        raise DataError("The table needs a header row, a column of names, and numbers.")
    return replace(table, rows=rows, notes=(*table.notes, *notes))
