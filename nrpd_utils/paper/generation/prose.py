"""The text round a generated table: sentences about other facts of its filing, whose numbers only distract.

The wordings are model-written.
"""

import math
import random
from collections.abc import Collection
from typing import Any

from nrpd_utils.core.periods import MONTHS

_ONE_FIGURE = (
    "{item} was {new} {when} {date} .",
    "the company reported {item} of {new} {when} {date} .",
    "{when} {date} , {item} came to {new} .",
)
_TWO_FIGURES = (
    "{item} was {new} {when} {date} and {old} {when} {before} .",
    "{item} went from {old} {when} {before} to {new} .",
    "{item} {moved} by {change} to {new} {when} {date} .",
)


def _figure(value: float, unit: str) -> str:
    if unit == "usd_per_share":
        return f"$ {value:.2f}"
    scale, word = (1e9, "billion") if abs(value) >= 1e10 else (1e6, "million")
    return f"{'$ ' if unit == 'usd' else ''}{value / scale:.1f} {word}"


def _date(end: str, frequency: str) -> str:
    return end[:4] if frequency == "annual" else f"{MONTHS[int(end[5:7]) - 1]} {end[:4]}"


def sentences(statement: Any, periods: list[int], shown: Collection[str], rng: random.Random) -> tuple[str, ...]:
    """Up to two sentences on the newest two of `periods`, about items of a statement that are not `shown`."""
    new, old = periods[0], periods[min(1, len(periods) - 1)]
    spare = [
        (item, unit, float(values[new]), float(values[old]))
        for item, unit, values in zip(statement.items, statement.units, statement.values, strict=True)
        if item not in shown and not math.isnan(values[new])
    ]
    date, before = (_date(statement.ends[period], statement.frequency) for period in (new, old))
    when = "in" if statement.frequency == "annual" or not statement.starts[new] else "in the period to"
    found = []
    for item, unit, now, then in rng.sample(spare, min(len(spare), rng.choices((0, 1, 2), (20, 70, 10))[0])):
        compares = date != before and not math.isnan(then) and now != then and rng.random() < 0.4
        figures = {"new": _figure(now, unit), "old": _figure(then, unit), "change": _figure(abs(now - then), unit)}
        words = {"item": item, "when": when, "date": date, "before": before, "moved": "rose" if now > then else "fell"}
        found.append(rng.choice(_TWO_FIGURES if compares else _ONE_FIGURE).format(**figures, **words))
    return tuple(found)
