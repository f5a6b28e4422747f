"""The value of a phrase: that of every form which fits it, if they agree."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from nrpd_extras.rule.calculation import Calculation
from nrpd_extras.rule.forms import NO_PAIR, Mismatch, NotPlain, Parse, parses
from nrpd_extras.rule.phrase import Phrase
from nrpd_extras.rule.question import Question, items_of
from nrpd_extras.rule.selection import Selector
from nrpd_utils.tables.facts import Facts
from nrpd_utils.tables.periods import Period
from nrpd_utils.tables.words import stems

GRAINS = {"yearly": 12, "quarterly": 3, "monthly": 1, "weekly": 0, "daily": 0}  # In months.
GRAIN_NOUNS = {"yearly": "year", "quarterly": "quarter", "monthly": "month", "weekly": "week", "daily": "day"}


@dataclass
class Reading:
    """One reading of a question. Each form hands its operands back to `value`."""

    question: Question
    operations: Mapping[str, Callable[["Reading", Parse], Calculation]]  # For each form.
    figure: Callable[["Reading", Phrase], Calculation]  # For a phrase that has no form.
    terms: Mapping[str, str]
    own_terms: Mapping[str, str]
    forms_used: set[str] = field(default_factory=set)

    @property
    def selector(self) -> Selector:
        return self.question.selector

    @property
    def facts(self) -> Facts:
        return self.question.facts

    def value(self, phrase: Phrase) -> Calculation:
        """Return a phrase's calculation. It is refused if two parses give different values."""
        results = []
        mismatches = []
        for parse in parses(phrase):
            try:
                results.append(self._computed(parse))
            except Mismatch as mismatch:
                mismatches.append(mismatch)
        if not results:
            if mismatches and phrase.has("OPERATOR"):
                raise min(mismatches, key=lambda mismatch: str(mismatch) == NO_PAIR)
            return self.figure(self, phrase)
        first, *others = results
        for other in others:
            if not math.isclose(first.value, other.value):
                one, another = (each.written(self.selector.name) for each in (first, other))
                raise NotPlain(f"The question can be read as {one} or as {another}.")
        return first

    def _computed(self, parse: Parse) -> Calculation:
        """Return a parse's calculation. One that does not fit leaves no note behind."""
        selector = self.selector
        before = dict(selector.notes), dict(selector.certainties), set(self.forms_used)
        try:
            self.forms_used.add(parse.form)
            return self.operations[parse.form](self, parse)
        except Mismatch:
            selector.notes, selector.certainties, self.forms_used = before
            raise

    def during(self, phrase: Phrase, period: Period) -> Calculation:
        """Return a phrase's calculation in one period, whichever it names itself."""
        return self.value(Phrase.of(phrase.without("TIME"), period))

    def periods(self, phrase: Phrase) -> list[Period]:
        """Return the periods that the table has for what a phrase names."""
        return self.selector.periods_of(self.question.selection(items_of(phrase)[0]))

    def pair(self, first: Phrase, second: Phrase) -> tuple[Calculation, Calculation]:
        """Return the calculations of two operands. With no period named, both are for a budget's only year."""
        only = {found[0] for side in (first, second) if len(found := self.periods(side)) == 1}
        if len(only) == 1 and len(self.facts.periods) > 1 and not first.periods and not second.periods:
            return self.during(first, min(only)), self.during(second, min(only))
        return self.value(first), self.value(second)

    def named_dimensions(self, phrase: Phrase) -> list[int]:
        """Return the dimensions that a phrase calls by their heading, as in `any region`, and names no label of."""
        asked = set(stems(" ".join(phrase.words)))
        fixed = {mention.dimension for mention in phrase.mentions}
        in_notes = set(stems(" ".join(self.facts.table.notes)))
        named = []
        for number, dimension in enumerate(self.facts.dimensions):
            heading = dimension.heading_stems - (in_notes - set(stems(dimension.heading)))
            if number not in fixed and len(dimension.places) > 1 and asked & heading:
                named.append(number)
        return named


def check_periods_are_shared(phrase: Phrase) -> None:
    """Raise a Mismatch for `A in 2022 and B in 2023`, where each period goes with a label of its own."""
    if len(phrase.periods) > 1 and len(items_of(phrase)) > 1 and phrase.has("PERIOD WORD* LABEL ANY* PERIOD"):
        raise Mismatch("It is not plain which period goes with which name.")
