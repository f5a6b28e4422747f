"""Telling whether a period of the table is the one that a question names, although the two are written differently."""

from collections.abc import Callable
from dataclasses import dataclass

from nrpd_utils.tables.facts import Facts
from nrpd_utils.tables.periods import Period


def have_same_months(a: Period, b: Period) -> bool:
    """Return whether two periods have the same last month and the same length, whatever day they print."""
    return a.end == b.end and a.months == b.months


def is_at_month_end(period: Period) -> bool:
    """Return whether a period is dated the 25th or later, as the last day of a month or of a 52-week year is."""
    if not period.date:
        return False
    _, _, day = period.date
    return day >= 25


@dataclass(frozen=True)
class SamePeriod:
    """The ways in which a table's period can be the one that is `asked` for."""

    asked: Period
    table: Facts
    is_balance: bool

    def tests(self) -> list[Callable[[Period], bool]]:
        """Return the tests for a period of the table, the strictest first."""
        return [
            self._has_the_date,
            self._has_the_months,
            self._ends_in_the_year,
            self._is_dated_in_the_year,
            self._ends_on_the_date,
            self._closes_with_it,
            self._is_the_date_of_its_end,
            self._is_the_year_of_the_date,
            self._is_the_year_ending_in_the_month,
        ]

    def _has_the_date(self, period: Period) -> bool:
        if not self.asked.date:
            return False
        return period.date == self.asked.date and self.asked.months in (0, period.months)

    def _has_the_months(self, period: Period) -> bool:
        are_single_days = period.date and self.asked.date and period.months == 0
        return have_same_months(period, self.asked) and not are_single_days

    def _ends_in_the_year(self, period: Period) -> bool:
        """Return whether it is, say, the year to June 2023 for `2023`."""
        return self.asked.is_year and period.months == 12 and period.year == self.asked.year

    def _is_dated_in_the_year(self, period: Period) -> bool:
        """Return whether it is, say, the 52 weeks to 1 January 2023 for `2023`."""
        if not period.date:
            return False
        printed_year, _, _ = period.date
        return self.asked.is_year and period.months == 12 and printed_year == self.asked.year

    def _ends_on_the_date(self, period: Period) -> bool:
        """Return whether it is, say, `Q2 2023` for `30 June 2023`."""
        if self.asked.months or period.date:
            return False
        return period.end == self.asked.end and is_at_month_end(self.asked)

    def _closes_with_it(self, period: Period) -> bool:
        """Return whether it is, say, the balance for `2023` when that for `Q4 2023` is asked for."""
        if not self.is_balance or self.asked.date:
            return False
        return period.end == self.asked.end and period.months > self.asked.months

    def _is_the_date_of_its_end(self, period: Period) -> bool:
        """Return whether it is, say, `31 December 2023` for `2023`, in a table with few periods."""
        if self.asked.date or len(self.table.periods) >= 4 or self.table.is_ledger:
            return False
        return period.end == self.asked.end and period.months == 0

    def _is_the_year_of_the_date(self, period: Period) -> bool:
        """Return whether it is, say, `2023` for `30 June 2023`."""
        return self._is_its_year(period) and self.asked.months in (0, 12) and is_at_month_end(self.asked)

    def _is_the_year_ending_in_the_month(self, period: Period) -> bool:
        """Return whether it is, say, `2023` for `June 2023`, in a table whose years end in June."""
        return self._is_its_year(period) and self.asked.month == self.table.year_end and self.asked.months < 2

    def _is_its_year(self, period: Period) -> bool:
        return period.is_year and period.year == self.asked.year
