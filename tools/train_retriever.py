"""Train the retriever on FinQA's training split, and record how it compares with the others on the dev split."""

import random
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
import typer
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from nrpd_utils.core.files import file_digest, write_json
from nrpd_utils.core.numbers import face_value
from nrpd_utils.data.finqa import Record, is_table_only, read_finqa
from nrpd_utils.paper.context import Retrieval, within_reach
from nrpd_utils.paper.descriptions import described, locate, operand_rows
from nrpd_utils.paper.facts import RETRIEVER_WEIGHTS, Fact, facts_of
from nrpd_utils.paper.retriever import FOLDS, Inputs, Ranker, batch_of, fold_of, inputs_of

RECORD = Path(__file__).resolve().parents[1] / "figures" / "reference" / "retriever.json"
EPOCHS = 20
BATCH_SIZE = 32


def labels_of(record: Record, facts: list[Fact]) -> Tensor:
    """Return 1 for each row that the program reads, and for each sentence with an operand that the table lacks."""
    program, rows = record.example.gold, operand_rows(record)
    in_table = locate(program, record.example.table)
    from_text = {face_value(literal) for literal in program.literals if literal not in in_table}

    def is_needed(fact: Fact) -> bool:
        if fact.is_row:
            return fact.place in rows
        return not from_text.isdisjoint(map(face_value, fact.numbers))

    return torch.tensor([float(is_needed(fact)) for fact in facts])


def trained_ranker(pages: list[tuple[Inputs, Tensor]], seed: int) -> Ranker:
    torch.manual_seed(seed)
    ranker, rng = Ranker(), random.Random(seed)
    starts = range(0, len(pages), BATCH_SIZE)
    optimizer = torch.optim.AdamW(ranker.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, max_lr=5e-3, total_steps=EPOCHS * len(starts))
    for _ in range(EPOCHS):
        rng.shuffle(pages)
        for start in starts:
            inputs, labels = zip(*pages[start : start + BATCH_SIZE], strict=True)
            batch, right = batch_of(inputs), pad_sequence(list(labels), batch_first=True)
            functional.binary_cross_entropy_with_logits(ranker(batch)[batch.is_real], right[batch.is_real]).backward()
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
    return ranker


def train(records: list[Record]) -> None:
    pages = []
    for record in records:
        facts = facts_of(record.page)
        pages.append((fold_of(record.page), inputs_of(record.page, facts), labels_of(record, facts)))
    rankers = nn.ModuleList()
    for held_out in range(FOLDS):
        others = [(inputs, labels) for fold, inputs, labels in pages if fold != held_out]
        rankers.append(trained_ranker(others, seed=held_out))
    save_file(rankers.half().state_dict(), RETRIEVER_WEIGHTS)


def quality(records: list[Record], retrieval: Retrieval) -> dict[str, Any]:
    examples = [described(record, retrieval, training=False) for record in records]
    return {
        "n": len(examples),
        "within_reach": 100 * fmean(map(within_reach, examples)),
        "distracting_rows": fmean(len(set(e.rows) - set(e.operand_rows)) for e in examples),
        "sentences": fmean(len(e.prose) for e in examples),
    }


def main(finqa_folder: Path) -> None:
    training = [record for record in read_finqa(finqa_folder / "train.json") if record.example.program]
    train(training)
    dev = [record for record in read_finqa(finqa_folder / "dev.json") if is_table_only(record.example)]
    questions: dict[str, tuple[list[Record], tuple[Retrieval, ...]]] = {
        "dev, with model_input": ([record for record in dev if record.retrieved], ("official", "learned", "lexical")),
        "dev": (dev, ("learned", "lexical")),
        "train": ([record for record in training if is_table_only(record.example)], ("learned",)),
    }
    lines = [
        {"questions": name, "retrieval": retrieval, **quality(records, retrieval)}
        for name, (records, retrievals) in questions.items()
        for retrieval in retrievals
    ]
    write_json(RECORD, {"nrpd_format": 1, "weights": file_digest(RETRIEVER_WEIGHTS), "table_only": lines})


if __name__ == "__main__":
    typer.run(main)
