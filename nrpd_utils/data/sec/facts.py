"""A company-facts file, regrouped into its filings. Nothing is derived, and no value crosses between filings.

A fact's `fy`, `fp` and `frame` are never read: they describe the filing or a calendar slot, not the fact's period.
"""

import math
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from nrpd_utils.core.errors import DataError
from nrpd_utils.core.files import read_json
from nrpd_utils.data.sec.line_items import COMMON_INCOME, LINE_ITEMS, SEC_UNITS, STATEMENTS, USD, LineItem

Period = tuple[str, str]  # ISO start and end. A balance has "" for its start.
Series = dict[Period, float]

FORMS = {form + amended for form in ("10-K", "10-KT", "10-Q", "10-QT") for amended in ("", "/A")}
SCALE_ERROR = 100  # Preferred dividends and rounding move the product by far less; a wrong scale, by 1,000 or more.

_TAG_UNITS = {
    tag: SEC_UNITS[item.unit if tag in item.tags else USD]
    for item in LINE_ITEMS
    for tag in (*item.tags, *item.parts, *(other for others in item.unless.values() for other in others))
}
_BALANCE_TAGS = {tag for item in LINE_ITEMS if item.statement == "balance" for tag in item.tags}


@dataclass(frozen=True)
class Row:
    item: str
    label: str
    unit: str
    values: Series


@dataclass(frozen=True)
class Filing:
    accession: str
    form: str
    filed: str
    statements: dict[str, dict[str, Row]]


@dataclass(frozen=True)
class CompanyFacts:
    cik: int
    name: str
    filings: list[Filing]  # Oldest first.
    dropped: Counter[str]  # Faulty values, by what was wrong with them.


def read_statements(path: str | Path) -> pd.DataFrame:
    """Every line item of every 10-K and 10-Q in a company-facts file, as filed and unscaled.

    Dates are ISO strings, and a balance has an empty `start`.
    """
    records = [
        (filing.accession, statement, row.item, start, end, value)
        for filing in read_facts(Path(path)).filings
        for statement, rows in filing.statements.items()
        for row in rows.values()
        for (start, end), value in sorted(row.values.items())
    ]
    columns = ["accession", "statement", "item", "start", "end", "value"]
    return pd.DataFrame(records, columns=columns).astype({"value": float})


def read_facts(path: Path) -> CompanyFacts:
    document = read_json(path)
    dropped: Counter[str] = Counter()
    try:
        cik, concepts = int(document["cik"]), document["facts"].get("us-gaap", {})
        by_filing = _group_by_filing(concepts, dropped)
        labels = {tag: str(concepts[tag].get("label") or "") for tag in _TAG_UNITS if tag in concepts}
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise DataError(
            f"{path} is not laid out like the SEC's company facts ({type(error).__name__}: {error}). Download it again."
        ) from error
    filings = [
        Filing(accession, form, filed, _statements(tags, labels))
        for accession, (form, filed, tags) in by_filing.items()
    ]
    filings.sort(key=lambda filing: (filing.filed, filing.accession))
    common_income = {accession: tags.get(COMMON_INCOME, {}) for accession, (_, _, tags) in by_filing.items()}
    for kind in ("basic", "diluted"):
        dropped += _drop_scale_errors(filings, kind, common_income)
    return CompanyFacts(cik, str(document.get("entityName") or f"CIK {cik}"), filings, dropped)


def _group_by_filing(concepts: dict[str, Any], dropped: Counter[str]) -> dict[str, tuple[str, str, dict[str, Series]]]:
    """For each accession, its form, its filing date and the values under each tag that we know."""
    filings: dict[str, tuple[str, str, dict[str, Series]]] = {}
    for tag, unit in _TAG_UNITS.items():
        for fact in concepts.get(tag, {}).get("units", {}).get(unit, ()):
            if fact.get("form") not in FORMS:
                continue
            period, value, accession = (fact.get("start") or "", fact.get("end")), fact.get("val"), fact.get("accn")
            if type(value) not in (int, float) or not isinstance(accession, str):
                dropped["no number or no accession"] += 1
            elif not _is_period(*period):
                dropped["impossible period"] += 1
            elif (period[0] == "") == (tag in _BALANCE_TAGS):  # Not, say, a dividend dated by the day it was declared.
                if accession not in filings:
                    filings[accession] = (fact["form"], str(fact.get("filed") or ""), {})
                filings[accession][2].setdefault(tag, {}).setdefault(period, float(value))
    return filings


