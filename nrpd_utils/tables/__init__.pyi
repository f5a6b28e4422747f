"""The public names. Each is imported when it is first used."""

from .cells import Cells, address_of, cells_of
from .facts import facts_of
from .tables import read_cells, read_table

__all__ = ["Cells", "address_of", "cells_of", "facts_of", "read_cells", "read_table"]
