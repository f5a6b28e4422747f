"""A table that hides rows or columns has two readings. Where they give two answers, the user must say which."""

import math
from collections.abc import Callable
from dataclasses import replace

from nrpd_utils.core.errors import DataError, DescriptionError, NrpdError, QuestionError
from nrpd_utils.core.table import Table
from nrpd_utils.tables.text import READ_AS

SKIP_ADVICE = "The file hides some rows or columns. To leave them out, give --hidden skip."


class HiddenNote(str):
    """The note of a table that was read with what it hides. It carries the other reading wherever the notes go."""

    visible: Table

    # Tables are cached by their cells and notes, and two that agree in those may hide different rows.
    __eq__, __ne__, __hash__ = object.__eq__, object.__ne__, object.__hash__


def with_other_reading(table: Table, visible: Table) -> Table:
    """Return a table that remembers how it reads without its hidden rows and columns."""
    note = HiddenNote(f"{READ_AS} a whole, with its hidden rows and columns.")
    note.visible = visible
    return replace(table, notes=(*table.notes, note))


def _agree(a: float | str, b: float | str) -> bool:
    return a == b if isinstance(a, str) or isinstance(b, str) else math.isclose(a, b)


def check_readings(table: Table, value_in: Callable[[Table], float | str]) -> None:
    """Refuse a question whose answer depends on whether the hidden rows and columns count."""
    visible = next((note.visible for note in table.notes if isinstance(note, HiddenNote)), None)
    if visible is None:
        return
    try:
        without = value_in(visible)
    except NrpdError:
        return  # Only the whole table can have an answer, as when a hidden row is asked for by name.
    try:
        whole = value_in(table)
    except (QuestionError, DescriptionError) as error:
        raise DataError(f"{error} {SKIP_ADVICE}") from error
    if not _agree(whole, without):
        raise DataError(
            "The file hides some rows or columns, and they change the answer. "
            "Say which is meant: --hidden include or --hidden skip."
        )
