"""`nrpd bench --scaling asking`: the rule on a long table."""

import tempfile
import time
from pathlib import Path

from nrpd_extras.ask.reasoner import Reasoner
from nrpd_utils.study.datasets import Datasets
from nrpd_utils.tables.tables import read_table

ROWS = 10_000


def asking(data: Datasets, times: int) -> tuple[int, float]:
    """Return the cells summed and the seconds of reading a CSV file, asking about one row, and summing a column."""
    lines = (f"item {row},{row},{row % 97}.5,3,4,5\n" for row in range(ROWS * times))
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "table.csv"
        path.write_text("item,2023,2022,2021,2020,2019\n" + "".join(lines))
        started = time.process_time()
        table = read_table(path)
    Reasoner.load().ask(table, "How much did item 777 grow from 2022 to 2023?")
    summed = Reasoner.load().ask(table, "", "sum of 2023")
    return len(summed.cells), time.process_time() - started
