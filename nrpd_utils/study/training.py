"""What a method's `make` is given and returns, and the paper's own, which trains a program generator."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pkgutil import resolve_name
from typing import Any

import torch

from nrpd_utils.core.example import Example
from nrpd_utils.core.program import Program
from nrpd_utils.data.finqa import training_sample
from nrpd_utils.model.encoding import Encoded
from nrpd_utils.model.generator import ProgramGenerator
from nrpd_utils.model.prediction import predict
from nrpd_utils.model.recipe import Recipe
from nrpd_utils.model.training import Augment, train
from nrpd_utils.paper.context import within_reach
from nrpd_utils.study.generators import hardware_for, load_generator, new_generator, recipe_for
from nrpd_utils.study.outcomes import Outcome, judged
from nrpd_utils.study.runs import Run, matches, starts_from_weights
from nrpd_utils.study.sets import is_labelled
from nrpd_utils.study.showcase import SHOWCASE
from nrpd_utils.study.study import Study
from nrpd_utils.study.weights import checkpoints_of, keep_weights, keeps_weights, pack

Test = Callable[[str, list[Example]], Outcome]  # From a test set's name and examples to their outcome.


@dataclass(frozen=True)
class Start:
    """The model and the record of the run that another starts from."""

    model: Any
    record: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Trained:
    """A method that is ready to be tested."""

    test: Test
    facts: dict[str, Any]  # For its record: `train_examples`, `dev` with `n` and `program_accuracy`, and any others.
    facts_after_tests: Callable[[], dict[str, Any]] = dict


def training_examples(study: Study, run: Run) -> list[Example]:
    """Return a run's share of a labelled set, or the first `pretrain_examples` of a generated one."""
    (name, split), *_ = study.data_used(run)
    if is_labelled(name):
        return training_sample(study.data.load(name, split), run.train_size, study.settings.data_seed)
    return study.data.load(name, split, study.settings.pretrain_examples)


def dev_examples(study: Study, run: Run) -> list[Example]:
    """Return the examples that a run is checked on."""
    _, (name, split), *_ = study.data_used(run)
    return study.data.load(name, split, study.settings.dev_examples)


def as_seen(run: Run, examples: list[Example]) -> list[Example]:
    """Return the examples through the `view` of a run's method, or as they are if it has none."""
    if not run.definition.view:
        return examples
    return list(map(resolve_name(run.definition.view), examples))


def train_in_study(
    study: Study,
    run: Run,
    model: ProgramGenerator,
    *,
    examples: Sequence[Example],
    dev: Sequence[Example],
    recipe: Recipe,
    augment: Augment | None,
) -> dict[str, Any]:
    """Train a model in place, from the run's last checkpoint, and return the facts of its training for the record."""
    history = train(
        model,
        examples,
        recipe,
        dev=dev,
        augment=augment,
        hardware=hardware_for(study.settings),
        checkpoints=checkpoints_of(study, run),
        label=run.name,
    )
    return {
        "train_examples": len(examples),
        "dev_curve": history.dev,
        "stopped": history.stopped,
        "training": asdict(history),
    }


def generator_test(study: Study, run: Run, model: ProgramGenerator) -> Test:
    """Return the test of a generator. An input that recurs in several test sets is predicted once."""
    hardware = hardware_for(study.settings)
    known: dict[Encoded, Program] = {}

    def test(name: str, examples: list[Example]) -> Outcome:
        seen = as_seen(run, examples)
        reachable = [within_reach(example, study.settings.row_text) for example in seen]
        return judged(examples, predict(model, seen, hardware, known), reachable)

    return test


def _starting_generator(study: Study, run: Run, start: Start | None) -> ProgramGenerator:
    """Return the generator that a run begins with: its parent's, that of `pretrain_weights`, or a new one."""
    settings = study.settings
    variation = study.data.variation
    model: ProgramGenerator
    if start:
        model = start.model
    elif settings.pretrain_weights and starts_from_weights(run, settings):
        torch.manual_seed(run.seed)  # A variation may add layers.
        model = load_generator(study, settings.pretrain_weights)
    else:
        model = new_generator(settings, run.descriptions, run.seed).changed(variation.own_model)
    model.config = replace(model.config, descriptions=run.descriptions)
    model.decoder.choice_loss = variation.loss or model.decoder.choice_loss
    return model


def train_generator(study: Study, run: Run, start: Start | None) -> Trained:
    """Return a program generator that has been trained for a run, and keep its weights if they are wanted."""
    settings = study.settings
    hardware = hardware_for(settings)
    model = _starting_generator(study, run, start)
    examples = as_seen(run, training_examples(study, run))
    dev = as_seen(run, dev_examples(study, run))
    augment = study.data.anonymizer(run.seed) if run.train_set.endswith("_anonymized") else None
    # Before training, so that a hook which fails on them loses none of it.
    showcase = list(map(study.data.variation.describe, SHOWCASE))

    recipe = recipe_for(run, settings)
    facts = train_in_study(study, run, model, examples=examples, dev=dev, recipe=recipe, augment=augment)
    facts["dev"] = {"n": len(dev), "program_accuracy": max(accuracy for _, accuracy in facts["dev_curve"])}
    facts["showcase"] = list(map(str, predict(model, showcase, hardware)))

    if keeps_weights(run, settings):
        keep_weights(study, run, model)
    if matches(run, settings.pack_weights):
        facts["packed"] = pack(study, run, model, dev)
    return Trained(test=generator_test(study, run, model), facts=facts)
