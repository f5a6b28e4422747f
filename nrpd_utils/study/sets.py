"""Every data set as one record: the notebook that makes it, what it is made from, and how."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nrpd_utils.core.errors import SettingsError
from nrpd_utils.core.example import Example
from nrpd_utils.core.files import digest, file_digest
from nrpd_utils.data import finqa, hitab, tatqa
from nrpd_utils.data.finqa import SPLITS
from nrpd_utils.paper import anonymization
from nrpd_utils.paper.descriptions import BLIND, blind_descriptions, described, table_only, with_description
from nrpd_utils.paper.facts import RETRIEVER_WEIGHTS
from nrpd_utils.paper.generation.generate import Kind, drawing_from, generate, split_by_company
from nrpd_utils.paper.generation.jargon import jargon_set, unseen_terms
from nrpd_utils.paper.generation.pages import over_pages
from nrpd_utils.paper.lexicons import LEXICONS
from nrpd_utils.paper.notation import in_paper_notation
from nrpd_utils.study.rewording import REWRITERS, rewritten
from nrpd_utils.study.settings import Settings

if TYPE_CHECKING:
    from nrpd_utils.study.datasets import Datasets

Splits = Mapping[str, list[Example]]


@dataclass(frozen=True)
class DataSet:
    """`inputs` gives what decides the set besides its source. Both join the name of its folder."""

    notebook: str
    source: str | None  # The set that it is made from, or `statements`.
    inputs: Callable[["Datasets"], list[Any]]
    build: Callable[["Datasets"], Splits]
    download: Callable[["Datasets"], object] | None = None
    labelled: bool = False  # People labelled it. It is always tested whole, and runs keep their predictions for it.
    facts: Callable[["Datasets"], dict[str, Any]] | None = None  # More for its manifest.
    described: bool = False  # A variation's `describe` replaces its descriptions.
    renamed: bool = False  # Its training split goes through a variation's `rename`, in `build` or in pretraining.
    # For a labelled set, the keys of `report.comparison.conditions` that decide its questions, tables and programs.
    decided_by: tuple[str, ...] = ()


@cache
def token_pool(tokenizer: str, ids: range, revision: str | None = None) -> list[str]:
    """The words that anonymization may draw from a tokenizer's ids."""
    from nrpd_utils.model.encoder import load_tokenizer  # Only here, since it imports torch.

    return anonymization.token_pool(load_tokenizer(tokenizer, revision=revision), ids)


def words_for_tests(settings: Settings) -> list[str]:
    """Return the words that dev and test sets are anonymized with."""
    if settings.renaming_tokenizer:
        return token_pool(settings.renaming_tokenizer, anonymization.TEST_IDS)
    return token_pool(settings.encoder, anonymization.TEST_IDS, settings.encoder_revision)


def words_for_training(settings: Settings) -> list[str]:
    """Return the words that training data is anonymized with. None is a test word, whatever its id."""
    held_out = set(words_for_tests(settings))
    pool = token_pool(settings.encoder, anonymization.TRAINING_IDS, settings.encoder_revision)
    return [word for word in pool if word not in held_out]


def model_identity(name: str) -> str:
    """A hub model's name, or a local one's folder name and content."""
    folder = Path(name)
    if not folder.is_dir():
        return name
    return f"{folder.resolve().name}@{digest({p.name: file_digest(p) for p in folder.iterdir() if p.is_file()})}"


def read_tatqa(path: Path, count: int = 3) -> tuple[list[Example], Mapping[str, int]]:
    """TAT-QA's described examples, with `count` retrieved rows each, and how many were left out for which reason."""
    examples, left_out = tatqa.read_questions(path)
    return _with_rows(examples, count), left_out


def _with_rows(examples: Iterable[Example], count: int) -> list[Example]:
    return [described(finqa.Record(example, (), None), "lexical", False, count) for example in examples]


def _drawn_from(data: "Datasets", split: str) -> str:
    """The split whose questions or companies fill this one."""
    return "dev" if split == "test" and data.settings.test_on_dev else split


