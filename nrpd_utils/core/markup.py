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
    return list(range(count)) if count <= MOST_SHOWN else sorted({0, *sorted(marked)[:MOST_SHOWN]})


def table_html(table: Table, marked: Collection[tuple[int, int]], lines: Mapping[str, str]) -> str:
    """Return HTML for labelled lines over a table with some cells highlighted.

    Of a long table, only the marked rows and columns are shown.
    """

    def cell(r: int, c: int) -> str:
        tag, text = "td" if r and c else "th", html_text(table.rows[r][c])
        return f"<{tag}><mark>{text}</mark></{tag}>" if (r, c) in marked else f"<{tag}>{text}</{tag}>"

    rows, columns = _shown(len(table.rows), {r for r, _ in marked}), _shown(len(table.rows[0]), {c for _, c in marked})
    if (len(rows), len(columns)) != (len(table.rows), len(table.rows[0])):
        lines = {
            **lines,
            "Shown": f"{len(rows)} of {len(table.rows):,} rows, {len(columns)} of {len(table.rows[0]):,} columns",
        }
    above = "<br>".join(f"<b>{label}:</b> <code>{html_text(text)}</code>" for label, text in lines.items() if text)
    body = "".join(f"<tr>{''.join(cell(r, c) for c in columns)}</tr>" for r in rows)
    return f"<p>{above}</p><table>{body}</table>"
