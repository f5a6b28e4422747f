"""Reading a user's glossary: terms, each with its description."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nrpd_extras.interface import Glossary
from nrpd_utils.core.errors import DataError
from nrpd_utils.tables.records import FAULT, read_records
from nrpd_utils.tables.words import listed, stems, words

Entry = tuple[str, Any]  # A term, and what was given as its description.


def _entries(source: object) -> list[Entry]:
    if not isinstance(source, Mapping):
        raise DataError("A glossary has lines such as `occupancy: guests / beds`.")
    return [(str(term), text) for term, text in source.items()]


def _file_entries(path: Path) -> list[Entry]:
    if path.suffix.lower() in (".yaml", ".yml", ".json"):
        from nrpd_utils.core.strict_yaml import read_yaml

        return _entries(read_yaml(path, as_text=True) or {})
    records = read_records(path, ("term", "description"))
    return [(row["term"], "" if FAULT in row else row["description"]) for _, row in records]


def _check_distinct(terms: list[str]) -> None:
    """Raise a DataError if two terms have the same stems, since a question could not tell them apart."""
    seen: dict[tuple[str, ...], str] = {}
    for term in terms:
        key = stems(term)
        if key in seen:
            raise DataError(f"The glossary gives one term twice, as {seen[key]!r} and {term!r}. Keep or rename one.")
        seen[key] = term


def read_glossary(source: Glossary | str | Path | None) -> dict[str, str]:
    """Return the terms of a mapping, a YAML or JSON file of `term: description`, or a CSV file with those columns."""
    if source is None:
        return {}
    entries = _file_entries(Path(source)) if isinstance(source, str | Path) else _entries(source)
    faulty = [term for term, text in entries if not (isinstance(text, str) and text and words(term))]
    if faulty:
        raise DataError(f"The glossary has no description for {listed(faulty)}. Put one with [ or a comma in quotes.")
    _check_distinct([term for term, _ in entries])
    return dict(entries)
