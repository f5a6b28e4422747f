"""What the model reads: the retrieved facts, their text, and the places in it that a program can point at."""

import math
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import dropwhile
from typing import Any, Literal, NamedTuple

from nrpd_utils.core.errors import DataError
from nrpd_utils.core.example import Example, Unchosen
from nrpd_utils.core.layout import is_amount
from nrpd_utils.core.numbers import is_number
from nrpd_utils.core.table import Table
from nrpd_utils.core.words import content_stems
from nrpd_utils.data.finqa import Record, in_finqa_style, row_numbers, spaced

Retrieval = Literal["lexical", "learned", "official"]
# `full` is FinQA's own text. `full_v1` has no corner cell and all prose first: models stored in format 1 read that.
RowText = Literal["full", "compact", "full_v1"]
SHARE_WORDS = content_stems("percent percentage portion proportion share fraction total")
_DAY_AND_YEAR = re.compile(r"(?<=[a-z.] )([0-3]?\d)((?:19|20)\d\d)\b")  # FinQA prints `december 312014`.


class Pointer(NamedTuple):
    """A number or a row header, and the character at which it starts."""

    operand: str
    start: int
    is_row: bool


@dataclass(frozen=True)
class ModelInput:
    text: str
    pointers: tuple[Pointer, ...]


def header_holds_amounts(table: Table) -> bool:
    """Return whether the first row is really data, as in a table whose header was lost in extraction."""
    return any(map(is_amount, table.columns))


def short_columns(table: Table) -> list[str]:
    """Return the words that tell columns apart: `december 31 2014` and `december 31 2013` become `2014` and `2013`."""
    unglued = ["" if is_amount(column) else _DAY_AND_YEAR.sub(r"\1 \2", column) for column in table.columns]
    columns = [re.sub(r"[(),]", " ", column).split() for column in unglued]
    shared = set.intersection(*map(set, columns)) if columns else set()
    if len(columns) > 1 and shared in map(set, columns):  # `sales` beside `net sales` would be left with no name.
        shared = set()
    return [" ".join(word for word in column if word not in shared) for column in columns]


def _lead(table: Table, style: RowText) -> str:
    """Return what stands before the row's name."""
    return {"full": f"{table.rows[0][0]} the ".lstrip(), "full_v1": "the ", "compact": ""}[style]


def row_text(table: Table, row: int, style: RowText = "full") -> str:
    """Return a row as text. It depends on the table alone, so it cannot show whether the answer uses the row."""
    name = table.rows[row][0] if style == "full" else table.name(row)
    cells = table.rows[row][1:]
    if style == "compact":
        labels = short_columns(table) if row else [""] * len(cells)
        pairs = (f"{label} {cell.replace('$', '')}" for label, cell in zip(labels, cells, strict=True))
        text = f"{name} : {' ; '.join(pairs)} ."
    else:
        clauses = (f"the {name} of {column} is {cell} ;" for column, cell in zip(table.columns, cells, strict=True))
        text = " ".join([_lead(table, style).removesuffix("the "), *clauses])
    return " ".join(text.split())


class _InputWriter:
    """Joins the parts of a model's input, and notes where each number and row header starts."""

    def __init__(self) -> None:
        self.text = ""
        self.pointers: list[Pointer] = []

    def add(self, part: str, offer_numbers: bool = True) -> None:
        self.text += " "  # Before the first word too, so that BPE splits a word the same way wherever it stands.
        if offer_numbers:
            for word in re.finditer(r"\S+", part):
                if is_number(word[0]):
                    self.pointers.append(Pointer(word[0], start=len(self.text) + word.start(), is_row=False))
        self.text += part

    def add_row(self, table: Table, row: int, style: RowText) -> None:
        header = table.rows[row][0]
        if header and table.columns:
            start = len(self.text) + len(" ") + len(_lead(table, style))
            self.pointers.append(Pointer(header, start=start, is_row=True))
        self.add(row_text(table, row, style))


def model_input(example: Example, separator: str, descriptions: bool = True, style: RowText = "full") -> ModelInput:
    """Return the question, the description and the context as one text, with separators between them."""
    rows = set(example.rows)
    if style == "compact" and header_holds_amounts(example.table):
        rows.add(0)  # The full text repeats these amounts in every row; the compact text shows them once.
    sentences_after = 0 if style == "full_v1" else example.prose_after
    table_at = len(example.prose) - sentences_after

    writer = _InputWriter()
    writer.add(example.question)
    if descriptions and example.description:
        writer.add(f"{separator} {example.description}", offer_numbers=False)
    writer.add(separator)
    for sentence in example.prose[:table_at]:
        writer.add(sentence)
    for row in sorted(rows):
        writer.add_row(example.table, row, style)
    for sentence in example.prose[table_at:]:
        writer.add(sentence)
    return ModelInput(text=writer.text, pointers=tuple(writer.pointers))


def within_reach(example: Example, style: RowText = "full") -> bool:
    """Return whether the context holds every operand as the gold program spells it.

    The share of a set's examples that do is the highest accuracy that a model can reach on it.
    """
    pointers = model_input(with_rows(example), separator="|", descriptions=False, style=style).pointers
    numbers = {pointer.operand for pointer in pointers if not pointer.is_row}
    headers = {pointer.operand for pointer in pointers if pointer.is_row}
    return numbers.issuperset(example.gold.literals) and headers.issuperset(example.gold.row_headers)


