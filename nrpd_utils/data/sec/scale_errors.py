"""Values that a filer gave on the wrong scale, such as thousands of dollars as dollars. They are dropped, not mended.

A value's size is its base-10 logarithm, and a fault's shift is how far its size is from the right one.
"""

import math
import statistics
from collections import Counter, defaultdict
from datetime import date
from itertools import combinations
from typing import NamedTuple

from nrpd_utils.data.sec.line_items import BY_NAME, PER_SHARE, SHARES, USD
from nrpd_utils.data.sec.rows import Period, Series

SCALE_ERROR = 100  # Preferred dividends and rounding move the product by far less; a wrong scale, by 1,000 or more.
SHIFTS = {USD: (3, 6, 9), SHARES: (3, 6, 9), PER_SHARE: (2, 3, 6, 8, 9)}  # Cents are also given as dollars.
ROUNDED, RESTATED = 0.005, 0.05  # How far two sizes of one figure may differ: about 1% and 12%.
PER_SHARE_GAP = 4  # No restatement moves an amount per share by this many powers of ten.
ISSUED = 0.15  # How far issues and buybacks take a share count's size from its average: about 40%.
NEIGHBOURS = 12  # The values nearest in time that give an item's usual size.
LEAST_FAULTS = 5  # Fewer say nothing about a filing's other rows.


class Cell(NamedTuple):
    accession: str
    item: str
    period: Period


Filings = dict[str, dict[str, Series]]  # By accession and item.
Sizes = dict[tuple[str, Period], dict[str, float]]  # By item and period, then accession. Zero has no size.
Faults = dict[Cell, float]  # Each one's shift.
Throughout = dict[tuple[str, str], float]  # The shift of all that a filing gives in a unit, by accession and unit.


def drop_scale_errors(filings: Filings, common_income: dict[str, Series]) -> Counter[str]:
    """Delete one company's values that are on the wrong scale, and count them by item."""
    faults: Faults = {}
    for kind in ("basic", "diluted"):
        faults |= _delete(filings, _against_earnings(filings, kind, common_income))
    sizes: Sizes = defaultdict(dict)
    for accession, rows in filings.items():
        for item, values in rows.items():
            for period, value in values.items():
                if value:
                    sizes[item, period][accession] = _size(value)
    contradicted = _against_other_filings(filings, sizes, {})
    if throughout := _faulty_throughout(sizes, faults | contradicted):
        contradicted = _against_other_filings(filings, sizes, throughout)  # They now take the blame in every clash.
    faults |= _delete(filings, contradicted)
    if faults:
        faults |= _delete(filings, _beside_faults(sizes, faults, throughout))
    faults |= _delete(filings, _against_average_shares(filings))
    return Counter(f"{cell.item} on the wrong scale" for cell in faults)


def _delete(filings: Filings, faults: Faults) -> Faults:
    for accession, item, period in faults:
        del filings[accession][item][period]
    return faults


def _size(value: float) -> float:
    return math.log10(abs(value))


def _against_earnings(filings: Filings, kind: str, common_income: dict[str, Series]) -> Faults:
    """Where earnings per share times shares is nowhere near net income, the one of the three that is faulty.

    That is the one furthest, in orders of magnitude, from what the company reports when the three do fit.
    """
    names = (f"{kind} shares", f"{kind} earnings per share", "net income")
    sound: dict[str, list[float]] = defaultdict(list)
    clashes = []
    for accession, rows in filings.items():
        for period in rows.get(names[0], ()):
            shares, per_share, income = (abs(rows.get(name, {}).get(period, 0)) for name in names)
            if not (shares and per_share and income):
                continue
            sizes = dict(zip(names, map(_size, (shares, per_share, income)), strict=True))
            earnings = (income, abs(common_income[accession].get(period, 0)) or income)
            if any(1 / SCALE_ERROR < shares * per_share / amount < SCALE_ERROR for amount in earnings):
                for name in names:
                    sound[name].append(sizes[name])
            else:
                clashes.append((accession, period, sizes, _size(shares * per_share / income)))
    usual = {name: statistics.median(sizes) for name, sizes in sound.items()}
    faults = {}
    for accession, period, sizes, excess in clashes:
        faulty = max(usual, key=lambda name: abs(sizes[name] - usual[name]), default=names[0])
        faults[Cell(accession, faulty, period)] = -excess if faulty == "net income" else excess
    return faults


def _against_other_filings(filings: Filings, sizes: Sizes, throughout: Throughout) -> Faults:
    """Where two filings give one figure on different scales, the one that is out of line with the nearest periods.

    Counting filings comes second, because a filer copies last year's error into this year's comparatives.
    """
    faults: Faults = {}
    for (item, period), reported in sizes.items():
        if max(reported.values()) - min(reported.values()) < 1:
            continue
        unit = BY_NAME[item].unit
        for low, high in combinations(sorted(reported, key=reported.__getitem__), 2):
            gap = reported[high] - reported[low]
            if gap < 1 or (unit != USD and _is_split(filings[low], filings[high], gap)):
                continue
            miss = min(abs(gap - shift) for shift in SHIFTS[unit])
            same_sign = filings[low][item][period] * filings[high][item][period] > 0
            if miss <= ROUNDED:
                wrong = [one for one in (low, high) if (one, unit) in throughout]
                wrong = wrong or _less_likely(low, high, reported, _nearby_sizes(sizes, item, period))
            elif unit == PER_SHARE and gap > PER_SHARE_GAP:
                wrong = _less_likely(low, high, reported, _nearby_sizes(sizes, item, period))
            elif miss <= RESTATED and same_sign:
                # An erratic item can be restated this much, so the value must be unlike all its neighbours.
                nearby = _nearby_sizes(sizes, item, period)
                wrong = [one for one in (low, high) if all(abs(reported[one] - size) > gap / 2 for size in nearby)]
                wrong = wrong if len(wrong) == 1 else []
            else:
                continue
            faults |= {Cell(one, item, period): gap if one == high else -gap for one in wrong}
    return faults


