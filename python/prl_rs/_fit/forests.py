"""The trees of a scikit-learn forest, which is fitted here if it has to be."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from prl_rs._data.labels import class_factors
from prl_rs._fit.problem import Problem
from prl_rs._types import Data


def trees(forest: Any, problem: Problem) -> list[Data]:
    if forest is None:
        has_classes = problem.target.task.predicts == "label"
        kind = RandomForestClassifier if has_classes else RandomForestRegressor
        forest = kind(n_jobs=problem.threads)
    if hasattr(forest, "tree_") or hasattr(forest, "estimators_"):
        _check_columns(forest, problem)
    elif hasattr(forest, "apply"):
        forest = _fit(clone(forest), problem)
    members = np.ravel(np.array(getattr(forest, "estimators_", [forest]), dtype=object))
    # Bagging gives each tree its own columns, which the paths would misname.
    is_bagged = hasattr(forest, "estimators_features_")
    if is_bagged or not all(hasattr(member, "tree_") for member in members):
        raise ValueError(f"forest must be a scikit-learn tree or forest, got {forest!r}")
    return [_nodes(member.tree_) for member in members]


def _check_columns(forest: Any, problem: Problem) -> None:
    names = getattr(forest, "feature_names_in_", None)
    renamed = names is not None and problem.schema.named and list(names) != problem.schema.names
    if forest.n_features_in_ != len(problem.schema.columns) or renamed:
        raise ValueError("the fitted forest was trained on other columns than those of X")
    if any(column.kind != "number" for column in problem.schema.columns):
        raise ValueError(
            "a fitted forest needs numeric columns, since its coding of categories and dates is "
            "unknown; pass an unfitted one"
        )


def _fit(forest: Any, problem: Problem) -> Any:
    params, target = forest.get_params(), problem.target
    if params.get("random_state", 0) is None:
        forest.set_params(random_state=problem.settings["seed"] % 2**32)
    if isinstance(params.get("class_weight"), dict):
        # The forest sees each class as its position, and the user names it by its label.
        factors = class_factors(params["class_weight"], target.task.classes, target.task.classes)
        forest.set_params(class_weight=dict(enumerate(factors.tolist())))
    X, y, weights = problem.X, target.for_forest(is_classifier(forest)), target.weights
    if any(column.special_values for column in problem.schema.columns):
        X = np.where(np.isinf(X), np.nan, X)
    kept = weights > 0
    if not kept.all():
        X = X.tocsr() if sparse.issparse(X) else X
        X, y, weights = X[kept], y[kept], weights[kept]
    return forest.fit(X, y, sample_weight=None if (weights == 1).all() else weights)


def _nodes(tree: Any) -> Data:
    return {
        "left": np.array(tree.children_left, dtype=np.int64),
        "right": np.array(tree.children_right, dtype=np.int64),
        "columns": np.array(tree.feature, dtype=np.int64),
        "thresholds": np.array(tree.threshold, dtype=np.float64),
        "missing_left": np.array(tree.missing_go_to_left, dtype=bool),
    }
