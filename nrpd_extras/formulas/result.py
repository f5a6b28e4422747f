"""`compute`: from a formula and a grid to a value, with the cells and the working behind it."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from nrpd_extras.formulas.evaluation import evaluate
from nrpd_extras.formulas.labels import Labels
from nrpd_extras.formulas.syntax import parse
from nrpd_extras.formulas.units import cell_units, unit_of
from nrpd_extras.formulas.values import Value, walk
from nrpd_extras.formulas.working import program_of, shown, without_conditions, written
from nrpd_utils.core.program import Program
from nrpd_utils.core.source import Position
from nrpd_utils.core.table import Table
from nrpd_utils.tables.cells import Cells, address
from nrpd_utils.tables.units import NO_UNIT, Unit

MOST_NOTES = 5
_TOTAL = re.compile(r"(?:grand |sub-?)?totals?\b", re.I)


class CellRead(NamedTuple):
    """A cell that a value came from. `row` and `column` are its labels, and `value` is its text if it has no number."""

    position: Position
    row: str
    column: str
    value: float | str

    @property
    def address(self) -> str:
        return address(self.position)


@dataclass(frozen=True)
class Result:
    """`value` is a number, `yes` or `no`, a date such as 2024-01-31, or a text. `text` is how a person writes it."""

    value: float | str
    text: str
    unit: Unit | None  # Only where it is certain.
    cells: tuple[CellRead, ...]
    program: Program | None  # None for a text, a date, or a comparison that a program cannot make.
    in_labels: str  # Such as `(Rent 2023 - Rent 2022) / Rent 2022`.
    in_figures: str  # Such as `(201 - 125) / 125`.
    notes: tuple[str, ...]

    @property
    def addresses(self) -> tuple[str, ...]:
        return tuple(cell.address for cell in self.cells)

    @property
    def working(self) -> str:
        return " = ".join(dict.fromkeys((self.in_labels, self.in_figures)))


def compute(formula: str, cells: Cells, table: Table | None = None) -> Result:
    """Return the result of a formula such as `=(C4-B4)/B4`, or raise a DescriptionError or a QuestionError.

    `table` is the table that was read from these cells, if there is one. It only tells the figures' units.
    """
    value = evaluate(parse(formula), cells)
    calculation = without_conditions(value)
    labels = Labels(cells)
    unit = unit_of(calculation, cell_units(table)) if value.is_number and not value.is_date else NO_UNIT
    answer = _answer(value)
    read = _cells_read(calculation, labels)
    return Result(
        value=answer,
        text=shown(value) if _is_year(value) else _in_words(answer, unit),
        unit=None if unit == NO_UNIT else unit,
        cells=read,
        program=program_of(calculation if calculation.is_number else value),
        in_labels=written(calculation, lambda part: labels.name(part.position) if part.position else ""),
        in_figures=written(calculation, shown),
        notes=(*_notes(value, calculation), *_notes_on_totals(calculation, read)),
    )


def _answer(value: Value) -> float | str:
    if isinstance(value.content, bool):
        return "yes" if value.content else "no"
    if value.is_dash or (value.is_number and not value.is_date):
        return value.number() + 0.0  # There is no minus zero.
    return shown(value)


def _is_year(value: Value) -> bool:
    return value.op == "year" or (value.cell is not None and value.cell.kind == "year")


def _in_words(answer: float | str, unit: Unit) -> str:
    return answer if isinstance(answer, str) else unit.show(answer)


def _cells_read(calculation: Value, labels: Labels) -> tuple[CellRead, ...]:
    """Return the cells that went into a value. For a text or a constant, they are also the cells that chose it."""
    with_reasons = not calculation.is_number or not any(part.cell for part in walk(calculation))
    read = {part.position: part for part in walk(calculation, with_reasons) if part.position}
    headers = {position: labels.of_column(position) for position in sorted(read)}  # Quickest from the top down.
    return tuple(
        CellRead(position, labels.of_row(position), headers[position], _content(part))
        for position, part in read.items()
    )


def _content(cell: Value) -> float | str:
    return cell.number() if cell.is_dash or (cell.is_number and not cell.is_date) else shown(cell)


def _notes(value: Value, calculation: Value) -> tuple[str, ...]:
    notes = dict.fromkeys(part.note for part in walk(value, with_reasons=True) if part.note)
    if dash := next((part for part in walk(calculation) if part.is_dash), None):
        notes[f"The dash in {dash.name} was taken as 0."] = None
    return tuple(notes)[:MOST_NOTES]


def _notes_on_totals(calculation: Value, read: tuple[CellRead, ...]) -> list[str]:
    """Return a note if a range takes in a total together with other cells, as a whole column may."""
    totals = {cell.position for cell in read if _TOTAL.match(cell.row) or _TOTAL.match(cell.column)}
    for part in walk(calculation) if totals else ():
        included = [each for each in part.parts if each.position in totals]
        if part.op in ("sum", "average", "median", "max") and 0 < len(included) < len(part.parts):
            return [f"{included[0].name} is labelled as a total, and the formula takes it with the other cells."]
    return []
