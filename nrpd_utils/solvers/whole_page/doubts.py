"""Reasons not to trust a reading, however sure the model is: it was only ever trained on questions with an answer."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise, permutations

from nrpd_utils.core.example import Example
from nrpd_utils.core.formulas import SIGNS
from nrpd_utils.solvers.rule.calculation import Calculation
from nrpd_utils.solvers.rule.cues import cue, is_cue, other_statistic, says
from nrpd_utils.solvers.whole_page.model import Reading
from nrpd_utils.solvers.whole_page.text import keys, words, years
from nrpd_utils.tables.facts import Fact, Facts, facts_of, role_of
from nrpd_utils.tables.periods import Period, periods_in
from nrpd_utils.tables.totals import counted_twice
from nrpd_utils.tables.units import CURRENCIES

# For each kind of calculation, words of which a question needs one, and words that it may not have.
_CHANGE = r"{move}|{differ}|{more}|{less}|{above}|{below}|{minus}|variation|up\w+|bump"
_RATE = r"percent(?:age|ual)?(?! points?)|%|{grow}|rate of return|returns?"
CUES = {
    "subtract": (_CHANGE, rf"{{average}}|times|ratio of|{_RATE}"),
    "growth": (_RATE, "{average}|{points}|{cagr}"),
    "divide": (r"{share}|{per}|percentage|%|ratio|times|margin|slice|chunk", "{move}|{differ}|{points}"),
    "add": ("{total}|and|or|plus", rf"{{average}}|{{move}}|{{differ}}|{{share}}|ratio|{_RATE}"),
    "average": ("{average}", "{move}|{differ}|weighted"),
    "average_change": (rf"{_CHANGE}", _RATE),
    "greater": ("^(?:was|were|is|are|did|does|do|has|have)", "how|what"),
    "max": ("{max}", "{move}|{differ}"),
    "min": ("{min}", "{move}|{differ}"),
}
_AGGREGATES = ("add", "average", "max", "min")
_SCALES = {"thousand": 1e3, "million": 1e6, "billion": 1e9}
_SAID = {"plus": "+", "minus": "-", "less": "-", "times": "*", "multiplied by": "*", "divided by": "/", "over": "/"}
_STATISTICS = frozenset(keys(words("mean median average")))  # `Median pay` does not name the row `Median hours`.
_BEFORE_A_NAME = frozenset("of in for from at to on among by".split())


def _is_figure(part: Calculation) -> bool:
    return not part.parts


def _terms(part: Calculation) -> int:
    """How many figures a plain sum has, or 0."""
    if _is_figure(part):
        return 1
    counts = [_terms(each) for each in part.parts] if part.op in ("add", "sum") else [0]
    return sum(counts) if all(counts) else 0


def kind(result: Calculation) -> str | None:
    """Which of CUES a calculation is, if any."""
    first, second = (*result.parts, result, result)[:2]
    if result.op == "multiply" and second.number == "100" and not second.fact:
        return kind(first) if first.op == "divide" else None
    if result.op in ("add", "sum"):
        return "add" if _terms(result) else None
    if result.op == "divide" and first.op == "subtract":
        return "growth" if first.parts[1] in (second, *second.parts[:1]) and all(map(_is_figure, first.parts)) else None
    if result.op == "divide" and not second.fact and second.number == str(_terms(first)):
        return "average"
    if result.op == "subtract" and kind(first) == kind(second) == "average":
        return "average_change"
    return result.op if result.op in CUES and all(map(_terms, result.parts)) else None


def _calculation(question: str, result: Calculation, facts: Facts) -> Iterator[str]:
    """Without a description, the question's own words must call for the calculation."""
    used = list(result.facts())
    for label in sorted({label.lower() for fact in used for label in fact.labels}, key=len, reverse=True):
        question = question.replace(label, " it ") if len(label.split()) > 1 else question
    needed, barred = CUES.get(kind(result) or "", ("", ""))
    if not needed or not cue(needed).search(question) or cue(barred).search(question):
        yield "the question does not plainly ask for its calculation"
    if any(map(facts.is_negative_cost, used)):
        yield "a cost is printed as negative, and it does not know which sign is wanted"
    scales = {scale for word, scale in _SCALES.items() if word in question}
    if scales and used and result.unit.kind != "%" and kind(result) != "divide" and result.unit.scale not in scales:
        yield "the answer would not be in the unit asked for"


def _description(asked: Example, reading: Reading) -> Iterator[str]:
    """With one, the reading must have its operations, and the rows that it names."""
    text = asked.description.lower()
    for name in sorted((row[0].lower() for row in asked.table.rows if row[0]), key=len, reverse=True):
        text = text.replace(name, "x")
    signs = Counter(
        _SAID.get(sign, sign).strip() for sign in re.findall(rf"[+*/^>]| - |\b(?:{'|'.join(_SAID)})\b", text)
    )
    if signs != Counter(SIGNS[step.op] for step in reading.program.steps if not step.reads_row):
        yield "its calculation is not the description's"
    if re.search(r'[\w")]\[', asked.description):
        yield "it cannot read pinned cells"
    if not all(option.is_described for option in reading.options if option.place):
        yield "it reads a row that the description does not name"


