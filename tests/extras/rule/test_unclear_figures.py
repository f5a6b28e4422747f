"""A unit, a date or an account that could be read in two ways."""

import pytest

import nrpd_utils as nrpd

SURVEY = """Members - % satisfied,,
Topic,2023,2024
Opening hours,71%,74%
Prices,42%,38%
Cleanliness,55%,51%
Responses received,412,455
"""
MARGINS = """As a % of sales,,
,2023,2024
Materials,41.0%,40.0%
Labour,20.5,22.5
Overheads,10.0,9.0
"""
TAKINGS = "Date,Takings\n2024-01-02,120\n2024-02-01,340\n2024-03-03,90\n"


@pytest.fixture
def ask(tmp_path):
    def asked(text, question, **options):
        (tmp_path / "table.csv").write_text(text)
        return nrpd.Reasoner.load(None).ask(nrpd.read_table(tmp_path / "table.csv", **options), question)

    return asked


def test_a_bare_figure_among_printed_percentages_is_not_one(ask):
    assert ask(SURVEY, "How many responses were received in 2024?").text == "455"
    with pytest.raises(nrpd.NrpdError, match="asks for a rate"):
        ask(SURVEY, "Response rate in 2024?")


def test_a_titles_percent_holds_where_only_the_first_line_prints_the_sign(ask):
    assert ask(MARGINS, "What was labour in 2024?").text == "22.5%"


def test_a_questions_date_is_not_guessed_to_be_month_first(ask):
    with pytest.raises(nrpd.NrpdError, match="day first or month first"):
        ask(TAKINGS, "What were takings on 01/02/2024?")
    assert ask(TAKINGS, "What were takings on 01/02/2024?", dates="dmy").value == 340
    assert ask(TAKINGS, "What were takings on 01/02/2024?", dates="mdy").value == 120
    assert ask(TAKINGS, "What were takings on 03/03/2024?").value == 90


@pytest.mark.parametrize(
    "question",
    [
        "What was the change in yield from Before to After?",
        "What was the change in millions of average yield from Before to After?",
        "By how much did the average yield increase between Before and After, all told?",
    ],
)
def test_a_described_change_runs_from_the_first_label_to_the_second_whatever_else_is_said(question):
    table = nrpd.Table.from_rows([["", "After", "Before", "Control"], ["Average yield", 30, 20, 22], ["Cost", 5, 4, 3]])
    assert nrpd.Reasoner.load(None).ask(table, question, "average yield - average yield").value == 10


@pytest.mark.parametrize("total", ["Total Utilities", "Total for Utilities", "Utilities total", "SUBTOTAL UTILITIES"])
def test_an_account_with_its_own_amount_is_not_taken_for_the_total_of_its_subaccounts(ask, total):
    accounts = f",2023,2022\nUtilities,100,90\nGas,20,10\nWater,30,25\n{total},150,125\nRent,500,400\n"
    for question in ("What did we spend on utilities in 2023?", "How much did utilities grow from 2022 to 2023?"):
        with pytest.raises(nrpd.NrpdError, match=f"could be the row 'Utilities' alone, or '{total}'"):
            ask(accounts, question)
    assert ask(accounts, f"What was {total} in 2023?").value == 150
    assert ask(accounts, "What did we spend on gas in 2023?").value == 20


def quarters(name, title="", corner=""):
    return f"{title}\n{corner},Q1 2023,Q2 2023,Q3 2023,Q4 2023\n{name},10,11,12,13\nLegal,20,21,22,23\n"


@pytest.mark.parametrize(
    ("name", "title", "corner"),
    [
        ("Sales", "Headcount", ""),
        ("Sales", "Headcount by department", "Department"),
        ("Sales", "Employees", ""),
        ("Accrued expenses", "Balance sheet", ""),
        ("Sales", "", "Headcount"),
        ("Design", "", "Headcount"),
        ("Staff", "Quarterly spending", ""),
        ("Inventory", "", "Expenses"),
    ],
)
def test_quarters_make_no_year_where_name_and_title_disagree_on_adding_them(ask, name, title, corner):
    table = quarters(name, title, corner)
    with pytest.raises(nrpd.NrpdError, match="could add up over time or stand at a date"):
        ask(table, f"What was {name} in 2023?")
    assert ask(table, f"What was {name} in Q3 2023?").value == 12


