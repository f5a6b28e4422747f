"""A user's folder of tables and file of questions with formulas, checked line by line."""

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from nrpd_extras.ask.reasoner import Reasoner
from nrpd_extras.guided.frozen.axes import axes_of
from nrpd_extras.guided.frozen.parser import parse_description
from nrpd_extras.guided.refusals import check_question
from nrpd_utils.core.errors import DataError, NrpdError, ProgramError
from nrpd_utils.core.example import Example
from nrpd_utils.core.numbers import spellings
from nrpd_utils.core.program import OPERATIONS, Answer, Program, Step
from nrpd_utils.core.table import Table, cells_holding
from nrpd_utils.data.finqa import SPLITS, in_finqa_style, spaced
from nrpd_utils.paper.descriptions import infix, locate
from nrpd_utils.tables.hidden import check_readings
from nrpd_utils.tables.records import FAULT, read_records
from nrpd_utils.tables.tables import SUFFIXES, read_table

_COLUMNS = ("table", "question", "formula")
_SPLIT_NAMES = {"training": "train", "validation": "dev", "valid": "dev", "val": "dev"}
_PROGRAM = re.compile(rf"\s*(?:{'|'.join(OPERATIONS)})\s*\(")


class Labelled(NamedTuple):
    """A question as the user would ask it, and as an example to train on."""

    table: Table
    question: str
    description: str  # In the table's own names, with no cell pinned.
    example: Example
    split: str = ""  # What the file's optional `split` column says, as one of SPLITS.


def read_tables(folder: Path, leave_out: Path, reading: Mapping[str, Any]) -> tuple[dict[str, Table], dict[str, str]]:
    """Return the tables in a folder and below it, and what is wrong with the other files, both by path within it."""
    if not folder.is_dir():
        raise DataError(f"{folder} is not a folder. Give one that holds CSV, TSV or xlsx files.")
    tables, faults = {}, {}
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        hidden = any(part.startswith((".", "~$")) for part in name.parts)
        if path.suffix.lower() in SUFFIXES and not hidden and path.resolve() != leave_out.resolve():
            try:
                tables[name.as_posix()] = read_table(path, **reading)
            except NrpdError as error:
                faults[name.as_posix()] = str(error)
    if not tables and not faults:
        raise DataError(f"{folder} has no CSV, TSV or xlsx file.")
    return tables, faults


class _Gold(NamedTuple):
    """What a formula means in a table."""

    program: Program
    row_of: dict[str, int]  # The row of each number that it reads.
    table: Table  # Turned, if need be, so that what the formula names are rows.


def _gold(table: Table, question: str, formula: str) -> _Gold:
    """Return what a formula means, whether it is written as a program or in the table's names."""
    axes = axes_of(table)
    turned = (axes.flipped if axes.periods_run_down else axes).table
    if not _PROGRAM.match(formula):
        return _gold_of_names(turned, question, formula)
    check_question(question, axes)
    program = Program.parse(formula)
    return _gold_of_program(table if program.row_headers else turned, question, program)


def _gold_of_program(table: Table, question: str, program: Program) -> _Gold:
    """Return a program with the rows of its numbers, or raise a ProgramError if one is in no cell or it cannot run."""
    styled = in_finqa_style(table)
    for number in program.literals:
        if not cells_holding(number, styled):
            raise ProgramError(f"{number} is in no cell. To use other numbers, write the formula in names.")
    program.execute(table)
    return _Gold(program, locate(program, styled, question), table)


def _gold_of_names(table: Table, question: str, formula: str) -> _Gold:
    """Return the program that the rule makes of a formula in names, with the rows of its numbers."""
    answer = Reasoner.load().ask(table, question, formula)
    if answer.method == "formula" or answer.program is None:
        raise DataError("A model cannot be trained on a spreadsheet formula. Write it in names, or as a program.")
    places = [cell.place for cell in answer.cells]
    if parse_description(formula, table).axes.is_flipped:
        table = table.transposed()
        places = [(column, row) for row, column in places]
    row_of = {spellings(table.rows[row][column])[0]: row for row, column in places}
    return _Gold(answer.program, row_of, table)


def _gold_value(question: str, formula: str, table: Table) -> Answer:
    gold = _gold(table, question, formula)
    return gold.program.execute(gold.table)


def _description(gold: _Gold) -> str:
    """Return a program in infix form, with each number named by its row."""
    return infix(gold.program, {number: gold.table.name(row) for number, row in gold.row_of.items()})


def _as_in_finqa(gold: _Gold) -> _Gold:
    """Return a program and its table with their names spelt as FinQA spells them."""
    steps = (Step(step.op, spaced(step.a), step.b) if step.reads_row else step for step in gold.program.steps)
    return _Gold(Program(tuple(steps)), gold.row_of, in_finqa_style(gold.table))


def _split(record: dict[str, str]) -> str:
    """Return the split that a line asks for, or nothing if it leaves that open."""
    given = record.get("split", "").lower()
    split = _SPLIT_NAMES.get(given, given)
    if split and split not in SPLITS:
        raise DataError(f"Its split is {record['split']!r}. Write train, dev or test, or leave it empty.")
    return split


def _labelled(line: int, name: str, table: Table, record: dict[str, str]) -> Labelled:
    """Return one line's question with the answer and the description that its formula gives."""
    question = record["question"]
    formula = record["formula"]
    check_readings(table, partial(_gold_value, question, formula))
    gold = _gold(table, question, formula)
    styled = _as_in_finqa(gold)
    whole_rows = [gold.table.find(header) or 0 for header in gold.program.row_headers]
    rows = tuple(sorted({*gold.row_of.values(), *whole_rows}))
    example = Example(
        id=f"line {line}",
        question=spaced(question),
        table=styled.table,
        program=styled.program,
        answer=gold.program.execute(gold.table),
        description=_description(styled),
        rows=rows,
        operand_rows=rows,
        source=name,
    )
    return Labelled(table, question, _description(gold), example, _split(record))


def _check_record(record: dict[str, str]) -> None:
    """Raise a DataError if a line has too many fields or lacks one."""
    if FAULT in record:
        raise DataError(record[FAULT])
    if empty := [column for column in _COLUMNS if not record[column]]:
        raise DataError(f"It has no {' and no '.join(empty)}.")


def read_own(folder: Path, questions: Path, reading: Mapping[str, Any]) -> tuple[dict[str, Table], list[Labelled]]:
    """Return the tables by name, and the labelled questions. One error lists every faulty line and table."""
    records = read_records(questions, _COLUMNS)
    tables, unread = read_tables(folder, questions, reading)
    by_stem = {str(Path(name).with_suffix("")): name for name in tables}
    labelled = []
    faults = list(unread.values())
    for line, record in records:
        name = record["table"].replace("\\", "/")
        if name not in tables:
            name = by_stem.get(name, name)
        try:
            _check_record(record)
            if name in tables:
                labelled.append(_labelled(line, name, tables[name], record))
            elif name in unread:
                raise DataError(f"The table {name!r} cannot be read.")
            else:
                raise DataError(f"The table {name!r} is not in {folder}.")
        except NrpdError as error:
            faults.append(f"line {line}: {error}")
    if faults:
        heading = f"Nothing was trained. Mend these {len(faults)} faults in {questions} and its tables:"
        raise DataError("\n".join([heading, *faults]))
    return tables, labelled
