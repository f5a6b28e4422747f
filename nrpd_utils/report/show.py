"""Showing an example or a table of results in a notebook."""

import re

import pandas as pd
from IPython.display import HTML

from nrpd_utils.core.example import Example
from nrpd_utils.core.markup import table_html
from nrpd_utils.core.table import cells_holding
from nrpd_utils.report.names import with_printed_names

HIGHLIGHT = "#f0e442"
_CELL_OF_FIGURES = re.compile(r"<td>[-+]?\d(?:[-+\d.%±() ]|to|vs|of)*</td>")


def operand_cells(example: Example) -> set[tuple[int, int]]:
    """Return the cells that the gold program reads."""
    table, program = example.table, example.gold
    cells = {cell for literal in program.literals for cell in cells_holding(literal, table)}
    whole = {(table.find(header) or 0, c) for header in program.row_headers for c in range(1, len(table.rows[0]))}
    return {cell for cell in cells if not example.operand_rows or cell[0] in example.operand_rows} | whole


def show(example: Example) -> HTML:
    """Return the question, description and program, over the table with its operand cells highlighted."""
    lines = {"Question": example.question, "Description": example.description}
    lines["Program"] = f"{example.program} = {example.answer}"
    return HTML(table_html(example.table, operand_cells(example), lines))


def _unbroken(cell: re.Match[str]) -> str:
    """Return a cell whose figure stays on one line, with what it has in brackets on the next."""
    return cell[0].replace(" (", "<br>(").replace(" ", "&nbsp;")


def show_table(frame: pd.DataFrame) -> HTML:
    """Return a table of results with its printed names. No text is cut short, and no figure is split over two lines."""
    return HTML(_CELL_OF_FIGURES.sub(_unbroken, with_printed_names(frame).to_html(border=0, na_rep="")))
