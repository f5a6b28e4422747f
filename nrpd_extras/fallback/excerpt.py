"""The cells that an outline allows, as the small table that a model is used to: a row for each name."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from nrpd_extras.fallback.outline import Outline, outline_of
from nrpd_extras.interface import Place
from nrpd_extras.rule.calculation import Calculation
from nrpd_extras.rule.selection import Selector
from nrpd_utils.core.errors import DescriptionError
from nrpd_utils.core.example import Example
from nrpd_utils.core.table import Table
from nrpd_utils.tables.covering import within
from nrpd_utils.tables.facts import Fact, Facts, facts_of
from nrpd_utils.tables.periods import periods_in

MOST_COLUMNS = 12  # A generator reads a few hundred tokens.


class Excerpt(NamedTuple):
    outline: Outline
    table: Table
    facts: dict[Place, Fact]  # What each cell of `table` is in the user's table.
    places: list[list[Place]]  # For each slot, the cells of `table` that may fill it.

    def filled(self, places: Sequence[Place], selector: Selector) -> Calculation:
        """Return the calculation with these cells in its slots. The selector refuses a cell that is no figure."""
        return self.outline.filled(selector.cells(self.facts[place] for place in places))


def _in_question(allowed: Sequence[Fact], question: str, facts: Facts) -> list[Fact]:
    """Return the facts with numbers. Of too many to show, only those of the periods that the question names."""
    found = [fact for fact in allowed if fact.number]
    if len(found) <= MOST_COLUMNS:
        return found
    periods = [period for period, _, _ in periods_in(question.lower(), facts.day_first)]
    return list(dict.fromkeys(fact for period in periods for fact in within(facts, found, period)))


def _headers(row: Sequence[Fact], selector: Selector) -> list[str]:
    """Return what tells each of a name's facts from the others."""
    differing = selector.differing(row)
    headers = [" ".join([*(fact.labels[k] for k in differing), str(fact.period or "")]).strip() for fact in row]
    if len(set(headers)) < len(headers):
        raise DescriptionError("Nothing tells a name's cells apart.")
    return [header or "value" for header in headers]


def _rows(outline: Outline, allowed: list[list[Fact]], selector: Selector) -> dict[str, dict[str, Fact]]:
    """Return the facts of each name by their headers, given those that each slot allows."""
    facts_named: dict[str, list[Fact]] = defaultdict(list)
    for slot, facts in zip(outline.slots, allowed, strict=True):
        facts_named[slot.name] += facts
    rows = {}
    for name, facts in facts_named.items():
        distinct = list(dict.fromkeys(facts))
        rows[name] = dict(zip(_headers(distinct, selector), distinct, strict=True))
    return rows


def _laid_out(rows: dict[str, dict[str, Fact]], headers: list[str]) -> tuple[Table, dict[Place, Fact]]:
    """Return the rows as a table, and the fact in each of its filled cells."""
    shown = [["", *headers]]
    fact_at = {}
    for at, (name, row) in enumerate(rows.items(), 1):
        cells = [name] + [""] * len(headers)
        for header, fact in row.items():
            column = 1 + headers.index(header)
            cells[column] = str(fact.number)
            fact_at[at, column] = fact
        shown.append(cells)
    return Table.from_rows(shown), fact_at


def _places(facts: list[Fact], own_row: int, fact_at: dict[Place, Fact]) -> list[Place]:
    """Return the cells of one row of the excerpt that hold these facts."""
    return [(row, column) for (row, column), fact in fact_at.items() if row == own_row and fact in facts]


def excerpt_of(asked: Example) -> Excerpt:
    """Return the excerpt for a described question, or raise a DescriptionError if no model can choose its cells."""
    outline = outline_of(asked.description, asked.table)
    if outline.has_aggregate:
        raise DescriptionError("What an aggregate runs over is left to the rule.")
    selector = Selector(facts_of(asked.table))
    allowed = [_in_question(slot.facts, asked.question, selector.facts) for slot in outline.slots]
    rows = _rows(outline, allowed, selector)
    headers = list(dict.fromkeys(header for row in rows.values() for header in row))
    if not all(allowed) or len(headers) > MOST_COLUMNS:
        raise DescriptionError(f"A name has no cell, or more than {MOST_COLUMNS}.")

    table, fact_at = _laid_out(rows, headers)
    row_named = {name: at for at, name in enumerate(rows, 1)}
    places = [_places(facts, row_named[slot.name], fact_at) for slot, facts in zip(outline.slots, allowed, strict=True)]
    return Excerpt(outline, table, fact_at, places)
