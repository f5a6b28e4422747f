"""NRPD: numerical reasoning over tables, with primitive descriptions and self-supervised pretraining.

Importing this does not import torch or pandas: the heavier names are loaded when first used.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

import nrpd_utils._moved
import nrpd_utils.core.progress  # noqa: F401 (its warning filter must be set before transformers is imported)
from nrpd_utils.core.errors import NrpdError
from nrpd_utils.core.example import Example
from nrpd_utils.core.program import Program
from nrpd_utils.core.table import Table
from nrpd_utils.paper.descriptions import describe
from nrpd_utils.solvers.methods import BEYOND_METHODS
from nrpd_utils.study.colab import use_drive
from nrpd_utils.study.methods import add_methods

if TYPE_CHECKING:
    from nrpd_utils.ask.reasoner import Reasoner
    from nrpd_utils.ask.training import train_on_own
    from nrpd_utils.data.sec.facts import read_statements
    from nrpd_utils.model.generator import ProgramGenerator
    from nrpd_utils.model.prediction import evaluate, predict
    from nrpd_utils.model.recipe import Recipe
    from nrpd_utils.model.training import train
    from nrpd_utils.study.study import open_study
    from nrpd_utils.tables.tables import read_table

# Here, so that the study need not import the solvers, and every process, a cluster's worker too, has the same table.
add_methods(*BEYOND_METHODS)
if os.environ.get("NRPD_SET_UP") == "installed":  # By a notebook's set-up cell, on Colab.
    use_drive()

_LAZY = {
    "read_table": "tables.tables",
    "Reasoner": "ask.reasoner",
    "train_on_own": "ask.training",
    "read_statements": "data.sec.facts",
    "ProgramGenerator": "model.generator",
    "evaluate": "model.prediction",
    "predict": "model.prediction",
    "Recipe": "model.training",
    "train": "model.training",
    "open_study": "study.study",
}
__all__ = [
    "Example",
    "NrpdError",
    "Program",
    "ProgramGenerator",
    "Reasoner",
    "Recipe",
    "Table",
    "describe",
    "evaluate",
    "open_study",
    "predict",
    "read_statements",
    "read_table",
    "train",
    "train_on_own",
]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)
