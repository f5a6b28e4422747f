"""Asking about one's own table. With the rule, nothing here imports torch or downloads anything."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from nrpd_utils.beyond.answers import Answer, Cell, number_at, program_over
from nrpd_utils.beyond.axes import axes_of
from nrpd_utils.beyond.intents import NotPlain, plain_sketch
from nrpd_utils.beyond.names import SAME_WORDS, listed
from nrpd_utils.beyond.parser import parse_description
from nrpd_utils.beyond.proposing import Proposer, proposed_sketches
from nrpd_utils.beyond.refusals import check_question
from nrpd_utils.beyond.rule import Choice, choose
from nrpd_utils.beyond.sketch import Place, Sketch, whole_slots
from nrpd_utils.beyond.terms import Glossary, read_glossary
from nrpd_utils.core.errors import DataError, DescriptionError, ProgramError, QuestionError
from nrpd_utils.core.example import Example
from nrpd_utils.core.layout import lay_out
from nrpd_utils.core.numbers import cell_value
from nrpd_utils.core.program import Program
from nrpd_utils.core.table import Table, cells_holding
from nrpd_utils.data.finqa import in_finqa_style, spaced
from nrpd_utils.model.storing import kind_of
from nrpd_utils.tables.limits import check_cells
from nrpd_utils.tables.tables import read_table

if TYPE_CHECKING:
    from nrpd_utils.beyond.calibration import Calibration
    from nrpd_utils.beyond.guided import Completion, Guided
    from nrpd_utils.model.generator import ProgramGenerator

CLOSE_SECOND = 0.6  # A second reading with this share of the first one's probability is about as good.
LEAST_PROPOSAL = 0.3  # A learned proposer that is less sure than this has not understood the question.


@dataclass(frozen=True)
class _Found:
    """A program, with its cells as places in the sketch's table. The probability is not yet calibrated."""

    program: Program
    places: Sequence[Place]
    probability: float
    method: str
    calibration: "Calibration | None" = None
    notes: tuple[str, ...] = ()

    @property
    def confidence(self) -> float:
        return self.calibration(self.probability) if self.calibration else self.probability


def _prepared(table: Any) -> Table:
    return _laid_out(table, table.notes) if isinstance(table, Table) else read_table(table)


@lru_cache(maxsize=1)  # A file of questions asks about one table. Notes are no part of a table's hash.
def _laid_out(table: Table, own_notes: tuple[str, ...]) -> Table:
    check_cells(sum(map(len, table.rows)), "The table")
    rows, notes, second_headers = lay_out(table.rows)
    if second_headers:
        raise DataError(f"Another table seems to start in row {second_headers[0]}. Ask about one table at a time.")
    if len(rows) < 2 or len(rows[0]) < 2:
        raise DataError("The table needs a header row, a column of names, and numbers.")
    return Table(rows, (*own_notes, *notes))


def _by_rule(choice: Choice) -> _Found:
    sketch = choice.sketch
    axes, table, headers = sketch.axes, sketch.axes.table, list[str | None]()
    places = [[(row, column) for column in columns] for row, columns in zip(choice.rows, choice.columns, strict=True)]
    operands = [[number_at(axes, *place) for place in these] for these in places]
    for row, columns in zip(choice.rows, choice.columns, strict=True):
        is_whole = not axes.is_flipped and len(columns) == len(table.columns) and table.find(table.rows[row][0]) == row
        headers.append(table.rows[row][0] if is_whole else None)
    return _Found(
        program_over(sketch, operands, headers), [p for these in places for p in these], choice.certainty, "rule"
    )


def _clear_winner(completions: "Sequence[Completion]") -> "Completion":
    if not completions:
        raise QuestionError("The rows that the description names have no numbers.")
    first, *others = completions
    if others and others[0].probability >= CLOSE_SECOND * first.probability:
        rivals = listed(str(completion.program) for completion in (first, others[0]))
        raise QuestionError(f"Two readings are about equally good: {rivals}. Pin the cells, as in rent[2023].")
    return first


