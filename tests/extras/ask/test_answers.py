"""An answer's sentence and its formula, and asking with a formula."""

import csv
import json

import pytest

import nrpd_utils as nrpd

BOOKS = [
    ["$ million", 2023, 2022],
    ["Profit", 288, 342],
    ["Sales", "1,440", "1,200"],
    ["Rent", "(300)", "(250)"],
    ["Margin", "20%", "28.5%"],
]
TWO_TABLES = "Item,2023,2022\nRent,20,10\n\nItem,2021,2020\nTax,7,5\n"


def ask(question, description=None):
    return nrpd.Reasoner.load().ask(nrpd.Table.from_rows(BOOKS), question, description)


@pytest.mark.parametrize(
    ("question", "description", "sentence"),
    [
        ("What was the change in profit from 2022 to 2023?", None, "Profit fell by $54 million, from 342 to 288."),
        ("How much did sales grow from 2022 to 2023?", None, "Sales rose by 20%, from 1,200 to 1,440."),
        ("", "abs(Rent[2023]) - abs(Rent[2022])", "Rent rose by $50 million, from 250 to 300."),
        ("What was profit in 2023?", None, "Profit 2023 is $288 million."),
        ("In 2023?", "(sales + rent) / 2", "The answer is $570 million, from (1,440 + (-300)) / 2."),
        ("In 2023?", "sales > profit", "The answer is yes, from 1,440 > 288."),
        ("", "=B5-C5", "Margin fell by 8.5 percentage points, from 28.5% to 20%."),
        ("", "=C2-B2", "The answer is $54 million, from 342 - 288."),
        ("What share of sales was profit?", "=B2/B3", "The answer is 20%, from 288 / 1,440."),
        ("What is profit per dollar of sales?", "=B2/B3", "The answer is 0.2, from 288 / 1,440."),
        ("What share of sales was profit?", "=100*B2/B3", "The answer is 20, from 100 * 288 / 1,440."),
        ("", "=INDEX(A2:A3,MATCH(MAX(B2:B3),B2:B3,0))", "The answer is Sales."),
    ],
)
def test_the_answer_comes_first_with_its_figures(question, description, sentence):
    answer = ask(question, description)
    assert str(answer).splitlines()[0] == answer.to_dict()["sentence"] == sentence
    assert ask(question, answer.formula).value == pytest.approx(answer.value)


def test_a_formula_gives_the_same_kind_of_answer():
    answer = ask("Growth?", " =(B3-C3)/C3")
    assert (answer.method, answer.confidence, answer.formula) == ("formula", 1, "=(B3-C3)/C3")
    assert answer.working == "(Sales 2023 - Sales 2022) / Sales 2022"
    assert answer.program.execute(answer.table) == answer.value == 0.2
    assert [answer.table.rows[row][column] for *_, (row, column) in answer.cells] == ["1,440", "1,200"]
    assert answer._repr_html_().count("<mark>") == 2


def test_a_formula_works_on_a_layout_that_the_rule_refuses(cli, tmp_path):
    table = tmp_path / "t.csv"
    table.write_text(TWO_TABLES)
    assert "Another table" in cli("ask", table, "What was rent in 2023?")[2]
    assert json.loads(cli("ask", table, "Both?", "--description", "=B2+B5", "--json")[1])["value"] == 27
    assert nrpd.Reasoner.load(proposer=lambda messages: "=B5").ask(table, "Tax?").value == 7

    (tmp_path / "q.csv").write_text("question,description\nBoth?,=B2+B5\nWhat was rent in 2023?,\n")
    by_formula, by_rule = csv.DictReader(cli("ask", table, "--questions", tmp_path / "q.csv")[1].splitlines())
    assert (by_formula["value"], by_formula["description"], by_formula["formula"]) == ("27.0", "'=B2+B5", "'=B2+B5")
    assert "Another table" in by_rule["refused"]
