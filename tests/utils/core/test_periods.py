import pytest

from nrpd_utils.core.periods import PrintedDate, mentions, period_of

SPELLINGS = {
    PrintedDate(2023): "2023|FY23|FY 2023|fy'23|FY2022/23|2022-23|2023A|fiscal 2023|'23|2023 (a)|2022/2023",
    PrintedDate(
        2023, quarter=1
    ): "Q1 2023|Q1'23|Q1-23|1Q23|2023 Q1|2023-Q1|2023Q1|Q1 FY23|first quarter of 2023|2023 net Q1",
    PrintedDate(2023, half=2): "H2 2023|2H23|second half of 2023",
    PrintedDate(2023, 3): "Mar-23|March 2023|2023-03|03/2023|03.2023|3/23|Mar. 2023|2023 Mar",
    PrintedDate(2023, 12, 31): "2023-12-31|2023-12-31 00:00:00|12/31/2023|31/12/23|31.12.2023|31 Dec 2023|31-Dec-23"
    "|Dec. 31, 2023|december 312023|December 31st, 2023|20231231",
    PrintedDate(month=9): "Sept|September",
}


@pytest.mark.parametrize(("text", "period"), [(t, p) for p, texts in SPELLINGS.items() for t in texts.split("|")])
def test_a_period_is_read_however_it_is_spelt(text, period):
    assert period_of(text) == period


@pytest.mark.parametrize("text", ["market", "$2019", "2019.5", "12019", "20.19%", "marching band", "Q5", "level 3"])
def test_these_are_no_periods(text):
    assert period_of(text) is None


def test_a_financial_year_is_one_period():
    assert [m.period.year for m in mentions("2018/2019 from 2017/18, and 2015/2014")] == [2019, 2018, 2015, 2014]


def test_a_range_is_two_periods():
    assert [m.period.year for m in mentions("over 2015-2017, and 2019")] == [2015, 2017, 2019]


def test_which_period_holds_which():
    year, quarter, march = PrintedDate(2023), PrintedDate(2023, quarter=1), PrintedDate(2023, 3, 31)
    assert [year.holds(quarter), quarter.holds(march), PrintedDate(month=3).holds(march)] == [True] * 3
    assert [quarter.holds(year), PrintedDate(2022).holds(march), PrintedDate(quarter=2).holds(march)] == [False] * 3
