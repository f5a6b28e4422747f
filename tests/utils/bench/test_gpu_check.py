"""`make gpu-check`, rehearsed on a CPU."""

import json
import runpy

import pytest
from conftest import ROOT

from nrpd_utils.bench import speed


def test_every_stage_is_recorded_and_a_skipped_test_fails_the_check(tmp_path, monkeypatch):
    monkeypatch.setattr(speed, "in_fresh_process", lambda function, *arguments: function(*arguments))
    tests, out = tmp_path / "test_two.py", tmp_path / "check.json"
    tests.write_text("import pytest\ndef test_runs(): pass\ndef test_skips(): pytest.skip('no device')\n")
    main = runpy.run_path(str(ROOT / "tools" / "gpu_check.py"))["main"]
    with pytest.raises(SystemExit, match="gpu-check: tests did not pass"):
        main(out, "smoke", tests, ["device=cpu", "batch_size=2"])
    record = json.loads(out.read_text())
    assert (record["tests"]["passed"], record["tests"]["not_passed"]) == (1, {"test_skips": "skipped: no device"})
    assert record["benchmark"]["ok"]
    assert record["roberta_large"]["precisions"]["fp32"]["train_examples_per_second"] > 0
    assert list(record["short_run"]["runs"]) == ["ssl-descjargon_anonymized-100-s0", "nrpd-finance-10-s0"]


def test_with_no_gpu_it_is_refused_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    with pytest.raises(SystemExit, match="no such device"):
        runpy.run_path(str(ROOT / "tools" / "gpu_check.py"))["main"](tmp_path / "check.json")
    assert not (tmp_path / "check.json").exists()
