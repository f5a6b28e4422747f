"""Showing an example in a notebook."""

from IPython.display import HTML

from nrpd_utils.core.example import Example
from nrpd_utils.core.markup import table_html
from nrpd_utils.core.table import cells_holding

HIGHLIGHT = "#f0e442"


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
