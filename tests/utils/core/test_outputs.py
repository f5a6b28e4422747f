"""What `--out` and `nrpd copy` may replace, and what they must leave. Every test holds for root too."""

import errno
import json
import os
import shutil
import stat
import tempfile
from pathlib import Path

import pytest
from conftest import ROOT

import nrpd_utils as nrpd
from nrpd_extras.ask import training

GOLD = [
    {
        "id": "q",
        "table": [["", "2023"], ["rent", "5"], ["wages", "7"]],
        "qa": {"question": "rent plus wages in 2023", "program": "add(5, 7)", "exe_ans": 12},
    }
]


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture(params=["evaluate", "ask"])
def write(request, cli, tmp_path):
    """Run a command that writes a JSON file, and get its exit status and errors."""
    (tmp_path / "gold.json").write_text(json.dumps(GOLD))
    (tmp_path / "q.txt").write_text("rent in 2023")
    arguments = {
        "evaluate": ("rule", tmp_path / "gold.json"),
        "ask": (ROOT / "examples" / "costs.xlsx", "--questions", tmp_path / "q.txt"),
    }

    def call(out):
        status, _, err = cli(request.param, *arguments[request.param], "--out", out)
        return status, err

    return call


@pytest.fixture
def refusal(write, tmp_path):
    """Get the message with which a path is refused, having checked that nothing changed."""

    def call(out):
        before = contents(tmp_path)
        status, err = write(out)
        assert (status, contents(tmp_path)) == (2, before)
        return err

    return call


@pytest.mark.parametrize("text", [json.dumps(GOLD), json.dumps([GOLD[0] | {"predicted": []}]), "{}", "my notes"])
def test_a_file_of_another_kind_is_kept(refusal, tmp_path, text):
    (tmp_path / "mine.json").write_text(text)
    (tmp_path / "link.json").symlink_to("mine.json")
    assert "exists and is not" in refusal(tmp_path / "mine.json")
    assert "exists and is not" in refusal(tmp_path / "link.json")


def test_what_is_no_file_is_kept(refusal, tmp_path):
    (tmp_path / "folder.json").mkdir()
    (tmp_path / "loop.json").symlink_to("loop.json")
    os.mkfifo(tmp_path / "pipe.json")
    for name in ("folder", "loop", "pipe"):
        assert "exists and is not" in refusal(tmp_path / f"{name}.json")


def test_a_path_that_cannot_be_made_is_not_blamed_on_the_disk(refusal, tmp_path):
    assert "Not a directory. Choose another path" in refusal(tmp_path / "q.txt" / "out.json")
    assert "too long. Choose another path" in refusal(tmp_path / f"{'x' * 300}.json")


def test_an_input_is_kept_under_any_name(cli, tmp_path):
    (tmp_path / "q.csv").write_text("question\nrent in 2023\n")
    ask = ("ask", ROOT / "examples" / "costs.xlsx", "--questions")
    for _ in range(2):
        assert cli(*ask, tmp_path / "q.csv", "--out", tmp_path / "a.csv")[0] == 0
    (tmp_path / "same.csv").hardlink_to(tmp_path / "a.csv")
    assert "overwrite an input" in cli(*ask, tmp_path / "a.csv", "--out", tmp_path / "same.csv")[2]


def test_nothing_in_the_data_folder_is_replaced_and_no_source_is_added(write, refusal, tmp_path):
    assert write(tmp_path / "data" / "new.json")[0] == 0
    (tmp_path / "link").symlink_to("data")
    for name in ("data/new.json", "link/new.json", "data/finqa/test.json", "link/prices/new.json"):
        assert "the data folder" in refusal(tmp_path / name)


def test_a_read_only_file_or_folder_is_respected(write, refusal, tmp_path):
    out = tmp_path / "folder" / "out.json"
    assert write(out)[0] == 0
    out.chmod(0o444)
    assert f"{out} is read-only" in refusal(out)
    out.parent.chmod(0o555)
    assert f"{out.parent} is read-only" in refusal(out.parent / "deeper" / "new.json")