@lru_cache(maxsize=1 << 16)
def _is_period(start: Any, end: Any) -> bool:
    try:
        return all(date.fromisoformat(day).isoformat() == day for day in (start or end, end)) and start <= end
    except (TypeError, ValueError):
        return False


def _statements(tags: dict[str, Series], labels: dict[str, str]) -> dict[str, dict[str, Row]]:
    statements: dict[str, dict[str, Row]] = {}
    for statement in STATEMENTS:
        items = [item for item in LINE_ITEMS if item.statement == statement]
        filled = Counter(period for item in items for tag in item.tags for period in tags.get(tag, ()))
        # The statement's own columns, as opposed to periods that only the notes mention.
        most = max(filled.values(), default=0)
        columns = {period for period, count in filled.items() if 2 * count > most}
        rows = (_row(item, tags, columns, labels) for item in items)
        statements[statement] = {row.item: row for row in rows if row}
    return statements


def _row(item: LineItem, tags: dict[str, Series], columns: set[Period], labels: dict[str, str]) -> Row | None:
    """One tag supplies a row, so that its periods are comparable. Another fills gaps only if they agree elsewhere."""
    present = [tag for tag in item.tags if tag in tags and not any(map(tags.__contains__, item.unless.get(tag, ())))]
    if item.is_total:
        rivals = [tags[tag] for tag in (*present, *item.parts) if tag in tags]
        present = [tag for tag in present if not any(_is_smaller(tags[tag], rival) for rival in rivals)]
    if not present:
        return None
    chosen = max(present, key=lambda tag: len(columns & tags[tag].keys()))
    values = dict(tags[chosen])
    for tag in present:
        if tag != chosen and agree(values, tags[tag]):
            values |= tags[tag]
    return Row(item.name, labels[chosen] or item.name, item.unit, values)


def _is_smaller(one: Series, other: Series) -> bool:
    shared = sorted(one.keys() & other.keys())
    return sum(abs(one[period]) for period in shared) < sum(abs(other[period]) for period in shared)


def agree(one: Series, other: Series) -> bool:
    """Whether two series share a period, and have the same value in every period that they share."""
    shared = one.keys() & other.keys()
    return bool(shared) and all(one[period] == other[period] for period in shared)


def _drop_scale_errors(filings: list[Filing], kind: str, common_income: dict[str, Series]) -> Counter[str]:
    """Where earnings per share times shares is nowhere near net income, drop the one of the three that is faulty.

    That is the one furthest, in orders of magnitude, from what the company reports when the three do fit.
    """
    names = (f"{kind} shares", f"{kind} earnings per share", "net income")
    sound: dict[str, list[float]] = defaultdict(list)
    clashes = []
    for filing in filings:
        rows = filing.statements["income"]
        if not all(name in rows for name in names):
            continue
        for period in rows[names[0]].values:
            shares, per_share, income = (abs(rows[name].values.get(period, 0)) for name in names)
            if not (shares and per_share and income):
                continue
            sizes = dict(zip(names, map(math.log10, (shares, per_share, income)), strict=True))
            earnings = (income, abs(common_income[filing.accession].get(period, 0)) or income)
            if any(1 / SCALE_ERROR < shares * per_share / amount < SCALE_ERROR for amount in earnings):
                for name in names:
                    sound[name].append(sizes[name])
            else:
                clashes.append((rows, period, sizes))
    usual = {name: statistics.median(sizes) for name, sizes in sound.items()}
    dropped: Counter[str] = Counter()
    for rows, period, sizes in clashes:
        faulty = max(usual, key=lambda name: abs(sizes[name] - usual[name]), default=names[0])
        del rows[faulty].values[period]
        dropped[f"{faulty} on the wrong scale"] += 1
    return dropped
