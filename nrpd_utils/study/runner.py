"""Carrying out one run: reuse it if it is finished, otherwise train, test and record it."""

import math
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, fields, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeVar

import torch

from nrpd_utils.core.diagnosis import cause
from nrpd_utils.core.errors import DataError, MissingInputError, SettingsError, StorageError
from nrpd_utils.core.example import Example
from nrpd_utils.core.files import atomic, read_json, remove_leftovers
from nrpd_utils.core.formats import RunRecord, read_stored
from nrpd_utils.core.program import Program
from nrpd_utils.core.progress import notice
from nrpd_utils.core.score import judge
from nrpd_utils.data.finqa import training_sample
from nrpd_utils.model.checkpoints import Checkpoints
from nrpd_utils.model.config import GeneratorConfig
from nrpd_utils.model.encoder import hub_revision
from nrpd_utils.model.encoding import Encoded
from nrpd_utils.model.generator import ProgramGenerator
from nrpd_utils.model.hardware import Hardware, choose_hardware
from nrpd_utils.model.prediction import evaluate, predict
from nrpd_utils.model.recipe import Recipe
from nrpd_utils.model.storing import shipped_models
from nrpd_utils.model.training import train
from nrpd_utils.paper.context import within_reach
from nrpd_utils.study import records
from nrpd_utils.study.methods import ALL_METHODS
from nrpd_utils.study.provenance import code_version, library_versions, made_by_other_code
from nrpd_utils.study.records import Result, read_result, write_result
from nrpd_utils.study.runs import Run, matches, parent, rows, starts_from_weights
from nrpd_utils.study.sets import LABELLED
from nrpd_utils.study.settings import Settings
from nrpd_utils.study.showcase import SHOWCASE
from nrpd_utils.study.store import locked
from nrpd_utils.study.study import GENERATOR_SETTINGS, Study, run_settings

RETRAINED = "The pretrained checkpoint was gone or damaged, and was trained again."
SUMMARIES = {
    "ceiling": "within_reach",
    "program_accuracy": "program_correct",
    "execution_accuracy": "execution_correct",
}

Model = TypeVar("Model")
Outcome = dict[str, list[Any]]
View = Callable[[Example], Example]
Make = Callable[[Study, Run, list[str]], Result]


def as_it_is(example: Example) -> Example:
    return example


def view_of(run: Run) -> View:
    return resolve_name(run.definition.view) if run.definition.view else as_it_is


def recipe_for(run: Run, settings: Settings) -> Recipe:
    """The settings that Recipe knows, with `pretrain_epochs` or `further_epochs` as `epochs`, and so on."""
    values = {name.removeprefix(f"{run.stage}_"): value for name, value in run_settings(run, dict(settings)).items()}
    values |= {"max_examples": values["examples"], "seed": run.seed}
    values["batch_size"] = values["batch_size"] or settings.batch_size
    if not values.get("shortcuts", True):
        values |= {"freeze_embeddings": False, "attention_dropout": None}
    return Recipe(**{field.name: values[field.name] for field in fields(Recipe) if field.name in values})


def generator_config(settings: Settings, descriptions: bool = True) -> GeneratorConfig:
    return GeneratorConfig(descriptions, **{name: getattr(settings, name) for name in GENERATOR_SETTINGS})


def new_generator(settings: Settings, descriptions: bool = True, seed: int = 0) -> ProgramGenerator:
    s, config = settings, generator_config(settings, descriptions)
    return ProgramGenerator.from_encoder(s.encoder, config, s.encoder_layers, s.encoder_width, seed, s.encoder_revision)


def trained_generator(settings: Settings, kind: type[ProgramGenerator] | None = None) -> tuple[ProgramGenerator, str]:
    """The shipped `pretrained`, or that of another kind of generator, for a notebook to show, and its name in words.

    It needs the hub's weights, so a study that does without them gets a new generator of its own instead.
    """
    s, name = settings, kind.KIND if kind else "pretrained"
    if s.encoder_width or Path(s.encoder).is_dir():
        model = kind.from_encoder(s.encoder, None, s.encoder_layers, s.encoder_width) if kind else new_generator(s)
        return model.eval(), "an untrained model, since this study uses no weights from the hub"
    return (kind or ProgramGenerator).from_pretrained(name), f"the shipped model {name}"


