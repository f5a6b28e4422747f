"""Every run that the paper's exhibits need, and the rows of results.csv that each run fills."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from nrpd_utils.core.errors import SettingsError
from nrpd_utils.study.domain import (
    DOMAIN_NOTEBOOK,
    OWN,
    OWN_PRETRAINING,
    OWN_SETS,
    OWN_TESTS,
    WEIGHTS_ALONE,
    not_in_a_domain,
)
from nrpd_utils.study.methods import ADDED_METHODS, DESCJARGON, PAPER_METHODS, Method, all_methods, find_method
from nrpd_utils.study.sets import find_set
from nrpd_utils.study.settings import Settings

METHODS = ("baseline", "nrpd_no_description", "nrpd_no_ssl", "nrpd")
DOMAINS = ("finance", "mechanical", "biology")
DOMAIN_TESTS = (*DOMAINS, "anonymized")
# What a study holds. Edition 1 has neither the years-kept test sets nor the jargon controls, and other generated data.
# It has no whole-page runs or HiTab either.
# Edition 2 anonymizes with other words, offensive ones among them, and has no blind descriptions.
EDITION = 3
PAPER_EXHIBITS = ("table1", "table2", "table3", "table4", "figure3", "appendix_c")
YEARS_KEPT = {name: f"{name}_years_kept" for name in ("anonymized", "finqa_anonymized", "descjargon_anonymized")}
CURVE_SIZES = ("SIPP", "5%", "10%", "25%", "50%", "100%")

PRETRAINED_ON = {name: method.pretrained_on for name, method in PAPER_METHODS.items() if method.pretrained_on}
# Runs whose weights every study keeps, so that they can later be tested on more sets without being trained again.
WORTH_RETESTING = (
    "nrpd-finqa-10",
    "nrpd-finqa-100",
    "baseline-finqa-100",
    "baseline-finance-10",
    "nrpd_no_description-finance-10",
    "nrpd_no_ssl-finance-10",
)


@dataclass(frozen=True)
class Run:
    """One method, trained on one share of one set with one seed."""

    method: str
    train_set: str
    train_size: str = "100%"
    seed: int = 0

    @property
    def name(self) -> str:
        """Return its name in files and settings, such as `nrpd-finance-10-s0`."""
        return f"{self.method}-{self.train_set}-{self.train_size.removesuffix('%').lower()}-s{self.seed}"

    @property
    def definition(self) -> Method:
        """Return its method's record. A stored run of a method that this process lacks can still be read."""
        return find_method(self.method) or Method(self.method)

    @property
    def is_pretraining(self) -> bool:
        """Return whether it is one of the paper's pretrainings."""
        return self.definition.stage == "pretrain"

    @property
    def is_beyond(self) -> bool:
        """Return whether it is a run of a method beyond the paper."""
        return bool(self.definition.tested_on or self.definition.make)

    @property
    def is_in_domain(self) -> bool:
        """Return whether it is a run on the reader's own domain."""
        return self.train_set in OWN_SETS

    @property
    def notebook(self) -> str:
        """Return the name of the notebook that makes it."""
        if self.is_in_domain:
            return DOMAIN_NOTEBOOK
        if self.is_pretraining:
            return "06_pretrain"
        return "09_beyond_the_paper" if self.is_beyond else "07_further_train"

    @property
    def base_method(self) -> str:
        """Return its method's name in results.csv."""
        return self.definition.reported_as or self.method

    @property
    def stage(self) -> str:
        """Return the prefix of its settings. A generator trained on generated data gets pretraining's."""
        if self.definition.is_generator and self.train_set == "numreason":
            return "pretrain"
        return self.definition.stage

    @property
    def descriptions(self) -> bool:
        """Return whether it is given descriptions."""
        return self.definition.descriptions


class Row(NamedTuple):
    """One line of results.csv."""

    exhibit: str
    run: Run
    test_set: str  # `average` is the mean over DOMAIN_TESTS.


def _rows_of(exhibit: str, runs: Iterable[Run], tests: Sequence[str], edition: int) -> list[Row]:
    """Return a row for each run on each test set, and on the controls of those sets that the edition has."""
    names = list(tests)
    if edition > 1:
        names += [YEARS_KEPT[test] for test in tests if test in YEARS_KEPT]
        if "financial_jargon" in tests:
            names.append("financial_jargon_spelt_out")
    return [Row(exhibit, run, name) for run in runs for name in names]


def _table3_runs(seed: int, repeats: int) -> list[Run]:
    """Return Table 3's runs. The four methods at 10% of Finance are repeated with the seeds after `seed`."""
    runs = [Run(method, domain, "10%", seed) for domain in DOMAINS for method in METHODS]
    runs += [Run(method, "finance", "100%", seed) for method in ("baseline", "nrpd")]
    runs += [Run(method, "finance", "10%", seed + repeat) for repeat in range(1, repeats) for method in METHODS]
    return runs


