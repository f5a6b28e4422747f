"""Questions over any real table, and with operands in the text: what the whole-page model is pretrained on.

The wordings, in pages.toml, are model-written.
"""

import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from nrpd_utils.core.example import Example
from nrpd_utils.core.files import read_toml_beside
from nrpd_utils.core.numbers import cell_number, is_year, spellings
from nrpd_utils.core.table import Table
from nrpd_utils.core.words import FUNCTION_WORDS
from nrpd_utils.paper.context import header_holds_amounts, short_columns
from nrpd_utils.paper.descriptions import describe, locate
from nrpd_utils.paper.generation.generate import Draw, generate_over
from nrpd_utils.paper.generation.layouts import Sheet
from nrpd_utils.paper.generation.questions import listed
from nrpd_utils.paper.generation.shapes import Shape

# A part of a table teaches as much as the whole, in fewer tokens.
MOST_ROWS = 6
MOST_COLUMNS = 4
JARGON_SHARE = 0.3  # These have a made-up term for a question, so only their description says what to do.
TEXT_SHARE = 0.25  # These have an operand's row told in a sentence.
TURNED_SHARE = 0.12  # These have their rows as columns.
DROPPED_WORDS = 0.2  # The chance that a word which a row's name can do without leaves the question.
_WORDINGS = read_toml_beside(__file__)


def _years(headers: Sequence[str]) -> list[str]:
    """Return each header's year, or nothing unless every header has exactly one and no two are the same."""
    found = [[word for word in header.split() if is_year(word)] for header in headers]
    years = [own[0] for own in found if len(own) == 1]
    return years if len(set(years)) == len(headers) else []


def _random_part(table: Table, rng: random.Random) -> Table | None:
    """Return a few of a table's rows and columns that hold numbers, or None if it has none or lacks a header."""
    rows = [at for at, row in enumerate(table.rows[1:], 1) if row[0] and any(map(cell_number, row[1:]))]
    columns = [at for at in range(1, len(table.rows[0])) if any(cell_number(table.rows[row][at]) for row in rows)]
    if not columns or header_holds_amounts(table):
        return None
    first = rng.randrange(max(1, len(columns) - MOST_COLUMNS + 1))
    rows = sorted(rng.sample(rows, min(len(rows), MOST_ROWS)))
    return table.cut([0, *rows], [0, *columns[first : first + MOST_COLUMNS]])


def _sheet_from_page(page: Example, rng: random.Random) -> Sheet | None:
    """Return a few rows and columns of a page's table, with its periods across, or None if a column has no name."""
    whole = page.table
    years_run_down = len(whole.rows) > 2 and _years([row[0] for row in whole.rows[1:]])
    table = _random_part(whole.transposed() if years_run_down else whole, rng)
    if table is None:
        return None
    years = _years(short_columns(table)) or _years(table.columns)
    names = dict(enumerate(years or short_columns(table), 1))
    if "" in names.values() or len(set(names.values())) < len(names):
        return None
    prose = tuple(rng.sample(page.prose, min(len(page.prose), 4)))
    if not years:
        return Sheet(table, kind="words", mentions=names, whole_rows=False, implicit=False, prose=prose)
    newest_first = sorted(names, key=lambda column: names[column], reverse=True)
    return Sheet(table, kind="periods", mentions={column: names[column] for column in newest_first}, prose=prose)


def _row_as_sentence(table: Table, row: int, years: list[str], rng: random.Random) -> str:
    """Return a sentence that gives a row's name and its amount in each year."""
    unit = rng.choice(_WORDINGS["units"])
    amounts = {}
    for year, cell in zip(years, table.rows[row][1:], strict=True):
        if numbers := spellings(cell):
            amounts[year] = numbers[0] if "%" in numbers[0] else unit.format(numbers[0])
    direction = rng.choice((1, -1))
    told = list(amounts)[::direction]
    wording: str = rng.choice(_WORDINGS["sentences"])
    return wording.format(
        name=table.name(row),
        years=listed(told),
        amounts=listed([amounts[year] for year in told]),
        amounts_in_years=listed([f"{amounts[year]} in {year}" for year in told]),
        comparison=" compared with ".join(f"{amounts[year]} for {year}" for year in told),
    )


