"""The text round a generated table: sentences about other facts of its filing, whose numbers only distract.

The wordings, in prose.toml, are model-written.
"""

import math
import random
from collections.abc import Collection
from typing import Any, NamedTuple

from nrpd_utils.core.files import read_toml_beside
from nrpd_utils.core.periods import MONTHS

_WORDINGS = read_toml_beside(__file__)


class _Figures(NamedTuple):
    """An item's values in two periods."""

    item: str
    unit: str
    new: float
    old: float


def _figure(value: float, unit: str) -> str:
    if unit == "usd_per_share":
        return f"$ {value:.2f}"
    scale, word = (1e9, "billion") if abs(value) >= 1e10 else (1e6, "million")
    return f"{'$ ' if unit == 'usd' else ''}{value / scale:.1f} {word}"


def _date(end: str, frequency: str) -> str:
    return end[:4] if frequency == "annual" else f"{MONTHS[int(end[5:7]) - 1]} {end[:4]}"


def _sentence(figures: _Figures, when: str, date: str, date_before: str, rng: random.Random) -> str:
    """Return a sentence that gives an item's newer figure, and at times compares it with the older one."""
    can_compare = date != date_before and not math.isnan(figures.old) and figures.new != figures.old
    compares = can_compare and rng.random() < 0.4
    wording: str = rng.choice(_WORDINGS["two_figures" if compares else "one_figure"])
    return wording.format(
        item=figures.item,
        new=_figure(figures.new, figures.unit),
        old=_figure(figures.old, figures.unit),
        change=_figure(abs(figures.new - figures.old), figures.unit),
        moved="rose" if figures.new > figures.old else "fell",
        when=when,
        date=date,
        before=date_before,
    )


def sentences(statement: Any, periods: list[int], shown: Collection[str], rng: random.Random) -> tuple[str, ...]:
    """Return up to two sentences on the newest two of `periods`, about items of a statement that are not `shown`."""
    new = periods[0]
    old = periods[1] if len(periods) > 1 else new
    spare = [
        _Figures(item=item, unit=unit, new=float(values[new]), old=float(values[old]))
        for item, unit, values in zip(statement.items, statement.units, statement.values, strict=True)
        if item not in shown and not math.isnan(values[new])
    ]
    date = _date(statement.ends[new], statement.frequency)
    date_before = _date(statement.ends[old], statement.frequency)
    is_balance = not statement.starts[new]
    when = "in" if statement.frequency == "annual" or is_balance else "in the period to"
    [count] = rng.choices((0, 1, 2), weights=(20, 70, 10))
    told = rng.sample(spare, min(len(spare), count))
    return tuple(_sentence(figures, when, date, date_before, rng) for figures in told)
