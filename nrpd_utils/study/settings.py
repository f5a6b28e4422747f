"""Every setting, checked and coerced in one place.

The defaults are the paper's, and profiles change them. A new setting defaults to what stored studies did without it.
"""

import difflib
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from nrpd_utils.core.errors import SettingsError
from nrpd_utils.core.files import digest
from nrpd_utils.core.strict_yaml import read_yaml
from nrpd_utils.model.storing import model_folder
from nrpd_utils.study.folders import home, shipped


def listed(value: Any) -> Any:
    """Return text with commas, which is how `papermill -p` and `--set` give a list, as that list."""
    return [part.strip() for part in value.strip("[]").split(",") if part.strip()] if isinstance(value, str) else value


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("it should be a number")
    return value


Count = Annotated[int, Field(ge=1), BeforeValidator(_not_a_flag)]
Seed = Annotated[int, Field(ge=0, lt=2**31), BeforeValidator(_not_a_flag)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False), BeforeValidator(_not_a_flag)]
Share = Annotated[float, Field(ge=0, lt=1), BeforeValidator(_not_a_flag)]
Sizes = Annotated[tuple[Count, Count, Count], BeforeValidator(listed)]
Patterns = Annotated[tuple[str, ...], BeforeValidator(listed)]
Exhibit = Literal["table1", "table2", "table3", "table4", "figure3", "appendix_c", "beyond", "whole_page"]
# A setting whose name starts with one of these bears only on the runs of that stage.
STAGE_PREFIXES = ("pretrain", "further", "cold", "guided", "page")


