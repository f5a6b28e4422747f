"""A company-facts file, regrouped into its filings. Nothing is derived, and no value crosses between filings.

A fact's `fy`, `fp` and `frame` are never read: they describe the filing or a calendar slot, not the fact's period.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from nrpd_utils.core.errors import DataError
from nrpd_utils.core.files import read_json
from nrpd_utils.data.sec.line_items import COMMON_INCOME, LINE_ITEMS, SEC_UNITS, USD
from nrpd_utils.data.sec.rows import DateRange, Row, Series, statement_rows
from nrpd_utils.data.sec.scale_errors import drop_scale_errors

FORMS = {form + amended for form in ("10-K", "10-KT", "10-Q", "10-QT") for amended in ("", "/A")}

_TAG_UNITS = {
    tag: SEC_UNITS[item.unit if tag in item.tags else USD]
    for item in LINE_ITEMS
    for tag in (*item.tags, *item.parts, *(other for others in item.unless.values() for other in others))
}
_BALANCE_TAGS = {tag for item in LINE_ITEMS if item.statement == "balance" for tag in item.tags}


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


@dataclass(frozen=True)
class _TaggedFiling:
    """A filing's values by tag, before they are made into rows."""

    form: str
    filed: str
    tags: dict[str, Series]


def read_statements(path: str | Path) -> pd.DataFrame:
    """Return every line item of every 10-K and 10-Q in a company-facts file, as filed and unscaled.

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
    """Return a company's filings from its company-facts file, without the values that are faulty."""
    document = read_json(path)
    dropped: Counter[str] = Counter()
    try:
        cik = int(document["cik"])
        concepts = document["facts"].get("us-gaap", {})
        by_filing = _group_by_filing(concepts, dropped)
        labels = {tag: str(concepts[tag].get("label") or "") for tag in _TAG_UNITS if tag in concepts}
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise DataError(
            f"{path} is not laid out like the SEC's company facts ({type(error).__name__}: {error}). Download it again."
        ) from error

    filings = []
    common_income = {}
    for accession, tagged in by_filing.items():
        statements = statement_rows(tagged.tags, labels, dropped)
        filings.append(Filing(accession=accession, form=tagged.form, filed=tagged.filed, statements=statements))
        common_income[accession] = tagged.tags.get(COMMON_INCOME, {})
    filings.sort(key=lambda filing: (filing.filed, filing.accession))
    dropped += drop_scale_errors({filing.accession: _values_by_item(filing) for filing in filings}, common_income)
    name = str(document.get("entityName") or f"CIK {cik}")
    return CompanyFacts(cik=cik, name=name, filings=filings, dropped=dropped)


def _values_by_item(filing: Filing) -> dict[str, Series]:
    """Return the values of each of a filing's rows. They are not copies, so deleting one deletes it from the row."""
    return {item: row.values for rows in filing.statements.values() for item, row in rows.items()}


def _known_facts(concepts: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each fact of a 10-K or a 10-Q that has a tag that we know, with that tag."""
    for tag, unit in _TAG_UNITS.items():
        for fact in concepts.get(tag, {}).get("units", {}).get(unit, ()):
            if fact.get("form") in FORMS:
                yield tag, fact


def _group_by_filing(concepts: dict[str, Any], dropped: Counter[str]) -> dict[str, _TaggedFiling]:
    """Return each filing by its accession. Faulty facts are counted in `dropped`."""
    filings: dict[str, _TaggedFiling] = {}
    for tag, fact in _known_facts(concepts):
        value = fact.get("val")
        accession = fact.get("accn")
        if type(value) not in (int, float) or not isinstance(accession, str):
            dropped["no number or no accession"] += 1
            continue
        period = _date_range(fact.get("start") or "", fact.get("end"))
        if period is None:
            dropped["impossible period"] += 1
            continue
        is_dated_as_balance = not period.start
        is_balance = tag in _BALANCE_TAGS
        if is_dated_as_balance != is_balance:  # Such as a dividend that is dated by the day it was declared.
            continue
        if accession not in filings:
            filings[accession] = _TaggedFiling(form=fact["form"], filed=str(fact.get("filed") or ""), tags={})
        series = filings[accession].tags.setdefault(tag, {})
        series.setdefault(period, float(fact["val"]))
    return filings


@lru_cache(maxsize=1 << 16)
def _date_range(start: Any, end: Any) -> DateRange | None:
    """Return a fact's period, or None unless its dates are ISO dates in the right order."""
    try:
        are_iso = all(date.fromisoformat(day).isoformat() == day for day in (start or end, end))
        return DateRange(start, end) if are_iso and start <= end else None
    except (TypeError, ValueError):
        return None
