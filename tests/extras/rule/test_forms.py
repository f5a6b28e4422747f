"""The closed list of forms: the manual's examples, the words that are refused, and what a refusal offers."""

import re

import pytest
from conftest import ROOT
from helpers.asking import ask, check

import nrpd_utils as nrpd
from nrpd_extras.rule.forms import FORMS
from nrpd_extras.rule.phrase import Phrase
from nrpd_extras.rule.plain.answer import answer, reading_of
from nrpd_extras.rule.scanning import scan
from nrpd_extras.rule.selection import Selector
from nrpd_utils.tables.facts import facts_of


def table_in_manual(corner):
    """Return the rows of the manual's table that has this corner, the header first."""
    manual = (ROOT / "docs" / "extras" / "asking.md").read_text(encoding="utf-8")
    text, _, _ = manual[manual.index(f"| {corner} |") :].partition("\n\n")
    header, _, *body = ([cell.strip(" `") for cell in line.split("|")[1:-1]] for line in text.splitlines())
    return [header, *body]


def test_the_manual_has_an_example_of_every_form():
    _, *examples = table_in_manual("form")
    assert {form for form, _, _ in examples} == {"figure", *FORMS}
    table = nrpd.Table.from_rows(table_in_manual("Item"))
    for form, question, value in examples:
        assert ask(table, question).value == pytest.approx(float(value), abs=1e-3), question
        reading = reading_of(scan(question, Selector(facts_of(table), as_amounts=True)), terms={}, own_terms={})
        answer(reading)
        assert form in (reading.forms_used or {"figure"}), question


def test_a_pattern_matches_classes_options_and_slots():
    phrase = Phrase.of_text("the rise in rent compared with wages")
    (match,) = phrase.matches("the? word=CHANGE of|in <a> vs {b}")
    assert [match.word(name) for name in ("word", "a", "b")] == ["rise", "rent", "wages"]
    assert list(phrase.matches("<a> vs <b>")) == []  # `Rise` is an operator.


COSTS = [["", 2023, 2022], ["Rent*", 200, 125], ["Wages", 60, 80], ["Revenue", 1000, 800]]
MODELS = [["model", "accuracy", "loss"], ["Ash", 84, 0.4], ["Elm", 88, 0.3]]
COUNTRIES = [["", 2023], ["Iceland", 5], ["Communications", 7]]
PRINTED = [["", 2023, 2022, "% change"], ["Sales", 40, 30, "33%"], ["Gift shop staff", 6, 5, "20%"]]
SIGNED = [
    ["", 2023, 2022],
    ["Revenue", 90, 80],
    ["Rent", "(30)", "(20)"],
    ["Net income", -6, -4],
    ["Tax rate", "12%", "10%"],
]


@pytest.mark.parametrize(
    ("rows", "question", "word"),
    [
        (COSTS, "How much rent did we waive in 2023?", "waive"),
        (COSTS, "What was the rent deposit in 2023?", "deposit"),
        (COSTS, "What was revenue for Delta in 2023?", "delta"),
        (COSTS, "How much revenue did we spend in 2023?", "spend"),
        (COSTS, "What was the rent rate in 2023?", "rate"),
        (MODELS, "What is the best loss?", "best"),
        (MODELS, "What is the accuracy of the largest model?", "largest"),
        (MODELS, "How many models have a loss?", "models"),
        (COUNTRIES, "What was Ireland in 2023?", "Ireland"),
        (COUNTRIES, "What was communist in 2023?", "communist"),
        (ROOT / "examples" / "nests" / "alder_carr.csv", "What was the hatching success in 2022?", "success"),
    ],
)
def test_a_word_that_is_not_accounted_for_is_refused_by_name(rows, question, word):
    with pytest.raises(nrpd.NrpdError, match=f"'{word}'"):
        ask(rows if isinstance(rows, list) else nrpd.read_table(rows), question)


@pytest.mark.parametrize(
    ("rows", "question", "value"),
    [
        (COSTS, "What was Rent* in 2023?", 200),
        (COSTS, "**How much did rent grow from 2022 to 2023?**", 0.6),
        (COSTS, "Rent * wages in 2023", 12000),
        (COSTS, "(revenue - rent) / revenue in 2023", None),
        (COSTS, "Revenue - (rent + wages) in 2023", None),
        (COSTS, "Total of rent in 2023 and wages in 2022", None),
        (COSTS, "What was the gain on wages in 2023?", None),
        (COSTS, "How many wages fell in 2023?", None),
        (COSTS, "What was the difference between rent and wages in 2023?", 140),
        (COSTS, "What was the difference between wages and rent in 2023?", None),
        (COSTS, "What was the difference in wages between 2022 and 2023?", None),
        (COSTS, "What was the change in wages between 2022 and 2023?", -20),
        (COSTS, "What was the change in wages from 2023 to 2022?", None),
        (SIGNED, "How much did rent increase in 2023?", 10),
        (SIGNED, "What was the change in rent in 2023?", None),
        (SIGNED, "What was the average rent?", None),
        (SIGNED, "How much did we spend on rent on average?", 25),
        (SIGNED, "What was the average net income?", -5),
        (PRINTED, "What was the percent change in sales?", 1 / 3),
        (PRINTED, "What was the gift in 2023?", None),
        (SIGNED, "What was the percentage change in rent in 2023?", 0.5),
        (SIGNED, "What was the percentage change in net income in 2023?", None),
        (SIGNED, "What was the percentage change in the tax rate in 2023?", None),
        (SIGNED, "What was the relative change in the tax rate in 2023?", 0.2),
    ],
)
def test_wording_that_leaves_the_sign_or_the_calculation_open_is_refused(rows, question, value):
    check(rows, question, None, value)


def test_two_parses_that_disagree_are_refused():
    with pytest.raises(nrpd.NrpdError, match="can be read as"):
        ask(COSTS, "In 2023, what was the difference between the sum of revenue and rent and the total wages?")


SALES = [["region", "year", "sales"], *(["North", year, 10] for year in range(2010, 2020)), ["South", 2019, 5]]


@pytest.mark.parametrize(
    ("rows", "question", "offer"),
    [
        (COSTS, "How much did the seasonally smoothed wages change in 2023?", "`Wages[2023] - Wages[2022]` = -20"),
        (COSTS, "What bite did wages take out of revenue in 2022?", "`Wages[2022] / Revenue[2022]` = 10%"),
        (SALES, "What were the total stupendous sales in the North?", "`sum(sales[North])` = 100"),
    ],
)
def test_a_refusal_offers_descriptions_with_their_values(rows, question, offer):
    with pytest.raises(nrpd.NrpdError, match=r"--description.*--proposer") as refusal:
        ask(rows, question)
    assert offer in str(refusal.value)
    for description in re.findall("`(.*?)` =", str(refusal.value)):
        assert ask(rows, "", description).value


def test_a_refusal_names_nothing_that_the_table_lacks():
    with pytest.raises(nrpd.NrpdError) as refusal:
        ask(MODELS, "What is the airspeed of a swallow?")
    assert "rent" not in str(refusal.value)
    assert "Descriptions to try" not in str(refusal.value)
