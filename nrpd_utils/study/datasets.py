"""A study's data in the work folder: where its raw files are, making each set once, and getting it back."""

import random
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from nrpd_utils.core.errors import DataError, MissingInputError, SettingsError
from nrpd_utils.core.example import Example, read_examples, write_examples
from nrpd_utils.core.files import digest, file_digest
from nrpd_utils.data.download import HITAB_FILE, TATQA_FILE, ensure_finqa, ensure_hitab, ensure_sec, ensure_tatqa
from nrpd_utils.data.finqa import SPLITS
from nrpd_utils.data.sample_filings import write_sample_filings
from nrpd_utils.data.sec.ingest import ingest, input_files
from nrpd_utils.paper.anonymization import at_random
from nrpd_utils.study.additions import import_files
from nrpd_utils.study.data_set import Splits
from nrpd_utils.study.domain import OWN_SETS, content_of, not_in_a_domain
from nrpd_utils.study.sample import write_sample_finqa, write_sample_hitab, write_sample_tatqa
from nrpd_utils.study.sets import NOTEBOOK_VERSIONS, STATEMENTS, made_by, set_named, with_sources, words_for_training
from nrpd_utils.study.settings import Settings
from nrpd_utils.study.store import locked, make_once, read_manifest
from nrpd_utils.study.variation import Variation, load_variation
from nrpd_utils.study.variation_trials import same_draws

# Raise one when the same inputs would give other outputs.
SAMPLE_VERSION = 1
STATEMENTS_VERSION = 2
_REPEATABLE = (
    "A variation's describe and rename must return the same for the same example in every process. "
    "Sort any set that they go through, and seed any random generator of their own."
)


