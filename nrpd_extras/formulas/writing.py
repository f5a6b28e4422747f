"""`formula_of`: the spreadsheet formula for a program, over the addresses of its table's file."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from nrpd_extras.formulas.syntax import MAX_LENGTH
from nrpd_extras.interface import Place, Solution
from nrpd_utils.core.numbers import face_value, operand_value, spellings
from nrpd_utils.core.program import CONSTANTS, Program, Step
from nrpd_utils.core.source import Position, position_of
from nrpd_utils.core.table import Table
from nrpd_utils.tables.cells import address, cells_of, position_in_grid

MOST_ARGUMENTS = 255  # That Excel lets a function take.
_SIGNS = {"greater": ">", "add": "+", "subtract": "-", "multiply": "*", "divide": "/", "exp": "^"}
_BINDING = {"greater": 0, "add": 1, "subtract": 1, "multiply": 2, "divide": 2, "exp": 3}
_NEGATION = 2  # A spreadsheet's minus binds most tightly of all, but a reader would doubt it before a power.
_ATOM = 4


class _TooLongError(Exception):
    """A formula that no spreadsheet would take."""


class _Text(NamedTuple):
    """A part of a formula, and how tightly its outermost operator binds."""

    text: str
    binding: int = _ATOM

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


class _Cells(NamedTuple):
    """The sum of cells, times a factor such as -1 or 100."""

    positions: list[Position]
    factor: float = 1


_Part = _Text | _Cells


def formula_of(answer: Program | Solution, table: Table) -> str:
    """Return a formula such as `=(C4-B4)/B4` for a program about a table, or '' if no spreadsheet would take it.

    An amount that is in no cell, or in a cell that a spreadsheet takes for text, is written as a number.
    """
    program = answer if isinstance(answer, Program) else answer.program
    writer = _Writer(program, table, None if isinstance(answer, Program) else answer.places)
    try:
        return f"={_text(writer.extreme() or writer.last_step()).text}"
    except _TooLongError:
        return ""


class _Writer:
    """Turns a program's steps into parts of a formula, one by one."""

    def __init__(self, program: Program, table: Table, places: Sequence[Place] | None) -> None:
        self.program = program
        self.table = table
        self.cells = cells_of(table)
        self.places = places
        self.results: list[_Part] = []
        self.uses = defaultdict[str, int](int)
        for step in program.steps:
            self.uses[step.a] += 1
            self.uses[step.b] += 1
        self.holders = self._holders()

    def _holders(self) -> dict[float, list[Position]]:
        """Return the cells that may hold each of those operands that do not know their own position."""
        known = set(map(position_of, self.program.literals))
        holders = defaultdict[float, list[Position]](list)
        if None not in known:
            return holders
        every_place = ((r, c) for r, row in enumerate(self.table.rows) for c in range(1, len(row)))
        for row, column in every_place if self.places is None else self.places:
            position = position_in_grid(self.table, (row, column))
            if position and position not in known:
                for number in set(map(face_value, spellings(self.table.rows[row][column]))):
                    holders[number].append(position)
        if self.places is None:  # Nothing then says which of two equal cells was read.
            return {number: positions for number, positions in holders.items() if len(positions) == 1}
        return {number: positions[::-1] for number, positions in holders.items()}

    def extreme(self) -> _Part | None:
        """Return MAX or MIN of the cells that were read, if the program only picks one of them out."""
        step, *others = self.program.steps
        if others or (step.op, step.b) != ("multiply", "const_1") or len(self.places or ()) < 2:
            return None
        picked = self._operand(step.a)
        positions = self._with_numbers(self.places or ())
        if not isinstance(picked, _Cells) or picked.factor != 1 or len(positions) < 2:
            return None
        values = [self.cells[position].value or 0 for position in positions]
        value = self.cells[picked.positions[0]].value
        if min(values) == max(values) or value not in (min(values), max(values)):
            return None
        return _call("MAX" if value == max(values) else "MIN", positions)

    def last_step(self) -> _Part:
        for step in self.program.steps:
            self.results.append(self._row(step) if step.reads_row else self._step(step))
        return self.results[-1]

    def _with_numbers(self, places: Iterable[Place]) -> list[Position]:
        positions = (position_in_grid(self.table, place) for place in places)
        return [position for position in positions if position and self.cells[position].value is not None]

    def _row(self, step: Step) -> _Part:
        """Return a step such as `table_sum` as a function of its row's cells."""
        row = self.table.find(step.a) or 0
        name = step.op.removeprefix("table_").upper()
        parts = [
            self._cell(position_in_grid(self.table, (row, column)), value)
            for column, value in enumerate(self.table.values(row), 1)
        ]
        if all(isinstance(part, _Cells) and part.factor == 1 for part in parts):
            return _call(name, [part.positions[0] for part in parts if isinstance(part, _Cells)])
        return _function(name, [_text(part).text for part in parts])

    def _step(self, step: Step) -> _Part:
        a = self._operand(step.a)
        if (step.op, step.b) == ("multiply", "const_1"):
            return a
        b = self._operand(step.b)
        if step.op == "multiply" and step.b == "const_m1":
            return a._replace(factor=-a.factor) if isinstance(a, _Cells) else _negated(a)
        if isinstance(a, _Cells) and (combined := self._combined(step, a, b)):
            return combined
        binding = _BINDING[step.op]
        right = _text(b)
        right_text = f"({right.text})" if right.text.startswith("-") else right.within(binding + 1)
        return _checked(_Text(f"{_text(a).within(binding)}{_SIGNS[step.op]}{right_text}", binding))

    def _combined(self, step: Step, a: _Cells, b: _Part) -> _Part | None:
        """Return a sum of cells with more cells added, or as their average."""
        if step.op == "add" and isinstance(b, _Cells) and a.factor == b.factor:
            positions = a.positions if self.uses[step.a] == 1 else list(a.positions)  # Copying would be quadratic.
            positions.extend(b.positions)
            return _Cells(positions, a.factor)
        if step.op == "divide" and len(a.positions) > 1 and b == _Text(str(len(a.positions))):
            return _scaled(_call("AVERAGE", a.positions), a.factor)
        return None

    def _operand(self, operand: str) -> _Part:
        if operand.startswith("#"):
            return self.results[int(operand[1:])]
        if operand in CONSTANTS:
            return _number(CONSTANTS[operand])
        return self._cell(position_of(operand) or self._holder(operand), operand_value(operand))

    def _holder(self, operand: str) -> Position | None:
        """Return the next of the cells that hold an operand, in the order in which they were read."""
        holders = self.holders.get(face_value(operand))
        if not holders:
            return None
        return holders.pop() if len(holders) > 1 else holders[0]

    def _cell(self, position: Position | None, value: float) -> _Part:
        """Return a cell with the sign and the power of ten that make it a program's value, or else that value."""
        own = self.cells[position].value if position else None
        if position is None or own is None or (own == 0) != (value == 0):
            return _number(value)
        ratio = value / own if own else 1
        factor = math.copysign(10 ** round(math.log10(abs(ratio))), ratio)
        return _Cells([position], factor) if math.isclose(ratio, factor) else _number(value)


