"""Ledgers, inventories and other lists of records: each aggregate has the right value, or a refusal with its cause."""

import re

import pytest

import nrpd_utils as nrpd
from nrpd_extras.rule.completeness import check_complete
from nrpd_extras.rule.selection import Selection, Selector
from nrpd_utils.tables.cells import address_of
from nrpd_utils.tables.facts import facts_of

MAY = "What was it in May 2024?"
ALL = "What was it?"


@pytest.fixture
def read(tmp_path):
    def table(*lines):
        (path := tmp_path / "table.csv").write_text("\n".join(lines) + "\n", encoding="utf-8")
        return nrpd.read_table(path)

    return table


def check(table, question, description, expected):
    """A text stands for a refusal that has those words."""
    ask = nrpd.Reasoner.load().ask
    if isinstance(expected, str):
        with pytest.raises(nrpd.NrpdError, match=re.escape(expected)):
            ask(table, question, description)
    else:
        assert ask(table, question, description).value == pytest.approx(expected)


def ledger(payee="Elm", day="2024-05-13", amount=21):
    rows = ["2024-05-02,Ash,10", f"{day},{payee},{amount}", "2024-05-24,Ash,47", "2024-06-25,Oak,85"]
    return "Date,Payee,Amount", *rows


@pytest.mark.parametrize(
    "payee",
    [
        *("Marlow Stores", "Capital Cabs", "Best Price", "Target", "Constant Contact", "Total Wine", "All Saints"),
        *("Change", "Max", "May Lee", "Studio 2000", "Rent for April 2024", "Rice 5 kg", "Tip (%)", ""),
    ],
)
def test_no_word_in_a_payees_name_changes_a_sum(read, payee):
    table = read(*ledger(payee))
    check(table, MAY, "Amount", 78)
    check(table, MAY, "sum of Amount", 78)
    check(table, ALL, "average of Amount", 40.75)


def test_a_customer_with_a_word_for_a_balance_has_flows(read):
    names = ("Marlow Stores", "Capital Cabs")
    long = [f"{name},Q{quarter} 2024,{quarter}" for name in names for quarter in (1, 2, 3, 4)]
    wide = [f"{name},1,2,3,4" for name in names]
    check(read("Customer,Quarter,Amount", *long), "What was it in 2024?", "Marlow Stores", 10)
    check(read("Customer,Q1 2024,Q2 2024,Q3 2024,Q4 2024", *wide), "What was it in 2024?", "Marlow Stores", 10)
    check(read("Department,Quarter,Headcount", *long), "What was it in 2024?", "Marlow Stores", 4)


@pytest.mark.parametrize(
    ("heading", "names"),
    [
        ("SKU", ["BR-1001", "BL-2001", "BL-2002"]),
        ("", ["S-2001", "S-2002", "S-2003"]),
        ("Account", ["1200 Receivables", "2000 Payables", "2010 Loans"]),
        ("Room", ["2001", "2002", "2105"]),
        ("Wine", ["Cava", "Rioja 2015", "Barolo 2016"]),
        ("Name", ["Tom", "April", "May"]),
    ],
)
def test_codes_and_names_are_no_periods(read, heading, names):
    table = read(f"{heading},Qty,Cost", *(f"{name},{qty},1" for name, qty in zip(names, (47, 10, 21), strict=True)))
    assert not facts_of(table).periods
    check(table, ALL, "sum of Qty", 78)


@pytest.mark.parametrize("day", ["pending", "", "2024-15-35", "13 May"])
def test_an_entry_with_no_full_date_is_not_dropped(read, day):
    check(read(*ledger(day=day)), MAY, "sum of Amount", "not plain whether")


@pytest.mark.parametrize("name", ["Total Energies", "All-purpose flour", "Max"])
def test_a_record_that_is_named_like_a_summary_is_not_dropped(read, name):
    table = read("Product,Units,Revenue", "Ash,1,10", f"{name},2,21", "Elm,4,47")
    check(table, ALL, "sum of Revenue", "is named like a total or a summary")
    check(table, "What is the average revenue?", None, "is named like a total or a summary")


@pytest.mark.parametrize("missed", [1, 2, 3, 4])
def test_any_row_that_an_aggregate_misses_is_noticed(read, missed):
    facts = facts_of(read(*ledger()))
    check_complete(Selector(facts), Selection(), facts)
    with pytest.raises(nrpd.NrpdError, match="would be left out"):
        check_complete(Selector(facts), Selection(), [fact for fact in facts if fact.row != missed])


