import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from prl_rs import PRLClassifier, datasets
from prl_rs.generators import Polynomial, Rules

os.environ["MPLBACKEND"] = "Agg"


@pytest.fixture(scope="session")
def data_folder():
    folder = os.environ.get("PRL_RS_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("PRL_RS_DATA does not name a folder of real data")
    return Path(folder)


@pytest.fixture(scope="session")
def boards():
    return datasets.load_tic_tac_toe(return_X_y=True, as_frame=True)


@pytest.fixture(scope="session")
def loans():
    """A raw table in which each kind of column matters, and a noisy score."""
    rng, n = np.random.default_rng(0), 1500
    X = pd.DataFrame(
        {
            "age": rng.integers(18, 80, n),
            "income": np.where(rng.random(n) < 0.15, np.nan, rng.lognormal(10, 0.5, n)),
            "job": rng.choice(["clerk", "nurse", 'o\'brien, "jr"', "=cmd", "職員", None], n),
            'owns "home"': rng.random(n) < 0.4,
            "opened": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, n), "D"),
        }
    )
    score = (
        3.0 * X.age.between(31, 45)
        + 3.0 * X.income.isna()
        + 1.5 * (X.income > 30_000)
        - 3.0 * X.job.isin(["clerk", "nurse"])
        + 2.0 * X.job.isin(['o\'brien, "jr"', "職員"])
        + 2.0 * X['owns "home"']
        - 2.5 * (X.opened > "2021-06-01")
        + rng.logistic(size=n) * 0.7
    )
    return X, score.to_numpy()


@pytest.fixture(scope="session", params=["two classes", "three classes", "monomials", "soft"])
def fitted(request, loans):
    """Each kind of model, with its training rows."""
    X, score = loans
    y = np.where(score > 1, "good", "it's bad")
    params = {
        "monomials": {"generator": [Polynomial(2), Rules(1)]},
        "soft": {"generator": Rules(1), "margin": "soft", "nu": 0.5},
    }.get(request.param, {})
    if request.param == "three classes":
        y = np.digitize(score, [0, 2.5]) * 10
    return PRLClassifier(**params, random_state=0).fit(X, y), X, y
