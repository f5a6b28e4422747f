"""Which code and which libraries made a result."""

import platform
import subprocess
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from nrpd_utils.core.files import digest, file_digest
from nrpd_utils.study.folders import PACKAGE

LIBRARIES = ("torch", "transformers", "tokenizers", "safetensors", "numpy", "pandas", "snowballstemmer")
SOURCE_SUFFIXES = (".py", ".toml", ".json", ".yaml", ".txt", ".csv", ".safetensors")
# A run's key holds the hash of any shipped model that it starts from, and only a wheel has `bundled`.
NOT_SOURCE = ("weights", "bundled")
# The folders whose code can change a data set, and those whose code can change a run.
DATA_CODE = ("core", "data", "paper", "study")
RUN_CODE = (*DATA_CODE, "model", "tables")


def _git(*arguments: str | Path) -> str:
    return subprocess.run(["git", "-C", PACKAGE, *arguments], capture_output=True, text=True, check=True).stdout.strip()


def _commit(added: Path | None) -> str | None:
    """Return the checkout's commit, marked if the package or the added code in it has changed, or None if no git."""
    checkout = PACKAGE.parent
    if not (checkout / ".git").exists():
        return None
    watched = [PACKAGE]
    if added and added.is_relative_to(checkout):
        watched.append(added)
    try:
        commit = _git("rev-parse", "HEAD")
        changes = _git("status", "--porcelain", *watched)
    except (OSError, subprocess.CalledProcessError):
        return None
    return f"{commit}-modified" if changes else commit


def _sources(code: Path) -> dict[str, str]:
    """Return the hash of a file, or of each file of code or data in a folder, by its name there."""
    if code.is_file():
        return {code.name: file_digest(code)}
    hashes = {}
    for path in code.rglob("*"):
        name = path.relative_to(code)
        if path.suffix in SOURCE_SUFFIXES and name.parts[0] not in NOT_SOURCE and path.is_file():
            hashes[name.as_posix()] = file_digest(path)
    return hashes


def _digest_of(folders: tuple[str, ...], sources: dict[str, str]) -> str:
    return digest({name: content for name, content in sources.items() if name.partition("/")[0] in folders})


@cache
def _code_version(added: Path | None) -> dict[str, Any]:
    own = _sources(PACKAGE)
    hashes = {"source": digest(own), "data": _digest_of(DATA_CODE, own), "runs": _digest_of(RUN_CODE, own)}
    if added:
        theirs = _sources(added)
        hashes = {part: digest([content, theirs]) for part, content in hashes.items()}
    return {"version": version("nrpd"), "commit": _commit(added), **hashes}


def code_version(added: Path | None = None) -> dict[str, Any]:
    """Return the commit, and hashes of the source: all of it, what makes `data`, and what makes `runs`.

    `added` is the file or folder that added a method or a set. Each hash then covers it as well as this package.
    """
    return _code_version(added)  # The cache would keep `code_version()` and `code_version(None)` apart.


def made_by_other_code(stored: dict[str, Any], part: str, added: Path | None) -> str:
    """Return words that say that other code made something, or none if the code of `data` or `runs` is as it was."""
    if stored.get(part) == code_version(added)[part]:
        return ""
    return f"which other code made (commit {stored['commit'][:10]})" if stored["commit"] else "which other code made"


def library_versions() -> dict[str, str]:
    """Return the versions of Python and of the libraries that can change a result."""
    return {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}
