"""Known traps in real company facts, one company at a time. Amounts are in millions unless they are per share."""

import shutil
from functools import cache

import pytest

from nrpd_utils.core.files import read_json
from nrpd_utils.data.sec.companies import read_listings
from nrpd_utils.data.sec.facts import read_facts, read_statements
from nrpd_utils.data.sec.ingest import ingest
from nrpd_utils.data.sec.tables import filing_tables, joined_tables, statement_frame

APPLE, AMAZON, BERKSHIRE, COSTCO, ESSEX, JOHNSON = 320193, 1018724, 1067983, 909832, 920522, 200406
JPMORGAN, L3HARRIS, MCDONALDS, SYNCHRONY, WALMART, NEARLY_EMPTY = 19617, 202058, 63908, 1601712, 104169, 2041610
ATMOS, BROWN, FACTSET, NORWEGIAN, REGENERON, VISTRA = 731802, 79282, 1013237, 1513761, 872589, 1692819
cached_statements = cache(read_statements)


@cache
def cached_tables(path):
    tables = [table for filing in read_facts(path).filings for table in filing_tables(filing)]
    return [*tables, *joined_tables(tables)]


@pytest.fixture
def file_of(real_data):
    def find(cik):
        path = real_data / "sec" / "companyfacts" / f"CIK{cik:010d}.json.gz"
        return path if path.exists() else pytest.skip(f"NRPD_DATA has no {path.name}")

    return find


@pytest.fixture
def frames(file_of):
    def select(cik, kind, frequency, source="filing"):
        wanted = (kind, frequency, source)
        tables = cached_tables(file_of(cik))
        return [statement_frame(t.record()) for t in tables if (t.kind, t.frequency, t.source) == wanted]

    return select


def newest(frames, column):
    return next(frame for frame in frames if frame.columns[0] == column)


@pytest.mark.parametrize(
    ("cik", "item", "start", "end", "millions"),
    [
        pytest.param(APPLE, "revenue", "2020-09-27", "2021-09-25", {365_817}, id="three fiscal-year labels"),
        pytest.param(APPLE, "revenue", "2018-07-01", "2018-09-29", {62_900}, id="a quarter in a 10-K"),
        pytest.param(AMAZON, "net income", "2022-07-01", "2023-06-30", {13_072}, id="a year in a 10-Q"),
        pytest.param(APPLE, "operating cash flow", "2022-09-25", "2022-12-31", {34_005}, id="year to date 1"),
        pytest.param(APPLE, "operating cash flow", "2022-09-25", "2023-04-01", {62_565}, id="year to date 2"),
        pytest.param(APPLE, "operating cash flow", "2022-09-25", "2023-07-01", {88_945}, id="year to date 3"),
        pytest.param(APPLE, "operating cash flow", "2022-09-25", "2023-09-30", {110_543}, id="year to date 4"),
        pytest.param(APPLE, "operating cash flow", "2023-01-01", "2023-04-01", set(), id="no derived quarter"),
        pytest.param(L3HARRIS, "net income", "2019-06-29", "2020-01-03", {822}, id="a stub period"),
        pytest.param(APPLE, "net income", "2008-09-28", "2009-09-26", {5_704, 8_235}, id="a restatement"),
        pytest.param(JOHNSON, "revenue", "2023-07-03", "2023-10-01", {21_351}, id="no subtraction across filings"),
        pytest.param(MCDONALDS, "diluted shares", "2022-01-01", "2022-12-31", {741.3}, id="a scale error"),
        pytest.param(FACTSET, "revenue", "2017-09-01", "2017-11-30", {329.141}, id="thousands, without EPS"),
        pytest.param(ATMOS, "net income", "2010-10-01", "2010-12-31", {73.997}, id="a filing in thousands"),
        pytest.param(ATMOS, "operating cash flow", "2010-10-01", "2010-12-31", {45.824}, id="its cash flow"),
        pytest.param(ATMOS, "gross profit", "2010-10-01", "2010-12-31", {364.724, 357.582}, id="its restated rows"),
        pytest.param(ATMOS, "total assets", "", "2010-12-31", set(), id="its rows that nobody repeats"),
        pytest.param(ATMOS, "current portion of long-term debt", "", "2010-09-30", {360.131}, id="its erratic row"),
        pytest.param(REGENERON, "shares outstanding", "", "2011-12-31", {90.692071}, id="two filings against two"),
        pytest.param(BROWN, "basic earnings per share", "2018-01-01", "2018-03-31", {0.33 / 1e6}, id="a hundredth"),
        pytest.param(NORWEGIAN, "interest paid", "2021-01-01", "2021-12-31", {2_100}, id="the first filing is wrong"),
        pytest.param(VISTRA, "revenue", "2020-01-01", "2020-12-31", {11_443}, id="hedges make a part the larger"),
        pytest.param(ESSEX, "revenue", "2023-01-01", "2023-12-31", {1_669.395}, id="contracts are a sliver"),
        pytest.param(BERKSHIRE, "revenue", "2023-01-01", "2023-12-31", {364_482}, id="contracts are a part"),
        pytest.param(JPMORGAN, "revenue", "2023-01-01", "2023-12-31", {158_104}, id="a bank's revenue"),
        pytest.param(SYNCHRONY, "revenue", "2023-01-01", "2023-12-31", set(), id="no revenue tag"),
        pytest.param(SYNCHRONY, "net interest income", "2023-01-01", "2023-12-31", {16_999}, id="a lender's top line"),
        pytest.param(WALMART, "net income", "2023-02-01", "2024-01-31", {15_511}, id="the parent's share"),
        pytest.param(
            WALMART, "net income including noncontrolling interests", "2023-02-01", "2024-01-31", {16_270}, id="group"
        ),
    ],
)
def test_values_as_filed(file_of, cik, item, start, end, millions):
    frame = cached_statements(file_of(cik))
    assert not frame.duplicated(["accession", "statement", "item", "start", "end"]).any()
    found = frame[(frame["item"] == item) & (frame["start"] == start) & (frame["end"] == end)]
    assert set(found["value"] / 1e6) == millions


