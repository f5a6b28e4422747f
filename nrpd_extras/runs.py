"""Training the rule and `guided` in a study. The records in `methods.py` name these functions."""

from dataclasses import replace
from itertools import cycle

from nrpd_extras.guided.pretraining_data import synthetic_examples
from nrpd_extras.guided.solver import GuidedSolver
from nrpd_extras.guided.training import (
    TrainingSettings,
    add_proposers,
    calibrated,
    train_guided,
    without_description,
)
from nrpd_extras.guided.vectors import WordVectors
from nrpd_extras.interface import Solver
from nrpd_extras.rewording import rewritten
from nrpd_extras.rule.solver import RuleSolver
from nrpd_extras.solver_runs import trained_solver
from nrpd_utils.core.example import Example
from nrpd_utils.paper.anonymization import TRAINING_IDS, at_random, rename
from nrpd_utils.study import Run, Start, Study, Trained, token_pool
from nrpd_utils.study.training import training_examples
from nrpd_utils.study.weights import keep_weights


def _generated(study: Study) -> list[Example]:
    """Return `guided`'s pretraining examples: half from NumReason, and half over invented tables."""
    count = study.settings.guided_generated
    return [
        *study.data.load("numreason", "train", count - count // 2),
        *synthetic_examples(count // 2, study.settings.data_seed),
    ]


def _with_variants(study: Study, labelled: list[Example]) -> list[Example]:
    """Return the examples, each again with anonymized headers, and a third again with a looser description."""
    seed = study.settings.data_seed
    pool = token_pool(study.settings.guided_encoder, TRAINING_IDS)
    anonymized = [rename(example, at_random(pool, f"guided {seed} {example.id}")) for example in labelled]
    ways = cycle(("finqa_reworded", "finqa_shortened"))
    retyped = [rewritten(example, next(ways), seed) for example in labelled[::3]]
    return labelled + anonymized + retyped


def _settings(study: Study, run: Run) -> TrainingSettings:
    return TrainingSettings(study.settings.guided_pickers, epochs=study.settings.guided_epochs, seed=run.seed)


def make_rule(study: Study, run: Run, start: None) -> Trained:
    """Return the rule, which needs no training."""
    return trained_solver(study, run, lambda dev: RuleSolver(), labels=0)


def make_guided(study: Study, run: Run, start: None) -> Trained:
    """Return `guided`, pretrained on generated examples and trained on the run's share of the labels."""
    labelled = training_examples(study, run)

    def train(dev: list[Example]) -> Solver:
        vectors = WordVectors.from_encoder(study.settings.guided_encoder)
        augmented = _with_variants(study, labelled)
        model = train_guided(vectors, _generated(study), augmented, dev, _settings(study, run))
        keep_weights(study, run, model)
        return GuidedSolver(model)

    return trained_solver(study, run, train, labels=len(labelled))


def make_self_described(study: Study, run: Run, start: Start) -> Trained:
    """Return `guided` with a proposer: a chat model if the settings name one, and otherwise one trained here."""
    labelled = training_examples(study, run)
    chat_model = study.settings.guided_proposer
    device = study.settings.device if chat_model else "cpu"

    def train(dev: list[Example]) -> Solver:
        if chat_model:
            from nrpd_extras.proposers.descriptions import ChatProposer

            proposer = ChatProposer(chat_model, device)
            calibration = calibrated(without_description(start.model, proposer), dev)
            return GuidedSolver(replace(start.model, proposal_calibration=calibration), proposer=proposer)
        model = add_proposers(start.model, _generated(study), labelled, dev, _settings(study, run))
        keep_weights(study, run, model)
        return GuidedSolver(model)

    return trained_solver(study, run, train, labels=len(labelled), device=device)
