"""Writing where a user says, with `--out`, and losing nothing that is there."""

import os
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from nrpd_utils.core.errors import DataError, SettingsError, StorageError
from nrpd_utils.core.files import remove, write_error

# Any file in these parts of the data folder may be read as data, so not even a new one is written there.
SOURCE_FOLDERS = ("finqa", "tatqa", "hitab", "sec", "prices", "statements")


@dataclass(frozen=True)
class FileKind:
    """What a command writes, such as `a predictions file`, and the test of whether a file is one."""

    name: str
    matches: Callable[[Path], bool]


def _real(path: Path) -> Path:
    """Return the path with its links followed. A loop of links, on which `Path.resolve` raises, stays a link."""
    return Path(os.path.realpath(path))


def _check_writable(path: Path, out: Path) -> None:
    """Refuse `out` unless `path`, or the nearest folder above it if it does not exist, may be written to.

    The system lets root write anywhere, so we also look at the mode.
    """
    for place in (path, *path.parents):
        with suppress(FileNotFoundError):
            if not place.stat().st_mode & 0o222 or not os.access(place, os.W_OK):
                raise StorageError(
                    f"Cannot write {out}: {place} is read-only. Change its permissions, or choose another path."
                )
            return


def _is_data(out: Path, data_folder: Path) -> bool:
    """Return whether writing `out` would replace a file in the data folder, or add one to those that are read."""
    protected = [data_folder / name for name in SOURCE_FOLDERS]
    if out.exists():
        protected.append(data_folder)
    places = (_real(out), _real(out.parent) / out.name)  # What a link leads to, and the link itself.
    return any(place.is_relative_to(_real(folder)) for place in places for folder in protected)


def _is_replaceable(path: Path, kind: FileKind) -> bool:
    if not path.is_file():
        return False
    try:
        return path.stat().st_size == 0 or kind.matches(path)
    except DataError:
        return False


@dataclass(frozen=True)
class Output:
    """A file that a command is told to write. It is checked at once, so that a refusal costs no work."""

    path: Path
    kind: FileKind
    data_folder: Path
    inputs: Sequence[Path | None] = ()

    def __post_init__(self) -> None:
        self.checked()

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def checked(self) -> Path:
        """Return the file to write, with links followed, or raise if writing it now could lose anything."""
        out, target = self.path, _real(self.path)
        try:
            inputs = [path for path in self.inputs if path and path.exists()]
            if target.exists() and any(map(target.samefile, inputs)):
                raise SettingsError(f"--out {out} would overwrite an input. Choose another name.")
            if _is_data(out, self.data_folder):
                raise SettingsError(f"--out {out} would change the data folder, {self.data_folder}. Choose another.")
            if os.path.lexists(target) and not _is_replaceable(target, self.kind):
                raise SettingsError(f"{out} exists and is not {self.kind.name}, so it is kept. Choose another name.")
            _check_writable(target, out)
            _check_writable(target.parent, out)
        except OSError as error:
            raise write_error(out, error) from error
        return target


def _is_scratch(path: Path) -> bool:
    return path.match(".*.partial")


def check_new_folder(out: Path) -> None:
    """Refuse `out` unless it is an empty folder that may be written to, or can be made."""
    target = _real(out)
    try:
        is_empty = target.is_dir() and all(map(_is_scratch, target.iterdir()))
        if os.path.lexists(target) and not is_empty:
            raise StorageError(f"{out} exists already, and nothing is overwritten. Name a new folder.")
        _check_writable(target, out)
    except OSError as error:
        raise write_error(out, error) from error


def _move_contents(source: Path, folder: Path) -> None:
    """Move everything in `source` into `folder`, or nothing."""
    names = sorted(path.name for path in source.iterdir())
    for name in names:
        if os.path.lexists(folder / name):
            raise StorageError(f"{folder / name} exists already, and nothing is overwritten.")
    moved = []
    try:
        for name in names:
            moved.append((source / name).rename(folder / name))
    except BaseException:
        for path in moved:
            remove(path)
        raise


@contextmanager
def added_to(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder, whose contents join those of `folder` if the block succeeds. Nothing is replaced."""
    target = _real(folder)
    scratch = target / f".{uuid.uuid4().hex[:8]}.partial"
    is_new = not os.path.lexists(target)
    try:
        _check_writable(target, folder)
        scratch.mkdir(parents=True)
        yield scratch
        _move_contents(scratch, target)
    except OSError as error:
        raise write_error(folder, error) from error
    finally:
        with suppress(OSError):
            remove(scratch)
            if is_new:
                target.rmdir()  # This fails, as it should, unless the folder is empty.
