"""A study's data: what each set is made from, which notebook makes it, and how to get it back."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from nrpd_utils.core.errors import DataError, MissingInputError
from nrpd_utils.core.example import Example, read_examples, write_examples
from nrpd_utils.core.files import digest, file_digest
from nrpd_utils.data import finqa, tatqa
from nrpd_utils.data.download import TATQA_FILE, ensure_finqa, ensure_sec, ensure_tatqa
from nrpd_utils.data.finqa import SPLITS
from nrpd_utils.data.sample_filings import write_sample_filings
from nrpd_utils.data.sec.ingest import ingest, input_files
from nrpd_utils.paper import anonymization as renaming
from nrpd_utils.paper.descriptions import described, table_only
from nrpd_utils.paper.generation.generate import generate, split_by_company
from nrpd_utils.paper.generation.jargon import jargon_set, unseen_terms
from nrpd_utils.paper.lexicons import LEXICONS
from nrpd_utils.study.rewording import REWRITERS, rewritten
from nrpd_utils.study.sample import write_sample_finqa, write_sample_tatqa
from nrpd_utils.study.settings import Settings
from nrpd_utils.study.store import locked, make_once, read_manifest
from nrpd_utils.study.variation import Variation, load_variation

# Raise a notebook's version when the same inputs would give it other outputs.
VERSIONS = {
    "sample": 1,
    "01_ingest_sec": 1,
    "02_synthesize": 1,
    "03_describe_finqa": 1,
    "04_anonymize": 1,
    "09_beyond_the_paper": 1,
}

GENERATED = ("numreason", "descjargon", "uniform", "financial_jargon", "financial_jargon_spelt_out")
RENAMED_FROM = {
    "finance": "finqa",
    "mechanical": "finqa",
    "biology": "finqa",
    "anonymized": "finqa",
    "finqa_anonymized": "finqa",
    "descjargon_anonymized": "descjargon",
    "anonymized_years_kept": "finqa",
    "finqa_anonymized_years_kept": "finqa",
    "descjargon_anonymized_years_kept": "descjargon",
}
TATQA = ("tatqa", "tatqa_plain")
MADE_FROM = RENAMED_FROM | dict.fromkeys(REWRITERS, "finqa") | dict.fromkeys(GENERATED, "statements")
MADE_BY = (
    {"statements": "01_ingest_sec"}
    | dict.fromkeys(GENERATED, "02_synthesize")
    | {"finqa": "03_describe_finqa"}
    | dict.fromkeys(RENAMED_FROM, "04_anonymize")
    | dict.fromkeys((*REWRITERS, *TATQA), "09_beyond_the_paper")
)
# The sets that people labelled. They are always tested whole, and runs keep the programs predicted for them.
LABELLED = ("finqa", *(name for name, source in MADE_FROM.items() if source == "finqa"), *TATQA)

Splits = Mapping[str, list[Example]]


def with_sources(names: Iterable[str]) -> list[str]:
    """These sets and those that they are made from, in the order of making."""
    needed = set(names)
    while sources := {MADE_FROM[name] for name in needed if name in MADE_FROM} - needed:
        needed |= sources
    return [name for name in MADE_BY if name in needed]


@cache
def token_pool(tokenizer: str, ids: range) -> list[str]:
    from nrpd_utils.model.encoder import load_tokenizer  # Only here, since it imports torch.

    return renaming.token_pool(load_tokenizer(tokenizer), ids)


def read_tatqa(path: Path, count: int = 3) -> tuple[list[Example], Mapping[str, int]]:
    """TAT-QA's described examples, with `count` retrieved rows each, and how many were left out for which reason."""
    examples, left_out = tatqa.read_questions(path)
    return [described(finqa.Record(example, (), None), "lexical", False, count) for example in examples], left_out


def model_identity(name: str) -> str:
    """A hub model's name, or a local one's folder name and content."""
    folder = Path(name)
    if not folder.is_dir():
        return name
    return f"{folder.resolve().name}@{digest({p.name: file_digest(p) for p in folder.iterdir() if p.is_file()})}"


