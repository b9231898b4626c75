"""The HTML report, and the command line's part in a review."""

import io
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import matplotlib.image
import numpy as np
import pandas as pd
import pytest
from command_line import cli, fit, predicted, table  # noqa: F401
from prl_rs import PRLClassifier, PRLRanker, PRLRegressor, compare, load, report
from prl_rs._model.evaluation import Amounts, Event
from prl_rs._review.report import statistics
from prl_rs.rules import column
from reports import Page, page_of
from scipy.special import expit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression


@pytest.fixture(scope="module")
def case(loans):
    X, score = loans[0][:800], loans[1][:800]
    y = np.where(score > 1, "good", "bad")
    return PRLClassifier(max_rules=3, random_state=0).fit(X[:500], y[:500]), X, y, score


def test_the_figures_are_those_of_the_rows_given(case, tmp_path):
    model, X, y, _ = case
    X, y, weights = X[500:], y[500:], np.arange(300) % 3 + 1.0
    subgroups = {"job": "job", "age": "age", "young": column("age") < 30, "odd": np.arange(300) % 2}
    options = {"sample_weight": weights, "toward": "bad", "cutoff": 0.33, "subgroups": subgroups}
    page = page_of(model, X, y, tmp_path, **options)
    assert list(page.rows) == [
        *("Data", "Settings", "Model", "Points", "Effects", "Discrimination"),
        *("Calibration", "Cut-offs", "Decision curve", "Subgroups", "Drift"),
    ]
    chances, is_bad = model.predict_proba(X)[:, 0], y == "bad"
    for name, metric in (("AUC", metrics.roc_auc_score), ("log loss", metrics.log_loss)):
        expected = metric(is_bad, chances, sample_weight=weights)
        assert page.line("Discrimination", name)[0] == f"{expected:.3f}"
    flagged = chances >= 0.33
    shares = [(flagged, 1), (flagged, is_bad), (~flagged, ~is_bad), (is_bad, flagged)]
    expected = [f"{np.average(values, weights=weights * among):.1%}" for values, among in shares]
    assert page.line("Cut-offs", "33% (chosen)")[:4] == expected
    nurses = (X.job == "nurse").to_numpy()
    means = [f"{np.average(own, weights=weights * nurses):.1%}" for own in (is_bad, chances)]
    assert page.line("Subgroups", "nurse")[:3] == [str(nurses.sum()), *means]
    assert page.line("Subgroups", "missing")[0] == str(X.job.isna().sum())
    assert page.line("Subgroups", "True")[0] == str((X.age < 30).sum())
    assert all(page.line("Model", f"  {band}") for band in model.effects().band[1:])


def test_drift_is_against_training_even_from_a_file(case, tmp_path):
    model, X, y, _ = case
    model.save(tmp_path / "m.json")
    model = load(tmp_path / "m.json")
    assert "The score: PSI 0.000" in page_of(model, X[:500], y[:500], tmp_path).text
    fired = model.transform(X)[:, 0] > 0
    moved = page_of(model, X[fired], y[fired], tmp_path)
    then, now, _, shift = moved.line("Drift", str(model.rules_[0]))[:4]
    assert (then, now, shift) == (f"{fired[:500].mean():.1%}", "100.0%", "large")
    assert "large shift" in moved.text
    assert "PSI 0.000" in page_of(model, X[fired], y[fired], tmp_path, reference=X[fired]).text
    assert "does not know its training scores" in page_of(model.truncate(1), X, y, tmp_path).text


def test_every_kind_of_model_has_a_report(fitted, tmp_path):
    model, X, y = fitted
    page = page_of(model, X[:300], y[:300], tmp_path, subgroups=["opened", 'owns "home"'])
    assert page.line("Discrimination", "accuracy")[0] == f"{model.score(X[:300], y[:300]):.1%}"
    assert ("Calibration" in page.rows) == hasattr(model, "predict_proba")
    assert "nan" not in page.text.split()
    assert "Drift" in page_of(model.truncate(0), X[:1], y[:1], tmp_path).rows


