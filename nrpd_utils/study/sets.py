"""The table of data sets: the paper's records, and the call that adds others."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from nrpd_utils.core.errors import DataError, SettingsError
from nrpd_utils.core.example import Example
from nrpd_utils.core.files import digest, file_digest
from nrpd_utils.data import finqa
from nrpd_utils.data.finqa import SPLITS
from nrpd_utils.paper import anonymization
from nrpd_utils.paper.descriptions import BLIND, blind_descriptions, table_only
from nrpd_utils.paper.facts import RETRIEVER_WEIGHTS
from nrpd_utils.paper.generation.generate import Kind, generate, split_by_company
from nrpd_utils.paper.generation.jargon import jargon_set, unseen_terms
from nrpd_utils.paper.lexicons import LEXICONS
from nrpd_utils.study.additions import import_offered
from nrpd_utils.study.data_set import DataSet, Sources, Splits, drawn_from
from nrpd_utils.study.domain import DOMAIN_NOTEBOOK, OWN_SETS
from nrpd_utils.study.settings import Settings

STATEMENTS = "statements"  # The tables of the filings. Sets are made from them, but they have no splits and no record.
# The notebooks that make sets, in order. Raise one's version when the same inputs would give it other outputs.
NOTEBOOK_VERSIONS = {
    "02_synthesize": 2,
    "03_describe_finqa": 1,
    "04_anonymize": 2,
    "09_beyond_the_paper": 1,
    DOMAIN_NOTEBOOK: 1,
}
GENERATED_ORIGIN = (
    "Questions are generated from model-written wordings, over statements in SEC filings (public domain). "
    "Companies are not shared between splits. No person has checked the questions. They are under the MIT licence."
)
FINQA_ORIGIN = (
    "Made from the table-only questions of FinQA (Chen et al., EMNLP 2021; MIT licence), which finance "
    "professionals labelled. Descriptions and renamed headers are added by code, from model-written word lists."
)


@cache
def token_pool(tokenizer: str, ids: range, revision: str | None = None) -> list[str]:
    """Return the words that anonymization may draw from a tokenizer's ids."""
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
    """Return a hub model's name, or a local one's folder name and content."""
    folder = Path(name)
    if not folder.is_dir():
        return name
    return f"{folder.resolve().name}@{digest({p.name: file_digest(p) for p in folder.iterdir() if p.is_file()})}"


def _flags(**flags: bool) -> list[str]:
    """Return the names of those that are set. One that is not leaves a folder's name as it was without the flag."""
    return [name for name, is_set in flags.items() if is_set]


def download_finqa(data: Sources) -> None:
    """Fetch FinQA's three files, unless they are there."""
    data.finqa_file("train", download=True)


def _finqa() -> DataSet:
    """Return the record of FinQA's table-only questions, with their descriptions and retrieved rows."""

    def inputs(data: Sources) -> list[Any]:
        s = data.settings
        flags = _flags(page_order=s.retrieval == "official", test_on_dev=s.test_on_dev)
        retriever = [file_digest(RETRIEVER_WEIGHTS)] if s.retrieval == "learned" else []
        return [data.finqa_content, s.retrieval, s.context_rows, *flags, *retriever]

    def examples(data: Sources, split: str) -> list[Example]:
        file = data.finqa_file(drawn_from(data, split))
        is_training = split == "train"
        return table_only(file, data.settings.retrieval, is_training, data.settings.context_rows)

    return DataSet(
        name="finqa",
        notebook="03_describe_finqa",
        inputs=inputs,
        build=lambda data: {split: examples(data, split) for split in SPLITS},
        download=download_finqa,
        labelled=True,
        described=True,
        origin=FINQA_ORIGIN,
    )


def _blind() -> DataSet:
    """Return the record of those questions with descriptions that were written with no sight of the answer."""

    def build(data: Sources) -> Splits:
        if data.settings.finqa_source != "real":
            raise SettingsError("finqa_blind describes FinQA's real questions. Set finqa_source=real.")
        written = blind_descriptions()
        return {
            split: [replace(e, description=written[e.id]) for e in data.load("finqa", split) if e.id in written]
            for split in ("dev", "test")
        }

    return DataSet(
        name="finqa_blind",
        notebook="03_describe_finqa",
        source="finqa",
        inputs=lambda data: [file_digest(BLIND)],
        build=build,
        labelled=True,
    )


