"""Sheets to generate questions over, cut from tables that we did not lay out ourselves."""

import random
from collections.abc import Sequence

from nrpd_utils.core.numbers import cell_number
from nrpd_utils.core.periods import period_of
from nrpd_utils.core.table import Table
from nrpd_utils.core.words import WORD
from nrpd_utils.data.finqa import in_finqa_style
from nrpd_utils.paper.context import header_holds_amounts, short_columns
from nrpd_utils.paper.generation.layouts import Sheet

MOST_ROWS = 8
MOST_COLUMNS = 6
_DERIVED_WORDS = {"change", "growth", "variance", "difference", "percent", "percentage", "average", "note", "notes"}


def _dated_share(headers: Sequence[str]) -> float:
    """Return the share of the headers that name a period."""
    periods = list(filter(None, map(period_of, headers)))
    return len(periods) / max(1, len(headers))


def _periods_across(table: Table) -> Table:
    """Return the table, turned if its periods run down."""
    down = _dated_share([row[0] for row in table.rows[1:]])
    runs_down = down > 0.5 and down > _dated_share(table.columns)
    return table.transposed() if runs_down else table


def askable(table: Table) -> Table | None:
    """Return the named rows and columns that hold numbers, with periods across, or None if there are none."""
    table = _periods_across(table)
    header, *body = table.rows
    rows = [at for at, row in enumerate(body, 1) if row[0] and any(map(cell_number, row[1:]))]
    filled = [at for at in range(1, len(header)) if any(cell_number(table.rows[row][at]) for row in rows)]
    columns = [at for at in filled if header[at]]
    if not columns or header_holds_amounts(table):
        return None
    return in_finqa_style(table.cut([0, *rows], [0, *columns]))


def _random_part(table: Table, rng: random.Random) -> Table:
    """Return a few of a table's rows and neighbouring columns, which teach as much as the whole in fewer tokens."""
    body = range(1, len(table.rows))
    rows = sorted(rng.sample(body, min(len(body), rng.randint(3, MOST_ROWS))))
    columns = range(1, len(table.rows[0]))
    first = rng.randrange(max(1, len(columns) - MOST_COLUMNS + 1))
    return table.cut([0, *rows], [0, *columns[first : first + MOST_COLUMNS]])


def _is_derived(name: str) -> bool:
    """Return whether a column holds changes, shares or references to notes."""
    return "%" in name or not _DERIVED_WORDS.isdisjoint(WORD.findall(name))


def random_sheet(table: Table, rng: random.Random) -> Sheet:
    """Return a random part of an `askable` table, with how a question names its columns."""
    part = _random_part(table, rng)
    headers = dict(enumerate(part.columns, 1))
    own_words = dict(enumerate(short_columns(part), 1))
    totals = [column for column, words in own_words.items() if words == "total"]
    plain = [column for column, words in own_words.items() if column not in totals and not _is_derived(words)]
    if not plain:
        return Sheet(part, kind="words", mentions=headers, whole_rows=False)

    total = min(totals, default=None)
    periods = {column: period for column in plain if (period := period_of(headers[column]))}
    if len({period.end for period in periods.values()}) < len(plain):
        mentions = {column: headers[column] for column in plain}
        return Sheet(part, kind="words", mentions=mentions, total=total, whole_rows=False)

    newest_first = sorted(plain, key=lambda column: periods[column].end, reverse=True)
    years = {column: str(periods[column].year) for column in newest_first}
    # People name a column by its year alone where that is enough.
    years_suffice = len(set(years.values())) == len(plain) and all(years[at] in headers[at].split() for at in plain)
    mentions = years if years_suffice else {column: headers[column] for column in newest_first}
    return Sheet(part, kind="periods", mentions=mentions, total=total, whole_rows=len(plain) == len(headers))
