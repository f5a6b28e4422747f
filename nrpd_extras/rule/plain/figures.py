"""What is left when no other rule applies: spelt-out arithmetic, a sum of a list, a known term or one figure."""

import re
from dataclasses import replace

from nrpd_extras.rule import calculation as calc
from nrpd_extras.rule.calculation import Calculation
from nrpd_extras.rule.cues import LISTS, cue, says, take
from nrpd_extras.rule.description import parse
from nrpd_extras.rule.evaluation import evaluate
from nrpd_extras.rule.figure import figure_of
from nrpd_extras.rule.period_choice import aggregate_periods, period_before
from nrpd_extras.rule.plain.reading import GRAINS, NotPlain, Reading, UnknownWords
from nrpd_extras.rule.question import TERM
from nrpd_extras.rule.selection import Selection
from nrpd_utils.core.errors import DescriptionError, QuestionError
from nrpd_utils.tables.periods import count_of
from nrpd_utils.tables.roles import role_of
from nrpd_utils.tables.units import FRACTION
from nrpd_utils.tables.words import has, listed, stems


def arithmetic(reading: Reading, text: str) -> Calculation | None:
    question = reading.question
    if found := cue(r"subtract(?:ing)? (.*) from (.*)").search(text):
        text = f"{text[: found.start()]} {found[2]} minus {found[1]}"
    for op in ("minus", "without", "times"):
        found = cue(rf"(.*) {{{op}}} (.*(?:@|#).*)").fullmatch(text)
        if not found:
            continue
        if op == "times" and says("many times", text):
            raise NotPlain("`How many times` asks for a ratio, and it is not plain of which two figures.")
        left, right = found[1], question.inheriting(found[2], found[1]).replace(" and ", " plus ")
        if op == "without" or (
            says("total", left) and not question.conflict(left, found[2]) and not question.periods_in(found[2])
        ):
            left = f"{left} total {' '.join(cue('#').findall(found[2])) if not question.periods_in(left) else ''}"
            whole = reading.value(left)
            if op == "without" and whole.op != "sum" and all(fact.role != "total" for fact in whole.facts()):
                raise NotPlain(f"It is not plain that {question.spelt(found[2])!r} is a part of the rest.")
            return calc.difference(whole, reading.value(right))
        a, b = reading.value(question.inheriting(left, found[2])), reading.value(right)
        if op == "times":
            return calc.operation(
                "multiply", *(calc.converted(x, FRACTION) if x.unit.kind == "%" else x for x in (a, b))
            )
        return calc.difference(a, b)
    return None


def figure(reading: Reading, text: str, is_listed: bool = False) -> Calculation:
    question = reading.question
    counted, text = take("{periods_counted}", text)
    text = _without_grain(reading, text)
    relative, text = take("{relative}", text)
    reading.check(text)
    items, periods, span = question.alternatives(text), question.periods_in(text), question.span(text)
    if len(items) > 1:
        return _of_list(reading, text, [figure(reading, item, True) for item in items])
    selection = question.selection(text).during(span)
    if len(periods) < 2 and not is_listed and says("plus", text):
        raise NotPlain("The question says `plus`, and it is not plain which two figures are to be added.")
    if len(periods) > 1 and not span:
        if not (selection.is_total or says("plus|both", text)):
            raise NotPlain(f"It is not plain what to do with {listed(map(str, periods))}.")
        return calc.aggregate("sum", [reading.during(text, period) for period in periods])
    if counted and not periods:
        if count_of(counted[1]) != len(
            aggregate_periods(question, text, reading.periods(text), None, must_be_plain=False)
        ):
            raise QuestionError(f"The question says {counted[0]!r}, and the table has another number of them.")
        selection = replace(selection, is_total=True)
    if terms := [m.labels[0] for m in question.mentions_in(text).values() if m.dimension == TERM]:
        return _term(reading, terms[0], selection)
    if not question.mentions_in(text) and not _names_the_table(reading, text):
        raise UnknownWords(f"The question names none of {listed(_labels(reading))}, and no known term.")
    if not periods and selection.is_total and not counted and not says("{total}", text):
        selection = replace(selection, is_total=False)  # Its `total` is only part of a name.
    result = figure_of(reading.selector, selection)
    _check_kind(reading, text, result)
    spanned = sorted({fact.period for fact in result.facts() if fact.period}) if not periods else []
    if len(spanned) > 1 and not (counted or says("{over_time}", text) or reading.facts.is_ledger):
        raise QuestionError(f"The question does not say which of {listed(map(str, spanned))} it means.")
    if len(spanned) > 1:
        reading.selector.notes[f"It is the sum from {spanned[0]} to {spanned[-1]}."] = None
    if reading.selector.verb and reading.facts.nature(next(result.facts())) == "balance" and "how many" in reading.text:
        raise NotPlain(f"The table gives a balance, and {reading.selector.verb!r} may ask for its change.")
    if reading.selector.verb and span and says("how much (?:did|has|have) (?:the |our )?@ from # to #", text):
        raise NotPlain(f"It is not plain whether {reading.selector.verb!r} asks for a sum or a change.")
    if relative and result.unit.kind != "%":
        raise NotPlain("It is not plain what the percentage is a share of.")
    return result


def _labels(reading: Reading) -> list[str]:
    return [label for dimension in reading.facts.dimensions for label in list(dimension.places)[:12] if label]


def _names_the_table(reading: Reading, text: str) -> bool:
    """Whether a question that names no label is about what the whole table measures."""
    has_one_measure = all(len(dimension.places) == 1 for dimension in reading.facts.dimensions)
    asked = set(stems(text))
    return bool(
        has_one_measure
        or says("{total}|{acting}", text)
        or asked & (reading.question.context | reading.selector.hints & set(stems(" ".join(_labels(reading)))))
        or reading.selector.wants_unit
    )


