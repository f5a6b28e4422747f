"""A file of questions in, a file of answers out."""

import csv
import io
import json
from pathlib import Path
from typing import Any

from nrpd_utils.ask.reasoner import Reasoner
from nrpd_utils.core.errors import DataError, NrpdError, QuestionError, SettingsError
from nrpd_utils.core.files import write_bytes
from nrpd_utils.core.markup import csv_text
from nrpd_utils.core.table import Table
from nrpd_utils.tables.records import FAULT, read_records
from nrpd_utils.tables.text import decoded

COLUMNS = ("line", "question", "value", "program", "cells", "confidence", "description", "method", "notes", "refused")


def _questions(path: Path) -> list[tuple[int, dict[str, str]]]:
    if path.suffix.lower() == ".txt":
        return [(n, {"question": line}) for n, line in enumerate(decoded(path).splitlines(), 1) if line.strip()]
    return read_records(path, ("question",))


def answer_all(reasoner: Reasoner, table: Table, questions: Path) -> list[dict[str, Any]]:
    """One entry for each question, in order. One that is refused has the reason, and does not stop the rest."""
    entries = []
    for line, record in _questions(questions):
        entry: dict[str, Any] = dict.fromkeys(COLUMNS) | {"line": line, "question": record["question"]}
        try:
            if FAULT in record:
                raise DataError(record[FAULT])
            entry |= reasoner.ask(table, record["question"], record.get("description")).to_dict()
        except NrpdError as error:
            entry |= {"description": record.get("description"), "refused": str(error)}
        # The user's other columns, such as an id, come along.
        entries.append(entry | {key: text for key, text in record.items() if key not in (*COLUMNS, FAULT, "")})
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


def answer_file(reasoner: Reasoner, table: Table, questions: Path, out: Path | None, as_json: bool = False) -> None:
    """Write or print every answer, and only then raise if any question was refused."""
    if out and out.suffix.lower() not in (".csv", ".json"):
        raise SettingsError(f"Answers are written as CSV or JSON, so {out} should end in .csv or .json.")
    entries = answer_all(reasoner, table, questions)
    as_json = out.suffix.lower() == ".json" if out else as_json
    text = json.dumps(entries, indent=2) + "\n" if as_json else as_csv(entries)
    if out:
        write_bytes(out, text.encode())
    else:
        print(text, end="")
    if refused := [str(entry["line"]) for entry in entries if entry["refused"]]:
        lines = ", ".join(refused[:20]) + (" and more" if len(refused) > 20 else "")
        raise QuestionError(
            f"{len(refused)} of {len(entries)} questions were refused (line {lines}). `refused` says why."
        )
