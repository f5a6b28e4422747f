"""What a question sets side by side: two periods, two labels, a part and its whole, or a run of periods."""

from dataclasses import replace
from typing import NamedTuple

from nrpd_extras.rule.cues import cue, says, without
from nrpd_extras.rule.question import Question
from nrpd_extras.rule.selection import are_rivals
from nrpd_utils.core.errors import QuestionError
from nrpd_utils.tables.names import EXACT, PARTIAL, Mention
from nrpd_utils.tables.periods import Period
from nrpd_utils.tables.words import has, listed, stems

GRAINS = {"yearly": 12, "quarterly": 3, "monthly": 1, "weekly": 0, "daily": 0}
_OPERATIONS = "{aggregate}|{share}|{per}|ratio|margin|{move}|{minus}"


class Sides(NamedTuple):
    """Two stretches that are compared. `second` is the base, and is taken from `first` unless reversed."""

    first: str
    second: str
    is_reversed: bool = False
    nests: bool = False  # Whether each side is itself a change, as in `did A grow more than B`.


def _scenario(question: Question, list_name: str, beside: Mention | None = None) -> str:
    """The mark for the table's actual or planned figures, or nothing."""
    for number, dimension in enumerate(question.facts.dimensions):
        labels = list(dimension.places)[:100]
        plans = [label for label in labels if has(label, "plans")]
        others = [label for label in labels if has(label, "actuals")] or [x for x in labels if x not in plans]
        if (
            plans
            and (beside is None or beside.dimension == number)
            and (found := plans if list_name == "plans" else others)
        ):
            fits = dict.fromkeys(found, PARTIAL)
            return question.mark(
                Mention(number, fits, found[0], frozenset.intersection(*(frozenset(stems(label)) for label in found)))
            )
    return ""


def _with_actual(question: Question, first: str, second: str) -> str:
    """What is set against a budget is the actual figure."""
    plan = next((m for m in question.mentions_in(second).values() if has(m.labels[0], "plans")), None)
    periods = question.periods_in(first), question.periods_in(second)
    is_across_time = all(periods) and periods[0] != periods[1]  # One year's budget against another's.
    is_said = plan and any(
        m.dimension == plan.dimension and (are_rivals(m, plan) or is_across_time)
        for m in question.mentions_in(first).values()
    )
    return f"{first} {_scenario(question, 'actuals', plan)}" if plan and not is_said else first


def _completed(question: Question, first: str, second: str) -> tuple[str, str]:
    """Each side with what it leaves to the other."""
    first = _with_actual(question, first, second)
    whole_first = question.inheriting(first, second)
    if says(_OPERATIONS, first) and not says(_OPERATIONS, second):
        # The second side is the first with other names or periods: `the margin of A than of B`.
        text, own = whole_first, question.mentions_in(second)
        for mark in own:
            rivals = [
                m for m, other in question.mentions_in(text).items() if m not in own and question.conflict(m, mark)
            ]
            is_ratio = len(rivals) > 1 and says("{share}|{per}|ratio", text)
            text = text.replace(rivals[0], mark) if rivals else f"{mark} {text}"
            text = text if is_ratio else " ".join(word for word in text.split() if word not in rivals)
        text = without("#", text) if question.periods_in(second) else text
        rest = without("@", second)
        return whole_first, f"{text} {rest}"
    return whole_first, question.inheriting(second, first)


def _differ(question: Question, first: str, second: str) -> bool:
    periods = [question.periods_in(side) for side in (first, second)]
    operations = [cue("{aggregate}").findall(side) for side in (first, second)]
    in_time = len(periods[0]) == len(periods[1]) == 1 and periods[0] != periods[1]
    return (
        in_time
        or (all(operations) and operations[0] != operations[1])
        or question.conflict(_with_actual(question, first, second), second)
    )


