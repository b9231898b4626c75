"""Few rows and rare events give a shrunken model, and never a cliff."""

import numpy as np
import pandas as pd
import pytest
import tables
from prl_rs import PRLClassifier, PRLRegressor
from prl_rs.rules import column
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def auc(model, X, y):
    return roc_auc_score(y, model.decision_function(X))


def logistic(X, y, C=0.1):
    return make_pipeline(StandardScaler(), LogisticRegression(C=C, max_iter=1000)).fit(X, y)


def rare_events(n_rows, seed, base=-7.1):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 10))
    return X, rng.random(n_rows) < expit(base + X[:, :3] @ [1, 0.8, 0.5])


def policies(data_folder, name):
    X = pd.read_csv(data_folder / "counts" / f"{name}.csv.gz")
    return X.iloc[:, :-1].drop(columns="exposure"), X.iloc[:, -1], X.exposure


@pytest.mark.usefixtures("data_folder")
@pytest.mark.filterwarnings("ignore:rules can make little or no use")
def test_a_hundred_rows_of_real_tables_do_about_as_well_as_a_logistic_regression():
    gaps, lengths = [], []
    for table in tables.of_suite(tables.TWO_CLASSES):
        train, test = table.split(seed=0)
        train, coded = train[:100], np.nan_to_num(tables.one_hot(table.X, train[:100]))
        model = PRLClassifier().fit(table.X.iloc[train], table.y[train])
        peer = logistic(coded[train], table.y[train])
        y = table.y[test]
        gaps.append(auc(model, table.X.iloc[test], y) - auc(peer, coded[test], y))
        lengths.append(len(model.rules_))
    assert np.mean(gaps) > -0.02
    assert lengths.count(0) <= 4


def test_forty_rows_with_a_strong_signal_give_a_model():
    rng, gaps = np.random.default_rng(0), []
    for _ in range(12):
        X = rng.normal(size=(2040, 5))
        y = 2 * X[:, 0] + 1.5 * X[:, 1] + rng.logistic(size=len(X)) > 0
        model = PRLClassifier().fit(X[:40], y[:40])
        assert model.rules_
        gaps.append(auc(model, X[40:], y[40:]) - auc(logistic(X[:40], y[:40]), X[40:], y[40:]))
    assert np.mean(gaps) > -0.03


def test_forty_tissues_with_two_thousand_genes_give_a_model(data_folder):
    genes, gaps = np.load(data_folder / "selection" / "colon.npz"), []
    for seed in range(5):
        X, X_test, y, y_test = train_test_split(
            genes["X"], genes["y"], test_size=0.3, stratify=genes["y"], random_state=seed
        )
        model = PRLClassifier().fit(X, y)
        assert model.rules_
        gaps.append(auc(model, X_test, y_test) - auc(logistic(X, y), X_test, y_test))
    assert np.mean(gaps) > -0.05


def test_wide_noise_gets_no_rule():
    rng = np.random.default_rng(0)
    fits = [PRLClassifier().fit(rng.normal(size=(60, 400)), np.arange(60) % 2) for _ in range(10)]
    assert sum(not model.rules_ for model in fits) >= 9


@pytest.mark.parametrize("seed", range(4))
def test_fifty_events_among_thirty_thousand_rows_give_a_model(seed):
    (X, y), (X_test, y_test) = rare_events(30_000, seed), rare_events(200_000, 99, base=-5)
    peer = auc(logistic(X, y), X_test, y_test)
    assert auc(PRLClassifier().fit(X, y), X_test, y_test) > peer - 0.03


def test_more_rows_of_a_rare_outcome_do_no_harm():
    (X, y), (X_test, y_test) = rare_events(400_000, 0), rare_events(200_000, 99, base=-5)
    sizes = (60_000, 131_000, 400_000)
    areas = [auc(PRLClassifier().fit(X[:size], y[:size]), X_test, y_test) for size in sizes]
    assert min(np.diff(areas)) > -0.005


