"""Which code and which libraries made a result."""

import platform
import subprocess
from functools import cache
from importlib.metadata import version
from typing import Any

from nrpd_utils.core.files import digest, file_digest
from nrpd_utils.study.folders import PACKAGE

LIBRARIES = ("torch", "transformers", "tokenizers", "accelerate", "safetensors", "numpy", "pandas", "snowballstemmer")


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
    sources = {path.relative_to(PACKAGE).as_posix(): file_digest(path) for path in PACKAGE.rglob("*.py")}
    return {"version": version("nrpd"), "commit": _commit(), "source": digest(sources)}


def made_by_other_code(code: dict[str, Any]) -> str:
    """Words that say so, or none if this very code made it."""
    if code["source"] == code_version()["source"]:
        return ""
    return f"which other code made (commit {code['commit'][:10]})" if code["commit"] else "which other code made"


def library_versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}
