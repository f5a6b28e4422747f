"""Carrying out one run of any method: reuse it if it is finished, otherwise train, test and record it."""

import time
from contextlib import suppress
from datetime import UTC, datetime
from pkgutil import resolve_name
from typing import Any

from nrpd_utils.core.errors import DataError, MissingInputError, SettingsError, StorageError
from nrpd_utils.core.formats import RunRecord, read_stored
from nrpd_utils.core.progress import notice
from nrpd_utils.model.encoder import hub_revision
from nrpd_utils.study import records
from nrpd_utils.study.generators import hardware_for, load_generator
from nrpd_utils.study.methods import all_methods, find_method
from nrpd_utils.study.outcomes import Outcome, summarized, test_sets
from nrpd_utils.study.provenance import code_version, library_versions, made_by_other_code
from nrpd_utils.study.records import Result, read_result, write_result
from nrpd_utils.study.runs import Run, parent
from nrpd_utils.study.sets import is_labelled
from nrpd_utils.study.store import locked
from nrpd_utils.study.study import Study, run_settings
from nrpd_utils.study.training import Start, Trained, train_generator
from nrpd_utils.study.weights import checkpoints_of, restore_from_packed, stored_digest, weights_folder

RETRAINED = "The pretrained checkpoint was gone or damaged, and was trained again."


def carry_out(study: Study, run: Run) -> Result:
    """Return a run's result, made only if no finished one has its key. It may be killed and called again."""
    study.check_data(run)
    study.claim_folder(run)
    with locked(study.settings, study.run_folder(run).name):
        result = finished(study, run)
        if result is None:
            _check_revision(study, run)
            return make(study, run, notes=[])
        if note := _made_by_other_code(result):
            notice(f"Reusing {run.name}, {note}.")
        write_result(study.folder, result)
        checkpoints_of(study, run).clear()
        if not (study.run_folder(run) / "runs").exists():  # So that a later change of settings does not lose it.
            write_result(study.run_folder(run), result)
        return result


def make(study: Study, run: Run, notes: list[str]) -> Result:
    """Train a run as its method's record says, test it, and return its result, which is stored too."""
    method = find_method(run.method)
    if method is None:
        raise SettingsError(f"There is no method {run.method!r}. The methods are {', '.join(all_methods())}.")
    start = None
    if earlier := parent(run, study.settings):
        start = _start_from(study, earlier)
        notes = [*notes, *start.record["notes"]]

    started = time.perf_counter()
    train = resolve_name(method.make) if method.make else train_generator
    trained: Trained = train(study, run, start)
    outcomes = {name: trained.test(name, examples) for name, examples in test_sets(study, run).items()}
    facts = {"notes": notes, **trained.facts, **trained.facts_after_tests()}
    facts["seconds"] = round(time.perf_counter() - started, 1)

    result = _write_up(study, run, outcomes, facts)
    checkpoints_of(study, run).clear()
    return result


def finished(study: Study, run: Run) -> Result | None:
    """Return a run's stored result, if one has the right key. Another study's counts only if this very code made it."""
    key = study.key(run)
    for folder in (study.folder, study.run_folder(run)):
        try:
            result = read_result(folder, run.name)
        except DataError as error:
            notice(f"A stored result of {run.name} is damaged, and is not used. {error}")
            continue
        if result and result.record["key"] == key:
            is_own = folder == study.folder or not study.code or result.record.get("study") == study.settings.name
            if is_own or not _made_by_other_code(result):
                return result
    return None


def _made_by_other_code(result: Result) -> str:
    return made_by_other_code(result.record["code"], "runs", result.run.definition.code)


def _load(study: Study, run: Run) -> Any:
    """Return the model in a run's folder of weights."""
    folder = weights_folder(study, run)
    if run.definition.load:
        return resolve_name(run.definition.load)(folder)
    return load_generator(study, folder)


def _start_from(study: Study, run: Run) -> Start:
    """Return a finished run's model and record. Lost weights are restored from a packed copy, or trained again."""
    with locked(study.settings, study.run_folder(run).name):
        result = finished(study, run)
        if result is None:
            raise MissingInputError(
                f"There is no checkpoint at {weights_folder(study, run) / 'model.safetensors'}. "
                f"Run {run.notebook} with the same parameters first."
            )
        restore_from_packed(study, run, result)
        try:
            return Start(model=_load(study, run), record=result.record)
        except (MissingInputError, StorageError, DataError):
            notice(f"The checkpoint of {run.name} is gone or damaged, so it is trained again.")
        result = make(study, run, notes=[RETRAINED])
        return Start(model=_load(study, run), record=result.record)


def _encoder_revision(study: Study, run: Run) -> str | None:
    """Return the hub's commit of the study's encoder, or None if that is a folder or the run has no use for it."""
    if "encoder" not in run_settings(run, study.method):
        return None
    return hub_revision(study.settings.encoder, study.settings.encoder_revision)


def _check_revision(study: Study, run: Run) -> None:
    """Refuse to go on with a study whose encoder has changed on the hub since its earlier runs."""
    if study.settings.encoder_revision:
        return
    revision = _encoder_revision(study, run)
    if not revision:
        return
    for path in study.folder.glob("runs/*.json"):
        with suppress(DataError):  # A damaged record is reported when its run is asked for.
            record = read_stored(path, RunRecord, records.FORMAT)
            settings = record["settings"]
            earlier = record.get("encoder_revision")
            is_alike = settings.get("encoder") == study.method["encoder"] and not settings.get("encoder_revision")
            if is_alike and earlier not in (None, revision):
                raise SettingsError(
                    f"{study.settings.encoder} is now at commit {revision}, and {path.stem} was made with {earlier}. "
                    "Give the study another name, or set encoder_revision to one of them to make all its runs with it."
                )


def _write_up(study: Study, run: Run, outcomes: dict[str, Outcome], facts: dict[str, Any]) -> Result:
    """Store a run's result in the work folder and in the study's, and return it."""
    identity = study.identity(run)
    if earlier := parent(run, study.settings):
        identity["pretrained"]["weights"] = stored_digest(weights_folder(study, earlier))
    for name, outcome in outcomes.items():
        if not is_labelled(name):
            del outcome["programs"]
    record = {
        **identity,
        "key": study.key(run),
        "study": study.settings.name,
        "profile": study.settings.profile,
        "code": code_version(run.definition.code),
        "libraries": library_versions(),
        "encoder_revision": _encoder_revision(study, run),
        "hardware": hardware_for(study.settings).describe(),
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "tests": {name: summarized(outcome) for name, outcome in outcomes.items()},
    }
    result = Result(record=record | facts, outcomes=outcomes)
    write_result(study.run_folder(run), result)
    write_result(study.folder, result)
    return result
