"""`nrpd compare` and `nrpd.compare` on several studies, which are made from the reference's own records."""

import csv

import pandas as pd
import pytest
from conftest import ROOT

import nrpd_utils as nrpd
from nrpd_utils.study.records import Result, read_result, read_study, write_result, write_study

REFERENCE = ROOT / "figures" / "reference"
RUN = "nrpd-finance-10-s0"


@pytest.fixture
def store(tmp_path):
    """Store a study of one run with some settings changed. Its first `spoilt` answers on Finance are wrong."""

    def stored(name, spoilt=0, is_tested=True, **changes):
        folder = tmp_path / "figures" / name
        study, result = read_study(REFERENCE), read_result(REFERENCE, RUN)
        write_study(folder, study | {"settings": study["settings"] | changes})
        result.outcomes["finance"]["program_correct"][:spoilt] = [0] * spoilt
        record = result.record | {"settings": result.record["settings"] | changes}
        record["run"]["seed"] = changes.get("seed", 0)
        write_result(folder, Result(record, result.outcomes) if is_tested else Result(record | {"tests": {}}, {}))
        return folder

    return stored


def on_finance(frame):
    return frame.query("exhibit == 'table3' and test_set == 'finance'").set_index("study")


def test_three_studies_are_one_table_with_the_settings_that_differ(store, cli, tmp_path):
    store("a", further_examples=None)
    store("b", spoilt=50, further_examples=7)
    store("c", further_examples=None, seed=5, further_encoder_lr=3e-5)
    frame = nrpd.compare("a", "b", tmp_path / "figures" / "c")
    assert list(frame.columns[:4]) == ["study", "further_examples", "further_encoder_lr", "exhibit"]

    result = read_result(REFERENCE, RUN)
    lost = sum(result.outcomes["finance"]["program_correct"][:50])
    lines = on_finance(frame)
    assert list(lines.seed) == [0, 0, 5]
    assert lines.program_accuracy["a"] == round(result.record["tests"]["finance"]["program_accuracy"], 2)
    assert set(lines.dev_accuracy) == {round(result.record["dev"]["program_accuracy"], 2)}
    assert set(lines.final_loss) == {result.record["training"]["losses"][-1][1]}
    assert list(lines.difference[["b", "c"]]) == [round(-100 * lost / lines.n["a"], 2), 0]
    assert list(lines.p[["b", "c"]]) == pytest.approx([2 / 2**lost, 1], abs=0)
    assert lines.loc["a", ["difference", "p", "paired"]].isna().all()

    status, out, _ = cli("compare", "a", "b", "c", "--out", tmp_path / "sweep.csv")
    assert status == 0
    assert out.count("paired") == 2
    assert "final_loss" in out
    written = pd.read_csv(tmp_path / "sweep.csv", dtype={"further_examples": str})
    assert list(written.columns) == list(frame.columns)
    assert list(written.program_accuracy) == list(frame.program_accuracy)
    assert on_finance(written).further_examples["b"] == "7"
    assert not list(tmp_path.glob("figures/*/results.csv"))


def test_a_run_that_was_never_tested_has_a_line_for_its_dev_accuracy(store):
    frame = nrpd.compare(store("a"), store("b", is_tested=False, further_tests=False))
    (line,) = frame.query("study == 'b'").itertuples()
    assert (line.run, line.test_set) == (RUN, "")
    assert line.dev_accuracy == frame.dev_accuracy[0]
    assert pd.isna(line.program_accuracy)


def test_two_folders_of_one_name_are_told_apart(store):
    folders = [store("one/mine"), store("other/mine")]
    assert list(nrpd.compare(*folders).study.unique()) == list(map(str, folders))


def test_names_and_settings_stay_text_in_the_file_and_numbers_stay_numbers(store, cli, tmp_path):
    assert cli("compare", store("a"), store("=1+1", spoilt=50, encoder="@x, y"), "--out", tmp_path / "s.csv")[0] == 0
    lines = [line for line in csv.DictReader((tmp_path / "s.csv").read_text().splitlines()) if line["study"] != "a"]
    assert {(line["study"], line["encoder"]) for line in lines} == {("'=1+1", "'@x, y")}
    assert min(float(line["difference"] or 0) for line in lines) < 0


def test_out_replaces_only_a_comparison(store, cli, tmp_path):
    studies = [store("a"), store("b")]
    for _ in range(2):
        assert cli("compare", *studies, "--out", tmp_path / "sweep.csv")[0] == 0
    (tmp_path / "mine.csv").write_text("study,hours\nmaths,3\n")
    refusals = {"mine.csv": "so it is kept", "sweep.xlsx": "should end in .csv", "data/finqa/s.csv": "data folder"}
    for name, message in refusals.items():
        status, out, err = cli("compare", *studies, "--out", tmp_path / name)
        assert (status, out) == (2, "")
        assert message in err
    assert (tmp_path / "mine.csv").read_text() == "study,hours\nmaths,3\n"


def test_one_study_or_an_unknown_one_is_refused(store, cli):
    store("a")
    assert "two studies or more" in cli("compare", "a")[2]
    assert "The studies beside it are: a." in cli("compare", "a", "b")[2]
