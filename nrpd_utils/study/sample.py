"""The built-in sample: invented companies and model-written questions, laid out as a real data folder."""

import random
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import orjson

from nrpd_utils.core.example import Example
from nrpd_utils.core.files import write_bytes, write_json
from nrpd_utils.core.numbers import cell_number
from nrpd_utils.core.program import Program
from nrpd_utils.core.score import rounded
from nrpd_utils.core.table import cells_holding
from nrpd_utils.data.download import HITAB_FILE, TATQA_FILE
from nrpd_utils.data.sample_filings import write_sample_filings
from nrpd_utils.data.sec.ingest import ingest
from nrpd_utils.paper.context import lexical_rows, row_text
from nrpd_utils.paper.descriptions import infix, table_only
from nrpd_utils.paper.generation.generate import generate, split_by_company

PROSE_SHARE = 0.15  # As in FinQA, some questions are about the text, and the table-only subset leaves them out.


def _record(example: Example, number: int, rng: random.Random) -> dict[str, Any]:
    staff = rng.randrange(2_001, 90_000, 2) + 100_000
    sites = rng.randint(11, 99)
    prose = [f"{example.source.lower()} is an invented company .", f"it had {staff} employees at {sites} sites ."]
    evidence = {f"table_{row}": row_text(example.table, row) for row in example.operand_rows}
    retrieved = {f"table_{row}": row_text(example.table, row) for row in lexical_rows(example.question, example.table)}
    if rng.random() < PROSE_SHARE:
        program = Program.parse(f"divide({staff}, {sites})")
        question = rng.choice(("how many employees were there at each site?", "what was the average staff of a site?"))
        example = replace(example, question=question, program=program, answer=rounded(program.execute()))
        evidence = retrieved = {"text_1": prose[1]}
    return {
        "id": f"INVENTED/{example.id.split('-')[1]}/page_{number}.pdf-1",
        "pre_text": prose,
        "post_text": [],
        "table": example.table.rows,
        "qa": {
            "question": example.question,
            "program": str(example.program),
            "exe_ans": example.answer,
            "gold_inds": evidence,
            "model_input": list(retrieved.items()),
        },
    }


def write_sample_finqa(folder: Path, sizes: tuple[int, int, int], seed: int = 0, max_words: int | None = None) -> None:
    """Write finqa/train.json, dev.json and test.json, about other books than those of the sample's filings."""
    with tempfile.TemporaryDirectory() as scratch:
        write_sample_filings(Path(scratch), companies=10, seed=seed + 1)
        statements, _ = ingest(Path(scratch))
    rng = random.Random(f"sample {seed}")
    for (split, tables), size in zip(split_by_company(statements, seed).items(), sizes, strict=True):
        examples = generate(tables, "numreason", size, seed + 1, split, max_words)
        write_json(folder / "finqa" / f"{split}.json", [_record(e, n, rng) for n, e in enumerate(examples)])


def _as_printed(cell: str) -> str:
    number = cell_number(cell)
    if number is None or number.endswith("%"):
        return number or cell
    return f"({number[1:]})" if number[0] == "-" else number


def write_sample_tatqa(folder: Path, finqa_file: Path) -> None:
    """Write one of the sample's FinQA files in TAT-QA's format, with its kind of headers and negatives."""
    records = []
    for example in table_only(finqa_file, "lexical", False):
        (corner, *columns), *body = example.table.rows
        blank = [""] * len(columns)
        rows = [["", "Invented figures", *blank[1:]], [corner, *columns], ["Continuing operations:", *blank]]
        rows += [[row[0].capitalize(), *map(_as_printed, row[1:])] for row in body]
        question = {"uid": example.id, "question": example.question.capitalize(), "answer": example.answer}
        question |= {"derivation": infix(example.gold, {}), "answer_type": "arithmetic", "answer_from": "table"}
        records.append({"table": {"table": rows}, "questions": [question]})
    write_json(folder / "tatqa" / TATQA_FILE, records)


def write_sample_hitab(folder: Path, finqa_file: Path) -> None:
    """Write one of the sample's FinQA files in HiTab's format. Every third table has no question, as in training."""
    samples = []
    for number, example in enumerate(table_only(finqa_file, "lexical", False)):
        table = example.table
        cells = {literal: cells_holding(literal, table)[0] for literal in example.gold.literals}
        grid = [table.rows[0], *([row[0], *map(_as_printed, row[1:])] for row in table.rows[1:])]
        raw = {"title": "Invented figures", "texts": grid, "merged_regions": []}
        write_json(folder / "hitab" / "tables" / "raw" / f"{number}.json", raw)
        names = {literal: f"{chr(ord('A') + column)}{row + 1}" for literal, (row, column) in cells.items()}
        formula = "=" + infix(example.gold, names).translate(str.maketrans("[]", "()", " "))
        sample = {"id": example.id, "table_id": str(number), "question": example.question, "answer": [example.answer]}
        places = {names[literal]: str(place) for literal, place in cells.items()}
        if number % 3 != 0:
            samples.append(sample | {"answer_formulas": [formula], "reference_cells_map": places})
    write_bytes(folder / "hitab" / HITAB_FILE, b"\n".join(map(orjson.dumps, samples)))
