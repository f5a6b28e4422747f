"""Tables in HTML, as a browser shows them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import turbohtml
from turbohtml import Element, Text

from nrpd_utils.core.delimited import Line
from nrpd_utils.core.errors import DataError
from nrpd_utils.core.source import Placed
from nrpd_utils.tables.amounts import amount_in
from nrpd_utils.tables.limits import check_cells, within_limit
from nrpd_utils.tables.printed import Kind, Run, on_one_line, plain_text
from nrpd_utils.tables.sheet import Sheet, may_span, sheet_of
from nrpd_utils.tables.styles import Style, prepare_styles

SOURCE_LINE = "data-source-line"  # On a row that was made from Markdown, its line there.
_FOOTNOTE_MARK = re.compile(r"[(\[]\w{1,2}[)\]]")
_BREAK = Run("\n")


class _Row(NamedTuple):
    number: int
    cells: list[Element]
    is_hidden: bool
    kind: Kind


class _HiddenFields(list[str]):
    """The fields of a row that a browser does not show."""


def _children(element: Element, *tags: str) -> list[Element]:
    return [child for child in element.children if isinstance(child, Element) and child.tag in tags]


def _kind(style: Style, inherited: Kind) -> Kind:
    """Return whether an element's text is plain, raised or struck out, given what its parent's is."""
    if style.is_struck:
        return "struck"
    return "raised" if inherited == "plain" and style.is_raised else inherited


def _content(element: Element, kind: Kind = "plain", *, keep_tables: bool = False) -> Iterator[Run | Element]:
    """Yield the visible text in an element. With `keep_tables`, a table is yielded in place of its text."""
    style = Style(element)
    if style.is_absent:
        return
    if keep_tables and element.tag == "table":
        yield element
        return
    kind = _kind(style, inherited=kind)
    if style.is_block:
        yield _BREAK
    for child in element.children:
        if isinstance(child, Element):
            yield from _content(child, kind, keep_tables=keep_tables)
        elif isinstance(child, Text) and not style.has_invisible_text:
            yield Run(re.sub(r"\s+", " ", child.data), kind, (element.tag, dict(element.attrs)))
    if style.is_block:
        yield _BREAK


def _text(cell: Element, kind: Kind = "plain") -> str:
    return on_one_line(plain_text(part for part in _content(cell, kind) if isinstance(part, Run)))


def _rows(table: Element) -> Iterator[_Row]:
    """Yield a table's own rows, with the head first and the foot last wherever they were written."""
    for group in (*_children(table, "thead"), *_children(table, "tbody"), *_children(table, "tfoot")):
        for row in _children(group, "tr"):
            style = Style(row)
            number = str(row.attrs.get(SOURCE_LINE))
            yield _Row(
                number=int(number) if number.isdecimal() else row.source_line or 0,
                cells=[cell for cell in _children(row, "td", "th") if not Style(cell).is_absent],
                is_hidden=style.is_absent or Style(group).is_absent,
                kind="struck" if style.is_struck else "plain",
            )


def _span(cell: Element, name: str) -> int:
    value = str(cell.attrs.get(name)).strip()
    return max(int(value), 1) if value.isdecimal() and len(value) < 5 else 1


def _is_frame(row: _Row) -> bool:
    """Return whether a row only places another table on the page, and holds no figure of its own."""
    if not any(cell.select_one("table") for cell in row.cells):
        return False
    beside = [text for cell in row.cells if not cell.select_one("table") and (text := _text(cell))]
    has_grid = any(cell.select_one("table tr + tr > * + *") for cell in row.cells)
    return not beside or (has_grid and not any(map(amount_in, beside)))


def _fields(row: _Row, above: dict[int, list[str]]) -> list[str]:
    """Return a row's fields. `above` holds, for each column, what earlier cells put in the rows still to come."""
    fields: list[str] = []

    def take_from_above() -> None:
        while above.get(len(fields)):
            fields.append(above[len(fields)].pop())

    take_from_above()
    for cell in row.cells:
        text = Placed(_text(cell, row.kind))
        start = len(fields)
        height = _span(cell, "rowspan")
        width = _span(cell, "colspan")
        check_cells((start + width) * height, f"The row on line {row.number}")
        repeated = text if width > 1 and start and may_span(text) else ""
        for column in range(start, start + width):
            above[column] = [text if column == start else repeated] * height
        take_from_above()
    last_spanned = max((column for column, texts in above.items() if texts), default=-1)
    for column in range(len(fields), last_spanned + 1):
        fields.append(above[column].pop() if above.get(column) else "")
    return fields


def _as_note(fields: list[str]) -> list[str]:
    """Return a footnote that is laid out as a row, with its mark in a cell of its own, as one field."""
    filled = list(dict.fromkeys(filter(None, fields)))
    if len(filled) == 2 and _FOOTNOTE_MARK.fullmatch(filled[0]) and not amount_in(filled[1]):
        return [" ".join(filled)]
    return fields


def _table_lines(table: Element, with_hidden: bool) -> Iterator[Line]:
    for caption in _children(table, "caption"):
        yield from _lines(caption, with_hidden)
    above: dict[int, list[str]] = {}
    for row in _rows(table):
        if row.is_hidden and not with_hidden:
            continue
        if _is_frame(row):
            lines = [line for cell in row.cells for line in _lines(cell, with_hidden)]
        else:
            lines = [(row.number, _as_note(_fields(row, above)))]
        for number, fields in lines:
            yield number, _HiddenFields(fields) if row.is_hidden else fields
    yield table.source_line or 0, []  # What follows is no row of this table.


def _lines(element: Element, with_hidden: bool) -> Iterator[Line]:
    """Yield each row of the tables in an element as a line, and each paragraph round them as a line of one field."""
    for is_text, parts in groupby(_content(element, keep_tables=True), key=lambda part: isinstance(part, Run)):
        if is_text:
            paragraphs = plain_text(part for part in parts if isinstance(part, Run)).splitlines()
            yield from ((element.source_line or 0, [text]) for text in paragraphs if text.strip())
            continue
        for table in parts:
            if isinstance(table, Element):
                yield from _table_lines(table, with_hidden)


def _filled(lines: list[Line]) -> list[Line]:
    return [(number, fields) for number, fields in lines if any(fields)]


def read_page(html: str, what: object) -> Sheet:
    """Return a page's lines. Hidden text, cells and tables are left out, and hidden rows are told from the others."""
    check_cells(len(re.findall(r"<t[dh]\b", html, re.I)), what)
    page = turbohtml.parse(html)
    body = page.select_one("body")
    if body is None:
        return sheet_of([])
    try:
        prepare_styles(page)
        whole = sheet_of(within_limit(_lines(body, with_hidden=True), what))
        hidden_rows = frozenset(at for at, (_, fields) in enumerate(whole.lines) if isinstance(fields, _HiddenFields))
        if not hidden_rows:
            return whole
        visible = sheet_of(within_limit(_lines(body, with_hidden=False), what))
    except (RecursionError, ValueError) as error:
        raise DataError(f"The styles or the nesting of {what} cannot be followed ({error}). Save it as CSV.") from error
    if _filled(visible.lines) == _filled(whole.lines):
        return whole
    return Sheet(whole.lines, replace(whole.source, hidden_rows=hidden_rows), visible=visible)
