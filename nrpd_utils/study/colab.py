"""Folders and defaults on Colab. They apply when the package is first imported after a notebook's set-up cell."""

import os
from pathlib import Path

from nrpd_utils.core.errors import SettingsError


def use_drive(drive: Path = Path("/content/drive/MyDrive"), local: Path = Path("/content")) -> None:
    """Keep data, records and pretrained weights on Drive, and running checkpoints on the machine's own disk."""
    if not drive.is_dir():
        raise SettingsError(
            f"Google Drive is not mounted at {drive}, so results would be lost. Mount it, then import again."
        )
    defaults = {
        "NRPD_PROFILE": "colab",
        "NRPD_DATA": drive / "nrpd" / "data",
        "NRPD_WORK": drive / "nrpd" / "work",
        "NRPD_FIGURES": drive / "nrpd" / "figures",
        "NRPD_SCRATCH": local / "nrpd_scratch",
        # What is deleted from Drive stays in its bin, so hourly checkpoints would fill it.
        "NRPD_SMALL_WORK_FOLDER": "true",
    }
    for variable, value in defaults.items():
        os.environ.setdefault(variable, str(value))
    os.environ["NRPD_SET_UP"] = "1"  # Kernels that this one starts have nothing left to set up.
