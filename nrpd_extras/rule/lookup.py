"""Looking up a name from a description in the table: which facts it selects, and how well it fits."""

import re
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from nrpd_extras.rule.mentions import names_of
from nrpd_extras.rule.selection import Selection, are_rivals
from nrpd_extras.rule.times import PeriodInText, periods_in_text
from nrpd_utils.core.numbers import spellings
from nrpd_utils.core.table import UNNAMED
from nrpd_utils.tables.dimensions import COLUMNS, ROWS
from nrpd_utils.tables.facts import Facts
from nrpd_utils.tables.names import BUT_FOR_FILLERS, PARTIAL, Mention
from nrpd_utils.tables.periods import Period, merged
from nrpd_utils.tables.words import has, normal, stems, word_list, words


class NameMatch(NamedTuple):
    """The facts that a name selects, and how well it fits them, from 0 to 1."""

    selection: Selection
    fit: float


def look_up(name: str, facts: Facts) -> NameMatch | None:
    """Return what a name selects, or None if it has a word that is no label or period of the table."""
    if selection := exact_header(name, facts):
        return NameMatch(selection, fit=1)
    text = facts.in_own_periods(normal(name))
    periods = periods_in_text(text.lower(), facts.day_first) if facts.periods else []
    if periods and (rows := _dated_rows_named(name, facts)):
        return NameMatch(Selection(rows=rows), fit=BUT_FOR_FILLERS)
    return _by_labels_and_periods(text, periods, facts)


def exact_header(name: str, facts: Facts) -> Selection | None:
    """Return the rows, or else the columns, whose header is this name but for case and spaces."""
    return _headers(facts).get(_squeezed(name))


def _squeezed(text: str) -> str:
    return "".join(text.casefold().split())


@lru_cache(maxsize=4)
def _headers(facts: Facts) -> dict[str, Selection]:
    """Return the selection for each squeezed header. A row wins over a column of the same name."""
    cells = facts.table.rows
    columns = defaultdict(list)
    for column in facts.columns:
        columns[_squeezed(cells[0][column])].append(column)
    rows = defaultdict(list)
    for row in _nameable_rows(facts):
        header = cells[row][0] or UNNAMED
        rows[_squeezed(header)].append(row)
        if ": " in header and facts.dimensions[0].is_section:
            _, _, without_section = header.rpartition(": ")
            rows[_squeezed(without_section)].append(row)
    of_columns = {header: Selection(columns=frozenset(places)) for header, places in columns.items() if header}
    of_rows = {header: Selection(rows=frozenset(places)) for header, places in rows.items() if header}
    return of_columns | of_rows


def _nameable_rows(facts: Facts) -> list[int]:
    """Return the rows with figures, and the header row too if it holds numbers that are no periods."""
    if 0 in facts.rows or facts.period_at[COLUMNS]:
        return facts.rows
    has_numbers = any(map(spellings, facts.table.rows[0][1:]))
    return [0, *facts.rows] if has_numbers else facts.rows


def _dated_rows_named(name: str, facts: Facts) -> frozenset[int]:
    """Return the rows of the only header that has all the words of a name such as `balance december 2018`."""
    if not facts.period_at[ROWS] or len(facts.rows) >= 200:
        return frozenset()
    wanted = set(stems(name))
    if all(word.isdigit() for word in wanted):
        return frozenset()
    rows = frozenset(row for row in facts.rows if wanted <= set(stems(facts.table.name(row))))
    headers = {facts.table.name(row) for row in rows}
    return rows if len(headers) == 1 else frozenset()


def _by_labels_and_periods(text: str, periods: list[PeriodInText], facts: Facts) -> NameMatch | None:
    """Return what the labels and the periods in a name select together, as in `North sales 2023`."""
    in_periods = {at for found in periods for at in range(found.start, found.stop)}
    mentions = names_of(facts).find(text, lambda word: word.start in in_periods, eager=True)
    in_mentions = {at for mention in mentions for at in range(mention.start, mention.stop)}
    periods = [found for found in periods if found.start not in in_mentions]
    left_over = _stems_outside(text, in_mentions | in_periods)
    if not mentions and not periods:
        return _whole_table(left_over, facts)
    is_cost_of_label = "cost" in left_over and re.search(r"\bcosts? of\b", text.lower()) and _names_income(mentions)
    if left_over - _harmless_stems(facts) or _has_rivals(mentions) or is_cost_of_label:
        return None
    selection = Selection(
        mentions=tuple(mentions),
        period=_one_period(text, periods, facts),
        is_total="total" in left_over,
    )
    return NameMatch(selection, fit=min([1, *(mention.fit for mention in mentions)]))


def _stems_outside(text: str, positions: set[int]) -> set[str]:
    """Return the stems of the main words that start at none of these positions."""
    return {word.stem for word in words(text) if not word.is_minor and word.start not in positions}


def _names_income(mentions: list[Mention]) -> bool:
    """Return whether a mention is of an income. `Cost of rent` is `Rent`, but `cost of sales` is not `Sales`."""
    return any(has(mention.text, "incomes") for mention in mentions)


def _has_rivals(mentions: list[Mention]) -> bool:
    return any(are_rivals(a, b) for a in mentions for b in mentions)


def _whole_table(name_stems: set[str], facts: Facts) -> NameMatch | None:
    """Return a match for every fact if a name's words are all in the title, which says what the table measures."""
    in_title = set(stems(" ".join(facts.title)))
    if name_stems and name_stems <= in_title | {"total"}:
        return NameMatch(Selection(is_total="total" in name_stems), fit=PARTIAL)
    return None


def _harmless_stems(facts: Facts) -> frozenset[str]:
    """Return the stems that a name may have besides its labels, since they pick no other cells."""
    headings = " ".join(dimension.heading for dimension in facts.dimensions)
    title = " ".join(facts.title)
    return frozenset({*word_list("fillers"), "cost", "expens", "end", *stems(headings), *stems(title)})


def _one_period(text: str, periods: list[PeriodInText], facts: Facts) -> Period | None:
    """Return the range or the single period that a name gives, with a year if the table leaves only one."""
    period = merged(found.period for found in periods)
    if len(periods) == 2:
        first, last = periods
        if re.search(r"\bto\b|-|\.\.|:|through", text[first.stop : last.start]):
            period = first.period.through(last.period)
    if period is None or period.year:
        return period
    years = {other.year for other in facts.periods if other.month == period.month}
    return period.in_year(years.pop()) if len(years) == 1 else period
