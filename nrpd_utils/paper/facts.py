"""A page's facts, which are its rows and its sentences, and what the retriever knows of each."""

import math
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from rapidfuzz import fuzz

from nrpd_utils.core.example import Example
from nrpd_utils.core.layout import is_amount
from nrpd_utils.core.numbers import cell_value, face_value, is_year, numbers_in
from nrpd_utils.core.table import Table
from nrpd_utils.core.words import content_stems, stem

RETRIEVER_WEIGHTS = Path(__file__).with_name("retriever.safetensors")  # They depend on every feature here.
WORD_BUCKETS = 512
MOST_WORDS = 12  # Of a fact, for its bag of words.
_YEAR = re.compile(r"(?:19|20)\d\d(?!\d)")  # It may be glued to a day, as in `december 312014`.


@dataclass(frozen=True)
class Fact:
    """A row of the table or a sentence of the prose. A row's `name` is its header, and a sentence's is all of it."""

    is_row: bool
    place: int  # Among the rows, or among the sentences.
    name: str
    numbers: tuple[str, ...]


def facts_of(page: Example) -> list[Fact]:
    """Return every row, and then every sentence that has a number other than a year."""
    facts = []
    for place, row in enumerate(page.table.rows):
        facts.append(Fact(is_row=True, place=place, name=row[0], numbers=tuple(numbers_in(" ".join(row[1:])))))
    for place, sentence in enumerate(page.prose):
        numbers = tuple(number for number in numbers_in(sentence) if not is_year(number))
        if numbers:
            facts.append(Fact(is_row=False, place=place, name=sentence, numbers=numbers))
    return facts


def _stems(text: str) -> list[str]:
    return [stem(word) for word in re.findall(r"[^\W\d_]+", text.lower())]


def _years(text: str) -> set[int]:
    return set(map(int, _YEAR.findall(text)))


def word_buckets(text: str, most: int | None = None) -> list[int]:
    """Return a number below WORD_BUCKETS for each of a text's first words."""
    return [zlib.crc32(word.encode()) % WORD_BUCKETS for word in _stems(text)[:most]]


def _share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def _word_features(question: str, facts: Sequence[Fact]) -> list[list[float]]:
    """Return how well each fact's words match the question's. A word that few facts have counts for more."""
    asked, asked_pairs = content_stems(question), set(pairwise(_stems(question)))
    names = [content_stems(fact.name) for fact in facts]
    facts_with = Counter(word for name in names for word in name)
    rows_with = Counter(word for fact, name in zip(facts, names, strict=True) if fact.is_row for word in name)
    in_order = _stems(question)

    def weight(words: Iterable[str]) -> float:
        return math.fsum(math.log(1 + len(facts) / (1 + facts_with[word])) for word in words)

    features = []
    for fact, name in zip(facts, names, strict=True):
        shared, pairs = name & asked, set(pairwise(_stems(fact.name)))
        mentioned_at = [at / len(in_order) for at, word in enumerate(in_order) if word in shared]
        spelt_alike = fuzz.partial_ratio(fact.name, question) / 100 if fact.is_row else 0
        beginnings = {word[:4] for word in name}
        features.append(
            [
                _share(weight(shared), weight(asked)),
                _share(weight(shared), weight(name)),
                _share(len(shared), len(name)),
                math.fsum(1 / max(1, rows_with[word]) for word in shared) / 3,
                sum(rows_with[word] == fact.is_row for word in shared) / 3,
                len(pairs & asked_pairs) / 3,
                _share(len(pairs & asked_pairs), len(pairs)),
                spelt_alike,
                _share(len(beginnings & {word[:4] for word in asked}), len(beginnings)),
                min(mentioned_at, default=0),
                max(mentioned_at, default=0),
            ]
        )
    return features


def _year_features(asked: set[int], fact: Fact, table: Table) -> list[float]:
    """Return how the years that a fact names stand to those of the question."""
    named, in_header = _years(fact.name), _years(" ".join(table.rows[0]))
    first, last = min(asked, default=0), max(asked, default=0)
    return [
        bool(named),
        min(len(asked), 3) / 3,
        bool(named & asked),
        first in named,
        last in named,
        first - 1 in named,
        last + 1 in named,
        any(first < year < last for year in named),
        bool(asked) and any(year > last for year in named),
        _share(len(asked & in_header), len(asked)),
        _share(len(asked & _years(" ".join(row[0] for row in table.rows))), len(asked)),
    ]


def _is_sum_of_rows_above(table: Table, row: int) -> bool:
    """Return whether, in some column, a row's amount is the sum of two or more of those right above it."""
    for column in range(1, len(table.rows[0])):
        amount, total = cell_value(table.rows[row][column]), 0.0
        for count, above in enumerate(reversed(table.rows[:row]), 1):
            value = cell_value(above[column])
            total += 0 if math.isnan(value) else value
            if count > 1 and amount and math.isclose(total, amount, rel_tol=0.002):
                return True
    return False


def _row_features(fact: Fact, table: Table) -> list[float]:
    """Return where a row stands and what it holds, or zeros for a sentence."""
    row, last = (fact.place if fact.is_row else 0), len(table.rows) - 1
    cells = table.rows[row][1:]
    features = [
        1,
        row == 0,
        row == 1,
        row == last,
        row == last - 1,
        _share(row, last),
        not fact.name,
        _share(sum(map(is_amount, cells)), len(cells)),
        any("$" in cell for cell in cells),
        any(cell.lstrip("$ ").startswith("-") for cell in cells),
        _is_sum_of_rows_above(table, row),
    ]
    return [feature * fact.is_row for feature in features]


def _other_features(fact: Fact, page: Example, in_table: set[float]) -> list[float]:
    values = set(map(face_value, fact.numbers))
    asked = {face_value(number) for number in numbers_in(page.question) if not is_year(number)}
    table_at = len(page.prose) - page.prose_after
    return [
        0 if fact.is_row else 1 / (1 + abs(fact.place + 0.5 - table_at)),
        math.log(1 + len(fact.numbers)) / 2,
        math.log(1 + len(fact.name)) / 5,
        _share(sum(number.endswith("%") for number in fact.numbers), len(fact.numbers)),
        _share(len(values & in_table), len(values)),
        bool(values & asked),
        "$" in fact.name,
        "total" in fact.name,
        "respectively" in fact.name,
        math.log(len(page.table.rows)) / 2,
        math.log(len(page.table.rows[0])) / 2,
        len(page.table.columns) == 1,
        _share(len(content_stems(page.question) & content_stems(" ".join(page.table.rows[0]))), 4),
    ]


def features_of(page: Example, facts: Sequence[Fact]) -> list[list[float]]:
    """Return each fact's features. They come from the question and the page, never from a description or a label."""
    matches = _word_features(page.question, facts)
    best = [max(column) for column in zip(*matches, strict=True)]
    in_rows = matches[: len(page.table.rows)]
    best_of_rows = [max(column) for column in zip(*in_rows, strict=True)]
    in_table = {face_value(number) for fact in facts if fact.is_row for number in fact.numbers}
    asked_years = _years(page.question)
    return [
        [
            *match,
            *(own - top for own, top in zip(match, best, strict=True)),
            *(own - top for own, top in zip(match, best_of_rows, strict=True)),
            *_year_features(asked_years, fact, page.table),
            *_row_features(fact, page.table),
            *_other_features(fact, page, in_table),
        ]
        for fact, match in zip(facts, matches, strict=True)
    ]
