"""Mending a grid before its layout is read: signs in cells of their own, and dates that a sheet has numbered."""

import datetime
import re
from itertools import pairwise

from nrpd_utils.core.delimited import Line

_OPENS, _CLOSES = {"$", "€", "£", "¥", "(", "$("}, {")", "%", ")%", "%)"}
_DATE_HEADING = re.compile(r"\b(?:date|month|period|day|week|quarter)\b", re.I)
MOST_LINES = 5000  # A longer table is an export of records, and no printed page.


def _joined(left: str, right: str) -> str | None:
    """Two neighbouring cells as one, unless each says something of its own."""
    if not (left and right) or left == right:
        return left or right
    return left + right if left in _OPENS or right in _CLOSES else None


def join_split_cells(lines: list[Line]) -> None:
    """Join the columns that a filing uses for one: `$`, `(37` and `)`, under a header that spans all three."""
    rows = [fields for _, fields in lines if len(fields) > 1]
    width = max(map(len, rows), default=0) if len(rows) < MOST_LINES else 0
    for at in reversed(range(1, width - 1)):
        pairs = [(*row[at : at + 2], "", "")[:2] for row in rows]
        is_split = any(a in _OPENS or b in _CLOSES for a, b in pairs)
        is_spacer = any(a and a == b for a, b in pairs[:4]) and not all(map(any, zip(*pairs[-3:], strict=True)))
        joined = [_joined(*pair) for pair in pairs]
        if (is_split or is_spacer) and None not in joined:
            for row, cell in zip(rows, joined, strict=True):
                row[at : at + 2] = [cell or ""] if len(row) > at else []


def _is_serial(cell: str) -> bool:
    return len(cell) == 5 and cell.isdecimal() and 20_000 < int(cell) < 60_000


def _date(serial: str) -> str:
    return (datetime.date(1899, 12, 30) + datetime.timedelta(int(serial))).isoformat()


def spell_serial_dates(lines: list[Line]) -> None:
    """Excel's day numbers become dates, in a column that is headed as dates or in a header that is spaced like them."""
    header, *body = [fields for _, fields in lines if sum(map(bool, fields)) > 1] or [[]]
    for at, heading in enumerate(header):
        if _DATE_HEADING.search(heading) and not re.search(r"\bper\b|sales|total|revenue", heading, re.I):
            filled = [row for row in body if "".join(row[at : at + 1])]
            if all(_is_serial(row[at]) for row in filled):
                for row in filled:
                    row[at] = _date(row[at])
    serials = [int(cell) for cell in header[1:] if _is_serial(cell)]
    gaps = [abs(b - a) for a, b in pairwise(serials)]
    if gaps and all(gap == 7 or 28 <= gap <= 31 or 89 <= gap <= 92 or 364 <= gap <= 371 for gap in gaps):
        header[1:] = [_date(cell) if _is_serial(cell) else cell for cell in header[1:]]
