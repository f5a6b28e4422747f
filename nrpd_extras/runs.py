"""Training and scoring solvers in a study. The records in `methods.py` name these functions."""

import time
from collections.abc import Callable
from dataclasses import replace
from statistics import median
from typing import Any

from nrpd_extras.generator import whole_table
from nrpd_extras.guided.model import Guided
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
from nrpd_extras.interface import Solver, best_answer
from nrpd_extras.rule.solver import RuleSolver
from nrpd_utils.core.example import Example
from nrpd_utils.core.program import Program
from nrpd_utils.core.progress import progress
from nrpd_utils.model.hardware import choose_hardware
from nrpd_utils.paper.anonymization import TRAINING_IDS, at_random, rename
from nrpd_utils.paper.context import within_reach
from nrpd_utils.study import runner
from nrpd_utils.study.records import Result
from nrpd_utils.study.rewording import rewritten
from nrpd_utils.study.runs import Run
from nrpd_utils.study.sets import token_pool
from nrpd_utils.study.study import Study


def _generated(study: Study) -> list[Example]:
    count = study.settings.guided_generated
    return [
        *study.data.load("numreason", "train", count - count // 2),
        *synthetic_examples(count // 2, study.settings.data_seed),
    ]


def _with_variants(study: Study, labelled: list[Example]) -> list[Example]:
    """Return the examples, each again with anonymized headers, and a third again with a looser description."""
    seed, pool = study.settings.data_seed, token_pool(study.settings.guided_encoder, TRAINING_IDS)
    anonymized = [rename(example, at_random(pool, f"guided {seed} {example.id}")) for example in labelled]
    retyped = [rewritten(e, ("finqa_reworded", "finqa_shortened")[k % 2], seed) for k, e in enumerate(labelled[::3])]
    return labelled + anonymized + retyped


def _settings(study: Study, run: Run) -> TrainingSettings:
    return TrainingSettings(study.settings.guided_pickers, epochs=study.settings.guided_epochs, seed=run.seed)


def make_rule(study: Study, run: Run, notes: list[str]) -> Result:
    return score_solver(study, run, notes, lambda dev: (RuleSolver(), 0))


def make_guided(study: Study, run: Run, notes: list[str]) -> Result:
    def train(dev: list[Example]) -> tuple[Solver, int]:
        labelled = runner.training_examples(study, run)
        vectors, augmented = WordVectors.from_encoder(study.settings.guided_encoder), _with_variants(study, labelled)
        model = train_guided(vectors, _generated(study), augmented, dev, _settings(study, run))
        runner.keep_weights(study, run, model)
        return GuidedSolver(model), len(labelled)

    return score_solver(study, run, notes, train)


def make_self_described(study: Study, run: Run, notes: list[str]) -> Result:
    """Give `guided` a proposer: a chat model if the settings name one, and otherwise one trained here."""
    s = study.settings

    def train(dev: list[Example]) -> tuple[Solver, int]:
        labelled, start = runner.training_examples(study, run), replace(run, method="guided")
        model, _ = runner.weights_of(study, start, Guided.from_pretrained, runner.make)
        if s.guided_proposer:
            from nrpd_extras.chat import ChatProposer

            proposer = ChatProposer(s.guided_proposer, s.device)
            model = replace(model, proposal_calibration=calibrated(without_description(model, proposer), dev))
            return GuidedSolver(model, proposer=proposer), len(labelled)
        model = add_proposers(model, _generated(study), labelled, dev, _settings(study, run))
        runner.keep_weights(study, run, model)
        return GuidedSolver(model), len(labelled)

    return score_solver(study, run, notes, train, s.device if s.guided_proposer else "cpu")


def score_solver(
    study: Study, run: Run, notes: list[str], train: Callable[[list[Example]], tuple[Solver, int]], device: str = "cpu"
) -> Result:
    """Train, test and record a solver. `train` takes the dev examples, and returns it with the count of labels used."""
    s, started = study.settings, time.perf_counter()
    dev = study.data.load(run.train_set, "dev", s.dev_examples)
    hardware = choose_hardware(device, "fp32", s.threads)
    solver, count = train(dev)
    training_seconds, outcomes = time.perf_counter() - started, {}
    known: dict[Example, tuple[Program, float]] = {}
    seconds: list[float] = []

    def blind(example: Example) -> tuple[Program, float]:
        given = Example(
            "", example.question, example.table, description=example.description if run.descriptions else ""
        )
        if given not in known:
            asked = time.perf_counter()
            known[given] = best_answer(solver, given, run.descriptions)
            seconds.append(time.perf_counter() - asked)
        return known[given]

    for name, examples in runner.test_sets(study, run).items():
        programs, confidences = zip(*map(blind, progress(examples, f"{run.name} on {name}", leave=False)), strict=True)
        reachable = [within_reach(whole_table(example)) for example in examples]
        outcomes[name] = runner.judged(examples, programs, reachable) | {
            "confidence": [round(c, 3) for c in confidences]
        }
    right = sum(example.gold.equivalent(blind(example)[0]) for example in dev)
    facts: dict[str, Any] = {
        "notes": notes,
        "hardware": hardware.describe(),
        "train_examples": count,
        "dev": {"n": len(dev), "program_accuracy": 100 * right / len(dev)},
        "training_seconds": round(training_seconds, 1),
        "answer_ms": {
            "median": round(1000 * median(seconds), 1),
            "p95": round(1000 * sorted(seconds)[len(seconds) * 95 // 100], 1),
        },
    }
    return runner.write_up(study, run, started, outcomes, facts)
