"""Showing an example in a notebook."""

from html import escape

from IPython.display import HTML

from nrpd_utils.core.description import cells_holding
from nrpd_utils.core.example import Example

HIGHLIGHT = "#f0e442"


def operand_cells(example: Example) -> set[tuple[int, int]]:
    """The cells that the gold program reads."""
    table, program = example.table, example.gold
    cells = {cell for literal in program.literals for cell in cells_holding(literal, table)}
    whole = {(table.find(header) or 0, c) for header in program.row_headers for c in range(1, len(table.rows[0]))}
    return {cell for cell in cells if not example.operand_rows or cell[0] in example.operand_rows} | whole


def show(example: Example) -> HTML:
    """The question, description and program, over the table with its operand cells highlighted."""
    used = operand_cells(example)

    def cell(r: int, c: int) -> str:
        tag, text = "td" if r and c else "th", escape(example.table.rows[r][c]).replace("$", "<span>$</span>")
        return f"<{tag}><mark>{text}</mark></{tag}>" if (r, c) in used else f"<{tag}>{text}</{tag}>"

    lines = {"Question": example.question, "Description": example.description}
    lines["Program"] = f"{example.program} = {example.answer}"
    above = "<br>".join(f"<b>{label}:</b> <code>{escape(text)}</code>" for label, text in lines.items() if text)
    body = "".join(
        f"<tr>{''.join(cell(r, c) for c in range(len(row)))}</tr>" for r, row in enumerate(example.table.rows)
    )
    return HTML(f"<p>{above}</p><table>{body}</table>")
