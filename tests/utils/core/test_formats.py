"""A stored file that is valid JSON of the wrong shape gets a message, whichever key is at fault."""

import json
import shutil

import pytest
from conftest import ROOT
from helpers.models import tiny

import nrpd_utils as nrpd
from nrpd_utils.core.errors import DataError, StorageError
from nrpd_utils.core.files import write_bytes
from nrpd_utils.core.formats import RunRecord
from nrpd_utils.study.records import read_results, read_study
from nrpd_utils.study.settings import load_settings
from nrpd_utils.study.store import make_once, read_manifest


def spoilt(path, key):
    """Leave the file without a key, then with a value of another type, and at last as it was."""
    whole = json.loads(path.read_text())
    for content in ({k: v for k, v in whole.items() if k != key}, whole | {key: [[]]}):
        path.write_text(json.dumps(content))
        yield
    path.write_text(json.dumps(whole))


@pytest.fixture
def study(tmp_path):
    return shutil.copytree(ROOT / "tests" / "released" / "paper-profile", tmp_path / "study")


@pytest.mark.parametrize("key", ["profile", "repeats", "settings"])
def test_a_study_file(study, key):
    for _ in spoilt(study / "study.json", key):
        with pytest.raises(DataError, match=rf"study.json is damaged \({key}"):
            read_study(study)


@pytest.mark.parametrize("key", RunRecord.model_fields)
def test_a_run_record(study, key):
    for _ in spoilt(next(study.glob("runs/*.json")), key):
        with pytest.raises(DataError, match=rf"s0.json is damaged \({key}"):
            read_results(study)
    assert len(read_results(study)) == 1


@pytest.mark.parametrize("key", ["files", "code"])
def test_a_manifest_counts_as_a_set_to_make_again(tmp_path, key):
    make_once(load_settings("smoke"), tmp_path / "set", lambda out: {})
    for _ in spoilt(tmp_path / "set" / "manifest.json", key):
        assert read_manifest(tmp_path / "set") is None
    assert read_manifest(tmp_path / "set")


@pytest.mark.parametrize("key", ["encoder", "generator", "weights_digest"])
def test_a_models_config(tmp_path, key):
    tiny().save_pretrained(tmp_path)
    for _ in spoilt(tmp_path / "config.json", key):
        with pytest.raises(StorageError, match=key):
            nrpd.ProgramGenerator.from_pretrained(tmp_path)


def test_any_name_that_the_file_system_allows_can_be_written(tmp_path):
    for name in ("a" * 255, "é" * 127):
        write_bytes(tmp_path / name, b"whole")
        assert (tmp_path / name).read_bytes() == b"whole"
    with pytest.raises(StorageError, match="too long"):
        write_bytes(tmp_path / ("a" * 256), b"")
    assert len(list(tmp_path.iterdir())) == 2


def test_a_glossary_that_is_nested_too_deep_is_refused(tmp_path):
    (tmp_path / "terms.yaml").write_text("[" * 5000 + "]" * 5000)
    with pytest.raises(DataError, match="cannot be read"):
        nrpd.Reasoner.load(None, tmp_path / "terms.yaml")
