"""Lines of terms or metadata above a table, such as `Annual rate, 7.2%`. Each becomes a note of one cell."""

from nrpd_utils.core.delimited import Line
from nrpd_utils.core.periods import period_of
from nrpd_utils.tables.amounts import amount_in

MOST_LINES = 40  # Above the header.


def set_aside_terms(lines: list[Line]) -> None:
    """Rewrite in place the lines of terms, which would otherwise pass for the header and the first rows."""
    top = [list(filter(None, fields)) for _, fields in lines[:MOST_LINES]]
    header = _header_below_terms(top)
    for at in range(header):
        if _has_keys(top[at]) or _has_amount(top[at]):
            _join(lines[at])
    _lift_metadata(lines, top)


def _has_keys(cells: list[str]) -> bool:
    """Return whether cells are pairs such as `Account:` and its number."""
    return len(cells) > 1 and all(key.endswith(":") for key in cells[::2])


def _has_amount(cells: list[str]) -> bool:
    return any(amount_in(cell) and not period_of(cell) for cell in cells[1:])


def _header_below_terms(top: list[list[str]]) -> int:
    """Return the place of the header if only titles and terms are above it, and otherwise 0."""
    unkeyed = [at for at, cells in enumerate(top) if len(cells) > 1 and not _has_keys(cells)]
    wide = [at for at in unkeyed if len(top[at]) > 2]
    # A table of two columns can be told from its terms only by their colons.
    header, *rows = wide if len(wide) > 1 else unkeyed or [0]
    return header if rows and not _has_amount(top[header]) else 0


def _join(line: Line) -> None:
    """Put all of a line's text in the first cell that it fills."""
    _, fields = line
    key, *values = filter(None, fields)
    first = fields.index(key)
    fields[first:] = [f"{key.rstrip(' :')}: {' '.join(values)}" if values else key]


def _lift_metadata(lines: list[Line], top: list[list[str]]) -> None:
    """Move above the header the lines that a statistical office prints between a series' `Title` and its figures."""
    if not top or len(top[0]) != 2 or top[0][0].lower() != "title":
        return
    first = next((at for at, cells in enumerate(top) if _has_amount(cells) and period_of(cells[0])), 0)
    metadata = [line for line in lines[1:first] if any(line[1])]
    if not metadata or any(map(_has_amount, top[1:first])):
        return
    for line in metadata:
        _join(line)
    lines[:first] = [*metadata, lines[0]]
