"""`nrpd run --plan`, and what a study leaves in a work folder that is on Google Drive."""

import re

import pytest
import torch
from transformers import AutoConfig

import nrpd_utils as nrpd
from nrpd_utils.core.errors import SettingsError
from nrpd_utils.data import download
from nrpd_utils.model.checkpoints import Checkpoints
from nrpd_utils.study import Run, carry_out_all, plan, weights


def test_the_plan_needs_no_data_and_writes_nothing(cli, tmp_path):
    tiny = ("--set", "encoder_layers=1", "--set", "encoder_width=16")
    status, out, _ = cli("run", "--plan", "--profile", "laptop", "--exhibit", "table3", *tiny)
    assert status == 0
    assert re.search(r"ssl-descjargon_anonymized-100-s0 +to do +74480 ", out)
    assert re.search(r"23 runs to do: about [\d.]+ (hours|minutes)", out)
    assert re.search(r"Storage: about [\d.]+ GB", out)
    assert not list(tmp_path.iterdir())


def test_the_plan_counts_what_a_run_then_trains_on(with_data):
    study = with_data(runs="baseline-finance-100")
    (planned,) = plan.plan(study, study.runs).itertuples()
    (result,) = carry_out_all(study, study.runs)
    assert planned.training == result.record["training"]["examples"] + result.record["training"]["skipped"]
    assert list(plan.plan(study, study.runs).status) == ["finished"]


@pytest.mark.parametrize(("profile", "width", "layers"), [("colab", 768, 12), ("paper", 1024, 24)])
def test_a_default_study_fits_drives_15_gb(monkeypatch, tmp_path, profile, width, layers):
    sizes = {"hidden_size": width, "intermediate_size": 4 * width, "num_attention_heads": width // 64}
    shape = AutoConfig.for_model("roberta", vocab_size=50265, num_hidden_layers=layers, **sizes)
    monkeypatch.setattr(plan, "load_config", lambda *_: shape)
    monkeypatch.setattr(plan, "load_tokenizer", lambda *_, **__: None)
    on_drive = plan.storage(nrpd.open_study(profile, scratch_folder=tmp_path, small_work_folder=True))
    assert 2 < on_drive.lasting < 10 < plan.storage(nrpd.open_study(profile)).lasting


def test_a_small_work_folder_gets_no_checkpoint_no_lock_and_only_the_weights_worth_keeping(
    with_data, tmp_path, monkeypatch
):
    runs = "retested_nrpd_no_ssl-*,nrpd-finance-10"
    study = with_data(scratch_folder=tmp_path / "local", small_work_folder=True, runs=runs)
    assert len(list(carry_out_all(study, [*study.runs, *study.beyond]))) == 4
    kept = {path.parts[-3].partition("-")[0] for path in (tmp_path / "work").glob("runs/*/model/model.safetensors")}
    assert kept == {"ssl", "nrpd"}

    checkpoints: Checkpoints = weights.checkpoints_of(study, Run("nrpd", "finance", "10%"))
    checkpoints.mirrored_at -= 100 * 3600
    checkpoints.save(1, {"weight": torch.ones(1)}, {})
    assert [path.is_relative_to(tmp_path / "local") for path in tmp_path.rglob("step-*")] == [True]

    monkeypatch.setenv("NRPD_SCRATCH", str(tmp_path / "local"))
    with download._only_downloader(tmp_path / "data"):
        assert {path.relative_to(tmp_path).parts[0] for path in tmp_path.rglob("*.lock")} == {"local"}


def test_a_small_work_folder_needs_a_scratch_folder():
    with pytest.raises(SettingsError, match="Set scratch_folder"):
        nrpd.open_study("smoke", small_work_folder=True)
