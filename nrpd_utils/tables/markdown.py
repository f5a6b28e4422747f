"""Tables in Markdown, which are read as the HTML that they stand for."""

import re

from markdown_it import MarkdownIt
from markdown_it.token import Token

from nrpd_utils.core.errors import DataError
from nrpd_utils.tables.limits import check_cells
from nrpd_utils.tables.pages import SOURCE_LINE, read_page
from nrpd_utils.tables.sheet import Sheet

_TAG = re.compile(r"<!--|</?(?:a|b|br|code|del|div|em|font|i|img|ins|mark|p|s|small|span|strike|strong|su[bp]|u)[\s/>]")
_BAR = re.compile(r"(?<!\\)\|")


def _fields(line: str) -> list[str]:
    return _BAR.split(line.lstrip("> \t").rstrip().removeprefix("|").removesuffix("|"))


def _mark_rows(tokens: list[Token], lines: list[str], what: object) -> None:
    """Give each row its line, and refuse one with more fields than the header, since Markdown would drop them."""
    width = 0
    for token in tokens:
        if token.type == "table_open" and token.map:
            width = len(_fields(lines[token.map[0]]))
        elif token.type == "tr_open" and token.map:
            number, fields = token.map[0] + 1, _fields(lines[token.map[0]])
            token.attrSet(SOURCE_LINE, number)
            if any(map(str.strip, fields[width:])):
                raise DataError(
                    f"Line {number} of {what} has {len(fields)} fields and the header has {width}. "
                    "Give every column a header, and write a bar inside a cell as \\|."
                )


def read_markdown(text: str, what: object) -> Sheet:
    """Return the lines of a Markdown document's tables and paragraphs."""
    check_cells(text.count("|") - 2 * text.count("\n"), what)
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable("html_block")
    tokens = markdown.parse(text)
    _mark_rows(tokens, re.split(r"\r\n?|\n", text), what)
    for token in (child for parent in tokens for child in parent.children or ()):
        if token.type == "html_inline" and not _TAG.match(token.content.lower()):
            token.type = "text"  # Such as pandas' `<NA>`.
    return read_page(markdown.renderer.render(tokens, markdown.options, {}), what)
