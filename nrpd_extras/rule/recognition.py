"""Recognising in a question the table's labels, a glossary's terms, periods, values and the unit of the answer."""

import re
from collections.abc import Collection, Sequence

from nrpd_extras.rule.cues import LISTS, cue, says, without
from nrpd_extras.rule.implied_times import with_implied_periods
from nrpd_extras.rule.mentions import MentionFinder
from nrpd_extras.rule.question import Question
from nrpd_extras.rule.selection import Selector, exactly
from nrpd_extras.rule.times import with_named_periods
from nrpd_extras.rule.values import with_values
from nrpd_utils.tables.facts import Facts
from nrpd_utils.tables.names import Mention
from nrpd_utils.tables.periods import count_of
from nrpd_utils.tables.roles import role_of
from nrpd_utils.tables.units import BASIS_POINTS, MONEY, PHYSICAL, Unit, unit_in
from nrpd_utils.tables.words import has, normal, stem, stems, word_list, words

_PHYSICAL = "|".join(map(re.escape, sorted(PHYSICAL, key=len, reverse=True)))
_MONEY = re.sub(r"\?P<\w+>", "?:", MONEY.pattern)
_WANTED_UNIT = re.compile(
    rf"(?:\b(?:in|into|to|as|how many) |\( ?)((?:(?:{_MONEY})(?: of)? ?)+(?:{_PHYSICAL})?"
    rf"|(?:{_PHYSICAL})(?:/(?:{_PHYSICAL}))?|basis points|bps)(?![\w/])(?! terms)"
)
_MARK_CHARACTERS = "[\U000f0000-\U0010ffff]"


def recognise(
    asked: str,
    selector: Selector,
    terms: Collection[str] = (),
    own_terms: Collection[str] = (),
    is_literal: bool = False,
    spent: Sequence[str] = (),
    among: Collection[int] | None = None,
) -> Question:
    """Return the question with a mark for each label, term, period and value, and tell the selector what it wants.

    With `is_literal`, a word such as `change` may name a label. `spent` are the stems of a description's names, which
    are not looked for again, and `among` are the dimensions that the description leaves open.
    """
    facts = selector.facts
    question = Question(asked, selector)
    text = facts.in_own_periods(re.sub(_MARK_CHARACTERS, " ", normal(asked)))
    selector.said |= {word.stem for word in words(text)}

    finder = MentionFinder(text, facts, is_literal)
    finder.blank_out(spent)
    text = _with_marks(question, finder.text, finder.find(terms, own_terms, among))
    question.context = _context_stems(facts) | finder.redundant_stems

    text = with_named_periods(question, _lower_case(text))
    question.unit, text = _wanted_unit(text)
    text = without("{entity}", _tidy(text))
    text = with_values(question, text)
    text = with_implied_periods(question, text)
    text = _without_key_column(question, text)
    text = _with_counted_labels(question, text)
    text = _with_runs_of_labels(question, text)
    text = _without_verb(question, text)
    question.text = _without_subject(question, text)

    selector.hints = _hints(question)
    selector.wants_count = says("how many|number of", without("how many (?:times|percent)", question.text))
    selector.wants_closing = says("end|ending|close|closing|as of|as at", question.text)
    return question


def _with_marks(question: Question, text: str, mentions: list[Mention]) -> str:
    """Return the text with a mark in place of each mention's words."""
    marked = [(mention, question.mark(mention)) for mention in mentions]
    for mention, mark in reversed(marked):
        text = f"{text[: mention.start]} {mark} {text[mention.stop :]}"
    return text


def _context_stems(facts: Facts) -> frozenset[str]:
    """Return the stems of the table's title and headings, which are true of every fact."""
    has_forecast = any(re.search(r"\d\d[EF]\b", header) for header in facts.table.rows[0])
    title = " ".join([*facts.title, "forecast expected estimated projected" if has_forecast else ""])
    return frozenset(stems(title)).union(*(dimension.heading_stems for dimension in facts.dimensions))


def _lower_case(text: str) -> str:
    """Return the text in lower case. `US` and `IT` stay in capitals, so that they do not pass for plain words."""
    if text.isupper():
        return text.lower()
    return re.sub(r"\b(US|IT)\b(?! ?\$| dollar)|\w", lambda found: found[1] or found[0].lower(), text)


def _hints(question: Question) -> frozenset[str]:
    """Return the stems of the words that are left over, which may still choose among labels."""
    left_over = {word.stem for word in words(without("@|#|{operation}", question.text)) if not word.is_minor}
    # Beside a column `Bill month`, the word `bill` does not hint at `Days billed`.
    in_headings = {word for dimension in question.facts.dimensions[:-1] for word in stems(dimension.heading)}
    return frozenset(left_over - in_headings - word_list("fillers") - {"cost", "expens"})


