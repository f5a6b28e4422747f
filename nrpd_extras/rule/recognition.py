"""Recognising in a question the table's labels, a glossary's terms, periods, values and the unit of the answer."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import lru_cache

from nrpd_extras.rule.cues import LISTS, cue, is_cue, says, without
from nrpd_extras.rule.question import PLAIN, TERM, Question
from nrpd_extras.rule.selection import Selector, are_rivals, exactly
from nrpd_extras.rule.times import with_implied_periods, with_named_periods
from nrpd_extras.rule.values import with_values
from nrpd_utils.tables.facts import Facts, role_of
from nrpd_utils.tables.names import BUT_FOR_FILLERS, EXACT, PARTIAL, Mention, Names, needed_stems
from nrpd_utils.tables.periods import count_of, periods_in
from nrpd_utils.tables.units import BASIS_POINTS, MONEY, PHYSICAL, Unit, unit_in
from nrpd_utils.tables.words import MINOR, Word, has, normal, stem, stems, word_list, words

# So that `revenue` is the row `Total revenue` and not the heading above it, and a row wins over a term of its name.
SECTION_WEIGHT, TERM_WEIGHT = 0.9, 0.8
_PHYSICAL = "|".join(map(re.escape, sorted(PHYSICAL, key=len, reverse=True)))
_MONEY = re.sub(r"\?P<\w+>", "?:", MONEY.pattern)
_WANTED_UNIT = re.compile(
    rf"(?:\b(?:in|into|to|as|how many) |\( ?)((?:(?:{_MONEY})(?: of)? ?)+(?:{_PHYSICAL})?"
    rf"|(?:{_PHYSICAL})(?:/(?:{_PHYSICAL}))?|basis points|bps)(?![\w/])(?! terms)"
)


@lru_cache(maxsize=4)
def names_of(facts: Facts, terms: tuple[str, ...] = ()) -> Names:
    """The index of a table's labels. Terms are its last dimension."""
    weights = [SECTION_WEIGHT if dimension.is_section else 1 for dimension in facts.dimensions]
    return Names([*(dimension.places for dimension in facts.dimensions), terms], [*weights, TERM_WEIGHT])