class Datasets:
    """The sets of one study. `make` builds a set unless it is there already; `load` only reads.

    `wanted` returns the sets that the study's runs need, so that one message can name every notebook still to run.
    """

    def __init__(self, settings: Settings, wanted: Callable[[], list[str]] = list) -> None:
        import_files(settings.additions)
        self.settings = settings
        self._wanted = wanted
        self.variation: Variation = load_variation(settings)
        self._samples: set[Path] = set()
        self._hook_outputs: dict[str, dict[str, str]] = {}

    @cached_property
    def _plain(self) -> "Datasets":
        """Return the same data with no variation."""
        return Datasets(self.settings.model_copy(update={"variation": None}), self._wanted)

    def _stage(self, name: str, *inputs: Any) -> Path:
        return self.settings.work_folder / "stages" / f"{name}-{digest([name, *inputs])}"

    def _sample(self, name: str, write: Callable[..., None], **options: Any) -> Path:
        """Return the folder of a part of the invented sample, which `write` fills if it is not there."""
        folder = self._stage(name, SAMPLE_VERSION, NOTEBOOK_VERSIONS["02_synthesize"], options, self.settings.data_seed)

        def build(out: Path) -> dict[str, Any]:
            write(out, seed=self.settings.data_seed, **options)
            return {}

        if folder not in self._samples or not read_manifest(folder):
            make_once(self.settings, folder, build)
            self._samples.add(folder)
        return folder

    def sec_folder(self, download: bool = False) -> Path:
        """Return the data folder that the filings are in. The sample stands in only when `sec_source` says so."""
        if self.settings.sec_source == "sample":
            return self._sample("sample_filings", write_sample_filings, companies=self.settings.sample_companies)
        if download:
            with locked(self.settings, "download"):
                ensure_sec(self.settings.data_folder, self.settings.sec_user_agent)
        return self.settings.data_folder

    def finqa_file(self, split: str, download: bool = False) -> Path:
        """Return the path of one of FinQA's files, or of the sample's."""
        if self.settings.finqa_source == "sample":
            options = {"sizes": self.settings.sample_sizes, "max_words": self.settings.max_words}
            return self._sample("sample_finqa", write_sample_finqa, **options) / "finqa" / f"{split}.json"
        if download:
            with locked(self.settings, "download"):
                ensure_finqa(self.settings.data_folder)
        return self.settings.data_folder / "finqa" / f"{split}.json"

    def _shifted_file(
        self, name: str, file: str, write: Callable[[Path, Path], None], ensure: Callable[[Path], object] | None
    ) -> Path:
        """Return the file of a test set from another field, which is real where FinQA is. `ensure` downloads it."""
        folder = self.settings.data_folder
        if self.settings.finqa_source == "sample":
            source = self.finqa_file("test")
            folder = self._sample(f"sample_{name}", lambda out, **_: write(out, source), of=source.parts[-3])
        elif ensure:
            with locked(self.settings, "download"):
                ensure(folder)
        if not (path := folder / name / file).is_file():
            raise MissingInputError(f"{path} does not exist. Run 09_beyond_the_paper, or set NRPD_DATA.")
        return path

    def tatqa_file(self, download: bool = False) -> Path:
        """Return the path of TAT-QA's file, or of the sample's."""
        return self._shifted_file("tatqa", TATQA_FILE, write_sample_tatqa, ensure_tatqa if download else None)

    def hitab_folder(self, download: bool = False) -> Path:
        """Return the folder of HiTab's files, or of the sample's."""
        return self._shifted_file("hitab", HITAB_FILE, write_sample_hitab, ensure_hitab if download else None).parent

    @property
    def domain_folder(self) -> Path:
        """Return the folder of the reader's own domain."""
        if not self.settings.domain:
            raise SettingsError("A domain's sets are made from a folder of your own. Name it with domain=FOLDER.")
        return Path(self.settings.domain)

    @cached_property
    def domain_content(self) -> str:
        """Return a hash of that folder's questions and tables."""
        return content_of(self.domain_folder)

    @cached_property
    def hitab_content(self) -> str:
        """Return a hash of HiTab's questions and tables."""
        folder = self.hitab_folder()
        return digest([file_digest(path) for path in (folder / HITAB_FILE, *sorted(folder.glob("tables/raw/*.json")))])

    @cached_property
    def _sec_content(self) -> str:
        folder = self.sec_folder()
        if not (files := input_files(folder)):
            raise MissingInputError(f"There are no SEC filings in {folder}. Run 01_ingest_sec, or set NRPD_DATA.")
        return digest({path.relative_to(folder).as_posix(): file_digest(path) for path in files})

    @cached_property
    def finqa_content(self) -> str:
        """Return a hash of FinQA's three files."""
        files = [self.finqa_file(split) for split in SPLITS]
        for path in files:
            if not path.is_file():
                raise MissingInputError(f"{path} does not exist. Run 03_describe_finqa, or set NRPD_DATA.")
        return digest(list(map(file_digest, files)))

    def folder(self, name: str) -> Path:
        """Return the folder where a set is, or will be. Its name holds a hash of everything that it is made from.

        A variation's hook can read anything at all, so it is run on the set, and the hash is of what it returns.
        """
        if name == STATEMENTS:
            return self._stage(name, STATEMENTS_VERSION, self._sec_content)
        entry = set_named(name)
        version = NOTEBOOK_VERSIONS[entry.notebook]
        source = [self.folder(entry.source).name] if entry.source else []
        return self._stage(name, version, self._hook_output(name), *source, *entry.inputs(self))

    def _is_hooked(self, name: str) -> bool:
        """Return whether one of the variation's hooks is called on a set."""
        is_described = set_named(name).described and self.variation.own_describe is not None
        is_renamed = set_named(name).renamed and self.variation.own_rename is not None
        return is_described or is_renamed

    def _hook_output(self, name: str) -> dict[str, str] | None:
        """Return a hash of each split as the variation's hooks now make it, or None if none is called on the set."""
        if self._is_hooked(name) and name not in self._hook_outputs:
            self._hook_outputs[name] = self._contents(name, self._splits(name))
        return self._hook_outputs.get(name)

    def _folder_if_known(self, name: str) -> Path | None:
        """Return a set's folder, or None if what decides its name, such as the raw data, is not there yet."""
        with suppress(MissingInputError):
            return self.folder(name)
        return None

    def _is_made(self, name: str) -> bool:
        folder = self._folder_if_known(name)
        return folder is not None and folder.exists()

    def _notebooks_to_run(self, name: str) -> list[str]:
        """Return the notebook of a set that is lacking, with each other whose data the study lacks, in order."""
        # The last notebook's sets come after the paper's training, so only a lack of one of them calls for it.
        wanted = [other for other in self._wanted() if made_by(other) != "09_beyond_the_paper"]
        lacking = [other for other in with_sources([name, *wanted]) if other == name or not self._is_made(other)]
        return sorted(set(map(made_by, lacking)))

    def _lack(self, name: str) -> MissingInputError:
        """Return the error for a set that cannot be read."""
        s = self.settings
        *earlier, last = self._notebooks_to_run(name)
        to_run = f"{', '.join(earlier)} and {last}, in that order," if earlier else last
        state = "is damaged" if self._is_made(name) else "has not been made"
        message = f"The {name} data for these settings {state} in {s.work_folder}. "
        message += f"Run {to_run} with the same parameters."
        if self.variation.changes_data:
            message += f" {_REPEATABLE}"
        if self._folder_if_known(name) is None and "real" in (s.finqa_source, s.sec_source):
            message += f" Raw data is looked for in {s.data_folder}, which NRPD_DATA sets."
        return MissingInputError(message)

    def manifest(self, name: str) -> dict[str, Any]:
        """Return the manifest of a set that has been made."""
        folder = self._folder_if_known(name)
        if folder and (manifest := read_manifest(folder)):
            return manifest
        raise self._lack(name)

    def statements(self) -> pd.DataFrame:
        """Return the tables that were read from the SEC's filings."""
        self.manifest(STATEMENTS)
        return pd.read_parquet(self.folder(STATEMENTS) / "statements.parquet")

    def load(self, name: str, split: str, limit: int | None = None) -> list[Example]:
        """Return a split of a set that has been made, or its first `limit` examples."""
        splits = self.manifest(name).get("splits", {})
        if split not in splits:
            raise DataError(f"{name} has no split {split!r}. It has {', '.join(splits) or 'none'}.")
        return read_examples(self.folder(name) / f"{split}.parquet", limit)

    def make(self, name: str) -> dict[str, Any]:
        """Make a set, downloading its source if need be, and return its manifest."""
        if self.settings.domain and name not in OWN_SETS:
            raise not_in_a_domain(f"the {name} data")
        if name == STATEMENTS:
            self.sec_folder(download=True)
            return make_once(self.settings, self.folder(name), self._ingest)
        entry = set_named(name)
        if entry.download:
            entry.download(self)
        if entry.source and not self._folder_if_known(entry.source):
            raise self._lack(entry.source)
        if self.variation.changes_data:
            self._plain.make(name)
            self._hook_outputs.pop(name, None)
        return make_once(self.settings, self.folder(name), lambda out: self._build(name, out), code=entry.code)

    def _ingest(self, out: Path) -> dict[str, Any]:
        """Write the statements into a folder, and return the facts for their manifest."""
        tables, report = ingest(self.sec_folder())
        tables.to_parquet(out / "statements.parquet")
        return {"report": report}

    def _build(self, name: str, out: Path) -> dict[str, Any]:
        """Write a set's splits into a folder, and return the facts for its manifest."""
        entry = set_named(name)
        built = self._splits(name)
        contents = self._contents(name, built)
        if self._is_hooked(name) and contents != self._hook_output(name):
            raise SettingsError(f"The variation made {name} differently when it was run twice. {_REPEATABLE}")
        splits = {}
        for split, examples in built.items():
            if not examples:
                raise DataError(f"The {split} split of {name} would be empty. Use more data.")
            write_examples(out / f"{split}.parquet", examples)
            splits[split] = {"n": len(examples), "content": self._traced(name, split, contents[split])}
        return {"splits": splits, **(entry.facts(self) if entry.facts else {})}

    def _splits(self, name: str) -> Splits:
        """Return a set's examples. A variation describes those of the stored plain set, which may be slow to build."""
        entry = set_named(name)
        if not self._is_hooked(name):
            return entry.build(self)
        with same_draws():
            if not entry.described:
                return entry.build(self)
            plain = {split: self._plain.load(name, split) for split in self._plain.manifest(name)["splits"]}
            return {split: list(map(self.variation.describe, examples)) for split, examples in plain.items()}

    def _contents(self, name: str, splits: Splits) -> dict[str, str]:
        """Return a hash of each split. Where a variation renames it in pretraining, the hash covers one such epoch."""
        contents = {split: content_digest(examples) for split, examples in splits.items()}
        if self.variation.own_rename and set_named(name).renamed and not set_named(name).labelled:
            anonymize = self.anonymizer(self.settings.data_seed)
            with same_draws():
                epoch = [anonymize(example, 0) for example in splits["train"][: self.settings.pretrain_examples]]
            contents["train"] = digest([contents["train"], content_digest(epoch)])
        return contents

    def _traced(self, name: str, split: str, content: str) -> str:
        """Return a split's hash, as `PLAIN+OWN` if a variation changed it, so that run records name the plain split."""
        if not self.variation.changes_data:
            return content
        plain = self._plain.manifest(name)["splits"][split]["content"]
        return content if content == plain else f"{plain}+{content}"

    def anonymizer(self, seed: int) -> Callable[[Example, int], Example]:
        """Return training's anonymization: other tokens for each example in each epoch, and for some, dates too."""
        s = self.settings
        pool = words_for_training(s)

        def anonymize(example: Example, epoch: int) -> Example:
            draw = f"train {seed} {epoch} {example.id}"
            dates = random.Random(draw).random() < s.pretrain_dates_renamed
            return self.variation.rename(example, at_random(pool, draw), s.rename_years, dates)

        return anonymize


def plain_content(content: str) -> str:
    """Return the hash that a split would have with no variation, given the one in a manifest or a run record."""
    return content.partition("+")[0]


def content_digest(examples: list[Example]) -> str:
    """Return a hash of the examples themselves. A file's hash would change with the Parquet library."""

    def fields(e: Example) -> list[Any]:
        later = filter(None, (e.prose_after, e.explicit_question))  # Unset, they leave a format 1 set's hash alone.
        return [e.id, e.question, e.table.rows, str(e.program), e.description, e.rows, e.prose, *later]

    return digest([digest(fields(example)) for example in examples])
