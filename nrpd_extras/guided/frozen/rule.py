"""The first rule: rows from the description, columns from the question's words, and no training.

A row that is set against itself takes the next column in play, so `[ a - a ] / a` is newer less older, over older.
Where the rule has to guess, it notes a doubt: `ask` refuses then, and the test sets score the guess.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from math import prod

from nrpd_extras.guided.frozen.axes import Axis
from nrpd_extras.guided.frozen.columns import Columns
from nrpd_extras.guided.frozen.names import FOUND, PARTIAL, TIE, best, content, listed
from nrpd_extras.guided.frozen.sketch import Sketch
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
    row_doubts: tuple[str, ...]
    column_doubts: tuple[str, ...]


def offsets(formula: Formula, rows: Sequence[Hashable]) -> list[int]:
    """Return which of the question's columns each slot takes, given the row of each."""
    taken = [0] * len(rows)

    def shape(part: Formula) -> Formula:
        return replaced(part, lambda k: f"row {rows[k]}")

    def place(part: Formula, offset: int) -> None:
        if isinstance(part, str):
            if is_slot(part):
                taken[slot_number(part)] = offset
        elif part.op == "add":
            seen: Counter[Formula] = Counter()
            for term in terms(part):
                place(term, offset + seen[shape(term)])
                seen[shape(term)] += 1
        else:
            left, right = shape(part.left), shape(part.right)
            is_base = isinstance(left, Node) and left.op == "subtract" and left.left == left.right == right
            place(part.left, offset)
            place(part.right, offset + (left == right or is_base))

    place(formula, 0)
    return taken


def _stems(text: str) -> set[str]:
    return {word.stem for word in content(text)}


def _row(slot_rows: dict[int, float], name: str, question: str, axis: Axis) -> tuple[int, str]:
    """The row that a name means. The question may settle a tie."""
    tied = best(slot_rows)
    # `assets` is as much `non-current assets` as `current assets`.
    if tied and FOUND <= slot_rows[tied[0]] < PARTIAL + TIE:
        holders = (row for row in axis.find(name, guess=True) if _stems(name) <= _stems(axis.headers[row]))
        tied = list(dict.fromkeys([*tied, *filter(axis.holds_numbers, holders)]))
    if len(tied) < 2:
        return (tied or axis.places[-1:] or [0])[0], ""
    asked = _stems(question)
    shared = {row: len(asked & _stems(axis.headers[row])) for row in tied}
    most = max(shared.values())
    tied = [row for row in tied if shared[row] == most]
    headers = [axis.headers[row] for row in tied]
    if len(set(headers)) < len(headers):
        return tied[0], f"{len(tied)} rows are called {headers[0]!r}, and choosing among them needs a filter."
    return tied[0], f"{name!r} could be {listed(headers)}. Give more of the name." if len(tied) > 1 else ""


def choose(question: str, sketch: Sketch) -> Choice:
    """Return the cells that the rule takes for a sketch."""
    axes, slots, wholes = sketch.axes, sketch.slots, whole_slots(sketch.formula)
    rows, row_doubts = zip(*(_row(slot.rows, slot.name, question, axes.rows) for slot in slots), strict=True)
    names, pins = [axes.table.name(row) for row in rows], [best(slot.columns) for slot in slots]
    free = [k for k, whole in enumerate(wholes) if not whole and not pins[k]]
    taken = offsets(sketch.formula, [row if k in free else f"slot {k}" for k, row in enumerate(rows)])
    doubts = [
        f"{slot.pin!r} could be {listed(axes.columns.headers[c] for c in pin)}. Give more of the name."
        for slot, pin, whole in zip(slots, pins, wholes, strict=True)
        if len(pin) > 1 and not whole
    ]
    certainty = prod({slot.name: max(slot.rows.values(), default=0.1) for slot in slots}.values())
    played: dict[bool, list[int]] = {}
    for whole in {whole for whole, pin in zip(wholes, pins, strict=True) if not pin}:
        # Beside a cell, as in `rent / sum of rent`, the period that the question names is the cell's.
        asked = "" if whole and free else question
        chooser = Columns(asked, sketch, names, 0 if whole else max(taken[k] for k in free) + 1)
        played[whole] = chooser.in_play() or [0]
        doubts.append(chooser.doubt)
        certainty *= chooser.certainty

    def columns(k: int) -> tuple[int, ...]:
        if wholes[k]:
            return tuple(sorted(pins[k] or played[True]))
        return (pins[k][0] if pins[k] else played[False][min(taken[k], len(played[False]) - 1)],)

    chosen = tuple(map(columns, range(len(slots))))
    return Choice(sketch, rows, chosen, certainty, tuple(filter(None, row_doubts)), tuple(filter(None, doubts)))


def guessed_program(choice: Choice) -> Program:
    """Return a choice's program, whatever the doubts. An empty cell counts as 0."""
    sketch, table, operands = choice.sketch, choice.sketch.axes.table, []
    for row, columns, whole in zip(choice.rows, choice.columns, whole_slots(sketch.formula), strict=True):
        operands.append(table.name(row) if whole else [*spellings(table.rows[row][columns[0]]), "0"][0])
    return sketch.program(operands)


def best_guess(question: str, sketch: Sketch) -> tuple[Program, float]:
    """Return the rule's program for a sketch, and its certainty."""
    choice = choose(question, sketch)
    return guessed_program(choice), choice.certainty
