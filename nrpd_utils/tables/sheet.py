"""What a reader of any format returns."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from nrpd_utils.core.delimited import Line
from nrpd_utils.core.errors import DataError
from nrpd_utils.core.source import Placed, Source, position_of, rewritten
from nrpd_utils.tables.amounts import amount_in
from nrpd_utils.tables.limits import MAX_CELL_LENGTH
from nrpd_utils.tables.number_formats import Typed
from nrpd_utils.tables.printed import on_one_line

PARTIAL_TOTAL = "a subtotal that omits hidden rows"
_UNPRINTABLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\x7f-\x9f\u200b-\u200f\u202a-\u202e\ufeff]")


class Sheet(NamedTuple):
    """All of a file's lines. If it hides rows or columns that hold something, `visible` is the sheet without them."""

    lines: list[Line]
    source: Source
    notes: tuple[str, ...] = ()
    visible: "Sheet | None" = None
    fault: str = ""  # Why `lines` cannot be relied on, though `visible` can.


def place_cells(lines: Sequence[Line]) -> tuple[tuple[str, ...], ...]:
    """Give each cell of the lines its position, in place, and return their grid.

    A reader repeats one `Placed` text over a merged area. The grid has it only in the first cell, as a spreadsheet has.
    """
    grid = []
    for row, (_, fields) in enumerate(lines):
        own = [""] * len(fields)
        for column, text in enumerate(fields):
            if text and position_of(text) is None:
                cell = text if isinstance(text, Placed) else Placed(text)
                cell.position = (row, column)
                fields[column] = own[column] = cell
        grid.append(tuple(own))
    return tuple(grid)


def sheet_of(lines: list[Line], delimiter: str = "") -> Sheet:
    """Return a sheet that has a row for each line, and hides nothing."""
    return Sheet(lines, Source(place_cells(lines), delimiter))


def cleaned(cell: str) -> str:
    """Return a cell on one line, without control characters or spare spaces."""
    if isinstance(cell, Typed) or cell.isalnum():
        return cell
    text = " ".join(cell.split()) if cell.isprintable() else on_one_line(_UNPRINTABLE.sub("", cell))
    if text.startswith('="') and text.endswith('"'):  # How Excel is told to keep text.
        text = text[2:-1]
    return cell if text == cell else rewritten(cell, text)


def clean(lines: Sequence[Line], what: str) -> None:
    """Clean every cell in place, and refuse one that is too long."""
    for number, fields in lines:
        if max(map(len, fields), default=0) > MAX_CELL_LENGTH:
            raise DataError(
                f"A cell on line {number} of {what} has more than {MAX_CELL_LENGTH:,} characters, which is the limit."
            )
        fields[:] = map(cleaned, fields)


def may_span(cell: str) -> bool:
    """Return whether a merged cell is a header, which is true of each column under it, and not one amount."""
    if re.fullmatch(r"(?:19|20)\d\d", cell):
        return True
    has_word_or_digit = bool(re.search(r"\w", cell))
    return has_word_or_digit and not amount_in(cell.lstrip("("))
