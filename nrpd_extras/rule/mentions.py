"""Finding the words of a question that name the table's labels or a glossary's terms."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache, lru_cache

from nrpd_extras.rule.forms import vocabulary
from nrpd_extras.rule.phrase import Term, is_word_of
from nrpd_extras.rule.question import TERM
from nrpd_extras.rule.selection import are_rivals
from nrpd_extras.rule.times import periods_in_text
from nrpd_utils.tables.facts import Facts
from nrpd_utils.tables.names import BUT_FOR_FILLERS, EXACT, PARTIAL, Mention, Names, needed_stems
from nrpd_utils.tables.roles import role_of
from nrpd_utils.tables.units import MONEY, PHYSICAL
from nrpd_utils.tables.words import MINOR, Word, has, stem, stems, word_list, words

# So that `revenue` is the row `Total revenue` and not the heading above it, and a row wins over a term of its name.
SECTION_WEIGHT = 0.9
TERM_WEIGHT = 0.8
_OPERATION = "OPERATOR|MOVE|TOTAL|GRAIN|AGAINST|vs|annual|percent|percentage|%|proportion|points|over|under"
_MEASURES = frozenset("cost costs expense expenses value score yield volume quantity output unit units".split())


def is_operation(word: str) -> bool:
    """Return whether a word asks for an operation, or says how one is wanted."""
    return is_word_of(_OPERATION, word)


@cache
def _plain_stems() -> frozenset[str]:
    """Return the stems of the words of the forms that ask for no operation, such as `report` and `spend`."""
    return frozenset(stem(word) for word in vocabulary() | MINOR if not is_operation(word))


@lru_cache(maxsize=4)
def names_of(facts: Facts, terms: tuple[str, ...] = ()) -> Names:
    """Return the index of a table's labels. Terms are its last dimension."""
    weights = [SECTION_WEIGHT if dimension.is_section else 1 for dimension in facts.dimensions]
    return Names([*(dimension.places for dimension in facts.dimensions), terms], [*weights, TERM_WEIGHT])


