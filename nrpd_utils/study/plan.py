"""What a study has left to do, how long that will take, and how much it will store. No data is needed."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import pandas as pd
import torch

from nrpd_utils.core.errors import MissingInputError
from nrpd_utils.data.finqa import SPLITS
from nrpd_utils.model.encoder import blank_encoder, load_config, load_tokenizer
from nrpd_utils.model.encoding import Encoded
from nrpd_utils.model.generator import ProgramGenerator
from nrpd_utils.model.memory import prediction_batch_size
from nrpd_utils.model.recipe import Recipe
from nrpd_utils.model.training import make_optimizer, train_step
from nrpd_utils.study.cluster import on_workers
from nrpd_utils.study.domain import OWN_TESTS
from nrpd_utils.study.generators import generator_config, hardware_for, recipe_for
from nrpd_utils.study.outcomes import test_limit
from nrpd_utils.study.runner import finished
from nrpd_utils.study.runs import DOMAIN_TESTS, YEARS_KEPT, Run
from nrpd_utils.study.sets import is_labelled
from nrpd_utils.study.settings import Settings
from nrpd_utils.study.showcase import SHOWCASE
from nrpd_utils.study.study import Study
from nrpd_utils.study.weights import keeps_weights, weights_last

# What the real data gives, for a study that has not made its sets yet.
TABLE_ONLY_SIZES = (4327, 619, 783)
DOMAIN_SIZES = (3677, 537, 679)
SIPP_SIZE = 89
TYPICAL_TOKENS = {"compact": 135, "full": 220}
DATA_GB = 0.5  # The downloads, and the sets that are made from them.
# In the reference study, runs with patience stopped after about this many examples, and this many epochs more.
PATIENT_EXAMPLES = 9000
PATIENT_EPOCHS = 7


class Speed(NamedTuple):
    """Examples a second."""

    training: float
    predicting: float


def _blank_generator(settings: Settings) -> ProgramGenerator:
    """Return a generator of the study's shape. Its weights are random, so the encoder's are not downloaded."""
    s = settings
    shape = load_config(s.encoder, s.encoder_layers, s.encoder_width, s.encoder_revision)
    tokenizer = load_tokenizer(s.encoder, revision=s.encoder_revision)
    return ProgramGenerator(blank_encoder(shape), tokenizer, generator_config(s))


def _typical_input(study: Study, run: Run, model: ProgramGenerator) -> Encoded:
    """Return an example of our own, repeated or cut to the mean length of those that a run trains on."""
    length = TYPICAL_TOKENS[study.settings.row_text]
    with suppress(MissingInputError):
        examples = model.encode(study.data.load(*study.data_used(run)[0], 64), labels=False)
        length = sum(len(example.ids) for example in examples) // len(examples)
    (own,) = model.encode(SHOWCASE[:1])
    length = min(length, model.token_limit)
    positions = tuple(position % length for position in own.positions)
    return replace(own, ids=(own.ids * length)[:length], positions=positions)


def throughput(study: Study, run: Run) -> Speed:
    """Return the speed of a run's training and predicting, from a few timed steps."""
    hardware = hardware_for(study.settings)
    recipe = recipe_for(run, study.settings)
    model = _blank_generator(study.settings)
    optimizer = make_optimizer(model, recipe, hardware)
    example = _typical_input(study, run, model)
    seconds = []
    for _ in range(3):  # The first warms up.
        started = time.perf_counter()
        train_step(model.train(), optimizer, [example] * recipe.batch_size, recipe, hardware).item()
        seconds.append(time.perf_counter() - started)
    count = prediction_batch_size(model, hardware)
    started = time.perf_counter()
    model.eval().write([example] * count, hardware)
    return Speed(training=recipe.batch_size / min(seconds), predicting=count / (time.perf_counter() - started))


def _usual_sizes(settings: Settings, name: str) -> tuple[int, ...]:
    """Return about how many examples each split of a set will have."""
    if name.startswith("financial_jargon"):
        return (settings.jargon_size,) * 3
    if not is_labelled(name):
        return settings.numreason_sizes if name == "numreason" else settings.descjargon_sizes
    if settings.finqa_source == "sample":
        return settings.sample_sizes
    return DOMAIN_SIZES if name in (*DOMAIN_TESTS, YEARS_KEPT["anonymized"]) else TABLE_ONLY_SIZES


def _size(study: Study, name: str, split: str, limit: int | None = None) -> int:
    try:
        size = int(study.data.manifest(name)["splits"][split]["n"])
    except MissingInputError:
        size = _usual_sizes(study.settings, name)[SPLITS.index(split)]
    return min(size, limit or size)


