"""Import paths of earlier releases. Each name is looked up in the modules that took over from its old one."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

_GENERATION = ("cells", "generate", "glossary", "jargon", "layouts", "questions", "shapes")
_READING = ("amounts", "limits", "records", "row_names", "tables", "text", "workbook")

# An old module, which may still exist, and where its names are now.
MOVED = {
    "core.context": "paper.context data.finqa",
    "core.description": "paper.descriptions",
    "data.finqa": "paper.descriptions",
    "data.lexicons": "paper.lexicons",
    "data.reading": "",
    **{f"data.reading.{name}": f"tables.{name}" for name in _READING},
    "data.renaming": "paper.anonymization",
    "data.retrieval": "paper.context",
    "data.rewording": "study.rewording",
    "data.sample": "study.sample",
    "data.synthesis": "",
    "data.synthesis.formulas": "core.formulas paper.generation.shapes",
    **{f"data.synthesis.{name}": f"paper.generation.{name}" for name in _GENERATION},
    "data.tatqa": "study.datasets",
}
# An old name in one of those modules, and what it is called now.
RENAMED: dict[str, str] = {}


class _Loader(SourceFileLoader):
    """Runs the module's file, if it still has one, and sends names that it lacks on to their new modules."""

    def exec_module(self, module: ModuleType) -> None:
        old = self.name.removeprefix("nrpd_utils.")
        if self.path:
            super().exec_module(module)

        def look_up(name: str) -> Any:
            new_name = RENAMED.get(f"{old}.{name}", name)
            for place in () if name.startswith("__") else MOVED[old].split():
                if new_name in (names := vars(import_module(f"nrpd_utils.{place}"))):
                    return names[new_name]
            raise AttributeError(f"module {self.name!r} has no attribute {name!r}")

        vars(module)["__getattr__"] = look_up


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if not name.startswith("nrpd_utils.") or name.removeprefix("nrpd_utils.") not in MOVED:
            return None
        # A folder with no __init__.py, as a stale __pycache__ leaves, has no origin.
        if (spec := PathFinder.find_spec(name, path)) and spec.origin:
            spec.loader = _Loader(name, spec.origin)
            return spec
        return ModuleSpec(name, _Loader(name, ""), is_package=True)


sys.meta_path.insert(0, _Finder())
