"""A page as the whole-page model sees it: each header once, no cell's value, and features that tell the structure."""

import math
import re
from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from nrpd_extras.whole_page.retriever import Sentence
from nrpd_extras.whole_page.text import Word, keys, pairs, words, years
from nrpd_utils.core.example import Example
from nrpd_utils.core.layout import is_amount
from nrpd_utils.core.numbers import cell_number, face_value, is_year, spellings
from nrpd_utils.core.table import Table
from nrpd_utils.model.encoding import Encoded, Targets, targets_of
from nrpd_utils.model.options import RESERVED
from nrpd_utils.paper.context import Pointer
from nrpd_utils.tables.facts import is_key

MOST_ROWS, MOST_COLUMNS, LONGEST_HEADER, LONGEST_QUESTION = 24, 12, 16, 80
QUESTION, DESCRIPTION, COLUMN, ROW, SENTENCE = range(5)
CELL, WHOLE_ROW = 5, 6  # With the five above, where an option comes from.
VALUES = 16  # Every feature is a whole number below this.
TOKEN_FEATURES, OPTION_FEATURES = 9, 19
_AGGREGATING = keys(words("sum average avg mean max maximum highest min minimum lowest"))
_BETWEEN_NAMES = re.compile(
    r"[\[\]()+*/^>]| - |\b(?:plus|minus|less|times|x|over|(?:multiplied|divided) by|is greater than|to the power of)\b"
)


class Option(NamedTuple):
    """What can be pointed at. A number in a text has its sentence as its row, and its own token as its column."""

    pointer: Pointer
    spans: tuple[int, int]  # Which of the page's spans are its row and its column.
    features: tuple[int, ...]
    traits: tuple[float, ...]  # Its source, row, column, year, size and spelling, to compare options by.
    place: tuple[int, int] | None  # In the table.
    merit: float  # Of several options with the right value, the decoder is taught to go on from the likeliest.
    sentence: Sentence = ()  # The words that a number outside the cells stands among. The model does not read this.

    @property
    def source(self) -> int:
        return self.features[0]

    @property
    def year(self) -> int:
        return int(self.traits[3])


@dataclass(frozen=True, slots=True)
class Page(Encoded):
    features: tuple[tuple[int, ...], ...] = ()  # Of each token.
    spans: tuple[tuple[int, int], ...] = ()
    options: tuple[Option, ...] = ()
    table: Table | None = None


class Header(NamedTuple):
    """A row's or a column's words, and how they stand to the question."""

    place: int
    text: tuple[Word, ...]
    match: float
    rank: int  # 1 for the best match, and 0 for none.
    covered: int
    order: int  # Among the best matches, whether the question names it first, second or later.
    year: int


def _headers(texts: dict[int, tuple[Word, ...]], asked: Sequence[Word], most: int) -> list[Header]:
    """The `most` that match best, in their order. Words that all of them have count for little."""
    stems = {place: {word.key for word in text if word.key} for place, text in texts.items()}
    at = {word.key: k for k, word in reversed(list(enumerate(asked))) if word.key}
    weight = {key: math.log(0.2 + len(stems) / (sum(key in own for own in stems.values()) or 1)) for key in at}
    covered = {place: len(own & at.keys()) / (len(own) or 1) for place, own in stems.items()}
    match = {place: math.fsum(weight.get(k, 0) for k in own) * (1 + covered[place]) for place, own in stems.items()}
    levels = sorted({value for value in match.values() if value > 0}, reverse=True)
    rank = {place: min(4, levels.index(value) + 1) if value > 0 else 0 for place, value in match.items()}
    said = {p: at[max(sorted(stems[p] & at.keys()), key=weight.__getitem__)] for p in texts if 0 < rank[p] < 4}
    turns, last = sorted(set(said.values())), max(texts, default=0)
    kept = sorted(texts, key=lambda p: (0 < p < last, -match[p] - ("total" in stems[p]), p))[:most]
    return [
        Header(
            p,
            texts[p][:LONGEST_HEADER],
            match[p],
            rank[p],
            math.ceil(4 * covered[p] - 0.99) + (covered[p] > 0),
            min(3, turns.index(said[p]) + 1) if p in said else 0,
            max(years(texts[p]), default=0),
        )
        for p in sorted(kept)
    ]


