"""Headers and cells as annual reports print them, and as text extraction then mangles them."""

import math
import random
import re
from collections.abc import Sequence
from datetime import date

from nrpd_utils.core.periods import MONTHS

_BEFORE = ("total", "total", "net", "other", "less :", "adjusted", "consolidated", "average", "non-current", "u.s .")
_AFTER = (
    *("( a )", "( b )", "( 1 )", "( 2 )", "( 1 ) ( 2 )", "( note 7 )", "( loss )", "( in millions )", "net", "net"),
    *("and other", "at year-end", "at end of year", "at beginning of year", "at december 31", "as reported"),
    *("from continuing operations", "net of tax", "excluding special items", "pro-forma", "gains/ ( losses )"),
)
_DATE_STYLES = (
    *["{year}"] * 12,
    *["{month} {day} {year}"] * 3,
    *("fiscal {year}", "{year} ( a )", "{mon} . {day} {year}", "{month} {day}{year}", "as of {month} {day} {year}"),
    *("{m}/{day}/{year}", "{m}/{day}/{year}", "{m}/{yy}", "{m}/{day}/{yy}", "year ended {month} {day} {year}"),
)


def row_names(items: Sequence[str], labels: Sequence[str], rng: random.Random) -> list[str]:
    """Short and long names, with footnote marks and qualifiers, and some that nearly repeat a neighbour's."""
    names: list[str] = []
    for item, label in zip(items, labels, strict=True):
        name, dice = item, rng.random()
        if dice < 0.25:
            words = re.sub(r"([()])", r" \1 ", re.sub(r",|\(deprecated.*", "", label.lower())).split()
            name = " ".join(words) if 0 < len(words) <= 13 else item
        elif dice < 0.36:
            name = item.split()[-1]
        elif dice < 0.52 and names:
            name = " ".join(rng.choice(names).split(" (")[0].split()[:6])
        if name in names or rng.random() < 0.25:
            name = f"{rng.choice(_BEFORE)} {name}" if rng.random() < 0.45 else f"{name} {rng.choice(_AFTER)}"
        names.append(name)
    return names


def date_labels(ends: Sequence[str], rng: random.Random, whole_dates: bool = False) -> list[str]:
    """One style for all the columns. `whole_dates` is for periods that their years do not tell apart."""
    style = "{month} {day} {year}" if whole_dates else rng.choice(_DATE_STYLES)
    labels = []
    for day in map(date.fromisoformat, ends):
        month = MONTHS[day.month - 1]
        labels.append(style.format(year=day.year, yy=f"{day:%y}", month=month, mon=month[:3], m=day.month, day=day.day))
    return labels


def amount(value: float, decimals: int, dollar: bool = False) -> str:
    if math.isnan(value):
        return "-"
    digits = f"{abs(value):.{decimals}f}"
    return ("$ " if dollar else "") + (f"-{digits} ( {digits} )" if value < 0 and float(digits) else digits)


def percent(share: float) -> str:
    if not abs(share) < 10:
        return "n/m"
    digits = f"{100 * abs(share):.1f}"
    return f"-{digits} ( {digits} ) % ( % )" if share < 0 and float(digits) else f"{digits}% ( {digits} % )"
