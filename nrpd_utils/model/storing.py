"""What every saved model has: config.json, with a checksum of model.safetensors, and tokenizer.json."""

from pathlib import Path
from typing import Any

from nrpd_utils.core.errors import MissingInputError, StorageError
from nrpd_utils.core.files import file_digest, read_json, write_json

FORMAT = 2  # In format 1, a generator's `row_text: full` is what is now called `full_v1`.


def write_config(folder: Path, config: dict[str, Any]) -> None:
    """Call it last."""
    checksum = file_digest(folder / "model.safetensors")
    write_json(folder / "config.json", {"nrpd_format": FORMAT, "weights_digest": checksum, **config})


def _checked_config(folder: Path, kinds: tuple[str, ...]) -> dict[str, Any]:
    for needed in (folder / "model.safetensors", folder / "config.json", folder / "tokenizer.json"):
        if not needed.is_file():
            raise MissingInputError(
                f"There is no checkpoint at {needed}. 06_pretrain makes pretrained checkpoints, "
                "07_further_train makes further-trained ones, and `nrpd train` makes your own."
            )
    stored = read_json(folder / "config.json")
    if not (isinstance(stored, dict) and stored.get("nrpd_format") in range(1, FORMAT + 1) and stored.keys() & kinds):
        raise StorageError(
            f"{folder} is not a {' or '.join(kinds)} model in a format that this version knows. Upgrade nrpd."
        )
    return stored


def kind_of(folder: Path, *kinds: str) -> str:
    """Which of these kinds of model a folder holds. The weights are not read."""
    return next(filter(_checked_config(folder, kinds).__contains__, kinds))


def read_config(folder: Path, *kinds: str) -> dict[str, Any]:
    """The config of a whole, undamaged model of one of these kinds: `generator` or `guided`."""
    stored, weights = _checked_config(folder, kinds), folder / "model.safetensors"
    if file_digest(weights) != stored.get("weights_digest"):
        raise StorageError(f"{weights} is damaged: its checksum has changed. Copy or train it again.")
    return stored
