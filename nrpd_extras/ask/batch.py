"""A file of questions in, a file of answers out."""

import codecs
import csv
import io
import json
from pathlib import Path
from typing import Any

from nrpd_extras.ask.reasoner import Reasoner, is_formula
from nrpd_extras.ask.subject import Subject
from nrpd_extras.proposers.chat import ProposerError
from nrpd_utils.core.delimited import Line
from nrpd_utils.core.errors import DataError, NrpdError, QuestionError, SettingsError
from nrpd_utils.core.files import read_bytes, read_json, write_bytes
from nrpd_utils.core.markup import csv_text
from nrpd_utils.core.outputs import FileKind, Output
from nrpd_utils.tables.grid import cell_at
from nrpd_utils.tables.records import FAULT, as_records, read_rows
from nrpd_utils.tables.sheet import cleaned
from nrpd_utils.tables.text import decoded

COLUMNS = ("line", "question", "value", "program", "cells", "confidence", "description", "method", "notes", "refused")
ADDED_COLUMNS = ("answer", "working", "formula", "sentence")
FAILED = "Not answered, since the proposer failed: "  # How `refused` starts where it is no refusal.
MOST_FAILURES = 3  # In a row, after which the proposer is asked no more.


def _holds_answers(path: Path) -> bool:
    """Return whether a file is one of answers, as CSV or as JSON."""
    if read_bytes(path).removeprefix(codecs.BOM_UTF8).startswith(",".join(COLUMNS).encode()):
        return True
    entries = read_json(path)
    return isinstance(entries, list) and all(isinstance(e, dict) and e.keys() >= set(COLUMNS) for e in entries)


ANSWERS_FILE = FileKind("a file of answers", _holds_answers)


def _questions(path: Path) -> tuple[list[str], list[Line], str]:
    """Return a file's header, the lines below it and its delimiter. A text file has a question on each line."""
    if path.suffix.lower() != ".txt":
        return read_rows(path, ("question",))
    lines = [(number, [line]) for number, line in enumerate(decoded(path).splitlines(), 1) if line.strip()]
    return ["question"], lines, ""


def _own_columns(header: list[str], lines: list[Line]) -> dict[int, str]:
    """Return the name of each other column that the user has headed or filled. A name that is taken gets `(yours)`."""
    keys = [cleaned(name).lower() for name in header]
    read = {keys.index(name) for name in ("question", "description") if name in keys}
    names: dict[int, str] = {}
    for column, name in enumerate(header):
        if column in read:
            continue
        while name in COLUMNS or name in names.values():
            name += " (yours)"
        names[column] = name
    return {column: name for column, name in names.items() if header[column] or _is_filled(column, lines)}


def _is_filled(column: int, lines: list[Line]) -> bool:
    return any(cell_at(fields, column) for _, fields in lines)


class _Asker:
    """Answers the records of one file, and gives up on a proposer that keeps failing."""

    def __init__(self, reasoner: Reasoner, subject: Subject, text: str) -> None:
        self.reasoner = reasoner
        self.subject = subject
        self.text = text
        self.failures: list[str] = []  # Since the proposer last replied.

    def columns(self, record: dict[str, str]) -> dict[str, Any]:
        """Return the columns of the answer to one record, or those that say why it has none."""
        description = record.get("description")
        if FAULT in record:
            return {"description": description, "refused": record[FAULT]}
        needs_proposer = bool(self.reasoner.proposer) and not description
        if needs_proposer and len(self.failures) >= MOST_FAILURES:
            return {"description": description, "refused": FAILED + self.failures[-1]}
        try:
            columns = self.reasoner.ask(self.subject, record["question"], description, text=self.text).to_dict()
        except ProposerError as error:
            self.failures.append(str(error))
            return {"description": description, "refused": FAILED + str(error)}
        except NrpdError as error:
            columns = {"description": description, "refused": str(error)}
        if needs_proposer:
            self.failures.clear()
        return columns


