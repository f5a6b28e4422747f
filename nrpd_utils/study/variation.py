"""A researcher's own variation of the method: a Python file that defines some of the hooks in `HOOKS`."""

import ast
import importlib
import inspect
import runpy
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from nrpd_utils.core.errors import NrpdError, SettingsError
from nrpd_utils.core.example import Example
from nrpd_utils.core.files import digest, file_digest
from nrpd_utils.paper import anonymization
from nrpd_utils.paper.anonymization import Candidates
from nrpd_utils.study.additions import offered_packages
from nrpd_utils.study.folders import PACKAGE
from nrpd_utils.study.settings import Settings
from nrpd_utils.study.variation_trials import loss_trial, model_trial, same_draws

HOOKS = {
    "describe": "describe(example)",
    "rename": "rename(example, candidates)",
    "loss": "loss(scores, right)",
    "model": "model(generator)",
}


@dataclass(frozen=True)
class Variation:
    """`source` is a hash of its code, and of what its `loss` and `model` do. It joins the key of every run.

    What its `describe` and `rename` do reaches those keys through the data: see `Datasets.folder`.
    """

    source: str | None = None
    own_describe: Callable[[Example], str] | None = None
    own_rename: Callable[[Example, Candidates], Example] | None = None
    own_loss: Callable[[Any, Any], Any] | None = None
    own_model: Callable[[Any], object] | None = None

    @property
    def changes_data(self) -> bool:
        """Return whether it has a hook that is called on data sets."""
        return self.own_describe is not None or self.own_rename is not None

    def describe(self, example: Example) -> Example:
        """Return an example with the variation's description, or as it is if there is no such hook."""
        if self.own_describe is None:
            return example
        if not isinstance(description := self.own_describe(example), str):
            raise SettingsError(
                f"The variation's describe returned {type(description).__name__}. It should return text."
            )
        return replace(example, description=description)

    def rename(self, example: Example, candidates: Candidates, years: bool, dates: bool = False) -> Example:
        """Return a training example, renamed. Dev and test examples never come here, or a hook could ease the test."""
        if self.own_rename is None:
            return anonymization.rename(example, candidates, years, dates)
        if not isinstance(renamed := self.own_rename(example, candidates), Example):
            raise SettingsError(
                f"The variation's rename returned {type(renamed).__name__}. It should return an Example."
            )
        return renamed

    @property
    def loss(self) -> Callable[[Any, Any], Any] | None:
        """Return what takes the place of the decoder's `choice_loss`, if anything does."""
        if (own_loss := self.own_loss) is None:
            return None

        def checked(scores: Any, right: Any) -> Any:
            losses = own_loss(scores, right)
            if getattr(losses, "shape", None) != scores.shape[:1]:
                raise SettingsError("The variation's loss should return a tensor with one loss for each row of scores.")
            return losses

        return checked


def _is_ours(name: str, value: Any) -> bool:
    """Return whether a value is the package's function of that name, which a variation may import to build on."""
    if not inspect.isfunction(value) or value.__name__ != name:
        return False
    return Path(value.__code__.co_filename).resolve().is_relative_to(PACKAGE)


def _unused_functions(path: Path, defined: dict[str, Any]) -> list[str]:
    """Return the public functions that a file defines or assigns, but never uses."""
    tree = ast.parse(path.read_bytes())
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    written = {node.name for node in tree.body if isinstance(node, ast.FunctionDef) and not node.decorator_list}
    assigned = {ast.unparse(target) for node in tree.body if isinstance(node, ast.Assign) for target in node.targets}
    unused = (written | assigned) - used
    return sorted(name for name in unused if callable(defined.get(name)) and not name.startswith("_"))


def _hooks(path: Path, defined: dict[str, Any]) -> dict[str, Callable[..., Any]]:
    """Return the hooks among a file's names. An unused function that is no hook is most likely a misspelt one."""
    offer = ", ".join(HOOKS.values())
    if unknown := [name for name in _unused_functions(path, defined) if name not in HOOKS]:
        raise SettingsError(
            f"The variation {path} defines {unknown[0]}, which is no hook and is never used. It should define any of "
            f"{offer}. If {unknown[0]} is meant to stay unused, start its name with an underscore."
        )
    hooks = {name: defined[name] for name in HOOKS if name in defined and not _is_ours(name, defined[name])}
    if not hooks:
        raise SettingsError(f"The variation {path} should define one or more of {offer}.")
    for name, hook in hooks.items():
        try:
            inspect.signature(hook).bind(*HOOKS[name].split(","))
        except TypeError:
            raise SettingsError(
                f"The variation's {name} should be defined as {HOOKS[name]}. If it is no hook, give it another name."
            ) from None
    return hooks


def _modules_in(folder: Path) -> dict[str, Path]:
    """Return the files of the user's modules that have been imported from a folder, by module name."""
    ours = {PACKAGE.name, *offered_packages()}
    found = {}
    for name, module in list(sys.modules.items()):
        package = name.partition(".")[0]
        file = getattr(module, "__dict__", {}).get("__file__")
        if not isinstance(file, str) or package in ours:
            continue
        if Path(file) == folder / f"{package}.py" or Path(file).is_relative_to(folder / package):
            found[name] = Path(file)
    return found


def _run(path: Path) -> dict[str, Any]:
    """Run a variation's file, which may import from its own folder, and return the names that it defines."""
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    importlib.invalidate_caches()
    for name in _modules_in(path.parent):  # A notebook's kernel may hold them as they were before an edit.
        del sys.modules[name]
    with same_draws():
        return runpy.run_path(str(path))


def _load(path: Path, settings: Settings) -> Variation:
    hooks = _hooks(path, _run(path))
    variation = Variation(source=None, **{f"own_{name}": hook for name, hook in hooks.items()})
    trials: dict[str, Any] = {}
    if variation.loss:
        trials["loss"] = loss_trial(variation.loss)
    if variation.own_model:
        trials["model"] = model_trial(variation.own_model, settings)
    modules = {name: file_digest(file) for name, file in _modules_in(path.parent).items()}
    return replace(variation, source=digest([file_digest(path), modules, trials]))


def load_variation(settings: Settings) -> Variation:
    """Return the variation that the settings name, or one with no hooks if they name none."""
    if settings.variation is None:
        return Variation()
    path = Path(settings.variation)
    try:
        return _load(path, settings)
    except NrpdError:
        raise
    except Exception as error:  # The user's own code can raise anything.
        raise SettingsError(f"The variation {path} cannot be run: {type(error).__name__}: {error}") from error
