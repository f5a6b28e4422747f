"""Sketches for plain questions: known terms, look-ups, changes, growth rates, shares, totals and averages.

Every word of the question must be accounted for. One that is not may change its meaning, so we ask for a description.
"""

import re
from dataclasses import replace
from typing import NamedTuple

from nrpd_utils.core.errors import QuestionError
from nrpd_utils.core.formulas import Formula, Node, chained, is_slot, mean_of, renumbered
from nrpd_utils.core.periods import without_periods
from nrpd_utils.core.table import Table
from nrpd_utils.core.words import FUNCTION_WORDS, stem
from nrpd_utils.solvers.guided.frozen.axes import Axes, Axis, axes_of, periods_asked
from nrpd_utils.solvers.guided.frozen.names import (
    BUT_FOR_FILLERS,
    PARTIAL,
    SAME_WORDS,
    Word,
    best,
    folded,
    listed,
    words,
)
from nrpd_utils.solvers.guided.frozen.sketch import Sketch, Slot
from nrpd_utils.solvers.guided.frozen.terms import define, find_term, with_outflows_positive
from nrpd_utils.solvers.guided.frozen.vocabulary import ASKS, is_plain_word
from nrpd_utils.solvers.interface import Glossary

MAX_NAME_WORDS = 12
_YES_OR_NO = re.compile(r"\s*(?:did|does|do|was|were|is|are|has|have)\b")
_BEFORE_A_WHOLE = re.compile(r"(?:(?:share|fraction|portion|percent\w*|%) of|\bto) (?:the )?$")
_RESULTS = set(map(stem, "revenue sales income profit earnings margin balance price rate per average".split()))
_UNITS = {"daily": "day", "monthly": "month", "quarterly": "quarter", "yearly": "year", "annual": "year"}
_RATE = re.compile(rf"\b(?:(?:per|a|every) (day|month|quarter|year)(?! (?:earlier|ago))|{'|'.join(_UNITS)})\b")
_UNSUPPORTED = re.compile(r"\b(?:not|no|without|except|excluding|before|after|each|above|below|under|until)\b")


class NotPlain(QuestionError):
    """A question that needs a description, from the user or from a proposer."""

    def __init__(self, cause: str) -> None:
        super().__init__(f'{cause} Give a description, such as "(rent - rent) / rent".')


class Subject(NamedTuple):
    slot: Slot
    words: tuple[Word, ...]  # Those of the question that it takes up.


def _subjects(text: str, axes: Axes) -> list[Subject]:
    """The rows that a question mentions, in order. Longer mentions come before better ones."""
    asked, rows, found = words(text), axes.rows, []
    for start, first in enumerate(asked):
        for stop, last in enumerate(asked[start : start + MAX_NAME_WORDS], start + 1):
            if first.text in FUNCTION_WORDS or last.text in FUNCTION_WORDS:
                continue
            name, span = text[first.start : last.stop], asked[start:stop]
            fits = {row: fit for row, fit in rows.find(name).items() if rows.stems[row] or row not in rows.periods}
            fit, plain = max(fits.values(), default=0), all(map(is_plain_word, span))
            if fit < (BUT_FOR_FILLERS if plain else PARTIAL):
                continue
            if fit >= SAME_WORDS or fit > max(axes.columns.find(name).values(), default=0):
                own = {word.stem for word in words(rows.headers[best(fits)[0]])}
                taken = tuple(word for word in span if word.stem in own or not is_plain_word(word))
                found.append((plain, -len(taken), -fit, Subject(Slot(name, fits), taken)))
    subjects: list[Subject] = []
    for plain, *_, subject in sorted(found, key=lambda entry: entry[:3]):
        overlaps = any(set(subject.words) & set(other.words) for other in subjects)
        # `total` is an operation in `total rent`, and a row in `rent as a share of the total`.
        if subject.words and not overlaps and not (plain and subjects and not _is_set_apart(subject, subjects, text)):
            subjects.append(subject)
    return sorted(subjects, key=lambda subject: subject.words[0].start)


