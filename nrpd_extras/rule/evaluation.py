"""Turning a description's formula into a calculation over cells.

A scope is what the question adds to a name: a period, some labels, or both. In the scope of 2023, `rent` is one cell.
"""

from collections.abc import Iterator, Sequence

from nrpd_extras.rule.adding import check_alike
from nrpd_extras.rule.calculation import AGGREGATES, Calculation, negated, number, operation
from nrpd_extras.rule.completeness import check_complete
from nrpd_extras.rule.figure import figure_for_period, figure_of
from nrpd_extras.rule.formula import OF_TERMS, Formula
from nrpd_extras.rule.narrowing import candidates, narrowed
from nrpd_extras.rule.selection import Lines, Selection, Selector, columns_of, grouped_by_labels, rows_of
from nrpd_utils.core.errors import DescriptionError, QuestionError
from nrpd_utils.tables.covering import tiles
from nrpd_utils.tables.dimensions import COLUMNS, ROWS
from nrpd_utils.tables.facts import Fact, Facts
from nrpd_utils.tables.names import Mention
from nrpd_utils.tables.periods import Period
from nrpd_utils.tables.words import listed


def scoped(own: Selection, scope: Selection, selector: Selector) -> Selection:
    """Return a name's `own` selection, completed by the scope in everything that the name leaves open."""
    result = Selection(
        mentions=own.mentions,
        rows=_scoped_lines(own.rows, scope.rows),
        columns=_scoped_lines(own.columns, scope.columns),
        is_total=own.is_total or scope.is_total,
    )
    for mention in scope.mentions:
        if _may_narrow(mention, own, result, selector):
            result = result.plus(mention)
    period = _scoped_period(own, scope, selector.facts)
    return result.during(period, is_throughout=scope.is_throughout and period == scope.period)


def _scoped_lines(own: Lines, of_scope: Lines) -> Lines:
    """Return a name's rows or columns, cut down to the scope's unless that would leave none."""
    if own is None:
        return of_scope or None
    if of_scope and own & of_scope:
        return own & of_scope
    return own


def _may_narrow(mention: Mention, own: Selection, so_far: Selection, selector: Selector) -> bool:
    """Return whether a scope's mention applies to a name. It does not if the name has its own label there."""
    dimension = selector.facts.dimensions[mention.dimension]
    own_lines = own.lines(dimension.axis) or frozenset()
    own_mentions = own.mentions_of(mention.dimension)
    if len({dimension.label_at.get(line) for line in own_lines}) == 1:
        return False
    if own_mentions and len(selector.labels_for(own_mentions)) == 1:
        return False
    if own_mentions or own_lines or dimension.is_section:
        return selector.has_any(so_far.plus(mention))
    return True


def _scoped_period(own: Selection, scope: Selection, facts: Facts) -> Period | None:
    """Return the period to select a name's facts by, which is none if its row or column has a full one already."""
    if own.period:
        return own.period
    period = scope.period
    for axis, other_axis in ((ROWS, COLUMNS), (COLUMNS, ROWS)):
        periods = {facts.period_at[axis].get(line) for line in own.lines(axis) or ()}
        of_line = periods.pop() if len(periods) == 1 else None
        if of_line is None:
            continue
        needs_year = not of_line.year and facts.period_at[other_axis]  # As when rows are months and columns years.
        period = of_line.in_year(period.year) if period and needs_year else None
    return period


def evaluate(
    formula: Formula, scopes: Sequence[Selection], selector: Selector, whole: Selection | None = None
) -> Calculation:
    """Return a formula's calculation, with each name in its scope. An aggregate takes the scope `whole` if given."""
    return _Evaluation(formula, scopes, selector, whole).value(formula)


