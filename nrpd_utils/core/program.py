"""FinQA's language: parsing, printing, executing and comparing programs."""

import cmath
import math
import operator
import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from nrpd_utils.core.errors import ProgramError
from nrpd_utils.core.numbers import is_number, operand_value
from nrpd_utils.core.table import Table

Answer = float | str

ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "exp": operator.pow,
    "greater": lambda a, b: "yes" if a > b else "no",
}
AGGREGATES: dict[str, Callable[[list[float]], float]] = {
    "table_sum": sum,
    "table_average": lambda values: sum(values) / len(values),
    "table_max": max,
    "table_min": min,
}
OPERATIONS = (*ARITHMETIC, *AGGREGATES)
CONSTANTS = {f"const_{n}": n for n in (*range(1, 11), 10**2, 10**3, 10**4, 10**5, 10**6, 10**7, 10**9)} | {
    "const_m1": -1
}

_REFERENCE = re.compile(r"#(0|[1-9][0-9]{0,5})")
_END_OF_STEP = r"\s*\)\s*(?:,\s*(?=\w+\s*\()|$)"
# A row header may hold commas and brackets, so a table step runs up to the `none)` that ends it.
_TABLE_STEP = re.compile(rf"(table_\w+)\s*\((.+?),\s*(none){_END_OF_STEP}")
_STEP = re.compile(rf"(\w+)\s*\(([^()]+?),\s+([^()]+?){_END_OF_STEP}")
_TIGHT_STEP = re.compile(rf"(\w+)\s*\(([^(),]+),([^(),]+?){_END_OF_STEP}")


class Step(NamedTuple):
    op: str
    a: str
    b: str

    @property
    def reads_row(self) -> bool:
        return self.op in AGGREGATES


def _check(step: Step, position: int) -> None:
    if step.op not in OPERATIONS:
        raise ProgramError(f"Unknown operation {step.op!r}. The operations are {', '.join(OPERATIONS)}.")
    if step.reads_row:
        # Two of FinQA's own programs have a number where `none` belongs; its scorer ignores it.
        if not step.a or not (step.b == "none" or is_number(step.b)):
            raise ProgramError(f"{step.op} takes a row header and none, not {step.a!r} and {step.b!r}.")
        return
    for operand in (step.a, step.b):
        if _REFERENCE.fullmatch(operand):
            if int(operand[1:]) >= position:
                raise ProgramError(f"Step {position} uses {operand}, which is not an earlier step.")
        elif operand not in CONSTANTS and not is_number(operand):
            raise ProgramError(f"{operand!r} in step {position} is not a number, a constant or an earlier step.")


def _row_values(header: str, table: Table | None) -> list[float]:
    if table is None:
        raise ProgramError(f"The program reads the row {header!r}, so it needs a table.")
    if (row := table.find(header)) is None:
        raise ProgramError(f"The table has no row named {header!r}.")
    values = table.values(row)
    if not values or any(map(math.isnan, values)):
        raise ProgramError(f"The row {header!r} has a cell that is not a number.")
    return values


