"""One question about one table, and the Parquet files that hold sets of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from nrpd_utils.core.errors import StorageError
from nrpd_utils.core.files import atomic
from nrpd_utils.core.program import Answer, Program
from nrpd_utils.core.table import Table

FORMAT = 2  # Format 1 lacks `prose_after` and `explicit_question`.


class Unchosen(tuple[int, ...]):
    """The rows of an example for which none have been chosen yet, as against one that is to show none."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Example:
    """The model reads the question, the description and the context: `rows` of the table, and `prose`.

    Leave `rows` out, and they are retrieved when the model reads the example.
    """

    id: str
    question: str
    table: Table
    program: Program | None = None
    answer: Answer | None = None
    description: str = ""
    rows: tuple[int, ...] = Unchosen()
    prose: tuple[str, ...] = ()
    operand_rows: tuple[int, ...] = ()  # Comes from the gold program: for analysis, never for the model.
    source: str = ""  # The company, in generated sets.
    prose_after: int = 0  # How many of the last sentences of `prose` stand after the table.
    # In generated sets, a wording to use when dates are renamed, if `question` relies on knowing which is later.
    explicit_question: str = ""

    @property
    def gold(self) -> Program:
        """Return the gold program, for code that only labelled examples reach."""
        if self.program is None:
            raise ValueError(f"Example {self.id} has no gold program.")
        return self.program


def write_examples(path: Path, examples: Sequence[Example]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    text, texts, indices = pa.string(), pa.list_(pa.string()), pa.list_(pa.int32())
    columns = {
        "id": pa.array([e.id for e in examples], text),
        "question": pa.array([e.question for e in examples], text),
        "table": pa.array([e.table.rows for e in examples], pa.list_(texts)),
        "program": pa.array([e.program and str(e.program) for e in examples], text),
        "answer": pa.array([None if e.answer is None else str(e.answer) for e in examples], text),
        "description": pa.array([e.description for e in examples], text),
        "rows": pa.array([e.rows for e in examples], indices),
        "prose": pa.array([e.prose for e in examples], texts),
        "operand_rows": pa.array([e.operand_rows for e in examples], indices),
        "source": pa.array([e.source for e in examples], text),
        "prose_after": pa.array([e.prose_after for e in examples], pa.int32()),
        "explicit_question": pa.array([e.explicit_question for e in examples], text),
    }
    with atomic(path) as scratch:
        pq.write_table(pa.table(columns, metadata={"nrpd_format": str(FORMAT)}), scratch, compression="zstd")


def read_examples(path: Path, limit: int | None = None) -> list[Example]:
    """Return the examples in a file, or the first `limit` of them."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        stored = pq.read_table(path)
    except (OSError, pa.ArrowException) as error:
        raise StorageError(f"{path} cannot be read ({error}). Rerun the notebook that makes it.") from error
    if not 1 <= int((stored.schema.metadata or {}).get(b"nrpd_format", 0)) <= FORMAT:
        raise StorageError(f"{path} is not a set of examples in a format that this version knows. Upgrade nrpd.")
    return [
        Example(
            id=row["id"],
            question=row["question"],
            table=Table(tuple(map(tuple, row["table"]))),
            program=Program.parse(row["program"]) if row["program"] else None,
            answer=row["answer"] if row["answer"] in (None, "yes", "no") else float(row["answer"]),
            description=row["description"],
            rows=tuple(row["rows"]),
            prose=tuple(row["prose"]),
            operand_rows=tuple(row["operand_rows"]),
            source=row["source"],
            prose_after=row.get("prose_after", 0),
            explicit_question=row.get("explicit_question", ""),
        )
        for batch in stored.slice(0, limit).to_batches(4096)
        for row in batch.to_pylist()
    ]