@pytest.mark.parametrize(("name", "title"), [("Sales", "Headcount"), ("Staff", "Spending")])
@pytest.mark.parametrize(
    ("periods", "question", "of_a_flow"),
    [
        ("9M 2023,FY 2023,FY 2022", "What was {} in Q4 2023?", 12),
        ("Q1 2023,H1 2023,H1 2022", "What was {} in Q2 2023?", 12),
        ("H1 2022,FY 2022,H1 2023", "What was {} in the twelve months to June 2023?", 42),
        ("2021,2022,2023", "What was the average monthly {} in 2022?", 2),
    ],
)
def test_nor_does_any_other_period_come_from_such_figures(ask, name, title, periods, question, of_a_flow):
    def table(title, name):
        return f"{title}\n,{periods}\n{name},12,24,30\nLegal,20,21,22\n"

    with pytest.raises(nrpd.NrpdError):
        ask(table(title, name), question.format(name))
    assert ask(table("Revenue", "Sales"), question.format("Sales")).value == of_a_flow


@pytest.mark.parametrize(("name", "title"), [("Sales", "Headcount"), ("Staff", "Spending")])
def test_a_question_about_the_end_of_a_period_settles_it(ask, name, title):
    assert ask(quarters(name, title), f"What was {name} at the end of 2023?").value == 13


@pytest.mark.parametrize(("name", "title"), [("Design", "Headcount"), ("Cash", "")])
@pytest.mark.parametrize(
    ("question", "of_a_flow"),
    [
        ("What was the total of {} from Q1 to Q3?", 33),
        ("What was {} between Q2 2023 and Q4 2023?", 36),
        ("What was the total of {} from Q1 2023 to Q4 2023?", 46),
        ("What is the sum of {} in 2023?", 46),
    ],
)
def test_the_last_balance_does_not_stand_for_a_range_or_a_sum(ask, name, title, question, of_a_flow):
    with pytest.raises(nrpd.NrpdError, match="stands at a date"):
        ask(quarters(name, title), question.format(name))
    assert ask(quarters("Rent"), question.format("Rent")).value == of_a_flow


def test_nor_does_it_with_a_description(tmp_path):
    table, reasoner = tmp_path / "table.csv", nrpd.Reasoner.load(None)
    table.write_text(quarters("Design", "Headcount"))
    with pytest.raises(nrpd.NrpdError, match="stands at a date"):
        reasoner.ask(table, "How many were there from Q1 2023 to Q3 2023?", description="Design + Legal")
    assert reasoner.ask(table, "How many were there in 2023?", description="Design + Legal").value == 13 + 23


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("What was total Design in 2023?", 13),
        ("What is the sum of Design and Legal in 2023?", 13 + 23),
        ("What is the sum of Design in Q1 2023 and Q2 2023?", 10 + 11),
        ("What was the change in Design from Q1 2023 to Q3 2023?", 2),
        ("What was the average Design from Q1 2023 to Q3 2023?", 11),
    ],
)
def test_balances_over_several_periods_are_read_where_the_question_says_how(ask, question, expected):
    assert ask(quarters("Design", "Headcount"), question).value == expected


def test_the_same_holds_for_a_column_and_for_a_total_over_all_periods(ask):
    table = "Headcount\nQuarter,Sales,Legal\nQ1 2023,10,20\nQ2 2023,11,21\nQ3 2023,12,22\nQ4 2023,13,23\n"
    for question in ("What was Sales in 2023?", "What was total Sales?"):
        with pytest.raises(nrpd.NrpdError, match="could add up over time or stand at a date"):
            ask(table, question)


@pytest.mark.parametrize(
    ("name", "title", "corner", "expected"),
    [
        ("Sales", "", "Account", 46),
        ("Sales", "Income statement", "", 46),
        ("Sales", "Management accounts", "", 46),
        ("Rent", "Management accounts", "", 46),
        ("Sales", "In millions except per share", "", 46),
        ("Headcount", "Income statement", "", 13),
        ("Closing cash", "Cash flow", "", 13),
        ("Design", "Headcount", "", 13),
    ],
)
def test_quarters_make_a_year_where_name_and_title_leave_no_doubt(ask, name, title, corner, expected):
    assert ask(quarters(name, title, corner), f"What was {name} in 2023?").value == expected