def labels(table: Table) -> tuple[dict[int, tuple[Word, ...]], dict[int, tuple[Word, ...]]]:
    """The words of each row and each column of figures. Columns of names join the rows, and shared words row 0."""
    top, columns = table.rows[0], list(zip(*table.rows[1:], strict=True))
    named = [c for c in range(1, len(columns)) if is_key(top[c], columns[c]) and not any(map(spellings, columns[c]))]
    named += [c for c in range(1, len(columns)) if is_key(top[c], columns[c]) and all(map(is_year, columns[c]))]
    heads = {c: () if is_amount(top[c]) else words(top[c]) for c in range(1, len(top)) if c not in named}
    heads = {c: tuple(word for word in text if word.text not in "(),") for c, text in heads.items()}
    shared = set.intersection(*map(set, heads.values())) if len(heads) > 1 else set()
    corner = (*words(top[0]), *(word for word in next(iter(heads.values()), ()) if word in shared))
    rows = {r: words(" ".join(row[c] for c in (0, *named))) for r, row in enumerate(table.rows)} | {0: corner}
    return rows, {c: tuple(word for word in text if word not in shared) for c, text in heads.items()}


def _slots(description: str, table: Table) -> list[tuple[int, tuple[Word, ...]]]:
    """A description in pieces, each with the number of the name that it is, or 0 for a sign."""
    names = sorted({row[0].lower() for row in table.rows if any(map(str.isalnum, row[0]))}, key=len, reverse=True)
    exact = "".join(rf"(?<![^\s(\[]){re.escape(name)}(?=$| [-+*/^>\]])|" for name in names)
    seen: dict[frozenset[str], int] = {}
    pieces = []
    for piece in filter(None, re.split(f"({exact}{_BETWEEN_NAMES.pattern})", description.lower())):
        text = words(piece)
        is_name = piece in names or (not _BETWEEN_NAMES.fullmatch(piece) and keys(text) - _AGGREGATING) or years(text)
        own = frozenset(word.key for word in text)
        pieces.append((min(7, seen.setdefault(own, len(seen) + 1)) if is_name else 0, text))
    return pieces


def _slot_of(rows: Sequence[Header], slots: Sequence[tuple[int, tuple[Word, ...]]]) -> dict[int, int]:
    """For the rows that a description's names fit best, the name's number."""

    def stubs(text: Sequence[Word]) -> set[str]:
        return {word.key[:4] for word in text if word.key}

    found: dict[int, tuple[float, int]] = {}
    for slot, text in (piece for piece in slots if piece[0]):
        own = stubs(text)
        fits = {row.place: len(own & stubs(row.text)) / (len(own | stubs(row.text)) or 1) for row in rows}
        for place, fit in fits.items():
            if fit == max(fits.values()) > found.get(place, (0, 0))[0]:
                found[place] = fit, slot
    return {place: slot for place, (_, slot) in found.items()}


def _calendar(asked: Sequence[int], shown: Sequence[int]) -> Callable[[int], tuple[int, int, int]]:
    """How a year stands to the question's years, which the question names first, and its rank among the table's."""
    newest_first = sorted(set(shown), reverse=True)

    def features(year: int) -> tuple[int, int, int]:
        if not year:
            return 0, 0, 0
        low, high = min(asked, default=0), max(asked, default=0)
        relations = (not asked, low == year == high, year == high, year == low, year in asked, low < year < high)
        nearby = (year == low - 1, year == high + 1, year == low - 2, year < low, True)
        if year in newest_first:
            rank = 1 + min(3, newest_first.index(year)) + 4 * (year == newest_first[-1])
        else:
            rank = 9 + bool(shown) + (bool(shown) and year > newest_first[0])
        return 1 + (*relations, *nearby).index(True), min(3, asked.index(year) + 1) if year in asked else 0, rank

    return features


def _spelling(number: str, first: str) -> int:
    return number.startswith("-") + 2 * number.endswith("%") + 4 * first.startswith("-") + 8 * first.endswith("%")


def _size(number: str) -> int:
    value = abs(face_value(number))
    return (
        15 if value == 100 else bisect((1e-9, 1, 10, 100, 1e3, 1e4, 1e6), value) + 7 * ("." in number and value < 1e6)
    )


def _position(at: int, count: int) -> int:
    return (at == 0) + 2 * (at == count - 1) or (4 if at == 1 else 5 if at == count - 2 else 0)


def _role(value: float, at: int, line: Sequence[float]) -> int:
    """Whether a figure is the sum of the rest of its line, of some just before it, or of those just after it."""
    close = 0.002 * abs(value)
    sums = (list(accumulate(part))[1:] for part in (line[:at][::-1], line[at + 1 :]))
    before, after = (bool(value) and any(abs(total - value) <= close for total in part) for part in sums)
    return (1 if before else 2 if after else 0) + 3 * (abs(value) >= max(map(abs, line)))


