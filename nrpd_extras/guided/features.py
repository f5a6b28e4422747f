"""What the picker sees of a question, a table and a sketch. Nothing here reads a label."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nrpd_extras.guided.arrays import floats, one_hot
from nrpd_extras.guided.cell_features import CellFeatures, Cells, cells_of
from nrpd_extras.guided.frozen.axes import Axes, Axis, periods_asked
from nrpd_extras.guided.frozen.columns import unspent_words
from nrpd_extras.guided.frozen.names import best
from nrpd_extras.guided.frozen.rule import Choice, offsets
from nrpd_extras.guided.frozen.words import folded, stems, words
from nrpd_extras.guided.line_features import MAX_WORDS, Lines, Question, is_inside, lines_of
from nrpd_extras.guided.vectors import WordVectors
from nrpd_utils.core.formulas import Formula, Node, is_slot, nodes, paths, whole_slots
from nrpd_utils.core.numbers import is_year
from nrpd_utils.core.program import AGGREGATES, ARITHMETIC

VERSION = 1  # Raise it when a feature changes: stored pickers were trained on the old ones.
MAX_LINES = 30
COMPARISONS = 21  # How many features say how one cell stands to another.

_SIDED_OPERATIONS = [(op, side) for op in ARITHMETIC for side in (0, 1)]
_SIBLING_KINDS = ("step", "slot", "const_100", "const_1", "const_2", "const_1000", "const_1000000")
_COMPARED_FEATURES = [
    CellFeatures._fields.index(name) for name in ("is_first_spelling", "is_negative", "cell_has_percent_sign")
]

Path = Sequence[tuple[Node, int]]  # The operations above a slot, nearest first, each with the slot's side.


@dataclass(frozen=True)
class Inputs:
    """The features of a question and a table."""

    axes: Axes
    words: np.ndarray  # [question words, vector width + flags]
    rows: Lines
    columns: Lines
    cells: Cells

    def place(self, cell: int) -> tuple[int, int]:
        """Return a cell's row and column in the table. A whole row has column 0."""
        return self.rows.places[self.cells.rows[cell]], [0, *self.columns.places][self.cells.columns[cell]]

    def table_rows(self) -> np.ndarray:
        """Return every cell's row in the table."""
        return np.asarray(np.array(self.rows.places)[self.cells.rows])

    def table_columns(self) -> np.ndarray:
        """Return every cell's column in the table."""
        return np.asarray(np.array([0, *self.columns.places])[self.cells.columns])


def _shortlist(axis: Axis, question: Question, wanted: Sequence[int]) -> list[int]:
    """Return the rows or columns on offer: of a long table, those that the description or question points to."""
    if len(axis.headers) <= MAX_LINES:
        return list(axis.headers)
    mentions = periods_asked(question.text, axis.day_first)
    by_period = [place for mention in mentions for place in axis.within(mention.period)]
    hits = axis.hits(list(question.words))
    by_words = sorted(hits, key=lambda place: -len(hits[place]) / len(axis.stems[place]))
    ranked = [*wanted, *by_period[:MAX_LINES], *axis.totals[:2], *by_words[:MAX_LINES], *axis.places[:MAX_LINES]]
    most = max(MAX_LINES, len(set(wanted)))
    return sorted(list(dict.fromkeys(ranked))[:most])


def _word_features(
    question: Question, described: set[str], rows: Lines, columns: Lines, vectors: WordVectors
) -> np.ndarray:
    """Return each word's vector, and whether it is in a period, a number, described, a row's and a column's."""
    periods = periods_asked(question.text)
    flags = [
        [
            is_inside(word, periods),
            word.text[0].isdigit(),
            word.stem in described,
            rows.mentions[:, at].any(),
            columns.mentions[:, at].any(),
        ]
        for at, word in enumerate(question.words)
    ]
    # A number's own vector would only invite learning which years go with which answers.
    texts = ["year" if is_year(word.text) else word.text for word in question.words]
    return np.hstack([vectors(texts), floats(flags)])


def _first_columns(choice: Choice) -> list[int]:
    return [columns[0] for columns in choice.columns]


