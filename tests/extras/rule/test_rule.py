"""The rule on the model-written cases, under changes of layout, and where a loose reading would be a wrong number."""

import csv
import json
from itertools import product

import pytest
from conftest import ROOT
from helpers.asking import ask, check
from hypothesis import given, settings
from hypothesis import strategies as st

import nrpd_utils as nrpd
from nrpd_utils.tables.facts import Facts

CASES = ROOT / "tests" / "cases"
BEYOND_THE_FORMS = ["What is the best score that workload is manageable has had in any year?"]


@pytest.mark.parametrize("path", sorted(CASES.glob("*/tables/*")), ids=lambda path: path.name)
def test_no_case_is_wrong_and_the_plain_ones_are_answered(path):
    cases = map(json.loads, (path.parent.parent / "questions.jsonl").read_text(encoding="utf-8").splitlines())
    cases = [case for case in cases if case["table"] == path.name]
    assert cases
    for case in cases:
        for description in {None, case["description"]}:
            if case["expected"] is None:
                with pytest.raises(nrpd.NrpdError):
                    ask(nrpd.read_table(path), case["question"], description)
                continue
            try:
                answer = ask(nrpd.read_table(path), case["question"], description)
            except nrpd.NrpdError:
                if path.parent.parent.name in ("ask", "exports") and case["question"] not in BEYOND_THE_FORMS:
                    raise
                continue
            right = [pytest.approx(case["expected"] * scale, rel=1e-4) for scale in (1, 100)[: 1 + case["percent"]]]
            assert answer.value in right, case["question"]


REGIONS, PERIODS = ["North", "South", "West"], [f"Q{q} {year}" for year in (2022, 2023) for q in range(1, 5)]
# Each question with its answer from the sales `s` by region and quarter, and whether that is an amount.
QUESTIONS = {
    "What were South sales in Q3 2022?": (lambda s: s[1][2], True),
    "What were North sales in 2023?": (lambda s: sum(s[0][4:]), True),
    "Total sales in Q1 2023": (lambda s: sum(row[4] for row in s), True),
    "Year-over-year growth of West sales in Q2 2023": (lambda s: s[2][5] / s[2][1] - 1, False),
    "How much higher were North sales than West sales in Q4 2022?": (lambda s: s[0][3] - s[2][3], True),
    "What share of Q4 2023 sales came from the South?": (lambda s: s[1][7] / sum(row[7] for row in s), False),
    "Average quarterly sales in the West in 2022": (lambda s: sum(s[2][:4]) / 4, True),
    "Trailing twelve months South sales as of Q1 2023": (lambda s: sum(s[1][1:5]), True),
    "Highest sales of any region in Q2 2022": (lambda s: max(row[1] for row in s), True),
}


@settings(max_examples=15, deadline=None)
@given(
    sales=st.lists(st.lists(st.integers(3000, 9999), min_size=8, max_size=8), min_size=3, max_size=3),
    regions=st.permutations(range(3)),
    periods=st.permutations(range(8)),
    scale=st.sampled_from([1, 10, 1000]),
)
def test_transposing_melting_reordering_and_rescaling_change_no_answer(sales, regions, periods, scale):
    wide = [
        ["Region", *(PERIODS[p] for p in periods)],
        *([REGIONS[r], *(sales[r][p] * scale for p in periods)] for r in regions),
    ]
    long = [
        ["Period", "Region", "Sales"],
        *([PERIODS[p], REGIONS[r], sales[r][p] * scale] for p in periods for r in regions),
    ]
    titled = nrpd.Table(nrpd.Table.from_rows(wide).rows, ("Sales",))
    for table in (titled, titled.transposed(), nrpd.Table.from_rows(long)):
        for question, (answer, is_amount) in QUESTIONS.items():
            assert ask(table, question).value == pytest.approx(answer(sales) * (scale if is_amount else 1)), question


