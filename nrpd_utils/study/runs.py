"""Every run that the paper's exhibits need, and the rows of results.csv that each run fills."""

from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import NamedTuple

from nrpd_utils.core.errors import SettingsError
from nrpd_utils.study.settings import Settings

METHODS = ("baseline", "nrpd_no_description", "nrpd_no_ssl", "nrpd")
DOMAINS = ("finance", "mechanical", "biology")
DOMAIN_TESTS = (*DOMAINS, "anonymized")
# What a study holds. Edition 1 has neither the years-kept test sets nor the jargon controls, and other generated data.
EDITION = 2
YEARS_KEPT = {name: f"{name}_years_kept" for name in ("anonymized", "finqa_anonymized", "descjargon_anonymized")}
CURVE_SIZES = ("SIPP", "5%", "10%", "25%", "50%", "100%")

# The set that each method is pretrained on, if any.
PRETRAINED_ON = {
    "nrpd": "descjargon_anonymized",
    "nrpd_no_description": "descjargon_anonymized",
    "nrpd_no_anonymization": "descjargon",
    "nrpd_uniform_programs": "uniform_anonymized",
    "nrpd_named_rows": "descjargon_anonymized",
}

# Beyond the paper. `retested_nrpd` is `nrpd`'s weights on the new test sets, which the reproduction knows nothing of.
NEW_METHODS = ("rule", "guided", "self_described")
CONTROLS = ("baseline_whole_table", "nrpd_named_rows")
RETESTED = "retested_"
NEW_TESTS = ("finqa", "finqa_reworded", "finqa_shortened", "finqa_wrong", "tatqa", "tatqa_plain")


@dataclass(frozen=True)
class Run:
    method: str
    train_set: str
    train_size: str = "100%"
    seed: int = 0

    @property
    def name(self) -> str:
        return f"{self.method}-{self.train_set}-{self.train_size.removesuffix('%').lower()}-s{self.seed}"

    @property
    def is_pretraining(self) -> bool:
        return self.method == "ssl"

    @property
    def is_beyond(self) -> bool:
        return self.method in (*NEW_METHODS, *CONTROLS) or self.method.startswith(RETESTED)

    @property
    def base_method(self) -> str:
        return self.method.removeprefix(RETESTED)

    @property
    def stage(self) -> str:
        """Whose budget and rates it trains with: generated data gets pretraining's, FinQA further training's."""
        if self.method in NEW_METHODS:
            return "guided"
        return "pretrain" if self.is_pretraining or self.train_set == "numreason" else "further"

    @property
    def descriptions(self) -> bool:
        return self.base_method not in ("baseline", "baseline_whole_table", "nrpd_no_description", "self_described")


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

    shifted = (*NEW_TESTS, *domain_tests, "finqa_anonymized", "financial_jargon")
    declare("beyond", "rule", "finqa", "0%", (*shifted, "descjargon", "descjargon_anonymized"))
    for size in ("10%", "100%"):
        declare("beyond", "guided", "finqa", size, shifted)
        declare("beyond", "self_described", "finqa", size, shifted)
        declare("beyond", "nrpd_named_rows", "finqa", size, NEW_TESTS)
        declare("beyond", f"{RETESTED}nrpd", "finqa", size, NEW_TESTS)
    for method in ("baseline_whole_table", f"{RETESTED}baseline"):
        declare("beyond", method, "finqa", "100%", NEW_TESTS)
    for method in ("nrpd_no_description", "nrpd_no_ssl"):
        declare("beyond", RETESTED + method, "finance", "10%", NEW_TESTS)
    return declared


def parent(run: Run, settings: Settings) -> Run | None:
    """The run whose weights this one starts from. Repeats share the study's one pretraining."""
    if run.method.startswith(RETESTED) or run.method == "self_described":
        return replace(run, method="guided" if run.method == "self_described" else run.base_method)
    return Run("ssl", PRETRAINED_ON[run.method], seed=settings.seed) if run.method in PRETRAINED_ON else None


def tested_on(run: Run, settings: Settings) -> list[str]:
    """The test sets that any exhibit needs of a run, and `finqa` for every further-trained one."""
    if run.stage == "further" and not settings.further_tests:
        return []
    sets = [row.test_set for row in rows(settings.seed, settings.repeats) if row.run == run]
    sets += ["descjargon_anonymized"] if run.is_pretraining else ["finqa"]
    return [name for name in dict.fromkeys(sets) if name != "average"]


def matches(run: Run, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(run.name, p) or fnmatchcase(run.name, f"{p}-s{run.seed}") for p in patterns)


def _with_parents(runs: list[Run], settings: Settings) -> list[Run]:
    parents = list(filter(None, (parent(run, settings) for run in runs)))
    return [*runs, *_with_parents(parents, settings)] if parents else runs


def chosen_runs(settings: Settings) -> list[Run]:
    """The runs that `exhibits` and `runs` select, each once, after those whose weights they need."""
    declared = rows(settings.seed, settings.repeats)
    runs = [row.run for row in declared if not settings.exhibits or row.exhibit in settings.exhibits]
    runs = _with_parents(runs, settings)
    for pattern in settings.runs:
        if not any(matches(run, (pattern,)) for run in runs):
            raise SettingsError(f"runs has {pattern!r}, which matches no run. Names look like {runs[0].name}.")
    runs = [run for run in runs if not settings.runs or matches(run, settings.runs)]
    runs = _with_parents(runs, settings)
    order = {"ssl": 0, "self_described": 3}  # It needs `guided`, and Table 3 needs one pretraining before the rest.
    return sorted(
        dict.fromkeys(runs),
        key=lambda run: (order.get(run.method, 1 + run.is_beyond), run.train_set != PRETRAINED_ON["nrpd"]),
    )