def _less_likely(low: str, high: str, reported: dict[str, float], nearby: list[float]) -> list[str]:
    """Which of two filings has the wrong size. If nothing tells them apart, neither can be trusted."""
    middle = (reported[low] + reported[high]) / 2
    lean = statistics.median(nearby) - middle if nearby else 0
    if abs(lean) < (reported[high] - reported[low]) / 6:  # The usual size is in the middle third.
        lean = sum(1 if size > middle else -1 for size in reported.values())
    return [low] if lean > 0 else [high] if lean < 0 else [low, high]


def _is_split(one: dict[str, Series], other: dict[str, Series], gap: float) -> bool:
    """Whether shares and earnings per share moved by `gap` in opposite directions between two filings."""
    for kind in ("basic", "diluted"):
        rows = [
            filing.get(f"{kind} {name}", {}) for name in ("shares", "earnings per share") for filing in (one, other)
        ]
        for period in rows[0]:
            if all(row.get(period) for row in rows):
                shares, new_shares, per_share, new_per_share = (row[period] for row in rows)
                more_shares, less_each = _size(new_shares / shares), _size(per_share / new_per_share)
                if round(abs(more_shares)) == round(gap) and round(more_shares) == round(less_each):
                    return True
    return False


def _nearby_sizes(sizes: Sizes, item: str, period: Period) -> list[float]:
    """An item's sizes in the nearest other periods on whose scale the filings agree. Share counts are pooled."""
    items = {name for name in BY_NAME if BY_NAME[name].unit == SHARES} if BY_NAME[item].unit == SHARES else {item}
    end = date.fromisoformat(period[1])
    settled = sorted(
        (abs(date.fromisoformat(when[1]) - end), max(reported.values()))
        for (name, when), reported in sizes.items()
        if name in items and (name, when) != (item, period) and max(reported.values()) - min(reported.values()) < 1
    )
    return [size for _, size in settled[:NEIGHBOURS]]


def _beside_faults(sizes: Sizes, faults: Faults, throughout: Throughout) -> Faults:
    """Values that share a known fault's scale, but that no other filing repeats, or only after a restatement."""
    shifts = {(accession, item): shift for (accession, item, _), shift in faults.items()}
    found = {}
    for (item, period), reported in sizes.items():
        doubted = {
            accession: shift
            for accession in reported
            if (shift := throughout.get((accession, BY_NAME[item].unit)) or shifts.get((accession, item)))
        }
        for accession, shift in doubted.items():
            cell, size = Cell(accession, item, period), reported[accession]
            others = [reported[other] for other in reported if other not in doubted]
            if cell in faults or any(abs(size - other) < 1 for other in others):
                continue
            usual = others or _nearby_sizes(sizes, item, period)
            # More than half way from the usual size to the faulty one.
            shifted = bool(usual) and (size - statistics.median(usual)) / shift > 0.5
            if shifted or (accession, BY_NAME[item].unit) in throughout:
                found[cell] = shift
    return found


def _faulty_throughout(sizes: Sizes, faults: Faults) -> Throughout:
    """The filings whose values in a unit, where other filings repeat them, are mostly faulty, and in many rows."""
    groups: dict[tuple[str, str], list[Cell]] = defaultdict(list)
    for cell in faults:
        groups[cell.accession, BY_NAME[cell.item].unit].append(cell)
    throughout = {}
    for (accession, unit), cells in groups.items():
        if len({cell.item for cell in cells}) >= LEAST_FAULTS:
            repeated = sum(
                accession in reported and len(reported) > 1 and BY_NAME[item].unit == unit
                for (item, _), reported in sizes.items()
            )
            if 2 * len(cells) > repeated:
                throughout[accession, unit] = statistics.median_low(faults[cell] for cell in cells)
    return throughout


def _against_average_shares(filings: Filings) -> Faults:
    """Shares outstanding that are a wrong scale away from the nearest average count. Filers repeat these for years."""
    averages = {accession: _average_shares(rows) for accession, rows in filings.items()}
    anywhere = {day: size for sizes in averages.values() for day, size in sizes.items()}
    faults = {}
    for accession, rows in filings.items():
        usual = averages[accession] or anywhere  # A filing's own counts come first: a split may lie between filings.
        for period, value in rows.get("shares outstanding", {}).items():
            if value and usual:
                end = date.fromisoformat(period[1])
                shift = _size(value) - usual[min(usual, key=lambda day: abs(day - end))]
                if any(abs(abs(shift) - wrong) < ISSUED for wrong in SHIFTS[SHARES]):
                    faults[Cell(accession, "shares outstanding", period)] = shift
    return faults


def _average_shares(rows: dict[str, Series]) -> dict[date, float]:
    counts = rows.get("diluted shares", {}) | rows.get("basic shares", {})
    return {date.fromisoformat(end): _size(value) for (_, end), value in counts.items() if value}
