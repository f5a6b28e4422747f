"""A study's data set as one file for other tools, with a data card beside it."""

from pathlib import Path
from typing import Any

import orjson
import pandas as pd

from nrpd_utils.core.errors import DataError, SettingsError
from nrpd_utils.core.example import Example
from nrpd_utils.core.files import atomic, write_bytes, write_json
from nrpd_utils.core.progress import notice
from nrpd_utils.paper.context import finqa_record
from nrpd_utils.study.provenance import code_version
from nrpd_utils.study.sets import SETS, is_invented, with_sources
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
    "source": "The company, in generated sets",
}
FINQA_FIELDS = (
    "FinQA's, with `split` and `qa.description` added. The description is made from the gold program. "
    "`qa.model_input` is what our model is shown, and in a training split includes the rows that the program reads."
)
INVENTED = "**It is made from the built-in sample: the companies and figures are invented.**"
ORIGINS = {
    "statements": "Questions are generated from model-written wordings, over statements in SEC filings (public "
    "domain). Companies are not shared between splits. No person has checked the questions. They are under the "
    "MIT licence.",
    "finqa": "Made from the table-only questions of FinQA (Chen et al., EMNLP 2021; MIT licence), which finance "
    "professionals labelled. Descriptions and renamed headers are added by code, from model-written word lists.",
    "tatqa": "Made from the arithmetic questions of TAT-QA's dev split (Zhu et al., ACL 2021; CC BY 4.0), which "
    "its annotators labelled. Programs and descriptions are derived by code.",
    "hitab": "Made from the arithmetic questions of HiTab's dev split (Cheng et al., ACL 2022; C-UDA 1.0), which its "
    "annotators labelled. Programs and descriptions are derived by code.",
    "finqa_full": "FinQA's questions with their whole pages (Chen et al., EMNLP 2021; MIT licence), which finance "
    "professionals labelled. The training split's descriptions are added by code.",
    "pages": "Questions are generated from model-written wordings, over statements in SEC filings (public domain), "
    "the pages of FinQA's training split (Chen et al., 2021; MIT licence) and HiTab's tables outside its dev split "
    "(Cheng et al., 2022; C-UDA 1.0). Both splits draw on the same tables. No person has checked the questions.",
}


def _line(example: Example, split: str) -> dict[str, Any]:
    own = {"split": split, "table": example.table.rows, "program": str(example.program), "answer": str(example.answer)}
    return {field: own[field] if field in own else getattr(example, field) for field in FIELDS}


def _card(study: Study, name: str, out: Path, splits: list[str]) -> str:
    manifest, code = study.data.manifest(name), code_version()
    counts = [{"split": split, **manifest["splits"][split]} for split in splits]
    origin = ORIGINS.get(name) or ORIGINS[with_sources([name])[0].removesuffix("_plain")]
    fields = pd.Series(FIELDS, name="holds").rename_axis("field").to_markdown()
    parts = [
        f"# {name}",
        f"{out.name} is in {FORMATS[out.suffix.lower()]}. NRPD {code['version']} made it, with profile "
        f"{study.settings.profile} and data_seed {study.settings.data_seed}. It is NRPD's reconstruction of a set "
        "for the paper by Cho, Kim and Lee, and not the authors' own data.",
        INVENTED if is_invented(name, dict(study.settings)) else origin,
        pd.DataFrame(counts).rename(columns={"content": "hash"}).to_markdown(index=False, disable_numparse=True),
        "## Fields",
        FINQA_FIELDS if out.suffix.lower() == ".json" else fields,
    ]
    return "\n\n".join(parts) + "\n"


def export(study: Study, name: str, out: Path, split: str | None = None) -> Path:
    """Write a set, making it if need be, in the format that `out`'s suffix names. Returns the data card's path."""
    s, suffix = study.settings, out.suffix.lower()
    if (name := name.lower().replace("-", "_").replace("_500", "")) not in SETS:
        raise DataError(f"There is no set {name!r}. The sets are {', '.join(SETS)}.")
    if suffix not in FORMATS:
        raise SettingsError(f"--out should end in one of: {', '.join(f'{k} ({v})' for k, v in FORMATS.items())}.")
    if out.resolve().is_relative_to(s.data_folder / "finqa"):
        raise SettingsError(f"--out {out} is among FinQA's own files. Choose another folder.")
    for needed in with_sources([name]):
        study.data.make(needed)
    splits = [split.lower()] if split else list(study.data.manifest(name)["splits"])
    examples = [(example, each) for each in splits for example in study.data.load(name, each)]
    if suffix == ".json":
        write_json(out, [finqa_record(example) | {"split": each} for example, each in examples])
    elif suffix == ".jsonl":
        write_bytes(out, b"".join(orjson.dumps(_line(*pair), option=orjson.OPT_APPEND_NEWLINE) for pair in examples))
    else:
        with atomic(out) as scratch:
            pd.DataFrame([_line(*pair) for pair in examples]).to_parquet(scratch, compression="zstd")
    if is_invented(name, dict(s)):
        notice(f"The {s.profile} profile's data is invented. --profile laptop gives the real set.")
    card = out.with_name(f"{out.name}.card.md")
    write_bytes(card, _card(study, name, out, splits).encode())
    return card