class Datasets:
    """`make` builds a set unless it is there already; `load` only reads."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.variation: Variation = load_variation(settings.variation)

    def _stage(self, name: str, *inputs: Any) -> Path:
        return self.settings.work_folder / "stages" / f"{name}-{digest([name, *inputs])}"

    def _sample(self, name: str, write: Callable[..., None], **options: Any) -> Path:
        folder = self._stage(name, VERSIONS["sample"], VERSIONS["02_synthesize"], options, self.settings.data_seed)

        def build(out: Path) -> dict[str, Any]:
            write(out, seed=self.settings.data_seed, **options)
            return {}

        if not read_manifest(folder):
            make_once(self.settings, folder, build)
        return folder

    def sec_folder(self, download: bool = False) -> Path:
        """The data folder that the filings are in. The sample stands in only when `sec_source` says so."""
        if self.settings.sec_source == "sample":
            return self._sample("sample_filings", write_sample_filings, companies=self.settings.sample_companies)
        if download:
            with locked(self.settings, "download"):
                ensure_sec(self.settings.data_folder, self.settings.sec_user_agent)
        return self.settings.data_folder

    def finqa_file(self, split: str, download: bool = False) -> Path:
        if self.settings.finqa_source == "sample":
            options = {"sizes": self.settings.sample_sizes, "max_words": self.settings.max_words}
            return self._sample("sample_finqa", write_sample_finqa, **options) / "finqa" / f"{split}.json"
        if download:
            with locked(self.settings, "download"):
                ensure_finqa(self.settings.data_folder)
        return self.settings.data_folder / "finqa" / f"{split}.json"

    def tatqa_file(self, download: bool = False) -> Path:
        """It is real where FinQA is."""
        folder = self.settings.data_folder
        if self.settings.finqa_source == "sample":
            source = self.finqa_file("test")
            folder = self._sample("sample_tatqa", lambda out, **_: write_sample_tatqa(out, source), of=source.parts[-3])
        elif download:
            with locked(self.settings, "download"):
                ensure_tatqa(folder)
        if not (path := folder / "tatqa" / TATQA_FILE).is_file():
            raise MissingInputError(f"{path} does not exist. Run 09_beyond_the_paper, or set NRPD_DATA.")
        return path

    @cached_property
    def _sec_content(self) -> str:
        folder = self.sec_folder()
        if not (files := input_files(folder)):
            raise MissingInputError(f"There are no SEC filings in {folder}. Run 01_ingest_sec, or set NRPD_DATA.")
        return digest({path.relative_to(folder).as_posix(): file_digest(path) for path in files})

    @cached_property
    def _finqa_content(self) -> str:
        for path in (files := [self.finqa_file(split) for split in SPLITS]):
            if not path.is_file():
                raise MissingInputError(f"{path} does not exist. Run 03_describe_finqa, or set NRPD_DATA.")
        return digest(list(map(file_digest, files)))

    def folder(self, name: str) -> Path:
        """Where a set is, or will be. Its name holds a hash of everything that it is made from."""
        if name not in MADE_BY:
            raise DataError(f"There is no set {name!r}. The sets are {', '.join(MADE_BY)}.")
        s, inputs = self.settings, list[Any]()
        if name == "statements":
            return self._stage(name, VERSIONS[MADE_BY[name]], self._sec_content)
        if name == "finqa":
            inputs = [self._finqa_content, s.retrieval, s.context_rows]
        elif name in TATQA:
            inputs = [file_digest(self.tatqa_file()), s.context_rows]
        elif name in REWRITERS:
            inputs = [self.folder("finqa").name, s.data_seed]
        elif name.startswith("financial_jargon"):
            inputs = [self.folder("statements").name, s.data_seed, s.jargon_size, self._finqa_content]
        elif name in GENERATED:
            inputs = [self.folder("statements").name, s.data_seed, self._sizes(name), *filter(None, [s.max_words])]
        else:
            inputs = [self.folder(RENAMED_FROM[name]).name, s.data_seed, s.rename_years]
            inputs += [model_identity(s.renaming_tokenizer or s.encoder)] * ("anonymized" in name)
        return self._stage(name, VERSIONS[MADE_BY[name]], self.variation.source, *inputs)

    def _sizes(self, name: str) -> dict[str, int]:
        s = self.settings
        if name == "uniform":  # It is only ever pretrained on.
            return {"train": s.uniform_size or min(s.descjargon_sizes[0], s.pretrain_examples or s.descjargon_sizes[0])}
        return dict(zip(SPLITS, s.numreason_sizes if name == "numreason" else s.descjargon_sizes, strict=True))

    def manifest(self, name: str) -> dict[str, Any]:
        if manifest := read_manifest(self.folder(name)):
            return manifest
        raise MissingInputError(
            f"The {name} data for these settings is missing or damaged in {self.settings.work_folder}. "
            f"Run {MADE_BY[name]} with the same parameters first."
        )

    def statements(self) -> pd.DataFrame:
        self.manifest("statements")
        return pd.read_parquet(self.folder("statements") / "statements.parquet")

    def load(self, name: str, split: str, limit: int | None = None) -> list[Example]:
        if split not in (splits := self.manifest(name).get("splits", {})):
            raise DataError(f"{name} has no split {split!r}. It has {', '.join(splits) or 'none'}.")
        return read_examples(self.folder(name) / f"{split}.parquet", limit)

    def make(self, name: str) -> dict[str, Any]:
        """Make a set, downloading its source if need be, and return its manifest."""
        if name == "statements":
            self.sec_folder(download=True)
        elif name in ("finqa", "financial_jargon", "financial_jargon_spelt_out"):
            self.finqa_file("train", download=True)
        elif name in TATQA:
            self.tatqa_file(download=True)
        return make_once(self.settings, self.folder(name), lambda out: self._build(name, out))

    def _build(self, name: str, out: Path) -> dict[str, Any]:
        if name == "statements":
            tables, report = ingest(self.sec_folder())
            tables.to_parquet(out / "statements.parquet")
            return {"report": report}
        extra: dict[str, Any] = {}
        if name in RENAMED_FROM:
            splits = self._renamed(name)
        elif name in REWRITERS:
            seed = self.settings.data_seed
            splits = {split: [rewritten(e, name, seed) for e in self.load("finqa", split)] for split in SPLITS}
        elif name in TATQA:
            examples, extra["left_out"] = read_tatqa(self.tatqa_file(), self.settings.context_rows)
            splits = {"test": [self.variation.describe(e) for e in examples if name == "tatqa" or tatqa.is_plain(e)]}
        else:
            splits = self._described_finqa() if name == "finqa" else self._generated(name)
            splits = {split: list(map(self.variation.describe, examples)) for split, examples in splits.items()}
        facts = {}
        for split, examples in splits.items():
            if not examples:
                raise DataError(f"The {split} split of {name} would be empty. Use more data.")
            write_examples(out / f"{split}.parquet", examples)
            facts[split] = {"n": len(examples), "content": content_digest(examples)}
        return {"splits": facts, **extra}

    def _described_finqa(self) -> Splits:
        s = self.settings
        return {
            split: table_only(self.finqa_file(split), s.retrieval, split == "train", s.context_rows) for split in SPLITS
        }

    def _generated(self, name: Any) -> Splits:
        seed = self.settings.data_seed
        tables = split_by_company(self.statements(), seed)
        if name.startswith("financial_jargon"):
            terms = unseen_terms(record.example.question for record in finqa.read_finqa(self.finqa_file("train")))
            return {"test": jargon_set(tables["test"], terms, self.settings.jargon_size, seed)}
        return {
            split: generate(tables[split], name, size, seed, split, self.settings.max_words)
            for split, size in self._sizes(name).items()
        }

    def _renamed(self, name: str) -> Splits:
        s, splits = self.settings, {}
        # Anonymized training data is not stored: it is drawn afresh each epoch, by `anonymizer`.
        for split in SPLITS[1:] if ("anonymized" in name) else SPLITS:
            examples = self.load(RENAMED_FROM[name], split)
            if "_anonymized" not in name:
                examples = list(filter(renaming.can_shift, examples))
            if name in LEXICONS:
                terms = renaming.from_lexicon(LEXICONS[name])
                examples = [self.variation.rename(example, terms, s.rename_years) for example in examples]
            elif "anonymized" in name:
                pool = token_pool(s.renaming_tokenizer or s.encoder, renaming.TEST_IDS)
                draws = (renaming.at_random(pool, f"test {s.data_seed} {example.id}") for example in examples)
                examples = [self.variation.rename(e, d, s.rename_years) for e, d in zip(examples, draws, strict=True)]
            splits[split] = examples
        return splits

    def anonymizer(self, seed: int) -> Callable[[Example, int], Example]:
        """Training's anonymization: other tokens for each example in each epoch."""
        pool, years = token_pool(self.settings.encoder, renaming.TRAINING_IDS), self.settings.rename_years
        return lambda example, epoch: self.variation.rename(
            example, renaming.at_random(pool, f"train {seed} {epoch} {example.id}"), years
        )


def content_digest(examples: list[Example]) -> str:
    """A hash of the examples themselves, which does not change with the Parquet library as a file's hash would."""
    return digest(
        [digest([e.id, e.question, e.table.rows, str(e.program), e.description, e.rows, e.prose]) for e in examples]
    )
