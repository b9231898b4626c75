"""What a regression fits: each loss, in any units, on every kind of row."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from prl_rs import PRLRegressor
from prl_rs.generators import (
    CustomFeature,
    DecisionPaths,
    Linear,
    Polynomial,
    RandomFourier,
    Rules,
)
from prl_rs.rules import column
from scipy import sparse
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import mean_tweedie_deviance, r2_score
from sklearn.model_selection import TimeSeriesSplit, train_test_split
from sklearn.utils.estimator_checks import parametrize_with_checks

LOSSES = ["squared_error", "huber", "quantile", "poisson", "gamma", "tweedie"]
LOG_LOSSES = LOSSES[3:]


def table(n, seed):
    """Four columns, and a mean above 0 that three of them decide."""
    X = np.random.default_rng(seed).random((n, 4))
    return X, 2 + 4 * X[:, 0] + 3 * (X[:, 1] > 0.5) * X[:, 2]


RNG = np.random.default_rng(0)
X, MEAN = table(1000, seed=1)
NEW, NEW_MEAN = table(3000, seed=2)
Y = MEAN * RNG.gamma(50, 1 / 50, len(X))
WEIGHTS = RNG.exponential(size=len(X))
EXPOSURE = RNG.uniform(0.2, 3, len(X))


def fit(X, y, *arguments, offset=None, groups=None, **params):
    model = PRLRegressor(random_state=0, **params)
    return model.fit(X, y, *arguments, offset=offset, groups=groups)


def texts(model):
    return [str(rule) for rule in model.rules_]


@parametrize_with_checks([PRLRegressor(random_state=0), PRLRegressor(loss="poisson", max_rules=5)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("loss", LOSSES)
def test_each_loss_finds_the_mean(loss):
    model = fit(X, Y, loss=loss)
    assert 0 < len(model.rules_) <= 30
    assert model.score(NEW, NEW_MEAN) == r2_score(NEW_MEAN, model.predict(NEW)) > 0.93
    assert model.feature_importances_[3] < 0.05


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("unit", [1e-12, 100, 1e12])
def test_the_model_does_not_depend_on_the_units_of_y(loss, unit):
    model, scaled = (fit(X[:400], y[:400], loss=loss, max_rules=8) for y in (Y, Y * unit))
    assert texts(scaled) == texts(model)
    np.testing.assert_allclose(scaled.predict(NEW) / unit, model.predict(NEW), rtol=1e-12)
    assert scaled.alpha_ == model.alpha_


@pytest.mark.parametrize(
    "params", [{"bias": False}, {"generator": DecisionPaths(), "max_epochs": 5}], ids=str
)
def test_nor_does_it_with_an_offset_without_a_base_value_or_from_a_forest(params):
    model, scaled = (
        fit(X[:200], Y[:200] * unit, offset=EXPOSURE[:200] * unit, **params) for unit in (1, 1e-12)
    )
    assert texts(scaled) == texts(model) != []
    expected = model.predict(NEW, offset=1)
    np.testing.assert_allclose(scaled.predict(NEW, offset=1e-12) / 1e-12, expected, rtol=1e-9)
    assert scaled.intercept_.any() == params.get("bias", True)


@pytest.mark.parametrize(("loss", "power"), [("poisson", 1), ("tweedie", 1.5), ("gamma", 2)])
def test_a_validated_deviance_is_in_the_units_of_y(loss, power):
    y = 1000 * Y
    constant = mean_tweedie_deviance(y, np.full(len(y), y.mean()), power=power)
    null_loss = fit(X, y, loss=loss, max_rules=1).validation_["null_loss"]
    assert null_loss == pytest.approx(constant, rel=0.02)


def test_a_quantile_that_many_rows_share_is_exact():
    y = np.where(np.arange(200) % 5, 0.0, Y[:200])
    model = fit(np.ones((200, 1)), y, loss="quantile")
    assert model.predict([[1]]).tolist() == [0]


@pytest.mark.parametrize("loss", LOSSES[:3])
def test_a_large_constant_in_y_moves_only_the_base_value(loss):
    moved = fit(X, Y + 1e12, loss=loss)
    assert r2_score(NEW_MEAN, moved.predict(NEW) - 1e12) > 0.93


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("value", [1e-12, 0.1, 1e12])
def test_a_constant_target_is_predicted_without_terms(loss, value):
    model = fit(X[:200], np.full(200, value), loss=loss)
    assert model.rules_ == []
    np.testing.assert_allclose(model.predict(NEW), value, rtol=1e-12)


@pytest.mark.parametrize("y", [[0.0], [0.0, 0.0], [-3.5]])
def test_one_row_or_only_zeros(y):
    assert fit(X[: len(y)], y).predict(NEW[:1]).tolist() == [y[0]]


@pytest.mark.parametrize("loss", ["huber", "quantile"])
def test_robust_losses_see_through_heavy_tails(loss):
    y = MEAN + 0.5 * np.random.default_rng(0).standard_cauchy(len(X))
    y[:3] = [1e9, -1e7, 1e12]
    assert fit(X, y, loss=loss).score(NEW, NEW_MEAN) > 0.85


def test_heavy_tails_do_not_break_the_squared_error():
    y = MEAN * np.random.default_rng(0).pareto(1.2, len(X))
    predicted = fit(X, y).predict(X)
    assert predicted.sum() == pytest.approx(y.sum())
    assert np.abs(predicted).max() <= y.max()


@pytest.mark.parametrize("level", [0.1, 0.5, 0.9])
def test_a_quantile_covers_its_share(level):
    rng = np.random.default_rng(0)
    y, new_y = (mean * rng.lognormal(0, 0.7, len(mean)) for mean in (MEAN, NEW_MEAN))
    model = fit(X, y, loss="quantile", quantile=level)
    assert np.mean(y <= model.predict(X)) == pytest.approx(level, abs=0.003)
    assert np.mean(new_y <= model.predict(NEW)) == pytest.approx(level, abs=0.04)


@pytest.mark.parametrize("loss", ["squared_error", "poisson"])
@pytest.mark.parametrize("max_rules", [3, "auto", None])
@pytest.mark.parametrize("offset", [None, np.log(EXPOSURE)], ids=["plain", "offset"])
def test_the_fitted_total_is_the_observed_one(loss, max_rules, offset):
    counts = np.random.default_rng(0).poisson(MEAN * EXPOSURE)
    model = fit(X, counts, WEIGHTS, offset=offset, loss=loss, max_rules=max_rules)
    assert WEIGHTS @ model.predict(X, offset=offset) == pytest.approx(WEIGHTS @ counts, rel=1e-9)


@pytest.mark.parametrize("loss", LOSSES)
def test_noise_gives_no_terms(loss):
    targets = (np.random.default_rng(seed).gamma(4, size=500) for seed in range(8))
    assert sum(not fit(X[:500], y, loss=loss).rules_ for y in targets) >= 6


def test_an_exposure_leaves_the_rate():
    counts = np.random.default_rng(0).poisson(MEAN * EXPOSURE)
    model = fit(X, counts, offset=np.log(EXPOSURE), loss="poisson")
    rates = model.predict(NEW, offset=0)
    assert r2_score(NEW_MEAN, rates) > 0.85
    np.testing.assert_allclose(model.predict(NEW, offset=np.log(2)), 2 * rates)
    assert model.score(X, counts, offset=np.log(EXPOSURE)) > model.score(X, counts, offset=0)
    with pytest.raises(ValueError, match="fitted with an offset"):
        model.predict(NEW)
    with pytest.raises(ValueError, match=r"row 0 .* logarithm"):
        model.predict(NEW, offset=5000)
    with pytest.raises(ValueError, match=r"row 0 .* logarithm"):
        fit(X, counts, offset=5000 * EXPOSURE, loss="poisson")


@pytest.mark.parametrize("loss", LOSSES[:3])
def test_an_offset_is_taken_from_the_target(loss):
    offset = 100 * EXPOSURE
    predicted = fit(X, Y + offset, offset=offset, loss=loss).predict(NEW, offset=7)
    assert r2_score(NEW_MEAN + 7, predicted) > 0.93


def test_whole_weights_are_repeated_rows():
    counts = np.random.default_rng(0).integers(0, 4, 300)
    weighted = fit(X[:300], Y[:300], counts)
    repeated = fit(X[:300].repeat(counts, axis=0), Y[:300].repeat(counts))
    assert texts(weighted) == texts(repeated)
    np.testing.assert_allclose(weighted.predict(NEW), repeated.predict(NEW), rtol=1e-6)


def test_the_scale_of_relative_weights_means_nothing():
    small, large = (fit(X, Y, WEIGHTS * scale, weight_kind="relative") for scale in (2**-30, 2**30))
    assert texts(small) == texts(large) != []


def test_rows_of_weight_zero_have_no_say_and_may_leave_the_domain():
    y, weights = np.where(X[:, 3] < 0.3, 0, Y), X[:, 3] >= 0.3
    weighted, without = fit(X, y, weights, loss="gamma"), fit(X[weights], y[weights], loss="gamma")
    np.testing.assert_allclose(weighted.predict(NEW), without.predict(NEW), rtol=1e-6)


@pytest.mark.parametrize("loss", ["squared_error", "quantile", "poisson"])
def test_few_distinct_rows_of_categories(loss):
    rng = np.random.default_rng(0)
    shops = pd.DataFrame({"shop": rng.choice(list("abcdef"), 6000), "open": rng.random(6000) < 0.5})
    mean = np.where(shops.shop.isin(["b", "e"]), 30, 10) * np.where(shops.open, 2, 1)
    model = fit(shops, mean + rng.normal(size=6000), loss=loss)
    np.testing.assert_allclose(model.predict(shops), mean, rtol=0.05)


def test_groups_keep_a_panel_from_being_learned_by_heart():
    rng = np.random.default_rng(0)
    patient = np.arange(60).repeat(12)
    visits = rng.normal(size=(60, 5))[patient] + rng.normal(0, 0.01, (720, 5))
    y = rng.normal(size=60)[patient] + rng.normal(0, 0.1, 720)
    assert len(fit(visits, y, groups=patient).rules_) <= 2 < len(fit(visits, y).rules_)


@pytest.mark.parametrize("cv", [3, TimeSeriesSplit(3)], ids=["number", "splitter"])
def test_the_validated_loss_is_in_the_units_of_y(cv):
    validation = fit(X, 10 * Y, cv=cv).validation_
    assert validation["null_loss"] == pytest.approx(np.var(10 * Y), rel=0.15)
    assert validation["loss"] == pytest.approx(np.var(10 * (Y - MEAN)), rel=0.4)


def test_special_values_get_their_own_level():
    rng = np.random.default_rng(0)
    months = np.where(rng.random(3000) < 0.2, rng.choice([-9, -8], 3000), rng.uniform(0, 50, 3000))
    y = np.select([months == -9, months == -8], [40, 15], months) + rng.normal(size=3000)
    model = fit(months[:, None], y, special_values=[-9, -8], monotonic_cst=[1])
    np.testing.assert_allclose(model.predict([[-9], [-8], [25]]), [40, 15, 25], atol=1)


def test_ordered_categories_are_compared_and_constrained():
    rng, levels = np.random.default_rng(0), list("QWERTYUIOP")
    codes = rng.integers(0, 10, 2000)
    grades = pd.DataFrame({"grade": pd.Categorical.from_codes(codes, levels, ordered=True)})
    y = codes - 3 * (codes == 5) + rng.normal(0, 0.5, 2000)
    model = fit(grades, y, monotonic_cst={"grade": 1})
    by_grade = model.predict(grades.drop_duplicates().sort_values("grade"))
    assert np.diff(by_grade).min() >= 0
    assert by_grade[-1] - by_grade[0] > 8
    assert "ramp" not in model.summary()


def test_interaction_constraints_hold():
    assert [1, 2] in [rule.columns for rule in fit(X, Y).rules_]
    for rule in fit(X, Y, interaction_cst=[[0, 1], [2, 3]]).rules_:
        assert set(rule.columns) <= {0, 1} or set(rule.columns) <= {2, 3}


class Products:
    def draw(self, X, names, rng):
        a, b = rng.choice(X.shape[1], 2)
        return CustomFeature(f"{names[a]} {names[b]}", lambda X: X[:, a] * X[:, b], (a, b))


@pytest.mark.parametrize(
    "generator",
    [
        Rules(),
        Linear(),
        [Linear(), Polynomial(2)],
        RandomFourier(n_columns=2),
        DecisionPaths(),
        DecisionPaths(GradientBoostingRegressor(n_estimators=20)),
        Products(),
    ],
    ids=lambda generator: type(generator).__name__,
)
@pytest.mark.parametrize("loss", ["squared_error", "gamma"])
def test_every_generator(generator, loss):
    model = fit(X[:400], Y[:400], generator=generator, loss=loss)
    assert model.score(NEW, NEW_MEAN) > 0.4


def test_a_classifying_forest_is_refused():
    with pytest.raises(ValueError, match="regression forest"):
        fit(X, Y, generator=DecisionPaths(RandomForestClassifier()))


def test_sparse_rows_give_the_dense_model():
    dense = np.where(X > 0.6, X, 0)
    from_sparse, from_dense = fit(sparse.csr_array(dense), Y), fit(dense, Y)
    assert texts(from_sparse) == texts(from_dense)
    np.testing.assert_allclose(
        from_sparse.predict(sparse.csr_array(dense)), from_dense.predict(dense)
    )


def test_threads_do_not_change_the_model():
    one, three = (fit(X, Y, n_jobs=n_jobs).predict(NEW) for n_jobs in (1, 3))
    assert np.array_equal(one, three)


@pytest.mark.parametrize("loss", ["squared_error", "quantile", "poisson"])
def test_no_time_at_all_still_gives_the_base_value(loss):
    with pytest.warns(ConvergenceWarning, match="max_time ended the fit"):
        model = fit(X, Y, loss=loss, max_time=0)
    assert model.stop_reason_ == "max_time"
    assert model.predict(X).mean() == pytest.approx(Y.mean(), rel=0.1)


@pytest.mark.parametrize(
    "holder",
    [
        list,
        pl.Series,
        lambda y: pd.Series(y, dtype="Int64"),
        lambda y: y.astype(np.float32),
        lambda y: [Decimal(int(value)) for value in y],
    ],
)
def test_targets_in_any_container(holder):
    y = Y[:200].round().astype(int)
    assert np.array_equal(fit(X[:200], holder(y)).predict(NEW), fit(X[:200], y).predict(NEW))


@pytest.mark.parametrize(
    ("loss", "value", "message"),
    [
        ("squared_error", np.nan, r"missing \(NaN\) in row 7"),
        ("squared_error", None, r"missing \(NaN\) in row 7"),
        ("huber", -np.inf, "infinity in row 7"),
        ("huber", 10**400, "infinity in row 7"),
        ("quantile", -1e151, "at most 1e\\+150 in size, but row 7"),
        ("squared_error", "12", "must hold numbers, but row 7 has '12'"),
        ("poisson", -1, "poisson loss needs a target of at least 0, but y is -1 in row 7"),
        ("tweedie", -1e-9, "at least 0, but y is -1e-09 in row 7"),
        ("gamma", 0, "gamma loss needs a target above 0, but y is 0 in row 7"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_bad_target_is_refused_with_its_row(loss, value, message):
    y = [*Y[:7].tolist(), value, *Y[8:].tolist()]
    with pytest.raises(ValueError, match=message):
        fit(X, y, loss=loss)


@pytest.mark.parametrize(
    ("y", "params", "message"),
    [
        (0 * Y, {"loss": "poisson"}, "0 in all rows"),
        (Y - Y.min(), {"loss": "tweedie", "power": 2}, "above 0, but y is 0 in row"),
        (Y.astype("m8[D]"), {}, "must hold numbers"),
        (Y[1:], {}, "1000 rows but y has 999"),
        (X, {}, "1d array"),
        (Y, {"loss": "absolute"}, "loss must be one of 'squared_error'"),
        (Y, {"quantile": 1}, "quantile must be a number above 0 and below 1"),
        (Y, {"power": 0}, "power must be a number from 1 to 2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_faults_are_named(y, params, message):
    with pytest.raises(ValueError, match=message):
        fit(X, y, **params)


def test_the_mean_of_the_folds_is_not_corrected_toward_an_outlier():
    def truth(X):
        return 3 * np.sin(6 * X).sum(axis=1) + 9 * X[:, 0] * X[:, 1]

    # With some seeds the plain model is better than the mean, and is taken instead.
    rng = np.random.default_rng(3)
    X, new = rng.random((2, 3000, 4))
    y = truth(X) + rng.normal(size=len(X))
    y[0] = 80
    model = PRLRegressor(max_rules=None).fit(X, y)
    assert len(model.rules_) > 30
    assert model.predict(X[:1])[0] < 20
    assert model.score(new, truth(new)) > 0.95


def test_without_a_cap_a_long_table_gets_many_small_terms(data_folder):
    X = pd.read_csv(data_folder / "regression/california_housing.csv.gz", na_values="?")
    y = X.pop("median_house_value")
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.15, random_state=0)
    # A capped fit stays below 0.81.
    assert PRLRegressor(max_rules=None).fit(X, y).score(X_test, y_test) > 0.825


@pytest.mark.parametrize("n_outliers", [1, 5])
@pytest.mark.parametrize("seed", range(4))
def test_outliers_get_no_term_of_their_own(seed, n_outliers):
    def truth(X):
        return np.exp(2 * X[:, 0]) + np.sin(6 * X[:, 1])

    rng = np.random.default_rng(seed)
    X, new = rng.random((2, 3000, 4))
    y = truth(X) + rng.normal(size=len(X))
    y[:n_outliers] = 80
    model = PRLRegressor(max_rules=None).fit(X, y)
    assert model.predict(X[:n_outliers]).max() < 15
    assert model.score(new, truth(new)) > 0.94


def test_a_small_group_with_a_large_effect_keeps_its_term():
    rng = np.random.default_rng(0)
    X = rng.random((3000, 4))
    X[:, 3] = np.arange(3000) < 12
    model = PRLRegressor().fit(X, 3 * X[:, 0] + 40 * X[:, 3] + rng.normal(size=3000))
    assert np.allclose(model.predict(X[:12]) - 3 * X[:12, 0], 40, atol=1.5)


def test_one_true_rule_for_rare_events_is_the_model():
    rng = np.random.default_rng(27)
    X = rng.random((5000, 8))
    model = PRLRegressor(loss="poisson").fit(X, rng.poisson(np.where(X[:, 0] > 0.7, 0.18, 0.1)))
    assert [rule.columns for rule in model.rules_] == [[0]]


def test_a_strong_column_has_a_term_beside_the_required_ones(data_folder):
    policies = pd.read_csv(data_folder / "counts" / "belgian_mtpl.csv.gz").drop(columns="sex")
    claims, years = policies.pop("nclaims"), policies.pop("exposure")
    X, _, y, _, held, _ = train_test_split(
        policies, claims, years, stratify=claims > 0, random_state=0
    )
    known = [column("ageph").ramp(60, 20), column("fuel") == "diesel"]
    model = PRLRegressor(loss="poisson", max_rules=8, monotonic_cst={"bm": 1}, required_rules=known)
    model.fit(X, y, offset=np.log(held))
    assert any("bm" in str(rule) for rule in model.rules_)
