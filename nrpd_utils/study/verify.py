"""Checking a study: rebuild its test sets, and judge its stored predictions again."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nrpd_utils.core.errors import SettingsError
from nrpd_utils.core.score import judge, read_predictions
from nrpd_utils.study.records import Result, read_results, read_study
from nrpd_utils.study.runs import EDITION
from nrpd_utils.study.sets import LABELLED, with_sources
from nrpd_utils.study.settings import Method, load_settings
from nrpd_utils.study.study import Study


def reopen(folder: Path, **overrides: Any) -> Study:
    """The study whose records are in a folder, with the settings that they were made with."""
    stored = read_study(folder)
    settings = Method().model_dump(mode="json") | stored["settings"] | {"repeats": stored["repeats"]} | overrides
    for key in ("variation", "encoder", "renaming_tokenizer", "guided_encoder", "guided_proposer"):
        if "@" in (settings[key] or "") and key not in overrides:
            raise SettingsError(
                f"This study's {key} was a local one, {settings[key]}. Give its path: --set {key}=PATH."
            )
    return Study(load_settings(stored["profile"], **settings | {"name": folder.name, "figures_folder": folder.parent}))


def can_rebuild(study: Study, name: str) -> bool:
    """Whether this version still makes a set as the stored study had it.

    Since edition 1, generated data has changed, with the sample that is made of it, and so has official retrieval.
    """
    s = study.settings
    has_changed = "statements" in with_sources([name]) or s.finqa_source == "sample" or s.retrieval == "official"
    return read_study(study.folder)["edition"] == EDITION or not has_changed


def _faults(study: Study, result: Result, name: str) -> Iterator[str]:
    outcome, record = result.outcomes[name], result.record
    for measure in ("program", "execution"):
        verdicts = outcome[f"{measure}_correct"]
        if abs(100 * sum(verdicts) / len(verdicts) - record["tests"][name][f"{measure}_accuracy"]) > 1e-6:
            yield f"the record's {measure} accuracy is not that of its verdicts"
    if not can_rebuild(study, name):
        return
    if study.data.manifest(name)["splits"]["test"]["content"] != record["data"][f"{name}/test"]:
        yield "the rebuilt test set is not the one that the run was tested on"
    if name not in LABELLED:
        return
    examples = study.data.load(name, "test")
    stored = dict(
        zip(outcome["ids"], zip(outcome["execution_correct"], outcome["program_correct"], strict=True), strict=True)
    )
    files: dict[str, Any] = {"stored": dict(zip(outcome["ids"], outcome["programs"], strict=True))}
    if name == "finqa":
        files["official-format"] = read_predictions(study.folder / "predictions" / f"{result.run.name}.json.gz")
    for kind, programs in files.items():
        if changed := sum(judge(programs.get(e.id), e) != stored.get(e.id) for e in examples):
            yield f"{changed} of the {kind} predictions get another verdict"


def verify(study: Study) -> Iterator[tuple[Result, str, list[str]]]:
    """Each run and test set, with what is wrong. Generated sets keep no programs to judge again."""
    results = read_results(study.folder)
    tested = {name for result in results for name in result.outcomes}
    for name in with_sources(name for name in tested if can_rebuild(study, name)):
        study.data.make(name)
    for result in results:
        for name in result.outcomes:
            yield result, name, list(_faults(study, result, name))
