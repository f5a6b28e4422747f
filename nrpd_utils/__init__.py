"""NRPD: numerical reasoning over tables, with primitive descriptions and self-supervised pretraining.

`__init__.pyi` lists the public names, here and in each folder. Importing this imports neither torch, pandas nor
`nrpd_extras`.
"""

import ast
import importlib
import os
from pathlib import Path

import nrpd_utils.core.progress  # noqa: F401 (its warning filter must be set before transformers is imported)
from nrpd_utils.study.additions import offer
from nrpd_utils.study.colab import use_drive


def _public_names() -> dict[str, str]:
    """Return the module of each name in the stub. lazy_loader, which the folders use, stays within one package."""
    stub = ast.parse(Path(__file__).with_suffix(".pyi").read_text())
    imports = [line for line in stub.body if isinstance(line, ast.ImportFrom)]
    return {alias.name: line.module for line in imports for alias in line.names}


_MODULES = _public_names()
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return list(__all__)


# Here, so that every process, a cluster's worker too, finds the same methods and sets.
offer("nrpd_extras.additions")
if os.environ.get("NRPD_SET_UP") == "installed":  # By a notebook's set-up cell, on Colab.
    use_drive()
