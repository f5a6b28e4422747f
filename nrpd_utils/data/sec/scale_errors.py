"""Values that a filer gave on the wrong scale, such as thousands of dollars as dollars. They are dropped, not mended.

A value's size is its base-10 logarithm, and a fault's shift is how far its size is from the right one.
"""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date
from itertools import combinations
from typing import NamedTuple

from nrpd_utils.data.sec.line_items import BY_NAME, PER_SHARE, SHARES, USD
from nrpd_utils.data.sec.rows import DateRange, Series

SCALE_ERROR = 100  # Preferred dividends and rounding move the product by far less; a wrong scale, by 1,000 or more.
SHIFTS = {USD: (3, 6, 9), SHARES: (3, 6, 9), PER_SHARE: (2, 3, 6, 8, 9)}  # Cents are also given as dollars.
ROUNDED = 0.005  # How far rounding moves a figure's size: about 1%.
RESTATED = 0.05  # How far a restatement moves it: about 12%.
PER_SHARE_GAP = 4  # No restatement moves an amount per share by this many powers of ten.
ISSUED = 0.15  # How far issues and buybacks take a share count's size from its average: about 40%.
NEIGHBOURS = 12  # The values nearest in time that give an item's usual size.
LEAST_FAULTS = 5  # Fewer say nothing about a filing's other rows.
_SHARE_COUNTS = {name for name, item in BY_NAME.items() if item.unit == SHARES}


class Cell(NamedTuple):
    accession: str
    item: str
    period: DateRange


class _Clash(NamedTuple):
    """A period of a filing in which earnings per share times shares is nowhere near net income."""

    accession: str
    period: DateRange
    values: dict[str, float]  # Of the three items.
    excess: float  # By how many powers of ten the product exceeds net income.


class _Disagreement(NamedTuple):
    """Two filings that give one figure in sizes at least a power of ten apart."""

    item: str
    period: DateRange
    low: str  # The accession of the filing with the smaller size.
    high: str
    gap: float


Filings = dict[str, dict[str, Series]]  # By accession and item.
Sizes = dict[tuple[str, DateRange], dict[str, float]]  # By item and period, then accession. Zero has no size.
Faults = dict[Cell, float]  # Each one's shift.
Throughout = dict[tuple[str, str], float]  # The shift of all that a filing gives in a unit, by accession and unit.


def drop_scale_errors(filings: Filings, common_income: dict[str, Series]) -> Counter[str]:
    """Delete one company's values that are on the wrong scale, and return their count by item."""
    faults: Faults = {}
    for kind in ("basic", "diluted"):
        faults |= _delete(filings, _against_earnings(filings, kind, common_income))
    sizes = _sizes(filings)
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


def _sizes(filings: Filings) -> Sizes:
    sizes: Sizes = defaultdict(dict)
    for accession, rows in filings.items():
        for item, values in rows.items():
            for period, value in values.items():
                if value:
                    sizes[item, period][accession] = _size(value)
    return sizes


def _is_settled(reported: dict[str, float]) -> bool:
    """Return whether the sizes that filings give for one figure lie within one power of ten."""
    return max(reported.values()) - min(reported.values()) < 1


def _fits(product: float, earnings: float) -> bool:
    """Return whether earnings per share times shares is on the scale of the earnings."""
    return 1 / SCALE_ERROR < product / earnings < SCALE_ERROR


def _against_earnings(filings: Filings, kind: str, common_income: dict[str, Series]) -> Faults:
    """Return the faults where earnings per share times shares is nowhere near net income.

    Of the three, the faulty one is furthest, in orders of magnitude, from what the company reports when they do fit.
    """
    shares_item = f"{kind} shares"
    items = (shares_item, f"{kind} earnings per share", "net income")
    sound_sizes: dict[str, list[float]] = defaultdict(list)
    clashes = []
    for accession, rows in filings.items():
        for period in rows.get(shares_item, ()):
            values = {item: abs(rows.get(item, {}).get(period, 0)) for item in items}
            if not all(values.values()):
                continue
            shares, per_share, income = values.values()
            product = shares * per_share
            income_of_common = abs(common_income[accession].get(period, 0)) or income
            if _fits(product, income) or _fits(product, income_of_common):
                for item, value in values.items():
                    sound_sizes[item].append(_size(value))
            else:
                clashes.append(_Clash(accession, period, values, excess=_size(product / income)))
    return _blame(clashes, sound_sizes, by_default=shares_item)