def paper_rows(seed: int = 0, repeats: int = 1, edition: int = EDITION) -> list[Row]:
    """Return the rows of the paper's exhibits, Table 3 first."""
    on_jargon = ("baseline", "nrpd_no_ssl", "nrpd") if edition > 1 else ("baseline",)
    table1 = [Run(method, "finqa", seed=seed) for method in on_jargon]
    table2 = [Run("baseline", train_set, seed=seed) for train_set in ("finqa", "numreason")]
    table4 = [Run("ssl", train_set, seed=seed) for train_set in ("descjargon", DESCJARGON)]
    figure3 = [Run("baseline", "finqa", seed=seed)]
    figure3 += [Run(method, "finqa", size, seed) for size in CURVE_SIZES for method in ("nrpd", "nrpd_no_ssl")]
    pretrainings = ("nrpd", "nrpd_no_anonymization", "nrpd_uniform_programs")
    appendix_c = [Run(method, "finance", "10%", seed) for method in pretrainings]
    return [
        *_rows_of("table3", _table3_runs(seed, repeats), ("average", *DOMAIN_TESTS), edition),
        *_rows_of("table1", table1, ("finqa", "financial_jargon", "finqa_anonymized"), edition),
        *_rows_of("table2", table2, ("finqa", "numreason"), edition),
        *_rows_of("table4", table4, ("descjargon", DESCJARGON), edition),
        *_rows_of("figure3", figure3, ("finqa", "finqa_anonymized"), edition),
        *_rows_of("appendix_c", appendix_c, ("average", *DOMAIN_TESTS), edition),
    ]


def _edition_has(test_set: str, edition: int) -> bool:
    entry = find_set(test_set)
    return entry is None or entry.first_edition <= edition


def _added_rows(seed: int, edition: int) -> list[Row]:
    """Return the rows that the added methods bring, with those of one training set and size together."""
    methods = all_methods().values()
    trainings = dict.fromkeys(training for method in methods for training in method.trained_on)
    added = []
    for train_set, size in trainings:
        for method in methods:
            if (train_set, size) in method.trained_on and method.first_edition <= edition:
                tests = [name for name in method.tested_on if _edition_has(name, edition)]
                added += _rows_of(method.exhibit, [Run(method.name, train_set, size, seed)], tests, edition)
    return added


def rows(seed: int = 0, repeats: int = 1, edition: int = EDITION) -> list[Row]:
    """Return every row of results.csv: the paper's, then those of the added methods."""
    return [*paper_rows(seed, repeats, edition), *_added_rows(seed, edition)]


def domain_rows(seed: int, repeats: int, from_weights: bool) -> list[Row]:
    """Return the rows of a study of the reader's own domain: Table 3's methods on all its labels, and Figure 3.

    If pretraining starts `from_weights`, NRPD is also trained from those alone, to show what generating adds to them.
    """
    alone = [WEIGHTS_ALONE] if from_weights else []
    table3 = [Run(method, OWN, seed=seed + repeat) for repeat in range(repeats) for method in (*METHODS, *alone)]
    table3 += [Run("ssl", OWN_PRETRAINING, seed=seed), Run("rule", OWN, "0%", seed)]
    figure3 = [Run("baseline", OWN, seed=seed)]
    figure3 += [Run(method, OWN, size, seed) for size in CURVE_SIZES for method in ("nrpd", *alone, "nrpd_no_ssl")]
    return [*_rows_of("table3", table3, OWN_TESTS, EDITION), *_rows_of("figure3", figure3, OWN_TESTS, EDITION)]


def study_rows(settings: Mapping[str, Any], repeats: int = 1, edition: int = EDITION) -> list[Row]:
    """Return the rows of a study with these settings: a domain's, or else the paper's and the added methods'."""
    if settings.get("domain"):
        return domain_rows(settings["seed"], repeats, from_weights=bool(settings["pretrain_weights"]))
    return rows(settings["seed"], repeats, edition)


def blind_rows(runs: Iterable[Run]) -> list[Row]:
    """Return rows for those of the runs that read descriptions: with the gold programs' descriptions, and blind ones.

    No run is made for them, since every run on real FinQA is tested on both sets.
    """
    described = [run for run in runs if run.descriptions and not run.definition.starts_from]  # A retest repeats a run.
    return [Row("blind", run, test_set) for run in described for test_set in ("finqa", "finqa_blind")]