@given(st.sampled_from([("$", 1), ("$ in thousands", 1e3), ("$m", 1e6), ("USD bn", 1e9)]), st.integers(1, 999))
def test_a_stated_scale_changes_no_answer_in_a_named_unit(unit, billions):
    rows = [[unit[0], 2023], ["Revenue", int(billions * 1e9 / unit[1])]]
    assert ask(rows, "What was 2023 revenue in millions of dollars?").value == pytest.approx(1000 * billions)


@pytest.mark.parametrize(
    ("names", "absent"),
    [(["세금", "임대료"], "상금"), (["수입", "수익"], "수임"), (["バス", "電車"], "パス"), (["bán", "mua"], "bàn")],
)
def test_names_that_differ_in_a_combining_part_are_different(names, absent):
    rows = [["", 2023], [names[0], 1], [names[1], 2]]
    assert [ask(rows, f"What was {name} in 2023?").value for name in names] == [1, 2]
    for arguments in ([f"What was {absent} in 2023?"], ["In 2023?", absent]):
        with pytest.raises(nrpd.NrpdError, match=absent):
            ask(rows, *arguments)


def test_a_shortened_name_with_a_hyphen_can_be_set_against_itself():
    rows = [["", 2023, 2022], ["Long-term debt", 9, 5], ["Cash", 2, 1]]
    assert ask(rows, "The change from 2022 to 2023?", "long-term - long-term").value == 4


def test_a_description_takes_its_scopes_from_the_question():
    rows = [["region", "year", "sales"], *([r, y, n] for n, (r, y) in enumerate(product("XY", (2021, 2022, 2023)), 1))]
    assert ask(rows, "What share of 2023 sales came from X?", "sales / sum of sales").value == pytest.approx(3 / 9)
    assert ask(rows, "For Y in 2021 and 2023?", "sum of sales").value == 4 + 6


def test_the_question_chooses_between_a_count_and_its_percentage():
    rows = [["", "Trips number", "Trips percent"], ["Buses", 30, 15], ["Trams", 50, 25]]
    asked = ("How many trips were by bus or tram?", "What proportion of trips were by bus or tram?")
    assert [ask(rows, question, "buses + trams").value for question in asked] == [80, 40]


def test_a_quoted_name_is_exact():
    rows = [["", 2023, 2022], ["🏠", 1, 2], ["🚗", 10, 20], ["wages", 5, 6]]
    assert ask(rows, "", 'sum of "🚗"').value == 30
    for name in ("🚲", "salaries"):
        with pytest.raises(nrpd.NrpdError, match="no row or column named"):
            ask(rows, "", f'sum of "{name}"')


def test_exact_names_that_share_most_of_their_words():
    rows = [["", 2023], *([f"rent expense store {n}", n] for n in range(1, 250))]
    assert ask(rows, "What is the total of rent expense store 12 and rent expense store 77?").value == 89


STATEMENT = [
    ["$ in thousands", 2023, 2022],
    ["Deferred revenue", 5, 4],
    ["Net interest income", 9, 8],
    ["Churn (%)", 12, 11],
    ["Wages", "(30)", "(20)"],
    ["Change in cash", 3, 1],
]


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ("What was revenue in 2023?", "may be another thing"),
        ("What was net income in 2023?", "may be another thing"),
        ("What were wages plus churn in 2023?", "different units"),
        ("What were wages in 2023 in euros?", "cannot be converted"),
        ("What were wages in the East in 2023?", "'east'"),
        ("What were adjusted wages in 2023?", "'adjusted'"),
        ("What was cash in 2023?", "may be another thing"),
    ],
)
def test_a_near_miss_is_refused(question, cause):
    with pytest.raises(nrpd.NrpdError, match=cause):
        ask(STATEMENT, question)


