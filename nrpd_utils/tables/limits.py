"""How large a table may be. Each limit is checked before the work that it guards."""

from collections.abc import Iterable
from pathlib import Path

from nrpd_utils.core.delimited import Line
from nrpd_utils.core.errors import DataError

MAX_BYTES = 50 * 2**20
MAX_UNZIPPED_BYTES = 200 * 2**20
MAX_CELLS = 1_000_000
MAX_CELL_LENGTH = 2000


def check_file(path: Path) -> None:
    if not path.is_file():
        raise DataError(f"{path} {'is not a file' if path.exists() else 'does not exist'}. Check the path.")
    if (size := path.stat().st_size) > MAX_BYTES:
        raise DataError(f"{path} has {size / 2**20:,.0f} MiB, and the limit is {MAX_BYTES // 2**20} MiB. Cut it down.")


def check_cells(count: int, what: object) -> None:
    if count > MAX_CELLS:
        raise DataError(f"{what} has more than {MAX_CELLS:,} cells, which is the limit. Cut it down.")


def within_limit(lines: Iterable[Line], what: object) -> list[Line]:
    """Return the lines, unless they would fill a grid of too many cells."""
    kept = []
    widest = 1
    for number, fields in lines:
        kept.append((number, fields))
        widest = max(widest, len(fields))
        check_cells(len(kept) * widest, what)
    return kept
