import numpy as np
import pandas as pd
import pytest
from prl_rs import PRLClassifier
from prl_rs.generators import DecisionPaths, Linear, Polynomial, Rules
from scipy import sparse
from sklearn.linear_model import LogisticRegression

X = pd.DataFrame({"a": [0.0, 1, 2, 3], "b": list("wxyz")})
Y = [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((X[:0], []), "empty"),
        ((X[[]], Y), "empty"),
        ((X, [1, 1, 1, 1]), "one class"),
        ((X, Y[:3]), "4 rows but y has 3"),
        ((X, ["a", None, "b", "b"]), "missing.*row 1"),
        ((X, [0.5, 1, 2, 3]), "continuous"),
        ((X.assign(a=[0, 1, np.inf, 3]), Y), "'a' holds an infinity in row 2"),
        ((sparse.csr_array([[0, 0], [0, -np.inf]]), [0, 1]), "'x1' holds an infinity in row 1"),
        ((X.set_axis(["a", "a"], axis=1), Y), "more than one column named 'a'"),
        ((X.assign(b=[[1], [2], [3], [4]]), Y), "column 'b' holds"),
        ((X.assign(b=pd.to_timedelta(range(4), "D")), Y), "column 'b' holds"),
        ((X, Y, [1, -1, 1, 1]), "sample_weight.*row 1"),
        ((X, Y, [1, np.nan, 1, 1]), "sample_weight.*row 1"),
        ((X, Y, [1, 1]), "sample_weight has shape"),
    ],
)
def test_bad_data(arguments, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        PRLClassifier().fit(*arguments)


@pytest.mark.parametrize(
    ("name", "values"),
    {
        "margin": ["firm", None],
        "search": ["blind"],
        "solver": ["lp"],
        "alpha": [0, -1, np.nan, "cv"],
        "nu": [0, 1.5],
        "budget": [0, 2.5, 10**30],
        "bias": ["no"],
        "max_epochs": [0, True],
        "tol": [-1],
        "max_rules": [0, "all"],
        "max_time": [-1],
        "n_jobs": [0],
        "random_state": [-1, "seed"],
        "generator": ["rules", [], Rules],
        "categorical_features": ["a", ["c"], [9], [True]],
        "class_weight": ["even", {5: 1}, {0: -1}],
        "monotonic_cst": [[1], {"c": 1}, {"a": 2}, {"b": 1}],
    }.items(),
)
def test_a_bad_parameter_is_named(name, values):
    for value in values:
        with pytest.raises(ValueError, match=name):
            PRLClassifier(**{name: value}).fit(X, Y)


@pytest.mark.parametrize(
    ("generator", "cause"),
    [
        (Rules(0), "degree"),
        (Rules(2, "=="), "relations"),
        (Rules(2, ("<",)), "relations"),
        (DecisionPaths(LogisticRegression()), "forest"),
    ],
)
def test_a_bad_generator_is_named(generator, cause):
    with pytest.raises(ValueError, match=cause):
        PRLClassifier(generator).fit(X, Y)


def test_a_matrix_that_would_not_fit_in_memory():
    with pytest.raises(MemoryError, match=r"game matrix needs .* GB"):
        PRLClassifier.paper(budget=10**7).fit(np.arange(10**6)[:, None], np.arange(10**6) % 2)


@pytest.mark.parametrize("margin", ["hard", "smooth"])
def test_products_that_overflow(margin):
    with pytest.raises(ValueError, match=r"finite|overflow"):
        PRLClassifier(Polynomial(3), margin=margin).fit([[1e200], [-1e200], [3e200]], [0, 1, 0])


def test_features_that_are_all_zero():
    with pytest.raises(ValueError, match="is 0 on all training rows"):
        PRLClassifier.paper(Linear(), bias=False).fit(np.zeros((4, 2)), Y)


def test_a_failed_refit_leaves_the_model_whole():
    model = PRLClassifier().fit(X, Y)
    with pytest.raises(ValueError, match="infinity"):
        model.fit([[np.inf], [0]], ["a", "b"])
    assert model.predict(X).tolist() == Y
