"""What the picker sees of a question, a table and a sketch. Nothing here reads a label."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from nrpd_extras.guided.frozen.axes import Axes, Axis, periods_asked
from nrpd_extras.guided.frozen.columns import unspent_words
from nrpd_extras.guided.frozen.names import Word, best, content, folded, words
from nrpd_extras.guided.frozen.rule import Choice, offsets
from nrpd_extras.guided.vectors import WordVectors
from nrpd_utils.core.formulas import Formula, Node, is_slot, nodes, paths, whole_slots
from nrpd_utils.core.numbers import face_value, is_year, numbers_in, spellings
from nrpd_utils.core.periods import Mention
from nrpd_utils.core.program import OPERATIONS

VERSION = 1  # Raise it when a feature changes: stored pickers were trained on the old ones.
MAX_WORDS, MAX_LINES = 64, 30
_KINDS = """total, begin|opening|january 1, end|closing|balance, thereafter|more than|after|beyond, net,
    average|per|price, number|shares, less than|within"""
_KINDS_OF_HEADER = tuple(re.compile(rf"\b(?:{pattern.strip()})") for pattern in _KINDS.split(","))


def _floats(rows: Sequence[Sequence[Any]]) -> np.ndarray:
    return np.array(rows, dtype=np.float32)


def _one_hot(value: object, options: Sequence[object]) -> list[bool]:
    return [value == option for option in options]


class Lines(NamedTuple):
    """The rows, or the columns, that may be picked."""

    places: list[int]
    features: np.ndarray  # [lines, features]
    meanings: np.ndarray  # [lines, vector width]
    mentions: np.ndarray  # [lines, question words]: where the question speaks of each
    times: np.ndarray  # In years, or NaN


def _period_features(axis: Axis, asked: Sequence[Mention]) -> tuple[dict[int, list[float]], dict[int, list[Mention]]]:
    named: dict[int, list[Mention]] = {}
    for mention in asked:
        found = axis.within(mention.period) or axis.around(mention.period.year)
        for place in found:
            named.setdefault(place, []).append(mention)
    years = sorted({mention.period.year for mention in asked} - {0})
    in_order = list(dict.fromkeys(m for m in asked if any(m in these for these in named.values())))
    ends = sorted({period.end for period in axis.periods.values()}, reverse=True)
    named_ends = sorted({axis.periods[place].end for place in named})
    features: dict[int, list[float]] = {}
    for place in axis.headers:
        period, mine = axis.periods.get(place), named.get(place, [])
        end, year = (period.end, period.year) if period else ((), 0)
        features[place] = [
            *(bool(period), bool(mine), len(mine) > 1, bool(named), len(named) > 1, len(named) > 2),
            *(in_order[:1] == mine[:1] != [], in_order[-1:] == mine[-1:] != []),
            *(named_ends[:1] == [end], named_ends[-1:] == [end]),
            bool(named and period) and named_ends[0] < end < named_ends[-1],
            *_one_hot(year - years[0] if years and year else None, (-2, -1, 1)),
            *_one_hot(year - years[-1] if years and year else None, (-2, -1, 1, 2)),
            *(ends[:1] == [end], ends[1:2] == [end], ends[-1:] == [end]),
            bool(years) and not named and bool(axis.periods),
        ]  # fmt: skip
    return features, named


def _lines(axis: Axis, places: list[int], question: "Question", unspent: list[Word], vectors: WordVectors) -> Lines:
    dated, named = _period_features(axis, periods_asked(question.text, axis.day_first))
    asked = list(content(question.text)[:MAX_WORDS])
    # Extraction glues words together, as in `othercountries`, so long words are also looked for inside headers.
    inside = {p: {w.stem for w in asked if len(w.stem) > 3 and w.stem in folded(axis.headers[p])} for p in places}
    containers = Counter(stem for stems in inside.values() for stem in stems)
    hits, unspent_hits = axis.hits(asked), axis.hits(unspent)
    holders = Counter(stem for place in places for stem in axis.stems[place])
    pairs = {(a.stem, b.stem) for a, b in pairwise(asked)}
    first_hits = sorted({min(found.values()) for found in hits.values()})
    asked_vectors, scores, meanings, rest = vectors([word.text for word in asked]), [], [], []
    mentions = np.zeros((len(places), len(question.words)), np.float32)
    for line, place in enumerate(places):
        own, found, header = axis.own_words[place], hits.get(place, {}), folded(axis.headers[place])
        own_vectors, size = vectors([word.text for word in own]), max(1, len(axis.stems[place]))
        nearest = (own_vectors @ asked_vectors.T).max(axis=1, initial=0)
        rarity = np.array([1 / holders[word.stem] for word in own])
        meanings.append(own_vectors.sum(axis=0) / math.sqrt(max(1, len(own))))
        scores.append(
            [
                len(found) / size,
                min(sum(1 / holders[stem] for stem in found), 4) / 2,
                len(unspent_hits.get(place, ())) / size,
                min(sum(1 / holders[stem] for stem in unspent_hits.get(place, ())), 4) / 2,
                min(sum((a.stem, b.stem) in pairs for a, b in pairwise(own)), 3) / 2,
                min(sum(1 / containers[stem] for stem in inside[place]), 4) / 2,
                float(nearest @ rarity / max(rarity.sum(), 1e-6)),
                float((nearest * rarity).max(initial=0)),
            ]
        )
        plain_at = axis.plain.index(place) if place in axis.plain[:60] else -1
        rest.append(
            [
                *dated[place],
                *(bool(found), len(found) == len(axis.stems[place]) > 0, not own, min(len(own), 10) / 5),
                *_one_hot(first_hits.index(min(found.values())) if found else None, (0, 1, 2)),
                bool(found) and min(found.values()) == first_hits[-1],
                *(place in axis.totals, place in axis.derived, bool(axis.totals)),
                *(bool(kind.search(header)) for kind in _KINDS_OF_HEADER),
                *_one_hot(place, (0, 1, 2)),
                *_one_hot(len(axis.places) - place, (0, 1)),
                *(plain_at == 0, place == axis.plain[-1], place / max(1, len(axis.places))),
                *_one_hot(min(len(axis.places), 6), (1, 2, 3, 4, 5, 6)),
            ]
        )
        for at, word in enumerate(question.words):
            in_period = any(mention.start <= word.start < mention.stop for mention in named.get(place, ()))
            mentions[line, at] = in_period or (word.stem in found) / holders.get(word.stem, 1)
    matched = _floats(scores)
    ahead = matched - matched.max(axis=0)
    leading = (ahead > -1e-6) & (matched > 0)
    features = np.hstack([matched, ahead, leading / leading.sum(axis=0).clip(1), _floats(rest)], dtype=np.float32)
    ends = [axis.periods[place].end if place in axis.periods else (math.nan, 0, 0) for place in places]
    times = _floats(ends) @ np.array([1, 1 / 12, 1 / 400])
    return Lines(places, features, _floats(meanings), mentions / mentions.sum(axis=1, keepdims=True).clip(1), times)


class Question(NamedTuple):
    text: str
    words: tuple[Word, ...]


class Cells(NamedTuple):
    """Every operand on offer. `columns` counts from 1, and is 0 for a whole row."""

    operands: list[str]
    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    features: np.ndarray


def _cells(axes: Axes, rows: list[int], columns: list[int], question: str) -> Cells:
    table, asked = axes.table, {face_value(word) for word in numbers_in(re.sub(r"[$?]", " ", question))}
    offered = [[spellings(table.rows[r][c]) for c in columns] for r in rows]
    grid = np.array([[face_value(cell[0]) if cell else 0.0 for cell in row] for row in offered]).clip(-1e30, 1e30)
    sizes, found = np.abs(grid), []
    is_sum = [np.isclose(2 * grid, grid.sum(axis=axis, keepdims=True), rtol=1e-3) for axis in (0, 1)]
    is_largest = [sizes == sizes.max(axis=axis, keepdims=True) for axis in (0, 1)]
    for i, r in enumerate(rows):
        for j, c in enumerate(columns):
            cell, text = offered[i][j], table.rows[r][c]
            for k, word in enumerate(cell[:6]):
                value = max(-1e30, min(1e30, face_value(word)))
                features = [
                    *(False, k == 0, k == len(cell) - 1, len(cell) > 1, len(cell) > 2),
                    *(value < 0, grid[i, j] < 0, word.endswith("%"), "%" in text, "$" in text, "." in word),
                    *(value == 100, value == 0, is_year(word), value in asked, math.log10(1 + abs(value)) / 4),
                    *(flags[i, j] for flags in (*is_sum, *is_largest)),
                    *(grid[i, 0] == 100, bool((grid[i] <= 0).all()), bool((grid[i] < 0).any())),
                    sum(map(bool, offered[i])) == 1,
                ]  # fmt: skip
                found.append((word, i, j + 1, value, features))
    whole: list[float] = [True, *[False] * 23]
    found += [(table.name(r), i, 0, 0.0, whole) for i, r in enumerate(rows)]
    operands, at_rows, at_columns, values, all_features = zip(*found, strict=True)
    return Cells(list(operands), np.array(at_rows), np.array(at_columns), np.array(values), _floats(all_features))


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


def _shortlist(axis: Axis, question: Question, wanted: Sequence[int]) -> list[int]:
    """Return the rows or columns on offer: of a long table, those that the description or question points to."""
    if len(axis.headers) <= MAX_LINES:
        return list(axis.headers)
    dated = [p for mention in periods_asked(question.text, axis.day_first) for p in axis.within(mention.period)]
    hits = axis.hits(list(question.words))
    worded = sorted(hits, key=lambda place: -len(hits[place]) / len(axis.stems[place]))
    ranked = dict.fromkeys(
        [*wanted, *dated[:MAX_LINES], *axis.totals[:2], *worded[:MAX_LINES], *axis.places[:MAX_LINES]]
    )
    return sorted(list(ranked)[: max(MAX_LINES, len(set(wanted)))])


def featurize(text: str, axes: Axes, vectors: WordVectors, ruled: Choice | None = None) -> Inputs:
    question = Question(folded(text), words(folded(text))[:MAX_WORDS] or words("what"))
    slots = ruled.sketch.slots if ruled else ()
    row_places = _shortlist(axes.rows, question, ruled.rows if ruled else ())
    column_places = _shortlist(axes.columns, question, [c[0] for c in ruled.columns] if ruled else ())
    unspent = unspent_words(text, [axes.table.name(row) for row in ruled.rows] if ruled else ())
    rows = _lines(axes.rows, row_places, question, unspent, vectors)
    columns = _lines(axes.columns, column_places, question, unspent, vectors)
    described, asked = {word.stem for slot in slots for word in content(slot.name)}, periods_asked(text)
    flags = [
        [
            any(mention.start <= word.start < mention.stop for mention in asked),
            word.text[0].isdigit(),
            word.stem in described,
            rows.mentions[:, at].any(),
            columns.mentions[:, at].any(),
        ]
        for at, word in enumerate(question.words)
    ]
    # A number's own vector would only invite learning which years go with which answers.
    plain = ["year" if is_year(word.text) else word.text for word in question.words]
    cells = _cells(axes, row_places, column_places, text)
    return Inputs(axes, np.hstack([vectors(plain), _floats(flags)]), rows, columns, cells)


class Candidates(NamedTuple):
    """A slot as the picker sees it: what it is for, the cells that may fill it, and how well each fits."""

    features: np.ndarray
    cells: np.ndarray
    fits: np.ndarray  # [cells, features]
    namesake: int | None  # The last slot before it with the same name.


def _role(formula: Formula, path: Sequence[tuple[Node, int]]) -> list[float]:
    ops = [*((node.op, side) for node, side in path), (None, None), (None, None)]
    sibling = path[0][0][2 - path[0][1]] if path else "none"
    kind = "step" if isinstance(sibling, Node) else "slot" if is_slot(sibling) else sibling
    return [
        *(ops[level] == (op, side) for level in (0, 1) for op in OPERATIONS[:6] for side in (0, 1)),
        *_one_hot(ops[0][0], OPERATIONS[6:]),
        *_one_hot(getattr(formula, "op", None), OPERATIONS[:6]),
        *_one_hot(kind, ("step", "slot", "const_100", "const_1", "const_2", "const_1000", "const_1000000")),
        *(any(constant in node for node in nodes(formula)) for constant in ("const_100", "const_2", "const_3")),
    ]


def slot_candidates(inputs: Inputs, formula: Formula, ruled: Choice | None = None) -> list[Candidates]:
    """Return each slot's candidates. Without the rule's choice, as when proposing, the slots have no names."""
    cells, wholes, found = inputs.cells, whole_slots(formula), []
    rows, columns = np.array(inputs.rows.places)[cells.rows], np.array([0, *inputs.columns.places])[cells.columns]
    taken = offsets(formula, ruled.rows) if ruled else [0] * len(wholes)
    for k, path in enumerate(paths(formula)):
        allowed, fits, namesakes = (cells.columns == 0) == wholes[k], np.zeros((len(rows), 8), np.float32), []
        if ruled:
            slot, namesakes = ruled.sketch.slots[k], [j for j, row in enumerate(ruled.rows) if row == ruled.rows[k]]
            fit = np.array([slot.rows.get(row, 0) for row in inputs.rows.places])[cells.rows]
            top, in_column = fit.max(), columns == ruled.columns[k][0]
            sure = not ruled.column_doubts
            parts = (
                fit,
                3 * (fit - top).clip(-1),
                fit > top - 1e-6,
                fit > 0,
                rows == ruled.rows[k],
                in_column,
                in_column * sure,
            )
            fits = np.stack([*parts, np.isin(columns, [c[0] for c in ruled.columns])], axis=1).astype(np.float32)
            if slot.columns and not wholes[k]:
                allowed &= np.isin(columns, best(slot.columns))
        features = [
            *_role(formula, path),
            *_one_hot(min(k, 4), range(5)),
            *_one_hot(min(len(wholes), 5), range(1, 6)),
            *_one_hot(min(len(namesakes), 4), range(1, 5)),
            *_one_hot(namesakes.index(k) if namesakes else None, range(3)),
            *_one_hot(taken[k], range(3)),
            *(k == len(wholes) - 1, max(taken) > 0, max(taken) > 1, bool(ruled and ruled.column_doubts)),
            *(bool(ruled and ruled.row_doubts), ruled.certainty if ruled else 0),
        ]
        earlier = [j for j in namesakes if j < k]
        found.append(
            Candidates(_floats([features])[0], np.flatnonzero(allowed), fits[allowed], earlier[-1] if earlier else None)
        )
    return found


def relations(inputs: Inputs, candidates: Candidates, picked: Sequence[int]) -> np.ndarray:
    """How each cell on offer fits the slot, and stands to the cells picked for the slots before it."""
    cells, on_offer = inputs.cells, candidates.cells
    rows, columns, values = cells.rows[on_offer], cells.columns[on_offer], cells.values[on_offer]
    column_times = np.concatenate([[np.nan], inputs.columns.times])
    blocks = np.zeros((4, 21, len(on_offer)), np.float32)
    for block, slot in zip(blocks, (len(picked) - 1, len(picked) - 2, 0, candidates.namesake), strict=True):
        if slot is None or not 0 <= slot < len(picked):
            continue
        other = picked[slot]
        down, across = rows - cells.rows[other], columns - cells.columns[other]
        later, lower = (
            column_times[columns] - column_times[cells.columns[other]],
            inputs.rows.times[rows] - inputs.rows.times[cells.rows[other]],
        )
        sizes = np.log10((1 + np.abs(values)) / (1 + abs(cells.values[other])))
        same_kind = cells.features[on_offer][:, [1, 5, 8]] == cells.features[other, [1, 5, 8]]
        block[:] = [
            *(on_offer == other, (down == 0) & (across == 0), down == 0, across == 0),
            *(down > 0, down == 1, down == -1, across > 0, across == 1, across == -1),
            *(later > 0, later < 0, np.abs(later + 1) < 0.2, lower > 0, lower < 0, np.abs(lower + 1) < 0.2),
            *(sizes > 0, np.abs(sizes).clip(max=3) / 2, *same_kind.T),
        ]  # fmt: skip
    before = list(picked)
    seen = [np.isin(on_offer, before), np.isin(rows, cells.rows[before]), np.isin(columns, cells.columns[before])]
    return np.hstack([candidates.fits, blocks.reshape(-1, len(on_offer)).T, np.stack(seen, axis=1)], dtype=np.float32)