def compared(question: Question, text: str) -> Sides | None:
    """The two sides of `A more than B`, `A against B`, `from B to A` and their like."""
    if says(r"times (?:as|{more}|{less}|the)|many times", text):
        return None
    if (
        found := cue(r"(.*(?:{above}|{below}|than|{against}) .*) as a {share} of (?:the |its )?(@|#)").fullmatch(text)
    ) and any(
        m.labels == other.labels
        for m in question.mentions_in(found[2]).values()
        for other in question.mentions_in(found[1]).values()
    ):
        text = f"in percent {found[1]}"  # The base is the side that it is compared with.
    if found := cue(r"{against} ((?:the )?(?:@|#)[^,]*) , (.*)").fullmatch(text):
        text = f"{found[2]} {'than' if says('{more}|{less}', found[2]) else 'vs'} {found[1]}"
    if (found := cue("(.*) than (.*)").fullmatch(text)) and (adjective := cue("{more}|{less}").search(found[1])):
        is_less, first = bool(cue("{less}").fullmatch(adjective[0])), found[1].replace(adjective[0], " ", 1)
        nests = says("{move}", first)
        return Sides(*_completed(question, first, found[2]), is_less, nests)
    asks = cue(
        "{move}|{differ}|how (?:much|far|many)|(?:by )?what "
        "(?:percent|amount)|(?:percent|amount) (?:over|under)|budget|plan"
    ).search(question.spelt(text).lower())
    patterns = [
        (r"(?P<before>.*?)between (?P<a>.*?) and (?P<b>.*)", "{move}|{differ}"),
        (r"(?P<before>.*?)between (?P<a>.* and .*?) and (?P<b>.*)", "{move}|{differ}"),
        (r"(?P<before>.*?)from (?P<b>.*?) to (?P<a>.*)", "{move}|{differ}"),
        (r"(?P<a>.*) (?P<word>{above}|{below}) (?P<b>(?:(?:the|its|their|our|that|those|of|#) )*(?:@|#).*)", ""),
        (r"(?P<a>.*) {against} (?P<b>.*)", ""),
        (r"(?P<a>.*) (?:from|to|on) (?P<b>(?:(?:the|its|their|our|#) )*@.*)", "{differ}|{up}|{down}"),
    ]
    for pattern, needs in patterns:
        found = cue(pattern).fullmatch(text)
        if not found or not says(needs or "@|#", text) or not _differ(question, found["a"], found["b"]):
            continue
        parts = found.groupdict()
        word, before = parts.get("word") or "", parts.get("before") or ""
        if word in ("over", "under", "top") and not (asks and not says("{share}|ratio", without("{relative}", text))):
            continue
        if (
            not question.conflict(_with_actual(question, found["a"], found["b"]), found["b"])
            and not word
            and not says("{aggregate}", found["b"])
        ):
            if says("{move}|{differ}", text):
                return None  # Two periods: a change.
            if says("ratio|{share}(?! (?:{more}|{less}))", without("{relative}", text)) and not says(
                "(?:vs|versus) ", text
            ):
                return None
        elif (
            not word
            and not needs
            and says("ratio|{share}", without("{relative}", text))
            and not says("{move}|{differ}", text)
        ):
            return None
        nests = (
            len(cue("{move}|{differ}").findall(text)) > 1
            and says("{differ}", text)
            and len(question.periods_in(text)) != 1
        )
        first, second = f"{without('{differ}', before) if nests else before} {found['a']}", found["b"]
        if says("{aggregate}", before):
            second = f"{cue('{aggregate}').findall(before)[0]} {second}"
        if "between" in pattern and not says("{differ}", text):  # A change between two runs from the first.
            return Sides(*_completed(question, first, second)[::-1])
        return Sides(*_completed(question, first, second), bool(cue("{below}").fullmatch(word)), nests)
    text = cue("left|remaining|unspent|remains?").sub("underspend", text) if _scenario(question, "plans") else text
    if found := cue(r"varian\w+|overspen\w+|underspen\w+|overr[au]n|shortfall").search(text):
        planned = [mark for mark, m in question.mentions_in(text).items() if has(m.labels[0], "plans")]
        rest = " ".join(word for word in text.replace(found[0], "difference").split() if word not in planned)
        rest = cue("as a {share} of").sub("in percent", rest)
        if len(question.periods_in(text)) < 2 and (plan := "".join(planned[:1]) or _scenario(question, "plans")):
            return Sides(
                *_completed(question, without("{against}", rest), plan), found[0].startswith(("under", "short"))
            )
    return None


