"""Feature spaces. Pass one, or a list of them, as an estimator's `generator`.

A generator of your own is any object with a method `draw(X, names, rng)` that returns a
`CustomFeature`; see "Feature spaces" in the manual.
"""

from collections.abc import Sequence
from typing import Any

from prl_rs import _checks
from prl_rs._fit import forests
from prl_rs._fit.problem import Problem as _Problem
from prl_rs._fit.spaces import Generator as _Generator
from prl_rs._model.custom import CustomFeature
from prl_rs._parameters import with_parameters as _with_parameters
from prl_rs._types import Data

__all__ = [
    "CustomFeature",
    "DecisionPaths",
    "Linear",
    "Polynomial",
    "Ramps",
    "RandomFourier",
    "Rules",
]

_MAX_DEGREE = 32
_RELATIONS = {"<=": "at_most", ">=": "at_least", "==": "equal"}


@_with_parameters
class Rules(_Generator):
    """Conjunctions of up to `degree` comparisons; a range such as `30 < age <= 45` counts as two.

    Parameters
    ----------
    degree : int, default=3
        The most comparisons in a rule.
    relations : tuple of str, optional
        The comparisons allowed on numbers, out of "<=", ">=" and "=="; categories are then tested
        for equality. With None, rules also use sets of categories and missing values.
    """

    degree: int = 3
    relations: Sequence[str] | None = None

    def _for_core(self, problem: _Problem) -> Data:
        degree = _checks.integer("degree", self.degree, 1, _MAX_DEGREE)
        if self.relations is None:
            # Blind draws use the paper's three relations; a search writes `=` as a range.
            is_drawn = problem.settings["search"] == "random"
            allowed = {"at_most": True, "at_least": True, "equal": is_drawn, "free": True}
            return {"kind": "rules", "degree": degree, "relations": allowed}
        if not isinstance(self.relations, list | tuple | set) or not self.relations:
            raise ValueError(f'relations must be a tuple such as ("==",), got {self.relations!r}')
        signs = [_checks.choice("relations", sign, tuple(_RELATIONS)) for sign in self.relations]
        allowed = {name: sign in signs for sign, name in _RELATIONS.items()} | {"free": False}
        return {"kind": "rules", "degree": degree, "relations": allowed}


@_with_parameters
class Ramps(_Generator):
    """Products of up to `degree` ramps and tests, which follow a smooth effect in few terms.

    `ramp(age: 30 -> 50)` is 0 up to 30, rises in a line, and is 1 from 50 on. `ramp(age: 50 -> 30)`
    falls instead. A sharp step in the data stays a comparison, and categories are tested as in
    `Rules`.

    Parameters
    ----------
    degree : int, default=3
        The most ramps and comparisons in a term.
    """

    degree: int = 3

    def _for_core(self, problem: _Problem) -> Data:
        return {"kind": "ramps", "degree": _checks.integer("degree", self.degree, 1, _MAX_DEGREE)}


@_with_parameters
class Polynomial(_Generator):
    """Products of exactly `degree` variables: numeric columns, and indicators of categories."""

    degree: int = 2

    def _for_core(self, problem: _Problem) -> Data:
        degree = _checks.integer("degree", self.degree, 1, _MAX_DEGREE)
        return {"kind": "polynomial", "degree": degree}


class Linear(_Generator):
    """Each numeric column as it is, and an indicator of each category."""

    def _for_core(self, problem: _Problem) -> Data:
        return {"kind": "polynomial", "degree": 1}


@_with_parameters
class RandomFourier(_Generator):
    """Waves `cos(w · x + b)` with random w, which approach a Gaussian kernel (Rahimi and Recht).

    They read the numeric columns that have no monotonic constraint. A wave is 0 on a row that
    lacks one of its columns.

    Parameters
    ----------
    gamma : float or "scale", default="scale"
        The kernel is `exp(-gamma · |x - y|²)`. "scale" standardises each column, and takes 1 over
        the number of columns in a wave.
    n_columns : int, optional
        How many columns each wave reads, drawn at random. None is all.
    """

    gamma: float | str = "scale"
    n_columns: int | None = None

    def _for_core(self, problem: _Problem) -> Data:
        scaled = isinstance(self.gamma, str) and self.gamma == "scale"
        width = problem.X.shape[1] if self.n_columns is None else self.n_columns
        gamma = None if scaled else _checks.number("gamma", self.gamma, most=1e100)
        n_columns = _checks.integer("n_columns", width, 1)
        return {"kind": "fourier", "gamma": gamma, "width": n_columns}


@_with_parameters
class DecisionPaths(_Generator):
    """The paths from root to leaf in a forest.

    Parameters
    ----------
    forest : estimator, optional
        A scikit-learn tree, random forest, extra-trees or gradient-boosting model. A fitted one is
        used as it is; otherwise a clone is fitted on the training rows. By default, a
        `RandomForestClassifier`, or a `RandomForestRegressor` of a regressor's target or of the net
        wins of a ranker's labels. `clone`, and so cross-validation, unfits a fitted one unless it
        is wrapped in `sklearn.frozen.FrozenEstimator`. Its `class_weight` names classes by their
        labels.
    """

    forest: Any = None

    def _for_core(self, problem: _Problem) -> Data:
        return {"kind": "paths", "trees": forests.trees(self.forest, problem)}
