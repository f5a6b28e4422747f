"""Running the notebooks in order with papermill, and copying them out of an installed package."""

import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nrpd_utils.core import errors
from nrpd_utils.core.errors import NrpdError, SettingsError, StorageError
from nrpd_utils.core.files import write_bytes, write_error, write_json
from nrpd_utils.core.outputs import added_to
from nrpd_utils.core.progress import notice
from nrpd_utils.data.finqa import SPLITS
from nrpd_utils.paper.descriptions import table_only
from nrpd_utils.study.domain import DOMAIN_NOTEBOOK, not_in_a_domain
from nrpd_utils.study.folders import shipped, study_folder
from nrpd_utils.study.sets import made_by, set_named
from nrpd_utils.study.study import Study

COPIED = ("notebooks", "params", "examples")
RESULTS = "08_results"
LESSONS = ("05_program_generator", "10_ask_your_table")  # They train small models to show, and make nothing for a run.


def _number(notebook: Path) -> str:
    return notebook.stem.partition("_")[0]


def _title(notebook: Path) -> str:
    return notebook.stem.partition("_")[2]


def notebook_paths(only: Sequence[str]) -> list[Path]:
    """Return the notebooks that `only` names, by number or by name, in order."""
    paths = sorted(shipped("notebooks").glob("*.ipynb"))
    chosen = set()
    for name in only:
        stem = Path(name).stem
        found = [path for path in paths if stem in (path.stem, _title(path)) or stem.zfill(2) == _number(path)]
        if not found:
            raise SettingsError(f"There is no notebook {name!r}. The notebooks are {', '.join(p.stem for p in paths)}.")
        chosen.update(found)
    return sorted(chosen)


def needed_notebooks(study: Study) -> list[str]:
    """Return the notebooks that make a study's sets, its runs and its results.

    The lessons come with them unless particular runs or exhibits were asked for. A domain has one notebook for it all.
    """
    if study.settings.domain:
        return [DOMAIN_NOTEBOOK]
    for_data = map(made_by, study.sets_needed())
    for_runs = [run.notebook for run in (*study.runs, *study.beyond)]
    is_narrowed = study.settings.runs or study.settings.exhibits
    lessons = () if is_narrowed else LESSONS
    return sorted({*for_data, *for_runs, RESULTS, *lessons})


@contextmanager
def own_kernel(**variables: str) -> Iterator[None]:
    """Make the kernel `python3` this very interpreter, whatever else is installed, with these variables set."""
    before = os.environ.get("JUPYTER_PATH")
    with tempfile.TemporaryDirectory() as folder:
        # A kernel that is shut down in mid-cell, as on Ctrl-C, logs a traceback of its own closed socket as an error.
        argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}", "--log-level=CRITICAL"]
        spec = {"argv": argv, "display_name": "Python 3", "language": "python", "env": variables}
        write_json(Path(folder) / "kernels" / "python3" / "kernel.json", spec)
        os.environ["JUPYTER_PATH"] = os.pathsep.join(filter(None, (folder, before)))
        try:
            yield
        finally:
            del os.environ["JUPYTER_PATH"]
            os.environ.update({"JUPYTER_PATH": before} if before else {})


def _download_early(study: Study) -> None:
    """Fetch and read what 09_beyond_the_paper needs, since it comes only after all the paper's training."""
    for name in study.needs("09_beyond_the_paper"):
        entry = set_named(name)
        if entry.source is None:
            study.data.make(name)
        elif entry.download:
            entry.download(study.data)


def _check_early(study: Study, numbers: set[str]) -> None:
    """Find now what would otherwise stop a later notebook, minutes or days in."""
    s = study.settings
    if s.finqa_source == "real" and "03" in numbers:
        retrieval = "lexical" if s.retrieval == "learned" else s.retrieval  # Neither can fail, and this is quicker.
        for split in SPLITS:
            table_only(study.data.finqa_file(split, download=True), retrieval, False)
    if s.finqa_source == "real" and "09" in numbers and numbers & {"06", "07"}:
        _download_early(study)
    if numbers & {"06", "07"} and numbers & {"01", "02"}:
        from nrpd_utils.model.encoder import load_config, load_tokenizer

        load_config(s.encoder, s.encoder_layers, revision=s.encoder_revision)
        load_tokenizer(s.renaming_tokenizer or s.encoder)


def _results_folder(study: Study, notebook: Path) -> Path:
    """Return where a notebook's results go. With no domain, the domain's notebook opens a study of the nest boxes."""
    s = study.settings
    if notebook.stem == DOMAIN_NOTEBOOK and not s.domain:
        return s.figures_folder / f"{s.name}-nests"
    return study.folder


