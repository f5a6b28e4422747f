"""Drawing examples: a table, a formula, its columns, and a question."""

import random
import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Literal

import pandas as pd

from nrpd_utils.core.errors import DataError, ProgramError
from nrpd_utils.core.example import Example
from nrpd_utils.core.files import digest
from nrpd_utils.core.formulas import Formula, cell_rows, columns_needed, to_program, whole_rows
from nrpd_utils.core.numbers import numbers_in
from nrpd_utils.core.progress import progress
from nrpd_utils.core.score import rounded
from nrpd_utils.paper.context import header_holds_amounts, model_input
from nrpd_utils.paper.descriptions import infix
from nrpd_utils.paper.generation.layouts import Sheet, draw_sheet
from nrpd_utils.paper.generation.questions import Choice, ask, choose_columns, made_up_term, spoken
from nrpd_utils.paper.generation.shapes import SHAPES, Shape, random_formula

# NumReason-500, DescJargon-500, and DescJargon-500 with uniformly random programs.
Kind = Literal["numreason", "descjargon", "uniform"]
Draw = Callable[[Shape, random.Random], tuple[Sheet, str]]
CONTEXT_ROWS = 3
ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
RANDOM_SHARE = 0.16  # Of formulas, the share that is drawn at random and not from the common shapes.
_SHAPE_WEIGHTS = list(accumulate(shape.weight for shape in SHAPES))


