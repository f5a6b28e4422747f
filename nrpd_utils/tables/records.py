"""Files with a named field in each column, such as questions or a glossary."""

from collections.abc import Sequence
from pathlib import Path

from nrpd_utils.core.errors import DataError
from nrpd_utils.tables.tables import cleaned, file_lines

FAULT = "FAULT"  # The key under which a record says what is wrong with its line. Headers are lower case.


def read_records(path: Path, needed: Sequence[str]) -> list[tuple[int, dict[str, str]]]:
    """The rows of a file of questions or terms, by their lower-case headers, each with its line number."""
    lines, delimiter = file_lines(path, None, None)
    lines = [(number, [cleaned(cell) for cell in fields]) for number, fields in lines if any(map(str.strip, fields))]
    start = next((at for at, (_, fields) in enumerate(lines) if set(needed) <= {cell.lower() for cell in fields}), None)
    if start is None:
        raise DataError(f"{path} needs a header row with the columns {', '.join(needed)}.")
    header = [cell.lower() for cell in lines[start][1]]
    records = []
    for number, fields in lines[start + 1 :]:
        record = dict.fromkeys(header, "") | dict(zip(header, fields, strict=False))
        if any(fields[len(header) :]):
            record[FAULT] = (
                f"It has {len(fields)} fields and the header {len(header)}. Put quotes round text with {delimiter!r}."
            )
        records.append((number, record))
    return records
