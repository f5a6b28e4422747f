"""From a grid as people lay it out to one header row over named rows."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from nrpd_utils.core.numbers import cell_value, is_year
from nrpd_utils.core.periods import period_of
from nrpd_utils.core.source import rewritten

Row = tuple[str, ...]
BLANK = re.compile(r"[-\u2010-\u2015\u2212.$€£%* ]*|n\.?/?[am]\.?|nan|null|none|nil|#n/a", re.I)
_UNITS = re.compile(
    r"\(?\W*(?:\w+ )?in (?:\W*\w+ )?(?:thousands|millions|billions)\b.*|\(?[$€£]\W?(?:m|k|bn|000s?)\)?", re.I
)
_FOOTNOTE = re.compile(r"[*†‡¹²³#]|[(\[]?\w[)\]]|(?:notes?|sources?)\b|(?:\S+ ){4}", re.I)
MOST_HEADER_ROWS = 8


class Layout(NamedTuple):
    rows: tuple[Row, ...]
    notes: tuple[str, ...]  # Titles, units and footnotes.
    second_headers: tuple[int, ...]  # Rows of the grid at which another table seems to start.


class _Line(NamedTuple):
    """A row of the grid that is not blank."""

    number: int  # Its place in the grid.
    row: Row


def is_amount(cell: str) -> bool:
    """Return whether a cell holds a number other than a year."""
    return not math.isnan(cell_value(cell)) and not is_year(cell.split()[0])


def _texts(row: Row) -> list[str]:
    """Return the cells after a row's name that are not empty."""
    return [cell for cell in row[1:] if cell]


def _has_year(text: str) -> bool:
    period = period_of(text)
    return period is not None and bool(period.year)


def _merged(cells: Iterable[str]) -> str:
    """Return the cells as one text, without the empty ones and the repeats. It stands where the last did."""
    parts = list(dict.fromkeys(cell for cell in cells if cell))
    return rewritten(parts[-1], " ".join(parts)) if parts else ""


def _is_placeholder(cell: str) -> bool:
    """Return whether a cell stands for a missing amount, as a dash does. A lone `$` or `%` names a unit."""
    return bool(BLANK.fullmatch(cell)) and cell not in "$€£%"


def _could_head(row: Row) -> bool:
    """Return whether a row could be a header: it has no amount, and more than placeholders for amounts."""
    cells = _texts(row)
    return not any(map(is_amount, cells)) and not all(map(_is_placeholder, cells))


