"""What the ordinal and the survival model both promise."""

import json
import pickle
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from outcomes import RULES, errors_of, levels, patients, times, weights_of
from prl_rs import PRLOrdinalClassifier, PRLSurvival, load, stability
from prl_rs._io.file import checksum
from prl_rs.generators import DecisionPaths, Linear, Rules
from prl_rs.rules import column
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import KFold, cross_val_score

FIXTURES = Path(__file__).parents[1] / "fixtures/outcomes"
X, SCORE = patients(1000)


@dataclass(frozen=True)
class Kind:
    estimator: type
    draw: object

    def fit(self, X, y, weights=None, *, groups=None, offset=None, **params):
        return self.estimator(n_jobs=1, **params).fit(X, y, weights, groups=groups, offset=offset)

    @cache  # noqa: B019
    def default(self):
        return self.fit(X, self.draw(SCORE))


KINDS = {"ordinal": Kind(PRLOrdinalClassifier, levels), "survival": Kind(PRLSurvival, times)}


@pytest.fixture(params=KINDS)
def kind(request):
    return KINDS[request.param]


def chances(model, X, **keywords):
    if isinstance(model, PRLSurvival):
        return model.predict_survival_function(X, times=[10, 40, 90], **keywords)
    return model.predict_proba(X, **keywords)


def scores(model, X, **keywords):
    return model.explain(X, **keywords).scores[:, 0]


def take(y, rows):
    return y.iloc[rows] if isinstance(y, pd.DataFrame) else y[rows]


def test_the_default_fit_finds_a_known_score_and_is_validated(kind):
    model, (new, truth) = kind.default(), patients(2000, seed=5)
    assert np.std(scores(model, new) - truth) < 0.25 * np.std(truth)
    assert model.validation_["loss"] < model.validation_["null_loss"] - 0.03
    assert model.intercept_.tolist() == [0]
    assert all(len(rule.columns) == 1 for rule in model.rules_)


@pytest.mark.parametrize("size", [1.5, 5.0])
def test_a_joint_rule_is_found_with_its_weight(kind, size):
    X, _ = patients(2000)
    holds = ((X.dose > 0.5) & (X.ward == "a")).to_numpy()
    model = kind.fit(X, kind.draw(size * holds), generator=Rules())
    assert len(model.rules_) == 1
    assert np.array_equal(model.transform(X)[:, 0], holds)
    assert weights_of(model)[0] == pytest.approx(size, rel=0.12)


def test_noise_seldom_gives_a_line(kind):
    tables = [(patients(200, seed)[0], kind.draw(np.ones(200), 100 + seed)) for seed in range(30)]
    assert sum(bool(kind.fit(X, y).rules_) for X, y in tables) <= 3


def test_the_order_of_rows_and_the_threads_change_nothing(kind):
    order = np.random.default_rng(0).permutation(len(X))
    other = kind.estimator(n_jobs=2).fit(X.iloc[order], take(kind.draw(SCORE), order))
    assert np.array_equal(scores(other, X), scores(kind.default(), X))
    np.testing.assert_allclose(chances(other, X), chances(kind.default(), X), atol=1e-7)


def test_a_weight_is_a_repeated_row_and_a_weight_of_0_is_none(kind):
    own, y = X[:400], take(kind.draw(SCORE), np.arange(400))
    counts = np.random.default_rng(0).integers(0, 4, 400)
    rows = np.repeat(np.arange(400), counts)
    weighted, repeated = kind.fit(own, y, counts), kind.fit(own.iloc[rows], take(y, rows))
    assert weighted.rules_
    np.testing.assert_allclose(chances(weighted, X), chances(repeated, X), atol=1e-6)


def test_the_scale_of_relative_weights_means_nothing(kind):
    weights, y = np.random.default_rng(0).uniform(0.5, 2, len(X)), kind.draw(SCORE)
    small, large = (kind.fit(X, y, size * weights) for size in (2.0**-300, 2.0**300))
    np.testing.assert_allclose(chances(small, X), chances(large, X), atol=1e-6)