def split_ratio(question: Question, text: str) -> tuple[str, str, str] | None:
    """`share` or `ratio`, and the stretches that are its numerator and its denominator."""
    if found := cue("(@) (?:utili[sz]ation|attainment|achievement)").search(text):
        text = f"{text.replace(found[0], '')} as a share of {found[1]}"
    patterns = [
        ("share", r"(?P<a>.*?)(?:expressed )?as an? {share} (?:of|to) (?P<b>.*)"),
        ("ratio", r"(?P<before>.*?)ratio (?:of|between) (?P<a>.*?) (?:to|and|over|{against}) (?!#$)(?P<b>.*(?:@|#).*)"),
        ("ratio", r"(?P<a>.*@) (?:to|/) (?P<b>@) (?:ratio|multiple)(?P<after>.*)"),
        ("ratio", r"(?P<a>.*(?:@|#).*?) {per} (?P<b>(?:(?:the|total|average|unit of|#) )*@.*)"),
        ("ratio", r"(?P<before>.*?)(?:many )?times (?:{more}|as \w+)(?P<a>.*) (?:than|as|{against}) (?P<b>.*)"),
        ("ratio", r"(?P<before>.*?)many times (?:its|their|the) (?P<b>.*?) (?:did|does|do|was|is) (?P<a>.*)"),
        ("ratio", r"(?P<a>.*@) over (?P<b>@.*)"),
        (
            "ratio",
            (
                r"(?P<before>.*?)many times (?P<a>.*?) (?:(?:{more}) than|as \w+ as|cover"
                r"(?:ed)?|that of|the size of|exceed) (?P<b>.*)"
            ),
        ),
        ("ratio", r"(?P<a>.*(?:@|#).*) (?:was|were|is|are) how many times (?P<b>.*(?:@|#).*)"),
        (
            "share",
            (
                r"(?P<before>.*?){share} of (?P<a>.*?@.*?) (?:out of|among|over|to|within|{against}|in(?= "
                r"(?:the )?(?:total|overall|all))) (?!#)(?P<b>.*)"
            ),
        ),
        ("share", r"(?P<before>.*?)(?:{share}|how much) of (?P<b>.*?) (?P<a>(?:{verb}|from)(?!\w).*(?:@|#).*)"),
        ("share", r"(?P<before>.*?)what {share} of (?P<b>.*@.*?) (?P<a>@(?: (?:in|for|during|#))*)"),
        ("share", r"(?P<a>.*(?:@|#).*?){share} (?:of|in) (?P<b>.*)"),
        ("share", r"(?P<before>.*?){share} of (?P<a>.*?@) (?:in|of) (?P<b>(?:(?:the|#) )*@.*)"),
        ("share", r"(?P<before>.*?)(?P<b>@ )?{share} (?P<a>.*)"),
        ("ratio", r"(?P<a>(?:(?!from).)*@) to (?P<b>@)(?P<after>(?: (?:in|for|at|#|@|the|end|of|year))*)"),
        ("share", r"(?P<a>.*) (?:share|proportion|fraction)"),
    ]
    is_share = says("{share}|how much of", text) and not says("by what percent", text)  # That asks for a change.
    may_be = {"share": is_share, "ratio": says("ratio|times|{per}|over|@ to @", text)}
    for kind, pattern in patterns:
        if not may_be[kind] or not (found := cue(pattern).fullmatch(text)):
            continue
        if says("(?:and|or)(?: the)?$", found.groupdict().get("b") or ""):  # It would cut a list in two.
            continue
        parts = {name: part or "" for name, part in found.groupdict().items()}
        part, whole, shared = parts["a"], parts.get("b", ""), f"{parts.get('before', '')} {parts.get('after', '')}"
        if (
            kind == "share"
            and "{verb}" not in pattern
            and "out of" in pattern
            and says("was|were|is|are|did|came|went", part)
        ):
            continue
        if (
            "{verb}" in pattern
            and not question.conflict(part, whole)
            and (tail := cue(r"(.*?@(?: @)*(?: \w+)??) ((?:in|for|at|among) (?:the )?@.*)").fullmatch(part))
        ):
            part, shared = tail[1], f"{shared} {tail[2]}"
        if cue("of").fullmatch(text.split()[-1]):
            continue
        if "(?!from)" in pattern and not question.conflict(part, whole):
            continue
        marks = " ".join(cue("@").findall(shared))
        return kind, f"{shared} {part}", f"{whole} {marks}"
    return None


