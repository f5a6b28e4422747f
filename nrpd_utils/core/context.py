"""The text that the model reads, and the places in it that a program can point at."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from nrpd_utils.core.example import Example
from nrpd_utils.core.layout import is_amount
from nrpd_utils.core.numbers import cell_number, is_number, numbers_in
from nrpd_utils.core.table import Table

RowText = Literal["full", "compact"]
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
    """Whether the first row is really data, as in a table whose header was lost in extraction."""
    return any(map(is_amount, table.columns))


def spaced(text: str) -> str:
    """Text as FinQA prints it: lower case, with spaces round brackets and after a currency sign."""
    return " ".join(re.sub(r"[()$:;]|,(?!\d{3}\b)", r" \g<0> ", text.lower()).split())


def in_finqa_style(table: Table) -> Table:
    """A table as the program generator is used to it: `(1,234)` becomes `-1234 ( 1234 )`."""

    def cell(text: str) -> str:
        if (number := cell_number(text)) is None or (numbers_in(text)[:1] == [number] and " " in text):
            return spaced(text)
        return "$ " * ("$" in text) + number + f" ( {number[1:]} )" * (number[0] == "-")

    header, *body = table.rows
    return Table((tuple(map(spaced, header)), *((spaced(row[0]), *map(cell, row[1:])) for row in body)), table.notes)


def short_columns(table: Table) -> list[str]:
    """What tells the columns apart: `december 31 2014` and `december 31 2013` become `2014` and `2013`."""
    unglued = ["" if is_amount(column) else _DAY_AND_YEAR.sub(r"\1 \2", column) for column in table.columns]
    columns = [re.sub(r"[(),]", " ", column).split() for column in unglued]
    shared = set.intersection(*map(set, columns)) if columns else set()
    if len(columns) > 1 and shared in map(set, columns):  # `sales` beside `net sales` would be left with no name.
        shared = set()
    return [" ".join(word for word in column if word not in shared) for column in columns]


def row_text(table: Table, row: int, style: RowText = "full") -> str:
    """A row as text. It depends on the table alone, so it cannot show whether the answer uses the row."""
    name, cells = table.name(row), table.rows[row][1:]
    if style == "full":
        text = " ".join(
            f"the {name} of {column} is {cell} ;" for column, cell in zip(table.columns, cells, strict=True)
        )
    else:
        labels = short_columns(table) if row else [""] * len(cells)
        pairs = (f"{label} {cell.replace('$', '')}" for label, cell in zip(labels, cells, strict=True))
        text = f"{name} : {' ; '.join(pairs)} ."
    return " ".join(text.split())


def model_input(example: Example, separator: str, descriptions: bool = True, style: RowText = "full") -> ModelInput:
    """The question, the description and the context, with separators between them."""
    text, pointers = "", list[Pointer]()

    def add(part: str, offer_numbers: bool = True) -> None:
        nonlocal text
        text += " "  # Before the first word too, so that BPE splits a word the same way wherever it stands.
        if offer_numbers:
            words = re.finditer(r"\S+", part)
            pointers.extend(Pointer(word[0], len(text) + word.start(), False) for word in words if is_number(word[0]))
        text += part

    add(example.question)
    if descriptions and example.description:
        add(f"{separator} {example.description}", offer_numbers=False)
    add(separator)
    for sentence in example.prose:
        add(sentence)
    table, rows = example.table, set(example.rows)
    if style == "compact" and header_holds_amounts(table):
        rows.add(0)  # The full text repeats these amounts in every row; the compact text shows them once.
    for row in sorted(rows):
        if table.rows[row][0] and table.columns:
            pointers.append(Pointer(table.rows[row][0], len(text) + len(" the " if style == "full" else " "), True))
        add(row_text(table, row, style))
    return ModelInput(text, tuple(pointers))


def within_reach(example: Example, style: RowText = "full") -> bool:
    """Whether the context holds every operand as the gold program spells it. The share that do is a set's ceiling."""
    offered = {(p.operand, p.is_row) for p in model_input(example, "|", False, style).pointers}
    program = example.gold
    return {(x, False) for x in program.literals} | {(x, True) for x in program.row_headers} <= offered
