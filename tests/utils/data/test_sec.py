"""Company facts to tables, on invented files."""

import json
from datetime import date, timedelta

import pytest

from nrpd_utils.core.errors import DataError
from nrpd_utils.core.files import write_bytes, write_json
from nrpd_utils.data.sec.facts import read_facts, read_statements
from nrpd_utils.data.sec.ingest import ingest, input_files
from nrpd_utils.data.sec.line_items import BY_NAME, LINE_ITEMS
from nrpd_utils.data.sec.tables import period_name, statement_frame
from nrpd_utils.data.sec.wide import YAHOO_NAMES

CONTRACTS = "RevenueFromContractWithCustomerExcludingAssessedTax"
SHARES, EPS = "WeightedAverageNumberOfDilutedSharesOutstanding", "EarningsPerShareDiluted"
UNITS = {SHARES: "shares", EPS: "USD/shares"}


def filing(year, form="10-K", **tags):
    """(tag, unit, fact) for calendar years, `year` first. The `fy` and `fp` are wrong on purpose."""
    shared = {"accn": f"{form}-{year}", "form": form, "filed": f"{year + 1}-03-01", "fy": 0, "fp": None}
    return [
        (tag, UNITS.get(tag, "USD"), {"start": f"{year - age}-01-01", "end": f"{year - age}-12-31", "val": v, **shared})
        for tag, values in tags.items()
        for age, v in enumerate(values)
        if v is not None
    ]


def write(folder, facts, cik=7, name="CIK0000000007.json"):
    concepts = {}
    for tag, unit, fact in facts:
        concepts.setdefault(tag, {"label": None, "units": {}})["units"].setdefault(unit, []).append(fact)
    path = folder / "sec" / "companyfacts" / name
    write_json(path, {"cik": cik, "entityName": "Invented Seven", "facts": {"us-gaap": concepts}})
    return path


def values(path, item):
    frame = read_statements(path)
    return list(frame[frame["item"] == item].sort_values("end", ascending=False)["value"])


PLAIN = filing(2020, Revenues=[30, 20, 10], NetIncomeLoss=[3, 2, 1])


def test_item_names_are_unique_and_the_wide_layout_uses_them():
    assert len(BY_NAME) == len(LINE_ITEMS)
    assert YAHOO_NAMES.keys() <= BY_NAME.keys()


@pytest.mark.parametrize(
    ("tags", "item", "expected"),
    [
        ({"Revenues": [5, 4], CONTRACTS: [90, 80]}, "revenue", [90, 80]),
        ({"Revenues": [90, 80], CONTRACTS: [5, 4, 3]}, "revenue", [90, 80]),
        ({"Revenues": [90, 80], CONTRACTS: [None, 80, 70]}, "revenue", [90, 80, 70]),
        ({"Revenues": [90, 80], CONTRACTS: [70, 105, 60]}, "revenue", [90, 80]),
        ({"SalesRevenueNet": [90, 80], "SalesRevenueGoodsNet": [85, 85, 70]}, "revenue", [90, 80]),
        ({"Revenues": [90, 80], "PremiumsEarnedNet": [60, 85]}, "revenue", [90, 80]),
        ({"CostOfRevenue": [50, 40], "CostOfGoodsSold": [45, 46, 30]}, "cost of revenue", [50, 40]),
        ({"InterestExpense": [9, 8], "InterestExpenseDebt": [5, 4, 3]}, "interest expense", [9, 8]),
        ({"InterestExpense": [5], "InterestExpenseDebt": [5, 4, 3]}, "interest expense", [5, 4, 3]),
        ({CONTRACTS: [5, 4], "OperatingLeaseLeaseIncome": [90, 80]}, "revenue", []),
        ({"SalesRevenueGoodsNet": [9, 8], "SalesRevenueServicesNet": [5, 4]}, "revenue", []),
        ({"SalesRevenueGoodsNet": [9, 8]}, "revenue", [9, 8]),
        ({"NetIncomeLoss": [8, 7], "ProfitLoss": [9, 8]}, "net income", [8, 7]),
        ({"ProfitLoss": [9, 8]}, "net income", [9, 8]),
        ({"ProfitLoss": [9, 8], "NetIncomeLossAttributableToNoncontrollingInterest": [1, 1]}, "net income", []),
    ],
)
def test_a_part_is_never_taken_for_the_whole(tmp_path, tags, item, expected):
    assert values(write(tmp_path, filing(2020, **tags)), item) == expected