def _generated(kind: Kind) -> DataSet:
    """Return the record of a set of questions that are generated over the filings' tables."""

    def sizes(data: Sources) -> dict[str, int]:
        s = data.settings
        if kind == "uniform":  # It is only ever pretrained on.
            whole, _, _ = s.descjargon_sizes
            return {"train": s.uniform_size or min(whole, s.pretrain_examples or whole)}
        return dict(zip(SPLITS, s.numreason_sizes if kind == "numreason" else s.descjargon_sizes, strict=True))

    def inputs(data: Sources) -> list[Any]:
        s = data.settings
        return [s.data_seed, sizes(data), s.max_words, s.test_on_dev]

    def build(data: Sources) -> Splits:
        s = data.settings
        tables = split_by_company(data.statements(), s.data_seed)
        return {
            split: generate(tables[drawn_from(data, split)], kind, size, s.data_seed, split, s.max_words)
            for split, size in sizes(data).items()
        }

    return DataSet(
        name=kind,
        notebook="02_synthesize",
        source=STATEMENTS,
        inputs=inputs,
        build=build,
        described=True,
        renamed=kind != "numreason",
        origin=GENERATED_ORIGIN,
    )


def _jargon(name: str, *, spelt_out: bool) -> DataSet:
    """Return the record of questions about financial terms that FinQA's training split never uses."""

    def inputs(data: Sources) -> list[Any]:
        return [data.settings.data_seed, data.settings.jargon_size, data.finqa_content, data.settings.test_on_dev]

    def build(data: Sources) -> Splits:
        s = data.settings
        tables = split_by_company(data.statements(), s.data_seed)[drawn_from(data, "test")]
        terms = unseen_terms(record.example.question for record in finqa.read_finqa(data.finqa_file("train")))
        return {"test": jargon_set(tables, terms, s.jargon_size, s.data_seed, spelt_out)}

    return DataSet(
        name=name,
        notebook="02_synthesize",
        source=STATEMENTS,
        inputs=inputs,
        build=build,
        download=download_finqa,
        described=True,
        origin=GENERATED_ORIGIN,
    )


def _shiftable(data: Sources, split: str) -> list[Example]:
    return list(filter(anonymization.can_shift, data.load("finqa", split)))


def _domain(name: str, lexicon: Sequence[str] | None) -> DataSet:
    """Return the record of the FinQA examples that can be renamed, in a lexicon's terms or as they are."""

    def renamed(data: Sources, split: str) -> list[Example]:
        examples = _shiftable(data, split)
        if lexicon is None:
            return examples
        rename = data.variation.rename if split == "train" else anonymization.rename
        terms = anonymization.from_lexicon(lexicon)
        return [rename(example, terms, data.settings.rename_years) for example in examples]

    return DataSet(
        name=name,
        notebook="04_anonymize",
        source="finqa",
        inputs=lambda data: [data.settings.data_seed, data.settings.rename_years],
        build=lambda data: {split: renamed(data, split) for split in SPLITS},
        labelled=True,
        renamed=lexicon is not None,
        decided_by=() if lexicon is None else ("rename_years", "early_variation"),
    )


def anonymized_set(
    name: str,
    source: str,
    *,
    years_kept: bool = False,
    only_shiftable: bool = False,
    splits: Sequence[str] = ("dev", "test"),
) -> DataSet:
    """Return the record of a set's anonymized dev and test splits. `Datasets.anonymizer` does training's afresh."""

    def years_and_dates(data: Sources) -> tuple[bool, bool]:
        return (False, False) if years_kept else (data.settings.rename_years, data.settings.anonymize_dates)

    def inputs(data: Sources) -> list[Any]:
        s = data.settings
        years, dates = years_and_dates(data)
        tokenizer = model_identity(s.renaming_tokenizer or s.encoder)
        return [s.data_seed, years, tokenizer, s.encoder_revision, *_flags(dates=dates)]

    def anonymize(data: Sources, example: Example) -> Example:
        s = data.settings
        years, dates = years_and_dates(data)
        draws = anonymization.at_random(words_for_tests(s), f"test {s.data_seed} {example.id}")
        return anonymization.rename(example, draws, years, dates)

    def examples(data: Sources, split: str) -> list[Example]:
        plain = _shiftable(data, split) if only_shiftable else data.load(source, split)
        return [anonymize(data, example) for example in plain]

    decided_by = ("data_seed", "test_words", "early_variation")
    return DataSet(
        name=name,
        notebook="04_anonymize",
        source=source,
        inputs=inputs,
        build=lambda data: {split: examples(data, split) for split in splits},
        labelled=source == "finqa",
        decided_by=decided_by if years_kept else (*decided_by, "dates_renamed"),
    )


