"""Every run that the paper's exhibits need, and the rows of results.csv that each run fills."""

from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import NamedTuple

from nrpd_utils.core.errors import SettingsError
from nrpd_utils.study.methods import ALL_METHODS, DESCJARGON, GENERATOR_STAGES, Method
from nrpd_utils.study.settings import Settings

METHODS = ("baseline", "nrpd_no_description", "nrpd_no_ssl", "nrpd")
DOMAINS = ("finance", "mechanical", "biology")
DOMAIN_TESTS = (*DOMAINS, "anonymized")
# What a study holds. Edition 1 has neither the years-kept test sets nor the jargon controls, and other generated data.
# It has no whole-page runs or HiTab either.
# Edition 2 anonymizes with other words, offensive ones among them, and has no blind descriptions.
EDITION = 3
FIRST_EDITION_WITH = {"hitab": 2, "finqa_reworded_normalized": 3}
YEARS_KEPT = {name: f"{name}_years_kept" for name in ("anonymized", "finqa_anonymized", "descjargon_anonymized")}
CURVE_SIZES = ("SIPP", "5%", "10%", "25%", "50%", "100%")

# The methods by kind, for notebooks and reports: those with a pretraining, with no generator, and with another view.
PRETRAINED_ON = {name: m.pretrained_on for name, m in ALL_METHODS.items() if m.pretrained_on and not m.starts_from}
NEW_METHODS = tuple(name for name, method in ALL_METHODS.items() if method.stage not in GENERATOR_STAGES)
CONTROLS = tuple(name for name, method in ALL_METHODS.items() if method.view)


@dataclass(frozen=True)
class Run:
    """One method, trained on one share of one set with one seed."""

    method: str
    train_set: str
    train_size: str = "100%"
    seed: int = 0

    @property
    def name(self) -> str:
        return f"{self.method}-{self.train_set}-{self.train_size.removesuffix('%').lower()}-s{self.seed}"

    @property
    def definition(self) -> Method:
        """Its method's record. A stored run of a method that this process lacks can still be read."""
        return ALL_METHODS.get(self.method) or Method(self.method)

    @property
    def is_pretraining(self) -> bool:
        return self.definition.stage == "pretrain"

    @property
    def is_beyond(self) -> bool:
        return bool(self.definition.tested_on or self.definition.make)

    @property
    def base_method(self) -> str:
        return self.definition.reported_as or self.method

    @property
    def stage(self) -> str:
        """The prefix of its settings. A generator trained on generated data gets pretraining's budget and rates."""
        stage = self.definition.stage
        return "pretrain" if stage in GENERATOR_STAGES and self.train_set == "numreason" else stage

    @property
    def descriptions(self) -> bool:
        return self.definition.descriptions


class Row(NamedTuple):
    exhibit: str
    run: Run
    test_set: str  # `average` is the mean over DOMAIN_TESTS.