def run_notebooks(study: Study, only: Sequence[str] = ()) -> None:
    """Execute the notebooks that a study needs, or those that `only` names. The copies go to the work folder."""
    s = study.settings
    paths = notebook_paths(only or needed_notebooks(study))
    if s.domain and (others := [path.stem for path in paths if path.stem != DOMAIN_NOTEBOOK]):
        raise not_in_a_domain(" or ".join(others))
    names = [run.name for run in (*study.runs, *study.beyond)]
    if any(_results_folder(study, path) == study.folder for path in paths):
        notice(f"{study}\nIts {len(names)} runs: {', '.join(names)}")
    study.check_folder()
    numbers = set(map(_number, paths))
    if s.domain or numbers & {"06", "07"}:
        study.check_settings()
    _check_early(study, numbers)
    parameters: dict[str, Any] = s.model_dump(mode="json", exclude={"sec_user_agent"})
    executed = s.work_folder / "notebooks" / s.name
    # A name and address go by the environment, so that no executed notebook holds them.
    # NRPD_DRIVEN stops the overview from starting all this again.
    with own_kernel(NRPD_SEC_USER_AGENT=s.sec_user_agent or "", NRPD_DRIVEN="1"):
        for path in paths:
            notice(f"\n== {path.stem}")
            if path.stem == RESULTS and not (study_folder(s.figures_folder, s.name) / "study.json").exists():
                study.claim_folder()  # The notebook only looks at a study, and saves exhibits for one that is begun.
            _execute_or_explain(path, executed, parameters)
    folders = " and ".join(sorted({str(_results_folder(study, path)) for path in paths}))
    notice(f"\nResults are in {folders}, and the executed notebooks in {executed}.")


def _execute_or_explain(path: Path, executed: Path, parameters: dict[str, Any]) -> None:
    """Execute a notebook into the folder `executed`, and raise a failure that the user can mend as an NrpdError."""
    import papermill
    from nbclient.exceptions import DeadKernelError

    try:
        _execute(path, executed / path.name, parameters)
    except KeyboardInterrupt:
        # The abandoned cell may have seen its kernel shut down. asyncio logs that when it collects the task.
        logging.getLogger("asyncio").addFilter(_is_worth_logging)
        notice(f"\nStopped in {path.stem}. Run again to go on from the last checkpoint.")
        raise
    except papermill.PapermillExecutionError as error:
        if isinstance(ours := getattr(errors, error.ename, None), type):
            raise ours(error.evalue) from None
        raise
    except OSError as error:
        raise write_error(executed, error, "set NRPD_WORK") from error
    except DeadKernelError:
        raise NrpdError(f"The kernel of {path.stem} died, perhaps for want of memory. Run again to go on.") from None


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Return whether a message is about neither a dead kernel nor a parameter that the notebook does not list.

    `_execute_or_explain` reports the first, and `open_study` checks every parameter.
    """
    return not any(words in record.getMessage() for words in ("Passed unknown parameter", "Kernel died"))


def _execute(path: Path, executed: Path, parameters: dict[str, Any]) -> None:
    """Execute a notebook, and keep the copy even if it fails.

    papermill writes its output in place, again and again, so it gets a file that no other process shares.
    """
    import papermill

    executed.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        own = Path(folder) / path.name
        logging.getLogger("papermill").addFilter(_is_worth_logging)
        try:
            papermill.execute_notebook(
                path, own, parameters, stdout_file=sys.stdout, stderr_file=sys.stderr, progress_bar=False
            )
        finally:
            logging.getLogger("papermill").removeFilter(_is_worth_logging)
            if own.exists():
                write_bytes(executed, own.read_bytes())


def _copy_visible(source: Path, destination: Path) -> None:
    """Copy a folder without its hidden files, its caches or its modes: an installed package may be read-only."""
    destination.mkdir()
    for path in source.glob("[!._]*"):
        if path.is_dir():
            _copy_visible(path, destination / path.name)
        else:
            shutil.copyfile(path, destination / path.name)


def copy_out(folder: Path) -> None:
    """Copy notebooks/, params/ and examples/ into a folder, all or none. Nothing there is overwritten."""
    for name in COPIED:
        if os.path.lexists(folder / name):
            raise StorageError(f"{folder / name} exists already. Name another folder.")
    with added_to(folder) as scratch:
        for name in COPIED:
            _copy_visible(shipped(name), scratch / name)
