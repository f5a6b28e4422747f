"""Import paths of earlier releases. Each name is looked up in the modules that took over from its old one."""

import sys
from collections.abc import Callable, Sequence
from functools import wraps
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from operator import attrgetter
from types import ModuleType
from typing import Any

_GENERATION = ("cells", "generate", "glossary", "jargon", "layouts", "questions", "shapes")
_READING = ("amounts", "limits", "records", "row_names", "tables", "text", "workbook")
_FROZEN = ("axes", "columns", "names", "notation", "parser", "rule", "vocabulary")

# An old module, which may still exist, and where its names are now.
MOVED = {
    "beyond": "",
    **{f"beyond.{name}": f"solvers.{name}" for name in ("calibration", "chat", "generator")},
    **{f"beyond.{name}": f"solvers.guided.{name}" for name in ("features", "picker", "refusals", "vectors")},
    **{f"beyond.{name}": f"solvers.guided.frozen.{name}" for name in _FROZEN},
    "beyond.answers": "ask.answers solvers.guided.rule_solver",
    "beyond.batch": "ask.batch",
    "beyond.guided": "solvers.guided.model",
    "beyond.invented": "solvers.guided.synthetic_tables",
    "beyond.lessons": "solvers.guided.training",
    "beyond.own_domain": "ask.training",
    "beyond.own_questions": "ask.labelled_questions",
    "beyond.practice": "solvers.guided.pretraining_data",
    "beyond.proposing": "solvers.guided.frozen.parser solvers.guided.frozen.terms",
    "beyond.reasoner": "ask.reasoner solvers.guided.solver",
    "beyond.runner": "solvers.runs solvers.interface study.runner _moved",
    "beyond.schooling": "solvers.guided.training",
    "beyond.search": "solvers.guided.model",
    "beyond.sketch": "solvers.guided.frozen.sketch core.formulas solvers.interface",
    "beyond.terms": "solvers.guided.frozen.terms ask.glossary",
    "core.context": "paper.context data.finqa",
    "core.description": "paper.descriptions",
    "data.finqa": "paper.descriptions",
    "data.lexicons": "paper.lexicons",
    "data.reading": "",
    **{f"data.reading.{name}": f"tables.{name}" for name in _READING},
    "data.reading.text": "tables.text core.delimited",
    "data.renaming": "paper.anonymization",
    "data.retrieval": "paper.context",
    "data.rewording": "study.rewording",
    "data.sample": "study.sample",
    "data.synthesis": "",
    "data.synthesis.formulas": "core.formulas paper.generation.shapes",
    **{f"data.synthesis.{name}": f"paper.generation.{name}" for name in _GENERATION},
    "data.tatqa": "study.sets",
    "study.datasets": "study.sets",
    "report.results": "report.uncertainty report.comparison",
    "study.store": "core.formats",
    "study.runs": "solvers.methods",
    "study.study": "solvers.methods",
}
# An old name in one of those modules, and what it is called now.
RENAMED = {
    "beyond.features.Opening": "Candidates",
    "beyond.features.Scene": "Inputs",
    "beyond.features.openings": "slot_candidates",
    "beyond.features.scene_of": "featurize",
    "beyond.invented.invented_sheet": "synthetic_sheet",
    "beyond.lessons.Lesson": "TrainingItem",
    "beyond.lessons.lesson": "training_item",
    "beyond.lessons.lessons": "training_items",
    "beyond.lessons.teach": "train_picker",
    "beyond.practice.invented_examples": "synthetic_examples",
    "beyond.schooling.Course": "Pretrained",
    "beyond.schooling.Method": "Predictor",
    "beyond.schooling.Schooling": "TrainingSettings",
    "beyond.schooling.pretrained": "pretrain",
}
# In an old module, the functions and classes whose arguments, fields or methods have new names.
REWORDED = {
    "beyond.features": {"openings": {"scene": "inputs"}, "relations": {"scene": "inputs", "opening": "candidates"}},
    "beyond.lessons": {"Lesson": {"scene": "inputs"}, "teach": {"taught": "items"}},
    "beyond.picker": {"Pick": {"scene": "example", "opening": "candidates"}, "Picker.read": {"scenes": "batch"}},
    "beyond.schooling": {"Course": {"practice": "generated", "taught": "labelled", "team": "ensemble"}},
    "beyond.search": {"read": {"scene": "inputs"}, "fillings": {"scene": "inputs"}},
}


def by_rule(example: Any) -> Any:
    """`beyond.runner.by_rule`: the first rule's program for an example, and its certainty."""
    from nrpd_utils.solvers.guided.rule_solver import RuleSolver
    from nrpd_utils.solvers.interface import best_answer

    return best_answer(RuleSolver(), example)


def answerer(method: Any, calibration: Any) -> Any:
    """`beyond.runner.answerer`: a function from an example to a method's best program and its confidence."""
    from nrpd_utils.solvers.interface import NO_ANSWER

    return lambda example: (
        (found[0].program, calibration(found[0].probability)) if (found := method(example)) else NO_ANSWER
    )


def _with_keywords(function: Callable[..., Any], words: dict[str, str]) -> Callable[..., Any]:
    @wraps(function)
    def call(*args: Any, **keywords: Any) -> Any:
        return function(*args, **{words.get(key, key): value for key, value in keywords.items()})

    return call


def _accept_old_words(module: ModuleType, path: str, words: dict[str, str]) -> None:
    """A class is changed in place, since today's functions make its instances too."""
    owner, _, name = path.rpartition(".")
    holder = getattr(module, owner) if owner else module
    if isinstance(found := getattr(holder, name), type):
        for old, new in words.items():
            setattr(found, old, property(attrgetter(new)))
        holder, name = found, "__new__" if issubclass(found, tuple) else "__init__"
    setattr(holder, name, _with_keywords(getattr(holder, name), words))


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
        for path, words in REWORDED.get(old, {}).items():
            _accept_old_words(module, path, words)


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