AREAS = nrpd.Table(
    nrpd.Table.from_rows([["", 2023], ["United States", 5], ["Japan", 3], ["Europe", 2], ["Total revenue", 10]]).rows,
    ("Revenue by area",),
)
HALVES = [["€k", "H1 2024", "H1 2023", "FY 2023"], ["Revenue", 60, 50, 110], ["Employees", 9, 7, 8]]
WORKERS = [["", "Men", "", "Women", ""], ["", *["Full-time", "Part-time"] * 2], ["Town", 8, 2, 6, 4]]
RUNS = [["Run", "Dose (mg)", "Yield (%)"], ["Run 1", 5, 40], ["Run 2", 10, 50], ["Run 3", 20, 90], ["Run 4", 40, 10]]


@pytest.mark.parametrize(
    ("rows", "question", "value"),
    [
        (AREAS, "US revenue in 2023", 5),
        (AREAS, "How much revenue came from Japan and Europe together?", 5),
        (HALVES, "Revenue in the second half of 2023", 60),
        (HALVES, "Last twelve months revenue to June 2024", 120),
        (HALVES, "How much did headcount rise since the end of 2023?", 1),
        (WORKERS, "What share of women are part-time?", 0.4),
        (WORKERS, "How many more men than women are full-time?", 2),
        (RUNS, "Average yield of runs 1 to 3", 60),
        (RUNS, "Highest yield at doses under 20 mg", 50),
        (RUNS, "What was the yield at 0.02 g?", 90),
    ],
)
def test_selections_and_periods_that_are_worked_out(rows, question, value):
    assert ask(rows, question).value == pytest.approx(value)


@pytest.mark.parametrize(
    ("rows", "question", "cause"),
    [
        (AREAS, "IT revenue in 2023", "'IT'"),
        (AREAS, "Shop revenue in 2023", "'shop'"),
        (HALVES, "Employee costs in 2023", "asks for a cost"),
        (HALVES, "How many employees did we hire in 2023?", "'hire'"),
        (HALVES, "Revenue in 2024", "does not make up the whole"),
        (RUNS, "What was the dose of the run with the highest yield?", "picks a row by 'highest'"),
    ],
)
def test_a_word_that_would_change_the_answer_is_not_passed_over(rows, question, cause):
    with pytest.raises(nrpd.NrpdError, match=cause):
        ask(rows, question)


QUARTERS = [["", *PERIODS], ["Sales", *(2**k for k in range(8))]]
MONTHS = [["", *(f"2023-{month:02}" for month in range(1, 13))], ["Sales", *range(1, 13)]]


@pytest.mark.parametrize("description", [None, "sales"])
@pytest.mark.parametrize(
    ("length", "value"),
    [
        ("twelve months to the end of Q1 2023", 30),
        ("year ended Q1 2023", 30),
        ("nine months up to March 2023", 28),
        ("two quarters to March 2023", 24),
        ("26 weeks through Q1 2023", 24),
        ("two years to 2023", 255),
    ],
)
def test_a_length_of_time_is_honoured(length, value, description):
    assert ask(QUARTERS, f"Sales for the {length}", description).value == value


@pytest.mark.parametrize("description", [None, "sales"])
@pytest.mark.parametrize(
    ("rows", "question"),
    [
        (QUARTERS, "12-month sales at Q1 2023"),
        (QUARTERS, "Sales for the year through Q2 2023"),
        (QUARTERS, "Sales for the six months to 2023"),
        (QUARTERS, "Sales in the six months to Q1 2023 vs Q1 2022"),
        (QUARTERS, "Growth of sales in the four quarters to Q4 2023"),
        (MONTHS, "Sales for the eighteen months to June 2023"),
        (MONTHS, "Sales for the 6 weeks ended 30 June 2023"),
    ],
)
def test_a_length_of_time_that_is_unclear_is_refused(rows, question, description):
    with pytest.raises(nrpd.NrpdError, match="not plain"):
        ask(rows, question, description)


def test_how_many_of_a_unit_asks_for_no_share():
    rows = [["Line", "Downtime (min)"], ["East", 90], ["West", 30]]
    assert ask(rows, "How many hours of downtime did East have?").value == 1.5


