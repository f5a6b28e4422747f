import copy
import json
from dataclasses import replace

import pytest
import torch
from conftest import MINILM
from helpers.models import BERT_SIZES, ENCODERS, FINQANET, tiny
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoConfig

import nrpd_utils as nrpd
from nrpd_utils.bench.baseline import run_baseline
from nrpd_utils.core.errors import MissingInputError, SettingsError, StorageError
from nrpd_utils.model import encoder as encoders
from nrpd_utils.model.encoder import CheapDropout, blank_encoder, load_tokenizer, set_dropout
from nrpd_utils.model.encoding import collate, separator, training_batch
from nrpd_utils.model.generator import ProgramGenerator
from nrpd_utils.model.options import RESERVED
from nrpd_utils.paper.context import model_input
from nrpd_utils.study.showcase import SHOWCASE


@pytest.mark.parametrize("style", ["full", "compact"])
@pytest.mark.parametrize("kind", ["bert", "roberta", "t5"])
def test_each_option_is_at_its_own_first_token_and_the_targets_spell_the_program(generated, kind, style):
    model, examples = tiny(kind, row_text=style), generated[:40]
    for example, encoded in zip(examples, model.encode(examples), strict=True):
        text = model_input(example, separator(model.tokenizer), True, style).text
        tokens = model.tokenizer(text, truncation=True, max_length=512)
        assert [tokens.char_to_token(pointer.start) for pointer in encoded.pointers] == list(encoded.positions)
        assert all(text.startswith(pointer.operand, pointer.start) for pointer in encoded.pointers)
        assert encoded.targets or len(encoded.ids) == 512
        if encoded.targets:
            assert encoded.program([right[-1] for right in encoded.targets]) == example.program


def test_every_place_of_a_repeated_number_is_right_but_not_the_description():
    table = nrpd.Table.from_rows([["", "a", "b"], ["tier 5", "5", "5"]])
    example = nrpd.Example("id", "?", table, nrpd.Program.parse("add(5, const_5)"), 10, "tier 5 + 5", (1,))
    (encoded,) = tiny(row_text="compact").encode([example])
    assert len(encoded.targets[1]) == 3  # The row's name and its two cells
    assert encoded.targets[2] == (RESERVED.index("const_5"),)


def test_an_operand_past_the_last_token_is_not_offered():
    (encoded,) = tiny(max_tokens=40).encode(SHOWCASE[:1])
    assert len(encoded.ids) == 40
    assert "240" not in [pointer.operand for pointer in encoded.pointers]
    assert encoded.targets is None


@pytest.mark.parametrize(
    ("kind", "config"),
    [*((kind, {}) for kind in ENCODERS), ("bert", {"scaled_attention": True}), ("roberta", FINQANET)],
)
def test_losses_gradients_and_predictions_are_those_of_the_slow_baseline(generated, kind, config):
    ours = tiny(kind, row_text="compact", scaled_scores=True, **config).double()
    slow = copy.deepcopy(ours)
    examples = ours.encode(generated[:3] + generated[-5:])
    batch = training_batch(examples, ours.pad_id)
    assert len(set(batch.steps)) > 2
    fast_loss, (slow_loss, _) = ours(batch), run_baseline(slow, batch, training=True)
    torch.testing.assert_close(fast_loss, slow_loss)
    (fast_loss + slow_loss).backward()
    for (name, a), b in zip(ours.named_parameters(), slow.parameters(), strict=True):
        torch.testing.assert_close(a.grad, b.grad, atol=1e-6, rtol=1e-5, msg=name)
    with torch.no_grad():
        _, written = run_baseline(slow, batch, training=False)
    assert ours.generate(batch) == written[:, :29].tolist()


def test_the_accelerators_attention_gives_the_cpus_result(generated, monkeypatch):
    model = tiny()
    batch = collate(model.encode(generated[:5]), model.pad_id)
    expected = model.memory(batch)
    monkeypatch.setattr(encoders, "attend_each", encoders.attend_padded)
    torch.testing.assert_close(model.memory(batch), expected)


