"""The benchmark's sums and plumbing. Speed itself is never asserted."""

import pytest
from helpers.models import tiny
from torch.utils.flop_counter import FlopCounterMode

from nrpd_utils.bench import scaling, speed
from nrpd_utils.model.encoder import token_states
from nrpd_utils.model.encoding import collate
from nrpd_utils.study.settings import load_settings


def test_useful_flops_are_what_torch_counts(generated):
    model = tiny().train()  # With attention dropout on, attention is plain products, which torch can count.
    batch = collate(model.encode(generated[:3]), model.pad_id)
    with FlopCounterMode(display=False) as counter:
        token_states(model.encoder, batch).sum().backward()
    assert speed.encoder_flops(model, list(batch.lengths)) == counter.get_total_flops()


def test_each_ratio_sets_the_right_timing_against_the_baselines(monkeypatch):
    def timed(function, settings, batches, rounds=None):
        if function is speed._time_baseline:
            return {"train": 2, "predict": 5, "memory": 8}
        train, predict = (
            (30, 90) if settings.precision == "bf16" else (4, 15) if settings.row_text == "full" else (12, 35)
        )
        return {"train": train, "predict": predict, "memory": 2, "tokens": 1, "flops": 3, "matmul": 5, "hardware": {}}

    monkeypatch.setattr(speed, "in_fresh_process", timed)
    monkeypatch.setattr(speed, "best_precision", lambda device: "bf16")
    figures = speed.measure_speed(load_settings("smoke", batch_size=2))
    wanted = {
        "train_speedup": 6,
        "predict_speedup": 7,
        "best_train_speedup": 15,
        "exact_train_speedup": 2,
        "exact_predict_speedup": 3,
        "memory_ratio": 0.25,
        "matmul_share": 0.6,
        "our_train_examples_per_second": 12,
        "baseline_predict_examples_per_second": 5,
    }
    assert {key: figures[key] for key in wanted} == wanted


def test_a_rate_is_the_examples_over_the_seconds_that_they_took(monkeypatch):
    def half_a_second(work, device, rounds=1):
        work()
        return 0.5

    monkeypatch.setattr(speed, "in_fresh_process", lambda function, *arguments: function(*arguments))
    monkeypatch.setattr(speed, "_seconds", half_a_second)
    monkeypatch.setattr(speed, "matmul_rate", lambda device: 1e9)
    figures = speed.measure_speed(load_settings("smoke", batch_size=2))
    rates = [value for key, value in figures.items() if key.endswith("examples_per_second")]
    assert rates == [12] * 4  # Three batches of two.
    assert figures["tokens_per_example"] < figures["exact_tokens_per_example"]


@pytest.mark.parametrize("stage", scaling.STAGES)
def test_scaling_does_ten_times_the_work(monkeypatch, stage):
    monkeypatch.setattr(scaling, "in_fresh_process", lambda function, *arguments: function(*arguments))
    monkeypatch.setattr(scaling, "ROWS", 800)
    figures = scaling.measure_scaling(load_settings("smoke"), stage)
    assert figures["items_10x"] == 10 * figures["items_1x"] > 0