def featurize(text: str, axes: Axes, vectors: WordVectors, choice: Choice | None = None) -> Inputs:
    """Return the features of a question and a table. Where there is a description, `choice` is the frozen rule's."""
    chosen_rows = choice.rows if choice else ()
    chosen_columns = _first_columns(choice) if choice else []
    slots = choice.sketch.slots if choice else ()
    described = {stem for slot in slots for stem in stems(slot.name)}
    question = Question(
        text=folded(text),
        words=words(folded(text))[:MAX_WORDS] or words("what"),
        unspent=unspent_words(text, [axes.table.name(row) for row in chosen_rows]),
    )
    rows = lines_of(axes.rows, _shortlist(axes.rows, question, chosen_rows), question, vectors)
    columns = lines_of(axes.columns, _shortlist(axes.columns, question, chosen_columns), question, vectors)
    return Inputs(
        axes=axes,
        words=_word_features(question, described, rows, columns, vectors),
        rows=rows,
        columns=columns,
        cells=cells_of(axes.table, rows.places, columns.places, text),
    )


class Fits(NamedTuple):
    """How cells fit a slot, by the frozen rule. Each field has an entry for each cell."""

    name_fit: np.ndarray
    behind_best_fit: np.ndarray
    has_best_fit: np.ndarray
    has_any_fit: np.ndarray
    in_chosen_row: np.ndarray
    in_chosen_column: np.ndarray
    in_sure_column: np.ndarray
    in_any_slots_column: np.ndarray


class Candidates(NamedTuple):
    """A slot as the picker sees it: what it is for, the cells that may fill it, and how well each fits."""

    features: np.ndarray
    cells: np.ndarray
    fits: np.ndarray  # [cells, the fields of Fits]
    namesake: int | None  # The last slot before it with the same name.

    @property
    def named_fits(self) -> Fits:
        return Fits(*self.fits.T)


def _fits(inputs: Inputs, choice: Choice | None, k: int) -> np.ndarray:
    """Return how every cell fits slot k, or zeros where there is no description."""
    if choice is None:
        return np.zeros((len(inputs.cells.rows), len(Fits._fields)), np.float32)
    row_fits = choice.sketch.slots[k].rows
    name_fit = np.array([row_fits.get(row, 0) for row in inputs.rows.places])[inputs.cells.rows]
    best_fit = name_fit.max()
    columns = inputs.table_columns()
    chosen_columns = _first_columns(choice)
    in_chosen_column = columns == chosen_columns[k]
    fits = Fits(
        name_fit=name_fit,
        behind_best_fit=3 * (name_fit - best_fit).clip(min=-1),
        has_best_fit=name_fit > best_fit - 1e-6,
        has_any_fit=name_fit > 0,
        in_chosen_row=inputs.table_rows() == choice.rows[k],
        in_chosen_column=in_chosen_column,
        in_sure_column=np.zeros_like(in_chosen_column) if choice.doubts_columns else in_chosen_column,
        in_any_slots_column=np.isin(columns, chosen_columns),
    )
    return np.stack(fits, axis=1).astype(np.float32)


def _sibling_kind(path: Path) -> str:
    """Return what a slot's operation takes as its other operand: `step`, `slot`, or a constant's name."""
    if not path:
        return "none"
    parent, side = path[0]
    sibling = parent.right if side == 0 else parent.left
    if isinstance(sibling, Node):
        return "step"
    return "slot" if is_slot(sibling) else sibling


def _role_features(formula: Formula, path: Path) -> list[bool]:
    """Return which operations are above a slot, what is beside it, and which constants the formula has."""
    above = [(node.op, side) for node, side in path]
    parent, grandparent, *_ = [*above, ("", 0), ("", 0)]
    parent_op, _ = parent
    last_op = formula.op if isinstance(formula, Node) else ""
    operands = {operand for node in nodes(formula) for operand in (node.left, node.right)}
    return [
        *one_hot(parent, _SIDED_OPERATIONS),
        *one_hot(grandparent, _SIDED_OPERATIONS),
        *one_hot(parent_op, list(AGGREGATES)),
        *one_hot(last_op, list(ARITHMETIC)),
        *one_hot(_sibling_kind(path), _SIBLING_KINDS),
        *(constant in operands for constant in ("const_100", "const_2", "const_3")),
    ]


def _order_features(k: int, namesakes: Sequence[int], taken: Sequence[int]) -> list[bool]:
    """Return where slot k stands among all slots, among those of its row, and among the question's columns."""
    count = len(taken)
    return [
        *one_hot(min(k, 4), range(5)),
        *one_hot(min(count, 5), range(1, 6)),
        *one_hot(min(len(namesakes), 4), range(1, 5)),
        *one_hot(namesakes.index(k) if namesakes else None, range(3)),
        *one_hot(taken[k], range(3)),
        k == count - 1,
        max(taken) > 0,
        max(taken) > 1,
    ]


