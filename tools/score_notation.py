"""Score the shipped `nrpd` on the reworded descriptions, as they are and in the paper's notation, and record it.

NRPD_DATA=data python tools/score_notation.py
"""

from pathlib import Path

import nrpd_utils as nrpd
from nrpd_extras.additions import CODE
from nrpd_utils.core.files import read_json, write_json
from nrpd_utils.model.hardware import choose_hardware
from nrpd_utils.model.prediction import evaluate
from nrpd_utils.model.storing import model_folder
from nrpd_utils.study.provenance import code_version

RECORD = Path(__file__).resolve().parents[1] / "figures" / "reference" / "notation.json"
SETS = ("finqa", "finqa_reworded", "finqa_reworded_normalized")


def main() -> None:
    data = nrpd.open_study("laptop").data
    model = nrpd.ProgramGenerator.from_pretrained("nrpd")
    tests = {}
    for name in SETS:
        data.make(name)
        examples = data.load(name, "test")
        accuracy = evaluate(model, examples, choose_hardware(precision="fp32")).program_accuracy
        tests[name] = {"n": len(examples), "program_accuracy": accuracy}
    weights = read_json(model_folder("nrpd") / "config.json")["weights_digest"]
    write_json(RECORD, {"nrpd_format": 1, "weights": weights, "commit": code_version(CODE)["commit"], "tests": tests})


if __name__ == "__main__":
    main()
