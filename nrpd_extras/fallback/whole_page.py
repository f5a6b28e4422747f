"""The whole-page model behind the rule. It writes a calculation, or chooses the figures for a description."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import torch

from nrpd_extras.fallback.amounts import Amount, amount_in, common_scale, figure_of
from nrpd_extras.fallback.candidate import Candidate, checked
from nrpd_extras.fallback.hold import Hold
from nrpd_extras.fallback.outline import Outline, Slot, outline_of
from nrpd_extras.rule import calculation
from nrpd_extras.rule.calculation import Calculation
from nrpd_extras.rule.selection import Selector
from nrpd_extras.whole_page.model import Reading, WholePage, merged, sets_option_against_itself
from nrpd_extras.whole_page.page import QUESTION, SENTENCE, Option
from nrpd_extras.whole_page.text import keys, sentences, words
from nrpd_utils.core.errors import DescriptionError, NrpdError, ProgramError, QuestionError
from nrpd_utils.core.example import Example
from nrpd_utils.core.formulas import program_of
from nrpd_utils.core.program import CONSTANTS, Program
from nrpd_utils.model.hardware import choose_hardware
from nrpd_utils.tables.facts import Facts, facts_of

# Of a larger table, the model would see too small a part.
MOST_ROWS = 100
MOST_COLUMNS = 30

Operation = Callable[[str, Calculation, Calculation], Calculation]


@dataclass(frozen=True)
class WholePageReader:
    model: WholePage

    def candidates(self, asked: Example, refusal: NrpdError) -> list[Candidate]:
        if len(asked.table.rows) > MOST_ROWS + 1 or len(asked.table.columns) > MOST_COLUMNS:
            return []
        try:
            outline, readings = self._readings(asked)
        except DescriptionError:
            return []
        found = []
        for reading in readings:
            with suppress(QuestionError, ProgramError):
                found.append(_candidate(asked, reading, outline))
        return found

    def _readings(self, asked: Example) -> tuple[Outline | None, list[Reading]]:
        if not asked.description:
            return None, self.model.readings(self.model.encode([asked], labels=False))[0]
        outline = outline_of(asked.description, asked.table, partial(_is_in_text, asked.prose))
        if outline.has_aggregate:
            raise DescriptionError("What an aggregate runs over is left to the rule.")
        return outline, held_readings(self.model, replace(asked, description=outline.description), outline)


def _is_in_text(prose: Sequence[str], name: str) -> bool:
    wanted = keys(words(name))
    return bool(wanted) and any(wanted <= keys(words(sentence)) for sentence in prose)


def _may_fill(slot: Slot, option: Option) -> bool:
    if not slot.facts:
        return option.source == SENTENCE and keys(words(slot.name)) <= keys(option.sentence)
    if option.pointer.is_row:
        return slot.is_whole and any(option.place == (fact.row, 0) for fact in slot.facts)
    return not slot.is_whole and any(option.place == fact.place for fact in slot.facts)


@torch.no_grad()
def held_readings(model: WholePage, example: Example, outline: Outline) -> list[Reading]:
    """Return the model's readings that have the outline's operations, numbers and rows. `options` are slot by slot."""
    (page,) = model.encode([example], labels=False)
    pointers = [[at for at, option in enumerate(page.options) if _may_fill(slot, option)] for slot in outline.slots]
    hold = Hold(outline, pointers)
    device = choose_hardware(precision="fp32").device
    model.to(device).eval()
    batch = model.batch([page]).to(device)
    beams, chances = model.decoder.search(model.memory(batch), batch, held=hold.mask(batch.kinds.shape[1]).to(device))
    readings = []
    for choices, chance in zip(beams[0].tolist(), chances[0].tolist(), strict=True):
        if chance and not sets_option_against_itself(choices):
            options = tuple(page.options[at] for at in hold.picks(choices))
            program = program_of(outline.formula, [option.pointer.operand for option in options])
            readings.append(Reading(program, chance, options))
    return merged(readings, example.table)


def _amount(option: Option, asked: Example) -> Amount:
    """Return the amount that an option outside the cells points at."""
    if option.source == SENTENCE:
        sentence = next(text for text in asked.prose if option.sentence in sentences(text))
        return amount_in(sentence, option.pointer.operand, option.year)
    if option.source == QUESTION:
        return amount_in(asked.question, option.pointer.operand, year=0)._replace(sentence="", doubt="")
    raise QuestionError("A number in a header is no figure.")


def _from_table(option: Option, facts: Facts) -> list[Calculation]:
    """Return the cell that an option points at, or the cells of its row."""
    row, column = option.place or (0, 0)
    return Selector(facts).cells(facts.at([row], facts.columns if option.pointer.is_row else [column]))


def _operands(
    options: Sequence[Option], amounts: dict[Option, Amount], facts: Facts, converts: bool
) -> list[list[Calculation]]:
    """Return the figures that each option points at. With `converts`, the amounts are brought into one scale."""
    figures = {option: _from_table(option, facts) for option in options if option.place}
    cell_units = [cell.unit for cells in figures.values() for cell in cells]
    scale = common_scale(list(amounts.values()), cell_units) if converts else None
    for option, amount in amounts.items():
        figures[option] = [figure_of(amount, scale)]
    return [figures[option] for option in options]


def _candidate(asked: Example, reading: Reading, outline: Outline | None) -> Candidate:
    """Return a reading as a calculation over the user's figures, with any reason to doubt it."""
    amounts = {option: _amount(option, asked) for option in reading.options if option.place is None}
    # A description is computed as it is written.
    operands = _operands(reading.options, amounts, facts_of(asked.table), converts=outline is None)
    if outline:
        result = outline.filled([figure for (figure,) in operands])
    else:
        try:
            result = _calculation(reading.program, operands, _in_one_unit)
        except QuestionError as error:
            as_written = _calculation(reading.program, operands, calculation.operation)
            return Candidate(as_written, reading.probability, method="whole_page", notes=(), doubt=_as_clause(error))
    return checked(asked, result, reading.probability, method="whole_page", amounts=list(amounts.values()))


def _as_clause(error: QuestionError) -> str:
    """Return an error's first sentence, to stand inside another."""
    sentence, _, _ = str(error).partition(".")
    return sentence[0].lower() + sentence[1:]


def _calculation(program: Program, operands: Sequence[Sequence[Calculation]], operation: Operation) -> Calculation:
    """Return a program as a calculation with units, given the figures of each option that it points at."""
    pointed_at = iter(operands)
    results: list[Calculation] = []

    def operand(word: str) -> Calculation:
        if word.startswith("#"):
            return results[int(word[1:])]
        return calculation.number(CONSTANTS[word]) if word in CONSTANTS else next(pointed_at)[0]

    for step in program.steps:
        if step.reads_row:
            results.append(calculation.aggregate(step.op.removeprefix("table_"), next(pointed_at)))
        else:
            results.append(operation(step.op, operand(step.a), operand(step.b)))
    return results[-1]


def _in_one_unit(op: str, a: Calculation, b: Calculation) -> Calculation:
    """Return an operation on figures in one unit. Growth is over the size of the old value."""
    if "number" in (a.op, b.op):
        return calculation.operation(op, a, b)
    if op == "divide" and a.op == "subtract" and a.parts[1] == b and not b.parts:
        return calculation.growth(*a.parts)
    if op == "divide":
        return calculation.quotient(a, b)
    if op in ("add", "subtract", "greater"):
        return calculation.operation(op, *calculation.in_one_unit((a, b)))
    return calculation.operation(op, a, b)
