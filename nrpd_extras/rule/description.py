"""Descriptions: parsing one into a formula over selections, and evaluating it. Nothing in one is ever run as code."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from rapidfuzz import fuzz, process

from nrpd_extras.rule import calculation as calc
from nrpd_extras.rule.calculation import AGGREGATES, Calculation
from nrpd_extras.rule.cues import LISTS
from nrpd_extras.rule.recognition import names_of
from nrpd_extras.rule.selection import Selection, Selector, are_rivals, grouped
from nrpd_utils.core.errors import DescriptionError, QuestionError
from nrpd_utils.core.numbers import is_number, is_year, spellings
from nrpd_utils.core.table import UNNAMED
from nrpd_utils.tables.covering import tiles, within
from nrpd_utils.tables.facts import COLUMNS, ROWS, Facts
from nrpd_utils.tables.names import BUT_FOR_FILLERS, PARTIAL
from nrpd_utils.tables.periods import Period, merged, periods_in
from nrpd_utils.tables.words import listed, normal, stems, word_list, words

MAX_LENGTH, MAX_NESTING, MAX_OPERANDS, MAX_NAME_TOKENS = 4000, 32, 100, 80
_TOKEN = re.compile(r"\"[^\"]+\"|\u201c[^\u201d]+\u201d|(?:\d[\d,]*\d|\d)(?:\.\d+)?%?(?!\w)|\.\d+|\w+|\*\*|\S")
NOWHERE = Selection(lines=(frozenset(), frozenset()))  # That of a name which only the text round the table has.
_CLOSES = {"[": "]", "(": ")", "{": "}"}
_RANKS = {"greater": 0, "smaller": 0, "add": 1, "subtract": 1, "multiply": 2, "divide": 2, "exp": 3}
_OPERATORS, _FUNCTIONS = (
    {tuple(phrase.split()): op for op, phrases in LISTS[name].items() for phrase in phrases.split("|")}
    for name in ("operators", "functions")
)


@dataclass(frozen=True)
class Formula:
    """An operation on parts, a number, or a name with the facts that it selects."""

    op: str
    parts: tuple["Formula", ...] = ()
    text: str = ""
    selection: Selection = Selection()  # noqa: RUF009 (it is frozen)

    @property
    def shape(self) -> object:
        return self.op, self.text.casefold(), tuple(part.shape for part in self.parts)

    @property
    def is_whole(self) -> bool:
        """Whether it is an aggregate over all that one name selects."""
        return self.op in AGGREGATES and len(self.parts) == 1

    def walk(self) -> list["Formula"]:
        return [self, *(inner for part in self.parts for inner in part.walk())]

    def names(self) -> list["Formula"]:
        return [part for part in self.walk() if part.op == "name"]

    def terms(self) -> list["Formula"]:
        """What is added up, however the additions are bracketed."""
        return [term for part in self.parts for term in part.terms()] if self.op == "add" else [self]

    def offsets(self, offset: int = 0) -> Iterator[int]:
        """For each name, which of the scopes in play it takes: a name that is set against itself takes the next."""
        if self.op == "name":
            yield offset
        elif not self.names() or all("[" in name.text for name in self.names()):
            yield from (offset for _ in self.names())
        elif self.op == "add":
            seen: Counter[object] = Counter()
            for term in self.terms():
                yield from term.offsets(offset + seen[term.shape])
                seen[term.shape] += 1
        elif self.parts:
            first, *others = self.parts
            yield from first.offsets(offset)
            for k, part in enumerate(others, 1):
                is_base = first.op in ("subtract", "add") and first.parts[0].shape == first.parts[1].shape == part.shape
                yield from part.offsets(offset + (k if part.shape == first.shape else is_base))

    def scopes_needed(self) -> int:
        return max(self.offsets(), default=0) + 1

    def fixed_dimensions(self, facts: Facts) -> set[int]:
        """The dimensions in which every name has one label."""
        fixed = []
        for selection in (name.selection for name in self.names()):
            own = {m.dimension for m in selection.mentions if len(m.labels) == 1}
            for k, dimension in enumerate(facts.dimensions):
                lines = selection.lines[dimension.axis]
                own |= {k} if lines and len({dimension.label_at.get(line) for line in lines}) == 1 else set()
            fixed.append(own)
        return set.intersection(*fixed) if fixed else set()


def _squeezed(text: str) -> str:
    return "".join(text.casefold().split())


@lru_cache(maxsize=4)
def _headers(facts: Facts) -> dict[str, tuple[int, frozenset[int]]]:
    """The rows or else the columns that have each header, to the letter."""
    rows, found = facts.table.rows, dict[str, tuple[int, frozenset[int]]]()
    first = [0] if 0 not in facts.rows and any(map(spellings, rows[0][1:])) and not facts.period_at[COLUMNS] else []
    for axis, headers in (
        (COLUMNS, {c: rows[0][c] for c in facts.columns}),
        (ROWS, {r: rows[r][0] or UNNAMED for r in (*first, *facts.rows)}),
    ):
        places: dict[str, list[int]] = {}
        for place, header in headers.items():
            places.setdefault(_squeezed(header), []).append(place)
            if axis == ROWS and ": " in header and facts.dimensions[0].is_section:
                places.setdefault(_squeezed(header.rpartition(": ")[2]), []).append(place)
        found |= {header: (axis, frozenset(these)) for header, these in places.items() if header}
    return found


def select(name: str, facts: Facts) -> tuple[Selection, float] | None:
    """What a name selects and how well it fits, if all its words are labels or periods of the table."""
    if found := _headers(facts).get(_squeezed(name)):
        axis, places = found
        return Selection(lines=(places, None) if axis == ROWS else (None, places)), 1
    text = facts.in_own_periods(normal(name))
    periods = periods_in(text.lower(), facts.day_first) if facts.periods else []
    if periods and facts.period_at[ROWS] and len(facts.rows) < 200:  # Such as `balance december 2018`.
        rows = [row for row in facts.rows if set(stems(name)) <= set(stems(facts.table.name(row)))]
        if len({facts.table.name(row) for row in rows}) == 1 and not all(word.isdigit() for word in stems(name)):
            return Selection(lines=(frozenset(rows), None)), BUT_FOR_FILLERS
    timed = {k for _, start, stop in periods for k in range(start, stop)}
    mentions = names_of(facts).find(text, lambda word: word.start in timed, eager=True)
    covered = {k for mention in mentions for k in range(mention.start, mention.stop)}
    periods = [found for found in periods if found[1] not in covered]
    left = {w.stem for w in words(text) if not w.is_minor and w.start not in covered | timed}
    spare = word_list("fillers") | {"cost", "expens", "end"} | set(stems(" ".join(d.heading for d in facts.dimensions)))
    if not (mentions or periods) and left and left <= set(stems(" ".join(facts.title))) | {"total"}:
        return Selection(is_total="total" in left), PARTIAL  # It names what the whole table measures.
    if (
        not (mentions or periods)
        or left - spare - set(stems(" ".join(facts.title)))
        or any(are_rivals(a, b) for a in mentions for b in mentions)
    ):
        return None
    if len(periods) == 2 and re.search(r"\bto\b|-|\.\.|:|through", text[periods[0][2] : periods[1][1]]):
        period: Period | None = periods[0][0].through(periods[1][0])
    else:
        period = merged(period for period, _, _ in periods)
    if period and not period.year and len(years := {p.year for p in facts.periods if p.month == period.month}) == 1:
        period = period.in_year(years.pop())
    return Selection(tuple(mentions), period, is_total="total" in left), min(
        [1, *(mention.fit for mention in mentions)]
    )


class _Parser:
    """Recursive descent. Names may hold signs and brackets, so each operand is first tried as the longest name."""

    def __init__(
        self, text: str, selector: Selector, terms: Mapping[str, str], is_in_text: Callable[[str], bool] | None
    ) -> None:
        self.is_in_text = is_in_text
        self.text, self.selector, self.facts, self.terms = text, selector, selector.facts, terms
        self.spans = [match.span() for match in _TOKEN.finditer(text)]
        self.tokens = [text[start:stop].lower() for start, stop in self.spans]
        self.at = self.operands = 0

    def token(self, at: int) -> str:
        return self.tokens[at] if at < len(self.tokens) else ""

    def between(self, start: int, stop: int) -> str:
        return self.text[self.spans[start][0] : self.spans[stop - 1][1]]

    def phrase(self, at: int, phrases: dict[tuple[str, ...], str]) -> tuple[int, str]:
        """Where the longest phrase that starts here stops, and what it means."""
        stops = range(min(at + 5, len(self.tokens)), at, -1)
        return next(((stop, op) for stop in stops if (op := phrases.get(tuple(self.tokens[at:stop])))), (at, ""))

    def fail(self) -> DescriptionError:
        where = f"from {self.text[self.spans[self.at][0] :][:40]!r} on" if self.at < len(self.spans) else "to its end"
        return DescriptionError(
            f"Cannot read the description {where}: an operand, a sign or a bracket is missing. "
            "A description looks like (rent - rent) / rent."
        )

    def expression(self, depth: int, rank: int = 0) -> Formula:
        left = self.operand(depth)
        while (found := self.phrase(self.at, _OPERATORS))[1] and _RANKS[op := found[1]] >= rank:
            if op == "exp" and left.text == "negated":
                raise DescriptionError("A minus before a power can be read two ways. Write -(a ^ b), or (0 - a) ^ b.")
            self.at = found[0]
            right = self.expression(depth + 1, _RANKS[op] + (op != "exp"))
            left = Formula("greater", (right, left)) if op == "smaller" else Formula(op, (left, right))
        return left

    def stops(self, start: int) -> list[int]:
        """Where a name that starts here may stop."""
        ends = ("", ",", ";", "and", "to", *_CLOSES, *_CLOSES.values())
        stops = range(start + 1, min(start + MAX_NAME_TOKENS, len(self.tokens)) + 1)
        return [stop for stop in stops if self.token(stop) in ends or self.phrase(stop, _OPERATORS)[1]]

    def operand(self, depth: int) -> Formula:
        if depth > MAX_NESTING:
            raise DescriptionError(f"The description is nested more than {MAX_NESTING} deep. Simplify it.")
        start, token, headers = self.at, self.token(self.at), _headers(self.facts)
        exact = [
            stop
            for stop in self.stops(start)
            if _squeezed(self.between(start, stop)) in headers and self._ends_name(stop)
        ]
        if exact and self._is_name(self.between(start, exact[-1])):
            if (
                len(exact) > 1
                and (after := self.phrase(exact[0], _OPERATORS))[1]
                and after[0] < exact[-1]
                and self.text[self.spans[exact[0] - 1][1]] == " "
                and _squeezed(self.between(after[0], exact[-1])) in headers
            ):
                self.selector.doubt(
                    f"{self.between(start, exact[-1])!r} is a name and also a calculation. Put names in double quotes.",
                    DescriptionError,
                )
            return self.name(exact[-1])
        if close := _CLOSES.get(token):
            self.at += 1
            inner = self.expression(depth + 1)
            if self.token(self.at) != close:
                raise self.fail()
            self.at += 1
            return replace(inner, text="") if inner.text == "negated" else inner
        if token in ("-", "\u2212"):
            self.at += 1
            inner = self.operand(depth + 1)
            if inner.op == "number":
                return Formula("number", text=f"-{inner.text}".removeprefix("--"))
            return Formula("multiply", (inner, Formula("number", text="-1")), "negated")
        if is_number(token) and start + 1 in self.stops(start) and not self._is_name(token):
            self.at += 1
            return Formula("number", text=token.replace(",", ""))
        return self.function(depth) or self.name(self._loose_stop())

    def _ends_name(self, stop: int) -> bool:
        """Whether a header that stops here is the whole name, and not the `long` of `long-term debt`."""
        if (
            self.token(stop) in ("and", "to", ",")
            or (self._touches(stop) and self.token(stop) == "-")
            or self.token(stop).isalpha()
        ):
            longer = next((k for k in self.stops(stop) if k > stop + 1), None)
            found = longer and select(self.between(self.at, longer), self.facts)
            return not (
                found
                and len(found[0].mentions) == 1
                and found[0].mentions[0].start == 0
                and found[1] > PARTIAL
                and self._has_signs(found[0], self.at, longer or 0)
            )
        return True

    def _is_name(self, text: str) -> bool:
        """A number is a name if it is a year near the table's, or a row's header and no usual constant."""
        if not is_number(text):
            return True
        if is_year(text) and any(abs(period.year - int(text)) <= 5 for period in self.facts.periods):
            return True
        only_numbers = not any(map(str.isalpha, self.tokens))
        return _headers(self.facts).get(text, (COLUMNS,))[0] == ROWS and (
            only_numbers or text not in ("1", "2", "3", "4", "5", "100", "1000")
        )

    def _touches(self, at: int) -> bool:
        """Whether a sign stands inside a word, as the hyphen of `long-term` does."""
        return 0 < at < len(self.tokens) - 1 and self.spans[at - 1][1] + 1 == self.spans[at + 1][0]

    def _has_signs(self, selection: Selection, start: int, stop: int) -> bool:
        """Whether the signs and the repeated words in a stretch are its label's own: `rent - rent` is no name."""
        labels = [label.lower() for mention in selection.mentions for label in mention.labels[:5]]
        labels += [self.facts.table.name(row).lower() for row in list(selection.lines[ROWS] or ())[:5]]
        for at in range(start + 1, stop):
            token = self.tokens[at]
            if token in "-/\u2013" and self._touches(at) and (selection.period or len(selection.mentions) == 1):
                continue
            is_sign = self.phrase(at, _OPERATORS)[1] or token in (*_CLOSES, *_CLOSES.values())
            spelt = f" {token} " if token == "-" and not self._touches(at) else token
            if is_sign and not any(spelt in label for label in labels):
                return False
        repeats = {word: count for word, count in Counter(stems(self.between(start, stop))).items() if count > 1}
        return all(any(stems(label).count(word) >= count for label in labels) for word, count in repeats.items())

    def _loose_stop(self) -> int:
        start = self.at
        if (
            not (stops := self.stops(start))
            or self.token(start) in (*_CLOSES.values(), ",")
            or (self.phrase(start, _OPERATORS)[1] and not self.token(start).isalpha())
        ):
            raise self.fail()
        if self.token(start)[0] in '"\u201c':
            return start + 1
        for stop in reversed(stops[:8]):
            text = self.between(start, stop)
            if (
                text.count("(") == text.count(")")
                and "[" not in text
                and "]" not in text
                and not self.phrase(stop - 1, _OPERATORS)[1]
                and self.token(stop - 1) not in ("and", "to", ",")
            ):
                found = select(text, self.facts)
                is_cut = (
                    self.token(stop) == "/" and self._touches(stop) and len(self.token(stop + 1)) == 1 < stop - start
                )
                if found and not is_cut and self._has_signs(found[0], start, stop):
                    return stop
        in_name = ("and", "to", ",", "per")
        spaced = (s for s in stops if self.token(s) not in in_name and not (self.token(s) in "-/" and self._touches(s)))
        return next(spaced, stops[0])

    def function(self, depth: int) -> Formula | None:
        start = self.at
        at, op = self.phrase(start + (self.token(start) == "the"), _FUNCTIONS)
        if not op or at >= len(self.tokens):
            return None
        close = _CLOSES.get(self.token(at))
        if not close and self.token(at - 1) not in ("of", "between"):
            # `average price` is a row's name before it is a function of `price`.
            whole = select(self.between(start, self.stops(start)[0]), self.facts)
            if whole and whole[0].mentions and whole[0].mentions[0].start <= 4:
                return None
        self.at, items = at + bool(close), []
        while True:
            items.append(self.expression(depth + 1) if close else self.operand(depth + 1))
            joins = [(",", "and"), (",",), ("and",), (";",), *([("to",)] if op == "divide" else [])]
            if not (join := next((j for j in joins if tuple(self.tokens[self.at : self.at + len(j)]) == j), None)):
                break
            self.at += len(join)
        if close and self.token(self.at) != close:
            raise self.fail()
        self.at += bool(close)
        items = items[0].terms() if op == "average" and len(items) == 1 else items
        if op in AGGREGATES and (len(items) > 1 or items[0].op == "name"):
            return Formula(op, tuple(items))
        if op in _RANKS and len(items) == 2:
            return Formula(op, tuple(items))
        if op in ("sum", "abs") and len(items) == 1:
            return items[0] if op == "sum" else Formula(op, tuple(items))
        raise self.fail()

    def name(self, stop: int) -> Formula:
        """A name, and the pins in brackets after it."""
        self.operands += 1
        if self.operands > MAX_OPERANDS:
            raise DescriptionError(f"The description has more than {MAX_OPERANDS} operands. Use `sum of`.")
        text, self.at = self.between(self.at, stop), stop
        if text in self.terms and (select(text, self.facts) or (None, 0))[1] <= PARTIAL:
            return parse(self.terms[text], self.selector, {term: x for term, x in self.terms.items() if term != text})
        selection = self._selection(text)
        while (close := _CLOSES.get(self.token(self.at))) and close in self.tokens[self.at + 2 :]:
            end, depth = self.at + 1, 1
            while end < len(self.tokens) and (
                depth := depth + (self.tokens[end] == self.tokens[self.at]) - (self.tokens[end] == close)
            ):
                end += 1
            pin, self.at = self.between(self.at + 1, end), end + 1
            if not (found := select(pin.strip('"'), self.facts)):
                self.selector.doubt(
                    f"{text}[{pin}] pins a cell that the table lacks. It has {listed(self.facts.table.columns)}.",
                    DescriptionError,
                )
            text, selection = f"{text}[{pin}]", _both(selection, found[0]) if found else selection
        return Formula("name", text=text, selection=selection)

    def _selection(self, text: str) -> Selection:
        name = text.strip('"\u201c\u201d')
        found = select(name, self.facts)
        needs_whole = bool(self.terms) or name != text
        if (
            found
            and not (needs_whole and found[1] <= PARTIAL)
            and not (name != text and any(m.is_loose for m in found[0].mentions))
        ):
            self.selector.said |= frozenset(stems(name))
            return found[0]
        if self.is_in_text and self.is_in_text(name):
            return NOWHERE
        rows, headers = self.facts.table.rows, self.facts.rows[:5000]
        nearest = process.extract(
            name, {r: rows[r][0] for r in headers}, scorer=_likeness, processor=str.lower, limit=3
        )
        cause = (
            f"The table has no {name!r}."
            if self.terms
            else (
                f"The table has no row or column named {name!r}. The nearest are "
                f"{listed(header for header, _, _ in nearest)}."
            )
        )
        self.selector.doubt(cause, DescriptionError)
        return Selection(lines=(frozenset(row for _, _, row in nearest[:1]), None))


