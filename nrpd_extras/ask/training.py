"""Training on a user's own domain: pretrain on any tables, train on a few questions, and test on the rest."""

import math
import random
import tempfile
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

from nrpd_extras.ask.labelled_questions import Labelled, read_own
from nrpd_extras.ask.reasoner import Reasoner
from nrpd_extras.guided.model import Guided
from nrpd_extras.guided.pretraining_data import examples_over, synthetic_examples
from nrpd_extras.guided.training import TrainingSettings, common_shapes, fine_tune, pretrain
from nrpd_extras.guided.vectors import WordVectors
from nrpd_extras.whole_page.model import WholePage
from nrpd_extras.whole_page.training import shown
from nrpd_utils.core.errors import DataError, NrpdError, SettingsError, StorageError
from nrpd_utils.core.example import Example
from nrpd_utils.core.files import write_json
from nrpd_utils.core.outputs import added_to, check_new_folder
from nrpd_utils.core.progress import notice
from nrpd_utils.core.table import Table
from nrpd_utils.core.words import content_stems
from nrpd_utils.model.generator import GeneratorConfig, ProgramGenerator
from nrpd_utils.model.recipe import Recipe
from nrpd_utils.model.training import train

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
FEWEST_QUESTIONS, FEWEST_UPDATES, FEWEST_TO_CALIBRATE = 4, 8000, 100
MAX_NAME = 255  # In bytes, as file systems allow.
STAGES = {"rule": "the rule, no training", "before": "pretrained on the tables", "after": "trained on the questions"}


@dataclass(frozen=True)
class OwnReport:
    """`accuracy` and `refused` are percentages of the held-out questions: by stage, with and without descriptions."""

    method: str
    tables: int
    generated: int
    trained_on: int
    held_out: int
    accuracy: dict[str, dict[str, float]]
    refused: dict[str, dict[str, float]]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        lines = [
            f"{self.method}, from {self.tables} tables, {self.generated:,} generated questions "
            f"and {self.trained_on} of yours.",
            f"Right answers to {self.held_out} held-out questions, in percent (refused, in brackets):",
            f"{'':34}{'with description':>18}{'without':>18}",
        ]
        for stage, words in STAGES.items():
            cells = (f"{right:.1f} ({self.refused[stage][how]:.1f})" for how, right in self.accuracy[stage].items())
            lines.append(
                f"{f'{stage}: {words}' if stage != 'rule' else words:34}" + "".join(f"{cell:>18}" for cell in cells)
            )
        return "\n".join(lines)


def _outcome(reasoner: Reasoner, item: Labelled, described: bool) -> bool | None:
    """Asked as a user would ask it. None if it is refused."""
    try:
        value = reasoner.ask(item.table, item.question, item.description if described else None).value
    except NrpdError:
        return None
    gold = item.example.answer
    return (
        math.isclose(value, gold, rel_tol=1e-9)
        if isinstance(value, float) and isinstance(gold, float)
        else value == gold
    )


