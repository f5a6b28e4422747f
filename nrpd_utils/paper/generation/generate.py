"""Section IV.C, drawing examples: a table, a formula, its columns, and a question."""

import random
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any, Literal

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
from nrpd_utils.core.table import Table
from nrpd_utils.core.words import content_stems, stem
from nrpd_utils.paper.context import header_holds_amounts, model_input
from nrpd_utils.paper.descriptions import infix
from nrpd_utils.paper.generation.any_table import askable, random_sheet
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
MOST_ATTEMPTS = 2000  # For one example.
TABLES_PER_SHAPE = 20  # A formula gets several tables, or the easily placed ones would crowd out the rest.
LARGEST_ANSWER = 1e15
_FOOTNOTE_MARK = re.compile(r" \( (?:\w|note \d) \)")
_SHAPE_WEIGHTS = list(accumulate(shape.weight for shape in SHAPES))


def split_by_company(statements: pd.DataFrame, seed: int) -> dict[str, pd.DataFrame]:
    """Return the statements of each split: 70% of the companies for training, 20% for dev and 10% for test."""
    # A reorganised company has two CIKs and one ticker.
    companies = statements.groupby("ticker").cik.transform("min").where(statements.ticker != "", statements.cik)
    ciks = sorted(set(companies), key=lambda cik: digest([seed, int(cik)]))
    if len(ciks) < 3:
        raise DataError(
            f"There are filings of only {len(ciks)} companies, and each of three splits needs one. Add more."
        )
    test = max(1, len(ciks) // 10)
    dev = max(1, len(ciks) // 5)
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
    """Return the example that results from filling a formula with cells and running it.

    Return None if a cell is empty, a step is pointless, or the answer is not finite and of modest size.
    """
    table = sheet.table
    try:
        program, row_of_number = _fill(formula, sheet, rows, columns)
        answer = program.execute(table)
    except ProgramError:
        return None
    is_huge = not isinstance(answer, str) and abs(answer) > LARGEST_ANSWER
    if is_huge or _is_idle(program):
        return None

    operand_rows = sorted(rows.values())
    context_rows = _with_distractors(operand_rows, table, rng)
    row_names = {number: table.name(row) for number, row in row_of_number.items()}
    prose = [sentence for sentence in sheet.prose if row_of_number.keys().isdisjoint(numbers_in(sentence))]
    return Example(
        id=example_id,
        question=question,
        table=table,
        program=program,
        answer=rounded(answer),
        description=infix(program, row_names),
        rows=tuple(context_rows),
        prose=tuple(prose),
        operand_rows=tuple(operand_rows),
        source=company,
        prose_after=rng.randint(0, len(prose)),
    )


def _fill(
    formula: Formula, sheet: Sheet, rows: dict[str, int], columns: Sequence[int]
) -> tuple[Program, dict[str, int]]:
    """Return a formula's program over these rows and columns, and the row of each number that the program uses."""
    table = sheet.table
    last_turn = len(columns) - 1
    columns_of = {row: [columns[min(turn, last_turn)] for turn in taken] for row, taken in turns(formula).items()}
    texts = {row: [table.rows[rows[row]][column] for column in taken] for row, taken in columns_of.items()}
    spell = speller(formula, texts)
    cell_of_number: dict[str, tuple[int, int]] = {}

    def cell(row: str, occurrence: int) -> str:
        text = texts[row][occurrence]
        numbers = numbers_in(text)
        if not numbers:
            raise ProgramError("This cell has no number.")
        number = spell(row, text) if sheet.finqa_spelling else numbers[0]
        place = (rows[row], columns_of[row][occurrence])
        if cell_of_number.setdefault(number, place) != place:
            raise ProgramError("A program names a cell by its number, so two of its cells may not share one.")
        return number

    program = to_program(formula, cell, header=lambda row: table.name(rows[row]))
    return program, {number: row for number, (row, _) in cell_of_number.items()}


def _with_distractors(needed: list[int], table: Table, rng: random.Random) -> list[int]:
    """Return the needed rows with enough random others to make `CONTEXT_ROWS`, in the table's order."""
    others = [row for row in range(1, len(table.rows)) if row not in needed]
    room = max(0, CONTEXT_ROWS - len(needed))
    return sorted(needed + rng.sample(others, min(len(others), room)))


def _is_idle(program: Program) -> bool:
    """Return whether a step takes one cell twice, as in x - x or y + y, or repeats another step."""
    repeats_a_step = len(set(program.steps)) < len(program.steps)
    return repeats_a_step or any(step.a == step.b and is_number(step.a) for step in program.steps)


def _has_a_columns_word(text: str, table: Table) -> bool:
    """Return whether a text has a word that tells some of the table's columns from the others."""
    headers = [content_stems(header) for header in table.columns if header != "total"]
    telling = set.union(*headers) - set.intersection(*headers) - OPERATION_STEMS
    return bool(content_stems(text) & telling)


def _has_twin_columns(sheet: Sheet) -> bool:
    """Return whether renaming would give two columns one name, as it would `revenue` and `revenues`."""
    headers = [sheet.table.rows[0][column] for column in sheet.mentions]
    stemmed = {tuple(map(stem, header.split())) for header in headers}
    return len(stemmed) < len(headers)


def _mention_positions(text: str, sheet: Sheet) -> dict[int, int]:
    """Return, for each column that a text mentions, where it first does so."""
    spaced = f" {text} ".replace("-", " - ")
    positions = {column: spaced.find(f" {name} ".replace("-", " - ")) for column, name in sheet.mentions.items()}
    return {column: position for column, position in positions.items() if position >= 0}


def _names_only(rest: str, sheet: Sheet, choice: Choice) -> bool:
    """Return whether the choice's phrase names its columns, in order, and the `rest` of the question names none."""
    if _has_a_columns_word(rest, sheet.table) or _has_twin_columns(sheet):
        return False
    if sheet.kind == "periods" and mentions(rest):
        return False
    positions = _mention_positions(f"{choice.phrase} {rest.removesuffix('?')}", sheet)
    if sheet.kind == "periods":
        return positions.keys() <= set(choice.named)
    in_order = sorted(positions, key=lambda column: positions[column])
    are_apart = len(set(positions.values())) == len(positions)
    return are_apart and in_order == list(choice.named)


def _subject(kind: Kind, shape: Shape, sheet: Sheet, rows: dict[str, int], choice: Choice, rng: random.Random) -> str:
    """Return what a question asks for: the calculation in words for NumReason-500, and otherwise a made-up term."""
    full_names = {letter: sheet.table.name(row) for letter, row in rows.items()}
    names = {letter: _FOOTNOTE_MARK.sub("", name) for letter, name in full_names.items()}
    if kind == "numreason":
        need_their_marks = len(set(names.values())) < len(names)
        return subject_in_words(shape, full_names if need_their_marks else names, len(choice.columns), rng)

    about = ""
    if rng.random() < 0.45:  # Real questions often mention a row. That does not tell what to do with it.
        preposition = rng.choice(("of", "in", "for"))
        about = f" {preposition} {rng.choice(list(names.values()))}"
    return f"the {made_up_term(rng)}{about}"


def _with_phrase(template: str, phrase: str) -> str:
    """Return a question with the words for its columns put in their place, and its spacing mended."""
    return " ".join(template.replace(_PHRASE, phrase).split()).replace(" ?", "?").removeprefix(", ")


def _draw_rows(formula: Formula, sheet: Sheet, rng: random.Random) -> dict[str, int] | None:
    """Return a random row for each of a formula's letters, or None if the sheet does not suit the formula."""
    table = sheet.table
    letters = sorted({*cell_rows(formula), *whole_rows(formula)})
    first_row = 0 if header_holds_amounts(table) else 1
    usable = list(range(first_row, len(table.rows)))
    has_twin_rows = len({row[0] for row in table.rows}) < len(table.rows)
    if has_twin_rows or len(usable) < len(letters):
        return None
    if whole_rows(formula) and not sheet.whole_rows:
        return None
    if len(table.columns) == 1 and len(letters) == 2 and rng.random() < 0.35:
        usable = [usable[0], usable[-1]]  # Opening and closing balances, whose names differ in the year alone.
    return dict(zip(letters, rng.sample(usable, len(letters)), strict=True))


def _draw_columns(shape: Shape, sheet: Sheet, rng: random.Random) -> Choice | None:
    """Return random columns for a shape, with the words for them, or None if the sheet has too few."""
    if not cell_rows(shape.formula):
        return choose_columns(sheet, count=0, needed=0, rng=rng)
    needed = columns_needed(shape.formula)
    count = max(needed, rng.randint(1, shape.columns))
    return choose_columns(sheet, count=count, needed=needed, rng=rng)


def _short_name(company: str) -> str:
    """Return the first two words of a company's name, as a question would give them."""
    words = re.findall("[a-z]{2,}", company.lower())
    return " ".join(words[:2]) or "the company"


def _attempt(
    example_id: str, kind: Kind, shape: Shape, sheet: Sheet, company: str, rng: random.Random
) -> Example | None:
    """Return a random example of a shape over a sheet, or None if this draw gives no sound one."""
    rows = _draw_rows(shape.formula, sheet, rng)
    if rows is None:
        return None
    choice = _draw_columns(shape, sheet, rng)
    if choice is None:
        return None

    subject = _subject(kind, shape, sheet, rows, choice, rng)
    template = ask(subject, _PHRASE, _short_name(company), rng)
    if len(sheet.table.columns) > 1 and not _names_only(_with_phrase(template, ""), sheet, choice):
        return None
    question = _with_phrase(template, f"{choice.phrase} {sheet.qualifier}")
    example = make_example(example_id, sheet, shape.formula, rows, choice.columns, question, company, rng)
    if example and choice.explicit not in ("", choice.phrase):
        return replace(example, explicit_question=_with_phrase(template, f"{choice.explicit} {sheet.qualifier}"))
    return example


def _within(example: Example, max_words: int | None) -> Example | None:
    """Return the example if it is short enough, without its prose if need be, and otherwise None."""
    if not max_words:
        return example
    text = model_input(example, separator="|", descriptions=True, style="compact").text
    if len(text.split()) <= max_words:
        return example
    if not example.prose:
        return None
    return _within(replace(example, prose=(), prose_after=0), max_words)


def generate(
    statements: pd.DataFrame | Sequence[Table],
    kind: Kind,
    count: int,
    seed: int,
    split: str = "train",
    max_words: int | None = None,
) -> list[Example]:
    """Return `count` examples over the filings' statements, or over any tables.

    A smaller count gives the first examples of a larger one. `max_words` keeps only short examples, which are quicker
    and easier for a small model to learn.
    """
    draw = drawing_from(statements) if isinstance(statements, pd.DataFrame) else _drawing_from_tables(statements, split)
    return generate_over(draw, kind, count, seed, split, max_words)


def _drawing_from_tables(tables: Sequence[Table], split: str) -> Draw:
    """Return a function that gives a sheet of a random table. Its cells stay as they are, and it has no company."""
    usable = list(filter(None, map(askable, tables)))
    if not usable:
        raise DataError(f"None of the {len(tables)} {split} tables has numbers under named columns. Add one that has.")
    return lambda _, rng: (random_sheet(rng.choice(usable), rng), "")


def _statement_weight(statement: Any) -> float:
    """Return how often a statement is drawn. People mostly ask about annual tables, and most filings are quarterly."""
    weight = 4 if statement.frequency == "annual" else 0.4
    return weight / 2 if statement.source == "prices" else weight


def drawing_from(statements: pd.DataFrame) -> Draw:
    """Return a function that gives, for a shape, a sheet of a random statement and the name of its company."""
    tables = list(statements.itertuples(index=False))
    weights = list(accumulate(map(_statement_weight, tables)))

    def draw(shape: Shape, rng: random.Random) -> tuple[Sheet, str]:
        [statement] = rng.choices(tables, cum_weights=weights)
        indexed = shape.columns > 1 or rng.random() < 0.03
        return draw_sheet(statement, rng, indexed=indexed), statement.company

    return draw


def _draw_shape(kind: Kind, rng: random.Random) -> Shape:
    """Return one of the common shapes or a random formula, which has no wordings of its own."""
    if kind == "uniform" or rng.random() < RANDOM_SHARE:
        return Shape(weight=0, formula=random_formula(rng, uniform=kind == "uniform"))
    [shape] = rng.choices(SHAPES, cum_weights=_SHAPE_WEIGHTS)
    return shape


def _draw_example(example_id: str, draw: Draw, kind: Kind, max_words: int | None, rng: random.Random) -> Example | None:
    """Return the first attempt that gives a sound example of the right length, or None if all attempts fail."""
    for _ in range(MOST_ATTEMPTS // TABLES_PER_SHAPE):
        shape = _draw_shape(kind, rng)
        for _ in range(TABLES_PER_SHAPE):
            sheet, company = draw(shape, rng)
            example = _attempt(example_id, kind, shape, sheet, company, rng)
            if example and (short_enough := _within(example, max_words)):
                return short_enough
    return None


def generate_over(
    draw: Draw, kind: Kind, count: int, seed: int, split: str = "train", max_words: int | None = None
) -> list[Example]:
    """Return `count` examples over any tables. `draw` gives a sheet for a shape, and says whose it is."""
    rng = random.Random(f"{kind} {split} {seed}")
    examples: list[Example] = []
    for number in progress(range(count), f"{kind} {split}", unit=" examples", leave=False):
        example = _draw_example(f"{kind}-{split}-{number}", draw, kind, max_words, rng)
        if example is None:
            raise DataError(f"No question can be asked about the {split} tables. Add more filings or tables.")
        examples.append(example)
    return examples
