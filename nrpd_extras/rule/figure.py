"""Making the one figure that a selection stands for: a cell, a closing balance, or a sum of cells."""

from itertools import permutations

from nrpd_extras.rule.adding import check_parts, may_add
from nrpd_extras.rule.calculation import Calculation, aggregate, operation
from nrpd_extras.rule.completeness import check_complete
from nrpd_extras.rule.narrowing import candidates, missing_period_message
from nrpd_extras.rule.same_period import SamePeriod
from nrpd_extras.rule.selection import Selection, Selector, columns_of, grouped_by_labels, rows_of
from nrpd_utils.tables.covering import remainder, tiles, trailing_year
from nrpd_utils.tables.dimensions import ROWS
from nrpd_utils.tables.facts import Fact, Facts
from nrpd_utils.tables.natures import Nature
from nrpd_utils.tables.periods import Period
from nrpd_utils.tables.roles import role_of
from nrpd_utils.tables.sides import closing_entry
from nrpd_utils.tables.words import has, listed

_WHY_NO_SUM = {"rate": "A rate cannot be added up.", "flow": "That does not make up the whole of it."}


def figure_of(selector: Selector, selection: Selection) -> Calculation:
    """Return the one figure that a selection stands for, which is a sum if it leaves several labels to add up."""
    facts = candidates(selector, selection)
    if selection.period and not _names_rows(selector, selection) and (closing := closing_entry(selector.facts, facts)):
        selector.assume(f"The balance for {selection.period} is that after its last entry.")
        return selector.cells([closing])[0]
    groups = _series_in(selector.facts, facts)
    if len(groups) == 1:
        _check_section(selector, facts[0], selection)
    elif not may_add(selector, [group[0] for group in groups], selection):
        groups = [_likeliest_group(selector, facts, groups, selection)]
    elif not selection.is_total:
        _assume_sum(selector, facts, groups, selection)
    is_total = selection.is_total or len(groups) > 1
    figures = [figure_for_period(selector, group, selection.period, is_total=is_total) for group in groups]
    figure = aggregate("sum", figures)
    _check_figure(selector, selection, list(figure.facts()))
    if selection.period and selection.is_throughout:
        _check_throughout(selector, selection.period, facts, list(figure.facts()))
    return figure


def _check_throughout(selector: Selector, asked: Period, facts: list[Fact], read: list[Fact]) -> None:
    """Refuse the last of several balances as the figure of a range, or as their sum."""
    inside = sorted({fact.period for fact in facts if fact.period and asked.holds(fact.period)})
    spans_read = {fact.period.span for fact in read if fact.period}
    if len(inside) > 1 and len(spans_read) == 1 and asked.span not in spans_read:
        selector.doubt(
            f"{listed(map(str, inside))} each have a figure that stands at a date. "
            "Name one, ask for the change or the average, or list the periods to add up."
        )


def _names_rows(selector: Selector, selection: Selection) -> bool:
    dimensions = selector.facts.dimensions
    return bool(selection.rows) or any(dimensions[mention.dimension].axis == ROWS for mention in selection.mentions)


def _check_figure(selector: Selector, selection: Selection, read: list[Fact]) -> None:
    """Refuse a figure that stands for several rows and misses some, and an unasked sum of what may be readings."""
    table = selector.facts
    first = read[0]
    if selection.is_total or len(read) > 1 or first.role == "total" or table.is_ledger:
        check_parts(selector, read)
        check_complete(selector, selection, read)
    if len(read) > 1 and not selection.is_total and table.may_be_reading(first):
        selector.doubt(f"Nothing says that {selector.name(first)!r} adds up. Ask for the total or the average.")


def _series_in(table: Facts, facts: list[Fact]) -> list[list[Fact]]:
    """Return the facts in groups, each of which is one item over time."""
    each_row_is_a_period = len(set(table.period_at[ROWS].values())) == len(table.rows)
    if each_row_is_a_period and len(columns_of(facts)) == 1:
        return [facts]  # A label beside the period, such as a week's number, only goes with it.
    return grouped_by_labels(facts)