class _Evaluation:
    """One pass over a formula from left to right, which hands each name its scope."""

    def __init__(
        self, formula: Formula, scopes: Sequence[Selection], selector: Selector, whole: Selection | None
    ) -> None:
        self.scopes = scopes
        self.selector = selector
        self.whole = whole
        self.offsets = formula.offsets()
        aggregates = [part for part in formula.walk() if part.is_whole]
        self.has_single_cells = len(formula.names()) > sum(len(part.names()) for part in aggregates)

    def value(self, part: Formula) -> Calculation:
        if part.op == "number":
            return number(part.text)
        if part.op == "name":
            return self._name(part)
        if part.is_whole:
            is_of_name = part.parts[0].op == "name"
            return self._aggregate_of_name(part.op, part.parts[0]) if is_of_name else self._aggregate_of_lines(part)
        operands = part.terms() if part.op == "add" else part.parts
        values = [self.value(operand) for operand in operands]
        result, *others = values
        if part.op == "abs":
            return negated(result) if result.value < 0 else result
        self._check_operands(part, values)
        if part.op in AGGREGATES:
            return Calculation(part.op, parts=tuple(values), unit=result.unit)
        for other in others:
            result = operation(part.op, result, other)
        return result

    def _next_scope(self) -> Selection:
        last = len(self.scopes) - 1
        return self.scopes[min(next(self.offsets), last)]

    def _name(self, name: Formula) -> Calculation:
        """Return a name's figure. A guess falls back on the first cell of the name's rows and columns."""
        selector = self.selector
        selection = scoped(name.selection, self._next_scope(), selector)
        try:
            return figure_of(selector, selection)
        except QuestionError:
            if not selector.guess:
                raise
            return selector.cells(selector.matching(selection.only_lines()))[0]

    def _aggregate_of_name(self, op: str, name: Formula) -> Calculation:
        selector = self.selector
        own = name.selection
        scope = self._next_scope()
        selection = scoped(own, self.whole or scope, selector)
        if self.has_single_cells and len(selector.matching_in_period(selection)) == 1:
            # In `rent / sum of rent`, the period that the question names is the cell's.
            wider = scope.during(None) if scope.period else Selection()
            selection = scoped(own, wider, selector)
        return _aggregate(op, selection, selector)

    def _aggregate_of_lines(self, part: Formula) -> Calculation:
        """Return an aggregate such as `sum of (a * b)`, whose calculation is made in each row or in each column."""
        inner = part.parts[0]
        series = [self._aggregate_of_name(part.op, name) for name in inner.names()]
        if not _are_aligned(series):
            raise DescriptionError(
                f"{listed(name.text for name in inner.names())} do not have one figure each in the same rows or "
                f"columns, so their {part.op} cannot be taken line by line. Use a formula, such as =SUMPRODUCT(...)."
            )
        lines = zip(*(each.parts for each in series), strict=True)
        results = tuple(self._in_line(inner, iter(cells)) for cells in lines)
        return Calculation(part.op, parts=results, unit=results[0].unit)

    def _in_line(self, part: Formula, cells: Iterator[Calculation]) -> Calculation:
        """Return a formula's calculation with these cells for its names, from left to right."""
        if not part.parts:
            return next(cells) if part.op == "name" else number(part.text)
        values = [self._in_line(operand, cells) for operand in part.parts]
        if part.op == "abs":
            return negated(values[0]) if values[0].value < 0 else values[0]
        self._check_operands(part, values)
        return operation(part.op, *values)

    def _check_operands(self, part: Formula, values: list[Calculation]) -> None:
        """Refuse a percentage added to an amount, a figure divided by a sum of only itself, and unclear sums."""
        if _may_mean_each_line(part, values):
            self.selector.doubt(
                "The description could be meant for each line or for the totals. "
                "Write sum of (a * b) for the first, and (sum of a) * (sum of b) for the second.",
                DescriptionError,
            )
        if part.op in ("add", "subtract"):
            kinds = {value.unit.kind for value in values if value.fact}
            if "%" in kinds and kinds - {"%", ""}:
                self.selector.doubt("The description adds a percentage to an amount.", DescriptionError)
        if part.op == "divide" and part.parts[1].is_whole:
            numerator, denominator = values
            if set(numerator.facts()) == set(denominator.facts()):
                self.selector.doubt(
                    "The question does not say what the sum runs over. Pin it, as in sum of sales[2023]."
                )


