"""Wording questions, and the convention by which a question and a description determine one program.

The columns in play are those that the question names: periods newest first (unless it says `relative to`), other
columns in the order named. If the description needs more, the `total` column joins them or, without one, the periods
between and then the periods before; a question that names none starts from the total or the newest period.
Each time that a row recurs in the description it takes the next column in play, and stays on the last.
So `[ a - a ] / a` is newer less older, over older.

All the wordings are model-written.
"""

import random
from collections.abc import Callable, Sequence
from typing import NamedTuple

from nrpd_utils.core.formulas import Formula
from nrpd_utils.core.program import AGGREGATES, CONSTANTS
from nrpd_utils.paper.generation.layouts import Sheet


class Choice(NamedTuple):
    """The columns in play, the words that say so, and the columns that those words name."""

    columns: Sequence[int]
    phrase: str
    named: Sequence[int]


_ONE = ("in {0}", "in {0}", "in {0}", "for {0}", "during {0}", "at the end of {0}", "as of {0}")
_ONE_YEAR = ("for fiscal {0}", "as of december 31 , {0}", "for the year {0}", "for the period ending {0}")
_TWO = (
    *["from {1} to {0}"] * 6,
    *("between {1} and {0}", "between {1} and {0}", "between {0} and {1}", "in {0} compared to {1}", "in {0} from {1}"),
    *("during {1} and {0}", "for {0} and {1}", "in {0} versus {1}", "for the period {1} through {0}"),
)
_WORDS = ("for {}", "for {}", "under {}", "in {}", "based on {}", "considering {}")
_WHOLE_ROW = ("", "over the periods shown", "across the table", "for all the periods reported")


def _listed(mentions: Sequence[str]) -> str:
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
    if sheet.kind == "words":
        named = rng.sample(columns, count)
        return Choice(named, rng.choice(_WORDS).format(_listed([says[c] for c in named])), named)
    return _choose_periods(sheet, count, needed == count and sheet.implicit and not sheet.total, rng)


def _choose_periods(sheet: Sheet, count: int, may_imply: bool, rng: random.Random) -> Choice | None:
    columns, says = list(sheet.mentions), sheet.mentions
    if not sheet.implicit and count > 1:  # Of a 10-Q's columns, only those of one length are compared.
        length = says[rng.choice(columns)].split()[:2]
        if len(columns := [c for c in columns if says[c].split()[:2] == length]) != count or count > 2:
            return None
    if may_imply and rng.random() < 0.1:
        return Choice(columns[:count], "", [])
    first = rng.randrange(len(columns) - count + 1)
    chosen = columns[first : first + count]
    if count == 1 or (may_imply and count == 2 and rng.random() < 0.22):
        styles = _ONE + _ONE_YEAR * says[chosen[0]].isdigit()
        return Choice(chosen, rng.choice(styles).format(says[chosen[0]]), chosen[:1])
    if count == 2:
        if rng.random() < 0.3:
            chosen = sorted(rng.sample(columns, 2), key=columns.index)
        if rng.random() < 0.04:
            return Choice(chosen[::-1], f"for {says[chosen[1]]} relative to {says[chosen[0]]}", chosen)
        return Choice(chosen, rng.choice(_TWO).format(*(says[c] for c in chosen)), chosen)
    if not sheet.total and rng.random() < 0.6:
        return Choice(chosen, f"from {says[chosen[-1]]} to {says[chosen[0]]}", chosen)
    return Choice(chosen, "for " + _listed([says[c] for c in chosen[:: rng.choice((1, -1))]]), chosen)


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
    return " ".join([rng.choice(_QUALITIES)] * (rng.random() < 0.4) + [subject, rng.choice(_MEASURES)])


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


def ask(subject: str, phrase: str, company: str, rng: random.Random) -> str:
    """A whole question round a subject, which is a noun phrase or already a question."""
    if not subject.startswith(("what ", "how ", "by how ", "by what ", "was ", "did ")):
        subject = f"{rng.choice(('what was', 'what was', 'what is', 'what is', 'how much was', 'calculate'))} {subject}"
    if rng.random() < 0.12:
        subject += f" {rng.choice(('for', 'at'))} {company}"
    parts = [phrase, rng.choice((",", "")), subject] if phrase and rng.random() < 0.25 else [subject, phrase]
    if rng.random() < 0.12:
        parts.append(rng.choice(("in millions", ", in millions", ", ( in millions )", "as reported")))
    return " ".join(" ".join(parts).split()) + rng.choice(("?", "?", "?", ""))
