"""Reasoner with the rule, and `nrpd ask`."""

import csv
import json
import os
import re
import subprocess
import sys

import pytest
from conftest import ROOT

import nrpd_utils as nrpd

COSTS = [
    ["Item", 2023, 2022, 2021],
    ["Rent", "$201", "$125", "$100"],
    ["Wages", 900, 800, 700],
    ["Refunds", "(20)", "", 5],
    ["Net income", 50, 40, 30],
    ["Interest income", 3, 2, 1],
    ["Total costs", 1206, 1000, 805],
]
STAFF = [["", "Women", "Men", "Total"], ["Nurses", 80, 20, 100], ["Porters over 65", 2, 9, 11], ["Total", 82, 29, 111]]
SALES = [["", "Q1 2023", "Q2 2023", "Q3 2023", "Q4 2023", "FY23", "Q1 2024"], ["Sales", 10, 20, 30, 40, 100, 50]]
PLAN = [["", "Actual", "", "Budget", ""], ["", 2023, 2022, 2023, 2024], ["Rent", 5, 4, 8, 7], ["Travel", 3, 2, 1, 9]]
VISITS = [["Month", "Visitors", "Loans"], ["Jan-23", 10, 5], ["Feb-23", 20, 6], ["Mar-23", 40, 9]]
REGIONS = [["", "South America", "Europe", "% change"], ["Sales", 4, 6, "9%"], ["Refunds", 1, 2, "5%"]]
DATED = [["", "01/02/2024", "01/03/2024"], ["Rent", 4, 6]]
BOOKS = [
    ["", "FY23", "FY22"],
    ["Inventories", 300, 200],
    ["Total current assets", "1,200", "1,000"],
    ["Non-current assets", 5, 6],
    ["Total current liabilities", 600, 400],
    ["Cost of sales", "(1,800)", "(1,500)"],
]
XLSX = ROOT / "examples" / "costs.xlsx"


def ask(rows, question, description=None, **options):
    table = rows if isinstance(rows, nrpd.Table) else nrpd.Table.from_rows(rows)
    return nrpd.Reasoner.load(None, **options).ask(table, question, description)


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize(
    ("rows", "question", "description", "value"),
    [
        (COSTS, "How much did rent grow from 2022 to 2023?", "(rent - rent) / rent", 0.608),
        (COSTS, "How much did rent grow from 2022 to 2023?", None, 0.608),
        (COSTS, "By what percent did rent increase in 2022?", None, 0.25),
        (COSTS, "How much did we spend on wages in FY21?", None, 700),
        (COSTS, "What percent did rent rise from 2021 to 2022?", None, 0.25),
        (COSTS, "What was the average rent per year?", None, 142),
        (COSTS, "What were refunds in 2023?", None, -20),
        (COSTS, "What was the change in wages between 2021 and 2023?", None, 200),
        (COSTS, "How did wages change from 2023 to 2021?", None, -200),
        (COSTS, "What was the average rent?", None, 142),
        (COSTS, "What was the total rent from 2021 to 2023?", None, 426),
        (COSTS, "What were total wages in 2021 and 2023?", None, 1600),
        (COSTS, "What were total costs in 2022?", None, 1000),
        (COSTS, "What was the lowest rent since 2022?", None, 125),
        (COSTS, "What share of total costs was rent in 2022?", None, 0.125),
        (COSTS, "Rent as a percentage of total costs in 2022?", None, 0.125),
        (COSTS, "How much more were wages than rent in 2021?", None, 600),
        (COSTS, "What were rent and wages combined in 2021?", None, 800),
        (COSTS, "What was rent in the latest year?", None, 201),
        (COSTS, "What was the daily rent in 2021?", "rent / 365", 100 / 365),
        (COSTS, "", "rent[2023] - wages[2021]", -499),
        (COSTS, "For rent?", "2023 - 2021", 101),
        (COSTS, "In 2021?", "wages > rent", "yes"),
        (COSTS, "In 2021?", "rent / sum of rent", 100 / 426),
        (COSTS, "From 2021 to 2022?", "rent / wages - rent / wages", 125 / 800 - 100 / 700),
        (COSTS, "What was rent in the year prior to 2023?", None, 125),
        (COSTS, "What was the median rent?", None, 125),
        (COSTS, "What were total costs without rent in 2023?", None, 1005),
        (COSTS, "What was the average rent over the last two years?", "average of rent", 163),
        (COSTS[:3], "What was rent as a share of the total in 2022?", None, 125 / 925),
        (STAFF, "How many female nurses are there?", None, 80),
        (STAFF, "How many more men than women are porters over 65?", None, 7),
        (STAFF, "How many nurses are there in total?", None, 100),
        (STAFF, "Among nurses?", "women / (women + men)", 0.8),
        (STAFF, "Compared with women, how many more men are nurses?", "nurses - nurses", -60),
        (COSTS[:3], "What were total costs in 2022?", None, 925),
        (SALES, "What were sales in 2023?", None, 100),
        (SALES, "What were average sales in 2023?", None, 25),
        (SALES, "Sales growth in Q1 2024?", None, 0.25),
        (SALES, "Year-over-year growth in sales in Q1 2024?", None, 4),
        (SALES, "Change in sales from the first quarter of 2023 to 3Q23?", None, 20),
        (VISITS, "How many visitors came in March?", None, 40),
        (VISITS, "Loans per visitor in February 2023?", None, 0.3),
        (VISITS, "Total loans in Q1 2023?", None, 20),
        (REGIONS, "What were total sales?", None, 10),
        (DATED, "What was rent on 01/03/2024?", None, 6),
        (BOOKS, "What was the quick ratio in 2023?", None, 1.5),
        (BOOKS, "What was the change in the current ratio from 2022 to 2023?", None, -0.5),
        (BOOKS, "Inventory turnover in FY22?", None, 7.5),
    ],
)
def test_an_answer_whichever_way_the_table_runs(rows, question, description, value, turned):
    table = nrpd.Table.from_rows(rows)
    table = table.transposed() if turned else table
    answer = ask(table, question, description)
    assert answer.value == pytest.approx(value)
    assert nrpd.Program.parse(str(answer.program)).execute(table) == answer.value
    for cell in answer.cells:
        assert table.to_frame().loc[cell.row, cell.column] == cell.value
    assert 0.5 < answer.confidence <= 1


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("What was actual rent in 2023?", 5),
        ("What was the change in actual rent from 2022 to 2023?", 1),
        ("By how much did actual travel exceed budget in 2023?", 2),
        ("How much did rent change from budget to actual in 2023?", -3),
    ],
)
def test_columns_told_apart_by_words_and_years(question, value):
    assert ask(PLAN, question).value == value