def starts_from_weights(run: Run, settings: Settings) -> bool:
    """Return whether a run starts from `pretrain_weights`. In a domain, pretraining itself goes on from them."""
    method = run.definition
    if run.is_in_domain:
        return bool(settings.pretrain_weights) and (run.is_pretraining or run.method == WEIGHTS_ALONE)
    return bool(settings.pretrain_weights) and method.pretrained_on == DESCJARGON and not method.starts_from


def parent(run: Run, settings: Settings) -> Run | None:
    """Return the run whose weights this one starts from, if any. Repeats share the study's one pretraining."""
    method = run.definition
    if method.starts_from:
        return replace(run, method=method.starts_from)
    if not method.pretrained_on or starts_from_weights(run, settings):
        return None
    pretrained_on = OWN_PRETRAINING if run.is_in_domain else method.pretrained_on
    return Run(method.pretrained_by, pretrained_on, seed=settings.seed)


def is_built_on(run: Run, settings: Settings) -> bool:
    """Return whether a run of an added method starts from this one's weights, or may in a later session."""
    if run.seed != settings.seed:
        return False
    if matches(run, WORTH_RETESTING):
        return True
    added = [Run(name, *training, run.seed) for name, method in ADDED_METHODS.items() for training in method.trained_on]
    return any(parent(other, settings) == run for other in added)


def phase(run: Run, settings: Settings) -> int:
    """Return a run's place in the order of making: pretraining, the paper's runs, the rest, each after its parent."""
    if run.is_pretraining:
        earliest = 0
    elif run.is_beyond:
        earliest = 2
    else:
        earliest = 1
    start = parent(run, settings)
    return max(earliest, phase(start, settings) + 1) if start else earliest


def tested_on(run: Run, settings: Settings) -> list[str]:
    """Return the test sets that any exhibit needs of a run, and those that its method always has."""
    if run.stage == "further" and not settings.further_tests:
        return []
    if run.is_in_domain:
        return list(OWN_TESTS)
    declare = paper_rows if run.method in PAPER_METHODS else rows
    sets = [row.test_set for row in declare(settings.seed, settings.repeats) if row.run == run]
    absent = ("average",) if settings.finqa_source == "real" else ("average", "finqa_blind")
    return [name for name in dict.fromkeys([*sets, *run.definition.always_tested_on]) if name not in absent]


def matches(run: Run, patterns: tuple[str, ...]) -> bool:
    """Return whether any of the patterns fits a run's name, with or without its seed."""
    with_seed = [f"{pattern}-s{run.seed}" for pattern in patterns]
    return any(fnmatchcase(run.name, pattern) for pattern in (*patterns, *with_seed))


def _with_parents(runs: list[Run], settings: Settings) -> list[Run]:
    parents = list(filter(None, (parent(run, settings) for run in runs)))
    return [*runs, *_with_parents(parents, settings)] if parents else runs


def _is_paper_alone(exhibits: Sequence[str], patterns: Sequence[str]) -> bool:
    """Return whether these can select only the paper's runs, so that nothing else need be imported to choose them."""
    if exhibits:
        return all(exhibit in PAPER_EXHIBITS for exhibit in exhibits)
    methods = [pattern.partition("-")[0] for pattern in patterns]
    return bool(methods) and all(method in PAPER_METHODS for method in methods)


def _rows_to_choose_from(settings: Settings, patterns: Sequence[str]) -> list[Row]:
    """Return the rows of the exhibits that the settings ask for, or of all."""
    exhibits = settings.exhibits
    if settings.domain and (others := sorted(set(exhibits) - {"table3", "figure3"})):
        raise not_in_a_domain(" or ".join(others))
    if not settings.domain and not settings.additions and _is_paper_alone(exhibits, patterns):
        declared = paper_rows(settings.seed, settings.repeats)
    else:
        declared = study_rows(dict(settings), settings.repeats)
    return [row for row in declared if not exhibits or row.exhibit in exhibits]


def chosen_runs(settings: Settings) -> list[Run]:
    """Return the runs that `exhibits` and `runs` select, or else the usual ones, each after those that it needs."""
    usual = () if settings.exhibits or settings.domain else settings.usual_runs
    patterns = settings.runs or usual
    runs = [row.run for row in _rows_to_choose_from(settings, patterns)]
    runs = _with_parents(runs, settings)
    for pattern in patterns:
        if not any(matches(run, (pattern,)) for run in runs):
            raise SettingsError(f"runs has {pattern!r}, which matches no run. Names look like {runs[0].name}.")
    if patterns:
        runs = _with_parents([run for run in runs if matches(run, patterns)], settings)
    # Table 3 comes first, and needs only one of the pretrainings.
    return sorted(dict.fromkeys(runs), key=lambda run: (phase(run, settings), run.train_set != DESCJARGON))
