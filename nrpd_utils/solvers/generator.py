"""The paper's program generator as a solver, and other choices of the rows that it is shown."""

import math
from dataclasses import dataclass, field, replace

import torch

from nrpd_utils.core.errors import DescriptionError, QuestionError
from nrpd_utils.core.example import Example
from nrpd_utils.core.program import Program
from nrpd_utils.core.table import Table, cells_holding
from nrpd_utils.data.finqa import in_finqa_style, spaced
from nrpd_utils.model.encoding import training_batch
from nrpd_utils.model.generator import ProgramGenerator
from nrpd_utils.model.hardware import Hardware, choose_hardware
from nrpd_utils.model.prediction import predict
from nrpd_utils.solvers.guided.frozen.names import best
from nrpd_utils.solvers.guided.frozen.parser import parse_description
from nrpd_utils.solvers.guided.frozen.rule import Choice
from nrpd_utils.solvers.guided.rule_solver import as_proposed, by_rule, check_for_model, interpret, is_settled, solution
from nrpd_utils.solvers.interface import Glossary, Proposer, Solution

MOST_NAMESAKES = 3


def whole_table(example: Example) -> Example:
    return replace(example, rows=tuple(range(1, len(example.table.rows))))


def named_rows(example: Example) -> Example:
    """Return the example with the rows that its description names. If it names none, the retrieved rows stay."""
    try:
        sketch = parse_description(example.description, example.table)
    except DescriptionError:
        return example
    rows = {row for slot in sketch.slots for row in best(slot.rows)[:MOST_NAMESAKES]}
    return replace(example, rows=tuple(sorted(rows))) if rows and not sketch.axes.is_flipped else example


@torch.no_grad()
def written(model: ProgramGenerator, example: Example, hardware: Hardware) -> tuple[Program, float]:
    """The generator's program, and the probability that it gives it."""
    (program,) = predict(model, [example], hardware)
    batch = training_batch(model.encode([replace(example, program=program)]), model.pad_id)
    return program, math.exp(-model(batch.to(hardware.device)).item())


@dataclass(frozen=True)
class GeneratorSolver:
    """The rule finds the rows that a description names, and the program generator writes the program."""

    model: ProgramGenerator
    glossary: Glossary = field(default_factory=dict)
    proposer: Proposer | None = None

    def solve(self, question: str, table: Table, description: str | None = None, *, guess: bool = False) -> Solution:
        choice, chance = interpret(question, table, description, self.glossary, self.proposer, guess=guess)
        if not guess:
            # The generator was never trained on pins.
            if is_settled(choice.sketch) or any(slot.pin for slot in choice.sketch.slots):
                return as_proposed(by_rule(choice), chance)
            check_for_model(choice)
        return as_proposed(_by_generator(self.model, question, choice, guess), chance)


def _by_generator(model: ProgramGenerator, question: str, choice: Choice, guess: bool) -> Solution:
    sketch, rows = choice.sketch, sorted(set(choice.rows))
    # It reads a few hundred tokens, so of a wide table it is shown the columns round those that the rule takes.
    taken = {columns[0] for columns in choice.columns}
    nearest = sorted(sketch.axes.columns.places, key=lambda c: min(abs(c - other) for other in taken))
    columns = [0, *sorted(nearest[: max(8, len(taken))])]
    part = in_finqa_style(sketch.axes.table.cut([0, *rows], columns))
    description = sketch.text([part.name(rows.index(row) + 1) for row in choice.rows])
    example = Example("", spaced(question), part, description=description, rows=tuple(range(1, len(part.rows))))
    program, probability = written(model, example, choose_hardware(precision="fp32"))
    wanted = sketch.program(["1"] * len(sketch.slots))
    if not guess and sorted(step.op for step in program.steps) != sorted(step.op for step in wanted.steps):
        raise QuestionError(f"The model wrote {program}, which is not {description}. Pin the cells, or ask without it.")
    places = [([0, *rows][r], columns[c]) for literal in program.literals for r, c in cells_holding(literal, part)[:1]]
    return solution(choice, program, probability, "program generator", places)
