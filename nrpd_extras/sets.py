"""The records of the data sets beyond the paper: other descriptions, other fields, and whole pages."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from nrpd_extras.rewording import REWRITERS, rewritten
from nrpd_utils.core.example import Example
from nrpd_utils.core.files import file_digest
from nrpd_utils.data import finqa, hitab, tatqa
from nrpd_utils.data.finqa import SPLITS
from nrpd_utils.paper.descriptions import described, with_description
from nrpd_utils.paper.generation.generate import drawing_from, split_by_company
from nrpd_utils.paper.generation.pages import over_pages
from nrpd_utils.paper.notation import in_paper_notation
from nrpd_utils.study.data_set import DataSet, Sources, Splits, drawn_from
from nrpd_utils.study.sets import download_finqa

NOTEBOOK = "09_beyond_the_paper"


def _with_rows(examples: Iterable[Example], count: int) -> list[Example]:
    return [described(finqa.Record(example, (), None), "lexical", False, count) for example in examples]


def read_tatqa(path: Path, count: int = 3) -> tuple[list[Example], Mapping[str, int]]:
    """Return TAT-QA's described examples, with `count` retrieved rows each, and how many were left out and why."""
    examples, left_out = tatqa.read_questions(path)
    return _with_rows(examples, count), left_out


def _reworded(name: str) -> DataSet:
    """Return the record of FinQA with its descriptions rewritten in one of the ways of `REWRITERS`."""

    def build(data: Sources) -> Splits:
        seed = data.settings.data_seed
        return {split: [rewritten(example, name, seed) for example in data.load("finqa", split)] for split in SPLITS}

    return DataSet(
        name=name,
        notebook=NOTEBOOK,
        source="finqa",
        inputs=lambda data: [data.settings.data_seed],
        build=build,
        labelled=True,
        decided_by=("data_seed",),  # These descriptions are the test's, not the method's.
    )


def _normalized() -> DataSet:
    """Return the record of the reworded descriptions as `nrpd.predict` hands them on: in the paper's notation again."""

    def build(data: Sources) -> Splits:
        reworded = data.load("finqa_reworded", "test")
        return {"test": [replace(e, description=in_paper_notation(e.description, e.table)) for e in reworded]}

    return DataSet(
        name="finqa_reworded_normalized",
        notebook=NOTEBOOK,
        source="finqa_reworded",
        build=build,
        labelled=True,
        first_edition=3,
    )


def _tatqa(name: str, keep: Callable[[Example], bool] | None = None) -> DataSet:
    """Return the record of TAT-QA's arithmetic questions, or of those that `keep` accepts."""

    def build(data: Sources) -> Splits:
        examples, _ = read_tatqa(data.tatqa_file(), data.settings.context_rows)
        return {"test": list(filter(keep, examples))}

    def facts(data: Sources) -> dict[str, Any]:
        _, left_out = tatqa.read_questions(data.tatqa_file())
        return {"left_out": left_out}

    return DataSet(
        name=name,
        notebook=NOTEBOOK,
        inputs=lambda data: [file_digest(data.tatqa_file()), data.settings.context_rows],
        build=build,
        download=lambda data: data.tatqa_file(download=True),
        labelled=True,
        facts=facts,
        described=True,
        ignores_test_on_dev=True,
        origin="Made from the arithmetic questions of TAT-QA's dev split (Zhu et al., ACL 2021; CC BY 4.0), which "
        "its annotators labelled. Programs and descriptions are derived by code.",
    )


