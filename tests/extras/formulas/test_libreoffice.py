"""Formulas against the results that LibreOffice 7.4 gave. tools/record_libreoffice.py records them."""

import datetime
import json
import re
from functools import cache
from pathlib import Path

import pytest

from nrpd_extras.formulas import compute
from nrpd_utils.core.errors import DescriptionError, QuestionError
from nrpd_utils.tables import read_cells

HERE = Path(__file__).parent
CASES = list(map(json.loads, (HERE / "libreoffice.jsonl").read_text(encoding="utf-8").splitlines()))


@cache
def cells(sheet):
    return read_cells(HERE / sheet)


def as_in_a_sheet(value):
    """Return a value as a spreadsheet stores it, where TRUE is 1 and a date is its day number."""
    if value in ("yes", "no"):
        return int(value == "yes")
    if isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value):
        return (datetime.date.fromisoformat(value) - datetime.date(1899, 12, 30)).days
    return value


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["formula"])
def test_a_formula_gives_what_libreoffice_gives(case):
    expected = case["result"]
    if str(expected).startswith("#"):
        with pytest.raises((DescriptionError, QuestionError)):
            compute(case["formula"], cells(case["sheet"]))
        return
    result = compute(case["formula"], cells(case["sheet"]))
    assert as_in_a_sheet(result.value) == pytest.approx(int(expected) if isinstance(expected, bool) else expected)
    if result.program or not isinstance(result.value, str):
        assert result.program.execute() == pytest.approx(result.value)
