"""NRPD: numerical reasoning over tables, with primitive descriptions and self-supervised pretraining.

`__init__.pyi` lists the public names, here and in each folder. Importing this imports neither torch nor pandas.
"""

import os

import lazy_loader

import nrpd_utils.core.progress  # noqa: F401 (its warning filter must be set before transformers is imported)
from nrpd_extras.methods import BEYOND_METHODS
from nrpd_utils.study.colab import use_drive
from nrpd_utils.study.methods import add_methods

_own, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    import nrpd_extras

    return getattr(nrpd_extras, name) if name in nrpd_extras.__all__ else _own(name)


# Here, so that the study need not import the solvers, and every process, a cluster's worker too, has the same table.
add_methods(*BEYOND_METHODS)
if os.environ.get("NRPD_SET_UP") == "installed":  # By a notebook's set-up cell, on Colab.
    use_drive()
