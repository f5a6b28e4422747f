"""A grid as the text of a prompt: all of a short one, and of a long one its ends and each text column's values."""

import json
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from nrpd_extras.proposers.labels import MaskedGrid, Shown
from nrpd_utils.core.errors import DataError
from nrpd_utils.tables.cells import Cells, address, column_letters
from nrpd_utils.tables.words import stems

WHOLE_CHARACTERS = 16_000  # A grid that takes no more than this is shown whole.
FIRST_ROWS = 15
LAST_ROWS = 8
MAX_CELL = 200  # Characters.
VALUES_CHARACTERS = 12_000  # For the values of all the text columns together.
MAX_VALUES = 150  # Of one column.


class _Outline(NamedTuple):
    """The lines that show a grid and, if they leave rows out, the distinct labels in each column."""

    lines: list[str]
    values: dict[int, list[str]]


def _written(shown: Shown) -> str:
    if not shown.is_text:
        return shown.text
    text = shown.text if len(shown.text) <= MAX_CELL else f"{shown.text[:MAX_CELL]}..."
    return json.dumps(text, ensure_ascii=False)


def _line(grid: MaskedGrid, row: int) -> str:
    """Return a row's cells with their addresses: `A2 "Rent" | B2 # | C2 #`."""
    filled = (column for column in range(grid.cells.width) if grid.is_filled(row, column))
    return " | ".join(f"{address((row, column))} {_written(grid.shown(row, column))}" for column in filled)


def _lines_within(grid: MaskedGrid, rows: Iterable[int], characters: int) -> list[str]:
    """Return the lines of as many of the rows as fit."""
    lines = []
    for row in rows:
        lines.append(_line(grid, row))
        characters -= len(lines[-1])
        if characters < 0:
            return lines[:-1]
    return lines


def _labels(grid: MaskedGrid, rows: list[int], column: int) -> list[str]:
    """Return the distinct labels in a column, in the order in which they first come."""
    first_with: dict[str, int] = {}
    for row in rows:
        if grid.is_filled(row, column):
            first_with.setdefault(grid.cells.text(row, column), row)
    shown = (grid.shown(row, column) for row in first_with.values())
    return list(dict.fromkeys(_written(each) for each in shown if each.is_text or not each.text.startswith("#")))


@lru_cache(maxsize=1)  # A file of questions asks about one table.
def _outline(cells: Cells) -> _Outline:
    grid = MaskedGrid(cells)
    rows = [row for row in range(cells.height) if any(grid.is_filled(row, column) for column in range(cells.width))]
    lines = _lines_within(grid, rows, WHOLE_CHARACTERS)
    if len(lines) == len(rows):
        return _Outline(lines, {})
    if len(lines) < 2:
        raise DataError(
            f"The table is too wide for a proposer: its first two rows take more than {WHOLE_CHARACTERS:,} characters. "
            "Remove some columns."
        )
    first = lines[:FIRST_ROWS]
    rest = rows[len(first) :]
    last = _lines_within(grid, reversed(rest[-LAST_ROWS:]), WHOLE_CHARACTERS // 2)[::-1]
    left_out = rest[: len(rest) - len(last)]
    if not left_out:
        return _Outline([*first, *last], {})
    gap = f"(Rows {left_out[0] + 1} to {left_out[-1] + 1} are not shown.)"
    body = [row for row in rows if row not in grid.header_rows]
    values = {column: _labels(grid, body, column) for column in range(cells.width)}
    return _Outline([*first, gap, *last], {column: labels for column, labels in values.items() if labels})


def _listed(column: int, labels: list[str], question: str, characters: int) -> str:
    """Return a column's labels. Of too many, those that share most words with the question are kept."""
    asked = set(stems(question))
    kept: set[str] = set()
    for label in sorted(labels, key=lambda label: -len(asked.intersection(stems(label))))[:MAX_VALUES]:
        characters -= len(label) + 2
        if characters >= 0:
            kept.add(label)
    more = "" if len(kept) == len(labels) else ", and others"
    return f"Column {column_letters(column)}: {', '.join(label for label in labels if label in kept)}{more}"


def grid_text(cells: Cells, question: str) -> str:
    """Return what a model is shown of a grid, with every figure hidden."""
    lines, values = _outline(cells)
    if not values:
        return "\n".join(lines)
    characters = VALUES_CHARACTERS // len(values)
    listed = [_listed(column, labels, question, characters) for column, labels in values.items()]
    return "\n".join([*lines, "", "The different labels in all the rows:", *listed])
