"""A study's data set as files for other tools, one split to a file, with a data card beside them."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import orjson
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from nrpd_utils.core.errors import DataError, SettingsError
from nrpd_utils.core.example import Example
from nrpd_utils.core.files import atomic, read_bytes, write_bytes, write_json
from nrpd_utils.core.outputs import FileKind, Output
from nrpd_utils.core.progress import notice
from nrpd_utils.data.finqa import SPLITS
from nrpd_utils.paper.context import finqa_record
from nrpd_utils.study.data_set import DataSet
from nrpd_utils.study.provenance import code_version
from nrpd_utils.study.sets import find_set, is_invented, set_named, with_sources
from nrpd_utils.study.settings import load_settings
from nrpd_utils.study.study import Study

FORMATS = {".jsonl": "JSON Lines", ".parquet": "Parquet", ".json": "FinQA's format"}
FIELDS = {
    "id": "Unique within the file",
    "split": "train, dev or test",
    "question": "The question",
    "table": "Rows of cells as text. The first row and the first column are headers",
    "description": "The primitive description. It is made from the gold program, so it gives away its operations",
    "program": "The gold program, in FinQA's language",
    "answer": "The program's result to five places, or yes or no, as text",
    "rows": "The rows that our model is shown. In a training split they include those that the program reads",
    "prose": "The sentences that it is shown",
    "prose_after": "How many of the last of those sentences stand after the table",
    "operand_rows": "The rows that the gold program reads. They are for analysis, and give away the answer's place",
    "source": "The company, in generated sets",
    "explicit_question": "In generated sets, a wording that does not rely on knowing which date is later",
}
# Left to itself, Arrow types a column by its values, and a set with no prose gets another schema than one with some.
NOT_TEXT = {
    "table": pa.list_(pa.list_(pa.string())),
    "rows": pa.list_(pa.int64()),
    "prose": pa.list_(pa.string()),
    "prose_after": pa.int64(),
    "operand_rows": pa.list_(pa.int64()),
}
SCHEMA = pa.schema([(field, NOT_TEXT.get(field, pa.string())) for field in FIELDS])
FINQA_FIELDS = (
    "FinQA's, with `split` and `qa.description` added. The description is made from the gold program. "
    "`qa.model_input` is what our model is shown, and in a training split includes the rows that the program reads."
)
INVENTED = "**It is made from the built-in sample: the companies and figures are invented.**"


def _field_names(path: Path) -> set[str]:
    """Return the fields of a file's first record, in any of the formats, with those of `qa` among them."""
    content = read_bytes(path)
    try:
        if content.startswith(b"PAR1"):
            return set(pq.read_schema(path).names)
        is_list = content.startswith(b"[")
        first = orjson.loads(content)[0] if is_list else orjson.loads(content.partition(b"\n")[0])
        return {*first, *first.get("qa", ())}
    except (pa.ArrowException, OSError, ValueError, LookupError, TypeError, AttributeError):
        return set()


def _is_export(path: Path) -> bool:
    return _field_names(path) >= {"id", "split", "question", "table", "description", "program"}


def _is_card(path: Path) -> bool:
    return b"It is NRPD's reconstruction of a set" in read_bytes(path)


EXPORT_FILE = FileKind("an exported set", _is_export)
CARD_FILE = FileKind("an export's data card", _is_card)


def _line(example: Example, split: str) -> dict[str, Any]:
    answer = None if example.answer is None else str(example.answer)
    own = {"split": split, "table": example.table.rows, "program": str(example.program), "answer": answer}
    return {field: own[field] if field in own else getattr(example, field) for field in FIELDS}


def _write(output: Output, examples: Sequence[Example], split: str) -> None:
    path = output.checked()
    if output.suffix == ".json":
        write_json(path, [finqa_record(example) | {"split": split} for example in examples])
        return
    lines = [_line(example, split) for example in examples]
    if output.suffix == ".jsonl":
        write_bytes(path, b"".join(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE) for line in lines))
    else:
        with atomic(path) as scratch:
            pq.write_table(pa.Table.from_pylist(lines, SCHEMA), scratch, compression="zstd")


def _lineage(name: str) -> list[DataSet]:
    """Return the record of a set, then those of the sets that it is made from, the nearest first."""
    return list(filter(None, map(find_set, reversed(with_sources([name])))))


