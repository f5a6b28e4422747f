"""What a reader of any format returns."""

import re
from typing import NamedTuple

from nrpd_utils.core.delimited import Line
from nrpd_utils.tables.amounts import amount_in


class Sheet(NamedTuple):
    """All of a file's lines. If it hides rows or columns that hold something, `visible` has the lines without them."""

    lines: list[Line]
    delimiter: str = ""
    notes: tuple[str, ...] = ()
    visible: list[Line] | None = None
    fault: str = ""  # Why `lines` cannot be relied on, though `visible` can.


def may_span(cell: str) -> bool:
    """Return whether a merged cell is a header, which is true of each column under it, and not one amount."""
    if re.fullmatch(r"(?:19|20)\d\d", cell):
        return True
    has_word_or_digit = bool(re.search(r"\w", cell))
    return has_word_or_digit and not amount_in(cell.lstrip("("))
