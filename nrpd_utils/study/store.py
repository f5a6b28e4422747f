"""The work folder: locks, and stages that are made once and then found by their keys."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from nrpd_utils.core.errors import DataError
from nrpd_utils.core.files import atomic, file_digest, remove_leftovers, write_error, write_json
from nrpd_utils.core.formats import Manifest, read_stored
from nrpd_utils.core.progress import notice
from nrpd_utils.study.provenance import code_version, made_by_other_code
from nrpd_utils.study.settings import Settings

FORMAT = 1


@contextmanager
def locked(settings: Settings, name: str) -> Iterator[None]:
    """Hold a lock that the system frees when its holder dies. Drive has no locks, so a scratch folder comes first."""
    folder = (settings.scratch_folder or settings.work_folder) / "locks"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / f"{name}.lock")
        try:
            lock.acquire(timeout=2)
        except Timeout:
            notice(f"Waiting for another process, which is working on {name}.")
            lock.acquire()
    except OSError as error:
        raise write_error(folder, error, "set NRPD_SCRATCH" if settings.scratch_folder else "set NRPD_WORK") from error
    try:
        yield
    finally:
        lock.release()


@cache
def _digest_as_of(path: Path, changed: tuple[int, ...]) -> str:
    return file_digest(path)


def _digest(path: Path) -> str:
    """Return a file's hash. Drive is slow and manifests are read often, so it is taken again only after a change."""
    status = path.stat()
    return _digest_as_of(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def read_manifest(folder: Path) -> dict[str, Any] | None:
    """Return a finished stage's manifest, or None if the stage is not there or is no longer as it was written."""
    try:
        manifest = read_stored(folder / "manifest.json", Manifest, FORMAT)
        whole = all(_digest(folder / name) == checksum for name, checksum in manifest["files"].items())
    except (DataError, OSError):
        return None
    return manifest if whole else None


def make_once(
    settings: Settings, folder: Path, build: Callable[[Path], dict[str, Any]], code: Path | None = None
) -> dict[str, Any]:
    """Return the manifest of the stage in `folder`. If need be, `build` writes its files and returns facts about them.

    What other code made is reused only by a study that has runs already, so a new study is of today's code alone.
    For an added set, `code` is the file or folder that added it.
    """
    with locked(settings, folder.name):
        if manifest := read_manifest(folder):
            note = made_by_other_code(manifest["code"], "data", code)
            if not note:
                return manifest
            if any((settings.figures_folder / settings.name).glob("runs/*.json")):
                notice(f"Reusing {folder.name}, {note}.")
                return manifest
            notice(f"{folder.name}, {note}, is made again.")
        elif folder.exists():
            notice(f"{folder.name} is damaged, so it is made again.")
        remove_leftovers(folder)
        with atomic(folder) as scratch:
            scratch.mkdir()
            facts = build(scratch)
            written = [path for path in sorted(scratch.rglob("*")) if path.is_file()]
            files = {path.relative_to(scratch).as_posix(): file_digest(path) for path in written}
            manifest = {"nrpd_format": FORMAT, "code": code_version(code), "files": files, **facts}
            write_json(scratch / "manifest.json", manifest)
        return manifest