# In the order of making.
PAPER_SETS = {
    entry.name: entry
    for entry in (
        _generated("numreason"),
        _generated("descjargon"),
        _generated("uniform"),
        _jargon("financial_jargon", spelt_out=False),
        _jargon("financial_jargon_spelt_out", spelt_out=True),
        _finqa(),
        _blind(),
        _domain("finance", lexicon=None),
        *(_domain(name, lexicon) for name, lexicon in LEXICONS.items()),
        anonymized_set("anonymized", "finqa", only_shiftable=True),
        anonymized_set("anonymized_years_kept", "finqa", years_kept=True, only_shiftable=True),
        anonymized_set("finqa_anonymized", "finqa"),
        anonymized_set("finqa_anonymized_years_kept", "finqa", years_kept=True),
        anonymized_set("descjargon_anonymized", "descjargon"),
        anonymized_set("descjargon_anonymized_years_kept", "descjargon", years_kept=True),
    )
}
ADDED_SETS: dict[str, DataSet] = {}


def all_sets() -> dict[str, DataSet]:
    """Return the paper's sets and the added ones, by name and in the order of making."""
    import_offered()
    return PAPER_SETS | ADDED_SETS


def find_set(name: str) -> DataSet | None:
    """Return the set of this name, or None. Finding one of the paper's imports nothing."""
    if name == STATEMENTS:
        return None
    return PAPER_SETS.get(name) or all_sets().get(name)


def set_named(name: str) -> DataSet:
    """Return the set of this name, or raise an error that lists the sets."""
    entry = find_set(name)
    if entry is None:
        raise DataError(f"There is no set {name!r}. The sets are {', '.join(all_sets())}.")
    return entry


def add_sets(*sets: DataSet, code: str | Path) -> None:
    """Add sets to every study in this process, each after the one that it is made from.

    `code` is the file or folder that defines them, usually `__file__`. An edit to it counts for these sets alone.
    """
    own = Path(code).resolve()
    for entry in sets:
        if not re.fullmatch(r"[a-z0-9_]+", entry.name):
            raise SettingsError(f"A set cannot be called {entry.name!r}. Use small letters, digits and underscores.")
        taken = find_set(entry.name)
        if entry.name == STATEMENTS or (taken and taken.code != own):
            raise SettingsError(f"There is a set {entry.name!r} already. Give the new one another name.")
        if entry.notebook not in NOTEBOOK_VERSIONS:
            raise SettingsError(f"The notebook of {entry.name} should be one of {', '.join(NOTEBOOK_VERSIONS)}.")
        if entry.source and entry.source != STATEMENTS and not find_set(entry.source):
            raise SettingsError(f"{entry.name} is made from {entry.source!r}, which is no set. Add that first.")
        ADDED_SETS[entry.name] = replace(entry, code=own)


def made_by(name: str) -> str:
    """Return the notebook that makes a set, or the statements."""
    return "01_ingest_sec" if name == STATEMENTS else set_named(name).notebook


def is_labelled(name: str) -> bool:
    """Return whether this is the name of a set that people labelled."""
    entry = find_set(name)
    return entry is not None and entry.labelled


def is_invented(name: str, settings: Mapping[str, Any]) -> bool:
    """Return whether a set is made from the sample, so that a score on it has no bearing on the paper's."""
    if name in OWN_SETS:
        return False
    is_generated = STATEMENTS in with_sources([name])
    return bool(settings["sec_source" if is_generated else "finqa_source"] == "sample")


def with_sources(names: Iterable[str]) -> list[str]:
    """Return these sets and those that they are made from, in the order of making."""
    needed = set()
    for name in names:
        needed.add(name)
        entry = find_set(name)
        while entry and entry.source:
            needed.add(entry.source)
            entry = find_set(entry.source)
    return [name for name in (STATEMENTS, *PAPER_SETS, *ADDED_SETS) if name in needed]
