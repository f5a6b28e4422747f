"""Text files and the delimited text in them: the one decoder and the one CSV reader."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from charset_normalizer import from_bytes

from nrpd_utils.core.errors import DataError

Line = tuple[int, list[str]]  # Its number in the file, and its fields.
DELIMITERS = "\t;,|"
ENCODINGS = ["utf_16", "utf_16_le", "utf_32", "cp1252", "cp1251", "cp932", "gb18030"]


def decode(content: bytes, what: object, encoding: str | None = None) -> tuple[str, str]:
    """Return a file's text and the name of its encoding.

    Valid UTF-8 never goes to the detector of encodings, which would misread some.
    """
    try:
        return content.decode(encoding or "utf_8").removeprefix("\ufeff"), encoding or "utf_8"
    except (LookupError, UnicodeError) as error:
        if encoding:
            raise DataError(f"{what} cannot be read as {encoding}: {error}.") from error
    if (match := from_bytes(content, cp_isolation=ENCODINGS, threshold=0.5).best()) is None:
        raise DataError(f"{what} is not text in an encoding that we know. Give --encoding, or save it as UTF-8.")
    return str(match).removeprefix("\ufeff"), match.encoding


def _lines(text: str, delimiter: str, what: object, strict: bool) -> Iterator[Line]:
    source = io.StringIO(text, newline="")
    before = 0
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=strict)
    try:
        for fields in reader:
            yield before + 1, fields
            before = reader.line_num
    except csv.Error as error:
        raise DataError(f"{what} cannot be read from line {before + 1} on: {error}. Check its quotes.") from error


def _widths(text: str, delimiter: str, what: object) -> Counter[int]:
    """Return how many of a text's first lines have each number of fields, counting those that a delimiter splits."""
    first_lines = islice(_lines(text[:100_000], delimiter, what, strict=False), 200)
    return Counter(len(fields) for _, fields in first_lines if len(fields) > 1)


def _delimiter(text: str, what: object) -> str:
    """Return the delimiter that splits the most lines into equally many fields.

    Commas also stand in numbers, so they yield to the others.
    """
    widths = {delimiter: _widths(text, delimiter, what) for delimiter in DELIMITERS}
    most = max(counts.total() for counts in widths.values())
    usual = [delimiter for delimiter in DELIMITERS if widths[delimiter].total() >= 0.6 * most]

    def merit(delimiter: str) -> float:
        equally_wide = max(widths[delimiter].values(), default=0)
        return 0.6 * equally_wide if delimiter == "," else equally_wide

    return max(usual, key=merit)


def split_lines(text: str, what: object) -> tuple[Iterator[Line], str]:
    """Return the fields of each line of CSV or TSV text, and the delimiter."""
    declared = re.match(r'"?sep=(.)"?(?=[\r\n])', text)
    text = text[declared.end() if declared else 0 :].rstrip("\x1a")
    delimiter = declared[1] if declared else _delimiter(text, what)
    # A space after a closing quote is harmless. A quote that never closes would swallow the lines after it.
    text = re.sub(rf'" +(?=[{re.escape(delimiter)}\r\n]|$)', '"', text)
    lines = _lines(text, delimiter, what, strict=True)
    return islice(lines, 1 if declared else 0, None), delimiter  # A spreadsheet shows no row for `sep=;`.
