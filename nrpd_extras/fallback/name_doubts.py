"""Reasons not to trust a reading's labels: the question names others, or does not single out those that are read."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from nrpd_extras.rule.forms import vocabulary
from nrpd_extras.rule.mentions import is_operation, names_of
from nrpd_extras.rule.phrase import is_word_of
from nrpd_extras.rule.question import Question
from nrpd_extras.whole_page.text import keys, words
from nrpd_utils.core.example import Example
from nrpd_utils.tables.facts import Fact
from nrpd_utils.tables.names import Mention
from nrpd_utils.tables.roles import role_of
from nrpd_utils.tables.totals import counted_twice
from nrpd_utils.tables.words import normal

_BEFORE_A_NAME = frozenset("of in for from at to on among by".split())


def name_doubts(asked: Example, question: Question, used: list[Fact]) -> Iterator[str]:
    """Yield each reason, as a clause, dimension by dimension."""
    facts = question.facts
    described = names_of(facts).find(normal(asked.description), eager=True)
    for number, dimension in enumerate(facts.dimensions):
        read = {fact.labels[number] for fact in used} - {""}
        in_description = _names_in(described, number)
        in_question = _names_in(question.phrase.mentions, number)
        if not asked.description and counted_twice(facts, number, frozenset(read)):
            yield "it takes a total with its parts"
        if used and not in_description and not dimension.is_section:
            yield from _unread(in_question, read)
        is_spare = dimension.is_section and not any(map(facts.is_repeated, used))
        if len(dimension.places) > 1 and not is_spare:
            yield from _unnamed(read, in_description + in_question)


def _names_in(mentions: list[Mention], dimension: int) -> list[list[str]]:
    """Return the labels that each mention of a dimension fits."""
    return [mention.labels for mention in mentions if mention.dimension == dimension]


def _unread(names: list[list[str]], read: set[str]) -> Iterator[str]:
    for labels in names:
        if read.isdisjoint(labels):
            yield f"the question names {labels[0]!r}, which it does not read"


def _unnamed(read: set[str], names: list[list[str]]) -> Iterator[str]:
    for label in sorted(read):
        if role_of(label) != "total" and [label] not in names:
            yield f"the question does not single out {label!r}"


def unknown_qualifiers(asked: Example, labels_read: Sequence[str]) -> Iterator[str]:
    """Yield a clause for each unknown word where a label would stand: `deferred revenue`, `sales in the East`."""
    cells = [cell for row in asked.table.rows for cell in row]
    known = keys(words(" ".join([*asked.table.notes, *asked.prose, *cells])))
    read = keys(words(" ".join(labels_read)))
    qualifiers = []
    for before, word in pairwise(words(asked.question)):
        if word.key in read:
            qualifiers.append(before)
        if before.text in _BEFORE_A_NAME:
            qualifiers.append(word)
    for word in qualifiers:
        if word.key.isalpha() and word.key not in known and not _is_plain(word.text):
            yield f"the table has nothing like {word.text!r}"


def _is_plain(word: str) -> bool:
    """Return whether a word belongs to the language of questions, and so names nothing in a table."""
    is_known = word in vocabulary() or is_operation(word) or is_word_of("TIME_WORD|fy|terms", word)
    return is_known or len(word) < 2 or word.endswith("ly")
