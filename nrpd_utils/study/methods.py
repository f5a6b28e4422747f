"""The table of methods. A record holds all that the runner and the reports know of a method."""

from dataclasses import dataclass

from nrpd_utils.core.errors import SettingsError

GENERATOR_STAGES = ("pretrain", "further")
DESCJARGON = "descjargon_anonymized"  # The paper's pretraining data.


@dataclass(frozen=True)
class Method:
    """By default, the program generator trained from scratch with descriptions.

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
    make: str | None = None  # From a study, a run and notes to a result, in place of training a generator.
    also_reads: tuple[tuple[str, str], ...] = ()  # Each (set, split) that `make` reads besides the run's own.
    also_set_by: tuple[str, ...] = ()  # The settings that `make` reads besides those of its stage.
    version: int | None = None  # Joins its runs' keys, in place of the generator's TRAINING_VERSION.
    reported_as: str | None = None  # Its name in results.csv, if that is another.
    always_tested_on: tuple[str, ...] = ("finqa", "finqa_blind")  # Whatever the exhibits ask of its runs.
    # A method beyond the paper brings its own rows: each (set, size) that it is trained on, and its test sets.
    trained_on: tuple[tuple[str, str], ...] = ()
    tested_on: tuple[str, ...] = ()
    exhibit: str = "beyond"


PAPER_METHODS = (
    Method("ssl", stage="pretrain", always_tested_on=(DESCJARGON,)),
    Method("baseline", descriptions=False),
    Method("nrpd_no_description", descriptions=False, pretrained_on=DESCJARGON),
    Method("nrpd_no_ssl"),
    Method("nrpd", pretrained_on=DESCJARGON),
    Method("nrpd_no_anonymization", pretrained_on="descjargon"),
    Method("nrpd_uniform_programs", pretrained_on="uniform_anonymized"),
)
ALL_METHODS = {method.name: method for method in PAPER_METHODS}


def add_methods(*methods: Method) -> None:
    """Add records to the table. Importing `nrpd_utils` adds those of `solvers`."""
    for method in methods:
        if ALL_METHODS.setdefault(method.name, method) != method:
            raise SettingsError(f"There is a method {method.name!r} already. Give the new one another name.")
