"""Checking a study: rebuild its test sets, and judge its stored predictions again."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from nrpd_utils.core.errors import SettingsError
from nrpd_utils.core.score import judge, read_predictions
from nrpd_utils.data.sec.ingest import input_files
from nrpd_utils.study.records import Result, read_results, read_study, with_kept
from nrpd_utils.study.runs import Run, matches, study_rows
from nrpd_utils.study.sets import with_sources
from nrpd_utils.study.settings import MethodSettings, load_settings
from nrpd_utils.study.study import Study

MOST_DIFFERENT = 0.05  # The share of examples that may differ when the data is another copy of the same set.


class Finding(NamedTuple):
    """What checking one run on one test set has shown."""

    result: Result
    test_set: str
    faults: list[str]
    note: str  # How far the figure was checked.


def reopen(folder: Path, **overrides: Any) -> Study:
    """Return the study whose records are in a folder, with the settings that they were made with."""
    stored = read_study(folder)
    settings = MethodSettings().model_dump(mode="json") | stored["settings"] | {"repeats": stored["repeats"]}
    settings |= {"pretrain_weights": settings["pretrain_weights"] and settings["pretrain_weights"].rpartition("@")[0]}
    settings |= overrides
    for key in ("domain", "variation", "encoder", "renaming_tokenizer", "guided_encoder", "guided_proposer"):
        if "@" in (settings[key] or "") and key not in overrides:
            raise SettingsError(
                f"This study's {key} was a local one, {settings[key]}. Give its path: --set {key}=PATH."
            )
    return Study(load_settings(stored["profile"], **settings | {"name": folder.name, "figures_folder": folder.parent}))


def _obstacle(study: Study, name: str) -> str:
    """Return why a set cannot be made as the stored study had it, or nothing if it can.

    Since edition 1, generated data has changed, with the sample that is made of it, and so has official retrieval.
    Since edition 2, so have the words that anonymization draws.
    """
    s = study.settings
    is_generated = "statements" in with_sources([name])
    edition = read_study(study.folder)["edition"]
    changed_after_1 = is_generated or s.finqa_source == "sample" or s.retrieval == "official"
    changed_after_2 = "anonymized" in name
    if (edition <= 1 and changed_after_1) or (edition <= 2 and changed_after_2):
        return "only the release that made this set can rebuild it"
    if is_generated and s.sec_source == "real" and not input_files(s.data_folder):
        return "rebuilding this set needs the SEC filings, which 01_ingest_sec downloads"
    return ""


def _judged_again(study: Study, result: Result, name: str, is_same_data: bool) -> tuple[list[str], str]:
    """Return the faults that judging a labelled set's predictions by example id finds, and a note."""
    outcome = result.outcomes[name]
    examples = study.data.load(name, "test")
    verdicts = zip(outcome["execution_correct"], outcome["program_correct"], strict=True)
    stored = dict(zip(outcome["ids"], verdicts, strict=True))
    shared = [example for example in examples if example.id in stored]
    gone = len(stored) - len(shared)
    new = len(examples) - len(shared)
    files: dict[str, Any] = {"stored": dict(zip(outcome["ids"], outcome["programs"], strict=True))}
    if name == "finqa":
        files["official-format"] = read_predictions(study.folder / "predictions" / f"{result.run.name}.json.gz")
    changed = {}
    for kind, given in files.items():
        changed[kind] = len([e for e in shared if judge(given.get(e.id), e) != stored[e.id]])
    if is_same_data and not gone and not new:
        return [f"{n} of the {kind} predictions get another verdict" for kind, n in changed.items() if n], "confirmed"
    most = max(changed.values())
    counts = f"of {len(stored)} examples, {most} get another verdict and {gone} are not in your data, which adds {new}"
    if is_same_data or most + gone + new > MOST_DIFFERENT * len(stored):
        return [f"the rebuilt test set is not the one that the run was tested on: {counts}"], ""
    return [], f"confirmed by example id on another copy of the data: {counts}"


def _check(study: Study, result: Result, name: str) -> Finding:
    outcome = result.outcomes[name]
    record = result.record
    faults = []
    for measure in ("program", "execution"):
        verdicts = outcome[f"{measure}_correct"]
        if abs(100 * sum(verdicts) / len(verdicts) - record["tests"][name][f"{measure}_accuracy"]) > 1e-6:
            faults.append(f"the record's {measure} accuracy is not that of its verdicts")
    if obstacle := _obstacle(study, name):
        return Finding(result, name, faults, f"its verdicts add up, but {obstacle}")
    is_same_data = study.data.manifest(name)["splits"]["test"]["content"] == record["data"][f"{name}/test"]
    if "programs" in outcome:
        more, note = _judged_again(study, result, name, is_same_data)
        return Finding(result, name, faults + more, note)
    if not is_same_data:
        faults.append("the rebuilt test set is not the one that the run was tested on")
    return Finding(result, name, faults, "confirmed")


def _chosen(study: Study) -> list[tuple[Result, str]]:
    """Return the runs that `exhibits` and `runs` select, with each of their test sets."""
    s = study.settings
    shown = {(row.run, row.test_set) for row in study_rows(dict(s), s.repeats) if row.exhibit in s.exhibits}
    results = [result for result in read_results(study.folder) if not s.runs or matches(result.run, s.runs)]
    return [(r, name) for r in results for name in r.outcomes if not s.exhibits or (r.run, name) in shown]


def findings(folder: Path, **overrides: Any) -> Iterator[Finding]:
    """Yield a finding on each chosen figure of a study, kept runs too. Generated sets keep no programs to judge."""
    figures = []
    seen: set[Run] = set()
    for each in with_kept(folder):
        study = reopen(each, **overrides)
        chosen = [(result, name) for result, name in _chosen(study) if result.run not in seen]
        figures.append((study, chosen))
        seen |= {result.run for result, _ in chosen}
    if not any(chosen for _, chosen in figures):
        raise SettingsError(f"{folder} has no finished run of those that were asked for.")
    for study, chosen in figures:
        for name in with_sources({name for _, name in chosen if not _obstacle(study, name)}):
            study.data.make(name)
        for result, name in chosen:
            yield _check(study, result, name)