def _check_section(selector: Selector, fact: Fact, selection: Selection) -> None:
    """Refuse the name of a row with no figures. It looks like a heading, and must not fetch the row below it.

    This is the case of a heading over a single row. `doubt` refuses unless the solver was told to guess.
    """
    dimensions = selector.facts.dimensions
    named = [mention.dimension for mention in selection.mentions if dimensions[mention.dimension].axis == ROWS]
    if not named or not all(dimensions[number].is_section for number in named):
        return
    section = named[0]
    rows = dimensions[section].places.get(fact.labels[section], ())
    if len(rows) == 1 and fact.role != "total" and not selection.rows:
        selector.doubt(f"{listed(mention.text for mention in selection.mentions)} has no figures of its own.")


def _likeliest_group(
    selector: Selector, facts: list[Fact], groups: list[list[Fact]], selection: Selection
) -> list[Fact]:
    """Refuse to choose among groups. When guessing, return the one whose labels have most of the question's words."""
    differing = selector.differing(facts)

    def short_name(fact: Fact) -> str:
        labels = [fact.labels[number] for number in differing]
        return " ".join(filter(None, labels)) or selector.name(fact)

    shown = listed(short_name(group[0]) for group in groups)
    named = [mention.text for mention in selection.mentions if mention.dimension in differing]
    if named:
        selector.doubt(f"{named[0]!r} could be {shown}. Give more of the name.")
    else:
        selector.doubt(f"The question does not say which of {shown} it means.")
    return max(groups, key=lambda group: selector.likeness(group[0], differing))


def _assume_sum(selector: Selector, facts: list[Fact], groups: list[list[Fact]], selection: Selection) -> None:
    """Note a sum over labels that the question does not ask for, and refuse one that would span periods as well."""
    number = selector.differing(facts)[0]
    selector.assume(f"It is the sum over {listed(group[0].labels[number] for group in groups)}.")
    if selection.period or selector.facts.is_ledger:
        return
    if len({fact.period for fact in facts}) > 1:
        selector.doubt(f"The question does not say which of {listed(str(fact.period) for fact in facts)} it means.")


def figure_for_period(selector: Selector, facts: list[Fact], asked: Period | None, *, is_total: bool) -> Calculation:
    """Return one figure for a period from facts with the same labels: a cell, a closing balance, or a sum of flows."""
    if asked is None or any(fact.period is None for fact in facts):
        return _figure_for_no_period(selector, facts, is_total)
    nature = _nature_as_asked(selector, facts[0])
    if same := _facts_of_same_period(selector, facts, asked, nature):
        return _sum_of_entries(selector, same, is_total)

    inside = [fact for fact in facts if fact.period and asked.holds(fact.period)]
    figure = None
    if nature == "balance" or _is_asked_as_balance(selector, facts[0]):
        figure = _from_balances(selector, facts, inside, asked, is_total)
    elif nature == "flow" or len(inside) == 1:
        figure = _from_flows(selector, facts, inside, asked)
    if figure:
        if not selector.wants_closing:
            check_nature(selector, facts[0])
        return figure
    selector.doubt(f"{missing_period_message(asked, facts)} {_WHY_NO_SUM.get(nature, '')}".strip())
    return _latest_cell(selector, inside or facts)


def _nature_as_asked(selector: Selector, fact: Fact) -> Nature:
    """Return a fact's nature. Where its name and the title disagree, only the question can make it a balance."""
    if selector.facts.is_nature_disputed(fact):
        return "balance" if selector.wants_closing else "flow"
    return selector.facts.nature(fact)


def check_nature(selector: Selector, fact: Fact) -> None:
    """Refuse to make one period from others where it is unclear whether the figures add up over time."""
    if selector.facts.is_nature_disputed(fact):
        selector.doubt(
            f"By its name and the table's title, {selector.name(fact)} could add up over time or stand at a date. "
            "Name a period that the table has, or give a formula."
        )


def _figure_for_no_period(selector: Selector, facts: list[Fact], is_total: bool) -> Calculation:
    """Return the figure of the facts' only period, or the sum of flows over all periods if a total is meant."""
    table = selector.facts
    if len({fact.period for fact in facts}) == 1:
        return _sum_of_entries(selector, facts, is_total)
    wants_sum = is_total or table.is_ledger
    if wants_sum and table.nature(facts[0]) == "flow" and (parts := tiles(table, facts, whole=None)):
        check_nature(selector, facts[0])
        return aggregate("sum", selector.cells(parts))
    selector.doubt(f"The question does not say which of {listed(map(selector.name, facts))} it means. Name a period.")
    return _latest_cell(selector, facts)


