"""A file of questions in, a file of answers out."""

import codecs
import csv
import io
import json
from pathlib import Path
from typing import Any

from nrpd_extras.ask.reasoner import Reasoner
from nrpd_utils.core.delimited import Line
from nrpd_utils.core.errors import DataError, NrpdError, QuestionError, SettingsError
from nrpd_utils.core.files import read_bytes, read_json, write_bytes
from nrpd_utils.core.markup import csv_text
from nrpd_utils.core.outputs import FileKind, Output
from nrpd_utils.core.table import Table
from nrpd_utils.tables.records import FAULT, as_records, read_rows
from nrpd_utils.tables.tables import cleaned
from nrpd_utils.tables.text import decoded

COLUMNS = ("line", "question", "value", "program", "cells", "confidence", "description", "method", "notes", "refused")
ADDED_COLUMNS = ("answer", "working")


def _holds_answers(path: Path) -> bool:
    if read_bytes(path).removeprefix(codecs.BOM_UTF8).startswith(",".join(COLUMNS).encode()):
        return True
    entries = read_json(path)
    return isinstance(entries, list) and all(isinstance(e, dict) and e.keys() >= set(COLUMNS) for e in entries)


ANSWERS_FILE = FileKind("a file of answers", _holds_answers)


def _questions(path: Path) -> tuple[list[str], list[Line], str]:
    if path.suffix.lower() == ".txt":
        return ["question"], [(n, [line]) for n, line in enumerate(decoded(path).splitlines(), 1) if line.strip()], ""
    return read_rows(path, ("question",))


def _own_columns(header: list[str]) -> dict[int, str]:
    """The user's other columns, by their place. One whose very name is taken gets `(yours)` after it."""
    keys = [cleaned(name).lower() for name in header]
    read = {keys.index(name) for name in ("question", "description") if name in keys}
    names: dict[int, str] = {}
    for at, name in ((at, name) for at, name in enumerate(header) if at not in read):
        while name in COLUMNS or name in names.values():
            name += " (yours)"
        names[at] = name
    return names


def answer_all(reasoner: Reasoner, table: Table, questions: Path, text: str = "") -> list[dict[str, Any]]:
    """One entry for each question, in order. One that is refused has the reason, and does not stop the rest."""
    reasoner.check_text(text)
    header, lines, delimiter = _questions(questions)
    own = {
        at: name
        for at, name in _own_columns(header).items()
        if header[at] or any("".join(f[at : at + 1]) for _, f in lines)
    }
    entries = []
    for (line, record), (_, fields) in zip(as_records(header, lines, delimiter), lines, strict=True):
        entry: dict[str, Any] = dict.fromkeys(COLUMNS + ADDED_COLUMNS) | {"line": line, "question": record["question"]}
        try:
            if FAULT in record:
                raise DataError(record[FAULT])
            entry |= reasoner.ask(table, record["question"], record.get("description"), text=text).to_dict()
        except NrpdError as error:
            entry |= {"description": record.get("description"), "refused": str(error)}
        added = {f"{name} (nrpd)" if name in own.values() else name: entry.pop(name) for name in ADDED_COLUMNS}
        entries.append(entry | {name: "".join(fields[at : at + 1]) for at, name in own.items()} | added)
    if not entries:
        raise DataError(f"{questions} has no questions.")
    return entries


def as_csv(entries: list[dict[str, Any]]) -> str:
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(map(csv_text, entries[0]))
    for entry in entries:
        cells = "; ".join(f"{cell['row']}[{cell['column']}]" for cell in entry["cells"] or ())
        flat = entry | {"cells": cells, "notes": " ".join(entry["notes"] or ())}
        writer.writerow(csv_text(value) if isinstance(value, str) else value for value in flat.values())
    return text.getvalue()


def answer_file(
    reasoner: Reasoner, table: Table, questions: Path, out: Output | None, as_json: bool = False, text: str = ""
) -> None:
    """Write or print every answer, and only then raise if any question was refused."""
    if out and out.suffix not in (".csv", ".json"):
        raise SettingsError(f"Answers are written as CSV or JSON, so {out.path} should end in .csv or .json.")
    entries = answer_all(reasoner, table, questions, text)
    as_json = out.suffix == ".json" if out else as_json
    written = json.dumps(entries, indent=2) + "\n" if as_json else as_csv(entries)
    if out:
        write_bytes(out.checked(), written.encode())
    else:
        print(written, end="")
    if refused := [str(entry["line"]) for entry in entries if entry["refused"]]:
        lines = ", ".join(refused[:20]) + (" and more" if len(refused) > 20 else "")
        raise QuestionError(
            f"{len(refused)} of {len(entries)} questions were refused (line {lines}). `refused` says why."
        )
