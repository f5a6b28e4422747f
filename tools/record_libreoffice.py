"""Record what LibreOffice gives for each formula in tests/extras/formulas/libreoffice.jsonl.

To test a new formula, add a line with its `sheet` and `formula`, and run this with `soffice` on the path.
"""

import csv
import datetime
import json
import re
import subprocess
import tempfile
from itertools import groupby
from pathlib import Path
from typing import Any

from openpyxl import Workbook, load_workbook
from openpyxl.worksheet.formula import ArrayFormula

FOLDER = Path(__file__).parents[1] / "tests" / "extras" / "formulas"
RECORD = FOLDER / "libreoffice.jsonl"
FIRST_ROW = 1000  # The formulas stand in column Z from here on, outside every range that they read.


def typed(text: str) -> object:
    """Return a field as a spreadsheet stores it. Our own reader has no part in this."""
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        return datetime.date.fromisoformat(text)
    if re.fullmatch(r"-?[\d.]+%?", text):
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    return text or None


def as_stored(formula: str) -> str:
    """Return a formula as an xlsx file has it, with commas between arguments and a prefix on the newer functions."""
    return re.sub(r"\b(MAXIFS|MINIFS|STDEV\.[SP])\(", r"_xlfn.\1(", formula.replace(";", ","))


def results(sheet: str, formulas: list[str], folder: Path) -> list[Any]:
    """Return LibreOffice's result for each formula, entered as an array formula."""
    book = Workbook()
    with (FOLDER / sheet).open(encoding="utf-8", newline="") as file:
        for fields in csv.reader(file):
            book.active.append(list(map(typed, fields)))
    addresses = [f"Z{FIRST_ROW + number}" for number in range(len(formulas))]
    for address, formula in zip(addresses, formulas, strict=True):
        book.active[address] = ArrayFormula(address, as_stored(formula))
    book.save(folder / "book.xlsx")
    command = ["soffice", "--headless", "--convert-to", "xlsx", "--outdir", "calculated", "book.xlsx"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    calculated = load_workbook(folder / "calculated" / "book.xlsx", data_only=True).active
    return [calculated[address].value for address in addresses]


def main() -> None:
    cases = list(map(json.loads, RECORD.read_text(encoding="utf-8").splitlines()))
    lines = []
    for sheet, group in groupby(cases, key=lambda case: case["sheet"]):
        formulas = [case["formula"] for case in group]
        with tempfile.TemporaryDirectory() as folder:
            for formula, result in zip(formulas, results(sheet, formulas, Path(folder)), strict=True):
                lines.append(json.dumps({"sheet": sheet, "formula": formula, "result": result}) + "\n")
    RECORD.write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
