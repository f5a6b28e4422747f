"""Make a study's records fit to publish without its tables: python tools/withhold_row_names.py STUDY_FOLDER.

A program such as `table_sum(rent, none)` quotes a row's name. Where a run wrote one, only its verdicts are kept.
"""

import sys
from pathlib import Path

from nrpd_utils.core.program import Program
from nrpd_utils.study.records import Result, read_results, write_result


def main(folder: Path) -> None:
    for result in read_results(folder):
        outcomes = {}
        for name, outcome in result.outcomes.items():
            quotes_a_row = any(Program.parse(text).row_headers for text in outcome.get("programs", ()))
            verdicts = {measure: values for measure, values in outcome.items() if measure != "programs"}
            outcomes[name] = verdicts if quotes_a_row else outcome
        write_result(folder, Result(result.record, outcomes))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
