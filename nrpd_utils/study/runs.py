"""Every run that the paper's exhibits need, and the rows of results.csv that each run fills."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple

from nrpd_utils.core.errors import SettingsError
from nrpd_utils.study.settings import Settings

METHODS = ("baseline", "nrpd_no_description", "nrpd_no_ssl", "nrpd")
DOMAINS = ("finance", "mechanical", "biology")
DOMAIN_TESTS = (*DOMAINS, "anonymized")
CURVE_SIZES = ("SIPP", "5%", "10%", "25%", "50%", "100%")

# The set that each method is pretrained on, if any.
PRETRAINED_ON = {
    "nrpd": "descjargon_anonymized",
    "nrpd_no_description": "descjargon_anonymized",
    "nrpd_no_anonymization": "descjargon",
    "nrpd_uniform_programs": "uniform_anonymized",
}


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
    def stage(self) -> str:
        """Whose budget and rates it trains with: generated data gets pretraining's, FinQA further training's."""
        return "pretrain" if self.is_pretraining or self.train_set == "numreason" else "further"

    @property
    def descriptions(self) -> bool:
        return self.method not in ("baseline", "nrpd_no_description")


class Row(NamedTuple):
    exhibit: str
    run: Run
    test_set: str  # `average` is the mean over DOMAIN_TESTS.


def rows(seed: int = 0, repeats: int = 1) -> list[Row]:
    """The exhibits, Table 3 first. The four methods at 10% of Finance are repeated with the seeds after `seed`."""
    declared: list[Row] = []

    def declare(exhibit: str, method: str, train_set: str, size: str, tests: tuple[str, ...], repeat: int = 0) -> None:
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
    return declared


def parent(run: Run, settings: Settings) -> Run | None:
    """The pretraining that a run starts from. Repeats share the study's one checkpoint."""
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


def chosen_runs(settings: Settings) -> list[Run]:
    """The runs that `exhibits` and `runs` select, each once, after the pretraining that they need."""
    declared = rows(settings.seed, settings.repeats)
    runs = [row.run for row in declared if not settings.exhibits or row.exhibit in settings.exhibits]
    runs = [*filter(None, (parent(run, settings) for run in runs)), *runs]
    for pattern in settings.runs:
        if not any(matches(run, (pattern,)) for run in runs):
            raise SettingsError(f"runs has {pattern!r}, which matches no run. Names look like {runs[-1].name}.")
    runs = [run for run in runs if not settings.runs or matches(run, settings.runs)]
    runs = [*filter(None, (parent(run, settings) for run in runs)), *runs]
    return sorted(dict.fromkeys(runs), key=lambda run: not run.is_pretraining)