def _check_readable(reasoner: Reasoner, subject: Subject, records: list[dict[str, str]]) -> None:
    """Raise the table's own error if no question could be answered from it."""
    has_formulas = any(is_formula(record.get("description") or "") for record in records)
    _ = subject.cells if reasoner.proposer or has_formulas else subject.table


def _in_columns(answer: dict[str, Any], own: dict[str, str]) -> dict[str, Any]:
    """Return an entry with COLUMNS first, then the user's `own`, then ADDED_COLUMNS under names that are free."""
    entry = {name: answer.get(name) for name in COLUMNS} | own
    for name in ADDED_COLUMNS:
        free_name = f"{name} (nrpd)" if name in own else name
        entry[free_name] = answer.get(name)
    return entry


def answer_all(reasoner: Reasoner, subject: Subject, questions: Path, text: str = "") -> list[dict[str, Any]]:
    """Return an entry for each question, in order. One that is refused has the reason, and does not stop the rest."""
    reasoner.check_text(text)
    header, lines, delimiter = _questions(questions)
    if not lines:
        raise DataError(f"{questions} has no questions.")
    own_columns = _own_columns(header, lines)
    records = list(as_records(header, lines, delimiter))
    _check_readable(reasoner, subject, [record for _, record in records])
    asker = _Asker(reasoner, subject, text)
    entries = []
    for (line, record), (_, fields) in zip(records, lines, strict=True):
        answer = {"line": line, "question": record["question"]} | asker.columns(record)
        own = {name: cell_at(fields, column) for column, name in own_columns.items()}
        entries.append(_in_columns(answer, own))
    return entries


def as_csv(entries: list[dict[str, Any]]) -> str:
    """Return the entries as CSV, with each list in one field."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(csv_text, entries[0]))
    for entry in entries:
        cells = "; ".join(f"{cell['row']}[{cell['column']}]" for cell in entry["cells"] or ())
        flat = entry | {"cells": cells, "notes": " ".join(entry["notes"] or ())}
        writer.writerow(csv_text(value) if isinstance(value, str) else value for value in flat.values())
    return text.getvalue()


def answer_file(
    reasoner: Reasoner, subject: Subject, questions: Path, out: Output | None, as_json: bool = False, text: str = ""
) -> None:
    """Write or print every answer, and only then raise if any question was refused or the proposer failed."""
    if out and out.suffix not in (".csv", ".json"):
        raise SettingsError(f"Answers are written as CSV or JSON, so {out.path} should end in .csv or .json.")
    entries = answer_all(reasoner, subject, questions, text)
    as_json = out.suffix == ".json" if out else as_json
    written = json.dumps(entries, indent=2) + "\n" if as_json else as_csv(entries)
    if out:
        write_bytes(out.checked(), written.encode())
    else:
        print(written, end="")
    _raise_if_unanswered(entries)


def _lines_of(entries: list[dict[str, Any]]) -> str:
    return ", ".join(str(entry["line"]) for entry in entries[:20]) + (" and more" if len(entries) > 20 else "")


def _raise_if_unanswered(entries: list[dict[str, Any]]) -> None:
    unanswered = [entry for entry in entries if entry["refused"]]
    failed = [entry for entry in unanswered if entry["refused"].startswith(FAILED)]
    refused = [entry for entry in unanswered if not entry["refused"].startswith(FAILED)]
    refusals = (
        f"{len(refused)} of {len(entries)} questions were refused (line {_lines_of(refused)}). `refused` says why."
    )
    if failed:
        cause = failed[-1]["refused"].removeprefix(FAILED)
        count = f"{len(failed)} of {len(entries)} questions (line {_lines_of(failed)})"
        failure = f"The proposer failed on {count}, and the other answers are kept. {cause}"
        raise ProposerError(f"{failure} {refusals}" if refused else failure)
    if refused:
        raise QuestionError(refusals)
