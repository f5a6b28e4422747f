"""The state of an unfinished run: tensors and a JSON note in one checksummed safetensors file."""

import json
import shutil
import time
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from nrpd_utils.core.errors import StorageError
from nrpd_utils.core.files import atomic, remove, write_error
from nrpd_utils.core.progress import notice

FORMAT = 1
PATTERN = "step-*.safetensors"


def _checksum(tensors: dict[str, Tensor], note: str) -> str:
    crc = zlib.crc32(note.encode())
    for name in sorted(tensors):
        crc = zlib.crc32(tensors[name].reshape(-1).view(torch.uint8).numpy().data, zlib.crc32(name.encode(), crc))
    return str(crc)


def _untied(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """Return the tensors on the CPU, with a copy of each that shares memory with another, which safetensors refuses.

    Copying them all would nearly double the memory that training on a CPU needs.
    """
    untied, seen = {}, set()
    for name, tensor in tensors.items():
        address = tensor.untyped_storage().data_ptr()
        untied[name] = tensor.detach().to("cpu", copy=address in seen).contiguous()
        seen.add(address)
    return untied


def _read(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    with safe_open(path, "pt") as file:
        metadata, names = file.metadata(), file.keys()
        tensors = {name: file.get_tensor(name).clone() for name in names}
    if int(metadata["nrpd_format"]) > FORMAT:
        raise StorageError(f"{path} was written by a newer version. Upgrade nrpd.")
    if _checksum(tensors, metadata["note"]) != metadata["checksum"]:
        raise ValueError("its checksum has changed")
    return tensors, json.loads(metadata["note"])


@dataclass
class Checkpoints:
    """Keeps the last two in `folder`, and the last one now and then in `mirror`, a slower but safer place."""

    folder: Path
    seconds: float = 240
    mirror: Path | None = None
    mirror_seconds: float = 3600
    saved_at: float = field(default_factory=time.monotonic)
    mirrored_at: float = field(default_factory=time.monotonic)

    def due(self) -> bool:
        return time.monotonic() - self.saved_at >= self.seconds

    def save(self, step: int, tensors: dict[str, Tensor], note: dict[str, Any]) -> None:
        tensors = _untied(tensors)
        text, path = json.dumps(note), self.folder / f"step-{step:09d}.safetensors"
        with atomic(path) as scratch:
            try:
                save_file(
                    tensors, scratch, {"nrpd_format": str(FORMAT), "note": text, "checksum": _checksum(tensors, text)}
                )
            except SafetensorError as error:
                raise write_error(path, error) from error
        for old in sorted(self.folder.glob(PATTERN))[:-2]:
            remove(old)
        self.saved_at = time.monotonic()
        if self.mirror and self.saved_at - self.mirrored_at >= self.mirror_seconds:
            with atomic(self.mirror / path.name) as scratch:
                shutil.copyfile(path, scratch)
            for old in sorted(self.mirror.glob(PATTERN))[:-1]:
                remove(old)
            self.mirrored_at = time.monotonic()

    def latest(self) -> tuple[dict[str, Tensor], dict[str, Any]] | None:
        """Return the newest checkpoint that is whole. Damaged ones, and those that a kill cut short, are removed."""
        places = [self.folder, *([self.mirror] if self.mirror else [])]
        for leftover in [path for place in places for path in place.glob(".*")]:
            remove(leftover)
        for path in sorted((path for place in places for path in place.glob(PATTERN)), key=lambda p: p.name)[::-1]:
            try:
                return _read(path)
            except (SafetensorError, OSError, ValueError, KeyError, TypeError) as error:
                notice(f"The checkpoint {path.name} is damaged ({error}), so training goes on from before it.")
                remove(path)
        return None

    def clear(self) -> None:
        remove(self.folder)
        if self.mirror:
            remove(self.mirror)
