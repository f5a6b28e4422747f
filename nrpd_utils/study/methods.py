"""The table of methods. A record holds all that the runner and the reports know of a method."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from nrpd_utils.core.errors import SettingsError
from nrpd_utils.study.additions import import_offered

GENERATOR_STAGES = ("pretrain", "further")
DESCJARGON = "descjargon_anonymized"  # The paper's pretraining data.


@dataclass(frozen=True)
class Method:
    """One method. By default it is the program generator, trained from scratch with descriptions.

    Code is named as `module:function`, so that reading the table imports neither torch nor any solver.
    """

    name: str
    stage: str = "further"  # The prefix of its settings, as in `further_epochs`.
    descriptions: bool = True  # Whether it is given a description.
    pretrained_on: str | None = None  # The set of the `ssl` run whose weights it starts from.
    pretrained_by: str = "ssl"  # The method of that run, if it is another.
    starts_from: str | None = None  # Or the method whose weights it starts from, on the same training data.
    anonymizes: bool = False  # Whether `make` anonymizes what it trains on.
    view: str | None = None  # From an example to the example as the generator sees it.
    make: str | None = None  # From a study, a run and its `Start` to a `Trained`, in place of training a generator.
    load: str | None = None  # From the folder of a run's weights to its model, if that is no program generator.
    also_reads: tuple[tuple[str, str], ...] = ()  # Each (set, split) that `make` reads besides the run's own.
    also_set_by: tuple[str, ...] = ()  # The settings that `make` reads besides those of its stage.
    version: int | None = None  # Joins its runs' keys, in place of the generator's TRAINING_VERSION.
    reported_as: str | None = None  # Its name in results.csv, if that is another.
    always_tested_on: tuple[str, ...] = ("finqa", "finqa_blind")  # Whatever the exhibits ask of its runs.
    # A method beyond the paper brings its own rows: each (set, size) that it is trained on, and its test sets.
    trained_on: tuple[tuple[str, str], ...] = ()
    tested_on: tuple[str, ...] = ()
    exhibit: str = "beyond"
    first_edition: int = 1  # Studies of earlier editions have no rows for it.
    code: Path | None = None  # `add_methods` fills it in.

    @property
    def is_generator(self) -> bool:
        """Return whether it is the paper's program generator, however that is trained and whatever it is shown."""
        return self.stage in GENERATOR_STAGES


PAPER_METHODS = {
    method.name: method
    for method in (
        Method("ssl", stage="pretrain", always_tested_on=(DESCJARGON,)),
        Method("baseline", descriptions=False),
        Method("nrpd_no_description", descriptions=False, pretrained_on=DESCJARGON),
        Method("nrpd_no_ssl"),
        Method("nrpd", pretrained_on=DESCJARGON),
        Method("nrpd_no_anonymization", pretrained_on="descjargon"),
        Method("nrpd_uniform_programs", pretrained_on="uniform_anonymized"),
    )
}
ADDED_METHODS: dict[str, Method] = {}


def all_methods() -> dict[str, Method]:
    """Return the paper's methods and the added ones, by name."""
    import_offered()
    return PAPER_METHODS | ADDED_METHODS


def find_method(name: str) -> Method | None:
    """Return the method of this name, or None. Finding one of the paper's imports nothing."""
    return PAPER_METHODS.get(name) or all_methods().get(name)


def add_methods(*methods: Method, code: str | Path) -> None:
    """Add methods to every study in this process.

    `code` is the file or folder that defines them, usually `__file__`. An edit to it counts for their runs alone.
    """
    own = Path(code).resolve()
    for method in methods:
        if not re.fullmatch(r"\w+", method.name):  # Hyphens separate the parts of a run's name.
            raise SettingsError(f"A method cannot be called {method.name!r}. Use letters, digits and underscores.")
        taken = find_method(method.name)
        if taken and taken.code != own:
            raise SettingsError(f"There is a method {method.name!r} already. Give the new one another name.")
        ADDED_METHODS[method.name] = replace(method, code=own)
