"""Excel workbooks, and the typed values that they share with DataFrames."""

import datetime
import math
import re
import warnings
import zipfile
from collections.abc import Iterator
from decimal import Decimal
from numbers import Real
from pathlib import Path
from typing import Any

from nrpd_utils.core.delimited import Line
from nrpd_utils.core.errors import DataError
from nrpd_utils.tables.limits import MAX_UNZIPPED_BYTES, check_cells
from nrpd_utils.tables.text import may_span


class Typed(str):
    """A value that was stored as a number or a date, so that no locale has a say in reading it."""


def as_text(value: Any, number_format: str = "") -> str:
    if isinstance(value, datetime.date):
        if value != value:
            return ""
        shows_day = not number_format or "d" in re.sub(r'\[.*?\]|".*?"', "", number_format).lower()
        return Typed(value.strftime("%Y-%m-%d" if shows_day else "%Y-%m"))
    if isinstance(value, Real | Decimal) and not isinstance(value, bool):
        if not math.isfinite(value):
            return ""
        is_percent = "%" in re.sub(r'".*?"|\\.', "", number_format)
        number = (Decimal(f"{float(value):.15g}") if isinstance(value, float) else Decimal(str(value))) * (
            100 if is_percent else 1
        )
        return Typed(f"{number.normalize():f}" + ("%" if is_percent else ""))
    return "" if value is None else str(value)


def _rows(path: Path, sheet: Any) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # Some writers claim a million rows, and others one.
    widest = 1
    for count, row in enumerate(sheet.iter_rows(), 1):
        widest = max(widest, *(at for at, cell in enumerate(row, 1) if cell.value is not None), 1)
        check_cells(count * widest, f"The sheet {sheet.title!r} of {path}")
        yield row[:widest]


def _chosen(path: Path, book: Any, sheet: str | int | None) -> str:
    names = [each.title for each in book.worksheets]
    if sheet is None:
        visible = [each for each in book.worksheets if each.sheet_state == "visible"]
        tables = [s.title for s in visible if any(sum(c.value is not None for c in row) > 1 for row in _rows(path, s))]
        if len(tables) > 1:
            raise DataError(f"{path} has tables on the sheets {', '.join(map(repr, tables))}. Choose one with --sheet.")
        return (tables or names)[0]
    by_name = {str(number): name for number, name in enumerate(names)} | {name.lower(): name for name in names}
    if (key := str(sheet).lower()) not in by_name or (isinstance(sheet, int) and not 0 <= sheet < len(names)):
        raise DataError(f"{path} has no sheet {sheet!r}. Its sheets are {', '.join(map(repr, names))}.")
    return names[sheet] if isinstance(sheet, int) else by_name[key]


def _filled_cells(xml: bytes) -> int:
    """Counted without parsing, which takes half a minute for a million."""
    return xml.count(b"</v>") + xml.count(b"</is>")


def _fill_merged(lines: list[Line], xml: bytes) -> None:
    """A merged header is true of each column under it, and a merged name of each row beside it."""
    from openpyxl.utils import range_boundaries

    first = min((at for _, fields in lines[:100] for at, cell in enumerate(fields) if cell), default=0)
    for reference in re.findall(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"', xml):
        left, top, right, bottom = range_boundaries(reference.decode())
        rows = [fields for _, fields in lines[top - 1 : bottom] if len(fields) >= left]
        if rows and may_span(text := rows[0][left - 1]):
            for fields in rows:
                stop = left if left - 1 == first else min(right, len(fields))
                fields[left - 1 : stop] = [text] * (stop - left + 1)


def _lines(path: Path, file: Any, sheet: str | int | None) -> list[Line]:
    from openpyxl import load_workbook

    parts = zipfile.ZipFile(file)
    counts = [_filled_cells(parts.read(name)) for name in parts.namelist() if re.search(r"worksheets/[^/]+$", name)]
    if sheet is None:
        check_cells(max(counts, default=0), f"A sheet of {path}")
    book = load_workbook(file, read_only=True, data_only=True)
    name = _chosen(path, book, sheet)
    xml = parts.read(book[name]._worksheet_path)
    check_cells(_filled_cells(xml), f"The sheet {name!r} of {path}")
    rows = ([as_text(cell.value, cell.number_format or "") for cell in row] for row in _rows(path, book[name]))
    lines = list(enumerate(rows, 1))
    width = max((len(fields) for _, fields in lines), default=0)
    if re.search(rb"[<:]f[ >]", xml) and any(len(fields) < width or not all(fields[1:]) for _, fields in lines):
        for (_, fields), row in zip(lines, _rows(path, load_workbook(file, read_only=True)[name]), strict=False):
            for at, cell in enumerate(row):
                if cell.data_type == "f" and not "".join(fields[at : at + 1]) and '""' not in str(cell.value):
                    raise DataError(
                        f"Cell {cell.coordinate} of {path} is a formula with no saved result. "
                        "Open the file in a spreadsheet and save it."
                    )
    for _, fields in lines:
        fields += [""] * (width - len(fields))
    _fill_merged(lines, xml)
    return lines


def read_sheet(path: Path, sheet: str | int | None = None) -> list[Line]:
    """The saved values of a sheet, given by its name or its number from 0. No formula is evaluated."""
    try:
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # It warns of styles and charts, which we do not read.
            if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > MAX_UNZIPPED_BYTES:
                raise DataError(f"{path} unpacks to more than {MAX_UNZIPPED_BYTES // 2**20} MiB, which is the limit.")
            return _lines(path, file, sheet)
    except DataError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise.
        raise DataError(f"{path} is not a whole xlsx file ({error}). Save it again, as xlsx or CSV.") from error
