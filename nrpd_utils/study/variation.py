"""A researcher's own variation of the method: a Python file that defines some of the hooks in `HOOKS`."""

import ast
import inspect
import runpy
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from nrpd_utils.core.errors import NrpdError, SettingsError
from nrpd_utils.core.example import Example
from nrpd_utils.paper import anonymization
from nrpd_utils.paper.anonymization import Candidates
from nrpd_utils.study.variation_files import OwnFiles

HOOKS = {
    "describe": "describe(example)",
    "rename": "rename(example, candidates)",
    "loss": "loss(scores, right)",
    "model": "model(generator)",
}


@dataclass(frozen=True)
class Variation:
    """`source` is a hash of its files. It joins the key of every set and run, so an edit redoes them."""

    source: str | None = None
    own_describe: Callable[[Example], str] | None = None
    own_rename: Callable[[Example, Candidates], Example] | None = None
    own_loss: Callable[[Any, Any], Any] | None = None
    own_model: Callable[[Any], object] | None = None

    def describe(self, example: Example) -> Example:
        if self.own_describe is None:
            return example
        if not isinstance(description := self.own_describe(example), str):
            raise SettingsError(
                f"The variation's describe returned {type(description).__name__}. It should return text."
            )
        return replace(example, description=description)

    def rename(self, example: Example, candidates: Candidates, years: bool, dates: bool = False) -> Example:
        if self.own_rename is None:
            return anonymization.rename(example, candidates, years, dates)
        if not isinstance(renamed := self.own_rename(example, candidates), Example):
            raise SettingsError(
                f"The variation's rename returned {type(renamed).__name__}. It should return an Example."
            )
        return renamed

    @property
    def loss(self) -> Callable[[Any, Any], Any] | None:
        """What takes the place of the decoder's `choice_loss`, if anything does."""
        if (own_loss := self.own_loss) is None:
            return None

        def checked(scores: Any, right: Any) -> Any:
            losses = own_loss(scores, right)
            if getattr(losses, "shape", None) != scores.shape[:1]:
                raise SettingsError("The variation's loss should return a tensor with one loss for each row of scores.")
            return losses

        return checked


def _check_hooks(path: Path, own: dict[str, Callable[..., Any]]) -> None:
    """A public function that is neither a hook nor used by one is most likely a misspelt hook."""
    tree, offer = ast.parse(path.read_bytes()), ", ".join(HOOKS.values())
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    written = {node.name for node in tree.body if isinstance(node, ast.FunctionDef) and not node.decorator_list}
    if unknown := sorted(name for name in written - HOOKS.keys() - used if not name.startswith("_")):
        raise SettingsError(
            f"The variation {path} defines {unknown[0]}, which is no hook and is never used. It should define any of "
            f"{offer}. If {unknown[0]} is meant to stay unused, start its name with an underscore."
        )
    if not own:
        raise SettingsError(f"The variation {path} should define one or more of {offer}.")
    for name, hook in own.items():
        try:
            inspect.signature(hook).bind(*HOOKS[name].split(","))
        except TypeError:
            raise SettingsError(f"The variation's {name} should be defined as {HOOKS[name]}.") from None


def load_variation(path: str | None) -> Variation:
    if path is None:
        return Variation()
    files = OwnFiles(Path(path))
    try:
        with files.loading():
            defined = runpy.run_path(path)
    except NrpdError:
        raise
    except Exception as error:  # The user's own code can raise anything.
        raise SettingsError(f"The variation {path} cannot be run: {type(error).__name__}: {error}") from error
    # Only the user's own functions: the file may well import ours of the same names.
    own = {name: defined[name] for name in HOOKS if files.defines(defined.get(name))}
    _check_hooks(Path(path), own)
    return Variation(files.digest(), **{f"own_{name}": files.watched(hook) for name, hook in own.items()})
