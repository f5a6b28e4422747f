"""Testing models that are trained already: a run's own on further sets, or the shipped `whole_page`."""

from nrpd_extras.whole_page.model import WholePage
from nrpd_extras.whole_page.training import page_outcome
from nrpd_utils.model.prediction import evaluate
from nrpd_utils.model.storing import model_folder
from nrpd_utils.study import Run, Start, Study, Trained
from nrpd_utils.study.generators import hardware_for
from nrpd_utils.study.training import dev_examples, generator_test
from nrpd_utils.study.weights import stored_digest


def retest(study: Study, run: Run, start: Start) -> Trained:
    """Return the generator of a run's parent as it is, to be tested on the run's own test sets."""
    facts = {key: start.record[key] for key in ("train_examples", "dev")}
    return Trained(test=generator_test(study, run, start.model), facts=facts)


def shipped_whole_page(study: Study, run: Run, start: None) -> Trained:
    """Return the shipped `whole_page`, to be tested on a study's sets."""
    model = WholePage.from_pretrained("whole_page")
    hardware = hardware_for(study.settings)
    dev = dev_examples(study, run)
    facts = {
        "train_examples": 0,
        "dev": {"n": len(dev), "program_accuracy": evaluate(model, dev, hardware).program_accuracy},
        "weights": stored_digest(model_folder("whole_page")),
    }
    return Trained(test=lambda name, tests: page_outcome(model, tests, hardware), facts=facts)
