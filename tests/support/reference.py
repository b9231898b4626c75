"""Slow and obvious twins of the core."""

import itertools

import numpy as np
from scipy.optimize import linprog


def lp_value(M, caps=None):
    n_rows, n_columns = M.shape
    bounds = [(0, cap) for cap in ([None] * n_rows if caps is None else caps)]
    return linprog(
        np.r_[np.zeros(n_rows), 1],
        A_ub=np.c_[M.T, -np.ones(n_columns)],
        b_ub=np.zeros(n_columns),
        A_eq=[np.r_[np.ones(n_rows), 0]],
        b_eq=[1],
        bounds=[*bounds, (None, None)],
    ).fun


def full_game(features, y):
    """Every preference against every (preference, feature), by Kessler's construction."""
    eye = np.eye(y.max() + 1)
    preferences = [(i, eye[a] - eye[b]) for i, a in enumerate(y) for b in range(len(eye)) if a != b]
    instances = np.array([i for i, _ in preferences])
    blocks = []
    for values in np.unique(np.array(features, dtype=float), axis=0):
        z = np.array([values[i] * direction for i, direction in preferences])
        blocks.append(z @ np.unique(z[z.any(axis=1)], axis=0).T)
    return np.hstack(blocks), instances


def products(factors, degree):
    choices = itertools.combinations_with_replacement(factors, degree)
    return [np.prod(choice, axis=0) for choice in choices]


def comparisons(X, relations):
    tests = {"<=": np.less_equal, ">=": np.greater_equal, "==": np.equal}
    return [tests[r](x, t) for x in X.T for t in np.unique(x) for r in relations]


def run_text(rule, X):
    """A printed rule over numeric columns without blanks, run as Python."""
    names = [f"x{j}" for j in range(X.shape[1])]
    text = str(rule).replace(" or missing", "")
    return [eval(text, dict(zip(names, row, strict=True))) for row in X.tolist()]