@pytest.mark.parametrize("loss", ["squared_error", "quantile", "poisson"])
def test_so_has_a_regressor(case, tmp_path, loss):
    _, X, _, score = case
    y, offset = np.exp(score / 4), X.age / 100
    model = PRLRegressor(loss=loss, max_rules=2).fit(X, y, offset=offset)
    page = page_of(model, X, y, tmp_path, offset=offset, subgroups="job", cutoff=2, stability=2)
    net, weights = (y / np.exp(offset), np.exp(offset)) if loss == "poisson" else (y - offset, None)
    r2 = metrics.r2_score(net, model.predict(X, offset=0), sample_weight=weights)
    assert page.line("Discrimination", "R²")[0] == f"{r2:.3f}"
    assert page.line("Stability", str(model.rules_[0]))


def test_and_a_ranker(case, tmp_path):
    _, X, y, _ = case
    ranks = np.column_stack([1 + (y == "bad"), 2 - (y == "bad")])
    model = PRLRanker(max_rules=2).fit(X, ranks)
    right = (model.predict(X) == ranks).mean()
    page = page_of(model, X, ranks, tmp_path, subgroups="job")
    assert page.line("Discrimination", "pairs in the right order") == [f"{right:.1%}", "50.0%"]


def test_a_failed_report_leaves_the_old_page(case, tmp_path):
    model, X, y, _ = case
    (tmp_path / "r.html").write_text("old")
    for options in ({"subgroups": "sex"}, {"subgroups": {"a": [1]}}, {"cutoff": 30}):
        with pytest.raises(ValueError, match=r"'sex'|have 1 rows|cutoff must"):
            page_of(model, X, y, tmp_path, **options)
    assert (tmp_path / "r.html").read_text() == "old"


def test_a_browser_shows_the_page_and_users_text_stays_text(tmp_path):
    browser = shutil.which("chromium")
    if browser is None:
        pytest.skip("chromium is not installed")
    markup = '"><script>document.title=7*6</script>{{ 7*7 }}$\\oops{$'
    X = pd.DataFrame({markup: [markup, "b"] * 40})
    y = ["<b>yes", "</td>no"] * 40
    report(PRLClassifier().fit(X, y), X, y, tmp_path / "r.html", subgroups=markup, title=markup)
    flags = ["--headless", "--disable-gpu", "--disable-background-networking", "--no-first-run"]
    # Chromium's sandbox refuses to start as root, as in a container.
    flags += ["--no-sandbox", f"--user-data-dir={tmp_path / 'profile'}", "--window-size=1100,1500"]
    command = [browser, *flags, "--dump-dom", f"--screenshot={tmp_path / 'shot.png'}"]
    shown = subprocess.run(
        [*command, (tmp_path / "r.html").as_uri()], capture_output=True, check=True, timeout=120
    )
    page = Page(shown.stdout.decode())
    assert page.text.strip().startswith(markup)
    assert page.line("Data", markup)[0] == "2 categories"
    assert not {"script", "b", "link"} & {tag for tag, _ in page.tags}
    targets = [own[key] for _, own in page.tags for key in ("src", "href") if key in own]
    assert all(target.startswith(("data:image/png", "#")) for target in targets)
    # The grey bars of the effect's picture are drawn only if the browser could decode it.
    pixels = matplotlib.image.imread(tmp_path / "shot.png")[:, :, :3]
    assert (np.abs(pixels - 207 / 255).max(axis=2) < 0.01).sum() > 1000


def test_predict_at_a_cutoff_with_reasons_contributions_and_points(cli, table):  # noqa: F811
    table.to_csv("d.csv", index=False)
    fit(cli, "d.csv")
    model, X = load("m.json"), table.drop(columns="y")
    flags = ["--toward", "=bad", "--cutoff", 0.2, "--reasons", 2, "--against-best"]
    out = predicted(cli, "d.csv", *flags, "--contributions", "--points")
    is_past = model.predict_proba(X)[:, 0] >= 0.2
    assert (out.prediction != "good").tolist() == is_past.tolist() == out.reason_1.notna().tolist()
    expected = model.reasons(X, "=bad", 1, cutoff=0.2, reference="best").text
    assert out.reason_1.dropna().tolist() == expected.tolist()
    added = out.filter(like="contribution_").sum(axis=1)
    np.testing.assert_allclose(added, model.contributions(X).sum(axis=1))
    assert out.points.tolist() == model.scorecard(toward="=bad").points(X).tolist()
    assert "--toward must be one of" in cli(
        "predict", "m.json", "d.csv", *flags[2:], "--toward", "x", fails=True
    )


