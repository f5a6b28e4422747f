"""The headers of a table's rows and columns, and how well each matches a question."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from nrpd_extras.whole_page.text import Word, match_keys, words, years
from nrpd_utils.core.layout import is_amount
from nrpd_utils.core.numbers import is_year, spellings
from nrpd_utils.core.table import Table
from nrpd_utils.tables.facts import is_key

LONGEST_HEADER = 16  # Words.
LOWEST_RANK = 4

HeaderTexts = dict[int, tuple[Word, ...]]  # By the row's or the column's place in the table.


class Header(NamedTuple):
    """A row's or a column's words, and how they stand to the question."""

    place: int
    text: tuple[Word, ...]
    match: float
    rank: int  # 1 for the best match, and 0 for none.
    coverage: int  # How much of the header the question has, from 0 for none to 5 for all.
    order: int  # Among the best matches, whether the question names it first, second or later.
    year: int

    @property
    def match_code(self) -> int:
        """The rank and the order, as one feature."""
        return self.rank + 5 * min(2, self.order)


def header_texts(table: Table) -> tuple[HeaderTexts, HeaderTexts]:
    """Return the words of each row, and of each column of figures.

    Columns of names or years join the rows' headers. Words that all columns share move to row 0.
    """
    label_columns = _label_columns(table)
    columns = {}
    for place, header in enumerate(table.columns, 1):
        if place not in label_columns:
            columns[place] = _column_words(header)
    shared = _shared_words(list(columns.values()))

    rows = {}
    for place, row in enumerate(table.rows):
        rows[place] = words(" ".join(row[column] for column in (0, *label_columns)))
    rows[0] = (*words(table.rows[0][0]), *shared)

    for place, text in columns.items():
        columns[place] = tuple(word for word in text if word not in shared)
    return rows, columns


def _label_columns(table: Table) -> list[int]:
    """Return the columns that hold names, followed by those that hold years."""
    cells = list(zip(*table.rows[1:], strict=True))
    key_columns = [column for column in range(1, len(cells)) if is_key(table.rows[0][column], cells[column])]
    of_names = [column for column in key_columns if not any(map(spellings, cells[column]))]
    of_years = [column for column in key_columns if all(map(is_year, cells[column]))]
    return of_names + of_years


def _column_words(header: str) -> tuple[Word, ...]:
    if is_amount(header):
        return ()
    return tuple(word for word in words(header) if word.text not in "(),")


def _shared_words(texts: Sequence[Sequence[Word]]) -> list[Word]:
    """Return the words that every one of several texts has, in the order of the first."""
    if len(texts) < 2:
        return []
    return [word for word in texts[0] if all(word in text for text in texts)]


def best_headers(texts: HeaderTexts, asked: Sequence[Word], most: int) -> list[Header]:
    """Return the first and last headers and those that best match the words asked, `most` in all, in table order."""
    keys = {place: match_keys(text) for place, text in texts.items()}
    weights = _rarities(match_keys(asked), list(keys.values()))
    shares, matches = {}, {}
    for place, own in keys.items():
        shares[place] = len(own & weights.keys()) / max(1, len(own))
        matches[place] = math.fsum(weights.get(key, 0) for key in own) * (1 + shares[place])
    ranks = _ranks(matches)
    leading = {place: keys[place] for place, rank in ranks.items() if 0 < rank < LOWEST_RANK}
    orders = _orders(leading, asked, weights)
    last = max(texts, default=0)

    def priority(place: int) -> tuple[bool, float, int]:
        is_inner = 0 < place < last
        bonus = 1 if "total" in keys[place] else 0
        return is_inner, -matches[place] - bonus, place

    kept = sorted(texts, key=priority)[:most]
    return [
        Header(
            place=place,
            text=texts[place][:LONGEST_HEADER],
            match=matches[place],
            rank=ranks[place],
            coverage=_coverage_code(shares[place]),
            order=orders.get(place, 0),
            year=max(years(texts[place]), default=0),
        )
        for place in sorted(kept)
    ]


def _rarities(asked: set[str], headers: Sequence[set[str]]) -> dict[str, float]:
    """Return a weight for each key asked, which is small if every header has the key."""
    weights = {}
    for key in asked:
        holders = [own for own in headers if key in own]
        weights[key] = math.log(0.2 + len(headers) / max(1, len(holders)))
    return weights


def _ranks(matches: dict[int, float]) -> dict[int, int]:
    """Return each header's rank by its match. Equal matches share a rank, and no match has rank 0."""
    levels = sorted(set(matches.values()), reverse=True)
    return {place: min(LOWEST_RANK, levels.index(match) + 1) if match > 0 else 0 for place, match in matches.items()}


def _orders(keys: dict[int, set[str]], asked: Sequence[Word], weights: dict[str, float]) -> dict[int, int]:
    """Return 1, 2 or 3 for each header, as its rarest word is asked first, second or later."""
    asked_keys = [word.key for word in asked]
    mentions = {}
    for place, own in keys.items():
        rarest = max(sorted(own & weights.keys()), key=weights.__getitem__)
        mentions[place] = asked_keys.index(rarest)
    in_order = sorted(set(mentions.values()))
    return {place: min(3, in_order.index(at) + 1) for place, at in mentions.items()}


def _coverage_code(share: float) -> int:
    """Return 0 for a share of nothing, and otherwise 1 more than its number of whole quarters."""
    if share == 0:
        return 0
    return 1 + math.ceil(4 * share - 0.99)