def test_totals_and_carried_balances_are_no_entries(read):
    header, *may, june = ledger()
    opening, closing = "2024-05-01,Opening balance,1000", "2024-06-30,Closing balance,1163"
    with_totals = read(header, *may, ",May total,78", june, ",June total,85", ",Grand total,163")
    for table in (with_totals, read(header, opening, *may, june, closing)):
        check(table, ALL, "sum of Amount", 163)
        check(table, ALL, "max of Amount", 85)
    check(read(header, *may, "2024-05-31,Subtotal,78", june), ALL, "Total Amount", "would be left out")


def test_entries_that_share_days_and_payees_stay_a_list(read):
    table = read(*ledger(day="2024-05-02"))
    assert table.columns == ("Payee", "Amount")
    check(table, MAY, "sum of Amount", 78)
    check(table, "What was it on 24 May 2024?", "Amount", 47)


def test_a_blank_key_is_a_ditto_only_where_each_key_is_written_once(read):
    rows = ["Category,Payee,Amount", "Food,Ash,10", ",Elm,21", "Fuel,Ash,47"]
    check(read(*rows, ",Oak,85"), "What was it for Food?", "sum of Amount", 31)
    check(read(*rows, "Food,Oak,85"), "What was it for Food?", "sum of Amount", 95)


@pytest.mark.parametrize(
    ("heading", "one", "other", "cause"),
    [
        ("D/C", "D", "C", "opposite sides"),
        ("Type", "Expense", "Income", "opposite sides"),
        ("Currency", "CAD", "AUD", "differ in 'Currency'"),
    ],
)
def test_entries_that_are_counted_differently_are_not_added(read, heading, one, other, cause):
    lines = zip(ledger(), (heading, one, other, one, one), strict=True)
    table = read(*map(",".join, lines))
    check(table, MAY, "sum of Amount", cause)
    check(table, MAY, f"sum of Amount[{one}]", 57)


def test_signed_entries_keep_their_signs(read):
    facts = facts_of(read("Date,Payee,Amount", "2024-05-02,Rent,-400", "2024-05-04,Sales,2000.5"))
    assert not any(map(facts.is_negative_cost, facts))


@pytest.mark.parametrize("order", [1, -1])
def test_a_statement_has_two_sides_and_a_running_balance(read, order):
    rows = ["2024-05-02,Rent,400,,600", "2024-05-13,Pay,,90,690", "2024-05-13,Cash,60,,630", "2024-06-02,Rent,400,,230"]
    table = read("Date,Description,Debit,Credit,Balance", *rows[::order])
    check(table, MAY, "sum of Debit", 460)
    check(table, MAY, "average of Debit", 230)
    check(table, MAY, "Balance", 630)


@pytest.mark.parametrize(
    ("heading", "expected"), [("Sales", 78), ("Close", 47), ("YTD sales", 47), ("YLD10", "Nothing says that")]
)
def test_daily_figures_are_added_unasked_only_if_they_are_flows(read, heading, expected):
    check(read(f"Date,{heading}", "2024-05-01,10", "2024-05-02,21", "2024-05-03,47"), MAY, heading, expected)


@pytest.mark.parametrize("spelling", ["M{:02}", "{}"])
@pytest.mark.parametrize(("thirteenth", "expected"), [(6.5, 78), (78, 78), (40, "would be left out")])
def test_a_thirteenth_month_is_left_out_only_if_it_sums_up_the_year(read, spelling, thirteenth, expected):
    rows = [f"2023,{spelling.format(month)},{value}" for month, value in enumerate([*range(1, 13), thirteenth], 1)]
    table = read("Year,Month,Permits", *rows)
    check(table, "What was it in 2023?", "sum of Permits", expected)
    check(table, "What was it in Q1 2023?", "sum of Permits", 6)


def test_a_heading_that_holds_zeros_is_no_figure(read):
    table = read(",2024,2025", "Income,0.00,0.00", "Fees,10,11", "Grants,0.00,0.00", "Total Income,10,11")
    check(table, "What was it in 2025?", "Income", 11)
    check(table, "What was it in 2025?", "Grants", 0)