def test_bf16_on_a_cpu_runs_on_whole_blocks_of_tokens_and_the_filling_changes_nothing(generated, monkeypatch):
    model, rows = tiny(), []
    batch = model.batch(model.encode(generated[:5]))
    for layer in (model.encoder.encoder.layer[-1].output, model.project):
        layer.register_forward_hook(lambda _, given, __: rows.append(len(given[0])))

    def states_and_gradient(block):
        monkeypatch.setattr(encoders, "BLOCK", block)
        memory = model.memory(batch, torch.bfloat16)
        return memory, *torch.autograd.grad(memory.square().sum(), model.encoder.embeddings.LayerNorm.weight)

    real = sum(batch.lengths)
    torch.testing.assert_close(states_and_gradient(real - 7), states_and_gradient(1), atol=0.02, rtol=0.02)
    assert rows == [2 * (real - 7)] * 2 + [real] * 2


@settings(max_examples=25)
@given(seed=st.integers(0, 10**6), spread=st.sampled_from([0.1, 1, 100, float("nan")]))
def test_whatever_the_decoder_emits_parses(generated, seed, spread):
    model = tiny(row_text="compact")
    torch.manual_seed(seed)
    for parameter in model.decoder.parameters():
        parameter.data = spread * torch.randn_like(parameter)
    nothing_to_point_at = nrpd.Example("bare", "why?", nrpd.Table.from_rows([[""]]))
    for program in nrpd.predict(model, [*generated[seed % 390 :][:6], nothing_to_point_at]):
        assert nrpd.Program.parse(str(program)) == program


def test_predictions_need_no_labels_and_do_not_depend_on_the_batch(generated):
    model, examples = tiny(), generated[:20]
    bare = [replace(e, program=None, answer=None, operand_rows=()) for e in examples]
    assert nrpd.predict(model, examples) == [nrpd.predict(model, [example])[0] for example in bare]


@pytest.mark.parametrize("kind", ENCODERS)
def test_a_saved_generator_loads_the_same(generated, tmp_path, kind):
    model = tiny(kind, row_text="compact", descriptions=False)
    model.save_pretrained(tmp_path)
    loaded = ProgramGenerator.from_pretrained(tmp_path)
    assert loaded.config == model.config
    batches = [training_batch(m.encode(generated[:4]), m.pad_id) for m in (model, loaded)]
    assert model(batches[0]) == loaded(batches[1])
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".safetensors"}


def test_a_missing_damaged_or_newer_checkpoint_is_refused(tmp_path):
    with pytest.raises(MissingInputError, match=r"model\.safetensors.*06_pretrain"):
        ProgramGenerator.from_pretrained(tmp_path)
    tiny().save_pretrained(tmp_path)
    weights, config = tmp_path / "model.safetensors", tmp_path / "config.json"
    weights.write_bytes(weights.read_bytes()[:-4] + b"oops")
    with pytest.raises(StorageError, match="damaged"):
        ProgramGenerator.from_pretrained(tmp_path)
    config.write_text(json.dumps(json.loads(config.read_text()) | {"nrpd_format": 99}))
    with pytest.raises(StorageError, match="Upgrade"):
        ProgramGenerator.from_pretrained(tmp_path)


def test_an_encoder_that_is_not_there_is_named(tmp_path):
    with pytest.raises(SettingsError, match=r"Cannot load the encoder .*nowhere"):
        ProgramGenerator.from_encoder(str(tmp_path / "nowhere"))
    with pytest.raises(SettingsError, match="has 6"):
        ProgramGenerator.from_encoder(MINILM, layers=7)


def test_cheap_dropout_drops_at_its_rate_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = CheapDropout(0.1)(torch.ones(999, 1001))
    assert (dropped == 0).float().mean() == pytest.approx(0.1, abs=0.002)
    assert dropped.mean() == pytest.approx(1, abs=0.002)
    assert CheapDropout(0.1).eval()(dropped) is dropped


