"""Write TAT-QA's dev split as a domain folder: python tools/tatqa_domain.py DATA_FOLDER OUT_FOLDER.

The first 70 tables, on which the rule was tuned, go to training. Of each eight of the rest, four go to test, one to dev
and three to training. A table with no arithmetic question is kept as an unlabelled one, unless its place is held out.
"""

import sys
from pathlib import Path

from nrpd_utils.core.files import read_json, write_json
from nrpd_utils.core.table import Table
from nrpd_utils.data.download import TATQA_FILE, ensure_tatqa
from nrpd_utils.data.finqa import SPLITS, in_finqa_style
from nrpd_utils.data.tatqa import read_questions
from nrpd_utils.paper.context import finqa_record

TUNED_ON = 70
TURNS = ("test", "train", "test", "dev", "test", "train", "test", "train")


def main(data_folder: Path, out: Path) -> None:
    ensure_tatqa(data_folder)
    source = data_folder / "tatqa" / TATQA_FILE
    examples, _ = read_questions(source)
    by_id = {example.id: example for example in examples}
    records: dict[str, list[object]] = {split: [] for split in SPLITS}
    for place, page in enumerate(read_json(source)):
        split = "train" if place < TUNED_ON else TURNS[place % len(TURNS)]
        own = [by_id[question["uid"]] for question in page["questions"] if question["uid"] in by_id]
        records[split] += map(finqa_record, own)
        if not own and split == "train":
            table = in_finqa_style(Table.from_rows(page["table"]["table"]).tidied())
            records[split].append({"id": page["table"]["uid"], "table": table.rows, "qa": {}})
    for split in SPLITS:
        write_json(out / f"{split}.json", records[split])


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
