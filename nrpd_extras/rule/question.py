"""A question as typed tokens, and what any phrase of it selects in the table."""

from dataclasses import dataclass, field
from itertools import permutations, product

from nrpd_extras.rule.forms import vocabulary
from nrpd_extras.rule.phrase import Phrase
from nrpd_extras.rule.selection import Selection, Selector, are_rivals
from nrpd_utils.core.errors import QuestionError
from nrpd_utils.tables.dimensions import COLUMNS, ROWS
from nrpd_utils.tables.facts import Facts
from nrpd_utils.tables.names import BUT_FOR_FILLERS, EXACT, PARTIAL, Mention, synonyms
from nrpd_utils.tables.periods import Period
from nrpd_utils.tables.units import Unit
from nrpd_utils.tables.words import stems

TERM, VALUE = -1, -2  # The dimensions of a `Term` and of a `Condition`, which the table lacks.
_LIST = "first=LABEL LINK|TOTAL* and|plus|or LINK|TOTAL|the* second=LABEL"


@dataclass(frozen=True)
class Condition(Mention):
    """A mention of the rows or the columns that meet a condition on a cell's value, such as `at 90 °C`."""

    axis: int = ROWS
    lines: frozenset[int] = frozenset()
    tested_line: int = 0  # The column whose values picked the rows, or the row whose values picked the columns.


@dataclass
class Question:
    """A question about one table. Any phrase of it selects facts, so the forms hand phrases to each other."""

    asked: str
    selector: Selector
    phrase: Phrase = Phrase()  # noqa: RUF009 (it is frozen)
    unit: Unit | None = None  # The one that the answer is wanted in.
    lag: int = 0  # The months between two periods, as `year on year` gives them.
    context: frozenset[str] = frozenset()  # The stems of titles and headings, which are true of every fact.
    openings: set[Period] = field(default_factory=set)  # `The start of 2019` is read as the end of 2018.

    @property
    def facts(self) -> Facts:
        return self.selector.facts

    def span(self, phrase: Phrase) -> Period | None:
        """Return a phrase's one period or the whole of its range, or None if it has no period or a list of them."""
        periods = phrase.periods
        if len(periods) == 2 and phrase.has("PERIOD to PERIOD", "between WORD* PERIOD and WORD* PERIOD"):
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

    def selection(self, phrase: Phrase) -> Selection:
        """Return the selection of the labels and values that a phrase names, with no period."""
        named = tuple(mention for mention in phrase.mentions if mention.dimension >= 0)
        lines = self._picked_lines([each for each in phrase.mentions if isinstance(each, Condition)], named)
        is_total = phrase.has("TOTAL") or any("total" in stems(mention.text) for mention in named)
        return Selection(mentions=named, rows=lines.get(ROWS), columns=lines.get(COLUMNS), is_total=is_total)

    def scope(self, phrase: Phrase) -> Selection:
        """Return the selection of the labels, the values and the period or range that a phrase names."""
        return self.selection(phrase).during(self.span(phrase), is_throughout=len(phrase.periods) > 1)

    def _picked_lines(self, conditions: list[Condition], named: tuple[Mention, ...]) -> dict[int, frozenset[int]]:
        """Return for each axis the lines that meet all the conditions. A tested line is not asked for unless named."""
        lines: dict[int, frozenset[int]] = {}
        for condition in conditions:
            lines[condition.axis] = condition.lines & lines.get(condition.axis, condition.lines)
            if all(self.facts.dimensions[mention.dimension].axis == condition.axis for mention in named):
                across = COLUMNS if condition.axis == ROWS else ROWS
                every = self.facts.columns if across == COLUMNS else self.facts.rows
                lines[across] = lines.get(across, frozenset(every)) - {condition.tested_line}
        return lines

    def inheriting(self, phrase: Phrase, other: Phrase) -> Phrase:
        """Return a phrase with what it leaves unsaid taken from another: `kettles` in `North kettles than South`."""
        mentions = [mention for mention in other.mentions if self._adds_to(phrase.mentions, mention)]
        times = [found.phrase for found in other.find_all("TIME")] if len(other.periods) > 1 else other.periods
        return Phrase.of(*mentions, *([] if phrase.periods else times), phrase)

    def _adds_to(self, own: list[Mention], mention: Mention) -> bool:
        """Return whether a mention is of a dimension that `own` leave open, or is the other half of their label."""
        same = [each for each in own if _are_of_one_dimension(each, mention)]
        if not same:
            return True
        is_half = len(mention.labels) > 1 or mention.fit <= BUT_FOR_FILLERS
        are_halves = is_half and mention not in same and all(each.fit < EXACT for each in same)
        return are_halves and bool(self.selector.labels_for([*same, mention]))

    def unknown(self, phrase: Phrase) -> list[str]:
        """Return the words of a phrase that neither the forms nor the table's title and headings have."""
        return [word for word in phrase.words if word not in vocabulary() and not self.is_context(word)]

    def is_context(self, word: str) -> bool:
        """Return whether a word is in the table's title or headings, and so true of every figure."""
        own = stems(word)
        if not own or word.isupper():
            return False
        return set(own) <= self.context or any(other <= self.context for other in synonyms().get(own, ()))


