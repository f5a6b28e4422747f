"""Asking with the whole-page model: the rule first, then the model if it is sure, and otherwise a refusal."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from nrpd_utils.core.errors import DescriptionError, ProgramError, QuestionError
from nrpd_utils.core.example import Example
from nrpd_utils.core.program import CONSTANTS
from nrpd_utils.core.table import Table
from nrpd_utils.solvers.interface import Solution
from nrpd_utils.solvers.rule import calculation
from nrpd_utils.solvers.rule.calculation import Calculation
from nrpd_utils.solvers.rule.selection import Selector
from nrpd_utils.solvers.rule.solver import MAX_QUESTION, RuleSolver, pinned_name, solution_of
from nrpd_utils.solvers.whole_page.doubts import doubts
from nrpd_utils.solvers.whole_page.model import Reading, WholePage
from nrpd_utils.solvers.whole_page.page import SENTENCE
from nrpd_utils.tables.facts import Facts, facts_of

SURE = 0.7  # docs/asking.md says how it was chosen.
MOST_ROWS, MOST_COLUMNS = 100, 30  # Of a larger table, the model would see too small a part.
FROM_MODEL = "The rule could not read this question, so a model did: check the working."


def as_calculation(reading: Reading, facts: Facts, as_written: bool) -> Calculation:
    """A reading over the table's facts, with units. Unless `as_written`, growth is over the old value's size."""
    options, results = iter(reading.options), list[Calculation]()

    def operand(word: str) -> Calculation:
        if word.startswith("#"):
            return results[int(word[1:])]
        if word in CONSTANTS or (place := next(options).place) is None:
            return calculation.number(CONSTANTS.get(word, word))
        if (fact := facts.fact(*place)).number is None:
            raise QuestionError("A cell has no plain number.")
        return calculation.cell(fact)

    for step in reading.program.steps:
        if step.reads_row:
            row = facts.at([(next(options).place or (0, 0))[0]], facts.columns)
            results.append(calculation.aggregate(step.op.removeprefix("table_"), list(map(calculation.cell, row))))
            continue
        a, b = operand(step.a), operand(step.b)
        if step.op == "divide" and a.op == "subtract" and a.parts[1] == b and b.fact and not as_written:
            results.append(calculation.growth(*a.parts))
        elif step.op in ("add", "subtract", "greater") and a.fact and b.fact and not as_written:
            results.append(calculation.operation(step.op, *calculation.in_one_unit((a, b))))
        elif step.op == "divide" and a.fact and b.fact and not as_written:
            results.append(calculation.quotient(a, b))
        else:
            results.append(calculation.operation(step.op, a, b))
    return results[-1]


@dataclass(frozen=True)
class WholePageSolver:
    model: WholePage
    rule: RuleSolver = field(default_factory=RuleSolver)
    prose: tuple[str, ...] = ()
    sure: float = SURE

    def solve(self, question: str, table: Table, description: str | None = None, *, guess: bool = False) -> Solution:
        try:
            return self.rule.solve(question, table, description)
        except (QuestionError, DescriptionError) as refusal:
            too_large = len(table.rows) > MOST_ROWS + 1 or len(table.columns) > MOST_COLUMNS
            if too_large or max(len(question), len(description or "")) > MAX_QUESTION or not facts_of(table).rows:
                raise
            return self._by_model(
                Example("", question, table, description=description or "", prose=self.prose), refusal, guess
            )

    def _by_model(self, asked: Example, refusal: QuestionError | DescriptionError, guess: bool) -> Solution:
        facts, found = facts_of(asked.table), []
        for reading in self.model.readings(self.model.encode([asked], False))[0]:
            with suppress(QuestionError, ProgramError):
                result = as_calculation(reading, facts, bool(asked.description))
                result.program().execute(asked.table)
                found.append((reading, result))
        if not found:
            raise refusal
        reading, result = found[0]
        why = next(doubts(asked, reading, result), "") if reading.probability >= self.sure else "it is not sure"
        if guess or not why:
            texts = [option.pointer.operand for option in reading.options if option.source == SENTENCE]
            notes = (FROM_MODEL, *([f"From the text: {', '.join(dict.fromkeys(texts))}."] if texts else []))
            solution = solution_of(result, Selector(facts))
            return replace(solution, confidence=reading.probability, method="whole_page", notes=notes)
        offers = []
        for reading, result in found:
            with suppress(QuestionError, DescriptionError):  # Only what would be answered is offered.
                self.rule.solve(asked.question, asked.table, offer := result.written(partial(pinned_name, facts), 99))
                offers.append(f"`{offer}` ({reading.probability:.0%})")
        readings = (
            f" Its best readings, to check and give as the description: {'; '.join(offers[:3])}." if offers else ""
        )
        raise type(refusal)(f"{refusal} The model does not answer either, since {why}.{readings}") from refusal
