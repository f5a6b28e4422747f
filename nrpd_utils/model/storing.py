"""What every saved model has: model.safetensors, its tokenizer's files, and config.json with their checksums."""

import re
from pathlib import Path
from typing import Any

from nrpd_utils.core.errors import DataError, MissingInputError, StorageError
from nrpd_utils.core.files import file_digest, read_json, write_json
from nrpd_utils.core.formats import ModelConfig, read_stored

# Format 1 has no checksums of the tokenizer, and its `row_text: full` is what is now called `full_v1`.
# Format 2 has no revision of its base, whose hash takes in the tensors' names.
FORMAT = 3
# Without tokenizer_config.json a tokenizer still loads, but with other options, and so splits text another way.
_TOKENIZER = ("tokenizer.json", "tokenizer_config.json")
TOKENIZER_FILES = {"generator": _TOKENIZER, "whole_page": _TOKENIZER, "guided": _TOKENIZER[:1]}
SHIPPED = Path(__file__).resolve().parents[1] / "weights"
HUB_NAME = re.compile(r"(?P<owner>\w[\w.-]*)/\w[\w.-]*")


def shipped_models() -> dict[str, Path]:
    return {config.parent.name: config.parent for config in sorted(SHIPPED.glob("*/config.json"))}


def _tokenizer_files(config: dict[str, Any]) -> list[str]:
    return [name for kind in config for name in TOKENIZER_FILES.get(kind, ())]


def _download(name: str) -> Path:
    """Return the folder in Hugging Face's cache that holds a model of ours from the hub."""
    from huggingface_hub import hf_hub_download

    try:
        config = Path(hf_hub_download(name, "config.json"))
        stored = read_json(config)
        if not isinstance(stored, dict) or "nrpd_format" not in stored:  # Known before any weights are fetched.
            raise StorageError(f"{name} on the hub is not a model that NRPD saved. For an encoder, set `encoder`.")
        for file in ("model.safetensors", *_tokenizer_files(stored)):
            hf_hub_download(name, file, revision=config.parent.name)  # The cache names each folder by its commit.
    except (OSError, ValueError) as error:
        raise MissingInputError(
            f"There is no folder {name}, and the hub gave no whole model of that name ({type(error).__name__}). "
            "Check the name and the network connection. A private model needs `hf auth login`."
        ) from error
    return config.parent


def model_folder(name: str | Path) -> Path:
    """Return the folder of that name if it holds any part of a model, or else the shipped model's or the hub's.

    `owner/name` is a hub model's name only where there is no folder `owner`, so a slip in a path stays an error.
    """
    path = Path(name)
    if any((path / part).is_file() for part in ("config.json", "model.safetensors")):
        return path
    on_hub = HUB_NAME.fullmatch(path.as_posix())
    if on_hub and not Path(on_hub["owner"]).exists():
        return _download(on_hub[0])
    return shipped_models().get(str(name), path)


def write_config(folder: Path, config: dict[str, Any]) -> None:
    """Write config.json, after the files whose checksums it holds."""
    files = {name: file_digest(folder / name) for name in _tokenizer_files(config)}
    checksums = {"weights_digest": file_digest(folder / "model.safetensors"), "files": files}
    write_json(folder / "config.json", {"nrpd_format": FORMAT, **checksums, **config})


def _checked_config(folder: Path, kinds: tuple[str, ...]) -> dict[str, Any]:
    for needed in (folder / "model.safetensors", folder / "config.json", folder / "tokenizer.json"):
        if not needed.is_file():
            raise MissingInputError(
                f"There is no checkpoint at {needed}. 06_pretrain makes pretrained checkpoints, "
                "07_further_train makes further-trained ones, and `nrpd train` makes your own."
                + "".join(f" `{name}` is shipped." for name in shipped_models())
            )
    try:
        stored = read_stored(folder / "config.json", ModelConfig, FORMAT)
    except DataError as error:
        raise StorageError(str(error)) from error
    if not any(map(stored.get, kinds)):
        raise StorageError(f"{folder} does not hold a {' or '.join(kinds)} model. Choose another folder.")
    return stored


def kind_of(folder: Path, *kinds: str) -> str:
    """Return which of these kinds of model a folder holds. The weights are not read."""
    return next(filter(_checked_config(folder, kinds).get, kinds))


def read_config(folder: Path, *kinds: str) -> dict[str, Any]:
    """Return the config of a whole, undamaged model of one of these kinds: `generator`, `whole_page` or `guided`."""
    stored = _checked_config(folder, kinds)
    checksums = {"model.safetensors": stored["weights_digest"], **stored.get("files", {})}
    for name in ("model.safetensors", *TOKENIZER_FILES[next(filter(stored.get, kinds))]):
        if not (path := folder / name).is_file():
            raise StorageError(f"{path} is missing, and the model would read text wrongly without it. Copy it again.")
        if name not in checksums:
            read_json(path)
        elif file_digest(path) != checksums[name]:
            raise StorageError(f"{path} is damaged: its checksum has changed. Copy or train it again.")
    return stored
