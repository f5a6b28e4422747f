"""The settings that make the generator compute as FinQANet's code does, and the encoders that it can stand on."""

import json
from dataclasses import replace

import pytest
import torch
from conftest import MINILM
from helpers.models import BERT_SIZES, FINQANET, tiny
from transformers import AutoConfig

import nrpd_utils as nrpd
from nrpd_utils.core.errors import SettingsError
from nrpd_utils.model import encoder as encoders
from nrpd_utils.model.encoder import REVISIONS, blank_encoder, hub_revision, load_tokenizer
from nrpd_utils.model.options import RESERVED
from nrpd_utils.model.packing import weights_digest
from nrpd_utils.model.storing import model_folder, shipped_models
from nrpd_utils.paper.context import model_input
from nrpd_utils.study import SHOWCASE, Run, new_generator, runner
from nrpd_utils.study.runner import carry_out


def gold_tokens(model, example):
    (encoded,) = model.encode([example])
    pointed_at = [right[0] - len(RESERVED) for right in encoded.targets if right[0] >= len(RESERVED)]
    return [model.tokenizer.decode([encoded.ids[encoded.positions[at]]]).strip() for at in pointed_at]


@pytest.mark.parametrize("kind", ["bert", "roberta"])
def test_finqanet_points_before_a_number_and_at_a_row(kind):
    assert gold_tokens(tiny(kind), SHOWCASE[0]) == ["240", "192", "192"]
    assert gold_tokens(tiny(kind, pointer="before"), SHOWCASE[0]) == ["is", "is", "is"]
    summed = replace(SHOWCASE[0], program=nrpd.Program.parse("table_sum(rent, none)"))
    assert gold_tokens(tiny(kind, pointer="before"), summed) == ["rent"]


def test_word_by_word_changes_nothing_for_wordpiece_and_drops_bpes_spaces(generated):
    for limit in (40, 512):
        assert tiny(word_by_word=True, max_tokens=limit).encode(generated) == tiny(max_tokens=limit).encode(generated)
    model = tiny("roberta", word_by_word=True)
    words = model_input(SHOWCASE[0], "</s>").text.split()
    tokens = model.tokenizer.convert_ids_to_tokens(list(model.encode(SHOWCASE[:1])[0].ids))
    assert tokens == ["<s>", *(piece for word in words for piece in model.tokenizer.tokenize(word)), "</s>"]
    assert gold_tokens(model, SHOWCASE[0]) == ["240", "192", "192"]


def test_with_first_occurrence_only_that_one_is_right():
    table = nrpd.Table.from_rows([["", "a", "b"], ["rent", "7", "7"]])
    example = nrpd.Example("id", "?", table, nrpd.Program.parse("add(7, const_5)"), 12, "rent + 5", (1,))
    every, first = (tiny(first_occurrence=only).encode([example])[0].targets[1] for only in (False, True))
    assert (len(every), first) == (2, every[:1])


@pytest.mark.parametrize("change", [{"latest_result_only": True}, {"grammar_in_training": False}])
def test_the_decoders_settings_change_the_loss(change):
    program = nrpd.Program.parse("add(240, 192), add(264, 192), divide(#0, #1)")
    examples = [replace(SHOWCASE[0], program=program)]
    usual, changed = (model(model.batch(model.encode(examples))) for model in (tiny(), tiny(**change)))
    assert usual.item() != pytest.approx(changed.item(), rel=1e-3)


def test_scaled_attention_divides_the_logits_by_the_root_of_the_width():
    def first_logits(model):
        batch = model.batch(model.encode(SHOWCASE[:1]))
        logits = model.decoder.attention(model.memory(batch), batch)[0, 0].log()
        return logits - logits.mean(-1, keepdim=True)

    torch.testing.assert_close(first_logits(tiny()), 4 * first_logits(tiny(scaled_attention=True)))


def test_the_paper_profile_is_finqanet_as_it_is_and_a_saved_model_remembers(tmp_path):
    model = new_generator(nrpd.open_study("paper", encoder=MINILM, encoder_layers=1, encoder_width=16).settings)
    assert model.config == tiny(**FINQANET).config
    model.save_pretrained(tmp_path)
    assert nrpd.ProgramGenerator.from_pretrained(tmp_path).decoder.config == model.config


LAYOUTS = {
    "modernbert": {"num_hidden_layers": 4, "pad_token_id": 0},
    "electra": {"embedding_size": 8},
    "albert": {"embedding_size": 8},
    "deberta-v2": {"relative_attention": True, "position_biased_input": False, "pos_att_type": ["p2c", "c2p"]},
}


