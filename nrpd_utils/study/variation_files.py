"""The files that a variation is made of: itself, the user's modules that it imports, and the files that they read."""

import ast
import inspect
import os
import sys
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from nrpd_utils.core.errors import SettingsError
from nrpd_utils.core.files import digest, file_digest
from nrpd_utils.study.folders import PACKAGE

_LIBRARIES = {PACKAGE, *(Path(sysconfig.get_path(name)).resolve() for name in ("stdlib", "purelib", "platlib"))}
_OPENED: ContextVar[list[str] | None] = ContextVar("opened", default=None)


@cache
def _listen() -> None:
    """Have Python tell us of each file that is opened for reading. The hook cannot be removed, so it is added once."""

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and (opened := _OPENED.get()) is not None:
            path, _, flags = arguments
            if not isinstance(path, int) and not flags & (os.O_WRONLY | os.O_RDWR):
                opened.append(os.fsdecode(path))

    sys.addaudithook(note)


@contextmanager
def _reading() -> Iterator[list[str]]:
    _listen()
    token = _OPENED.set(opened := list[str]())
    try:
        yield opened
    finally:
        _OPENED.reset(token)


def _is_own(path: Path) -> bool:
    is_library = "site-packages" in path.parts or any(map(path.is_relative_to, _LIBRARIES))
    return not is_library and "__pycache__" not in path.parts and os.path.isfile(path)  # noqa: PTH113 (never raises)


def _module_files(name: str, places: list[str]) -> Iterator[Path]:
    """The files of a dotted name's packages and module, found without running any."""
    for part in name.split("."):
        if not (spec := PathFinder.find_spec(part, places)):
            return
        if spec.origin:
            yield Path(spec.origin).resolve()
        places = list(spec.submodule_search_locations or ())


class OwnFiles:
    """Found by reading the source, which shows imports inside functions too, and by watching what it opens."""

    def __init__(self, path: Path) -> None:
        self.path, self.folder = path.resolve(), path.resolve().parent
        self.files: set[Path] = set()

    def _add(self, path: Path) -> None:
        if path in self.files or not _is_own(path):
            return
        self.files.add(path)
        for node in ast.walk(ast.parse(path.read_bytes(), path)) if path.suffix == ".py" else ():
            found: list[Path] = []
            if isinstance(node, ast.Import | ast.ImportFrom):
                level, start = getattr(node, "level", 0), getattr(node, "module", None)
                places = [str(path.parents[level - 1])] if level else sys.path
                names = [".".join(filter(None, (start, alias.name))) for alias in node.names]
                found = [file for name in names for file in _module_files(name, places)]
            elif isinstance(node, ast.Constant) and isinstance(node.value, str) and "\0" not in node.value:
                found = [Path(os.path.realpath(folder / node.value)) for folder in (path.parent, Path.cwd())]
            for file in found:
                self._add(file)

    def _near(self, opened: list[str]) -> set[Path]:
        """Those of the opened files that are the user's, in the variation's folder or below it."""
        paths = {Path(os.path.realpath(name)) for name in opened}
        near = {path for path in paths if path.is_relative_to(self.folder) and _is_own(path)}
        return {path for path in near if not any(p.startswith(".") for p in path.relative_to(self.folder).parts)}

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Let the variation import from its own folder, afresh, and note what it reads."""
        if str(self.folder) not in sys.path:
            sys.path.append(str(self.folder))
        PathFinder.invalidate_caches()
        self._add(self.path)
        sources = {str(path) for path in self.files}
        for name, module in list(sys.modules.items()):  # A notebook's kernel may hold them as they were before an edit.
            if name != "__main__" and getattr(module, "__dict__", {}).get("__file__") in sources:
                del sys.modules[name]
        with _reading() as opened:
            yield
        for path in self._near(opened):
            self._add(path)

    def defines(self, value: Any) -> bool:
        function = inspect.unwrap(value)
        return inspect.isfunction(function) and Path(function.__code__.co_filename).resolve() in self.files

    def digest(self) -> str:
        others = sorted([path.name, file_digest(path)] for path in self.files - {self.path})
        return digest([file_digest(self.path), others]) if others else file_digest(self.path)

    def watched(self, hook: Callable[..., Any]) -> Callable[..., Any]:
        """A hook that stops if it reads a file that `digest` does not cover."""

        @wraps(hook)
        def call(*arguments: Any) -> Any:
            with _reading() as opened:
                result = hook(*arguments)
            if opened and (unknown := self._near(opened) - self.files):
                raise SettingsError(
                    f"The variation reads {min(unknown)}, and a change to that file would go unnoticed. "
                    "Read it when the variation is loaded, or write its name out in the source."
                )
            return result

        return call
