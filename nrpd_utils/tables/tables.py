"""`read_table`: from a file or a DataFrame to a Table, or to a message that says what is unclear."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

from nrpd_utils.core.delimited import Line
from nrpd_utils.core.errors import DataError
from nrpd_utils.core.layout import is_amount
from nrpd_utils.core.numbers import cell_value, is_year
from nrpd_utils.core.periods import NUMERIC_DATE, mentions, period_of
from nrpd_utils.core.table import Table
from nrpd_utils.tables.amounts import Amount, amount_in, amount_with_suffix, decimal_mark
from nrpd_utils.tables.grid import join_split_cells, mark_missing_values, quick_lay_out, spell_serial_dates
from nrpd_utils.tables.hidden import SKIP_ADVICE, with_other_reading
from nrpd_utils.tables.limits import MAX_CELL_LENGTH, check_cells, check_file
from nrpd_utils.tables.number_formats import Typed, as_text, with_formats_applied
from nrpd_utils.tables.printed import on_one_line
from nrpd_utils.tables.row_names import with_row_names
from nrpd_utils.tables.sheet import Sheet
from nrpd_utils.tables.text import read_text, text_sheet

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".md", ".html", ".htm")
_ISO_DATE = re.compile(r"\d{4}-\d\d")
_PLAIN_DECIMAL = re.compile(r"-?\d+\.(?:\d\d?|\d{4,})", re.ASCII)
_UNPRINTABLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\x7f-\x9f\u200b-\u200f\u202a-\u202e\ufeff]")


def _frame_lines(frame: Any) -> list[Line]:
    check_cells(frame.size, "The DataFrame")
    index, width = frame.index, frame.index.nlevels
    if index.names == [None] and index.dtype.kind == "i" and not all(1900 <= value < 2100 for value in index):
        width = 0  # Mere row numbers.
    header = [[*[None] * width, *frame.columns.get_level_values(level)] for level in range(frame.columns.nlevels)]
    header[-1][:width] = index.names[:width]
    labels = [index.get_level_values(level) for level in range(width)]
    values = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    header = [[None if str(cell).startswith("Unnamed: ") else cell for cell in row] for row in header]
    rows = [*header, *([*(level[at] for level in labels), *row] for at, row in enumerate(values))]
    return [(number, list(map(as_text, row))) for number, row in enumerate(rows, 1)]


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
    if isinstance(cell, Typed) or cell.isalnum():
        return cell
    text = " ".join(cell.split()) if cell.isprintable() else on_one_line(_UNPRINTABLE.sub("", cell))
    return text[2:-1] if text.startswith('="') and text.endswith('"') else text  # How Excel is told to keep text.


def _check_widths(lines: Sequence[Line], delimiter: str, what: object) -> None:
    """A line with too many or too few fields has its cells under the wrong headers."""
    if len({len(fields) for _, fields in lines}) == 1 and all(lines[0][1][1:]):
        return
    table = [(n, fields) for n, fields in lines if sum(map(bool, fields)) > 1]
    body = [
        (n, fields)
        for n, fields in table[1:]
        if any(cell.isdigit() or amount_in(cell) for cell in reversed(fields[1:]))
    ]
    if not (delimiter and body):
        return
    first_amounts = next(
        (n for n, fields in body if any(amount_in(c) and not period_of(c) for c in fields[1:])), body[0][0]
    )
    header = max((fields for n, fields in table if n < first_amounts), key=len)
    body = [(n, fields) for n, fields in body if n >= first_amounts]
    widths = {len(fields) for _, fields in body}
    for number, fields in body:
        if any(fields[len(header) :]) or (header[-1] and len(fields) > len(header) == min(widths)):
            raise DataError(
                f"Line {number} of {what} has {len(fields)} fields and the header has {len(header)}. "
                f"Put quotes round a number or a name that holds {delimiter!r}, and give every column a header."
            )
        if len(fields) < max(at for at, cell in enumerate(header, 1) if cell) and len(widths) == 1 < len(body):
            raise DataError(
                f"The header of {what} has {len(header)} fields and its rows have {len(fields)}. Make them agree."
            )


def _is_period(cell: str) -> bool:
    """`03.2023` is also a number."""
    return any((m.start, m.stop) == (0, len(cell)) and m.period.month for m in mentions(cell))


def _spell_numbers_plainly(lines: Sequence[Line], decimal: str | None, delimiter: str, what: object) -> None:
    """Rewrite each amount as `-1234.5`."""
    first = min((at for _, fields in lines[:5000] for at, cell in enumerate(fields) if cell), default=0)
    top = next((k for k, (_, fields) in enumerate(lines) if sum(map(bool, fields)) > 1), 0)
    amounts: dict[tuple[int, int], Amount] = {}
    kinds: dict[str, tuple[str, Amount]] = {}  # One amount of each pattern of digits is enough to tell the mark.
    for k, (number, fields) in enumerate(lines):
        for at, cell in enumerate(fields):
            if (
                not cell
                or isinstance(cell, Typed)
                or (at > first and cell.isdigit() and cell.isascii() and "0" in kinds)
            ):
                continue
            if decimal != "," and "0.0" in kinds and _PLAIN_DECIMAL.fullmatch(cell):
                continue
            is_heading = at == first or k == top
            if (k, at) == (top, first):  # Such as `$000`.
                continue
            if (
                (cell[:4].isalpha() and cell[:4].isascii())
                or (is_heading and _is_period(cell))
                or _ISO_DATE.match(cell)
            ):
                continue
            if amount := amount_in(cell) or (None if is_heading or period_of(cell) else amount_with_suffix(cell)):
                amounts[k, at] = amount
                kind = "0" if amount.digits.isdigit() else re.sub(r"\d", "9", amount.digits) + amount.digits[0]
                if at > first and (kind := "0.0" if _PLAIN_DECIMAL.fullmatch(cell) else kind) not in kinds:
                    kinds[kind] = f"{amount.digits!r} on line {number} of {what}", amount
    mark = decimal or decimal_mark(kinds.values(), delimiter)
    for (k, at), amount in amounts.items():
        number, row = lines[k]
        if amount.unit and amount.digits == "000":  # `£000` is a unit, and no amount.
            row[at] = f"{amount.unit} thousands"
        elif mark in amount.marks:
            row[at] = amount.spelt(mark)
        elif at > first:
            raise DataError(f"{row[at]!r} on line {number} of {what} is not a number with the decimal mark {mark!r}.")


def _with_iso_dates(cell: str, order: str) -> str:
    def iso(date: re.Match[str]) -> str:
        period = period_of(date[0].replace(".", "/"), day_first=order == "dmy")
        if not period or period.day != int(date[1 if order == "dmy" else 3]):
            raise DataError(f"{date[0]!r} is not a date in the order {order}.")
        return f"{period.year}-{period.month:02d}-{period.day:02d}"

    return re.sub(rf"(?<![\d/.-]){NUMERIC_DATE.pattern}(?!\d)", iso, cell)


def _table(sheet: Sheet, what: str, decimal: str | None, dates: str | None) -> Table:
    """Return the table in a sheet's `lines`."""
    if sheet.fault:
        raise DataError(sheet.fault)
    lines, delimiter = sheet.lines, sheet.delimiter
    for number, fields in lines:
        if max(map(len, fields), default=0) > MAX_CELL_LENGTH:
            raise DataError(
                f"A cell on line {number} of {what} has more than {MAX_CELL_LENGTH:,} characters, which is the limit."
            )
        fields[:] = map(cleaned, fields)
    join_split_cells(lines)
    spell_serial_dates(lines)
    _check_widths(lines, delimiter, what)
    mark_missing_values(lines)
    _spell_numbers_plainly(lines, decimal, delimiter, what)
    width = max((len(fields) for _, fields in lines), default=0)
    grid = [(*row, *[""] * (width - len(row))) for _, row in lines]
    layout = quick_lay_out(grid)
    if layout.second_headers:
        line = lines[layout.second_headers[0]][0]
        advice = "Keep one table to a file or a sheet."
        if any(map(is_year, grid[layout.second_headers[0]])):
            advice += " If that line holds amounts and not years, write them as 2,009 or 2009.0."
        raise DataError(f"Another table seems to start on line {line} of {what}. {advice}")
    if len(layout.rows) < 2 or not any(is_amount(cell) or cell.isdigit() for row in layout.rows[1:] for cell in row):
        raise DataError(f"There is no table in {what}. It needs a header row, a column of names, and numbers.")
    heads = layout.rows[0][1:]
    counts_up = (
        len(heads) > 1 and all(a < b for a, b in pairwise(map(cell_value, heads))) and all(map(str.isdigit, heads))
    )
    if all(map(is_amount, heads)) and not all(map(period_of, heads)) and not (counts_up and int(heads[0]) <= 10):
        raise DataError(
            f"The first row of {what} holds amounts, such as {heads[0]}. Add a header row that names the columns."
        )
    rows = with_row_names([list(row) for row in layout.rows])
    if dates:
        rows = [[_with_iso_dates(cell, dates) if NUMERIC_DATE.search(cell) else cell for cell in row] for row in rows]
    return with_formats_applied(Table(tuple(map(tuple, rows)), (*layout.notes, *sheet.notes)))


def read_table(
    source: Any,
    sheet: str | int | None = None,
    *,
    decimal: Literal[".", ","] | str | None = None,
    dates: Literal["dmy", "mdy"] | str | None = None,
    encoding: str | None = None,
    hidden: Literal["include", "skip"] | str | None = None,
) -> Table:
    """A CSV, TSV, xlsx, Markdown or HTML file, or a DataFrame. A message says when a keyword is needed."""
    if decimal not in (None, ".", ",") or dates not in (None, "dmy", "mdy"):
        raise DataError("decimal should be . or , and dates should be dmy or mdy.")
    if hidden not in (None, "include", "skip"):
        raise DataError(f"hidden should be include or skip, not {hidden!r}.")
    if isinstance(source, str | Path):
        what, whole = str(source), read_file(Path(source), sheet, encoding)
    elif hasattr(source, "columns") and hasattr(source, "index"):
        what, whole = "the DataFrame", Sheet(_frame_lines(source))
    else:
        raise DataError(
            f"A table comes from a path or a DataFrame, not {type(source).__name__}. For lists, use Table.from_rows."
        )
    read = partial(_table, what=what, decimal=decimal, dates=dates)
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
