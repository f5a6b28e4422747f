"""Picking the tables that we use out of HiTab's archive, however its folders are laid out."""

from collections.abc import Collection
from io import BytesIO
from pathlib import PureWindowsPath
from typing import Any
from zipfile import BadZipFile, ZipFile

import orjson

from nrpd_utils.core.errors import DataError

RAW_KEYS = {"title", "texts", "merged_regions"}


def _samples(content: bytes) -> list[dict[str, Any]]:
    return [orjson.loads(line) for line in content.splitlines() if line.strip()]


def wanted_tables(dev: bytes, training: bytes) -> set[str]:
    """Return the names of the dev split's tables, and of the training split's that are not from Wikipedia."""
    try:
        statistical = [sample for sample in _samples(training) if sample["table_source"] != "totto"]
        return {str(sample["table_id"]) for sample in (*_samples(dev), *statistical)}
    except (KeyError, TypeError, ValueError) as error:
        raise DataError(f"Its dev or training file does not hold HiTab's questions ({error!r}).") from error


def _is_raw_table(content: bytes) -> bool:
    """Return whether a file is a table as printed. Another file of the same name may hold it in another form."""
    try:
        table = orjson.loads(content)
    except orjson.JSONDecodeError:
        return False
    return isinstance(table, dict) and table.keys() >= RAW_KEYS


def raw_tables(archive: bytes, names: Collection[str]) -> dict[str, bytes]:
    """Return the file of each named table, found by its name and its content."""
    found = {}
    try:
        with ZipFile(BytesIO(archive)) as zipped:
            for member in zipped.namelist():
                path = PureWindowsPath(member)  # It splits at either kind of slash.
                if path.suffix == ".json" and path.stem in names and _is_raw_table(content := zipped.read(member)):
                    found[path.stem] = content
    except BadZipFile as error:
        raise DataError(f"Its archive is not a zip file ({error}).") from error
    if missing := sorted(set(names) - found.keys()):
        raise DataError(f"Its archive lacks {len(missing)} of the {len(names)} tables, such as {missing[0]}.json.")
    return found