def _blame(clashes: list[_Clash], sound_sizes: dict[str, list[float]], by_default: str) -> Faults:
    """Return a fault for each clash, in the item that is furthest from its usual size."""
    usual = {item: statistics.median(sizes) for item, sizes in sound_sizes.items()}
    faults = {}
    for clash in clashes:
        distances = {item: abs(_size(clash.values[item]) - size) for item, size in usual.items()}
        faulty = max(distances, key=lambda item: distances[item], default=by_default)
        faults[Cell(clash.accession, faulty, clash.period)] = -clash.excess if faulty == "net income" else clash.excess
    return faults


def _disagreements(filings: Filings, sizes: Sizes) -> Iterator[_Disagreement]:
    """Yield each pair of filings that differ on a figure by a power of ten or more, unless a split explains it."""
    for (item, period), reported in sizes.items():
        if _is_settled(reported):
            continue
        changes_in_a_split = BY_NAME[item].unit != USD
        smallest_first = sorted(reported, key=lambda accession: reported[accession])
        for low, high in combinations(smallest_first, 2):
            gap = reported[high] - reported[low]
            if gap < 1 or (changes_in_a_split and _is_split(filings[low], filings[high], gap)):
                continue
            yield _Disagreement(item=item, period=period, low=low, high=high, gap=gap)


def _wrong_filings(pair: _Disagreement, filings: Filings, sizes: Sizes, throughout: Throughout) -> list[str]:
    """Return which of two disagreeing filings have the wrong scale: one, both, or neither if scale is not the cause."""
    item, period, low, high, gap = pair
    unit = BY_NAME[item].unit
    reported = sizes[item, period]
    off_a_known_shift = min(abs(gap - shift) for shift in SHIFTS[unit])
    if off_a_known_shift <= ROUNDED:
        known_faulty = [accession for accession in (low, high) if (accession, unit) in throughout]
        return known_faulty or _less_likely(low, high, reported, _nearby_sizes(sizes, item, period))
    if unit == PER_SHARE and gap > PER_SHARE_GAP:
        return _less_likely(low, high, reported, _nearby_sizes(sizes, item, period))
    same_sign = filings[low][item][period] * filings[high][item][period] > 0
    if off_a_known_shift <= RESTATED and same_sign:
        # An erratic item can be restated this much, so the value must be unlike all its neighbours.
        return _lone_outlier(pair, reported, _nearby_sizes(sizes, item, period))
    return []


def _lone_outlier(pair: _Disagreement, reported: dict[str, float], nearby: list[float]) -> list[str]:
    """Return the one of two filings whose size is far from all the nearby ones, or neither unless just one is."""
    outliers = []
    for accession in (pair.low, pair.high):
        if all(abs(reported[accession] - size) > pair.gap / 2 for size in nearby):
            outliers.append(accession)
    return outliers if len(outliers) == 1 else []


def _against_other_filings(filings: Filings, sizes: Sizes, throughout: Throughout) -> Faults:
    """Return the faults where two filings give one figure on different scales.

    The faulty one is out of line with the nearest periods. Counting filings comes second, because a filer copies
    last year's error into this year's comparatives.
    """
    faults: Faults = {}
    for pair in _disagreements(filings, sizes):
        for accession in _wrong_filings(pair, filings, sizes, throughout):
            faults[Cell(accession, pair.item, pair.period)] = pair.gap if accession == pair.high else -pair.gap
    return faults


def _less_likely(low: str, high: str, reported: dict[str, float], nearby: list[float]) -> list[str]:
    """Return which of two filings has the wrong size, or both if nothing tells them apart."""
    middle = (reported[low] + reported[high]) / 2
    lean = statistics.median(nearby) - middle if nearby else 0
    if abs(lean) < (reported[high] - reported[low]) / 6:  # The usual size is in the middle third.
        lean = sum(1 if size > middle else -1 for size in reported.values())
    if lean == 0:
        return [low, high]
    return [low] if lean > 0 else [high]


def _is_split(one: dict[str, Series], other: dict[str, Series], gap: float) -> bool:
    """Return whether shares and earnings per share moved by `gap` in opposite directions between two filings."""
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


