"""Forks, threads, workers and a cluster."""

import multiprocessing
import os
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster, get_task_stream
from experiments import Run
from prl_rs import GameSelector, PRLClassifier, PRLRanker, _core, solve_game
from prl_rs import _jobs as jobs
from prl_rs.generators import DecisionPaths, Polynomial
from prl_rs.solvers import FictitiousPlay
from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier

X = np.random.default_rng(0).normal(size=(60_000, 5))
Y = X[:, 0] + X[:, 1] * X[:, 2] > 0


def fit_and_score(seed=0):
    model = PRLClassifier(n_jobs=2, random_state=seed).fit(X[:1000], Y[:1000])
    return model.decision_function(X)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_that_is_forked_after_a_threaded_fit_works():
    expected = fit_and_score()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(fit_and_score).get(timeout=120), expected)


def test_threads_share_a_model_or_fit_their_own():
    model = PRLClassifier(random_state=0).fit(X[:1000], Y[:1000])
    batches = [X[:size] for size in (1, 100, 60_000) * 8]
    with ThreadPoolExecutor(6) as pool:
        for work, inputs in ((model.decision_function, batches), (fit_and_score, range(6))):
            assert all(map(np.array_equal, list(pool.map(work, inputs)), map(work, inputs)))


def test_the_workers_of_a_search_share_the_cores(monkeypatch):
    for variable in ("RAYON_NUM_THREADS", "OMP_NUM_THREADS"):
        monkeypatch.delenv(variable, raising=False)
    search = GridSearchCV(
        PRLClassifier(),
        {"max_rules": [1, 2]},
        scoring=lambda model, X, y: jobs.threads(model.n_jobs),
        n_jobs=2,
    ).fit(X[:100], Y[:100])
    assert search.best_score_ <= max(1, _core.available_cores() // 2)


def test_a_cluster_gives_the_local_results(tmp_path):
    images, digits = load_digits(return_X_y=True)
    pairs = [np.isin(digits, pair) for pair in ((0, 9), (4, 6))]

    def search():
        grid = GridSearchCV(PRLClassifier(random_state=0), {"max_rules": [2, 5]}, n_jobs=-1)
        return grid.fit(X[:500], Y[:500]).cv_results_["mean_test_score"]

    def digit_pairs():
        tasks = [
            (PRLClassifier(Polynomial(2), random_state=0), images[p], digits[p]) for p in pairs
        ]
        return [model.decision_function(images) for model in Run(False, tmp_path).fit_all(tasks)]

    def selection():
        selector = GameSelector(2, DecisionTreeClassifier(), n_rounds=2, n_jobs=-1, random_state=0)
        return selector.fit(X[:300], Y[:300]).feature_frequencies_

    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster):
        for work in (search, digit_pairs, selection):
            with joblib.parallel_config("dask"), get_task_stream() as tasks:
                remote = work()
            assert tasks.data
            with joblib.parallel_config("sequential"):
                assert np.array_equal(remote, work())


def test_one_seed_gives_one_model_in_any_process(loans, tmp_path):
    loans[0].assign(y=np.digitize(loans[1], [0, 2])).to_pickle(tmp_path / "loans.pickle")
    script = (
        "import pandas, prl_rs; X = pandas.read_pickle('loans.pickle'); y = X.pop('y');"
        "print(prl_rs.PRLClassifier(random_state=1).fit(X, y).decision_function(X).tolist())"
    )
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script],
            cwd=tmp_path,
            env=os.environ | {"PYTHONHASHSEED": number, "RAYON_NUM_THREADS": number},
        )
        for number in "13"
    )
    assert first == second
    assert len(first) > 1500


def test_the_global_random_state_is_untouched():
    def state():
        return random.getstate(), str(np.random.get_state(legacy=False))  # noqa: NPY002

    before, rows, y = state(), X[:100], Y[:100]
    PRLClassifier(DecisionPaths(), max_epochs=2).fit(rows, y)
    PRLRanker().fit(rows, np.c_[1 + y, 2 - y])
    GameSelector(2, DecisionTreeClassifier(), n_rounds=1).fit(rows, y)
    solve_game(rows, FictitiousPlay(10))
    assert state() == before
