"""A study: settings, the data that they call for, and the folder of its results."""

import shutil
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import Any

from nrpd_utils.core.errors import SettingsError
from nrpd_utils.core.files import atomic, digest
from nrpd_utils.core.progress import notice
from nrpd_utils.model.config import GeneratorConfig
from nrpd_utils.model.storing import model_folder, read_config
from nrpd_utils.study.datasets import Datasets
from nrpd_utils.study.parameters import notebook_parameters
from nrpd_utils.study.provenance import code_version
from nrpd_utils.study.records import read_results, read_study, write_study
from nrpd_utils.study.runs import EDITION, Run, chosen_runs, parent, starts_from_weights, tested_on
from nrpd_utils.study.sets import made_by, model_identity, with_sources
from nrpd_utils.study.settings import STAGE_PREFIXES, MethodSettings, Settings, load_settings
from nrpd_utils.study.store import locked

DEFAULTS = MethodSettings().model_dump(mode="json")
GENERATOR_SETTINGS = tuple(field.name for field in fields(GeneratorConfig) if field.name in DEFAULTS)
TRAINING_VERSION = 1  # Raise it when the same settings and data would train or test another way.


def _own_settings(run: Run, method: dict[str, Any]) -> dict[str, Any]:
    """Return the settings of a run that is no generator. The generator's reach it through its data alone."""
    own = (f"{run.stage}_", "dev_examples", "test_examples")
    keys = [key for key in method if key.startswith(own) or key in run.definition.also_set_by]
    sampled = [key for key in method if "_sample_" in key]  # On a share of the labels, each replaces its namesake.
    idle = sampled if run.train_size == "100%" else [key.replace("_sample_", "_") for key in sampled]
    return {key: method[key] for key in keys if key not in idle}


def _generator_settings(run: Run, method: dict[str, Any]) -> dict[str, Any]:
    """Return the settings of a generator's run: all but those of the stages that it does not go through."""
    used = {run.stage, "pretrain"} if run.definition.pretrained_on else {run.stage}
    unused = tuple(f"{stage}_" for stage in STAGE_PREFIXES if stage not in used)
    if used == {"further"}:  # With no pretraining, the `cold_` settings take the place of further training's.
        cold = {key: value for key, value in method.items() if key.startswith("cold_") and value is not None}
        method = method | {key.replace("cold_", "further_"): value for key, value in cold.items()}
    return {key: value for key, value in method.items() if not key.startswith(unused)}


def run_settings(run: Run, method: dict[str, Any]) -> dict[str, Any]:
    """Return the settings that bear on a run, so that a change to further training leaves pretraining alone."""
    return _generator_settings(run, method) if run.definition.is_generator else _own_settings(run, method)


def _domain_name(method: dict[str, Any]) -> str:
    """Return the name of the folder of a study's domain, without its hash, or nothing if it has no domain."""
    return str(method.get("domain") or "").rpartition("@")[0]


def data_in_words(method: dict[str, Any]) -> str:
    """Return words that say whether a study's data is real or invented, or name the domain that it is from."""
    words = {"real": "real", "sample": "invented"}
    rehearsal = ", scored on dev data" if method.get("test_on_dev") else ""
    if method.get("domain"):
        return f"the domain {_domain_name(method)}{rehearsal}"
    return f"{words[method['finqa_source']]} FinQA, {words[method['sec_source']]} filings{rehearsal}"