def _guided(
    tables: Sequence[Table], labelled: list[Example], count: int, seed: int, encoder: str
) -> Iterator[Reasoner]:
    vectors = WordVectors.from_encoder(encoder)
    generated = [*synthetic_examples(count // 3, seed), *examples_over(tables, count - count // 3, seed)]
    dev = labelled[: len(labelled) // 5] if len(labelled) >= FEWEST_TO_CALIBRATE else []
    shapes = common_shapes(labelled, generated)
    how = TrainingSettings(pickers=2, epochs=max(8, min(4 * count, FEWEST_UPDATES) // len(labelled)), seed=seed)
    picking, proposing = (pretrain(vectors, generated, labelled[len(dev) :], how, these) for these in (None, shapes))
    model = Guided(vectors, [picking.start], proposers=[proposing.start], shapes=shapes, taught=[])
    yield Reasoner(model)
    model = replace(model, taught=sorted({stem for example in labelled for stem in content_stems(example.question)}))
    yield Reasoner(fine_tune(fine_tune(model, picking, dev, how), proposing, dev, how))


def _nrpd(tables: Sequence[Table], labelled: list[Example], count: int, seed: int, encoder: str) -> Iterator[Reasoner]:
    model = ProgramGenerator.from_encoder(encoder, GeneratorConfig(row_text="compact", scaled_scores=True), seed=seed)
    recipe = Recipe(1, None, 8, 2e-4, 5e-4, 0.1, 1.0, freeze_embeddings=True, dropout=0, attention_dropout=0, seed=seed)
    train(model, examples_over(tables, count, seed, "descjargon"), recipe, label="pretraining")
    yield Reasoner(generator=model)
    train(model, labelled, replace(recipe, epochs=10, encoder_lr=1e-4), label="further training")
    yield Reasoner(generator=model)


def _whole_page(
    tables: Sequence[Table], labelled: list[Example], count: int, seed: int, encoder: str
) -> Iterator[Reasoner]:
    """It goes on from the shipped weights, at low rates so as to keep what they know."""
    model, augment = WholePage.from_pretrained("whole_page"), shown(seed)
    recipe = Recipe(1, None, 16, 3e-5, 1.5e-4, 0.1, 1.0, True, dropout=0, attention_dropout=0, seed=seed)
    train(model, examples_over(tables, count, seed), recipe, augment=augment, label="pretraining")
    yield Reasoner(whole_page=model)
    train(model, labelled, replace(recipe, epochs=10, batch_size=8), augment=augment, label="further training")
    yield Reasoner(whole_page=model)


def _write_model(reasoner: Reasoner, report: OwnReport, folder: Path) -> None:
    with added_to(folder) as scratch:
        if model := reasoner.guided or reasoner.generator or reasoner.whole_page:
            model.save_pretrained(scratch)
        write_json(scratch / "report.json", report.to_dict())


def _keep_model(reasoner: Reasoner, report: OwnReport, out: Path) -> None:
    """Write the model to `out`. If that can no longer be done, write it elsewhere, and say where in an error."""
    try:
        _write_model(reasoner, report, out)
    except StorageError as error:
        spare = Path(tempfile.gettempdir()) / f"nrpd-model-{uuid.uuid4().hex[:8]}"
        try:
            _write_model(reasoner, report, spare)
        except StorageError:
            raise error from None
        raise StorageError(f"{error} The trained model is in {spare}: move it to a lasting place.") from error


def train_on_own(
    tables: str | Path,
    questions: str | Path,
    out: str | Path,
    method: str = "guided",
    generated: int = 4000,
    held_out: float = 0.25,
    seed: int = 0,
    *,
    encoder: str = ENCODER,
    reading: Mapping[str, Any] | None = None,
) -> OwnReport:
    """Write a folder that `Reasoner.load` opens, with the report in it. `reading` holds keywords for `read_table`."""
    out, trainers = Path(out), {"guided": _guided, "nrpd": _nrpd, "whole_page": _whole_page}
    if method not in trainers or not 0 < held_out < 1 or generated < 1:
        raise SettingsError(
            "method should be guided, nrpd or whole_page, held_out between 0 and 1, and generated at least 1."
        )
    if len(out.name.encode()) > MAX_NAME:
        raise StorageError(f"The name of {out} is too long. Choose one of at most {MAX_NAME} bytes.")
    check_new_folder(out)
    own_tables, labelled = read_own(Path(tables), Path(questions), reading or {})
    # A repeated question would be trained on and then tested.
    labelled = list({(item.table, item.question.lower()): item for item in labelled}.values())
    if len(labelled) < FEWEST_QUESTIONS:
        raise DataError(
            f"{questions} has {len(labelled)} different questions. Give {FEWEST_QUESTIONS} or more, better 100."
        )
    random.Random(seed).shuffle(labelled)
    cut = min(len(labelled) - 1, max(1, round(held_out * len(labelled))))
    test, training = labelled[:cut], [item.example for item in labelled[cut:]]
    accuracy: dict[str, dict[str, float]] = {}
    refused: dict[str, dict[str, float]] = {}
    trained = trainers[method](own_tables, training, generated, seed, encoder)
    for stage, reasoner in zip(STAGES, chain([Reasoner()], trained), strict=True):
        notice(f"Testing: {STAGES[stage]}.")
        outcomes = {
            how: [_outcome(reasoner, item, how == "with_description") for item in test]
            for how in ("with_description", "without")
        }
        accuracy[stage] = {how: 100 * found.count(True) / cut for how, found in outcomes.items()}
        refused[stage] = {how: 100 * found.count(None) / cut for how, found in outcomes.items()}
    report = OwnReport(method, len(own_tables), generated, len(training), cut, accuracy, refused)
    _keep_model(reasoner, report, out)
    return report
