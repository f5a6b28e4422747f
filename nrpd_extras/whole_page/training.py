"""What the whole-page model is shown in each epoch, and its runs in a study."""

import random
import time
from collections.abc import Sequence
from dataclasses import asdict, replace

from nrpd_extras.whole_page.model import WholePage, best
from nrpd_utils.core.example import Example
from nrpd_utils.core.table import cells_holding
from nrpd_utils.model.encoding import targets_of
from nrpd_utils.model.hardware import Hardware
from nrpd_utils.model.prediction import evaluate
from nrpd_utils.model.recipe import Recipe
from nrpd_utils.model.training import Augment, train
from nrpd_utils.paper.anonymization import at_random, rename
from nrpd_utils.study import runner
from nrpd_utils.study.records import Result
from nrpd_utils.study.rewording import rewritten
from nrpd_utils.study.runs import Run, matches, parent
from nrpd_utils.study.sets import LABELLED, words_for_training
from nrpd_utils.study.settings import Settings
from nrpd_utils.study.study import Study

DESCRIBED = 0.25  # The share of examples that keep a description which their question could do without.
RETYPED = 0.3  # The share of those descriptions that are reworded or shortened.


def shown(seed: int, words: Sequence[str] = ()) -> Augment:
    """Some examples keep their description, and some of those get it as people type. `words` anonymize the headers."""

    def augment(example: Example, epoch: int) -> Example:
        rng = random.Random(draw := f"page {seed} {epoch} {example.id}")
        if not example.id.startswith("descjargon") and rng.random() >= DESCRIBED:
            example = replace(example, description="")
        if words:
            example = rename(example, at_random(words, draw))
        in_table = (cells_holding(literal, example.table) for literal in example.gold.literals)
        if example.description and all(in_table) and rng.random() < RETYPED:
            return rewritten(example, rng.choice(("finqa_reworded", "finqa_reworded", "finqa_shortened")), epoch)
        return example

    return augment


def recipe_for(run: Run, s: Settings) -> Recipe:
    common = Recipe(warmup=0.06, clip=1.0, freeze_embeddings=True, attention_dropout=0.0, seed=run.seed)
    rates = replace(
        common, encoder_lr=s.page_encoder_lr, decoder_lr=s.page_decoder_lr, tokens_per_pass=s.tokens_per_pass
    )
    if run.train_set not in LABELLED:
        return replace(rates, dropout=0.0, dev_checks=2)
    if run.train_size == "100%":
        epochs, patience = s.page_further_epochs, s.page_further_patience
    else:
        epochs, patience = s.page_further_sample_epochs, s.page_further_sample_patience
    return replace(rates, epochs=epochs, patience=patience, dropout=0.1, dev_checks=min(epochs, s.page_further_checks))


def _outcome(model: WholePage, examples: Sequence[Example], hardware: Hardware) -> runner.Outcome:
    pages = model.encode(examples, labels=False)
    found = list(map(best, model.readings(pages, hardware)))
    reachable = [targets_of(e.gold, page.pointers) is not None for e, page in zip(examples, pages, strict=True)]
    outcome = runner.judged(examples, [reading.program for reading in found], reachable)
    return outcome | {"confidence": [round(reading.probability, 3) for reading in found]}


def make(study: Study, run: Run, notes: list[str]) -> Result:
    """Pretrain, or train on labels. Dev accuracy is taken without descriptions, unless the question is jargon."""
    s, hardware = study.settings, runner.hardware_for(study.settings)
    if start := parent(run, s):
        model, pretraining = runner.weights_of(study, start, WholePage.from_pretrained, runner.make)
        notes = [*notes, *pretraining.record["notes"]]
    else:
        model = WholePage.from_encoder(s.encoder, None, s.encoder_layers, s.encoder_width, run.seed, s.encoder_revision)
    started, (source, checked_on, *_) = time.perf_counter(), study.data_used(run)
    augment = shown(run.seed, words_for_training(s) if run.definition.anonymizes else ())
    if run.train_set in LABELLED:
        examples, dev = runner.training_examples(study, run), study.data.load(*checked_on)
    else:
        examples = study.data.load(*source)
        dev = [augment(example, 0) for example in study.data.load(*checked_on, s.dev_examples)]
    model.retriever.fit([augment(example, 0) for example in examples[:8000]])
    checkpoints = runner.checkpoints_of(study, run)
    history = train(model, examples, recipe_for(run, s), dev, augment, hardware, checkpoints, run.name)
    runner.keep_weights(study, run, model)
    scored = evaluate(model, dev, hardware)
    facts = {
        "notes": notes,
        "train_examples": len(examples),
        "dev": {
            "n": len(dev),
            "program_accuracy": scored.program_accuracy,
            "execution_accuracy": scored.execution_accuracy,
        },
        "dev_curve": history.dev,
        "stopped": history.stopped,
        "training": asdict(history),
    }
    if matches(run, s.pack_weights):  # The packed file is what is shipped, so it is what is tested.
        facts["packed"] = runner.pack(study, run, model, dev)
        model = WholePage.from_pretrained(runner.packed_folder(study, run))
    outcomes = {name: _outcome(model, tests, hardware) for name, tests in runner.test_sets(study, run).items()}
    result = runner.write_up(study, run, started, outcomes, facts)
    checkpoints.clear()
    return result