def _wanted_unit(text: str) -> tuple[Unit | None, str]:
    """Return the unit that the answer is wanted in, and the text without it."""
    found = _WANTED_UNIT.search(text)
    if not found:
        return None, text
    name = found[1].strip()
    unit = BASIS_POINTS if name.startswith(("basis", "bps")) else unit_in(f"({name})")
    before = text[: found.start()]
    after = text[found.end() :]
    if "many" in found[0]:
        # `How many hours of downtime` is `how much downtime`, since `how much of` asks for a share.
        return unit, f"{before} how much {after.removeprefix(' of ')}"
    return unit, f"{before} {after}"


def _tidy(text: str) -> str:
    """Return the words and signs with one space between them, and one spelling for each sign."""
    for pattern, replacement in LISTS["spellings"]:
        text = " ".join(re.sub(pattern, replacement, text).split())
    return text


def _without_key_column(question: Question, text: str) -> str:
    """Return the text without the name in `across all temperatures`, if that column of figures names the rows too."""
    facts = question.facts
    if 0 not in facts.columns:
        return text
    header = facts.table.rows[0][0]
    marks = [mark for mark, mention in question.mentions_in(text).items() if mention.labels == [header]]
    if not marks:
        return text
    return cue(f"(all|across|any|each) (?:{'|'.join(marks)})").sub(r"\1", text)


def _with_counted_labels(question: Question, text: str) -> str:
    """Return the text with `four regions` written as `all regions`, if the table has four."""
    for found in cue(r"({count}) (\w+)").finditer(text):
        count, noun = found.groups()
        for dimension in question.facts.dimensions:
            if stem(noun) not in dimension.heading_stems:
                continue
            parts = [label for label in dimension.places if label and role_of(label) == "part"]
            if len(parts) == count_of(count):
                text = text.replace(found[0], f"all {noun}")
    return text


def _with_runs_of_labels(question: Question, text: str) -> str:
    """Return the text with a mark for each of `runs 1 to 3`, if it asks for an aggregate over them."""
    if not says("{aggregate}|{total}|through", text) or says("{move}|{differ}|ratio|{share}", text):
        return text
    for found in cue(r"(?:from )?(@) (?:to|through|-) (@)|between (@) and (@)").finditer(text):
        first, last = (question.mention(mark) for mark in found.groups() if mark)
        labels = _labels_between(question.facts, first, last)
        if len(labels) > 1 and len(labels) < 100:
            marks = [question.mark(exactly(first.dimension, label)) for label in labels]
            text = text.replace(found[0], f"{' and '.join(marks)} together")
    return text


def _labels_between(facts: Facts, first: Mention, last: Mention) -> list[str]:
    """Return the labels from one mention's to another's, or none unless each names one label of the same dimension."""
    if first.dimension != last.dimension or first.dimension < 0:
        return []
    if len(first.labels) != 1 or len(last.labels) != 1:
        return []
    labels = list(facts.dimensions[first.dimension].places)
    return labels[labels.index(first.labels[0]) : labels.index(last.labels[0]) + 1]


def _without_verb(question: Question, text: str) -> str:
    """Return the text without an unknown verb, which can be anything once the figure is named: `loaves were baked`."""
    patterns = LISTS["verb_places"]
    if not says("{more}|{less}|{above}|{below}|{share}|{move}|times", text):
        patterns = patterns[:-1]  # The last is too loose for a question that compares nothing.
    for pattern in patterns:
        found = cue(pattern).search(text)
        if found and _is_idle_verb(question, found):
            question.selector.verb = found["verb"]
            before = text[: found.start("verb")]
            after = text[found.end("verb") :]
            return f"{before}{after.lstrip()}".strip()
    return text


def _is_idle_verb(question: Question, found: re.Match[str]) -> bool:
    """Return whether the word in a verb's place is a verb that neither the table nor any cue gives a meaning."""
    word = found["verb"]
    after = found.string[found.end("verb") :]
    # In `how much rent deposit did we pay`, the word is a noun, since the verb is still to come.
    is_noun = found[0].startswith("how") and not word.endswith("ed") and says("did|were|was", after)
    has_meaning = says("{operation}|{conditions}|{qualifiers}|than|per|add", word)
    return bool(question.unknown(word)) and not is_noun and not has_meaning


def _without_subject(question: Question, text: str) -> str:
    """Return the text without its one unknown noun, if that may be what the table measures.

    A table of faculties by year may not say that it counts students.
    """
    unknown = {word for word in question.unknown(text) if not says("{operation}|than|per", word)}
    if len(unknown) != 1 or not says("@", text):
        return text
    word = unknown.pop()
    if not _may_be_subject(question, text, word):
        return text
    selector = question.selector
    if selector.may_be_term and selector.may_be_term(word):
        return text
    selector.assume(f"The table does not say what it measures, which was taken to be {word!r}.")
    return without(word, text)


def _may_be_subject(question: Question, text: str, word: str) -> bool:
    """Return whether a word stands where the thing counted would, and is not the name of some other figure."""
    if not word.isalpha() or word not in question.asked:
        return False
    if not says(rf"(?:@|how many|how much|number of|total|{{aggregate}}) {word}(?! @)", text):
        return False
    if any(has(word, name) for name in ("costs", "incomes", "results", "rates", "turns")):
        return False
    return not says("{conditions}|{qualifiers}|{statistics}", word) and not question.facts.names_its_measure