def _is_allowed(inputs: Inputs, choice: Choice | None, k: int, is_whole: bool) -> np.ndarray:
    """Return which cells may fill slot k: whole rows for an aggregate, and otherwise those of any pinned column."""
    if is_whole:
        return np.asarray(inputs.cells.columns == 0)
    allowed: np.ndarray = inputs.cells.columns > 0
    pinned = best(choice.sketch.slots[k].columns) if choice else []
    return allowed & np.isin(inputs.table_columns(), pinned) if pinned else allowed


def slot_candidates(inputs: Inputs, formula: Formula, choice: Choice | None = None) -> list[Candidates]:
    """Return each slot's candidates. Without the rule's choice, as when proposing, the slots have no names."""
    is_whole = whole_slots(formula)
    rows = choice.rows if choice else ()
    taken = offsets(formula, rows) if choice else [0] * len(is_whole)
    confidence = [choice.doubts_columns, choice.doubts_rows, choice.certainty] if choice else [False, False, 0]
    found = []
    for k, path in enumerate(paths(formula)):
        namesakes = [other for other, row in enumerate(rows) if row == rows[k]]
        allowed = _is_allowed(inputs, choice, k, is_whole[k])
        candidates = Candidates(
            features=floats([*_role_features(formula, path), *_order_features(k, namesakes, taken), *confidence]),
            cells=np.flatnonzero(allowed),
            fits=_fits(inputs, choice, k)[allowed],
            namesake=max((other for other in namesakes if other < k), default=None),
        )
        found.append(candidates)
    return found


def _comparisons(inputs: Inputs, on_offer: np.ndarray, other: int) -> np.ndarray:
    """Return how each cell on offer stands to another cell, [cells, COMPARISONS]."""
    cells = inputs.cells
    rows, columns = cells.rows[on_offer], cells.columns[on_offer]
    down = rows - cells.rows[other]
    across = columns - cells.columns[other]
    column_times = np.concatenate([[np.nan], inputs.columns.times])  # A whole row has no time.
    column_years = column_times[columns] - column_times[cells.columns[other]]
    row_years = inputs.rows.times[rows] - inputs.rows.times[cells.rows[other]]
    log_ratio = np.log10((1 + np.abs(cells.values[on_offer])) / (1 + abs(cells.values[other])))
    is_alike = cells.features[on_offer][:, _COMPARED_FEATURES] == cells.features[other, _COMPARED_FEATURES]
    named = {
        "same operand": on_offer == other,
        "same cell": (down == 0) & (across == 0),
        "same row": down == 0,
        "same column": across == 0,
        "below": down > 0,
        "next row": down == 1,
        "previous row": down == -1,
        "to the right": across > 0,
        "next column": across == 1,
        "previous column": across == -1,
        "later column": column_years > 0,
        "earlier column": column_years < 0,
        "column of the year before": np.abs(column_years + 1) < 0.2,
        "later row": row_years > 0,
        "earlier row": row_years < 0,
        "row of the year before": np.abs(row_years + 1) < 0.2,
        "larger": log_ratio > 0,
        "difference in size": np.abs(log_ratio).clip(max=3) / 2,
    }
    return floats([*named.values(), *is_alike.T]).T


def relations(inputs: Inputs, candidates: Candidates, picked: Sequence[int]) -> np.ndarray:
    """Return how each cell on offer fits the slot, and how it stands to the cells picked for the slots before it.

    It is compared with the last two picks, with the first, and with the last one that had the same name.
    """
    cells, on_offer = inputs.cells, candidates.cells
    blocks = [candidates.fits]
    for slot in (len(picked) - 1, len(picked) - 2, 0, candidates.namesake):
        if slot is not None and slot in range(len(picked)):
            blocks.append(_comparisons(inputs, on_offer, picked[slot]))
        else:
            blocks.append(np.zeros((len(on_offer), COMPARISONS), np.float32))
    before = list(picked)
    is_picked = np.isin(on_offer, before)
    in_picked_row = np.isin(cells.rows[on_offer], cells.rows[before])
    in_picked_column = np.isin(cells.columns[on_offer], cells.columns[before])
    blocks.append(np.stack([is_picked, in_picked_row, in_picked_column], axis=1))
    return np.hstack(blocks, dtype=np.float32)
