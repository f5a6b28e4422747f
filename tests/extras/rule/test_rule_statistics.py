"""The rule on tables as statistical offices lay them out: headers of several levels, counts and percentages, spans."""

import pytest
from helpers.asking import ask, check

import nrpd_utils as nrpd

CYCLING = [
    ["", "Men", "Men", "Women", "Women", "Both sexes", "Both sexes"],
    ["", "number", "percent", "number", "percent", "number", "percent"],
    ["Cycle", 300, 30, 100, 5, 400, 13],
    ["Walk", 200, 20, 900, 45, 1100, 37],
    ["Total", 1000, 100, 2000, 100, 3000, 100],
]
SLEEP = [["", "Mean", "5th percentile", "95th percentile"], ["Adults", 7, 5, 9], ["Infants", 14, 11, 18]]
FUNDS = [["", "2021", "2022"], ["Current dollars"], ["Research", 50, 66], ["All", 200, 220]]
FUNDS += [["Constant dollars"], ["Research", 50, 60], ["All", 200, 200]]
FUNDS += [["Percent distribution"], ["Research", 25, 31], ["All", 100, 100]]
TWICE = [["", "2022"], ["All performers", 100], ["Business", 70], ["State", 30]]
TWICE += [["All funders", 100], ["Business", 60], ["State", 40]]
SHARES = [["", "2022 $m", "2022 %"], ["China", 30, 12], ["Mexico", 20, 8]]
COHORTS = [["", "2000 to 2004", "2005 to 2009", "2010 to 2014"], ["Asia", 20, 31, 46]]
AGES = [["", "North", "South"], ["Median age", 44, 37]]
STAFF = [["", "Workers", "Aged 55 and over (%)"], ["Farming", 900, 40], ["Mining", 500, 15]]
ROUTES = [["", "2025"], ["Revenue"], ["Island", 42], ["Freight", 28], ["Total revenue", 70]]
ROUTES += [["Operating profit"], ["Island", 8], ["Freight", 2], ["Total operating profit", 10]]


@pytest.mark.parametrize(
    ("rows", "question", "description", "value"),
    [
        (CYCLING, "How many times were men as likely as women to cycle?", "cycle / cycle", 6),
        (CYCLING, "How many points more people walk than cycle?", "walk - cycle", 24),
        (CYCLING, "How many points more people in the oldest group walk than cycle?", "walk - cycle", None),
        (CYCLING, "What share of men cycle?", "cycle / total", 0.3),
        (CYCLING, "What percent of men and children cycle?", "cycle + cycle", None),
        (SLEEP, "On average, how much longer do infants sleep than adults?", "infants - adults", 7),
        (FUNDS, "What percent of all funds went to research in 2022?", "research / all", 0.3),
        (FUNDS, "By what percent did research grow in 2022?", "(research - research) / research", 0.32),
        (FUNDS, "Percent growth of research in 2022, adjusted for inflation?", "(research - research) / research", 0.2),
        (TWICE, "What share of the total did business perform?", "business / all performers", None),
        (SHARES, "What percent came from China and Mexico?", "china + mexico", 20),
        (SHARES, "How much came from China and Mexico?", "china + mexico", 50),
        (SHARES, "What percent came from China?", None, 12),
        (COHORTS, "Asia's change between the 2000-to-2004 and the 2010 to 2014 cohort?", "asia - asia", 26),
        (AGES, "How many years older is the North than the South?", "median age - median age", 7),
        (STAFF, "How many points higher is the share of older workers in farming?", "farming - mining", None),
        (ROUTES, "What percent of the whole did the island give?", "island / total operating profit", 0.8),
        (ROUTES, "Island operating profit as a share of total revenue?", "island / total revenue", 8 / 70),
    ],
)
def test_a_description_takes_the_measure_and_the_level_that_are_meant(rows, question, description, value):
    check(rows, question, description, value)