def _likeness(name: str, header: str, **_: object) -> float:
    return fuzz.token_set_ratio(name, header) + fuzz.ratio(name, header)


def _both(a: Selection, b: Selection) -> Selection:
    rows, columns = (x & y if x and y else x or y for x, y in zip(a.lines, b.lines, strict=True))
    return Selection(
        (*a.mentions, *b.mentions), merged((a.period, b.period)), (rows, columns), a.is_total or b.is_total
    )


def parse(
    text: str,
    selector: Selector,
    terms: Mapping[str, str] | None = None,
    is_in_text: Callable[[str], bool] | None = None,
) -> Formula:
    """A description's formula. A built-in term's has the other `terms`, and its `revenue` is not `Other revenue`."""
    if len(text) > MAX_LENGTH:
        raise DescriptionError(f"The description has {len(text):,} characters, and the limit is {MAX_LENGTH:,}.")
    parser = _Parser(" ".join(text.split()).removeprefix("="), selector, terms or {}, is_in_text)
    formula = parser.expression(0)
    if parser.at < len(parser.tokens):
        raise parser.fail()
    if not formula.names():
        raise DescriptionError("The description names no row or column of the table.")
    return formula


def scoped(own: Selection, scope: Selection, selector: Selector) -> Selection:
    """A name's selection, with what the question says about all that the name leaves open."""
    facts, period = selector.facts, own.period or scope.period
    lines = [
        mine
        if mine is not None and (len(mine) == 1 or not theirs or not mine & theirs)
        else (mine & theirs if mine and theirs else theirs or mine)
        for mine, theirs in zip(own.lines, scope.lines, strict=True)
    ]
    result = Selection(own.mentions, None, (lines[0], lines[1]), own.is_total or scope.is_total)
    for mention in scope.mentions:
        dimension, wider = facts.dimensions[mention.dimension], result.plus(mention)
        mine = own.lines[dimension.axis]
        same = [m for m in own.mentions if m.dimension == mention.dimension]
        is_fixed = (mine and len({dimension.label_at.get(line) for line in mine}) == 1) or (
            same and len(selector.labels_for(same)) == 1
        )
        if not is_fixed and (not (same or mine or dimension.is_section) or selector.has_any(wider)):
            result = wider
    for axis, mine in enumerate(own.lines):
        pinned = {facts.period_at[axis].get(line) for line in mine or ()}
        if not own.period and len(pinned) == 1 and (mine_period := pinned.pop()):
            period = (
                mine_period.in_year(period.year)
                if period and not mine_period.year and facts.period_at[1 - axis]
                else None
            )
    return result.during(period)