def test_its_own_kind_is_replaced_through_a_link_and_keeps_its_mode(write, tmp_path):
    real, link = tmp_path / "real.json", tmp_path / "link.json"
    link.symlink_to(real)
    assert write(link)[0] == 0
    written = real.read_text()
    real.write_text(json.dumps(json.loads(written) * 2))
    real.chmod(0o640)
    assert write(link)[0] == 0
    assert (link.is_symlink(), real.read_text(), stat.S_IMODE(real.stat().st_mode)) == (True, written, 0o640)


def test_a_file_that_appears_during_the_work_is_kept(write, tmp_path, monkeypatch):
    load = nrpd.Reasoner.load

    def load_late(*arguments):
        (tmp_path / "out.json").write_text("my notes")
        return load(*arguments)

    monkeypatch.setattr(nrpd.Reasoner, "load", load_late)
    assert write(tmp_path / "out.json")[0] == 2
    assert (tmp_path / "out.json").read_text() == "my notes"


@pytest.fixture
def train(cli, tmp_path, monkeypatch):
    """Run `nrpd train` with a tiny model and no training, in place of which `meanwhile` is called."""
    lines = (ROOT / "examples" / "nest_questions.csv").read_text().splitlines()[:5]
    (tmp_path / "q.csv").write_text("\n".join(lines))
    (tmp_path / "model").mkdir()

    def call(out, meanwhile=lambda: None):
        def trainer(*_):
            meanwhile()
            generator = nrpd.ProgramGenerator.from_encoder(training.ENCODER, layers=1, width=32)
            return [nrpd.Reasoner(generator=generator)] * 2

        monkeypatch.setattr(training, "_nrpd", trainer)
        status, _, err = cli("train", ROOT / "examples/nests", tmp_path / "q.csv", "--method", "nrpd", "--out", out)
        return status, err

    return call


def test_training_leaves_what_was_put_in_its_folder_meanwhile(train, tmp_path):
    notes = tmp_path / "model" / "notes.txt"
    assert train(notes.parent, lambda: notes.write_text("mine"))[0] == 0
    assert notes.read_text() == "mine"
    assert nrpd.Reasoner.load(notes.parent).generator


def test_a_model_whose_place_was_taken_meanwhile_is_kept_elsewhere(train, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    theirs = tmp_path / "model" / "report.json"
    status, err = train(theirs.parent, lambda: theirs.write_text("mine"))
    (spare,) = tmp_path.glob("nrpd-model-*")
    assert (status, str(spare) in err) == (2, True)
    assert contents(theirs.parent) == {theirs: b"mine"}
    assert nrpd.Reasoner.load(spare).generator


@pytest.mark.parametrize("out", [".", "../link"])
def test_training_fills_the_current_folder_or_a_linked_one(train, tmp_path, monkeypatch, out):
    (tmp_path / "link").symlink_to("model")
    (tmp_path / "model" / ".0123abcd.partial").mkdir()  # Left by a run that was killed.
    monkeypatch.chdir(tmp_path / "model")
    assert train(out)[0] == 0
    assert nrpd.Reasoner.load(".").generator
    assert (tmp_path / "link").is_symlink()


def test_a_folder_that_cannot_take_the_model_costs_no_training(train, tmp_path):
    (tmp_path / "model").chmod(0o555)
    causes = {"model": "read-only", "model/below": "read-only", "q.csv/below": "Not a directory", ".": "exists already"}
    for name, cause in causes.items():
        status, err = train(tmp_path / name, lambda: pytest.fail("It began to train."))
        assert (status, cause in err) == (2, True)


@pytest.mark.parametrize("step", ["copying", "moving"])
def test_a_failed_copy_leaves_nothing_to_block_the_next(cli, tmp_path, monkeypatch, step):
    owner, name = (shutil, "copyfile") if step == "copying" else (Path, "rename")
    usual = getattr(owner, name)

    def failing(source, destination):
        if "params" in destination.parts:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return usual(source, destination)

    with monkeypatch.context() as patch:
        patch.setattr(owner, name, failing)
        status, _, err = cli("copy", tmp_path / "mine")
    assert (status, "Free some space" in err, contents(tmp_path)) == (2, True, {})
    assert cli("copy", tmp_path / "mine")[0] == 0
    assert (tmp_path / "mine" / "examples" / "nests" / "alder_carr.csv").is_file()
