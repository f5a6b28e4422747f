import copy
import gc
import weakref
from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch
from conftest import MINILM
from helpers.models import RECIPE, tiny
from safetensors.torch import save_file
from transformers import AutoConfig

import nrpd_utils as nrpd
from nrpd_utils.core.errors import SettingsError, TrainingError
from nrpd_utils.model import encoder as encoders
from nrpd_utils.model import training
from nrpd_utils.model.checkpoints import Checkpoints
from nrpd_utils.model.config import GeneratorConfig
from nrpd_utils.model.encoding import Encoded, collate
from nrpd_utils.model.hardware import Hardware, best_precision, choose_device, choose_hardware
from nrpd_utils.model.memory import tokens_per_pass
from nrpd_utils.model.recipe import Recipe, check_steps, has_converged, rate_factor, schedule
from nrpd_utils.model.training import make_optimizer, passes, train_step
from nrpd_utils.paper.generation.generate import generate


def same_weights(one, other):
    return all(torch.equal(a, b) for a, b in zip(one.parameters(), other.parameters(), strict=True))


def test_the_real_entry_point_learns_to_follow_descriptions(statements):
    """On questions that it has not seen, and whose wording does not tell the operation."""
    examples = [e for e in generate(statements, "descjargon", 3000, 0) if len(e.program.steps) == 1 and len(e.rows) < 4]
    seen, unseen = examples[:-100], examples[-100:]
    config = GeneratorConfig(row_text="compact", scaled_scores=True, max_tokens=160)
    model = nrpd.ProgramGenerator.from_encoder(MINILM, config, layers=1, width=32)

    def operations_right():
        return sum(
            p.steps[0].op == e.program.steps[0].op for p, e in zip(nrpd.predict(model, unseen), unseen, strict=True)
        )

    before = operations_right()
    history = nrpd.train(
        model,
        seen,
        Recipe(epochs=3, encoder_lr=3e-3, decoder_lr=5e-3, warmup=0.1, clip=1, dropout=0, attention_dropout=0),
    )
    assert before < 50 < 85 <= operations_right()
    assert history.losses[-1][1] < 0.6 * history.losses[0][1]


def test_it_learns_whole_programs(generated):
    model, examples = tiny(row_text="compact"), generated[:6]
    assert nrpd.evaluate(model, examples).program_accuracy == 0
    nrpd.train(model, examples, Recipe(epochs=150, encoder_lr=5e-3, decoder_lr=2e-2, warmup=0.1, clip=1, dropout=0))
    assert nrpd.evaluate(model, examples).program_accuracy == 100


def test_an_unreachable_operand_is_skipped_in_training_and_wrong_in_testing(generated):
    model, hidden = tiny(), replace(generated[0], rows=())
    history = nrpd.train(model, [hidden, *generated[1:4]], RECIPE)
    assert (history.examples, history.skipped) == (6, 2)
    assert nrpd.evaluate(model, [hidden]).verdicts == [(False, False)]
    with pytest.raises(TrainingError, match="No training example"):
        nrpd.train(model, [hidden], RECIPE)


def test_a_loss_that_is_not_finite_stops_the_run_before_a_checkpoint_is_written(generated, tmp_path):
    model = tiny()
    model.decoder.W.bias.data[0] = float("nan")
    with pytest.raises(TrainingError, match=r"loss is nan.*encoder_lr"):
        nrpd.train(model, generated[:8], RECIPE, checkpoints=Checkpoints(tmp_path / "c", seconds=0))
    assert not (tmp_path / "c").exists()


def test_the_weights_that_did_best_on_dev_are_kept(generated, monkeypatch):
    seen, scores = [], iter([10, 30, 20])

    def evaluate(model, *_):
        seen.append(copy.deepcopy(model))
        return SimpleNamespace(program_accuracy=next(scores))

    monkeypatch.setattr(training, "evaluate", evaluate)
    nrpd.train(model := tiny(), generated[:12], replace(RECIPE, dev_checks=3), dev=generated[:1])
    assert [same_weights(model, earlier) for earlier in seen] == [False, True, False]


