"""Questions over any real table, and with operands in the text: what the whole-page model is pretrained on.

The wordings are model-written.
"""

import random
from collections.abc import Sequence
from dataclasses import replace

from nrpd_utils.core.example import Example
from nrpd_utils.core.numbers import cell_number, is_year, spellings
from nrpd_utils.core.words import FUNCTION_WORDS
from nrpd_utils.paper.context import header_holds_amounts, short_columns
from nrpd_utils.paper.descriptions import describe, locate
from nrpd_utils.paper.generation.generate import Draw, generate_over
from nrpd_utils.paper.generation.layouts import Sheet
from nrpd_utils.paper.generation.questions import listed
from nrpd_utils.paper.generation.shapes import Shape

MOST_ROWS, MOST_COLUMNS = 6, 4  # A part of a table teaches as much as the whole, in fewer tokens.
JARGON_SHARE = 0.3  # These have a made-up term for a question, so only their description says what to do.
TEXT_SHARE, TURNED_SHARE, DROPPED_WORDS = 0.25, 0.12, 0.2


def _years(headers: Sequence[str]) -> list[str]:
    """Each header's one year, or nothing unless those tell the headers apart."""
    found = [[word for word in header.split() if is_year(word)] for header in headers]
    years = [own[0] for own in found if len(own) == 1]
    return years if len(set(years)) == len(headers) else []


def sheet_of(page: Example, rng: random.Random) -> Sheet | None:
    """A few rows and columns of a page's table, with its periods across. None if its columns have no names."""
    table = page.table
    if len(table.rows) > 2 and _years([row[0] for row in table.rows[1:]]):
        table = table.transposed()
    rows = [r for r, row in enumerate(table.rows) if r and row[0] and any(map(cell_number, row[1:]))]
    columns = [c for c in range(1, len(table.rows[0])) if any(cell_number(table.rows[r][c]) for r in rows)]
    if not columns or header_holds_amounts(table):
        return None
    first = rng.randrange(max(1, len(columns) - MOST_COLUMNS + 1))
    rows = sorted(rng.sample(rows, min(len(rows), MOST_ROWS)))
    table = table.cut([0, *rows], [0, *columns[first : first + MOST_COLUMNS]])
    years = _years(short_columns(table)) or _years(table.columns)
    names = dict(enumerate(years or short_columns(table), 1))
    if len(set(names.values()) - {""}) < len(names):
        return None
    mentions = dict(sorted(names.items(), key=lambda item: item[1], reverse=True)) if years else names
    kind = "periods" if years else "words"
    prose = tuple(rng.sample(page.prose, min(len(page.prose), 4)))
    return Sheet(table, kind, mentions, whole_rows=bool(years), implicit=bool(years), prose=prose)  # type: ignore[arg-type]


def in_text(example: Example, rng: random.Random) -> Example:
    """The example with an operand's row taken out of the table and told in a sentence, if its columns are years."""
    table, years = example.table, _years(example.table.columns)
    rows = sorted(set(locate(example.gold, table).values()) - {0})
    if not rows or not years or example.gold.row_headers or len(table.rows) < 3:
        return example
    row, unit = rng.choice(rows), rng.choice(("$ {} million", "$ {} million", "$ {}", "{}"))
    told = [
        (spellings(cell)[0], year) for cell, year in zip(table.rows[row][1:], years, strict=True) if spellings(cell)
    ]
    told = [(number if "%" in number else unit.format(number), year) for number, year in told[:: rng.choice((1, -1))]]
    name, (amounts, when) = table.name(row), map(listed, zip(*told, strict=True))
    sentence = rng.choice(
        (
            f"{name} was {amounts} in {when} , respectively .",
            f"for the years ended december 31 , {when} , {name} totaled {amounts} , respectively .",
            f"we recorded {name} of {listed([f'{amount} in {year}' for amount, year in told])} .",
            f"{name} was {' compared with '.join(f'{amount} for {year}' for amount, year in told)} .",
        )
    )
    rest = table.cut([r for r in range(len(table.rows)) if r != row], range(len(table.rows[0])))
    return replace(example, table=rest, prose=(sentence, *example.prose), rows=(), operand_rows=())


def turned(example: Example) -> Example:
    """The example with its rows as columns, unless its program reads a whole row."""
    if example.gold.row_headers or header_holds_amounts(example.table):
        return example
    table = example.table.transposed()
    description = describe(example.gold, table, example.question)
    return replace(example, table=table, description=description, rows=(), operand_rows=())


def loosely(example: Example, rng: random.Random) -> Example:
    """People seldom give a long name whole, so some words that tell no two rows apart leave the question."""
    names = [set(row[0].split()) for row in example.table.rows[1:]]
    spare: set[str] = set()
    for own in (name for name in names if len(name - FUNCTION_WORDS) > 2):
        telling = {min(own - other, default="") for other in names}
        spare |= {word for word in sorted(own - telling) if word.isalpha() and rng.random() < DROPPED_WORDS}
    spare -= FUNCTION_WORDS | set(" ".join(example.table.columns).split())
    said = example.question.split()
    in_a_name = [any({a, b} <= name for name in names) for a, b in zip(said, [*said[1:], ""], strict=True)]
    kept = (word for word, is_inside in zip(said, in_a_name, strict=True) if not (is_inside and word in spare))
    return replace(example, question=" ".join(kept))


def over_pages(
    statements: Draw, collections: Sequence[Sequence[Example]], count: int, seed: int, split: str
) -> list[Example]:
    """`count` examples, over statements and over each collection of pages alike. No page's own question is read."""
    rng = random.Random(f"pages {split} {seed}")

    def draw(shape: Shape, rng: random.Random) -> tuple[Sheet, str]:
        pages = rng.choice([(), *collections])
        sheets = (sheet_of(rng.choice(pages), rng) for _ in range(5 if pages else 0))
        return (sheet, "") if (sheet := next(filter(None, sheets), None)) else statements(shape, rng)

    def varied(example: Example, may_turn: bool) -> Example:
        dice, example = rng.random(), loosely(example, rng)
        if dice < TEXT_SHARE:
            return in_text(example, rng)
        return turned(example) if may_turn and dice < TEXT_SHARE + TURNED_SHARE else example

    jargon = round(JARGON_SHARE * count)
    examples = [varied(e, True) for e in generate_over(draw, "numreason", count - jargon, seed, f"pages-{split}")]
    examples += [varied(e, False) for e in generate_over(draw, "descjargon", jargon, seed, f"pages-{split}")]
    return rng.sample(examples, len(examples))
