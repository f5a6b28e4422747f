"""Test the shipped `nrpd` and `whole_page` on blind and reworded descriptions, as runs of the study `blind`.

NRPD_DATA=data python tools/score_shipped.py
"""

import nrpd_utils as nrpd
from nrpd_utils.study import Run
from nrpd_utils.study.cluster import summary
from nrpd_utils.study.runner import carry_out
from nrpd_utils.study.sets import with_sources

RUNS = (Run("shipped_nrpd", "finqa"), Run("shipped_whole_page", "finqa_full"))


def main() -> None:
    study = nrpd.open_study("laptop", name="blind", pretrain_weights="pretrained")
    for run in RUNS:
        for name in with_sources(name for name, _ in study.data_needed(run)):
            study.data.make(name)
        print(summary(carry_out(study, run)))


if __name__ == "__main__":
    main()
