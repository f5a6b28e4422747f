"""CSV and TSV files: their encoding, their delimiter and their fields."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from charset_normalizer import from_bytes

from nrpd_utils.core.errors import DataError
from nrpd_utils.tables.limits import check_cells, check_file

Line = tuple[int, list[str]]  # Its number in the file, and its fields.
DELIMITERS = "\t;,|"
_CODE_PAGES = ("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp932", "gb18030", "utf_16_le", "utf_16_be")


def decoded(path: Path, encoding: str | None = None) -> str:
    check_file(path)
    try:
        content = path.read_bytes()
        if encoding:
            return content.decode(encoding).removeprefix("\ufeff")
    except (OSError, LookupError, UnicodeError) as error:
        raise DataError(f"{path} cannot be read{f' as {encoding}' * bool(encoding)}: {error}.") from error
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise DataError(f"{path} is an old or password-protected Excel file. Save it as plain xlsx or as CSV.")
    # Nearly any bytes are valid in every code page, so we take the commonest that fits and not the likeliest language.
    allowed = ("utf_8", "utf_16", "utf_32", *_CODE_PAGES)
    matches = list(from_bytes(content, cp_isolation=list(allowed), threshold=0.5, preemptive_behaviour=False))
    if b"\0" not in content and content.decode(errors="ignore").encode() == content:
        return content.decode("utf-8-sig")
    fits = [match for match in matches if "\0" not in str(match) and match.chaos <= matches[0].chaos + 0.1]
    if not fits:
        raise DataError(f"{path} is not text in an encoding that we know. Give --encoding, or save it as UTF-8.")
    if b"\0" not in content and not re.search(rb"[\x80-\xff]{3}", content):  # Accents and currency signs come singly.
        fits.sort(key=lambda match: "cp1252" not in match.could_be_from_charset)
    return str(fits[0]).removeprefix("\ufeff")


def _fields(text: str, delimiter: str, strict: bool) -> Iterator[Line]:
    reader, before = (
        csv.reader(
            io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=strict
        ),
        0,
    )
    for fields in reader:
        yield before + 1, fields
        before = reader.line_num


def _delimiter(text: str) -> str:
    """The one that splits the most lines into equally many fields. Commas also stand in numbers, so they yield."""
    counts = {}
    for delimiter in DELIMITERS:
        widths = [
            len(fields) for _, fields in islice(_fields(text[:100_000], delimiter, False), 200) if len(fields) > 1
        ]
        counts[delimiter] = (len(widths), max(Counter(widths).values(), default=0))
    most = max(split for split, _ in counts.values())
    return max(DELIMITERS, key=lambda d: (counts[d][0] >= 0.6 * most) * counts[d][1] * (0.6 if d == "," else 1))


def read_lines(path: Path, encoding: str | None = None) -> tuple[list[Line], str]:
    """A file's lines as fields, and the delimiter."""
    text, lines, widest = decoded(path, encoding).rstrip("\x1a"), list[Line](), 0
    declared = re.match(r'"?sep=(.)"?(?=[\r\n])', text)
    text = text[declared.end() :] if declared else text
    try:
        delimiter = declared[1] if declared else _delimiter(text)
        # A space after a closing quote is harmless. A quote that never closes would swallow the lines after it.
        for number, fields in _fields(re.sub(rf'" +(?=[{re.escape(delimiter)}\r\n]|$)', '"', text), delimiter, True):
            lines.append((number, fields))
            check_cells(len(lines) * (widest := max(widest, len(fields), 1)), path)
    except csv.Error as error:
        raise DataError(
            f"{path} cannot be read from line {lines[-1][0] + 1 if lines else 1} on: {error}. Check its quotes."
        ) from error
    return lines, delimiter
