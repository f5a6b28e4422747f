"""Execute the notebooks in place, for committing. Give numbers, such as 08, to do only those.

Cells tagged `long` make a study's runs, and are skipped.
"""

import os
import sys
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from nrpd_utils.study.folders import home
from nrpd_utils.study.notebooks import notebook_paths, own_kernel


def main() -> None:
    os.environ.pop("NRPD_PROFILE", None)
    for path in notebook_paths(sys.argv[1:] or [f"{number:02d}" for number in range(11)]):
        print(path.name, flush=True)
        notebook = nbformat.read(path, as_version=4)
        with tempfile.TemporaryDirectory() as figures:
            # With no study of its own beside it, a notebook that reports shows the reference one and trains nothing.
            (Path(figures) / "reference").symlink_to(home() / "figures" / "reference")
            with own_kernel(**{"NRPD_FIGURES": figures} if path.stem[:2] in ("06", "07", "08", "09") else {}):
                options = {"record_timing": False, "store_widget_state": False, "coalesce_streams": True}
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


if __name__ == "__main__":
    main()
