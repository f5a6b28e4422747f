"""The benchmark's sums and plumbing. Speed itself is never asserted."""

import pytest
from helpers.models import tiny
from torch.utils.flop_counter import FlopCounterMode

from nrpd_extras.bench import asking
from nrpd_utils.bench import scaling, speed
from nrpd_utils.model.encoder import token_states
from nrpd_utils.model.encoding import collate
from nrpd_utils.study.settings import load_settings

STAGES = {"asking": asking.asking, **scaling.STAGES}


def test_useful_flops_are_what_torch_counts(generated):
    model = tiny().train()  # With attention dropout on, attention is plain products, which torch can count.
    batch = collate(model.encode(generated[:3]), model.pad_id)
    with FlopCounterMode(display=False) as counter:
        token_states(model.encoder, batch).sum().backward()
    assert speed.encoder_flops(model, list(batch.lengths)) == counter.get_total_flops()


def test_both_sides_are_timed_on_the_same_batches_and_each_under_its_own_settings(monkeypatch):
    timed = []
    given = []

    def noted(function, settings, batches, rounds=None):
        timed.append((function, settings.precision, settings.row_text, settings.freeze_embeddings))
        given.append(batches)
        return dict.fromkeys(("train", "predict", "memory", "tokens", "flops", "matmul", "hardware"), 1)

    monkeypatch.setattr(speed, "in_fresh_process", noted)
    monkeypatch.setattr(speed, "best_precision", lambda device: "bf16")
    speed.measure_speed(load_settings("smoke", batch_size=2, precision="bf16"))
    assert timed == [
        (speed._time_baseline, "fp32", "compact", True),  # It applies EXACT to its own model.
        (speed.time_ours, "fp32", "compact", True),
        (speed.time_ours, "fp32", "full", False),
        (speed.time_ours, "bf16", "compact", True),
    ]
    assert all(batches == given[0] for batches in given)
    assert len({example.id for batch in given[0] for example in batch}) == 6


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


@pytest.mark.parametrize("stage", STAGES)
def test_scaling_does_ten_times_the_work(monkeypatch, stage):
    monkeypatch.setattr(scaling, "in_fresh_process", lambda function, *arguments: function(*arguments))
    monkeypatch.setattr(asking, "ROWS", 800)
    figures = scaling.measure_scaling(load_settings("smoke"), stage, STAGES)
    assert figures["items_10x"] == 10 * figures["items_1x"] > 0
