"""`read_table`: from a file or a DataFrame to a Table, or to a message that says what is unclear."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

from nrpd_utils.core.errors import DataError
from nrpd_utils.core.layout import is_amount, lay_out
from nrpd_utils.core.numbers import cell_value
from nrpd_utils.core.periods import NUMERIC_DATE, mentions, period_of
from nrpd_utils.core.table import Table
from nrpd_utils.tables.amounts import amount_in, decimal_mark
from nrpd_utils.tables.limits import MAX_CELL_LENGTH, check_cells, check_file
from nrpd_utils.tables.row_names import with_row_names
from nrpd_utils.tables.text import Line, read_lines
from nrpd_utils.tables.workbook import Typed, as_text, read_sheet

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")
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


def file_lines(path: Path, sheet: str | int | None, encoding: str | None) -> tuple[list[Line], str]:
    check_file(path)
    with path.open("rb") as file:
        if file.read(4) == b"PK\x03\x04":
            return read_sheet(path, sheet), ""
    if sheet is not None:
        raise DataError(f"{path} is not a workbook, so it has no sheet {sheet!r}.")
    return read_lines(path, encoding)


def cleaned(cell: str) -> str:
    if isinstance(cell, Typed):
        return cell
    text = " ".join(_UNPRINTABLE.sub("", cell).split())
    return text[2:-1] if text.startswith('="') and text.endswith('"') else text  # How Excel is told to keep text.


def _check_widths(lines: Sequence[Line], delimiter: str, what: object) -> None:
    """A line with too many or too few fields has its cells under the wrong headers."""
    table = [(n, fields) for n, fields in lines if sum(map(bool, fields)) > 1]
    body = [(n, fields) for n, fields in table[1:] if any(map(amount_in, fields[1:]))]
    if not (delimiter and body):
        return
    first_amounts = next((n for n, fields in body if not all(map(period_of, filter(None, fields[1:])))), body[0][0])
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


def _with_plain_numbers(
    lines: Sequence[Line], decimal: str | None, delimiter: str, what: object
) -> Iterator[list[str]]:
    first = min((at for _, fields in lines for at, cell in enumerate(fields) if cell), default=0)
    top = next((number for number, fields in lines if sum(map(bool, fields)) > 1), 0)
    amounts = {
        (number, at): amount
        for number, fields in lines
        for at, cell in enumerate(fields)
        if not isinstance(cell, Typed)
        and (amount := amount_in(cell))
        and not ((at == first or number == top) and _is_period(cell))
    }
    told = ((f"{amount.digits!r} on line {n} of {what}", amount) for (n, at), amount in amounts.items() if at > first)
    mark = decimal or decimal_mark(told, delimiter)
    for number, fields in lines:
        row = list(fields)
        for at in range(first, len(row)):
            if (amount := amounts.get((number, at))) and mark in amount.marks:
                row[at] = amount.spelt(mark)
            elif amount and at > first:
                raise DataError(
                    f"{fields[at]!r} on line {number} of {what} is not a number with the decimal mark {mark!r}."
                )
        yield row


def _with_iso_dates(cell: str, order: str) -> str:
    def iso(date: re.Match[str]) -> str:
        period = period_of(date[0].replace(".", "/"), day_first=order == "dmy")
        if not period or period.day != int(date[1 if order == "dmy" else 3]):
            raise DataError(f"{date[0]!r} is not a date in the order {order}.")
        return f"{period.year}-{period.month:02d}-{period.day:02d}"

    return re.sub(rf"(?<![\d/.-]){NUMERIC_DATE.pattern}(?!\d)", iso, cell)


def read_table(
    source: Any,
    sheet: str | int | None = None,
    *,
    decimal: Literal[".", ","] | str | None = None,
    dates: Literal["dmy", "mdy"] | str | None = None,
    encoding: str | None = None,
) -> Table:
    """A CSV, TSV or xlsx file, or a DataFrame. The keywords are only needed where a message asks for them."""
    if decimal not in (None, ".", ",") or dates not in (None, "dmy", "mdy"):
        raise DataError("decimal should be . or , and dates should be dmy or mdy.")
    if isinstance(source, str | Path):
        what, (lines, delimiter) = str(source), file_lines(Path(source), sheet, encoding)
    elif hasattr(source, "columns") and hasattr(source, "index"):
        what, lines, delimiter = "the DataFrame", _frame_lines(source), ""
    else:
        raise DataError(
            f"A table comes from a path or a DataFrame, not {type(source).__name__}. For lists, use Table.from_rows."
        )
    for number, fields in lines:
        if max(map(len, fields), default=0) > MAX_CELL_LENGTH:
            raise DataError(
                f"A cell on line {number} of {what} has more than {MAX_CELL_LENGTH:,} characters, which is the limit."
            )
        fields[:] = map(cleaned, fields)
    _check_widths(lines, delimiter, what)
    width = max((len(fields) for _, fields in lines), default=0)
    grid = [(*row, *[""] * (width - len(row))) for row in _with_plain_numbers(lines, decimal, delimiter, what)]
    layout = lay_out(grid)
    if layout.second_headers:
        line = lines[layout.second_headers[0]][0]
        raise DataError(f"Another table seems to start on line {line} of {what}. Keep one table to a file or a sheet.")
    if len(layout.rows) < 2 or not any(
        is_amount(cell) or cell.isdigit() for row in layout.rows[1:] for cell in row[1:]
    ):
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
        rows = [
            [_with_iso_dates(cell, dates) if not (r and c) else cell for c, cell in enumerate(row)]
            for r, row in enumerate(rows)
        ]
    return Table(tuple(tuple(map(str.__str__, row)) for row in rows), layout.notes)
