"""The cells that an outline allows, as the small table that a model is used to: a row for each name."""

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


def excerpt_of(asked: Example) -> Excerpt:
    """Return the excerpt for a described question, or raise a DescriptionError if no model can choose its cells."""
    outline = outline_of(asked.description, asked.table)
    if outline.has_aggregate:
        raise DescriptionError("What an aggregate runs over is left to the rule.")
    selector = Selector(facts_of(asked.table))
    allowed = [_in_question(slot.facts, asked.question, selector.facts) for slot in outline.slots]
    rows: dict[str, dict[Fact, None]] = {}
    for slot, facts in zip(outline.slots, allowed, strict=True):
        rows.setdefault(slot.name, {}).update(dict.fromkeys(facts))
    cells = {name: dict(zip(_headers(list(row), selector), row, strict=True)) for name, row in rows.items()}
    headers = list(dict.fromkeys(header for row in cells.values() for header in row))
    if not all(allowed) or len(headers) > MOST_COLUMNS:
        raise DescriptionError(f"A name has no cell, or more than {MOST_COLUMNS}.")

    shown = [["", *headers]]
    fact_at: dict[Place, Fact] = {}
    for name, row in cells.items():
        fact_at |= {(len(shown), 1 + headers.index(header)): fact for header, fact in row.items()}
        shown.append([name, *(str(row[header].number) if header in row else "" for header in headers)])
    places = [
        [place for place, fact in fact_at.items() if shown[place[0]][0] == slot.name and fact in facts]
        for slot, facts in zip(outline.slots, allowed, strict=True)
    ]
    return Excerpt(outline, Table.from_rows(shown), fact_at, places)
