"""The frozen rule as a solver, and the steps that the solvers with a model share with it. It needs no torch."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from nrpd_utils.core.errors import DescriptionError, QuestionError
from nrpd_utils.core.formulas import compiled, is_slot, slot_number, whole_slots
from nrpd_utils.core.numbers import cell_number
from nrpd_utils.core.program import Program
from nrpd_utils.core.table import Table
from nrpd_utils.solvers.guided.frozen.axes import Axes, axes_of
from nrpd_utils.solvers.guided.frozen.names import SAME_WORDS
from nrpd_utils.solvers.guided.frozen.parser import parse_description, proposed_sketches
from nrpd_utils.solvers.guided.frozen.rule import Choice, choose, guessed_program
from nrpd_utils.solvers.guided.frozen.sketch import Sketch
from nrpd_utils.solvers.guided.plain_questions import NotPlain, plain_sketch
from nrpd_utils.solvers.guided.refusals import check_question
from nrpd_utils.solvers.interface import Glossary, Place, Proposer, Solution

PROPOSED = "The description was proposed by a model: check it."


@dataclass(frozen=True)
class RuleSolver:
    """Rows from the description, and columns from the question's words."""

    glossary: Glossary = field(default_factory=dict)
    proposer: Proposer | None = None

    def solve(self, question: str, table: Table, description: str | None = None, *, guess: bool = False) -> Solution:
        choice, chance = interpret(question, table, description, self.glossary, self.proposer, guess=guess)
        if guess:
            return as_proposed(solution(choice, guessed_program(choice), choice.certainty, "rule"), chance)
        return as_proposed(by_rule(choice), chance)


def interpret(
    question: str,
    table: Table,
    description: str | None,
    glossary: Glossary,
    proposer: Proposer | None,
    least_chance: float = 0,
    guess: bool = False,
) -> tuple[Choice, float | None]:
    """Return the rule's choice of cells, and the probability of its description if a proposer wrote that."""
    if not guess:
        check_question(question, axes_of(table))
    chance = None
    try:
        sketch = (
            plain_sketch(question, table, glossary) if description is None else parse_description(description, table)
        )
    except NotPlain:
        proposal = _best_proposal(question, table, proposer) if proposer else None
        if proposal is None or proposal[1] < least_chance:
            raise
        sketch, chance = proposal
    choice = choose(question, sketch)
    if not guess and (doubts := sketch.doubts + choice.row_doubts):
        raise DescriptionError(doubts[0])
    return choice, chance


def _best_proposal(question: str, table: Table, proposer: Proposer) -> tuple[Sketch, float] | None:
    axes = axes_of(table)
    sketches = proposed_sketches(question, (axes.flipped if axes.periods_run_down else axes).table, proposer)
    if not (usable := [(sketch, chance) for sketch, chance in sketches if not sketch.doubts]):
        return None
    sketch, chance = max(usable, key=lambda pair: pair[1])
    return replace(sketch, axes=axes if sketch.axes.table == table else axes.flipped), chance


def as_proposed(found: Solution, chance: float | None) -> Solution:
    """Weigh a solution by the chance of its description, if that was proposed."""
    if chance is None:
        return found
    method, notes = f"proposer and {found.method}", (*found.notes, PROPOSED)
    return replace(found, confidence=chance * found.confidence, method=method, notes=notes)


def is_settled(sketch: Sketch) -> bool:
    """Whether a model has no cell to choose: all are pinned, or a sum may have to skip some."""
    return all(slot.pin for slot in sketch.slots) or any(whole_slots(sketch.formula))


def check_for_model(choice: Choice) -> None:
    """Refuse what no model can settle: an empty cell, or a year that was left unsaid.

    Other doubts about columns pass, since a model may know that `female` is the column `women`.
    """
    columns = choice.sketch.axes.columns
    if not choice.column_doubts:
        by_rule(choice)
    elif any(column in columns.periods for column in columns.plain):
        raise QuestionError(choice.column_doubts[0])


def by_rule(choice: Choice) -> Solution:
    """Return the rule's own solution. A doubt about the columns, or an empty cell, is refused."""
    if choice.column_doubts:
        raise QuestionError(choice.column_doubts[0])
    axes, table = choice.sketch.axes, choice.sketch.axes.table
    operands, headers = [], []
    for row, columns in zip(choice.rows, choice.columns, strict=True):
        operands.append([number_at(axes, row, column) for column in columns])
        is_whole = not axes.is_flipped and len(columns) == len(table.columns) and table.find(table.rows[row][0]) == row
        headers.append(table.rows[row][0] if is_whole else None)
    return solution(choice, program_over(choice.sketch, operands, headers), choice.certainty, "rule")


def solution(
    choice: Choice, program: Program, confidence: float, method: str, places: Iterable[Place] | None = None
) -> Solution:
    """Add the description and notes to a program. `places` are in the sketch's table, and by default the rule's."""
    sketch = choice.sketch
    if places is None:
        places = ((row, c) for row, columns in zip(choice.rows, choice.columns, strict=True) for c in columns)
    notes = [
        f"{slot.name!r} was read as {sketch.axes.table.name(row)!r}."
        for slot, row in zip(sketch.slots, choice.rows, strict=True)
        if slot.rows.get(row, 0) < SAME_WORDS
    ]
    description = described(sketch, choice.rows)
    return Solution(
        program, confidence, method, as_given(sketch.axes, places), description, tuple(dict.fromkeys(notes))
    )


def described(sketch: Sketch, rows: Iterable[int]) -> str:
    """Return the sketch as a description, with the names of these rows and the user's pins."""
    names = map(sketch.axes.table.name, rows)
    return sketch.text(
        [f"{name}[{slot.pin}]" if slot.pin else name for slot, name in zip(sketch.slots, names, strict=True)]
    )


def as_given(axes: Axes, places: Iterable[Place]) -> tuple[Place, ...]:
    """Return each place once, in the table as it was before any flip."""
    return tuple(dict.fromkeys((c, r) if axes.is_flipped else (r, c) for r, c in places))


def number_at(axes: Axes, row: int, column: int) -> str:
    """A cell as an operand. One that is empty, or is not simply a number, is refused."""
    text = axes.table.rows[row][column]
    if (number := cell_number(text)) is None:
        holds = f"holds {text!r}, which is not a number" if any(map(str.isalnum, text)) else "is empty"
        where = f"{axes.table.name(row)!r} and {axes.table.rows[0][column]!r}"
        raise QuestionError(f"The cell for {where} {holds}. If it means zero, write 0.")
    return number


def program_over(sketch: Sketch, operands: Sequence[Sequence[str]], whole_rows: Sequence[str | None]) -> Program:
    """Return the sketch's program, with one number for a cell and several for an aggregate.

    A table operation reads every cell of a row, so it is used only for the slots that have their header in
    `whole_rows`. For part of a row, or for a column, the steps are written out.
    """
    return compiled(
        sketch.formula,
        lambda leaf: operands[slot_number(leaf)][0] if is_slot(leaf) else leaf,
        lambda leaf: whole_rows[slot_number(leaf)] or operands[slot_number(leaf)],
    )
