"""Reading a domain's folder: `tables/` with `questions.csv`, or files in FinQA's format."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from nrpd_extras.ask.labelled_questions import read_own, read_tables
from nrpd_utils.core.errors import DataError
from nrpd_utils.core.example import Example
from nrpd_utils.core.progress import notice
from nrpd_utils.core.table import Table
from nrpd_utils.data.finqa import SPLITS, Record, is_table_only, read_records
from nrpd_utils.paper.descriptions import described
from nrpd_utils.study.domain import QUESTIONS, TABLES, question_files


class Question(NamedTuple):
    """A labelled question, with its description and its operands' rows. Its `source` names its table."""

    example: Example
    table: Table  # As it was read. The example's may have been turned, and is spelt as FinQA's are.
    split: str  # The one that the folder asks for, or nothing.


class Contents(NamedTuple):
    """What a domain's folder holds."""

    tables: list[Table]  # All of them, with questions or without.
    questions: list[Question]


def _from_csv(folder: Path) -> Contents:
    tables, labelled = read_own(folder / TABLES, folder / QUESTIONS, {})
    return Contents(list(tables.values()), [Question(item.example, item.table, item.split) for item in labelled])


def _question(record: Record, file: Path) -> Question:
    """Return a record's question. A file that is named after a split, such as `test.json`, puts it in that split."""
    split = file.stem.lower()
    example = described(record, "lexical", training=False)
    example = replace(example, id=f"{file.stem}/{example.id}", source=file.name)
    return Question(example, example.table, split if split in SPLITS else "")


def _loose_tables(folder: Path) -> list[Table]:
    """Return the tables in `tables/`, which may stand beside files in FinQA's format."""
    if not (folder / TABLES).exists():
        return []
    tables, unread = read_tables(folder / TABLES, folder / QUESTIONS, {})
    if unread:
        raise DataError("\n".join([f"Nothing was trained. Mend these tables in {folder / TABLES}:", *unread.values()]))
    return list(tables.values())


def _from_finqa_files(folder: Path, files: list[Path]) -> Contents:
    """Return the files' table-only questions and all their tables. A record with no program gives its table alone."""
    tables = _loose_tables(folder)
    questions = []
    for file in files:
        records, _ = read_records(file, needs_questions=False)
        tables += [record.example.table for record in records]
        labelled = [record for record in records if record.example.program]
        usable = [record for record in labelled if record.example.question and is_table_only(record.example)]
        if left_out := len(labelled) - len(usable):
            notice(f"{left_out} records of {file} are left out: they lack a question, or use a number in no cell.")
        questions += [_question(record, file) for record in usable]
    return Contents(tables, questions)


def read_folder(folder: Path) -> Contents:
    """Return a domain's tables and labelled questions."""
    files = question_files(folder)
    return _from_csv(folder) if files == [folder / QUESTIONS] else _from_finqa_files(folder, files)
