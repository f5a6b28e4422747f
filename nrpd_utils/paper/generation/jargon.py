"""The financial-jargon test set: real ratios, asked for by name over a 10-K's statements."""

import math
import random
import re
from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from nrpd_utils.core.errors import DataError
from nrpd_utils.core.example import Example
from nrpd_utils.core.formulas import Formula, cell_rows, columns_needed, parse_formula
from nrpd_utils.core.table import Table
from nrpd_utils.data.sec.line_items import PER_SHARE
from nrpd_utils.paper.generation.cells import amount, date_labels
from nrpd_utils.paper.generation.generate import make_example
from nrpd_utils.paper.generation.glossary import GLOSSARY
from nrpd_utils.paper.generation.layouts import Sheet
from nrpd_utils.paper.generation.questions import QUESTION_OPENINGS, ask, choose_columns, subject_in_words
from nrpd_utils.paper.generation.shapes import SHAPES, Shape

Report = dict[str, dict[str, float]]  # Item to end date to value
REPORTS_PER_TERM = 200  # How many are tried before a term is passed over.


def _plain(text: str) -> str:
    """Return a text's words in lower case, each after one space."""
    return " " + " ".join(re.findall("[a-z]+", text.lower()))


def unseen_terms(questions: Iterable[str]) -> list[str]:
    """Return the glossary's terms that none of the questions uses."""
    text = " |".join(map(_plain, questions)) + " "
    return [term for term in GLOSSARY if f"{_plain(term)} " not in text and f"{_plain(term)}s " not in text]


def _annual_reports(statements: pd.DataFrame) -> list[tuple[str, Report]]:
    """Return each 10-K's company and all its amounts, since most ratios take rows from two of its statements."""
    annual = statements[(statements.source == "filing") & (statements.frequency == "annual")]
    reports: dict[tuple[str, str], Report] = {}
    for table in annual.itertuples():
        report = reports.setdefault((table.company, table.accession), {})
        for item, unit, values in zip(table.items, table.units, table.values, strict=True):
            if unit != PER_SHARE:
                reported = {end: value for end, value in zip(table.ends, values, strict=True) if not math.isnan(value)}
                report.setdefault(item, reported)
    return [(company, report) for (company, _), report in reports.items()]


def _with_letters(formula: Formula, letters: dict[str, str]) -> Formula:
    """Return a formula with each row's letter in place of its name."""
    if isinstance(formula, str):
        return letters.get(formula, formula)
    return formula._replace(left=_with_letters(formula.left, letters), right=_with_letters(formula.right, letters))


def spelt_out(term: str, rng: random.Random) -> str:
    """Return a term's calculation in plain words: `the ratio of current assets to current liabilities`."""
    formula = parse_formula(GLOSSARY[term])
    letters = dict(zip(dict.fromkeys(cell_rows(formula)), "abcdef", strict=False))
    formula = _with_letters(formula, letters)
    wordings = [text for shape in SHAPES if shape.formula == formula for text in shape.wordings]
    noun_phrases = tuple(text for text in wordings if not text.startswith(QUESTION_OPENINGS))
    shape = Shape(weight=0, formula=formula, wordings=noun_phrases)
    names = {letter: row for row, letter in letters.items()}
    return subject_in_words(shape, names, columns_needed(formula), rng)


def _usable_dates(report: Report, needed: set[str]) -> list[str]:
    """Return the newest two or three dates at which a report has all the needed items, or none if they will not do."""
    if not needed <= report.keys():
        return []
    shared = set.intersection(*(set(report[item]) for item in needed))
    ends = sorted(shared, reverse=True)[:3]
    years = {end[:4] for end in ends}
    if len(ends) < 2 or len(years) < len(ends):
        return []
    if any(report[item][end] < 0 for item in needed for end in ends):
        return []  # FinQA's labels often drop such a sign, so the question would have two defensible programs.
    return ends


def _shown_items(report: Report, needed: set[str], ends: list[str], rng: random.Random) -> list[str]:
    """Return the needed items and up to four others that have values at these dates, in the report's order."""
    others = [item for item in report if item not in needed and report[item].keys() >= set(ends)]
    shown = needed | set(rng.sample(others, min(4, len(others))))
    return [item for item in report if item in shown]


def _sheet(report: Report, items: list[str], ends: list[str], rng: random.Random) -> Sheet:
    """Return a table of these items at these dates, in millions."""
    rows = [("( in millions )", *date_labels(ends, rng))]
    for item in items:
        cells = [amount(report[item][end] / 1e6, decimals=1, dollar=item == items[0]) for end in ends]
        rows.append((item, *cells))
    years = {column: end[:4] for column, end in enumerate(ends, 1)}
    return Sheet(Table(tuple(rows)), kind="periods", mentions=years)


def _attempt(example_id: str, term: str, company: str, report: Report, rng: random.Random) -> Example | None:
    """Return a question that asks for a term over one report, or None if this draw gives no sound one."""
    formula = parse_formula(GLOSSARY[term])
    needed = set(cell_rows(formula))
    ends = _usable_dates(report, needed)
    if not ends:
        return None
    items = _shown_items(report, needed, ends, rng)
    sheet = _sheet(report, items, ends, rng)
    count = columns_needed(formula)
    choice = choose_columns(sheet, count=count, needed=count, rng=rng)
    if choice is None or not choice.phrase:
        return None
    question = ask(f"the {term}", choice.phrase, "the company", rng)
    rows = {item: items.index(item) + 1 for item in needed}
    return make_example(example_id, sheet, formula, rows, choice.columns, question, company, rng)


def _draw_example(example_id: str, term: str, reports: list[tuple[str, Report]], rng: random.Random) -> Example | None:
    """Return a question that asks for a term over a random report, or None if none of those tried will do."""
    for _ in range(REPORTS_PER_TERM):
        company, report = rng.choice(reports)
        if example := _attempt(example_id, term, company, report, rng):
            return example
    return None


def jargon_set(statements: pd.DataFrame, terms: list[str], count: int, seed: int, plain: bool = False) -> list[Example]:
    """Return `count` questions that go round the terms, passing over any that these filings lack the rows for.

    `plain` gives the control: the same questions, with each term spelt out.
    """
    reports = _annual_reports(statements)
    rng = random.Random(f"jargon {seed}")
    examples: list[Example] = []
    queue = rng.sample(terms, len(terms))
    while len(examples) < count:
        if not (queue and reports):
            raise DataError("No 10-K of the test companies has the rows for a glossary term. Add more filings.")
        term = queue.pop(0)
        name = f"jargon-test-{len(examples)}"
        if example := _draw_example(name, term, reports, rng):
            words = spelt_out(term, random.Random(name)) if plain else f"the {term}"
            examples.append(replace(example, question=example.question.replace(f"the {term}", words, 1)))
            queue.append(term)
    return examples
