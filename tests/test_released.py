"""What earlier releases stored still opens, and gives the answers that it gave then. All of its data is invented.

stored.tar.xz is from 6a12a41, by the script tests/released/make.py in commit edb4a61, and format2.tar.xz is from
edb4a61. If one of these tests fails, mend the code and leave the files.
"""

import json
import re
import shutil
import tarfile

import pytest
from conftest import ROOT
from released import observe

import nrpd_utils as nrpd
from nrpd_utils.study import SHOWCASE
from nrpd_utils.study.records import read_results
from nrpd_utils.study.store import read_manifest
from nrpd_utils.study.study import DEFAULTS

FILES = ROOT / "tests" / "released"


@pytest.fixture(autouse=True)
def in_fp32(monkeypatch):
    """As the stored answers were made, whatever this processor can do."""
    monkeypatch.setattr("nrpd_utils.model.hardware.best_precision", lambda device: "fp32")


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(FILES / "stored.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def expected(stored):
    return json.loads((stored / "expected.json").read_text())


def leaves(value):
    return [leaf for part in value for leaf in leaves(part)] if isinstance(value, list | tuple) else [value]


def assert_same(found, expected):
    """Later versions may add entries. Numbers may differ by another processor's rounding."""
    assert expected
    for key, value in expected.items():
        wanted = [pytest.approx(x, rel=1e-4, abs=1e-3) if isinstance(x, float) else x for x in leaves(value)]
        assert leaves(found[key]) == wanted, key


def test_guided_sees_the_same_features(stored, expected):
    assert_same(observe.guided_features(stored), expected["guided_features"])


def test_a_guided_folder_and_the_rule_under_it_give_the_same_answers(stored, expected):
    assert_same(observe.guided_answers(stored), expected["guided_answers"])


@pytest.mark.parametrize("name", ["generator_full", "generator_compact"])
def test_a_generators_folder_reads_the_same_text_and_writes_the_same_programs(stored, expected, name):
    assert_same(observe.generator_answers(stored, name), expected[name])


@pytest.mark.parametrize("name", ["full", "packed"])
def test_a_generator_of_format_2_computes_as_it_was_trained_to(tmp_path, monkeypatch, name):
    with tarfile.open(FILES / "format2.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)  # The packed one names its base by a relative path.
    model = nrpd.ProgramGenerator.from_pretrained(name)
    loss, programs = model(model.batch(model.encode(SHOWCASE))).item(), nrpd.predict(model, SHOWCASE)
    expected = json.loads((tmp_path / "expected.json").read_text())[name]
    assert_same({"loss": loss, "programs": list(map(str, programs))}, expected)


@pytest.mark.parametrize("name", ["guided", "generator_full"])
def test_ask_opens_either_kind_of_model_folder(stored, name):
    table = nrpd.Table.from_rows([["", "2023", "2022"], ["rent", 120, 100]])
    assert nrpd.Reasoner.load(stored / name).ask(table, "", "rent[2023] - rent[2022]").value == 20


def test_training_goes_on_from_a_checkpoint(stored, expected, tmp_path):
    assert_same(observe.resumed_training(stored, tmp_path), expected["resumed_training"])


def test_a_data_set_holds_the_same_examples(stored, expected):
    (stage,) = stored.glob("work/stages/finqa-*")
    assert read_manifest(stage)["splits"]["test"]["n"] == len(expected["data_set"])
    assert_same(observe.data_set(stored), expected["data_set"])


def test_a_study_folder_gives_the_same_results(stored, expected):
    assert_same(observe.study_results(stored), expected["study_results"])


def test_a_studys_predictions_are_confirmed_on_the_rebuilt_test_set(stored, tmp_path, cli):
    shutil.copytree(stored, tmp_path, dirs_exist_ok=True)
    _, out, err = cli("verify", "stored")
    assert re.search(r"on finqa: [\d.]+, confirmed", out), out + err


def test_a_run_with_the_same_settings_and_data_has_the_same_key(stored, monkeypatch):
    (result,) = read_results(stored / "figures" / "stored")
    study = nrpd.open_study("smoke", **DEFAULTS | result.record["settings"])

    hashes = [(*key.split("/"), content) for key, content in result.record["data"].items()]

    def manifest(name):
        return {"splits": {split: {"content": content} for of, split, content in hashes if of == name}}

    monkeypatch.setattr(study.data, "manifest", manifest)
    monkeypatch.setattr(study, "data_used", lambda _: [(name, split) for name, split, _ in hashes])
    assert study.key(result.run) == result.record["key"]