def _is_set_apart(subject: Subject, others: list[Subject], text: str) -> bool:
    """Whether a name made of ordinary words, such as `sales` or `total`, stands as a subject of its own."""
    start, stop = subject.words[0].start, subject.words[-1].stop
    if any(other.words[0].start - stop == 1 or start - other.words[-1].stop == 1 for other in others):
        return False
    return not ASKS["sum"].fullmatch(subject.slot.name) or bool(_BEFORE_A_WHOLE.search(text[:start]))


def _blanked(text: str, start: int, stop: int) -> str:
    return text[:start] + " " * (stop - start) + text[stop:]


def _asks(text: str) -> tuple[set[str], str]:
    asks = set()
    for name, pattern in ASKS.items():
        text, count = pattern.subn(lambda found: " " * len(found[0]), text)
        asks |= {name} if count else set()
    if "growth" in asks:
        asks -= {"difference", "share"}
    return {"difference" if ask == "change" else ask for ask in asks}, text


def _check_the_rest(text: str, table: Table, columns: Axis) -> None:
    around = {word.stem for note in (table.rows[0][0], *table.notes, *columns.headers.values()) for word in words(note)}
    left = [word for word in words(text) if not is_plain_word(word) and word.stem not in around]
    hit = {at for found in columns.hits(left).values() for at in found.values()}
    # A verb may be anything, as in `how many loaves were baked`. Before a noun it would be a qualifier.
    is_verb = re.compile(r"\w+ed\b(?= (?:in|during|for|from|between|by|on|at|over)\b|\W*$)")
    unknown = [word.text for at, word in enumerate(left) if at not in hit and not is_verb.match(text, word.start)]
    unknown += [word for word in _UNSUPPORTED.findall(text) if word not in around]
    if unknown:
        raise NotPlain(f"Nothing in the table or the glossary explains {listed(unknown)}.")


def _check_time(text: str, asks: set[str], sketch: Sketch) -> None:
    """Refuse words about time that a plain reading would pass over, as in `monthly rent` over a table of years."""
    periods = (sketch.axes.columns.periods or sketch.axes.rows.periods).values()
    for found in _RATE.finditer(text):
        unit = _UNITS.get(found[0]) or found[1]
        if unit not in {period.grain for period in periods} and not any(
            unit in folded(n) for n in sketch.axes.table.notes
        ):
            raise NotPlain(f"The table's figures are not given by the {unit}.")
    if not asks & {"growth", "difference"} and (back := re.search(r"\b(?:previous|prior|earlier|ago)\b", text)):
        raise NotPlain(f"It is not plain which period {back[0]!r} means.")
    if "share" in asks and len(sketch.slots) == 1 and sketch.axes.columns.periods:
        raise NotPlain("It is not plain what the share is a share of.")


def _of_one(ask: str, part: Formula) -> Formula:
    if ask in ("sum", "average", "max", "min", "share") and not is_slot(part):
        raise NotPlain(f"The {ask} of a calculated figure is not a plain question.")
    change = Node("subtract", part, part)
    return {
        "": part,
        "difference": change,
        "growth": Node("divide", change, part),
        "ratio": Node("divide", part, part),
        "share": Node("divide", part, Node("table_sum", part, "none")),
    }.get(ask, Node(f"table_{ask}", part, "none"))


