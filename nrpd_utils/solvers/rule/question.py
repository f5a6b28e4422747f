"""A question with the table's names, its periods and its unit recognised."""

import re
import tomllib
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

from nrpd_utils.core.errors import QuestionError
from nrpd_utils.core.numbers import face_value
from nrpd_utils.solvers.rule.selection import Selection, Selector, are_rivals
from nrpd_utils.tables.facts import Facts, role_of
from nrpd_utils.tables.names import BUT_FOR_FILLERS, EXACT, PARTIAL, Mention, Names, needed_stems, synonyms
from nrpd_utils.tables.periods import LENGTHS, NUMBERS, Period, count_of, periods_in
from nrpd_utils.tables.units import CURRENCIES, MONEY, PHYSICAL, Unit, unit_in
from nrpd_utils.tables.words import MINOR, Word, has, listed, normal, stem, stems, word_list, words

LISTS = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))
PLAIN = frozenset(map(stem, [*LISTS["plain"].split(), *MINOR, "between", "through", "plus"]))
TERM, VALUE = -1, -2  # The dimensions of a glossary's term, and of rows that are picked by a cell's value.
SECTION_WEIGHT = 0.9  # So that `revenue` is the row `Total revenue` and not the heading above it.
_MENTIONS, _PERIODS = 0xF0000, 0x100000  # Each stands in the text as one character of a private plane.
_N = rf"\d\d?|{'|'.join(NUMBERS)}"
_UNIT = r"(year|quarter|month|half)"
_TIME_WORDS = """trailing last past latest recent previous prior earlier ago since yoy qoq mom ttm ltm ytd first
second third fourth start beginning opening closing next same twelve years months quarters half per than vs
before after"""


@cache
def cue(pattern: str) -> re.Pattern[str]:
    """A pattern for whole words, in which `{name}` is a cue of words.toml, @ a mention and # a period."""
    while "{" in (bare := re.sub(r"\{\d*,?\d*\}", "", pattern)) and bare:
        pattern = re.sub(r"\{([a-z]+)\}", lambda name: f"(?:{LISTS['cues'][name[1]]})", pattern)
    pattern = pattern.replace("@", "[\U000f0000-\U000ffffd]").replace("#", "[\U00100000-\U0010fffd]")
    return re.compile(rf"(?<!\w)(?:{pattern})(?!\w)")


def take(pattern: str, text: str) -> tuple[re.Match[str] | None, str]:
    """The first match of a cue, and the text without any."""
    return cue(pattern).search(text), " ".join(cue(pattern).sub(" ", text).split())


def is_cue(word: str) -> bool:
    every = (
        "{move}|{differ}|{more}|{less}|{above}|{below}|{share}|{aggregate}|{total}|{cagr}|{minus}|{points}|{against}"
    )
    return bool(cue(every + "|{yearly}|{quarterly}|{monthly}|ratio|margin|times|percentage|%").fullmatch(word))


@lru_cache(maxsize=4)
def names_of(facts: Facts, terms: tuple[str, ...] = ()) -> Names:
    """The index of a table's labels. Terms are its last dimension."""
    weights = [SECTION_WEIGHT if dimension.is_section else 1 for dimension in facts.dimensions]
    return Names([*(dimension.places for dimension in facts.dimensions), terms], [*weights, 0.8])


