"""Reading a description from its text and the table alone. Nothing in it is ever evaluated as code.

Row names may hold signs, digits and brackets, so the text cannot be split before the table is consulted. We find every
way to read it, score each by how well its names fit the headers, and keep the best two.
"""

import math
from collections.abc import Sequence
from itertools import count

from nrpd_extras.guided.frozen.axes import Axes, axes_of
from nrpd_extras.guided.frozen.grammar import Parser, check_operand_count
from nrpd_extras.guided.frozen.names import FOUND, listed
from nrpd_extras.guided.frozen.notation import in_language
from nrpd_extras.guided.frozen.operands import UNKNOWN, Name, Reading, slot_quality
from nrpd_extras.guided.frozen.sketch import Doubt, Sketch, Slot
from nrpd_extras.guided.frozen.tokens import Tokens
from nrpd_extras.interface import Proposer
from nrpd_utils.core.errors import DescriptionError
from nrpd_utils.core.formulas import renumbered, replaced
from nrpd_utils.core.table import Table

MAX_LENGTH = 4000
RIVAL = 0.07  # Two readings whose scores are this close are equally good.


def parse_description(text: str, table: Table) -> Sketch:
    """Return the best reading of a description. Unknown names and rival readings are noted in its `doubts`."""
    if len(text) > MAX_LENGTH:
        raise DescriptionError(f"The description has {len(text):,} characters, and the limit is {MAX_LENGTH:,}.")
    axes = axes_of(table)
    readings = _readings(" ".join(text.split()).removeprefix("="), axes)
    reading = readings[0]
    if not reading.names:
        raise DescriptionError("The description names no row or column of the table.")
    check_operand_count(len(reading.names))

    slots = [name.as_row for name in reading.names]
    as_columns = [name.as_column for name in reading.names]
    if _joint_fit(as_columns) > _joint_fit(slots) + 1e-9:
        axes, slots = axes.flipped, as_columns

    doubts = {_doubt(name, slot) for name, slot in zip(reading.names, slots, strict=True)}
    if _are_rivals(readings):
        doubts.add(Doubt.TWO_READINGS)

    # `a < b` becomes `b > a`, so the slots are numbered before that, and put in their new order after it.
    numbers = count()
    numbered = replaced(reading.formula, lambda _: f"@{next(numbers)}")
    formula, order = renumbered(in_language(numbered))
    return Sketch(
        formula=formula,
        slots=tuple(slots[k] or Slot(reading.names[k].text) for k in order),
        axes=axes,
        doubts=frozenset(doubt for doubt in doubts if doubt is not None),
    )


def _readings(text: str, axes: Axes) -> list[Reading]:
    """Return the best one or two readings, by exact names if those will do. Raise if there is none."""
    tokens = Tokens(text)
    readings = Parser(tokens, axes, exact=True).readings()
    if readings and readings[0].names:
        return readings
    parser = Parser(tokens, axes, exact=False)
    if readings := parser.readings():
        return readings
    if parser.furthest < len(tokens):
        rest = tokens.written(parser.furthest, len(tokens))
        where = f"from {rest[:40]!r} on"
    else:
        where = "to its end"
    raise DescriptionError(
        f"Cannot read the description {where}: an operand, a sign or a bracket is missing. "
        "A description looks like (rent - rent) / rent."
    )


def _joint_fit(slots: Sequence[Slot | None]) -> float:
    return sum(math.log(max(slot_quality(slot), UNKNOWN)) for slot in slots)


def _doubt(name: Name, slot: Slot | None) -> Doubt | None:
    """Return what is wrong with taking a name as this slot, or None."""
    if slot is None or max(slot.rows.values()) < FOUND:
        return Doubt.ROWS_AND_COLUMNS if name.quality >= FOUND else Doubt.UNKNOWN_NAME
    if slot.pin and max(slot.columns.values(), default=0) < FOUND:
        return Doubt.UNKNOWN_PIN
    return None


def _are_rivals(readings: Sequence[Reading]) -> bool:
    """Return whether there are two readings, about as good, that split the text into different names."""
    if len(readings) < 2:
        return False
    first, second = readings
    names_differ = listed(name.text for name in first.names) != listed(name.text for name in second.names)
    return names_differ and first.score - second.score < RIVAL


def proposed_sketches(question: str, table: Table, proposer: Proposer) -> list[tuple[Sketch, float]]:
    """Return the proposals that parse and that name only what the table has, each with its chance."""
    sketches = []
    for description, chance in proposer(question, table).items():
        try:
            sketch = parse_description(description, table)
        except DescriptionError:
            continue
        if all(slot.rows for slot in sketch.slots):
            sketches.append((sketch, chance))
    return sketches
