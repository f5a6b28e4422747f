"""The folders import one another as the table in docs/architecture.md says."""

import ast
import re
import subprocess
import sys
import tomllib

import pytest
from conftest import ROOT
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

PACKAGE = ROOT / "nrpd_utils"
PAGE = (ROOT / "docs" / "architecture.md").read_text()
MAY_IMPORT = {
    folder: set(re.findall(r"`(\w+)`", allowed))
    for folder, allowed in re.findall(r"^\| `(\w+)/` \|.*\|(.*)\|$", PAGE, re.M)
}


def imported_folders(path):
    names = []
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import."
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    return {name.split(".")[1] for name in names if name.startswith("nrpd_utils.")}


def modules_after(code):
    command = [sys.executable, "-c", f"{code}\nimport sys; print(*sys.modules)"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


def test_the_page_lists_every_folder_after_those_that_it_may_import():
    assert set(MAY_IMPORT) == {path.parent.name for path in PACKAGE.glob("*/__init__.py")}
    folders = list(MAY_IMPORT)
    for at, folder in enumerate(folders):
        assert MAY_IMPORT[folder] <= set(folders[:at])


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_a_folder_imports_only_what_the_page_allows(folder):
    for path in (PACKAGE / folder).rglob("*.py"):
        assert imported_folders(path) <= {folder, *MAY_IMPORT[folder]}, path


def test_the_files_that_the_page_names_exist():
    named = re.findall(r"`([\w/]+\.py)`", PAGE)
    assert named
    assert not [name for name in named if not (PACKAGE / name).exists() and not (ROOT / name).exists()]


def test_guided_imports_nothing_that_later_work_may_change():
    """Its stored models were trained on the frozen rule's opinion of a table."""
    loaded = modules_after(
        "import pkgutil, nrpd_extras.guided as guided\n"
        "for module in pkgutil.walk_packages(guided.__path__, 'nrpd_extras.guided.'): __import__(module.name)"
    )
    assert "nrpd_extras.guided.features" in loaded
    assert not [name for name in loaded if name.startswith(("nrpd_utils.tables", "nrpd_extras.rule"))]


def test_the_study_knows_every_method_without_loading_a_solver():
    loaded = modules_after("from nrpd_utils.study.runs import NEW_METHODS\nassert 'guided' in NEW_METHODS")
    assert [name for name in loaded if name.startswith("nrpd_extras.")] == ["nrpd_extras.methods"]
    assert "torch" not in loaded


def test_the_lock_file_has_every_dependency_at_a_version_that_fits():
    pins = [Requirement(line) for line in (ROOT / "requirements.lock").read_text().splitlines()[1:]]
    locked = {canonicalize_name(pin.name): str(pin.specifier).removeprefix("==") for pin in pins}
    for line in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]:
        needed = Requirement(line)
        assert locked[canonicalize_name(needed.name)] in needed.specifier, line
