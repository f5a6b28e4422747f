"""Where things are. In a checkout, no path depends on the folder that a kernel happens to start in."""

import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]


def _is_project(folder: Path) -> bool:
    return (folder / "notebooks" / "00_overview.ipynb").exists() and (folder / "params").is_dir()


def shipped(name: str) -> Path:
    """Return a folder such as `notebooks`: the checkout's, or the copy inside an installed package."""
    return PACKAGE.parent / name if _is_project(PACKAGE.parent) else PACKAGE / "bundled" / name


def home() -> Path:
    """Return the default place of data/, work/ and figures/: the checkout, copied notebooks' folder, or here."""
    return next(filter(_is_project, (PACKAGE.parent, Path.cwd(), Path.cwd().parent)), Path.cwd())


def study_folder(figures: Path, name: str) -> Path:
    """Return the folder to read a study from. Where there is no `reference`, an installed package's stands in."""
    own, bundled = figures / name, PACKAGE / "bundled" / "figures" / name
    return bundled if (bundled / "study.json").exists() and not (own / "study.json").exists() else own


def figures_here() -> Path:
    """Return the figures folder of a command: the one that NRPD_FIGURES names, or figures/ in the current folder."""
    return Path(os.environ.get("NRPD_FIGURES") or "figures").resolve()


def find_study(name: str | Path) -> Path:
    """Return the folder of the study that has this name or path."""
    places = (figures_here() / name, Path(name).resolve(), study_folder(home() / "figures", str(name)))
    return next((place for place in places if (place / "study.json").exists()), places[0])


def takes_exhibits(folder: Path) -> bool:
    """Return whether tables and plots are saved for a study: not before it is begun, nor in an installed package."""
    return folder.is_dir() and not folder.is_relative_to(PACKAGE)