def _origin(name: str) -> str:
    """Return what a set's card says of its origin, or nothing if no record says."""
    return next((entry.origin for entry in _lineage(name) if entry.origin), "")


def _splits(study: Study, name: str, chosen: str | None) -> dict[str, str]:
    """Return the splits to write: each one's true name, and the name that the study keeps it under."""
    splits = {split: split for split in study.data.manifest(name)["splits"]}
    keeps_test = any(entry.ignores_test_on_dev for entry in _lineage(name))
    has_dev_as_test = study.settings.test_on_dev and "test" in splits and not keeps_test
    if has_dev_as_test:
        splits.setdefault("dev", splits.pop("test"))
    if chosen is None:
        return splits
    if chosen == "test" and has_dev_as_test:
        raise SettingsError(f"With test_on_dev, {name} has dev examples in place of its test split. Give --split dev.")
    if chosen not in splits:
        raise DataError(f"{name} has no split {chosen!r}. It has {', '.join(splits)}.")
    return {chosen: splits[chosen]}


def _changes(study: Study) -> str:
    """Return sentences on the settings that differ from the profile's, or nothing if none does."""
    s = study.settings
    usual = load_settings(s.profile).method()
    changed = [f"`{key}={study.method[key]}`" for key, value in s.method().items() if value != usual[key]]
    sentences = [f"These settings differ from the profile's: {', '.join(changed)}."] if changed else []
    if s.variation:
        sentences.append("**The variation may have changed the descriptions, and the renamed headers of training.**")
    return " ".join(sentences)


def _card(study: Study, name: str, out: Path, splits: Mapping[str, str]) -> str:
    """Return the text of an export's data card."""
    manifest = study.data.manifest(name)
    code = code_version()
    counts = [{"split": split, **manifest["splits"][stored]} for split, stored in splits.items()]
    fields = pd.Series(FIELDS, name="holds").rename_axis("field").to_markdown()
    parts = [
        f"# {name}",
        f"{out.name} is in {FORMATS[out.suffix.lower()]}. NRPD {code['version']} made it, with profile "
        f"{study.settings.profile} and data_seed {study.settings.data_seed}. It is NRPD's reconstruction of a set "
        "for the paper by Cho, Kim and Lee, and not the authors' own data.",
        _changes(study),
        INVENTED if is_invented(name, dict(study.settings)) else _origin(name),
        pd.DataFrame(counts).rename(columns={"content": "hash"}).to_markdown(index=False, disable_numparse=True),
        "## Fields",
        FINQA_FIELDS if out.suffix.lower() == ".json" else fields,
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _outputs(out: Path, split: str | None, data_folder: Path) -> dict[str, Output]:
    """Return the file for each split that may be written.

    `datasets` loads any single file as a training split, so a whole set is a folder with a file for each.
    """
    if split:
        return {split: Output(out, EXPORT_FILE, data_folder)}
    if os.path.isfile(out):  # noqa: PTH113 (Path's own raises on a name that is too long)
        raise SettingsError(f"{out} is a file, and without --split a folder is written there. Choose another name.")
    return {each: Output(out / f"{each}{out.suffix.lower()}", EXPORT_FILE, data_folder) for each in SPLITS}


def export(study: Study, name: str, out: Path, split: str | None = None) -> list[Path]:
    """Write a set, making it if need be, in the format that `out`'s suffix names. Return its files, then its card."""
    s = study.settings
    split = split and split.lower()
    name = set_named(name.lower().replace("-", "_").replace("_500", "")).name
    if out.suffix.lower() not in FORMATS:
        raise SettingsError(f"--out should end in one of: {', '.join(f'{k} ({v})' for k, v in FORMATS.items())}.")
    outputs = _outputs(out, split, s.data_folder)
    card = Output(out.with_name(f"{out.name}.card.md"), CARD_FILE, s.data_folder)
    for needed in with_sources([name]):
        study.data.make(needed)
    splits = _splits(study, name, split or None)
    for each, output in outputs.items():
        if each not in splits and output.path.exists():
            raise SettingsError(
                f"{output.path} would be taken for a split of {name}. Remove it, or choose another name."
            )
    for each, stored in splits.items():
        _write(outputs[each], study.data.load(name, stored), each)
    write_bytes(card.checked(), _card(study, name, out, splits).encode())
    if is_invented(name, dict(s)):
        notice(f"The {s.profile} profile's data is invented. --profile laptop gives the real set.")
    return [*(outputs[each].path for each in splits), card.path]
