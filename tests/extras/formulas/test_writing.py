"""The formula of an answer, to paste into one's own sheet."""

import json
from pathlib import Path

import pytest

from nrpd_extras.formulas import compute, formula_of
from nrpd_extras.interface import Solution
from nrpd_extras.rule.solver import RuleSolver
from nrpd_utils.core.errors import NrpdError
from nrpd_utils.core.program import Program, Step
from nrpd_utils.core.table import Table
from nrpd_utils.tables import cells_of, read_table
from nrpd_utils.tables.tables import laid_out

QUESTION_FILES = sorted((Path(__file__).parents[2] / "cases").glob("*/questions.jsonl"))
ROWS = [
    ["Costs"],
    ["", "2021", "2022", "2023"],
    ["rent", "125", "125", "201"],
    ["wages", "(30)", "(40)", "(50)"],
    ["margin", "29%", "31%", "-"],
    ["fuel", "7.5", "8.5", "9.5"],
]
TABLE = laid_out(Table.from_rows(ROWS))


def solutions(path):
    """Yield the rule's solution to each question that it answers, with and without the description."""
    for case in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        for description in {None, case.get("description")}:
            try:
                # A formula that reads a hidden row needs to be told, even where the rule was asked for it by name.
                table = read_table(path.parent / "tables" / case["table"], hidden="include")
                yield table, RuleSolver().solve(case["question"], table, description)
            except NrpdError:
                continue


@pytest.mark.parametrize("path", QUESTION_FILES, ids=lambda path: path.parent.name)
def test_the_formula_of_every_answer_computes_to_its_value(path):
    answered = list(solutions(path))
    assert answered
    for table, solution in answered:
        formula = formula_of(solution, table)
        result = compute(formula, cells_of(table))
        assert result.value == pytest.approx(solution.program.execute(table)), formula


@pytest.mark.parametrize(
    ("program", "places", "expected"),
    [
        ("subtract(201, 125), divide(#0, 125)", [(1, 3), (1, 2)], "=(D3-C3)/C3"),
        ("subtract(125, 125)", [(1, 2), (1, 1)], "=C3-B3"),
        ("multiply(201, const_1)", [(1, 3)], "=D3"),
        ("add(7.5, 8.5), add(#0, 9.5)", [(4, 1), (4, 2), (4, 3)], "=SUM(B6:D6)"),
        ("add(7.5, 8.5), divide(#0, const_2)", [(4, 1), (4, 2)], "=AVERAGE(B6:C6)"),
        (
            "add(125, -30), add(#0, 125), add(#1, -40), add(#2, 9.5)",
            [(1, 1), (2, 1), (1, 2), (2, 2), (4, 3)],
            "=SUM(B3:C4,D6)",
        ),
        ("multiply(9.5, const_1)", [(4, 1), (4, 2), (4, 3)], "=MAX(B6:D6)"),
        ("table_min(fuel, none), subtract(9.5, #0)", [(4, 3)], "=D6-MIN(B6:D6)"),
        ("multiply(-50, const_m1), multiply(-40, const_m1), subtract(#0, #1)", [(2, 3), (2, 2)], "=-D4-(-C4)"),
        ("multiply(-50, const_m1), multiply(-40, const_m1), add(#0, #1)", [(2, 3), (2, 2)], "=-(D4+C4)"),
        ("subtract(31%, 29%)", [(3, 2), (3, 1)], "=C5-B5"),
        ("subtract(31, 29)", [(3, 2), (3, 1)], "=C5*100-B5*100"),
        ("subtract(0, 31%)", [(3, 3), (3, 2)], "=0-C5"),
        ("greater(201, 9.5)", [(1, 3), (4, 3)], "=D3>D6"),
        ("divide(201, 7.5), divide(const_1, const_2), exp(#0, #1)", [(1, 3), (4, 1)], "=(D3/B6)^(1/2)"),
        ("multiply(201, const_1000), divide(#0, 7.5), add(#1, 64.2)", [(1, 3)], "=D3*1000/7.5+64.2"),
    ],
)
def test_what_is_written(program, places, expected):
    solution = Solution(Program.parse(program), confidence=1, method="rule", places=tuple(places))
    assert formula_of(solution, TABLE) == expected
    assert compute(expected, cells_of(TABLE)).value == pytest.approx(solution.program.execute(TABLE))


def test_a_bare_program_keeps_a_number_that_two_cells_hold():
    assert formula_of(Program.parse("subtract(201, 125)"), TABLE) == "=D3-125"


def test_a_long_sum_is_one_range_and_a_scattered_one_that_no_sheet_takes_is_none():
    table = laid_out(Table.from_rows([["item", "cost"], *([f"item {n}", n] for n in range(1, 1001))]))

    def formula(rows):
        first, *others = (table.rows[row][1] for row in rows)
        steps = [Step("add", f"#{at - 1}" if at else first, number) for at, number in enumerate(others)]
        return formula_of(Program(tuple(steps)), table)

    assert formula(range(1, 1001)) == "=SUM(B2:B1001)"
    assert formula(range(1, 1001, 2)) == ""