def _flags(**flags: bool) -> list[str]:
    """Those that are set. One that is not leaves a folder's name as it was before the flag existed."""
    return [name for name, is_set in flags.items() if is_set]


def _download_finqa(data: "Datasets") -> Path:
    return data.finqa_file("train", download=True)


def _finqa() -> DataSet:
    def inputs(data: "Datasets") -> list[Any]:
        s = data.settings
        flags = _flags(page_order=s.retrieval == "official", test_on_dev=s.test_on_dev)
        retriever = [file_digest(RETRIEVER_WEIGHTS)] if s.retrieval == "learned" else []
        return [data.finqa_content, s.retrieval, s.context_rows, *flags, *retriever]

    def build(data: "Datasets") -> Splits:
        s, files = data.settings, {split: data.finqa_file(_drawn_from(data, split)) for split in SPLITS}
        return {split: table_only(files[split], s.retrieval, split == "train", s.context_rows) for split in SPLITS}

    return DataSet("03_describe_finqa", None, inputs, build, _download_finqa, labelled=True, described=True)


def _blind() -> DataSet:
    """FinQA's table-only questions, with descriptions that were written with no sight of the answer."""

    def build(data: "Datasets") -> Splits:
        if data.settings.finqa_source != "real":
            raise SettingsError("finqa_blind describes FinQA's real questions. Set finqa_source=real.")
        written = blind_descriptions()
        return {
            split: [replace(e, description=written[e.id]) for e in data.load("finqa", split) if e.id in written]
            for split in SPLITS[1:]
        }

    return DataSet("03_describe_finqa", "finqa", lambda data: [file_digest(BLIND)], build, labelled=True)


def _generated(kind: Kind) -> DataSet:
    def sizes(data: "Datasets") -> dict[str, int]:
        s = data.settings
        if kind == "uniform":  # It is only ever pretrained on.
            return {"train": s.uniform_size or min(s.descjargon_sizes[0], s.pretrain_examples or s.descjargon_sizes[0])}
        return dict(zip(SPLITS, s.numreason_sizes if kind == "numreason" else s.descjargon_sizes, strict=True))

    def inputs(data: "Datasets") -> list[Any]:
        s = data.settings
        return [s.data_seed, sizes(data), s.max_words, s.test_on_dev]

    def build(data: "Datasets") -> Splits:
        s = data.settings
        tables = split_by_company(data.statements(), s.data_seed)
        return {
            split: generate(tables[_drawn_from(data, split)], kind, size, s.data_seed, split, s.max_words)
            for split, size in sizes(data).items()
        }

    return DataSet("02_synthesize", "statements", inputs, build, described=True, renamed=kind != "numreason")


def _jargon(spelt_out: bool) -> DataSet:
    def inputs(data: "Datasets") -> list[Any]:
        return [data.settings.data_seed, data.settings.jargon_size, data.finqa_content, data.settings.test_on_dev]

    def build(data: "Datasets") -> Splits:
        s = data.settings
        tables = split_by_company(data.statements(), s.data_seed)[_drawn_from(data, "test")]
        terms = unseen_terms(record.example.question for record in finqa.read_finqa(data.finqa_file("train")))
        return {"test": jargon_set(tables, terms, s.jargon_size, s.data_seed, spelt_out)}

    return DataSet("02_synthesize", "statements", inputs, build, _download_finqa, described=True)


def _shiftable(data: "Datasets", split: str) -> list[Example]:
    return list(filter(anonymization.can_shift, data.load("finqa", split)))


def _domain(lexicon: Sequence[str] | None) -> DataSet:
    """The FinQA examples that can be renamed, in a lexicon's terms or as they are."""

    def renamed(data: "Datasets", split: str) -> list[Example]:
        examples = _shiftable(data, split)
        if lexicon is None:
            return examples
        rename = data.variation.rename if split == "train" else anonymization.rename
        terms = anonymization.from_lexicon(lexicon)
        return [rename(example, terms, data.settings.rename_years) for example in examples]

    return DataSet(
        "04_anonymize",
        "finqa",
        lambda data: [data.settings.data_seed, data.settings.rename_years],
        lambda data: {split: renamed(data, split) for split in SPLITS},
        labelled=True,
        renamed=lexicon is not None,
        decided_by=() if lexicon is None else ("rename_years", "early_variation"),
    )


