"""Tables in text files: CSV, TSV, Markdown and HTML."""

import re
from collections.abc import Iterable
from html.parser import HTMLParser
from pathlib import Path

from nrpd_utils.core.delimited import Line, decode, split_lines
from nrpd_utils.core.errors import DataError
from nrpd_utils.tables.amounts import amount_in
from nrpd_utils.tables.limits import check_cells, check_file

READ_AS = "Read as"  # How the note on an encoding starts.
_MARKDOWN_RULE = re.compile(r"^ *\|? *:?-+:? *(?:\| *:?-+:? *)+\|? *\r?$", re.M)
_BLOCKS = ("p", "div", "br", "caption", "h1", "h2", "h3", "h4", "li")


def read_text(path: Path, encoding: str | None = None) -> tuple[str, tuple[str, ...]]:
    """A file's text, and a note that names its encoding unless that is UTF-8."""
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
    return read_text(path, encoding)[0]


def may_span(cell: str) -> bool:
    """Whether a merged cell is a header, which is true of each column under it, and not one amount."""
    return bool(re.fullmatch(r"(?:19|20)\d\d", cell)) or not (amount_in(cell.lstrip("(")) or re.fullmatch(r"\W*", cell))


class _HtmlLines(HTMLParser):
    """Each row of a page's tables as a line, and each paragraph round them as a line of one field."""

    def __init__(self, what: object) -> None:
        super().__init__()
        self.what, self.lines, self.cells, self.hidden = what, list[Line](), 0, 0
        self.row: list[str] | None = None
        self.text: list[str] = []
        self.spans: tuple[int, ...] = ()  # Of the open cell: columns and rows.
        self.above: dict[int, tuple[str, int]] = {}  # Cells that reach down from earlier rows, and how far.

    def _close_cell(self) -> None:
        text, self.text = " ".join("".join(self.text).split()), []
        if self.row is None:
            self.lines += [(self.getpos()[0], [text])] if text else []
            return
        for k in range(self.spans[0] if self.spans else 0):
            is_header = len(self.row) > k and may_span(text)
            self.above[len(self.row)] = (text if not k or is_header else "", self.spans[1])
            self._take_cells_above()
        self.spans = ()

    def _take_cells_above(self) -> None:
        while self.row is not None and (cell := self.above.get(len(self.row), ("", 0)))[1] > 0:
            self.above[len(self.row)] = (cell[0], cell[1] - 1)
            self.row.append(cell[0])
            self.cells += 1
            check_cells(self.cells, self.what)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in ("tr", "td", "th") or (tag in _BLOCKS and self.row is None):
            self._close_cell()
        if tag == "tr" or (tag in ("td", "th") and self.row is None):
            self.row = []
            self.lines.append((self.getpos()[0], self.row))
            self._take_cells_above()
        if tag in ("td", "th"):
            spans = (dict(attrs).get(name) or "" for name in ("colspan", "rowspan"))
            self.spans = tuple(max(int(span), 1) if span.isdecimal() and len(span) < 5 else 1 for span in spans)
        self.hidden += tag in ("script", "style", "sup", "title")
        self.text.append(" " if tag in _BLOCKS else "")

    def handle_endtag(self, tag: str) -> None:
        self.hidden -= bool(self.hidden) and tag in ("script", "style", "sup", "title")
        if tag in ("td", "th", "tr", "table") or (tag in _BLOCKS and self.row is None):
            self._close_cell()
        if tag in ("tr", "table"):
            self.row = None

    def handle_data(self, data: str) -> None:
        self.text.append("" if self.hidden else data)


def text_lines(text: str, what: object) -> tuple[list[Line], str]:
    """A text's lines as fields, and the delimiter if it has one."""
    if _MARKDOWN_RULE.search(text[:100_000]):
        from markdown_it import MarkdownIt

        check_cells(text.count("|") - 2 * text.count("\n"), what)
        text = MarkdownIt("commonmark", {"html": False}).enable("table").render(text.replace("<br>", " "))
    elif not (text.lstrip().startswith("<") and re.search(r"<table\b", text, re.I)):
        lines, delimiter = split_lines(text, what)
        return _within_limit(lines, what), delimiter
    page = _HtmlLines(what)
    page.feed(text)
    return _within_limit(page.lines, what), ""


def _within_limit(lines: Iterable[Line], what: object) -> list[Line]:
    kept, widest = [], 1
    for line in lines:
        kept.append(line)
        widest = max(widest, len(line[1]))
        check_cells(len(kept) * widest, what)
    return kept


def read_lines(path: Path, encoding: str | None = None) -> tuple[list[Line], str]:
    return text_lines(decoded(path, encoding), path)
