"""Wording questions: the words that put columns in play, and the words for a calculation.

The wordings, in questions.toml, are model-written.

Columns go in the order named, except that `from A to B` and its like put B first, and that dates go newest first.
If the description needs more, the `total` column joins them or, without one, the columns between and then those that
follow: older dates, or else the next to the right. A question that names none starts from the total, the newest date
or the leftmost column.
"""

import random
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from nrpd_utils.core.files import read_toml_beside
from nrpd_utils.core.formulas import Formula
from nrpd_utils.core.program import AGGREGATES, CONSTANTS
from nrpd_utils.paper.generation.convention import turns
from nrpd_utils.paper.generation.layouts import Sheet
from nrpd_utils.paper.generation.shapes import Shape

_WORDINGS = read_toml_beside(__file__)
_COLUMN_WORDS: dict[str, list[str]] = _WORDINGS["columns"]
_TERM_PARTS: dict[str, list[str]] = _WORDINGS["made_up_terms"]
_OPERATION_WORDS: dict[str, list[str]] = _WORDINGS["operations"]
_FRAME: dict[str, list[str]] = _WORDINGS["frame"]
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
QUESTION_OPENINGS = ("what ", "how ", "by how ", "by what ", "was ", "did ")


class Choice(NamedTuple):
    """The columns in play, the words that say so, and the columns that those words name."""

    columns: Sequence[int]
    phrase: str
    named: Sequence[int]
    explicit: str = ""  # Other words for it, if `phrase` would not do once the dates are renamed.


def listed(mentions: Sequence[str]) -> str:
    """Return the words as a list in a sentence: `a , b and c`."""
    all_but_last = " , ".join(mentions[:-1])
    return " and ".join(filter(None, (all_but_last, mentions[-1])))


def choose_columns(sheet: Sheet, count: int, needed: int, rng: random.Random) -> Choice | None:
    """Return `count` random columns and the words for them, or None if the sheet has too few.

    The description itself calls for `needed` columns. A count of 0 is for a formula that reads only whole rows.
    """
    if len(sheet.table.columns) == 1:
        choice = _only_column(sheet, rng)
        return choice if needed == 1 else None
    if count == 0:
        return _whole_row(sheet, rng)

    # A question may leave a column unnamed only if the description shows how many there are.
    count_is_plain = needed == count
    may_use_total = sheet.total and count_is_plain and count <= 2
    if may_use_total and rng.random() < (0.4 if count == 1 else 0.7):
        return _ending_with_total(sheet, count, rng)
    if len(sheet.mentions) < count:
        return None
    may_imply = count_is_plain and sheet.implicit and not sheet.total
    if sheet.kind == "periods":
        return _choose_periods(sheet, count, may_imply, rng)
    return _choose_other_columns(sheet, count, may_imply, rng)


def _only_column(sheet: Sheet, rng: random.Random) -> Choice:
    """Return the choice of a table's only column. The question may give its year, though it need not."""
    phrase = ""
    if rng.random() < 0.6:
        wording = rng.choice(_COLUMN_WORDS["one_period"] + _COLUMN_WORDS["one_year"])
        phrase = wording.format(sheet.mentions[1])
    return Choice(columns=list(sheet.mentions), phrase=phrase, named=[])


def _whole_row(sheet: Sheet, rng: random.Random) -> Choice:
    """Return the choice of no single column, with words that cover them all."""
    columns = list(sheet.mentions)
    span = f"from {sheet.mentions[columns[-1]]} to {sheet.mentions[columns[0]]}"
    phrase = rng.choice([*_COLUMN_WORDS["whole_row"], span, span])
    return Choice(columns=[], phrase=phrase, named=columns)


def _ending_with_total(sheet: Sheet, count: int, rng: random.Random) -> Choice:
    """Return the choice of the total, which goes unnamed, alone or after one named column."""
    assert sheet.total is not None
    if count == 1:
        return Choice(columns=[sheet.total], phrase="", named=[])
    [column] = rng.sample(list(sheet.mentions), 1)
    preposition = rng.choice(("for", "in", "due in"))
    return Choice(columns=[column, sheet.total], phrase=f"{preposition} {sheet.mentions[column]}", named=[column])


