"""A table as facts: each number with its labels, its period, its unit and its role, whatever the layout."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import islice, takewhile
from math import prod
from typing import Literal, NamedTuple

from nrpd_utils.core.layout import BLANK, is_amount
from nrpd_utils.core.numbers import cell_number, is_year, operand_value
from nrpd_utils.core.periods import NUMERIC_DATE
from nrpd_utils.core.table import Table
from nrpd_utils.tables.periods import (
    Period,
    merged,
    periods_in,
    span_lengths,
    spans_in_full,
    split_period,
    stated_length,
    with_lengths,
)
from nrpd_utils.tables.units import FRACTION, MONEY, NO_UNIT, Unit, currency_of, unit_in
from nrpd_utils.tables.words import LISTS, has, has_word, stems, word_list

ROWS, COLUMNS = 0, 1
Role = Literal["part", "total", "derived"]
Dated = dict[str, tuple[Period | None, str]]  # For each label, its period and its other words.
_TIME_HEADING = re.compile(r"(?<![a-z])(?:year|yr|fy|date|period|time|month|quarter|qtr)(?![a-z])", re.I)
_ASIDE = re.compile(
    r"updated|(?:export|extract|print|generat)ed(?::| on| at)|^\W*(?:data )?sources?\b.|^\W*\w?\)|^\*|^read as", re.I
)
_TOTAL = re.compile(r"(?:grand |sub-? ?)?totals?\b|all\b(?! other)|(?:overall|consolidated|combined|both sexes)$", re.I)
_MAY_HAVE_ROLE = re.compile(  # A quick test, for tables with very many labels.
    "|".join(
        word[:4] for word in f"{LISTS['derived']} {LISTS['summaries']} {LISTS['totals']} % pct conf stan error".split()
    )
)


class Fact(NamedTuple):
    """One cell. It has a label, perhaps empty, in each of the table's dimensions. `number` is None if it has none."""

    place: tuple[int, int]
    number: str | None
    labels: tuple[str, ...]
    period: Period | None
    unit: Unit

    @property
    def value(self) -> float:
        return operand_value(self.number or "0")

    @property
    def role(self) -> Role:
        roles = set(map(role_of, self.labels))
        return "derived" if "derived" in roles else "total" if "total" in roles else "part"


@dataclass
class Dimension:
    """One way in which facts differ: a column of names or keys, the sections, or the column headers."""

    heading: str
    axis: int
    label_at: dict[int, str]  # For each row or column.
    is_section: bool = False

    @cached_property
    def places(self) -> dict[str, list[int]]:
        """The rows or columns that have each label."""
        places = defaultdict(list)
        for place, label in self.label_at.items():
            places[label].append(place)
        return dict(places)

    @cached_property
    def heading_stems(self) -> frozenset[str]:
        """What it is called, and the words that all its labels share."""
        labels = [frozenset(stems(label)) for label in islice(self.places, 50) if label and role_of(label) == "part"]
        return frozenset(stems(self.heading)).union(frozenset.intersection(*labels) if labels[1:] else ())


@lru_cache(maxsize=20_000)
def role_of(label: str) -> Role:
    """Whether a label is a total of others, a figure that is derived from them, such as a change, or a part."""
    if not _MAY_HAVE_ROLE.search(label.lower()):
        return "part"
    bare = re.sub(r"\(.*?\)", "", label).strip() or label
    own = {word for word in stems(bare) if word.isalpha()} - {"amount"}
    if re.search(r"confidence interval|standard (?:error|deviation)|\d% ci\b|margin of error", label, re.I):
        return "derived"
    if own and (own <= word_list("derived") | word_list("summaries") or re.match(r"(?:%|percent\w*) of\b", bare, re.I)):
        return "derived"
    return "total" if _TOTAL.match(bare) or re.search(r"\b(?:sub-?)?totals?$", bare, re.I) else "part"


def _without_money(label: str) -> str:
    """`2019 €m` has no label besides its period. A number or a band, such as the ages `18-34`, is a label."""
    is_band = re.fullmatch(r"[<>≤≥]?=? ?\d[\d.,]*%?(?: ?[-\u2013] ?\d[\d.,]*%?| ?\+)?", label)
    return label if is_band or re.sub(r"\bin\b|\bof\b|\W|\d", "", MONEY.sub("", label.lower())) else ""