def rows(seed: int = 0, repeats: int = 1, edition: int = EDITION) -> list[Row]:
    """The exhibits, Table 3 first. The four methods at 10% of Finance are repeated with the seeds after `seed`."""
    declared: list[Row] = []

    def declare(exhibit: str, method: str, train_set: str, size: str, tests: tuple[str, ...], repeat: int = 0) -> None:
        if edition > 1:
            tests += tuple(YEARS_KEPT[test] for test in tests if test in YEARS_KEPT)
            tests += ("financial_jargon_spelt_out",) if "financial_jargon" in tests else ()
        declared.extend(Row(exhibit, Run(method, train_set, size, seed + repeat), test) for test in tests)

    domain_tests = ("average", *DOMAIN_TESTS)
    for domain in DOMAINS:
        for method in METHODS:
            declare("table3", method, domain, "10%", domain_tests)
    for method in ("baseline", "nrpd"):
        declare("table3", method, "finance", "100%", domain_tests)
    for repeat in range(1, repeats):
        for method in METHODS:
            declare("table3", method, "finance", "10%", domain_tests, repeat)

    declare("table1", "baseline", "finqa", "100%", ("finqa", "financial_jargon", "finqa_anonymized"))
    for method in ("nrpd_no_ssl", "nrpd") if edition > 1 else ():
        declare("table1", method, "finqa", "100%", ("finqa", "financial_jargon", "finqa_anonymized"))
    for train_set in ("finqa", "numreason"):
        declare("table2", "baseline", train_set, "100%", ("finqa", "numreason"))
    for train_set in ("descjargon", "descjargon_anonymized"):
        declare("table4", "ssl", train_set, "100%", ("descjargon", "descjargon_anonymized"))

    declare("figure3", "baseline", "finqa", "100%", ("finqa", "finqa_anonymized"))
    for size in CURVE_SIZES:
        for method in ("nrpd", "nrpd_no_ssl"):
            declare("figure3", method, "finqa", size, ("finqa", "finqa_anonymized"))
    for method in ("nrpd", "nrpd_no_anonymization", "nrpd_uniform_programs"):
        declare("appendix_c", method, "finance", "10%", domain_tests)

    for training in dict.fromkeys(training for record in ALL_METHODS.values() for training in record.trained_on):
        for record in ALL_METHODS.values():
            if training in record.trained_on and (edition > 1 or record.exhibit == "beyond"):
                tests = tuple(name for name in record.tested_on if edition >= FIRST_EDITION_WITH.get(name, 1))
                declare(record.exhibit, record.name, *training, tests)
    return declared


def starts_from_weights(run: Run, settings: Settings) -> bool:
    """Whether `pretrain_weights` takes the place of a run's pretraining."""
    method = run.definition
    return bool(settings.pretrain_weights) and method.pretrained_on == DESCJARGON and not method.starts_from


def parent(run: Run, settings: Settings) -> Run | None:
    """The run whose weights this one starts from. Repeats share the study's one pretraining."""
    method = run.definition
    if method.starts_from:
        return replace(run, method=method.starts_from)
    if not method.pretrained_on or starts_from_weights(run, settings):
        return None
    return Run(method.pretrained_by, method.pretrained_on, seed=settings.seed)


def phase(run: Run, settings: Settings) -> int:
    """Return a run's place in the order of making: pretraining, the paper's runs, the rest, each after its parent."""
    earliest = 0 if run.is_pretraining else 2 if run.is_beyond else 1
    start = parent(run, settings)
    return max(earliest, phase(start, settings) + 1) if start else earliest


def tested_on(run: Run, settings: Settings) -> list[str]:
    """The test sets that any exhibit needs of a run, and those that its method always has."""
    if run.stage == "further" and not settings.further_tests:
        return []
    sets = [row.test_set for row in rows(settings.seed, settings.repeats) if row.run == run]
    absent = ("average",) if settings.finqa_source == "real" else ("average", "finqa_blind")
    return [name for name in dict.fromkeys([*sets, *run.definition.always_tested_on]) if name not in absent]


def matches(run: Run, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(run.name, p) or fnmatchcase(run.name, f"{p}-s{run.seed}") for p in patterns)


def _with_parents(runs: list[Run], settings: Settings) -> list[Run]:
    parents = list(filter(None, (parent(run, settings) for run in runs)))
    return [*runs, *_with_parents(parents, settings)] if parents else runs


def chosen_runs(settings: Settings) -> list[Run]:
    """The runs that `exhibits` and `runs` select, or else the usual ones, each after those whose weights it needs."""
    patterns = settings.runs or (() if settings.exhibits else settings.usual_runs)
    declared = rows(settings.seed, settings.repeats)
    runs = [row.run for row in declared if not settings.exhibits or row.exhibit in settings.exhibits]
    runs = _with_parents(runs, settings)
    for pattern in patterns:
        if not any(matches(run, (pattern,)) for run in runs):
            raise SettingsError(f"runs has {pattern!r}, which matches no run. Names look like {runs[0].name}.")
    runs = [run for run in runs if not patterns or matches(run, patterns)]
    runs = _with_parents(runs, settings)
    # Table 3 comes first, and needs only one of the pretrainings.
    return sorted(dict.fromkeys(runs), key=lambda run: (phase(run, settings), run.train_set != DESCJARGON))