@dataclass(frozen=True, slots=True)
class Program:
    """Steps whose operands are spelt as the input spells them. Every Program is well formed."""

    steps: tuple[Step, ...]

    def __post_init__(self) -> None:
        if not self.steps:
            raise ProgramError("A program needs at least one step, such as add(3, 4).")
        for position, step in enumerate(self.steps):
            _check(step, position)

    @classmethod
    def parse(cls, text: str) -> Self:
        """Return the program that a text such as `subtract(201, 125), divide(#0, 125)` spells."""
        text = " ".join(text.split())
        steps = []
        at = 0
        while at < len(text):
            match = _TABLE_STEP.match(text, at) or _STEP.match(text, at) or _TIGHT_STEP.match(text, at)
            if match is None:
                raise ProgramError(f"Cannot read {text[at : at + 60]!r}: a step looks like add(3, 4).")
            steps.append(Step(*(part.strip() for part in match.groups())))
            at = match.end()
        return cls(tuple(steps))

    @classmethod
    def from_tokens(cls, tokens: Sequence[str]) -> Self:
        """Return the program that tokens in the official format spell, such as `["add(", "3", "4", ")", "EOF"]`."""
        body = tokens[:-1] if tokens and tokens[-1] == "EOF" else tokens
        if len(body) % 4 or not all(isinstance(t, str) for t in body) or any(t != ")" for t in body[3::4]):
            raise ProgramError(f"Each step needs four tokens, the last a closing bracket: {list(tokens)[:12]}.")
        steps = zip(body[0::4], body[1::4], body[2::4], strict=True)
        return cls(tuple(Step(op.removesuffix("("), a.strip(), b.strip()) for op, a, b in steps))

    def tokens(self) -> list[str]:
        return [token for op, a, b in self.steps for token in (f"{op}(", a, b, ")")] + ["EOF"]

    def __str__(self) -> str:
        return ", ".join(f"{op}({a}, {b})" for op, a, b in self.steps)

    @property
    def literals(self) -> list[str]:
        """Return the operands that are numbers from the input, in order."""
        return [x for step in self.steps if not step.reads_row for x in (step.a, step.b) if is_number(x)]

    @property
    def row_headers(self) -> list[str]:
        """Return the rows that table operations read."""
        return [step.a for step in self.steps if step.reads_row]

    def execute(self, table: Table | None = None) -> Answer:
        """Return the last step's result, unrounded: a number, `yes` or `no`."""
        results: list[Answer] = []

        def value(operand: str) -> float:
            if not operand.startswith("#"):
                return float(CONSTANTS[operand]) if operand in CONSTANTS else operand_value(operand)
            if isinstance(earlier := results[int(operand[1:])], str):
                raise ProgramError(f"{operand} is {earlier!r}, which is not a number.")
            return earlier

        for op, a, b in self.steps:
            try:
                result = (
                    AGGREGATES[op](_row_values(a, table)) if op in AGGREGATES else ARITHMETIC[op](value(a), value(b))
                )
            except ZeroDivisionError:
                raise ProgramError(f"{op}({a}, {b}) divides by zero.") from None
            except OverflowError:
                result = math.inf
            if isinstance(result, complex) or (isinstance(result, float) and not math.isfinite(result)):
                raise ProgramError(f"{op}({a}, {b}) has no finite, real result.")
            results.append(result)
        return results[-1]

    def equivalent(self, other: "Program") -> bool:
        """Return whether `other` is right by the test of program accuracy, with this program as the gold one.

        Each operand spelling and each table step is a symbol. `other` may use no symbol that this program lacks, and
        the last steps must be algebraically equal. Unequal expressions almost never agree at a random point, so we
        try three points, which is hundreds of times faster than simplifying.
        """
        if self == other:
            return True
        symbols = self._symbols()
        if not other._symbols() <= symbols or self._is_comparison() != other._is_comparison():
            return False
        rng = random.Random(0)
        points = [{symbol: rng.uniform(1, 2) for symbol in sorted(symbols)} for _ in range(3)]
        return all(cmath.isclose(self._at(p), other._at(p), rel_tol=1e-9, abs_tol=1e-12) for p in points)

    def _is_comparison(self) -> bool:
        return self.steps[-1].op == "greater"

    def _symbols(self) -> set[str]:
        operands = {x for step in self.steps if not step.reads_row for x in (step.a, step.b) if not x.startswith("#")}
        return operands | {f"{step.op} {step.a}" for step in self.steps if step.reads_row}

    def _at(self, point: dict[str, float]) -> complex:
        """Return the value with numbers put in for the symbols, or NaN. A final `a > b` counts as `a - b`."""
        known: dict[str, complex] = dict(point)
        last = len(self.steps) - 1
        for position, (op, a, b) in enumerate(self.steps):
            try:
                if op in AGGREGATES:
                    result = known[f"{op} {a}"]
                elif op == "greater":
                    result = known[a] - known[b] if position == last else math.nan
                else:
                    result = ARITHMETIC[op](known[a], known[b])
            except ArithmeticError:
                result = math.nan
            known[f"#{position}"] = result
        return known[f"#{last}"]
