"""Write edition2.tar.xz from a checkout of the second release, commit edb4a61. All of its data is invented.

    PYTHONPATH=CHECKOUT python tests/released/make_edition2.py

It holds a study, a data set, a checkpoint, a `guided` folder and a `whole_page` folder, and what each gave then.
It records a promise, so a failing test is no reason to run this again.
"""

import contextlib
import json
import re
import shutil
import tarfile
import tempfile
from collections import Counter
from pathlib import Path

import torch
from transformers import BertConfig, BertModel, BertTokenizer

import nrpd_utils as nrpd
from nrpd_utils.model.checkpoints import Checkpoints
from nrpd_utils.report import read_report, save_results
from nrpd_utils.solvers.calibration import Calibration
from nrpd_utils.solvers.guided import training as guided
from nrpd_utils.solvers.guided.model import Guided
from nrpd_utils.solvers.guided.picker import Picker
from nrpd_utils.solvers.guided.vectors import WordVectors
from nrpd_utils.study import carry_out_all
from nrpd_utils.study.sets import MADE_BY

ARCHIVE = Path(__file__).resolve().with_name("edition2.tar.xz")
RUNS = "nrpd-finance-10,guided-finqa-10,whole_page_no_ssl-finqa_full-10"
RECIPE = {"epochs": 2, "batch_size": 4, "encoder_lr": 0.01, "decoder_lr": 0.01, "dropout": 0, "attention_dropout": 0}


def make_study(scratch):
    """Return the examples of the one data set that is stored with the study."""
    folders = {"data_folder": scratch / "data", "work_folder": scratch / "work", "figures_folder": "figures"}
    study = nrpd.open_study("smoke", name="stored", runs=RUNS, sample_sizes=(40, 8, 8), **folders)
    for notebook in dict.fromkeys(MADE_BY.values()):
        for name in study.needs(notebook):
            study.data.make(name)
    list(carry_out_all(study, [*study.runs, *study.beyond]))
    save_results(read_report(study.folder))
    shutil.copytree(study.data.folder("finqa"), "finqa")
    return study.data.load("finqa", "train")


def make_encoder(folder, examples):
    text = " ".join(f"{e.question} {e.table.rows}" for e in examples)
    words = [word for word, _ in Counter(re.findall("[a-z]{2,}", text)).most_common(100)]
    letters = "abcdefghijklmnopqrstuvwxyz0123456789"
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *"+-*/()[]%$.,;:?|>^", *words]
    pieces += [f"##{letter}" for letter in letters]
    BertTokenizer(vocab={piece: number for number, piece in enumerate(pieces)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(pieces), **sizes)).save_pretrained(folder)
    return str(folder)


def with_repeating_weights(network):
    """Return a network whose large matrices repeat a few numbers and are not trained, so that they compress well."""
    for weights in network.parameters():
        if weights.numel() > 4000:
            weights.data = weights.data.flatten()[torch.arange(weights.numel()) % 509].reshape(weights.shape)
            weights.requires_grad_(False)
    return network


def make_checkpoint(encoder, examples, scratch):
    """Store a generator and the last checkpoint but one of its training, and return how training goes on from it."""
    nrpd.ProgramGenerator.from_encoder(encoder).save_pretrained("generator")
    model = nrpd.ProgramGenerator.from_pretrained("generator")
    nrpd.train(model, examples[:16], nrpd.Recipe(**RECIPE), checkpoints=Checkpoints(Path("checkpoints"), 0))
    max(Path("checkpoints").iterdir()).unlink()
    model = nrpd.ProgramGenerator.from_pretrained("generator")
    checkpoints = Checkpoints(shutil.copytree("checkpoints", scratch / "checkpoints"))
    history = nrpd.train(model, examples[:16], nrpd.Recipe(**RECIPE), checkpoints=checkpoints)
    return {"resumed_at": history.resumed_at, "examples": history.examples, "losses": history.losses}


def make_guided(encoder, examples):
    """Return the answers of a model whose one network both picks and proposes."""
    vectors = WordVectors.from_encoder(encoder)
    shapes = guided.common_shapes(examples, [])
    items = guided.training_items(examples, vectors) + guided.training_items(examples, vectors, shapes)
    torch.manual_seed(0)
    picker = with_repeating_weights(Picker(guided.sizes_of(items[0], len(shapes))))
    guided.train_picker(picker, items, 4, 3e-3, 0)
    Guided(vectors, [picker], Calibration(0.8, 0.3), [picker], shapes, Calibration(1.2, -0.4)).save_pretrained("guided")

    model = Guided.from_pretrained("guided")
    found = {}
    for name, method in {"described": guided.with_description, "bare": guided.without_description}.items():
        for example in examples:
            best = method(model)(example)[:1]
            found[f"{example.id} {name}"] = [[str(each.program), each.probability] for each in best]
    return found


def make_whole_page(encoder, examples):
    """Return the loss and the programs of a whole-page model."""
    model = with_repeating_weights(nrpd.WholePage.from_encoder(encoder))
    model.retriever.fit(examples)
    nrpd.train(model, examples, nrpd.Recipe(**RECIPE | {"epochs": 3}))
    model.save_pretrained("whole_page")
    model = nrpd.WholePage.from_pretrained("whole_page")
    loss = model(model.batch([page for page in model.encode(examples) if page.targets])).item()
    return {"loss": loss, "programs": list(map(str, nrpd.predict(model, examples)))}


def without_owner(entry):
    return entry.replace(mtime=0, uid=0, gid=0, uname="", gname="", deep=False)


def main(scratch):
    examples = make_study(scratch)
    encoder = make_encoder(scratch / "encoder", examples)
    expected = {
        "resumed_training": make_checkpoint(encoder, examples, scratch),
        "guided": make_guided(encoder, examples),
        "whole_page": make_whole_page(encoder, examples),
    }
    Path("expected.json").write_text(json.dumps(expected))
    with tarfile.open(ARCHIVE, "w:xz") as archive:
        archive.add(".", filter=without_owner)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work, tempfile.TemporaryDirectory() as out, contextlib.chdir(out):
        main(Path(work))
