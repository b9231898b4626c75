"""What every generator is, and how an estimator's `generator` becomes feature spaces for Rust."""

from typing import Any

import numpy as np

from prl_rs._fit.problem import Problem
from prl_rs._model import custom
from prl_rs._parameters import Parameterised
from prl_rs._types import Data


class Generator(Parameterised):
    def _for_core(self, problem: Problem) -> Data:
        raise NotImplementedError


def is_custom(generator: Any) -> bool:
    return callable(getattr(generator, "draw", None)) and not isinstance(generator, type)


def for_core(generator: Any, problem: Problem) -> list[Data]:
    listed = generator if isinstance(generator, list | tuple) else [generator]
    if not listed or not all(isinstance(each, Generator) or is_custom(each) for each in listed):
        raise ValueError(
            "generator must be from prl_rs.generators, an object with a draw method, or a list of "
            f"such, got {generator!r}"
        )
    return [
        _custom_space(each, problem) if is_custom(each) else each._for_core(problem)
        for each in listed
    ]


def _custom_space(generator: Any, problem: Problem) -> Data:
    if any(problem.directions):
        raise ValueError("monotonic_cst cannot be kept by a generator written in Python")
    if problem.settings["constraints"]["interactions"] != "any":
        raise ValueError("interaction_cst cannot be kept by a generator written in Python")
    all_rows = custom.view(problem.X, problem.schema)
    kept = problem.target.weights > 0
    kept_rows = all_rows if kept.all() else all_rows[kept]
    names = problem.schema.names

    def draw(seed: int) -> Data:
        feature = generator.draw(kept_rows, names, np.random.default_rng(seed))
        return custom.computed(feature, all_rows)

    return {"kind": "external", "draw": draw}
