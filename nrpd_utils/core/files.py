"""Reading files with clear errors, and writing them whole or not at all."""

import glob
import gzip
import hashlib
import os
import shutil
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import orjson

from nrpd_utils.core.errors import DataError, StorageError


def remove(path: Path) -> None:
    """Remove a file or a folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    elif path.exists():
        path.unlink(missing_ok=True)


def _scratch_prefix(path: Path) -> str:
    """A long name gives way to its hash, since file systems allow 255 bytes."""
    return f".{path.name if len(os.fsencode(path.name)) <= 200 else digest(ascii(path.name))}"


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path, for a file or a folder, that takes the place of `path` if the block succeeds."""
    scratch = path.with_name(f"{_scratch_prefix(path)}.{uuid.uuid4().hex[:8]}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        for file in scratch.rglob("*") if scratch.is_dir() else [scratch]:
            if file.is_file():
                with file.open("rb+") as written:
                    os.fsync(written.fileno())
        if scratch.is_dir():
            remove(path)
        scratch.replace(path)
    except OSError as error:
        if error.errno is None:  # Not the file system's: network errors are OSErrors too.
            raise
        raise StorageError(
            f"Cannot write {path}: {error.strerror}. Free some space or choose another folder, then run again."
        ) from error
    finally:
        remove(scratch)


def remove_leftovers(path: Path) -> None:
    """Remove what killed writers of `path` left behind. Call it only while holding the lock on `path`."""
    for leftover in path.parent.glob(f"{glob.escape(_scratch_prefix(path))}.*.partial"):
        remove(leftover)


def read_bytes(path: Path) -> bytes:
    """A file's content, unzipped if it is gzipped."""
    try:
        content = path.read_bytes()
        return gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content
    except FileNotFoundError:
        raise DataError(f"{path} does not exist. Check the path.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise DataError(f"{path} cannot be read ({error}). Replace it with a whole copy.") from error


def read_json(path: Path) -> Any:
    try:
        return orjson.loads(read_bytes(path).removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError as error:
        raise DataError(f"{path} is not valid JSON ({error}). Replace it with a whole copy.") from error


def write_bytes(path: Path, content: bytes) -> None:
    """Write a file, gzipped if its name ends in .gz. The same content always gives the same bytes."""
    with atomic(path) as scratch:
        scratch.write_bytes(gzip.compress(content, mtime=0) if path.suffix == ".gz" else content)


def write_json(path: Path, value: Any) -> None:
    layout = 0 if path.suffix == ".gz" else orjson.OPT_INDENT_2
    write_bytes(path, orjson.dumps(value, option=layout | orjson.OPT_APPEND_NEWLINE))


def digest(value: Any) -> str:
    """A short hash of any JSON value or dataclass."""
    return hashlib.sha256(orjson.dumps(value, option=orjson.OPT_SORT_KEYS)).hexdigest()[:16]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
