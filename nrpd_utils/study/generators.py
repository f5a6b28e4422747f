"""From a study's settings to a program generator, its recipe and its hardware."""

from dataclasses import fields
from pathlib import Path

from nrpd_utils.model.config import GeneratorConfig
from nrpd_utils.model.generator import ProgramGenerator
from nrpd_utils.model.hardware import Hardware, choose_hardware
from nrpd_utils.model.recipe import Recipe
from nrpd_utils.study.runs import Run
from nrpd_utils.study.settings import Settings
from nrpd_utils.study.study import GENERATOR_SETTINGS, Study, run_settings


def recipe_for(run: Run, settings: Settings) -> Recipe:
    """Return a run's recipe, with `pretrain_epochs` or `further_epochs` as its `epochs`, and so on."""
    own = run_settings(run, dict(settings))
    values = {name.removeprefix(f"{run.stage}_"): value for name, value in own.items()}
    values |= {"max_examples": values["examples"], "seed": run.seed}
    values["batch_size"] = values["batch_size"] or settings.batch_size
    if not values.get("shortcuts", True):
        values |= {"freeze_embeddings": False, "attention_dropout": None}
    return Recipe(**{field.name: values[field.name] for field in fields(Recipe) if field.name in values})


def generator_config(settings: Settings, descriptions: bool = True) -> GeneratorConfig:
    """Return the configuration of a study's generators."""
    return GeneratorConfig(descriptions=descriptions, **{name: getattr(settings, name) for name in GENERATOR_SETTINGS})


def new_generator(settings: Settings, descriptions: bool = True, seed: int = 0) -> ProgramGenerator:
    """Return the study's encoder under an untrained decoder."""
    return ProgramGenerator.from_encoder(
        settings.encoder,
        config=generator_config(settings, descriptions),
        layers=settings.encoder_layers,
        width=settings.encoder_width,
        seed=seed,
        revision=settings.encoder_revision,
    )


def trained_generator(settings: Settings, kind: type[ProgramGenerator] | None = None) -> tuple[ProgramGenerator, str]:
    """Return the shipped `pretrained`, or the shipped model of another kind, for a notebook, and its name in words.

    It needs the hub's weights, so a study that does without them gets a new generator of its own instead.
    """
    uses_hub = not settings.encoder_width and not Path(settings.encoder).is_dir()
    if uses_hub:
        name = kind.KIND if kind else "pretrained"
        return (kind or ProgramGenerator).from_pretrained(name), f"the shipped model {name}"
    if kind:
        model = kind.from_encoder(settings.encoder, layers=settings.encoder_layers, width=settings.encoder_width)
    else:
        model = new_generator(settings)
    return model.eval(), "an untrained model, since this study uses no weights from the hub"


def load_generator(study: Study, folder: str | Path) -> ProgramGenerator:
    """Return a generator that a study saved, with its variation's change to the model."""
    return ProgramGenerator.from_pretrained(folder, study.data.variation.own_model)


def hardware_for(settings: Settings) -> Hardware:
    """Return the device and the precision that a study trains with."""
    return choose_hardware(settings.device, settings.precision, settings.threads)
