"""TAT-QA's arithmetic questions about tables, with each derivation turned into a program."""

import ast
import re
from collections import Counter
from pathlib import Path
from typing import Any

from nrpd_utils.core.errors import DataError, ProgramError
from nrpd_utils.core.example import Example
from nrpd_utils.core.files import read_json
from nrpd_utils.core.numbers import face_value, spellings
from nrpd_utils.core.program import CONSTANTS, Program, Step
from nrpd_utils.core.score import rounded
from nrpd_utils.core.table import Table, cells_holding
from nrpd_utils.data.finqa import in_finqa_style, spaced

_OPERATIONS = {ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.Div: "divide"}
# An operation and the one after it. The 2 of an average, the 1 of `a / b - 1` and the 100 of a percentage are
# constants, even if a cell has the same number.
_TAKING_A_CONSTANT = (("add", "divide"), ("divide", "subtract"), ("divide", "multiply"))


def to_program(derivation: str, table: Table) -> Program:
    """Return the program of a text such as `(680-774)/774`, with operands spelt as the table spells them.

    The text is parsed, never evaluated.
    """
    offered: dict[float, str] = {}
    for cell in (cell for row in table.rows[1:] for cell in row[1:]):
        for word in spellings(cell):
            offered.setdefault(face_value(word), word)
    steps: list[Step] = []

    def number(value: float, may_be_constant: bool) -> str:
        constant = next((name for name, known in CONSTANTS.items() if known == value), None)
        if constant and may_be_constant:
            return constant
        if word := offered.get(value) or constant:
            return word
        raise ProgramError("a number is not in the table")

    def operand(node: ast.expr, may_be_constant: bool = False) -> str:
        match node:
            case ast.Constant(value=int() | float() as value):
                return number(value, may_be_constant)
            case ast.UnaryOp(ast.USub(), ast.Constant(value=int() | float() as value)) if -value in offered:
                return offered[-value]
            case ast.UnaryOp(ast.USub(), inner):
                steps.append(Step("multiply", operand(inner), "const_m1"))
            case ast.BinOp(left, op, right) if type(op) in _OPERATIONS:
                operation = _OPERATIONS[type(op)]
                inner_operation = _OPERATIONS.get(type(left.op)) if isinstance(left, ast.BinOp) else None
                takes_constant = (inner_operation, operation) in _TAKING_A_CONSTANT
                steps.append(Step(operation, operand(left), operand(right, may_be_constant=takes_constant)))
            case _:
                raise ProgramError("the derivation is not plain arithmetic")
        return f"#{len(steps) - 1}"

    text = re.sub(r"[$,%]|million|thousand", "", derivation).translate(str.maketrans("[]\u2013\u2212", "()--"))
    # A number alone in brackets is a negative cell, copied as it is printed.
    text = re.sub(r"\(\s*(\d+\.?\d*)\s*\)", lambda m: f"(-{m[1]})" if -float(m[1]) in offered else m[0], text)
    try:
        operand(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, ValueError, RecursionError):
        raise ProgramError("the derivation is not plain arithmetic") from None
    if not steps or not Program(tuple(steps)).literals:
        raise ProgramError("the derivation is not plain arithmetic")
    return Program(tuple(steps))


def _agrees(program: Program, published: float) -> bool:
    """Return whether a result is TAT-QA's answer, which is rounded to two places and gives shares in percent."""
    value = float(program.execute())
    return any(abs(value * scale - published) <= 0.051 + 1e-3 * abs(published) for scale in (1, 100))


def _example(raw: dict[str, Any], table: Table) -> Example:
    question = spaced(raw["question"])
    program = to_program(raw["derivation"], table)
    if not _agrees(program, float(raw["answer"])):
        raise ProgramError("the program does not give the published answer")
    return Example(
        id=str(raw["uid"]), question=question, table=table, program=program, answer=rounded(program.execute())
    )


def read_questions(path: Path) -> tuple[list[Example], Counter[str]]:
    """Return the examples, with no description or context yet, and how many were left out for which reason."""
    examples, left_out = [], Counter[str]()
    try:
        for record in read_json(path):
            table = in_finqa_style(Table.from_rows(record["table"]["table"]).tidied())
            for raw in record["questions"]:
                if (raw["answer_type"], raw["answer_from"]) == ("arithmetic", "table"):
                    try:
                        examples.append(_example(raw, table))
                    except ProgramError as error:
                        left_out[str(error)] += 1
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise DataError(f"{path} is not a TAT-QA file ({error!r}). Replace it with one.") from error
    return examples, left_out


def is_plain(example: Example) -> bool:
    """Return whether each operand is in one row only, which has a name that no other row has."""
    headers = [row[0] for row in example.table.rows]
    for literal in example.gold.literals:
        rows = {row for row, _ in cells_holding(literal, example.table)}
        if len(rows) != 1:
            return False
        header = headers[rows.pop()]
        if not header or headers.count(header) > 1:
            return False
    return True
