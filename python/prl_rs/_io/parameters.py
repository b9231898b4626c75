"""The parameters of an estimator as plain data, and back."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np

from prl_rs import generators, solvers
from prl_rs._fit.spaces import is_custom
from prl_rs._io import state
from prl_rs._io.values import tagged, untagged
from prl_rs._model import written
from prl_rs._model.rule import Rule

#: The only classes that a file can have built.
_PARTS = {
    part.__name__: part
    for part in (
        generators.DecisionPaths,
        generators.Linear,
        generators.Polynomial,
        generators.Ramps,
        generators.RandomFourier,
        generators.Rules,
        solvers.FictitiousPlay,
        solvers.IncrementalWeights,
        solvers.LinearProgram,
        solvers.MultiplicativeWeights,
        solvers.RegretMatching,
        solvers.SampledGames,
    )
}
#: Parameters that read whatever has `items`, such as a pandas Series, by key and not by position.
_KEYED_PARAMETERS = ("class_weight", "monotonic_cst", "special_values")


def tagged_parameters(params: dict[str, Any]) -> dict[str, Any]:
    """A forest, a random generator and a custom generator have code, and are left out.

    So is a `cv` that is not a number: a splitter has code too, and splits describe training rows.
    """
    result = {}
    for name, value in params.items():
        if name in _KEYED_PARAMETERS and hasattr(value, "items"):
            value = dict(value.items())
        if name == "cv" and not isinstance(value, Integral):
            value = None
        if name != "forest":
            result[name] = _tagged_parameter(value)
    return result


def _tagged_parameter(value: Any) -> Any:
    if isinstance(value, np.random.RandomState | np.random.Generator) or is_custom(value):
        return None
    for name, part in _PARTS.items():
        if isinstance(value, part):
            return {"$part": [name, tagged_parameters(value.get_params(deep=False))]}
    if isinstance(value, written.WrittenRule):
        return {"$written": tagged(value._state())}
    if isinstance(value, Rule):
        return {"$rule": [state.VERSION, tagged(state.as_data(value._term))]}
    if isinstance(value, Mapping):
        return {"$dict": [[tagged(key), _tagged_parameter(item)] for key, item in value.items()]}
    if isinstance(value, str) or not np.iterable(value):
        return tagged(value)
    items = [_tagged_parameter(item) for item in value]
    return {"$tuple": items} if isinstance(value, tuple) else items


def _build_part(name_and_parameters: list[Any]) -> Any:
    name, parameters = name_and_parameters
    return _PARTS[name](**parameters)


def untagged_parameters(params: dict[str, Any]) -> dict[str, Any]:
    readers = {
        "$part": _build_part,
        "$written": written.from_state,
        "$rule": lambda pair: Rule(state.to_term(pair[1], pair[0])),
    }
    return {name: untagged(value, readers) for name, value in params.items()}