def _anonymized(source: str, years_kept: bool = False, only_shiftable: bool = False) -> DataSet:
    """Dev and test splits only: training data is drawn afresh in each epoch, by `Datasets.anonymizer`."""

    def reach(data: "Datasets") -> tuple[bool, bool]:
        return (False, False) if years_kept else (data.settings.rename_years, data.settings.anonymize_dates)

    def inputs(data: "Datasets") -> list[Any]:
        s, (years, dates) = data.settings, reach(data)
        tokenizer = model_identity(s.renaming_tokenizer or s.encoder)
        return [s.data_seed, years, tokenizer, s.encoder_revision, *_flags(dates=dates)]

    def anonymize(data: "Datasets", example: Example) -> Example:
        s = data.settings
        draws = anonymization.at_random(words_for_tests(s), f"test {s.data_seed} {example.id}")
        return anonymization.rename(example, draws, *reach(data))

    def build(data: "Datasets") -> Splits:
        plain = {split: _shiftable(data, split) if only_shiftable else data.load(source, split) for split in SPLITS[1:]}
        return {split: [anonymize(data, example) for example in examples] for split, examples in plain.items()}

    decided_by = ("data_seed", "test_words", "early_variation", *(() if years_kept else ("dates_renamed",)))
    return DataSet("04_anonymize", source, inputs, build, labelled=source == "finqa", decided_by=decided_by)


def _reworded(name: str) -> DataSet:
    def build(data: "Datasets") -> Splits:
        seed = data.settings.data_seed
        return {split: [rewritten(example, name, seed) for example in data.load("finqa", split)] for split in SPLITS}

    return DataSet(
        "09_beyond_the_paper",
        "finqa",
        lambda data: [data.settings.data_seed],
        build,
        labelled=True,
        decided_by=("data_seed",),  # These descriptions are the test's, not the method's.
    )


def _normalized() -> DataSet:
    """The reworded descriptions as `nrpd.predict` hands them to a generator: in the paper's notation again."""

    def build(data: "Datasets") -> Splits:
        reworded = data.load("finqa_reworded", "test")
        return {"test": [replace(e, description=in_paper_notation(e.description, e.table)) for e in reworded]}

    return DataSet("09_beyond_the_paper", "finqa_reworded", lambda data: [], build, labelled=True)


def _tatqa(keep: Callable[[Example], bool] | None) -> DataSet:
    def build(data: "Datasets") -> Splits:
        examples, _ = read_tatqa(data.tatqa_file(), data.settings.context_rows)
        return {"test": list(filter(keep, examples))}

    return DataSet(
        "09_beyond_the_paper",
        None,
        lambda data: [file_digest(data.tatqa_file()), data.settings.context_rows],
        build,
        download=lambda data: data.tatqa_file(download=True),
        labelled=True,
        facts=lambda data: {"left_out": tatqa.read_questions(data.tatqa_file())[1]},
        described=True,
    )


def _hitab() -> DataSet:
    def build(data: "Datasets") -> Splits:
        halves = {split: _drawn_from(data, split) == "dev" for split in SPLITS[1:]}
        read = {split: hitab.read_questions(data.hitab_folder(), for_tuning)[0] for split, for_tuning in halves.items()}
        return {split: _with_rows(read[split], data.settings.context_rows) for split in read}

    return DataSet(
        "09_beyond_the_paper",
        None,
        lambda data: [data.hitab_content, data.settings.context_rows, data.settings.test_on_dev],
        build,
        download=lambda data: data.hitab_folder(download=True),
        labelled=True,
        facts=lambda data: {"left_out": hitab.read_questions(data.hitab_folder(), False)[1]},
        described=True,
    )