def _of_several(asks: set[str], subjects: list[Subject], text: str) -> Formula:
    parts: list[Formula] = [f"@{k}" for k in range(len(subjects))]
    between = text[subjects[0].words[-1].stop : subjects[1].words[0].start]
    if asks == {"sum"} or asks == {"average"}:
        return chained("add", parts) if asks == {"sum"} else mean_of(parts)
    before = text[: subjects[0].words[0].start]
    if asks in ({"sum", "growth"}, {"sum", "difference"}) and "and" in between and " between " not in before:
        return _of_one(min(asks - {"sum"}), chained("add", parts))
    if len(parts) == 2 and len(asks := asks - {"sum"}) == 1:
        a, b = parts
        contrasts = re.search(r"\b(?:than|exceed\w*|minus|less)\b", between)
        if asks == {"difference"} and (contrasts or re.search(r"\b(?:difference|gap) between\b", before)):
            return Node("subtract", a, b)
        if asks == {"growth"} and contrasts:
            return Node("divide", Node("subtract", a, b), b)
        if asks == {"ratio"}:
            return Node("divide", a, b)
        if asks == {"share"} and "and" not in between.split():
            part_first = ASKS["share"].search(between) or between.split() in (["in"], ["to"])
            return Node("divide", a, b) if part_first else Node("divide", b, a)
    raise NotPlain(f"It is not plain what to do with {listed(subject.slot.name for subject in subjects)}.")


def _unnamed_subject(question: str, axes: Axes) -> tuple[Axes, list[Slot]]:
    """The table's one row or one column of amounts or, in `the total in 2023`, that period's."""
    asked = periods_asked(question)
    for these in (axes, axes.flipped):
        lines = these.rows.plain
        # Costs can be added up. Costs with the revenue that they are taken from cannot.
        addable = not any(stems & _RESULTS for stems in these.columns.stems.values())
        if len(asked) == 1 and ASKS["sum"].search(question) and addable and len(lines) > 1:
            lines = these.rows.within(asked[0].period)
        if len(lines) == 1:
            return these, [Slot(these.rows.headers[lines[0]], {lines[0]: BUT_FOR_FILLERS})]
    shown = axes.flipped if axes.periods_run_down else axes
    raise NotPlain(f"The question names none of {listed(shown.rows.headers.values())}, and no known term.")


def plain_sketch(question: str, table: Table, glossary: Glossary) -> Sketch:
    """The sketch that a plain question implies. Any other raises NotPlain."""
    text, axes, subjects = folded(question), axes_of(table), list[Subject]()
    if _YES_OR_NO.match(text):
        raise NotPlain("A question of yes or no needs its comparison spelt out, as in `rent > rent`.")
    if term := find_term(text, table, glossary):
        sketch, rest = define(term[0], table, glossary), without_periods(_blanked(text, *term[1:]))
        sketch = sketch if term[0] in glossary else with_outflows_positive(sketch)
    else:
        rest = without_periods(text)
        by_row, by_column = _subjects(rest, axes), _subjects(rest, axes.flipped)
        only_plain = all(is_plain_word(word) for subject in by_row for word in subject.words)
        # In `the total of women`, the row `total` is a subject. In `average rent`, with years down, `rent` is.
        flipped = bool(by_column) and (not by_row or (only_plain and axes.periods_run_down))
        axes, subjects = (axes.flipped, by_column) if flipped else (axes, by_row)
        for word in (word for subject in subjects for word in subject.words):
            rest = _blanked(rest, word.start, word.stop)
        axes, slots = (axes, [subject.slot for subject in subjects]) if subjects else _unnamed_subject(text, axes)
        sketch = Sketch("@0", tuple(slots), axes)
    asks, rest = _asks(rest)
    _check_the_rest(rest, table, sketch.axes.columns)
    _check_time(rest, asks, sketch)
    if len(subjects) > 1:
        formula = _of_several(asks, subjects, text)
    elif len(asks := asks - {"sum"} if len(asks) > 1 or term else asks) > 1:
        raise NotPlain(f"The question asks for several things at once: {listed(sorted(asks))}.")
    else:
        formula = _of_one("".join(asks), sketch.formula)
    formula, order = renumbered(formula)
    return replace(sketch, formula=formula, slots=tuple(sketch.slots[k] for k in order))