def _checked(part: _Text) -> _Text:
    if len(part.text) >= MAX_LENGTH:
        raise _TooLongError
    return part


def _number(value: float) -> _Text:
    return _Text(f"{value:.15g}".upper(), _NEGATION if value < 0 else _ATOM)


def _negated(part: _Text) -> _Text:
    return _Text(f"-{part.within(_ATOM)}", _NEGATION)


def _scaled(part: _Text, factor: float) -> _Text:
    if factor < 0:
        part = _negated(part)
    size = abs(factor)
    if size == 1:
        return part
    scaling = f"*{size:.15g}" if size > 1 else f"/{1 / size:.15g}"
    return _Text(part.within(_BINDING["multiply"]) + scaling, _BINDING["multiply"])


def _text(part: _Part) -> _Text:
    if isinstance(part, _Text):
        return part
    if len(part.positions) > 2:
        return _scaled(_call("SUM", part.positions), part.factor)
    binding = _BINDING["add"] if len(part.positions) > 1 else _ATOM
    return _scaled(_Text("+".join(map(address, part.positions)), binding), part.factor)


def _function(name: str, arguments: Sequence[str]) -> _Text:
    if len(arguments) > MOST_ARGUMENTS:
        raise _TooLongError
    return _checked(_Text(f"{name}({','.join(arguments)})"))


def _call(name: str, positions: Sequence[Position]) -> _Text:
    """Return a function of cells, with neighbours joined into ranges."""
    return _function(name, _ranges(positions))


def _ranges(positions: Sequence[Position]) -> list[str]:
    """Return cells as few ranges: runs along each row, and then equal runs in rows that follow each other."""
    runs = sorted((left, right, row) for row, left, right in _runs(sorted(positions)))
    blocks = sorted(
        ((top, left), (bottom, right))
        for (left, right), alike in groupby(runs, key=lambda run: run[:2])
        for _, top, bottom in _runs((0, row) for _, _, row in alike)
    )
    return [address(first) if first == last else f"{address(first)}:{address(last)}" for first, last in blocks]


def _runs(pairs: Iterable[tuple[int, int]]) -> list[tuple[int, int, int]]:
    """Return the line, the first place and the last of each run of neighbours, given sorted lines and places."""
    runs: list[tuple[int, int, int]] = []
    for line, place in pairs:
        if runs and (runs[-1][0], runs[-1][2]) == (line, place - 1):
            runs[-1] = (line, runs[-1][1], place)
        else:
            runs.append((line, place, place))
    return runs