@pytest.fixture
def folder_of(tmp_path):
    def save(kind):
        tokenizer, folder = load_tokenizer(MINILM), tmp_path / kind
        shape = AutoConfig.for_model(kind, vocab_size=len(tokenizer), **BERT_SIZES | LAYOUTS.get(kind, {}))
        blank_encoder(shape).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return folder

    return save


@pytest.mark.parametrize("model_class", ["ProgramGenerator", "WholePage"])
@pytest.mark.parametrize("kind", LAYOUTS)
def test_other_encoders_are_cut_trained_saved_and_loaded(folder_of, tmp_path, kind, model_class):
    base, model_class = str(folder_of(kind)), getattr(nrpd, model_class)
    model = model_class.from_encoder(base, layers=2)
    nrpd.train(model, SHOWCASE, nrpd.Recipe(freeze_embeddings=True))
    model.save_pretrained(tmp_path / "full")
    model.save_pretrained(tmp_path / "packed", base=base)
    losses = [
        each(each.batch(each.encode(SHOWCASE))).item()
        for each in (model, *(model_class.from_pretrained(tmp_path / name) for name in ("full", "packed")))
    ]
    assert losses == pytest.approx([losses[0]] * 3, rel=0.02)


def test_a_tokenizer_that_is_only_a_sentencepiece_file_loads(tmp_path):
    """As DeBERTa-v3's is."""
    import sentencepiece

    lines = [f"the rent of {year} is {year % 97} dollars more than wages" for year in range(1900, 2100)]
    with (tmp_path / "spm.model").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines), model_writer=file, vocab_size=60, hard_vocab_limit=False, minloglevel=2
        )
    AutoConfig.for_model("deberta-v2").save_pretrained(tmp_path)
    tokenizer = load_tokenizer(str(tmp_path))
    assert tokenizer.decode(tokenizer("the rent").input_ids, skip_special_tokens=True) == "the rent"


def test_an_encoder_that_cannot_be_loaded_gets_the_remedy_for_its_fault(folder_of):
    folder = folder_of("bert")
    weights = folder / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-100])
    with pytest.raises(SettingsError, match="weights are damaged"):
        nrpd.ProgramGenerator.from_encoder(str(folder))
    weights.rename(folder / "pytorch_model.bin")
    with pytest.raises(SettingsError, match="Save them as safetensors") as refusal:
        nrpd.ProgramGenerator.from_encoder(str(folder))
    assert "network" not in str(refusal.value)


def test_a_folder_with_no_model_does_not_hide_the_shipped_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("nrpd", "pretrained"):
        (tmp_path / name).mkdir()
    assert model_folder("nrpd") == shipped_models()["nrpd"]
    assert nrpd.open_study("laptop", pretrain_weights="pretrained").settings.pretrain_weights == "pretrained"
    tiny().save_pretrained(tmp_path / "nrpd")
    assert model_folder("nrpd").resolve() == tmp_path / "nrpd"


def test_the_digest_is_of_values_and_not_of_names():
    a, b = torch.ones(3), torch.zeros(2)
    assert weights_digest({"a": a, "b": b}) == weights_digest({"z": a, "y": b}) != weights_digest({"a": a, "b": b + 1})


def test_shipped_models_load_their_own_commit_of_the_encoder(monkeypatch):
    for folder in shipped_models().values():
        base = json.loads((folder / "config.json").read_text())["base"]
        assert base["revision"] == REVISIONS[base["name"]] == hub_revision(base["name"])
    monkeypatch.setitem(encoders.REVISIONS, MINILM, "no-such-commit")
    assert nrpd.predict(nrpd.ProgramGenerator.from_pretrained("nrpd"), SHOWCASE[:1]) == [SHOWCASE[0].program]


def test_a_run_records_its_encoders_commit_and_a_study_does_not_mix_two(with_data, monkeypatch):
    first, second = (Run(method, "finance", "10%") for method in ("baseline", "nrpd_no_ssl"))
    assert carry_out(with_data(), first).record["encoder_revision"] == REVISIONS[MINILM]
    monkeypatch.setattr(runner, "hub_revision", lambda *_: "later")
    with pytest.raises(SettingsError, match=f"now at commit later, and {first.name} was made with {REVISIONS[MINILM]}"):
        carry_out(with_data(), second)
