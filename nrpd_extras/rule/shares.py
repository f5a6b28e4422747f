"""Splitting a question that asks for a share or a ratio into its halves. Texts are marked as `Question.text` is."""

from dataclasses import replace
from typing import Literal, NamedTuple

from nrpd_extras.rule.adding import has_whole
from nrpd_extras.rule.comparisons import differ_in_periods, with_actual
from nrpd_extras.rule.cues import cue, says, without
from nrpd_extras.rule.question import TERM, Question
from nrpd_utils.tables.names import EXACT, Mention
from nrpd_utils.tables.periods import Period
from nrpd_utils.tables.words import has

Kind = Literal["share", "ratio"]  # A share's denominator includes its numerator.


class Ratio(NamedTuple):
    """The texts of what is divided and of what it is divided by."""

    kind: Kind
    numerator: str
    denominator: str


class _Wording(NamedTuple):
    """A way to word the group `a` divided by the group `b`. The groups `before` and `after` hold for both."""

    kind: Kind
    pattern: str
    forbids_verb: bool = False  # With a verb in `a`, a later wording reads the question better.
    may_end_with_shared: bool = False  # Whether a last `in X` in `a` holds for both halves.
    needs_rivals: bool = False  # Whether `a` and `b` must name different labels of one dimension.


_WORDINGS = (
    _Wording("share", r"(?P<a>.*?)(?:expressed )?as an? {share} (?:of|to) (?P<b>.*)"),
    _Wording(
        "ratio",
        r"(?P<before>.*?)ratio (?:of|between) (?P<a>.*?) (?:to|and|over|{against}) (?!#$)(?P<b>.*(?:@|#).*)",
    ),
    _Wording("ratio", r"(?P<a>.*@) (?:to|/) (?P<b>@) (?:ratio|multiple)(?P<after>.*)"),
    _Wording("ratio", r"(?P<a>.*(?:@|#).*?) {per} (?P<b>(?:(?:the|total|average|unit of|#) )*@.*)"),
    _Wording("ratio", r"(?P<before>.*?)(?:many )?times (?:{more}|as \w+)(?P<a>.*) (?:than|as|{against}) (?P<b>.*)"),
    _Wording("ratio", r"(?P<before>.*?)many times (?:its|their|the) (?P<b>.*?) (?:did|does|do|was|is) (?P<a>.*)"),
    _Wording("ratio", r"(?P<a>.*@) over (?P<b>@.*)"),
    _Wording(
        "ratio",
        r"(?P<before>.*?)many times (?P<a>.*?) "
        r"(?:(?:{more}) than|as \w+ as|cover(?:ed)?|that of|the size of|exceed) (?P<b>.*)",
    ),
    _Wording("ratio", r"(?P<a>.*(?:@|#).*) (?:was|were|is|are) how many times (?P<b>.*(?:@|#).*)"),
    _Wording(
        "share",
        r"(?P<before>.*?){share} of (?P<a>.*?@.*?) "
        r"(?:out of|among|over|to|within|{against}|in(?= (?:the )?(?:total|overall|all))) (?!#)(?P<b>.*)",
        forbids_verb=True,
    ),
    _Wording(
        "share",
        r"(?P<before>.*?)(?:{share}|how much) of (?P<b>.*?) (?P<a>(?:{verb}|from)(?!\w).*(?:@|#).*)",
        may_end_with_shared=True,
    ),
    _Wording("share", r"(?P<before>.*?)what {share} of (?P<b>.*@.*?) (?P<a>@(?: (?:in|for|during|#))*)"),
    _Wording("share", r"(?P<a>.*(?:@|#).*?){share} (?:of|in) (?P<b>.*)"),
    _Wording("share", r"(?P<before>.*?){share} of (?P<a>.*?@) (?:in|of) (?P<b>(?:(?:the|#) )*@.*)"),
    _Wording("share", r"(?P<before>.*?)(?P<b>@ )?{share} (?P<a>.*)"),
    _Wording(
        "ratio",
        r"(?P<a>(?:(?!from).)*@) to (?P<b>@)(?P<after>(?: (?:in|for|at|#|@|the|end|of|year))*)",
        needs_rivals=True,
    ),
    _Wording("share", r"(?P<a>.*) (?:share|proportion|fraction)"),
)


def split_ratio(question: Question, text: str) -> Ratio | None:
    """Return the halves of the share or the ratio that a text asks for, or None if it asks for neither."""
    if found := cue("(@) (?:utili[sz]ation|attainment|achievement)").search(text):
        text = f"{text.replace(found[0], '')} as a share of {found[1]}"
    if text.split()[-1:] == ["of"]:
        return None
    may_be = {
        "share": says("{share}|how much of", text) and not says("by what percent", text),  # That asks for a change.
        "ratio": says("ratio|times|{per}|over|@ to @", text),
    }
    for wording in _WORDINGS:
        if may_be[wording.kind] and (ratio := _split_by(question, wording, text)):
            return ratio
    return None


