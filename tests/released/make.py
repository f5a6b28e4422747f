"""Write names.json and stored.tar.xz from a checkout of the first release, commit 6a12a41. All data is invented.

    PYTHONPATH=CHECKOUT python tests/released/make.py

They record a promise, so a failing test is no reason to run this again.
"""

import ast
import inspect
import json
import pkgutil
import re
import shutil
import tarfile
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import nbformat
import numpy as np
import observe
import torch
from nrpd_utils.beyond.calibration import Calibration
from nrpd_utils.beyond.guided import Guided
from nrpd_utils.beyond.lessons import common_shapes, lessons, sizes_of, teach
from nrpd_utils.beyond.picker import Picker
from nrpd_utils.beyond.practice import examples_over, invented_examples
from nrpd_utils.beyond.reasoner import _prepared
from nrpd_utils.beyond.vectors import WordVectors
from nrpd_utils.data.rewording import rewritten
from transformers import BertConfig, BertModel, BertTokenizer

import nrpd_utils as nrpd
from nrpd_utils.core.example import write_examples
from nrpd_utils.model.checkpoints import Checkpoints
from nrpd_utils.model.generator import GeneratorConfig
from nrpd_utils.report.results import read_report
from nrpd_utils.report.tables import save_results
from nrpd_utils.study.runner import carry_out

HERE, RELEASE = Path(__file__).parent, Path(nrpd.__file__).parents[1]


def used_names():
    """Each name that the notebooks, docs and README import or reach through a module, with its parameters."""
    pages = [path.read_text() for path in (RELEASE / "README.md", *RELEASE.glob("docs/*.md"))]
    texts = [
        "\n".join(cell.source for cell in nbformat.read(path, 4).cells) for path in RELEASE.glob("notebooks/*.ipynb")
    ]
    names = {f"nrpd_utils.{name}" for name in nrpd.__all__}
    for text in (*pages, *texts):
        names |= set(re.findall(r"\bnrpd_utils(?:\.\w+)+", text))
        for statement in re.findall(r"from nrpd_utils[\w.]* import (?:\([^)]*\)|[\w, ]+)", text):
            (node,) = ast.parse(statement).body
            for alias in node.names:
                names.add(name := f"{node.module}.{alias.name}")
                owner = pkgutil.resolve_name(name)
                used = re.findall(rf"(?<![\w.]){alias.asname or alias.name}\.(\w+)", text)
                names |= {f"{name}.{attribute}" for attribute in used if hasattr(owner, attribute)}
    found = {name: pkgutil.resolve_name(name) for name in sorted(names)}
    return {
        name: list(inspect.signature(value).parameters) if callable(value) and value is not nrpd.NrpdError else None
        for name, value in found.items()
    }


def make_study(out, scratch):
    """A study of one run. The sample is stored as if it were FinQA, so that later changes to it do not matter."""
    folders = {"data_folder": out / "data", "work_folder": scratch / "work", "figures_folder": out / "figures"}
    sample = nrpd.open_study("smoke", sample_sizes=(40, 8, 8), **folders).data.finqa_file("test").parent
    shutil.copytree(sample, out / "data" / "finqa")
    # It is tested on its training questions, so that a tiny model gets some right.
    shutil.copy(sample / "train.json", out / "data" / "finqa" / "test.json")
    settings = {"name": "stored", "finqa_source": "real", "runs": "baseline-finance-100", "further_epochs": 40}
    study = nrpd.open_study("smoke", **settings, **folders)
    for name in (*study.needs("03_describe_finqa"), *study.needs("04_anonymize")):
        study.data.make(name)
    carry_out(study, study.runs[0])
    save_results(read_report(study.folder))
    shutil.copytree(study.data.folder("finqa"), out / "work" / "stages" / study.data.folder("finqa").name)
    return study.data.load("finqa", "train") + study.data.load("finqa", "dev")


