"""Count the right, wrong and refused answers of `nrpd ask` on TAT-QA's and HiTab's arithmetic questions.

    NRPD_DATA=data python tools/score_rule.py tatqa|hitab development|report [--show]

The rule was developed on TAT-QA's first 70 dev tables and on every other dev table of HiTab. The rest are for reports.
A description is made from the gold program as the paper makes it, so it names rows and no columns.
"""

import json
import math
import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import nrpd_utils as nrpd
from nrpd_utils.core.numbers import cell_number
from nrpd_utils.data.finqa import in_finqa_style
from nrpd_utils.data.tatqa import to_program


class Case(NamedTuple):
    table: nrpd.Table
    question: str
    description: str | None
    expected: float
    tolerance: float


def tatqa(data: Path, is_development: bool) -> Iterator[Case]:
    """Every arithmetic question about a table alone. One whose derivation is no program has no description."""
    records = json.loads((data / "tatqa" / "tatqa_dataset_dev.json").read_bytes())
    for record in records[:70] if is_development else records[70:]:
        table = nrpd.Table.from_rows(record["table"]["table"]).tidied()
        for asked in record["questions"]:
            if (asked["answer_type"], asked["answer_from"]) == ("arithmetic", "table"):
                description, styled = None, in_finqa_style(table)
                with suppress(nrpd.NrpdError):
                    description = nrpd.describe(to_program(asked["derivation"], styled), styled, asked["question"])
                yield Case(table, asked["question"], description, float(asked["answer"]), 0.0051)


def _hitab_grid(raw: dict) -> list[list[str]]:
    """With each merged header written over all its columns, as `read_table` does for a workbook."""
    grid = [list(row) for row in raw["texts"]]
    for region in raw["merged_regions"]:
        row, first = region["first_row"], region["first_column"]
        for column in range(first + 1, region["last_column"] + 1) if first and row < len(grid) else ():
            if column < len(grid[row]) and cell_number(grid[row][first]) is None:
                grid[row][column] = grid[row][first]
    return grid


def _hitab_description(formula: str, names: dict[int, str]) -> str | None:
    """A spreadsheet formula with row names for cells, if it is arithmetic over sums and averages of cells."""

    def spelt_out(call: re.Match[str]) -> str:
        cells = []
        for first, last in re.findall(r"([A-Z]\d+)(?::([A-Z]\d+))?", call[2]):
            last = last or first
            rows = range(int(first[1:]), int(last[1:]) + 1)
            cells += [f"{chr(column)}{row}" for column in range(ord(first[0]), ord(last[0]) + 1) for row in rows]
        return f"({'+'.join(cells)})" if call[1] == "SUM" else f"(({'+'.join(cells)})/{len(cells)})"

    text = re.sub(r"(SUM|AVERAGE)\(([A-Z\d:, ]+)\)", spelt_out, formula.removeprefix("=").strip())
    if not re.search(r"[\d)] ?[-+*/]", text) or not re.fullmatch(r"(?:[-+*/(). \d]|[A-Z]\d)+", text):
        return None
    return re.sub(r"[A-Z](\d+)", lambda cell: names[int(cell[1])], re.sub(r"[-+*/]", r" \g<0> ", text))


def hitab(data: Path, is_development: bool) -> Iterator[Case]:
    """Every question whose one answer is arithmetic over cells."""
    samples = [json.loads(line) for line in (data / "hitab" / "dev_samples.jsonl").read_bytes().splitlines()]
    chosen = sorted({sample["table_id"] for sample in samples})[0 if is_development else 1 :: 2]
    for sample in samples:
        answers = sample["answer"]
        if sample["table_id"] not in chosen or len(answers) != 1 or isinstance(answers[0], str):
            continue
        raw = json.loads((data / "hitab" / "tables" / "raw" / f"{sample['table_id']}.json").read_bytes())
        grid = _hitab_grid(raw)
        cell, place = next(iter(sample["reference_cells_map"].items()), ("A1", "(0"))
        first = int(re.sub(r"\D", "", cell)) - int(place[1:].partition(",")[0])  # The sheet's number for the first row.
        names = {number: row[0] or "unnamed" for number, row in enumerate(grid, first)}
        if description := _hitab_description(sample["answer_formulas"][0], names):
            table = nrpd.Table(nrpd.Table.from_rows(grid).rows, (raw["title"],))
            yield Case(table, sample["question"], description, answers[0], 1e-5)


def verdict(case: Case, description: str | None) -> tuple[str, object]:
    """A share counts as right in percent too, since the published answers give it either way."""
    try:
        answer = nrpd.Reasoner.load().ask(case.table, case.question, description)
    except nrpd.NrpdError as error:
        return "refused", error
    values = [] if isinstance(answer.value, str) else [answer.value, 100 * answer.value]
    signs = (
        s
        for s in (1, -1)
        if any(math.isclose(s * x, case.expected, rel_tol=1e-4, abs_tol=case.tolerance) for x in values)
    )
    return {1: "right", -1: "wrong in sign", 0: "wrong otherwise"}[next(signs, 0)], f"{answer.value} = {answer.working}"


def main(name: str, part: str, show: str = "") -> None:
    cases = list({"tatqa": tatqa, "hitab": hitab}[name](Path(os.environ.get("NRPD_DATA", "data")), part != "report"))
    for is_described in (True, False):
        counts = Counter[str]()
        for case in (case for case in cases if case.description or not is_described):
            description = case.description if is_described else None
            outcome, got = verdict(case, description)
            counts[outcome] += 1
            if show and outcome != "right":
                print(f"{outcome}: {case.question} [{description}] {case.expected}, got {got}")
        shares = (
            f"{outcome} {100 * counts[outcome] / counts.total():.1f}%"
            for outcome in ("right", "wrong in sign", "wrong otherwise", "refused")
        )
        print(f"{'With' if is_described else 'Without'} a description, of {counts.total()}: {', '.join(shares)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
