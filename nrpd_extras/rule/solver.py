"""The rule as a solver: from a question to a solution, or to a refusal that says what was understood."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice

from nrpd_extras.interface import Glossary, Proposer, Solution
from nrpd_extras.rule.calculation import Calculation, cell, growth
from nrpd_extras.rule.cues import LISTS, cue, says
from nrpd_extras.rule.described.answer import calculation_of
from nrpd_extras.rule.described.reading import read_described
from nrpd_extras.rule.plain.answer import answer
from nrpd_extras.rule.plain.reading import NotPlain
from nrpd_extras.rule.question import Question
from nrpd_extras.rule.recognition import recognise
from nrpd_extras.rule.selection import Selector, columns_of
from nrpd_utils.core.errors import DescriptionError, NrpdError, ProgramError, QuestionError
from nrpd_utils.core.table import Table
from nrpd_utils.paper.generation.glossary import GLOSSARY
from nrpd_utils.tables.covering import within
from nrpd_utils.tables.dimensions import COLUMNS, ROWS
from nrpd_utils.tables.facts import Fact, Facts, facts_of
from nrpd_utils.tables.hidden import check_readings
from nrpd_utils.tables.words import listed

MAX_QUESTION = 1000
PROPOSED = "The description was proposed by a model: check it."


@dataclass(frozen=True)
class RuleSolver:
    """Answers from a table's facts. A `proposer` is asked for a description where the question is not plain."""

    glossary: Glossary = field(default_factory=dict)
    proposer: Proposer | None = None
    may_be_term: Callable[[str], bool] | None = None  # See `Selector`.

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
            return self._plain(question, facts, guess)
        except ProgramError as error:
            raise QuestionError(f"The calculation has no answer: {error}") from error
        except QuestionError as error:
            if isinstance(error, NotPlain) and (proposed := self._proposed(question, facts)):
                return proposed
            advice = "" if guess else self._advice(question, facts, is_described=bool(description))
            raise type(error)(f"{error}{advice}") from error

    def _described(self, question: str, facts: Facts, description: str, guess: bool) -> Solution:
        selector = Selector(facts, guess)
        return solution_of(described_calculation(question, description, selector), selector)

    def _plain(self, question: str, facts: Facts, guess: bool) -> Solution:
        """A label that is literally named wins, even `Change in cash`. Failing that, `change` is an operation."""
        terms, errors = {**GLOSSARY, **LISTS["terms"], **self.glossary}, []
        for is_literal in (True, False):
            selector = Selector(facts, as_amounts=True, may_be_term=self.may_be_term)
            try:
                asked = recognise(question, selector, terms, self.glossary, is_literal)
                _check_kind(asked)
                result = answer(asked, terms, self.glossary)
            except QuestionError as error:
                errors.append(error)
                continue
            is_printed_rate = any(fact.role == "derived" and fact.unit.kind == "%" for fact in result.facts())
            if not (
                is_literal
                and is_printed_rate
                and not says("percent\\w*|{grow}|share|rate", question.lower())
                and "%" not in question
            ):
                return solution_of(result, selector)
        raise (
            min(reversed(errors), key=lambda error: isinstance(error, NotPlain))
            if errors
            else NotPlain("It is not plain whether the printed percentage is meant.")
        )

    def _proposed(self, question: str, facts: Facts) -> Solution | None:
        """Return the solution for the likeliest proposed description that is answered, if there is any."""
        if not self.proposer:
            return None
        chances = self.proposer(question, with_names_as_rows(facts))
        for description in sorted(chances, key=lambda description: -chances[description]):
            with suppress(QuestionError, DescriptionError):
                found = self._described(question, facts, description, guess=False)
                confidence = chances[description] * found.confidence
                return replace(found, confidence=confidence, method="proposer and rule", notes=(*found.notes, PROPOSED))
        return None

    def _advice(self, question: str, facts: Facts, is_described: bool) -> str:
        """Return what was understood of a refused question, and up to three descriptions that would be answered."""
        try:
            asked = recognise(question, Selector(facts, guess=True))
        except NrpdError:
            return ""
        understood = _understood(asked)
        advice = f" Understood: {listed(understood)}." if understood else ""
        offers = [offer for offer in islice(_offers(asked), 6) if self._is_answered(question, facts, offer)]
        if offers:
            quoted = [f"`{offer}`" for offer in dict.fromkeys(offers)]
            return f"{advice} Descriptions to try: {'; '.join(quoted[:3])}."
        if is_described:
            return advice
        return f'{advice} Give a description, such as "(rent - rent) / rent".'

    def _is_answered(self, question: str, facts: Facts, description: str) -> bool:
        try:
            self._described(question, facts, description, guess=False).program.execute(facts.table)
        except NrpdError:
            return False
        return True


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
    for name, need in (("counts", "a count"), ("searches", "a search for a name")):
        if found := cue(f"{{{name}}}").search(question.text):
            raise QuestionError(f"The question needs {need} ({found[0]!r}), and programs only do arithmetic.")


