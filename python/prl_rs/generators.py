"""Feature spaces. Pass one, or a list of them, as an estimator's `generator`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import RandomForestClassifier

from prl_rs import _checks
from prl_rs._types import Array, Floats

__all__ = ["DecisionPaths", "Linear", "Polynomial", "Rules"]

_MAX_DEGREE = 32


class _Training(NamedTuple):
    """What a generator may need before the game starts."""

    X: Any
    y: Array
    weights: Floats
    has_categories: bool
    names: list[str] | None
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


class DecisionPaths(_Generator):
    """The paths from root to leaf in a forest.

    Parameters
    ----------
    forest : a scikit-learn tree, random forest, extra-trees or gradient-boosting model. A fitted
        one is used as it is; otherwise a clone is fitted on the training rows. By default, a
        `RandomForestClassifier`. `clone`, and so cross-validation, unfits a fitted one unless it
        is wrapped in `sklearn.frozen.FrozenEstimator`.
    """

    def __init__(self, forest: Any = None) -> None:
        self.forest = forest

    def _for_core(self, training: _Training) -> Any:
        forest = self.forest
        if forest is None:
            forest = RandomForestClassifier(n_jobs=training.threads)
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
    renamed = names is not None and training.names is not None and list(names) != training.names
    if forest.n_features_in_ != training.X.shape[1] or renamed:
        raise ValueError("the fitted forest was trained on other columns than those of X")
    if training.has_categories:
        raise ValueError(
            "a fitted forest needs numeric columns, since its coding of categories and dates is "
            "unknown; pass an unfitted one"
        )


def _fit(forest: Any, training: _Training) -> Any:
    if forest.get_params().get("random_state", 0) is None:
        forest.set_params(random_state=training.seed % 2**32)
    X, y, weights = training.X, training.y, training.weights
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


def _for_core(generator: Any, training: _Training) -> list[Any]:
    generators = [Rules()] if generator is None else generator
    generators = generators if isinstance(generators, list | tuple) else [generators]
    if not generators or not all(isinstance(each, _Generator) for each in generators):
        raise ValueError(
            f"generator must be from prl_rs.generators, or a list of such, got {generator!r}"
        )
    return [each._for_core(training) for each in generators]
