"""A figure means what its label says."""

import re

import numpy as np
import pandas as pd
import pytest
from prl_rs import GameSelector, PRLClassifier, PRLRegressor, load, report, stability
from prl_rs._review import figures
from prl_rs.generators import Ramps
from prl_rs.rules import column
from scipy.special import expit

rng, N = np.random.default_rng(0), 4000
X = pd.DataFrame(rng.normal(size=(N, 4)).round(2)).add_prefix("x")
RISK = expit(X.x0 - 0.6 * X.x1 + 0.7 * X.x2 * X.x3 - 2.8)
Y = np.where(rng.random(N) < RISK, "bad", "good")


def page_of(model, X, y, folder, **options):
    """Its lines of cells."""
    report(model, X, y, folder / "page.html", **options)
    lines = re.findall(r"<tr>(.*?)</tr>", (folder / "page.html").read_text(), re.S)
    return [re.findall(r"<t[dh][^>]*>(.*?)</t[dh]>", line, re.S) for line in lines]


@pytest.mark.parametrize("factor", [1, 2])
def test_the_report_of_an_exposure_model_goes_by_rate(factor, tmp_path):
    exposure = np.random.default_rng(1).uniform(1, 200, N)
    claims = np.random.default_rng(2).poisson(0.2 * exposure * np.where(X.x0 > 0, factor, 1))
    offset = np.log(exposure)
    model = PRLRegressor(loss="poisson").fit(X, claims, offset=offset)
    lines = page_of(model, X, claims, tmp_path, offset=offset)
    first = lines.index(["band", "share of rows", "predicted", "observed"]) + 1
    observed = [float(line[3]) for line in lines[first:] if len(line) == 4 and line[0].isdigit()]
    assert [min(observed), max(observed)] == pytest.approx([0.2, 0.2 * factor], rel=0.05)
    assert ["measure", "model", "a flat rate"] in lines
    (r2,) = (line for line in lines if line[:1] == ["R²"])
    assert (float(r2[1]) > 0.3, r2[2]) == (factor > 1, "0.000")


@pytest.mark.parametrize("max_points", [None, 5])
@pytest.mark.parametrize("class_weight", ["balanced", {"bad": 8}])
def test_a_scorecard_gives_true_risks_under_class_weights(class_weight, max_points):
    model = PRLClassifier(class_weight=class_weight, max_points=max_points, max_rules=8).fit(X, Y)
    card = model.scorecard(toward="bad")
    assert card.risk(card.points(X)).mean() == pytest.approx(np.mean(Y == "bad"), abs=0.01)
    assert "chance of bad" in repr(card)
    assert "chance of good" in repr(model.scorecard())


@pytest.mark.parametrize("points_to_double", [2, 3, 5, 10])
def test_the_start_takes_up_the_rounding(points_to_double):
    model = PRLClassifier().fit(X, Y)
    exact = 100 + points_to_double * (model.decision_function(X) - np.log(20)) / np.log(2)
    totals = model.scorecard(100, 20, points_to_double, toward="bad").points(X)
    assert abs(np.mean(totals - exact)) <= 0.5


@pytest.mark.parametrize("idle", [np.nan, -7])
def test_only_real_values_are_the_best_reference(idle):
    has_none = np.arange(N) % 4 == 0
    rows = X.assign(x3=np.where(has_none, idle, X.x3))
    y = np.where(has_none & (np.arange(N) % 40 > 0), "good", Y)
    model = PRLClassifier(special_values=[-7]).fit(rows, y)
    reasons = model.reasons(rows, "bad", cutoff=0.1, reference="best")
    assert any(re.fullmatch("x3 (is missing|== -7)", str(rule)) for rule in model.rules_)
    assert not reasons.text.str.contains("misses x3 (?:is missing|== -7)").any()
    assert reasons.row.nunique() == (model.predict_proba(rows)[:, 0] >= 0.1).sum()


def test_a_line_says_so_if_blanks_fail_it(tmp_path):
    kinds = np.random.default_rng(1).choice(["X", "Y", "Z", None], N, p=[0.1, 0.05, 0.05, 0.8])
    rows, rules = X.assign(kind=kinds), [column("kind") != "X"]
    model = PRLClassifier(required_rules=rules, max_rules=3, max_points=5).fit(rows, Y)
    model.save(tmp_path / "model.json")
    card = load(tmp_path / "model.json").scorecard()
    assert "kind != X (not missing)" in card.to_frame().rule.tolist()
    points = card.to_frame(by="column").query("column == 'kind'").set_index("band").points
    assert points["missing"] == points["X"]
    assert len(model.edit(rows, Y, drop=["kind != X"]).rules_) == len(model.rules_) - 1
    whole = PRLClassifier(required_rules=model.rules_).fit(rows.fillna("W"), Y)
    assert "kind != X" in map(str, whole.rules_)


