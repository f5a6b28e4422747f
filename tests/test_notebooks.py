"""The notebooks as files, under plain papermill, and on a stand-in for Colab. nbval runs them: see the Makefile."""

import ast
import importlib
import inspect
import os
import re
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pytest
from conftest import ROOT
from nbclient import NotebookClient
from papermill import inspect_notebook

import nrpd_utils
from nrpd_utils.core.errors import SettingsError
from nrpd_utils.core.strict_yaml import read_yaml
from nrpd_utils.study import colab
from nrpd_utils.study.notebooks import own_kernel
from nrpd_utils.study.settings import load_settings

NOTEBOOKS = {path.stem: nbformat.read(path, 4) for path in sorted((ROOT / "notebooks").glob("*.ipynb"))}


def tagged(notebook, tag):
    return [cell.source for cell in notebook.cells if tag in cell.metadata.get("tags", [])]


(SET_UP,) = tagged(NOTEBOOKS["00_overview"], "set-up")


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_notebook_is_committed_executed_and_clean(name):
    notebook = NOTEBOOKS[name]
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    executed = [cell for cell in code if "long" not in cell.metadata.get("tags", [])]
    assert [cell.execution_count for cell in executed] == list(range(1, len(executed) + 1))
    assert len(code) - len(executed) == (name[:2] in ("06", "07", "11"))
    assert not [output for cell in code for output in cell.outputs if output.output_type == "error"]
    assert notebook.metadata.keys() == {"kernelspec", "language_info"}
    assert notebook.metadata.kernelspec.name == "python3"
    assert tagged(notebook, "set-up") == [SET_UP]
    assert [source[:13] for source in tagged(notebook, "parameters")] == ["# Parameters."]


# The tags that excuse a cell from nbval, each with the call that such a cell must make. The smoke study runs them all.
REASONS = {
    "trains": r"\b(train|train_on_own)\(|\.load\(folder\)",  # Weights trained here differ between processors.
    "long": r"\bcarry_out_all\(",  # It makes a study's runs, and is committed without output.
}


def with_its_functions(cell, notebook):
    """Return a cell's source, and that of each cell which defines a function that it calls."""
    called = set(re.findall(r"(\w+)\(", cell.source))
    defining = [other for other in notebook.cells if called & set(re.findall(r"def (\w+)", other.source))]
    return "\n".join(each.source for each in (cell, *defining))


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_nbval_compares_every_cell_that_has_no_stated_reason(name):
    for cell in NOTEBOOKS[name].cells:
        assert not re.search("NBVAL_|PYTEST_VALIDATE", cell.source)
        tags = cell.metadata.get("tags", [])
        if any(tag.startswith("nbval-") for tag in tags):
            code = with_its_functions(cell, NOTEBOOKS[name])
            assert any(reason in tags and re.search(call, code) for reason, call in REASONS.items()), cell.source


