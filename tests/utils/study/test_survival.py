"""Real kills, a full disk, two processes in one folder, and a cluster that loses a worker."""

import asyncio
import gc
import re
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from unittest.mock import MagicMock

import nbformat
import pandas as pd
import psutil
import pytest
from conftest import ROOT, command
from nbclient.exceptions import DeadKernelError

from nrpd_utils.core.errors import SettingsError, StorageError
from nrpd_utils.core.files import read_json
from nrpd_utils.report.results import read_report, results_frame
from nrpd_utils.study import notebooks, plan
from nrpd_utils.study.cluster import carry_out_all
from nrpd_utils.study.records import read_result

# Long enough to be caught in mid-run, with a checkpoint after nearly every step.
LONG = {
    "runs": "nrpd-finance-100,baseline-finance-100",
    "pretrain_epochs": 6,
    "further_epochs": 8,
    "checkpoint_seconds": 0.05,
}


def heed():
    """Tests that were started in the background ignore Ctrl-C, and their children would too."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@contextmanager
def running(arguments, log):
    with log.open("a") as output:
        process = subprocess.Popen(list(map(str, arguments)), stdout=output, stderr=output, preexec_fn=heed)
        try:
            yield process
        finally:
            process.kill()
            process.wait()


def wait_for(condition, *processes):
    deadline = time.monotonic() + 300
    while not (found := condition()):
        assert time.monotonic() < deadline
        assert all(process.poll() is None for process in processes)
        time.sleep(0.01)
    return found


def essence(folder):
    """What must not depend on how a study was run: each prediction and verdict, and the dev scores."""
    return {
        run.name: (r.outcomes, r.record["showcase"], r.record["training"]["dev"])
        for run, r in read_report(folder).results.items()
    }


def weights(work):
    return {path.parts[-3]: read_json(path)["weights_digest"] for path in work.glob("runs/*/model/config.json")}


@pytest.fixture
def undisturbed(with_data, tmp_path):
    """The same study, made in peace in a work folder of its own."""
    shutil.copytree(tmp_path / "work", tmp_path / "calm")
    study = with_data(**LONG | {"checkpoint_seconds": 999}, name="calm", work_folder=tmp_path / "calm")
    list(carry_out_all(study, study.runs))
    return study


def assert_same(undisturbed, tmp_path):
    assert len(essence(undisturbed.folder)) == 3
    assert essence(tmp_path / "figures" / "rough") == essence(undisturbed.folder)
    assert weights(tmp_path / "work") == weights(tmp_path / "calm") != {}
    assert not [*tmp_path.glob("work/runs/*/checkpoints"), *tmp_path.rglob("*.partial")]


def test_nrpd_run_survives_kills(undisturbed, tmp_path):
    options = [word for key, value in LONG.items() for word in ("--set", f"{key}={value}")]
    for notebook, run in {"06": "ssl-*", "07": "nrpd-*"}.items():
        arguments = command("run", "--name", "rough", "--only", notebook, *options)
        with running(arguments, tmp_path / "log") as process:
            wait_for(lambda run=run: len(list(tmp_path.glob(f"work/runs/{run}/checkpoints/step-*"))) > 1, process)
            for victim in (*psutil.Process(process.pid).children(recursive=True), process):
                victim.kill()
        with running(arguments + ["--only", "08"] * (notebook == "07"), tmp_path / "log") as process:
            assert process.wait() == 0, (tmp_path / "log").read_text()
    assert_same(undisturbed, tmp_path)
    resumed = {
        run.method
        for run, r in read_report(tmp_path / "figures" / "rough").results.items()
        if r.record["training"]["resumed_at"]
    }
    assert resumed == {"ssl", "nrpd"}
    written = pd.read_csv(tmp_path / "figures" / "rough" / "results.csv").program_accuracy
    assert written.equals(results_frame(read_report(undisturbed.folder)).program_accuracy)


def test_a_full_disk_is_one_error_and_nothing_is_lost(with_data, undisturbed, tmp_path):
    """The system refuses the writes for real, through the limit on a file's size."""
    study, usual = with_data(**LONG, name="rough"), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, usual[1]))
    try:
        with pytest.raises(StorageError, match=r"Cannot write .*Free some space"):
            list(carry_out_all(study, study.runs))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert not list(tmp_path.rglob("*.partial"))
    list(carry_out_all(study, study.runs))
    assert_same(undisturbed, tmp_path)