def _undescribed(source: str) -> DataSet:
    def build(data: "Datasets") -> Splits:
        return {"test": [replace(example, description="") for example in data.load(source, "test")]}

    return DataSet("09_beyond_the_paper", source, lambda data: [], build, labelled=True)


def _finqa_full() -> DataSet:
    """Every question, with its whole page. Only the training split has descriptions, where the table suffices."""

    def page(record: finqa.Record, split: str) -> Example:
        is_described = split == "train" and finqa.is_table_only(record.example)
        return replace(with_description(record) if is_described else record.page, rows=())

    def build(data: "Datasets") -> Splits:
        records = {split: finqa.read_finqa(data.finqa_file(_drawn_from(data, split))) for split in SPLITS}
        return {split: [page(record, split) for record in records[split] if record.example.program] for split in SPLITS}

    return DataSet(
        "09_beyond_the_paper",
        None,
        lambda data: [data.finqa_content, data.settings.test_on_dev],
        build,
        _download_finqa,
        labelled=True,
    )


def _pages() -> DataSet:
    """Dev questions are new ones about the training tables: they only show whether pretraining works."""

    def build(data: "Datasets") -> Splits:
        s = data.settings
        pages = {r.example.table: r.page for r in finqa.read_finqa(data.finqa_file("train"))}
        statistics = [Example("", "", table) for table in hitab.other_tables(data.hitab_folder())]
        draw, sources = drawing_from(split_by_company(data.statements(), s.data_seed)["train"]), list(pages.values())
        sizes = {"train": s.page_generated, "dev": min(500, s.page_generated // 4)}
        return {split: over_pages(draw, [sources, statistics], n, s.data_seed, split) for split, n in sizes.items()}

    return DataSet(
        "09_beyond_the_paper",
        "statements",
        lambda data: [data.settings.data_seed, data.settings.page_generated, data.finqa_content, data.hitab_content],
        build,
        lambda data: (_download_finqa(data), data.hitab_folder(download=True)),
    )


# In the order of making.
SETS = {
    "numreason": _generated("numreason"),
    "descjargon": _generated("descjargon"),
    "uniform": _generated("uniform"),
    "financial_jargon": _jargon(spelt_out=False),
    "financial_jargon_spelt_out": _jargon(spelt_out=True),
    "finqa": _finqa(),
    "finqa_blind": _blind(),
    "finance": _domain(None),
    **{name: _domain(lexicon) for name, lexicon in LEXICONS.items()},
    "anonymized": _anonymized("finqa", only_shiftable=True),
    "anonymized_years_kept": _anonymized("finqa", years_kept=True, only_shiftable=True),
    "finqa_anonymized": _anonymized("finqa"),
    "finqa_anonymized_years_kept": _anonymized("finqa", years_kept=True),
    "descjargon_anonymized": _anonymized("descjargon"),
    "descjargon_anonymized_years_kept": _anonymized("descjargon", years_kept=True),
    **{name: _reworded(name) for name in REWRITERS},
    "finqa_reworded_normalized": _normalized(),
    "tatqa": _tatqa(None),
    "tatqa_plain": _tatqa(tatqa.is_plain),
    "hitab": _hitab(),
    **{f"{name}_undescribed": _undescribed(name) for name in ("finqa", "tatqa", "hitab")},
    "finqa_full": _finqa_full(),
    "pages": _pages(),
}
MADE_BY = {"statements": "01_ingest_sec"} | {name: entry.notebook for name, entry in SETS.items()}
LABELLED = tuple(name for name, entry in SETS.items() if entry.labelled)


def is_invented(name: str, settings: Mapping[str, Any]) -> bool:
    """Whether a set is made from the sample, so that a score on it has no bearing on the paper's."""
    is_generated = name in SETS and "statements" in with_sources([name])
    return bool(settings["sec_source" if is_generated else "finqa_source"] == "sample")


def with_sources(names: Iterable[str]) -> list[str]:
    """These sets and those that they are made from, in the order of making."""
    needed = set(names)
    while sources := {source for name in needed & SETS.keys() if (source := SETS[name].source)} - needed:
        needed |= sources
    return [name for name in MADE_BY if name in needed]