def test_a_row_that_is_literally_named_wins_over_a_calculation():
    assert ask(STATEMENT, "What was the change in cash in 2023?").value == 3


def test_an_answer_has_its_unit_and_its_working():
    growth = ask(STATEMENT, "How much did deferred revenue grow in 2023?").lines()
    assert growth["answer"] == "25%"
    assert growth["working"] == "(Deferred revenue 2023 - Deferred revenue 2022) / Deferred revenue 2022"
    look_up = ask(STATEMENT, "What was deferred revenue in 2022?")
    assert (look_up.text, "const_1" in str(look_up)) == ("$4 thousand", False)
    assert look_up.to_dict()["program"] == "multiply(4, const_1)"
    assert ask(STATEMENT, "What was the change in churn in 2023?").text == "1 percentage points"


def test_a_file_of_questions_keeps_every_column_as_it_was(cli, tmp_path):
    header, own = ["ID", "id", "Question", "Notes", "Value", "value", "answer"], ["A  1", "b", "n", "7", "8", "9"]
    with (tmp_path / "q.csv").open("w", newline="") as file:
        csv.writer(file).writerows([header, [*own[:2], "rent in 2023", *own[2:]]])
    out = tmp_path / f"{'a' * 240}.csv"
    assert cli("ask", ROOT / "examples" / "costs.xlsx", "--questions", tmp_path / "q.csv", "--out", out)[0] == 0
    (row,) = csv.DictReader(out.read_text().splitlines())
    assert [row[name] for name in ("ID", "id", "Notes", "Value", "value (yours)", "answer")] == own
    assert float(row["value"]) == 20100


AGES = [["Mode", "2019 18-34", "2019 55+", "2024 18-34", "2024 55+"], ["Car", "44%", "66%", "35%", "62%"]]
AGES += [["Bus", "21%", "13%", "18%", "12%"]]
SECTIONS = [["", "2024", "2023"], ["Revenues:"], ["Freight", 60, 50], ["Storage", 40, 30], ["Total revenues", 100, 80]]
SECTIONS += [["Current liabilities:"], ["Loans", 22, 20], ["Non-current liabilities:"], ["Loans", 131, 100]]
SECTIONS += [["Other:"], ["Headcount", 171, 142]]
BUDGETS = [["", "2023 Budget", "2023 Actual", "2024 Budget", "2024 Actual"], ["Fuel", 10, 11, 14, 19]]
OWED = [["", "2024"], ["Current liabilities:"], ["Loans", 20], ["Total current liabilities", 20]]
OWED += [["Noncurrent liabilities:"], ["Loans", 60], ["Total liabilities", 80], ["Total liabilities and equity", 200]]
WEEKS = [["Quarter ended", "Sep 26, 2020", "Jan 2, 2021", "Apr 3, 2021", "Jul 3, 2021", "Oct 2, 2021"]]
WEEKS += [["Sales", 10, 20, 40, 80, 15]]
RIVER = [["site", "season", "nitrate"], ["Weir", "Spring", 4], ["Weir", "Summer", 6], ["Outfall", "Spring", 11]]


