"""Training on a user's own domain: pretrain on any tables, train on a few questions, and test on the rest."""

import math
import random
import tempfile
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, Literal

from nrpd_extras.ask.labelled_questions import Labelled, read_own
from nrpd_extras.ask.reasoner import Reasoner
from nrpd_extras.guided.model import Guided
from nrpd_extras.guided.pretraining_data import synthetic_examples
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
from nrpd_utils.model.config import GeneratorConfig
from nrpd_utils.model.generator import ProgramGenerator
from nrpd_utils.model.recipe import Recipe
from nrpd_utils.model.training import train
from nrpd_utils.paper.generation.generate import generate

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
FEWEST_QUESTIONS = 4
FEWEST_UPDATES = 8000
FEWEST_TO_CALIBRATE = 100
MAX_NAME = 255  # In bytes, as file systems allow.
STAGES = {"rule": "the rule, no training", "before": "pretrained on the tables", "after": "trained on the questions"}
PRETRAINING = Recipe(epochs=1, warmup=0.1, clip=1.0, freeze_embeddings=True, dropout=0, attention_dropout=0)
Outcome = Literal["right", "wrong", "refused"]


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
            label = words if stage == "rule" else f"{stage}: {words}"
            lines.append(f"{label:34}" + "".join(f"{cell:>18}" for cell in cells))
        return "\n".join(lines)


def _outcome(reasoner: Reasoner, item: Labelled, described: bool) -> Outcome:
    """Return how a question is answered when it is asked as a user would ask it."""
    try:
        value = reasoner.ask(item.table, item.question, item.description if described else None).value
    except NrpdError:
        return "refused"
    gold = item.example.answer
    if isinstance(value, float) and isinstance(gold, float):
        return "right" if math.isclose(value, gold, rel_tol=1e-9) else "wrong"
    return "right" if value == gold else "wrong"


def _outcomes(reasoner: Reasoner, test: list[Labelled]) -> dict[str, list[Outcome]]:
    """Return the outcome of each question, with its description and without."""
    return {
        "with_description": [_outcome(reasoner, item, described=True) for item in test],
        "without": [_outcome(reasoner, item, described=False) for item in test],
    }


def _percent(outcome: Outcome, outcomes: dict[str, list[Outcome]]) -> dict[str, float]:
    """Return how often an outcome occurs, in percent, for each way of asking."""
    return {how: 100 * found.count(outcome) / len(found) for how, found in outcomes.items()}


