"""Reasons not to trust a reading's labels: the question names others, or does not single out those that are read."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from nrpd_extras.rule.cues import is_cue, says
from nrpd_extras.whole_page.text import keys, words
from nrpd_utils.core.example import Example
from nrpd_utils.tables.dimensions import Dimension
from nrpd_utils.tables.facts import Fact, Facts
from nrpd_utils.tables.roles import role_of
from nrpd_utils.tables.totals import counted_twice

_STATISTICS = frozenset(keys(words("mean median average")))  # `Median pay` does not name the row `Median hours`.
_BEFORE_A_NAME = frozenset("of in for from at to on among by".split())
_PLAIN_WORDS = r"{measure}|{count}|amount|number|end|terms|percent\w*|years?|fy|fiscal|\w+ly"


class _Choice:
    """The labels of one dimension that a reading picks and leaves, each with the keys of its words."""

    def __init__(self, dimension: Dimension, read: set[str]) -> None:
        self.keys_of = {label: _keys_in(label) for label in dimension.places if label}
        self.picked = sorted(self.keys_of.keys() & read)
        self.left = sorted(self.keys_of.keys() - read)
        self.shared = set.intersection(*self.keys_of.values()) if self.keys_of else set()
        self.picked_keys = set().union(*(self.keys_of[label] for label in self.picked))

    def named_but_left(self, said: set[str], one_word_is_enough: bool) -> Iterator[str]:
        """Yield the labels that are left although the words that set them apart are said."""
        for label in self.left:
            telling = self.keys_of[label] - self.shared - self.picked_keys
            is_named = bool(telling & said) and (one_word_is_enough or telling <= said)
            if is_named and not all(map(_is_plain, label.lower().split())):
                yield label

    def picked_but_unnamed(self, said: set[str]) -> Iterator[str]:
        """Yield the picked labels, other than totals, that the said words do not tell from those that are left."""
        for label in self.picked:
            if role_of(label) != "total" and not self._is_singled_out(label, said):
                yield label

    def _is_singled_out(self, label: str, said: set[str]) -> bool:
        own = self.keys_of[label]
        distinct = own - self.shared
        telling = (distinct - _STATISTICS) or distinct
        if not telling & said:
            return False
        has_rival = any(own & said <= self.keys_of[other] for other in self.left)
        return own <= said or not has_rival


def name_doubts(asked: Example, used: list[Fact], facts: Facts, is_aggregate: bool) -> Iterator[str]:
    """Yield each reason, as a clause, dimension by dimension."""
    described = _keys_in(asked.description)
    said = described | _keys_in(asked.question)
    for at, dimension in enumerate(facts.dimensions):
        choice = _Choice(dimension, read={fact.labels[at] for fact in used})
        if is_aggregate and counted_twice(facts, at, frozenset(choice.picked)):
            yield "it takes a total with its parts"
        is_as_described = bool(asked.description) and choice.picked_keys <= described
        if not dimension.is_section and not is_as_described:
            for label in choice.named_but_left(said, one_word_is_enough=bool(asked.description)):
                yield f"the question names {label!r}, which it does not read"
        section_is_spare = dimension.is_section and not any(map(facts.is_repeated, used))
        if not section_is_spare and not _takes_all(choice, is_aggregate):
            for label in choice.picked_but_unnamed(said):
                yield f"the question does not single out {label!r}"


def _takes_all(choice: _Choice, is_aggregate: bool) -> bool:
    """Return whether a reading takes a dimension's only label, or aggregates them all, so that none need be named."""
    return not choice.left and (len(choice.picked) == 1 or is_aggregate)


def _keys_in(text: str) -> set[str]:
    return {word.key for word in words(text) if word.key}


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
    return len(word) < 2 or is_cue(word) or says(_PLAIN_WORDS, word)
