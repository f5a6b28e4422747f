"""The public names. Each is imported when it is first used."""

from .facts import facts_of
from .tables import read_table

__all__ = ["facts_of", "read_table"]