def load_generator(study: Study, folder: str | Path) -> ProgramGenerator:
    """Open a generator that a study saved, with its variation's change to the model."""
    return ProgramGenerator.from_pretrained(folder, study.data.variation.own_model)


def hardware_for(settings: Settings) -> Hardware:
    return choose_hardware(settings.device, settings.precision, settings.threads)


def encoder_revision(study: Study, run: Run) -> str | None:
    """Return the hub's commit of the study's encoder, or None if that is a folder or the run has no use for it."""
    s = study.settings
    return hub_revision(s.encoder, s.encoder_revision) if "encoder" in run_settings(run, study.method) else None


def check_revision(study: Study, run: Run) -> None:
    """Refuse to go on with a study whose encoder has changed on the hub since its earlier runs."""
    if study.settings.encoder_revision or not (revision := encoder_revision(study, run)):
        return
    for path in study.folder.glob("runs/*.json"):
        with suppress(DataError):  # A damaged record is reported when its run is asked for.
            record = read_stored(path, RunRecord, records.FORMAT)
            settings, earlier = record["settings"], record.get("encoder_revision")
            is_alike = settings.get("encoder") == study.method["encoder"] and not settings.get("encoder_revision")
            if is_alike and earlier not in (None, revision):
                raise SettingsError(
                    f"{study.settings.encoder} is now at commit {revision}, and {path.stem} was made with {earlier}. "
                    "Give the study another name, or set encoder_revision to one of them to make all its runs with it."
                )


def finished(study: Study, run: Run) -> Result | None:
    """The run's result, if there is one with the right key. Another study's counts only if this very code made it."""
    key = study.key(run)
    for folder in (study.folder, study.run_folder(run)):
        try:
            result = read_result(folder, run.name)
        except DataError as error:
            notice(f"A stored result of {run.name} is damaged, and is not used. {error}")
            continue
        if result and result.record["key"] == key:
            is_own = folder == study.folder or not study.code or result.record.get("study") == study.settings.name
            if is_own or not made_by_other_code(result.record["code"]):
                return result
    return None


def keeps_weights(run: Run, settings: Settings) -> bool:
    """Return whether a generator's weights are saved: because they were asked for, or another run starts from them."""
    is_parent = any(parent(row.run, settings) == run for row in rows(settings.seed))
    return is_parent or run.is_pretraining or matches(run, settings.keep_weights)


def weights_last(run: Run, settings: Settings) -> bool:
    """Return whether a run's saved weights go to the work folder, and not to the scratch folder."""
    return not settings.small_work_folder or run.is_pretraining or matches(run, settings.keep_weights)


def weights_folder(study: Study, run: Run) -> Path:
    """Where `ProgramGenerator.from_pretrained` finds a run's weights, if they were kept."""
    s, lasting = study.settings, study.run_folder(run) / "model"
    if s.scratch_folder and not weights_last(run, s) and not lasting.exists():
        return s.scratch_folder / "models" / lasting.parent.name
    return lasting


def packed_folder(study: Study, run: Run) -> Path:
    """Where `pack_weights` keeps a run's weights in 8 bits: with the records, so that they outlive the work folder."""
    return study.folder / "weights" / f"{run.name}-{study.key(run)}"


def _packed_copy(study: Study, run: Run, result: Result) -> Path | None:
    """The folder of a run's packed weights: the study's own, or a shipped model that has their hash."""
    digest = result.record.get("packed", {}).get("weights")
    configs = (folder / "config.json" for folder in (packed_folder(study, run), *shipped_models().values()))
    return next((c.parent for c in configs if c.exists() and read_json(c).get("weights_digest") == digest), None)


def weights_of(study: Study, run: Run, load: Callable[[Path], Model], make: Make) -> tuple[Model, Result]:
    """A finished run's model. Its packed copy stands in for lost weights, and failing that `make` trains it again."""
    with locked(study.settings, study.run_folder(run).name):
        if (result := finished(study, run)) is None:
            maker = (
                "06_pretrain" if run.is_pretraining else "09_beyond_the_paper" if run.is_beyond else "07_further_train"
            )
            raise MissingInputError(
                f"There is no checkpoint at {weights_folder(study, run) / 'model.safetensors'}. "
                f"Run {maker} with the same parameters first."
            )
        if not weights_folder(study, run).exists() and (packed := _packed_copy(study, run, result)):
            notice(f"The full weights of {run.name} are gone, so its packed ones are used.")
            with atomic(weights_folder(study, run)) as scratch:
                shutil.copytree(packed, scratch)
        try:
            return load(weights_folder(study, run)), result
        except (MissingInputError, StorageError, DataError):
            notice(f"The checkpoint of {run.name} is gone or damaged, so it is trained again.")
        result = make(study, run, [RETRAINED])
        return load(weights_folder(study, run)), result


