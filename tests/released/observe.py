"""What the first release's stored files give."""

import shutil

import numpy as np

import nrpd_utils as nrpd
from nrpd_extras.guided.features import featurize, relations, slot_candidates
from nrpd_extras.guided.frozen.parser import parse_description
from nrpd_extras.guided.frozen.rule import best_guess, choose
from nrpd_extras.guided.model import Guided
from nrpd_extras.guided.training import with_description, without_description
from nrpd_utils.core.example import read_examples
from nrpd_utils.core.files import digest
from nrpd_utils.model.checkpoints import Checkpoints
from nrpd_utils.model.encoding import training_batch
from nrpd_utils.report.results import read_report, results_frame

RECIPE = {"epochs": 2, "batch_size": 4, "encoder_lr": 0.01, "decoder_lr": 0.01, "dropout": 0, "attention_dropout": 0}


def examples(folder):
    return read_examples(folder / "examples.parquet")


def fingerprint(array):
    """An array's shape and a weighted sum, which moves if any entry does and yet allows for rounding."""
    values = np.nan_to_num(np.asarray(array, float), nan=-7).ravel()
    return [*np.shape(array), round(float(values @ np.cos(np.arange(len(values)))), 5)]


def guided_features(folder):
    vectors, found = Guided.from_pretrained(folder / "guided").vectors, {}
    for example in examples(folder):
        sketch = parse_description(example.description, example.table)
        for view, choice in {"described": choose(example.question, sketch), "bare": None}.items():
            inputs = featurize(example.question, sketch.axes, vectors, choice)
            arrays = [inputs.words, *inputs.rows, *inputs.columns, *inputs.cells[1:]]
            picked = []
            for slot in slot_candidates(inputs, sketch.formula, choice):
                arrays += [slot.features, slot.cells, relations(inputs, slot, picked)]
                picked.append(int(slot.cells[0]))
            found[f"{example.id} {view}"] = list(map(fingerprint, arrays))
    return found


def guided_answers(folder):
    model, found = Guided.from_pretrained(folder / "guided"), {}
    for example in examples(folder):
        program, certainty = best_guess(example.question, parse_description(example.description, example.table))
        found[f"{example.id} rule"] = [str(program), certainty]
        for name, method, calibration in (
            ("guided", with_description(model), model.calibration),
            ("self_described", without_description(model), model.proposal_calibration),
        ):
            best = method(example)[:1]
            found[f"{example.id} {name}"] = [[str(each.program), calibration(each.probability)] for each in best]
    return found


def generator_answers(folder, name):
    """For each example: the tokens that the model reads, its program, and its loss on the gold program."""
    model, chosen, found = nrpd.ProgramGenerator.from_pretrained(folder / name), examples(folder)[:40], {}
    for example, encoded, program in zip(chosen, model.encode(chosen), nrpd.predict(model, chosen), strict=True):
        loss = model(training_batch([encoded], model.pad_id)).item() if encoded.targets else None
        found[example.id] = [digest(list(encoded.ids)), str(program), loss]
    return found


def resumed_training(folder, scratch):
    model = nrpd.ProgramGenerator.from_pretrained(folder / "generator_compact")
    checkpoints = Checkpoints(shutil.copytree(folder / "checkpoints", scratch / "checkpoints"))
    history = nrpd.train(model, examples(folder)[:16], nrpd.Recipe(**RECIPE), checkpoints=checkpoints)
    return {"resumed_at": history.resumed_at, "examples": history.examples, "losses": history.losses}


def study_results(folder):
    frame = results_frame(read_report(folder / "figures" / "stored")).dropna(subset="n")
    columns = ["n", "program_accuracy", "execution_accuracy", "low", "high", "ceiling"]
    return {f"{row.exhibit} {row.run} {row.test_set}": row[columns].tolist() for _, row in frame.iterrows()}


def data_set(folder):
    (stage,) = folder.glob("work/stages/finqa-*")
    return {
        e.id: [e.question, e.table.rows, str(e.program), e.answer, e.description, e.rows, e.prose, e.operand_rows]
        for e in read_examples(stage / "test.parquet")
    }