def _choose_other_columns(sheet: Sheet, count: int, may_imply: bool, rng: random.Random) -> Choice:
    """Return a choice among columns that are not periods: any that it names, or the leftmost ones unnamed."""
    columns = list(sheet.mentions)
    if may_imply and not sheet.qualifier and rng.random() < 0.35:
        return Choice(columns=columns[:count], phrase="", named=[])
    named = rng.sample(columns, count)
    names = [sheet.mentions[column] for column in named]
    phrase = rng.choice(_COLUMN_WORDS["not_periods"]).format(listed(names))
    return Choice(columns=named, phrase=phrase, named=named)


def _choose_periods(sheet: Sheet, count: int, may_imply: bool, rng: random.Random) -> Choice | None:
    """Return a choice of `count` periods, or None if the sheet has too few that can be compared."""
    columns = list(sheet.mentions)
    if not sheet.implicit and count > 1:
        columns = _periods_of_one_length(sheet, rng)
        if len(columns) < count or count > 2:
            return None

    if may_imply and rng.random() < 0.1:  # The question names no period, and so means the newest.
        chosen = columns[:count]
        return Choice(columns=chosen, phrase="", named=[], explicit=_explicit_if_needed(sheet, columns, chosen))

    first = rng.randrange(len(columns) - count + 1)
    chosen = columns[first : first + count]
    if count == 1:
        return _naming_the_newest(sheet, columns, chosen, rng)
    if count > 2:
        return _naming_several(sheet, chosen, rng)
    if may_imply and rng.random() < 0.22:
        return _naming_the_newest(sheet, columns, chosen, rng)
    return _naming_two(sheet, columns, chosen, rng)


def _periods_of_one_length(sheet: Sheet, rng: random.Random) -> list[int]:
    """Return the columns of one random length, such as `three months`. Of a 10-Q's columns, only those compare."""
    lengths = {column: mention.rpartition(" ended ")[0] for column, mention in sheet.mentions.items()}
    length = lengths[rng.choice(list(lengths))]
    return [column for column in lengths if lengths[column] == length]


def _plain_phrase(sheet: Sheet, chosen: Sequence[int]) -> str:
    """Return `in 2014` for one period, and `from 2012 to 2014` for several."""
    newest = sheet.mentions[chosen[0]]
    oldest = sheet.mentions[chosen[-1]]
    return f"in {newest}" if len(chosen) == 1 else f"from {oldest} to {newest}"


def _explicit_if_needed(sheet: Sheet, columns: list[int], chosen: list[int]) -> str:
    """Return words for periods that a question only implies, or nothing if they stay plain once dates are renamed.

    With no dates to go by, the newest period is the leftmost, and the one before it is the next to the right.
    """
    runs_newest_first = columns == sorted(columns)
    return "" if runs_newest_first else _plain_phrase(sheet, chosen)


def _naming_the_newest(sheet: Sheet, columns: list[int], chosen: list[int], rng: random.Random) -> Choice:
    """Return the choice of one or two periods by words that name only the newest."""
    newest = sheet.mentions[chosen[0]]
    wordings = _COLUMN_WORDS["one_period"]
    if newest.isdigit():
        wordings = wordings + _COLUMN_WORDS["one_year"]
    phrase = rng.choice(wordings).format(newest)

    if "december 31 ," in phrase:  # The header may lack this day, and then renaming would not match them.
        explicit = _plain_phrase(sheet, chosen)
    elif len(chosen) > 1:
        explicit = _explicit_if_needed(sheet, columns, chosen)
    else:
        explicit = ""
    return Choice(columns=chosen, phrase=phrase, named=chosen[:1], explicit=explicit)