def _hitab() -> DataSet:
    """Return the record of HiTab's arithmetic questions. One half was tuned on, and is the dev split."""

    def half(data: Sources, split: str) -> list[Example]:
        for_tuning = drawn_from(data, split) == "dev"
        examples, _ = hitab.read_questions(data.hitab_folder(), for_tuning)
        return _with_rows(examples, data.settings.context_rows)

    def facts(data: Sources) -> dict[str, Any]:
        _, left_out = hitab.read_questions(data.hitab_folder(), for_tuning=False)
        return {"left_out": left_out}

    return DataSet(
        name="hitab",
        notebook=NOTEBOOK,
        inputs=lambda data: [data.hitab_content, data.settings.context_rows, data.settings.test_on_dev],
        build=lambda data: {split: half(data, split) for split in ("dev", "test")},
        download=lambda data: data.hitab_folder(download=True),
        labelled=True,
        facts=facts,
        described=True,
        first_edition=2,
        origin="Made from the arithmetic questions of HiTab's dev split (Cheng et al., ACL 2022; C-UDA 1.0), which its "
        "annotators labelled. Programs and descriptions are derived by code.",
    )


def _undescribed(source: str) -> DataSet:
    """Return the record of a set's test split with no descriptions."""

    def build(data: Sources) -> Splits:
        return {"test": [replace(example, description="") for example in data.load(source, "test")]}

    return DataSet(name=f"{source}_undescribed", notebook=NOTEBOOK, source=source, build=build, labelled=True)


def _finqa_full() -> DataSet:
    """Return the record of every question with its whole page. Only training's table-only ones have descriptions."""

    def page(record: finqa.Record, split: str) -> Example:
        is_described = split == "train" and finqa.is_table_only(record.example)
        return replace(with_description(record) if is_described else record.page, rows=())

    def pages(data: Sources, split: str) -> list[Example]:
        records = finqa.read_finqa(data.finqa_file(drawn_from(data, split)))
        return [page(record, split) for record in records if record.example.program]

    return DataSet(
        name="finqa_full",
        notebook=NOTEBOOK,
        inputs=lambda data: [data.finqa_content, data.settings.test_on_dev],
        build=lambda data: {split: pages(data, split) for split in SPLITS},
        download=download_finqa,
        labelled=True,
        origin="FinQA's questions with their whole pages (Chen et al., EMNLP 2021; MIT licence), which finance "
        "professionals labelled. The training split's descriptions are added by code.",
    )


def _pages() -> DataSet:
    """Return the record of `whole_page`'s pretraining data.

    Its dev questions are new ones about the training tables: they only show whether pretraining works.
    """

    def inputs(data: Sources) -> list[Any]:
        return [data.settings.data_seed, data.settings.page_generated, data.finqa_content, data.hitab_content]

    def download(data: Sources) -> None:
        download_finqa(data)
        data.hitab_folder(download=True)

    def build(data: Sources) -> Splits:
        seed = data.settings.data_seed
        count = data.settings.page_generated
        by_table = {record.example.table: record.page for record in finqa.read_finqa(data.finqa_file("train"))}
        pages = list(by_table.values())
        statistics = [Example(id="", question="", table=table) for table in hitab.other_tables(data.hitab_folder())]
        draw = drawing_from(split_by_company(data.statements(), seed)["train"])
        sizes = {"train": count, "dev": min(500, count // 4)}
        return {split: over_pages(draw, [pages, statistics], size, seed, split) for split, size in sizes.items()}

    return DataSet(
        name="pages",
        notebook=NOTEBOOK,
        source="statements",
        inputs=inputs,
        build=build,
        download=download,
        origin="Questions are generated from model-written wordings, over statements in SEC filings (public domain), "
        "the pages of FinQA's training split (Chen et al., 2021; MIT licence) and HiTab's tables outside its dev split "
        "(Cheng et al., 2022; C-UDA 1.0). Both splits draw on the same tables. No person has checked the questions.",
    )


# In the order of making.
BEYOND_SETS = (
    *map(_reworded, REWRITERS),
    _normalized(),
    _tatqa("tatqa"),
    _tatqa("tatqa_plain", keep=tatqa.is_plain),
    _hitab(),
    *map(_undescribed, ("finqa", "tatqa", "hitab")),
    _finqa_full(),
    _pages(),
)
