"""Makes importable the private names that old pickles ask for. Nothing loads until one does."""

import sys
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

import prl_rs._model  # noqa: F401

#: For each old module, its names with their stand-ins in `pickles`.
_STAND_INS = {
    "_custom": {"CustomFeature": "CustomFeature"},
    "_explanation": {"Explanation": "_Explanation"},
    "_model": {"Model": "_Fields"},
    "_pickles": {
        "restore_explanation": "_explanation",
        "restore_rule": "_rule",
        "restore_scorecard": "_scorecard",
        "restore_summary": "_summary",
    },
    "_rules": {"Condition": "_Fields", "Feature": "_Fields", "Rule": "_Rule", "Wave": "_Wave"},
    "_schema": {"Column": "_Fields", "Schema": "_Fields"},
    "_stability": {},
    "_stability.result": {"Stability": "_Stability"},
    "_summary": {"Summary": "_Summary"},
}


def register() -> None:
    """`prl_rs._model` is a package today, and gains one name."""
    for name in _STAND_INS:
        module = sys.modules.setdefault(f"prl_rs.{name}", ModuleType(f"prl_rs.{name}"))
        vars(module)["__getattr__"] = partial(_stand_in, name)


def _stand_in(module: str, name: str) -> Any:
    if name not in _STAND_INS[module]:
        raise AttributeError(f"module 'prl_rs.{module}' has no attribute {name!r}")
    return getattr(import_module("prl_rs._io.upgrades.pickles"), _STAND_INS[module][name])