def varied_examples(sample):
    """With looser descriptions, and with tables of groups, quarters, months and dates."""
    headers = (
        ["Q1 2023", "Q2 2023", "Q3 2023", "Q4 2023"],
        ["Jan 2024", "Feb 2024", "Mar 2024", "Total"],
        ["December 31, 2023", "December 31, 2022", "FY2021", "% change"],
    )
    body = [["Rent", 120, 110, 95, 80], ["Net wages", "(40)", "$35.5", 31, 28], ["Total costs", 160, 146, 126, 108]]
    tables = [nrpd.Table.from_rows([["", *header], *body]) for header in headers]
    loose = [rewritten(e, ("finqa_reworded", "finqa_shortened")[k % 2], 0) for k, e in enumerate(sample[:30])]
    examples = [*sample, *loose, *invented_examples(50, 0), *examples_over(tables, 30, 0)]
    return [replace(example, id=str(number)) for number, example in enumerate(examples)]


def make_encoder(folder, examples):
    texts = [f"{e.question} {e.description} {' '.join(cell for row in e.table.rows for cell in row)}" for e in examples]
    words = [word for word, _ in Counter(re.findall("[a-z]{2,}", " ".join(texts))).most_common(150)]
    letters = "abcdefghijklmnopqrstuvwxyz0123456789"
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *"+-*/()[]%$.,;:?|>^", *words]
    pieces += [f"##{letter}" for letter in letters]
    BertTokenizer({piece: number for number, piece in enumerate(pieces)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(pieces), **sizes)).save_pretrained(folder)
    return str(folder)


def make_generators(out, encoder, examples):
    for row_text in ("full", "compact"):
        config = GeneratorConfig(row_text=row_text, scaled_scores=row_text == "compact")
        model = nrpd.ProgramGenerator.from_encoder(encoder, config)
        nrpd.train(model, examples[:40], nrpd.Recipe(**observe.RECIPE | {"epochs": 15}))
        model.save_pretrained(out / f"generator_{row_text}")
    nrpd.train(model, examples[:16], nrpd.Recipe(**observe.RECIPE), checkpoints=Checkpoints(out / "checkpoints", 0))
    max((out / "checkpoints").iterdir()).unlink()


def make_guided(out, encoder, examples):
    """One network both picks and proposes, and its weights are rounded, so that the folder compresses well."""
    vectors, shapes = WordVectors.from_encoder(encoder), common_shapes(examples, [])
    items = lessons(examples, vectors) + lessons(examples, vectors, shapes)
    torch.manual_seed(0)
    picker = Picker(sizes_of(items[0], len(shapes)))
    teach(picker, items, 8, 3e-3, 0)
    for weights in picker.parameters():
        weights.data = torch.from_numpy(np.round(weights.data.numpy() * 24) / 24 + 0.0)
    model = Guided(vectors, [picker], Calibration(0.8, 0.3), [picker], shapes, Calibration(1.2, -0.4))
    model.save_pretrained(out / "guided")


def is_laid_out(table):
    """Whether `ask` hands a table to its solver as it is."""
    try:
        return _prepared(table) == table and not _prepared(table).notes
    except nrpd.NrpdError:
        return False


def without_owner(entry):
    return entry.replace(mtime=0, uid=0, gid=0, uname="", gname="", deep=False)


def main(scratch):
    lines = (f"  {json.dumps(name)}: {json.dumps(parameters)}" for name, parameters in used_names().items())
    (HERE / "names.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    out = scratch / "stored"
    examples = varied_examples(make_study(out, scratch))
    write_examples(out / "examples.parquet", examples)
    encoder = make_encoder(scratch / "encoder", examples)
    make_generators(out, encoder, examples)
    make_guided(out, encoder, examples)
    expected = {
        "guided_features": observe.guided_features(out),
        "guided_answers": observe.guided_answers(out),
        "asked": observe.asked(nrpd.Reasoner.load(out / "guided").ask, [e for e in examples if is_laid_out(e.table)]),
        **{name: observe.generator_answers(out, name) for name in ("generator_full", "generator_compact")},
        "resumed_training": observe.resumed_training(out, scratch),
        "study_results": observe.study_results(out),
        "data_set": observe.data_set(out),
    }
    (out / "expected.json").write_text(json.dumps(expected))
    with tarfile.open(HERE / "stored.tar.xz", "w:xz") as archive:
        archive.add(out, ".", filter=without_owner)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
