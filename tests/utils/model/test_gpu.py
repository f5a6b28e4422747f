"""What only a CUDA device can show. Skipped where there is none."""

import copy
from dataclasses import replace

import pytest
import torch
from helpers.models import ENCODERS, RECIPE, tiny

import nrpd_utils as nrpd
from nrpd_utils.bench.large import large_generator
from nrpd_utils.model.checkpoints import Checkpoints
from nrpd_utils.model.encoding import training_batch
from nrpd_utils.model.hardware import Hardware, choose_hardware
from nrpd_utils.model.recipe import Recipe
from nrpd_utils.model.training import make_optimizer, train_step

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
PRECISIONS = ("fp32", "bf16", "fp16")


@pytest.mark.parametrize("kind", ENCODERS)
def test_losses_gradients_and_predictions_are_the_cpus(generated, kind):
    model, examples = tiny(kind, row_text="compact", scaled_scores=True).double(), generated[:3] + generated[-5:]
    found = []
    for device in ("cpu", "cuda"):
        twin = copy.deepcopy(model).to(device)
        loss = twin(training_batch(twin.encode(examples), twin.pad_id).to(torch.device(device)))
        loss.backward()
        gradients = [p.grad.cpu() for p in twin.parameters() if p.grad is not None]
        found.append((loss.cpu(), gradients, nrpd.predict(twin, examples, choose_hardware(device, "fp32"))))
    torch.testing.assert_close(found[0][:2], found[1][:2], rtol=1e-4, atol=1e-4)
    assert found[0][2] == found[1][2]


@pytest.mark.parametrize("precision", PRECISIONS)
def test_it_learns_whole_programs_and_its_weights_answer_on_a_cpu(generated, tmp_path, precision):
    model, examples, gpu = tiny(row_text="compact"), generated[:6], choose_hardware("cuda", precision)
    recipe = Recipe(epochs=200, encoder_lr=5e-3, decoder_lr=2e-2, warmup=0.1, clip=1, dropout=0, attention_dropout=0)
    nrpd.train(model, examples, recipe, hardware=gpu)
    assert nrpd.evaluate(model, examples, gpu).program_accuracy == 100
    model.save_pretrained(tmp_path)
    loaded = nrpd.ProgramGenerator.from_pretrained(tmp_path)
    assert nrpd.evaluate(loaded, examples, choose_hardware("cpu", "fp32")).program_accuracy == 100


@pytest.mark.parametrize("precision", PRECISIONS)
def test_a_training_step_does_not_wait_for_the_device(generated, precision):
    model, recipe, gpu = tiny(), Recipe(clip=1, tokens_per_pass=300), choose_hardware("cuda", precision)
    step = (model.train(), make_optimizer(model, recipe, gpu), model.encode(generated[:6]), recipe, gpu)
    train_step(*step)
    torch.cuda.set_sync_debug_mode("error")
    try:
        loss = train_step(*step)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert loss.isfinite()


@pytest.mark.parametrize(
    ("first", "then"),
    [
        *((("cuda", p), ("cuda", p)) for p in PRECISIONS),
        (("cuda", "fp16"), ("cpu", "fp32")),
        (("cpu", "fp32"), ("cuda", "fp16")),
    ],
)
def test_a_run_goes_on_from_its_checkpoint_even_on_another_device(generated, tmp_path, first, then):
    """As when Colab takes its GPU back. A GPU's sums vary in their order, so the losses are close, not equal."""
    recipe = replace(RECIPE, epochs=6, dropout=0, attention_dropout=0)

    def run(hardware):
        return nrpd.train(
            tiny(), generated[:12], recipe, hardware=choose_hardware(*hardware), checkpoints=Checkpoints(tmp_path, 0)
        )

    whole, resumed = run(first), run(then)
    assert resumed.resumed_at == [whole.step - 1]
    assert resumed.losses[-1][1] == pytest.approx(whole.losses[-1][1], rel=0.02)


def test_the_papers_encoder_trains_and_predicts_at_full_length_in_a_t4s_memory(generated, monkeypatch):
    t4, gpu = int(14.5 * 2**30), choose_hardware("cuda", "fp16")
    if gpu.gpu_memory < t4:
        pytest.skip("this device is smaller than a T4")
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction((t4 - 2**30) / gpu.gpu_memory)  # One GiB is left for CUDA itself.
    monkeypatch.setattr(Hardware, "gpu_memory", t4)
    long = [replace(e, prose=("and so on " * 200,), prose_after=1) for e in generated[:96]]
    try:
        model = large_generator(nrpd.open_study("paper", device="cuda").settings)
        model.config = replace(model.config, row_text="compact")
        assert {len(encoded.ids) for encoded in model.encode(long)} == {512}
        history = nrpd.train(model, long, Recipe(patience=1, check_every=48), dev=long, hardware=gpu)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert (history.examples, len(history.dev)) == (96, 2)


def test_choosing_other_hardware_leaves_the_first_as_it_was(generated):
    cpu, gpu = choose_hardware("cpu", "fp32"), choose_hardware("cuda", "fp16")
    for hardware, device in ((cpu, "cpu"), (gpu, "cuda"), (cpu, "cpu")):
        nrpd.train(model := tiny(), generated[:8], RECIPE, hardware=hardware)
        assert {p.device.type for p in model.parameters()} == {device}


def test_the_whole_page_model_loses_and_predicts_as_on_the_cpu(generated):
    parts = tiny()
    model, examples, found = nrpd.WholePage(parts.encoder, parts.tokenizer), generated[:8], []
    for device in ("cpu", "cuda"):
        programs = nrpd.predict(model, examples, choose_hardware(device, "fp32"))
        batch = model.batch([page for page in model.encode(examples) if page.targets]).to(torch.device(device))
        found.append((programs, model(batch).item()))
    assert {p.device.type for p in model.retriever.parameters()} == {"cpu"}
    assert found[1] == (found[0][0], pytest.approx(found[0][1], rel=1e-3))
