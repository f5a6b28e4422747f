"""Which of a study's weights and checkpoints are kept, and where."""

import math
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from nrpd_utils.core.example import Example
from nrpd_utils.core.files import atomic, read_json, remove_leftovers
from nrpd_utils.core.progress import notice
from nrpd_utils.model.checkpoints import Checkpoints
from nrpd_utils.model.generator import ProgramGenerator
from nrpd_utils.model.prediction import evaluate
from nrpd_utils.model.storing import shipped_models
from nrpd_utils.study.generators import hardware_for
from nrpd_utils.study.records import Result
from nrpd_utils.study.runs import Run, is_built_on, matches
from nrpd_utils.study.settings import Settings
from nrpd_utils.study.study import Study

MIRROR_SECONDS = 3600  # How often a checkpoint in the scratch folder is copied to the work folder.


def keeps_weights(run: Run, settings: Settings) -> bool:
    """Return whether a generator's weights are saved: because they were asked for, or another run starts from them."""
    return run.is_pretraining or matches(run, settings.keep_weights) or is_built_on(run, settings)


def weights_last(run: Run, settings: Settings) -> bool:
    """Return whether a run's saved weights go to the work folder, and not to the scratch folder."""
    return not settings.small_work_folder or run.is_pretraining or matches(run, settings.keep_weights)


def weights_folder(study: Study, run: Run) -> Path:
    """Return the folder in which `from_pretrained` finds a run's weights, if they were kept."""
    settings = study.settings
    lasting = study.run_folder(run) / "model"
    if settings.scratch_folder and not weights_last(run, settings) and not lasting.exists():
        return settings.scratch_folder / "models" / lasting.parent.name
    return lasting


def packed_folder(study: Study, run: Run) -> Path:
    """Return the folder of a run's weights in 8 bits. It is with the records, so that it outlives the work folder."""
    return study.folder / "weights" / f"{run.name}-{study.key(run)}"


def stored_digest(folder: Path) -> str | None:
    """Return the hash of the weights in a model's folder, as its configuration gives it."""
    return read_json(folder / "config.json").get("weights_digest")


def restore_from_packed(study: Study, run: Run, result: Result) -> None:
    """If a run's weights are gone, put its packed ones there: the study's own, or a shipped model with their hash."""
    if weights_folder(study, run).exists():
        return
    wanted = result.record.get("packed", {}).get("weights")
    for folder in (packed_folder(study, run), *shipped_models().values()):
        if (folder / "config.json").exists() and stored_digest(folder) == wanted:
            notice(f"The full weights of {run.name} are gone, so its packed ones are used.")
            with atomic(weights_folder(study, run)) as scratch:
                shutil.copytree(folder, scratch)
            return


def keep_weights(study: Study, run: Run, model: Any) -> None:
    """Save a model, of any kind that has `save_pretrained`, as a run's weights."""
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
    return {"weights": stored_digest(folder), "dev_program_accuracy": accuracy}


def checkpoints_of(study: Study, run: Run) -> Checkpoints:
    """Return the checkpoints of a run, which are in the scratch folder if there is one."""
    settings = study.settings
    lasting = study.run_folder(run) / "checkpoints"
    if not settings.scratch_folder:
        return Checkpoints(lasting, settings.checkpoint_seconds)
    fast = settings.scratch_folder / "checkpoints" / lasting.parent.name
    mirror_seconds = math.inf if settings.small_work_folder else MIRROR_SECONDS
    return Checkpoints(fast, settings.checkpoint_seconds, lasting, mirror_seconds)
