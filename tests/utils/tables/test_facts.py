"""Tables as facts: labels, periods and units, whatever the layout or the file."""

import pytest

import nrpd_utils as nrpd
from nrpd_utils.tables.facts import facts_of
from nrpd_utils.tables.periods import split_period


def summary(rows, notes=()):
    table = nrpd.Table(nrpd.Table.from_rows(rows).rows, notes).tidied()
    return {(frozenset(filter(None, fact.labels)), str(fact.period)): fact.value for fact in facts_of(table)}


def test_wide_flipped_and_long_tables_have_the_same_facts():
    wide = [["", "Sales 2022", "Sales 2023"], ["North", 1, 2], ["South", 3, 4]]
    long = [["region", "year", "Sales"], ["North", 2022, 1], ["North", 2023, 2], ["South", 2022, 3], ["South", 2023, 4]]
    assert summary(wide)[frozenset({"South", "Sales"}), "2022"] == 3
    assert summary(wide) == summary(zip(*wide, strict=True)) == summary(long)


@pytest.mark.parametrize(
    ("header", "period", "label"),
    [
        ("Budget FY24", "2024", "Budget"),
        ("Nine months ended Sep 30 2024", "9 months to 30 September 2024", ""),
        ("Three Months Ended September 30, 2023", "3 months to 30 September 2023", ""),
        ("53 weeks ended January 2, 2021", "12 months to 2 January 2021", ""),
        ("9M 2024", "9 months to September 2024", ""),
        ("2021-2022", "2021-2022", ""),
        ("2022 1)", "2022", ""),
        ("Run 3", "None", "Run 3"),
    ],
)
def test_a_header_gives_a_period_and_a_label(header, period, label):
    found, rest = split_period(header)
    assert (str(found), rest) == (period, label)


def test_a_title_gives_the_year_and_months_that_pass_december_end_in_it():
    facts = summary([["", "Nov", "Dec", "Jan"], ["Rent", 1, 2, 3]], ("Costs, FY2024",))
    assert [period for _, period in facts] == ["November 2023", "December 2023", "January 2024"]


def test_each_fact_has_its_own_unit_nature_and_role():
    rows = [["$ in millions", 2023], ["Total revenue", 5], ["Margin (%)", 12], ["Cash", 3], ["Employees", 9]]
    facts = facts_of(nrpd.Table.from_rows(rows))
    assert [(fact.unit.show(fact.value), facts.nature(fact), fact.role) for fact in facts] == [
        ("$5 million", "flow", "total"),
        ("12%", "rate", "part"),
        ("$3 million", "balance", "part"),
        ("9", "balance", "part"),
    ]


@pytest.mark.parametrize(
    ("heading", "is_date"),
    [
        *((x, True) for x in ("Date", "order_date", "Date of birth", "As of date", "Week ending", "Fiscal Month")),
        *((x, False) for x in ("Day pass income ($)", "Members at quarter end", "Sales to date", "Month rent")),
        *((x, False) for x in ("Cost per day", "Balance at date", "Period costs", "Week ($)")),
    ],
)
def test_five_digit_numbers_are_dates_only_under_a_heading_that_is_a_time(tmp_path, heading, is_date):
    (path := tmp_path / "table.csv").write_text(f"Name,{heading},Size\nAsh,45292,1\nElm,45323,2\n")
    assert nrpd.read_table(path).rows[1][1] == ("2024-01-01" if is_date else "45292")
