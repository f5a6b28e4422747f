"""Carrying out one run: reuse it if it is finished, otherwise train, test and record it."""

import time
from dataclasses import asdict, fields, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from nrpd_utils.core.context import within_reach
from nrpd_utils.core.errors import DataError, MissingInputError, StorageError
from nrpd_utils.core.example import Example
from nrpd_utils.core.files import atomic, read_json, remove_leftovers
from nrpd_utils.core.program import Program
from nrpd_utils.core.progress import notice
from nrpd_utils.data.finqa import training_sample
from nrpd_utils.model.checkpoints import Checkpoints
from nrpd_utils.model.encoding import Encoded
from nrpd_utils.model.generator import GeneratorConfig, ProgramGenerator
from nrpd_utils.model.hardware import Hardware, choose_hardware
from nrpd_utils.model.prediction import evaluate, predict
from nrpd_utils.model.training import Recipe, train
from nrpd_utils.study.datasets import FINQA_BASED
from nrpd_utils.study.provenance import code_version, library_versions, made_by_other_code
from nrpd_utils.study.records import Result, read_result, write_result
from nrpd_utils.study.runs import Run, matches, parent
from nrpd_utils.study.settings import Settings
from nrpd_utils.study.showcase import SHOWCASE
from nrpd_utils.study.store import locked
from nrpd_utils.study.study import Study

RETRAINED = "The pretrained checkpoint was gone or damaged, and was trained again."


def recipe_for(run: Run, settings: Settings) -> Recipe:
    """The settings that Recipe knows, with `pretrain_epochs` or `further_epochs` as `epochs`, and so on."""
    values = {name.removeprefix(f"{run.stage}_"): value for name, value in settings}
    values |= {"max_examples": values["examples"], "seed": run.seed}
    values["batch_size"] = values["batch_size"] or settings.batch_size
    if not values.get("shortcuts", True):
        values |= {"freeze_embeddings": False, "attention_dropout": None}
    return Recipe(**{field.name: values[field.name] for field in fields(Recipe)})


def new_generator(settings: Settings, descriptions: bool = True, seed: int = 0) -> ProgramGenerator:
    s = settings
    config = GeneratorConfig(descriptions, s.row_text, s.max_tokens, s.scaled_scores)
    return ProgramGenerator.from_encoder(s.encoder, config, s.encoder_layers, s.encoder_width, seed)


def hardware_for(settings: Settings) -> Hardware:
    return choose_hardware(settings.device, settings.precision, settings.threads)


def finished(study: Study, run: Run) -> Result | None:
    """The run's result, if the study's folder or the work folder has one with the right key."""
    key = study.key(run)
    for folder in (study.folder, study.run_folder(run)):
        try:
            result = read_result(folder, run.name)
        except DataError as error:
            notice(f"A stored result of {run.name} is damaged, and is not used. {error}")
            continue
        if result and result.record["key"] == key:
            return result
    return None


def weights_folder(study: Study, run: Run) -> Path:
    """Where `ProgramGenerator.from_pretrained` finds a run's weights, if they were kept."""
    return study.run_folder(run) / "model"


def _pretrained(study: Study, run: Run) -> tuple[ProgramGenerator, Result]:
    with locked(study.settings, study.run_folder(run).name):
        if (result := finished(study, run)) is None:
            raise MissingInputError(
                f"There is no checkpoint at {weights_folder(study, run) / 'model.safetensors'}. "
                "Run 06_pretrain with the same parameters first."
            )
        try:
            return ProgramGenerator.from_pretrained(weights_folder(study, run)), result
        except (MissingInputError, StorageError, DataError):
            notice(f"The checkpoint of {run.name} is gone or damaged, so it is trained again.")
        result = _make(study, run, [RETRAINED])
        return ProgramGenerator.from_pretrained(weights_folder(study, run)), result


def training_examples(study: Study, run: Run) -> list[Example]:
    name, split = study.data_used(run)[0]
    if name in FINQA_BASED:
        return training_sample(study.data.load(name, split), run.train_size, study.settings.data_seed)
    return study.data.load(name, split, study.settings.pretrain_examples)


def test_examples(study: Study, name: str) -> list[Example]:
    """A FinQA-based test set is always whole. A generated one may be cut to its first `test_examples`."""
    return study.data.load(name, "test", None if name in FINQA_BASED else study.settings.test_examples)


