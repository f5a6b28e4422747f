"""The shape of each JSON file that we store, and the one function that reads them. Further keys are let through."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError, model_validator

from nrpd_utils.core.errors import DataError, StorageError
from nrpd_utils.core.files import read_json


class Code(BaseModel):
    source: str
    commit: str | None


class Split(BaseModel):
    n: int
    content: str


class Manifest(BaseModel):
    """`manifest.json`, beside a data set."""

    code: Code
    files: dict[str, str]
    splits: dict[str, Split] = {}


class StudyFile(BaseModel):
    """`study.json`."""

    profile: str
    edition: int = 1
    code: str | None = None  # A hash of the code that the study was begun with.
    repeats: int
    settings: dict[str, Any]


class RunName(BaseModel, extra="forbid"):
    method: str
    train_set: str
    train_size: str
    seed: int


class Accuracy(BaseModel):
    n: int
    program_accuracy: float


class TestAccuracy(Accuracy):
    execution_accuracy: float


class RunRecord(BaseModel):
    """A file in a study's `runs/`."""

    run: RunName
    key: str
    settings: dict[str, Any]
    data: dict[str, str]
    code: Code
    hardware: dict[str, Any]
    finished: str
    seconds: float
    notes: list[str]
    dev: Accuracy
    tests: dict[str, TestAccuracy]
    outcomes: str


class GeneratorOptions(BaseModel, extra="forbid"):
    descriptions: bool
    row_text: Literal["full", "compact", "full_v1"]
    max_tokens: int
    scaled_scores: bool
    # Since format 3:
    scaled_attention: bool = False
    pointer: Literal["number", "before"] = "number"
    word_by_word: bool = False
    latest_result_only: bool = False
    first_occurrence: bool = False
    grammar_in_training: bool = True


class EncoderConfig(BaseModel, protected_namespaces=()):
    model_type: str


class GuidedOptions(BaseModel):
    features: int
    pickers: list[list[int]]
    proposers: list[list[int]]


class BaseEncoder(BaseModel):
    name: str
    revision: str | None = None
    digest: str


class ModelConfig(BaseModel):
    """`config.json`, in a model's folder."""

    weights_digest: str
    files: dict[str, str] = {}  # Checksums of the tokenizer's files. Format 1 has none.
    generator: GeneratorOptions | None = None
    whole_page: GeneratorOptions | None = None
    encoder: EncoderConfig | None = None
    base: BaseEncoder | None = None  # What packed weights are differences from.
    guided: GuidedOptions | None = None
    is_changed: bool = False  # By a variation's `model` hook.

    @model_validator(mode="after")
    def _is_whole(self) -> "ModelConfig":
        if (self.generator or self.whole_page) and not self.encoder:
            raise ValueError("a generator needs `encoder`")
        return self


def check_format(stored: Any, path: Path, newest: int) -> None:
    """Refuse a file's content unless it has a format version up to `newest`."""
    version = stored.get("nrpd_format") if isinstance(stored, dict) else None
    if not isinstance(version, int):
        raise DataError(f"{path} has no format version, so it is damaged or is not ours. Restore it, or remove it.")
    if version > newest:
        raise StorageError(f"{path} has format {version}, and this version reads up to {newest}. Upgrade nrpd.")


def read_stored(path: Path, shape: type[BaseModel], newest: int) -> dict[str, Any]:
    """Return a stored file's content, if it has this shape and a format version that we know."""
    check_format(stored := read_json(path), path, newest)
    try:
        shape.model_validate(stored, strict=True)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "its content"
        raise DataError(f"{path} is damaged ({place}: {fault['msg']}). Restore it, or remove it.") from None
    return dict(stored)
