"""One reading of a question that has no description."""

import re
from collections.abc import Callable, Mapping, Sequence

from nrpd_extras.rule.calculation import Calculation
from nrpd_extras.rule.cues import cue, says, take, without
from nrpd_extras.rule.question import TERM, Question
from nrpd_utils.core.errors import QuestionError
from nrpd_utils.tables.periods import Period
from nrpd_utils.tables.words import listed, stems

GRAINS = {"yearly": 12, "quarterly": 3, "monthly": 1, "weekly": 0, "daily": 0}
Rule = Callable[["Reading", str], Calculation | None]  # None if the stretch does not ask for it.


class NotPlain(QuestionError):
    """A question that needs a description, from the user or from a proposer."""


class UnknownWords(NotPlain):
    """One that may have a term which a trained model knows."""


class Reading:
    """What the rules share. Each hands the rest of its stretch back to `value`, which takes the first that applies."""

    def __init__(
        self, question: Question, rules: Sequence[Rule], terms: Mapping[str, str], own_terms: Mapping[str, str]
    ) -> None:
        self.question, self.selector, self.facts = question, question.selector, question.facts
        self.rules, self.terms, self.own_terms = rules, terms, own_terms
        text = question.text
        self.wants_percent = says("{share}", text)
        self.points, text = take("{points}", text)
        self.selector.wants_actual = says("{acting}|{move}|{share}|{aggregate}|{more}|{less}|per", text)
        # A growth rate is over the size of the older value, whether or not the question says so.
        text = without(r", (?:measured |taken )?(?:against|relative to|using) the (?:size|absolute|magnitude).*", text)
        defined = (
            r"(?:\(|, (?:i e|defined as|meaning|that is)) (@[^()]*?(?:{minus}|{per}"
            r"|plus|over|as a {share} of) [^()]*@)(?: \)| ,|$)"
        )
        if found := cue(defined).search(text):  # A term gives way to the definition that comes with it.
            before = text[: found.start()].split()
            marks = [mark for mark, mention in question.mentions_in(text).items() if mention.dimension == TERM]
            while (
                before
                and (question.unknown(before[-1]) or before[-1] in ("rate", "margin"))
                and not cue("{move}|{aggregate}").fullmatch(before[-1])
            ):
                before.pop()
            text = " ".join([*(word for word in before if word not in marks[:1]), found[1], text[found.end() :]])
        for found in cue("(@) (@)").finditer(text):  # In `dividend payout ratio`, the first word is part of the term.
            first, second = (question.mention(mark) for mark in found.groups())
            if second.dimension == TERM and first.said <= set(stems(self.terms[second.labels[0]])):
                text = text.replace(found[0], found[2])
        self.text = " ".join(re.sub("[()]", " ", text).split())

    def value(self, text: str) -> Calculation:
        text = " ".join(text.split())
        return next(result for rule in self.rules if (result := rule(self, text)))

    def during(self, text: str, period: Period) -> Calculation:
        return self.value(f"{without('{time}', text)} {self.question.mark(period)}")

    def check(self, text: str) -> None:
        if unknown := self.question.unknown(text):
            raise UnknownWords(f"Nothing in the table or the glossary explains {listed(unknown)}.")

    def periods(self, text: str) -> list[Period]:
        """The periods that the table has for what a stretch names."""
        text = self.question.alternatives(text)[0]
        return self.selector.periods_of(self.question.selection(text))

    def in_one_period(self, *sides: str) -> list[str]:
        """If the question names no period, and one side has only one, such as a budget's year, both are for that."""
        only = [found[0] for side in sides if len(found := self.periods(side)) == 1]
        is_open = len(set(only)) == 1 and len(self.facts.periods) > 1 and not says("#", " ".join(sides))
        return [f"{side} {self.question.mark(only[0])}" if is_open else side for side in sides]


def named_dimensions(question: Question, text: str) -> list[int]:
    """The dimensions that a stretch calls by their heading, as in `any region`, and names no label of."""
    asked, fixed = set(stems(without("@|#", text))), {m.dimension for m in question.mentions_in(text).values()}
    units = set(stems(" ".join(question.facts.table.notes)))
    return [
        number
        for number, dimension in enumerate(question.facts.dimensions)
        if number not in fixed
        and len(dimension.places) > 1
        and asked & dimension.heading_stems - (units - set(stems(dimension.heading)))
    ][:1]