class MentionFinder:
    """Finds the mentions in one question. With `is_literal`, a label such as `Change` can be one."""

    def __init__(self, text: str, facts: Facts, is_literal: bool) -> None:
        self.text = text
        self.facts = facts
        self.is_literal = is_literal
        self.in_periods = {at for found in periods_in_text(text.lower()) for at in range(found.start, found.stop)}
        self.redundant_stems: set[str] = set()  # Those of mentions that name nothing new, and change nothing.

    def blank_out(self, name_stems: Sequence[str]) -> None:
        """Put spaces in place of the words that a description's names account for, once for each stem given."""
        remaining = list(name_stems)
        for word in words(self.text):
            if word.stem in remaining and word.start not in self.in_periods and not is_operation(word.text):
                remaining.remove(word.stem)
                spaces = " " * (word.stop - word.start)
                self.text = self.text[: word.start] + spaces + self.text[word.stop :]

    def find(self, terms: Collection[str], own_terms: Collection[str], among: Collection[int] | None) -> list[Mention]:
        """Return the mentions that tell labels apart, in order. `among` are the dimensions to look in."""
        found = names_of(self.facts, tuple(terms)).find(self.text, self._is_known, self._accepts, among)
        kept: list[Mention] = []
        for ambiguous in found:
            mention = self._with_plus_sign(_in_one_dimension(ambiguous, found))
            if term := self._as_term(mention, own_terms):
                kept.append(term)
            elif kept and self._only_classifies(kept[-1], mention):
                self.redundant_stems |= mention.said
            elif not self._is_heading(mention) and not self._is_tables_measure(mention, found):
                kept.append(mention)
        return kept

    def _is_known(self, word: Word) -> bool:
        """Return whether a word means something without the table, so that a label must fit well to take it."""
        if self._may_be_label(word):
            return False
        is_unit = word.text in PHYSICAL or MONEY.fullmatch(word.text) is not None
        is_time = word.start in self.in_periods or is_word_of("TIME_WORD", word.text)
        return word.stem in _plain_stems() or is_time or is_unit or is_operation(word.text)

    def _may_be_label(self, word: Word) -> bool:
        """Return whether a word that has a meaning of its own is used here as a label would be."""
        if word.text in ("ytd", "ttm", "ltm"):
            return True
        if word.text in MINOR and not word.is_minor:
            return True
        if word.text == "current" and not re.match(r" (?:year|quarter|month|period|fiscal)", self.text[word.stop :]):
            return True  # As in `current and non-current`.
        before = self.text[: word.start].lower()
        # An operand, as in `price minus cost`.
        return word.text in _MEASURES and bool(re.search(r"\b(?:minus|less|plus|per|times|by|ratio of) $", before))

    def _is_of_terms(self, mention: Mention) -> bool:
        return mention.dimension == len(self.facts.dimensions)

    def _accepts(self, mention: Mention, its_words: Sequence[Word]) -> bool:
        """Return whether words that fit a label are meant to name it."""
        if self._is_of_terms(mention):
            return any(stems(term) == stems(mention.text) for term in mention.labels)
        main_words = [word for word in its_words if not word.is_minor]
        if self._name_nothing(main_words) and not self._is_column_of_amounts(mention):
            return False
        if mention.fit <= PARTIAL:
            verdict = self._verdict_on_part(mention, main_words)
            if verdict is not None:
                return verdict
        if mention.is_loose and _is_one_plain_word(main_words):
            return False
        return self.is_literal or not _name_an_operation(main_words)

    def _name_nothing(self, main_words: list[Word]) -> bool:
        """Return whether words are all fillers such as `total`, or all part of a period."""
        fillers = word_list("totals") | (word_list("fillers") - {"balanc"})
        if all(word.stem in fillers for word in main_words):
            return True
        return bool(self.facts.periods) and all(word.start in self.in_periods for word in main_words)

    def _is_column_of_amounts(self, mention: Mention) -> bool:
        """Return whether a mention is the whole header of a column such as `Amount` or `Value`."""
        is_column = mention.dimension == len(self.facts.dimensions) - 1
        return is_column and mention.fit >= EXACT and mention.said <= {"amount", "valu", "count"}

    def _verdict_on_part(self, mention: Mention, main_words: list[Word]) -> bool | None:
        """Return whether numbers, units or cues that fit part of a label name it, or None for any other words."""
        texts = [word.text for word in main_words]
        labels = mention.labels[:50]
        if all(map(_is_numeral, texts)):
            return _are_all_numbers_of_a_label(main_words, labels)
        if all(role_of(label) == "derived" for label in labels):
            return self.is_literal and any(map(is_operation, texts))
        if all(text in PHYSICAL or text in ("net", "gross") for text in texts):
            return self.text[mention.stop :].startswith((" and net", " and gross", " to net", " to gross"))
        if is_word_of("MORE|LESS|percent|%|share|than", texts[0]):
            return any(map(_is_numeral, texts))
        return None

    def _with_plus_sign(self, mention: Mention) -> Mention:
        """Return a mention that takes in the sign of a band such as `55+`."""
        if self.text[mention.stop :].startswith("+") and mention.labels[0].endswith("+"):
            return replace(mention, stop=mention.stop + 1)
        return mention

    def _as_term(self, mention: Mention, own_terms: Collection[str]) -> Mention | None:
        """Return a mention as one of a term, if its words are one. A user's own term wins even over a label."""
        built_in = mention.labels if self._is_of_terms(mention) else []
        term = next((term for term in (*own_terms, *built_in) if stems(term) == stems(mention.text)), None)
        if not term:
            return None
        stop = mention.stop
        if self.text[stop:].lower().startswith(" ratio"):
            stop += len(" ratio")
        return Term(TERM, {term: EXACT}, mention.text, mention.said, start=mention.start, stop=stop)

    def _only_classifies(self, before: Mention, mention: Mention) -> bool:
        """Return whether a mention only says what kind of thing the mention right before it is."""
        if self.text[before.stop : mention.start] != " ":
            return False
        return _is_kind_of(before, mention) or self._is_section_of(before, mention)

    def _is_section_of(self, before: Mention, mention: Mention) -> bool:
        """Return whether a mention names the section of the one before it.

        In `freight revenue`, with `Freight` under the heading `Revenue`, the last word is not `Total revenue`.
        """
        if before.dimension != mention.dimension or role_of(mention.labels[0]) != "total":
            return False
        dimensions = self.facts.dimensions
        places = [place for label in before.labels[:50] for place in dimensions[before.dimension].places[label][:50]]
        for sections in dimensions:
            headings = (sections.label_at.get(place, "") for place in places)
            if sections.is_section and all(mention.said <= set(stems(heading)) for heading in headings):
                return True
        return False

    def _is_tables_measure(self, mention: Mention, found: list[Mention]) -> bool:
        """Return whether a mention only says what the whole table measures.

        In `revenue from Japan`, under the title `Revenue by area`, `revenue` is not the row `Total revenue`.
        """
        if "total" in mention.said or role_of(mention.labels[0]) != "total":
            return False
        has_rival = any(other.dimension == mention.dimension and other.labels != mention.labels for other in found)
        return has_rival and mention.said <= set(stems(" ".join(self.facts.title)))

    def _is_heading(self, mention: Mention) -> bool:
        """Return whether a mention only names a dimension, as the `run` of `Run 1` and `Run 2` does."""
        dimension = self.facts.dimensions[mention.dimension]
        is_vague = mention.fit <= PARTIAL or role_of(mention.labels[0]) == "total"
        if is_vague and mention.said <= set(stems(dimension.heading)):
            return True
        if mention.fit <= PARTIAL and self._is_in_any_heading(mention):
            return True
        if len(mention.fits) < 2 or mention.fit >= BUT_FOR_FILLERS:
            return False
        unfitted = (label for label in dimension.places if label and label not in mention.fits)
        return all(role_of(label) != "part" for label in unfitted)

    def _is_in_any_heading(self, mention: Mention) -> bool:
        return any(mention.said <= set(stems(dimension.heading)) for dimension in self.facts.dimensions)