def test_points_and_a_report_by_command(cli, table):  # noqa: F811
    table.assign(branch=np.arange(300) % 20).to_csv("d.csv", index=False)
    assert "From the total" in fit(cli, "d.csv", "--drop", "branch", "--max-points", 3)
    model, X = load("m.json"), table.drop(columns="y")
    assert cli("scorecard", "m.json") == f"{model.scorecard()}\n"
    with closing(sqlite3.connect(":memory:")) as database:
        X.to_sql("data", database)
        query = cli("scorecard", "m.json", "--sql", "sqlite", "--base-points", 100)
        assert pd.read_sql(query, database).points.tolist() == list(model.scorecard(100).points(X))
    flags = ["--subgroup", "job", "--subgroup", "branch", "--stability", 2, "--group", "branch"]
    cli("report", "m.json", "d.csv", "--target", "y", "--quiet", *flags)
    page = Page(Path("report.html").read_text("utf-8"))
    auc = metrics.roc_auc_score(table.y, model.decision_function(X))
    assert page.line("Discrimination", "AUC")[0] == f"{auc:.3f}"
    assert page.line("Subgroups", "up to 4")[0] == "75"
    assert "2 refits" in page.text
    assert "would overwrite" in cli("report", "m.json", "d.csv", "--output", "d.csv", fails=True)


def test_a_regression_by_command(cli, table, loans):  # noqa: F811
    table.assign(y=loans[1][:300]).to_csv("d.csv", index=False)
    fit(cli, "d.csv")
    flags = ["--cutoff", 0, "--toward", "lower", "--reasons"]
    out = pd.read_csv(io.StringIO(cli("predict", "m.json", "d.csv", *flags)))
    assert out.flagged.tolist() == (out.prediction <= 0).tolist() == out.reason_1.notna().tolist()
    cli("report", "m.json", "d.csv", "--target", "y")
    r2 = metrics.r2_score(loans[1][:300], out.prediction)
    assert Page(Path("report.html").read_text("utf-8")).line("Discrimination", "R²") == [
        f"{r2:.3f}",
        "0.000",
    ]


def test_the_figures_that_a_validator_asks_for(case, tmp_path):
    model, X, y, _ = case
    other = PRLClassifier(max_rules=6).fit(X, y)
    page = page_of(model, X, y, tmp_path, subgroups='owns "home"', challenger=other, cutoff=0.6)
    chances, is_good = model.predict_proba(X)[:, 1], y == "good"
    assert float(page.line("Discrimination", "Brier score")[0]) == pytest.approx(
        metrics.brier_score_loss(is_good, chances), rel=1e-3
    )
    line = LogisticRegression(C=1e9, tol=1e-9).fit(model.decision_function(X)[:, None], is_good)
    slope, intercept = map(float, page.line("Calibration", "good"))
    assert slope == pytest.approx(line.coef_[0, 0], abs=2e-3)
    assert expit(model.decision_function(X) + intercept).mean() == pytest.approx(
        is_good.mean(), abs=1e-3
    )
    approved = pd.Series(chances < 0.6).groupby(X['owns "home"']).mean()
    ratios = [float(page.line("Subgroups", str(group))[-1]) for group in approved.index]
    assert ratios == pytest.approx((approved / approved.max()).tolist(), abs=0.006)
    assert f"{compare(model, other, X, cutoff=0.6).flip_rate:.1%} of the rows change" in page.text
    assert page.line("Points", "(start)")[0] == str(
        model.scorecard().to_frame(by="column").points[0]
    )
    assert {"Decision curve", "Challenger"} <= set(page.rows)


def test_the_interval_of_the_auc_is_the_bootstraps():
    rng = np.random.default_rng(0)
    happened = rng.random(400) < 0.2
    grades = (happened + rng.normal(size=400)).round(1)
    draws = rng.integers(400, size=(600, 400))
    aucs = [metrics.roc_auc_score(happened[rows], grades[rows]) for rows in draws]
    found = statistics.auc_interval(Event("", happened, grades, happened), np.ones(400))
    assert found == pytest.approx(np.quantile(aucs, [0.025, 0.975]), abs=0.012)


def test_net_benefit_and_the_gini_of_rates():
    happened, flagged = np.array([1, 1, 0, 0], bool), np.array([1, 0, 1, 0], bool)
    assert statistics.net_benefit(happened, flagged, np.full(4, 0.25), 0.2) == 0.25 - 0.25 / 4
    halves = Amounts("rate", np.array([0.0, 2.0]), np.array([0.5, 1.5]), np.array([0.5, 0.5]))
    assert statistics.gini(halves) == 0.5
