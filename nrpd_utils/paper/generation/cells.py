"""Headers and cells as annual reports print them, and as text extraction then mangles them."""

import math
import random
import re
from collections.abc import Sequence
from datetime import date

from nrpd_utils.core.files import read_toml_beside
from nrpd_utils.core.periods import MONTHS

_WORDS = read_toml_beside(__file__)
MOST_LABEL_WORDS = 13


def _base_name(item: str, label: str, earlier: Sequence[str], rng: random.Random) -> str:
    """Return the filer's label, the item's last word, the start of an earlier row's name, or the item itself."""
    dice = rng.random()
    if dice < 0.25:
        cleaned = re.sub(r",|\(deprecated.*", "", label.lower())
        words = re.sub(r"([()])", r" \1 ", cleaned).split()
        return " ".join(words) if words and len(words) <= MOST_LABEL_WORDS else item
    if dice < 0.36:
        return item.split()[-1]
    if dice < 0.52 and earlier:
        before_bracket, _, _ = rng.choice(earlier).partition(" (")
        return " ".join(before_bracket.split()[:6])
    return item


def row_names(items: Sequence[str], labels: Sequence[str], rng: random.Random) -> list[str]:
    """Return a name for each row. Some have footnote marks or qualifiers, and some nearly repeat another's."""
    names: list[str] = []
    for item, label in zip(items, labels, strict=True):
        name = _base_name(item, label, names, rng)
        if name in names or rng.random() < 0.25:
            if rng.random() < 0.45:
                name = f"{rng.choice(_WORDS['before_name'])} {name}"
            else:
                name = f"{name} {rng.choice(_WORDS['after_name'])}"
        names.append(name)
    return names


def date_labels(ends: Sequence[str], rng: random.Random, whole_dates: bool = False) -> list[str]:
    """Return a header for each date, all in one style. `whole_dates` is for periods that share a year."""
    style = "{month} {day} {year}" if whole_dates else rng.choice(_WORDS["date_styles"])
    labels = []
    for day in map(date.fromisoformat, ends):
        month = MONTHS[day.month - 1]
        labels.append(style.format(year=day.year, yy=f"{day:%y}", month=month, mon=month[:3], m=day.month, day=day.day))
    return labels


def amount(value: float, decimals: int, dollar: bool = False) -> str:
    """Return an amount as FinQA prints it, such as `$ 12.5` or `-23 ( 23 )`, or a dash for NaN."""
    if math.isnan(value):
        return "-"
    digits = f"{abs(value):.{decimals}f}"
    return ("$ " if dollar else "") + (f"-{digits} ( {digits} )" if value < 0 and float(digits) else digits)


def percent(share: float) -> str:
    """Return a share as FinQA prints it, such as `5.0% ( 5.0 % )`, or `n/m` for NaN and from 1000% on."""
    if not abs(share) < 10:
        return "n/m"
    digits = f"{100 * abs(share):.1f}"
    return f"-{digits} ( {digits} ) % ( % )" if share < 0 and float(digits) else f"{digits}% ( {digits} % )"