@pytest.mark.parametrize(
    ("rows", "question", "description", "cause"),
    [
        (COSTS, "How much did rent grow from 2019 to 2023?", "(rent - rent) / rent", "names '2019'"),
        (COSTS, "What was rent in Q1 2023?", None, "names 'Q1 2023'"),
        (COSTS, "What was the growth of rent in 2021?", None, "period before '2021'"),
        (COSTS, "What were refunds in 2022?", None, "'Refunds' and '2022' is empty"),
        (COSTS, "What were average refunds?", None, "is empty"),
        (COSTS, "What was rent?", None, "does not say which"),
        (COSTS, "How much did rent change?", "rent - rent", "does not say which"),
        (COSTS, "In 2021 and 2022?", "rent / wages", "takes 1"),
        (COSTS, "In 2023?", "income / rent", "could be 'Net income', 'Interest income'"),
        (COSTS, "In 2023?", "insurance / rent", "no row or column named 'insurance'"),
        (COSTS, "In 2023?", "rent / (wages[2023] - wages[2023])", "divides by zero"),
        (COSTS, "What was the standard deviation of rent?", None, "'standard', 'deviation'"),
        (COSTS, "What was office rent in 2023?", None, "'office'"),
        (COSTS, "What was the average growth of rent?", None, "mean of the yearly rates or the compound rate"),
        (COSTS, "What were wages without rent in 2023?", None, "is a part of the rest"),
        (COSTS, "What was the average rent over the last five years?", "average of rent", "names '2019'"),
        (COSTS, "How many items cost more than 100 in 2023?", None, "a count"),
        (COSTS, "Total rent in the years where wages were above 750?", "sum of rent", "could change the cells"),
        (COSTS[:5], "What were total costs in 2021?", None, "does not say which of 'Rent'"),
        (COSTS, "What was the monthly rent in 2023?", None, "not given by the month"),
        (COSTS, "What was rent per month in 2023?", None, "not given by the month"),
        (COSTS, "What was rent in the prior year?", None, "which period 'the prior year'"),
        (COSTS[:5], "What was rent as a share of the total in 2023?", None, "does not say which"),
        ([*COSTS, ["Item", 2020, 2019, 2018], ["Tax", 1, 2, 3]], "What was tax in 2023?", None, "Another table"),
        (COSTS, "Which item grew most?", None, "search for a name"),
        (COSTS, "rent " * 300, None, "limit is 1,000"),
        (STAFF, "How many nurses are children?", None, "'children'"),
        (STAFF, "What about nurses in 2023?", "women", "has no periods"),
        (SALES, "What were average sales?", None, "overlap"),
        (PLAN, "What was rent in 2023?", None, "'Actual', 'Budget'"),
        (PLAN, "What was actual rent in 2024?", None, "names '2024'"),
        (REGIONS, "In North America?", "sales / refunds", "only part of 'South America'"),
        (DATED, "What was rent in February 2024?", None, "day first or month first"),
        (BOOKS, "What was the debt ratio in 2023?", None, "has no 'total liabilities'"),
        (BOOKS, "In 2023?", "assets / inventories", "The nearest is 'Total current assets'"),
        ([["", "Sales"], ["North", 1], ["North", 2], ["South", 3]], "Sales in the North?", None, "2 rows are called"),
    ],
)
def test_it_says_so_rather_than_guess(rows, question, description, cause):
    with pytest.raises(nrpd.NrpdError, match=re.escape(cause)):
        ask(rows, question, description)


