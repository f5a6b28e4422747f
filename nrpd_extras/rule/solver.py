"""The rule as a solver: from a question to a solution, or to a refusal that says why."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from nrpd_extras.interface import Glossary, Solution
from nrpd_extras.rule.calculation import Calculation
from nrpd_extras.rule.described.answer import calculation_of
from nrpd_extras.rule.described.reading import read_described
from nrpd_extras.rule.forms import NotPlain
from nrpd_extras.rule.offers import offers_for
from nrpd_extras.rule.phrase import LISTS, Phrase
from nrpd_extras.rule.plain.answer import answer, reading_of
from nrpd_extras.rule.question import Question
from nrpd_extras.rule.scanning import scan
from nrpd_extras.rule.selection import Selector, columns_of
from nrpd_extras.rule.suggestions import suggestions
from nrpd_utils.core.errors import ProgramError, QuestionError
from nrpd_utils.core.table import Table
from nrpd_utils.paper.generation.glossary import GLOSSARY
from nrpd_utils.tables.dimensions import COLUMNS, ROWS
from nrpd_utils.tables.facts import Fact, Facts, facts_of
from nrpd_utils.tables.hidden import check_readings

MAX_QUESTION = 1000
PROPOSED = "The description was proposed by a model: check it."
OTHER_WAYS = 'For any other calculation, give a spreadsheet formula, as in --description "=B2-C2", or use --proposer.'


@dataclass(frozen=True)
class RuleSolver:
    """Answers from a table's facts, by a description or else by the forms of plain questions."""

    glossary: Glossary = field(default_factory=dict)

    @property
    def terms(self) -> Mapping[str, str]:
        """Return the built-in terms and the user's, each with its description."""
        return {**GLOSSARY, **LISTS["terms"], **self.glossary}

    def solve(self, question: str, table: Table, description: str | None = None, *, guess: bool = False) -> Solution:
        """Return the solution, or raise an NrpdError that says why the question is refused. See `Solver`."""
        check_readings(table, lambda each: self._solve(question, each, description, guess).program.execute(each))
        return self._solve(question, table, description, guess)

    def _solve(self, question: str, table: Table, description: str | None, guess: bool) -> Solution:
        if len(question) > MAX_QUESTION:
            raise QuestionError(f"The question has {len(question):,} characters, and the limit is {MAX_QUESTION:,}.")
        facts = facts_of(table)
        if not facts.rows:
            raise QuestionError("The table has no figures.")
        try:
            if description:
                return self._described(question, facts, description, guess)
            return self._plain(question, facts)
        except ProgramError as error:
            raise QuestionError(f"The calculation has no answer: {error}") from error
        except QuestionError as error:
            advice = "" if guess else self._advice(question, facts)
            raise type(error)(f"{error}{advice}") from error

    def _described(self, question: str, facts: Facts, description: str, guess: bool) -> Solution:
        selector = Selector(facts, guess)
        return solution_of(described_calculation(question, description, selector), selector)

    def _plain(self, question: str, facts: Facts) -> Solution:
        """Return a plain question's solution.

        A label that is literally named wins, even `Change in cash`. A printed growth rate does not, as it is rounded.
        """
        try:
            literal = self._read(question, facts, is_literal=True)
        except QuestionError as as_label:
            try:
                return self._read(question, facts, is_literal=False)
            except NotPlain:
                if isinstance(as_label, NotPlain):
                    raise
                raise as_label from None
        cells = [facts.fact(*place) for place in literal.places[:2]]
        if not any(cell.role == "derived" and cell.unit.kind == "%" for cell in cells):
            return literal
        try:
            return self._read(question, facts, is_literal=False)
        except QuestionError:
            if Phrase.of_text(question).has("percent|GROW|share|rate"):
                return literal
            raise

    def _read(self, asked: str, facts: Facts, is_literal: bool) -> Solution:
        selector = Selector(facts, as_amounts=True)
        question = scan(asked, selector, self.terms, self.glossary, is_literal)
        _check_kind(question)
        return solution_of(answer(reading_of(question, self.terms, self.glossary)), selector)

    def _advice(self, question: str, facts: Facts) -> str:
        """Return what to try for a refused question: descriptions that fit the table, each with its value."""
        offers = offers_for(suggestions(question, facts, self.terms, self.glossary), facts)
        return f" Descriptions to try: {'; '.join(offers)}. {OTHER_WAYS}" if offers else f" {OTHER_WAYS}"


def described_calculation(question: str, description: str, selector: Selector) -> Calculation:
    """Return a description's calculation, over the cells that the question asks about."""
    reading = read_described(question, description, selector)
    if not selector.guess:
        _check_kind(reading.question)
    return calculation_of(reading)


def with_names_as_rows(facts: Facts) -> Table:
    """Return the table as a proposer expects it, turned if its periods run down."""
    runs_down = facts.period_at[ROWS] and not facts.period_at[COLUMNS]
    return facts.table.transposed() if runs_down else facts.table


def _check_kind(question: Question) -> None:
    """Refuse a question that asks to count rows or to find a name."""
    if found := question.phrase.without("COUNTED MORE|LESS").find("COUNTING"):
        raise QuestionError(f"The question needs a count ({str(found.phrase)!r}), and programs only do arithmetic.")
    if question.phrase.starts_with("in|for|during|at? SEARCHING"):
        raise QuestionError("The question needs a search for a name, and programs only do arithmetic.")


def solution_of(result: Calculation, selector: Selector) -> Solution:
    """Return a calculation as a solution, with the certainty and the notes that the selector has gathered."""
    table = selector.facts.table
    facts = list(result.facts())
    rows_are_periods = bool(selector.facts.period_at[ROWS])
    reads_one_column = len(columns_of(facts)) == 1

    def header(fact: Fact) -> str:
        row, column = fact.place
        row_has_label = any(fact.labels[:-1])
        if rows_are_periods and (reads_one_column or not row_has_label):
            return table.rows[0][column]
        return table.name(row)

    return Solution(
        program=result.program(),
        confidence=selector.certainty,
        method="rule",
        places=tuple(dict.fromkeys(fact.place for fact in facts)),
        description=result.described(header),
        notes=tuple(selector.notes),
        unit=result.unit,
        working=result.written(selector.name),
    )
