"""Execute the notebooks in place, for committing. Give numbers, such as 08, to do only those.

They run as they do under nbval, on a fresh clone. Cells tagged `long` make a study's runs, and are skipped.
"""

import sys
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from notebooks.conftest import make_earlier_sets, start_afresh
from nrpd_utils.study.folders import home
from nrpd_utils.study.notebooks import notebook_paths, own_kernel


def refresh(path: Path) -> None:
    """Execute one notebook, and write it back with its new outputs."""
    notebook = nbformat.read(path, as_version=4)
    options = {"record_timing": False, "store_widget_state": False, "coalesce_streams": True}
    with own_kernel():
        NotebookClient(notebook, skip_cells_with_tag="long", **options).execute()
    # stderr has progress lines and notices about this one machine's work folder, and no results.
    for cell in notebook.cells:
        if "outputs" in cell:
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    notebook.metadata.language_info = {"name": "python"}
    text = nbformat.writes(notebook)
    if f"{home()}/" in text:
        sys.exit(f"An output of {path.name} shows a path of this machine.")
    path.write_text(text + "\n", encoding="utf-8")


def main() -> None:
    paths = notebook_paths(sys.argv[1:]) or sorted(home().glob("notebooks/*.ipynb"))
    with tempfile.TemporaryDirectory() as scratch:
        start_afresh(Path(scratch))
        # A link, so that the notebooks which show the reference study also refresh its tables and plots.
        (Path(scratch) / "figures" / "reference").symlink_to(home() / "figures" / "reference")
        for path in paths:
            print(path.name, flush=True)
            make_earlier_sets(path.stem)
            refresh(path)


if __name__ == "__main__":
    main()
