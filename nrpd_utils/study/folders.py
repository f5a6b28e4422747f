"""Where things are. In a checkout, no path depends on the folder that a kernel happens to start in."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]


def _is_project(folder: Path) -> bool:
    return (folder / "notebooks" / "00_overview.ipynb").exists() and (folder / "params").is_dir()


def shipped(name: str) -> Path:
    """Return the `notebooks` or `params` folder: the checkout's, or the copy inside an installed package."""
    return PACKAGE.parent / name if _is_project(PACKAGE.parent) else PACKAGE / "bundled" / name


def home() -> Path:
    """Return the default place of data/, work/ and figures/: the checkout, copied notebooks' folder, or here."""
    return next(filter(_is_project, (PACKAGE.parent, Path.cwd(), Path.cwd().parent)), Path.cwd())
