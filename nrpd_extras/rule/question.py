"""A question in which the table's labels and periods are marked, and what any stretch of it selects."""

import re
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from nrpd_extras.rule.cues import LISTS, MENTIONS, PERIODS, cue, says
from nrpd_extras.rule.selection import Selection, Selector, are_rivals
from nrpd_utils.core.errors import QuestionError
from nrpd_utils.tables.dimensions import COLUMNS, ROWS
from nrpd_utils.tables.facts import Facts
from nrpd_utils.tables.names import BUT_FOR_FILLERS, EXACT, PARTIAL, Mention, synonyms
from nrpd_utils.tables.periods import Period
from nrpd_utils.tables.units import Unit
from nrpd_utils.tables.words import MINOR, stem, stems

PLAIN = frozenset(map(stem, [*LISTS["plain"].split(), *MINOR]))
TERM, VALUE = -1, -2  # The dimensions of a glossary's term, and of rows that are picked by a cell's value.
MOST_MARKS = 60_000


class PickedLines(NamedTuple):
    """The rows or the columns that meet a condition on a cell's value."""

    axis: int
    lines: frozenset[int]
    tested_line: int  # The column whose values picked the rows, or the row whose values picked the columns.


def _are_apart(a: Mention, b: Mention) -> bool:
    """Return whether a whole name stands against another: `orders` against the `returned` of `Returned orders`."""
    is_whole = max(a.fit, b.fit) >= EXACT or min(a.fit, b.fit) > PARTIAL
    return is_whole and set(a.labels).isdisjoint(b.labels)


def _are_in_step(lists: list[list[str]]) -> bool:
    """Return whether lists of marks are equally long and take turns in the question.

    `North kettles and South toasters` are two items, and `North and South kettles and toasters` four.
    """
    if len({len(marks) for marks in lists}) != 1:
        return False
    return max(marks[0] for marks in lists) < min(marks[1] for marks in lists)


