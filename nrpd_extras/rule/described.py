"""The calculation for a question that comes with a description, which says what to compute but not for which cells.

The question puts scopes in play, each a period or some labels. A name takes the first, and the next each time that it
is set against itself, so `[ a - a ] / a` is newer less older, over older.
"""

from collections import Counter
from dataclasses import replace
from itertools import islice

from nrpd_extras.rule.calculation import Calculation
from nrpd_extras.rule.cues import cue, is_cue, other_statistic, says, without
from nrpd_extras.rule.description import evaluate, parse, scoped
from nrpd_extras.rule.recognition import names_of, recognise
from nrpd_extras.rule.scopes import compared, earlier, ends, part_and_whole, split_ratio, steps
from nrpd_extras.rule.selection import Selection, Selector, exactly
from nrpd_utils.core.errors import QuestionError
from nrpd_utils.tables.covering import within
from nrpd_utils.tables.facts import COLUMNS, ROWS, Fact
from nrpd_utils.tables.names import EXACT, PARTIAL, Mention
from nrpd_utils.tables.periods import Period, periods_in
from nrpd_utils.tables.units import FRACTION, NO_UNIT
from nrpd_utils.tables.words import listed, stems


class Described:
    def __init__(self, asked: str, description: str, selector: Selector) -> None:
        self.selector, self.facts = selector, selector.facts
        self.formula = formula = parse(description, selector)
        self.needed = formula.scopes_needed()
        offsets = list(formula.offsets())
        self.lead = formula.names()[offsets.index(self.needed - 1)].selection
        spent = [word for name in {name.text: None for name in formula.names()} for word in stems(name)]
        open_dimensions = set(range(len(self.facts.dimensions))) - formula.fixed_dimensions(self.facts)
        is_pinned = (
            all(
                len(within(selector.facts, selector.matching(n.selection), n.selection.period)) == 1
                for n in formula.names()[:20]
            )
            if len(self.facts.rows) < 5000
            else False
        )
        self.is_pinned = is_pinned and all("[" in name.text for name in formula.names())
        self.question = recognise(
            "" if self.is_pinned else asked,
            selector,
            (),
            (),
            len(offsets) == 1 and formula.op == "name",
            spent,
            open_dimensions,
        )
        self.text = " ".join(self.question.text.replace("(", " ").replace(")", " ").split())
        selector.wants_actual = True
        divides = any(part.op in ("divide", "multiply") and part.parts[1].names() for part in formula.walk())
        # Of a count and its percentage, the percentage is meant if nothing here would make one, or two are compared.
        is_printed = says("{share}|{points}", self.text) and (says("times", self.text) or not divides)
        if is_printed or says("{likelihood}", self.text):
            selector.wants_unit = FRACTION
        elif self.question.unit and self.question.unit.is_money and self.question.unit.scale == 1:
            selector.wants_unit = self.question.unit
        selector.wants_amount = divides and says("{share}", self.text)
        if says("{average}", self.text) and not any(part.op in ("average", "number") for part in formula.walk()):
            selector.hints |= set(stems("mean average"))  # Nothing here would make one, so it is a printed one.
        selector.trusted = frozenset(mention.text for mention in self.question.mentions)
        self._drop_periods(" ; ".join(name.text for name in formula.names()).lower())
        if self.needed == 1 and len(self.question.alternatives(self.text)) > 1:
            self._drop_parts()

    def _drop_periods(self, names: str) -> None:
        """Pass over a period that only repeats the title's or a name's. Any other must be in the table."""
        facts, question = self.facts, self.question
        around = [period for period, _, _ in periods_in(f"{names} ; {' ; '.join(facts.title).lower()}")]
        dated = [Fact((0, 0), None, (), period, NO_UNIT) for period in facts.periods]
        for mark in cue("#").findall(self.text):
            (period,) = question.periods_in(mark)
            is_repeated = any(
                period.covers(other)
                or (other.in_year(period.year)[:2] == period[:2] and (not other.year or other.year == period.year))
                for other in around
            )
            if not within(self.facts, dated, period):
                if not is_repeated:
                    self.selector.doubt(
                        f"The question names {str(period)!r}, and the table has "
                        f"{listed(map(str, facts.periods), 12) or 'no periods'}."
                    )
                self.text = self.text.replace(mark, "")

    def _drop_parts(self) -> None:
        """In a long question, stray words fit parts of labels. They then only count towards the label that has most."""
        for mark, mention in self.question.mentions_in(self.text).items():
            if mention.dimension >= 0 and mention.fit <= PARTIAL:
                self.text = self.text.replace(mark, "")
                self.selector.hints |= mention.said

    def answer(self) -> Calculation:
        scopes = list(map(self._in_one_section, self.scopes()))
        result = evaluate(self.formula, scopes, self.selector, self._whole_scope())
        self._check_words(result)
        self._check_percentages(result)
        self._check_statistic(result)
        self._check_periods(result)
        return result

    def _in_one_section(self, scope: Selection) -> Selection:
        """A name that several sections have is in that of the description's other names, unless one is asked for."""
        for number, dimension in enumerate(self.facts.dimensions):
            if dimension.is_section and all(mention.dimension != number for mention in self.question.mentions):
                each = [
                    {fact.labels[number] for fact in self.selector.matching(name.selection)[:2000]}
                    for name in self.formula.names()[:20]
                ]
                only = {min(sections) for sections in each if len(sections) == 1}
                if len(only) == 1 and all(only <= sections for sections in each) and any(len(x) > 1 for x in each):
                    scope = scope.plus(exactly(number, min(only)))
                    self.selector.assume()
        return scope

    def _check_percentages(self, result: Calculation) -> None:
        """Refuse amounts where percentages are asked for and the row has some."""
        used = list(islice(result.facts(), 50))
        if self.selector.wants_unit == FRACTION and not self.is_pinned and all(fact.unit.kind != "%" for fact in used):
            beside = self.facts.at({fact.place[0] for fact in used}, self.facts.columns)
            if any(fact.unit.kind == "%" for fact in beside):
                self.selector.doubt(
                    f"The question asks about percentages, and {self.selector.name(used[0])!r} is none."
                )

    def _check_statistic(self, result: Calculation) -> None:
        """Refuse a printed mean for a median and the reverse, unless the description itself names or makes it."""
        said = " ".join([self.question.asked, *(name.text for name in self.formula.names())]).lower()
        averages = any(part.op in ("average", "number") for part in self.formula.walk())
        for fact in islice(result.facts(), 50):
            if word := other_statistic(said, " ".join(fact.labels).lower(), averages):
                self.selector.doubt(f"The question says {word!r}, and the table has {self.selector.name(fact)!r}.")

    def _check_periods(self, result: Calculation) -> None:
        """Refuse an aggregate that leaves out a period which the question names, as a label such as `restated` can."""
        if any(part.is_whole for part in (self.formula, *self.formula.parts)):
            read = [fact for fact in result.facts() if fact.period]
            for period in self.question.periods_in(self.text) if read else ():
                is_read = within(self.facts, read, period) or any(f.period and f.period.covers(period) for f in read)
                if not is_read and period not in self.question.openings:
                    self.selector.doubt(
                        f"The question names {str(period)!r}, and its other words fit no figure for that. "
                        "Name the cells, as in rent[2021] + rent[2023]."
                    )

    def _check_words(self, result: Calculation) -> None:
        """The description settles the arithmetic. A word that is left over matters if it could pick other cells."""
        question, facts = self.question, list(result.facts())
        unknown = [
            word
            for word in question.unknown(self.text)
            if not (is_cue(word) or cue("per|than|divided|minus").fullmatch(word))
        ]
        unknown = [word for word in unknown if not all(s in names_of(self.facts).entries for s in stems(word))]
        used = set(stems(" ".join({label: None for fact in facts[:500] for label in fact.labels})))
        if self.selector.defaulted or result.op in ("sum", "average", "max", "min"):
            conditions = [
                word
                for word in cue("{conditions}").findall(self.text)
                if not set(stems(word)) <= used | question.context
            ]
            placed = [
                word for word in unknown if self.selector.defaulted and (word[0].isdigit() or self._qualifies(word))
            ]
            if (
                left := conditions
                + placed
                + cue(
                    r"(?:{above}|{below}|{more}|{less}|at least|at most)(?: than)? "
                    r"-?\d[\d.]*(?! (?:year|quarter|month))"
                ).findall(self.text)
            ):
                self.selector.doubt(
                    f"Nothing in the table explains {listed(left)}, which could change the cells that are meant."
                )
        for mark, mention in question.mentions_in(self.text).items():
            beside = cue(rf"(\w+) {mark}|{mark} (\w+)").findall(self.text)
            missing = (
                mention.fit <= PARTIAL
                and len(mention.labels) == 1
                and not set(stems(mention.labels[0])) <= self.selector.said
            )
            if missing and any(word in unknown and self._is_name(word) for pair in beside for word in pair):
                self.selector.doubt(f"The question has only part of {mention.labels[0]!r}. Name it in full.")

    def _is_name(self, word: str) -> bool:
        return f" {word.capitalize()}" in self.question.asked or word[0].isdigit()

    def _qualifies(self, word: str) -> bool:
        """Whether an unknown word stands where a label would: `in the East`, `online sales`."""
        before = (
            cue(rf"(?:in|for|at|from|by) (?:the )?{word}|{word} @|@ {word}").search(self.text)
            if word.isalpha()
            else None
        )
        names = "|".join(s for name in self.formula.names() for s in stems(name.text) if s.isalpha())
        return bool(
            before
            or self._is_name(word)
            or (word.isalpha() and names and says(rf"{word} (?:{names})\w*", self.question.asked.lower()))
        )

    def _scope(self, text: str) -> Selection:
        return self.question.selection(text).during(self.question.span(text))

    def _open(self, scope: Selection, totals: bool = True) -> list[Fact]:
        """The facts that the name which is used most often could take in a scope."""
        selection = scoped(self.lead, scope, self.selector)
        facts = self.selector.matching(selection)
        return self.selector.narrowed(within(self.facts, facts, selection.period) or facts, selection, totals)

    def scopes(self) -> list[Selection]:
        question, text, needed = self.question, self.text, self.needed
        items, periods = question.alternatives(text), question.periods_in(text)
        base = question.selection(items[0])
        if self.formula.is_whole or (
            needed == 1 and all(part.is_whole or not part.names() for part in self.formula.parts) and self.formula.parts
        ):
            return [self._scope_of_aggregate(items, periods)]
        is_one_row = len(self.lead.lines[ROWS] or ()) == 1
        base = replace(base, is_total=base.is_total and bool(periods or not self.facts.periods) and not is_one_row)
        self.selector.pools = self.formula.op == "divide" and not self.lead.lines[ROWS]
        if needed == 1:
            return [self._only_scope(base, items, periods)]
        if sides := self._sides():
            return sides
        if len(items) >= needed and len(periods) < needed:
            if len(items) > needed:
                self.selector.doubt(f"The question names {len(items)} things, and the calculation takes {needed}.")
            return [self._scope(item) for item in items]
        available = self.selector.periods_of(scoped(self.lead, base, self.selector))
        if len(self.lead.lines[ROWS] or ()) == 1 and self.facts.period_at[COLUMNS] and self.facts.period_at[ROWS]:
            available = sorted(set(self.facts.period_at[COLUMNS].values()))
            periods = [period for period in periods if period.months >= available[0].months]
            self.text = " ".join(map(question.mark, periods))
        is_share = self.formula.op == "divide" and all(part.op == "name" for part in self.formula.parts)
        moves = cue("{move}|{differ}|return").search(text)
        if len(available) > 1 and not (is_share and len(periods) < 2 and not moves and self._has_total(base)):
            return [base.during(period) for period in self._periods(periods, available, is_share and not moves)]
        return self._by_labels(base.during(question.span(text)), is_share)

    def _scope_of_aggregate(self, items: list[str], periods: list[Period]) -> Selection:
        """One scope with all the labels and all the periods that the question lists."""
        scope = self._scope(items[0])
        if len(items) > 1:
            labels: dict[int, dict[str, float]] = {}
            for mention in self.question.selection(self.text).mentions:
                labels.setdefault(mention.dimension, {}).update(dict.fromkeys(mention.labels, EXACT))
            scope = replace(scope, mentions=tuple(Mention(k, fits) for k, fits in labels.items()))
        if len(periods) > 1 and not scope.period:
            if all(self.facts.period_at) or any(scope.lines) or says("from #", self.text):
                self.selector.doubt(f"Name the cells for {listed(map(str, periods))}, as in rent[2021] + rent[2023].")
            rows, columns = (
                frozenset(line for line, own in at.items() if any(period.covers(own) for period in periods)) or None
                for at in self.facts.period_at
            )
            scope = replace(scope, lines=(rows, columns))
        return scope

    def _whole_scope(self) -> Selection | None:
        """In `sales / sum of sales`, the sum is over the whole that the question's share is of."""
        names = Counter(name.shape for name in self.formula.names())
        has_both = any(part.is_whole and names[part.parts[0].shape] > 1 for part in self.formula.parts)
        if has_both and (ratio := split_ratio(self.question, self.text)):
            return self._scope(part_and_whole(self.question, ratio[1], ratio[2])[1])
        return None

    def _only_scope(self, base: Selection, items: list[str], periods: list[Period]) -> Selection:
        span = self.question.span(self.text)
        is_open = any(
            len({f.period for f in self.selector.matching(n.selection)[:2000]}) > 1 and not n.selection.period
            for n in self.formula.names()
        )
        if (
            is_open
            and len(periods) > 1
            and (not span or says("{move}|{differ}|return", self.text) or self.selector.guess)
        ):
            self.selector.doubt(
                f"The question names {listed(map(str, periods))}, and the calculation takes 1. Pin cells: a[b]."
            )
            span = max(periods)
        if len(items) > 1:
            options = {tuple(fact.place for fact in self._open(self._scope(item))) for item in items}
            if len(options) > 1:
                self.selector.doubt(
                    f"The question names {listed(m.text for m in self.question.mentions_in(self.text).values())},"
                    " and the calculation takes 1. Pin cells: a[b]."
                )
        if not periods and is_open:  # A budget's only year is that of the actual figure too.
            each = [self.selector.periods_of(scoped(n.selection, base, self.selector)) for n in self.formula.names()]
            only = {found[0] for found in each if len(found) == 1}
            is_shared = len(only) == 1 and all(only <= set(found) for found in each)
            span = min(only) if is_shared and not any(n.selection.period for n in self.formula.names()) else None
        return base.during(span)

    def _sides(self) -> list[Selection] | None:
        """Two scopes that differ in their labels, in the order that the question's comparison gives them."""
        question, text = self.question, self.text
        if self.needed != 2:
            return None
        if sides := compared(question, text):
            pair = (sides.second, sides.first) if sides.is_reversed and self.formula.op == "subtract" else sides[:2]
        elif (ratio := split_ratio(question, without("{relative}", text))) and not says("{move}", text):
            pair = part_and_whole(question, ratio[1], ratio[2], ratio[0] == "share")
        else:
            return None
        if any(len(question.alternatives(side)) > 1 or len(question.periods_in(side)) > 1 for side in pair):
            return None
        scopes = [self._scope(side) for side in pair]
        first, second = (self._open(scope) for scope in scopes)
        is_one = all(len({fact.labels[-1] for fact in facts}) == 1 for facts in (first, second))
        return scopes if first != second and is_one else None

    def _has_total(self, base: Selection) -> bool:
        facts = self.selector.matching(scoped(self.lead, replace(base, mentions=()), self.selector))
        return len({fact.role == "total" for fact in facts}) > 1

    def _periods(self, named: list[Period], available: list[Period], in_order: bool) -> list[Period]:
        question, text, needed = self.question, self.text, self.needed
        if len(named) == needed and (needed > 2 or self.formula.op != "subtract") and (in_order or needed > 2):
            is_relative = in_order and not says("from .* to", text)
            return named if is_relative else sorted(named, reverse=True)
        adds = self.formula.op != "subtract" and any(
            len(part.terms()) > 1 or part.op in ("sum", "average") for part in (self.formula, *self.formula.parts)
        )
        if needed == 2 and not (adds and not named):
            return list(ends(question, text, available, says("cumulative|returns?|period|overall", text)))
        if len(named) > 1:
            found = steps(
                question, f"{question.mark(min(named))} to {question.mark(max(named))}", available, None, False
            )[::-1]
        else:
            found = named or available[::-1]
            if not named and len(available) != needed:
                self.selector.doubt(f"The question does not say which of {listed(map(str, available))} it means.")
        if len(found) > needed and named:
            self.selector.doubt(f"The question fits {listed(map(str, found))}, and the calculation takes {needed}.")
        while len(found) < needed:
            self.selector.assume()
            found = [*found, earlier(question, found[-1], available)]
        return found

    def _by_labels(self, base: Selection, is_share: bool) -> list[Selection]:
        """More scopes than the question names: the total joins them, or else the only ones that are left."""
        named = self._open(base)
        wider = replace(base, mentions=(), lines=(None, None))
        for mention in reversed(base.mentions):
            rest = replace(base, mentions=tuple(m for m in base.mentions if m.dimension != mention.dimension))
            if len(self._open(rest, False)) > len(named):
                wider = rest
                break
        hints, self.selector.hints = self.selector.hints, frozenset()
        parts, total = self._open(wider, False), self._open(wider)
        self.selector.hints = hints
        if len({f.place[0] for f in parts}) > 1 < len({f.place[1] for f in parts}) and self.lead.lines[ROWS]:
            self.selector.doubt(
                f"The question does not say which of {listed(map(self.selector.name, parts))} it means."
            )
            named, parts, total = (
                [f for f in these if f.place[0] == parts[0].place[0]] for these in (named, parts, total)
            )
        named = named if len(named) < len(parts) and named != total else []
        if len(named) + 1 == self.needed and len(total) == 1 and total[0] not in parts and self.formula.op != "add":
            chosen = [*named, *total]
        else:
            chosen = [*named, *(fact for fact in parts if fact not in named)]
            is_symmetric = (
                self.formula.op != "subtract"
                and not is_share
                and (
                    len(self.formula.terms()) > 1
                    or any(
                        len(part.terms()) > 1 or part.op == "multiply" for part in (self.formula, *self.formula.parts)
                    )
                )
            )
            if len(chosen) != self.needed or not (len(named) == self.needed - 1 or is_symmetric):
                self.selector.doubt(
                    f"The question does not say which {self.needed} of {listed(map(self.selector.name, chosen))} "
                    "it means, or in what order."
                )
                every = [
                    fact
                    for fact in self.selector.matching(scoped(self.lead, Selection(), self.selector))
                    if fact.number
                ]
                is_product = not any(len(part.terms()) > 1 for part in (self.formula, *self.formula.parts))
                chosen = (
                    (every if is_product else parts)
                    if is_symmetric and (self.formula.op != "divide" or is_product)
                    else chosen
                    if named
                    else sorted(chosen, key=self.selector.likeness, reverse=True)
                )
                chosen = [chosen[0], *total] if is_share and len(total) == 1 and total[0] not in parts else chosen
        self.selector.assume()
        if not chosen:
            raise QuestionError("The rows that the description names have no numbers.")
        differing = self.selector.differing(chosen)
        if not differing or len({(fact.labels, fact.period) for fact in chosen}) < len(chosen):
            axis = int(len({fact.place[0] for fact in chosen}) == 1)
            return [
                Selection(lines=(None, frozenset({f.place[1]})) if axis else (frozenset({f.place[0]}), None))
                for f in chosen
            ]
        return [
            Selection(tuple(exactly(k, fact.labels[k]) for k in differing), fact.period).plus(
                *(m for m in wider.mentions if m.dimension not in differing)
            )
            for fact in chosen
        ]
