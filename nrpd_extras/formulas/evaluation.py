"""Computing a formula's tree over a grid."""

import math

from nrpd_extras.formulas.functions import FUNCTIONS, MANY, OPERATORS, Function
from nrpd_extras.formulas.scalars import ARITHMETIC
from nrpd_extras.formulas.syntax import Call, Constant, Node, Reference
from nrpd_extras.formulas.values import HIDDEN, Array, Operand, Value, as_array, check_size, check_work, single
from nrpd_utils.core.errors import DescriptionError, NrpdError, QuestionError
from nrpd_utils.core.source import Position
from nrpd_utils.tables.cells import Cells, address

_FAR_ROW = 65_536  # A range that runs this far, and past the file's end, stands for the rest of its column.
_SAY_WHICH = "Say which is meant: --hidden include or --hidden skip."


def evaluate(tree: Node, cells: Cells) -> Value:
    """Return a formula's value. Unless the user has said whether hidden cells count, they must not change it."""
    evaluation = _Evaluation(cells, skips_hidden=cells.source.hidden == "skip")
    value = evaluation.result(tree)
    if evaluation.has_met_hidden and cells.source.hidden is None and not _is_same_without_hidden(value, tree, cells):
        raise QuestionError(f"The file hides some rows or columns, and they change the answer. {_SAY_WHICH}")
    return value


def _is_same_without_hidden(value: Value, tree: Node, cells: Cells) -> bool:
    try:
        other = _Evaluation(cells, skips_hidden=True).result(tree)
    except NrpdError:
        return False
    if value.is_number and other.is_number:
        return math.isclose(value.number(), other.number())
    return value.content == other.content


def _function(call: Call) -> Function:
    """Return the function that is called, or raise a DescriptionError if it is unknown or takes other arguments."""
    function = OPERATORS.get(call.name) or FUNCTIONS.get(call.name)
    if function is None:
        raise DescriptionError(f"There is no function {call.name[:40]}. The functions are {', '.join(FUNCTIONS)}.")
    if not function.least <= len(call.arguments) <= function.most:
        counts = " or ".join(map(str, sorted({function.least, function.most})))
        takes = f"at least {function.least}" if function.most == MANY else counts
        raise DescriptionError(f"{call.name} was given {len(call.arguments)} arguments, and it takes {takes}.")
    return function


def _check_filled(operand: Operand) -> None:
    """Refuse a single empty cell. A spreadsheet takes it for 0, but the address is more likely a slip."""
    if isinstance(operand, Value) and operand.cell and operand.cell.kind == "empty":
        raise QuestionError(f"{operand.name} is empty.")


class _Evaluation:
    """One pass over a formula."""

    def __init__(self, cells: Cells, skips_hidden: bool) -> None:
        self.cells = cells
        self.skips_hidden = skips_hidden
        self.has_met_hidden = False
        self.work = 0
        self.ranges: dict[Reference, Operand] = {}

    def result(self, tree: Node) -> Value:
        value = single(self._operand(tree))
        if value is HIDDEN:
            raise QuestionError("The formula needs a cell that is hidden. To read it, give --hidden include.")
        _check_filled(value)
        if not self.ranges:
            raise DescriptionError("The formula reads no cell of the table.")
        return value.checked()

    def _operand(self, node: Node) -> Operand:
        if isinstance(node, Constant):
            return Value(node.content)
        operand = self._call(node) if isinstance(node, Call) else self._reference(node)
        self.work += len(as_array(operand).values)
        check_work(self.work)
        return operand

    def _call(self, call: Call) -> Operand:
        function = _function(call)
        operands = [self._operand(argument) for argument in call.arguments]
        try:
            if call.name.lower() in (*ARITHMETIC, "power", "<", "<=", ">", ">=", "round"):
                for operand in operands:
                    _check_filled(operand)
            return function.apply(*operands)
        except QuestionError as error:
            return Value(error)

    def _reference(self, reference: Reference) -> Operand:
        if reference not in self.ranges:
            self.ranges[reference] = self._range(reference)
        return self.ranges[reference]

    def _range(self, reference: Reference) -> Operand:
        rows = reference.rows or range(self.cells.height)
        columns = reference.columns or range(self.cells.width)
        if rows.stop >= _FAR_ROW and rows.start < self.cells.height:
            rows = range(rows.start, min(rows.stop, self.cells.height))
        check_size(len(rows) * len(columns))
        values = [self._cell((row, column)) for row in rows for column in columns]
        if len(values) == 1:
            return values[0]
        return Array(values, len(columns), name=f"{address((rows[0], columns[0]))}:{address((rows[-1], columns[-1]))}")

    def _cell(self, position: Position) -> Value:
        if self.cells.is_hidden(position):
            self.has_met_hidden = True
            if self.skips_hidden:
                return HIDDEN
        cell = self.cells[position]
        content = cell.text if cell.kind == "text" else cell.value
        if cell.kind == "text" and cell.text.upper() in ("TRUE", "FALSE"):
            return Value(cell.text.upper() == "TRUE", "cell", cell=cell, position=position)
        return Value(content, "cell", is_date=cell.kind == "date", cell=cell, position=position)
