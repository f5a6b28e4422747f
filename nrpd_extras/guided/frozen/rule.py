"""The first rule: rows from the description, columns from the question's words, and no training.

A row that is set against itself takes the question's next column, so `[ a - a ] / a` is newer less older, over older.
Where the rule has to guess, it notes a doubt, which `guided` takes as a feature.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

from nrpd_extras.guided.frozen.axes import Axis
from nrpd_extras.guided.frozen.columns import GUESSED, ColumnSearch
from nrpd_extras.guided.frozen.names import FOUND, PARTIAL, TIE, best
from nrpd_extras.guided.frozen.sketch import Sketch, Slot
from nrpd_extras.guided.frozen.words import stems
from nrpd_utils.core.formulas import Formula, Node, is_slot, replaced, slot_number, terms, whole_slots
from nrpd_utils.core.numbers import spellings
from nrpd_utils.core.program import Program


@dataclass(frozen=True)
class Choice:
    """The rule's choice: for each slot its row, and its column or (for a whole row) its columns."""

    sketch: Sketch
    rows: tuple[int, ...]
    columns: tuple[tuple[int, ...], ...]
    certainty: float
    doubts_rows: bool
    doubts_columns: bool


def offsets(formula: Formula, rows: Sequence[Hashable]) -> list[int]:
    """Return which of the question's columns each slot takes, given the row of each."""
    taken = [0] * len(rows)

    def in_rows(part: Formula) -> Formula:
        return replaced(part, lambda k: f"row {rows[k]}")

    def assign(part: Formula, offset: int) -> None:
        if isinstance(part, str):
            if is_slot(part):
                taken[slot_number(part)] = offset
        elif part.op == "add":
            seen: Counter[Formula] = Counter()
            for term in terms(part):
                assign(term, offset + seen[in_rows(term)])
                seen[in_rows(term)] += 1
        else:
            left, right = in_rows(part.left), in_rows(part.right)
            is_base_of_change = left == Node("subtract", right, right)
            takes_next_column = left == right or is_base_of_change
            assign(part.left, offset)
            assign(part.right, offset + 1 if takes_next_column else offset)

    assign(formula, 0)
    return taken


def _likeliest_rows(slot: Slot, question: str, axis: Axis) -> list[int]:
    """Return the row that a slot's name means, or several if neither the name nor the question settles a tie."""
    tied = best(slot.rows)
    if not tied:
        return axis.places[-1:] or [0]
    # `assets` is as much `non-current assets` as `current assets`.
    if FOUND <= slot.rows[tied[0]] < PARTIAL + TIE:
        for row in axis.find(slot.name, guess=True):
            has_whole_name = stems(slot.name) <= stems(axis.headers[row])
            if has_whole_name and axis.holds_numbers(row) and row not in tied:
                tied.append(row)
    asked = stems(question)
    shared = {row: len(asked & stems(axis.headers[row])) for row in tied}
    most = max(shared.values())
    return [row for row in tied if shared[row] == most]


def _name_certainty(slots: Sequence[Slot]) -> float:
    """Return the product of each distinct name's best fit."""
    best_fits = {slot.name: max(slot.rows.values(), default=0.1) for slot in slots}
    return prod(best_fits.values())


class _Columns(NamedTuple):
    """The columns that a search of the question found for some slots, by each slot's number."""

    by_slot: dict[int, tuple[int, ...]]
    certainty: float = 1.0


def _columns_of_cells(question: str, sketch: Sketch, rows: Sequence[int], slots: Sequence[int]) -> _Columns:
    """Return a column for each of these slots, which take one cell each."""
    if not slots:
        return _Columns({})
    taken = offsets(sketch.formula, [row if k in slots else f"slot {k}" for k, row in enumerate(rows)])
    search = ColumnSearch(question, sketch, rows, needed=1 + max(taken[k] for k in slots))
    found = search.columns() or [0]
    last = len(found) - 1
    return _Columns({k: (found[min(taken[k], last)],) for k in slots}, search.certainty)


def _columns_of_whole_rows(question: str, sketch: Sketch, rows: Sequence[int], slots: Sequence[int]) -> _Columns:
    """Return the columns that the aggregates in these slots run over."""
    if not slots:
        return _Columns({})
    search = ColumnSearch(question, sketch, rows, needed=0)
    found = search.columns() or [0]
    return _Columns(dict.fromkeys(slots, tuple(sorted(found))), search.certainty)


def choose(question: str, sketch: Sketch) -> Choice:
    """Return the cells that the rule takes for a sketch."""
    ties = [_likeliest_rows(slot, question, sketch.axes.rows) for slot in sketch.slots]
    rows = tuple(tied[0] for tied in ties)

    columns: dict[int, tuple[int, ...]] = {}
    cell_slots, row_slots = [], []  # Those without a pin.
    has_ambiguous_pin = False
    for k, is_whole in enumerate(whole_slots(sketch.formula)):
        pinned = best(sketch.slots[k].columns)
        if pinned and is_whole:
            columns[k] = tuple(sorted(pinned))
        elif pinned:
            columns[k] = (pinned[0],)
            has_ambiguous_pin = has_ambiguous_pin or len(pinned) > 1
        elif is_whole:
            row_slots.append(k)
        else:
            cell_slots.append(k)

    of_cells = _columns_of_cells(question, sketch, rows, cell_slots)
    # Beside a cell, as in `rent / sum of rent`, the period that the question names is the cell's.
    of_rows = _columns_of_whole_rows("" if cell_slots else question, sketch, rows, row_slots)
    columns |= of_cells.by_slot | of_rows.by_slot
    return Choice(
        sketch=sketch,
        rows=rows,
        columns=tuple(columns[k] for k in range(len(rows))),
        certainty=_name_certainty(sketch.slots) * of_cells.certainty * of_rows.certainty,
        doubts_rows=any(len(tied) > 1 for tied in ties),
        doubts_columns=has_ambiguous_pin or GUESSED in (of_cells.certainty, of_rows.certainty),
    )


def best_guess(question: str, sketch: Sketch) -> tuple[Program, float]:
    """Return the rule's program for a sketch, whatever its doubts, and its certainty. An empty cell counts as 0."""
    choice = choose(question, sketch)
    table = sketch.axes.table
    operands = []
    for row, columns, is_whole in zip(choice.rows, choice.columns, whole_slots(sketch.formula), strict=True):
        if is_whole:
            operands.append(table.name(row))
        else:
            numbers = spellings(table.rows[row][columns[0]])
            operands.append(numbers[0] if numbers else "0")
    return sketch.program(operands), choice.certainty