class Question:
    """`text` is the question in lower case, with one character for each mention of a label and each period.

    Any stretch of it therefore selects facts, and the rules that read it hand stretches of it to each other.
    """

    def __init__(
        self,
        asked: str,
        selector: Selector,
        terms: tuple[str, ...] = (),
        is_literal: bool = False,
        spent: Sequence[str] = (),
        among: Collection[int] | None = None,
        own_terms: Collection[str] = (),
    ) -> None:
        """With `is_literal`, a label such as `Change` can be named. `spent` stems are a description's, and taken."""
        self.selector, self.facts, self.is_literal = selector, selector.facts, is_literal
        self.mentions: list[Mention] = []
        self.periods: list[Period] = []
        self.lines: dict[str, tuple[int, frozenset[int], frozenset[int]]] = {}  # For mentions of a VALUE.
        self.cased, self.asked, self.lag = asked, asked.lower(), 0
        self.names = names_of(self.facts, terms)
        self.is_running = bool(cue("ttm|ltm|ytd|trailing|rolling|to.date|last|past").search(self.asked))
        self.own_terms, self.spare = own_terms, frozenset[str]()
        text = re.sub("[\U000f0000-\U0010ffff]", " ", normal(asked))
        self.timed = {k for _, start, stop in periods_in(text.lower()) for k in range(start, stop)}
        selector.said |= frozenset(word.stem for word in words(text))
        text = self._without(text, list(spent))
        found = self._settled(self.names.find(text, self._is_known, self._accepts, among), text)
        for mention in reversed(found):
            text = f"{text[: mention.start]} {self.mark(mention)} {text[mention.stop :]}"
        dimensions = range(len(self.facts.dimensions))
        self.unit, text = self._unit(self._with_periods(text.lower()))
        self.text = self._with_relative_periods(self._with_values(_tidy(text)))
        self.context = self.spare.union(stems(" ".join(self.facts.title)), *map(self.heading_words, dimensions))
        self.text = self._without_subject(self._without_verb(cue(rf"({_N}) (\w+)").sub(self._counted, self.text)))
        left = frozenset(word.stem for word in words(re.sub(r"[^\x00-\uffff]", " ", self.text)) if not word.is_minor)
        selector.hints = frozenset(
            s for s in left if not is_cue(s) and s not in word_list("fillers") | {"cost", "expens"}
        )
        selector.wants_count = bool(cue("how many|number of").search(self.text))
        selector.wants_closing = (
            bool(cue("end|ending|close|closing|as of|as at").search(self.text)) and not self.is_running
        )

    # Names

    def _without(self, text: str, spent: list[str]) -> str:
        for word in words(text):
            if word.stem in spent and word.start not in self.timed and not is_cue(word.text):
                spent.remove(word.stem)
                text = text[: word.start] + " " * (word.stop - word.start) + text[word.stop :]
        return text

    def _is_known(self, word: Word) -> bool:
        is_unit = word.text in CURRENCIES or word.text in PHYSICAL or MONEY.fullmatch(word.text)
        in_time = word.start in self.timed or word.text in _TIME_WORDS.split()
        return bool(word.stem in PLAIN or in_time or is_unit or is_cue(word.text))

    def _accepts(self, mention: Mention, said: Sequence[Word]) -> bool:
        major = [word for word in said if not word.is_minor]
        if mention.dimension == len(self.facts.dimensions):
            return mention.fit > PARTIAL and any(stems(term) == stems(mention.text) for term in mention.labels)
        if all(word.stem in word_list("totals") | word_list("fillers") - {"balanc"} for word in major):
            return False
        if all(word.start in self.timed for word in major) and self.facts.periods:
            return False
        if all(word.text[0].isdigit() for word in major) and mention.fit <= PARTIAL:
            numbers = {word.stem for word in major}
            return any({s for s in needed_stems(x) if s[0].isdigit()} == numbers for x in mention.labels[:50])
        if mention.fit <= PARTIAL and all(role_of(label) == "derived" for label in mention.labels[:50]):
            return self.is_literal and any(is_cue(word.text) for word in major)
        if mention.fit <= PARTIAL and all(word.text in PHYSICAL or word.text in ("net", "gross") for word in major):
            return False
        if mention.is_loose and all(map(self._is_known, major)) and major[0].stem in PLAIN and len(major) == 1:
            return False
        if mention.fit <= PARTIAL and cue("{more}|{less}|percent|%|share|than").fullmatch(major[0].text):
            return any(word.text[0].isdigit() for word in major)
        moves = any(cue("{move}|{differ}").fullmatch(word.text) for word in major)
        return self.is_literal or not (moves or all(is_cue(word.text) for word in major))

    def _settled(self, found: list[Mention], text: str) -> list[Mention]:
        """Each mention in one dimension. A word that all of a dimension's labels have, such as `run`, names none."""
        settled = []
        for mention in found:
            taken = {other.dimension for other in found if other is not mention and not other.rivals}
            options = sorted((mention, *mention.rivals), key=lambda option: option.dimension in taken)
            own = [term for term in self.own_terms if stems(term) == stems(mention.text)]
            options = [Mention(len(self.facts.dimensions), {own[0]: EXACT}, mention.text)] if own else options
            mention = replace(options[0], start=mention.start, stop=mention.stop)
            if mention.dimension == len(self.facts.dimensions):
                mention = replace(
                    mention, stop=mention.stop + (6 if text[mention.stop :].lower().startswith(" ratio") else 0)
                )
                term = next(term for term in mention.labels if stems(term) == stems(mention.text))
                settled.append(replace(mention, dimension=TERM, fits={term: EXACT}))
                continue
            dimension = self.facts.dimensions[mention.dimension]
            others = (label for label in dimension.places if label not in mention.fits)
            is_common = len(mention.fits) > 1 and all(role_of(label) != "part" or not label for label in others)
            is_heading = mention.fit <= PARTIAL and any(
                mention.said <= set(stems(d.heading)) for d in self.facts.dimensions
            )
            # In `road bikes`, the last word is only what the first is a kind of, though another row is `E-bikes`.
            before = settled[-1] if settled and text[settled[-1].stop : mention.start] == " " else None
            if (
                before
                and are_rivals(before, mention)
                and before.fit > PARTIAL >= mention.fit
                and not mention.said & (word_list("incomes") | word_list("costs") | word_list("rates"))
            ):
                self.spare |= mention.said
            elif not (is_common and mention.fit < BUT_FOR_FILLERS) and not (is_heading and len(mention.fits) > 1):
                settled.append(mention)
        return settled

    def _counted(self, found: re.Match[str]) -> str:
        """`the four regions` are all the regions, if there are four."""
        for number, dimension in enumerate(self.facts.dimensions):
            if stem(found[2]) in self.heading_words(number) and len(dimension.places) < 100:
                parts = [label for label in dimension.places if label and role_of(label) == "part"]
                return f"all {found[2]}" if len(parts) == count_of(found[1]) else found[0]
        return found[0]

    def heading_words(self, number: int) -> set[str]:
        """What a dimension is called, and the words that all its labels share."""
        dimension = self.facts.dimensions[number]
        labels = [label for label in list(dimension.places)[:50] if label and role_of(label) == "part"]
        shared = set.intersection(*(set(stems(label)) for label in labels)) if len(labels) > 1 else set()
        return {*stems(dimension.heading), *shared}

    def mark(self, item: Mention | Period) -> str:
        """The character that stands for a mention or a period."""
        if len(self.mentions) + len(self.periods) > 60_000:
            raise QuestionError("The question needs more than 60,000 separate figures. Narrow it down.")
        if isinstance(item, Mention):
            self.mentions.append(item)
            return chr(_MENTIONS + len(self.mentions) - 1)
        self.periods.append(item)
        return chr(_PERIODS + len(self.periods) - 1)

    def mentions_in(self, text: str) -> dict[str, Mention]:
        return {mark: self.mentions[ord(mark) - _MENTIONS] for mark in cue("@").findall(text)}

    def periods_in(self, text: str) -> list[Period]:
        return list(dict.fromkeys(self.periods[ord(mark) - _PERIODS] for mark in cue("#").findall(text)))

    def spelt(self, text: str) -> str:
        """A stretch in words again, for a message."""
        text = cue("@").sub(lambda mark: self.mentions_in(mark[0])[mark[0]].text, text)
        return cue("#").sub(lambda mark: str(self.periods_in(mark[0])[0]), text)

    def _with_values(self, text: str) -> str:
        """`at 90 °C` and `where the dose is 5` pick rows by the value of a cell."""
        number, unit = r"(?P<number>-?\d+(?:\.\d+)?)", r"(?P<unit>[a-z°μ]+(?:/[a-z]+)?)"
        compare = (
            r"(?:(?P<sign>above|over|exceed\w*|(?:more|greater|higher|longer) than|at least|>=?|below"
            r"|under|(?:less|lower|fewer|shorter) than|at most|<=?) )?"
        )
        named = (
            r"(?:(?:where|when|whose|with) )?(?:(?:the|an?) )?(?P<name>@) (?:(?:of|was|is|were|=|set to"
            rf"|equals?) )*{compare}{number}(?: degrees)?(?: {unit})?"
        )
        text = re.sub(r"(?<=\d )([a-z]+) [a-z] / ([a-z]+)", r"\1/\2", text)  # As in `kg N/ha`.
        if not cue("{aggregate}|{total}").search(text):  # The unit of `from 0 to 160 kg` is that of both.
            text = cue(r"(?:from|between) (\d[\d.]*) (to|and) \d[\d.]* ([a-z°μ/]+(?: @)?|@)").sub(
                lambda m: m[0].replace(f"{m[1]} {m[2]}", f"{m[1]} {m[3]} {m[2]}", 1), text
            )
        amount = rf"{compare}{number} (?:degrees )?{unit}"
        for pattern in (named, rf"{amount} (?:of )?(?P<name>@)", amount, rf"{number} (?P<name>@)"):
            text = cue(pattern).sub(self._picked, text)
        return text

    def _picked(self, found: re.Match[str]) -> str:
        parts = found.groupdict()
        word = parts.get("unit") or ""
        unit = (
            Unit("%", 0.01)
            if word == "percent"
            else PHYSICAL.get("°c" if word == "degrees" else word) or unit_in(f"({word})")
        )
        named = list(self.mentions_in(parts.get("name") or "").values())
        if any(mention.dimension < 0 for mention in named) or not (named or (unit and unit.symbol)):
            return found[0]
        facts = [fact for fact in self.selector.matching(Selection(tuple(named))) if fact.number]
        fitting = [fact for fact in facts if unit and fact.unit.kind == unit.kind]
        fitting = [fact for fact in fitting if unit and fact.unit.scale == unit.scale] or fitting
        kept = "" if fitting else word
        if named and (len(fitting) < len(facts) if unit else word and found.start("name") > found.start("number")):
            return found[0]  # The name is not that of the figure.
        facts = fitting or (facts if named else [])
        axis = next((k for k in (0, 1) if len({fact.place[1 - k] for fact in facts}) == 1), None)
        if axis is None:
            return found[0]
        sign, wanted = parts.get("sign") or "", face_value(parts["number"])
        values = {f.place[axis]: f.value * (f.unit.scale / unit.scale if unit and fitting else 1) for f in facts}
        is_over, is_under = (
            bool(re.match("ab|ov|ex|mo|gr|hi|lon|at l|>", sign)),
            bool(re.match("be|un|le|low|fe|sh|at m|<", sign)),
        )
        is_equal = not sign or sign.startswith("at") or sign.endswith("=")
        places = frozenset(
            place
            for place, value in values.items()
            if (is_equal if abs(value - wanted) < 1e-9 else is_over if value > wanted else is_under)
        )
        if not places:
            raise QuestionError(f"No row has {self.spelt(found[0])!r}.")
        mark = self.mark(Mention(VALUE, {f"{sorted(places)}": EXACT}, self.spelt(found[0])))
        self.lines[mark] = axis, places, frozenset({facts[0].place[1 - axis]})
        return f"{mark} {kept}"

    def selection(self, text: str) -> Selection:
        """The labels that a stretch names, with no period."""
        mentions, lines = self.mentions_in(text), [None, None]
        named = tuple(mention for mention in mentions.values() if mention.dimension >= 0)
        picked: list[frozenset[int] | None] = list(lines)
        for axis, places, key in (self.lines[mark] for mark in mentions if mark in self.lines):
            picked[axis] = places if picked[axis] is None else places & (picked[axis] or frozenset())
            if not any(self.facts.dimensions[mention.dimension].axis != axis for mention in named):
                picked[1 - axis] = (
                    picked[1 - axis] or frozenset((self.facts.rows, self.facts.columns)[1 - axis])
                ) - key
        is_total = bool(cue("{total}").search(text)) or any("total" in stems(m.text) for m in named)
        return Selection(named, None, (picked[0], picked[1]), is_total)

    def alternatives(self, text: str) -> list[str]:
        """A stretch once for each item of its lists: `North and South sales` is `North sales` and `South sales`."""
        mentions = self.mentions_in(text)
        joined = {
            pair
            for m in cue(
                r"(?=(@) (?:(?:and|plus|or|,|the|of|in|for|total) )*?(?:and|plus"
                r"|or|,) (?:(?:the|of|in|for|total) )*(@))\S"
            ).finditer(text)
            for pair in [m.groups()]
        }
        lists: dict[int, list[str]] = {}
        for a, one in mentions.items():
            is_listed = any(
                one.dimension == other.dimension
                and one.labels != other.labels
                and (are_rivals(one, other) or {(a, b), (b, a)} & joined)
                for b, other in mentions.items()
                if a != b
            )
            if is_listed and all(one.labels != mentions[b].labels for b in lists.get(one.dimension, ())):
                lists.setdefault(one.dimension, []).append(a)
        if not lists:
            return [text]
        marks = list(lists.values())
        in_step = len({len(these) for these in marks}) == 1 and all(
            text.index(m[0]) < text.index(n[1]) for m in marks for n in marks
        )
        if in_step:
            choices = list(zip(*marks, strict=True))
        else:
            choices = [()]
            for these in marks:
                choices = [(*before, mark) for before in choices for mark in these]
        every = {
            mark
            for mark, mention in mentions.items()
            if any(mention.labels == mentions[b].labels for b in lists.get(mention.dimension, ()))
        }
        return [" ".join(w for w in text.split() if w not in every or w in chosen) for chosen in choices]

    def conflict(self, text: str, other: str) -> bool:
        """Whether two stretches name different labels of some dimension."""
        pairs = ((a, b) for a in self.mentions_in(text).values() for b in self.mentions_in(other).values())
        return any(
            are_rivals(a, b) or (a.dimension == b.dimension and min(a.fit, b.fit) > PARTIAL and a.labels != b.labels)
            for a, b in pairs
        )

    def inheriting(self, text: str, other: str) -> str:
        """A stretch with what it leaves unsaid taken from another: the `kettles` of `North kettles than South`."""
        own, extra = list(self.mentions_in(text).values()), []
        for mark, mention in self.mentions_in(other).items():
            same = [each for each in own if each.dimension == mention.dimension]
            is_half = len(mention.labels) > 1 or mention.fit <= BUT_FOR_FILLERS
            if not same or (
                is_half and all(each.fit < EXACT for each in same) and self.selector.labels_for([*same, mention])
            ):
                extra.append(mark)
        return " ".join(
            [
                *extra,
                *([] if self.periods_in(text) else cue(r"(?:from |between )?#(?: (?:to|and) #)*").findall(other)),
                text,
            ]
        )

    # Periods

    def _with_periods(self, text: str) -> str:
        found = periods_in(text, self.facts.day_first)
        if self.facts.dates_are_unclear and any(not period.is_year for period, _, _ in found):
            headers = " ".join([*self.facts.table.rows[0], *(row[0] for row in self.facts.table.rows)])
            if not all(text[start:stop] in headers for _, start, stop in found):
                self.selector.doubt(
                    "The table's dates could be day first or month first. Say which with --dates dmy or --dates mdy, "
                    "or write the date as the table does."
                )
        for k in reversed(range(len(found))):
            period, start, stop = found[k]
            if (
                text[start:stop] == "may"
                and not re.search(
                    r"\b(?:in|for|of|to|from|and|between|during|since|vs|than|through)\W+$|^$", text[:start]
                )
                and not self.facts.periods
            ):
                continue
            if (
                k
                and (run := found[k - 1][0].through(period)) in self.facts.periods
                and len(text[found[k - 1][2] : start]) == 1
            ):
                found[k - 1] = run, found[k - 1][1], stop  # A column such as `2021-2022`.
                continue
            if not period.year:
                years = [p.year for p, _, _ in (*found[k + 1 :], *found[:k][::-1]) if p.year]
                years = years[:1] or sorted(
                    {
                        p.year
                        for p in self.facts.periods
                        if period.in_year(p.year).holds(p) or period.in_year(p.year).end == p.end
                    }
                )
                if len(years) > 1:
                    self.selector.doubt(f"The table has {period} of {listed(map(str, years))}. Say which year.")
                period = period.in_year(years[-1]) if years else period
            text = f"{text[:start]} {self.mark(period)} {text[stop:]}"
        return text

    def latest(self, months: int = 0) -> Period:
        """The table's last period, or its last whole one of a length."""
        if not self.facts.periods:
            raise QuestionError("The question is about a period, and the table has no periods.")
        last = max(self.facts.periods, key=lambda period: (period.end, period.date, -period.months))
        if not months or last.months == months:
            return last
        alike = [period for period in self.facts.periods if period.months == months]
        return alike[-1] if alike else Period(last.end - last.end % months, months)

    def _with_relative_periods(self, text: str) -> str:
        """`the last three years`, `since 2021` and their like become periods, and `YoY` the distance between two."""
        anchor = (
            r"(?: (?:period |total |sum )?(?:as of|as at|ending(?: in| with)?|ended(?: in)?|through|up to"
            r"|to|at|in|of|for)(?: the)?(?: end of)? (#))?"
        )

        def run(last: Period, count: int, months: int) -> str:
            first, last = Period(last.end - months * (count - 1), months), Period(last.end, months)
            return f"{self.mark(first)} to {self.mark(last)}" if count > 1 else self.mark(last)

        def counted(found: re.Match[str]) -> str:
            count, months, named = count_of(found[2]), LENGTHS[found[3]], self.periods_in(found[4] or "")
            if found[1] == "first":
                start = (named or [self.facts.periods[0] if self.facts.periods else self.latest()])[0].start
                return run(Period(start + count * months, months), count, months)
            last = named[0] if named else self.latest(months if months == 12 else 0)
            if months == 1 and last.months > 1:
                return self.mark(Period(last.end, count))
            return run(last, count, months)

        if found := cue("ttm|ltm|(?:trailing|rolling) (?:(?:twelve|12) months?|(?:four|4) quarters?|year)").search(
            text
        ):
            named, text = self.periods_in(text), text.replace(found[0], "")
            marks = [self.mark(Period(period.end, 12)) for period in named or [self.latest()]]
            text = cue("#").sub(lambda _: marks.pop(0) if marks else "", text) if named else f"{text} {marks[0]}"
        if found := cue("ytd|year to date").search(text):
            named, text = self.periods_in(text), take("ytd|year to date", text)[1]
            month = next((period for period in named if not period.is_year), self.latest()).month
            text = text if named else f"{text} {self.mark(self.latest())}"
            text = cue("#").sub(lambda m: self.mark(Period(12 * self.periods_in(m[0])[0].year + month, month)), text)
        if found := cue(r"(#) .*((?:the )?same (?:period|quarter|months?|\w+ months) (?:of |in )?(#))").search(text):
            same = self.periods_in(found[1])[0].in_year(self.periods_in(found[3])[0].year)
            text = text.replace(found[2], self.mark(same))
        text = cue(
            rf"(first|last|past|latest|most recent|final|trailing) ({_N}) (?:fiscal |full )?{_UNIT}s{anchor}"
        ).sub(counted, text)
        text = cue(r"(?:start|beginning) of (#)").sub(
            lambda m: f"end {self.mark((p := self.periods_in(m[1])[0]).earlier(p.months))}", text
        )
        text = cue(
            r"(#) (?:(?:year|quarter|month|period|end|the|of|inclusive) )*(?:through|thru|until|till|up "
            r"to|-|to) (?:(?:the|year|end|of) )*(#)"
        ).sub(lambda m: f"{'end ' if ' end ' in m[0] else ''}{m[1]} to {m[2]}", text)
        lags = {
            12: (
                r"yoy|y / y|year (?:on|over|to) year|(?:the )?same (?:quarter|month|period) (?:of |in )?"
                r"(?:the )?(?:last|prior|previous) year|(?:the )?(?:same (?:quarter|month|period) )?(?:a"
                r"|one) year (?:earlier|before|ago|prior)|(?:the )?(?:prior|previous"
                r"|preceding) (?:fiscal )?year|the year before"
            ),
            3: (
                r"qoq|q / q|quarter (?:on|over|to) quarter|(?:the )?(?:prior|previous"
                r"|preceding) quarter|the quarter before"
            ),
            1: r"mom|m / m|month (?:on|over|to) month|(?:the )?(?:prior|previous|preceding) month|the month before",
            -1: r"sequential(?:ly)?|(?:the )?(?:prior|previous|preceding) period",
        }
        if cue("this year|current year|#").search(text):
            lags[12] += "|last year"
        for months, pattern in lags.items():
            if found := cue(rf"(?:(?:{{against}}|from|over|on|than(?: in)?) )?(?:{pattern})").search(text):
                if not cue("{move}|{differ}|{more}|{less}|{against}|yoy|qoq|mom").search(text):
                    raise QuestionError(f"It is not plain which period {found[0]!r} means. Name it.")
                self.lag, text = months, text.replace(found[0], "")
                text = cue("{more}").sub("change", text) if "than" in found[0] else text
                text += (
                    ""
                    if cue("{move}|{less}").search(text)
                    else " change"
                    if cue("{differ}|{against}").search(found.string)
                    else " growth"
                )
        latest = (
            r"(?:latest|most recent|newest|last|this|current|final)(?: (?:fiscal |full "
            rf")?(?:{_UNIT}|period|date))|latest|most recent"
        )
        text = cue(latest).sub(lambda m: self.mark(self.latest(LENGTHS.get(m[1], 0))), text)
        text = cue(r"since (?:the )?(?:end of )?(#)").sub(
            lambda m: f"{m[1]} to {self.mark(self.latest(self.periods_in(m[1])[0].months))}", text
        )
        return text

    def span(self, text: str) -> Period | None:
        """The one period of a stretch, or the whole of its range. None if it has no period, or a list of them."""
        periods = self.periods_in(text)
        if len(periods) == 2 and cue(r"# to #|between (?:\S+ ){0,3}# and (?:\S+ ){0,3}#").search(text):
            return min(periods).through(max(periods))
        return periods[0] if len(periods) == 1 else None

    # Units and other words

    def _unit(self, text: str) -> tuple[Unit | None, str]:
        """The unit that the answer is wanted in, and the text without it."""
        physical = "|".join(re.escape(name) for name in sorted(PHYSICAL, key=len, reverse=True))
        money = re.sub(r"\?P<\w+>", "?:", MONEY.pattern)
        pattern = (
            rf"(?:\b(?:in|into|to|as|how many) |\( ?)((?:(?:{money})(?: of)? ?)+(?:{physical})?|"
            rf"(?:{physical})(?:/(?:{physical}))?|basis points|bps)(?![\w/])(?! terms)"
        )
        if not (found := re.search(pattern, text)):
            return None, text
        name = found[1].strip()
        unit = Unit("%", 1e-4, "basis points") if name in ("basis points", "bps") else unit_in(f"({name})")
        return unit, f"{text[: found.start()]} {'how much' if 'many' in found[0] else ''} {text[found.end() :]}"

    def _without_verb(self, text: str) -> str:
        """Once the figure is named, its verb can be anything: `how many loaves did we bake`, `loaves were baked`."""
        verb = (
            r"(?P<verb>[a-z]{3,})(?= (?:in|during|for|from|between|by|on|at|over|that|to|with|than|across|,|#)(?!\w)|$)"
        )
        places = [
            (
                rf"how (?:many|much) (?:\S+ ){{0,3}}?@ (?:(?:did|do|does|have|has) "
                rf"(?:\S+ ){{1,3}}?|(?!were|was|are|is)){verb}"
            ),
            rf"(?:@ (?:were|was|are|is)(?= \w+(?:ed|wn|[kt]en)\b)|(?:did|do|does) (?:we|they|i|you)) {verb}",
            r"(?:take|took) to (?P<verb>[a-z]+)",
            rf"@ (?=[a-z]+ed\b){verb}",
        ]
        if cue("{more}|{less}|{above}|{below}|{share}|{move}|times").search(text):
            places.append(rf"(?:did|do|does) (?:\S+ ){{1,6}}?{verb}")
        for found in filter(None, (cue(pattern).search(text) for pattern in places)):
            word = found["verb"]
            has_meaning = is_cue(word) or cue("{conditions}|{qualifiers}|than|per").fullmatch(word)
            # In `how much rent deposit did we pay`, the word is a noun, since the verb is still to come.
            is_noun = (
                found[0].startswith("how")
                and not word.endswith("ed")
                and cue("did|were|was").search(text[found.end() :])
            )
            if self.unknown(word) and not has_meaning and not is_noun:
                return f"{text[: found.start('verb')]}{text[found.end('verb') + 1 :]}".strip()
        return text

    def _without_subject(self, text: str) -> str:
        """A table of faculties by year may not say that it counts students. One noun of the question may then."""
        unknown = {word for word in self.unknown(text) if not is_cue(word) and not cue("than|per|vs").fullmatch(word)}
        if len(unknown) != 1 or not self.mentions_in(text) or self.facts.names_its_measure:
            return text
        (word,) = unknown
        is_another = any(has(word, name) for name in ("costs", "incomes", "results", "rates", "turns"))
        is_head = (
            word.isalpha()
            and word in self.cased
            and cue(rf"(?:@|how many|how much|number of|total|{{aggregate}}) {word}(?! @)").search(text)
        )
        if is_another or not is_head or cue("{conditions}|{qualifiers}|{statistics}").fullmatch(word):
            return text
        self.selector.assume(f"The table does not say what it measures, which was taken to be {word!r}.")
        return take(word, text)[1]

    def unknown(self, text: str) -> list[str]:
        """The words of a stretch that nothing accounts for."""
        return [
            word for word in re.findall(r"[^\s,()]+", text) if ord(word[0]) < _MENTIONS and not self._is_plain(word)
        ]

    def _is_plain(self, word: str) -> bool:
        own = stems(word)
        if word == "times":
            return False
        if all(s in self.context for s in own) and not cue("{move}|{more}|{less}|{max}|{min}|{without}").fullmatch(
            word
        ):
            return True
        return all(s in PLAIN for s in own) or any(other <= self.context for other in synonyms().get(own, ()))


def _tidy(text: str) -> str:
    """Words and signs with one space between them, and one spelling for `percent`."""
    text = re.sub(r"percentages?\b|per cent\b|pct\b|%", " percent ", text)
    text = re.sub(
        r"'s\b|-(?=[a-z])|(?<=[a-z])-|(?<!\d)\.|\.(?!\d)|[\"'?!:;$€£\u201c\u201d\u2018]|(?<=\d),(?=\d{3})",
        lambda m: "" if m[0] == "," else " ",
        text,
    )
    text = re.sub(r"[\u2013\u2014\u2212]", "-", text).replace("&", " and ").replace("+", " plus ")
    text = re.sub(
        r"(?<![\w°])° ?(?=[cf]\b)|(?<=\d)(?=[a-z°])",
        lambda m: " °" if m[0] else " ",
        re.sub(r"[,()*]|(?<![a-z]{2})/|/(?![a-z]{1,2}\b)|-(?!\d)", r" \g<0> ", text),
    )
    text = re.sub(
        r"\b(?:increase|decrease) (?:/ |or )?(?:\( )?(?:increase|decrease)\b(?: \))?", "change", " ".join(text.split())
    )
    return text