def test_splitting_a_batch_gives_the_same_gradient(generated):
    gradients = []
    for limit in (10_000, 200):
        model, hardware, recipe = tiny().double(), choose_hardware("cpu", "fp32"), Recipe(tokens_per_pass=limit)
        examples = model.encode(generated[:6])
        train_step(model, SimpleNamespace(step=lambda: None, zero_grad=lambda: None), examples, recipe, hardware)
        gradients.append([p.grad for p in model.parameters()])
    assert len(list(passes(examples, 200))) > 2
    torch.testing.assert_close(*gradients)


def test_frozen_embeddings_stay_as_they_are(generated):
    for freeze in (True, False):
        nrpd.train(model := tiny(), generated[:4], replace(RECIPE, freeze_embeddings=freeze))
        assert same_weights(model.encoder.get_input_embeddings(), tiny().encoder.get_input_embeddings()) == freeze


def test_the_schedule():
    steps = schedule(Recipe(epochs=3, max_examples=25, batch_size=4), 10)
    epochs = [[i for epoch, chosen in steps if epoch == k for i in chosen] for k in range(3)]
    assert sorted(epochs[0]) == sorted(epochs[1]) == list(range(10))
    assert epochs[0] != epochs[1]
    assert len(epochs[2]) == 5
    assert [rate_factor(step, 6, 1 / 3) for step in range(6)] == [0.5, 1, 1, 0.75, 0.5, 0.25]


@pytest.mark.parametrize("kind", ["bert", "roberta"])
def test_a_training_step_never_reads_a_value_back_from_the_device(generated, kind):
    """Tensors on the meta device have no values, so anything that would make a GPU wait raises."""
    model, recipe = tiny(kind), Recipe(clip=1, tokens_per_pass=300)
    examples = model.encode(generated[:6])
    hardware = Hardware(torch.device("meta"), "fp32")
    loss = train_step(model.train(), make_optimizer(model, recipe, hardware), examples, recipe, hardware)
    assert loss.is_meta


def test_bf16_follows_fp32_closely(generated):
    losses = [
        nrpd.train(
            tiny(), generated[:8], replace(RECIPE, dropout=0, attention_dropout=0), hardware=choose_hardware("cpu", p)
        ).losses[-1][1]
        for p in ("fp32", "bf16")
    ]
    assert losses[0] == pytest.approx(losses[1], rel=0.03)


def test_attention_on_a_cpu_stays_in_fp32_under_bf16(generated, monkeypatch):
    attend, seen = torch.nn.functional.scaled_dot_product_attention, set()

    def watched(*arguments, **options):
        output = attend(*arguments, **options)
        seen.add(output.dtype)
        return output

    monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", watched)
    nrpd.train(tiny(), generated[:4], RECIPE, hardware=choose_hardware("cpu", "bf16"))
    assert seen == {torch.float32}


def test_the_loss_scaler_is_used_saved_and_restored(generated, tmp_path):
    """fp16's path, with a CPU's scaler in place of a GPU's."""

    def run():
        hardware = choose_hardware("cpu", "fp32")
        vars(hardware)["scaler"] = torch.amp.GradScaler("cpu", init_scale=4.0, growth_interval=1)
        nrpd.train(model := tiny(), generated[:8], RECIPE, hardware=hardware, checkpoints=Checkpoints(tmp_path, 0))
        return model, hardware.scaler.get_scale()

    (whole, scale), (resumed, resumed_scale) = run(), run()
    assert scale == resumed_scale == 4 * 2**4
    assert same_weights(whole, resumed)
    nrpd.train(unscaled := tiny(), generated[:8], RECIPE, hardware=choose_hardware("cpu", "fp32"))
    assert same_weights(whole, unscaled)  # Powers of two lose nothing, if they are taken out before clipping.


@pytest.mark.parametrize(("capability", "precision"), [((7, 5), "fp16"), ((8, 0), "bf16"), ((9, 0), "bf16")])
def test_a_t4_gets_fp16(monkeypatch, capability, precision):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
    assert best_precision("cuda") == precision


