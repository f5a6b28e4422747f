"""Amounts from the text are computed with only if they are alike in scale, currency, period and nature."""

import pytest

import nrpd_utils as nrpd
from nrpd_extras.whole_page.model import Reading
from nrpd_extras.whole_page.page import QUESTION
from nrpd_utils.core.errors import QuestionError
from nrpd_utils.core.program import Program

ROWS = [["", "2023", "2022"], ["Rent", 201, 125], ["Fuel", 90, 80]]
GROWTH = "What was the percentage change in interest expense from 2022 to 2023?"


@pytest.fixture(scope="module")
def reasoner():
    return nrpd.Reasoner.load("whole_page")


@pytest.fixture
def ask(reasoner, monkeypatch):
    """Ask a model that is sure of a program, whatever the text says."""

    def call(program, text, question=GROWTH, rows=ROWS):
        def readings(pages):
            parsed = Program.parse(program)
            offered = {o.pointer.operand: o for o in pages[0].options if o.source != QUESTION}
            return [[Reading(parsed, 1.0, tuple(offered[number] for number in parsed.literals))]]

        monkeypatch.setattr(reasoner.whole_page, "readings", readings)
        return reasoner.ask(nrpd.Table.from_rows(rows), question, text=f"Interest expense was {text}.")

    return call


def growth(new, old):
    return f"subtract({new}, {old}), divide(#0, {old})"


def test_the_shipped_model_reads_billions_beside_millions(reasoner):
    text = "Interest expense was $1.2 billion in 2023 and $950 million in 2022."
    answer = reasoner.ask(nrpd.Table.from_rows(ROWS), GROWTH, text=text)
    assert (answer.value, answer.working) == (pytest.approx(250 / 950), "(1200 - 950) / 950")
    assert "From the text: $1.2 billion, $950 million." in answer.notes


@pytest.mark.parametrize(
    ("text", "new", "old", "value"),
    [
        ("$1.2bn in 2023 and $950m in 2022", 1.2, 950, 250 / 950),
        ("$1.2 million in 2023 and $950,000 in 2022", 1.2, 950000, 250 / 950),
        ("US$14 million in 2023, up from $11 million in 2022", 14, 11, 3 / 11),
        ("$11 million in 2022 and rose by $3 million to $14 million in 2023", 14, 11, 3 / 11),
        ("$14 million for the year ended June 30, 2023 and $11 million in 2022", 14, 11, 3 / 11),
    ],
)
def test_like_amounts_are_put_in_one_scale(ask, text, new, old, value):
    assert ask(growth(new, old), text).value == pytest.approx(value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("€14 million in 2023 and $11 million in 2022", "different units"),
        ("C$14 million in 2023 and US$11 million in 2022", "different units"),
        ("SEK 14 million in 2023 and NOK 11 million in 2022", "different units"),
        ("14 million pesos in 2023 and 11 million rand in 2022", "different units"),
        ("$14 and $11 million in 2023 and 2022, respectively", "units, thousands or millions"),
        ("$14 million in the fourth quarter of 2023 and $11 million in 2022", "different lengths"),
        ("$14 million in Q4 2023 and $11 million in Q4 2022", "no figure for 2022"),
        ("$14 million a month in 2023 and $11 million in 2022", "which period"),
        ("$11 million in 2022 and increased by $14 million in 2023", "as a change"),
        ("$14 million higher in 2023, and $11 million in 2022", "as a change"),
        ("$14 million in 2023, an increase of $11 million over 2022", "as a change"),
        ("$14 million in 2023. Marketing expense was $11 million in 2022", "the same thing"),
        ("$11 million in 2023 and $14 million in 2022", "newer figure from the older"),
    ],
)
def test_unlike_amounts_are_refused_with_the_cause(ask, text, cause):
    with pytest.raises(QuestionError, match=cause):
        ask(growth(14, 11), text)


def test_an_amount_takes_the_scale_and_the_currency_of_the_table(ask):
    question, program = "What was the ratio of interest expense to rent in 2023?", "divide(1.2, 201)"
    in_thousands = [["$ thousands", *ROWS[0][1:]], *ROWS[1:]]
    assert ask(program, "$1.2 million in 2023", question, in_thousands).value == pytest.approx(1200 / 201)
    with pytest.raises(QuestionError, match="currency"):
        ask(program, "€1.2 million in 2023", question, in_thousands)
    with pytest.raises(QuestionError, match="the table does not say"):
        ask(program, "$1.2 million in 2023", question)


def test_a_description_may_name_what_only_the_text_has(reasoner):
    table, question = nrpd.Table.from_rows(ROWS), "Interest expense a month in 2023?"
    answer = reasoner.ask(table, question, "interest expense / 12", text="Interest expense was $18 million in 2023.")
    assert (answer.value, answer.text) == (1.5, "$1.5 million")
