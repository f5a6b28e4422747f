"""Putting people's text into HTML, LaTeX and CSV so that it stays text."""

import re
from collections.abc import Collection, Mapping
from html import escape

from nrpd_utils.core.table import Table

MOST_SHOWN = 30
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}


def html_text(text: str) -> str:
    """Return a text as HTML that a notebook shows as it is.

    Notebooks typeset what stands between dollar signs, or after a backslash, unless an element splits it.
    """
    return escape(text).replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")


def latex_text(text: str) -> str:
    return re.sub(r"[_%&#${}~^\\]", lambda sign: _LATEX.get(sign[0], f"\\{sign[0]}"), text)


def csv_text(text: str) -> str:
    """Return a text that is safe in a CSV cell, where a spreadsheet would run one that starts like a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _shown(count: int, marked: set[int]) -> list[int]:
    """Return the rows or columns to show: all of them or, of too many, the first and the marked ones."""
    return list(range(count)) if count <= MOST_SHOWN else sorted({0, *sorted(marked)[:MOST_SHOWN]})


def table_html(table: Table, marked: Collection[tuple[int, int]], lines: Mapping[str, str]) -> str:
    """Return HTML for labelled lines over a table with some cells highlighted.

    Of a long table, only the marked rows and columns are shown.
    """

    def cell(row: int, column: int) -> str:
        tag = "th" if row == 0 or column == 0 else "td"
        text = html_text(table.rows[row][column])
        return f"<{tag}><mark>{text}</mark></{tag}>" if (row, column) in marked else f"<{tag}>{text}</{tag}>"

    height = len(table.rows)
    width = len(table.rows[0])
    rows = _shown(height, {row for row, _ in marked})
    columns = _shown(width, {column for _, column in marked})
    if len(rows) != height or len(columns) != width:
        lines = {**lines, "Shown": f"{len(rows)} of {height:,} rows, {len(columns)} of {width:,} columns"}
    above = "<br>".join(f"<b>{label}:</b> <code>{html_text(text)}</code>" for label, text in lines.items() if text)
    body = "".join(f"<tr>{''.join(cell(row, column) for column in columns)}</tr>" for row in rows)
    return f"<p>{above}</p><table>{body}</table>"