def training_examples(study: Study, run: Run) -> list[Example]:
    name, split = study.data_used(run)[0]
    if name in LABELLED:
        return training_sample(study.data.load(name, split), run.train_size, study.settings.data_seed)
    return study.data.load(name, split, study.settings.pretrain_examples)


def test_limit(study: Study, name: str) -> int | None:
    """A labelled test set is always whole. A generated one may be cut to its first `test_examples`."""
    return None if name in LABELLED else study.settings.test_examples


def judged(examples: Sequence[Example], programs: Sequence[Program], reachable: Sequence[bool]) -> Outcome:
    verdicts = list(map(judge, programs, examples))
    return {
        "ids": [example.id for example in examples],
        "program_correct": [int(verdict.program_correct) for verdict in verdicts],
        "execution_correct": [int(verdict.execution_correct) for verdict in verdicts],
        "within_reach": list(map(int, reachable)),
        "steps": [len(example.gold.steps) for example in examples],
        "causes": list(map(cause, programs, examples, reachable)),
        "programs": list(map(str, programs)),
    }


def test_sets(study: Study, run: Run) -> dict[str, list[Example]]:
    return {name: study.data.load(name, "test", test_limit(study, name)) for name, _ in study.data_used(run)[2:]}


def test_generator(study: Study, run: Run, model: ProgramGenerator, view: View = as_it_is) -> dict[str, Outcome]:
    outcomes, known, hardware = {}, dict[Encoded, Program](), hardware_for(study.settings)
    for name, examples in test_sets(study, run).items():
        seen = list(map(view, examples))
        reachable = [within_reach(example, study.settings.row_text) for example in seen]
        outcomes[name] = judged(examples, predict(model, seen, hardware, known), reachable)
    return outcomes


def write_up(study: Study, run: Run, started: float, outcomes: dict[str, Outcome], facts: dict[str, Any]) -> Result:
    """Record a run that began at `started`, in the work folder and in the study's."""
    identity, tests = study.identity(run), {}
    if start := parent(run, study.settings):
        identity["pretrained"]["weights"] = read_json(weights_folder(study, start) / "config.json")["weights_digest"]
    for name, outcome in outcomes.items():
        n = len(outcome["ids"])
        tests[name] = {"n": n} | {key: 100 * sum(outcome[measure]) / n for key, measure in SUMMARIES.items()}
        if name not in LABELLED:
            del outcome["programs"]
    record = {
        **identity,
        "key": study.key(run),
        "study": study.settings.name,
        "profile": study.settings.profile,
        "code": code_version(),
        "libraries": library_versions(),
        "encoder_revision": encoder_revision(study, run),
        "hardware": hardware_for(study.settings).describe(),
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "seconds": round(time.perf_counter() - started, 1),
        "tests": tests,
    }
    result = Result(record | facts, outcomes)
    write_result(study.run_folder(run), result)
    write_result(study.folder, result)
    return result


def keep_weights(study: Study, run: Run, model: Any) -> None:
    remove_leftovers(weights_folder(study, run))
    with atomic(weights_folder(study, run)) as scratch:
        model.save_pretrained(scratch)


def pack(study: Study, run: Run, model: ProgramGenerator, dev: Sequence[Example]) -> dict[str, Any]:
    """Pack a run's weights, and return the hash and the dev accuracy of the packed file itself."""
    folder = packed_folder(study, run)
    remove_leftovers(folder)
    with atomic(folder) as scratch:
        model.save_pretrained(scratch, base=study.settings.encoder, revision=study.settings.encoder_revision)
    packed = model.from_pretrained(folder, study.data.variation.own_model if model.is_changed else None)
    accuracy = evaluate(packed, dev, hardware_for(study.settings)).program_accuracy
    return {"weights": read_json(folder / "config.json")["weights_digest"], "dev_program_accuracy": accuracy}


