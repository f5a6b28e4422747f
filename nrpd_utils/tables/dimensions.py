"""The dimensions of a table: its sections, its columns of names and its column headers, each with its labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from nrpd_utils.core.layout import Row
from nrpd_utils.tables.periods import split_period, stated_length
from nrpd_utils.tables.roles import Role, role_of
from nrpd_utils.tables.words import stems

ROWS, COLUMNS = 0, 1
MOST_LEVELS = 6
Labels = dict[int, str]  # The label of each row, or of each column.
_ACCOUNT_PATH = re.compile(r"(?:assets|liabilities|equity|income|revenues?|expenses?):\S", re.I)
_ZERO = re.compile(r"[-$ 0.]*")
_INDEX_HEADING = re.compile(r"|index|#|unnamed.*", re.I)


@dataclass
class Dimension:
    """One way in which facts differ: a column of names or keys, the sections, or the column headers."""

    heading: str
    axis: int
    label_at: Labels
    is_section: bool = False
    is_time: bool = False  # Whether its labels held periods. What is left of them is such as `Thereafter`.
    is_of_records: bool = False  # Whether its labels name records, such as payees, and not measures.
    roles: dict[str, Role] = field(default_factory=dict)  # Where the layout or the figures overrule a label's words.

    def role(self, label: str) -> Role:
        """Return whether one of its labels names a part, a total or a derived figure."""
        return self.roles.get(label) or role_of(label)

    @cached_property
    def places(self) -> dict[str, list[int]]:
        """Return the rows or columns that have each label."""
        places = defaultdict(list)
        for place, label in self.label_at.items():
            places[label].append(place)
        return dict(places)

    @cached_property
    def heading_stems(self) -> frozenset[str]:
        """Return the stems of the heading, and those that all the labels share."""
        parts = [label for label in islice(self.places, 50) if label and role_of(label) == "part"]
        heading = frozenset(stems(self.heading))
        if len(parts) < 2:
            return heading
        return heading | frozenset.intersection(*(frozenset(stems(label)) for label in parts))

    def relabel(self, label_at: Labels) -> None:
        """Replace the labels, and forget the `places` of the old ones."""
        self.label_at = label_at
        vars(self).pop("places", None)


def first_labels(dimensions: Iterable[Dimension], count: int) -> Iterator[str]:
    """Yield the first `count` distinct labels of each dimension, which are enough to judge a long table by."""
    for dimension in dimensions:
        yield from islice(dimension.places, count)


def zero_headings(rows: Sequence[Row]) -> set[int]:
    """Return the rows that head a section although they hold zeros, as `Income` does above `Total Income`."""
    totals: dict[frozenset[str], int] = {}
    found = set()
    for at in reversed(range(1, len(rows))):
        name, *cells = rows[at]
        if role_of(name) == "total":
            totals[frozenset(stems(name)) - {"total"}] = at
        elif totals and name and all(_ZERO.fullmatch(cell) for cell in cells):
            its_total = totals.get(frozenset(stems(name)), at)
            if its_total > at + 1:
                found.add(at)
    return found


def row_dimensions(rows: Sequence[Row], figure_rows: list[int], key_columns: list[int]) -> list[Dimension]:
    """Return the dimensions that tell rows apart: the sections, the names in the first column, then the other keys."""
    header = rows[0]
    names, sections = _names_and_sections(rows, figure_rows)
    if key_columns and _are_row_numbers(header[0], names):
        names = dict.fromkeys(names, "")
    keys = []
    for column in key_columns:
        labels = {row: rows[row][column] for row in figure_rows}
        keys.append(Dimension(header[column], ROWS, labels))
    return [*sections, *_name_dimensions(header[0], names), *keys]


def _names_and_sections(rows: Sequence[Row], figure_rows: list[int]) -> tuple[Labels, list[Dimension]]:
    """Return the name of each row of figures, and a dimension for each level of sections, the outer one first.

    A row without figures heads a section. Of two such rows together, the first heads the outer section.
    """
    has_figures = set(figure_rows)
    names: Labels = {}
    inner_at: Labels = {}
    outer_at: Labels = {}
    inner = outer = ""
    first = 0 if 0 in has_figures else 1
    for at in range(first, len(rows)):
        printed = rows[at][0]
        if at not in has_figures:
            if at > 1 and at - 1 not in has_figures:
                outer = inner
            inner = printed.rstrip(" :")
            continue
        name = printed.removeprefix(f"{inner}: ")
        names[at] = name
        inner_at[at] = inner
        outer_at[at] = outer
        if inner and _closes_section(name, inner):
            if _is_total_of_prefixed_rows(name, inner, rows[:at]):
                names[at] = "Total"
            inner = ""
        elif _is_total_of_several_sections(printed, inner):
            inner_at[at] = ""
            inner = ""
    levels = [labels for labels in (outer_at, inner_at) if any(labels.values())]
    return names, [Dimension("", ROWS, labels, is_section=True) for labels in levels]


def _closes_section(name: str, section: str) -> bool:
    """Return whether a row is a total that is named by no other words than its section's."""
    return role_of(name) == "total" and set(stems(name)) <= {"total", *stems(section)}