def _naming_two(sheet: Sheet, columns: list[int], neighbours: list[int], rng: random.Random) -> Choice:
    """Return the choice of two periods, both named: these neighbours or, at times, any two of the columns."""
    chosen = neighbours
    if rng.random() < 0.3:
        chosen = sorted(rng.sample(columns, 2), key=columns.index)
    newer, older = (sheet.mentions[column] for column in chosen)
    if rng.random() < 0.04:
        return Choice(columns=chosen[::-1], phrase=f"for {older} relative to {newer}", named=chosen)

    giving_the_order = _COLUMN_WORDS["two_periods"]
    wordings = giving_the_order + _COLUMN_WORDS["two_periods_by_date"]
    if sheet.mentions[neighbours[0]].isdigit():
        wordings = wordings + _COLUMN_WORDS["two_years"]
    wording = rng.choice(wordings)
    explicit = "" if wording in giving_the_order else rng.choice(giving_the_order)
    return Choice(
        columns=chosen,
        phrase=wording.format(newer=newer, older=older),
        named=chosen,
        explicit=explicit.format(newer=newer, older=older),
    )


def _naming_several(sheet: Sheet, chosen: list[int], rng: random.Random) -> Choice:
    """Return the choice of three periods or more, by their first and last or by a list of them all."""
    if not sheet.total and rng.random() < 0.6:
        return Choice(columns=chosen, phrase=_plain_phrase(sheet, chosen), named=chosen)
    names = [sheet.mentions[column] for column in chosen]
    direction = rng.choice((1, -1))
    phrase = f"for {listed(names[::direction])}"
    return Choice(columns=chosen, phrase=phrase, named=chosen, explicit=f"for {listed(names)}")


def made_up_term(rng: random.Random) -> str:
    """Return a random name for a calculation, such as `blended drift ratio`. It says nothing of the calculation."""
    dice = rng.random()
    if dice < 0.1:
        return f"formula{rng.randint(1, 99)}"
    subject = "".join(rng.sample(_TERM_PARTS["syllables"], 2)) if dice < 0.4 else rng.choice(_TERM_PARTS["subjects"])
    qualities = rng.sample(_TERM_PARTS["qualities"], 1) if rng.random() < 0.4 else []
    measure = rng.choice(_TERM_PARTS["measures"])
    return " ".join([*qualities, subject, measure])


def spoken(formula: Formula, cell: Callable[[str], str], header: Callable[[str], str], rng: random.Random) -> str:
    """Return a formula in words. Each operation comes before its operands, so there is one way to read it."""
    if isinstance(formula, str):
        return str(CONSTANTS[formula]) if formula in CONSTANTS else cell(formula)
    wording = rng.choice(_OPERATION_WORDS[formula.op])
    if formula.op in AGGREGATES:
        return wording.format(header(str(formula.left)))
    left = spoken(formula.left, cell, header, rng)
    right = spoken(formula.right, cell, header, rng)
    return wording.format(left, right)


def subject_in_words(shape: Shape, names: Mapping[str, str], columns: int, rng: random.Random) -> str:
    """Return a calculation as NumReason-500 words it, given each row's name and how many columns are in play."""
    if shape.wordings:
        return rng.choice(shape.wordings).format(**names)
    coming = {row: iter(taken) for row, taken in turns(shape.formula).items()}

    def cell(row: str) -> str:
        turn = min(next(coming[row]), columns - 1)
        return f"the {_ORDINALS[turn]} figure for {names[row]}" if columns > 1 else names[row]

    return spoken(shape.formula, cell, names.__getitem__, rng)


def ask(subject: str, phrase: str, company: str, rng: random.Random) -> str:
    """Return a whole question. `subject` is a noun phrase or already a question, and `phrase` names the columns."""
    if not subject.startswith(QUESTION_OPENINGS):
        subject = f"{rng.choice(_FRAME['openings'])} {subject}"
    if rng.random() < 0.12:
        subject += f" {rng.choice(('for', 'at'))} {company}"
    phrase_leads = phrase and rng.random() < 0.25
    parts = [phrase, rng.choice((",", "")), subject] if phrase_leads else [subject, phrase]
    if rng.random() < 0.12:
        parts.append(rng.choice(_FRAME["asides"]))
    words = " ".join(parts).split()
    return " ".join(words) + rng.choice(_FRAME["endings"])