def _whole(op: str, selection: Selection, selector: Selector) -> Calculation:
    """An aggregate over all that a selection leaves open, without totals and printed changes."""
    facts = selector.candidates(selection, totals=False)
    if selector.guess and len(facts) == 1:
        selection = Selection(lines=selection.lines) if any(selection.lines) else selection.during(None)
        facts = selector.candidates(selection, totals=False)
        selector.doubt("")
    if len({fact.period for fact in facts}) > 1:
        if op == "sum" and selector.wants_closing and selector.facts.nature(facts[0]) == "balance":
            selector.doubt("The question asks for a closing balance, and the description adds up several.")
        if len(grouped(facts, lambda fact: fact.labels)) > 1 and op != "sum":
            facts = selector.narrowed(within(selector.facts, selector.matching(selection), selection.period), selection)
        runs = [
            tiles(selector.facts, group, selection.period, op != "sum")
            for group in grouped(facts, lambda fact: fact.labels)
        ]
        mixed = len({fact.period.months for group in runs for fact in group if fact.period}) > 1
        if not all(runs) or (mixed and op != "sum"):
            selector.doubt(f"{listed(map(selector.name, facts))} overlap or leave a gap. Say which to use.")
        facts = [fact for group in runs for fact in group] if all(runs) else facts
    elif selection.period and facts[0].period and len(facts) == 1:
        selector.over(facts, selection.period, True)
    selector.check_alike(facts, selection)
    table, rows = selector.facts.table, {fact.place[0] for fact in facts}
    header = table.rows[min(rows)][0]
    is_row = len(rows) == 1 and table.find(header) in rows and bool(header) and not selector.as_amounts
    reads_all = is_row and (len(facts) == len(table.columns) or "guess" in selector.certainties)
    parts = selector.cells(facts)
    return Calculation(op, tuple(parts), parts[0].unit, whole_row=header if reads_all else "")


