"""Tiny generators with random weights, and a recipe to train them with."""

import torch
from conftest import MINILM
from transformers import AutoConfig

from nrpd_utils.model.config import GeneratorConfig
from nrpd_utils.model.encoder import blank_encoder, load_tokenizer
from nrpd_utils.model.generator import ProgramGenerator
from nrpd_utils.model.recipe import Recipe

RECIPE = Recipe(epochs=2, batch_size=4, encoder_lr=1e-3, decoder_lr=1e-2, warmup=0.2, clip=1, dev_checks=2)
BERT_SIZES = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
# WordPiece, byte-level BPE and SentencePiece; two encoders that we pack, and two that run their own forward pass.
ENCODERS = {
    "bert": (MINILM, BERT_SIZES),
    "roberta": ("FacebookAI/roberta-base", BERT_SIZES | {"max_position_embeddings": 514}),
    "t5": ("google-t5/t5-small", {"d_model": 16, "d_ff": 32, "d_kv": 8, "num_layers": 1, "num_heads": 2}),
    "distilbert": (MINILM, {"dim": 16, "hidden_dim": 32, "n_layers": 1, "n_heads": 2}),
}
FINQANET = {
    "pointer": "before",
    "word_by_word": True,
    "latest_result_only": True,
    "first_occurrence": True,
    "grammar_in_training": False,
}


def tiny(kind="bert", **config):
    torch.manual_seed(0)
    name, sizes = ENCODERS[kind]
    tokenizer = load_tokenizer(name)
    encoder = blank_encoder(AutoConfig.for_model(kind, vocab_size=len(tokenizer), **sizes))
    return ProgramGenerator(encoder, tokenizer, GeneratorConfig(**config)).eval()
