"""What earlier releases stored still opens, and gives the answers that it gave then. All of its data is invented.

stored.tar.xz is from 6a12a41, by the script tests/released/make.py in commit edb4a61, and format2.tar.xz and
edition2.tar.xz are from edb4a61. If one of these tests fails, mend the code and leave the files.
"""

import json
import re
import shutil
import tarfile

import pytest
from conftest import ROOT
from released import observe

import nrpd_utils as nrpd
from nrpd_extras.guided.model import Guided
from nrpd_extras.guided.training import with_description, without_description
from nrpd_utils.core.example import read_examples
from nrpd_utils.model.checkpoints import Checkpoints
from nrpd_utils.report.results import check_results_file, read_report
from nrpd_utils.study import SHOWCASE
from nrpd_utils.study.datasets import content_digest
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


@pytest.fixture(scope="module")
def second(tmp_path_factory):
    """The folder of what the second release stored."""
    folder = tmp_path_factory.mktemp("second")
    with tarfile.open(FILES / "edition2.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def given_then(second, name):
    return json.loads((second / "expected.json").read_text())[name]


def training_split(second):
    return read_examples(second / "finqa" / "train.parquet")


def test_the_second_releases_data_set_has_the_hashes_of_its_manifest(second):
    splits = read_manifest(second / "finqa")["splits"]
    assert set(splits) == {"train", "dev", "test"}
    for split, facts in splits.items():
        assert content_digest(read_examples(second / "finqa" / f"{split}.parquet")) == facts["content"]


def test_the_second_releases_study_opens_whole_and_gives_its_own_results_file(second):
    report = read_report(second / "figures" / "stored")
    assert {run.method for run in report.results} == {"ssl", "nrpd", "guided", "whole_page_no_ssl"}
    assert (report.folder / "results.csv").exists()
    check_results_file(report)


def test_the_second_releases_runs_have_the_same_keys_on_the_same_data(second, monkeypatch):
    report = read_report(second / "figures" / "stored")
    study = nrpd.open_study("smoke", **report.settings)
    data = {run: result.record["data"] for run, result in report.results.items()}
    hashes = {place: content for used in data.values() for place, content in used.items()}

    def manifest(name):
        return {"splits": {split: {"content": hashes.get(f"{name}/{split}")} for split in ("train", "dev", "test")}}

    monkeypatch.setattr(study.data, "manifest", manifest)
    monkeypatch.setattr(study, "data_needed", lambda run: [tuple(place.split("/")) for place in data[run]])
    keys = {run.name: result.record["key"] for run, result in report.results.items()}
    assert {run.name: study.key(run) for run in report.results} == keys


def test_training_goes_on_from_the_second_releases_checkpoint(second, tmp_path):
    model = nrpd.ProgramGenerator.from_pretrained(second / "generator")
    checkpoints = Checkpoints(shutil.copytree(second / "checkpoints", tmp_path / "checkpoints"))
    history = nrpd.train(model, training_split(second)[:16], nrpd.Recipe(**observe.RECIPE), checkpoints=checkpoints)
    assert history.resumed_at
    assert_same(vars(history), given_then(second, "resumed_training"))


def test_the_second_releases_guided_folder_gives_the_same_answers(second):
    model = Guided.from_pretrained(second / "guided")
    found = {}
    for name, method in {"described": with_description(model), "bare": without_description(model)}.items():
        for example in training_split(second):
            found[f"{example.id} {name}"] = [[str(each.program), each.probability] for each in method(example)[:1]]
    assert_same(found, given_then(second, "guided"))


def test_the_second_releases_whole_page_folder_computes_as_it_was_trained_to(second):
    model = nrpd.WholePage.from_pretrained(second / "whole_page")
    examples = training_split(second)
    loss = model(model.batch([page for page in model.encode(examples) if page.targets])).item()
    programs = list(map(str, nrpd.predict(model, examples)))
    assert_same({"loss": loss, "programs": programs}, given_then(second, "whole_page"))
