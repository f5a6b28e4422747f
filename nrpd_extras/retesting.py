"""The paper's generators on the test sets beyond the paper."""

from nrpd_utils.study import Run, Start, Study, Trained
from nrpd_utils.study.training import generator_test


def retest(study: Study, run: Run, start: Start) -> Trained:
    """Return the generator of a run's parent as it is, to be tested on the run's own test sets."""
    facts = {key: start.record[key] for key in ("train_examples", "dev")}
    return Trained(test=generator_test(study, run, start.model), facts=facts)
