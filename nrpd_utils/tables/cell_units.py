"""The unit of a cell. Its own mark comes first, then its headers, then the table's title."""

from collections.abc import Sequence

from nrpd_utils.tables.units import NO_UNIT, Unit, unit_in
from nrpd_utils.tables.words import has, stems


def _units_in(texts: Sequence[str]) -> list[Unit]:
    return [unit for text in texts if (unit := unit_in(text))]


def unit_of_title(title: Sequence[str]) -> Unit:
    """Return the first kind of unit that a title's lines state, with the first scale that goes with that kind."""
    stated = _units_in(title)
    kind = next((unit.kind for unit in stated if unit.kind), "")
    fitting = [unit for unit in stated if unit.kind in ("", kind)] or [NO_UNIT]
    scaled = next((unit for unit in fitting if unit.scale != 1), fitting[0])
    return scaled._replace(kind=kind)


def unit_of_cell(mark: str, headers: Sequence[str], title_unit: Unit) -> Unit:
    """Return the unit of a cell that is printed with `mark`, such as `$` or `kg`. The nearest header comes first."""
    marked = Unit("x") if mark == "x" else unit_in(f"({mark})")
    if marked and not marked.is_money:
        return marked
    stated = _units_in(headers)
    unit = _first_with_kind(stated, only_money=marked is not None)
    if unit is None:
        title_unit = _as_far_as_it_applies(title_unit, " ".join(headers), is_money=marked is not None)
        unit = title_unit
        if marked:
            unit = Unit(marked.kind, scale=1 if title_unit.kind == "%" else title_unit.scale)
    return _with_stated_scale(unit, stated, title_unit)


def _first_with_kind(units: list[Unit], only_money: bool) -> Unit | None:
    """Return the first unit that is more than a scale. With `only_money`, it must be a currency."""
    if only_money:
        return next((unit for unit in units if unit.is_money), None)
    return next((unit for unit in units if unit.kind), None)


def _as_far_as_it_applies(title_unit: Unit, headers: str, is_money: bool) -> Unit:
    """Return what holds of a title's unit under these headers. Neither a count nor a rate is in `$ millions`."""
    has_count_word = has(headers, "counts")
    is_count = has_count_word and not has(headers, "flows") and not is_money
    if not is_count and not has(headers, "rates"):
        return title_unit
    if title_unit.is_money and "share" in stems(headers):
        return Unit(title_unit.kind)
    if title_unit.kind == "%" and not has_count_word:
        return title_unit
    return title_unit if title_unit.scale == 1 else NO_UNIT


def _with_stated_scale(unit: Unit, stated: list[Unit], title_unit: Unit) -> Unit:
    """Return a unit in the scale that a header such as `(thousands)` states, unless it has a scale of its own."""
    scale = next((each.scale for each in stated if each.scale != 1 and not each.kind), 0)
    if scale and unit.kind != "%" and unit.scale in (1, title_unit.scale):
        return unit._replace(scale=scale)
    return unit
