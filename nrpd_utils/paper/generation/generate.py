"""Section IV.C, drawing examples: a table, a formula, its columns, and a question."""

import random
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Literal

import pandas as pd

from nrpd_utils.core.errors import DataError, ProgramError
from nrpd_utils.core.example import Example
from nrpd_utils.core.files import digest
from nrpd_utils.core.formulas import Formula, cell_rows, columns_needed, to_program, whole_rows
from nrpd_utils.core.numbers import is_number, numbers_in
from nrpd_utils.core.periods import mentions
from nrpd_utils.core.program import Program
from nrpd_utils.core.progress import progress
from nrpd_utils.core.score import rounded
from nrpd_utils.core.words import content_stems, stem
from nrpd_utils.paper.context import header_holds_amounts, model_input
from nrpd_utils.paper.descriptions import infix
from nrpd_utils.paper.generation.convention import speller, turns
from nrpd_utils.paper.generation.layouts import Sheet, draw_sheet
from nrpd_utils.paper.generation.questions import Choice, ask, choose_columns, made_up_term, subject_in_words
from nrpd_utils.paper.generation.shapes import SHAPES, Shape, random_formula

# NumReason-500, DescJargon-500, and DescJargon-500 with uniformly random programs.
Kind = Literal["numreason", "descjargon", "uniform"]
Draw = Callable[[Shape, random.Random], tuple[Sheet, str]]
CONTEXT_ROWS = 3
OPERATION_STEMS = content_stems("change sum total")  # Headers have them too, but they name no column.
_PHRASE = "<columns>"  # Holds the place of the words that name columns.
RANDOM_SHARE = 0.16  # Of formulas, the share that is drawn at random and not from the common shapes.
_SHAPE_WEIGHTS = list(accumulate(shape.weight for shape in SHAPES))


