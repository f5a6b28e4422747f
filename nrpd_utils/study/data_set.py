"""The record of a data set, and what its functions may read."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import pandas as pd

from nrpd_utils.core.example import Example
from nrpd_utils.study.settings import Settings
from nrpd_utils.study.variation import Variation

Splits = Mapping[str, list[Example]]


class Sources(Protocol):
    """What a set is made from. A study's `data` is one."""

    settings: Settings
    variation: Variation

    @property
    def domain_folder(self) -> Path:
        """Return the folder of the reader's own domain."""

    @property
    def domain_content(self) -> str:
        """Return a hash of that folder's questions and tables."""

    @property
    def finqa_content(self) -> str:
        """Return a hash of FinQA's files."""

    @property
    def hitab_content(self) -> str:
        """Return a hash of HiTab's files."""

    def finqa_file(self, split: str, download: bool = False) -> Path:
        """Return the path of one of FinQA's files."""

    def tatqa_file(self, download: bool = False) -> Path:
        """Return the path of TAT-QA's file."""

    def hitab_folder(self, download: bool = False) -> Path:
        """Return the folder of HiTab's files."""

    def statements(self) -> pd.DataFrame:
        """Return the tables that were read from the SEC's filings."""

    def load(self, name: str, split: str, limit: int | None = None) -> list[Example]:
        """Return a split of a set that has been made."""


def _nothing_more(data: Sources) -> list[Any]:
    return []


@dataclass(frozen=True, kw_only=True)
class DataSet:
    """How to make one set. The name of its folder holds a hash of its source and of its `inputs`."""

    name: str
    notebook: str  # The one that makes it.
    build: Callable[[Sources], Splits]
    source: str | None = None  # The set that it is made from, or `statements`.
    inputs: Callable[[Sources], list[Any]] = _nothing_more  # What decides it besides its source.
    download: Callable[[Sources], object] | None = None
    labelled: bool = False  # People labelled it. It is always tested whole, and runs keep their predictions for it.
    facts: Callable[[Sources], dict[str, Any]] | None = None  # More for its manifest.
    described: bool = False  # A variation's `describe` replaces its descriptions.
    renamed: bool = False  # Its training split goes through a variation's `rename`, in `build` or in pretraining.
    # For a labelled set, the keys of `report.comparison.conditions` that decide its questions, tables and programs.
    decided_by: tuple[str, ...] = ()
    origin: str = ""  # What its data card says of its origin and licence, if that is not what its source's says.
    ignores_test_on_dev: bool = False  # It has no dev examples to put in the place of its test split.
    first_edition: int = 1  # Studies of earlier editions were not tested on it.
    code: Path | None = None  # `add_sets` fills it in.


def drawn_from(data: Sources, split: str) -> str:
    """Return the split whose questions or companies fill this one."""
    return "dev" if split == "test" and data.settings.test_on_dev else split
