"""Price files and wide statements, alone and beside filings."""

from datetime import date

import pytest

from nrpd_utils.core.errors import DataError
from nrpd_utils.core.files import write_bytes
from nrpd_utils.data.sample_filings import write_sample_filings
from nrpd_utils.data.sec.ingest import ingest
from nrpd_utils.data.sec.prices import price_tables, read_prices
from nrpd_utils.data.sec.tables import statement_frame
from nrpd_utils.data.sec.wide import read_wide, wide_tables

LONG = "ticker,date,close\nZZ.B,2020-01-31,1210.5\nZZ.B,2020-02-03,12.25\n"
WIDE = (
    "name,ttm,09/30/2003,09/30/2002,09/30/2001\n"
    'OperatingCashFlow,"9,000","4,000","3,000","-2,500"\n'
    "\tStockBasedCompensation,9,12.5,,14\n"
    "\t\tSomethingElse,1,2,3,4\n"
    'CapitalExpenditure,-9,"-1,200",-900,-800\n'
)


def write(path, text, encoding="utf-8"):
    write_bytes(path, text.encode(encoding))
    return path


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("all.csv.gz", LONG),
        ("ZZ-B.csv", "Date,Close,Adj Close\n2020-01-30,null,null\n2020-01-31,1210.5,9\n2020-02-03,12.25,9"),
        ("zz-b_us_d.csv", "Date,Close\n2020-01-31 00:00:00-05:00,1210.5\n2020-02-03 00:00:00-05:00,12.25"),
        ("stooq.txt", "<TICKER>,<DATE>,<CLOSE>\nZZ-B.US,20200131,1210.5\nZZ-B.US,20200203,12.25"),
        ("nasdaq_ZZ.B.csv", 'Date, Close/Last\r\n02/03/2020, $12.25\r\n01/31/2020, "$1,210.50"\r\n'),
        ("zz.b.csv", "My prices\n\nDate;Close\n31.01.2020;1.210,5\n;\n03.02.2020;12,25\n"),
        ("x.tsv", "Symbol\tDate\tClose\nzz-b.\tJan 31, 2020\t1210.5\n\uff3aZ-B\t3-Feb-2020\t12.25\n"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_layout_gives_the_same_closes(tmp_path, name, text, encoding):
    closes = read_prices(write(tmp_path / name, text, encoding))
    assert closes == {"ZZ-B": {date(2020, 1, 31): 1210.5, date(2020, 2, 3): 12.25}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        ("ticker,date,close\n", "no prices"),
        ("date,close\n2020-01-31,5", "no single ticker"),
        ("ticker,date,close,close\nZZ,2020-01-31,5,6", "several close columns"),
        ("ticker,date,close\nZZ,01/02/2020,5", "day or the month"),
        ("ticker;date;close\nZZ;2020-01-31;1.234", "decimal mark"),
        (LONG + "ZZ,2020-02-30,5", "'2020-02-30' where a date"),
        (LONG + "ZZ,2020-02-04,inf", "'inf' where a number"),
        (LONG + "<b>ZZ,2020-02-04,5", "where the ticker"),
        (LONG + "ZZ,2020-02-04,1,234.5", "line 4, has more cells"),
        (LONG + "ZZ-B,2020-02-03,13", "two different closes"),
    ],
)
def test_a_doubtful_price_file_is_refused(tmp_path, text, message):
    with pytest.raises(DataError, match=message):
        read_prices(write(tmp_path / "HistoricalData_1.csv", text))


def test_only_whole_periods_become_columns():
    closes = {date(2020, month, 28): float(month) for month in range(2, 13)} | {date(2021, 1, 28): 99.0}
    [table] = price_tables(closes)
    frame = statement_frame(table.record())
    assert list(frame.columns) == ["december 31 2020", "september 30 2020", "june 30 2020"]
    assert dict(frame.iloc[:, 0]) == {"closing price": 12, "high price": 12, "low price": 10, "average price": 11}


def test_a_wide_statement_takes_the_signs_and_names_of_a_filing(tmp_path):
    ticker, whole = read_wide(write(tmp_path / "ZZ.B_annual_cash-flow.csv", WIDE))
    frame = statement_frame(whole.record()).fillna(0)
    assert (ticker, whole.kind, whole.frequency) == ("ZZ-B", "cash_flow", "annual")
    assert list(frame.columns) == [f"year ended september 30 {year}" for year in (2003, 2002, 2001)]
    assert frame.T.to_dict("list") == {
        "stock-based compensation": [12.5, 0, 14],
        "operating cash flow": [4000, 3000, -2500],
        "capital expenditures": [1200, 900, 800],
    }


def test_wide_periods_stop_where_filings_start(tmp_path):
    _, whole = read_wide(write(tmp_path / "ZZ.csv", WIDE))
    [table] = wide_tables(whole, first_filed_end="2003-10-04")
    assert [end for _, end in table.periods] == ["2002-09-30", "2001-09-30"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (WIDE.splitlines()[0], "no rows"),
        (WIDE.replace("2002", "2003"), "two columns for one date"),
        (WIDE + "OperatingCashFlow,1,2,3,4", "two different rows"),
        (WIDE.replace("09/30/2002", "06/30/2003").replace("09/30/2001", "03/31/2003"), "as its name says"),
    ],
)
def test_a_doubtful_wide_file_is_refused(tmp_path, text, message):
    with pytest.raises(DataError, match=message):
        read_wide(write(tmp_path / "ZZ_annual.csv", text))


def test_extra_files_add_tables_and_change_no_others(tmp_path):
    write_sample_filings(tmp_path, companies=1)
    before, _ = ingest(tmp_path)
    write(tmp_path / "statements/ZZAAA_annual_cash-flow.csv.gz", WIDE)
    write(tmp_path / "prices/short.csv", LONG)
    closes = (tmp_path / "prices/month_end_close.csv").read_text()
    write(tmp_path / "prices/vendor/copy.csv.gz", closes + closes.replace("ZZAAA", "ZZNEW"))
    after, report = ingest(tmp_path)
    assert list(after.query("source == 'wide'")["company"]) == [before["company"][0]]
    assert set(after.query("ticker == 'ZZNEW'")["cik"]) == {0}
    assert after.query("source != 'wide' and ticker == 'ZZAAA'").to_json(orient="records") == before.to_json(
        orient="records"
    )
    assert all((table.statement == "prices") == ("closing price" in table.items) for table in after.itertuples())
    assert [skipped["file"] for skipped in report["skipped_files"]] == ["prices/short.csv"]


def real_file(real_data, name):
    return real_data / name if (real_data / name).exists() else pytest.skip(f"NRPD_DATA has no {name}")


@pytest.mark.parametrize(
    ("name", "close"), [("nasdaq_AAPL.csv.gz", 273.36), ("yahoo_AAPL.csv.gz", 68.34), ("stooq_aapl.us.txt.gz", 66)]
)
def test_real_exports_are_adjusted_differently(real_data, name, close):
    closes = read_prices(real_file(real_data, f"prices/layouts/{name}"))
    assert closes["AAPL"][date(2020, 2, 28)] == pytest.approx(close, rel=0.01)


def test_real_wide_statements_reach_1985(real_data):
    _, whole = read_wide(real_file(real_data, "statements/AAPL_annual_financials.csv.gz"))
    revenue = statement_frame(whole.record()).loc["revenue"]
    assert (revenue.iloc[0], revenue["year ended september 30 1985"]) == (274_515e6, 1_918.3e6)
    with pytest.raises(DataError, match="no rows"):
        read_wide(real_file(real_data, "statements/F_annual_balance-sheet.csv.gz"))