def pinned_name(facts: Facts, fact: Fact) -> str:
    """Return the name by which a description picks this cell and no other: `rent[2023]`."""
    table = facts.table
    row, column = fact.place
    name = table.name(row)
    if not name.replace(" ", "").isalnum():
        name = f'"{name}"'
    key_columns = [other for other in range(1, len(table.rows[0])) if other not in facts.columns]
    pins = [table.rows[row][key] for key in key_columns]
    pins.append(table.rows[0][column])
    return name + "".join(f"[{pin}]" for pin in pins if pin)


def _understood(asked: Question) -> list[str]:
    """Return the labels and the periods that were recognised in a question."""
    understood = []
    for mention in asked.mentions_in(asked.text).values():
        names_one_label = len(mention.labels) == 1 and mention.dimension >= 0
        understood.append(mention.labels[0] if names_one_label else mention.text)
    return understood + [str(period) for period in asked.periods_in(asked.text)]


def _offers(asked: Question) -> Iterator[str]:
    """Yield descriptions with every cell pinned, of the calculations that are nearest to what was understood."""
    if not asked.mentions_in(asked.text):
        return
    items = asked.alternatives(asked.text)
    first = _likeliest_facts(asked, items[0])
    second = _likeliest_facts(asked, items[1]) if len(items) > 1 else []
    if first and second:
        for sign in "/-+":
            yield f"{pinned_name(asked.facts, first[0])} {sign} {pinned_name(asked.facts, second[0])}"
    for fact in first[:6]:
        yield _offer_for(asked, fact, first)


def _likeliest_facts(asked: Question, item: str) -> list[Fact]:
    """Return the figures for one item of a question: first those of a period that it names, and the newest first."""
    periods = asked.periods_in(asked.text)

    def is_in_named_period(fact: Fact) -> bool:
        return any(within(asked.facts, [fact], period) for period in periods)

    facts = [fact for fact in asked.selector.matching(asked.selection(item))[:2000] if fact.number]
    return sorted(facts, key=lambda fact: (is_in_named_period(fact), fact.period or ()), reverse=True)


def _offer_for(asked: Question, fact: Fact, others: list[Fact]) -> str:
    """Return a description of a fact's change, if the question asks for one, and otherwise of the fact itself."""
    pinned = partial(pinned_name, asked.facts)
    earlier = [other for other in others if _is_earlier_figure(other, fact)]
    if not earlier or not says("{move}|{differ}", asked.text):
        return pinned(fact)
    rate = growth(cell(fact), cell(earlier[0]))
    change, _ = rate.parts
    wanted = rate if says("{grow}|percent", asked.text) else change
    return wanted.written(pinned)


def _is_earlier_figure(other: Fact, fact: Fact) -> bool:
    """Return whether `other` is the same item as `fact` in an earlier period."""
    if not other.period or not fact.period:
        return False
    return other.labels == fact.labels and other.period < fact.period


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
