"""Excel workbooks."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from openpyxl import load_workbook
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.utils import coordinate_to_tuple, range_boundaries
from openpyxl.xml.functions import fromstring

from nrpd_utils.core.delimited import Line
from nrpd_utils.core.errors import DataError
from nrpd_utils.core.source import Source
from nrpd_utils.tables.limits import MAX_UNZIPPED_BYTES, check_cells
from nrpd_utils.tables.number_formats import Typed, as_text
from nrpd_utils.tables.printed import Run, plain_text
from nrpd_utils.tables.saved_results import Formula, check_calculated, first_dependent, partial_totals
from nrpd_utils.tables.sheet import PARTIAL_TOTAL, Sheet, may_span, place_cells

_HIDDEN = re.compile(rb"""<(?:\w+:)?(row|col)\s([^>]*?(?:hidden=["'](?:1|true)|\b(?:ht|width)=["']0["'])[^>]*)>""")
_ATTRIBUTE = re.compile(rb"""(\w+)=["'](\d+)["']""")


def _rows(path: Path, sheet: Any) -> Iterator[tuple[Any, ...]]:
    """Yield the cells of each row of a sheet, up to the last column that has been filled so far."""
    sheet.reset_dimensions()  # Some writers claim a million rows, and others one.
    widest = 1
    for count, row in enumerate(sheet.iter_rows(), 1):
        widest = max(widest, *(at for at, cell in enumerate(row, 1) if cell.value is not None), 1)
        check_cells(count * widest, f"The sheet {sheet.title!r} of {path}")
        yield row[:widest]


def _holds_table(path: Path, sheet: Any) -> bool:
    """Return whether some row of a sheet fills two cells or more."""
    for row in _rows(path, sheet):
        filled = [cell for cell in row if cell.value is not None]
        if len(filled) > 1:
            return True
    return False


def _only_table(path: Path, book: Any) -> str:
    """Return the name of the one visible sheet that holds a table, or of the first sheet if none does."""
    tables = [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible" and _holds_table(path, sheet)]
    if len(tables) > 1:
        raise DataError(f"{path} has tables on the sheets {', '.join(map(repr, tables))}. Choose one with --sheet.")
    return tables[0] if tables else book.worksheets[0].title


def _chosen(path: Path, book: Any, sheet: str | int) -> str:
    """Return the name of the sheet that the user gives by its name, in any case, or by its number from 0."""
    names = [each.title for each in book.worksheets]
    choices = {str(number): name for number, name in enumerate(names)}
    if not isinstance(sheet, int):
        choices |= {name.lower(): name for name in names}
    key = str(sheet).lower()
    if key not in choices:
        raise DataError(f"{path} has no sheet {sheet!r}. Its sheets are {', '.join(map(repr, names))}.")
    return choices[key]


def _filled_cells(xml: bytes) -> int:
    """Return how many cells a sheet fills. It is not parsed, which takes half a minute for a million."""
    return xml.count(b"</v>") + xml.count(b"</is>")


def _fill_merged(lines: list[Line], xml: bytes) -> None:
    """Repeat a merged header in each column under it, and a merged name in each row beside it."""
    first = min((at for _, fields in lines[:100] for at, cell in enumerate(fields) if cell), default=0)
    for reference in re.findall(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"', xml):
        left, top, right, bottom = range_boundaries(reference.decode())
        rows = [fields for _, fields in lines[top - 1 : bottom] if len(fields) >= left]
        if rows and may_span(text := rows[0][left - 1]):
            for fields in rows:
                stop = left if left - 1 == first else min(right, len(fields))
                fields[left - 1 : stop] = [text] * (stop - left + 1)


def _run(part: str | TextBlock) -> Run:
    if isinstance(part, str):
        return Run(part)
    if part.font.strike:
        return Run(part.text, "struck")
    return Run(part.text, "raised" if part.font.vertAlign == "superscript" else "plain")


def _text(cell: Any) -> str:
    if isinstance(cell.value, CellRichText):
        return plain_text(map(_run, cell.value))
    return as_text(cell.value, cell.number_format or "")


def _reread_inline_text(lines: list[Line], xml: bytes) -> None:
    """Read formatted text that stands in the sheet itself again. While it streams, openpyxl drops its formatting."""
    if not re.search(rb"vertAlign|strike", xml):
        return
    for cell in fromstring(xml).iterfind(".//{*}c[@r]"):
        if cell.find("{*}is/{*}r") is not None:
            row, column = coordinate_to_tuple(cell.get("r"))
            _, fields = lines[row - 1]
            fields[column - 1] = plain_text(map(_run, CellRichText.from_tree(cell.find("{*}is"))))


def _formulas(path: Path, sheet: Any, lines: list[Line]) -> Iterator[Formula]:
    for (number, fields), row in zip(lines, _rows(path, sheet), strict=False):
        for at, cell in enumerate(row):
            if cell.data_type == "f":
                text = getattr(cell.value, "text", cell.value)  # An array formula is an object.
                yield Formula(number, at + 1, str(text), "".join(fields[at : at + 1]))


def _hidden(xml: bytes, width: int) -> tuple[set[int], set[int]]:
    """Return the hidden rows and columns, counted from 1. openpyxl reports neither while it streams a sheet."""
    rows, columns = set[int](), set[int]()
    for tag, attributes in _HIDDEN.findall(xml):
        numbers = {name: int(value) for name, value in _ATTRIBUTE.findall(attributes)}
        if tag == b"row":
            rows.add(numbers[b"r"])
        else:
            columns.update(range(numbers[b"min"], min(numbers[b"max"], width) + 1))
    return rows, columns


def _visible(lines: list[Line], rows: set[int], columns: set[int]) -> list[Line] | None:
    """Return the lines without the hidden rows and columns, or None if those hold nothing."""
    if not (rows or columns):
        return None
    visible = [
        (number, [cell for at, cell in enumerate(fields, 1) if at not in columns])
        for number, fields in lines
        if number not in rows
    ]
    return visible if _count_filled(visible) < _count_filled(lines) else None


def _count_filled(lines: list[Line]) -> int:
    return sum(len(fields) - fields.count("") for _, fields in lines)


def _is_filtered(parts: zipfile.ZipFile, xml: bytes) -> bool:
    tables = [parts.read(name) for name in parts.namelist() if name.startswith("xl/tables/")]
    return any(re.search(rb"""filterColumn|filterMode=["'](?:1|true)""", part) for part in (xml, *tables))


def _without(totals: list[Formula], lines: list[Line]) -> list[Line]:
    """Return the lines with a remark in place of each of these totals. A row that has no other figure is dropped."""
    for total in totals:
        _, fields = lines[total.row - 1]
        fields[total.column - 1] = PARTIAL_TOTAL
    rows = {total.row for total in totals}
    return [
        (number, fields)
        for number, fields in lines
        if number not in rows or any(isinstance(cell, Typed) for cell in fields)
    ]


def _source_without(totals: list[Formula], source: Source) -> Source:
    """Return the grid with a remark in place of each of these totals."""
    rows = [list(row) for row in source.rows]
    for total in totals:
        rows[total.row - 1][total.column - 1] = PARTIAL_TOTAL
    return replace(source, rows=tuple(map(tuple, rows)))


def _checked_formulas(path: Path, file: Any, name: str, lines: list[Line]) -> list[Formula]:
    """Return a sheet's formulas, or raise a DataError if one was never calculated."""
    formulas = list(_formulas(path, load_workbook(file, read_only=True)[name], lines))
    parts = zipfile.ZipFile(file)
    settings = b"".join(parts.read(part) for part in parts.namelist() if part.endswith("workbook.xml"))
    check_calculated(formulas, settings, path)
    return formulas


def _most_filled_cells(parts: zipfile.ZipFile) -> int:
    """Return how many cells the largest sheet fills."""
    sheets = [name for name in parts.namelist() if re.search(r"worksheets/[^/]+$", name)]
    return max((_filled_cells(parts.read(name)) for name in sheets), default=0)


def _sheet(path: Path, file: Any, sheet: str | int | None) -> Sheet:
    """Return the lines of one sheet in an open workbook, with and without what it hides."""
    parts = zipfile.ZipFile(file)
    most_cells = _most_filled_cells(parts)
    if sheet is None:
        check_cells(most_cells, f"A sheet of {path}")
    book = load_workbook(file, read_only=True, data_only=True, rich_text=True)
    name = _only_table(path, book) if sheet is None else _chosen(path, book, sheet)
    xml = parts.read(book[name]._worksheet_path)
    check_cells(_filled_cells(xml), f"The sheet {name!r} of {path}")
    lines = [(number, list(map(_text, row))) for number, row in enumerate(_rows(path, book[name]), 1)]
    _reread_inline_text(lines, xml)

    has_formulas = re.search(rb"[<:]f[ >]", xml)
    formulas = _checked_formulas(path, file, name, lines) if has_formulas else []
    width = _pad(lines, formulas)
    source = Source(place_cells(lines))
    _fill_merged(lines, xml)

    hidden_rows, hidden_columns = _hidden(xml, width)
    visible = _visible(lines, hidden_rows, hidden_columns)
    if visible is None:
        return Sheet(lines, source)
    source = replace(
        source,
        hidden_rows=frozenset(row - 1 for row in hidden_rows),
        hidden_columns=frozenset(column - 1 for column in hidden_columns),
    )
    totals = partial_totals(formulas, hidden_rows, _is_filtered(parts, xml))
    fault = ""
    if dependent := first_dependent(formulas, totals):
        fault = f"Cell {dependent.place} of {path} is calculated from {PARTIAL_TOTAL}. Show every row and save it."
    shown = Sheet(visible, replace(source, hidden="skip"))
    return Sheet(_without(totals, lines), _source_without(totals, source), visible=shown, fault=fault)


def _pad(lines: list[Line], formulas: list[Formula]) -> int:
    """Pad the lines in place to one width that holds every cell and formula, and return that width."""
    widths = [len(fields) for _, fields in lines] + [formula.column for formula in formulas]
    width = max(widths, default=0)
    for _, fields in lines:
        fields += [""] * (width - len(fields))
    return width


def read_sheet(path: Path, sheet: str | int | None = None) -> Sheet:
    """Return the saved values of a sheet, given by its name or its number from 0. No formula is evaluated."""
    try:
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # It warns of styles and charts, which we do not read.
            if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > MAX_UNZIPPED_BYTES:
                raise DataError(f"{path} unpacks to more than {MAX_UNZIPPED_BYTES // 2**20} MiB, which is the limit.")
            return _sheet(path, file, sheet)
    except DataError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise.
        raise DataError(f"{path} is not a whole xlsx file ({error}). Save it again, as xlsx or CSV.") from error
