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
from nrpd_utils.data.finqa import in_finqa_style, spaced
from nrpd_utils.paper.descriptions import infix, locate
from nrpd_utils.tables.hidden import check_readings
from nrpd_utils.tables.records import FAULT, read_records
from nrpd_utils.tables.tables import SUFFIXES, read_table

_PROGRAM = re.compile(rf"\s*(?:{'|'.join(OPERATIONS)})\s*\(")


class Labelled(NamedTuple):
    """A question as the user would ask it, and as an example to train on."""

    table: Table
    question: str
    description: str  # In the table's own names, with no cell pinned.
    example: Example


def read_tables(folder: Path, leave_out: Path, reading: Mapping[str, Any]) -> tuple[dict[str, Table], dict[str, str]]:
    """The tables in a folder and below it, and what is wrong with the other files, both by path within it."""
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


def _gold(table: Table, question: str, formula: str) -> tuple[Program, dict[str, int], Table]:
    """The formula's program, the row of each of its cells, and the table turned so that those are rows."""
    axes = axes_of(table)
    turned = (axes.flipped if axes.periods_run_down else axes).table
    if _PROGRAM.match(formula):
        check_question(question, axes)
        program = Program.parse(formula)
        turned = table if program.row_headers else turned
        if missing := [x for x in program.literals if not cells_holding(x, in_finqa_style(turned))]:
            raise ProgramError(f"{missing[0]} is in no cell. To use other numbers, write the formula in names.")
        program.execute(turned)
        return program, locate(program, in_finqa_style(turned), question), turned
    answer = Reasoner.load().ask(turned, question, formula)
    places = [cell.place for cell in answer.cells]
    if parse_description(formula, turned).axes.is_flipped:
        turned, places = turned.transposed(), [(c, r) for r, c in places]
    return answer.program, {spellings(turned.rows[r][c])[0]: r for r, c in places}, turned


def _gold_value(question: str, formula: str, table: Table) -> Answer:
    program, _, turned = _gold(table, question, formula)
    return program.execute(turned)


def _labelled(line: int, table: Table, question: str, formula: str) -> Labelled:
    check_readings(table, partial(_gold_value, question, formula))
    program, rows, turned = _gold(table, question, formula)
    styled = in_finqa_style(turned)
    renamed = Program(tuple(Step(s.op, spaced(s.a), s.b) if s.reads_row else s for s in program.steps))
    needed = sorted({*rows.values(), *(turned.find(header) or 0 for header in program.row_headers)})
    described = [
        infix(p, {number: t.name(row) for number, row in rows.items()})
        for p, t in ((program, turned), (renamed, styled))
    ]
    example = Example(
        f"line {line}",
        spaced(question),
        styled,
        renamed,
        program.execute(turned),
        described[1],
        tuple(needed),
        (),
        tuple(needed),
    )
    return Labelled(table, question, described[0], example)


def read_own(folder: Path, questions: Path, reading: Mapping[str, Any]) -> tuple[list[Table], list[Labelled]]:
    """The tables and the labelled questions. If any line or table is faulty, one error lists them all."""
    records = read_records(questions, ("table", "question", "formula"))
    tables, unread = read_tables(folder, questions, reading)
    by_stem = {str(Path(name).with_suffix("")): name for name in tables}
    labelled, faults = [], list(unread.values())
    for line, record in records:
        name = record["table"].replace("\\", "/")
        name = name if name in tables else by_stem.get(name, name)
        try:
            if FAULT in record:
                raise DataError(record[FAULT])
            if empty := [column for column in ("table", "question", "formula") if not record[column]]:
                raise DataError(f"It has no {' and no '.join(empty)}.")
            if name not in tables:
                raise DataError(f"The table {name!r} {'cannot be read' if name in unread else f'is not in {folder}'}.")
            labelled.append(_labelled(line, tables[name], record["question"], record["formula"]))
        except NrpdError as error:
            faults.append(f"line {line}: {error}")
    if faults:
        raise DataError(
            "\n".join([f"Nothing was trained. Mend these {len(faults)} faults in {questions} and its tables:", *faults])
        )
    return list(tables.values()), labelled
