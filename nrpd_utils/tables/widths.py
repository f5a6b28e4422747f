"""Refusing delimited text whose lines have too many or too few fields, since their cells are under wrong headers."""

from collections.abc import Sequence

from nrpd_utils.core.delimited import Line
from nrpd_utils.core.errors import DataError
from nrpd_utils.core.periods import period_of
from nrpd_utils.tables.amounts import amount_in
from nrpd_utils.tables.grid import has_several_cells


def check_widths(lines: Sequence[Line], delimiter: str, what: object) -> None:
    """Raise a DataError if the lines of figures do not fit the header."""
    if not delimiter or _is_regular(lines):
        return
    header, body = _header_and_body(lines)
    widths = {len(fields) for _, fields in body}
    are_alike = len(widths) == 1 and len(body) > 1
    for number, fields in body:
        if _is_too_wide(fields, header, narrowest=min(widths)):
            raise DataError(
                f"Line {number} of {what} has {len(fields)} fields and the header has {len(header)}. "
                f"Put quotes round a number or a name that holds {delimiter!r}, and give every column a header."
            )
        has_spare_headers = any(header[len(fields) :])
        if has_spare_headers and are_alike:
            raise DataError(
                f"The header of {what} has {len(header)} fields and its rows have {len(fields)}. Make them agree."
            )


def _is_regular(lines: Sequence[Line]) -> bool:
    """Return whether all the lines are equally wide, and the first has a header for each column of figures."""
    if len({len(fields) for _, fields in lines}) != 1:
        return False
    _, header = lines[0]
    return all(header[1:])


def _header_and_body(lines: Sequence[Line]) -> tuple[list[str], list[Line]]:
    """Return the widest line above the first amounts, and the lines of figures from those on. Both may be empty."""
    table = [(number, fields) for number, fields in lines if has_several_cells(fields)]
    body = [(number, fields) for number, fields in table[1:] if _has_number(fields)]
    if not body:
        return [], []
    first_with_number, _ = body[0]
    start = next((number for number, fields in body if _has_amount(fields)), first_with_number)
    header = max((fields for number, fields in table if number < start), key=len)
    return header, [(number, fields) for number, fields in body if number >= start]


def _has_number(fields: list[str]) -> bool:
    return any(cell.isdigit() or amount_in(cell) for cell in reversed(fields[1:]))


def _has_amount(fields: list[str]) -> bool:
    """Return whether a line has a number that is no period, and so cannot be a header."""
    return any(amount_in(cell) and not period_of(cell) for cell in fields[1:])


def _is_too_wide(fields: list[str], header: list[str], narrowest: int) -> bool:
    """Return whether a line has text beyond the header, or is wider than a full header that other lines fit."""
    if any(fields[len(header) :]):
        return True
    return bool(header[-1]) and len(header) == narrowest and len(fields) > len(header)