def _nearby_sizes(sizes: Sizes, item: str, period: DateRange) -> list[float]:
    """Return an item's sizes in the nearest other periods on whose scale filings agree. Share counts are pooled."""
    items = _SHARE_COUNTS if item in _SHARE_COUNTS else {item}
    end = date.fromisoformat(period.end)
    settled = []
    for (other_item, other_period), reported in sizes.items():
        if other_item not in items or (other_item, other_period) == (item, period):
            continue
        if _is_settled(reported):
            distance = abs(date.fromisoformat(other_period.end) - end)
            settled.append((distance, max(reported.values())))
    return [size for _, size in sorted(settled)[:NEIGHBOURS]]


def _beside_faults(sizes: Sizes, faults: Faults, throughout: Throughout) -> Faults:
    """Return the values on a known fault's scale that no other filing repeats, or only after a restatement."""
    row_shifts = {(cell.accession, cell.item): shift for cell, shift in faults.items()}
    found = {}
    for (item, period), reported in sizes.items():
        unit = BY_NAME[item].unit
        doubted = {}
        trusted_sizes = []
        for accession, size in reported.items():
            if shift := throughout.get((accession, unit)) or row_shifts.get((accession, item)):
                doubted[accession] = shift
            else:
                trusted_sizes.append(size)

        for accession, shift in doubted.items():
            cell = Cell(accession, item, period)
            size = reported[accession]
            if cell in faults or _is_confirmed(size, trusted_sizes):
                continue
            usual_sizes = trusted_sizes or _nearby_sizes(sizes, item, period)
            if (accession, unit) in throughout or _is_shifted(size, usual_sizes, shift):
                found[cell] = shift
    return found


def _is_confirmed(size: float, trusted_sizes: list[float]) -> bool:
    return any(abs(size - trusted) < 1 for trusted in trusted_sizes)


def _is_shifted(size: float, usual_sizes: list[float], shift: float) -> bool:
    """Return whether a size is more than half way from the usual one to where a fault's shift would take it."""
    if not usual_sizes:
        return False
    return (size - statistics.median(usual_sizes)) / shift > 0.5


def _faulty_throughout(sizes: Sizes, faults: Faults) -> Throughout:
    """Return the filings whose values in a unit are faulty in many rows, and in most that other filings repeat."""
    groups: dict[tuple[str, str], list[Cell]] = defaultdict(list)
    for cell in faults:
        groups[cell.accession, BY_NAME[cell.item].unit].append(cell)
    throughout = {}
    for (accession, unit), cells in groups.items():
        if len({cell.item for cell in cells}) >= LEAST_FAULTS:
            in_unit = [reported for (item, _), reported in sizes.items() if BY_NAME[item].unit == unit]
            repeated = [reported for reported in in_unit if accession in reported and len(reported) > 1]
            if 2 * len(cells) > len(repeated):
                throughout[accession, unit] = statistics.median_low(faults[cell] for cell in cells)
    return throughout


def _against_average_shares(filings: Filings) -> Faults:
    """Return the shares outstanding that are a wrong scale away from the nearest average count.

    Filers repeat these for years, so other filings do not show them up.
    """
    averages = {accession: _average_shares(rows) for accession, rows in filings.items()}
    anywhere = {day: size for sizes in averages.values() for day, size in sizes.items()}
    faults = {}
    for accession, rows in filings.items():
        usual = averages[accession] or anywhere  # A filing's own counts come first: a split may lie between filings.
        for period, value in rows.get("shares outstanding", {}).items():
            if not value or not usual:
                continue
            shift = _size(value) - _nearest(usual, date.fromisoformat(period.end))
            if _is_wrong_scale_of_shares(shift):
                faults[Cell(accession, "shares outstanding", period)] = shift
    return faults


def _nearest(sizes: dict[date, float], day: date) -> float:
    """Return the size whose date is nearest to a day."""
    nearest_day = min(sizes, key=lambda other: abs(other - day))
    return sizes[nearest_day]


def _is_wrong_scale_of_shares(shift: float) -> bool:
    return any(abs(abs(shift) - wrong) < ISSUED for wrong in SHIFTS[SHARES])


def _average_shares(rows: dict[str, Series]) -> dict[date, float]:
    counts = rows.get("diluted shares", {}) | rows.get("basic shares", {})
    return {date.fromisoformat(period.end): _size(value) for period, value in counts.items() if value}