def part_and_whole(question: Question, part: str, whole: str, is_share: bool = True) -> tuple[str, str]:
    """Each with what it leaves to the other. A whole that names nothing else is the total of the part's kind."""
    if says("{acting}", part) or not says("{total}", whole):  # Otherwise it is one budget's share of them all.
        part = _with_actual(question, part, whole)
    periods = [question.periods_in(side) for side in (part, whole)]
    if question.conflict(part, whole) or (all(periods) and periods[0] != periods[1] and question.span(part)):
        return question.inheriting(part, whole), question.inheriting(whole, part)
    own, as_said = question.mentions_in(whole), whole
    halves = {mention.dimension for mention in own.values()}  # The `women` of `Women part-time`.
    rest = {mark: mention for mark, mention in question.mentions_in(part).items() if mark not in own}
    parts = [mark for mark, m in rest.items() if m.dimension in halves or not _is_measure(question, m)]
    if (
        is_share and not parts and periods[0] and not periods[1] and not (own and rest)
    ):  # `Q4's share of the year`, `2023's of the total`.
        year = question.mark(Period.of_year(periods[0][0].year)) if says("year|annual", whole) else ""
        return question.inheriting(part, whole), f"{' '.join(question.mentions_in(part))} {whole} total {year}"
    for mark, mention in own.items():
        if any(m.dimension == mention.dimension for m in rest.values()):  # The whole is all the labels that have it.
            whole = whole.replace(mark, question.mark(replace(mention, fits=dict.fromkeys(mention.labels, EXACT))))
    kept = " ".join(word for word in part.split() if word not in parts)
    inherited = question.inheriting(whole, kept)
    return question.inheriting(part, without("{total}", as_said)), f"{inherited} total" if is_share else inherited


def _is_measure(question: Question, mention: Mention) -> bool:
    """Whether a label says what is measured, as `Revenue` beside `Profit` does, and is no part of a whole."""
    if mention.dimension < 0:
        return mention.dimension == -1
    dimensions = question.facts.dimensions
    dimension, others = (
        dimensions[mention.dimension],
        [m for m in question.mentions if m.dimension != mention.dimension],
    )
    if len(dimension.places) == 1 or has(mention.labels[0], "plans") or has(mention.labels[0], "actuals"):
        return True
    return bool(others) and not question.selector.has_whole(mention.dimension)


def named_dimensions(question: Question, text: str) -> list[int]:
    """The dimensions that a stretch calls by their heading, as in `any region`, and names no label of."""
    asked, fixed = set(stems(without("@|#", text))), {m.dimension for m in question.mentions_in(text).values()}
    units = set(stems(" ".join(question.facts.table.notes)))
    return [
        number
        for number, dimension in enumerate(question.facts.dimensions)
        if number not in fixed
        and len(dimension.places) > 1
        and asked & dimension.heading_stems - (units - set(stems(dimension.heading)))
    ][:1]