def _is_same(named: Period, own: Period) -> bool:
    if named.is_year:
        return own.year == named.year and own.months in (0, 12)
    return own == named or own.date == named.date != () or (named.holds(own) and own.months in (0, named.months))


def _periods(asked: Example, reading: Reading, result: Calculation, facts: Facts) -> Iterator[str]:
    used = list(result.facts())
    named = [period for period, _, _ in periods_in(asked.question.lower(), facts.day_first)]
    told = {option.year for option in reading.options}
    periods = {fact.period for fact in used if fact.period}
    elsewhere = set(years(words(" ".join([*facts.title, *(label for fact in used for label in fact.labels)]))))
    for period in named:
        is_read = any(_is_same(period, own) for own in periods)
        in_text = period.is_year and period.year in told and not all(option.place for option in reading.options)
        if not (is_read or in_text or (not periods and period.year in elsewhere)):
            yield f"it reads no figure for {period}"
    if named and len(periods) > 1 and not any(period.year for period in named):
        yield "the question names no year"
    if not named and periods and len(periods) < len(facts.periods):
        yield "the question names no period"
    if named and kind(result) in ("add", "average") and any(own.year < min(named).year for own in periods):
        yield "it takes in a period that the question does not name"
    if kind(result) in _AGGREGATES and any(a.holds(b) for a, b in permutations(periods, 2)):
        yield "it takes a period with its parts"
    series = [fact.period for fact in used if fact.period and fact.labels == used[0].labels]
    if kind(result) in ("subtract", "growth") and len(series) > 1 and series[0] < series[1]:
        yield "it takes the newer figure from the older"


def _names(asked: Example, used: list[Fact], facts: Facts, is_sum: bool) -> Iterator[str]:
    question = words(asked.question)
    said = {word.key for word in (*question, *words(asked.description)) if word.key}
    for at, dimension in enumerate(facts.dimensions):
        own = {label: {word.key for word in words(label) if word.key} for label in dimension.places if label}
        picked = {fact.labels[at] for fact in used} & own.keys()
        shared = set.intersection(*own.values()) if own else set()
        if is_sum and counted_twice(facts, at, frozenset(picked)):
            yield "it takes a total with its parts"
        takes_all = len(own) == len(picked) and (len(own) == 1 or is_sum)
        covered = set().union(*(own[label] for label in picked))
        for label in sorted(own.keys() - picked) if not dimension.is_section and not asked.description else ():
            rest = own[label] - shared - covered
            if rest and rest <= said and not all(map(_is_plain, label.lower().split())):
                yield f"the question names {label!r}, which it does not read"
        is_idle = dimension.is_section and not any(map(facts.is_repeated, used))
        for label in () if takes_all or is_idle else sorted(picked):
            rivals = (other for other in own.keys() - picked if own[other] & said >= own[label] & said)
            telling = own[label] - shared - _STATISTICS or own[label] - shared
            if role_of(label) != "total" and (not telling & said or (any(rivals) and not own[label] <= said)):
                yield f"the question does not single out {label!r}"
    table = facts.table
    known = keys(words(" ".join([*table.notes, *asked.prose, *(cell for row in table.rows for cell in row)])))
    read = keys(words(" ".join(label for fact in used for label in fact.labels)))
    for before, word in pairwise(question):
        for unknown, is_name in ((before, word.key in read), (word, before.text in _BEFORE_A_NAME)):
            if is_name and unknown.key.isalpha() and unknown.key not in known and not _is_plain(unknown.text):
                yield f"the table has nothing like {unknown.text!r}"


def _is_plain(word: str) -> bool:
    return (
        len(word) < 2
        or is_cue(word)
        or says("{measure}|{count}|amount|number|end|terms|percent\\w*|years?|fy|fiscal|\\w+ly", word)
    )


def doubts(asked: Example, reading: Reading, result: Calculation) -> Iterator[str]:
    """Each reason, as a clause."""
    facts, used, question = facts_of(asked.table), list(result.facts()), asked.question.lower()
    on_page = " ".join([*facts.title, *(label for fact in used for label in fact.labels), *asked.prose]).lower()
    for found in cue("{counts}|{searches}|{qualifiers}|{without}|not|correlation|deviation|median").finditer(question):
        if found[0] not in on_page:
            yield f"it does not understand {found[0]!r}"
    said, averages = f"{question} {asked.description.lower()}", kind(result) in ("average", "average_change")
    for fact in used:
        if word := other_statistic(said, " ".join(fact.labels).lower(), averages):
            yield f"its figures are no {word}"
    yield from _description(asked, reading) if asked.description else _calculation(question, result, facts)
    currencies = {fact.unit.kind for fact in used if fact.unit.is_money}
    wanted = {CURRENCIES[word] for word in re.findall(r"\w+", question) if word in CURRENCIES}
    if currencies and len(currencies | wanted) > 1:
        yield "its figures are not all in the currency asked for"
    yield from _periods(asked, reading, result, facts)
    yield from _names(asked, used, facts, kind(result) in _AGGREGATES)
