"""Adding a method, a set and a command without forking, and the paper's study without the extras."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT, command

import nrpd_utils as nrpd
from nrpd_utils.core.errors import SettingsError
from nrpd_utils.core.files import read_json
from nrpd_utils.study import DataSet, add_sets
from nrpd_utils.study.records import read_result

PAGE = (ROOT / "docs" / "architecture.md").read_text()
(MINE,) = re.findall(r"```python\n(# mine\.py.*?)```", PAGE, re.S)
OWN_RUN = "one_row-finqa-10-s0"


def output_of(arguments, folder, **variables):
    """Run a process of its own, so that what it adds and imports stays there."""
    done = subprocess.run(arguments, cwd=folder, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def python(code, folder, **variables):
    return output_of([sys.executable, "-c", code], folder, **variables)


@pytest.fixture
def mine(tmp_path):
    """The file that the docs show."""
    path = tmp_path / "own" / "mine.py"
    path.parent.mkdir()
    path.write_text(MINE)
    return path


def test_the_file_in_the_docs_adds_a_method_and_a_set_to_the_notebooks_kernels(with_data, mine, tmp_path):
    added = ("--set", "additions=mine.py")
    output_of(command("run", *added, "--set", "runs=one_row-finqa-10", "--only", "04", "--only", "09"), mine.parent)
    result = read_result(tmp_path / "figures" / "smoke", OWN_RUN)
    examples = with_data().data.load("finqa", "test")
    long = [example.id for example in examples if len(example.gold.steps) > 1]
    assert result.outcomes["finqa_long"]["ids"] == long
    assert 0 < len(long) < len(examples)
    in_reach = [int(set(example.operand_rows) <= set(example.rows[:1])) for example in examples]
    assert result.outcomes["finqa"]["within_reach"] == in_reach
    assert f"{OWN_RUN} on finqa_long" in output_of(command("verify", "smoke", *added), mine.parent)


def test_a_worker_gets_the_additions_with_the_settings(with_data, mine, tmp_path):
    pytest.importorskip("distributed")
    code = f"""
import nrpd_utils as nrpd
from distributed import LocalCluster
from nrpd_utils.study import carry_out_all

with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0", memory_limit=0) as cluster:
    settings = dict(additions={str(mine)!r}, runs="one_row-*", scheduler=cluster.scheduler_address)
    study = nrpd.open_study("smoke", **settings)
    study.data.make("finqa_long")
    list(carry_out_all(study, study.beyond))
"""
    python(code, tmp_path)
    assert "finqa_long" in read_result(tmp_path / "figures" / "smoke", OWN_RUN).outcomes


def test_the_file_in_the_docs_adds_a_command(with_data, mine, tmp_path):
    printed = output_of(command("count", "finqa"), tmp_path, NRPD_ADDITIONS=str(mine))
    assert int(printed) == len(with_data().data.load("finqa", "test"))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("broken_additions.py", "x = (", "cannot be imported: SyntaxError"),
        ("json.py", "", "another module called json"),
        ("notes.txt", "", "no Python file"),
    ],
)
def test_additions_that_cannot_be_used_are_refused_by_name(tmp_path, monkeypatch, name, text, message):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / name).write_text(text)
    with pytest.raises(SettingsError, match=message):
        nrpd.open_study("smoke", additions=str(tmp_path / name))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"name": "finqa"}, "'finqa' already"),
        ({"name": "tatqa"}, "'tatqa' already"),
        ({"name": "../mine"}, "cannot be called"),
        ({"notebook": "06_pretrain"}, "should be one of 02_synthesize"),
        ({"source": "fniqa"}, "'fniqa', which is no set"),
    ],
)
def test_a_set_that_cannot_be_made_is_refused_when_it_is_added(fields, message):
    entry = DataSet(**{"name": "mine", "notebook": "04_anonymize", "build": dict} | fields)
    with pytest.raises(SettingsError, match=message):
        add_sets(entry, code=__file__)


def test_the_papers_study_runs_without_importing_the_extras(smoke, tmp_path):
    code = """
import sys
sys.modules["nrpd_extras"] = None  # Importing it now fails.
import nrpd_utils as nrpd
from nrpd_utils.study import carry_out_all, print_plan

for exhibit in ("table1", "table2", "table3", "table4", "figure3", "appendix_c"):
    assert nrpd.open_study("smoke", exhibits=exhibit).runs
study = nrpd.open_study("smoke", runs="nrpd-finance-10,baseline-finance-10")
for notebook in ("01_ingest_sec", "02_synthesize", "03_describe_finqa", "04_anonymize"):
    for name in study.needs(notebook):
        study.data.make(name)
print_plan(study, study.runs)
list(carry_out_all(study, study.runs))
"""
    python(code, tmp_path)
    for name in ("nrpd-finance-10-s0", "baseline-finance-10-s0"):
        alone, usual = (read_result(folder / "figures" / "smoke", name) for folder in (tmp_path, smoke))
        assert (alone.record["key"], alone.outcomes) == (usual.record["key"], usual.outcomes)


@pytest.fixture
def edited(tmp_path):
    """A function that adds a line to a file in a copy of both packages, and runs code with that copy."""
    copy = tmp_path / "copy"
    for name in ("nrpd_utils", "nrpd_extras"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("weights", "__pycache__"))
    shutil.copytree(ROOT / "params", copy / "nrpd_utils" / "bundled" / "params")

    def call(file, code):
        if file:
            (copy / file).parent.mkdir(exist_ok=True)
            with (copy / file).open("a") as stream:
                stream.write("\n")
        return json.loads(python(code, copy, PYTHONPATH=str(copy)))

    return call


def test_an_edit_counts_for_the_runs_that_it_can_change(edited):
    code = """
import json, pathlib
from nrpd_utils.study.provenance import code_version
print(json.dumps({"paper": code_version()["runs"], "extras": code_version(pathlib.Path("nrpd_extras"))["runs"]}))
"""
    before = edited(None, code)
    for file, stale in {
        "nrpd_extras/runs.py": {"extras"},
        "nrpd_extras/rule/more.toml": {"extras"},
        "nrpd_utils/model/decoder.py": {"paper", "extras"},
        "nrpd_utils/paper/blind_descriptions.json": {"paper", "extras"},
        "nrpd_utils/paper/more.txt": {"paper", "extras"},
        "nrpd_utils/paper/retriever.safetensors": {"paper", "extras"},
        "nrpd_utils/report/tables.py": set(),
        "nrpd_utils/weights/config.json": set(),
    }.items():
        after = edited(file, code)
        assert {part for part in after if after[part] != before[part]} == stale, file
        before = after


def test_after_an_edit_to_the_extras_a_new_study_makes_only_their_runs_again(with_data, edited, tmp_path):
    code = """
import json
import nrpd_utils as nrpd
from nrpd_utils.study import carry_out_all

folders = {{}}
for name in {names}:
    study = nrpd.open_study("smoke", name=name, runs="retested_small_baseline-*")
    runs = [*study.runs, *study.beyond]
    list(carry_out_all(study, runs))
    folders[name] = [study.run_folder(run).name for run in runs]
print(json.dumps(folders))
"""
    before = edited(None, code.format(names=["old"]))
    after = edited("nrpd_extras/retesting.py", code.format(names=["old", "new"]))
    assert after["old"] == before["old"]
    assert [new == old for new, old in zip(after["new"], after["old"], strict=True)] == [True, False]
    made_by = {path.stem: read_json(path)["study"] for path in tmp_path.glob("figures/new/runs/*.json")}
    assert made_by == {"baseline-finance-10-s0": "old", "retested_small_baseline-finance-10-s0": "new"}
