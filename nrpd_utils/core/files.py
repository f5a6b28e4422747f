"""Reading files with clear errors, and writing them whole or not at all."""

import codecs
import errno
import glob
import gzip
import hashlib
import os
import re
import shutil
import tomllib
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import orjson

from nrpd_utils.core.errors import DataError, StorageError

OUT_OF_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
FORBIDDEN = (errno.EACCES, errno.EPERM, errno.EROFS)


def write_error(path: Path, error: Exception, alternative: str = "choose another path") -> StorageError:
    """Return the error to raise for a failed write, with the remedy that fits its cause."""
    number = getattr(error, "errno", None)
    if in_text := re.search(r"\(os error (\d+)\)", str(error)):  # As safetensors reports it.
        number = int(in_text[1])
    if number in OUT_OF_SPACE:
        remedy = f"Free some space or {alternative}"
    elif number in FORBIDDEN:
        remedy = f"Get permission to write there or {alternative}"
    else:
        remedy = alternative[0].upper() + alternative[1:]
    cause = getattr(error, "strerror", None) or error
    return StorageError(f"Cannot write {path}: {cause}. {remedy}, then run again.")


def remove(path: Path) -> None:
    """Remove a file or a folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    elif path.exists():
        path.unlink(missing_ok=True)


def _scratch_prefix(path: Path) -> str:
    """Return how a path's scratch names start. A long name is hashed, since file systems allow 255 bytes."""
    return f".{path.name if len(os.fsencode(path.name)) <= 200 else digest(ascii(path.name))}"


def _copy_permissions(old: Path, new: Path) -> None:
    """Give a file the mode, group and owner of the one that it replaces, as far as the system allows."""
    status = old.stat()
    with suppress(OSError):
        shutil.copymode(old, new)
    if hasattr(os, "chown"):  # Windows has none.
        with suppress(OSError):
            os.chown(new, -1, status.st_gid)
            os.chown(new, status.st_uid, -1)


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
        elif path.is_file():
            _copy_permissions(path, scratch)
        scratch.replace(path)
    except OSError as error:
        if error.errno is None:  # Not the file system's: network errors are OSErrors too.
            raise
        raise write_error(path, error) from error
    finally:
        with suppress(OSError):  # In a folder that we may not enter, even looking for the scratch file fails.
            remove(scratch)


def remove_leftovers(path: Path) -> None:
    """Remove what killed writers of `path` left behind. Call it only while holding the lock on `path`."""
    for leftover in path.parent.glob(f"{glob.escape(_scratch_prefix(path))}.*.partial"):
        remove(leftover)


def read_bytes(path: Path) -> bytes:
    """Return a file's content, unzipped if it is gzipped."""
    try:
        content = path.read_bytes()
        return gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content
    except FileNotFoundError:
        raise DataError(f"{path} does not exist. Check the path.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise DataError(f"{path} cannot be read ({error}). Replace it with a whole copy.") from error
    except OSError as error:
        remedy = "Get permission to read it" if error.errno in FORBIDDEN else "Check the path"
        raise DataError(f"{path} cannot be read ({error.strerror}). {remedy}.") from error


def _is_json_lines(content: bytes) -> bool:
    try:
        values = [orjson.loads(line) for line in content.splitlines() if line.strip()]
    except orjson.JSONDecodeError:
        return False
    return len(values) > 1


def read_json(path: Path) -> Any:
    """Return the one JSON value that a file holds."""
    content = read_bytes(path).removeprefix(codecs.BOM_UTF8)
    try:
        return orjson.loads(content)
    except orjson.JSONDecodeError as error:
        if _is_json_lines(content):
            fault = "is JSON Lines, and plain JSON is needed. Put its records in one list, as `jq --slurp .` does"
        elif content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            fault = "is in UTF-16. Save it as UTF-8"
        else:
            fault = f"is not valid JSON ({error}). Mend it there or, if it was cut short, replace it with a whole copy"
        raise DataError(f"{path} {fault}.") from error


def read_toml_beside(module_file: str) -> dict[str, Any]:
    """Return the content of the TOML file that ships beside one of our modules, under the same name."""
    return tomllib.loads(Path(module_file).with_suffix(".toml").read_text(encoding="utf-8"))


def write_bytes(path: Path, content: bytes) -> None:
    """Write a file, gzipped if its name ends in .gz. The same content always gives the same bytes."""
    with atomic(path) as scratch:
        scratch.write_bytes(gzip.compress(content, mtime=0) if path.suffix == ".gz" else content)


def write_json(path: Path, value: Any) -> None:
    layout = 0 if path.suffix == ".gz" else orjson.OPT_INDENT_2
    write_bytes(path, orjson.dumps(value, option=layout | orjson.OPT_APPEND_NEWLINE))


def digest(value: Any) -> str:
    """Return a short hash of any JSON value or dataclass."""
    return hashlib.sha256(orjson.dumps(value, option=orjson.OPT_SORT_KEYS)).hexdigest()[:16]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
