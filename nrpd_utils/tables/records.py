"""Files with a named field in each column, such as questions or a glossary."""

from collections.abc import Sequence
from pathlib import Path

from nrpd_utils.core.delimited import Line
from nrpd_utils.core.errors import DataError
from nrpd_utils.tables.sheet import cleaned
from nrpd_utils.tables.tables import read_file

FAULT = "FAULT"  # The key under which a record says what is wrong with its line. Headers are lower case.


def read_rows(path: Path, needed: Sequence[str]) -> tuple[list[str], list[Line], str]:
    """Return the header that has the needed columns, the lines below it, both as written, and the delimiter."""
    sheet = read_file(path)
    lines = [(number, fields) for number, fields in sheet.lines if any(map(str.strip, fields))]
    for at, (_, fields) in enumerate(lines):
        if set(needed) <= {cleaned(cell).lower() for cell in fields}:
            return fields, lines[at + 1 :], sheet.source.delimiter
    raise DataError(f"{path} needs a header row with the columns {', '.join(needed)}.")


def read_records(path: Path, needed: Sequence[str]) -> list[tuple[int, dict[str, str]]]:
    """Return each row of a file of questions or terms: its line number, and its fields by lower-case header."""
    return as_records(*read_rows(path, needed))


def as_records(header: list[str], lines: list[Line], delimiter: str) -> list[tuple[int, dict[str, str]]]:
    """Return each line's number, and its fields by lower-case header. Of two columns with one name, the first wins."""
    header = [cleaned(cell).lower() for cell in header]
    records = []
    for number, fields in lines:
        pairs = list(zip(header, map(cleaned, fields), strict=False))
        record = dict.fromkeys(header, "") | dict(reversed(pairs))
        if any(map(str.strip, fields[len(header) :])):
            record[FAULT] = (
                f"It has {len(fields)} fields and the header {len(header)}. Put quotes round text with {delimiter!r}."
            )
        records.append((number, record))
    return records
