"""The records of a domain's sets: its labelled questions, those generated from its tables, and both anonymized."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nrpd_utils.core.example import Example
from nrpd_utils.data.finqa import SPLITS, Record
from nrpd_utils.paper.context import with_context
from nrpd_utils.paper.generation.generate import generate
from nrpd_utils.study.data_set import DataSet, Sources, Splits, drawn_from
from nrpd_utils.study.domain import DOMAIN_NOTEBOOK, OWN, OWN_GENERATED, id_with_table
from nrpd_utils.study.sets import anonymized_set

if TYPE_CHECKING:
    from nrpd_extras.domain.splits import Part


@lru_cache(maxsize=1)
def _read(folder: Path, content: str, seed: int) -> dict[str, "Part"]:
    """Return a folder's splits. `content` is the folder's hash, so that an edited one is read again."""
    # Only here, since reading a formula loads the rule.
    from nrpd_extras.domain.folder import read_folder
    from nrpd_extras.domain.splits import split_by_table

    return split_by_table(read_folder(folder), seed)


def _parts(data: Sources) -> dict[str, "Part"]:
    return _read(data.domain_folder, data.domain_content, data.settings.data_seed)


def _examples(data: Sources, split: str) -> list[Example]:
    """Return a split's questions with their retrieved rows. In training, the operands' rows are among them."""
    from nrpd_extras.domain.splits import table_key

    examples = []
    for example, table, _ in _parts(data)[drawn_from(data, split)].questions:
        needed = example.operand_rows if split == "train" else ()
        shown = with_context(Record(example, (), None), "lexical", data.settings.context_rows, needed)
        examples.append(replace(shown, id=id_with_table(table_key(table), example.id)))
    return examples


def _labelled() -> DataSet:
    """Return the record of the domain's own questions."""

    def inputs(data: Sources) -> list[Any]:
        s = data.settings
        return [data.domain_content, s.data_seed, s.context_rows, s.test_on_dev]

    return DataSet(
        name=OWN,
        notebook=DOMAIN_NOTEBOOK,
        inputs=inputs,
        build=lambda data: {split: _examples(data, split) for split in SPLITS},
        labelled=True,
        facts=lambda data: {"tables": {split: len(part.tables) for split, part in _parts(data).items()}},
        described=True,
        decided_by=("domain", "data_seed"),
        origin="The questions and tables are those of the `domain` folder, under its owner's terms. "
        "Descriptions and renamed headers are added by code.",
    )


def _generated() -> DataSet:
    """Return the record of DescJargon over the domain's tables. It has no test split, so no test table is read."""

    def sizes(data: Sources) -> dict[str, int]:
        s = data.settings
        train, dev, _ = s.descjargon_sizes
        return {"train": min(train, s.pretrain_examples or train), "dev": min(dev, s.dev_examples or dev)}

    def inputs(data: Sources) -> list[Any]:
        return [data.domain_content, data.settings.data_seed, sizes(data)]

    def build(data: Sources) -> Splits:
        return {
            split: generate(_parts(data)[split].tables, "descjargon", size, data.settings.data_seed, split)
            for split, size in sizes(data).items()
        }

    return DataSet(
        name=OWN_GENERATED,
        notebook=DOMAIN_NOTEBOOK,
        inputs=inputs,
        build=build,
        described=True,
        renamed=True,
        origin="Questions are generated from model-written wordings, over the training and dev tables of the `domain` "
        "folder, which are under its owner's terms. No person has checked the questions.",
    )


def _anonymized(source: DataSet, *splits: str) -> DataSet:
    entry = anonymized_set(f"{source.name}_anonymized", source.name, splits=splits)
    return replace(entry, notebook=DOMAIN_NOTEBOOK, labelled=source.labelled)


# In the order of making.
DOMAIN_SETS = (_labelled(), _anonymized(_labelled(), "dev", "test"), _generated(), _anonymized(_generated(), "dev"))
