"""From a grid as people lay it out to one header row over named rows."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import accumulate
from typing import NamedTuple

from nrpd_utils.core.numbers import cell_value, is_year
from nrpd_utils.core.periods import period_of

Row = tuple[str, ...]
BLANK = re.compile(r"[-\u2010-\u2015\u2212.$€£%* ]*|n\.?/?[am]\.?|nan|null|none|nil|#n/a", re.I)
_UNITS = re.compile(
    r"\(?\W*(?:\w+ )?in (?:\W*\w+ )?(?:thousands|millions|billions)\b.*|\(?[$€£]\W?(?:m|k|bn|000s?)\)?", re.I
)
_FOOTNOTE = re.compile(r"[*†‡¹²³#]|[(\[]?\w[)\]]|(?:notes?|sources?)\b|(?:\S+ ){4}", re.I)


class Layout(NamedTuple):
    rows: tuple[Row, ...]
    notes: tuple[str, ...]  # Titles, units and footnotes.
    second_headers: tuple[int, ...]  # Rows of the grid at which another table seems to start.


def is_amount(cell: str) -> bool:
    return not math.isnan(cell_value(cell)) and not is_year(cell.split()[0])


def _texts(row: Row) -> list[str]:
    return [cell for cell in row[1:] if cell]


def _could_head(row: Row) -> bool:
    cells = _texts(row)
    return not any(map(is_amount, cells)) and not all(BLANK.fullmatch(cell) and cell not in "$€£%" for cell in cells)


def _spread(cells: Row) -> list[str]:
    """A header over several columns is written once: at their left or, in equal groups, anywhere among them."""
    places = [place for place, cell in enumerate(cells) if cell]
    size = len(cells) // len(places)
    if size * len(places) == len(cells) and all(place // size == k for k, place in enumerate(places)):
        return [cells[place] for place in places for _ in range(size)]
    return [cells[at] for at in accumulate((at * bool(cell) for at, cell in enumerate(cells)), max)]


def _joined(header: Sequence[Row]) -> tuple[Row, list[str]]:
    """One header row, and the texts that were set aside because they are true of every column."""
    levels, notes = [], list[str]()
    for number, row in enumerate(header):
        texts = set(_texts(row))
        has_year = any((period := period_of(text)) and period.year for text in texts)
        others_name_columns = any(len(set(_texts(other))) > 1 for other in header)
        if len(texts) == 1 and others_name_columns and not has_year:
            notes += texts
        else:
            spans = any(len(_texts(lower)) > len(_texts(row)) for lower in header[number + 1 :])
            levels.append(_spread(row[1:]) if spans else list(row[1:]))
    corners = [row[0] for row in header if row[0]]
    columns = (" ".join(dict.fromkeys(filter(None, parts))) for parts in zip(*levels, strict=True))
    return ("".join(corners[-1:]), *columns), [*corners[:-1], *notes]


def _continues(header: Sequence[Row], row: Row) -> bool:
    columns = _joined(header)[0][1:]
    incomplete = not all(columns) or len(set(columns)) < len(columns)
    # Under a whole header, `rent, 2000, 2010` is data. So is `, 2000, 2010` under one that has its periods.
    numbers = any(not math.isnan(cell_value(cell)) for cell in row[1:])
    if numbers and all((period := period_of(column)) and period.year for column in columns):
        return False
    if row[0] and numbers and len(set(_texts(row))) == len(columns) and sum(map(bool, columns)) > len(set(columns)) > 1:
        return False
    return bool(_texts(row)) and _could_head(row) and (incomplete or not row[0] or bool(_UNITS.fullmatch(row[0])))


def _heads_another(row: Row, header: Row) -> bool:
    cells = _texts(row)
    if not cells or not _could_head(row) or all(_UNITS.fullmatch(cell) for cell in cells):
        return False
    if all(map(is_year, cells)):  # Amounts can look like years, but seldom like successive ones.
        years = sorted(set(map(int, cells)))
        successive = len(years) > 1 and years[-1] - years[0] == len(years) - 1
        return successive and (row[0] in ("", header[0]) or any(map(is_year, header)))
    return (row[0] in ("", header[0]) and len(cells) > 1) or all(period_of(cell) for cell in cells)


def _with_sections(body: Sequence[Row], name_totals: bool) -> list[Row]:
    """Tell rows of one name apart by their sections, and name the unnamed total that closes a section."""
    repeats, section, rows = Counter(row[0].lower() for row in body if _texts(row)), "", []
    for number, row in enumerate(body):
        name = row[0]
        if not _texts(row):
            section = name.rstrip(" :")
        elif not name and (number + 1 == len(body) or not _texts(body[number + 1])) and repeats.total() > 2:
            name = f"total {section}".strip() if name_totals else ""
        elif name and section and repeats[name.lower()] > 1 and not name.startswith(f"{section}: "):
            name = f"{section}: {name}"
        rows.append((name, *row[1:]))
    return rows


def lay_out(grid: Sequence[Row], *, name_totals: bool = True, amount_rows: Collection[int] = ()) -> Layout:
    """Set titles and footnotes aside, drop blank rows and columns, join the header's rows, and read the sections.

    With `name_totals`, a nameless row that closes a section is called its total unchecked, as the data sets have it.
    `amount_rows` are rows of the grid that hold amounts, however much they look like years.
    """
    used = [c for c, column in enumerate(zip(*grid, strict=True)) if any(column)]
    lines = [(n, tuple(row[c] for c in used)) for n, row in enumerate(grid) if any(row)]
    if len(used) < 2:
        return Layout(tuple(row for _, row in lines), (), ())

    def is_title(row: Row) -> bool:
        return not _texts(row) or (bool(row[0]) and len(_texts(row)) == 1 < len(used) - 1 and bool(row[1]))

    first = next((k for k, (_, row) in enumerate(lines) if not is_title(row)), 0)
    if not _could_head(lines[first][1]):  # Then the last narrow row was the header after all.
        first = next((k for k in reversed(range(first)) if _texts(lines[k][1])), first)
    notes, header, at = [" ".join(filter(None, row)) for _, row in lines[:first]], [lines[first][1]], first + 1
    while at < len(lines) - 1 and len(header) < 8 and _could_head(header[0]) and _continues(header, lines[at][1]):
        header.append(lines[at][1])
        at += 1
    top, set_aside = _joined(header)

    end = max((k + 1 for k, (_, row) in enumerate(lines) if _texts(row)), default=at)
    while end < len(lines) and lines[end][0] == lines[end - 1][0] + 1 and not _FOOTNOTE.match(lines[end][1][0]):
        end += 1  # A row whose cells are all empty, not a footnote.
    body, seconds = [], []
    for number, row in lines[at:end]:
        if row in header:  # Repeated at the top of a page.
            continue
        heads = number not in amount_rows and _heads_another(row, top)
        # One date among empty cells only heads a section. In a table of one column it heads another table.
        if (heads and len(_texts(row)) >= min(2, len(top) - 1)) or (
            len(top) == 2 and row[0] == top[0] and row[1] and _could_head(row)
        ):
            seconds.append(number)
        if heads:
            row = (" ".join(dict.fromkeys(filter(None, row))), *[""] * (len(row) - 1))
        body.append(row)
    rows = [top, *_with_sections(body, name_totals)]
    kept = [c for c, column in enumerate(zip(*rows, strict=True)) if any(column) or not c]
    footnotes = [row[0] for _, row in lines[end:]]
    return Layout(tuple(tuple(row[c] for c in kept) for row in rows), (*notes, *set_aside, *footnotes), tuple(seconds))
