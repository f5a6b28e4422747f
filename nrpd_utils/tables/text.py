"""Tables in text files: CSV, TSV, Markdown and HTML."""

import re
from pathlib import Path

from nrpd_utils.core.delimited import decode, split_lines
from nrpd_utils.core.errors import DataError
from nrpd_utils.tables.limits import check_file, within_limit
from nrpd_utils.tables.sheet import Sheet, sheet_of

READ_AS = "Read as"  # How a note on the way that a file was read starts.
_MARKDOWN_RULE = re.compile(r"^ *\|? *:?-+:? *(?:\| *:?-+:? *)+\|? *$", re.M)


def read_text(path: Path, encoding: str | None = None) -> tuple[str, tuple[str, ...]]:
    """Return a file's text, and a note that names its encoding unless that is UTF-8."""
    check_file(path)
    try:
        content = path.read_bytes()
    except OSError as error:
        raise DataError(f"{path} cannot be read: {error}.") from error
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise DataError(f"{path} is an old or password-protected Excel file. Save it as plain xlsx or as CSV.")
    text, name = decode(content, path, encoding)
    is_utf8 = re.fullmatch(r"utf.?8(?:.sig)?|ascii", name.lower())
    return text, () if is_utf8 else (f"{READ_AS} {name}. If letters look wrong, give --encoding.",)


def decoded(path: Path, encoding: str | None = None) -> str:
    """Return a file's text."""
    text, _ = read_text(path, encoding)
    return text


def text_sheet(text: str, what: object) -> Sheet:
    """Return the lines of a text in whichever of the formats it is."""
    if _MARKDOWN_RULE.search(text[:100_000].replace("\r", "\n")):
        from nrpd_utils.tables.markdown import read_markdown

        return read_markdown(text, what)
    if text.lstrip().startswith("<") and re.search(r"<table\b", text, re.I):
        from nrpd_utils.tables.pages import read_page

        return read_page(text, what)
    lines, delimiter = split_lines(text, what)
    return sheet_of(within_limit(lines, what), delimiter)