@dataclass(frozen=True)
class Reasoner:
    """Make one with `load`."""

    guided: "Guided | None" = None
    generator: "ProgramGenerator | None" = None
    glossary: Glossary = field(default_factory=dict)
    proposer: Proposer | None = None

    @classmethod
    def load(
        cls,
        folder: str | Path | None = None,
        glossary: Glossary | str | Path | None = None,
        proposer: Proposer | str | None = None,
    ) -> Self:
        """The rule, or the model in a trained folder. `proposer` is a Hugging Face chat model's name, or a function."""
        terms = read_glossary(glossary)
        if isinstance(proposer, str):
            from nrpd_utils.beyond.chat import ChatProposer

            proposer = ChatProposer(proposer)
        if folder is None:
            return cls(glossary=terms, proposer=proposer)
        if kind_of(Path(folder), "generator", "guided") == "guided":
            from nrpd_utils.beyond.guided import Guided

            return cls(guided=Guided.from_pretrained(folder), glossary=terms, proposer=proposer)
        from nrpd_utils.model.generator import ProgramGenerator

        return cls(generator=ProgramGenerator.from_pretrained(folder), glossary=terms, proposer=proposer)

    def ask(self, table: Any, question: str, description: str | None = None) -> Answer:
        """`table` is a Table, a DataFrame or a path. What cannot be answered without a guess raises NrpdError."""
        if not isinstance(question, str) or not isinstance(description, str | None):
            raise QuestionError("The question and the description should be text.")
        table, question = _prepared(table), " ".join(question.split())
        check_question(question, axes_of(table))
        sketch, chance = self._sketch(table, question, description)
        choice = choose(question, sketch)
        if doubts := sketch.doubts + choice.row_doubts:
            raise DescriptionError(doubts[0])
        found = self._fill(question, choice)
        return _answer(table, question, choice, found if chance is None else self._as_proposed(found, chance))

    def _as_proposed(self, found: _Found, chance: float) -> _Found:
        """Weighed by the chance of its description. Each calibration was fitted on raw probabilities."""
        found = replace(found, notes=("The description was proposed by a model: check it.",))
        if self.guided and not self.proposer:
            probability, calibration = chance * found.probability, self.guided.proposal_calibration
            return replace(found, probability=probability, method="self_described", calibration=calibration)
        return replace(
            found, probability=chance * found.confidence, method=f"proposer and {found.method}", calibration=None
        )

    def _sketch(self, table: Table, question: str, description: str | None) -> tuple[Sketch, float | None]:
        """With the proposer's probability for it, if it was proposed."""
        if description and description.strip():
            return parse_description(description, table), None
        try:
            return plain_sketch(question, table, self.glossary), None
        except NotPlain:
            proposer = self.proposer or (self.guided.propose if self.guided else None)
            if proposer is None:
                raise
            axes = axes_of(table)
            sketches = proposed_sketches(question, (axes.flipped if axes.periods_run_down else axes).table, proposer)
            usable = [(sketch, chance) for sketch, chance in sketches if not sketch.doubts]
            sketch, chance = max(usable, key=lambda pair: pair[1], default=(None, 0))
            if sketch is None or (not self.proposer and chance < LEAST_PROPOSAL):
                raise
            return replace(sketch, axes=axes if sketch.axes.table == table else axes.flipped), chance

    def _fill(self, question: str, choice: Choice) -> _Found:
        sketch = choice.sketch
        columns, pinned = sketch.axes.columns, [bool(slot.pin) for slot in sketch.slots]
        # A model is for choosing cells. It is not asked where they are pinned, or where a sum has to skip some.
        settled = all(pinned) or any(whole_slots(sketch.formula))
        guided = None if settled else self.guided
        generator = None if settled or any(pinned) else self.generator
        # A model may know that `female` is the column `women`. It cannot know which year was left unsaid.
        may_know_better = (guided or generator) and not any(column in columns.periods for column in columns.plain)
        if choice.column_doubts and not may_know_better:
            raise QuestionError(choice.column_doubts[0])
        by_rule = None if choice.column_doubts else _by_rule(choice)  # It refuses an empty cell.
        if guided:
            best = _clear_winner(guided.reconsider(question, choice))
            program = sketch.program([number_at(sketch.axes, *place) for place in best.places])
            return _Found(program, best.places, best.probability, "guided", guided.calibration)
        if generator:
            return _by_generator(generator, question, choice)
        return by_rule or _by_rule(choice)


def _by_generator(model: "ProgramGenerator", question: str, choice: Choice) -> _Found:
    from nrpd_utils.beyond.generator import written
    from nrpd_utils.model.hardware import choose_hardware

    sketch, rows = choice.sketch, sorted(set(choice.rows))
    # It reads a few hundred tokens, so of a wide table it is shown the columns round those that the rule takes.
    taken = {columns[0] for columns in choice.columns}
    nearest = sorted(sketch.axes.columns.places, key=lambda c: min(abs(c - other) for other in taken))
    columns = [0, *sorted(nearest[: max(8, len(taken))])]
    part = in_finqa_style(sketch.axes.table.cut([0, *rows], columns))
    description = sketch.text([part.name(rows.index(row) + 1) for row in choice.rows])
    example = Example("", spaced(question), part, description=description, rows=tuple(range(1, len(part.rows))))
    program, probability = written(model, example, choose_hardware(precision="fp32"))
    if sorted(step.op for step in program.steps) != sorted(
        step.op for step in sketch.program(["1"] * len(sketch.slots)).steps
    ):
        raise QuestionError(f"The model wrote {program}, which is not {description}. Pin the cells, or ask without it.")
    places = [([0, *rows][r], columns[c]) for literal in program.literals for r, c in cells_holding(literal, part)[:1]]
    return _Found(program, places, probability, "program generator")


def _answer(table: Table, question: str, choice: Choice, found: _Found) -> Answer:
    sketch = choice.sketch
    try:
        value = found.program.execute(table)
    except ProgramError as error:
        raise QuestionError(f"The calculation has no answer: {error}") from error
    places = dict.fromkeys((c, r) if sketch.axes.is_flipped else (r, c) for r, c in found.places)
    cells = tuple(Cell(table.name(r), table.rows[0][c], cell_value(table.rows[r][c]), (r, c)) for r, c in places)
    names = [sketch.axes.table.name(row) for row in choice.rows]
    notes = [
        f"{slot.name!r} was read as {name!r}."
        for slot, row, name in zip(sketch.slots, choice.rows, names, strict=True)
        if slot.rows.get(row, 0) < SAME_WORDS
    ]
    pinned = [f"{name}[{slot.pin}]" if slot.pin else name for slot, name in zip(sketch.slots, names, strict=True)]
    description, said = sketch.text(pinned), tuple(dict.fromkeys([*notes, *found.notes]))
    return Answer(value, found.program, cells, found.confidence, description, found.method, said, question, table)
