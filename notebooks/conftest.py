"""How `pytest --nbval notebooks` runs the notebooks: as a reader does on a fresh clone, in throw-away folders."""

import base64
import io
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pytest
from nbval.plugin import IPyNbCell, IPyNbFile
from PIL import Image

from nrpd_utils import open_study
from nrpd_utils.study.folders import shipped
from nrpd_utils.study.sets import made_by

# The minutes in a plan come from timing this machine. The rest of the plan is compared.
TIMINGS = {r"(to do +\d+ +\d+) +[\d.]+": r"\1 MINUTES", r"about [\d.]+ \w+ at the speed": "about SO LONG at the speed"}
READ_EARLIER_SETS = ("02_synthesize", "04_anonymize", "06_pretrain", "07_further_train")
PNG_IN_BASE64 = "iVBORw0KGgo"
# The root mean square, in levels of 255. Processors round an edge differently, which is less than one changed digit.
PICTURE_TOLERANCE = 0.2


def start_afresh(folder: Path) -> None:
    """Drop the user's own settings from the environment, and keep work and figures in an empty folder."""
    for name in [name for name in os.environ if name.startswith("NRPD_")]:
        del os.environ[name]
    os.environ["NRPD_DEVICE"] = "cpu"
    os.environ["NRPD_WORK"] = str(folder / "work")
    os.environ["NRPD_FIGURES"] = str(folder / "figures")
    (folder / "figures").mkdir()


def make_earlier_sets(notebook: str) -> None:
    """Make the data that earlier notebooks hand on, so that this one can be run alone."""
    if notebook in READ_EARLIER_SETS:
        study = open_study()
        for name in study.sets_needed():
            if made_by(name) < notebook:
                study.data.make(name)


class Picture(str):
    """A PNG output, as the text that nbval reports. Two differ only if one version of Matplotlib drew other pixels."""

    drawn_by: str
    pixels: np.ndarray

    def __new__(cls, png: str) -> "Picture":
        image = Image.open(io.BytesIO(base64.b64decode(png)))
        pixels = np.asarray(image, dtype=float)
        picture = super().__new__(cls, f"A picture of {image.size} pixels, with a mean level of {pixels.mean():.4f}")
        picture.drawn_by = image.info["Software"]
        picture.pixels = pixels
        return picture

    def __ne__(self, other: Any) -> bool:
        if self.drawn_by != other.drawn_by:  # Each version lays out and letters a figure in its own way.
            return False
        if self.pixels.shape != other.pixels.shape:
            return True
        return bool(np.sqrt(np.mean((self.pixels - other.pixels) ** 2)) > PICTURE_TOLERANCE)


def pytest_configure(config: pytest.Config) -> None:
    config.option.nbval_current_env = True
    scratch = TemporaryDirectory()
    config.add_cleanup(scratch.cleanup)
    start_afresh(Path(scratch.name))
    # A copy, since the notebooks that show this study also write its tables.
    shutil.copytree(shipped("figures") / "reference", Path(scratch.name) / "figures" / "reference")


def pytest_collectstart(collector: pytest.Collector) -> None:
    """Compare pictures, which nbval would skip, and skip stderr, which has progress lines and no results."""
    if isinstance(collector, IPyNbFile):
        collector.skip_compare = ("stderr", *(key for key in collector.skip_compare if key != "image/png"))
        collector.sanitize_patterns.update(TIMINGS)


def pytest_itemcollected(item: pytest.Item) -> None:
    """Have nbval compare a PNG as a `Picture`, not as text."""
    if isinstance(item, IPyNbCell):
        as_text = item.sanitize
        item.sanitize = lambda output: Picture(output) if str(output).startswith(PNG_IN_BASE64) else as_text(output)


def pytest_runtest_setup(item: pytest.Item) -> None:
    if isinstance(item, IPyNbCell) and item.cell_num == 0:
        make_earlier_sets(item.path.stem)