class _Labels:
    """Finds the mentions in one question. With `is_literal`, a label such as `Change` can be one."""

    def __init__(self, text: str, facts: Facts, is_literal: bool) -> None:
        self.text, self.facts, self.is_literal = text, facts, is_literal
        self.timed = {k for _, start, stop in periods_in(text.lower()) for k in range(start, stop)}
        self.spare: set[str] = set()  # Stems that name nothing, and change nothing.

    def spend(self, spent: list[str]) -> None:
        """Take out the words that a description's names account for, once each."""
        for word in words(self.text):
            if word.stem in spent and word.start not in self.timed and not is_cue(word.text):
                spent.remove(word.stem)
                self.text = f"{self.text[: word.start]}{' ' * (word.stop - word.start)}{self.text[word.stop :]}"

    def is_known(self, word: Word) -> bool:
        is_unit = word.text in PHYSICAL or MONEY.fullmatch(word.text) is not None
        is_time = word.start in self.timed or says("{time_word}", word.text)
        if word.text in ("ytd", "ttm", "ltm") or (word.text in MINOR and not word.is_minor):
            return False
        if word.text == "current" and not re.match(r" (?:year|quarter|month|period|fiscal)", self.text[word.stop :]):
            return False  # As in `current and non-current`.
        if says("{measure}", word.text) and says(
            "(?:minus|less|plus|per|times|divided by|ratio of) $", f"{self.text[: word.start].lower()}"
        ):
            return False  # An operand, as in `price minus cost`.
        return word.stem in PLAIN or is_time or is_unit or is_cue(word.text)

    def accepts(self, mention: Mention, said: Sequence[Word]) -> bool:
        major = [word for word in said if not word.is_minor]
        texts, roots = [word.text for word in major], {word.stem for word in major}
        if mention.dimension == len(self.facts.dimensions):
            return any(stems(term) == stems(mention.text) for term in mention.labels)
        if roots <= word_list("totals") | word_list("fillers") - {"balanc"}:
            return False
        if self.facts.periods and all(word.start in self.timed for word in major):
            return False
        if mention.fit <= PARTIAL:
            if all(text[0].isdigit() for text in texts):
                return any({s for s in needed_stems(x) if s[0].isdigit()} == roots for x in mention.labels[:50])
            if all(role_of(label) == "derived" for label in mention.labels[:50]):
                return self.is_literal and any(map(is_cue, texts))
            if all(text in PHYSICAL or text in ("net", "gross") for text in texts):
                return self.text[mention.stop :].startswith((" and net", " and gross", " to net", " to gross"))
            if says("{more}|{less}|percent|%|share|than", texts[0]):
                return any(text[0].isdigit() for text in texts)
        if mention.is_loose and len(major) == 1 and roots <= PLAIN and texts[0] not in MINOR:
            return False
        return self.is_literal or not (says("{move}|{differ}", " ".join(texts)) or all(map(is_cue, texts)))

    def settled(self, found: list[Mention], own_terms: Collection[str]) -> list[Mention]:
        """Each mention in one dimension, and without those that tell no labels apart."""
        settled: list[Mention] = []
        for mention in found:
            taken = {other.dimension for other in found if other is not mention and not other.rivals}
            best = min((mention, *mention.rivals), key=lambda option: option.dimension in taken)
            mention = replace(best, start=mention.start, stop=mention.stop)
            if self.text[mention.stop :].startswith("+") and mention.labels[0].endswith("+"):  # The band `55+`.
                mention = replace(mention, stop=mention.stop + 1)
            built_in = mention.labels if mention.dimension == len(self.facts.dimensions) else []
            if term := next((x for x in (*own_terms, *built_in) if stems(x) == stems(mention.text)), None):
                stop = mention.stop + (6 if self.text[mention.stop :].lower().startswith(" ratio") else 0)
                settled.append(replace(mention, dimension=TERM, fits={term: EXACT}, stop=stop))
            elif settled and self._is_kind_of(settled[-1], mention):
                self.spare |= mention.said
            elif not (self._is_heading(mention) or self._is_measure(mention, found)):
                settled.append(mention)
        return settled

    def _is_kind_of(self, before: Mention, mention: Mention) -> bool:
        """In `road bikes`, the last word only says what the first is a kind of, though another row is `E-bikes`."""
        is_measure = any(has(mention.text, name) for name in ("incomes", "costs", "rates"))
        follows = self.text[before.stop : mention.start] == " " and before.fit > PARTIAL >= mention.fit
        return (follows and not is_measure and are_rivals(before, mention)) or self._is_section_of(before, mention)

    def _is_section_of(self, before: Mention, mention: Mention) -> bool:
        """In `freight revenue`, with `Freight` under the heading `Revenue`, the last word is not `Total revenue`."""
        dimensions = self.facts.dimensions
        if self.text[before.stop : mention.start] != " " or not 0 <= before.dimension == mention.dimension:
            return False
        own = dimensions[before.dimension]
        places = [place for label in before.labels[:50] for place in own.places[label][:50]]
        return role_of(mention.labels[0]) == "total" and any(
            all(mention.said <= set(stems(sections.label_at.get(place, ""))) for place in places)
            for sections in dimensions
            if sections.is_section
        )

    def _is_measure(self, mention: Mention, found: list[Mention]) -> bool:
        """In `revenue from Japan`, under the title `Revenue by area`, `revenue` is not the row `Total revenue`."""
        is_beside = any(other.dimension == mention.dimension and other.labels != mention.labels for other in found)
        in_title = mention.said <= set(stems(" ".join(self.facts.title)))
        return is_beside and in_title and "total" not in mention.said and role_of(mention.labels[0]) == "total"

    def _is_heading(self, mention: Mention) -> bool:
        """Whether it only names a dimension, as the `run` of `Run 1` and `Run 2` does."""
        dimensions = self.facts.dimensions
        is_vague = mention.fit <= PARTIAL or role_of(mention.labels[0]) == "total"
        if is_vague and mention.said <= set(stems(dimensions[mention.dimension].heading)):
            return True
        if len(mention.fits) < 2 or mention.fit >= BUT_FOR_FILLERS:
            return False
        others = (label for label in dimensions[mention.dimension].places if label and label not in mention.fits)
        is_named = mention.fit <= PARTIAL and any(mention.said <= set(stems(d.heading)) for d in dimensions)
        return is_named or all(role_of(label) != "part" for label in others)


def recognise(
    asked: str,
    selector: Selector,
    terms: Collection[str] = (),
    own_terms: Collection[str] = (),
    is_literal: bool = False,
    spent: Sequence[str] = (),
    among: Collection[int] | None = None,
) -> Question:
    """`spent` stems are those of a description, and `among` the dimensions that it leaves open."""
    question, facts = Question(asked, selector), selector.facts
    text = facts.in_own_periods(re.sub("[\U000f0000-\U0010ffff]", " ", normal(asked)))
    labels = _Labels(text, facts, is_literal)
    selector.said |= {word.stem for word in words(labels.text)}
    labels.spend(list(spent))
    text = labels.text
    mentions = labels.settled(
        names_of(facts, tuple(terms)).find(text, labels.is_known, labels.accepts, among), own_terms
    )
    for mention, mark in reversed([(mention, question.mark(mention)) for mention in mentions]):
        text = f"{text[: mention.start]} {mark} {text[mention.stop :]}"
    headings = (dimension.heading_stems for dimension in facts.dimensions)
    has_forecast = any(re.search(r"\d\d[EF]\b", header) for header in facts.table.rows[0])
    title = " ".join([*facts.title, "forecast expected estimated projected" if has_forecast else ""])
    question.context = frozenset(labels.spare.union(stems(title), *headings))
    # `US` and `IT` stay in capitals, so that they do not pass for plain words.
    text = (
        text.lower()
        if text.isupper()
        else re.sub(r"\b(US|IT)\b(?! ?\$| dollar)|\w", lambda m: m[1] or m[0].lower(), text)
    )
    question.unit, text = _wanted_unit(with_named_periods(question, text))
    text = with_implied_periods(question, with_values(question, without("{entity}", _tidy(text))))
    if 0 in facts.columns:  # The first column names the rows too, as in `across all temperatures`.
        keys = [
            mark for mark, mention in question.mentions_in(text).items() if mention.labels == [facts.table.rows[0][0]]
        ]
        text = cue(f"(all|across|any|each) (?:{'|'.join(keys)})").sub(r"\1", text) if keys else text
    question.text = _without_subject(question, _without_verb(question, _with_lists(question, text)))
    left = {word.stem for word in words(without("@|#|{operation}", question.text)) if not word.is_minor}
    # Beside a column `Bill month`, the word `bill` does not hint at `Days billed`.
    left -= {word for dimension in facts.dimensions[:-1] for word in stems(dimension.heading)}
    selector.hints = frozenset(left - word_list("fillers") - {"cost", "expens"})
    selector.wants_count = says("how many|number of", without("how many (?:times|percent)", question.text))
    selector.wants_closing = says("end|ending|close|closing|as of|as at", question.text)
    return question


