"""Aggregates of a calculation, such as `sum of (Qty * Cost)`, which is made in each row or column."""

import pytest

from nrpd_extras.fallback.outline import outline_of
from nrpd_extras.formulas import formula_of
from nrpd_extras.rule.solver import RuleSolver
from nrpd_utils.core.errors import NrpdError
from nrpd_utils.core.table import Table
from nrpd_utils.tables.tables import laid_out

ROWS = [["Item", "Qty", "Cost"], ["Bolts", 10, 2.5], ["Nuts", 4, 2.5], ["Pins", 3, 10], ["Total", 17, ""]]
STOCK = laid_out(Table.from_rows(ROWS))
YEARS = Table.from_rows([["", "2021", "2022", "2023"], ["sales", 10, 20, 40], ["costs", 9, 5, 30]])


def value(table, description, question="What is the total value?"):
    return RuleSolver().solve(question, table, description).program.execute(table)


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("sum of (Qty * Cost)", 65),
        ("sum(Qty * Cost + Qty)", 82),
        ("sum of (Qty / Cost)", 5.9),
        ("sum of (Qty ^ 2)", 125),
        ("average of (Qty * Cost)", 65 / 3),
        ("max(Qty * Cost)", 30),
        ("min(abs(Qty - Cost))", 1.5),
        ("sum of (Qty * Cost) / sum of Qty", 65 / 17),
        ("(sum of Qty) * (sum of Cost)", 255),
    ],
)
def test_a_calculation_is_made_in_each_row(description, expected):
    assert value(STOCK, description) == pytest.approx(expected)


def test_a_calculation_is_made_in_each_period_that_is_asked_for():
    assert value(YEARS, "max(sales - costs)", "What was the highest profit?") == 15
    assert value(YEARS, "average(costs / sales)", "What was the average from 2022 to 2023?") == 0.5


@pytest.mark.parametrize("description", ["Qty * Cost", "sum of Qty * Cost", "sum(Qty * Bolts)", "sum(Qty * Qty)"])
def test_what_could_be_meant_for_the_totals_or_has_no_lines_is_refused(description):
    with pytest.raises(NrpdError):
        value(laid_out(Table.from_rows(ROWS[:-1])), description)


def test_the_formula_tells_equal_cells_apart():
    solution = RuleSolver().solve("What is the total value?", STOCK, "sum of (Qty * Cost)")
    assert formula_of(solution, STOCK) == "=B2*C2+B3*C3+B4*C4"


def test_no_model_is_left_to_pick_the_cells():
    with pytest.raises(NrpdError, match="in each line"):
        outline_of("sum of (Qty * Cost)", STOCK)
