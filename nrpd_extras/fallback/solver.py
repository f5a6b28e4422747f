"""The rule first, then a model if nothing speaks against its reading, and otherwise a refusal."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from nrpd_extras.fallback.candidate import Candidate, Reader
from nrpd_extras.interface import Solution
from nrpd_extras.rule.offers import pinned_name
from nrpd_extras.rule.selection import Selector
from nrpd_extras.rule.solver import MAX_QUESTION, RuleSolver, solution_of
from nrpd_utils.core.errors import DescriptionError, ProgramError, QuestionError
from nrpd_utils.core.example import Example
from nrpd_utils.core.program import Answer
from nrpd_utils.core.table import Table
from nrpd_utils.tables.facts import facts_of
from nrpd_utils.tables.hidden import check_readings

Refusal = QuestionError | DescriptionError


@dataclass(frozen=True)
class RuleFirst:
    reader: Reader
    rule: RuleSolver = field(default_factory=RuleSolver)
    prose: tuple[str, ...] = ()

    def solve(self, question: str, table: Table, description: str | None = None, *, guess: bool = False) -> Solution:
        try:
            return self.rule.solve(question, table, description)
        except (QuestionError, DescriptionError) as refusal:
            if max(len(question), len(description or "")) > MAX_QUESTION or not facts_of(table).rows:
                raise
            asked = Example("", question, table, description=description or "", prose=self.prose)
            found = self._by_model(asked, refusal, guess)
            check_readings(table, partial(self._value, asked, refusal, guess))
            return found

    def _value(self, asked: Example, refusal: Refusal, guess: bool, table: Table) -> Answer:
        """Return the model's value on one reading of a table. A refusal confirms no value, so it gives NaN."""
        try:
            return self._by_model(replace(asked, table=table), refusal, guess).program.execute(table)
        except (QuestionError, DescriptionError):
            return math.nan

    def _by_model(self, asked: Example, refusal: Refusal, guess: bool) -> Solution:
        found = [each for each in self.reader.candidates(asked, refusal) if _runs(each, asked.table)]
        if not found:
            raise refusal
        best = found[0]
        if best.doubt and not guess:
            cause = f"{refusal} The model does not answer either, since {best.doubt}."
            raise type(refusal)(cause + self._offers(asked, found)) from refusal
        solution = solution_of(best.result, Selector(facts_of(asked.table)))
        return replace(solution, confidence=best.confidence, method=best.method, notes=best.notes)

    def _offers(self, asked: Example, found: Sequence[Candidate]) -> str:
        """Return a sentence with up to three readings that the rule would answer as descriptions."""
        offers = []
        for candidate in found:
            offer = candidate.result.written(partial(pinned_name, facts_of(asked.table)), most=99)
            with suppress(QuestionError, DescriptionError):
                self.rule.solve(asked.question, asked.table, offer)
                offers.append(f"`{offer}` ({candidate.confidence:.0%})")
        return f" Its best readings, to check and give as the description: {'; '.join(offers[:3])}." if offers else ""


def _runs(candidate: Candidate, table: Table) -> bool:
    try:
        candidate.result.program().execute(table)
    except ProgramError:
        return False
    return True
