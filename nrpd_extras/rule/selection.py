"""Selecting facts by labels and period, and making one figure of them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import permutations
from math import prod

from nrpd_extras.rule.calculation import Calculation, aggregate, cell, negated, operation
from nrpd_utils.core.errors import NrpdError, QuestionError
from nrpd_utils.core.numbers import spellings
from nrpd_utils.core.table import UNNAMED
from nrpd_utils.tables.covering import near, remainder, tiles, trailing_year, within
from nrpd_utils.tables.facts import COLUMNS, ROWS, Fact, Facts, role_of
from nrpd_utils.tables.nameless import stray_rows
from nrpd_utils.tables.names import BUT_FOR_FILLERS, EXACT, LOOSE, PARTIAL, TIE, Mention, fit_of, needed_stems, synonyms
from nrpd_utils.tables.periods import Period, merged
from nrpd_utils.tables.totals import counted_twice
from nrpd_utils.tables.units import FRACTION, PAIRED, Unit
from nrpd_utils.tables.words import has, has_word, listed, stems, word_list

ASSUMED, GUESSED = 0.9, 0.5  # The certainty of what a question only implies, and of a guess.


@dataclass(frozen=True)
class Selection:
    """The facts that have these labels and this period, in these rows and columns if any are given."""

    mentions: tuple[Mention, ...] = ()
    period: Period | None = None
    lines: tuple[frozenset[int] | None, frozenset[int] | None] = (None, None)
    is_total: bool = False  # Whether several facts may be added up.

    def plus(self, *mentions: Mention) -> "Selection":
        return replace(self, mentions=(*self.mentions, *mentions))

    def during(self, period: Period | None) -> "Selection":
        return replace(self, period=period)


def exactly(dimension: int, label: str) -> Mention:
    return Mention(dimension, {label: EXACT}, label, frozenset(stems(label)))


def are_rivals(a: Mention, b: Mention) -> bool:
    """Whether two mentions name different labels of one dimension, and not two halves of one label."""
    if a.dimension != b.dimension:
        return False
    if min(a.fit, b.fit) >= EXACT and not any(
        fit_of(x, a.said | b.said) > PARTIAL for x in a.fits.keys() & b.fits.keys()
    ):
        return a.labels != b.labels
    return a.fits.keys().isdisjoint(b.fits)


@lru_cache(maxsize=64)
def _can_be_added(heading: str, labels: tuple[str, ...], are_records: bool = False) -> bool:
    """Regions can be added up, and so can costs. Costs and the revenue that they are taken from cannot."""
    if has(heading, "measures") or any(role_of(label) != "part" or has(label, "plans") for label in labels):
        return False
    if any(label.lower().startswith("of which") for label in labels):
        return False
    if has(heading, "groups") or (are_records and heading and not has(heading, "lines")):
        return True
    labels = tuple(filter(None, labels)) or ("",)
    shared = frozenset.intersection(*(frozenset(stems(label)) for label in labels))
    own = [set(stems(label)) - shared for label in labels]
    results = word_list("incomes") | word_list("rates") | {"net", "gross", "dilut", "includ", "which"}
    sides = sum(bool(words & {"asset", "liabil", "equiti"}) for words in own)
    return all(own) and sides < 2 and not any(words & results for words in own)


@dataclass
class Selector:
    """Makes figures from one table for one question, and keeps account of what it had to assume.

    With `guess`, a doubt only lowers the certainty. With `as_amounts`, a cost that is printed as negative is positive.
    """

    facts: Facts
    guess: bool = False
    as_amounts: bool = False
    said: frozenset[str] = frozenset()  # The stems of the question and the description.
    hints: frozenset[str] = frozenset()  # Those that may choose among labels that no mention has chosen among.
    wants_actual: bool = False
    wants_unit: Unit | None = None
    wants_closing: bool = False
    wants_count: bool = False
    wants_amount: bool = False  # Rather than the percentage beside it.
    verb: str = ""  # One that was passed over. A flow can be `baked`, and a balance that is `hired` is a change.
    pools: bool = False  # Whether rows that nothing tells apart are added up, as they are on each side of a ratio.
    trusted: frozenset[str] = frozenset()  # Mentions that only choose among what a description leaves open.
    may_be_term: Callable[[str], bool] | None = None  # True of a noun that a model may know, which is not passed over.
    notes: dict[str, None] = field(default_factory=dict)
    certainties: dict[str, float] = field(default_factory=dict)
    defaulted: set[int] = field(default_factory=set)  # Dimensions in which a total or all the labels were taken.

    @property
    def certainty(self) -> float:
        return prod(self.certainties.values(), start=1.0)

    def doubt(self, cause: str, error: type[NrpdError] = QuestionError) -> None:
        if not self.guess:
            raise error(cause)
        self.certainties["guess"] = GUESSED

    def assume(self, note: str = "") -> None:
        self.certainties["assumed"] = ASSUMED
        self.notes |= {note: None} if note else {}

    def name(self, fact: Fact) -> str:
        """A fact's labels and period, without the labels that the whole table shares."""
        dimensions = self.facts.dimensions
        labels = [
            label
            for label, d in zip(fact.labels, dimensions, strict=True)
            if label
            and (not d.is_section or self.facts.is_repeated(fact))
            and (len(d.places) > 1 or len(dimensions) < 4)
        ]
        period = fact.period and (fact.period._replace(months=0) if fact.period.date else fact.period)
        return " ".join([*labels, str(period or "")]).strip() or self.facts.table.name(fact.place[0])

    # Labels

    def labels_for(self, mentions: Sequence[Mention]) -> list[str]:
        """The labels of one dimension that fit all these mentions best."""
        first, *others = mentions
        said = first.said.union(*(other.said for other in others))
        fits = {x: fit for x, fit in first.fits.items() if all(x in other.fits for other in others)}
        fits = {x: max(fit_of(x, said), PARTIAL) for x in fits} if others else fits
        least = max(fits.values(), default=0) - 3.5 * TIE
        best = [x for x, fit in fits.items() if fit > least and (fit > BUT_FOR_FILLERS or fit > least + 2.5 * TIE)]
        if len(best) > 1 and least < PARTIAL:  # The rest of a label may stand elsewhere in the question.
            return _most(best, lambda label: needed_stems(label) <= self.said | word_list("fillers"))
        return best

    def _lines(self, selection: Selection) -> tuple[list[int], list[int]]:
        lines, by_dimension = list(selection.lines), defaultdict(list)
        for mention in selection.mentions:
            by_dimension[mention.dimension].append(mention)
        for number, mentions in by_dimension.items():
            dimension = self.facts.dimensions[number]
            places = frozenset(place for label in self.labels_for(mentions) for place in dimension.places[label])
            before = lines[dimension.axis]
            lines[dimension.axis] = places if before is None else places & before
        rows, columns = (sorted(x) if x is not None else every for x, every in zip(lines, self._every, strict=True))
        return rows, columns

    def matching(self, selection: Selection) -> list[Fact]:
        """The facts with a selection's labels, of whichever period."""
        return self.facts.at(*self._lines(selection))

    def in_period(self, selection: Selection) -> list[Fact]:
        """Those of them that bear on its period."""
        lines, dated = list(self._lines(selection)), [axis for axis in (ROWS, COLUMNS) if self.facts.period_at[axis]]
        if selection.period and len(dated) == 1:  # Then whole rows or columns can go, before any fact is made.
            at, kept = (
                self.facts.period_at[dated[0]],
                near(self.facts, set(self.periods_of(selection)), selection.period),
            )
            lines[dated[0]] = [line for line in lines[dated[0]] if at.get(line) in kept] or lines[dated[0]][:50]
        return within(self.facts, self.facts.at(*lines), selection.period)

    def periods_of(self, selection: Selection) -> list[Period]:
        """The periods that the table has for a selection's labels, oldest first."""
        down, across = (
            {at.get(line) for line in lines}
            for at, lines in zip(self.facts.period_at, self._lines(selection), strict=True)
        )
        return sorted({period for one in down for other in across if (period := merged((one, other)))})

    def has_any(self, selection: Selection) -> bool:
        return all(self._lines(selection))

    def has_whole(self, number: int) -> bool:
        """Whether a dimension's labels are parts of something, as regions are and measures are not."""
        dimension = self.facts.dimensions[number]
        labels = tuple(label for label in list(dimension.places)[:200] if label and role_of(label) != "derived")
        if any(role_of(label) == "total" for label in labels):
            return True
        is_lone_axis = dimension.axis == COLUMNS and any(len(d.places) > 1 for d in self.facts.dimensions[:-1])
        return (
            bool(labels)
            and _can_be_added(dimension.heading, labels)
            and not (is_lone_axis and self.facts.period_at[ROWS])
        )

    def check_alike(self, facts: Sequence[Fact], selection: Selection) -> None:
        """Refuse to aggregate different measures, or a part with a total that may include it."""
        for number in self.differing(facts):
            dimension, labels = self.facts.dimensions[number], tuple(dict.fromkeys(f.labels[number] for f in facts))
            is_listed = any(m.dimension == number and m.fit >= EXACT for m in selection.mentions)
            are_records = dimension.axis == ROWS and len(self.facts.columns) > 1 and not self.facts.period_at[COLUMNS]
            if not (dimension.is_section or is_listed or are_records or _can_be_added(dimension.heading, labels)):
                self.doubt(f"{listed(labels)} are of several kinds, or some include others. Say which to use.")
        self.check_parts(facts)
        if len({fact.unit.kind for fact in facts} - {""}) > 1:
            self.doubt(f"{listed(map(self.name, facts[:50]))} are in different units. Say which to use.")

    def check_parts(self, facts: Sequence[Fact]) -> None:
        for number in self.differing(facts):
            if cause := counted_twice(self.facts, number, frozenset(fact.labels[number] for fact in facts)):
                self.doubt(cause)

    @property
    def _every(self) -> tuple[list[int], list[int]]:
        return self.facts.rows, self.facts.columns

    def narrowed(self, facts: list[Fact], selection: Selection, totals: bool = True) -> list[Fact]:
        """Without the facts that a question passes over unless it names them, such as a printed change or a budget.

        With `totals`, a total stands for its parts. Otherwise the parts stand for it.
        """
        for number in reversed(range(len(self.facts.dimensions))):
            unit_of = {fact.labels[number]: fact.unit for fact in facts if fact.number} or {"": Unit()}
            if len({fact.labels[number] for fact in facts}) > 1 and not self.facts.dimensions[number].is_section:
                labels = list(dict.fromkeys(fact.labels[number] for fact in facts))
                kept = set(self._preferred(number, labels, unit_of, selection, totals))
                facts = [fact for fact in facts if fact.labels[number] in kept]
        for number, dimension in enumerate(self.facts.dimensions):
            if dimension.is_section and totals and len({fact.labels for fact in facts}) > 1:
                facts = self._in_best_sections(facts, number)
        if len(facts) < 50 and len({(fact.place[0], fact.labels, fact.period) for fact in facts}) < len(facts):
            # Only the unit tells `2023 $m` from `2023 %`.
            facts = [f for f in facts if (f.unit.kind == "%") == (self.wants_unit == FRACTION)] or facts
        return facts

    def _in_best_sections(self, facts: list[Fact], number: int) -> list[Fact]:
        amounts = {fact.labels[number] for fact in facts if fact.unit.kind != "%" and self.wants_amount}

        def merit(label: str) -> tuple[float, ...]:
            hinted = len(self.hints.intersection(stems(label)))
            return hinted, not has_word(label, "restated"), label in amounts, role_of(label) == "total"

        kept = set(_most(list({fact.labels[number] for fact in facts}), merit))
        return [fact for fact in facts if fact.labels[number] in kept]

    def _preferred(
        self, number: int, labels: list[str], unit_of: dict[str, Unit], selection: Selection, totals: bool
    ) -> list[str]:
        mentions = [mention for mention in selection.mentions if mention.dimension == number]
        if len(labels) < 2000 and (totals or not mentions):
            named = frozenset().union(*(mention.said for mention in selection.mentions))
            hints = self.hints - named - (frozenset() if totals else word_list("totals"))
            labels = _most(labels, lambda label: len(hints.intersection(stems(label))))
        if wanted := self.wants_unit:
            labels = _most(labels, lambda label: unit_of.get(label, Unit()).kind == wanted.kind)
        labels = _most(labels, lambda label: role_of(label) != "derived")
        if len(labels) < 2000:
            labels = _most(labels, lambda label: not has_word(label, "restated"))
        if self.wants_count and not mentions and self.facts.dimensions[number].axis == COLUMNS:
            labels = _most(labels, lambda label: needed_stems(label) <= word_list("counts") | {"sold"} and bool(label))
        if mentions and (fits := mentions[0].fits) and mentions[0].fit > BUT_FOR_FILLERS:
            labels = _most(labels, lambda label: fits[label])
        if self.wants_actual and any(has(label, "plans") for label in labels[:50]):
            labels = _most(labels, lambda label: not has(label, "plans"))
        is_column = self.facts.dimensions[number].axis == COLUMNS
        is_count = (self.wants_count or self.wants_amount) and is_column
        if (is_count or (mentions and mentions[0].fit > PARTIAL)) and not self.wants_unit and len(labels) < 200:
            labels = _most(labels, lambda label: unit_of.get(label, Unit()).kind != "%")
        if mentions and len(labels) < 200:  # `Employer` is not `Non-employer`.
            labels = _most(
                labels, lambda x: not any(re.match("non|without", s) and s not in self.said for s in stems(x))
            )
        if len(labels) > 1 and not mentions:
            self.defaulted.add(number)
        if not totals:
            return _most(labels, lambda label: role_of(label) != "total")
        wholes = [label for label in labels if role_of(label) == "total" and self._is_whole(number, label, labels)]
        if len(labels) > 1 and wholes:
            self.certainties |= {} if selection.is_total else {"assumed": ASSUMED}
            return _most(wholes, lambda label: ("grand" in stems(label), len(self.said.intersection(stems(label)))))
        if is_column and 1 < len(labels) < 200 and (whole := self._whole_level(labels)):
            self.defaulted.add(number)
            self.assume(f"Of the columns that fit, {whole!r} was taken.")
            return [whole]
        return [""] if "" in labels and not mentions else labels

    def _whole_level(self, labels: list[str]) -> str | None:
        """Of headers with several levels that differ in one, such as `Men mean` and `Both sexes mean`, the total's."""
        own = [frozenset(stems(label)) for label in labels]
        shared = frozenset.intersection(*own)
        unsaid = [words - shared for words in own]
        wholes = [label for label, words in zip(labels, unsaid, strict=True) if words & word_list("totals")]
        is_plain = (
            len(wholes) == 1 and "other" not in stems(wholes[0]) and not any(words & self.hints for words in unsaid)
        )
        return wholes[0] if shared and is_plain else None

    def _is_whole(self, number: int, total: str, labels: list[str]) -> bool:
        """Whether a total is that of all the labels. `Total revenue` in a statement is only if it is asked for."""
        context = " ".join((self.facts.dimensions[number].heading, *self.facts.title))
        own = needed_stems(total) - word_list("totals") - word_list("fillers")
        if own <= self.said.union(stems(context)) or total.lower().startswith(("all ", "both ", "grand ")):
            return True
        is_only = "total" in self.said and sum(role_of(label) == "total" for label in labels) == 1
        return total == labels[-1] and (is_only or _can_be_added("", tuple(labels[:-1]) or ("",)))

    def _check_names(self, fact: Fact, selection: Selection) -> None:
        """Refuse a label that the question's words fit only as `revenue` fits `Deferred revenue`. Note a loose one."""
        for mention in selection.mentions:
            label = fact.labels[mention.dimension]
            missing = needed_stems(label) - self.said - word_list("fillers")
            missing = missing.difference(*(other.said for other in selection.mentions))
            name, own = stems(mention.text), " ".join(stems(label))
            is_split = len(name) > 1 and name in synonyms() and " ".join(name) not in own
            turns = (
                missing & word_list("turns")
                or any(s.startswith("non") for s in missing)
                or ("cost" in missing and "cost of" in label.lower())
            )
            if (
                missing
                and mention.text not in self.trusted
                and (turns or is_split or (mention.is_loose and len(missing) > 1))
            ):
                self.doubt(f"The table has no {mention.text!r}. The nearest is {label!r}, which may be another thing.")
            fit = (PARTIAL if missing else min(max(mention.fit, BUT_FOR_FILLERS), EXACT)) * (
                LOOSE if mention.is_loose else 1
            )
            self.certainties[mention.text] = 1 if fit > EXACT - TIE else fit
            if missing or mention.is_loose:
                self.notes[f"{mention.text!r} was read as {label!r}."] = None

    # Periods

    def _lacks(self, asked: Period, facts: Iterable[Fact]) -> str:
        have = [str(period) for period in sorted({fact.period for fact in facts if fact.period})]
        return f"The question names {str(asked)!r}, and the table has {listed(have, 12) or 'no periods'} for that."

    def over(self, facts: list[Fact], asked: Period | None, is_total: bool) -> Calculation:
        """One figure for a period from facts with the same labels: a cell, a closing balance, or a sum of flows."""
        nature, periods = self.facts.nature(facts[0]), {fact.period for fact in facts}
        if len(periods) == 1 and (asked is None or None in periods):
            return self._added(facts, is_total)
        if asked is None or None in periods:
            if (is_total or self.facts.is_ledger) and nature == "flow" and (parts := tiles(self.facts, facts, None)):
                return aggregate("sum", self.cells(parts))
            shown = listed(self.name(fact) for fact in facts)
            self.doubt(f"The question does not say which of {shown} it means. Name a period.")
            return self.cells([max(facts, key=lambda fact: fact.period or Period(0, 0))])[0]
        if same := self._same(facts, asked, nature):
            return self._added(same, is_total)
        inside = [fact for fact in facts if fact.period and asked.holds(fact.period)]
        if nature == "balance" or (
            self.wants_closing and not has(" ".join((*facts[0].labels, *self.facts.title)), "flows")
        ):
            last = max((fact.period for fact in inside if fact.period), default=None)
            is_lone_date = last and last.date and len(periods) == 1 and not self.wants_closing
            if last and (last.end == asked.end or is_lone_date) and asked.months <= 12:
                self.assume(f"A balance for {asked} is that of its last date.")
                return self._added([fact for fact in inside if fact.period == last], is_total)
            if is_total and asked.months > 12 and (parts := tiles(self.facts, inside, asked)):
                return aggregate("sum", self.cells(parts))
        elif nature == "flow" or len(inside) == 1:
            if parts := tiles(self.facts, inside, asked):
                return aggregate("sum", self.cells(parts))
            by_period = {fact.period: fact for fact in facts}
            if trailing := trailing_year(set(filter(None, by_period)), asked):
                year, new, old = self.cells(by_period[period] for period in trailing)
                return operation("subtract", operation("add", year, new), old)
            for a, b in permutations(facts[:50], 2):
                if a.period and b.period and remainder(a.period, b.period) == asked[:2]:
                    return operation("subtract", *self.cells([a, b]))
        kind = {"rate": "A rate cannot be added up.", "flow": "That does not make up the whole of it."}.get(nature, "")
        self.doubt(f"{self._lacks(asked, facts)} {kind}".strip())
        return self.cells([max(inside or facts, key=lambda fact: fact.period or asked)])[0]

    def _same(self, facts: list[Fact], asked: Period, nature: str) -> list[Fact]:
        """The facts whose period is the one asked for."""
        tests: list[Callable[[Period], bool]] = [
            lambda p: p.date == asked.date != () and asked.months in (0, p.months),
            lambda p: p[:2] == asked[:2] and not (p.date and asked.date and p.months == 0),
            lambda p: asked.is_year and p.months == 12 and p.year == asked.year,
            lambda p: asked.is_year and p.months == 12 and p.date[:1] == (asked.year,),
            lambda p: (
                p.end == asked.end and bool(asked.date) and asked.date[2:] > (24,) and not p.date and not asked.months
            ),
            lambda p: p.end == asked.end and nature == "balance" and p.months > asked.months and not asked.date,
            lambda p: p.end == asked.end and p.months == 0 and len(self.facts.periods) < 4 and not asked.date,
            lambda p: p.is_year and p.year == asked.year and asked.months in (0, 12) and asked.date[2:] > (24,),
            lambda p: p.is_year and p.year == asked.year and asked.month == self.facts.year_end and asked.months < 2,
        ]
        for test in tests:
            found = [fact for fact in facts if fact.period and test(fact.period)]
            if len({fact.period for fact in found}) > 1 and nature != "balance":
                self.doubt(f"{str(asked)!r} could be {listed(str(fact.period) for fact in found)}. Say which.")
            if found:
                return [fact for fact in found if fact.period == found[0].period]
        return []

    # Figures

    def cells(self, facts: Iterable[Fact]) -> list[Calculation]:
        found = []
        for fact in facts:
            if fact.number is None:
                (row, column), table = fact.place, self.facts.table
                text = table.rows[row][column]
                holds = f"holds {text!r}, which is not a number" if any(map(str.isalnum, text)) else "is empty"
                self.doubt(
                    f"The cell for {table.name(row)!r} and {table.rows[0][column]!r} "
                    f"{holds}. If it means zero, write 0."
                )
            if fact.place[0] in stray_rows(self.facts) and self.said.isdisjoint(stems(UNNAMED)):
                above = self.facts.table.name(fact.place[0] - 1)
                self.doubt(f"The row below {above!r} has no name, and was not found to be a sum of others. Name it.")
            if (pair := PAIRED.search(" ".join(fact.labels))) and not self.said.isdisjoint(stems(pair[1])):
                self.doubt(f"Of a cell that holds {pair[0]!r}, only the first figure is read. Give each a column.")
            if self.as_amounts and self.facts.is_negative_cost(fact):
                self.notes["A cost that is printed as negative was taken as an amount."] = None
                found.append(negated(cell(fact)))
            else:
                found.append(cell(fact if fact.number else self._guessed(fact)))
        return found

    def _guessed(self, fact: Fact) -> Fact:
        """With any number that stands among a cell's words."""
        return fact._replace(number=next(iter(spellings(self.facts.table.rows[fact.place[0]][fact.place[1]])), None))

    def _added(self, facts: list[Fact], is_total: bool) -> Calculation:
        """Facts that nothing tells apart are entries of a ledger, if they are to be added up."""
        rows = {fact.place[0] for fact in facts}
        # Rows of one name with a heading or a total between them belong to different parts of the table.
        between = () if self.facts.is_ledger else self.facts.table.rows[min(rows) : max(rows)]
        are_rows = len(rows) == len(facts) and all(any(row[1:]) and role_of(row[0]) != "total" for row in between)
        is_total = are_rows and (is_total or self.pools or self.facts.is_ledger)
        if len(facts) > 1 and not (is_total and self.facts.nature(facts[0]) != "rate"):
            name = self.facts.table.name(facts[0].place[0])
            self.doubt(f"{len(facts)} rows are called {name!r}. Ask for their total or average, or name one.")
            facts = facts[:1]
        return aggregate("sum", self.cells(facts))

    def candidates(self, selection: Selection, totals: bool = True) -> list[Fact]:
        """The facts that a selection leaves in play. There is at least one."""
        if not self.has_any(selection):
            raise QuestionError(f"No figure is for {listed(mention.text for mention in selection.mentions)} at once.")
        if not (facts := self.in_period(selection)):
            facts = self.matching(selection)
            self.doubt(self._lacks(selection.period or Period(0, 0), facts))
        facts = self.narrowed(facts, selection, totals)
        for fact in facts[:1]:
            self._check_names(fact, selection)
        return facts

    def differing(self, facts: Sequence[Fact]) -> list[int]:
        """The dimensions in which facts differ."""
        return [k for k in range(len(self.facts.dimensions)) if any(f.labels[k] != facts[0].labels[k] for f in facts)]

    def _may_add(self, groups: list[list[Fact]], selection: Selection) -> bool:
        firsts, dimensions = [group[0] for group in groups], self.facts.dimensions
        if any(self.facts.nature(fact) == "rate" for fact in firsts):
            return False
        for number in self.differing(firsts):
            dimension, labels = dimensions[number], tuple(dict.fromkeys(fact.labels[number] for fact in firsts))
            is_named = any(mention.dimension == number for mention in selection.mentions)
            # In a long table, a key that the question leaves out is meant to be added over.
            is_key = (
                dimension.axis == ROWS and len(dimension.places) < len(self.facts.rows) and not dimension.is_section
            )
            is_key = is_key or (dimension.axis == ROWS and self.facts.is_ledger)
            if not ((is_key and not is_named) or (selection.is_total and (self.as_amounts or is_key))):
                return False
            if not _can_be_added(
                dimension.heading, labels, dimension.axis == ROWS and not self.facts.period_at[COLUMNS]
            ):
                return False
            if dimension.axis == COLUMNS and not is_named and self.facts.period_at[ROWS] and not selection.period:
                return False
        return True

    def figure(self, selection: Selection) -> Calculation:
        """The one figure that a selection stands for."""
        facts = self.candidates(selection)
        groups = grouped(facts, lambda fact: fact.labels)
        if (
            len(set(self.facts.period_at[ROWS].values())) == len(self.facts.rows)
            and len({f.place[1] for f in facts}) == 1
        ):
            groups = [facts]  # Each row is a period, so a label beside it, such as a week's number, only goes with it.
        if len(groups) > 1 and not self._may_add(groups, selection):
            differing = self.differing(facts)
            names = (" ".join(filter(None, (group[0].labels[k] for k in differing))) for group in groups)
            named = [mention.text for mention in selection.mentions if mention.dimension in differing]
            shown = listed(name or self.name(group[0]) for name, group in zip(names, groups, strict=True))
            self.doubt(
                f"{named[0]!r} could be {shown}. Give more of the name."
                if named
                else f"The question does not say which of {shown} it means."
            )
            groups = [max(groups, key=lambda group: self.likeness(group[0], differing))]
        elif len(groups) > 1 and not selection.is_total:
            self.assume(f"It is the sum over {listed(group[0].labels[self.differing(facts)[0]] for group in groups)}.")
        elif len(groups) == 1:
            self._check_section(facts[0], selection)
        if (
            len(groups) > 1
            and selection.period is None
            and not (selection.is_total or self.facts.is_ledger)
            and len({f.period for f in facts}) > 1
        ):
            self.doubt(f"The question does not say which of {listed(str(f.period) for f in facts)} it means.")
        self.check_parts([group[0] for group in groups])
        is_total = selection.is_total or len(groups) > 1
        return aggregate("sum", [self.over(group, selection.period, is_total) for group in groups])

    def likeness(self, fact: Fact, dimensions: Sequence[int] = (-1,)) -> tuple[bool, int]:
        """For a guess: how many of the question's words a fact's labels have."""
        own = set(stems(" ".join(fact.labels[number] for number in dimensions)))
        return fact.number is not None, len(own & self.said)

    def _check_section(self, fact: Fact, selection: Selection) -> None:
        """A row with no figures looks like a heading. Its name must not fetch the row below it."""
        dimensions = [self.facts.dimensions[mention.dimension] for mention in selection.mentions]
        on_rows = [dimension for dimension in dimensions if dimension.axis == ROWS]
        is_lone = on_rows and len(on_rows[0].places.get(fact.labels[self.facts.dimensions.index(on_rows[0])], ())) == 1
        if is_lone and all(d.is_section for d in on_rows) and fact.role != "total" and not selection.lines[ROWS]:
            self.doubt(f"{listed(mention.text for mention in selection.mentions)} has no figures of its own.")


def grouped(facts: Iterable[Fact], key: Callable[[Fact], object]) -> list[list[Fact]]:
    groups = defaultdict(list)
    for fact in facts:
        groups[key(fact)].append(fact)
    return list(groups.values())


def _most(labels: list[str], merit: Callable[[str], float | tuple[float, ...]]) -> list[str]:
    """The labels of the highest merit."""
    merits: list = [merit(label) for label in labels]
    best = max(merits, default=0)
    return [label for label, own in zip(labels, merits, strict=True) if own == best]