def test_nbval_fails_on_a_changed_line_table_or_picture_and_on_nothing_else(tmp_path):
    sources = [
        "import sys\nimport matplotlib.pyplot as plt\nfrom IPython.display import HTML\n%matplotlib inline",
        "print('an unchanged result', 61.5)",
        "print('a progress line', 69.6, file=sys.stderr)",
        "print('a-run  to do  976  573  69.6')",
        "title = plt.title(61.5)",
        "print(69.6)",
        "HTML('<td>69.6</td>')",
        "title = plt.title(69.6)",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    with own_kernel():
        NotebookClient(notebook).execute()
    for cell in notebook.cells:
        cell.source = cell.source.replace("69.6", "69.8")
    nbformat.write(notebook, tmp_path / "changed.ipynb")
    shutil.copy(ROOT / "notebooks" / "conftest.py", tmp_path)
    done = subprocess.run([sys.executable, "-m", "pytest", "--nbval"], cwd=tmp_path, capture_output=True, text=True)
    assert re.findall(r"FAILED changed.ipynb::Cell (\d)", done.stdout) == ["5", "6", "7"], done.stdout
    assert "mismatch 'image/png'" in done.stdout


@pytest.mark.parametrize(("name", "following"), list(pairwise(NOTEBOOKS)))
def test_a_notebook_ends_with_a_link_to_the_next_and_the_overview_lists_it(name, following):
    link = f"[{following}]({following}.ipynb)"
    assert NOTEBOOKS[name].cells[-1].source.splitlines()[-1].startswith(f"**Next:** {link}")
    assert any(f"| {link} |" in cell.source for cell in NOTEBOOKS["00_overview"].cells)


def papermill(folder, notebook, *options):
    arguments = [ROOT / "notebooks" / f"{notebook}.ipynb", "out.ipynb", "-f", ROOT / "params" / "smoke.yaml", *options]
    plain = {key: value for key, value in os.environ.items() if key != "NRPD_PROFILE"}
    return subprocess.run(
        [sys.executable, "-m", "papermill", *arguments], cwd=folder, env=plain, capture_output=True, text=True
    )


def test_plain_papermill_with_another_seed_makes_another_study(with_data, tmp_path):
    done = papermill(
        tmp_path,
        "07_further_train",
        "-p",
        "seed",
        "1",
        "-p",
        "runs",
        "baseline-finance-10",
        "-p",
        "rename_years",
        "false",
    )
    assert done.returncode == 0, done.stderr
    assert [str(p.relative_to(tmp_path)) for p in tmp_path.glob("figures/*/runs/*")] == [
        "figures/smoke-seed1/runs/baseline-finance-10-s1.json"
    ]


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_plain_papermill_knows_every_parameter_of_our_profiles(name):
    known = inspect_notebook(str(ROOT / "notebooks" / f"{name}.ipynb"))
    for path in ROOT.glob("params/*.yaml"):
        assert read_yaml(path).keys() <= known.keys()


def test_plain_papermill_refuses_a_misspelt_parameter(tmp_path):
    done = papermill(tmp_path, "03_describe_finqa", "-p", "sede", "1")
    assert done.returncode
    assert "no setting 'sede'" in done.stderr


def test_an_error_in_a_notebook_is_one_message_on_the_command_line(cli, tmp_path):
    status, _, err = cli("run", "--only", "02")
    assert status == 2
    assert "Run 01_ingest_sec" in err.splitlines()[-1]
    assert "Traceback" not in err
    assert "MissingInputError" in (tmp_path / "work/notebooks/smoke/02_synthesize.ipynb").read_text()


def test_the_command_names_the_folder_that_the_nest_boxes_results_go_to(cli, monkeypatch):
    cells = NOTEBOOKS["11_your_own_domain"].cells
    opening = [cell.source for cell in cells if "nrpd.open_study(" in cell.source]
    names = {}
    exec("\n".join(opening), names)
    nests, usual = names["study"].folder, nrpd_utils.open_study().folder
    monkeypatch.setattr("nrpd_utils.study.notebooks._execute", lambda *_: None)
    said = cli("run", "--only", "11")[2]
    assert f"Results are in {nests}, " in said
    assert "finance" not in said  # The profile's own runs are not made.
    assert f"Results are in {usual} and {nests}, " in cli("run", "--only", "08", "--only", "11")[2]


def test_copy_gives_the_notebooks_and_profiles_and_overwrites_nothing(cli, tmp_path):
    assert cli("copy", tmp_path)[0] == 0
    assert sorted(path.stem for path in tmp_path.glob("notebooks/*.ipynb")) == list(NOTEBOOKS)
    assert (tmp_path / "params" / "laptop.yaml").exists()
    assert cli("copy", tmp_path)[0] == 2


@pytest.fixture
def calls(monkeypatch):
    """What the set-up cell would install."""
    made = []
    monkeypatch.setattr(subprocess, "run", lambda arguments, check: made.append(arguments))
    monkeypatch.setattr(os, "environ", {})
    return made


@pytest.fixture
def on_colab(calls, monkeypatch, tmp_path):
    fake = SimpleNamespace(drive=SimpleNamespace(mount=lambda place: (tmp_path / "drive").mkdir()))
    monkeypatch.setitem(sys.modules, "google", SimpleNamespace(colab=fake))
    monkeypatch.setitem(sys.modules, "google.colab", fake)
    monkeypatch.setattr(colab.use_drive, "__defaults__", (tmp_path / "drive", tmp_path / "local"))
    return lambda source: exec(SET_UP.replace('SOURCE = ""', f"SOURCE = {source!r}"), {})


def test_the_set_up_cell_does_nothing_elsewhere(calls):
    exec(SET_UP, {})
    assert not calls
    assert not [name for name in os.environ if name.startswith("NRPD")]


@pytest.mark.parametrize(
    ("source", "installed"),
    [
        ("file:///srv/nrpd.git", "git+file:///srv/nrpd.git"),
        ("git+file:///srv/nrpd.git@main", "git+file:///srv/nrpd.git@main"),
        ("file:///srv/nrpd-0.1.0-py3-none-any.whl", "file:///srv/nrpd-0.1.0-py3-none-any.whl"),
        ("/content/drive/MyDrive/my nrpd", "/content/drive/MyDrive/my nrpd"),
    ],
)
def test_on_colab_it_installs_once_and_keeps_results_on_drive(on_colab, calls, tmp_path, source, installed):
    on_colab(source)
    importlib.reload(nrpd_utils)  # The import in a notebook's next cell.
    on_colab(source)
    assert calls == [[sys.executable, "-m", "pip", "install", "-q", installed]]
    s = load_settings()
    assert s.profile == "colab"
    assert all(folder.is_relative_to(tmp_path / "drive") for folder in (s.data_folder, s.work_folder, s.figures_folder))
    assert s.scratch_folder.is_relative_to(tmp_path / "local")
    assert s.small_work_folder


def test_on_colab_it_needs_a_source_and_a_drive(on_colab, calls):
    with pytest.raises(AssertionError, match="Set SOURCE"):
        on_colab("")
    assert not calls
    with pytest.raises(SettingsError, match="not mounted"):
        colab.use_drive(Path("/no/drive"))


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_notebook_imports_public_names_only(name):
    code = "\n".join(cell.source for cell in NOTEBOOKS[name].cells if cell.cell_type == "code")
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("nrpd_utils"):
            assert node.module.count(".") < 2
            assert {alias.name for alias in node.names} <= set(importlib.import_module(node.module).__all__)


@pytest.mark.parametrize("stub", sorted((ROOT / "nrpd_utils").rglob("__init__.pyi")), ids=lambda path: path.parent.name)
def test_every_public_name_loads_and_none_hides_behind_a_module(stub):
    package = importlib.import_module(".".join(stub.parent.relative_to(ROOT).parts))
    modules = re.findall(r"\w+", "".join(re.findall(r"from \. import (.*)", stub.read_text())))
    assert [name for name in package.__all__ if inspect.ismodule(getattr(package, name))] == modules
    assert {path.stem for path in stub.parent.iterdir()} & set(package.__all__) == set(modules)
