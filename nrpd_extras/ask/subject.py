"""What a question is about: a table for the rule and the models, and its raw grid for formulas."""

from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

from nrpd_utils.core.errors import DataError, NrpdError
from nrpd_utils.core.table import Table
from nrpd_utils.tables.cells import Cells, cells_of
from nrpd_utils.tables.facts import facts_of
from nrpd_utils.tables.grid import padded
from nrpd_utils.tables.limits import check_cells
from nrpd_utils.tables.tables import laid_out, read_cells, read_table


class Subject:
    """A Table, Cells, a DataFrame or a path with `read_table`'s options. It is read once, and only as it is needed."""

    def __init__(self, source: Any, **reading: Any) -> None:
        self.source = source
        self.reading = reading

    @cached_property
    def _table_or_error(self) -> Table | NrpdError:
        try:
            if isinstance(self.source, Cells):
                raise DataError("A grid of cells is for a formula or a proposer. For the rule, use read_table.")
            if isinstance(self.source, Table):
                return laid_out(self.source)
            return read_table(self.source, **self.reading)
        except NrpdError as error:
            return error

    @property
    def table(self) -> Table:
        """Return the table with one header row, or raise the error that says why its layout is refused."""
        if isinstance(self._table_or_error, NrpdError):
            raise self._table_or_error
        return self._table_or_error

    @cached_property
    def table_if_read(self) -> Table | None:
        """Return the table if its layout can be read. A formula has no need of it, but it tells the units."""
        with suppress(NrpdError):
            facts_of(self.table)
            return self.table
        return None

    @cached_property
    def cells(self) -> Cells:
        if isinstance(self.source, Cells):
            return self.source
        if self.table_if_read:
            return cells_of(self.table)
        if isinstance(self.source, Table):
            check_cells(sum(map(len, self.source.rows)), "The table")
            return cells_of(self.source)
        return read_cells(self.source, **self.reading)

    @cached_property
    def grid(self) -> Table:
        """Return the raw grid as a Table, in which a cell's place is its position in the file."""
        return Table(tuple(tuple(padded(list(row), self.cells.width)) for row in self.cells.source.rows))


def subject_of(source: Any) -> Subject:
    if isinstance(source, Subject):
        return source
    return _remembered(source, id(source)) if isinstance(source, Table | Cells) else Subject(source)


@lru_cache(maxsize=1)  # A program often asks many questions about one table.
def _remembered(source: Table | Cells, identity: int) -> Subject:
    """Equal tables can differ in their notes and in their cells' currencies, so their identity counts too."""
    return Subject(source)
