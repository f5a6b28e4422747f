"""Which code and which libraries made a result."""

import platform
import subprocess
from functools import cache
from importlib.metadata import version
from typing import Any

from nrpd_utils.core.files import digest, file_digest
from nrpd_utils.study.folders import PACKAGE

LIBRARIES = ("torch", "transformers", "tokenizers", "safetensors", "numpy", "pandas", "snowballstemmer")
# The folders whose code can change a data set, and those whose code can change a run.
DATA_CODE = ("core", "data", "paper", "study")
RUN_CODE = (*DATA_CODE, "model", "tables", "solvers")


def _commit() -> str | None:
    if not (PACKAGE.parent / ".git").exists():
        return None
    try:
        git = ["git", "-C", str(PACKAGE)]
        commit = subprocess.run([*git, "rev-parse", "HEAD"], capture_output=True, text=True, check=True).stdout.strip()
        changes = subprocess.run([*git, "status", "--porcelain", "."], capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return None
    return f"{commit}-modified" if changes else commit


@cache
def code_version() -> dict[str, Any]:
    """The commit, and hashes of the source: all of it, what makes `data`, and what makes `runs`."""
    files = [path for pattern in ("*.py", "*.toml") for path in PACKAGE.rglob(pattern)]
    sources = {path.relative_to(PACKAGE).as_posix(): file_digest(path) for path in files}
    parts = {
        part: digest({name: content for name, content in sources.items() if name.partition("/")[0] in folders})
        for part, folders in {"data": DATA_CODE, "runs": RUN_CODE}.items()
    }
    return {"version": version("nrpd"), "commit": _commit(), "source": digest(sources), **parts}


def made_by_other_code(code: dict[str, Any], part: str = "runs") -> str:
    """Words that say so, or none if the code that makes `data` or `runs` is as it was."""
    if code.get(part) == code_version()[part]:
        return ""
    return f"which other code made (commit {code['commit'][:10]})" if code["commit"] else "which other code made"


def library_versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}