def _wanted_unit(text: str) -> tuple[Unit | None, str]:
    """The unit that the answer is wanted in, and the text without it."""
    if not (found := _WANTED_UNIT.search(text)):
        return None, text
    unit = BASIS_POINTS if found[1].startswith(("basis", "bps")) else unit_in(f"({found[1].strip()})")
    before, after = text[: found.start()], text[found.end() :]
    # `How many hours of downtime` is `how much downtime`, since `how much of` asks for a share.
    return unit, f"{before} how much {after.removeprefix(' of ')}" if "many" in found[0] else f"{before} {after}"


def _tidy(text: str) -> str:
    """Words and signs with one space between them, and one spelling for each sign."""
    for pattern, replacement in LISTS["spellings"]:
        text = " ".join(re.sub(pattern, replacement, text).split())
    return text


def _with_lists(question: Question, text: str) -> str:
    """`the four regions` are all the regions, if there are four, and the average of `runs 1 to 3` is over three."""
    dimensions = question.facts.dimensions
    for found in cue(r"({count}) (\w+)").finditer(text):
        for dimension in (d for d in dimensions if stem(found[2]) in d.heading_stems):
            if sum(role_of(label) == "part" for label in filter(None, dimension.places)) == count_of(found[1]):
                text = text.replace(found[0], f"all {found[2]}")
    is_run = says("{aggregate}|{total}|through", text) and not says("{move}|{differ}|ratio|{share}", text)
    for found in cue(r"(?:from )?(@) (?:to|through|-) (@)|between (@) and (@)").finditer(text) if is_run else ():
        first, last = (question.mention(mark) for mark in found.groups() if mark)
        if first.dimension == last.dimension >= 0 and len(first.labels) == len(last.labels) == 1:
            labels = list(dimensions[first.dimension].places)
            between = labels[labels.index(first.labels[0]) : labels.index(last.labels[0]) + 1]
            if 1 < len(between) < 100:
                marks = (question.mark(exactly(first.dimension, label)) for label in between)
                text = text.replace(found[0], f"{' and '.join(marks)} together")
    return text


def _without_verb(question: Question, text: str) -> str:
    """Once the figure is named, its verb can be anything: `how many loaves did we bake`, `loaves were baked`."""
    places = (
        LISTS["verb_places"]
        if says("{more}|{less}|{above}|{below}|{share}|{move}|times", text)
        else LISTS["verb_places"][:-1]
    )
    for found in filter(None, (cue(pattern).search(text) for pattern in places)):
        word, rest = found["verb"], text[found.end("verb") :]
        # In `how much rent deposit did we pay`, the word is a noun, since the verb is still to come.
        is_noun = found[0].startswith("how") and not word.endswith("ed") and says("did|were|was", rest)
        has_meaning = says("{operation}|{conditions}|{qualifiers}|than|per|add", word)
        if question.unknown(word) and not is_noun and not has_meaning:
            question.selector.verb = word
            return f"{text[: found.start('verb')]}{rest.lstrip()}".strip()
    return text


def _without_subject(question: Question, text: str) -> str:
    """A table of faculties by year may not say that it counts students. One noun of the question may then."""
    unknown = {word for word in question.unknown(text) if not says("{operation}|than|per", word)}
    if len(unknown) != 1 or not says("@", text) or not (word := min(unknown)).isalpha():
        return text
    is_head = word in question.asked and says(
        rf"(?:@|how many|how much|number of|total|{{aggregate}}) {word}(?! @)", text
    )
    is_another = any(has(word, name) for name in ("costs", "incomes", "results", "rates", "turns"))
    if (
        not is_head
        or is_another
        or says("{conditions}|{qualifiers}|{statistics}", word)
        or question.facts.names_its_measure
    ):
        return text
    if question.selector.may_be_term and question.selector.may_be_term(word):
        return text
    question.selector.assume(f"The table does not say what it measures, which was taken to be {word!r}.")
    return without(word, text)
