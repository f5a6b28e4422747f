"""Wording questions: the words that put columns in play, and the words for a calculation. All are model-written.

Columns go in the order named, except that `from A to B` and its like put B first, and that dates go newest first.
If the description needs more, the `total` column joins them or, without one, the columns between and then those that
follow: older dates, or else the next to the right. A question that names none starts from the total, the newest date
or the leftmost column.
"""

import random
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from nrpd_utils.core.formulas import Formula
from nrpd_utils.core.program import AGGREGATES, CONSTANTS
from nrpd_utils.paper.generation.convention import turns
from nrpd_utils.paper.generation.layouts import Sheet
from nrpd_utils.paper.generation.shapes import Shape


class Choice(NamedTuple):
    """The columns in play, the words that say so, and the columns that those words name."""

    columns: Sequence[int]
    phrase: str
    named: Sequence[int]
    explicit: str = ""  # Other words for it, if `phrase` would not do once the dates are renamed.


_ONE = ("in {0}", "in {0}", "in {0}", "for {0}", "during {0}", "at the end of {0}", "as of {0}")
_ONE_YEAR = ("for fiscal {0}", "as of december 31 , {0}", "for the year {0}", "for the period ending {0}")
# {0} is the newer. The first kind says so, and the second leaves it to the dates.
_TWO = (
    *["from {1} to {0}"] * 6,
    *("between {1} and {0}", "between {1} and {0}", "in {0} compared to {1}", "in {0} from {1}"),
    *("for {0} and {1}", "in {0} versus {1}", "for the period {1} through {0}"),
)
_TWO_BY_DATE = ("between {0} and {1}", "during {1} and {0}", "for {1} and {0}")
_TWO_YEARS = ("from {1}-{0}", "during {1}-{0}")
_WORDS = ("for {}", "for {}", "under {}", "in {}", "based on {}", "considering {}")
_WHOLE_ROW = ("", "over the periods shown", "across the table", "for all the periods reported")


def listed(mentions: Sequence[str]) -> str:
    return " and ".join(filter(None, (" , ".join(mentions[:-1]), mentions[-1])))


def choose_columns(sheet: Sheet, count: int, needed: int, rng: random.Random) -> Choice | None:
    """Pick `count` columns, of which the description itself calls for `needed`. None if the sheet has too few."""
    columns, says = list(sheet.mentions), sheet.mentions
    if len(sheet.table.columns) == 1:
        phrase = rng.choice(_ONE + _ONE_YEAR).format(says[1]) if rng.random() < 0.6 else ""
        return Choice(columns, phrase, []) if needed == 1 else None
    if count == 0:
        span = f"from {says[columns[-1]]} to {says[columns[0]]}"
        return Choice([], rng.choice((*_WHOLE_ROW, span, span)), columns)
    if sheet.total and needed == count <= 2 and rng.random() < (0.4 if count == 1 else 0.7):
        named = rng.sample(columns, count - 1)
        return Choice(
            [*named, sheet.total], "".join(rng.choice(("for ", "in ", "due in ")) + says[c] for c in named), named
        )
    if len(columns) < count:
        return None
    may_imply = needed == count and sheet.implicit and not sheet.total
    if sheet.kind == "periods":
        return _choose_periods(sheet, count, may_imply, rng)
    if may_imply and not sheet.qualifier and rng.random() < 0.35:
        return Choice(columns[:count], "", [])
    named = rng.sample(columns, count)
    return Choice(named, rng.choice(_WORDS).format(listed([says[c] for c in named])), named)


def _choose_periods(sheet: Sheet, count: int, may_imply: bool, rng: random.Random) -> Choice | None:
    columns, says = list(sheet.mentions), sheet.mentions
    if not sheet.implicit and count > 1:  # Of a 10-Q's columns, only those of one length are compared.
        lengths = {column: says[column].rpartition(" ended ")[0] for column in columns}
        length = lengths[rng.choice(columns)]
        if len(columns := [c for c in columns if lengths[c] == length]) < count or count > 2:
            return None
    unnamed = may_imply and rng.random() < 0.1
    first = 0 if unnamed else rng.randrange(len(columns) - count + 1)
    chosen = columns[first : first + count]
    newest, oldest = says[chosen[0]], says[chosen[-1]]
    plain = f"in {newest}" if count == 1 else f"from {oldest} to {newest}"
    # With no dates to go by, the period before is the next to the right.
    if_implied = "" if columns == sorted(columns) else plain
    if unnamed:
        return Choice(chosen, "", [], if_implied)
    if count == 1 or (may_imply and count == 2 and rng.random() < 0.22):
        phrase = rng.choice(_ONE + _ONE_YEAR if newest.isdigit() else _ONE).format(newest)
        return Choice(
            chosen, phrase, chosen[:1], plain if "december 31 ," in phrase else if_implied if count > 1 else ""
        )
    if count == 2:
        if rng.random() < 0.3:
            chosen = sorted(rng.sample(columns, 2), key=columns.index)
        names = [says[c] for c in chosen]
        if rng.random() < 0.04:
            return Choice(chosen[::-1], f"for {names[1]} relative to {names[0]}", chosen)
        style = rng.choice(_TWO + _TWO_BY_DATE + (_TWO_YEARS if newest.isdigit() else ()))
        return Choice(chosen, style.format(*names), chosen, "" if style in _TWO else rng.choice(_TWO).format(*names))
    if not sheet.total and rng.random() < 0.6:
        return Choice(chosen, plain, chosen)
    names = [says[c] for c in chosen]
    return Choice(chosen, f"for {listed(names[:: rng.choice((1, -1))])}", chosen, f"for {listed(names)}")