def _spread(cells: Row) -> list[str]:
    """Return the cells with each header repeated over all the columns that it covers.

    A header over several columns is written once: at their left or, in equal groups, anywhere among them.
    """
    places = [place for place, cell in enumerate(cells) if cell]
    size, remainder = divmod(len(cells), len(places))
    one_in_each_group = all(place // size == group for group, place in enumerate(places))
    if remainder == 0 and one_in_each_group:
        return [cells[place] for place in places for _ in range(size)]
    spread = []
    latest = ""
    for cell in cells:
        latest = cell or latest
        spread.append(latest)
    return spread


def _is_note(row: Row, header: Sequence[Row]) -> bool:
    """Return whether a header's row says one thing of every column, such as their unit, and so names none."""
    texts = set(_texts(row))
    others_name_columns = any(len(set(_texts(other))) > 1 for other in header)
    return len(texts) == 1 and others_name_columns and not any(map(_has_year, texts))


def _joined(header: Sequence[Row]) -> tuple[Row, list[str]]:
    """Return a header's rows as one row, and the texts that were set aside because they are true of every column."""
    levels = []
    notes = []
    for number, row in enumerate(header):
        if _is_note(row, header):
            notes.append(_texts(row)[0])
        elif any(len(_texts(lower)) > len(_texts(row)) for lower in header[number + 1 :]):
            levels.append(_spread(row[1:]))
        else:
            levels.append(list(row[1:]))
    columns = [_merged(parts) for parts in zip(*levels, strict=True)]
    corners = [row[0] for row in header if row[0]]
    corner = corners.pop() if corners else ""
    return (corner, *columns), [*corners, *notes]


def _is_data(row: Row, columns: Row) -> bool:
    """Return whether a row's numbers are data under these columns, even if they look like years.

    `, 2000, 2010` is data under columns that have their years. So is `rent, 2000, 2010` under names that repeat.
    """
    if all(math.isnan(cell_value(cell)) for cell in row[1:]):
        return False
    if all(map(_has_year, columns)):
        return True
    named = [column for column in columns if column]
    different = len(set(columns))
    names_repeat = different > 1 and len(named) > different
    cells_all_differ = len(set(_texts(row))) == len(columns)
    return bool(row[0]) and names_repeat and cells_all_differ


def _continues(header: Sequence[Row], row: Row) -> bool:
    """Return whether the row below a header is one more row of that header."""
    top, _ = _joined(header)
    columns = top[1:]
    if _is_data(row, columns) or not _could_head(row):
        return False
    is_incomplete = not all(columns) or len(set(columns)) < len(columns)
    has_no_name = not row[0] or bool(_UNITS.fullmatch(row[0]))
    return is_incomplete or has_no_name


def _are_successive(years: Sequence[str]) -> bool:
    distinct = sorted(set(map(int, years)))
    return len(distinct) > 1 and distinct[-1] - distinct[0] == len(distinct) - 1


def _is_heading(row: Row, header: Row) -> bool:
    """Return whether a row below the header heads a section or another table."""
    cells = _texts(row)
    if not _could_head(row) or all(map(_UNITS.fullmatch, cells)):
        return False
    starts_like_header = row[0] in ("", header[0])
    if all(map(is_year, cells)):  # Amounts can look like years, but seldom like successive ones.
        return _are_successive(cells) and (starts_like_header or any(map(is_year, header)))
    if starts_like_header and len(cells) > 1:
        return True
    return all(map(period_of, cells))


def _starts_another_table(row: Row, header: Row, is_heading: bool) -> bool:
    """Return whether a row is the header of a second table.

    One date among empty cells only heads a section, except in a table of one column.
    """
    has_one_column = len(header) == 2
    if has_one_column and row[0] == header[0] and _could_head(row):
        return True
    return is_heading and len(_texts(row)) >= min(2, len(header) - 1)


def _closes_section(body: Sequence[Row], number: int) -> bool:
    is_last = number + 1 == len(body)
    return is_last or not _texts(body[number + 1])


def _with_sections(body: Sequence[Row], name_totals: bool) -> list[Row]:
    """Return the rows with a section's name before each repeated name, and with closing totals named."""
    rows_named = Counter(row[0].lower() for row in body if _texts(row))
    may_name_totals = name_totals and rows_named.total() > 2
    section = ""
    rows = []
    for number, row in enumerate(body):
        name = row[0]
        if not _texts(row):
            section = name.rstrip(" :")
        elif not name:
            if may_name_totals and _closes_section(body, number):
                name = f"total {section}".strip()
        elif section and rows_named[name.lower()] > 1 and not name.startswith(f"{section}: "):
            name = rewritten(name, f"{section}: {name}")
        rows.append((name, *row[1:]))
    return rows


def _filled_columns(rows: Sequence[Row]) -> list[int]:
    return [place for place, column in enumerate(zip(*rows, strict=True)) if any(column)]


def _cut(row: Row, columns: Sequence[int]) -> Row:
    return tuple(row[column] for column in columns)


def _is_title(row: Row) -> bool:
    """Return whether a row has only its first cell or, in a grid wider than that, only its first two."""
    texts = _texts(row)
    is_pair = len(texts) == 1 and bool(row[0]) and bool(row[1])
    return not texts or (is_pair and len(row) > 2)


def _header_start(rows: Sequence[Row]) -> int:
    """Return the place of the header's first row, which is the first that is not a title."""
    start = next((place for place, row in enumerate(rows) if not _is_title(row)), 0)
    if _could_head(rows[start]):
        return start
    # That row is data, so the last title with a second cell was the header after all.
    return next((place for place in reversed(range(start)) if _texts(rows[place])), start)


def _header_stop(rows: Sequence[Row], start: int) -> int:
    """Return the place of the first row below the header. The last row is never a further row of the header."""
    stop = start + 1
    if not _could_head(rows[start]):
        return stop
    limit = min(len(rows) - 1, start + MOST_HEADER_ROWS)
    while stop < limit and _continues(rows[start:stop], rows[stop]):
        stop += 1
    return stop


def _body_stop(lines: Sequence[_Line], body_start: int) -> int:
    """Return the place of the first footnote. A name with no cells, right below the body, is a row and no footnote."""
    stop = max((place + 1 for place, line in enumerate(lines) if _texts(line.row)), default=body_start)
    while stop < len(lines):
        follows_a_gap = lines[stop].number > lines[stop - 1].number + 1
        if follows_a_gap or _FOOTNOTE.match(lines[stop].row[0]):
            break
        stop += 1
    return stop


def _read_body(lines: Sequence[_Line], header: Row, amount_rows: Collection[int]) -> tuple[list[Row], list[int]]:
    """Return the rows, with each heading gathered in its first cell, and the grid's rows that start other tables."""
    body = []
    second_headers = []
    for number, row in lines:
        is_heading = number not in amount_rows and _is_heading(row, header)
        if _starts_another_table(row, header, is_heading):
            second_headers.append(number)
        if is_heading:
            empty_cells = [""] * (len(row) - 1)
            body.append((_merged(row), *empty_cells))
        else:
            body.append(row)
    return body, second_headers


def _without_empty_columns(rows: Sequence[Row]) -> tuple[Row, ...]:
    """Return the rows without their empty columns. The column of names stays even if it is empty."""
    kept = sorted({0, *_filled_columns(rows)})
    return tuple(_cut(row, kept) for row in rows)


def lay_out(grid: Sequence[Row], *, name_totals: bool = True, amount_rows: Collection[int] = ()) -> Layout:
    """Return a grid as one header row over named rows, with its titles and footnotes set aside.

    Blank rows and columns are dropped, the header's rows are joined, and sections tell rows of one name apart.
    With `name_totals`, a nameless row that closes a section is called its total unchecked, as the data sets have it.
    `amount_rows` are rows of the grid that hold amounts, however much they look like years.
    """
    columns = _filled_columns(grid)
    lines = [_Line(number, _cut(row, columns)) for number, row in enumerate(grid) if any(row)]
    rows = [line.row for line in lines]
    if len(columns) < 2:
        return Layout(rows=tuple(rows), notes=(), second_headers=())

    header_start = _header_start(rows)
    body_start = _header_stop(rows, header_start)
    body_stop = _body_stop(lines, body_start)

    titles = [" ".join(filter(None, row)) for row in rows[:header_start]]
    header_rows = rows[header_start:body_start]
    header, header_notes = _joined(header_rows)
    # A long table repeats its header at the top of each page.
    body_lines = [line for line in lines[body_start:body_stop] if line.row not in header_rows]
    body, second_headers = _read_body(body_lines, header, amount_rows)
    footnotes = [row[0] for row in rows[body_stop:]]
    return Layout(
        rows=_without_empty_columns([header, *_with_sections(body, name_totals)]),
        notes=(*titles, *header_notes, *footnotes),
        second_headers=tuple(second_headers),
    )