class _Writer:
    """Adds one text after another, and keeps the tokens, their features and the options."""

    def __init__(self, example: Example, text: Sequence[Sentence], pieces: Callable[[str], Sequence[int]]) -> None:
        self.table, self.pieces = example.table, pieces
        self.question, self.slots = words(example.question)[:LONGEST_QUESTION], _slots(example.description, self.table)
        rows, columns = labels(self.table)
        described = [word for _, name in self.slots for word in name]
        self.rows = _headers(rows, [*self.question, *described], MOST_ROWS)
        self.columns = _headers(columns, [*self.question, *described], MOST_COLUMNS)
        self.slot_of = _slot_of(self.rows, self.slots)
        shown = [header.year for header in self.columns if header.year] or [h.year for h in self.rows if h.year]
        self.calendar = _calendar(years(self.question), shown)
        sides = ([header.text for header in self.rows], [header.text for header in self.columns], text)
        self.on_page = [{word.key for part in side for word in part} - {""} for side in sides]
        self.asked = [{word.key for word in part} - {""} for part in (self.question, described)]
        self.stubs = {key[:4] for key in self.asked[0] | self.asked[1]}
        self.page_pairs = {pair for side in sides for part in side for pair in pairs(part)}
        self.asked_pairs = pairs(self.question) | pairs(described)
        self.in_cells = {word.key for row in self.table.rows for cell in row[1:] for word in words(cell)}
        self.ids, self.features = list[int](), list[tuple[int, ...]]()
        self.spans, self.options = list[tuple[int, int]](), list[Option]()

    def span(self, start: int) -> int:
        self.spans.append((start, len(self.ids)))
        return len(self.spans) - 1

    def mark(self, ids: Sequence[int], segment: int, rank: int = 0, slot: int = 0) -> None:
        self.ids += ids
        self.features += [(segment, 0, 0, 0, 0, 0, rank, slot, 0)] * len(ids)

    def write(self, text: Sequence[Word], segment: int, end: Sequence[int], rank: int = 0, slot: int = 0) -> int:
        """Add a text and the tokens that end it, offer its numbers, and return its span."""
        start, numbers, is_asking = len(self.ids), [], segment <= DESCRIPTION
        common = pairs(text) & (self.page_pairs if is_asking else self.asked_pairs)
        in_pairs = {key for pair in common for key in pair}
        for word in text:
            if is_asking:
                match = sum((word.key in side) << k for k, side in enumerate(self.on_page))
                ranks = (row.rank for row in self.rows if word.key and any(w.key == word.key for w in row.text))
                rank = min(ranks, default=0)
            else:
                match = 8 + (word.key in self.asked[0]) + 2 * (word.key in self.asked[1])
                match += 4 * (word.key.isalpha() and word.key[:4] in self.stubs)
            is_number = word.is_amount or word.year > 0
            kind = 1 + word.is_money + 2 * word.text.endswith("%") + 4 * (word.key in self.in_cells)
            if word.is_amount and segment == SENTENCE:
                shown = "#"
            else:  # Which year it is does not matter, and would only be learnt by heart.
                shown = "2000" if word.year and not word.is_amount else word.text
            at, ids = len(self.ids), self.pieces(shown)
            own = (match, int(word.key in in_pairs), *self.calendar(word.year), rank, slot, kind * word.is_amount)
            self.ids += ids
            self.features += [(segment, *own)] * len(ids)
            if is_number and ids and (word.is_amount or segment in (QUESTION, SENTENCE)):
                numbers.append((word, self.span(at), kind * word.is_amount))
        self.mark(end, segment, 0 if is_asking else rank, slot)
        whole = self.span(start)
        for turn, (word, own_span, kind) in enumerate(numbers):
            for number in dict.fromkeys((word.text, word.text.removesuffix("%"), word.text.strip("-%"))):
                features = (*self.shared(segment, number, word.text, word.year), kind, rank, *[0] * 10)
                traits = self.traits(segment, 1000 * whole, 1000 + turn, word.year, number, word.text)
                merit = (rank if segment == SENTENCE else 0) - 20.0
                pointer = Pointer(number, 0, False)
                self.options.append(Option(pointer, (whole, own_span), features, traits, None, merit, tuple(text)))
        return whole

    def shared(self, source: int, number: str, first: str, year: int) -> tuple[int, ...]:
        """The features that every kind of option has."""
        is_asked = int(number.strip("-%") in self.asked[0])
        return source, _spelling(number, first), _size(number), *self.calendar(year), is_asked

    @staticmethod
    def traits(source: int, row: int, column: int, year: int, number: str, first: str) -> tuple[float, ...]:
        return source, row, column, year, math.log(abs(face_value(number)) + 1e-9), _spelling(number, first)

    def cells(self, row_spans: Sequence[int], column_spans: Sequence[int]) -> Iterator[Option]:
        rows = self.table.rows
        offered = [[_offered(rows[r.place][c.place], r.place == 0) for c in self.columns] for r in self.rows]
        values = [[face_value(cell[0]) if cell else 0.0 for cell in line] for line in offered]
        down, filled, section = list(zip(*values, strict=True)), [i for i, x in enumerate(offered) if any(x)], 0
        for i, (row, line) in enumerate(zip(self.rows, offered, strict=True)):
            if not any(line):
                section = 1 + row.rank if row.place else 0
                continue
            slot, name = self.slot_of.get(row.place, 0), rows[row.place][0]
            of_row = (
                _position(filled.index(i), len(filled)),
                row.rank + 5 * min(2, row.order),
                row.covered,
                section,
                slot,
            )
            for j, (column, cell) in enumerate(zip(self.columns, line, strict=True)):
                year = column.year or row.year
                of_column = (_position(j, len(line)), column.rank + 5 * min(2, column.order), column.covered)
                roles = (_role(values[i][j], i, down[j]), _role(values[i][j], j, values[i]))
                for number in cell:
                    yield Option(
                        Pointer(number, 0, False),
                        (row_spans[i], column_spans[j]),
                        (*self.shared(CELL, number, cell[0], year), 0, 0, *of_row, *of_column, *roles),
                        self.traits(CELL, i, j, year, number, cell[0]),
                        (row.place, column.place),
                        row.match + column.match + 9 * bool(slot),
                    )
            if name and self.table.find(name) == row.place and all(map(cell_number, rows[row.place][1:])):
                features = (*self.shared(WHOLE_ROW, "0", "0", row.year), 0, 0, *of_row, *[0] * 5)
                traits = self.traits(WHOLE_ROW, i, -9, row.year, "0", "0")
                yield Option(Pointer(name, 0, True), (row_spans[i], row_spans[i]), features, traits, (row.place, 0), 0)


