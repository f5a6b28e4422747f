"""The grid that a table was made from, and each cell's position in it.

A cell carries its own position, so a step that only moves cells about has nothing to keep track of. A step that
rewrites a cell passes the position on with `rewritten`.
"""

import copy
from collections.abc import Iterable
from dataclasses import dataclass

Position = tuple[int, int]  # A row and a column of the grid, counted from 0.


@dataclass(frozen=True, eq=False)
class Source:
    """A grid as it was read, with rows of any width. `dates` and `hidden` are what the user said of it."""

    rows: tuple[tuple[str, ...], ...]
    delimiter: str = ""
    hidden_rows: frozenset[int] = frozenset()
    hidden_columns: frozenset[int] = frozenset()
    decimal: str = "."
    dates: str | None = None
    hidden: str | None = None


class Placed(str):
    """A cell's text, which knows its position in the grid."""

    __slots__ = ("position",)
    position: Position


def position_of(cell: str) -> Position | None:
    """Return where a cell stood in its grid, or None if it is empty or was not there."""
    return getattr(cell, "position", None)


def _placed(text: str, position: Position) -> str:
    cell = Placed(text) if type(text) is str else copy.copy(text)  # A subclass may know a unit or a format.
    cell.position = position  # type: ignore[attr-defined]
    return cell


def rewritten(cell: str, text: str) -> str:
    """Return a text that takes a cell's place, with that cell's position."""
    position = position_of(cell)
    return text if text is cell or position is None else _placed(text, position)


def with_positions(rows: Iterable[Iterable[str]]) -> tuple[tuple[str, ...], ...]:
    """Return the rows with every cell that is not empty knowing its position among them."""
    return tuple(
        tuple(cell and _placed(cell, (row, column)) for column, cell in enumerate(cells))
        for row, cells in enumerate(rows)
    )