def _check_kind(reading: Reading, text: str, result: Calculation) -> None:
    """`Staff costs` are not `Staff`, `subscription costs` not `Subscription revenue`, a `tax rate` not `Tax`."""
    fact = next(result.facts())
    labels = " ".join(fact.labels)
    own = " ".join((labels, *reading.facts.title, *(dimension.heading for dimension in reading.facts.dimensions)))
    is_other = has(labels, "incomes") or has(labels, "counts") or fact.unit.kind == "count"
    is_spending = any(has(own, name) for name in ("costs", "plans", "groups"))
    if says("costs?|expenses?", text) and is_other and not is_spending:
        raise NotPlain(f"The question asks for a cost, and {reading.selector.name(fact)!r} is none.")
    for label in (label for label in fact.labels if role_of(label) == "total"):
        is_said = [not reading.selector.said.isdisjoint(set(stems(side)) - {"total"}) for side in label.split(" and ")]
        if any(is_said) and not all(is_said):  # `Total liabilities` are not `Total liabilities and equity`.
            raise NotPlain(f"The question names only a part of {label!r}.")
    rate = cue(r"monthly|weekly|daily|per \w+").search(labels.lower())
    if rate and result.op == "cell":
        asked = reading.question.asked.lower()
        for_a_year = says("(?:a|full|whole) year", asked) and not says(f"{rate[0]}|per", asked)
        if (for_a_year and "year" not in rate[0]) or (says("total {measure}", text) and fact.role != "total"):
            raise NotPlain(f"The question asks for a whole, and {reading.selector.name(fact)!r} is a rate.")
    if says("rate", text) and reading.facts.nature(fact) != "rate" and "rate" not in stems(own):
        raise NotPlain(f"The question asks for a rate, and {reading.selector.name(fact)!r} is none.")
    if (
        says("how many|number of", text)
        and "times" not in reading.text
        and not reading.points
        and fact.unit.is_money
        and fact.unit.scale == 1
        and not reading.question.unit
        and "dollar" not in text
    ):
        raise NotPlain(f"The question asks how many, and {reading.selector.name(fact)!r} is money.")


def _without_grain(reading: Reading, text: str) -> str:
    """`monthly rent` needs a month, or a table whose figures are monthly."""
    for name, months in GRAINS.items():
        found, rest = take(f"{{{name}}}", text)
        lengths = {period.months for period in reading.question.periods_in(text) or reading.facts.periods}
        if found and (
            months in lengths or set(stems(found[0])) & reading.question.context or (months == 12 and not lengths)
        ):
            text = rest
        elif found:
            raise NotPlain(f"The table's figures are not given by the {found[0].split()[-1].removesuffix('ly')}.")
    return text


def check_list(reading: Reading, text: str) -> None:
    """Two labels of one dimension are a list only if the question joins them."""
    if not says(r"@(?: \S+){0,4} (?:and|plus)(?: \S+){0,4} @", text):
        names = listed(mention.text for mention in reading.question.mentions_in(text).values())
        raise NotPlain(f"It is not plain what to do with {names}.")


def _of_list(reading: Reading, text: str, parts: list[Calculation]) -> Calculation:
    shares = [part for part in parts if part.unit.kind == "%"]
    if len(parts) == 2 and len(shares) == 1 and not says("and|plus", text):
        (base,) = (part for part in parts if part is not shares[0])
        if says("how many|how much|number of|amount of", text) and not reading.wants_percent:
            return calc.operation("multiply", calc.converted(shares[0], FRACTION), base)
        if any(has(label, "samples") for fact in base.facts() for label in fact.labels):
            return base if says("sample size", reading.question.asked.lower()) else shares[0]
    check_list(reading, text)
    if (
        len({fact.role == "total" for part in parts if part.op == "cell" for fact in part.facts()}) > 1
        and "plus" not in text
    ):
        raise NotPlain("One of the figures is a total, which may include the others. Say `plus` to add them.")
    if not says("{total}|plus|both|how (?:much|many)", text):
        raise NotPlain("It is not plain whether the figures are to be added up. Ask for their total.")
    return calc.aggregate("sum", parts)


def _term(reading: Reading, term: str, selection: Selection) -> Calculation:
    selector, definition, is_own = reading.selector, reading.terms[term], term in reading.own_terms
    before = selector.as_amounts, selector.said
    selector.as_amounts = not is_own
    try:
        formula = parse(definition, selector, {} if is_own else {**reading.terms, **LISTS["parts"]})
        fixed = set().union(*(name.fixed_dimensions(reading.facts) for name in formula.names()))
        if (
            taken := {m.dimension for m in selection.mentions if len(reading.facts.dimensions[m.dimension].places) > 1}
            & fixed
        ):
            raise NotPlain(
                f"It is not plain what {term!r} has to do with "
                f"{listed(m.text for m in selection.mentions if m.dimension in taken)}."
            )
        scopes = [replace(selection, is_total=selection.is_total and bool(selection.period))]
        while len(scopes) < formula.scopes_needed():
            period = scopes[-1].period or reading.question.latest()
            scopes.append(selection.during(period_before(reading.question, period, reading.facts.periods)))
        result = evaluate(formula, scopes, selector)
    except DescriptionError as error:
        raise NotPlain(f"{term!r} means {definition}. {error}") from error
    finally:
        selector.as_amounts, selector.said = before
    selector.notes[f"{term.capitalize()} was taken as {definition}."] = None
    is_percent = re.search(r"margin|return|\brate|payout|\bro[ae]\b|growth|intensity", term) or reading.wants_percent
    return replace(result, unit=FRACTION) if is_percent and result.op == "divide" else result