@pytest.mark.parametrize("mark", "-/\u2013")
@pytest.mark.parametrize("first", [1998, 2005, 2009, 2011, 2019])
def test_financial_years_are_years_though_some_look_like_months(first, mark):
    years = [f"{year}{mark}{(year + 1) % 100:02}" for year in range(first, first + 4)]
    rows = [["", *years], ["Rent", 10, 20, 50, 80]]
    assert [ask(rows, f"Change in rent in {year}").value for year in years[1:]] == [10, 30, 30]
    assert ask(rows, "Average rent").value == 40
    assert ask(rows, f"Rent in {first + 1}-{first + 2}").value == 20
    assert ask(rows, "Rent then", f"rent in {years[0]}").value == 10


def test_months_that_look_like_financial_years_are_months():
    rows = [["", "2011-10", "2011-11", "2011-12", "2012-01"], ["Rent", 10, 20, 40, 80]]
    assert ask(rows, "Rent in Q4 2011").value == 70
    assert ask(rows, "Rent in 2011-12").value == 40


@pytest.mark.parametrize("label", ["FY2019-20", "FY 2019/20", "2019-20"])
def test_a_prefix_changes_nothing_in_a_financial_year(label):
    rows = [["", "FY 2018-19", "FY 2019-20"], ["Rent", 10, 30]]
    assert ask(rows, f"Change in rent in {label}").value == 20


def test_a_refusal_tells_long_headers_apart():
    stem = "Graduates who owed money to any source on the day on which they were given their degree, living in the"
    with pytest.raises(nrpd.NrpdError, match=r"north'.*south'"):
        ask(
            [["", f"{stem} north", f"{stem} south"], ["Married", 5, 6], ["Single", 1, 2]],
            "How many?",
            "married + single",
        )


PERSONS = [["Area", "Sex", "2022", "2023"], ["Ash", "Persons", 18, 17], ["Ash", "Men", 11, 9], ["Ash", "Women", 7, 8]]
PERSONS += [["Elm", "Persons", 12, 13], ["Elm", "Men", 7, 8], ["Elm", "Women", 5, 5]]
SURVEY = [["Breakdown", "Group", "Respondents", "Users"], ["Sex", "Male", 94, 32], ["Sex", "Female", 106, 49]]
SURVEY += [["Home", "Urban", 131, 56], ["Home", "Rural", 69, 25]]
SEGMENTS = [["", "Beer", "Juice", "Eliminations", "Group"], ["Revenue", 43, 28, -10, 61], ["Assets", 58, 31, -4, 85]]
CRIME = [["Offence", "2022/23", "2023/24"], ["Theft", 24, 26], ["of which: bicycles", 2, 1], ["Drug offences", 3, 4]]
MOVES = [["", "2000-2005", "2005-2010", "2010-2015"], ["Births", 60, 55, 50]]
TRIAL = [["Outcome", "Control", "Treatment"], ["Readmitted, n (%)", "42 (17.5)", "25 (10.0)"]]
TRIAL += [["Pain, mean (SD)", "4.6 (1.9)", "4.2 (1.8)"]]
SMOKING = [["Year", "Smoking (%)", "Sample size"], [2018, 19.4, 4820], [2019, 18.7, 4655]]
PRICES = [["Index (2020 = 100)", "2020", "2021", "2022"], ["Clothing", 100, 99, 103]]
CAMERAS = [["Site", "Collisions before", "Collisions after"], ["Mill Road", 34, 21], ["School Lane", 12, 5]]
APRIL = [["Month", "Hall hire"], *([f"{month} 2024", 5] for month in ("Apr", "May", "Jun", "Jul", "Aug", "Sep"))]
DEBTORS = [["Customer", "Balance", "Credit limit"], ["Ash", 21, 20], ["Elm", 5, 8]]
SHARE_COUNTS = [["(In thousands)", "2023"], ["Revenue", 241900], ["Diluted shares", 22600]]