@pytest.mark.parametrize(
    "tags",
    [
        {"Revenues": [90, 8, 70], CONTRACTS: [85, 80, 65]},
        {"Revenues": [90, 75, 70], "SalesRevenueNet": [85, 80, 65]},
        {"Revenues": [90, 8, 70], "PremiumsEarnedNet": [30, 30, 30]},
    ],
)
def test_one_period_that_falls_short_is_dropped_and_not_replaced(tmp_path, tags):
    path = write(tmp_path, filing(2020, **tags))
    assert values(path, "revenue") == [90, 70]
    assert read_facts(path).dropped == {"revenue below a larger figure in the same filing": 1}


@pytest.mark.parametrize(
    ("income", "per_share", "shares", "faulty"),
    [
        (2e6, 2.0, 1.0, "diluted shares"),
        (2e6, 2.0, 1e9, "diluted shares"),
        (2e6, 2e3, 1e6, "diluted earnings per share"),
        (2.0, 2.0, 1e6, "net income"),
        (2e6, 0.1, 1e6, None),
        (2e3, 0.0, 1e6, None),
    ],
)
def test_only_the_value_on_the_wrong_scale_is_dropped(tmp_path, income, per_share, shares, faulty):
    path = write(tmp_path, filing(2020, NetIncomeLoss=[income, 3e6], **{EPS: [per_share, 3.0], SHARES: [shares, 1e6]}))
    assert read_facts(path).dropped == ({f"{faulty} on the wrong scale": 1} if faulty else {})
    for item in ("net income", "diluted earnings per share", "diluted shares"):
        assert len(values(path, item)) == (1 if item == faulty else 2)


def history(tag, usual, factors):
    """Three-year 10-Ks for 2014 to 2020, with a steady item that some filings multiply by a factor."""
    return [
        fact
        for year in range(2014, 2021)
        for fact in filing(year, **{tag: [usual * (year - age - 2000) / 17 * factors.get(year, 1) for age in range(3)]})
    ]


def filings_with(path, item):
    """How many values of an item each year's 10-K has kept."""
    return read_statements(path).query("item == @item")["accession"].str[-4:].astype(int).value_counts().to_dict()


@pytest.mark.parametrize(
    ("tag", "item", "usual", "factors"),
    [
        pytest.param("Revenues", "revenue", 3e8, {2017: 1e-3}, id="thousands"),
        pytest.param("InterestPaid", "interest paid", 3e8, {2017: 1e6}, id="too large"),
        pytest.param("NetIncomeLoss", "net income", -3e8, {2017: 1e-6}, id="a loss"),
        pytest.param("Revenues", "revenue", 3e8, {2020: 1e-3}, id="a year that nobody repeats"),
        pytest.param("Revenues", "revenue", 3e8, {2019: 1e-3, 2020: 1e-3}, id="outvoted by a copied error"),
        pytest.param("Revenues", "revenue", 3e8, {2017: 1.04e-3}, id="restated as well"),
        pytest.param(SHARES, "diluted shares", 3e8, {2017: 1e-3}, id="shares"),
        pytest.param(EPS, "diluted earnings per share", 2, {2017: 100}, id="cents"),
        pytest.param(EPS, "diluted earnings per share", 2, {2017: 2.5e5}, id="no power of ten"),
    ],
)
def test_other_filings_reveal_a_scale_error(tmp_path, tag, item, usual, factors):
    path = write(tmp_path, history(tag, usual, factors))
    assert filings_with(path, item) == {year: 3 for year in range(2014, 2021) if year not in factors}
    assert read_facts(path).dropped == {f"{item} on the wrong scale": 3 * len(factors)}


@pytest.mark.parametrize("factor", [0.5, 0.1, 0.01, -1, 0, 1 / 400])
def test_a_restatement_is_no_scale_error(tmp_path, factor):
    assert not read_facts(write(tmp_path, history("Revenues", 3e8, {2020: factor}))).dropped


@pytest.mark.parametrize("ratio", [4, 50, 100, 1 / 100, 1 / 1000])
def test_a_split_is_no_scale_error(tmp_path, ratio):
    facts = history(SHARES, 3e8, {2020: ratio}) + history(EPS, 2, {2020: 1 / ratio})
    assert not read_facts(write(tmp_path, facts)).dropped


