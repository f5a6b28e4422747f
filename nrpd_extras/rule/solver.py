"""The rule as a solver: from a question to a solution, or to a refusal that says what was understood."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice

from nrpd_extras.interface import Glossary, Proposer, Solution
from nrpd_extras.rule.calculation import Calculation, cell, growth
from nrpd_extras.rule.cues import LISTS, cue, says
from nrpd_extras.rule.described import Described
from nrpd_extras.rule.plain.answer import answer
from nrpd_extras.rule.plain.reading import NotPlain
from nrpd_extras.rule.question import Question
from nrpd_extras.rule.recognition import recognise
from nrpd_extras.rule.selection import Selector
from nrpd_utils.core.errors import DescriptionError, NrpdError, ProgramError, QuestionError
from nrpd_utils.core.table import Table
from nrpd_utils.paper.generation.glossary import GLOSSARY
from nrpd_utils.tables.covering import within
from nrpd_utils.tables.facts import COLUMNS, ROWS, Fact, Facts, facts_of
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
            if (
                self.proposer
                and isinstance(error, NotPlain)
                and (found := self._proposed(question, facts, self.proposer))
            ):
                return found
            raise type(error)(f"{error}{'' if guess else self._advice(question, facts, bool(description))}") from error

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

    def _proposed(self, question: str, facts: Facts, proposer: Proposer) -> Solution | None:
        proposals = proposer(question, with_names_as_rows(facts))
        for description, chance in sorted(proposals.items(), key=lambda proposal: -proposal[1]):
            with suppress(QuestionError, DescriptionError):
                found = self._described(question, facts, description, False)
                notes = (*found.notes, PROPOSED)
                return replace(found, confidence=chance * found.confidence, method="proposer and rule", notes=notes)
        return None

    def _advice(self, question: str, facts: Facts, is_described: bool) -> str:
        """What was understood of a refused question, and up to three descriptions that would be answered."""
        try:
            selector = Selector(facts, guess=True)
            asked = recognise(question, selector)
        except NrpdError:
            return ""
        understood = [
            mention.labels[0] if len(mention.labels) == 1 and mention.dimension >= 0 else mention.text
            for mention in asked.mentions_in(asked.text).values()
        ]
        understood += map(str, asked.periods_in(asked.text))
        offers = []
        for description in islice(_offers(asked, selector), 6 if asked.mentions_in(asked.text) else 0):
            with suppress(NrpdError):
                self._described(question, facts, description, False).program.execute(facts.table)
                offers.append(description)
        advice = f" Understood: {listed(understood)}." if understood else ""
        if offers:
            return (
                f"{advice} Descriptions to try: {'; '.join(f'`{offer}`' for offer in list(dict.fromkeys(offers))[:3])}."
            )
        return advice if is_described else f'{advice} Give a description, such as "(rent - rent) / rent".'


def described_calculation(question: str, description: str, selector: Selector) -> Calculation:
    """Return a description's calculation, over the cells that the question asks about."""
    reading = Described(question, description, selector)
    if not selector.guess:
        _check_kind(reading.question)
    return reading.answer()


def with_names_as_rows(facts: Facts) -> Table:
    """Return the table as a proposer expects it, turned if its periods run down."""
    runs_down = facts.period_at[ROWS] and not facts.period_at[COLUMNS]
    return facts.table.transposed() if runs_down else facts.table


def _check_kind(question: Question) -> None:
    for name, need in (("counts", "a count"), ("searches", "a search for a name")):
        if found := cue(f"{{{name}}}").search(question.text):
            raise QuestionError(f"The question needs {need} ({found[0]!r}), and programs only do arithmetic.")


def pinned_name(facts: Facts, fact: Fact) -> str:
    """A cell as a description names it and no other: `rent[2023]`."""
    table, (row, column) = facts.table, fact.place
    keys = [table.rows[row][c] for c in range(1, len(table.rows[0])) if c not in facts.columns]
    name = table.name(row) if table.name(row).replace(" ", "").isalnum() else f'"{table.name(row)}"'
    return name + "".join(f"[{pin}]" for pin in (*keys, table.rows[0][column]) if pin)


def _offers(asked: Question, selector: Selector) -> Iterator[str]:
    """Descriptions with every cell pinned, of the calculations nearest to what was understood."""
    items, periods = asked.alternatives(asked.text), asked.periods_in(asked.text)
    pinned = partial(pinned_name, selector.facts)
    series = []
    for item in items[:2]:
        facts = [fact for fact in selector.matching(asked.selection(item))[:2000] if fact.number]
        series.append(
            sorted(
                facts,
                key=lambda f: (any(within(selector.facts, [f], p) for p in periods), f.period or ()),
                reverse=True,
            )
        )
    if len(series) == 2 and all(series):
        yield from (f"{pinned(series[0][0])} {sign} {pinned(series[1][0])}" for sign in "/-+")
    for fact in series[0][:6]:
        before = [
            f for f in series[0] if f.labels == fact.labels and f.period and fact.period and f.period < fact.period
        ]
        if before and says("{move}|{differ}", asked.text):
            result = growth(cell(fact), cell(before[0]))
            yield (result if says("{grow}|percent", asked.text) else result.parts[0]).written(pinned)
        else:
            yield pinned(fact)


def solution_of(result: Calculation, selector: Selector) -> Solution:
    table, facts = selector.facts.table, list(result.facts())
    runs_down = len({fact.place[1] for fact in facts}) == 1 and bool(selector.facts.period_at[ROWS]) and len(facts) > 0

    def header(fact: Fact) -> str:
        return (
            table.rows[0][fact.place[1]]
            if runs_down or (selector.facts.period_at[ROWS] and not any(fact.labels[:-1]))
            else table.name(fact.place[0])
        )

    return Solution(
        result.program(),
        selector.certainty,
        "rule",
        tuple(dict.fromkeys(fact.place for fact in facts)),
        result.described(header),
        tuple(selector.notes),
        result.unit,
        result.written(selector.name),
    )
