"""What importing loads, and what the docs and the lock file name. `make lint` checks the folders' imports."""

import re
import subprocess
import sys
import tomllib

from conftest import ROOT
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


def modules_after(code):
    command = [sys.executable, "-c", f"{code}\nimport sys; print(*sys.modules)"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


def test_the_files_that_the_page_names_exist():
    named = re.findall(r"`(\w+/[\w/]+\.py)`", (ROOT / "docs" / "architecture.md").read_text())
    places = (ROOT, ROOT / "nrpd_utils", ROOT / "nrpd_extras")
    assert named
    assert not [name for name in named if not any((place / name).exists() for place in places)]


def test_the_package_and_its_command_load_no_extras():
    loaded = modules_after("import nrpd_utils, nrpd_utils.cli")
    assert not {"nrpd_extras", "torch", "pandas"} & set(loaded)


def test_the_study_knows_every_method_without_loading_a_solver():
    loaded = modules_after("from nrpd_utils.study.methods import all_methods\nassert 'guided' in all_methods()")
    records = {f"nrpd_extras.{name}" for name in ("additions", "methods", "sets", "rewording", "domain", "domain.sets")}
    assert {name for name in loaded if name.startswith("nrpd_extras.")} == records
    assert "torch" not in loaded


def test_the_lock_file_has_every_dependency_at_a_version_that_fits():
    pins = [Requirement(line) for line in (ROOT / "requirements.lock").read_text().splitlines()[1:]]
    locked = {canonicalize_name(pin.name): str(pin.specifier).removeprefix("==") for pin in pins}
    for line in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]:
        needed = Requirement(line)
        assert locked[canonicalize_name(needed.name)] in needed.specifier, line
