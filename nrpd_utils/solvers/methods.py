"""Carrying out the runs of the exhibit `beyond`."""

import time
from dataclasses import replace
from statistics import median
from typing import Any

from nrpd_utils.core.errors import DescriptionError, QuestionError
from nrpd_utils.core.example import Example
from nrpd_utils.core.program import Program
from nrpd_utils.core.progress import progress
from nrpd_utils.model.generator import ProgramGenerator
from nrpd_utils.model.hardware import choose_hardware
from nrpd_utils.paper.anonymization import TRAINING_IDS, at_random, rename
from nrpd_utils.paper.context import within_reach
from nrpd_utils.solvers.generator import named_rows, whole_table
from nrpd_utils.solvers.guided.model import Guided
from nrpd_utils.solvers.guided.pretraining_data import synthetic_examples
from nrpd_utils.solvers.guided.rule_solver import RuleSolver
from nrpd_utils.solvers.guided.solver import GuidedSolver
from nrpd_utils.solvers.guided.training import (
    TrainingSettings,
    add_proposers,
    calibrated,
    train_guided,
    without_description,
)
from nrpd_utils.solvers.guided.vectors import WordVectors
from nrpd_utils.solvers.interface import Solver
from nrpd_utils.study import runner
from nrpd_utils.study.records import Result
from nrpd_utils.study.rewording import rewritten
from nrpd_utils.study.runs import NEW_METHODS, Run, parent
from nrpd_utils.study.sets import token_pool
from nrpd_utils.study.study import Study

VIEWS = {"baseline_whole_table": whole_table, "nrpd_named_rows": named_rows}
NO_ANSWER = Program.parse("divide(const_1, const_1)"), 0.0  # The official format has no way to abstain.


def best_answer(solver: Solver, example: Example, descriptions: bool = True) -> tuple[Program, float]:
    """Return a solver's best guess and its confidence. It is given no label of the example."""
    try:
        found = solver.solve(example.question, example.table, example.description if descriptions else None, guess=True)
    except (DescriptionError, QuestionError):
        return NO_ANSWER
    return found.program, found.confidence


def _generated(study: Study) -> list[Example]:
    count = study.settings.guided_generated
    return [
        *study.data.load("numreason", "train", count - count // 2),
        *synthetic_examples(count // 2, study.settings.data_seed),
    ]


def _with_variants(study: Study, labelled: list[Example]) -> list[Example]:
    """Each again with its headers anonymized, as in the paper, and a third again under a looser description."""
    seed, pool = study.settings.data_seed, token_pool(study.settings.guided_encoder, TRAINING_IDS)
    anonymized = [rename(example, at_random(pool, f"guided {seed} {example.id}")) for example in labelled]
    retyped = [rewritten(e, ("finqa_reworded", "finqa_shortened")[k % 2], seed) for k, e in enumerate(labelled[::3])]
    return labelled + anonymized + retyped


def _learn(study: Study, run: Run, dev: list[Example]) -> tuple[Solver, int]:
    s, labelled = study.settings, runner.training_examples(study, run)
    how = TrainingSettings(s.guided_pickers, epochs=s.guided_epochs, seed=run.seed)
    if not (start := parent(run, s)):
        vectors, augmented = WordVectors.from_encoder(s.guided_encoder), _with_variants(study, labelled)
        model = train_guided(vectors, _generated(study), augmented, dev, how)
        runner.keep_weights(study, run, model)
        return GuidedSolver(model), len(labelled)
    model, _ = runner.weights_of(study, start, Guided.from_pretrained, make)
    if s.guided_proposer:
        from nrpd_utils.solvers.chat import ChatProposer

        proposer = ChatProposer(s.guided_proposer, s.device)
        model = replace(model, proposal_calibration=calibrated(without_description(model, proposer), dev))
        return GuidedSolver(model, proposer=proposer), len(labelled)
    model = add_proposers(model, _generated(study), labelled, dev, how)
    runner.keep_weights(study, run, model)
    return GuidedSolver(model), len(labelled)


def _make_new(study: Study, run: Run, notes: list[str]) -> Result:
    s, started = study.settings, time.perf_counter()
    dev = study.data.load(run.train_set, "dev", s.dev_examples)
    chats = s.guided_proposer and run.method == "self_described"  # All else here runs on the CPU.
    hardware = choose_hardware(s.device if chats else "cpu", "fp32", s.threads)
    solver, count = (RuleSolver(), 0) if run.method == "rule" else _learn(study, run, dev)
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


def _retest(study: Study, run: Run, start: Run) -> Result:
    model, earlier = runner.weights_of(study, start, ProgramGenerator.from_pretrained, runner.make)
    started, facts = time.perf_counter(), {key: earlier.record[key] for key in ("notes", "train_examples", "dev")}
    return runner.write_up(study, run, started, runner.test_generator(study, run, model), facts)


def make(study: Study, run: Run, notes: list[str]) -> Result:
    if run.method in VIEWS:
        return runner.make(study, run, notes, VIEWS[run.method])
    if run.method in NEW_METHODS:
        return _make_new(study, run, notes)
    return _retest(study, run, replace(run, method=run.base_method))


def carry_out(study: Study, run: Run) -> Result:
    """A run's result, made only if no finished one has its key."""
    return runner.carry_out(study, run, make)
