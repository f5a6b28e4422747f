"""Dividing a domain between training, dev and test, by table."""

from collections import defaultdict
from typing import NamedTuple

from nrpd_extras.domain.folder import Contents, Question
from nrpd_utils.core.errors import DataError
from nrpd_utils.core.files import digest
from nrpd_utils.core.numbers import cell_number, face_value
from nrpd_utils.core.progress import notice
from nrpd_utils.core.table import Table
from nrpd_utils.data.finqa import SPLITS, spaced

SHARES = {"test": 0.25, "dev": 0.15}  # Of the tables that have questions.


class Part(NamedTuple):
    """One split of a domain."""

    tables: list[Table]
    questions: list[Question]


def table_key(table: Table) -> str:
    """Return a hash of a table's cells that a copy shares, even if it is turned, sorted or spelt as FinQA's are."""

    def plain(cell: str) -> str:
        number = cell_number(cell)
        return spaced(cell) if number is None else str(face_value(number))

    _corner, *cells = (cell for row in table.rows for cell in row)
    return digest(sorted(map(plain, filter(None, cells))))[:10]


def _marks(questions: list[Question]) -> set[str]:
    """Return the splits that the folder asks for."""
    return {question.split for question in questions} - {""}


def _check_marks(by_table: dict[str, list[Question]]) -> None:
    """Refuse copies of a table that are put in different splits. One file may be, since that is plainly meant."""
    straddling = [questions for questions in by_table.values() if len(_marks(questions)) > 1]
    faults = []
    for questions in straddling:
        first = {(question.example.source, question.split): question.example.id for question in reversed(questions)}
        if len({source for source, _ in first}) > 1:
            places = [f"{source} ({own_id}, {split or 'no split'})" for (source, split), own_id in first.items()]
            faults.append(" and ".join(sorted(places)))
    if faults:
        heading = "Nothing was trained. Each of these has one table in several splits. Put its copies in one:"
        raise DataError("\n".join([heading, *faults]))
    if straddling:
        notice(
            f"The split column puts {len(straddling)} tables in more than one split. "
            "Scores on a table that was trained on, or generated from, are likely to be too high."
        )


def _table_splits(by_table: dict[str, list[Question]], seed: int) -> dict[str, str]:
    """Return each table's split. A held-out split that the folder does not ask for is drawn from training's tables."""
    marks = {key: _marks(questions) for key, questions in by_table.items()}
    splits = {key: min(own, key=SPLITS.index, default="train") for key, own in marks.items()}
    asked_for = set().union(*marks.values())
    free = [key for key, own in marks.items() if own <= {"train"}]
    free.sort(key=lambda key: (bool(marks[key]), digest([seed, key])))  # Unmarked tables go first.
    available = len(free)
    for split, share in SHARES.items():
        if split not in asked_for:
            count = max(1, round(share * available))
            splits |= dict.fromkeys(free[:count], split)
            free = free[count:]
    return splits


def split_by_table(contents: Contents, seed: int) -> dict[str, Part]:
    """Return each split's tables and questions. A table with no question is training's, unless it copies another."""
    by_table: dict[str, list[Question]] = defaultdict(list)
    for question in contents.questions:
        by_table[table_key(question.table)].append(question)
    _check_marks(by_table)
    splits = _table_splits(by_table, seed)

    parts = {split: Part(tables=[], questions=[]) for split in SPLITS}
    for key, questions in by_table.items():
        goes_by_line = len(_marks(questions)) > 1
        for question in questions:
            split = question.split if goes_by_line and question.split else splits[key]
            parts[split].questions.append(question)
    for key, table in {table_key(table): table for table in contents.tables}.items():
        own = _marks(by_table.get(key, []))
        for split in own if len(own) > 1 else [splits.get(key, "train")]:
            parts[split].tables.append(table)

    if empty := [split for split, part in parts.items() if not part.questions]:
        raise DataError(
            f"The domain has questions about {len(by_table)} different tables, which leaves none for "
            f"{' and '.join(empty)}. Ask about at least three, or give each split questions in a `split` column."
        )
    return parts