def test_two_filings_that_nothing_tells_apart_both_lose_the_value(tmp_path):
    path = write(tmp_path, filing(2020, Revenues=[5e3]) + filing(2020, "10-K/A", Revenues=[5e6]))
    assert (values(path, "revenue"), read_facts(path).dropped.total()) == ([], 2)


def test_a_filing_in_thousands_loses_even_the_rows_that_nobody_repeats(tmp_path):
    tags = ("Revenues", "GrossProfit", "OperatingExpenses", "OperatingIncomeLoss", "InterestExpense")
    facts = [fact for tag in tags for fact in history(tag, 3e8, {2017: 1e-3})]
    path = write(tmp_path, facts + filing(2017, RestructuringCharges=[900, 800], **{EPS: [2, 1]}))
    assert list(read_statements(path).query("accession == '10-K-2017'")["value"]) == [1, 2]


@pytest.mark.parametrize(("count", "kept"), [(381, []), (3.81e11, []), (3.81e8, [3.81e8]), (9e7, [9e7])])
def test_shares_outstanding_are_checked_against_average_shares(tmp_path, count, kept):
    [(tag, _, fact)] = filing(2020, CommonStockSharesOutstanding=[count])
    path = write(tmp_path, [*filing(2020, **{SHARES: [3.9e8]}), (tag, "shares", fact | {"start": None})])
    assert values(path, "shares outstanding") == kept


def test_other_forms_and_units_are_ignored(tmp_path):
    others = [fact for form in ("8-K", "20-F") for fact in filing(2021, form, Revenues=[99])]
    others += [(tag, "EUR", fact) for tag, _, fact in filing(2020, Revenues=[99], **{EPS: [99]})]
    path = write(tmp_path, others + PLAIN + filing(2020, **{EPS: [1.5]}), cik="0000000007")
    assert (values(path, "revenue"), values(path, "diluted earnings per share")) == ([30, 20, 10], [1.5])
    assert read_facts(path).cik == 7


@pytest.mark.parametrize("fault", [{"val": None}, {"val": "9"}, {"end": "2017-13-31"}, {"start": "2019-01-01"}])
def test_a_faulty_fact_is_counted_and_the_rest_kept(tmp_path, fault):
    [(tag, unit, fact)] = filing(2020, Revenues=[None, None, None, 9])
    path = write(tmp_path, [*PLAIN, (tag, unit, fact | fault)])
    assert (values(path, "revenue"), read_facts(path).dropped.total()) == ([30, 20, 10], 1)


def test_sparse_columns_go_and_gaps_stay_empty(tmp_path):
    write(tmp_path, filing(2020, Revenues=[4, 3, 2, 1], GrossProfit=[3, None, 1], NetIncomeLoss=[0, 2, 1]))
    row = ingest(tmp_path)[0].iloc[0]
    assert row["ends"] == ["2020-12-31", "2019-12-31", "2018-12-31"]
    assert row["labels"] == row["items"] == ["revenue", "gross profit", "net income"]
    assert statement_frame(row).fillna(-1).to_numpy().tolist() == [[4, 3, 2], [3, -1, 1], [0, 2, 1]]


def three_10ks(newest_factors):
    """Each tag's value is the year's last digit, times a factor in the newest filing."""
    return [
        fact
        for year in (2015, 2016, 2017)
        for tag, factor in newest_factors.items()
        for fact in filing(year, **{tag: [(year % 10 - age) * (factor if year == 2017 else 1) for age in range(3)]})
    ]


def test_joining_drops_the_row_that_a_split_changed(tmp_path):
    write(tmp_path, three_10ks({"Revenues": 1, "GrossProfit": 1, "NetIncomeLoss": 1, EPS: 0.25}))
    [joined] = ingest(tmp_path)[0].query("source == 'joined'").itertuples()
    assert (joined.accession, joined.items) == ("10-K-2017", ["revenue", "gross profit", "net income"])
    assert joined.values[0] == [7, 6, 5, 4, 3]


def test_a_restated_statement_is_not_joined(tmp_path):
    write(tmp_path, three_10ks({"Revenues": 2, "GrossProfit": 2, "NetIncomeLoss": 1, "InterestExpense": 1}))
    assert set(ingest(tmp_path)[0]["source"]) == {"filing"}