def _offered(cell: str, is_header: bool) -> list[str]:
    return spellings(cell)[:3] if not is_header or is_amount(cell) else []


def _likeliest_first(targets: Targets, options: Sequence[Option]) -> Targets:
    def merit(choice: int) -> float:
        return options[choice - len(RESERVED)].merit if choice >= len(RESERVED) else 0

    return tuple(tuple(sorted(right, key=merit, reverse=True)) for right in targets)


def page_of(
    example: Example,
    picked: Sequence[tuple[Sentence, float]],
    pieces: Callable[[str], Sequence[int]],
    ends: tuple[Sequence[int], Sequence[int]],
    labelled: bool,
) -> Page:
    """`pieces` gives a word's token ids, and `ends` are those that open and close the tokenizer's input."""
    writer, (opening, closing) = _Writer(example, [sentence for sentence, _ in picked], pieces), ends
    writer.mark(opening, QUESTION)
    writer.write(writer.question, QUESTION, closing)
    left = LONGEST_QUESTION
    for slot, text in writer.slots:
        if text := text[:left]:
            writer.write(text, DESCRIPTION, (), slot=slot)
            left -= len(text)
    writer.mark(closing if writer.slots else (), DESCRIPTION)
    columns = [writer.write(column.text, COLUMN, pieces(","), column.rank) for column in writer.columns]
    rows = [writer.write(r.text, ROW, pieces(";"), r.rank, writer.slot_of.get(r.place, 0)) for r in writer.rows]
    for sentence, chance in picked:
        writer.write(sentence, SENTENCE, (), 5 + bisect((0.06, 0.15, 0.35, 0.65), chance))
    writer.mark(closing, SENTENCE)
    options = (*writer.options, *writer.cells(rows, columns))
    pointers = tuple(option.pointer for option in options)
    targets = targets_of(example.program, pointers) if labelled and example.program else None
    targets = targets and _likeliest_first(targets, options)
    features, spans = tuple(writer.features), tuple(writer.spans)
    return Page(tuple(writer.ids), pointers, (0,) * len(pointers), targets, features, spans, options, example.table)
