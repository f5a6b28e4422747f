"""A study of the reader's own domain: the files that decide it, and the names of its sets and its examples.

The sets themselves are added by the extras, which read people's files.
"""

from pathlib import Path

from nrpd_utils.core.errors import SettingsError
from nrpd_utils.core.files import digest, file_digest

DOMAIN_NOTEBOOK = "11_your_own_domain"
QUESTIONS = "questions.csv"
TABLES = "tables"
OWN = "domain"  # The labelled questions.
OWN_TESTS = (OWN, "domain_anonymized")
OWN_GENERATED = "domain_descjargon"
OWN_PRETRAINING = f"{OWN_GENERATED}_anonymized"
OWN_SETS = (*OWN_TESTS, OWN_GENERATED, OWN_PRETRAINING)
WEIGHTS_ALONE = "nrpd_weights_alone"  # NRPD from `pretrain_weights`, with no questions generated from the domain.


def not_in_a_domain(what: str) -> SettingsError:
    """Return the error for a part of the paper's own study that a study of a domain was asked for."""
    return SettingsError(
        f"With domain set, a study has no use for {what}. Its notebook is {DOMAIN_NOTEBOOK}, its exhibits are "
        f"table3 and figure3, and its sets are {', '.join(OWN_SETS)}."
    )


def _visible(folder: Path, pattern: str) -> list[Path]:
    """Return the files in a folder that fit a pattern, but for hidden ones and those that Excel locks a file with."""
    files = [path for path in sorted(folder.glob(pattern)) if path.is_file()]
    return [path for path in files if not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)]


def question_files(folder: Path) -> list[Path]:
    """Return a domain's `questions.csv` or, if it has none, its files in FinQA's format."""
    layout = f"{TABLES}/ and {QUESTIONS}, or .json files in FinQA's format"
    if not folder.is_dir():
        raise SettingsError(f"domain={folder} is not a folder. Give one that holds {layout}.")
    files = _visible(folder, QUESTIONS) or _visible(folder, "*.json")
    if not files:
        raise SettingsError(f"domain={folder} has no questions. It should hold {layout}.")
    return files


def content_of(folder: Path) -> str:
    """Return a hash of a domain's questions and tables."""
    files = [*question_files(folder), *_visible(folder / TABLES, "**/*")]
    return digest({path.relative_to(folder).as_posix(): file_digest(path) for path in files})


def id_with_table(table_key: str, own_id: str) -> str:
    """Return an example's id in a domain. It names the table, so that a report can group by table from ids alone."""
    return f"{table_key}:{own_id}"


def table_of(example_id: str) -> str:
    """Return the key of the table that a domain's example asks about."""
    return example_id.partition(":")[0]
