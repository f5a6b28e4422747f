"""The calculation that a question asks for when it comes with no description.

Each rule takes its own words out of the question, and hands the rest on: a change is of a figure in two periods, an
average of one in several, a share of two figures. A word that is left over at the end is a refusal.
"""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from itertools import pairwise
from statistics import median_high, median_low

from nrpd_utils.core.errors import DescriptionError, QuestionError
from nrpd_utils.solvers.rule import calculation as calc
from nrpd_utils.solvers.rule.calculation import Calculation
from nrpd_utils.solvers.rule.cues import LISTS, cue, says, take, without
from nrpd_utils.solvers.rule.description import evaluate, parse
from nrpd_utils.solvers.rule.question import TERM, Question
from nrpd_utils.solvers.rule.recognition import names_of
from nrpd_utils.solvers.rule.scopes import (
    GRAINS,
    compared,
    earlier,
    ends,
    named_dimensions,
    part_and_whole,
    split_ratio,
    steps,
)
from nrpd_utils.solvers.rule.selection import Selection, exactly, grouped
from nrpd_utils.tables.facts import Fact, role_of
from nrpd_utils.tables.periods import NUMBERS, Period, count_of, overlap
from nrpd_utils.tables.units import FRACTION, PHYSICAL, POINTS, Unit, unit_in
from nrpd_utils.tables.words import has, listed, stems

_COUNTED = (
    rf"(\d\d?|{'|'.join(NUMBERS)}) (?:fiscal |balance sheet |full )?(years?|quarters?|months?|periods?|dates?|fys?)"
)
_TIME = r"(?:(?:from|between) )?#(?: (?:to|and|vs|versus) #)?"


class NotPlain(QuestionError):
    """A question that needs a description, from the user or from a proposer."""