def _examples_and_checks(recipe: Recipe, size: int) -> tuple[int, int]:
    """Return how many examples a run is likely to train on, and how often it is checked on dev data."""
    if not recipe.patience:
        return recipe.budget(size), recipe.dev_checks
    examples = min(recipe.budget(size), PATIENT_EXAMPLES + PATIENT_EPOCHS * size)
    return examples, max(1, examples // recipe.interval(size))


def _workload(study: Study, run: Run) -> tuple[int, int]:
    """Return how many examples a run trains on, and how many it predicts."""
    source, dev, *tests = study.data_used(run)
    size = _size(study, *source)
    if run.train_size == "SIPP":
        size = min(size, SIPP_SIZE)
    else:
        size = math.ceil(size * float(run.train_size.removesuffix("%")) / 100)
    trained, checks = _examples_and_checks(recipe_for(run, study.settings), size)
    tested = sum(_size(study, name, split, test_limit(study, name)) for name, split in tests)
    return trained, tested + checks * _size(study, *dev, study.settings.dev_examples)


def _is_finished(study: Study, run: Run) -> bool:
    try:
        return finished(study, run) is not None
    except MissingInputError:
        return False


def plan(study: Study, runs: Sequence[Run]) -> pd.DataFrame:
    """Return, for each run, the examples that it trains on and predicts, and the minutes that it still needs."""
    lines = {}
    speeds: dict[str, Speed] = {}
    for run in runs:
        trained, predicted = _workload(study, run)
        if _is_finished(study, run):
            lines[run.name] = ("finished", trained, predicted, 0.0)
            continue
        if run.stage not in speeds:
            # With a cluster, a model here would take a worker's GPU, or train on a login node.
            (speeds[run.stage],) = on_workers(throughput, study, [run])
        speed = speeds[run.stage]
        lines[run.name] = ("to do", trained, predicted, (trained / speed.training + predicted / speed.predicting) / 60)
    return pd.DataFrame.from_dict(lines, orient="index", columns=["status", "training", "predicting", "minutes"])


def print_plan(study: Study, runs: Sequence[Run]) -> None:
    """Print the plan of some runs, and the time that they still need in all."""
    frame = plan(study, runs)
    left = len(frame[frame.status == "to do"])
    minutes = frame.minutes.sum()
    print(frame.round(1).to_string() if runs else "There are no such runs in this study.")
    if left:
        estimate = f"{minutes / 60:.1f} hours" if minutes > 90 else f"{minutes:.1f} minutes"
        where = "one worker, if it made them all" if study.settings.scheduler else "this machine"
        print(f"{left} runs to do: about {estimate} at the speed just measured on {where}.", flush=True)


class Storage(NamedTuple):
    """Gigabytes."""

    lasting: float  # The data, the sets, and the weights that the work folder keeps.
    scratch: float  # The weights that only the scratch folder keeps.
    checkpoint: float


def storage(study: Study) -> Storage:
    """Return how much a study stores. `guided`'s models, of a few megabytes, are left out."""
    s = study.settings
    with torch.device("meta"):
        model_gb = 4 * sum(parameter.numel() for parameter in _blank_generator(s).parameters()) / 1e9
    runs = (*study.runs, *study.beyond)
    kept = [run for run in runs if keeps_weights(run, s) or run.stage.startswith("page")]
    lasting = len([run for run in kept if weights_last(run, s)])
    copies = 5 if s.further_patience else 4  # The weights, Adam's two moments, the best weights and their average.
    data_gb = DATA_GB if "real" in (s.finqa_source, s.sec_source) and not s.domain else 0
    return Storage(
        lasting=data_gb + lasting * model_gb, scratch=(len(kept) - lasting) * model_gb, checkpoint=copies * model_gb
    )


def print_whole_plan(study: Study) -> None:
    """Print what `nrpd run --plan` shows."""
    s = study.settings
    if s.domain:  # Only its own folder can tell how many questions it has.
        for name in OWN_TESTS:
            study.data.make(name)
    needs = storage(study)
    print(study)
    print_plan(study, [run for run in (*study.runs, *study.beyond) if not run.definition.make])
    if others := [run.name for run in study.beyond if run.definition.make]:
        print(f"Beyond the paper, and not in that estimate: {', '.join(others)}.")
    print(f"Storage: about {needs.lasting:.1f} GB of data and weights that stay.")
    passing = needs.scratch + 3 * needs.checkpoint  # Two are kept while a third is written.
    print(f"While it runs, up to {passing:.1f} GB more in {s.scratch_folder or s.work_folder}.")
    if s.scratch_folder and not s.small_work_folder:
        print(f"Each hour of a run also copies a checkpoint of {needs.checkpoint:.1f} GB to {s.work_folder}.")
