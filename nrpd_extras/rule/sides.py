"""The two operands of a comparison or a ratio, each with what it leaves to the other to say."""

from dataclasses import replace

from nrpd_extras.rule.adding import has_whole
from nrpd_extras.rule.forms import NO_PAIR, Mismatch, Parse
from nrpd_extras.rule.phrase import Phrase
from nrpd_extras.rule.question import TERM, Question, conflict
from nrpd_extras.rule.selection import are_rivals
from nrpd_utils.tables.names import EXACT, PARTIAL, Mention
from nrpd_utils.tables.words import has, stems

COMPARISONS = ("more", "less", "over_plan", "under_plan", "difference", "step")
DOWNWARDS = ("less", "under_plan")  # The comparisons that ask how far the first operand falls short.
RATIOS = ("share", "share_in", "ratio")


def compared(question: Question, parse: Parse) -> tuple[Phrase, Phrase]:
    """Return a comparison's first operand and its base, or raise a Mismatch unless they are two different figures."""
    first, base = _with_plan(question, parse) if parse.form.endswith("_plan") else (parse.a, parse.b)
    first = with_actual(question, first, base)
    aggregates = [side.find("AGGREGATE") for side in (first, base)]
    differ_in_aggregates = all(aggregates) and len({str(found.phrase) for found in aggregates if found}) > 1
    may_be_periods = parse.form in ("more", "less")  # The other forms leave two periods to the form `change`.
    if not (conflict(first, base) or differ_in_aggregates or (may_be_periods and differ_in_periods(first, base))):
        raise Mismatch(NO_PAIR)
    if first.has("OPERATOR") and not base.mentions and not base.has("OPERATOR"):
        base = Phrase.of(first.without("TIME"), base)  # The same calculation, in another period.
    whole_first = question.inheriting(first, base)
    whole_base = question.inheriting(base, first)
    return _with_shared(whole_first, parse.both), _with_shared(whole_base, parse.both)


def _with_shared(side: Phrase, both: Phrase) -> Phrase:
    """Return an operand with what holds for both, but for a period if it has its own."""
    return Phrase.of(both.without("TIME") if side.periods and len(both.periods) == 1 else both, side)


def _with_plan(question: Question, parse: Parse) -> tuple[Phrase, Phrase]:
    """Return the operands of `over budget`. A word such as `overspend` compares with the table's plan by itself."""
    if parse.b:
        if not _plans_in(parse.b):
            raise Mismatch(NO_PAIR)
        return parse.a, parse.b
    plans = _plans_in(parse.a) or _scenario(question, is_plan=True)
    if not plans or parse.a.has("vs") or len(parse.a.periods) > 1:
        raise Mismatch("It is not plain which budget or plan the question compares with.")
    return parse.a.omitting(plans), Phrase.of(plans[0])


def _plans_in(phrase: Phrase) -> list[Mention]:
    """Return a phrase's mentions of a budget, a forecast or the like."""
    return [mention for mention in phrase.mentions if has(mention.labels[0], "plans")]


def _scenario(question: Question, *, is_plan: bool, dimension: int | None = None) -> list[Mention]:
    """Return a mention of the table's planned or else its actual figures, or none if it has no plan."""
    for number, each in enumerate(question.facts.dimensions):
        labels = list(each.places)[:100]
        plans = [label for label in labels if has(label, "plans")]
        actuals = [label for label in labels if has(label, "actuals")]
        chosen = plans if is_plan else actuals or [label for label in labels if label not in plans]
        if plans and chosen and dimension in (None, number):
            shared = frozenset.intersection(*(frozenset(stems(label)) for label in chosen))
            return [Mention(dimension=number, fits=dict.fromkeys(chosen, PARTIAL), text=chosen[0], said=shared)]
    return []


def with_actual(question: Question, first: Phrase, second: Phrase) -> Phrase:
    """Return the first phrase with a mention of the actual figures, if the second names a plan and it does not say."""
    plans = _plans_in(second)
    if not plans:
        return first
    plan = plans[0]
    is_across_time = differ_in_periods(first, second)  # One year's budget against another's.
    if any(own.dimension == plan.dimension and (is_across_time or are_rivals(own, plan)) for own in first.mentions):
        return first
    return Phrase.of(first, *_scenario(question, is_plan=False, dimension=plan.dimension))