def lexical_rows(question: str, table: Table, count: int = 3) -> tuple[int, ...]:
    """Return the `count` rows whose headers best match the question, in table order."""
    asked = content_stems(question)
    rows = range(0 if header_holds_amounts(table) else 1, len(table.rows))
    headers = {row: content_stems(table.rows[row][0]) for row in rows}
    rows_with = Counter(word for header in headers.values() for word in header)

    def match(row: int) -> float:
        header = headers[row]
        weight = sum(math.log(1 + len(rows) / rows_with[word]) for word in sorted(header & asked))
        covered = len(header & asked) / max(1, len(header))
        score = weight * (1 + covered)
        # A share's denominator is seldom named, and totals and closing balances stand last.
        if "total" in header:
            score += 1.5 if asked & SHARE_WORDS else 0.5
        if row == rows[-1]:
            score += 0.6
        if row == rows[0]:
            score += 0.3
        return score

    best_first = sorted(rows, key=match, reverse=True)
    return tuple(sorted(best_first[:count]))


def with_rows(example: Example, count: int = 3) -> Example:
    """Return an example whose rows are not yet chosen, made ready for the model. Any other is returned as it is.

    It gets the retrieved rows and those that its description names, and its numbers are printed as FinQA prints them.
    """
    if not isinstance(example.rows, Unchosen):
        return example
    table, words = example.table, f" {spaced(example.description)} "
    named = {row for row in range(1, len(table.rows)) if f" {spaced(table.name(row))} " in words}
    retrieved = lexical_rows(f"{example.question} {example.description}", table, count)
    cells = zip(table.rows, in_finqa_style(table).rows, strict=True)
    styled = Table(tuple((own[0], *printed[1:]) for own, printed in cells), table.notes)
    return replace(example, table=styled, rows=tuple(sorted({*retrieved, *named})))


def _lexical_context(example: Example, count: int, needed: Collection[int]) -> Example:
    """Return the example with the needed rows, and enough of those that best match the question to make `count`."""
    # The best row, then the best two, and so on: without the repeats, that ranks them.
    ranked = (row for n in range(1, count + 1) for row in lexical_rows(example.question, example.table, n))
    others = [row for row in dict.fromkeys(ranked) if row not in needed]
    spare = others[: max(0, count - len(needed))]
    return replace(example, rows=tuple(sorted({*needed, *spare})))


def _learned_context(page: Example, count: int, needed: Collection[int]) -> Example:
    """Return the page with the needed rows, and enough of the retriever's best rows and sentences to make `count`."""
    from nrpd_utils.paper.retriever import ranked_facts  # Only here, since it imports torch.

    others = [fact for fact in ranked_facts(page) if not (fact.is_row and fact.place in needed)]
    spare = others[: max(0, count - len(needed))]
    rows = {*needed, *(fact.place for fact in spare if fact.is_row)}
    sentences = sorted(fact.place for fact in spare if not fact.is_row)
    first_after = len(page.prose) - page.prose_after
    return replace(
        page,
        rows=tuple(sorted(rows)),
        prose=tuple(page.prose[place] for place in sentences),
        prose_after=len([place for place in sentences if place >= first_after]),
    )


def with_context(record: Record, retrieval: Retrieval, count: int = 3, needed: Collection[int] = ()) -> Example:
    """Return the example with the facts that the model will see: the `needed` rows, and the best of the rest.

    The gold program plays no part.
    """
    example = record.example
    if retrieval == "lexical":
        return _lexical_context(example, count, needed)
    if retrieval == "learned":
        return _learned_context(record.page, count, needed)
    if record.retrieved is None:
        raise DataError(
            f"FinQA example {example.id} has no qa.model_input, which retrieval=official needs. "
            "Use the official FinQA files, or set retrieval=learned."
        )
    # Only the rows' numbers are kept, so that every row is turned into text by one function.
    rows = tuple(sorted({*needed, *row_numbers([fact for fact, _ in record.retrieved])}))
    prose = tuple(" ".join(text.split()) for fact, text in record.retrieved if not fact.startswith("table_"))
    from_table_on = dropwhile(lambda fact: not fact.startswith("table_"), (fact for fact, _ in record.retrieved))
    after = len([fact for fact in from_table_on if not fact.startswith("table_")])
    return replace(example, rows=rows, prose=prose, prose_after=after)


def finqa_record(example: Example) -> dict[str, Any]:
    """Return an example in FinQA's format, with its context as what the retriever found."""
    texts = [(f"text_{at}", sentence) for at, sentence in enumerate(example.prose)]
    before = len(texts) - example.prose_after
    facts = [(f"table_{row}", row_text(example.table, row)) for row in range(len(example.table.rows))]
    return {
        "id": example.id,
        "pre_text": example.prose[:before],
        "post_text": example.prose[before:],
        "table": example.table.rows,
        "qa": {
            "question": example.question,
            "description": example.description,
            "program": str(example.program),
            "exe_ans": example.answer,
            "gold_inds": dict(facts[row] for row in example.operand_rows),
            "model_input": [*texts[:before], *(facts[row] for row in example.rows), *texts[before:]],
        },
    }
