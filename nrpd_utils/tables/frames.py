"""Tables in pandas DataFrames."""

from typing import Any

from nrpd_utils.tables.limits import check_cells
from nrpd_utils.tables.number_formats import as_text
from nrpd_utils.tables.sheet import Sheet, sheet_of


def read_frame(frame: Any) -> Sheet:
    """Return a DataFrame's lines: one for each level of its columns, then its rows, each after its index."""
    check_cells(frame.size, "The DataFrame")
    index_width = 0 if _numbers_rows(frame.index) else frame.index.nlevels
    rows = _header_rows(frame, index_width)
    levels = [frame.index.get_level_values(level) for level in range(index_width)]
    values = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    for at, row in enumerate(values):
        labels = [level[at] for level in levels]
        rows.append(labels + row)
    return sheet_of([(number, list(map(as_text, row))) for number, row in enumerate(rows, 1)])


def _numbers_rows(index: Any) -> bool:
    """Return whether an index holds mere row numbers, and not years or names."""
    if index.names != [None] or index.dtype.kind != "i":
        return False
    return not all(1900 <= value < 2100 for value in index)


def _header_rows(frame: Any, index_width: int) -> list[list[Any]]:
    """Return a row for each level of the columns. The last also has the names of the index."""
    over_index = [None] * index_width
    rows = [[*over_index, *frame.columns.get_level_values(level)] for level in range(frame.columns.nlevels)]
    rows[-1][:index_width] = frame.index.names[:index_width]
    return [[None if str(cell).startswith("Unnamed: ") else cell for cell in row] for row in rows]
