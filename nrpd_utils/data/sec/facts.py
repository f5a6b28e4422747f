"""A company-facts file, regrouped into its filings. Nothing is derived, and no value crosses between filings.

A fact's `fy`, `fp` and `frame` are never read: they describe the filing or a calendar slot, not the fact's period.
"""

from collections import Counter
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from nrpd_utils.core.errors import DataError
from nrpd_utils.core.files import read_json
from nrpd_utils.data.sec.line_items import COMMON_INCOME, LINE_ITEMS, SEC_UNITS, USD
from nrpd_utils.data.sec.rows import Period, Row, Series, agree, statement_rows
from nrpd_utils.data.sec.scale_errors import SCALE_ERROR, drop_scale_errors

__all__ = [
    "FORMS",
    "SCALE_ERROR",
    "CompanyFacts",
    "Filing",
    "Period",
    "Row",
    "Series",
    "agree",
    "read_facts",
    "read_statements",
]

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
        Filing(accession, form, filed, statement_rows(tags, labels, dropped))
        for accession, (form, filed, tags) in by_filing.items()
    ]
    filings.sort(key=lambda filing: (filing.filed, filing.accession))
    common_income = {accession: tags.get(COMMON_INCOME, {}) for accession, (_, _, tags) in by_filing.items()}
    values = {
        filing.accession: {item: row.values for rows in filing.statements.values() for item, row in rows.items()}
        for filing in filings
    }
    dropped += drop_scale_errors(values, common_income)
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
