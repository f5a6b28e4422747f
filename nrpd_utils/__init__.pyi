"""The public names. Each is imported when it is first used."""

from .core.errors import NrpdError
from .core.example import Example
from .core.program import Program
from .core.table import Table
from .data.sec.facts import read_statements
from .model.generator import ProgramGenerator
from .model.recipe import Recipe
from .model.training import train
from .model.typed_descriptions import evaluate, predict
from .paper.descriptions import describe
from .report.show import show
from .study.study import open_study
from .tables.tables import read_table

__all__ = [
    "Example",
    "NrpdError",
    "Program",
    "ProgramGenerator",
    "Recipe",
    "Table",
    "describe",
    "evaluate",
    "open_study",
    "predict",
    "read_statements",
    "read_table",
    "show",
    "train",
]