def in_text(example: Example, rng: random.Random) -> Example:
    """Return the example with an operand's row moved from the table to a sentence, if its columns are years."""
    table = example.table
    years = _years(table.columns)
    operand_rows = sorted(set(locate(example.gold, table).values()) - {0})
    if not operand_rows or not years or example.gold.row_headers or len(table.rows) < 3:
        return example
    moved = rng.choice(operand_rows)
    sentence = _row_as_sentence(table, moved, years, rng)
    kept_rows = [row for row in range(len(table.rows)) if row != moved]
    rest = table.cut(kept_rows, columns=range(len(table.rows[0])))
    return replace(example, table=rest, prose=(sentence, *example.prose), rows=(), operand_rows=())


def turned(example: Example) -> Example:
    """Return the example with its rows as columns, unless its program reads a whole row or its header is lost."""
    if example.gold.row_headers or header_holds_amounts(example.table):
        return example
    table = example.table.transposed()
    description = describe(example.gold, table, example.question)
    return replace(example, table=table, description=description, rows=(), operand_rows=())


def _words_to_drop(names: list[set[str]], rng: random.Random) -> set[str]:
    """Return random words of the longer names. Each name keeps a word that tells it from each of the others."""
    dropped = set()
    for name in names:
        if len(name - FUNCTION_WORDS) <= 2:
            continue
        telling = {min(name - other, default="") for other in names}
        for word in sorted(name - telling):
            if word.isalpha() and rng.random() < DROPPED_WORDS:
                dropped.add(word)
    return dropped


def loosely(example: Example, rng: random.Random) -> Example:
    """Return the example with some words of long row names left out of its question, as people leave them out."""
    names = [set(row[0].split()) for row in example.table.rows[1:]]
    column_words = set(" ".join(example.table.columns).split())
    to_drop = _words_to_drop(names, rng) - FUNCTION_WORDS - column_words
    kept = []
    for word, following in pairwise([*example.question.split(), ""]):
        is_in_a_name = any(word in name and following in name for name in names)
        if not (is_in_a_name and word in to_drop):
            kept.append(word)
    return replace(example, question=" ".join(kept))


def _varied(example: Example, rng: random.Random, may_turn: bool) -> Example:
    """Return the example worded more loosely, and at times with a row in the text or with its table turned."""
    dice = rng.random()
    example = loosely(example, rng)
    if dice < TEXT_SHARE:
        return in_text(example, rng)
    if may_turn and dice < TEXT_SHARE + TURNED_SHARE:
        return turned(example)
    return example


def over_pages(
    statements: Draw, collections: Sequence[Sequence[Example]], count: int, seed: int, split: str
) -> list[Example]:
    """Return `count` examples, drawn as often over statements as over each collection of pages.

    No page's own question is read.
    """

    def draw(shape: Shape, rng: random.Random) -> tuple[Sheet, str]:
        pages = rng.choice([(), *collections])  # The empty collection stands for the statements.
        if pages:
            for _ in range(5):
                if sheet := _sheet_from_page(rng.choice(pages), rng):
                    return sheet, ""
        return statements(shape, rng)

    jargon_count = round(JARGON_SHARE * count)
    in_words = generate_over(draw, "numreason", count - jargon_count, seed, f"pages-{split}")
    in_jargon = generate_over(draw, "descjargon", jargon_count, seed, f"pages-{split}")
    rng = random.Random(f"pages {split} {seed}")
    examples = [_varied(example, rng, may_turn=True) for example in in_words]
    examples += [_varied(example, rng, may_turn=False) for example in in_jargon]
    return rng.sample(examples, len(examples))