@pytest.mark.parametrize("seed", range(2))
def test_adult_with_forty_events_gives_a_model(data_folder, seed):
    X = pd.read_csv(data_folder / "tabular" / "adult.csv.gz", na_values="?")
    y, order = X.pop("income").to_numpy() == ">50K", np.random.default_rng(seed).permutation(len(X))
    rest, test = order[8000:], order[:8000]
    train = np.concatenate([rest[~y[rest]], rest[y[rest]][:40]])
    coded = tables.one_hot(X, train)
    peer = auc(logistic(coded[train], y[train], C=0.01), coded[test], y[test])
    assert auc(PRLClassifier().fit(X.iloc[train], y[train]), X.iloc[test], y[test]) > peer - 0.02


def test_a_rare_outcome_on_a_cluster_keeps_its_two_factors():
    dask = pytest.importorskip("dask.dataframe")
    rng, n = np.random.default_rng(0), 600_000
    X = pd.DataFrame(rng.normal(size=(n, 5)).round(2)).add_prefix("x")
    X["claim"] = rng.random(n) < 0.0006 * np.exp(0.7 * (X.x0 > 0.5) + 0.6 * (X.x1 > 0.8))
    frame = dask.from_pandas(X, npartitions=4)
    model = PRLClassifier().fit(frame.drop(columns="claim"), frame.claim)
    scores = model.decision_function(X.drop(columns="claim"))
    for is_high, truth in ((X.x0 > 0.5, 0.7), (X.x1 > 0.8, 0.6)):
        assert scores[is_high].mean() - scores[~is_high].mean() == pytest.approx(truth, abs=0.2)


def test_the_frequency_of_claims_falls_with_age(data_folder):
    X, claims, years = policies(data_folder, "datacar")
    model = PRLRegressor(loss="poisson").fit(X, claims, offset=np.log(years))
    ages = ("youngest people", "oldest people")
    young, old = (model.predict(X.assign(DrivAge=age), offset=0).mean() for age in ages)
    assert young > 1.25 * old


def test_the_bonus_malus_level_is_graded(data_folder):
    X, claims, years = policies(data_folder, "belgian_mtpl")
    model = PRLRegressor(loss="poisson", max_rules=8, monotonic_cst={"bm": 1})
    model.fit(X[:15_000], claims[:15_000], offset=np.log(years[:15_000]))
    rates = [model.predict(X.assign(bm=level), offset=0).mean() for level in (0, 5, 9, 13)]
    assert min(np.diff(np.log(rates))) > 0.04


def test_resamples_of_one_table_agree(data_folder):
    X, claims, years = policies(data_folder, "belgian_mtpl")
    rng, factors = np.random.default_rng(0), []
    is_low = (X.bm <= 7).to_numpy()
    for _ in range(8):
        rows = rng.permutation(len(X))[:10_000]
        model = PRLRegressor(loss="poisson")
        model.fit(X.iloc[rows], claims.iloc[rows], offset=np.log(years.iloc[rows]))
        rates = model.predict(X, offset=0)
        factors.append(rates[is_low].mean() / rates[~is_low].mean())
    alone = PRLRegressor(loss="poisson", max_rules=1, required_rules=[column("bm") <= 7])
    (weight,) = alone.fit(X, claims, offset=np.log(years)).rules_[0].weights
    assert np.abs(np.log(factors) - weight).max() < 0.2


def test_the_refit_on_all_rows_of_a_long_table_loses_nothing():
    rng, n = np.random.default_rng(0), 60_000
    X = pd.DataFrame({"x": rng.normal(size=n), "kind": pd.Categorical(rng.integers(0, 60, n))})
    y = np.digitize(X.x + (X.kind.astype(int) % 3 == 0) + rng.normal(0, 0.3, n), [-0.5, 0.3, 1.1])
    X, X_test, y, y_test = train_test_split(X, y, train_size=20_000, random_state=0)
    model = PRLClassifier().fit(X, y)
    unshrunk = LogisticRegression(C=100, solver="newton-cholesky").fit(model.transform(X), y)
    plain = log_loss(y_test, unshrunk.predict_proba(model.transform(X_test)))
    assert log_loss(y_test, model.predict_proba(X_test)) < plain + 0.01


@pytest.mark.parametrize("seed", range(4))
def test_one_strong_column_among_hundreds_is_kept(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(200, 300))
    model = PRLClassifier().fit(X, 1.5 * X[:, 0] + rng.logistic(size=200) > 0)
    assert model.feature_importances_[0] > 0.9