def test_a_loose_name_lowers_the_confidence_and_is_noted():
    exact, loose = (ask(COSTS, "In 2023?", name) for name in ("wages", "wgaes"))
    assert loose.confidence < exact.confidence == 1
    assert (exact.notes, loose.notes) == ((), ("'wgaes' was read as 'Wages'.",))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g.yaml", "rent burden: rent / wages"),
        ("g.json", '{"rent burden": "rent / wages"}'),
        ("g.csv", "term,description\nrent burden,rent / wages"),
    ],
)
def test_a_glossary_of_ones_own(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert ask(COSTS, "What was the rent burden in 2022?", glossary=tmp_path / name).value == 125 / 800
    assert ask(BOOKS, "The quick ratio in 2023?", glossary={"quick ratio": "inventories / 2"}).value == 150


def test_a_notebook_highlights_the_cells_and_keeps_text_as_text():
    html = ask([["", 2023, 2022], ["<b>$x$</b> rent", 7, 5]], "<script> in 2023?", "rent")._repr_html_()
    assert re.findall("<mark>(.*?)</mark>", html) == ["7"]
    assert not re.search(r"<script>|<b>\$|\$x", html)


def test_a_long_table():
    rows = [["", 2023, 2022], *([f"item {n}", n, 1] for n in range(10_000))]
    assert ask(rows, "What was the change in item 7777 from 2022 to 2023?").value == 7776
    answer = ask(rows, "The total?", "sum of 2023")
    assert (answer.value, len(answer.cells)) == (49_995_000, 10_000)
    assert len(str(answer)) < 1500 < len(answer._repr_html_()) < 6000


def test_the_command_prints_the_answer(cli):
    arguments = ("ask", XLSX, "How much did rent grow from 2022 to 2023?", "--description", "(rent - rent) / rent")
    assert cli(*arguments)[1].splitlines()[:5] == [
        "Rent rose by 60.8%, from 12,500 to 20,100.",
        "value: 0.608",
        "program: subtract(20100, 12500), divide(#0, 12500)",
        "cells: Rent[2023] = 20100; Rent[2022] = 12500",
        "confidence: 1.00 (rule)",
    ]
    assert json.loads(cli(*arguments, "--json")[1])["cells"][1] == {"row": "Rent", "column": "2022", "value": 12500}
    status, out, err = cli("ask", XLSX, "What was rent in 2019?")
    assert (status, out, err.count("\n")) == (2, "", 1)


@pytest.mark.parametrize(("encoding", "name"), [("utf-8", "café"), ("ascii", r"caf\xe9")])
def test_a_letter_that_the_output_cannot_hold_is_escaped(tmp_path, encoding, name):
    (tmp_path / "table.csv").write_text(",2023,2022\ncafé,30,10\nrent,5,4\n", encoding="utf-8")
    (tmp_path / "questions.csv").write_text("question\nWhat was the average café?\n", encoding="utf-8")
    command = [sys.executable, "-m", "nrpd_utils.cli", "ask", "table.csv", "--questions", "questions.csv"]
    output = subprocess.check_output(command, cwd=tmp_path, env=os.environ | {"PYTHONIOENCODING": encoding})
    (answer,) = csv.DictReader(output.decode(encoding).splitlines())
    assert (answer["question"], float(answer["value"])) == (f"What was the average {name}?", 20)


def test_asking_imports_no_heavy_library():
    code = (
        "import sys, nrpd_utils as nrpd, nrpd_utils.cli, nrpd_extras.ask.batch;"
        f"nrpd.Reasoner.load(None).ask({str(XLSX)!r}, 'rent in 2023');"
        "print(*{'torch', 'transformers', 'pandas', 'scipy', 'openai'} & sys.modules.keys())"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"


def test_a_file_of_questions_gives_a_file_of_answers(cli, tmp_path):
    (tmp_path / "q.csv").write_text("id,question,description\na,rent in 2023,\nb,=1+1 in 2019,rent\nc,2022,-wages\n")
    status, _, err = cli("ask", XLSX, "--questions", tmp_path / "q.csv", "--out", tmp_path / "a.csv")
    assert (status, "line 3" in err) == (2, True)
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert [(row["id"], row["value"]) for row in rows] == [("a", "20100.0"), ("b", ""), ("c", "-87000.0")]
    assert (rows[1]["question"], "2019" in rows[1]["refused"]) == ("'=1+1 in 2019", True)
    assert cli("ask", XLSX, "--questions", tmp_path / "q.csv", "--out", tmp_path / "q.csv")[0] == 2
    assert (tmp_path / "q.csv").read_text().startswith("id,")


def test_the_total_is_not_guessed_to_be_a_row_that_the_others_do_not_add_up_to():
    with pytest.raises(nrpd.NrpdError, match=re.escape("`Rent[2022] / Total costs[2022]` = 12.5%")):
        ask(COSTS, "Rent as a percentage of the total in 2022?")