@pytest.mark.parametrize(
    ("rows", "question", "value"),
    [
        (PERSONS, "Total across all areas in 2022", None),
        (PERSONS, "Total men across all areas in 2022", 18),
        (SURVEY, "How many respondents were there in total?", None),
        (SURVEY, "How many more urban than rural respondents were there?", 62),
        (SEGMENTS, "What was total revenue?", None),
        (SEGMENTS, "Beer and juice revenue together", 71),
        (CRIME, "How many offences were there in total in 2023/24?", None),
        (CRIME, "Drug offences in 2023/24", 4),
        (CRIME, "Theft in calendar year 2023", None),
        (MOVES, "Total births over all periods", None),
        (MOVES, "Average births per year in 2005-2010", None),
        (MOVES, "Births in 2005-2010", 55),
        (TRIAL, "What percentage of the control group was readmitted?", None),
        (TRIAL, "What was the SD of pain in the control group?", None),
        (TRIAL, "Mean pain in the control group", 4.6),
        (SMOKING, "What was the sample size for smoking in 2018?", None),
        (PRICES, "By what percentage has clothing risen from the base year to 2022?", None),
        (PRICES, "What was clothing in euros in 2022?", None),
        ([["", "Rank 2023", "Rank 2024"], ["Ulverne", 4, 5]], "What was Ulverne's best rank?", None),
        (CAMERAS, "The change between collisions before and collisions after for Mill Road", -13),
        (CAMERAS, "The difference between collisions before and collisions after for Mill Road", 13),
        (APRIL, "Hall hire in the second quarter of the financial year", None),
        (APRIL, "Hall hire in Q2 2024", 15),
        (DEBTORS, "By how much is Ash over its credit limit?", None),
        (SHARE_COUNTS, "Diluted shares in 2023, in thousands", None),
    ],
)
def test_what_a_table_counts_twice_or_leaves_unsaid_gives_no_wrong_number(rows, question, value):
    check(rows, question, None, value)


RESTATED = [["", "2024", "2023 restated"], ["Revenue", 120, 130], ["Costs", 70, 60]]
DOWN = [["Year", "Revenue"], ["2022", 90], ["2023 (as restated)", 100], ["2024 (unaudited)", 125]]
BOTH_VERSIONS = [["", "2024", "2023 restated", "2023 as reported"], ["Revenue", 120, 100, 104], ["Costs", 70, 60, 61]]
BASELINE = [["", "Control", "Treated"], ["Age, mean (SD)", "41 (8.1)", "43 (7.7)"], ["Mass, median", 70, 74]]
HARVEST = [["", "2022", "2023"], ["Wheat (thousand tonnes)", 12, 15], ["Barley (thousand tonnes)", 8, 9]]


@pytest.mark.parametrize(
    ("rows", "question", "description", "value"),
    [
        (RESTATED, "Highest revenue?", "max of revenue", 130),
        (RESTATED, "Total revenue for 2023 restated and 2024?", "sum of revenue", 250),
        (RESTATED, "Change in revenue from restated 2023 to 2024?", "revenue - revenue", -10),
        (RESTATED, "Change in revenue from restated 2023 to 2024?", None, -10),
        (RESTATED, "Restated revenue?", None, 130),
        (RESTATED, "Revenue?", "revenue[restated]", 130),
        (RESTATED, "Restated revenue in 2024?", None, None),
        (DOWN, "Average revenue from 2022 to 2024?", "average of revenue", 105),
        (BOTH_VERSIONS, "Total revenue for 2023 and 2024?", None, None),
        (BOTH_VERSIONS, "Total revenue for 2023 and 2024?", "sum of revenue", None),
        (BOTH_VERSIONS, "Total revenue for 2023 restated and 2024?", "sum of revenue", None),
        (BOTH_VERSIONS, "Restated revenue in 2023?", None, 100),
        (BASELINE, "How much higher is median age in treated than control?", "age - age", None),
        (BASELINE, "How much higher is mean age in treated than control?", "age - age", 2),
        (BASELINE, "How much higher is mean mass in treated than control?", "mass - mass", None),
        (BASELINE, "What is the average mass of treated and control?", "(mass + mass) / 2", 72),
        (HARVEST, "How many tonnes of wheat in 2023?", None, 15_000),
        (HARVEST, "How many more tonnes of wheat than barley in 2023?", None, 6000),
        (HARVEST, "Wheat in 2023?", None, 15),
    ],
)
def test_the_version_statistic_and_unit_are_those_that_were_asked_for(rows, question, description, value):
    check(rows, question, description, value)
