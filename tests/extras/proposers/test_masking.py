"""What a proposer is shown of a grid: its labels, and none of its figures."""

import re

import pytest

import nrpd_utils as nrpd
from nrpd_extras.proposers.grid_text import grid_text
from nrpd_utils.tables.cells import cells_of

HEADER = ["Item", "North", "South"]
WAGES = ["Wages", 71, 72]


def shown(rows, question=""):
    return grid_text(cells_of(nrpd.Table.from_rows(rows)), question)


def numbers_shown(rows):
    without_addresses = re.sub(r"(?m)(?:^|\| )[A-Z]+\d+ ", "", shown(rows))
    return re.findall(r"\d+", without_addresses)


def test_a_figure_keeps_its_unit_and_loses_its_sign():
    rows = [["$000", 2023, "FY22"], ["Rent", "$(1,234)", -5], ["Margin", "12.5%", "n/a"]]
    assert shown(rows).splitlines() == [
        'A1 "$000" | B1 2023 | C1 "FY22"',
        'A2 "Rent" | B2 # $ | C2 #',
        'A3 "Margin" | B3 #% | C3 "n/a"',
    ]


@pytest.mark.parametrize(
    "figure",
    [
        *("2019", "2,019", "$2019", "2019%", "2019 kg", "2019 (est)", "about 2019", "(2019)", "2019e", "12.2023"),
        *("12.3 (4.5)", "<0.01", "12 ± 3", "10-20", "1950-2010", "45 days", "3/10", "1.2e5", "R50", "USD1234"),
        *("1 234,5", "20230131", "\uff14\uff15", "\u0664\u0665", "12½", "approx. 45", "n=45", "45 of 60", "3.4x"),
    ],
)
@pytest.mark.parametrize("others", [[WAGES], []])
def test_a_figure_is_hidden_however_it_is_written(figure, others):
    assert numbers_shown([HEADER, ["Rent", figure, figure], *others]) == []
    assert numbers_shown([HEADER, *others, ["", 5, 6], ["", figure, figure]]) == []


@pytest.mark.parametrize(
    "text",
    [
        "Receivables, net of $1,234",
        "Receivables, net of allowance of 45 and 32",
        "Headcount rose from 45 to 52",
        "Over 500 staff were hired in the spring",
        "Placebo (n=45)",
        "Placebo (n = 2019)",
        "Includes a refund of $2019",
        "Includes EUR 2019 of fees",
        "Sales of 2019 million",
        "Paid 500",
        "5.25% notes",
        "Tenure is 12 years on average",
        "Refund ZAR-450",
    ],
)
def test_a_figure_inside_a_title_a_name_a_memo_or_a_footnote_is_hidden(text):
    assert numbers_shown([[text], ["Item", text, "Memo"], [text, 71, text], ["Wages", 72, "none"], [text]]) == []


def test_an_amount_in_words_is_hidden():
    assert 'A3 "Net of # in fees"' in shown([HEADER, WAGES, ["Net of twenty-five thousand in fees"]])


@pytest.mark.parametrize(
    "rows",
    [
        [HEADER, ["Rent", 2019, 2020], WAGES],
        [HEADER, WAGES, [], ["Costs"], ["Rent", 2019, 2020]],
        [["Opening balance", 2019], [], HEADER, WAGES],
        [["Sales", "Region"], [2019, "North"], [2020, "South"]],
        [["Item", "This year", "Units"], ["Rent", 2019, 5], ["Wages", 2020, 6]],
        [["Item", "Month", "Quarter"], ["Rent", 13, 39], ["Wages", 20, 60]],
        [["Visitors", "Orders"], [2019, 92], [1840, 115]],
    ],
)
def test_an_amount_that_looks_like_a_year_or_a_month_is_hidden(rows):
    assert numbers_shown(rows) == []


@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        ([["", "Actual", "", "Budget"], ["(in millions)", 2023, 2022, 2024], ["Rent", 5, 6, 7]], "2023 2022 2024"),
        ([["", "2019 (1)", 2018], WAGES, [], ["", 2017, 2016], WAGES], "2019 2018 2017 2016"),
        ([["Source", "Our books"], ["Country", "Code", 2020, 2021], ["Arvenia", "ARV", 5, 6]], "2020 2021"),
        ([["Region", "Fiscal year", "Month", "Sales"], ["North", 2022, 11, 2019]], "2022 11"),
        ([["Year", "Sales"], [2022, 2019], [2023, 5]], "2022 2023"),
        ([["Sales", "Date"], [2019, "2024-01-31"], [5, "29/02/2024"]], "2024 01 31 29 02 2024"),
        ([["Customer", "0-30", "90+"], ["18 to 24 years", 5, 6], ["Under $600", 5, 6]], "0 30 90 18 24 600"),
        ([["Code", "Run", "Yield"], ["BL-2001", "Run 1", 5], ["B12", "Run 2", 6]], "2001 1 12 2"),
        ([["Sex", "Age group", "Rate per 100"], ["Men", "18-24", 5]], "100 18 24"),
    ],
)
def test_labels_with_digits_are_shown(rows, labels):
    assert numbers_shown(rows) == labels.split()


def test_a_long_table_is_shown_by_its_ends_and_its_labels():
    ledger = [[f"2024-03-{n % 28 + 1:02}", "Fuel" if n % 2 else f"Refund of ${n}", 7000 + n] for n in range(3000)]
    ledger[1500][1] = "Postage"
    text = shown([["Date", "Memo", "Amount"], *ledger])
    assert "(Rows 16 to 2993 are not shown.)\nA2994 2024-03-25" in text
    assert text.endswith('Column B: "Refund of $#", "Fuel", "Postage"')
    assert len(text) < 2000


def test_of_too_many_labels_those_that_the_question_names_are_shown():
    names = ["".join(chr(ord("a") + int(digit)) for digit in f"{n:05}") for n in range(5000)]
    text = shown([["Payee", "Amount"], *([f"Shop {name}", 5] for name in names)], f"What did we pay {names[2500]}?")
    assert text.endswith(f'"Shop {names[2500]}", and others')
    assert len(text) < 5000


def test_a_table_that_is_too_wide_is_refused():
    with pytest.raises(nrpd.NrpdError, match="too wide"):
        shown([["Item"] * 2000, [5] * 2000, [6] * 2000])
