"""Reading a user's glossary: terms, each with its description."""

from collections.abc import Mapping
from pathlib import Path

from nrpd_utils.core.errors import DataError
from nrpd_utils.core.files import read_bytes
from nrpd_utils.solvers.interface import Glossary
from nrpd_utils.tables.records import FAULT, read_records
from nrpd_utils.tables.words import listed, words


def read_glossary(source: Glossary | str | Path | None) -> dict[str, str]:
    """From a mapping, a YAML or JSON file of `term: description`, or a CSV file with those two columns."""
    if isinstance(source, str | Path):
        path = Path(source)
        if path.suffix.lower() in (".yaml", ".yml", ".json"):
            import yaml

            try:
                source = yaml.load(read_bytes(path), yaml.BaseLoader) or {}
            except (yaml.YAMLError, RecursionError) as error:
                raise DataError(f"{path} cannot be read: {' '.join(str(error).split())}") from error
        else:
            source = {
                row["term"]: "" if FAULT in row else row["description"]
                for _, row in read_records(path, ("term", "description"))
            }
    if source is None:
        return {}
    if not isinstance(source, Mapping):
        raise DataError("A glossary has lines such as `occupancy: guests / beds`.")
    if faulty := [
        str(term) for term, text in source.items() if not (isinstance(text, str) and text and words(str(term)))
    ]:
        raise DataError(f"The glossary has no description for {listed(faulty)}. Put one with [ or a comma in quotes.")
    return {str(term): text for term, text in source.items()}
