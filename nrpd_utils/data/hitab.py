"""HiTab's statistical tables, and its arithmetic questions with each spreadsheet formula turned into a program."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

from nrpd_utils.core.errors import DataError, ProgramError
from nrpd_utils.core.example import Example
from nrpd_utils.core.files import read_json
from nrpd_utils.core.numbers import cell_number
from nrpd_utils.core.score import rounded
from nrpd_utils.core.table import Table
from nrpd_utils.data.download import HITAB_FILE
from nrpd_utils.data.finqa import in_finqa_style, spaced
from nrpd_utils.data.tatqa import to_program

_CELL = re.compile(r"([A-Z])(\d+)")


def read_table(folder: Path, name: str) -> Table:
    """Return a table as it is printed, with each merged header over all its columns, and its title as a note."""
    raw = read_json(folder / "tables" / "raw" / f"{name}.json")
    grid = [list(row) for row in raw["texts"]]
    for region in raw["merged_regions"]:
        row, first = region["first_row"], region["first_column"]
        if first == 0 or row >= len(grid):  # A region that starts among the rows' names is no column's header.
            continue
        for column in range(first + 1, region["last_column"] + 1):
            if column < len(grid[row]) and cell_number(grid[row][first]) is None:
                grid[row][column] = grid[row][first]
    return Table(Table.from_rows(grid).rows, (raw["title"],))


def _samples(folder: Path) -> list[dict[str, Any]]:
    try:
        samples = [orjson.loads(line) for line in (folder / HITAB_FILE).read_bytes().splitlines() if line.strip()]
        return [sample | {"table_id": str(sample["table_id"])} for sample in samples]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise DataError(f"{folder / HITAB_FILE} is not a HiTab file ({error!r}). Replace it with one.") from error


def other_tables(folder: Path) -> list[Table]:
    """Return the tables outside the dev split, which may be trained on."""
    asked_about = {sample["table_id"] for sample in _samples(folder)}
    names = sorted({path.stem for path in (folder / "tables" / "raw").glob("*.json")} - asked_about)
    return [in_finqa_style(read_table(folder, name).tidied()) for name in names]


def _arithmetic(formula: str) -> str | None:
    """Return a spreadsheet formula with its sums and averages spelt out, if it is then arithmetic over cells."""

    def spelt_out(call: re.Match[str]) -> str:
        cells = []
        for first, last in re.findall(r"([A-Z]\d+)(?::([A-Z]\d+))?", call[2]):
            last = last or first
            rows = range(int(first[1:]), int(last[1:]) + 1)
            cells += [f"{chr(column)}{row}" for column in range(ord(first[0]), ord(last[0]) + 1) for row in rows]
        return f"({'+'.join(cells)})" if call[1] == "SUM" else f"(({'+'.join(cells)})/{len(cells)})"

    text = re.sub(r"(SUM|AVERAGE)\(([A-Z\d:, ]+)\)", spelt_out, formula.removeprefix("=").strip())
    has_an_operation = re.search(r"[\d)] ?[-+*/]", text)
    has_nothing_else = re.fullmatch(r"(?:[-+*/(). \d]|[A-Z]\d)+", text)
    return text if has_an_operation and has_nothing_else else None


def arithmetic_questions(folder: Path, for_tuning: bool) -> Iterator[tuple[dict[str, Any], Table, str]]:
    """Yield each question whose one answer is arithmetic, its table, and its formula with `{row,column}` for each cell.

    Every other table of the dev split is for tuning, and the rest are for reports.
    """
    samples = _samples(folder)
    table_ids = sorted({sample["table_id"] for sample in samples})
    chosen = set(table_ids[0::2] if for_tuning else table_ids[1::2])
    for sample in samples:
        if sample["table_id"] not in chosen:
            continue
        answers = sample["answer"]
        formula = _arithmetic(sample["answer_formulas"][0])
        if len(answers) == 1 and not isinstance(answers[0], str) and formula:
            cell, place = next(iter(sample["reference_cells_map"].items()), ("A1", "(0"))
            first = int(cell[1:]) - int(place[1:].partition(",")[0])  # The sheet's number for the first row.
            yield sample, read_table(folder, sample["table_id"]), _with_places(formula, first)


def _with_places(formula: str, first: int) -> str:
    """Return a formula with `{row,column}` for each cell such as B7, where the sheet numbers row 0 as `first`."""
    return _CELL.sub(lambda cell: f"{{{int(cell[2]) - first},{ord(cell[1]) - ord('A')}}}", formula)


def _example(sample: dict[str, Any], printed: Table, formula: str) -> Example:
    def number(place: re.Match[str]) -> str:
        if not (found := cell_number(printed.rows[int(place[1])][int(place[2])])):
            raise ProgramError("a number is not in the table")
        return found

    table = in_finqa_style(printed.tidied())
    program = to_program(re.sub(r"\{(\d+),(\d+)\}", number, formula), table)
    if not any(math.isclose(float(program.execute()) * scale, sample["answer"][0], abs_tol=1e-4) for scale in (1, 100)):
        raise ProgramError("the program does not give the published answer")
    return Example(
        id=str(sample["id"]),
        question=spaced(sample["question"]),
        table=table,
        program=program,
        answer=rounded(program.execute()),
    )


def read_questions(folder: Path, for_tuning: bool) -> tuple[list[Example], Counter[str]]:
    """Return the examples, with no description or context yet, and how many were left out for which reason."""
    examples, left_out = [], Counter[str]()
    try:
        for question in arithmetic_questions(folder, for_tuning):
            try:
                examples.append(_example(*question))
            except ProgramError as error:
                left_out[str(error)] += 1
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise DataError(f"{folder} does not hold HiTab's files ({error!r}). Replace them.") from error
    return examples, left_out