def _latest_cell(selector: Selector, facts: list[Fact]) -> Calculation:
    latest = max(facts, key=lambda fact: fact.period or Period(end=0, months=0))
    return selector.cells([latest])[0]


def _facts_of_same_period(selector: Selector, facts: list[Fact], asked: Period, nature: str) -> list[Fact]:
    """Return the facts whose period is the one asked for, by the strictest test that any of them passes."""
    is_balance = nature == "balance"
    for test in SamePeriod(asked, selector.facts, is_balance).tests():
        found = [fact for fact in facts if fact.period and test(fact.period)]
        if not found:
            continue
        if len({fact.period for fact in found}) > 1 and not is_balance:
            selector.doubt(f"{str(asked)!r} could be {listed(str(fact.period) for fact in found)}. Say which.")
        chosen = max(found, key=lambda fact: fact.period.date if fact.period and is_balance else ())
        return [fact for fact in found if fact.period == chosen.period]
    return []


def _is_asked_as_balance(selector: Selector, fact: Fact) -> bool:
    """Return whether the question asks for a closing figure of something that is not known to be a flow."""
    return selector.wants_closing and not has(" ".join((*fact.labels, *selector.facts.title)), "flows")


def _from_balances(
    selector: Selector, facts: list[Fact], inside: list[Fact], asked: Period, is_total: bool
) -> Calculation | None:
    """Return the last balance `inside` a period of up to a year, or the sum over several years if that is asked for."""
    if asked.months > 12:
        if is_total and (parts := tiles(selector.facts, inside, asked)):
            return aggregate("sum", selector.cells(parts))
        return None
    last = max((fact.period for fact in inside if fact.period), default=None)
    if last is None:
        return None
    is_only_date = bool(last.date) and len({fact.period for fact in facts}) == 1
    if last.end == asked.end or (is_only_date and not selector.wants_closing):
        selector.assume(f"A balance for {asked} is that of its last date.")
        return _sum_of_entries(selector, [fact for fact in inside if fact.period == last], is_total)
    return None


def _from_flows(selector: Selector, facts: list[Fact], inside: list[Fact], asked: Period) -> Calculation | None:
    """Return a period's flow as the sum of its parts, as a trailing year, or as a longer period less a shorter one."""
    if parts := tiles(selector.facts, inside, asked):
        return aggregate("sum", selector.cells(parts))
    by_period = {fact.period: fact for fact in facts if fact.period}
    if trailing := trailing_year(set(by_period), asked):
        year, new, old = selector.cells(by_period[period] for period in trailing)
        return operation("subtract", operation("add", year, new), old)
    for whole, part in permutations(facts[:50], 2):
        if whole.period and part.period and remainder(whole.period, part.period) == (asked.end, asked.months):
            return operation("subtract", *selector.cells([whole, part]))
    return None


def _sum_of_entries(selector: Selector, facts: list[Fact], is_total: bool) -> Calculation:
    """Return the sum of facts that nothing tells apart, if they are entries to be added up. One fact is its own sum."""
    table = selector.facts
    if len(facts) > 1:
        wants_sum = is_total or selector.pools or table.is_ledger
        if not wants_sum or not _are_entries(table, facts):
            name = table.table.name(facts[0].place[ROWS])
            selector.doubt(f"{len(facts)} rows are called {name!r}. Ask for their total or average, or name one.")
            facts = facts[:1]
    return aggregate("sum", selector.cells(facts))


def _are_entries(table: Facts, facts: list[Fact]) -> bool:
    """Return whether facts are amounts in separate rows of one part of the table."""
    rows = rows_of(facts)
    if len(rows) < len(facts) or table.nature(facts[0]) == "rate":
        return False
    if table.is_ledger:
        return not (table.has_running_balances and table.nature(facts[0]) == "balance")
    # Rows of one name with a heading or a total between them belong to different parts of the table.
    between = table.table.rows[min(rows) : max(rows)]
    return all(any(cells) and role_of(name) != "total" for name, *cells in between)