def _in_one_dimension(mention: Mention, found: list[Mention]) -> Mention:
    """Return a mention that fits several dimensions in the first of them that no other mention needs."""
    taken = {other.dimension for other in found if other is not mention and not other.rivals}
    free = [option for option in (mention, *mention.rivals) if option.dimension not in taken]
    return replace(free[0], start=mention.start, stop=mention.stop) if free else mention


def _is_kind_of(before: Mention, mention: Mention) -> bool:
    """Return whether a mention is like the last word of `road bikes`, which does not name the row `E-bikes`."""
    if before.fit <= PARTIAL or mention.fit > PARTIAL:
        return False
    is_measure = any(has(mention.text, name) for name in ("incomes", "costs", "rates"))
    return not is_measure and are_rivals(before, mention)


def _is_numeral(text: str) -> bool:
    return text[0].isdigit()


def _are_all_numbers_of_a_label(numerals: list[Word], labels: list[str]) -> bool:
    said = {word.stem for word in numerals}
    return any(set(filter(_is_numeral, needed_stems(label))) == said for label in labels)


def _is_one_plain_word(main_words: list[Word]) -> bool:
    if len(main_words) != 1:
        return False
    (word,) = main_words
    return word.stem in _plain_stems() and word.text not in MINOR


def _name_an_operation(main_words: list[Word]) -> bool:
    texts = [word.text for word in main_words]
    return any(is_word_of("MOVE", text) for text in texts) or all(map(is_operation, texts))
