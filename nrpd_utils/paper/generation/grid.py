"""Drawing the rows and the periods of a statement that a generated table will show."""

import math
import random
from dataclasses import dataclass
from typing import Any

from nrpd_utils.data.sec.line_items import PER_SHARE
from nrpd_utils.paper.generation.cells import row_names
from nrpd_utils.paper.generation.prose import sentences

MAX_ROWS = 5
MAX_PERIODS = 6


@dataclass
class Grid:
    """A few rows of a statement, scaled for print. Periods come newest first."""

    names: list[str]
    values: list[list[float]]  # By row, then by period.
    decimals: list[int]  # How many each row is printed with.
    starts: list[str]
    ends: list[str]
    mixed: bool  # Whether it has periods of two lengths, as a 10-Q has.
    prose: tuple[str, ...] = ()

    @property
    def years(self) -> list[str]:
        return [end[:4] for end in self.ends]

    @property
    def years_differ(self) -> bool:
        return len(set(self.years)) == len(self.ends)

    def keep_periods(self, periods: slice) -> None:
        self.values = [row[periods] for row in self.values]
        self.starts = self.starts[periods]
        self.ends = self.ends[periods]

    def index_from_100(self, decimals: int) -> None:
        """Scale each row so that its oldest value is 100."""
        self.values = [[100 * value / row[-1] if row[-1] else math.nan for value in row] for row in self.values]
        self.decimals = [decimals] * len(self.names)


def _day_number(iso_date: str) -> float:
    """Return roughly how many days lie between the year 0 and a date."""
    return 365 * int(iso_date[:4]) + 30.4 * int(iso_date[5:7]) + int(iso_date[8:])


def _months(start: str, end: str) -> int:
    """Return a period's length in months, to the nearest three. A balance, which has no start, has none."""
    days = _day_number(end) - _day_number(start or end)
    return 3 * round(days / 91)


def _scaled_for_print(
    values: list[list[float]], units: list[str], rng: random.Random
) -> tuple[list[list[float]], list[int]]:
    """Return the rows in thousands or in millions, and each row's decimals. Amounts per share are not scaled."""
    amounts = [value for row, unit in zip(values, units, strict=True) if unit != PER_SHARE for value in row]
    largest = max(map(abs, amounts), default=0)
    if largest < 3e8 and rng.random() < 0.6:
        scale = 1e3
        decimals = 0
    else:
        scale = 1e6
        chance_of_a_decimal = 0.6 if largest < 2e9 else 0.1
        decimals = 1 if rng.random() < chance_of_a_decimal else 0

    scaled = []
    row_decimals = []
    for row, unit in zip(values, units, strict=True):
        if unit == PER_SHARE:
            scaled.append(row)
            row_decimals.append(2)
        else:
            scaled.append([value / scale for value in row])
            row_decimals.append(decimals)
    return scaled, row_decimals


def _draw_periods(statement: Any, rng: random.Random) -> tuple[list[int], list[int]]:
    """Return the periods to show, and those of them that have one length, which was drawn at random.

    Mostly the two are the same. At times a 10-Q keeps its periods of both lengths.
    """
    lengths = [_months(start, end) for start, end in zip(statement.starts, statement.ends, strict=True)]
    may_mix = len(set(lengths)) > 1 and len(lengths) <= 4
    mixes = may_mix and rng.random() < 0.3
    length = rng.choice(lengths)
    alike = [period for period, months in enumerate(lengths) if months == length][:MAX_PERIODS]
    shown = list(range(len(lengths))) if mixes else alike
    return shown, alike


def draw_grid(statement: Any, rng: random.Random) -> Grid:
    """Return a few random rows of a statement, which is one row of the frame that `ingest` returns."""
    periods, periods_of_one_length = _draw_periods(statement, rng)
    row_count = min(len(statement.items), rng.randint(3, MAX_ROWS))
    rows = sorted(rng.sample(range(len(statement.items)), row_count))

    reported = [[float(statement.values[row][period]) for period in periods] for row in rows]
    values, decimals = _scaled_for_print(reported, [statement.units[row] for row in rows], rng)
    items = [statement.items[row] for row in rows]
    names = row_names(items, [statement.labels[row] for row in rows], rng)
    if rng.random() < 0.2:  # Reports print some costs and outflows as negatives.
        outflow = rng.randrange(len(values))
        values[outflow] = [-abs(value) for value in values[outflow]]

    return Grid(
        names=names,
        values=values,
        decimals=decimals,
        starts=[statement.starts[period] for period in periods],
        ends=[statement.ends[period] for period in periods],
        mixed=periods != periods_of_one_length,
        prose=sentences(statement, periods_of_one_length, shown={*items, *names}, rng=rng),
    )
