"""The financial-jargon test set: real ratios, asked for by name over a 10-K's statements."""

import random
import re
from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from nrpd_utils.core.errors import DataError
from nrpd_utils.core.example import Example
from nrpd_utils.core.formulas import Formula, cell_rows, columns_needed, parse_formula
from nrpd_utils.core.table import Table
from nrpd_utils.paper.generation.cells import amount, date_labels
from nrpd_utils.paper.generation.generate import make_example
from nrpd_utils.paper.generation.glossary import GLOSSARY
from nrpd_utils.paper.generation.layouts import Sheet
from nrpd_utils.paper.generation.questions import QUESTION_OPENINGS, ask, choose_columns, subject_in_words
from nrpd_utils.paper.generation.shapes import SHAPES, Shape

Report = dict[str, dict[str, float]]  # Item to end date to value


def _plain(text: str) -> str:
    return " " + " ".join(re.findall("[a-z]+", text.lower()))


def unseen_terms(questions: Iterable[str]) -> list[str]:
    """The glossary's terms that none of the questions uses."""
    text = " |".join(map(_plain, questions)) + " "
    return [term for term in GLOSSARY if f"{_plain(term)} " not in text and f"{_plain(term)}s " not in text]


def _annual_reports(statements: pd.DataFrame) -> list[tuple[str, Report]]:
    """Each 10-K's amounts, since most ratios take rows from two of its statements."""
    reports: dict[tuple[str, str], Report] = {}
    for table in statements[(statements.source == "filing") & (statements.frequency == "annual")].itertuples():
        report = reports.setdefault((table.company, table.accession), {})
        for item, unit, values in zip(table.items, table.units, table.values, strict=True):
            if unit != "usd_per_share":
                report.setdefault(item, {end: v for end, v in zip(table.ends, values, strict=True) if v == v})
    return [(company, report) for (company, _), report in reports.items()]


def _with_letters(formula: Formula, letters: dict[str, str]) -> Formula:
    if isinstance(formula, str):
        return letters.get(formula, formula)
    return formula._replace(left=_with_letters(formula.left, letters), right=_with_letters(formula.right, letters))


def spelt_out(term: str, rng: random.Random) -> str:
    """A term's calculation in plain words: `the ratio of current assets to current liabilities`."""
    formula = parse_formula(GLOSSARY[term])
    letters = dict(zip(dict.fromkeys(cell_rows(formula)), "abcdef", strict=False))
    formula = _with_letters(formula, letters)
    wordings = [text for shape in SHAPES if shape.formula == formula for text in shape.wordings]
    shape = Shape(0, formula, tuple(text for text in wordings if not text.startswith(QUESTION_OPENINGS)), 1)
    return subject_in_words(shape, {letter: row for row, letter in letters.items()}, columns_needed(formula), rng)


def _attempt(example_id: str, term: str, company: str, report: Report, rng: random.Random) -> Example | None:
    formula = parse_formula(GLOSSARY[term])
    needed = set(cell_rows(formula))
    if not needed <= report.keys():
        return None
    ends = sorted(set.intersection(*(set(report[item]) for item in needed)), reverse=True)[:3]
    if len({end[:4] for end in ends}) < max(2, len(ends)):
        return None
    if any(report[item][end] < 0 for item in needed for end in ends):
        return None  # FinQA's labels often drop such a sign, so the question would have two defensible programs.
    others = [item for item in report if item not in needed and report[item].keys() >= set(ends)]
    shown = needed | set(rng.sample(others, min(4, len(others))))
    items = [item for item in report if item in shown]
    body = [(item, *(amount(report[item][end] / 1e6, 1, item == items[0]) for end in ends)) for item in items]
    table = Table((("( in millions )", *date_labels(ends, rng)), *body))
    sheet = Sheet(table, "periods", {column: end[:4] for column, end in enumerate(ends, 1)})
    choice = choose_columns(sheet, columns_needed(formula), columns_needed(formula), rng)
    if choice is None or not choice.phrase:
        return None
    question = ask(f"the {term}", choice.phrase, "the company", rng)
    rows = {item: items.index(item) + 1 for item in needed}
    return make_example(example_id, sheet, formula, rows, choice.columns, question, company, rng)


def jargon_set(statements: pd.DataFrame, terms: list[str], count: int, seed: int, plain: bool = False) -> list[Example]:
    """`count` questions that go round the terms, passing over any that these filings lack the rows for.

    `plain` gives the control: the same questions, with each term spelt out.
    """
    reports, rng = _annual_reports(statements), random.Random(f"jargon {seed}")
    examples: list[Example] = []
    queue = rng.sample(terms, len(terms))
    while len(examples) < count:
        if not (queue and reports):
            raise DataError("No 10-K of the test companies has the rows for a glossary term. Add more filings.")
        term, name = queue.pop(0), f"jargon-test-{len(examples)}"
        if example := next(filter(None, (_attempt(name, term, *rng.choice(reports), rng) for _ in range(200))), None):
            words = spelt_out(term, random.Random(name)) if plain else f"the {term}"
            examples.append(replace(example, question=example.question.replace(f"the {term}", words, 1)))
            queue.append(term)
    return examples