def split_by_company(statements: pd.DataFrame, seed: int) -> dict[str, pd.DataFrame]:
    """70% of the companies for training, 20% for dev and 10% for test."""
    # A reorganised company has two CIKs and one ticker.
    companies = statements.groupby("ticker").cik.transform("min").where(statements.ticker != "", statements.cik)
    ciks = sorted(set(companies), key=lambda cik: digest([seed, int(cik)]))
    if len(ciks) < 3:
        raise DataError(
            f"There are filings of only {len(ciks)} companies, and each of three splits needs one. Add more."
        )
    test, dev = max(1, len(ciks) // 10), max(1, len(ciks) // 5)
    groups = {"train": ciks[test + dev :], "dev": ciks[test : test + dev], "test": ciks[:test]}
    return {split: statements[companies.isin(group)] for split, group in groups.items()}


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
    places = {
        row: [(rows[row], columns[min(turn, len(columns) - 1)]) for turn in taken]
        for row, taken in turns(formula).items()
    }
    texts = {row: [table.rows[r][c] for r, c in found] for row, found in places.items()}
    spell = speller(formula, texts)
    cells: dict[str, tuple[int, int]] = {}

    def cell(row: str, occurrence: int) -> str:
        place, text = places[row][occurrence], texts[row][occurrence]
        if not (numbers := numbers_in(text)):
            raise ProgramError("This cell has no number.")
        number = spell(row, text) if sheet.finqa_spelling else numbers[0]
        if cells.setdefault(number, place) != place:
            raise ProgramError("A program names a cell by its number, so two of its cells may not share one.")
        return number

    try:
        program = to_program(formula, cell, lambda row: table.name(rows[row]))
        answer = program.execute(table)
    except ProgramError:
        return None
    if (not isinstance(answer, str) and abs(answer) > 1e15) or _is_idle(program):
        return None
    needed = sorted(rows.values())
    others = [row for row in range(1, len(table.rows)) if row not in needed]
    context = sorted(needed + rng.sample(others, min(len(others), max(0, CONTEXT_ROWS - len(needed)))))
    description = infix(program, {number: table.name(row) for number, (row, _) in cells.items()})
    prose = tuple(sentence for sentence in sheet.prose if cells.keys().isdisjoint(numbers_in(sentence)))
    facts = (tuple(context), prose, tuple(needed), company, rng.randint(0, len(prose)))
    return Example(example_id, question, table, program, rounded(answer), description, *facts)


def _is_idle(program: Program) -> bool:
    """Whether a step takes one cell twice, as in x - x or y + y, or repeats another step."""
    return len(set(program.steps)) < len(program.steps) or any(a == b and is_number(a) for _, a, b in program.steps)


def _names_only(rest: str, sheet: Sheet, choice: Choice) -> bool:
    """Whether the choice's phrase names its columns, in their order, and the `rest` of the question names none."""
    headers = [content_stems(header) for header in sheet.table.columns if header != "total"]
    if content_stems(rest) & (set.union(*headers) - set.intersection(*headers) - OPERATION_STEMS):
        return False
    askable = [tuple(map(stem, sheet.table.rows[0][column].split())) for column in sheet.mentions]
    if len(set(askable)) < len(askable):  # Renaming would give `revenue` and `revenues` one name.
        return False
    if sheet.kind == "periods" and mentions(rest):
        return False
    spaced = f" {choice.phrase} {rest.removesuffix('?')} ".replace("-", " - ")
    said = {c: spaced.find(f" {mention} ".replace("-", " - ")) for c, mention in sheet.mentions.items()}
    found = {c: at for c, at in said.items() if at >= 0}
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
    return subject_in_words(shape, names, len(choice.columns), rng)


def _with_phrase(template: str, phrase: str) -> str:
    return " ".join(template.replace(_PHRASE, phrase).split()).replace(" ?", "?").removeprefix(", ")


def _attempt(
    example_id: str, kind: Kind, shape: Shape, sheet: Sheet, source: str, rng: random.Random
) -> Example | None:
    formula = shape.formula
    table, letters = sheet.table, sorted({*cell_rows(formula), *whole_rows(formula)})
    headers = [row[0] for row in table.rows]
    usable = list(range(0 if header_holds_amounts(table) else 1, len(headers)))
    if len(usable) < len(letters) or len(set(headers)) < len(headers) or (whole_rows(formula) and not sheet.whole_rows):
        return None
    if len(table.columns) == 1 and len(letters) == 2 and rng.random() < 0.35:
        usable = [usable[0], usable[-1]]  # Opening and closing balances, whose names differ in the year alone.
    rows = dict(zip(letters, rng.sample(usable, len(letters)), strict=True))
    needed = columns_needed(formula) if cell_rows(formula) else 0
    count = max(needed, rng.randint(1, shape.columns)) if needed else 0
    if (choice := choose_columns(sheet, count, needed, rng)) is None:
        return None
    company = " ".join(re.findall("[a-z]{2,}", source.lower())[:2]) or "the company"
    template = ask(_subject(kind, shape, sheet, rows, choice, rng), _PHRASE, company, rng)
    if len(table.columns) > 1 and not _names_only(_with_phrase(template, ""), sheet, choice):
        return None
    question = _with_phrase(template, f"{choice.phrase} {sheet.qualifier}")
    example = make_example(example_id, sheet, formula, rows, choice.columns, question, source, rng)
    if example and choice.explicit not in ("", choice.phrase):
        return replace(example, explicit_question=_with_phrase(template, f"{choice.explicit} {sheet.qualifier}"))
    return example


def _within(example: Example, max_words: int | None) -> Example | None:
    """The example if it is short enough, without its prose if need be."""
    if not max_words or len(model_input(example, "|", True, "compact").text.split()) <= max_words:
        return example
    return _within(replace(example, prose=(), prose_after=0), max_words) if example.prose else None


def generate(
    statements: pd.DataFrame, kind: Kind, count: int, seed: int, split: str = "train", max_words: int | None = None
) -> list[Example]:
    """`count` examples over these statements. A smaller count gives the first examples of a larger one.

    `max_words` keeps only short examples, which are quicker and easier for a small model to learn.
    """
    return generate_over(drawing_from(statements), kind, count, seed, split, max_words)


def drawing_from(statements: pd.DataFrame) -> Draw:
    tables = list(statements.itertuples(index=False))
    # Most tables that people ask about are annual, and most filings are quarterly.
    weights = list(accumulate((4 if t.frequency == "annual" else 0.4) / (1 + (t.source == "prices")) for t in tables))

    def draw(shape: Shape, rng: random.Random) -> tuple[Sheet, str]:
        statement = rng.choices(tables, cum_weights=weights)[0]
        return draw_sheet(statement, rng, indexed=shape.columns > 1 or rng.random() < 0.03), statement.company

    return draw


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
            if example and (example := _within(example, max_words)):
                examples.append(example)
                break
        else:
            raise DataError(f"No question can be asked about the {split} tables. Add more filings or tables.")
    return examples