_SYLLABLES = "ba bel cor da dex fi gan ka lo lum mar mi nor pa quin ra ril sa sol ta tor ul ve vex zan".split()
_QUALITIES = "adjusted core implied blended rolling normalized underlying structural relative effective latent".split()
_SUBJECTS = (
    "coverage carry absorption drift leverage throughput burden yield headroom uplift exposure retention".split()
)
_MEASURES = "ratio index rate factor margin spread score multiple balance change percentage amount portion".split()


def made_up_term(rng: random.Random) -> str:
    """A name for a calculation, drawn without a look at the calculation."""
    dice = rng.random()
    if dice < 0.1:
        return f"formula{rng.randint(1, 99)}"
    subject = "".join(rng.sample(_SYLLABLES, 2)) if dice < 0.4 else rng.choice(_SUBJECTS)
    return " ".join([*rng.sample(_QUALITIES, 1 if rng.random() < 0.4 else 0), subject, rng.choice(_MEASURES)])


_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
QUESTION_OPENINGS = ("what ", "how ", "by how ", "by what ", "was ", "did ")
_SPOKEN = {
    "add": ("the sum of {} and {}",),
    "subtract": ("the difference between {} and {}", "the excess of {} over {}"),
    "multiply": ("the product of {} and {}",),
    "divide": ("the ratio of {} to {}", "the quotient of {} by {}"),
    "exp": ("the power of {} to the exponent {}",),
    "greater": ("was {} greater than {}",),
    "table_sum": ("the cumulative {}",),
    "table_average": ("the average {}", "the mean {}"),
    "table_max": ("the highest {}", "the peak {}"),
    "table_min": ("the lowest {}",),
}


def spoken(formula: Formula, cell: Callable[[str], str], header: Callable[[str], str], rng: random.Random) -> str:
    """Any formula in words. Each operation comes before its operands, so that there is one way to read it."""
    if isinstance(formula, str):
        return str(CONSTANTS[formula]) if formula in CONSTANTS else cell(formula)
    if formula.op in AGGREGATES:
        return rng.choice(_SPOKEN[formula.op]).format(header(str(formula.left)))
    return rng.choice(_SPOKEN[formula.op]).format(*(spoken(part, cell, header, rng) for part in formula[1:]))


def subject_in_words(shape: Shape, names: Mapping[str, str], columns: int, rng: random.Random) -> str:
    """A calculation as NumReason-500 asks for it, given each row's name and how many columns are in play."""
    if shape.wordings:
        return rng.choice(shape.wordings).format(**names)
    coming = {row: iter(taken) for row, taken in turns(shape.formula).items()}

    def cell(row: str) -> str:
        turn = min(next(coming[row]), columns - 1)
        return f"the {_ORDINALS[turn]} figure for {names[row]}" if columns > 1 else names[row]

    return spoken(shape.formula, cell, names.__getitem__, rng)


def ask(subject: str, phrase: str, company: str, rng: random.Random) -> str:
    """A whole question round a subject, which is a noun phrase or already a question."""
    if not subject.startswith(QUESTION_OPENINGS):
        subject = f"{rng.choice(('what was', 'what was', 'what is', 'what is', 'how much was', 'calculate'))} {subject}"
    if rng.random() < 0.12:
        subject += f" {rng.choice(('for', 'at'))} {company}"
    parts = [phrase, rng.choice((",", "")), subject] if phrase and rng.random() < 0.25 else [subject, phrase]
    if rng.random() < 0.12:
        parts.append(rng.choice(("in millions", ", in millions", ", ( in millions )", "as reported")))
    return " ".join(" ".join(parts).split()) + rng.choice(("?", "?", "?", ""))