def test_rows_of_a_few_categories_count_as_many(kind):
    X, _ = patients(3000)
    X, truth = X[["ward"]].assign(high=X.dose > 0.5), 0.4 * (X.ward == "b") + 0.5 * (X.dose > 0.5)
    model = kind.fit(X, kind.draw(truth.to_numpy()))
    assert np.std(scores(model, X) - truth) < 0.08


def test_groups_of_copies_prove_no_noise(kind):
    rows = np.repeat(np.arange(60), 6)
    near_copies = X.iloc[rows].assign(idle=lambda own: own.idle + np.arange(360) * 1e-6)
    y, single = take(kind.draw(np.ones(60)), rows), {"interaction_cst": "no_interactions"}
    assert kind.fit(near_copies, y, **single).rules_
    assert not kind.fit(near_copies, y, groups=rows, **single).rules_


def test_constraints_and_required_rules_hold(kind):
    score = SCORE + 1.5 * (X.age.between(40, 55) & (X.dose > 0.3)).to_numpy()
    params = {"monotonic_cst": {"age": 1}, "interaction_cst": "no_interactions", "cv": KFold(3)}
    model = kind.fit(X, kind.draw(score), required_rules=[column("idle") > 0], **params)
    ages = X.iloc[[0] * 70].assign(age=np.arange(20, 90))
    assert np.diff(scores(model, ages)).min() >= 0 < np.ptp(scores(model, ages))
    assert all(len(rule.columns) == 1 for rule in model.rules_)
    assert "idle > 0" in map(str, model.rules_)


def test_a_higher_price_gives_a_shorter_model(kind):
    cheap, dear = (
        kind.fit(X, kind.draw(SCORE), generator=Rules(1), alpha=alpha) for alpha in (0.002, 0.04)
    )
    assert 0 < len(dear.rules_) < len(cheap.rules_)


@pytest.mark.parametrize(
    "generator", [Linear(), DecisionPaths(RandomForestRegressor(3, max_depth=2))]
)
def test_other_generators_work_on_columns_far_from_0(kind, generator):
    far = X[["age", "dose"]] + 1e5
    model = kind.fit(far, kind.draw(SCORE), generator=generator, random_state=0)
    assert np.abs(chances(model, far) - chances(kind.default(), X)).mean() < 0.08


def test_points_are_whole_and_give_the_risks(kind):
    model = kind.fit(X, kind.draw(SCORE), max_points=5, max_rules=6)
    size, task = model._model.point_size, model._model.task
    points = weights_of(model) / size
    assert np.array_equal(points, points.round())
    assert 3 <= np.abs(points).max() <= 5
    totals = size * (model.transform(X) @ points)
    if isinstance(model, PRLSurvival):
        expected = {"risk by 40": model.predict_risk(X, 40)}
    else:
        expected = dict(zip("01234", model.predict_proba(X).T, strict=True))
    found = task.risks(totals, 40 if isinstance(model, PRLSurvival) else None)
    assert list(found) == list(expected)
    np.testing.assert_allclose(list(found.values()), list(expected.values()), atol=1e-12)
    assert np.abs(chances(model, X) - chances(kind.default(), X)).mean() < 0.04


def test_an_offset_is_the_same_as_a_fixed_weight(kind):
    y, known = kind.draw(SCORE), 0.9 * (X.dose > 0.5).to_numpy()
    with_offset = kind.fit(X, y, offset=known, required_rules=RULES[1:], alpha=10.0)
    fixed = kind.fit(X, y, required_rules=RULES, alpha=10.0).edit(X, y, fix={RULES[0]: 0.9})
    np.testing.assert_allclose(chances(with_offset, X, offset=known), chances(fixed, X), atol=1e-3)
    with pytest.raises(ValueError, match="offset in row 0 is 5000, which is too large"):
        kind.fit(X, y, offset=5000)


def test_an_edit_refits_the_weights_and_the_baseline(kind):
    model, y = kind.default(), kind.draw(SCORE)
    idle = kind.fit(X, y, required_rules=[column("idle") > 0], alpha=10.0)
    edited = idle.edit(X, y, drop=[0], add=RULES)
    direct = kind.fit(X, y, required_rules=RULES, alpha=10.0)
    np.testing.assert_allclose(chances(edited, X), chances(direct, X), atol=1e-3)
    np.testing.assert_allclose(chances(model.edit(X, y), X), chances(model, X), atol=1e-9)


