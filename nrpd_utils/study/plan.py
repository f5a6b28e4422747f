"""What a study has left to do, and how long that will take."""

import time
from collections.abc import Sequence

import pandas as pd

from nrpd_utils.model.prediction import predict
from nrpd_utils.model.training import make_optimizer, train_step
from nrpd_utils.study.cluster import on_workers
from nrpd_utils.study.runner import finished, hardware_for, new_generator, recipe_for, test_limit, training_examples
from nrpd_utils.study.runs import Run
from nrpd_utils.study.sets import LABELLED
from nrpd_utils.study.study import Study


def throughput(study: Study, run: Run) -> tuple[float, float]:
    """Examples a second in training and in predicting, from a few steps on a run's own data."""
    hardware, recipe, model = (
        hardware_for(study.settings),
        recipe_for(run, study.settings),
        new_generator(study.settings),
    )
    optimizer, size = make_optimizer(model, recipe, hardware), recipe.batch_size
    examples = study.data.load(*study.data_used(run)[0], 3 * size)
    usable = [example for example in model.encode(examples) if example.targets]
    batches = [usable[at : at + size] for at in range(0, len(usable), size)]
    seconds = []
    for batch in batches[:1] + batches:  # The first is done twice: once to warm up.
        started = time.perf_counter()
        train_step(model.train(), optimizer, batch, recipe, hardware).item()
        seconds.append(time.perf_counter() - started)
    started = time.perf_counter()
    predict(model, examples, hardware)
    predicting = len(examples) / (time.perf_counter() - started)
    return len(usable) / sum(seconds[1:]) if usable else predicting / 3, predicting


def plan(study: Study, runs: Sequence[Run]) -> pd.DataFrame:
    """For each run, the examples that it trains on and predicts, and the minutes that it still needs."""
    s, lines, speeds = study.settings, {}, {}

    def size(name: str, split: str, limit: int | None) -> int:
        n = int(study.data.manifest(name)["splits"][split]["n"])
        return min(n, limit or n)

    for run in runs:
        recipe, (source, dev, *tests) = recipe_for(run, s), study.data_used(run)
        available = len(training_examples(study, run)) if source[0] in LABELLED else size(*source, None)
        trained = recipe.budget(available)
        predicted = s.dev_checks * size(*dev, s.dev_examples)
        predicted += sum(size(*test, test_limit(study, test[0])) for test in tests)
        if finished(study, run):
            lines[run.name] = ("finished", trained, predicted, 0.0)
            continue
        if run.stage not in speeds:
            # With a cluster, a model here would take a worker's GPU, or train on a login node.
            (speeds[run.stage],) = on_workers(throughput, study, [run])
        training, predicting = speeds[run.stage]
        lines[run.name] = ("to do", trained, predicted, (trained / training + predicted / predicting) / 60)
    return pd.DataFrame.from_dict(lines, orient="index", columns=["status", "training", "predicting", "minutes"])


def print_plan(study: Study, runs: Sequence[Run]) -> None:
    frame = plan(study, runs)
    left, minutes = int((frame.status == "to do").sum()), frame.minutes.sum()
    print(frame.round(1).to_string() if runs else "There are no such runs in this study.")
    if left:
        estimate = f"{minutes / 60:.1f} hours" if minutes > 90 else f"{minutes:.1f} minutes"
        where = "one worker, if it made them all" if study.settings.scheduler else "this machine"
        print(f"{left} runs to do: about {estimate} at the speed just measured on {where}.", flush=True)
