"""The results that a workbook has saved for its formulas, and which of them cannot be relied on."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from openpyxl.formula import Tokenizer
from openpyxl.utils import get_column_letter, range_boundaries

from nrpd_utils.core.errors import DataError

# A program that writes formulas and cannot calculate them asks the spreadsheet to, which drops the request on saving.
_NOT_CALCULATED = re.compile(rb'fullCalcOnLoad="(?:1|true)"|calcOnSave="(?:0|false)"|calcCompleted="(?:0|false)"')
_SUBTOTAL = re.compile(r"\bSUBTOTAL\(\s*(?P<function>\d+)|\bAGGREGATE\(\s*\d+\s*,\s*[1357]\b", re.I)
_CELLS = re.compile(r"[A-Z]{1,3}\d*(?::[A-Z]{1,3}\d*)?")
LAST_ROW = 2**20


class Formula(NamedTuple):
    """Rows and columns count from 1."""

    row: int
    column: int
    text: str
    result: str

    @property
    def place(self) -> str:
        return f"{get_column_letter(self.column)}{self.row}"


def check_calculated(formulas: list[Formula], workbook_xml: bytes, what: object) -> None:
    """Refuse a formula that has no result, or only the 0 that stands in for one."""
    may_be_stand_ins = _NOT_CALCULATED.search(workbook_xml)
    for formula in formulas:
        is_missing = not formula.result and '""' not in formula.text
        if is_missing or (may_be_stand_ins and formula.result in ("0", "0%", "False")):
            raise DataError(
                f"Cell {formula.place} of {what} is a formula that was never calculated. "
                "Open the file in a spreadsheet, recalculate it and save it."
            )


def _references(formula: Formula) -> list[str]:
    return [token.value.replace("$", "") for token in Tokenizer(formula.text).items if token.subtype == "RANGE"]


def _areas(references: list[str]) -> Iterator[tuple[range, range]]:
    """Yield the rows and the columns of each reference such as `C2:C5` or `C:C`."""
    for reference in filter(_CELLS.fullmatch, references):
        left, top, right, bottom = range_boundaries(reference)
        yield range(top or 1, (bottom or LAST_ROW) + 1), range(left, right + 1)


def _any_within(sorted_rows: list[int], rows: range) -> bool:
    return bisect_left(sorted_rows, rows.start) < bisect_left(sorted_rows, rows.stop)


def _omits_rows(formula: Formula, hidden_rows: list[int], is_filtered: bool) -> bool:
    found = _SUBTOTAL.search(formula.text)
    if not found:
        return False
    # Functions 1 to 11 leave out only the rows that a filter hides.
    if found["function"] and int(found["function"]) < 100 and not is_filtered:
        return False
    references = _references(formula)
    if not all(map(_CELLS.fullmatch, references)):  # A name, such as `Sales[Amount]`, may cover any rows.
        return True
    return any(_any_within(hidden_rows, rows) for rows, _ in _areas(references))


def partial_totals(formulas: list[Formula], hidden_rows: Collection[int], is_filtered: bool) -> list[Formula]:
    """Return the formulas, such as SUBTOTAL, whose results leave out hidden rows."""
    hidden = sorted(hidden_rows)
    return [formula for formula in formulas if hidden and _omits_rows(formula, hidden, is_filtered)]


def first_dependent(formulas: list[Formula], totals: list[Formula]) -> Formula | None:
    """Return another formula that is calculated from one of these totals."""
    if not totals:
        return None
    rows_in = defaultdict[int, list[int]](list)
    for total in sorted(totals):
        rows_in[total.column].append(total.row)
    for formula in sorted(set(formulas) - set(totals)):
        if "[#totals]" in formula.text.lower():
            return formula
        for rows, columns in _areas(_references(formula)):
            if any(column in columns and _any_within(own, rows) for column, own in rows_in.items()):
                return formula
    return None
