"""Reasons not to trust a reading, however sure the model is: it was only ever trained on questions with an answer."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, permutations

from nrpd_extras.fallback.amount_doubts import amount_doubts
from nrpd_extras.fallback.amounts import Amount, is_scalable
from nrpd_extras.rule.calculation import Calculation
from nrpd_extras.rule.cues import cue, is_cue, other_statistic, says
from nrpd_extras.whole_page.text import keys, words, years
from nrpd_utils.core.example import Example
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
# Stretches of time that the rule adds up, and of which a model would take one cell.
_SPANS = "{trailing}|{to_date}|{counted_off}|{odd_length}"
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
    if result.op == "multiply" and second.op == "number" and second.number == "100":
        return kind(first) if first.op == "divide" else None
    if result.op in ("add", "sum"):
        return "add" if _terms(result) else None
    if result.op == "divide" and first.op == "subtract":
        return "growth" if first.parts[1] in (second, *second.parts[:1]) and all(map(_is_figure, first.parts)) else None
    if result.op == "divide" and second.op == "number" and second.number == str(_terms(first)):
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
    if scales and result.unit.kind != "%" and kind(result) != "divide" and result.unit.scale not in scales:
        yield "the answer would not be in the unit asked for"


def _description(question: str, result: Calculation, read: str) -> Iterator[str]:
    """With one, the calculation is the user's, and a word matters if it could pick other cells."""
    for found in cue("{conditions}").finditer(question):
        if found[0] not in read:
            yield f"it does not understand {found[0]!r}"
    yield from _steps(result)


def _steps(part: Calculation) -> Iterator[str]:
    for each in part.parts:
        yield from _steps(each)
    cells = [each.fact for each in part.parts if each.fact]
    if len(set(cells)) < len(cells):
        yield "it sets a cell against itself"
    if part.op in ("add", "subtract") and len({fact.unit.kind == "%" for fact in cells if fact.unit.kind}) > 1:
        yield "it adds a percentage to an amount"


def _is_same(named: Period, own: Period) -> bool:
    if named.is_year:
        return own.year == named.year and own.months in (0, 12)
    return own == named or own.date == named.date != () or (named.holds(own) and own.months in (0, named.months))


def _is_implied(fact: Fact, named: Sequence[Period], used: Sequence[Fact]) -> bool:
    """Whether a fact's period is named, lies among those that are, or is the older end of a change."""
    own = fact.period
    if own is None or any(_is_same(period, own) for period in named) or min(named).through(max(named)).covers(own):
        return True
    later = [other.period for other in used if other.labels == fact.labels and other.period and other.period > own]
    return len(named) == 1 and any(period.end - own.end in (12, period.months) for period in later)


def _periods(asked: Example, result: Calculation, amounts: Sequence[Amount], facts: Facts) -> Iterator[str]:
    used = list(result.facts())
    named = [period for period, _, _ in periods_in(asked.question.lower(), facts.day_first)]
    pinned = [period for period, _, _ in periods_in(asked.description.lower(), facts.day_first)]
    in_text = [amount.period for amount in amounts if amount.period]
    periods = {fact.period for fact in used if fact.period}
    elsewhere = set(years(words(" ".join([*facts.title, *(label for fact in used for label in fact.labels)]))))
    for period in named:
        is_read = any(_is_same(period, own) for own in (*periods, *in_text))
        if not (is_read or (not periods and period.year in elsewhere)):
            yield f"it reads no figure for {period}"
    if named and not all(_is_implied(fact, named + pinned, used) for fact in used):
        yield "it takes in a period that the question does not name"
    is_one_of_each = len({fact.labels for fact in used}) == len(used)
    if asked.description and not pinned and is_one_of_each and len(periods) > 1:
        yield "it reads the description's names in different periods"
    if not named and in_text:
        yield "the question names no period"
    if named and len(periods) > 1 and not any(period.year for period in named):
        yield "the question names no year"
    if not named and periods and len(periods) < len(facts.periods):
        yield "the question names no period"
    if named and kind(result) in ("add", "average") and any(own.year < min(named).year for own in periods):
        yield "it takes in a period that the question does not name"
    if kind(result) in _AGGREGATES and any(a.holds(b) for a, b in permutations(periods, 2)):
        yield "it takes a period with its parts"
    series = [fact.period for fact in used if fact.period and fact.labels == used[0].labels]
    if len(series) < 2 and amounts:
        series = _in_order(result, in_text)
    if kind(result) in ("subtract", "growth") and len(series) > 1 and series[0] < series[1]:
        yield "it takes the newer figure from the older"


