"""The public names. Each is imported when it is first used."""

from .finqa import read_finqa, training_sample
from .sec.facts import read_statements
from .sec.ingest import fact_files, ingest
from .sec.tables import period_name, statement_frame

__all__ = ["fact_files", "ingest", "period_name", "read_finqa", "read_statements", "statement_frame", "training_sample"]