def evaluate(
    formula: Formula, scopes: Sequence[Selection], selector: Selector, whole: Selection | None = None
) -> Calculation:
    """A formula as it is written, each name in its scope, and each aggregate in that of the `whole` if given."""
    offsets = iter(list(formula.offsets()))
    has_cells = len(formula.names()) > sum(part.is_whole for part in formula.walk())

    def value(part: Formula) -> Calculation:
        if part.op == "number":
            return calc.number(part.text)
        if part.op == "name" or part.is_whole:
            own, scope = part.names()[0].selection, scopes[min(next(offsets), len(scopes) - 1)]
            if not part.is_whole:
                return _cell(scoped(own, scope, selector), selector)
            selection = scoped(own, whole or scope, selector)
            if has_cells and len(within(selector.facts, selector.matching(selection), selection.period)) == 1:
                # In `rent / sum of rent`, the period that the question names is the cell's.
                selection = scoped(own, scope.during(None) if scope.period else Selection(), selector)
            return _whole(part.op, selection, selector)
        parts = [value(each) for each in (part.terms() if part.op == "add" else part.parts)]
        if part.op == "abs":
            return calc.negated(parts[0]) if parts[0].value < 0 else parts[0]
        if part.op in AGGREGATES:
            return Calculation(part.op, tuple(parts), parts[0].unit)
        if part.op in ("add", "subtract") and len({p.unit.kind == "%" for p in parts if p.fact and p.unit.kind}) > 1:
            selector.doubt("The description adds a percentage to an amount.", DescriptionError)
        if part.op == "divide" and part.parts[1].is_whole and set(parts[0].facts()) == set(parts[1].facts()):
            selector.doubt("The question does not say what the sum runs over. Pin it, as in sum of sales[2023].")
        result = parts[0]
        for other in parts[1:]:
            result = calc.operation(part.op, result, other)
        return result

    return value(formula)


def _cell(selection: Selection, selector: Selector) -> Calculation:
    try:
        return selector.figure(selection)
    except QuestionError:
        if not selector.guess:
            raise
        return selector.cells(selector.matching(Selection(lines=selection.lines)))[0]