def _guided(
    tables: Sequence[Table], labelled: list[Example], count: int, seed: int, encoder: str
) -> Iterator[Reasoner]:
    """Yield a reasoner with a `guided` model, after pretraining and again after training on the questions."""
    vectors = WordVectors.from_encoder(encoder)
    synthetic = count // 3
    generated = [*synthetic_examples(synthetic, seed), *generate(tables, "numreason", count - synthetic, seed)]
    dev_size = len(labelled) // 5 if len(labelled) >= FEWEST_TO_CALIBRATE else 0
    dev = labelled[:dev_size]
    own = labelled[dev_size:]
    shapes = common_shapes(labelled, generated)
    epochs = max(8, min(4 * count, FEWEST_UPDATES) // len(labelled))
    settings = TrainingSettings(pickers=2, epochs=epochs, seed=seed)
    picking = pretrain(vectors, generated, own, settings, None)
    proposing = pretrain(vectors, generated, own, settings, shapes)
    model = Guided(vectors, [picking.start], proposers=[proposing.start], shapes=shapes, taught=[])
    yield Reasoner(guided=model)

    taught = {stem for example in labelled for stem in content_stems(example.question)}
    model = replace(model, taught=sorted(taught))
    model = fine_tune(model, picking, dev, settings)
    model = fine_tune(model, proposing, dev, settings)
    yield Reasoner(guided=model)


def _nrpd(tables: Sequence[Table], labelled: list[Example], count: int, seed: int, encoder: str) -> Iterator[Reasoner]:
    """Yield a reasoner with the paper's generator, after pretraining and again after training on the questions."""
    model = ProgramGenerator.from_encoder(encoder, GeneratorConfig(row_text="compact", scaled_scores=True), seed=seed)
    recipe = replace(PRETRAINING, batch_size=8, encoder_lr=2e-4, decoder_lr=5e-4, seed=seed)
    train(model, generate(tables, "descjargon", count, seed), recipe, label="pretraining")
    yield Reasoner(generator=model)
    train(model, labelled, replace(recipe, epochs=10, encoder_lr=1e-4), label="further training")
    yield Reasoner(generator=model)


def _whole_page(
    tables: Sequence[Table], labelled: list[Example], count: int, seed: int, encoder: str
) -> Iterator[Reasoner]:
    """Yield a reasoner with the whole-page model, after pretraining and again after training on the questions.

    It goes on from the shipped weights, at low rates so as to keep what they know.
    """
    model = WholePage.from_pretrained("whole_page")
    augment = shown(seed)
    recipe = replace(PRETRAINING, batch_size=16, encoder_lr=3e-5, decoder_lr=1.5e-4, seed=seed)
    train(model, generate(tables, "numreason", count, seed), recipe, augment=augment, label="pretraining")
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


def _split(
    labelled: list[Labelled], held_out: float, seed: int, source: object
) -> tuple[list[Labelled], list[Labelled]]:
    """Return the questions to test on and those to train on, at least one of each."""
    # A repeated question would be trained on and then tested.
    by_wording = {(item.table, item.question.lower()): item for item in labelled}
    distinct = list(by_wording.values())
    if len(distinct) < FEWEST_QUESTIONS:
        raise DataError(
            f"{source} has {len(distinct)} different questions. Give {FEWEST_QUESTIONS} or more, better 100."
        )
    random.Random(seed).shuffle(distinct)
    marked = [item for item in distinct if item.split == "test"]
    if len(marked) == len(distinct):
        raise DataError(f"Every question of {source} has the split test, so none is left to train on.")
    if marked:
        return marked, [item for item in distinct if item.split != "test"]
    wanted = round(held_out * len(distinct))
    test_size = min(max(wanted, 1), len(distinct) - 1)
    return distinct[:test_size], distinct[test_size:]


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
    """Train a model, write it to a folder that `Reasoner.load` opens, and return the report that is also in it.

    `reading` holds keywords for `read_table`.
    """
    out = Path(out)
    trainers = {"guided": _guided, "nrpd": _nrpd, "whole_page": _whole_page}
    if method not in trainers or not 0 < held_out < 1 or generated < 1:
        raise SettingsError(
            "method should be guided, nrpd or whole_page, held_out between 0 and 1, and generated at least 1."
        )
    if len(out.name.encode()) > MAX_NAME:
        raise StorageError(f"The name of {out} is too long. Choose one of at most {MAX_NAME} bytes.")
    check_new_folder(out)
    own_tables, labelled = read_own(Path(tables), Path(questions), reading or {})
    test, training = _split(labelled, held_out, seed, questions)

    examples = [item.example for item in training]
    trained = trainers[method](list(own_tables.values()), examples, generated, seed, encoder)
    accuracy = {}
    refused = {}
    for stage, reasoner in zip(STAGES, chain([Reasoner()], trained), strict=True):
        notice(f"Testing: {STAGES[stage]}.")
        outcomes = _outcomes(reasoner, test)
        accuracy[stage] = _percent("right", outcomes)
        refused[stage] = _percent("refused", outcomes)
    report = OwnReport(
        method=method,
        tables=len(own_tables),
        generated=generated,
        trained_on=len(training),
        held_out=len(test),
        accuracy=accuracy,
        refused=refused,
    )
    _keep_model(reasoner, report, out)
    return report