def is_key(heading: str, cells: Sequence[str]) -> bool:
    """Whether a column holds names or periods, and not figures."""
    filled = [cell for cell in cells if not BLANK.fullmatch(cell) and cell != ":"]
    if not filled or split_period(heading)[0]:
        return False
    if _TIME_HEADING.search(heading) and all(map(is_year, filled)):
        return True
    is_unit = heading.lower() in ("unit", "units") and 2 * sum(map(is_amount, filled)) < len(filled)
    if is_unit or re.fullmatch("month|quarter|qtr", heading, re.I):
        return True
    named = sum(cell_number(cell) is None and not re.match(r"[$€£(]|[-\d.,]+%? \(", cell) for cell in filled)
    return named > 0.7 * len(filled)


@dataclass(eq=False)
class Facts:
    """The facts of a table. Each is made when it is asked for, from what its row and its column say."""

    table: Table
    dimensions: list[Dimension] = field(default_factory=list)
    period_at: tuple[dict[int, Period], dict[int, Period]] = field(default_factory=lambda: ({}, {}))
    revised: dict[str, list[Period]] = field(default_factory=dict)  # The periods that a word such as `restated` marks.

    def __post_init__(self) -> None:
        header, *body = self.table.rows
        sample = body[:: len(body) // 200 + 1]
        keys = [c for c in range(1, len(header)) if is_key(header[c], [row[c] for row in sample])]
        self.columns = [c for c in range(1, len(header)) if c not in keys] or list(range(1, len(header)))
        # FinQA often has figures, and no header, in its first row.
        headless = all(is_amount(header[c]) for c in self.columns) and not _counts_up(header[1:])
        self.rows = [r for r in range(0 if headless else 1, len(body) + 1) if any(self.table.rows[r][1:])]
        self.title = [
            text for text in (*(() if headless else header[:1]), *self.table.notes) if not _ASIDE.search(text)
        ]
        keys = [c for c in keys if c not in self.columns]
        if header[0] and not headless and all(is_amount(row[0]) for row in sample) and not is_key(header[0], "1"):
            self.columns.insert(0, 0)  # Such as a temperature, which names its row and is a figure too.
        self.dimensions += self._row_dimensions(keys)
        self.dimensions.append(_column_dimension({c: "" if headless else header[c] for c in self.columns}))
        self._take_periods()
        self._negative_costs: dict[tuple[str, ...], bool] = {}
        self._negative_columns: dict[tuple[int, str], bool] = {}
        self._units: dict[tuple[object, ...], Unit] = {}

    def _row_dimensions(self, keys: list[int]) -> list[Dimension]:
        rows, filled = self.table.rows, set(self.rows)
        names, inner, outer, section, above = {}, {}, {}, "", ""
        for r in range(min([1, *self.rows[:1]]), len(rows)):
            name = rows[r][0]
            if r not in filled:
                above = section if r > 1 and r - 1 not in filled else above
                section = name.rstrip(" :")
                continue
            names[r], inner[r], outer[r] = name.removeprefix(f"{section}: "), section, above
            if section and role_of(names[r]) == "total" and set(stems(names[r])) <= {"total", *stems(section)}:
                # Where sections share their names, `Total revenue` is the total of the section `Revenue`.
                # `Total liabilities` under `Non-current liabilities` ends the section, but is more than its total.
                is_own = set(stems(names[r])) in ({"total"}, {"total", *stems(section)})
                if is_own and any(row[0].startswith(f"{section}: ") for row in rows[:r]):
                    names[r] = "Total"
                section = ""
            elif " and " in name and role_of(name) == "total" and not set(stems(section)) <= set(stems(name)):
                inner[r] = section = ""  # `Total liabilities and equity` belongs to no section above it.
        sections = [Dimension("", ROWS, labels, True) for labels in (outer, inner) if any(labels.values())]
        if (
            keys
            and all(name.removeprefix("row ").isdigit() for name in names.values())
            and re.fullmatch(r"|index|#|unnamed.*", rows[0][0], re.I)
        ):
            names = dict.fromkeys(names, "")  # They only number the rows.
        others = [Dimension(rows[0][c], ROWS, {r: rows[r][c] for r in self.rows}) for c in keys]
        return [*sections, *_split(rows[0][0], names), *others]

    @cached_property
    def _numeric_dates(self) -> list[tuple[int, int, str]]:
        labels = (label for dimension in self.dimensions for label in dimension.places if label[-1:].isdigit())
        return [(int(date[1]), int(date[3]), date[2]) for date in map(NUMERIC_DATE.search, labels) if date]

    @cached_property
    def day_first(self) -> bool:
        return any(first > 12 or mark == "." for first, _, mark in self._numeric_dates)

    @cached_property
    def dates_are_unclear(self) -> bool:
        """Whether nothing says which of 01/02/2024's numbers is the month."""
        dates = self._numeric_dates
        return not self.day_first and all(b <= 12 for _, b, _ in dates) and any(a != b for a, b, _ in dates)

    @cached_property
    def span_lengths(self) -> set[int]:
        return span_lengths(label for dimension in self.dimensions for label in islice(dimension.places, 500))

    def with_full_years(self, text: str) -> str:
        """A text whose spans of years are read as the table's are."""
        return spans_in_full(text, self.span_lengths)

    def in_own_periods(self, text: str) -> str:
        """The same for a question or a name, in which `restated` also stands for the one period that is so marked."""
        text = self.with_full_years(text)
        for word, periods in self.revised.items():
            named = {period.year for period, _, _ in periods_in(text.lower(), self.day_first)}
            if named & {period.year for period in periods} or (not named and len(periods) == 1):
                text = re.sub(rf"\b(?:as )?{word}\b", "" if named else str(periods[0]), text, flags=re.I)
        return text

    def _without_revisions(self, split: Dated, dimension: Dimension) -> Dated:
        """`2023 restated` is simply 2023, unless the table has another 2023, or another use for the word."""
        sharing, plain = Counter(period for period, _ in split.values()), dict(split)
        for label, (period, rest) in split.items():
            found = (
                re.fullmatch(rf"\W*(?:as )?({'|'.join(LISTS['revisions'].split())})\W*", rest.lower()) if rest else None
            )
            others = (x for other in self.dimensions if other is not dimension for x in islice(other.places, 500))
            if found and period and sharing[period] == 1 and not any(found[1] in x.lower() for x in others):
                plain[label] = period, ""
                self.revised.setdefault(found[1], []).append(period)
        return plain

    def _dated(self, dimension: Dimension) -> Dated:
        """Empty unless the dimension is one of time."""
        prefix = {"quarter": "Q", "qtr": "Q", "month": "1900-"}.get(dimension.heading.lower())
        labels = [label for label in dimension.places if label]
        if prefix and all(label.isdigit() and 0 < int(label) <= 12 for label in labels):
            months = 3 if prefix == "Q" else 1
            return {label: (Period(months * int(label), months), "") for label in labels}
        sample = labels[:: len(labels) // 200 + 1]
        dated = [period for label in sample if (period := self._split_period(label)[0])]
        # `Store 2019` and `May Lee` are names where few of their neighbours look like periods.
        needed = 0 if any(period.year for period in dated) and len(labels) < 50 else len(sample) / 2
        return {label: self._split_period(label) for label in labels} if len(dated) > needed else {}

    def _split_period(self, label: str) -> tuple[Period | None, str]:
        return split_period(self.with_full_years(label) if self.span_lengths else label, self.day_first)

    def _take_periods(self) -> None:
        """Move periods from the labels to `period_at`. Only one dimension gives years: `Notes due 2030` is a name."""
        found = [(dimension, self._dated(dimension)) for dimension in self.dimensions]

        def merit(entry: tuple[Dimension, Dated]) -> tuple[bool, bool, bool, int]:
            periods = [period for period, _ in entry[1].values() if period]
            is_bare = 2 * sum(not rest for _, rest in entry[1].values()) >= len(entry[1])
            return len(set(periods)) > 1, is_bare, entry[0].axis == COLUMNS, len(periods)

        has_years = False
        for dimension, split in sorted(found, key=merit, reverse=True):
            gives_years = any(period and period.year for period, _ in split.values())
            is_bare = all(not rest for period, rest in split.values() if period)
            periods = self.period_at[dimension.axis]
            if not split or (
                gives_years and has_years and not (is_bare and _TIME_HEADING.fullmatch(dimension.heading))
            ):
                continue
            if has_years and not gives_years and not is_bare:  # As in `Balance at January 1`.
                continue
            has_years |= gives_years
            split = self._without_revisions(split, dimension) if gives_years else split
            for place, label in dimension.label_at.items():
                period, dimension.label_at[place] = split.get(label, (None, label))
                if period := merged((periods.get(place), period)):
                    periods[place] = period
            del dimension.places
        columns = self.dimensions[-1]
        self.dimensions[-1] = Dimension(
            columns.heading, COLUMNS, {c: _without_money(text) for c, text in columns.label_at.items()}
        )
        self._date_from_title()

    def _date_from_title(self) -> None:
        """A title can give the year, the length of the periods, or the table's only period."""
        title = " ; ".join(self.title).lower()
        named = {period for period, _, _ in periods_in(title, self.day_first)}
        years = {period.year for period in named} - {0}
        self.year_end = next((period.month for period in named if period.date), 0)
        stated, has_years = stated_length(title), any(p.year for axis in self.period_at for p in axis.values())
        if len(years) == 1 and not any(self.period_at) and (only := merged(sorted(named))):
            self.period_at[COLUMNS].update(dict.fromkeys(self.columns, only))
        for periods in self.period_at:
            distinct = list(dict.fromkeys(periods.values()))
            new = dict(zip(distinct, distinct, strict=True))
            if len(years) == 1 and not has_years:
                # Months that run from July to June end in the title's year.
                turn = next((k for k in range(1, len(distinct)) if distinct[k - 1].month - distinct[k].month > 8), 0)
                turn = turn if distinct[turn:] == sorted(distinct[turn:]) else 0
                new = {p: p.in_year(max(years) - (k < turn)) for k, p in enumerate(distinct)}
            elif 0 < stated < 12 and self.year_end:
                new = {p: Period(p.start + self.year_end, stated) if p.is_year else p for p in distinct}
            lengths = with_lengths(list(new.values()), stated)
            periods.update({place: lengths.get(new[period], new[period]) for place, period in periods.items()})

    @cached_property
    def periods(self) -> list[Period]:
        """Every period of the table, oldest first."""
        down, across = ({None, *periods.values()} for periods in self.period_at)
        found = {period for one in down for other in across if (period := merged((one, other)))}
        return sorted({period for period in found if period.year} or found)

    @cached_property
    def title_unit(self) -> Unit:
        stated = [unit for text in self.title if (unit := unit_in(text))] if 0 not in self.columns else []
        kind = next((unit.kind for unit in stated if unit.kind), "")
        fitting = [unit for unit in stated if unit.kind in ("", kind)] or [NO_UNIT]
        return max(fitting, key=lambda unit: unit.scale != 1)._replace(kind=kind)

    def _unit(self, texts: tuple[str, ...], mark: str) -> Unit:
        """A cell's own mark comes first, then its headers, then the title."""
        stated = [unit for text in texts if (unit := unit_in(text))]
        marked = Unit("x") if mark == "x" else unit_in(f"({mark})")
        if marked and not marked.is_money:
            return marked
        own = next((unit for unit in stated if unit.kind and (unit.is_money or not marked)), None)
        title, text = self.title_unit, " ".join(texts)
        if not own and ((has(text, "counts") and not has(text, "flows") and not marked) or has(text, "rates")):
            title = Unit(title.kind) if title.is_money and "share" in stems(text) else title
            title = title if (title.kind == "%" and not has(text, "counts")) or title.scale == 1 else NO_UNIT
        scale = next((unit.scale for unit in stated if unit.scale != 1 and not unit.kind), 0)
        unit = own or (Unit(marked.kind, title.scale if title.kind != "%" else 1) if marked else title)
        return unit._replace(scale=scale) if scale and unit.scale in (1, title.scale) and unit.kind != "%" else unit

    def fact(self, row: int, column: int) -> Fact:
        place, cell = (row, column), self.table.rows[row][column]
        labels = tuple(dimension.label_at.get(place[dimension.axis], "") for dimension in self.dimensions)
        number = cell if cell.isascii() and cell.isdigit() else cell_number(cell)
        period = merged((self.period_at[ROWS].get(row), self.period_at[COLUMNS].get(column)))
        if number and number.endswith("%"):
            return Fact(place, number, labels, period, FRACTION)
        texts = (self.table.rows[0][column], *(labels[k] for k in self._measures))
        key = (*texts, mark := getattr(cell, "unit", "$" if "$" in cell else ""))
        if key not in self._units:
            self._units[key] = self._in_own_currency(self._unit(texts, mark), mark)
        return Fact(place, number, labels, period, self._units[key])

    def _in_own_currency(self, unit: Unit, mark: str) -> Unit:
        """Where cells are marked with several currencies, no header makes them one, and `C$` is not `$`."""
        currency = currency_of(mark)
        return unit._replace(kind=currency) if currency and len(self._currencies) > 1 else unit

    @cached_property
    def _currencies(self) -> set[str]:
        marks = {getattr(cell, "unit", "") for row in self.table.rows for cell in row}
        return set(map(currency_of, marks)) - {""}

    @cached_property
    def _measures(self) -> list[int]:
        """The dimensions of the rows that may state a unit, the nearest first. One of thousands of names does not."""
        return [k for k, d in enumerate(self.dimensions) if d.axis == ROWS and len(d.places) < 2000][::-1]

    def at(self, rows: Iterable[int], columns: Sequence[int]) -> list[Fact]:
        return [self.fact(row, column) for row in rows for column in columns]

    def __iter__(self) -> Iterator[Fact]:
        return (fact for fact in self.at(self.rows, self.columns) if fact.number)

    def is_repeated(self, fact: Fact) -> bool:
        """Whether other rows have its row's name, so that only its section tells it from them."""
        at, names = next((k, d) for k, d in enumerate(self.dimensions) if not d.is_section)
        return len(names.places[fact.labels[at]]) > 1

    def nature(self, fact: Fact) -> Literal["flow", "balance", "rate"]:
        """Whether a fact adds up over time, stands at a date, or does neither."""
        if fact.unit.kind in ("%", "x", "°C", "°F") or "/" in fact.unit.kind:
            return "rate"
        if self.period_at[ROWS] and fact.labels[-1].lower() in ("high", "low"):
            return "rate"
        named = [label for label, d in zip(fact.labels, self.dimensions, strict=True) if not d.is_section]
        for text in (
            " ".join(named[-1:]),
            " ".join(named),
            " ".join(fact.labels),
            re.sub(" by .*", "", " ".join(self.table.notes)),
        ):
            is_flow = has_word(text, "flows")
            if has_word(text.lower().replace("shares", "").replace("share-based", "").replace("share re", ""), "rates"):
                return "rate"
            is_balance = has_word(text, "balances") or (has_word(text, "bank_balances") and self._has_income)
            if is_balance and (not is_flow or has_word(text, "closings")):
                return "balance"
            if is_flow:
                break
        return "flow"

    def is_negative_cost(self, fact: Fact) -> bool:
        """Whether a fact is a cost or an outflow that the table prints as negative."""
        if fact.unit.kind == "%" or not self._has_negatives:
            return False
        if fact.labels not in self._negative_costs:
            self._negative_costs[fact.labels] = self._is_negative_cost(fact)
        return self._negative_costs[fact.labels]

    def _is_negative_cost(self, fact: Fact) -> bool:
        text, (row, column) = " ".join(fact.labels), fact.place
        names = [label for label, d in zip(fact.labels, self.dimensions, strict=True) if not d.is_section]
        is_result = has_word(re.sub(r"(?i)income tax|net (?=interest|capex)|, net", "", " ".join(names)), "results")
        if is_result or not (has(text, "costs") or self._has_income):
            return False
        line = self.at(self.rows[:500], [column]) if self.period_at[ROWS] and len(self.rows) < 500 else []
        signs = [f.value < 0 for f in {*self.at([row], self.columns), *line} if f.labels == fact.labels and f.value]
        # A tax is a cost in most years, and a credit in some.
        is_mostly = all(signs) or (has(text, "costs") and 2 * sum(signs) > len(signs)) or "(expense" in text
        return any(signs) and is_mostly and (has(text, "costs") or self._is_in_negative_line(fact))

    def _is_in_negative_line(self, fact: Fact) -> bool:
        """Whether its whole row or column is negative. One firm's negative figure among its peers' is no cost."""
        (row, column), kind = fact.place, fact.unit.kind

        def is_negative(line: list[Fact]) -> bool:
            return all(f.value <= 0 for f in line if f.number and f.unit.kind == kind and f.role != "derived")

        if (column, kind) not in self._negative_columns:
            self._negative_columns[column, kind] = is_negative(self.at(self.rows[:500], [column]))
        return self._negative_columns[column, kind] or is_negative(self.at([row], self.columns))

    @cached_property
    def _has_negatives(self) -> bool:
        return any(cell.startswith(("-", "(", "$(", "$ ")) for row in self.table.rows for cell in row[1:])

    @cached_property
    def names_its_measure(self) -> bool:
        """Whether a title or a label says what the figures are of."""
        texts = [self.table.rows[0][0], *(label for d in self.dimensions for label in list(d.places)[:200])]
        lists = ("flows", "balances", "rates", "costs", "counts")
        has_title = any(not _ASIDE.search(note) for note in self.table.notes)
        is_one_column = len(self.columns) == 1 and not self.period_at[COLUMNS]
        return has_title or is_one_column or any(unit_in(x) or any(has_word(x, name) for name in lists) for x in texts)

    @cached_property
    def is_ledger(self) -> bool:
        """Whether the rows are entries, such as sales, and not a figure for each key in each period."""
        sizes = [len(d.places) for d in self.dimensions if d.axis == ROWS and not d.is_section]
        periods = set(self.period_at[ROWS].values())
        keys = {tuple(d.label_at[r] for d in self.dimensions if d.axis == ROWS) for r in self.rows[:5000]}
        is_sparse = (
            prod(sizes) > 1 and len(self.rows) < 0.75 * len(keys) * len(periods) and len(periods) < len(self.rows)
        )
        return len(periods) > 1 and (is_sparse or not any(period.months for period in periods))

    @cached_property
    def _has_income(self) -> bool:
        return any(has(label, "incomes") for d in self.dimensions for label in list(d.places)[:200])


def _counts_up(cells: Sequence[str]) -> bool:
    return (
        len(cells) > 1
        and all(map(str.isdigit, cells))
        and sorted(set(cells), key=int) == list(cells)
        and len(cells[0]) < 3
    )


def _column_dimension(headers: dict[int, str]) -> Dimension:
    """A phrase that all the headers start with, such as `Payments due by period`, is their heading."""
    columns = zip(*(header.split() for header in headers.values()), strict=False) if len(headers) > 1 else ()
    shared = [words[0] for words in takewhile(lambda words: len(set(words)) == 1, columns)]
    heading = " ".join(shared)
    if len(shared) < 3 or split_period(heading)[0] or stated_length(heading):
        return Dimension("", COLUMNS, headers)
    return Dimension(heading, COLUMNS, {c: " ".join(header.split()[len(shared) :]) for c, header in headers.items()})


def _split(heading: str, names: dict[int, str]) -> list[Dimension]:
    """Names that hold several keys, as `North: Rent` and Eurostat's `A,PC,DE` do, are several dimensions."""
    mark = "," if "\\" in heading else ": "
    headings = heading.partition("\\")[0].split(mark)
    counts = Counter(name.count(mark) for name in names.values())
    if len(headings) == 1 and counts[0] > 0.25 * len(names):
        return [Dimension(heading, ROWS, names)]
    headings = headings if len(headings) > 1 else ["", heading]
    parts = {r: name.split(mark, len(headings) - 1) + [""] * len(headings) for r, name in names.items()}
    return [Dimension(text, ROWS, {r: keys[k] for r, keys in parts.items()}) for k, text in enumerate(headings)]


def facts_of(table: Table) -> Facts:
    """The facts of a table that has one header row, as `read_table` and `Table.tidied` give it."""
    return _facts(table, table.notes, id(table))


@lru_cache(maxsize=4)
def _facts(table: Table, notes: tuple[str, ...], identity: int) -> Facts:
    """Equal tables can differ in their notes and in the units of their cells."""
    return Facts(table)
