"""Loading a model by its name on the hub, and the prediction that docs/weights.md shows."""

import re
import shutil

import pytest
from conftest import MINILM, ROOT

import nrpd_utils as nrpd
from nrpd_utils.core.errors import MissingInputError, StorageError
from nrpd_utils.model.storing import model_folder, shipped_models

COMMIT = "0123456789" * 4


def test_the_prediction_in_the_docs_prints_what_it_says(capsys):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "weights.md").read_text(), re.S)
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*\)  # (.*)", code)


@pytest.fixture
def cached(tmp_path, monkeypatch):
    """The folder of `owner/model` in a cache that is laid out as the hub's client lays it out, with the hub off."""
    repository = tmp_path / "cache" / "models--owner--model"
    (repository / "refs").mkdir(parents=True)
    (repository / "refs" / "main").write_text(COMMIT)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.chdir(tmp_path)
    return repository / "snapshots" / COMMIT


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "model"
    nrpd.ProgramGenerator.from_encoder(MINILM, layers=1, width=32).save_pretrained(folder)
    return folder


def test_a_saved_model_loads_by_its_name_on_the_hub(saved, cached):
    shutil.copytree(saved, cached)
    from_hub, from_folder = (nrpd.ProgramGenerator.from_pretrained(name) for name in ("owner/model", saved))
    assert all(a.equal(b) for a, b in zip(from_hub.parameters(), from_folder.parameters(), strict=True))
    assert nrpd.Reasoner.load("owner/model").generator is not None


def test_a_name_is_a_path_where_its_owner_is_a_folder(cached, tmp_path):
    shutil.copytree(shipped_models()["nrpd"], cached)
    assert model_folder("owner/model") == cached
    (tmp_path / "owner").mkdir()
    with pytest.raises(MissingInputError, match="no checkpoint at owner"):
        nrpd.ProgramGenerator.from_pretrained("owner/model")


def test_a_name_that_is_nowhere_is_one_message(cached):
    with pytest.raises(MissingInputError, match="no folder owner/other, and the hub gave no whole model"):
        nrpd.Reasoner.load("owner/other")


def test_another_kind_of_model_on_the_hub_is_refused():
    with pytest.raises(StorageError, match="not a model that NRPD saved"):
        nrpd.ProgramGenerator.from_pretrained(MINILM)