def _are_aligned(series: Sequence[Calculation]) -> bool:
    """Return whether some sums read the same rows, each in one column, or the same columns, each in one row."""
    facts = [list(each.facts()) for each in series]
    if all(len(own) == 1 for own in facts):
        return True
    for axis, lines_across in ((ROWS, columns_of), (COLUMNS, rows_of)):
        lines = {tuple(fact.place[axis] for fact in own) for own in facts}
        if len(lines) == 1 and all(len(lines_across(own)) == 1 for own in facts):
            return True
    return False


def _may_mean_each_line(part: Formula, values: Sequence[Calculation]) -> bool:
    """Return whether `a * b` or `average(a + b)` took names for their sums over the same lines, unasked."""
    is_product = part.op == "multiply" and not all(operand.is_whole for operand in part.parts)
    if not is_product and (part.op, part.text) != ("average", OF_TERMS):
        return False
    return all(value.op == "sum" and len(value.parts) > 1 for value in values) and _are_aligned(values)


def _aggregate(op: str, selection: Selection, selector: Selector) -> Calculation:
    """Return an aggregate over all the facts that a selection leaves open, without totals and printed changes."""
    facts = candidates(selector, selection, totals=False)
    if selector.guess and len(facts) == 1:  # An aggregate of one figure is unlikely to be meant.
        has_lines = selection.rows or selection.columns
        selection = selection.only_lines() if has_lines else selection.during(None)
        facts = candidates(selector, selection, totals=False)
        selector.doubt("")
    if len({fact.period for fact in facts}) > 1:
        facts = _without_overlaps(op, facts, selection, selector)
    elif len(facts) == 1 and selection.period and facts[0].period:
        figure_for_period(selector, facts, selection.period, is_total=True)  # It refuses nine months for a year.
    check_alike(selector, facts, selection)
    check_complete(selector, selection, facts)
    whole_row = _row_read_whole(facts, selector)
    parts = selector.cells(facts)
    return Calculation(op, parts=tuple(parts), unit=parts[0].unit, whole_row=whole_row)


def _without_overlaps(op: str, facts: list[Fact], selection: Selection, selector: Selector) -> list[Fact]:
    """Return those facts of several periods that cover the selection's time once, such as quarters without the year."""
    table = selector.facts
    is_sum = op == "sum"
    if is_sum and selector.wants_closing and table.nature(facts[0]) == "balance":
        selector.doubt("The question asks for a closing balance, and the description adds up several.")
    if not is_sum and not table.is_ledger and len(grouped_by_labels(facts)) > 1:
        facts = narrowed(selector, selector.matching_in_period(selection), selection)
    runs = [tiles(table, group, selection.period, finest=not is_sum) for group in grouped_by_labels(facts)]
    covering = [fact for run in runs for fact in run]
    has_mixed_lengths = len({fact.period.months for fact in covering if fact.period}) > 1
    if not all(runs) or (has_mixed_lengths and not is_sum):
        selector.doubt(f"{listed(map(selector.name, facts))} overlap or leave a gap. Say which to use.")
    return covering if all(runs) else facts


def _row_read_whole(facts: list[Fact], selector: Selector) -> str:
    """Return the header by which a step such as `table_sum` can read these facts, or nothing if it cannot."""
    table = selector.facts.table
    rows = rows_of(facts)
    if len(rows) > 1 or selector.as_amounts:
        return ""
    header = table.rows[min(rows)][0]
    if table.find(header) not in rows:
        return ""
    has_every_column = len(facts) == len(table.columns)
    return header if has_every_column or "guess" in selector.certainties else ""