def differ_in_periods(first: Phrase, second: Phrase) -> bool:
    """Return whether two phrases both name periods, and not the same ones."""
    return bool(first.periods and second.periods) and first.periods != second.periods


def divided(question: Question, parse: Parse) -> tuple[Phrase, Phrase]:
    """Return a ratio's numerator and denominator, or raise a Mismatch if the words cannot be split so."""
    top = parse.a
    bottom = parse.b
    if not _is_numerator(parse) or not bottom or bottom.has("AUXILIARY|MAKE_UP", "come|comes|came|go|goes|went"):
        raise Mismatch(NO_PAIR)
    if parse.form == "share_in" and (top.has("VERB|IS_PART") or not bottom.has("LABEL|TOTAL")):
        raise Mismatch(NO_PAIR)
    if parse.form == "ratio" and not conflict(top, bottom) and not differ_in_periods(top, bottom):
        raise Mismatch(NO_PAIR)
    top = _with_shared(top, parse.both)
    return part_and_whole(question, top, Phrase.of(bottom, *parse.both.mentions), is_share=parse.form != "ratio")


def _is_numerator(parse: Parse) -> bool:
    """Return whether a ratio's first operand names a figure. The period in `in 2023, what share of` names none."""
    top = parse.a
    if top.has("LABEL|USING|SPENDING") or differ_in_periods(top, parse.b):
        return True
    comes_first = parse.phrase.tokens[: len(top)] == top.tokens
    return bool(top.periods) and not comes_first


def part_and_whole(question: Question, part: Phrase, whole: Phrase, is_share: bool = True) -> tuple[Phrase, Phrase]:
    """Return a part and its whole, each with what it leaves to the other to say.

    A whole that names nothing else is the total of the part's kind.
    """
    if part.has("SPENDING|USING") or not whole.has("TOTAL"):  # Otherwise it is one budget's share of them all.
        part = with_actual(question, part, whole)
    is_across_time = differ_in_periods(part, whole) and question.span(part)
    if is_across_time or conflict(part, whole):
        return question.inheriting(part, whole), question.inheriting(whole, part)
    narrowing = _narrowing_mentions(question, part, whole)
    if is_share and part.periods and not whole.periods and not narrowing and not _adds_labels(part, whole):
        return question.inheriting(part, whole), Phrase.of(*part.mentions, whole, "total", "all", "periods")
    named_by_part = {mention.dimension for mention in _only_in_part(part, whole)}
    widened = whole.replaced("LABEL", lambda found: _widened(found.phrase.mentions[0], named_by_part))
    full_whole = question.inheriting(widened, part.omitting(narrowing))
    full_part = question.inheriting(part, whole.without("TOTAL"))
    return full_part, Phrase.of(full_whole, "total") if is_share else full_whole


def _widened(mention: Mention, dimensions: set[int]) -> Mention:
    """Return a mention of one of these dimensions as one of all the labels that have its words, as a whole is."""
    return replace(mention, fits=dict.fromkeys(mention.labels, EXACT)) if mention.dimension in dimensions else mention


def _adds_labels(part: Phrase, whole: Phrase) -> bool:
    return bool(whole.mentions and _only_in_part(part, whole))


def _only_in_part(part: Phrase, whole: Phrase) -> list[Mention]:
    return [mention for mention in part.mentions if mention not in whole.mentions]


def _narrowing_mentions(question: Question, part: Phrase, whole: Phrase) -> list[Mention]:
    """Return the mentions that make the part smaller than the whole, as opposed to those that say what is measured."""
    # The whole may name half of the part's label, as `women` is half of `Women part-time`.
    named_by_whole = {mention.dimension for mention in whole.mentions}
    own = _only_in_part(part, whole)
    return [mention for mention in own if mention.dimension in named_by_whole or not _is_measure(question, mention)]


def _is_measure(question: Question, mention: Mention) -> bool:
    """Return whether a label says what is measured, as `Revenue` beside `Profit` does, and is no part of a whole."""
    if mention.dimension < 0:
        return mention.dimension == TERM
    if len(question.facts.dimensions[mention.dimension].places) == 1:
        return True
    label = mention.labels[0]
    if has(label, "plans") or has(label, "actuals"):
        return True
    names_another_dimension = any(other.dimension != mention.dimension for other in question.phrase.mentions)
    return names_another_dimension and not has_whole(question.facts, mention.dimension)