@dataclass
class Question:
    """`text` is the question in lower case, with one character for each mention of a label and each period.

    Any stretch of it therefore selects facts, and the rules that read it hand stretches of it to each other.
    """

    asked: str
    selector: Selector
    text: str = ""
    unit: Unit | None = None  # The one that the answer is wanted in.
    lag: int = 0  # The months between two periods, as `year on year` gives them.
    context: frozenset[str] = frozenset()  # The stems of titles and headings, which are true of every fact.
    mentions: list[Mention] = field(default_factory=list)
    periods: list[Period] = field(default_factory=list)
    openings: set[Period] = field(default_factory=set)  # `The start of 2019` is marked as the end of 2018.
    lines: dict[str, PickedLines] = field(default_factory=dict)  # For the mark of each mention of a VALUE.

    @property
    def facts(self) -> Facts:
        return self.selector.facts

    def mark(self, item: Mention | Period) -> str:
        """Return a new character that stands for a mention or a period."""
        if len(self.mentions) + len(self.periods) > MOST_MARKS:
            raise QuestionError(f"The question needs more than {MOST_MARKS:,} separate figures. Narrow it down.")
        if isinstance(item, Mention):
            self.mentions.append(item)
            return chr(MENTIONS + len(self.mentions) - 1)
        self.periods.append(item)
        return chr(PERIODS + len(self.periods) - 1)

    def mention(self, mark: str) -> Mention:
        return self.mentions[ord(mark) - MENTIONS]

    def period(self, mark: str) -> Period:
        return self.periods[ord(mark) - PERIODS]

    def mentions_in(self, text: str) -> dict[str, Mention]:
        return {mark: self.mention(mark) for mark in cue("@").findall(text)}

    def periods_in(self, text: str) -> list[Period]:
        return list(dict.fromkeys(map(self.period, cue("#").findall(text))))

    def spelt(self, text: str) -> str:
        """Return a stretch in words again, for a message."""
        text = cue("@").sub(lambda mark: self.mention(mark[0]).text, text)
        return cue("#").sub(lambda mark: str(self.period(mark[0])), text)

    def span(self, text: str) -> Period | None:
        """Return a stretch's one period or the whole of its range, or None if it has no period or a list of them."""
        periods = self.periods_in(text)
        if len(periods) == 2 and says(r"# to #|between (?:\S+ ){0,3}# and (?:\S+ ){0,3}#", text):
            first, last = sorted(periods)
            return Period(last.end, last.end - first.end) if first in self.openings else first.through(last)
        return periods[0] if len(periods) == 1 else None

    def latest(self, months: int = 0) -> Period:
        """Return the table's last period, or its last whole one of a length."""
        if not self.facts.periods:
            raise QuestionError("The question is about a period, and the table has no periods.")
        last = max(self.facts.periods, key=lambda period: (period.end, period.date, -period.months))
        if not months or last.months == months:
            return last
        alike = [period for period in self.facts.periods if period.months == months]
        return alike[-1] if alike else Period(last.end - last.end % months, months)

    def selection(self, text: str) -> Selection:
        """Return the selection of the labels and values that a stretch names, with no period."""
        mentions = self.mentions_in(text)
        named = tuple(mention for mention in mentions.values() if mention.dimension >= 0)
        lines = self._picked_lines([self.lines[mark] for mark in mentions if mark in self.lines], named)
        is_total = says("{total}", text) or any("total" in stems(mention.text) for mention in named)
        return Selection(mentions=named, rows=lines.get(ROWS), columns=lines.get(COLUMNS), is_total=is_total)

    def _picked_lines(self, picks: list[PickedLines], named: tuple[Mention, ...]) -> dict[int, frozenset[int]]:
        """Return for each axis the lines that meet all the conditions. A tested line is not asked for unless named."""
        lines: dict[int, frozenset[int]] = {}
        for pick in picks:
            lines[pick.axis] = pick.lines & lines.get(pick.axis, pick.lines)
            if all(self.facts.dimensions[mention.dimension].axis == pick.axis for mention in named):
                across = COLUMNS if pick.axis == ROWS else ROWS
                every = self.facts.columns if across == COLUMNS else self.facts.rows
                lines[across] = lines.get(across, frozenset(every)) - {pick.tested_line}
        return lines

    def alternatives(self, text: str) -> list[str]:
        """Return a copy of a stretch for each item that it lists, or just itself if it has no list.

        `North and South sales` gives `North sales` and `South sales`.
        """
        listed = self._listed_mentions(text)
        by_dimension: dict[int, dict[tuple[str, ...], str]] = {}  # The first mark for each different name.
        for mark, mention in listed.items():
            by_dimension.setdefault(mention.dimension, {}).setdefault(tuple(mention.labels), mark)
        lists = [list(marks.values()) for marks in by_dimension.values()]
        choices = zip(*lists, strict=True) if _are_in_step(lists) else product(*lists)
        return [" ".join(word for word in text.split() if word not in listed or word in chosen) for chosen in choices]

    def _listed_mentions(self, text: str) -> dict[str, Mention]:
        """Return the mentions that a stretch lists beside another of the same dimension, by their marks."""
        mentions = self.mentions_in(text)
        joined = {frozenset(pair) for pair in cue(r"(?=(@) {joint} (@))\S").findall(text)}
        listed = {}
        for (mark, mention), (other_mark, other) in product(mentions.items(), repeat=2):
            if mention.dimension != other.dimension or mention.labels == other.labels:
                continue
            if {mark, other_mark} in joined or are_rivals(mention, other):
                listed[mark] = mention
        return listed

    def conflict(self, text: str, other: str) -> bool:
        """Return whether two stretches name different labels of some dimension."""
        return any(
            are_rivals(a, b) or (a.dimension == b.dimension and _are_apart(a, b))
            for a, b in product(self.mentions_in(text).values(), self.mentions_in(other).values())
        )

    def inheriting(self, text: str, other: str) -> str:
        """Return a stretch with what it leaves unsaid taken from another: `kettles` in `North kettles than South`."""
        own = list(self.mentions_in(text).values())
        marks = [mark for mark, mention in self.mentions_in(other).items() if self._adds_to(own, mention)]
        times = [] if self.periods_in(text) else cue("{time}").findall(other)
        return " ".join([*marks, *times, text])

    def _adds_to(self, own: list[Mention], mention: Mention) -> bool:
        """Return whether a mention is of a dimension that `own` leave open, or is the other half of their label."""
        same = [each for each in own if each.dimension == mention.dimension]
        if not same:
            return True
        is_half = len(mention.labels) > 1 or mention.fit <= BUT_FOR_FILLERS
        are_halves = is_half and all(each.fit < EXACT for each in same)
        return are_halves and bool(self.selector.labels_for([*same, mention]))

    def unknown(self, text: str) -> list[str]:
        """Return the words of a stretch that nothing accounts for."""
        return [word for word in re.findall(r"[^\s,()]+", text) if ord(word[0]) < MENTIONS and not self._is_plain(word)]

    def _is_plain(self, word: str) -> bool:
        own = stems(word)
        if cue("{move}|{more}|{less}|{max}|{min}|{without}|times").fullmatch(word) or word.isupper():
            return False
        in_context = set(own) <= self.context or any(other <= self.context for other in synonyms().get(own, ()))
        return in_context or set(own) <= PLAIN