@pytest.mark.parametrize("n_rows", [2, 3, 12, 40])
def test_tiny_tables_give_probabilities(kind, n_rows):
    y = kind.draw(np.linspace(-4, 8, n_rows))
    found = chances(kind.fit(X[:n_rows], y), X)
    assert ((found >= 0) & (found <= 1)).all()


def test_the_gradients_of_rows_give_their_influence(kind):
    y, weights = kind.draw(SCORE), np.random.default_rng(0).uniform(0.5, 2, len(X))
    fit = {"required_rules": RULES, "alpha": 10.0, "tol": 0.0}
    model = kind.fit(X, y, weights, **fit)
    target = model._known_target(y, weights, len(X))
    gradients, information = target.information(model.transform(X), model._scores(X, None))
    rows = gradients[:, 0] > np.quantile(gradients[:, 0], 0.9)
    moved = weights_of(kind.fit(X, y, weights * (1 + 0.05 * rows), **fit)) - weights_of(model)
    expected = np.linalg.solve(information, 0.05 * gradients[rows].sum(axis=0))
    np.testing.assert_allclose(moved, expected, atol=0.03 * np.abs(expected).max())


def test_stability_gives_intervals_like_those_of_the_likelihood(kind):
    y = kind.draw(SCORE)
    model = kind.fit(X, y, required_rules=RULES, alpha=10.0)
    found = stability(model, X, y, 40, level=0.68, verbose=0)
    widths = (found.to_frame().upper - found.to_frame().lower).to_numpy()
    np.testing.assert_allclose(widths / 2, errors_of(model, X, y)[1], rtol=0.4)
    bounds = found.predictions(X).filter(regex="^(prediction|lower|upper)(_4)?$").to_numpy()
    assert ((bounds[:, 1] <= bounds[:, 0]) & (bounds[:, 0] <= bounds[:, 2])).all()
    assert "40 refits" in repr(found)


def test_cross_validation_scores_it(kind):
    model, y = kind.estimator(max_rules=5, n_jobs=1), kind.draw(SCORE)
    assert cross_val_score(model, X, y, cv=2).mean() > kind.default().score(X, y) - 0.05


def test_bias_cannot_be_turned_off(kind):
    with pytest.raises(ValueError, match="does not take bias=False"):
        kind.fit(X, kind.draw(SCORE), bias=False)


def test_files_and_pickles_give_the_same_bits(kind, tmp_path):
    model = kind.default()
    model.save(tmp_path / "model.json")
    for other in (load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert type(other) is kind.estimator
        assert np.array_equal(chances(other, X), chances(model, X))


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("suffix", ["json", "pickle"])
def test_stored_models_still_open(name, suffix):
    path, rows = FIXTURES / f"{name}.{suffix}", pd.read_csv(FIXTURES / "rows.csv")
    model = load(path) if suffix == "json" else pickle.loads(path.read_bytes())
    given = {"strata": rows.pop("site")}
    found = chances(model, rows, **given if name == "survival" else {})
    expected = json.loads((FIXTURES / "chances.json").read_text())[name]
    np.testing.assert_allclose(found, expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("ordinal", lambda task: task["cut_points"].reverse(), "not in order"),
        ("ordinal", lambda task: task["cut_points"].pop(), "one cut point between"),
        ("survival", lambda task: task.update(has_strata=False), "one baseline for each"),
        ("survival", lambda task: task["baselines"][0]["times"].reverse(), "not in order"),
        ("survival", lambda task: task["baselines"][0]["hazards"].pop(), "a hazard for each"),
    ],
)
def test_a_file_with_a_wrong_baseline_is_refused(name, damage, message, tmp_path):
    document = json.loads((FIXTURES / f"{name}.json").read_text())
    damage(document["fit"]["model"]["task"])
    document["sha256"] = checksum({key: document[key] for key in ("estimator", "params", "fit")})
    (tmp_path / "model.json").write_text(json.dumps(document))
    with pytest.raises(ValueError, match=message):
        load(tmp_path / "model.json")
