"""The public names. Each is imported when it is first used."""

from .errors import NrpdError
from .example import Example, read_examples, write_examples
from .formulas import parse_formula, to_program
from .program import Program
from .score import judge
from .table import Table

__all__ = [
    "Example",
    "NrpdError",
    "Program",
    "Table",
    "judge",
    "parse_formula",
    "read_examples",
    "to_program",
    "write_examples",
]
