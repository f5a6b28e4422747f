"""Carrying out the runs of the exhibit `beyond`."""

import time
from collections.abc import Callable
from dataclasses import replace
from statistics import median
from typing import Any

from nrpd_utils.beyond.calibration import Calibration
from nrpd_utils.beyond.generator import named_rows, whole_table
from nrpd_utils.beyond.guided import Guided
from nrpd_utils.beyond.parser import parse_description
from nrpd_utils.beyond.practice import invented_examples
from nrpd_utils.beyond.rule import best_guess
from nrpd_utils.beyond.schooling import (
    Method,
    Schooling,
    add_proposers,
    calibrated,
    train_guided,
    with_description,
    without_description,
)
from nrpd_utils.beyond.vectors import WordVectors
from nrpd_utils.core.errors import DescriptionError
from nrpd_utils.core.example import Example
from nrpd_utils.core.program import Program
from nrpd_utils.core.progress import progress
from nrpd_utils.model.generator import ProgramGenerator
from nrpd_utils.model.hardware import choose_hardware
from nrpd_utils.paper.anonymization import TRAINING_IDS, at_random, rename
from nrpd_utils.paper.context import within_reach
from nrpd_utils.study import runner
from nrpd_utils.study.datasets import token_pool
from nrpd_utils.study.records import Result
from nrpd_utils.study.rewording import rewritten
from nrpd_utils.study.runs import NEW_METHODS, Run, parent
from nrpd_utils.study.study import Study

VIEWS = {"baseline_whole_table": whole_table, "nrpd_named_rows": named_rows}
NO_ANSWER = Program.parse("divide(const_1, const_1)"), 0.0  # The official format has no way to abstain.

# From a question, a table and a description's text to a program and its confidence.
Answerer = Callable[[Example], tuple[Program, float]]


def by_rule(example: Example) -> tuple[Program, float]:
    try:
        return best_guess(example.question, parse_description(example.description, example.table))
    except DescriptionError:
        return NO_ANSWER


def answerer(method: Method, calibration: Calibration) -> Answerer:
    return lambda example: (
        (found[0].program, calibration(found[0].probability)) if (found := method(example)) else NO_ANSWER
    )


def _generated(study: Study) -> list[Example]:
    count = study.settings.guided_generated
    return [
        *study.data.load("numreason", "train", count - count // 2),
        *invented_examples(count // 2, study.settings.data_seed),
    ]


def _with_variants(study: Study, labelled: list[Example]) -> list[Example]:
    """Each again with its headers anonymized, as in the paper, and a third again under a looser description."""
    seed, pool = study.settings.data_seed, token_pool(study.settings.guided_encoder, TRAINING_IDS)
    anonymized = [rename(example, at_random(pool, f"guided {seed} {example.id}")) for example in labelled]
    retyped = [rewritten(e, ("finqa_reworded", "finqa_shortened")[k % 2], seed) for k, e in enumerate(labelled[::3])]
    return labelled + anonymized + retyped


def _learn(study: Study, run: Run, dev: list[Example]) -> tuple[Answerer, int]:
    s, labelled = study.settings, runner.training_examples(study, run)
    how = Schooling(s.guided_pickers, epochs=s.guided_epochs, seed=run.seed)
    if not (start := parent(run, s)):
        vectors, taught = WordVectors.from_encoder(s.guided_encoder), _with_variants(study, labelled)
        model = train_guided(vectors, _generated(study), taught, dev, how)
        runner.keep_weights(study, run, model)
        return answerer(with_description(model), model.calibration), len(labelled)
    model, _ = runner.weights_of(study, start, Guided.from_pretrained, make)
    if s.guided_proposer:
        from nrpd_utils.beyond.chat import ChatProposer

        method = without_description(model, ChatProposer(s.guided_proposer, s.device))
        return answerer(method, calibrated(method, dev)), len(labelled)
    model = add_proposers(model, _generated(study), labelled, dev, how)
    runner.keep_weights(study, run, model)
    return answerer(without_description(model), model.proposal_calibration), len(labelled)


def _make_new(study: Study, run: Run, notes: list[str]) -> Result:
    s, started = study.settings, time.perf_counter()
    dev = study.data.load(run.train_set, "dev", s.dev_examples)
    chats = s.guided_proposer and run.method == "self_described"  # All else here runs on the CPU.
    hardware = choose_hardware(s.device if chats else "cpu", "fp32", s.threads)
    answer, count = (by_rule, 0) if run.method == "rule" else _learn(study, run, dev)
    training_seconds, outcomes = time.perf_counter() - started, {}
    known: dict[Example, tuple[Program, float]] = {}
    seconds: list[float] = []

    def blind(example: Example) -> tuple[Program, float]:
        given = Example("", example.question, example.table, description=example.description * run.descriptions)
        if given not in known:
            asked = time.perf_counter()
            known[given] = answer(given)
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