def _is_total_of_prefixed_rows(name: str, section: str, rows_above: Sequence[Row]) -> bool:
    """Return whether a row is the total of just its section, and a row above has that section as a prefix.

    `Total revenue` after `Revenue: Europe` is.
    `Total liabilities` under `Non-current liabilities` ends that section, but is more than its total.
    """
    if set(stems(name)) not in ({"total"}, {"total", *stems(section)}):
        return False
    return any(row[0].startswith(f"{section}: ") for row in rows_above)


def _is_total_of_several_sections(name: str, section: str) -> bool:
    """Return whether a row is one such as `Total liabilities and equity`, which belongs to no section above it."""
    return " and " in name and role_of(name) == "total" and not set(stems(section)) <= set(stems(name))


def _are_row_numbers(heading: str, names: Labels) -> bool:
    """Return whether the first column only numbers the rows."""
    if not _INDEX_HEADING.fullmatch(heading):
        return False
    return all(name.removeprefix("row ").isdigit() for name in names.values())


def _name_dimensions(heading: str, names: Labels) -> list[Dimension]:
    """Return a dimension for each key in the names. `North: Rent` holds two keys, and Eurostat's `A,PC,DE` three."""
    separator = "," if "\\" in heading else ": "
    headings = heading.partition("\\")[0].split(separator)
    if depth := _depth_of_paths(names):
        separator = ":"
        headings = [""] * depth
    elif len(headings) == 1:
        names_by_count = Counter(name.count(separator) for name in names.values())
        if names_by_count[0] > 0.25 * len(names):
            return [Dimension(heading, ROWS, names)]
        headings = ["", heading]
    padding = [""] * len(headings)
    keys_at = {row: name.split(separator, len(headings) - 1) + padding for row, name in names.items()}
    dimensions = []
    for level, own_heading in enumerate(headings):
        labels = {row: keys[level] for row, keys in keys_at.items()}
        dimensions.append(Dimension(own_heading, ROWS, labels, is_of_records=bool(depth and level)))
    return dimensions


def _depth_of_paths(names: Labels) -> int:
    """Return the levels of accounts such as `expenses:food:dining`, or 0 unless most names are such paths.

    It is 0 too if an account has a row beside those below it, since that row may or may not include them.
    """
    paths = [name.split(":") for name in names.values() if _ACCOUNT_PATH.match(name)]
    parents = {":".join(path[:level]) for path in paths for level in range(1, len(path))}
    if len(paths) <= len(names) / 2 or not parents.isdisjoint(names.values()):
        return 0
    return min(max(map(len, paths)), MOST_LEVELS)


def column_dimension(headers: Labels) -> Dimension:
    """Return the headers' dimension. A phrase that starts them all, such as `Payments due by period`, heads it."""
    shared = _shared_start(list(headers.values()))
    heading = " ".join(shared)
    period, _ = split_period(heading)
    if len(shared) < 3 or period or stated_length(heading):
        return Dimension("", COLUMNS, headers)
    labels = {column: " ".join(header.split()[len(shared) :]) for column, header in headers.items()}
    return Dimension(heading, COLUMNS, labels)


def _shared_start(headers: list[str]) -> list[str]:
    """Return the words that all the headers start with, if there are several headers."""
    if len(headers) < 2:
        return []
    shared = []
    for words in zip(*(header.split() for header in headers), strict=False):
        if len(set(words)) > 1:
            break
        shared.append(words[0])
    return shared
