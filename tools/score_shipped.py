"""Test the shipped `whole_page` on the blind descriptions, as a run of the study `reference`.

NRPD_DATA=data python tools/score_shipped.py
"""

import nrpd_utils as nrpd
from nrpd_utils.study import Run
from nrpd_utils.study.cluster import summary
from nrpd_utils.study.runner import carry_out
from nrpd_utils.study.sets import with_sources

RUN = Run("shipped_whole_page", "finqa_full")


def main() -> None:
    study = nrpd.open_study("laptop", name="reference")
    for name in with_sources(name for name, _ in study.data_needed(RUN)):
        study.data.make(name)
    print(summary(carry_out(study, RUN)))


if __name__ == "__main__":
    main()
