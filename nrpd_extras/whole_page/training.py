"""What the whole-page model is shown in each epoch, and its runs in a study."""

import random
from collections.abc import Sequence
from dataclasses import replace

from nrpd_extras.rewording import rewritten
from nrpd_extras.whole_page.model import WholePage, best
from nrpd_utils.core.example import Example
from nrpd_utils.core.table import cells_holding
from nrpd_utils.model.encoding import targets_of
from nrpd_utils.model.hardware import Hardware
from nrpd_utils.model.prediction import evaluate
from nrpd_utils.model.recipe import Recipe
from nrpd_utils.model.training import Augment
from nrpd_utils.paper.anonymization import at_random, rename
from nrpd_utils.study import Run, Start, Study, Trained, hardware_for
from nrpd_utils.study.outcomes import Outcome, judged
from nrpd_utils.study.runs import matches
from nrpd_utils.study.sets import is_labelled, words_for_training
from nrpd_utils.study.settings import Settings
from nrpd_utils.study.training import dev_examples, train_in_study, training_examples
from nrpd_utils.study.weights import keep_weights, pack, packed_folder

RETRIEVER_EXAMPLES = 8000  # The most that the retriever is fitted on.
DESCRIBED = 0.25  # The share of examples that keep a description which their question could do without.
RETYPED = 0.3  # The share of those descriptions that are reworded or shortened.


def shown(seed: int, words: Sequence[str] = ()) -> Augment:
    """Return the function that changes an example for an epoch of training.

    Some examples keep their description, and some of those get it as people type. `words` anonymize the headers.
    """

    def augment(example: Example, epoch: int) -> Example:
        draw = f"page {seed} {epoch} {example.id}"
        rng = random.Random(draw)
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
    """Return the recipe of a run: one epoch of pretraining, or several on labels."""
    rates = Recipe(
        encoder_lr=s.page_encoder_lr,
        decoder_lr=s.page_decoder_lr,
        warmup=0.06,
        clip=1.0,
        freeze_embeddings=True,
        attention_dropout=0.0,
        tokens_per_pass=s.tokens_per_pass,
        seed=run.seed,
    )
    if not is_labelled(run.train_set):
        return replace(rates, dropout=0.0, dev_checks=2)
    if run.train_size == "100%":
        epochs, patience = s.page_further_epochs, s.page_further_patience
    else:
        epochs, patience = s.page_further_sample_epochs, s.page_further_sample_patience
    return replace(rates, epochs=epochs, patience=patience, dropout=0.1, dev_checks=min(epochs, s.page_further_checks))


def page_outcome(model: WholePage, examples: Sequence[Example], hardware: Hardware) -> Outcome:
    """Return the outcome of a test set, with the probability of each program as its confidence."""
    pages = model.encode(examples, labels=False)
    found = list(map(best, model.readings(pages, hardware)))
    reachable = [targets_of(e.gold, page.pointers) is not None for e, page in zip(examples, pages, strict=True)]
    outcome = judged(examples, [reading.program for reading in found], reachable)
    return outcome | {"confidence": [round(reading.probability, 3) for reading in found]}


def _new_model(s: Settings, seed: int) -> WholePage:
    return WholePage.from_encoder(
        s.encoder, layers=s.encoder_layers, width=s.encoder_width, seed=seed, revision=s.encoder_revision
    )


def _training_and_dev(study: Study, run: Run, augment: Augment) -> tuple[list[Example], list[Example]]:
    """Return a run's training and dev examples. Generated dev examples are shown as training shows its own."""
    if is_labelled(run.train_set):
        return training_examples(study, run), study.data.load(run.train_set, "dev")
    return study.data.load(run.train_set, "train"), [augment(example, 0) for example in dev_examples(study, run)]


def make(study: Study, run: Run, start: Start | None) -> Trained:
    """Return a whole-page model that has been pretrained, or trained on labels, and keep its weights."""
    s = study.settings
    hardware = hardware_for(s)
    model = start.model if start else _new_model(s, run.seed)
    augment = shown(run.seed, words_for_training(s) if run.definition.anonymizes else ())
    examples, dev = _training_and_dev(study, run, augment)

    model.retriever.fit([augment(example, 0) for example in examples[:RETRIEVER_EXAMPLES]])
    facts = train_in_study(study, run, model, examples=examples, dev=dev, recipe=recipe_for(run, s), augment=augment)
    keep_weights(study, run, model)
    scored = evaluate(model, dev, hardware)
    facts["dev"] = {
        "n": len(dev),
        "program_accuracy": scored.program_accuracy,
        "execution_accuracy": scored.execution_accuracy,
    }
    if matches(run, s.pack_weights):  # The packed file is what is shipped, so it is what is tested.
        facts["packed"] = pack(study, run, model, dev)
        model = WholePage.from_pretrained(packed_folder(study, run))
    return Trained(test=lambda name, tests: page_outcome(model, tests, hardware), facts=facts)