def checkpoints_of(study: Study, run: Run) -> Checkpoints:
    s, lasting = study.settings, study.run_folder(run) / "checkpoints"
    if s.scratch_folder:
        fast = s.scratch_folder / "checkpoints" / lasting.parent.name
        return Checkpoints(fast, s.checkpoint_seconds, lasting, math.inf if s.small_work_folder else 3600)
    return Checkpoints(lasting, s.checkpoint_seconds)


def train_generator(study: Study, run: Run, notes: list[str], view: View) -> Result:
    """Train, test and record a program generator, which sees each example through `view`."""
    s, started, hardware = study.settings, time.perf_counter(), hardware_for(study.settings)
    variation = study.data.variation
    if start := parent(run, s):
        model, pretraining = weights_of(study, start, partial(load_generator, study), make)
        notes, started = [*notes, *pretraining.record["notes"]], time.perf_counter()
    elif s.pretrain_weights and starts_from_weights(run, s):
        torch.manual_seed(run.seed)  # A variation may add layers.
        model = load_generator(study, s.pretrain_weights)
    else:
        model = new_generator(s, run.descriptions, run.seed).changed(variation.own_model)
    model.config = replace(model.config, descriptions=run.descriptions)
    model.decoder.choice_loss = variation.loss or model.decoder.choice_loss
    examples = list(map(view, training_examples(study, run)))
    dev = list(map(view, study.data.load(*study.data_used(run)[1], s.dev_examples)))
    augment = study.data.anonymizer(run.seed) if run.train_set.endswith("_anonymized") else None
    showcase = list(map(variation.describe, SHOWCASE))  # Now, so that a hook which fails on them loses no training.
    checkpoints = checkpoints_of(study, run)
    history = train(model, examples, recipe_for(run, s), dev, augment, hardware, checkpoints, run.name)
    outcomes = test_generator(study, run, model, view)
    shown = predict(model, showcase, hardware)
    if keeps_weights(run, s):
        keep_weights(study, run, model)
    facts = {
        "notes": notes,
        "train_examples": len(examples),
        "dev": {"n": len(dev), "program_accuracy": max(accuracy for _, accuracy in history.dev)},
        "dev_curve": history.dev,
        "stopped": history.stopped,
        "showcase": list(map(str, shown)),
        "training": asdict(history),
    }
    if matches(run, s.pack_weights):
        facts["packed"] = pack(study, run, model, dev)
    result = write_up(study, run, started, outcomes, facts)
    checkpoints.clear()
    return result


def retest(study: Study, run: Run, notes: list[str]) -> Result:
    """Test the generator of a run's parent on the run's own test sets."""
    start = replace(run, method=run.base_method)
    model, earlier = weights_of(study, start, partial(load_generator, study), make)
    started, facts = time.perf_counter(), {key: earlier.record[key] for key in ("train_examples", "dev")}
    outcomes = test_generator(study, run, model, view_of(start))
    return write_up(study, run, started, outcomes, {"notes": [*notes, *earlier.record["notes"]], **facts})


def make(study: Study, run: Run, notes: list[str], view: View | None = None) -> Result:
    """Make a run as its method's record says."""
    if run.method not in ALL_METHODS:
        raise SettingsError(f"There is no method {run.method!r}. The methods are {', '.join(ALL_METHODS)}.")
    if run.definition.make:
        return resolve_name(run.definition.make)(study, run, notes)
    return train_generator(study, run, notes, view or view_of(run))


def carry_out(study: Study, run: Run, make: Make = make) -> Result:
    """A run's result, made only if no finished one has its key. It may be killed at any moment and called again."""
    study.check_data(run)
    study.claim_folder()
    with locked(study.settings, study.run_folder(run).name):
        if (result := finished(study, run)) is None:
            check_revision(study, run)
            return make(study, run, [])
        if note := made_by_other_code(result.record["code"]):
            notice(f"Reusing {run.name}, {note}.")
        write_result(study.folder, result)
        checkpoints_of(study, run).clear()
        if not (study.run_folder(run) / "runs").exists():  # So that a later change of settings does not lose it.
            write_result(study.run_folder(run), result)
        return result
