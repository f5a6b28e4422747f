"""The benchmark's sums and plumbing. Speed itself is never asserted."""

import pytest
from test_model import tiny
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


def test_the_ratios_are_of_the_figures_beside_them(monkeypatch):
    monkeypatch.setattr(speed, "in_fresh_process", lambda function, *arguments: function(*arguments))
    figures = speed.measure_speed(load_settings("smoke", batch_size=2))
    for what in ("train", "predict"):
        ours, baseline = (figures[f"{who}_{what}_examples_per_second"] for who in ("our", "baseline"))
        assert figures[f"{what}_speedup"] == pytest.approx(ours / baseline)
    assert figures["memory_ratio"] == pytest.approx(figures["our_memory_gib"] / figures["baseline_memory_gib"])
    assert figures["tokens_per_example"] < figures["exact_tokens_per_example"]


@pytest.mark.parametrize("stage", scaling.STAGES)
def test_scaling_does_ten_times_the_work(monkeypatch, stage):
    monkeypatch.setattr(scaling, "in_fresh_process", lambda function, *arguments: function(*arguments))
    monkeypatch.setattr(scaling, "ROWS", 800)
    figures = scaling.measure_scaling(load_settings("smoke"), stage)
    assert figures["items_10x"] == 10 * figures["items_1x"] > 0
