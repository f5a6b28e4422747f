"""Turning a question into typed tokens: labels of the table, terms, periods, conditions, a unit, and words."""

import re
from collections.abc import Collection, Sequence

from nrpd_extras.rule.implied_times import with_implied_periods
from nrpd_extras.rule.mentions import MentionFinder
from nrpd_extras.rule.phrase import Match, Phrase, Token, split_words
from nrpd_extras.rule.question import Question
from nrpd_extras.rule.selection import Selector, exactly
from nrpd_extras.rule.times import named_periods
from nrpd_extras.rule.values import with_conditions
from nrpd_utils.tables.facts import Facts
from nrpd_utils.tables.periods import count_of
from nrpd_utils.tables.roles import role_of
from nrpd_utils.tables.units import BASIS_POINTS, MONEY, PHYSICAL, unit_in
from nrpd_utils.tables.words import normal, stem, stems, word_list, words

_PHYSICAL = "|".join(map(re.escape, sorted(PHYSICAL, key=len, reverse=True)))
_MONEY = re.sub(r"\?P<\w+>", "?:", MONEY.pattern)
_WANTED_UNIT = re.compile(
    rf"(?:\b(?:in|into|to|as|how many) |\( ?)((?:(?:{_MONEY})(?: of)? ?)+(?:{_PHYSICAL})?"
    rf"|(?:{_PHYSICAL})(?:/(?:{_PHYSICAL}))?|basis points|bps)(?![\w/])(?! terms)"
)
_MOST_IN_RUN = 100


def scan(
    asked: str,
    selector: Selector,
    terms: Collection[str] = (),
    own_terms: Collection[str] = (),
    is_literal: bool = False,
    spent: Sequence[str] = (),
    among: Collection[int] | None = None,
) -> Question:
    """Return a question as tokens, and tell the selector what kind of figure it wants.

    With `is_literal`, a word such as `change` may name a label. `spent` are the stems of a description's names, which
    are not looked for again, and `among` are the dimensions that the description leaves open.
    """
    facts = selector.facts
    question = Question(asked, selector)
    text = facts.in_own_periods(normal(asked))
    selector.said |= {word.stem for word in words(text)}

    finder = MentionFinder(text, facts, is_literal)
    finder.blank_out(spent)
    mentions = finder.find(terms, own_terms, among)
    question.context = _context_stems(facts) | finder.redundant_stems

    phrase = _tokens(question, finder.text, [(each, each.start, each.stop) for each in mentions])
    phrase = with_conditions(question, phrase)
    phrase = with_implied_periods(question, phrase).respelt()
    phrase = phrase.replaced("all|across|any|each LABEL", lambda found: _without_key_column(facts, found))
    phrase = phrase.replaced("over the? LABEL", _without_over)
    phrase = phrase.replaced("count=COUNT noun=WORD", lambda found: _all_labels(facts, found))
    question.phrase = _with_runs_of_labels(facts, phrase)

    selector.hints = _hints(question)
    selector.wants_closing |= phrase.has("CLOSING", "as of|at")
    selector.wants_count = phrase.without("how many times|percent|points").has("how many", "number of")
    return question


def _tokens(question: Question, text: str, found: list[tuple[Token, int, int]]) -> Phrase:
    """Return a text's tokens, given those that have been `found` in it, each with where it starts and stops."""
    text = _lower_case(text)
    for _, start, stop in found:
        text = text[:start] + "|" * (stop - start) + text[stop:]  # No period or unit runs across a label.
    tokens: list[Token] = []
    last_stop = 0
    for token, start, stop in sorted([*found, *named_periods(question, text)], key=lambda each: each[1]):
        tokens += [*_words_besides_unit(question, text[last_stop:start]), token]
        last_stop = stop
    return Phrase.of(*tokens, *_words_besides_unit(question, text[last_stop:]))


def _words_besides_unit(question: Question, text: str) -> list[str]:
    """Return a text's words. If they say which unit the answer is wanted in, the question gets that instead."""
    found = _WANTED_UNIT.search(text)
    if not found or question.unit:
        return split_words(text)
    name = found[1].strip()
    question.unit = BASIS_POINTS if name.startswith(("basis", "bps")) else unit_in(f"({name})")
    before = text[: found.start()]
    after = text[found.end() :]
    if "many" in found[0]:
        # `How many hours of downtime` is `how much downtime`, since `how much of` asks for a share.
        return split_words(f"{before} how much {after.removeprefix(' of ')}")
    return split_words(f"{before} {after}")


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
    """Return the stems of the words that ask for no operation, which may still choose among labels."""
    left_over = " ".join(question.phrase.without("OPERATOR|MOVE|TOTAL|GRAIN|percent|points|vs|over|under").words)
    # Beside a column `Bill month`, the word `bill` does not hint at `Days billed`.
    in_headings = {word for dimension in question.facts.dimensions[:-1] for word in stems(dimension.heading)}
    own = {word.stem for word in words(left_over) if not word.is_minor}
    return frozenset(own - in_headings - word_list("fillers") - {"cost", "expens"})


def _without_key_column(facts: Facts, found: Match) -> Token | None:
    """Return `all` for `all temperatures`, if that column of figures names the rows too."""
    names_the_rows = 0 in facts.columns and found.phrase.mentions[0].labels == [facts.table.rows[0][0]]
    return found.phrase.tokens[0] if names_the_rows else None


def _without_over(found: Match) -> Token | None:
    """Return a label that stands for a stretch of time, such as `TTM`, without the `over` before it."""
    (mention,) = found.phrase.mentions
    return mention if Phrase.of_text(mention.text).has("TRAILING|TO_DATE") else None


def _all_labels(facts: Facts, found: Match) -> Phrase | None:
    """Return `all regions` for `four regions`, if the table has four."""
    count = found.word("count")
    noun = found.word("noun")
    for dimension in facts.dimensions:
        if count.isalnum() and stem(noun) in dimension.heading_stems:
            parts = [label for label in dimension.places if label and role_of(label) == "part"]
            if len(parts) == count_of(count):
                return Phrase.of("all", noun)
    return None


def _with_runs_of_labels(facts: Facts, phrase: Phrase) -> Phrase:
    """Return the phrase with each label of `runs 1 to 3`, if it asks for an aggregate over them."""
    if not phrase.has("AGGREGATE|TOTAL|through") or phrase.has("MOVE|ratio|share|percent"):
        return phrase
    for pattern in ("from? LABEL to|through LABEL", "between LABEL and LABEL"):
        phrase = phrase.replaced(pattern, lambda found: _run_of_labels(facts, found))
    return phrase


def _run_of_labels(facts: Facts, found: Match) -> Phrase | None:
    """Return the list of the labels from one mention's to another's, if each names one label of the same dimension."""
    first, last = found.phrase.mentions
    if first.dimension != last.dimension or first.dimension < 0 or len(first.labels + last.labels) != 2:
        return None
    every = list(facts.dimensions[first.dimension].places)
    labels = every[every.index(first.labels[0]) : every.index(last.labels[0]) + 1]
    if len(labels) < 2 or len(labels) >= _MOST_IN_RUN:
        return None
    return Phrase.of(*(Phrase.of("and", exactly(first.dimension, label)) for label in labels), "together")