def _in_order(result: Calculation, in_text: Sequence[Period]) -> list[Period]:
    """Return the periods of a calculation's figures from left to right, given those of its amounts."""
    of_amounts = iter(in_text)
    periods = (figure.fact.period if figure.fact else next(of_amounts, None) for figure in _figures(result))
    return [period for period in periods if period]


def _figures(part: Calculation) -> Iterator[Calculation]:
    if part.op in ("cell", "amount"):
        yield part
    for each in part.parts:
        yield from _figures(each)


def _names(asked: Example, used: list[Fact], facts: Facts, is_sum: bool) -> Iterator[str]:
    described = {word.key for word in words(asked.description) if word.key}
    said = described | {word.key for word in words(asked.question) if word.key}
    for at, dimension in enumerate(facts.dimensions):
        own = {label: {word.key for word in words(label) if word.key} for label in dimension.places if label}
        picked = {fact.labels[at] for fact in used} & own.keys()
        shared = set.intersection(*own.values()) if own else set()
        if is_sum and counted_twice(facts, at, frozenset(picked)):
            yield "it takes a total with its parts"
        takes_all = len(own) == len(picked) and (len(own) == 1 or is_sum)
        covered = set().union(*(own[label] for label in picked))
        is_described = bool(asked.description) and covered <= described
        for label in () if dimension.is_section or is_described else sorted(own.keys() - picked):
            rest = own[label] - shared - covered
            is_named = bool(rest & said) if asked.description else bool(rest) and rest <= said
            if is_named and not all(map(_is_plain, label.lower().split())):
                yield f"the question names {label!r}, which it does not read"
        is_idle = dimension.is_section and not any(map(facts.is_repeated, used))
        for label in () if takes_all or is_idle else sorted(picked):
            rivals = (other for other in own.keys() - picked if own[other] & said >= own[label] & said)
            telling = own[label] - shared - _STATISTICS or own[label] - shared
            if role_of(label) != "total" and (not telling & said or (any(rivals) and not own[label] <= said)):
                yield f"the question does not single out {label!r}"


def _qualifiers(asked: Example, used: list[Fact]) -> Iterator[str]:
    """An unknown word where a label would stand: `deferred revenue`, `sales in the East`."""
    table, question = asked.table, words(asked.question)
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


def _on_page(asked: Example, used: list[Fact]) -> str:
    labels = [label for fact in used for label in fact.labels]
    return " ".join([*facts_of(asked.table).title, *labels, *asked.prose]).lower()


def unknown_words(asked: Example, result: Calculation) -> Iterator[str]:
    """Yield a clause for each word that changes what is asked, and that a model would pass over."""
    used = list(result.facts())
    beyond_models = "{counts}|{searches}|{qualifiers}|{without}|not|correlation|deviation|median"
    for found in cue(beyond_models).finditer(asked.question.lower()):
        if found[0] not in _on_page(asked, used):
            yield f"it does not understand {found[0]!r}"
    yield from _qualifiers(asked, used)


def doubts(asked: Example, result: Calculation, amounts: Sequence[Amount] = ()) -> Iterator[str]:
    """Yield each reason, as a clause. `amounts` are what the calculation takes from the text, in order."""
    facts, used, question = facts_of(asked.table), list(result.facts()), asked.question.lower()
    read = " ".join([asked.description, *(label for fact in used for label in fact.labels)]).lower()
    yield from amount_doubts(asked, result, amounts)
    yield from unknown_words(asked, result)
    for found in cue(_SPANS).finditer(question):
        if found[0] not in read:
            yield f"it does not understand {found[0]!r}"
    said, averages = f"{question} {asked.description.lower()}", kind(result) in ("average", "average_change")
    for fact in used:
        if word := other_statistic(said, " ".join(fact.labels).lower(), averages):
            yield f"its figures are no {word}"
    yield from _description(question, result, read) if asked.description else _calculation(question, result, facts)
    currencies = {figure.unit.kind for figure in _figures(result) if is_scalable(figure.unit)} - {"", "count"}
    wanted = {CURRENCIES[word] for word in re.findall(r"\w+", question) if word in CURRENCIES}
    if currencies and len(currencies | wanted) > 1:
        yield "its figures are not all in the currency asked for"
    yield from _periods(asked, result, amounts, facts)
    yield from _names(asked, used, facts, kind(result) in _AGGREGATES)