@pytest.mark.parametrize("kind", ENCODERS)
def test_dropout_rates_reach_every_kind_of_encoder(generated, kind):
    model = tiny(kind).train()
    batch = training_batch(model.encode(generated[:2]), model.pad_id)
    set_dropout(model, hidden=0.0, attention=None)
    assert model(batch) != model(batch)
    set_dropout(model, hidden=None, attention=0.0)
    assert model(batch) == model(batch)


@pytest.mark.parametrize(
    ("kind", "on_weights"),
    [
        ("bert", "attention.self.dropout"),
        ("mpnet", "attention.attn.dropout"),
        ("albert", "attention.attention_dropout"),
        ("deberta", "attention.self.dropout"),
    ],
)
def test_attention_dropout_is_that_on_attention_weights_alone(kind, on_weights):
    encoder = blank_encoder(AutoConfig.for_model(kind, vocab_size=9, **BERT_SIZES))
    set_dropout(encoder, 0.3, 0.6)
    rates = {name: module.p for name, module in encoder.named_modules() if isinstance(module, CheapDropout)}
    assert rates == {name: 0.6 if name.endswith(on_weights) else 0.3 for name in rates}
    assert set(rates.values()) == {0.3, 0.6}


@pytest.mark.parametrize("kind", ["deberta", "deberta-v2", "mpnet", "albert"])
@pytest.mark.parametrize("precision", [torch.bfloat16, torch.float16])
def test_other_encoders_run_in_half_precision(generated, kind, precision):
    tokenizer = load_tokenizer(MINILM)
    model = ProgramGenerator(
        blank_encoder(AutoConfig.for_model(kind, vocab_size=len(tokenizer), **BERT_SIZES)), tokenizer
    )
    batch = training_batch(model.eval().encode(generated[:2]), model.pad_id)
    assert model(batch, precision).item() == pytest.approx(model(batch).item(), rel=0.02)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("name", ["tokenizer.json", "tokenizer_config.json"])
def test_a_tokenizer_file_that_is_cut_or_missing_is_named(tmp_path, version, name):
    tiny().save_pretrained(tmp_path)
    if version == 1:
        config = json.loads((tmp_path / "config.json").read_text())
        del config["files"]
        (tmp_path / "config.json").write_text(json.dumps(config | {"nrpd_format": 1}))
    for damage in (lambda path: path.write_bytes(path.read_bytes()[:40]), lambda path: path.unlink()):
        damage(tmp_path / name)
        with pytest.raises(nrpd.NrpdError, match=name) as refusal:
            ProgramGenerator.from_pretrained(tmp_path)
        assert "network" not in str(refusal.value)


def test_packed_weights_are_small_close_and_tied_to_their_base(tmp_path):
    (base := tiny()).encoder.save_pretrained(tmp_path / "base")
    base.tokenizer.save_pretrained(tmp_path / "base")
    model = ProgramGenerator.from_encoder(str(tmp_path / "base"))
    nrpd.train(model, SHOWCASE, nrpd.Recipe(epochs=3, encoder_lr=1e-2, freeze_embeddings=True))
    model.save_pretrained(tmp_path / "packed", base=str(tmp_path / "base"))
    trained = sum(p.numel() for p in model.parameters() if p.requires_grad)
    assert (tmp_path / "packed" / "model.safetensors").stat().st_size < 2 * trained
    loaded = ProgramGenerator.from_pretrained(tmp_path / "packed")
    # Three steps move an encoder's weight by 0.03 at most, of which half an 8-bit step is 0.00012.
    torch.testing.assert_close(loaded.encoder.state_dict(), model.encoder.state_dict(), rtol=0, atol=1.3e-4)
    torch.testing.assert_close(loaded.state_dict(), model.state_dict(), rtol=0, atol=0.02)
    loaded.encoder.save_pretrained(tmp_path / "base")
    with pytest.raises(StorageError, match="no longer those"):
        ProgramGenerator.from_pretrained(tmp_path / "packed")
    with pytest.raises(StorageError, match="not made from it"):
        model.save_pretrained(tmp_path / "other", base=MINILM)