def test_the_environment_says_what_auto_means(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert (choose_device(), choose_device("cuda")) == ("cpu", "cuda")
    monkeypatch.delenv("NRPD_DEVICE")
    assert choose_device() == "cuda"
    monkeypatch.setenv("NRPD_DEVICE", "gpu")
    with pytest.raises(SettingsError, match=r"'gpu'.*NRPD_DEVICE"):
        choose_device()


def test_hardware_that_is_not_there_is_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(SettingsError, match="no such device"):
        choose_hardware("cuda")
    with pytest.raises(SettingsError, match="needs a CUDA"):
        choose_hardware("cpu", "fp16")


@pytest.mark.parametrize("damage", ["none", "flipped byte", "cut short", "all"])
def test_a_resumed_run_ends_with_the_same_weights(generated, tmp_path, damage):
    def run(checkpoints):
        history = nrpd.train(model := tiny(), generated[:12], RECIPE, generated[:2], checkpoints=checkpoints)
        return model, history

    whole, _ = run(None)
    run(Checkpoints(tmp_path, seconds=0))
    older, newer = sorted(tmp_path.iterdir())
    content = newer.read_bytes()
    if damage != "none":
        newer.write_bytes(content[:-1] + bytes([content[-1] ^ 1]) if damage == "flipped byte" else content[:5000])
    if damage == "all":
        older.write_bytes(b"")
    resumed, history = run(Checkpoints(tmp_path))
    assert history.resumed_at == {"none": [5], "all": []}.get(damage, [4])
    assert same_weights(whole, resumed)


def test_a_slow_mirror_gets_a_checkpoint_only_now_and_then(tmp_path):
    local, drive = tmp_path / "local", tmp_path / "drive"
    checkpoints = Checkpoints(local, 0, drive)
    for step in range(1, 6):
        if step in (2, 4):
            checkpoints.mirrored_at -= 3600
        checkpoints.save(step, {"x": torch.tensor([step])}, {"step": step})
    assert (len(list(local.iterdir())), len(list(drive.iterdir()))) == (2, 1)
    assert checkpoints.latest()[1] == {"step": 5}
    assert Checkpoints(tmp_path / "another machine", 0, drive).latest()[1] == {"step": 4}


def test_a_checkpoint_copies_only_tied_weights_and_keeps_them_all(tmp_path, monkeypatch):
    weight = torch.arange(6.0)
    tensors = {"own": torch.ones(3), "first": weight, "tied": weight, "part": weight[2:]}
    copied = []

    def save_and_watch(given, *arguments):
        copied.extend(name for name in given if given[name].data_ptr() != tensors[name].data_ptr())
        save_file(given, *arguments)

    monkeypatch.setattr("nrpd_utils.model.checkpoints.save_file", save_and_watch)
    checkpoints = Checkpoints(tmp_path)
    checkpoints.save(1, tensors, {})
    assert copied == ["tied", "part"]
    torch.testing.assert_close(checkpoints.latest()[0], tensors, rtol=0, atol=0)


@pytest.mark.parametrize("lengths", [[512] * 16, [40] * 15 + [512], [190] * 16])
def test_roberta_large_at_batch_16_fits_a_t4_by_count(monkeypatch, lengths):
    """Weights, gradients, Adam's two moments and two more copies, plus what a layer keeps, 24 times over.

    The layer is a sixteenth as wide, which keeps a sixteenth as much. Attention runs padded and fused, as on a GPU.
    """
    monkeypatch.setattr(encoders, "attend_each", encoders.attend_padded)
    shape = {"vocab_size": 50265, "max_position_embeddings": 514, "attention_probs_dropout_prob": 0}
    with torch.device("meta"):
        large = AutoConfig.for_model(
            "roberta", hidden_size=1024, intermediate_size=4096, num_hidden_layers=24, num_attention_heads=16, **shape
        )
        model = nrpd.ProgramGenerator(encoders.blank_encoder(large), None)
    state = 24 * sum(p.numel() for p in model.parameters())
    limit = tokens_per_pass(model, SimpleNamespace(gpu_memory=14.5 * 2**30))
    assert tokens_per_pass(model, SimpleNamespace(gpu_memory=40 * 2**30)) >= 16 * 512  # An A100 splits no batch.
    thin = AutoConfig.for_model(
        "roberta", hidden_size=64, intermediate_size=256, num_hidden_layers=1, num_attention_heads=1, **shape
    )
    layer, activations = encoders.blank_encoder(thin).train(), 0
    for group in passes([Encoded((5,) * n, (), ()) for n in lengths], limit):
        kept = {}

        def keep(tensor, kept=kept):
            kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
            return tensor

        with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
            encoders.token_states(layer, collate(group, 1))
        activations = max(activations, 24 * 16 * sum(kept.values()))
    assert 5 < state / 2**30 < (state + activations) / 2**30 < 14.5 - 1  # One is left for CUDA itself.


@pytest.mark.parametrize(
    ("curve", "stops"),
    [
        ([1, 2, 3], False),
        ([5, 4, 5], True),
        ([5, 4, 6], False),
        ([1, 5, 4], False),
        ([0, 0, 0, 0], False),
        ([5], False),
    ],
)
def test_convergence_is_two_checks_with_no_record_after_learning_has_begun(curve, stops):
    assert has_converged(curve, 2) == stops
    assert not has_converged(curve, None)


def test_checks_come_at_the_stated_interval_or_every_half_epoch():
    recipe = Recipe(epochs=3, batch_size=10, patience=2, check_every=100)
    assert check_steps(recipe, 110) == [10, 20, 30, 33]
    assert check_steps(replace(recipe, epochs=1), 1000) == [50, 100]


def scripted(monkeypatch, curve, seen):
    """Make dev accuracy follow a curve, and note the weights that are checked."""

    def evaluate(model, *_):
        seen.append(copy.deepcopy(model))
        return SimpleNamespace(program_accuracy=curve[len(seen) - 1])

    monkeypatch.setattr(training, "evaluate", evaluate)


@pytest.mark.parametrize(
    ("curve", "stopped", "best"), [([10, 30, 20, 25, 99, 99], "patience", 1), ([1, 2, 1, 3, 2, 4], "cap", 5)]
)
def test_a_run_stops_by_patience_or_at_its_cap_and_keeps_its_best(generated, monkeypatch, curve, stopped, best):
    scripted(monkeypatch, curve, seen := [])
    model, recipe = tiny(), replace(RECIPE, epochs=6, patience=2, check_every=8)
    history = nrpd.train(model, generated[:8], recipe, generated[:1])
    checks = 4 if stopped == "patience" else 6
    assert (history.stopped, history.dev) == (stopped, [(8 * (k + 1), curve[k]) for k in range(checks)])
    assert [same_weights(model, checked) for checked in seen] == [k == best for k in range(checks)]
    with pytest.raises(TrainingError, match="needs dev examples"):
        nrpd.train(model, generated[:8], recipe)


def test_a_run_with_patience_resumes_to_the_same_weights(generated, tmp_path):
    recipe, models = replace(RECIPE, epochs=5, patience=9, check_every=8), [tiny(), tiny()]
    histories = [
        nrpd.train(m, generated[:8], recipe, generated[:2], checkpoints=Checkpoints(tmp_path, 0)) for m in models
    ]
    assert histories[1].resumed_at == [9]
    assert same_weights(*models)


@pytest.mark.parametrize("patience", [None, 2])
def test_a_finished_models_weights_are_freed_at_once_even_with_a_loss_scaler(generated, patience):
    hardware = choose_hardware("cpu", "fp32")
    vars(hardware)["scaler"] = torch.amp.GradScaler("cpu")
    nrpd.train(tiny(), generated[:4], RECIPE)  # torch's first optimizer imports modules that keep the caller's frames.
    gc.disable()
    try:
        nrpd.train(model := tiny(), generated[:4], replace(RECIPE, patience=patience), generated[:1], hardware=hardware)
        weights = [weakref.ref(parameter) for parameter in model.parameters()]
        del model
        assert not any(weight() is not None for weight in weights)
    finally:
        gc.enable()