def _split_by(question: Question, wording: _Wording, text: str) -> Ratio | None:
    """Return the halves that one wording finds in a text, or None if it does not apply."""
    found = cue(wording.pattern).fullmatch(text)
    if not found:
        return None
    groups = found.groupdict(default="")
    numerator = groups["a"]
    denominator = groups.get("b", "")
    shared = f"{groups.get('before', '')} {groups.get('after', '')}"
    if says("(?:and|or)(?: the)?$", denominator):  # It would cut a list in two.
        return None
    if wording.forbids_verb and says("was|were|is|are|did|came|went", numerator):
        return None
    if wording.needs_rivals and not question.conflict(numerator, denominator):
        return None
    if wording.may_end_with_shared and not question.conflict(numerator, denominator):
        split = cue(r"(.*?@(?: @)*(?: \w+)??) ((?:in|for|at|among) (?:the )?@.*)").fullmatch(numerator)
        if split:
            numerator, ending = split.groups()
            shared = f"{shared} {ending}"
    shared_marks = " ".join(cue("@").findall(shared))
    return Ratio(wording.kind, numerator=f"{shared} {numerator}", denominator=f"{denominator} {shared_marks}")


def part_and_whole(question: Question, part: str, whole: str, is_share: bool = True) -> tuple[str, str]:
    """Return the texts of a part and its whole, each with what it leaves to the other to say.

    A whole that names nothing else is the total of the part's kind.
    """
    if says("{acting}", part) or not says("{total}", whole):  # Otherwise it is one budget's share of them all.
        part = with_actual(question, part, whole)
    is_across_time = differ_in_periods(question, part, whole) and question.span(part)
    if is_across_time or question.conflict(part, whole):
        return question.inheriting(part, whole), question.inheriting(whole, part)
    if is_share and _is_share_of_time(question, part, whole):
        return question.inheriting(part, whole), _whole_over_time(question, part, whole)
    full_whole = _whole_over_labels(question, part, whole)
    full_part = question.inheriting(part, without("{total}", whole))
    return full_part, f"{full_whole} total" if is_share else full_whole


def _only_in_part(question: Question, part: str, whole: str) -> dict[str, Mention]:
    """Return the mentions that the part has and the whole lacks, by their marks."""
    of_whole = question.mentions_in(whole)
    return {mark: mention for mark, mention in question.mentions_in(part).items() if mark not in of_whole}


def _narrowing_marks(question: Question, part: str, whole: str) -> list[str]:
    """Return the marks that make the part smaller than the whole, as opposed to those that say what is measured."""
    # The whole may name half of the part's label, as `women` is half of `Women part-time`.
    named_by_whole = {mention.dimension for mention in question.mentions_in(whole).values()}
    return [
        mark
        for mark, mention in _only_in_part(question, part, whole).items()
        if mention.dimension in named_by_whole or not _is_measure(question, mention)
    ]


def _is_share_of_time(question: Question, part: str, whole: str) -> bool:
    """Return whether only its period sets the part apart, as in `Q4's share of the year`."""
    if not question.periods_in(part) or question.periods_in(whole):
        return False
    if question.mentions_in(whole) and _only_in_part(question, part, whole):
        return False
    return not _narrowing_marks(question, part, whole)


def _whole_over_time(question: Question, part: str, whole: str) -> str:
    """Return the text for the total of the part's labels over its year, or else over all the table's periods."""
    year = ""
    if says("year|annual", whole):
        year = question.mark(Period.of_year(question.periods_in(part)[0].year))
    return f"{' '.join(question.mentions_in(part))} {whole} total {year}"


def _whole_over_labels(question: Question, part: str, whole: str) -> str:
    """Return the whole's text with all that the part says, except for the labels that narrow the part."""
    narrowing = _narrowing_marks(question, part, whole)
    named_by_part = {mention.dimension for mention in _only_in_part(question, part, whole).values()}
    for mark, mention in question.mentions_in(whole).items():
        if mention.dimension in named_by_part:  # The whole is all the labels that have its words.
            every_label = replace(mention, fits=dict.fromkeys(mention.labels, EXACT))
            whole = whole.replace(mark, question.mark(every_label))
    shared = " ".join(word for word in part.split() if word not in narrowing)
    return question.inheriting(whole, shared)


def _is_measure(question: Question, mention: Mention) -> bool:
    """Return whether a label says what is measured, as `Revenue` beside `Profit` does, and is no part of a whole."""
    if mention.dimension < 0:
        return mention.dimension == TERM
    if len(question.facts.dimensions[mention.dimension].places) == 1:
        return True
    label = mention.labels[0]
    if has(label, "plans") or has(label, "actuals"):
        return True
    names_another_dimension = any(other.dimension != mention.dimension for other in question.mentions)
    return names_another_dimension and not has_whole(question.facts, mention.dimension)