def split_by_company(statements: pd.DataFrame, seed: int) -> dict[str, pd.DataFrame]:
    """70% of the companies for training, 20% for dev and 10% for test."""
    ciks = sorted(set(statements.cik), key=lambda cik: digest([seed, int(cik)]))
    if len(ciks) < 3:
        raise DataError(
            f"There are filings of only {len(ciks)} companies, and each of three splits needs one. Add more."
        )
    test, dev = max(1, len(ciks) // 10), max(1, len(ciks) // 5)
    groups = {"train": ciks[test + dev :], "dev": ciks[test : test + dev], "test": ciks[:test]}
    return {split: statements[statements.cik.isin(group)] for split, group in groups.items()}


def make_example(
    example_id: str,
    sheet: Sheet,
    formula: Formula,
    rows: dict[str, int],
    columns: Sequence[int],
    question: str,
    company: str,
    rng: random.Random,
) -> Example | None:
    """Fill a formula with cells and run it. None if a cell is empty, or the result is not a finite, modest number."""
    table = sheet.table
    cells: dict[str, tuple[int, int]] = {}

    def cell(row: str, occurrence: int) -> str:
        place = rows[row], columns[min(occurrence, len(columns) - 1)]
        numbers = numbers_in(table.rows[place[0]][place[1]])
        # A program names a cell by its number, so two of its cells may not share one.
        if not numbers or cells.setdefault(numbers[0], place) != place:
            raise ProgramError("This cell cannot be an operand.")
        return numbers[0]

    try:
        program = to_program(formula, cell, lambda row: table.name(rows[row]))
        answer = program.execute(table)
    except ProgramError:
        return None
    if not isinstance(answer, str) and abs(answer) > 1e15:
        return None
    needed = sorted(rows.values())
    others = [row for row in range(1, len(table.rows)) if row not in needed]
    context = sorted(needed + rng.sample(others, min(len(others), max(0, CONTEXT_ROWS - len(needed)))))
    description = infix(program, {number: table.name(row) for number, (row, _) in cells.items()})
    return Example(
        example_id, question, table, program, rounded(answer), description, tuple(context), (), tuple(needed), company
    )


def _names_only(question: str, sheet: Sheet, choice: Choice) -> bool:
    """Whether the question names the chosen columns, in their order, and no other by accident."""
    spaced = f" {question.removesuffix('?')} "
    found = {c: at for c, mention in sheet.mentions.items() if (at := spaced.find(f" {mention} ")) >= 0}
    if sheet.kind == "words":
        return sorted(found, key=found.__getitem__) == list(choice.named) and len(set(found.values())) == len(found)
    return found.keys() <= set(choice.named)


def _subject(kind: Kind, shape: Shape, sheet: Sheet, rows: dict[str, int], choice: Choice, rng: random.Random) -> str:
    names = {letter: re.sub(r" \( (?:\w|note \d) \)", "", sheet.table.name(row)) for letter, row in rows.items()}
    if kind != "numreason":
        # Real questions often mention a row. That does not tell what to do with it.
        about = f" {rng.choice(('of', 'in', 'for'))} {rng.choice(list(names.values()))}" if rng.random() < 0.45 else ""
        return f"the {made_up_term(rng)}{about}"
    if len(set(names.values())) < len(names):
        names = {letter: sheet.table.name(row) for letter, row in rows.items()}
    if shape.wordings:
        return rng.choice(shape.wordings).format(**names)
    seen: Counter[str] = Counter()

    def cell(row: str) -> str:
        seen[row] += 1
        if len(choice.columns) < 2:
            return names[row]
        return f"the {ORDINALS[min(seen[row], len(choice.columns)) - 1]} figure for {names[row]}"

    return spoken(shape.formula, cell, names.__getitem__, rng)


def _attempt(
    example_id: str, kind: Kind, shape: Shape, sheet: Sheet, source: str, rng: random.Random
) -> Example | None:
    formula = shape.formula
    table, letters = sheet.table, sorted({*cell_rows(formula), *whole_rows(formula)})
    headers = [row[0] for row in table.rows]
    usable = range(0 if header_holds_amounts(table) else 1, len(headers))
    if len(usable) < len(letters) or len(set(headers)) < len(headers) or (whole_rows(formula) and not sheet.whole_rows):
        return None
    rows = dict(zip(letters, rng.sample(usable, len(letters)), strict=True))
    needed = columns_needed(formula) if cell_rows(formula) else 0
    choice = choose_columns(sheet, max(needed, shape.columns) if needed else 0, needed, rng)
    if choice is None:
        return None
    company = " ".join(re.findall("[a-z]{2,}", source.lower())[:2]) or "the company"
    question = ask(
        _subject(kind, shape, sheet, rows, choice, rng), f"{choice.phrase} {sheet.qualifier}".strip(), company, rng
    )
    if len(table.columns) > 1 and not _names_only(question, sheet, choice):
        return None
    return make_example(example_id, sheet, formula, rows, choice.columns, question, source, rng)


def generate(
    statements: pd.DataFrame, kind: Kind, count: int, seed: int, split: str = "train", max_words: int | None = None
) -> list[Example]:
    """`count` examples over these statements. A smaller count gives the first examples of a larger one.

    `max_words` keeps only short examples, which are quicker and easier for a small model to learn.
    """
    tables = list(statements.itertuples(index=False))
    # Most tables that people ask about are annual, and most filings are quarterly.
    weights = list(accumulate((4 if t.frequency == "annual" else 0.4) / (1 + (t.source == "prices")) for t in tables))

    def draw(shape: Shape, rng: random.Random) -> tuple[Sheet, str]:
        statement = rng.choices(tables, cum_weights=weights)[0]
        return draw_sheet(statement, rng, indexed=shape.columns > 1 or rng.random() < 0.03), statement.company

    return generate_over(draw, kind, count, seed, split, max_words)


def generate_over(
    draw: Draw, kind: Kind, count: int, seed: int, split: str = "train", max_words: int | None = None
) -> list[Example]:
    """The same over any tables: `draw` gives a sheet for a shape, and says whose it is."""
    rng = random.Random(f"{kind} {split} {seed}")
    examples: list[Example] = []
    for number in progress(range(count), f"{kind} {split}", unit=" examples", leave=False):
        for attempt in range(2000):
            if attempt % 20 == 0:  # A formula gets several tables, or the easily placed ones would crowd out the rest.
                if kind == "uniform" or rng.random() < RANDOM_SHARE:
                    shape = Shape(0, random_formula(rng, kind == "uniform"), (), 1)
                else:
                    shape = rng.choices(SHAPES, cum_weights=_SHAPE_WEIGHTS)[0]
            example = _attempt(f"{kind}-{split}-{number}", kind, shape, *draw(shape, rng), rng)
            if example and (not max_words or len(model_input(example, "|", True, "compact").text.split()) <= max_words):
                examples.append(example)
                break
        else:
            raise DataError(f"No question can be asked about the {split} tables. Add more filings or tables.")
    return examples