class Study:
    """Settings with their data and runs. `runs` are the paper's, and `beyond` the others."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.data = Datasets(settings, wanted=self.sets_needed)  # First, since it imports the additions.
        chosen = chosen_runs(settings)
        self.runs = [run for run in chosen if not run.is_beyond]
        self.beyond = [run for run in chosen if run.is_beyond]
        self.folder: Path = settings.figures_folder / settings.name

    def __repr__(self) -> str:
        s = self.settings
        sources = {"real": "real", "sample": "invented (the built-in sample)"}
        heading = f"Study {s.name!r}, profile {s.profile}: {s.encoder}"
        if s.domain:
            return f"{heading}\nDomain: {Path(s.domain).name}."
        return f"{heading}\nFinQA: {sources[s.finqa_source]}. SEC filings: {sources[s.sec_source]}."

    @property
    def caption(self) -> str:
        """Return a figure's caption: the profile, and whether its data is real."""
        return f"Profile {self.settings.profile}; {data_in_words(self.method)}."

    @cached_property
    def method(self) -> dict[str, Any]:
        """Return the settings that results depend on, with files named by their content and not by their place."""
        s = self.settings
        own = self.data.variation.source
        return s.method() | {
            "domain": s.domain and f"{Path(s.domain).name}@{self.data.domain_content}",
            "encoder": model_identity(s.encoder),
            "guided_encoder": model_identity(s.guided_encoder),
            "guided_proposer": s.guided_proposer and model_identity(s.guided_proposer),
            "renaming_tokenizer": s.renaming_tokenizer and model_identity(s.renaming_tokenizer),
            "pretrain_weights": s.pretrain_weights and f"{Path(s.pretrain_weights).name}@{self._weights_digest}",
            "variation": s.variation and f"{Path(s.variation).name}@{own}",
        }

    @cached_property
    def _weights_digest(self) -> str:
        """Return the hash of `pretrain_weights`, which must be of the model that the settings speak of."""
        s = self.settings
        stored = read_config(model_folder(s.pretrain_weights or ""), "generator")
        config = GeneratorConfig(**stored["generator"])
        theirs = {key: getattr(config, key) for key in GENERATOR_SETTINGS}
        theirs |= {"encoder": stored["base"]["name"]} if stored.get("base") else {}
        if s.encoder_layers:
            theirs["encoder_layers"] = stored["encoder"].get("num_hidden_layers")
        if s.encoder_width:
            theirs["encoder_width"] = stored["encoder"].get("hidden_size")
        if others := [f"{key}={value}" for key, value in theirs.items() if getattr(s, key) != value]:
            raise SettingsError(
                f"pretrain_weights={s.pretrain_weights} was made with {', '.join(others)}. Set the same. "
                "The shipped weights fit the laptop profile."
            )
        return str(stored["weights_digest"])

    def data_used(self, run: Run) -> list[tuple[str, str]]:
        """Return the (set, split) that a run is trained on, the one it is checked on, then those it is tested on."""
        dev = "descjargon_anonymized" if run.train_set == "uniform_anonymized" else run.train_set
        tests = [(name, "test") for name in tested_on(run, self.settings)]
        return [(run.train_set.removesuffix("_anonymized"), "train"), (dev, "dev"), *tests]

    def data_needed(self, run: Run) -> list[tuple[str, str]]:
        """Return every (set, split) that a run reads."""
        return [*self.data_used(run), *run.definition.also_reads]

    def sets_needed(self) -> list[str]:
        """Return the sets that this study's runs read and those that they are made from, in the order of making."""
        return with_sources(name for run in (*self.runs, *self.beyond) for name, _ in self.data_needed(run))

    def needs(self, notebook: str) -> list[str]:
        """Return the sets that a notebook must make for this study's runs."""
        return [name for name in self.sets_needed() if made_by(name) == notebook]

    def identity(self, run: Run) -> dict[str, Any]:
        """Return everything that decides a run's result."""
        start = parent(run, self.settings)
        used = self.data_needed(run)
        splits = {name: self.data.manifest(name)["splits"] for name in dict.fromkeys(name for name, _ in used)}
        given = {"run": self.method["pretrain_weights"]} if starts_from_weights(run, self.settings) else None
        return {
            "run": vars(run),
            "version": run.definition.version or TRAINING_VERSION,
            "settings": run_settings(run, self.method),
            "data": {f"{name}/{split}": splits[name][split]["content"] for name, split in used},
            "pretrained": {"run": start.name, "key": self.key(start)} if start else given,
        }

    def key(self, run: Run) -> str:
        """Return a hash of a run's identity. A stored result is reused only if it has this key."""
        identity = self.identity(run)
        # A setting at its default is left out, so that adding a setting does not change the keys of stored runs.
        changed = {k: v for k, v in identity["settings"].items() if v != DEFAULTS[k]}
        return digest(identity | {"settings": changed})

    def run_folder(self, run: Run) -> Path:
        """Return a run's place in the work folder, which studies share if they were begun with the same code."""
        code = self._added_code(run).get(run.method, self.code)
        return self.settings.work_folder / "runs" / "-".join(filter(None, (run.name, self.key(run), code)))

    @property
    def code(self) -> str | None:
        """Return a hash of the code that the study was begun with, or None if it is from a release that kept none."""
        stored = self.check_folder()
        return stored.get("code") if stored else code_version()["runs"][:8]

    def _added_code(self, run: Run | None) -> dict[str, str]:
        """Return, for this run's method and each added one that the study has begun, the hash of its code then."""
        stored = self.check_folder()
        if stored and "added_code" not in stored:  # Its one hash covers every method.
            return {}
        begun = stored["added_code"] if stored else {}
        if run is None or run.definition.code is None:
            return begun
        return {run.method: code_version(run.definition.code)["runs"][:8]} | begun

    def _protect_reference(self, difference: str) -> None:
        if self.settings.name.lower() == "reference" and not self.settings.overwrite_reference:
            raise SettingsError(
                f"{self.folder} is the published study, and was made with other {difference} than these. "
                "Choose another name or, to replace its runs, set overwrite_reference=true."
            )

    def check_settings(self) -> None:
        """Refuse to add to the published study runs with other settings, and weights that do not fit the settings."""
        method = self.method
        stored = self.check_folder()
        if stored and (stored["edition"] != EDITION or DEFAULTS | stored["settings"] != method):
            self._protect_reference("settings")

    def check_data(self, run: Run) -> None:
        """Refuse to add to the published study a run on other data than its runs had."""
        if self.settings.name.lower() != "reference":
            return
        own = self.identity(run)["data"]
        for result in read_results(self.folder):
            if any(own.get(name, content) != content for name, content in result.record["data"].items()):
                self._protect_reference("data")

    def check_folder(self) -> dict[str, Any] | None:
        """Return what the study's folder says of itself, if anything. One of another profile or domain is refused."""
        stored = read_study(self.folder) if (self.folder / "study.json").exists() else None
        if stored and stored["profile"] != self.settings.profile:
            raise SettingsError(
                f"{self.folder} holds a study of the {stored['profile']} profile, not of {self.settings.profile}. "
                f"Choose another name, or the profile {stored['profile']}."
            )
        if stored and _domain_name(stored["settings"]) != Path(self.settings.domain or "").name:
            raise SettingsError(
                f"{self.folder} holds a study of {data_in_words(DEFAULTS | stored['settings'])}, "
                f"not of {data_in_words(self.method)}. Choose another name."
            )
        return stored

    def claim_folder(self, run: Run | None = None) -> None:
        """Note the settings beside the results, for reports to read, and the code of a run that is about to begin."""
        s = self.settings
        self.check_settings()
        with locked(s, f"study-{s.name}"):
            stored = self.check_folder()
            if stored and stored["edition"] < EDITION:
                self._keep_copy(stored["edition"])
            repeats = max(s.repeats, stored["repeats"] if stored else 1)
            facts = {"profile": s.profile, "edition": EDITION, "code": self.code, "repeats": repeats}
            if not stored or "added_code" in stored:
                facts["added_code"] = self._added_code(run)
            write_study(self.folder, facts | {"settings": self.method})

    def _keep_copy(self, edition: int) -> None:
        """Copy the results of an earlier edition to a folder beside the study's, unless that has been done."""
        name = self.settings.name
        copy = self.folder.with_name(f"{name}-edition{edition}")
        if not copy.exists():
            with atomic(copy) as scratch:
                shutil.copytree(self.folder, scratch)
            notice(f"This version makes other data than {name} had, so its results are kept in {copy}.")


def open_study(profile: str | None = None, **settings: Any) -> Study:
    """Return a profile's study, with some settings changed. In a notebook, the parameters cell changes them too."""
    given = notebook_parameters() | settings
    from_cell = given.pop("profile", None)
    return Study(load_settings(profile or from_cell, **given))