class Reading:
    """The rules, outermost first. Each returns None if the stretch of the question does not ask for it."""

    def __init__(self, question: Question, terms: Mapping[str, str], own_terms: Mapping[str, str]) -> None:
        self.question, self.selector, self.facts = question, question.selector, question.facts
        self.terms, self.own_terms = terms, own_terms
        self.rules: list[Callable[[str], Calculation | None]] = [
            self.contribution,
            self.compound_growth,
            self.aggregate_of_changes,
            self.comparison,
            self.change,
            self.ratio,
            self.aggregate,
            self.arithmetic,
            self.figure,
        ]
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

    def answer(self) -> Calculation:
        if cue("did|does|do|was|were|is|are|has|have").match(self.text):
            raise NotPlain("A question of yes or no needs its comparison spelt out, as in `rent > rent`.")
        self.selector.wants_unit = self.question.unit or (Unit("time") if "how long" in self.text else None)
        result = self.value(self.text)
        labels = " ".join(result.fact.labels).lower() if result.fact and result.fact.role != "derived" else ""
        if labels and says("by how much", self.text) and not says("{move}|{differ}", labels):
            raise NotPlain("`By how much` asks for a difference, and it is not plain from what.")
        if self.points and result.unit.kind != "%" and any(fact.unit.kind for fact in result.facts()):
            raise NotPlain("The question asks for points, and the figures are no percentages.")
        if (
            result.unit.kind == "%"
            and says("how many(?! times)|number of", self.text)
            and not (self.wants_percent or self.points or self.question.unit)
        ):
            result = self._count(result)
        return self._in_wanted_unit(result)

    def value(self, text: str) -> Calculation:
        text = " ".join(text.split())
        return next(result for rule in self.rules if (result := rule(text)))

    def during(self, text: str, period: Period) -> Calculation:
        return self.value(f"{without('{time}', text)} {self.question.mark(period)}")

    def check(self, text: str) -> None:
        if unknown := self.question.unknown(text):
            raise NotPlain(f"Nothing in the table or the glossary explains {listed(unknown)}.")

    def _in_wanted_unit(self, result: Calculation) -> Calculation:
        wanted, unit = self.question.unit, result.unit
        if not wanted:  # The unit of `how many tonnes` may have gone into a label, such as `Wheat (thousand tonnes)`.
            found = re.search(r"how many (?:more |fewer |less )?(\w+)", self.question.asked.lower())
            counted = unit_in(f"({found[1]})") if found and found[1] in PHYSICAL else None
            is_other = counted and counted.kind == unit.kind and counted.scale != unit.scale
            return calc.converted(result, counted) if counted and is_other else result
        if wanted.is_money and wanted.scale == 1 and result.op == "subtract" and unit.kind in ("", wanted.kind):
            return result  # `in dollars` says that a change is not wanted in percent.
        is_scale = wanted.is_money or not wanted.kind
        if not (unit.kind == wanted.kind or (is_scale and not unit.kind) or (not wanted.kind and unit.kind != "%")):
            raise QuestionError(
                f"The figure is in {unit.symbol or unit.kind or 'no stated unit'}, which cannot be converted."
            )
        if not wanted.kind and unit.symbol:
            wanted = Unit(unit.kind, unit.scale * wanted.scale, f"x {wanted.scale:g} {unit.symbol}")
        if wanted.is_money and not unit.kind and "index" in self.question.context:
            raise QuestionError("The figure is an index, and no amount of money.")
        may_be_scaled = min(wanted.scale, self.facts.title_unit.scale) > 1 or abs(result.value) < wanted.scale / 100
        if unit == Unit() and may_be_scaled:
            raise QuestionError("The table does not say whether its figures are in units, thousands or millions.")
        return calc.converted(result, wanted._replace(kind=wanted.kind or unit.kind))

    # Changes

    def _is_relative(self, text: str) -> tuple[bool, str]:
        """Whether a change is wanted in percent, and the text without the words that say so."""
        relative, text = take("{relative}", text)
        is_absolute = self.points or self.question.unit or says("absolute|dollar|how many|{in_units}", text)
        return bool(relative and not self.points) or bool(says("{grow}", text) and not is_absolute), text

    def _changed(self, new: Calculation, old: Calculation, is_relative: bool) -> Calculation:
        if is_relative and (new.unit.kind != "%" or self.wants_percent or "growth" in self.text):
            return calc.growth(new, old)
        return calc.difference(new, old)

    def change(self, text: str) -> Calculation | None:
        if not says("{move}|{differ}", text):
            return None
        is_relative, text = self._is_relative(text)
        grain = next((months for name, months in GRAINS.items() if cue(f"{{{name}}}").search(text)), 0)
        text = without("{move}|{differ}|percent(?! of)", cue("{against}").sub("on", text))
        text = text if says("{aggregate}", text) else without("{yearly}|{quarterly}|{monthly}", text)
        counted, text = take("{periods_counted}", text)
        periods = self.question.periods_in(text)
        if (
            grain
            and len(periods) == 2
            and abs(periods[0].end - periods[1].end) != grain
            and not says("{aggregate}", text)
        ):
            raise NotPlain("It is not plain whether the whole change is wanted, or its average or compound rate.")
        if grain == 12 and len(periods) == 1 and not self.question.lag:
            self.question.lag = 12
        if says("{down}", self.text):
            self.selector.notes["A change is newer less older, so a fall is negative."] = None
        is_whole = bool(counted or says("over the (?:whole |entire |full )?period|overall", text))
        new, old = ends(self.question, text, self._periods(text), is_whole)
        return self._changed(self.during(text, new), self.during(text, old), is_relative)

    def _periods(self, text: str) -> list[Period]:
        """The periods that the table has for what a stretch names."""
        text = self.question.alternatives(text)[0]
        return self.selector.periods_of(self.question.selection(text))

    def _in_one_period(self, *sides: str) -> list[str]:
        """If the question names no period, and one side has only one, such as a budget's year, both are for that."""
        only = [found[0] for side in sides if len(found := self._periods(side)) == 1]
        is_open = len(set(only)) == 1 and len(self.facts.periods) > 1 and not says("#", " ".join(sides))
        return [f"{side} {self.question.mark(only[0])}" if is_open else side for side in sides]

    def comparison(self, text: str) -> Calculation | None:
        if not (sides := compared(self.question, text)):
            return None
        first, second, nests = sides.first, sides.second, sides.nests
        is_relative = False
        if not nests:
            is_relative = self._is_relative(text)[0] or self._is_relative(first)[0]
            first, second = (without("{relative}|{move}|{differ}", side) for side in (first, second))
        a, b = map(self.value, self._in_one_period(first, second))
        result = self._changed(a, b, is_relative)
        if sides.is_reversed:
            change = calc.difference(b, a)
            return replace(result, parts=(change, result.parts[1])) if result.op == "divide" else change
        return result

    def compound_growth(self, text: str) -> Calculation | None:
        found, text = take("{cagr}", text)
        if not found:
            return None
        counted, text = take("{periods_counted}", without("{relative}|{grow}|{yearly}|rate", text))
        periods = self.question.periods_in(text)
        if counted and len(periods) == 1:
            new, old = periods[0], periods[0].earlier(12 * count_of(counted[1]))
        elif counted and not periods and "the " + counted[0] not in self.text:
            new, old = self.question.latest(12), self.question.latest(12).earlier(12 * count_of(counted[1]))
        elif len(periods) == 1:
            raise NotPlain("A compound rate needs its first and last year, as in `from 2021 to 2024`.")
        else:
            new, old = sorted(ends(self.question, text, self._periods(text), True), reverse=True)
        last, first, months = self.during(text, new), self.during(text, old), new.end - old.end
        if min(last.value, first.value) <= 0 or not months:
            raise QuestionError("A compound rate needs two positive values, some time apart.")
        power = calc.operation("divide", *(map(calc.number, (12, months) if months % 12 else (1, months // 12))))
        return calc.operation("subtract", calc.operation("exp", calc.quotient(last, first), power), calc.number(1))

    def contribution(self, text: str) -> Calculation | None:
        """A part's change, as a share of the whole's change or in points of the whole's growth."""
        of_change = cue(r"(?:{share}|how much|how many) of (?:(?:the|total|overall|net|@|#|to) )*{move}").search(text)
        verb = cue(r"contribut\w+|add(?:ed)?(?= to)").search(text)
        part = whole = ""
        if verb and says("{move}", text):
            found = cue(r"(.*?)(?:contribut\w+|add(?:ed)?) (.*?)to (?!#)(.*)").fullmatch(text)
            part, whole = (f"{found[1]} {found[2]}", found[3]) if found else ("", "")
        if of_change and not (verb and part):
            found = cue(r"(.*?)(?<!\w)(?:{verb}|due to|from(?! #)) (.*)").fullmatch(text[of_change.end() :])
            whole = f"{of_change[0]} {found[1] if found else text[of_change.end() :]}"
            part = f"{text[: of_change.start()]} {found[2] if found else ''}"
        elif not (verb and says("{move}", text)):
            return None
        if not self.question.mentions_in(part) or (
            not self.question.mentions_in(whole) and not verb and of_change and "the" not in of_change[0].split()
        ):
            if verb:
                raise NotPlain("It is not plain what contributes to what.")
            return None
        new, old = ends(self.question, text, self._periods(part), False)
        part, whole = (
            without(r"{share}|{move}|{time}|contribut\w+|explained|driven|caused", side) for side in (part, whole)
        )
        part, whole = part_and_whole(self.question, part, whole)
        change = calc.difference(self.during(part, new), self.during(part, old))
        before = self.during(whole, old)
        if self.points or not (self.wants_percent or of_change or says("{grow}", text)):
            return replace(calc.quotient(change, before), unit=POINTS) if self.points else change
        if not (of_change or self.wants_percent) and "contribution" not in text:
            raise NotPlain("Say whether the contribution is wanted in percentage points, or as a share of the change.")
        base = calc.difference(self.during(whole, new), before) if of_change or self.wants_percent else before
        return replace(calc.quotient(change, base), unit=FRACTION if base is not before else POINTS)

    # Ratios

    def _with_margin(self, text: str) -> str:
        """A margin is a result as a share of revenue. A bare `margin` is that of the table's only result."""
        question, found = self.question, cue("(?:(@) )?margins?").search(text)
        if not found:
            return text
        revenue = names_of(self.facts).find("revenue")
        if not revenue:
            raise NotPlain("A margin is a share of revenue, and the table has no revenue.")
        number = revenue[0].dimension
        if found[1] and question.mention(found[1]).dimension in (number, TERM):
            results = [found[1]] if has(question.spelt(found[1]), "profits") else []
        else:
            labels = [label for label in list(self.facts.dimensions[number].places)[:100] if has(label, "profits")]
            results = [f"{question.mark(exactly(number, label))} {found[1] or ''}" for label in labels]
        if len(results) != 1:
            raise NotPlain("It is not plain which margin is meant.")
        rest = without("{relative}|percent", text.replace(found[0], ""))
        return f"{rest} {results[0]} as a share of {question.mark(revenue[0])}"

    def ratio(self, text: str) -> Calculation | None:
        question, text = self.question, self._with_margin(text)
        if not (found := split_ratio(question, text)):
            return None
        kind, part, whole = found
        if says("{aggregate}", part) and not says("{aggregate}", whole):
            is_one_period = len(question.periods_in(text) or self.facts.periods) < 2 or self.facts.is_ledger
            if kind == "share" or not says("{average}", part) or not is_one_period or named_dimensions(question, text):
                return None
            part = without("{average}", part)  # An `average price per unit` is one quotient.
        part, whole = (without("{relative}|ratio", side) for side in (part, whole))
        if (
            kind == "share"
            and not question.conflict(part, whole)
            and (printed := self._printed_percent(f"{part} {whole}"))
        ):
            return printed
        part, whole = part_and_whole(question, part, whole, kind == "share")
        self.selector.pools = True
        a, b = map(self.value, self._in_one_period(part, whole))
        if kind == "share" and a.unit.kind == "%" != b.unit.kind:
            return a  # It is a share of that already.
        if kind == "share" and len({a.unit.kind, b.unit.kind} - {"", "count"}) > 1:
            raise QuestionError("A share needs a part and a whole in the same unit.")
        result = calc.quotient(a, b)
        return (
            replace(result, unit=FRACTION)
            if kind == "share" or (self.wants_percent and result.unit == Unit())
            else result
        )

    def _printed_percent(self, text: str) -> Calculation | None:
        """`What percentage agreed` is a look-up where the table prints percentages."""
        selection = self.question.selection(text)
        if not any(
            fact.unit.kind == "%" and fact.role != "derived" for fact in self.selector.matching(selection)[:500]
        ):
            return None
        wanted, self.selector.wants_unit = self.selector.wants_unit, FRACTION
        result = self.value(text)
        self.selector.wants_unit = wanted
        return result if result.unit.kind == "%" else None

    def _count(self, share: Calculation) -> Calculation:
        """A percentage of the table's number of respondents."""
        fact = next(share.facts())
        for number, dimension in enumerate(self.facts.dimensions):
            bases = [label for label in dimension.places if has(label, "samples")]
            if len(bases) == 1 and bases[0] != fact.labels[number] and share.op == "cell":
                others = (
                    exactly(k, label)
                    for k, label in enumerate(fact.labels)
                    if k != number and not self.facts.dimensions[k].is_section
                )
                base = self.selector.figure(Selection((exactly(number, bases[0]), *others), fact.period))
                return calc.operation("multiply", calc.converted(share, FRACTION), base)
        raise NotPlain("The question asks how many, and the table gives a percentage.")

    # Aggregates

    def aggregate_of_changes(self, text: str) -> Calculation | None:
        pattern = (
            r"({aggregate})(?= (?:(?:{yearly}|{quarterly}|{monthly}|percent"
            r"|absolute|single|@) )*(?:{move}|{differ})(?!\w))"
        )
        found = cue(pattern).search(text)
        if not found or (
            says(r"(?:{aggregate}) @ (?:chang|increas|decreas|gr[eo]w|ris|fall|drop)e?", text) and "did" in text.split()
        ):
            return None
        op, text = _aggregate_name(found[0]), text.replace(found[0], "", 1)
        if op == "average" and says("{grow}|percent", text) and not self.question.lag:
            raise NotPlain(
                "An average growth rate can be the mean of the yearly rates or the compound rate. Ask for "
                "the CAGR, or for the average year-over-year growth."
            )
        if op != "average" and says("{down}", text):
            op = {"max": "min", "min": "max"}.get(op, op)
        if dimensions := named_dimensions(self.question, text):
            return self._combined(op, [self.value(each) for each in self._members(text, dimensions)])
        grain, text = self._grain(without("{periods_counted}", text))
        periods = steps(self.question, text, self._periods(text), grain, True)
        rest, mark = without("{time}", text), self.question.mark
        back = self.question.lag // max(periods[0].months, 1) if self.question.lag > 0 else 1
        pairs = zip(periods, periods[max(back, 1) :], strict=False)
        return self._combined(op, [self.value(f"{rest} {mark(old)} to {mark(new)}") for old, new in pairs])

    def _grain(self, text: str) -> tuple[int | None, str]:
        for name, months in GRAINS.items():
            found, rest = take(f"{{{name}}}", text)
            if found:
                if (
                    not months
                    and not _is_spaced(self.facts.periods, 7 if name == "weekly" else 1)
                    and name.removesuffix("ly").replace("dai", "day") not in self.question.context
                ):
                    raise NotPlain(
                        f"The table's figures are not given by the {name.removesuffix('ly').replace('dai', 'day')}."
                    )
                return months or None, rest
        return None, text

    def _members(self, text: str, dimensions: list[int], left_out: Collection[str] = ()) -> list[str]:
        """A stretch once for each label of some dimensions, their totals aside."""
        selection = self.question.selection(text).during(self.question.span(text))
        facts = self.selector.within(self.selector.matching(selection), selection.period)
        keys = dict.fromkeys(tuple(fact.labels[k] for k in dimensions) for fact in facts)
        keys = {
            key: None
            for key in keys
            if Fact((0, 0), None, key, None, Unit()).role == "part" and not set(key) & set(left_out)
        }
        self.selector.defaulted.update(dimensions)
        return [
            " ".join([*(self.question.mark(exactly(k, x)) for k, x in zip(dimensions, key, strict=True)), text])
            for key in keys
        ]

    def _combined(self, op: str, parts: list[Calculation]) -> Calculation:
        if len(parts) < 2:
            raise NotPlain(f"The {op} needs several figures, and the question leaves {len(parts)}.")
        self.selector.check_parts([part.fact for part in parts if part.fact])
        if op in ("max", "min") and any("rank" in stems(x) for part in parts if part.fact for x in part.fact.labels):
            raise NotPlain("The highest rank may be the smallest number. Give `min of` or `max of` as a description.")
        if op == "range":
            return calc.difference(calc.aggregate("max", parts), calc.aggregate("min", parts))
        if op == "median":
            parts = calc.in_one_unit(parts)
            values = [part.value for part in parts]
            middle = dict.fromkeys(values.index(pick(values)) for pick in (median_low, median_high))
            return calc.aggregate("average", [parts[k] for k in middle])
        return calc.aggregate(op, parts)

    def aggregate(self, text: str) -> Calculation | None:
        """An average, highest or lowest over a list, over the labels of a dimension, over periods, or over cells."""
        question = self.question
        if not (found := cue("{aggregate}").search(text)):
            return None
        op, text = _aggregate_name(found[0]), text.replace(found[0], " ", 1)
        counted, text = take("{periods_counted}", text)
        grain, text = self._grain(text)
        excluded, text = take(r"{without} ((?:(?:the|and|in|,) |@ ?)+)", text)
        left_out = {x for m in question.mentions_in(excluded[1] if excluded else "").values() for x in m.labels}
        # The `average month across all regions` is that of their sum.
        is_pooled = grain and says("across|all|both", text) and not says("per|any|each", text)
        dimensions = [] if is_pooled else named_dimensions(question, text)
        text = without("per(?! @)", text) if dimensions else text
        periods = steps(question, text, self._periods(text), grain, op == "average")
        if counted and count_of(counted[1]) != len(periods):
            raise QuestionError(f"The question says {counted[0]!r}, and the table has {listed(map(str, periods))}.")
        if op == "average" and grain and len(periods) == 1 and periods[0].months > grain:  # A year's rent by the month.
            whole = self.value(text)
            if overlap(self.facts.periods) or any(self.facts.nature(fact) != "flow" for fact in whole.facts()):
                raise NotPlain("The table's figures are not given by so short a period.")
            return calc.operation("divide", whole, calc.number(periods[0].months // grain))
        is_ratio, items = bool(split_ratio(question, text)), question.alternatives(text)
        if is_ratio or (len(periods) > 1 and says("combined|together|total|sum|plus", text)):
            items = [text]
        elif len(items) > 1:
            self._check_list(text)
        if not (dimensions or grain or items[1:]):
            is_plain = not is_ratio and all(m.dimension != TERM for m in question.mentions_in(text).values())
            if is_plain and (len(periods) < 2 or not any(period.months for period in periods)):
                return self._combined(op, self._cells(text, left_out))
            if len(periods) < 2:
                sample = self.selector.matching(question.selection(question.alternatives(text)[0]))
                named = {mention.dimension for mention in question.mentions_in(text).values()}
                dimensions = [number for number in self.selector.differing(sample) if number not in named][:1]
        if dimensions:
            items = [each for item in items for each in self._members(item, dimensions, left_out)]
            periods = [] if not grain and len(question.periods_in(text)) == 1 else periods
            if len(periods) > 1 and not grain and op == "average":
                raise NotPlain("It is not plain whether the average is also over the periods. Name one.")
        elif left_out:
            raise NotPlain(f"It is not plain what {listed(sorted(left_out))} is to be left out of.")
        if len(periods) > 1:
            return self._combined(op, [self.during(item, period) for item in items for period in periods])
        return self._combined(op, [self.value(item) for item in items])

    def _cells(self, text: str, left_out: set[str]) -> list[Calculation]:
        """Each fact that a stretch selects, their totals aside."""
        self.check(text)
        periods, selector = self.question.periods_in(text), self.selector
        selection = self.question.selection(text).during(self.question.span(text))
        if periods and not selection.period:
            texts = (f"{without('#', text)} {self.question.mark(period)}" for period in periods)
            return [cell for each in texts for cell in self._cells(each, left_out)]
        facts = [fact for fact in selector.candidates(selection, totals=False) if left_out.isdisjoint(fact.labels)]
        selector.check_alike(facts, selection)
        found = {fact.period for fact in facts}
        if selection.period and any(period and period.months for period in found):
            if len(found) > 1:
                return [selector.over(group, selection.period, False) for group in grouped(facts, lambda f: f.labels)]
            selector.over(facts[:1], selection.period, False)  # It refuses nine months for a year.
        return selector.cells(facts)

    def _check_list(self, text: str) -> None:
        """Two labels of one dimension are a list only if the question joins them."""
        if not says(r"@(?: \S+){0,4} (?:and|plus)(?: \S+){0,4} @", text):
            names = listed(mention.text for mention in self.question.mentions_in(text).values())
            raise NotPlain(f"It is not plain what to do with {names}.")

    # Figures

    def arithmetic(self, text: str) -> Calculation | None:
        question = self.question
        if found := cue(r"subtract(?:ing)? (.*) from (.*)").search(text):
            text = f"{text[: found.start()]} {found[2]} minus {found[1]}"
        for op in ("minus", "without", "times"):
            found = cue(rf"(.*) {{{op}}} (.*(?:@|#).*)").fullmatch(text)
            if not found:
                continue
            if op == "times" and says("many times", text):
                raise NotPlain("`How many times` asks for a ratio, and it is not plain of which two figures.")
            left, right = found[1], question.inheriting(found[2], found[1]).replace(" and ", " plus ")
            if op == "without" or (
                says("total", left) and not question.conflict(left, found[2]) and not question.periods_in(found[2])
            ):
                left = f"{left} total {' '.join(cue('#').findall(found[2])) if not question.periods_in(left) else ''}"
                whole = self.value(left)
                if op == "without" and whole.op != "sum" and all(fact.role != "total" for fact in whole.facts()):
                    raise NotPlain(f"It is not plain that {question.spelt(found[2])!r} is a part of the rest.")
                return calc.difference(whole, self.value(right))
            a, b = self.value(question.inheriting(left, found[2])), self.value(right)
            if op == "times":
                return calc.operation(
                    "multiply", *(calc.converted(x, FRACTION) if x.unit.kind == "%" else x for x in (a, b))
                )
            return calc.difference(a, b)
        return None

    def figure(self, text: str, is_listed: bool = False) -> Calculation:
        question = self.question
        counted, text = take("{periods_counted}", text)
        text = self._without_grain(text)
        relative, text = take("{relative}", text)
        self.check(text)
        items, periods, span = question.alternatives(text), question.periods_in(text), question.span(text)
        if len(items) > 1:
            return self._of_list(text, [self.figure(item, True) for item in items])
        selection = question.selection(text).during(span)
        if len(periods) < 2 and not is_listed and says("plus", text):
            raise NotPlain("The question says `plus`, and it is not plain which two figures are to be added.")
        if len(periods) > 1 and not span:
            if not (selection.is_total or says("plus|both", text)):
                raise NotPlain(f"It is not plain what to do with {listed(map(str, periods))}.")
            return calc.aggregate("sum", [self.during(text, period) for period in periods])
        if counted and not periods:
            if count_of(counted[1]) != len(steps(question, text, self._periods(text), None, False)):
                raise QuestionError(f"The question says {counted[0]!r}, and the table has another number of them.")
            selection = replace(selection, is_total=True)
        if terms := [m.labels[0] for m in question.mentions_in(text).values() if m.dimension == TERM]:
            return self._term(terms[0], selection)
        if not question.mentions_in(text) and not self._names_the_table(text):
            raise NotPlain(f"The question names none of {listed(self._labels())}, and no known term.")
        if not periods and selection.is_total and not counted and not says("{total}", text):
            selection = replace(selection, is_total=False)  # Its `total` is only part of a name.
        result = self.selector.figure(selection)
        self._check_kind(text, result)
        spanned = sorted({fact.period for fact in result.facts() if fact.period}) if not periods else []
        if len(spanned) > 1 and not (counted or says("{over_time}", text) or self.facts.is_ledger):
            raise QuestionError(f"The question does not say which of {listed(map(str, spanned))} it means.")
        if len(spanned) > 1:
            self.selector.notes[f"It is the sum from {spanned[0]} to {spanned[-1]}."] = None
        if self.selector.verb and self.facts.nature(next(result.facts())) == "balance" and "how many" in self.text:
            raise NotPlain(f"The table gives a balance, and {self.selector.verb!r} may ask for its change.")
        if self.selector.verb and span and says("how much (?:did|has|have) (?:the |our )?@ from # to #", text):
            raise NotPlain(f"It is not plain whether {self.selector.verb!r} asks for a sum or a change.")
        if relative and result.unit.kind != "%":
            raise NotPlain("It is not plain what the percentage is a share of.")
        return result

    def _labels(self) -> list[str]:
        return [label for dimension in self.facts.dimensions for label in list(dimension.places)[:12] if label]

    def _names_the_table(self, text: str) -> bool:
        """Whether a question that names no label is about what the whole table measures."""
        has_one_measure = all(len(dimension.places) == 1 for dimension in self.facts.dimensions)
        asked = set(stems(text))
        return bool(
            has_one_measure
            or says("{total}|{acting}", text)
            or asked & (self.question.context | self.selector.hints & set(stems(" ".join(self._labels()))))
            or self.selector.wants_unit
        )

    def _check_kind(self, text: str, result: Calculation) -> None:
        """`Staff costs` are not `Staff`, `subscription costs` not `Subscription revenue`, a `tax rate` not `Tax`."""
        fact = next(result.facts())
        labels = " ".join(fact.labels)
        own = " ".join((labels, *self.facts.title, *(dimension.heading for dimension in self.facts.dimensions)))
        is_other = has(labels, "incomes") or has(labels, "counts") or fact.unit.kind == "count"
        is_spending = any(has(own, name) for name in ("costs", "plans", "groups"))
        if says("costs?|expenses?", text) and is_other and not is_spending:
            raise NotPlain(f"The question asks for a cost, and {self.selector.name(fact)!r} is none.")
        for label in (label for label in fact.labels if role_of(label) == "total"):
            is_said = [not self.selector.said.isdisjoint(set(stems(side)) - {"total"}) for side in label.split(" and ")]
            if any(is_said) and not all(is_said):  # `Total liabilities` are not `Total liabilities and equity`.
                raise NotPlain(f"The question names only a part of {label!r}.")
        rate = cue(r"monthly|weekly|daily|per \w+").search(labels.lower())
        if rate and result.op == "cell":
            asked = self.question.asked.lower()
            for_a_year = says("(?:a|full|whole) year", asked) and not says(f"{rate[0]}|per", asked)
            if (for_a_year and "year" not in rate[0]) or (says("total {measure}", text) and fact.role != "total"):
                raise NotPlain(f"The question asks for a whole, and {self.selector.name(fact)!r} is a rate.")
        if says("rate", text) and self.facts.nature(fact) != "rate" and "rate" not in stems(own):
            raise NotPlain(f"The question asks for a rate, and {self.selector.name(fact)!r} is none.")
        if (
            says("how many|number of", text)
            and "times" not in self.text
            and not self.points
            and fact.unit.is_money
            and fact.unit.scale == 1
            and not self.question.unit
            and "dollar" not in text
        ):
            raise NotPlain(f"The question asks how many, and {self.selector.name(fact)!r} is money.")

    def _without_grain(self, text: str) -> str:
        """`monthly rent` needs a month, or a table whose figures are monthly."""
        for name, months in GRAINS.items():
            found, rest = take(f"{{{name}}}", text)
            lengths = {period.months for period in self.question.periods_in(text) or self.facts.periods}
            if found and (
                months in lengths or set(stems(found[0])) & self.question.context or (months == 12 and not lengths)
            ):
                text = rest
            elif found:
                raise NotPlain(f"The table's figures are not given by the {found[0].split()[-1].removesuffix('ly')}.")
        return text

    def _of_list(self, text: str, parts: list[Calculation]) -> Calculation:
        shares = [part for part in parts if part.unit.kind == "%"]
        if len(parts) == 2 and len(shares) == 1 and not says("and|plus", text):
            (base,) = (part for part in parts if part is not shares[0])
            if says("how many|how much|number of|amount of", text) and not self.wants_percent:
                return calc.operation("multiply", calc.converted(shares[0], FRACTION), base)
            if any(has(label, "samples") for fact in base.facts() for label in fact.labels):
                return base if says("sample size", self.question.asked.lower()) else shares[0]
        self._check_list(text)
        if (
            len({fact.role == "total" for part in parts if part.op == "cell" for fact in part.facts()}) > 1
            and "plus" not in text
        ):
            raise NotPlain("One of the figures is a total, which may include the others. Say `plus` to add them.")
        if not says("{total}|plus|both|how (?:much|many)", text):
            raise NotPlain("It is not plain whether the figures are to be added up. Ask for their total.")
        return calc.aggregate("sum", parts)

    def _term(self, term: str, selection: Selection) -> Calculation:
        selector, definition, is_own = self.selector, self.terms[term], term in self.own_terms
        before = selector.as_amounts, selector.said
        selector.as_amounts = not is_own
        try:
            formula = parse(definition, selector, {} if is_own else {**self.terms, **LISTS["parts"]})
            fixed = set().union(*(name.fixed_dimensions(self.facts) for name in formula.names()))
            if (
                taken := {m.dimension for m in selection.mentions if len(self.facts.dimensions[m.dimension].places) > 1}
                & fixed
            ):
                raise NotPlain(
                    f"It is not plain what {term!r} has to do with "
                    f"{listed(m.text for m in selection.mentions if m.dimension in taken)}."
                )
            scopes = [replace(selection, is_total=selection.is_total and bool(selection.period))]
            while len(scopes) < formula.scopes_needed():
                period = scopes[-1].period or self.question.latest()
                scopes.append(selection.during(earlier(self.question, period, self.facts.periods)))
            result = evaluate(formula, scopes, selector)
        except DescriptionError as error:
            raise NotPlain(f"{term!r} means {definition}. {error}") from error
        finally:
            selector.as_amounts, selector.said = before
        selector.notes[f"{term.capitalize()} was taken as {definition}."] = None
        is_percent = re.search(r"margin|return|\brate|payout|\bro[ae]\b|growth|intensity", term) or self.wants_percent
        return replace(result, unit=FRACTION) if is_percent and result.op == "divide" else result


def _aggregate_name(word: str) -> str:
    return next((op for op in ("average", "max", "min", "median") if cue(f"{{{op}}}").fullmatch(word)), "range")


def _is_spaced(periods: list[Period], days: int) -> bool:
    dates = [period.date for period in periods if period.date and not period.months]
    return any(a[:2] == b[:2] and b[2] - a[2] == days for a, b in pairwise(dates))
