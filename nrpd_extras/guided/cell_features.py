"""The operands that a table offers, and their features. Stored models depend on their order."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nrpd_extras.guided.arrays import floats
from nrpd_utils.core.numbers import face_value, is_year, numbers_in, spellings
from nrpd_utils.core.table import Table

MOST_SPELLINGS = 6
LARGEST = 1e30  # Well within single precision.


class CellFeatures(NamedTuple):
    """The features of one spelling of a cell's number, or of a whole row."""

    is_whole_row: bool = False
    is_first_spelling: bool = False
    is_last_spelling: bool = False
    has_several_spellings: bool = False
    has_many_spellings: bool = False
    is_negative: bool = False
    cell_is_negative: bool = False
    is_percentage: bool = False
    cell_has_percent_sign: bool = False
    cell_has_dollar_sign: bool = False
    has_decimals: bool = False
    is_hundred: bool = False
    is_zero: bool = False
    is_year: bool = False
    is_in_question: bool = False
    magnitude: float = 0.0
    is_sum_of_column: bool = False
    is_sum_of_row: bool = False
    is_largest_in_column: bool = False
    is_largest_in_row: bool = False
    row_starts_at_hundred: bool = False
    row_has_no_positive: bool = False
    row_has_negative: bool = False
    is_alone_in_row: bool = False


class Cells(NamedTuple):
    """Every operand on offer. `columns` counts from 1, and is 0 for a whole row."""

    operands: list[str]
    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    features: np.ndarray


class _Operand(NamedTuple):
    text: str
    row: int
    column: int
    value: float
    features: CellFeatures


def _value(number: str) -> float:
    return max(-LARGEST, min(LARGEST, face_value(number)))


def _numbers(texts: Sequence[Sequence[str]], asked: set[float]) -> Iterator[_Operand]:
    """Yield an operand for each spelling of each cell's number. `asked` has the question's numbers."""
    offered = [[spellings(text) for text in row] for row in texts]
    grid = np.array([[_value(cell[0]) if cell else 0.0 for cell in row] for row in offered])
    sizes = np.abs(grid)
    # A figure that is the sum of all the others is half of the sum of all.
    is_sum_of_column = np.isclose(2 * grid, grid.sum(axis=0, keepdims=True), rtol=1e-3)
    is_sum_of_row = np.isclose(2 * grid, grid.sum(axis=1, keepdims=True), rtol=1e-3)
    is_largest_in_column = sizes == sizes.max(axis=0, keepdims=True)
    is_largest_in_row = sizes == sizes.max(axis=1, keepdims=True)
    for i, row in enumerate(offered):
        filled = [cell for cell in row if cell]
        has_no_positive = bool((grid[i] <= 0).all())
        has_negative = bool((grid[i] < 0).any())
        for j, cell in enumerate(row):
            for k, number in enumerate(cell[:MOST_SPELLINGS]):
                value = _value(number)
                features = CellFeatures(
                    is_first_spelling=k == 0,
                    is_last_spelling=k == len(cell) - 1,
                    has_several_spellings=len(cell) > 1,
                    has_many_spellings=len(cell) > 2,
                    is_negative=value < 0,
                    cell_is_negative=grid[i, j] < 0,
                    is_percentage=number.endswith("%"),
                    cell_has_percent_sign="%" in texts[i][j],
                    cell_has_dollar_sign="$" in texts[i][j],
                    has_decimals="." in number,
                    is_hundred=value == 100,
                    is_zero=value == 0,
                    is_year=is_year(number),
                    is_in_question=value in asked,
                    magnitude=math.log10(1 + abs(value)) / 4,
                    is_sum_of_column=is_sum_of_column[i, j],
                    is_sum_of_row=is_sum_of_row[i, j],
                    is_largest_in_column=is_largest_in_column[i, j],
                    is_largest_in_row=is_largest_in_row[i, j],
                    row_starts_at_hundred=grid[i, 0] == 100,
                    row_has_no_positive=has_no_positive,
                    row_has_negative=has_negative,
                    is_alone_in_row=len(filled) == 1,
                )
                yield _Operand(text=number, row=i, column=j + 1, value=value, features=features)


def cells_of(table: Table, rows: Sequence[int], columns: Sequence[int], question: str) -> Cells:
    """Return the numbers in these rows and columns, followed by the whole rows."""
    asked = {face_value(number) for number in numbers_in(re.sub(r"[$?]", " ", question))}
    texts = [[table.rows[row][column] for column in columns] for row in rows]
    operands = list(_numbers(texts, asked))
    for i, row in enumerate(rows):
        whole = _Operand(text=table.name(row), row=i, column=0, value=0.0, features=CellFeatures(is_whole_row=True))
        operands.append(whole)
    return Cells(
        operands=[operand.text for operand in operands],
        rows=np.array([operand.row for operand in operands]),
        columns=np.array([operand.column for operand in operands]),
        values=np.array([operand.value for operand in operands]),
        features=floats([operand.features for operand in operands]),
    )
