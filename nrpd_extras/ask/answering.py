"""Making an Answer, from a solver's solution or from a formula's result."""

import re
from collections.abc import Iterable

from nrpd_extras.ask.answers import Answer, Cell
from nrpd_extras.ask.sentences import Figure, arithmetic, sentence
from nrpd_extras.ask.subject import Subject
from nrpd_extras.formulas import Result, formula_of
from nrpd_extras.formulas.syntax import Call, Constant, Node, parse
from nrpd_extras.interface import Solution
from nrpd_utils.core.errors import ProgramError, QuestionError
from nrpd_utils.core.numbers import cell_number, cell_value
from nrpd_utils.core.table import Table
from nrpd_utils.tables.text import READ_AS
from nrpd_utils.tables.units import FRACTION, NO_UNIT

PROPOSED = "The formula was proposed by a model: check it."
_ASKS_FOR_SHARE = re.compile(
    r"\b(?:what(?: is| was|'s)?(?: the)?|which|as an?) "
    r"(?:%|(?:percent(?:age)?|share|proportion) ?(?:of|is|are|was|were|did)\b)"
    r"|\b(?:gross|operating|net|profit|ebitda?) margin\b(?!.* per )",
    re.I,
)


def _notes_on_reading(table: Table | None) -> list[str]:
    return [note for note in table.notes if note.startswith(READ_AS)] if table else []


def _figures(cells: Iterable[Cell], table: Table) -> list[Figure]:
    figures = []
    for cell in cells:
        row, column = cell.place
        if not isinstance(cell.value, str):
            name = f"{cell.row} {cell.column}".strip()
            text = table.rows[row][column]
            figures.append(Figure(name, cell.value, is_percentage="%" in (cell_number(text) or text)))
    return figures


def _cell(table: Table, row: int, column: int) -> Cell:
    value = cell_value(table.rows[row][column])
    return Cell(row=table.name(row), column=table.rows[0][column], value=value, place=(row, column))


def solver_answer(table: Table, question: str, found: Solution) -> Answer:
    """Return a solution's value with its cells and notes, or raise a QuestionError if its program cannot run."""
    try:
        value = found.program.execute(table)
    except ProgramError as error:
        raise QuestionError(f"The calculation has no answer: {error}") from error
    cells = tuple(_cell(table, row, column) for row, column in found.places)
    text = value if isinstance(value, str) else (found.unit or NO_UNIT).show(value)
    working = found.working or found.description
    return Answer(
        value=value,
        program=found.program,
        cells=cells,
        confidence=found.confidence,
        description=found.description,
        method=found.method,
        notes=(*found.notes, *_notes_on_reading(table)),
        question=question,
        table=table,
        text=text,
        working=working,
        formula=formula_of(found, table),
        sentence=sentence(value, text, working, arithmetic(found.program), _figures(cells, table)),
    )


def _is_count(node: Node) -> bool:
    return isinstance(node, Call) and node.name.startswith(("COUNT", "ROWS"))


def _is_share(question: str, formula: str) -> bool:
    """Return whether a question asks for a share, and its formula is a quotient that gives a fraction."""
    tree = parse(formula)
    if not _ASKS_FOR_SHARE.search(question) or not isinstance(tree, Call) or tree.name != "/":
        return False
    top, bottom = tree.arguments
    is_average = isinstance(bottom, Constant) or (_is_count(bottom) and not _is_count(top))
    return not is_average and not re.search(r"(?<![\w$.])100\b", formula)


def formula_answer(subject: Subject, question: str, formula: str, result: Result, is_proposed: bool) -> Answer:
    """Return a formula's result as an answer about the raw grid."""
    cells = tuple(Cell(each.row or each.address, each.column, each.value, each.position) for each in result.cells)
    text = result.text
    if not result.unit and not isinstance(result.value, str) and _is_share(question, formula):
        text = FRACTION.show(result.value)
    notes = [*result.notes, *_notes_on_reading(subject.table_if_read)]
    return Answer(
        value=result.value,
        program=result.program,
        cells=cells,
        confidence=None if is_proposed else 1.0,
        description=formula,
        method="proposer" if is_proposed else "formula",
        notes=(*notes, PROPOSED) if is_proposed else tuple(notes),
        question=question,
        table=subject.grid,
        text=text,
        working=result.in_labels,
        formula=formula,
        sentence=sentence(result.value, text, result.in_labels, result.in_figures, _figures(cells, subject.grid)),
    )