def earlier(question: Question, period: Period, available: list[Period]) -> Period:
    """The period that a change in this one is measured from."""
    if question.lag > 0:
        return period.in_year(period.year - 1) if question.lag == 12 and period.date else period.earlier(question.lag)
    before = [
        p for p in available if (p.end, p.date) < (period.end, period.date) and p.end < period.end + (not p.months)
    ]
    before = [p for p in before if p.months == period.months] or before
    if period.date and before:
        return before[-1]
    if before and all(p.month == period.month for p in before) and before[-1].end == period.end - 12:
        return before[-1] if period.months < 12 else period.earlier(12)  # As in a quarterly report.
    previous = period.earlier(period.months or 12)
    if not any(
        previous.holds(p) or p.end == previous.end or (previous.is_year and p.year == previous.year) for p in available
    ):
        question.selector.doubt(f"That needs the period before {str(period)!r}, which the table lacks.")
        return before[-1] if before else next((p for p in available if p.end > period.end), period)
    return previous


def ends(question: Question, text: str, available: list[Period], is_whole: bool) -> tuple[Period, Period]:
    """The period that a change runs to, and the one that it runs from."""
    periods = question.periods_in(text)
    if len(periods) > 2:
        question.selector.doubt(f"A change takes 2 periods, and the question names {listed(map(str, periods))}.")
    if len(periods) > 1:
        if len(periods) == 2 and says(r"from (?:\S+ ){0,3}# (?:\S+ )?to (?:\S+ ){0,3}#", text):
            return periods[1], periods[0]
        return max(periods), min(periods)
    if not available:
        raise QuestionError("A change needs two periods, and the table has no periods. Name two rows or columns.")
    if (
        periods
        and says(r"(?:from|{against}|over|on) (?:the )?#", text)
        and periods[0].end < available[-1].end
        and not question.lag
    ):
        question.selector.assume()
        return question.latest(periods[0].months), periods[0]
    if periods or question.lag:
        new = periods[0] if periods else question.latest()
        question.selector.certainties |= {} if question.lag and periods else {"assumed": 0.9}
        return new, earlier(question, new, available)
    if len({period.months for period in available}) > 1 or len(available) < 2 or (len(available) > 2 and not is_whole):
        question.selector.doubt(f"The question does not say which of {listed(map(str, available))} it means. Name two.")
    return available[-1], available[0 if is_whole or len(available) < 2 else -2]


def steps(
    question: Question, text: str, available: list[Period], grain: int | None, must_be_plain: bool
) -> list[Period]:
    """The periods that an aggregate runs over: those listed, or those of a range or of the whole table."""
    named, span = question.periods_in(text), question.span(text)
    wholes: list[Period | None] = [span] if span else list(named) or [None]
    inside = [p for p in available if any(not whole or whole.covers(p) for whole in wholes)]
    lengths = sorted({period.months for period in inside})
    if not lengths:
        return named
    if grain is None:
        own = named[0].months if len(named) > 1 else None
        if own in lengths or (own is not None and not span and lengths[0] == 0 and named[0].date):
            grain = own
        elif must_be_plain and ((own and lengths[0]) or (not named and len(lengths) > 1)):
            question.selector.doubt(
                f"{listed(map(str, inside))} overlap or are shorter than the periods named. "
                "Say `per year`, `per quarter` or `per month`."
            )
        grain = lengths[0] if grain is None else grain
    if grain < lengths[0]:
        return named if len(named) == 1 else _refuse_grain(grain)
    if grain not in lengths:
        starts = sorted({(period.end - 1) // grain for period in inside})
        found = [Period(grain * (start + 1), grain) for start in starts]
    else:
        found = [period for period in inside if period.months == grain]
    if (
        grain
        and named
        and not (len(found) == 1 == len(named))
        and len(found) * grain != sum(w.months or grain for w in wholes if w)
        and not any(p.date for p in named)
    ):
        question.selector.doubt(
            f"The question names {listed(map(str, filter(None, wholes)))}, and the "
            f"table has only {listed(map(str, found), 12)}."
        )
    return found


def _refuse_grain(months: int) -> list[Period]:
    raise QuestionError(f"The table's figures are not given by the {'month' if months == 1 else 'quarter'}.")
