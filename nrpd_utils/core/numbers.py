"""Numbers as programs and table cells spell them."""

import math
import re

_DIGITS = r"(?:\d{1,3}(?:,\d{3})+(?:\.\d*)?|\d+\.?\d*|\.\d+)"
_OPERAND = re.compile(rf"[-+]?{_DIGITS}(?:e[-+]?\d+)?%?", re.ASCII)
_YEAR = re.compile(r"(?:19|20)\d\d")
_CURRENCY_OR_SPACE = re.compile(r"[$€£¥]|(?<![\d.,])\s+|\s+(?![\d.,])")
_PLAIN_CELL = re.compile(rf"({_OPERAND.pattern})(?:\(.*\)|\*+)?", re.ASCII)
_BRACKETED_CELL = re.compile(rf"\(({_DIGITS})(%?)\)(%?)", re.ASCII)


def is_number(word: str) -> bool:
    """Return whether a word can be an operand. Python's `nan` and `inf` cannot."""
    return _OPERAND.fullmatch(word) is not None


def is_year(word: str) -> bool:
    return _YEAR.fullmatch(word) is not None


def operand_value(word: str) -> float:
    """Return the value of a word that `is_number`: 29% is 0.29."""
    return face_value(word) / 100 if word.endswith("%") else face_value(word)


def face_value(word: str) -> float:
    """Return a number's value with any percent sign ignored: FinQA's programs write both 29 and 29% for one cell."""
    return float(word.replace(",", "").removesuffix("%"))


def numbers_in(text: str) -> list[str]:
    """Return the words of a text that a program can point at: both -23 and 23 in `$ -23 ( 23 )`."""
    return [word for word in text.split() if is_number(word)]


def cell_number(cell: str) -> str | None:
    """Return a cell's number as an operand. Brackets round a number make it negative; brackets after one are a note."""
    text = _CURRENCY_OR_SPACE.sub("", cell).replace("\N{MINUS SIGN}", "-")
    if plain := _PLAIN_CELL.fullmatch(text):
        return plain[1].replace(",", "")
    if bracketed := _BRACKETED_CELL.fullmatch(text):
        return "-" + bracketed[1].replace(",", "") + (bracketed[2] or bracketed[3])
    return None


def cell_value(cell: str) -> float:
    """Return a cell's value, or NaN."""
    number = cell_number(cell)
    return math.nan if number is None else operand_value(number)


def spellings(cell: str) -> list[str]:
    """Return the operands that a cell offers: its number, and any that FinQA prints beside it, as in `-23 ( 23 )`."""
    number, words = cell_number(cell), numbers_in(cell)
    return list(dict.fromkeys(words)) if number is None or words[:1] == [number] else [number]
