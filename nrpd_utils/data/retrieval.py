"""Choosing the rows that the model sees, from the question and the headers alone."""

import math
from collections import Counter

from nrpd_utils.core.context import header_holds_amounts
from nrpd_utils.core.table import Table
from nrpd_utils.core.words import content_stems

SHARE_WORDS = content_stems("percent percentage portion proportion share fraction total")


def lexical_rows(question: str, table: Table, count: int = 3) -> tuple[int, ...]:
    """The `count` rows whose headers best match the question, in table order."""
    asked = content_stems(question)
    rows = range(0 if header_holds_amounts(table) else 1, len(table.rows))
    headers = {row: content_stems(table.rows[row][0]) for row in rows}
    rows_with = Counter(word for header in headers.values() for word in header)

    def match(row: int) -> float:
        header = headers[row]
        weight = sum(math.log(1 + len(rows) / rows_with[word]) for word in sorted(header & asked))
        covered = len(header & asked) / max(1, len(header))
        # A share's denominator is seldom named, and totals and closing balances stand last.
        is_total = ("total" in header) * (1.5 if asked & SHARE_WORDS else 0.5)
        return weight * (1 + covered) + is_total + 0.6 * (row == rows[-1]) + 0.3 * (row == rows[0])

    return tuple(sorted(sorted(rows, key=match, reverse=True)[:count]))