def test_two_years_that_end_in_2023(frames):
    table = newest(frames(JOHNSON, "income", "annual"), "52 weeks ended december 31 2023")
    assert list(table.columns[1:]) == ["52 weeks ended january 1 2023", "52 weeks ended january 2 2022"]


def test_a_year_of_53_weeks_and_a_half_year(frames):
    assert newest(frames(APPLE, "income", "annual"), "53 weeks ended september 30 2023").shape[1] == 3
    half = newest(frames(APPLE, "cash_flow", "quarterly"), "27 weeks ended april 1 2023")
    assert half.loc["operating cash flow"].iloc[0] == 62_565e6


def test_uneven_quarters(frames):
    lengths = {name.split(" ended")[0] for table in frames(COSTCO, "income", "quarterly") for name in table.columns}
    assert {"12 weeks", "16 weeks", "17 weeks"} <= lengths


def test_a_10ks_quarters_stay_out_of_its_annual_table(frames):
    assert newest(frames(APPLE, "income", "annual"), "52 weeks ended september 29 2018").shape[1] == 3
    quarters = newest(frames(APPLE, "income", "quarterly"), "13 weeks ended september 29 2018")
    assert quarters.loc["revenue"].iloc[0] == 62_900e6


def test_a_stub_is_named_by_its_length(frames):
    table = newest(frames(L3HARRIS, "income", "annual"), "27 weeks ended january 3 2020")
    assert table.loc["net income"].iloc[0] == 822e6


def test_no_table_straddles_a_split(frames):
    tables = frames(APPLE, "income", "annual") + frames(APPLE, "income", "annual", "joined")
    item, years = "diluted earnings per share", ["53 weeks ended september 30 2017", "52 weeks ended september 29 2018"]
    pairs = {tuple(table.loc[item, years]) for table in tables if item in table.index and set(years) <= set(table)}
    assert pairs == {(9.21, 11.91)}
    assert newest(tables, "52 weeks ended september 26 2020").loc[item, years[1]] == 2.98


def test_revenue_is_one_row_across_three_tags(frames):
    table = newest(frames(APPLE, "income", "annual", "joined"), "52 weeks ended september 28 2019")
    assert list(table.loc["revenue"] / 1e6) == [260_174, 265_595, 229_234, 215_639, 233_715]


def test_a_scale_error_costs_only_the_faulty_value(file_of, frames):
    assert read_facts(file_of(MCDONALDS)).dropped["diluted shares on the wrong scale"] > 0
    table = newest(frames(MCDONALDS, "income", "annual"), "year ended december 31 2023")
    assert "diluted shares" not in table.index
    assert table.loc["diluted earnings per share", "year ended december 31 2022"] == 8.33


@pytest.mark.parametrize(("cik", "item"), [(JPMORGAN, "current assets"), (WALMART, "total liabilities")])
def test_what_is_not_reported_has_no_row(frames, cik, item):
    table = frames(cik, "balance", "annual")[-1]
    assert "total assets" in table.index and item not in table.index


def test_balance_sheets_lose_their_mostly_empty_columns(frames):
    assert newest(frames(APPLE, "balance", "annual"), "september 30 2023").shape[1] == 2


def test_the_list_of_members(real_data):
    listings = read_listings(real_data / "sec" / "sp500_constituents.csv")
    assert (len(listings), len({listing.cik for listing in listings})) == (503, 500)
    assert [listing.ticker for listing in listings if listing.cik == BERKSHIRE] == ["BRK-B"]


def test_a_nearly_empty_file(file_of, tmp_path):
    (tmp_path / "sec/companyfacts").mkdir(parents=True)
    shutil.copy(file_of(NEARLY_EMPTY), tmp_path / "sec/companyfacts")
    tables, _ = ingest(tmp_path)
    assert set(tables["cik"]) == {int(read_json(file_of(NEARLY_EMPTY))["cik"])}
