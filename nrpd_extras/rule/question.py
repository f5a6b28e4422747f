"""A question in which the table's labels and periods are marked, and what any stretch of it selects."""

import re
from dataclasses import dataclass, field
from itertools import product

from nrpd_extras.rule.cues import LISTS, MENTIONS, PERIODS, cue, says
from nrpd_extras.rule.selection import Selection, Selector, are_rivals
from nrpd_utils.core.errors import QuestionError
from nrpd_utils.tables.facts import Facts
from nrpd_utils.tables.names import BUT_FOR_FILLERS, EXACT, PARTIAL, Mention, synonyms
from nrpd_utils.tables.periods import Period
from nrpd_utils.tables.units import Unit
from nrpd_utils.tables.words import MINOR, stem, stems

PLAIN = frozenset(map(stem, [*LISTS["plain"].split(), *MINOR]))
TERM, VALUE = -1, -2  # The dimensions of a glossary's term, and of rows that are picked by a cell's value.
MOST_MARKS = 60_000


def _are_apart(a: Mention, b: Mention) -> bool:
    """Whether a whole name stands against another, as `orders` does against the `returned` of `Returned orders`."""
    is_whole = max(a.fit, b.fit) >= EXACT or min(a.fit, b.fit) > PARTIAL
    return is_whole and set(a.labels).isdisjoint(b.labels)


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
    # For each mention of a VALUE: an axis, the lines that it picks there, and the line across that holds the value.
    lines: dict[str, tuple[int, frozenset[int], int]] = field(default_factory=dict)

    @property
    def facts(self) -> Facts:
        return self.selector.facts

    def mark(self, item: Mention | Period) -> str:
        """The character that stands for a mention or a period."""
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
        """A stretch in words again, for a message."""
        text = cue("@").sub(lambda mark: self.mention(mark[0]).text, text)
        return cue("#").sub(lambda mark: str(self.period(mark[0])), text)

    def span(self, text: str) -> Period | None:
        """The one period of a stretch, or the whole of its range. None if it has no period, or a list of them."""
        periods = self.periods_in(text)
        if len(periods) == 2 and says(r"# to #|between (?:\S+ ){0,3}# and (?:\S+ ){0,3}#", text):
            first, last = sorted(periods)
            return Period(last.end, last.end - first.end) if first in self.openings else first.through(last)
        return periods[0] if len(periods) == 1 else None

    def latest(self, months: int = 0) -> Period:
        """The table's last period, or its last whole one of a length."""
        if not self.facts.periods:
            raise QuestionError("The question is about a period, and the table has no periods.")
        last = max(self.facts.periods, key=lambda period: (period.end, period.date, -period.months))
        if not months or last.months == months:
            return last
        alike = [period for period in self.facts.periods if period.months == months]
        return alike[-1] if alike else Period(last.end - last.end % months, months)

    def selection(self, text: str) -> Selection:
        """The labels that a stretch names, with no period."""
        mentions = self.mentions_in(text)
        named = tuple(mention for mention in mentions.values() if mention.dimension >= 0)
        picked: dict[int, frozenset[int]] = {}
        for axis, places, key in (self.lines[mark] for mark in mentions if mark in self.lines):
            picked[axis] = places & picked.get(axis, places)
            if all(self.facts.dimensions[mention.dimension].axis == axis for mention in named):
                across = frozenset((self.facts.columns, self.facts.rows)[axis])
                picked[1 - axis] = picked.get(1 - axis, across) - {key}
        is_total = says("{total}", text) or any("total" in stems(mention.text) for mention in named)
        return Selection(named, None, (picked.get(0), picked.get(1)), is_total)

    def alternatives(self, text: str) -> list[str]:
        """A stretch once for each item of its lists: `North and South sales` is `North sales` and `South sales`."""
        mentions = self.mentions_in(text)
        joined = {frozenset(pair) for pair in cue(r"(?=(@) {joint} (@))\S").findall(text)}
        lists: dict[int, dict[tuple[str, ...], str]] = {}  # By dimension: a mark for each different name.
        listed = set()
        for (a, one), (b, other) in product(mentions.items(), repeat=2):
            differs = one.dimension == other.dimension and one.labels != other.labels
            if differs and ({a, b} in joined or are_rivals(one, other)):
                lists.setdefault(one.dimension, {}).setdefault(tuple(one.labels), a)
                listed.add(a)
        marks = [list(these.values()) for these in lists.values()]
        # `North kettles and South toasters` are two items, and `North and South kettles and toasters` four.
        in_step = len(set(map(len, marks))) == 1 and all(a[0] < b[1] for a in marks for b in marks)
        choices = zip(*marks, strict=True) if in_step else product(*marks)
        return [" ".join(word for word in text.split() if word not in listed or word in chosen) for chosen in choices]

    def conflict(self, text: str, other: str) -> bool:
        """Whether two stretches name different labels of some dimension."""
        return any(
            are_rivals(a, b) or (a.dimension == b.dimension and _are_apart(a, b))
            for a, b in product(self.mentions_in(text).values(), self.mentions_in(other).values())
        )

    def inheriting(self, text: str, other: str) -> str:
        """A stretch with what it leaves unsaid taken from another: the `kettles` of `North kettles than South`."""
        own, extra = self.mentions_in(text).values(), []
        for mark, mention in self.mentions_in(other).items():
            same = [each for each in own if each.dimension == mention.dimension]
            are_halves = (len(mention.labels) > 1 or mention.fit <= BUT_FOR_FILLERS) and all(
                m.fit < EXACT for m in same
            )
            if not same or (are_halves and self.selector.labels_for([*same, mention])):
                extra.append(mark)
        return " ".join([*extra, *([] if self.periods_in(text) else cue("{time}").findall(other)), text])

    def unknown(self, text: str) -> list[str]:
        """The words of a stretch that nothing accounts for."""
        return [word for word in re.findall(r"[^\s,()]+", text) if ord(word[0]) < MENTIONS and not self._is_plain(word)]

    def _is_plain(self, word: str) -> bool:
        own = stems(word)
        if cue("{move}|{more}|{less}|{max}|{min}|{without}|times").fullmatch(word) or word.isupper():
            return False
        in_context = set(own) <= self.context or any(other <= self.context for other in synonyms().get(own, ()))
        return in_context or set(own) <= PLAIN
