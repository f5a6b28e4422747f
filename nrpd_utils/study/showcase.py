"""Figure 1's two examples. They are our own, and every run records what it predicts for them."""

from nrpd_utils.core.example import Example
from nrpd_utils.core.program import Program
from nrpd_utils.core.score import rounded
from nrpd_utils.core.table import Table
from nrpd_utils.paper.descriptions import describe


def _example(name: str, question: str, rows: list[list[str]], gold: str) -> Example:
    table = Table.from_rows(rows)
    program = Program.parse(gold)
    return Example(
        id=name,
        question=question,
        table=table,
        program=program,
        answer=rounded(program.execute(table)),
        description=describe(program, table),
        rows=tuple(range(1, len(rows))),
    )


SHOWCASE = (
    _example(
        "a plain question",
        "by what percentage did rent grow from 2021 to 2022?",
        [
            ["", "2023", "2022", "2021"],
            ["wages", "$ 910", "$ 870", "$ 845"],
            ["rent", "264", "240", "192"],
            ["total costs", "$ 1174", "$ 1110", "$ 1037"],
        ],
        "subtract(240, 192), divide(#0, 192)",
    ),
    _example(
        "a question with jargon",
        "what was the quick ratio in 2022?",
        [
            ["", "2023", "2022"],
            ["inventory", "$ 310", "$ 275"],
            ["current assets", "1240", "1085"],
            ["current liabilities", "620", "540"],
        ],
        "subtract(1085, 275), divide(#0, 540)",
    ),
)