def _test(study: Study, run: Run, model: ProgramGenerator, hardware: Hardware) -> tuple[dict[str, Any], dict[str, Any]]:
    summaries, outcomes, known = {}, {}, dict[Encoded, Program]()
    for name, _ in study.data_used(run)[2:]:
        examples = test_examples(study, name)
        evaluation = evaluate(model, examples, hardware, known)
        reachable = [within_reach(example, study.settings.row_text) for example in examples]
        summaries[name] = {
            "n": len(examples),
            "ceiling": 100 * sum(reachable) / len(examples),
            "program_accuracy": evaluation.program_accuracy,
            "execution_accuracy": evaluation.execution_accuracy,
        }
        outcomes[name] = {
            "ids": [example.id for example in examples],
            "program_correct": [int(verdict.program_correct) for verdict in evaluation.verdicts],
            "execution_correct": [int(verdict.execution_correct) for verdict in evaluation.verdicts],
            "within_reach": list(map(int, reachable)),
            "steps": [len(example.gold.steps) for example in examples],
        }
        if name in FINQA_BASED:
            outcomes[name]["programs"] = list(map(str, evaluation.programs))
    return summaries, outcomes


def _checkpoints(study: Study, run: Run) -> Checkpoints:
    s, lasting = study.settings, study.run_folder(run) / "checkpoints"
    if s.scratch_folder:
        return Checkpoints(s.scratch_folder / "checkpoints" / lasting.parent.name, s.checkpoint_seconds, lasting)
    return Checkpoints(lasting, s.checkpoint_seconds)


def _make(study: Study, run: Run, notes: list[str]) -> Result:
    s, started = study.settings, time.perf_counter()
    hardware, identity = hardware_for(s), study.identity(run)
    if start := parent(run, s):
        model, pretraining = _pretrained(study, start)
        model.config = replace(model.config, descriptions=run.descriptions)
        identity["pretrained"]["weights"] = read_json(weights_folder(study, start) / "config.json")["weights_digest"]
        notes, started = [*notes, *pretraining.record["notes"]], time.perf_counter()
    else:
        model = new_generator(s, run.descriptions, run.seed)
    examples, dev = training_examples(study, run), study.data.load(*study.data_used(run)[1], s.dev_examples)
    augment = study.data.anonymizer(run.seed) if run.train_set.endswith("_anonymized") else None
    checkpoints = _checkpoints(study, run)
    history = train(model, examples, recipe_for(run, s), dev, augment, hardware, checkpoints, run.name)
    tests, outcomes = _test(study, run, model, hardware)
    shown = predict(model, [study.data.variation.describe(example) for example in SHOWCASE], hardware)
    record = {
        **identity,
        "key": study.key(run),
        "profile": s.profile,
        "code": code_version(),
        "libraries": library_versions(),
        "hardware": hardware.describe(),
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "seconds": round(time.perf_counter() - started, 1),
        "notes": notes,
        "train_examples": len(examples),
        "dev": {"n": len(dev), "program_accuracy": max(accuracy for _, accuracy in history.dev)},
        "tests": tests,
        "showcase": list(map(str, shown)),
        "training": asdict(history),
    }
    if run.is_pretraining or matches(run, s.keep_weights):
        remove_leftovers(weights_folder(study, run))
        with atomic(weights_folder(study, run)) as scratch:
            model.save_pretrained(scratch)
    result = Result(record, outcomes)
    write_result(study.run_folder(run), result)
    write_result(study.folder, result)
    checkpoints.clear()
    return result


def carry_out(study: Study, run: Run) -> Result:
    """A run's result, made only if no finished one has its key. It may be killed at any moment and called again."""
    study.claim_folder()
    with locked(study.settings, study.run_folder(run).name):
        if (result := finished(study, run)) is None:
            return _make(study, run, [])
        if note := made_by_other_code(result.record["code"]):
            notice(f"Reusing {run.name}, {note}.")
        write_result(study.folder, result)
        _checkpoints(study, run).clear()
        if not (study.run_folder(run) / "runs").exists():  # So that a later change of settings does not lose it.
            write_result(study.run_folder(run), result)
        return result