class MethodSettings(BaseModel):
    """The settings that results depend on. docs/settings.md explains each."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    domain: Annotated[str, Field(min_length=1)] | None = None
    finqa_source: Literal["real", "sample"] = "real"
    sec_source: Literal["real", "sample"] = "real"
    sample_companies: Annotated[Count, Field(ge=8)] = 40
    sample_sizes: Sizes = (1200, 150, 200)
    data_seed: Seed = 0
    test_on_dev: bool = False
    retrieval: Literal["official", "learned", "lexical"] = "official"
    context_rows: Count = 3
    numreason_sizes: Sizes = (70_000, 20_000, 10_000)
    descjargon_sizes: Sizes = (74_480, 14_896, 7_448)
    uniform_size: Count | None = None
    jargon_size: Count = 780
    max_words: Annotated[Count, Field(ge=40)] | None = None
    anonymize_dates: bool = False
    rename_years: bool = False
    renaming_tokenizer: str | None = None
    variation: str | None = None

    encoder: Annotated[str, Field(min_length=1)] = "FacebookAI/roberta-large"
    encoder_revision: Annotated[str, Field(min_length=1)] | None = None
    encoder_layers: Count | None = None
    encoder_width: Annotated[Count, Field(multiple_of=2)] | None = None
    row_text: Literal["full", "compact"] = "full"
    max_tokens: Annotated[Count, Field(ge=16)] = 512
    scaled_scores: bool = False
    scaled_attention: bool = False
    pointer: Literal["number", "before"] = "number"
    word_by_word: bool = False
    latest_result_only: bool = False
    first_occurrence: bool = False
    grammar_in_training: bool = True

    seed: Seed = 0
    batch_size: Count = 16
    warmup: Share | None = None
    clip: Positive | None = None
    freeze_embeddings: bool = False
    attention_dropout: Share | None = None
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "fp32"
    pretrain_weights: Annotated[str, Field(min_length=1)] | None = None
    pretrain_epochs: Count = 5
    pretrain_examples: Count | None = None
    pretrain_encoder_lr: Positive = 2e-5
    pretrain_decoder_lr: Positive = 2e-5
    pretrain_dropout: Share | None = None
    pretrain_dates_renamed: Annotated[float, Field(ge=0, le=1), BeforeValidator(_not_a_flag)] = 0
    further_epochs: Count = 100
    further_examples: Count | None = None
    further_patience: Count | None = None
    further_check_every: Count = 1000
    further_batch_size: Count | None = None
    further_encoder_lr: Positive = 2e-5
    further_decoder_lr: Positive = 2e-5
    further_dropout: Share | None = None
    further_shortcuts: bool = True
    further_tests: bool = True
    cold_batch_size: Count | None = None
    cold_encoder_lr: Positive | None = None
    cold_decoder_lr: Positive | None = None
    cold_dropout: Share | None = None
    dev_checks: Count = 20
    dev_examples: Count | None = None
    test_examples: Count | None = None

    # These belong to methods beyond the paper. They are here since every profile and every stored study has them.
    guided_encoder: Annotated[str, Field(min_length=1)] = "sentence-transformers/all-MiniLM-L6-v2"
    guided_generated: Annotated[int, Field(ge=0), BeforeValidator(_not_a_flag)] = 12000
    guided_epochs: Count = 8
    guided_pickers: Count = 3
    guided_proposer: str | None = None

    page_generated: Annotated[Count, Field(ge=16)] = 24_000
    page_encoder_lr: Positive = 1.5e-4
    page_decoder_lr: Positive = 7e-4
    page_further_epochs: Count = 5
    page_further_sample_epochs: Count = 10
    page_further_checks: Count = 5
    page_further_patience: Count | None = None
    page_further_sample_patience: Count | None = None


class Settings(MethodSettings):
    """With them, the settings that say what to run, where and on what."""

    profile: str
    name: Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w.-]{0,99}$")]
    exhibits: Annotated[tuple[Exhibit, ...], BeforeValidator(listed)] = ()
    runs: Patterns = ()
    usual_runs: Patterns = ()
    repeats: Count = 1
    keep_weights: Patterns = ("nrpd-finance-*", "nrpd-domain-100")
    pack_weights: Patterns = ()
    overwrite_reference: bool = False
    additions: Annotated[tuple[str, ...], BeforeValidator(listed)] = ()

    data_folder: Path
    work_folder: Path
    figures_folder: Path
    scratch_folder: Path | None = None
    small_work_folder: bool = False
    sec_user_agent: str | None = None

    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    threads: Count | None = None
    tokens_per_pass: Count | None = None
    checkpoint_seconds: Positive = 240
    scheduler: str | None = None

    def method(self) -> dict[str, Any]:
        """Return the settings that results depend on, as JSON would hold them."""
        return self.model_dump(mode="json", include=set(MethodSettings.model_fields))


ENVIRONMENT = {
    "additions": "NRPD_ADDITIONS",
    "data_folder": "NRPD_DATA",
    "work_folder": "NRPD_WORK",
    "figures_folder": "NRPD_FIGURES",
    "scratch_folder": "NRPD_SCRATCH",
    "small_work_folder": "NRPD_SMALL_WORK_FOLDER",
    "sec_user_agent": "NRPD_SEC_USER_AGENT",
}


def profile_names() -> list[str]:
    """Return the names of the shipped profiles."""
    return sorted(path.stem for path in shipped("params").glob("*.yaml"))


def flattened(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return values with those under the key `settings` among them. One that stands on its own has the last word.

    The shipped profiles keep theirs under that key, since papermill warns of each name that a notebook does not list.
    """
    own = dict(values)
    nested = own.pop("settings", None) or {}
    if not isinstance(nested, dict):
        raise SettingsError(f"settings cannot be {nested!r}: it should map names to values, such as `seed: 1`.")
    return {str(key): value for key, value in (nested | own).items()}


def _read_yaml(path: Path) -> dict[str, Any]:
    values = read_yaml(path, error=SettingsError)
    if not isinstance(values, dict):
        raise SettingsError(f"The profile {path} should hold lines such as `seed: 1`.")
    return flattened(values)


def _profile(name_or_file: str) -> dict[str, Any]:
    """Return a shipped profile's values, or those of a user's file on top of the shipped profile that it names."""
    names = profile_names()
    if name_or_file in names:
        return _read_yaml(shipped("params") / f"{name_or_file}.yaml")
    if not Path(name_or_file).is_file():
        raise SettingsError(f"There is no profile {name_or_file!r}. Give a YAML file, or one of {', '.join(names)}.")
    own = _read_yaml(Path(name_or_file))
    if own.get("profile") not in names:
        raise SettingsError(
            f"{name_or_file} must say which profile it builds on, with a line such as `profile: laptop`. "
            f"The profiles are {', '.join(names)}."
        )
    return _profile(own["profile"]) | own