@pytest.mark.parametrize(
    "model",
    [
        PRLClassifier(),
        PRLClassifier(Ramps(), monotonic_cst={"x0": -1}),
        PRLClassifier(max_rules=None),
        PRLClassifier(max_points=4, max_rules=6),
        PRLClassifier(class_weight="balanced"),
        PRLRegressor(),
        PRLRegressor(loss="quantile", quantile=0.8),
    ],
    ids=str,
)
def test_an_edit_without_a_change_gives_the_same_model(model):
    y = Y if isinstance(model, PRLClassifier) else np.random.default_rng(1).normal(RISK, 0.1)
    before = model.fit(X, y).explain(X).scores
    assert model.edit(X[::-1], y[::-1]).explain(X).scores == pytest.approx(before, abs=1e-9)


def test_an_edit_moves_only_what_it_must():
    model = PRLClassifier().fit(X, Y)
    edited = model.edit(X, Y, drop=[-1])
    weakest = model.rules_[-1]
    change = edited.decision_function(X) - model.decision_function(X)
    assert np.std(change) < 1.2 * np.ptp(weakest.weights) * np.std(model.transform(X)[:, -1])


def test_a_rule_that_is_fixed_at_its_own_weights_moves_nothing():
    y = np.digitize(X.x0 + X.x1 + np.random.default_rng(1).logistic(size=N), [-1, 1])
    model = PRLClassifier(max_rules=10).fit(X, y)
    edited = model.edit(X, y, fix={0: model.rules_[0].weights})
    assert edited.predict_proba(X) == pytest.approx(model.predict_proba(X), abs=1e-4)


def test_stability_needs_the_rows_and_the_groups_of_the_fit(tmp_path):
    half, groups = N // 2, np.arange(N // 2) // 10
    PRLClassifier(max_rules=3).fit(X[:half], Y[:half], groups=groups).save(tmp_path / "model.json")
    model = load(tmp_path / "model.json").edit(X[:half], Y[:half], drop=[0])
    with pytest.raises(ValueError, match="fitted with groups"):
        stability(model, X[:half], Y[:half])
    with pytest.raises(ValueError, match="needs the 2,000 rows"):
        stability(model, X[half:], Y[half:], groups=groups)
    with pytest.raises(ValueError, match="fitted with groups"):
        report(model, X[:half], Y[:half], tmp_path / "page.html", stability=2)
    assert len(stability(model, X[:half], Y[:half], 2, groups=groups, verbose=0).refits) == 2


@pytest.mark.parametrize(
    "bend",
    [
        lambda x: 60 * np.maximum(x - 1, 0),
        lambda x: 200 * np.maximum(-x - 2, 0),
        lambda x: 50.0 * (x > 1.2),
        lambda x: 60 * np.maximum(x.round() - 1, 0),
        lambda x: np.exp(3 * x),
    ],
    ids=["hinge", "rare hinge", "step", "whole", "exponential"],
)
def test_the_selector_takes_no_bend_for_outliers(bend):
    draws = np.split(np.random.default_rng(0).normal(size=(101_000, 11)), [1000])
    rows, new_rows = (own[:, :10] for own in draws)
    y, new_y = (bend(own[:, 0]) + own[:, [1, 2, 3, 10]] @ [1, 1, 0.5, 0.3] for own in draws)
    selector = GameSelector(2).fit(rows, y)
    assert selector.support_[0]
    errors = new_y - new_rows @ selector.coef_ - selector.intercept_
    assert selector.held_out_score_ < 1 - np.mean(errors**2) / np.var(new_y) + 0.15


@pytest.mark.parametrize("loss", ["squared_error", "poisson", "quantile"])
@pytest.mark.parametrize("low", [0.0, 19.921])
def test_rounding_noise_is_not_printed(loss, low):
    rows = pd.DataFrame({"a": np.arange(240) % 2, "b": np.arange(240) // 2 % 3})
    low += loss == "poisson"
    model = PRLRegressor(loss=loss, required_rules=[column("b") > 0], max_rules=1)
    with pytest.warns(UserWarning, match="is 0"):
        model.fit(rows, np.full(240, low))
    assert not re.search(r"\d{9}|e-\d\d", model.summary() + repr(model.explain(rows)))


def test_figures_keep_a_few_digits():
    assert figures.factor(3e-16) == "x1.000"
    assert figures.levels([19.920999999818, 19.921]) == ["19.92", "19.92"]
    assert figures.levels([-1.7e-31, 5.0]) == ["0", "5.000"]
    assert figures.level(19.920999999818, beside=1.7e-31) == "19.92"
