import math
import subprocess
import sys

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import nrpd_utils as nrpd
from nrpd_utils.core.errors import ProgramError
from nrpd_utils.core.numbers import cell_value, numbers_in
from nrpd_utils.core.program import AGGREGATES, ARITHMETIC, CONSTANTS, Program, Step

TABLE = nrpd.Table.from_rows(
    [
        ["", "2023", "2022"],
        ["income ( loss )", "$ -23 ( 23 )", "30"],
        ["plant, net", "1,000", "24"],
        ["total", 1, 2],
        ["total", 10, 20],
        ["gaps", "n/a", 1],
    ]
)
NUMBERS = st.from_regex(r"-?([0-9]{1,5}|[1-9],[0-9]{3})(\.[0-9]{1,3})?%?", fullmatch=True)
OPERANDS = NUMBERS | st.sampled_from(list(CONSTANTS))
HEADERS = st.lists(
    st.sampled_from(["net", "( a )", "plant,", "2019", "#", "-", "s&p", ")", "add(", "é"]), min_size=1, max_size=5
).map(" ".join)


@st.composite
def programs(draw, operations=(*ARITHMETIC, *AGGREGATES), literals=OPERANDS, longest=6):
    steps = []
    for position in range(draw(st.integers(1, longest))):
        op, operand = draw(st.sampled_from(operations)), literals
        if position:
            operand |= st.sampled_from([f"#{k}" for k in range(position)])
        steps.append(Step(op, draw(HEADERS), "none") if op in AGGREGATES else Step(op, draw(operand), draw(operand)))
    return Program(tuple(steps))


@given(programs())
def test_printing_then_parsing_gives_the_same_program(program):
    assert Program.parse(str(program)) == program
    assert Program.from_tokens(program.tokens()) == program


SMALL = programs(("add", "subtract", "multiply"), st.sampled_from(["2", "3"]), 3)


@given(SMALL, SMALL)
def test_equivalence_is_what_sympy_says(gold, other):
    def expression(program):
        values = {"2": sympy.Symbol("a"), "3": sympy.Symbol("b")}
        for position, (op, a, b) in enumerate(program.steps):
            last = values[f"#{position}"] = ARITHMETIC[op](values[a], values[b])
        return last

    equal = sympy.expand(expression(gold) - expression(other)) == 0
    assert gold.equivalent(other) == (equal and set(other.literals) <= set(gold.literals))


@pytest.mark.parametrize(
    ("gold", "other", "expected"),
    [
        ("add(3, 4)", "add(4, 3)", True),
        ("add(3, 4)", "subtract(10, 3)", False),
        ("subtract(11.0, 14.5)", "subtract(14.5, 11.0)", False),
        ("divide(7, const_100)", "divide(7, 100)", False),
        ("add(5, 1)", "add(5.0, 1)", False),
        ("subtract(5, 4), divide(#0, 4)", "divide(5, 4), divide(4, 4), subtract(#0, #1)", True),
        ("greater(5, 4)", "greater(4, 5)", False),
        ("greater(5, 4)", "subtract(5, 4)", False),
        ("add(1, 2), greater(#0, 3)", "add(2, 1), greater(#0, 3)", True),
        ("add(1, 2), exp(3, #0)", "exp(3, 1), exp(3, 2), multiply(#0, #1)", True),
        ("table_sum(a, none)", "table_max(a, none)", False),
        (
            "table_sum(a, none), table_sum(b, none), add(#0, #1)",
            "table_sum(b, none), table_sum(a, none), add(#0, #1)",
            True,
        ),
        ("divide(1, 2)", "subtract(2, 2), divide(1, #0)", False),
    ],
)
def test_equivalence(gold, other, expected):
    assert Program.parse(gold).equivalent(Program.parse(other)) is expected


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("subtract(201, 125), divide(#0, 125)", 0.608),
        ("multiply(200, 15%)", 30),
        ("add(3,4),multiply(#0,const_m1)", -7),
        ("add(1,234, 1)", 1235),
        ("greater(2, 1)", "yes"),
        ("exp(2, const_10)", 1024),
        ("table_sum(income ( loss ), none)", 7),
        ("table_sum(plant, net, none)", 1024),
        ("table_sum(total, none)", 30),
        ("table_average(total, none), table_min(total, none), subtract(#0, #1)", 5),
    ],
)
def test_execution(text, answer):
    assert Program.parse(text).execute(TABLE) == pytest.approx(answer)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("divide(1, 0)", "zero"),
        ("add(#3, 1)", "not an earlier step"),
        ("30", "Cannot read"),
        ("", "at least one step"),
        ("exp(10, 1000000)", "finite"),
        ("exp(-8, 0.5)", "real"),
        ("add(nan, 1)", "not a number"),
        ("modulo(1, 2)", "Unknown operation"),
        ("add(1, 2) and so on", "Cannot read"),
        ("greater(1, 2), add(#0, 1)", "not a number"),
        ("table_sum(rent, none)", "no row"),
        ("table_sum(gaps, none)", "not a number"),
    ],
)
def test_a_faulty_program_gets_a_named_error(text, cause):
    with pytest.raises(ProgramError, match=cause):
        Program.parse(text).execute(TABLE)


def test_a_table_operation_needs_a_table():
    with pytest.raises(nrpd.NrpdError, match="needs a table"):
        Program.parse("table_sum(total, none)").execute()


@pytest.mark.parametrize(
    ("cell", "value"),
    {
        "$ -23 ( 23 )": -23,
        "( 23 )": -23,
        "(1,234)": -1234,
        "12% ( 12 % )": 0.12,
        "2022 (1)": 2022,
        "29%": 0.29,
        "$ (4.5)": -4.5,
        "(3)%": -0.03,
        ".5": 0.5,
        "-6.8 ( 6.8 ) % ( % )": -6.8,
    }.items(),
)
def test_cells(cell, value):
    assert cell_value(cell) == pytest.approx(value)


@pytest.mark.parametrize("cell", ["", "-", "n/a", "nan", "inf", "1,5", "12 34", "december 31"])
def test_a_cell_without_one_plain_number_is_nan(cell):
    assert math.isnan(cell_value(cell))


def test_both_spellings_of_a_negative_are_offered():
    assert numbers_in("$ -23 ( 23 )") == ["-23", "23"]


def test_a_table_as_a_frame():
    frame = nrpd.Table.from_rows([["", "2022 (1)", "2021"], ["rate", "29%"], ["rent", 5, None]]).to_frame()
    assert frame.loc["rate", "2022 (1)"] == 0.29
    assert list(frame["2021"].isna()) == [True, True]


def test_a_column_of_text_stays_text_in_a_frame():
    rows = [["", "payee", "paid", "cost"], ["a", "Marlow", "2024-01-05", 5], ["b", "Ashby", "2024-02-01", "n/a"]]
    frame = nrpd.Table.from_rows(rows).to_frame()
    assert frame.loc["a"].tolist() == ["Marlow", "2024-01-05", 5]
    assert frame["cost"].dtype == float


@pytest.mark.parametrize("rows", [[], [[]], ["ab", "cd"], [1, 2]])
def test_what_is_not_a_table_is_refused(rows):
    with pytest.raises(nrpd.NrpdError):
        nrpd.Table.from_rows(rows)


def test_importing_the_package_does_not_import_torch():
    code = "import sys, nrpd_utils as n; n.read_statements; n.open_study('smoke'); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