@pytest.mark.parametrize(
    ("lines", "name", "address"),
    [
        (["Income before provision for,", "income taxes,50"], "Income before provision for income taxes", "B4"),
        (["Income before provision,50", "for income taxes,"], "Income before provision for income taxes", "B3"),
        (["Plant and,", "Equipment,50"], "Plant and Equipment", "B4"),
    ],
)
def test_a_wrapped_name_is_one_name(read, lines, name, address):
    table = read(",2024", "Revenue,90", *lines, "Net income,40")
    assert table.rows[1:] == (("Revenue", "90"), (name, "50"), ("Net income", "40"))
    assert address_of(table, (2, 1)) == address


def test_rows_in_lower_case_under_a_heading_are_no_wrapped_name(read):
    table = read(",2024", "Attributable to,", "owners,50", "minorities,4")
    assert [row[0] for row in table.rows[2:]] == ["owners", "minorities"]


@pytest.mark.parametrize(
    "rows",
    [
        ["East,31", "Ash,10", "Elm,21", "West,132", "Oak,47", "Fir,85"],
        ["Ash,10", "Elm,21", "East,31", "Oak,47", "Fir,85", "West,132"],
    ],
)
def test_subtotals_with_plain_names_are_not_counted_twice(read, rows):
    check(read("Row Labels,Sales", *rows), ALL, "sum of Sales", "is the sum of the rows beside it")


@pytest.mark.parametrize(
    "terms",
    [
        ['Loan amount,"60,000.00"', "Annual rate,7.20%", "Term (months),24", ""],
        ["Account:,12345678,Sort code:,123456", "Opening balance:,100.00"],
    ],
)
def test_terms_above_the_header_change_nothing(read, terms):
    plain, table = read(*ledger()), read(*terms, *ledger())
    assert table.rows == plain.rows
    assert list(facts_of(table)) == list(facts_of(plain))
    assert address_of(table, (1, 2)) == f"C{len(terms) + 2}"
    check(table, MAY, "Amount", 78)


def test_metadata_between_a_series_title_and_its_figures_are_notes(read):
    table = read("Title,Vacancies", "CDID,ZQ7V", "Release date,18-02-2025", "Notes,", "2023,3.2", "2024,2.7")
    assert table.rows == (("Title", "Vacancies"), ("2023", "3.2"), ("2024", "2.7"))
    assert address_of(table, (1, 1)) == "B5"


def test_the_index_that_pandas_writes_changes_nothing(read):
    header, *rows = ledger("Marlow Stores")
    table = read(f",{header}", *(f"{number},{row}" for number, row in enumerate(rows)))
    check(table, MAY, "sum of Amount", 78)
    check(table, "What was it for Ash?", "sum of Amount", 57)


def test_a_groups_total_does_not_stand_for_other_groups(read):
    table = read("Region,Product,Sales,Units", "North,Ash,13,1", "North,Elm,21,2", "North,Total,34,3", "South,Ash,47,4")
    check(table, ALL, "Total Sales", "would be left out")
    check(table, ALL, "sum of Sales", 81)


def test_a_row_with_a_blank_key_that_sums_up_its_group_is_not_counted_twice(read):
    rows = ["UK,,34,3", "UK,North,13,1", "UK,South,21,2", "FR,,52,5", "FR,East,47,4", "FR,West,5,1"]
    check(read("Country,Region,Sales,Units", *rows), "What was it for UK?", "Sales", "the sum of the others")


def test_an_accounts_name_does_not_make_its_entries_balances(read):
    table = read("Date,Account,Amount", "2024-05-01,Cash,100", "2024-05-09,Cash,47", "2024-05-19,Sales,21")
    check(table, MAY, "Cash", "would be left out")
    check(table, MAY, "sum of Cash", 147)


def test_dates_with_times_show_their_order(read):
    table = read(
        "Date,Payee,Amount", "02/05/2024 9:15 AM,Ash,13", "23/05/2024 9:00 AM,Elm,21", "05/06/2024 1:00 PM,Oak,47"
    )
    check(table, MAY, "sum of Amount", 34)


def test_each_level_of_an_accounts_path_is_a_label(read):
    rows = ["expenses:food:dining,12,13", "expenses:food:shops,20,21", "expenses:rent,40,47", "income:pay,-90,-99"]
    table = read("account,2023,2024", *rows, "total,-18,-18")
    check(table, "What was it in 2024?", "sum of expenses", 81)
    check(table, "What was it in 2024?", "sum of food", 34)


def test_a_subtotal_is_not_the_total_of_the_rows_below_it(read):
    table = read("Item,Qty,Amount", "Desk,2,200", "Lamp,3,45", "Subtotal,5,245", "Delivery,1,30")
    check(table, "What is the total amount?", None, "would be left out")