def items_of(phrase: Phrase) -> list[Phrase]:
    """Return a copy of a phrase for each item that it lists, or just itself if it has no list.

    `North and South sales` gives `North sales` and `South sales`.
    """
    listed = _listed_mentions(phrase)
    by_dimension: dict[int, dict[tuple[str, ...], Mention]] = {}  # The first mention of each different name.
    for mention in listed:
        by_dimension.setdefault(mention.dimension, {}).setdefault(tuple(mention.labels), mention)
    lists = [list(mentions.values()) for mentions in by_dimension.values()]
    choices = zip(*lists, strict=True) if _are_in_step(phrase, lists) else product(*lists)
    return [phrase.omitting(mention for mention in listed if mention not in chosen) for chosen in choices]


def _listed_mentions(phrase: Phrase) -> list[Mention]:
    """Return the mentions that a phrase lists beside another of the same dimension."""
    joined = [found.part("first", "second").mentions for found in phrase.find_all(_LIST)]
    listed = []
    for a, b in permutations(phrase.mentions, 2):
        differ = _are_of_one_dimension(a, b) and a.labels != b.labels
        if differ and a not in listed and ([a, b] in joined or [b, a] in joined or are_rivals(a, b)):
            listed.append(a)
    return listed


def _are_in_step(phrase: Phrase, lists: list[list[Mention]]) -> bool:
    """Return whether lists of mentions are equally long and take turns in the question.

    `North kettles and South toasters` are two items, and `North and South kettles and toasters` four.
    """
    if len({len(mentions) for mentions in lists}) != 1:
        return False
    place = phrase.mentions.index
    return max(place(mentions[0]) for mentions in lists) < min(place(mentions[1]) for mentions in lists)


def _are_of_one_dimension(a: Mention, b: Mention) -> bool:
    """Return whether two mentions choose among the same things. Conditions do if they test the same line."""
    if isinstance(a, Condition) and isinstance(b, Condition):
        return a.tested_line == b.tested_line
    return a.dimension == b.dimension


def conflict(phrase: Phrase, other: Phrase) -> bool:
    """Return whether two phrases name different labels of some dimension."""
    pairs = product(phrase.mentions, other.mentions)
    return any(_are_of_one_dimension(a, b) and (are_rivals(a, b) or _are_apart(a, b)) for a, b in pairs)


def _are_apart(a: Mention, b: Mention) -> bool:
    """Return whether a whole name stands against another: `orders` against the `returned` of `Returned orders`."""
    is_whole = max(a.fit, b.fit) >= EXACT or min(a.fit, b.fit) > PARTIAL
    return is_whole and set(a.labels).isdisjoint(b.labels)
