"""A researcher's own variation of the method: a Python file that defines `describe`, `rename` or both."""

import inspect
import runpy
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from nrpd_utils.core.errors import SettingsError
from nrpd_utils.core.example import Example
from nrpd_utils.core.files import file_digest
from nrpd_utils.paper import anonymization
from nrpd_utils.paper.anonymization import Candidates


@dataclass(frozen=True)
class Variation:
    """`source` is a hash of the file. It joins the key of every set and run, so an edit redoes them."""

    source: str | None = None
    own_describe: Callable[[Example], str] | None = None
    own_rename: Callable[[Example, Candidates], Example] | None = None

    def describe(self, example: Example) -> Example:
        if self.own_describe is None:
            return example
        if not isinstance(description := self.own_describe(example), str):
            raise SettingsError(
                f"The variation's describe returned {type(description).__name__}. It should return text."
            )
        return replace(example, description=description)

    def rename(self, example: Example, candidates: Candidates, years: bool, dates: bool = False) -> Example:
        if self.own_rename is None:
            return anonymization.rename(example, candidates, years, dates)
        if not isinstance(renamed := self.own_rename(example, candidates), Example):
            raise SettingsError(
                f"The variation's rename returned {type(renamed).__name__}. It should return an Example."
            )
        return renamed


def load_variation(path: str | None) -> Variation:
    if path is None:
        return Variation()
    try:
        defined = runpy.run_path(path)
    except Exception as error:  # The user's own code can raise anything.
        raise SettingsError(f"The variation {path} cannot be run: {type(error).__name__}: {error}") from error
    # Only what the file itself defines: it may well import our functions of the same names.
    own = {name: f for name, f in defined.items() if inspect.isfunction(f) and f.__module__ == defined["__name__"]}
    if not own.keys() & {"describe", "rename"}:
        raise SettingsError(
            f"The variation {path} should define describe(example), rename(example, candidates) or both."
        )
    return Variation(file_digest(Path(path)), own.get("describe"), own.get("rename"))