def _checked(values: Mapping[str, Any]) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            key = str(fault["loc"][0])
            if fault["type"] == "extra_forbidden":
                close = difflib.get_close_matches(key, Settings.model_fields, n=1)
                faults.append(f"There is no setting {key!r}." + "".join(f" Did you mean {name!r}?" for name in close))
            else:
                faults.append(f"{key} cannot be {values.get(key)!r}: {fault['msg'].removeprefix('Value error, ')}.")
        raise SettingsError(" ".join([*dict.fromkeys(faults), "docs/settings.md lists the settings."])) from None


def _default_folders() -> dict[str, Path]:
    return {"data_folder": home() / "data", "work_folder": home() / "work", "figures_folder": home() / "figures"}


def _check_together(settings: Settings) -> None:
    """Refuse settings that are each valid, but do not go together."""
    if settings.small_work_folder and not settings.scratch_folder:
        raise SettingsError("small_work_folder needs somewhere else to keep checkpoints. Set scratch_folder too.")
    if settings.pack_weights and settings.encoder_width:
        raise SettingsError("pack_weights keeps differences from the hub's encoder, which encoder_width replaces.")


def _name_for_changes(settings: Settings, plain: Settings) -> str:
    """Return a study's name, with a suffix if its results can differ from those of the plain profile."""
    usual = plain.method()
    changed = {key: value for key, value in settings.method().items() if value != usual[key]}
    if not changed:
        return settings.name
    suffix = f"seed{settings.seed}" if changed.keys() == {"seed"} else digest(changed)[:6]
    return f"{settings.name}-{suffix}"


def _in_full(key: str, path: str | Path) -> Path:
    try:
        return Path(path).expanduser().resolve()
    except (RuntimeError, OSError, ValueError) as error:
        raise SettingsError(f"{key} cannot be {str(path)!r}: {error} Write the path in full.") from error


def _full_paths(settings: Settings) -> dict[str, Any]:
    """Return the settings that are paths, in full, since a notebook's kernel or a worker may start elsewhere."""
    paths: dict[str, Any] = {"additions": tuple(str(_in_full("additions", file)) for file in settings.additions)}
    for key in (*_default_folders(), "scratch_folder"):
        if folder := getattr(settings, key):
            paths[key] = _in_full(key, folder)
    for key in ("variation", "domain"):
        if path := getattr(settings, key):
            paths[key] = str(_in_full(key, path))
    if settings.pretrain_weights:
        given = Path(os.path.expanduser(settings.pretrain_weights))  # noqa: PTH111 (Path's own raises)
        if given.is_dir() and model_folder(given) == given:
            paths["pretrain_weights"] = str(given.resolve())
    return paths


def load_settings(profile: str | None = None, /, **overrides: Any) -> Settings:
    """Return a profile's settings with some changed.

    Without a `name`, changes that bear on results give the study a name of its own, such as `laptop-seed1`.
    """
    overrides = flattened(overrides)
    profile = str(profile or overrides.pop("profile", None) or os.environ.get("NRPD_PROFILE") or "demo")
    overrides = {key: None if value in ("none", "None", "null") else value for key, value in overrides.items()}
    environment = {key: os.environ[variable] for key, variable in ENVIRONMENT.items() if os.environ.get(variable)}
    from_profile = _profile(profile)
    if overrides.get("domain") and not from_profile.get("domain"):
        from_profile.pop("runs", None)  # They are the names of runs on FinQA.
    stem = re.sub(r"[^\w.-]", "-", Path(profile).stem)
    base = {**_default_folders(), **environment, "name": stem, **from_profile}
    name = overrides.pop("name", None)
    settings = _checked({**base, **overrides, "name": name or base["name"]})
    _check_together(settings)

    # A user's file that is called as a shipped profile is must not share that profile's study.
    plain = _checked(_profile(stem) | _default_folders() | {"name": stem} if stem in profile_names() else base)
    is_named = name or "name" in from_profile
    name = settings.name if is_named else _name_for_changes(settings, plain)
    return settings.model_copy(update={"name": name, **_full_paths(settings)})