@pytest.mark.parametrize(
    ("rows", "question", "value"),
    [
        (AGES, "What share of 18-34 year olds took the bus in 2019?", None),
        (AGES, "The bus share among 18-34 year olds in 2019?", 0.21),
        (AGES, "Car among those aged 55+ in 2024?", 0.62),
        (SECTIONS, "What was freight revenue in 2024?", 60),
        (SECTIONS, "Freight as a share of revenue in 2024?", 0.6),
        (SECTIONS, "Freight revenue as a share of total revenues in 2024?", 0.6),
        (SECTIONS, "How fast did freight revenue grow in 2024?", 0.2),
        (SECTIONS, "Total loans, current plus non-current, in 2024?", 153),
        (SECTIONS, "How much did headcount grow from 2023 to 2024, in people?", 29),
        (BUDGETS, "How much bigger is the 2024 fuel budget than the 2023 budget?", 4),
        (BUDGETS, "How far was fuel over budget in 2024?", 5),
        (AGES, "In 2024, what percent of the 55+ group used either the bus or the car?", None),
        (OWED, "What were total liabilities in 2024?", 80),
        ([*OWED[:-2], OWED[-1]], "What were total liabilities in 2024?", None),
        (WEEKS, "Sequential change in sales for the quarter ended July 3, 2021", 40),
        (WEEKS, "LTM sales through October 2, 2021?", 155),
        (WEEKS, "Q3 2021 sales were up what percent on the year-ago quarter?", 0.5),
        (QUARTERS, "Simple average of sales over the two most recent quarters", 96),
        (RIVER, "Mean nitrate at the Weir?", 5),
        (RIVER, "In spring, nitrate at the Outfall was how many times the level at the Weir?", 2.75),
        (RIVER, "In spring, the Outfall had how many times the nitrate of the Weir?", 2.75),
        (RIVER, "How many samples had nitrate above 5?", None),
        (SECTIONS, "Freight plus the value in 2024?", None),
    ],
)
def test_bands_sections_and_units_are_read_as_meant(rows, question, value):
    check(rows, question, None, value)


PEERS = [
    ["Company", "Revenue", "FCF", "Net debt", "Alpha", "Freight"],
    ["Ash", 90, 8, 5, 2, -7],
    ["Elm", 40, -3, -6, -4, -2],
]


@pytest.mark.parametrize("rows", [PEERS, list(zip(*PEERS, strict=True))], ids=["firms down", "firms across"])
@pytest.mark.parametrize(("name", "value"), [("FCF", -3), ("net debt", -6), ("alpha", -4), ("freight", 2)])
def test_a_figure_that_takes_either_sign_among_peers_is_no_cost(rows, name, value):
    assert ask(rows, f"What is Elm's {name}?").value == value


@pytest.mark.parametrize("name", ["FCF", "OCF", "PBT", "NPAT"])
def test_an_abbreviated_result_keeps_its_sign_though_it_is_always_negative(name):
    assert ask([["", "2023", "2024"], ["Revenue", 5, 9], [name, -4, -3]], f"What was {name} in 2024?").value == -3


def test_a_sum_over_negative_costs_reads_each_cell_a_few_times(monkeypatch):
    read, fact = [], Facts.fact
    monkeypatch.setattr(Facts, "fact", lambda *arguments: read.append(1) or fact(*arguments))
    rows = [["Store", "Revenue", "Freight"], *([f"shop {number}x", 10, -2] for number in range(600))]
    assert ask(rows, "Total freight").value == 1200
    assert len(read) < 20 * len(rows)


MAINS = [["Year", "Mains replaced", "Connections"], [2018, 1, 100], [2019, 2, 110], [2020, 4, 130], [2021, 8, 170]]
BUDGETS_IN_ALL = [*BUDGETS, ["Rent", 30, 30, 36, 36], ["Total", 40, 41, 50, 55]]


@pytest.mark.parametrize(
    ("rows", "question", "description", "value"),
    [
        (MAINS, "Mains replaced from the start of 2019 to the end of 2021", "sum of mains replaced", 14),
        (MAINS, "Average mains replaced from the start of 2019 to the end of 2020", None, 3),
        (MAINS, "Change in connections from the start of 2019 to the end of 2021", None, 70),
        (MAINS, "Mains replaced from 2019 up to and including 2021", "sum of mains replaced", 14),
        (MAINS, "Mains replaced from 2019 right on into 2021", "sum of mains replaced", None),
        (MAINS, "How much did mains replaced recover from 2019 to 2020?", None, None),
        (BUDGETS_IN_ALL, "What share of the 2024 total budget was taken up by the fuel budget?", None, 14 / 50),
        (BUDGETS_IN_ALL, "What percentage of the fuel budget got used in 2024?", None, 19 / 14),
        (BUDGETS_IN_ALL, "By what percent was the total budget raised for 2024?", None, None),
        (BUDGETS_IN_ALL, "Actual fuel and rent added together for 2024", None, 55),
        ([["", "Q2 FY25", "Q3 FY25"], ["EBIT", 4, 5]], "EBIT in the third quarter of FY25?", None, 5),
        ([["", "2024"], ["DVD", 4], ["Print", 9]], "How many DVDs in 2024?", None, 4),
    ],
)
def test_openings_budgets_and_spellings_are_read_as_meant(rows, question, description, value):
    check(rows, question, description, value)


