"""Importing the modules that add methods, sets and commands. Each does so by calling `add_methods` and its like."""

import importlib
import sys
from collections.abc import Iterable
from pathlib import Path

from nrpd_utils.core.errors import NrpdError, SettingsError

_offered: list[str] = []


def offer(module: str) -> None:
    """Name a module of additions, to be imported only when something is asked for that the paper lacks."""
    if module not in _offered:
        _offered.append(module)


def offered_packages() -> set[str]:
    """Return the names of the packages that the offered modules belong to."""
    return {module.partition(".")[0] for module in _offered}


def import_offered() -> None:
    """Import the offered modules, unless they have been imported already."""
    for module in _offered:
        importlib.import_module(module)


def import_files(files: Iterable[str]) -> None:
    """Import a researcher's files, each as the module of its own name, so that a record can name `file:function`."""
    for file in files:
        path = Path(file).expanduser().resolve()
        if path.suffix != ".py" or not path.is_file():
            raise SettingsError(f"additions has {file}, which is no Python file. Give the path of a .py file.")
        _import_file(path)


def _import_file(path: Path) -> None:
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    importlib.invalidate_caches()
    try:
        module = importlib.import_module(path.stem)
    except NrpdError:
        raise
    except Exception as error:  # The user's own code can raise anything.
        raise SettingsError(f"The additions {path} cannot be imported: {type(error).__name__}: {error}") from error
    found = getattr(module, "__file__", None)
    if found is None or Path(found).resolve() != path:
        raise SettingsError(f"There is another module called {path.stem}. Give {path} another name.")
