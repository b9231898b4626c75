"""Feature spaces. Pass one, or a list of them, as an estimator's `generator`.

A generator of your own is any object with a method `draw(X, names, rng)` that returns a
`CustomFeature`; see docs/generators.md.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from prl_rs import _checks, _custom
from prl_rs._custom import CustomFeature
from prl_rs._rankings import Rankings
from prl_rs._schema import Schema
from prl_rs._targets import Targets
from prl_rs._types import Array, Floats

__all__ = ["CustomFeature", "DecisionPaths", "Linear", "Polynomial", "RandomFourier", "Rules"]

_MAX_DEGREE = 32


class _Training(NamedTuple):
    """What a generator may need before the game starts."""

    X: Any
    schema: Schema
    targets: Targets | Rankings
    directions: list[int]
    seed: int
    threads: int


class _Generator(BaseEstimator):
    def _for_core(self, training: _Training) -> Any:
        raise NotImplementedError


class Rules(_Generator):
    """Conjunctions of up to `degree` comparisons; a range such as `30 < age <= 45` counts as two.

    Parameters
    ----------
    degree : the most comparisons in a rule.
    relations : the comparisons allowed on numbers, out of "<=", ">=" and "=="; categories are then
        tested for equality. With None, rules also use sets of categories and missing values.
    """

    def __init__(self, degree: int = 3, relations: Sequence[str] | None = None) -> None:
        self.degree = degree
        self.relations = relations

    def _for_core(self, training: _Training) -> Any:
        degree = _checks.integer("degree", self.degree, 1, _MAX_DEGREE)
        if self.relations is None:
            return degree, None
        if not isinstance(self.relations, list | tuple | set) or not self.relations:
            raise ValueError(f'relations must be a tuple such as ("==",), got {self.relations!r}')
        return degree, [_checks.choice("relations", r, ("<=", ">=", "==")) for r in self.relations]


class Polynomial(_Generator):
    """Products of exactly `degree` variables: numeric columns, and indicators of categories."""

    def __init__(self, degree: int = 2) -> None:
        self.degree = degree

    def _for_core(self, training: _Training) -> Any:
        return _checks.integer("degree", self.degree, 1, _MAX_DEGREE)


class Linear(_Generator):
    """Each numeric column as it is, and an indicator of each category."""

    def _for_core(self, training: _Training) -> Any:
        return 1


class RandomFourier(_Generator):
    """Waves `cos(w · x + b)` with random w, which approach a Gaussian kernel (Rahimi and Recht).

    They read the numeric columns that have no monotonic constraint. A wave is 0 on a row that
    lacks one of its columns.

    Parameters
    ----------
    gamma : the kernel is `exp(-gamma · |x - y|²)`. "scale" standardises each column, and takes 1
        over the number of columns in a wave.
    n_columns : how many columns each wave reads, drawn at random. None is all.
    """

    def __init__(self, gamma: float | str = "scale", n_columns: int | None = None) -> None:
        self.gamma = gamma
        self.n_columns = n_columns

    def _for_core(self, training: _Training) -> Any:
        scaled = isinstance(self.gamma, str) and self.gamma == "scale"
        width = training.X.shape[1] if self.n_columns is None else self.n_columns
        gamma = None if scaled else _checks.number("gamma", self.gamma, most=1e100)
        return gamma, _checks.integer("n_columns", width, 1)


class DecisionPaths(_Generator):
    """The paths from root to leaf in a forest.

    Parameters
    ----------
    forest : a scikit-learn tree, random forest, extra-trees or gradient-boosting model. A fitted
        one is used as it is; otherwise a clone is fitted on the training rows. By default, a
        `RandomForestClassifier`, or for a ranker a `RandomForestRegressor` of the labels' net wins.
        `clone`, and so cross-validation, unfits a fitted one unless it is wrapped in
        `sklearn.frozen.FrozenEstimator`.
    """

    def __init__(self, forest: Any = None) -> None:
        self.forest = forest

    def _for_core(self, training: _Training) -> Any:
        forest = self.forest
        if forest is None:
            kind = RandomForestRegressor if training.targets.ranking else RandomForestClassifier
            forest = kind(n_jobs=training.threads)
        if not hasattr(forest, "apply") and not _is_fitted(forest):
            raise ValueError(f"forest must be a scikit-learn tree or forest, got {forest!r}")
        if _is_fitted(forest):
            _check_columns(forest, training)
        else:
            forest = _fit(clone(forest), training)
        members = np.ravel(np.array(getattr(forest, "estimators_", [forest]), dtype=object))
        # Bagging gives each tree its own columns, which the paths would misname.
        if hasattr(forest, "estimators_features_") or not all(hasattr(m, "tree_") for m in members):
            raise ValueError(f"forest must be a scikit-learn tree or forest, got {forest!r}")
        return [_node_arrays(member.tree_) for member in members]


def _is_fitted(forest: Any) -> bool:
    return hasattr(forest, "tree_") or hasattr(forest, "estimators_")


def _check_columns(forest: Any, training: _Training) -> None:
    names = getattr(forest, "feature_names_in_", None)
    renamed = names is not None and training.schema.named and list(names) != training.schema.names
    if forest.n_features_in_ != training.X.shape[1] or renamed:
        raise ValueError("the fitted forest was trained on other columns than those of X")
    if any(column.kind != "number" for column in training.schema.columns):
        raise ValueError(
            "a fitted forest needs numeric columns, since its coding of categories and dates is "
            "unknown; pass an unfitted one"
        )


def _fit(forest: Any, training: _Training) -> Any:
    if forest.get_params().get("random_state", 0) is None:
        forest.set_params(random_state=training.seed % 2**32)
    X, weights = training.X, training.targets.weights
    y = training.targets.for_forest(is_classifier(forest))
    if not weights.all():
        X = X.tocsr() if sparse.issparse(X) else X
        X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
    return forest.fit(X, y, sample_weight=None if (weights == 1).all() else weights)


def _node_arrays(tree: Any) -> tuple[Array, ...]:
    indices = (tree.children_left, tree.children_right, tree.feature)
    return (
        *(np.array(array, dtype=np.int64) for array in indices),
        np.array(tree.threshold, dtype=np.float64),
        np.array(tree.missing_go_to_left, dtype=bool),
    )


def _is_custom(generator: Any) -> bool:
    return callable(getattr(generator, "draw", None)) and not isinstance(generator, type)


def _drawing(generator: Any, training: _Training) -> Any:
    """The function that Rust calls with a seed for each draw."""
    if any(training.directions):
        raise ValueError("monotonic_cst cannot be kept by a generator written in Python")
    shown, kept = _custom.view(training.X, training.schema), training.targets.weights > 0
    known, names = shown if kept.all() else shown[kept], training.schema.names

    def draw(seed: int) -> tuple[CustomFeature, Floats]:
        feature = generator.draw(known, names, np.random.default_rng(seed))
        return feature, _custom.values(feature, shown)

    return draw


def _for_core(generator: Any, training: _Training) -> list[Any]:
    generators = [Rules()] if generator is None else generator
    generators = generators if isinstance(generators, list | tuple) else [generators]
    if not generators or not all(
        isinstance(each, _Generator) or _is_custom(each) for each in generators
    ):
        raise ValueError(
            "generator must be from prl_rs.generators, an object with a draw method, or a list of "
            f"such, got {generator!r}"
        )
    return [
        _drawing(each, training) if _is_custom(each) else each._for_core(training)
        for each in generators
    ]
