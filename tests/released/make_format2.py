"""Write format2.tar.xz from a checkout of the second release, commit edb4a61: a tiny generator, full and packed.

    PYTHONPATH=CHECKOUT python tests/released/make_format2.py

It records a promise, so a failing test is no reason to run this again.
"""

import contextlib
import json
import re
import tarfile
import tempfile
from pathlib import Path

from transformers import BertConfig, BertModel, BertTokenizer

import nrpd_utils as nrpd
from nrpd_utils.model.generator import GeneratorConfig
from nrpd_utils.paper.context import model_input
from nrpd_utils.study import SHOWCASE

ARCHIVE = Path(__file__).resolve().with_name("format2.tar.xz")

with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    text = " ".join(model_input(example, "", style="compact").text for example in SHOWCASE)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set(re.findall(r"\w+|\S", text)))]
    BertTokenizer(vocab={word: index for index, word in enumerate(words)}).save_pretrained("base")
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(words), max_position_embeddings=128, **sizes)).save_pretrained("base")

    model = nrpd.ProgramGenerator.from_encoder("base", GeneratorConfig(row_text="compact", scaled_scores=True))
    nrpd.train(model, SHOWCASE, nrpd.Recipe(epochs=60, encoder_lr=0.01, decoder_lr=0.02))
    model.save_pretrained("full")
    model.save_pretrained("packed", base="base")
    expected = {}
    for name in ("full", "packed"):
        loaded = nrpd.ProgramGenerator.from_pretrained(name)
        loss = loaded(loaded.batch(loaded.encode(SHOWCASE))).item()
        expected[name] = {"loss": loss, "programs": list(map(str, nrpd.predict(loaded, SHOWCASE)))}
    Path("expected.json").write_text(json.dumps(expected))

    with tarfile.open(ARCHIVE, "w:xz") as archive:
        for path in sorted(Path().iterdir()):
            archive.add(path)