@pytest.mark.parametrize(
    ("start", "end", "name"),
    [
        ("", "2023-12-31", "december 31 2023"),
        ("2023-04-01", "2023-06-30", "three months ended june 30 2023"),
        ("2023-01-01", "2023-06-30", "six months ended june 30 2023"),
        ("2023-03-01", "2024-02-29", "year ended february 29 2024"),
        ("2022-09-25", "2023-09-30", "53 weeks ended september 30 2023"),
        ("2023-03-31", "2023-06-30", "92 days ended june 30 2023"),
    ],
)
def test_period_names(start, end, name):
    assert period_name(start, end) == name


def test_no_two_periods_share_a_name():
    ends = [date(2023, 12, 25) + timedelta(day) for day in range(14)]
    names = [period_name(str(end - timedelta(length)), str(end)) for end in ends for length in range(800)]
    assert len(set(names)) == len(names)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "not valid JSON"),
        (b"\x1f\x8b\x08\x00", "cannot be read"),
        (b"[]", "not laid out like"),
        (b'{"cik": 8, "facts": {"us-gaap": {"Assets": {"units": {"USD": [1]}}}}}', "not laid out like"),
        (b'{"cik": 8, "facts": {}}', "no 10-K or 10-Q"),
    ],
)
def test_a_damaged_file_is_named_and_skipped(tmp_path, content, reason):
    write_bytes(tmp_path / "sec/companyfacts/CIK0000000008.json", content)
    with pytest.raises(DataError, match=f"NRPD_DATA.*{reason}"):
        ingest(tmp_path)
    write(tmp_path, PLAIN)
    tables, report = ingest(tmp_path)
    [skipped] = report["skipped_files"]
    assert (len(tables), skipped["file"]) == (1, "sec/companyfacts/CIK0000000008.json")
    assert reason in skipped["reason"]
    assert tmp_path.name not in json.dumps(report)


def test_no_data_folder(tmp_path):
    with pytest.raises(DataError, match=r"no usable 10-K.*sec_user_agent"):
        ingest(tmp_path / "absent")


def test_a_second_copy_and_hidden_files_add_nothing(tmp_path):
    paths = [write(tmp_path, PLAIN), write(tmp_path, PLAIN, name="CIK0000000007.json.gz")]
    write(tmp_path, PLAIN, cik=8, name="._CIK0000000008.json")
    tables, report = ingest(tmp_path)
    assert (len(tables), input_files(tmp_path)) == (1, paths)
    assert "already read" in report["skipped_files"][0]["reason"]
    assert any("price tables are left out" in note for note in report["notes"])


def test_tickers_and_sectors_come_from_the_first_list_that_has_them(tmp_path):
    for cik in (7, 8, 9):
        write(tmp_path, PLAIN, cik=cik, name=f"{cik}.json")
    members = "Symbol,GICS\xa0Sector,CIK\nZZ.B,Energy,7\nZZ.A,Energy,7\n"
    write_bytes(tmp_path / "sec/sp500_constituents.csv", members.encode("cp1252"))
    tickers = {str(cik): {"cik_str": cik, "ticker": "ZZY", "title": "Invented"} for cik in (7, 8)}
    write_json(tmp_path / "sec/company_tickers.json", tickers)
    found = ingest(tmp_path)[0][["ticker", "sector"]].to_numpy().tolist()
    assert found == [["ZZ-B", "Energy"], ["ZZY", "Unknown"], ["", "Unknown"]]


def test_a_reorganised_companys_old_cik_has_its_sector_and_ends_its_wide_statements(tmp_path):
    write(tmp_path, PLAIN)
    write_bytes(tmp_path / "sec/sp500_constituents.csv", b"Symbol,GICS Sector,CIK\nZZY,Energy,99\n")
    write_json(tmp_path / "sec/company_tickers.json", {"0": {"cik_str": 7, "ticker": "ZZY", "title": "Invented"}})
    wide = b"name,12/31/2019,12/31/2018,12/31/2017,12/31/2016\nTotalRevenue,20,10,9,8\nNetIncome,2,1,1,1\n"
    write_bytes(tmp_path / "statements/ZZY_annual_financials.csv", wide)
    tables, report = ingest(tmp_path)
    assert set(tables["sector"]) == {"Energy"}
    assert list(tables.query("source == 'wide'")["ends"]) == [["2017-12-31", "2016-12-31"]]
    assert not any("No statements" in note for note in report["notes"])