COUNTY = [["District", "Population", "Households"], ["Ash", 52, 21], ["Elm", 18, 8], ["Whole county", 70, 29]]
WEDDING = [["Item", "Paid"], ["Hall", 10], ["Tent", 12], ["Venue subtotal", 22], ["Cake", 5], ["Food subtotal", 5]]
PLANS = [["Plan", "Members"], ["Standard", 1], ["Chain", 2], ["Senior", 3]]
LETS = [["Flat", "Year built", "Monthly rent", "Cost per room"], ["Ash", 1962, 900, 40], ["Elm", 1998, 700, 30]]
BILLS = [["Bill month", "Days billed", "Amount due"], ["Jan-25", 31, 121], ["Feb-25", 28, 104]]


@pytest.mark.parametrize(
    ("rows", "question", "description", "value"),
    [
        (COUNTY, "Total population", None, None),
        (COUNTY, "Total population", "sum of population", None),
        (COUNTY, "The largest number of households in any one district", None, None),
        (COUNTY, "Ash's share of the whole county's population", None, 52 / 70),
        (COUNTY[:-1], "Total population", None, 70),
        ([["Region", "Sales", "Rent"], ["North", 10, 1], ["South", 20, 2], ["East", 30, 3]], "Total sales", None, 60),
        (WEDDING, "How much have we paid in total?", "sum of paid", 27),
        (WEDDING, "How much is still to pay on the hall?", None, None),
        (PLANS, "How many members in total?", None, 6),
        (LETS, "How much rent does Ash bring in over a full year?", None, None),
        (LETS, "What is Ash's total cost, given its cost per room?", None, None),
        (LETS, "What is Ash's monthly rent?", None, 900),
        (BILLS, "How much was the bill for January 2025?", None, None),
    ],
)
def test_no_total_is_counted_twice_and_no_rate_is_given_for_a_whole(rows, question, description, value):
    check(rows, question, description, value)


def test_a_column_of_units_is_read(tmp_path):
    lines = ["Measure,Unit,2023", "Wheat,tonnes,695", "Price,£ per tonne,204", "Turnover,£000,600", "Borrowing,£m,0.3"]
    (path := tmp_path / "farm.csv").write_text("\n".join(lines), encoding="utf-8")
    check(nrpd.read_table(path), "Borrowing as a percentage of turnover in 2023", None, 0.5)
    check(nrpd.read_table(path), "How many tonnes of wheat in 2023?", None, 695)


@pytest.mark.parametrize("unit", ["£000", "£'000", "$000", "EUR 000", "£000s"])
def test_a_row_of_thousands_under_the_years_is_a_unit_and_no_row_of_zeros(tmp_path, unit):
    (path := tmp_path / "t.csv").write_text(
        f",2024,2023\n,{unit},{unit}\nSales,9100,8200\nRent,40,30\n", encoding="utf-8"
    )
    check(nrpd.read_table(path), "Sales in 2024 in millions", None, 9.1)
    assert len(nrpd.read_table(path).rows) == 3


@pytest.mark.parametrize(("description", "value"), [("average " + "rent " * 90, None), ("negated ^ 2", 4)])
def test_an_endless_name_is_refused_and_no_name_is_the_parsers_own(description, value):
    check([["", "2023"], ["rent", 3], ["negated", 2]], "in 2023", description, value)
