"""The rows of our statements, and the US GAAP tags that filers report them under, read from line_items.toml."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from nrpd_utils.core.files import read_toml_beside

USD, SHARES, PER_SHARE = "usd", "shares", "usd_per_share"
SEC_UNITS = {USD: "USD", SHARES: "shares", PER_SHARE: "USD/shares"}
STATEMENTS = ("income", "balance", "cash_flow")
COMMON_INCOME = "NetIncomeLossAvailableToCommonStockholdersBasic"


@dataclass(frozen=True)
class LineItem:
    statement: str
    name: str
    tags: tuple[str, ...]  # The preferred one first.
    unit: str = USD
    # Any of the tags may be the total or only a part of it, depending on the filer, so the largest wins.
    is_total: bool = False
    # Tags of amounts that lie inside this one. A candidate smaller than one of them is not the total.
    parts: tuple[str, ...] = ()
    # A tag means this item only in a filing that has none of the tags listed for it.
    unless: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


def _line_item(entry: dict[str, Any]) -> LineItem:
    return LineItem(
        statement=entry["statement"],
        name=entry["name"],
        tags=tuple(entry["tags"]),
        unit=entry.get("unit", USD),
        is_total=entry.get("is_total", False),
        parts=tuple(entry.get("parts", ())),
        unless={tag: tuple(rivals) for tag, rivals in entry.get("unless", {}).items()},
    )


_DATA = read_toml_beside(__file__)
LINE_ITEMS = tuple(map(_line_item, _DATA["items"]))
BY_NAME = {item.name: item for item in LINE_ITEMS}
PARTIAL_TAGS: frozenset[str] = frozenset(_DATA["partial_tags"])  # Each is defined as a part of its item.
