"""A sketch: the operations of a program, with a slot where each cell will go."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from nrpd_extras.guided.frozen.axes import Axes
from nrpd_utils.core.formulas import Formula, is_slot, program_of, whole_slots
from nrpd_utils.core.program import Program
from nrpd_utils.paper.descriptions import infix


class Doubt(Enum):
    """Why the best reading of a description may be wrong."""

    UNKNOWN_NAME = auto()
    UNKNOWN_PIN = auto()
    ROWS_AND_COLUMNS = auto()  # Some of its names are rows, and others are columns.
    TWO_READINGS = auto()


@dataclass(frozen=True)
class Slot:
    """A name in a description, with its fit to each row. `columns` has the fits of a pin, as in `rent[2023]`."""

    name: str = ""
    rows: dict[int, float] = field(default_factory=dict)
    pin: str = ""
    columns: dict[int, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Sketch:
    """A parsed description. The formula's leaves are constants, numbers, and slots from `@0` on, left to right.

    If the description names columns, `axes` are the table's flipped, so that slots always name rows.
    """

    formula: Formula
    slots: tuple[Slot, ...]
    axes: Axes
    doubts: frozenset[Doubt] = frozenset()

    def program(self, operands: Sequence[str]) -> Program:
        return program_of(self.formula, operands)


def text_of(formula: Formula, names: Sequence[str]) -> str:
    """Return a formula as a description in the paper's form."""
    if is_slot(formula):
        return names[0]
    marks = [f"0{number}" for number in range(len(names))]  # Numbers that no description spells.
    operands = [name if whole else mark for name, mark, whole in zip(names, marks, whole_slots(formula), strict=True)]
    return infix(program_of(formula, operands), dict(zip(marks, names, strict=True)))