def test_two_processes_share_a_work_folder_and_train_each_run_once(undisturbed, tmp_path):
    code = f"""
import nrpd_utils as nrpd
from nrpd_utils.study import runner, training
train = training.train
training.train = lambda *given, **named: print("TRAINING", flush=True) or train(*given, **named)
study = nrpd.open_study("smoke", name="rough", **{LONG})
for run in study.runs:
    runner.carry_out(study, run)
"""
    with (
        running([sys.executable, "-c", code], tmp_path / "log") as one,
        running([sys.executable, "-c", code], tmp_path / "log") as two,
    ):
        assert (one.wait(), two.wait()) == (0, 0), (tmp_path / "log").read_text()
    assert (tmp_path / "log").read_text().count("TRAINING") == 3
    assert_same(undisturbed, tmp_path)


@pytest.fixture
def cluster(tmp_path):
    """A client, and two worker processes by name."""
    distributed = pytest.importorskip("distributed")
    local = ["--host", "127.0.0.1", "--protocol", "tcp", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    dask, contact, log = [sys.executable, "-m", "dask"], tmp_path / "scheduler.json", tmp_path / "log"
    with ExitStack() as stack:
        scheduler = stack.enter_context(
            running([*dask, "scheduler", *local, "--port", "0", "--scheduler-file", contact], log)
        )
        wait_for(lambda: contact.exists() and contact.read_text().endswith("}"), scheduler)
        address = read_json(contact)["address"]
        worker = [*dask, "worker", address, *local, "--nthreads", "1", "--no-nanny", "--memory-limit", "0"]
        workers = {name: stack.enter_context(running([*worker, "--name", name], log)) for name in ("one", "two")}
        client = stack.enter_context(distributed.Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        yield client, workers


def test_a_cluster_that_loses_a_worker_gives_a_local_runs_results(undisturbed, cluster, tmp_path):
    client, workers = cluster
    address, log = client.scheduler.address, tmp_path / "log"
    code = f"""
import nrpd_utils as nrpd
from nrpd_utils.study.cluster import carry_out_all
study = nrpd.open_study("smoke", name="rough", scheduler="{address}", **{LONG})
list(carry_out_all(study, study.runs))
"""
    with running([sys.executable, "-c", code], log) as driver:
        wait_for(lambda: list(tmp_path.glob("work/runs/ssl-*/checkpoints/step-*")), driver)
        (busy,) = [address for address, tasks in client.processing().items() if tasks]
        workers[client.scheduler_info()["workers"][busy]["name"]].kill()
        assert driver.wait() == 0, log.read_text()
    assert_same(undisturbed, tmp_path)
    assert read_json(tmp_path / "figures/rough/runs/ssl-descjargon_anonymized-100-s0.json")["training"]["resumed_at"]


def test_a_scheduler_address_that_makes_no_sense_is_named(with_data):
    pytest.importorskip("distributed")
    study = with_data(scheduler="nonsense://127.0.0.1:1")
    with pytest.raises(SettingsError, match="No Dask scheduler answers"):
        list(carry_out_all(study, study.runs))


def test_with_a_cluster_no_model_is_made_here_for_the_estimate_or_beyond_the_paper(
    with_data, cluster, smoke, monkeypatch
):
    study = with_data(scheduler=cluster[0].scheduler.address, runs="self_described-finqa-10,retested_nrpd_no_ssl-*")
    monkeypatch.setattr("torch.nn.Module.__init__", lambda *_, **__: pytest.fail("A model was made in the client."))
    assert (plan.plan(study, study.runs).minutes > 0).all()
    results = list(carry_out_all(study, [*study.beyond, *study.runs]))
    assert len(results) == 4
    for result in results:
        assert result.outcomes == read_result(smoke / "figures" / "smoke", result.run.name).outcomes


def test_the_slurm_recipe_replaces_workers_before_their_walltime(monkeypatch):
    parse_timedelta = pytest.importorskip("dask.utils").parse_timedelta
    (recipe,) = re.findall(r"```python\n([^`]*SLURMCluster.*?)```", (ROOT / "docs" / "reruns.md").read_text(), re.S)
    jobqueue, run_notebooks = MagicMock(), MagicMock()
    cluster = jobqueue.SLURMCluster.return_value.__enter__.return_value
    cluster.scheduler_address = "tcp://127.0.0.1:1"
    monkeypatch.setitem(sys.modules, "dask_jobqueue", jobqueue)
    monkeypatch.setattr("nrpd_utils.study.run_notebooks", run_notebooks)
    exec(recipe, {})
    options = jobqueue.SLURMCluster.call_args.kwargs
    flags = dict(zip(options["worker_extra_args"][::2], options["worker_extra_args"][1::2], strict=True))
    longest = parse_timedelta(flags["--lifetime"]) + parse_timedelta(flags["--lifetime-stagger"])
    assert longest < pd.Timedelta(options["walltime"]).total_seconds()
    assert cluster.adapt.called
    assert not cluster.scale.called
    (study,), chosen = run_notebooks.call_args
    assert study.settings.scheduler == cluster.scheduler_address
    assert not {path.stem[:2] for path in notebooks.notebook_paths(**chosen)} & {"05", "10"}  # They train in place.


def test_ctrl_c_in_training_is_one_message_and_keeps_the_notebook(with_data, tmp_path):
    settings = LONG | {"runs": "baseline-finance-100", "further_epochs": 500}
    options = [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
    with running(command("run", "--name", "rough", "--only", "07", *options), tmp_path / "log") as process:
        wait_for(lambda: list(tmp_path.glob("work/runs/*/checkpoints/step-*")), process)
        kernels = psutil.Process(process.pid).children()
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    log = (tmp_path / "log").read_text()
    assert "Stopped in 07_further_train" in log
    assert "Traceback" not in log
    assert not psutil.wait_procs(kernels, timeout=60)[1]
    assert nbformat.read(tmp_path / "work/notebooks/rough/07_further_train.ipynb", 4).cells


def test_a_cell_that_sees_its_kernel_shut_down_after_ctrl_c_logs_nothing(cli, monkeypatch, caplog):
    async def cell(error):
        raise error

    def execute(*_, **__):
        with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
            abandoned.extend(runner.get_loop().create_task(cell(errors.pop())) for _ in range(2))
            runner.run(asyncio.sleep(0))
        raise KeyboardInterrupt

    abandoned, errors = [], [DeadKernelError("Kernel died"), ValueError("another fault")]
    monkeypatch.setattr("papermill.execute_notebook", execute)
    assert cli("run", "--only", "08")[0] == 130
    abandoned.clear()
    gc.collect()
    assert "another fault" in caplog.text
    assert "Kernel died" not in caplog.text


def test_an_executed_notebook_is_whole_whatever_another_process_is_writing(cli, tmp_path, monkeypatch):
    """A second run starts and ends while the first has written half of its notebook."""
    kept, started = tmp_path / "work/notebooks/smoke/08_results.ipynb", []

    def execute(path, output, *_, **__):
        started.append(output)
        with output.open("w") as file:
            if len(started) == 2:
                file.write('{"writer": "the second, which has more to say"}')
                return
            file.write('{"writer": ')
            file.flush()
            assert cli("run", "--only", "08")[0] == 0
            assert read_json(kept)["writer"].startswith("the second")
            file.write('"the first"}')

    monkeypatch.setattr("papermill.execute_notebook", execute)
    assert cli("run", "--only", "08")[0] == 0
    assert read_json(kept) == {"writer": "the first"}
