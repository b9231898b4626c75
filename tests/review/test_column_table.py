"""The model by column: its bands, their figures and their intervals."""

import pickle
import re
from pathlib import Path

import band_intervals
import numpy as np
import pandas as pd
import pytest
from prl_rs import PRLClassifier, PRLRanker, PRLRegressor, load
from prl_rs.generators import Linear, Ramps, Rules
from prl_rs.rules import column
from scipy.special import expit

WRITTEN = [
    column("x").ramp(2, 6),
    column("x") > 4,
    column("x") == 8,
    column("x") < 1,
    column("x").ramp(9, 8.5).or_missing(),
    column("x") == -7,
    column("job").isin(["a", "b"]),
    (column("job") != "b").or_missing(),
    column("grade") >= "C",
    (column("x") >= 3) & (column("job") == "c"),
]


@pytest.fixture(scope="module")
def rows():
    rng, n = np.random.default_rng(0), 1500
    X = pd.DataFrame(
        {
            "x": rng.choice([*np.arange(0, 10.1, 0.25), -7, -7, -9, np.nan, np.nan], n),
            "job": rng.choice([*"abcde", None], n),
            "grade": pd.Categorical(rng.choice([*"ABCDE"], n), ordered=True),
        }
    )
    score = X.x.clip(2, 6).fillna(7) / 2 + X.job.isin(["a", "b"]) + (X.grade >= "C") - 3
    return X, pd.Series(score + rng.logistic(size=n), name="cost")


def is_in(band, cells):
    """The slow twin of `Bands.locate`, from the band's text alone."""
    band = band.removesuffix(" (midway)")
    if band == "missing":
        return cells.isna()
    if band == "any other":
        return cells.notna() & False
    if cells.name == "grade":
        ends = re.split(", | to ", band)
        return (cells >= ends[0]) & (cells <= ends[-1])
    if cells.name == "job":
        return cells.isin(re.split(", | or ", band))
    if band.endswith("(special)"):
        return cells == float(band.split()[0])
    inside = ~cells.isin([-7, -9]) & cells.notna() & (not band.startswith(("at ", "just ")))
    words = re.fullmatch(r"(up to |over |under )?([\d.]+)( or more| to (under )?([\d.]+))?", band)
    if words is None:
        return inside & False
    start, first, rest, under, last = words.groups()
    tests = {"up to ": cells.le, "over ": cells.gt, "under ": cells.lt}
    inside &= tests.get(start, cells.ge if rest else cells.eq)(float(first))
    return inside & (cells.lt if under else cells.le)(float(last)) if last else inside


def scores_from(table, model, X):
    """As a reader works them out."""
    scores = np.full(len(X), table.weight[0])
    for name, block in table[table.column.isin(X)].groupby("column"):
        for at, line in block.iterrows():
            weight = line.weight
            if line.band.endswith("(midway)"):
                ends = list(map(float, re.findall(r"\d[\d.]*", line.band)))
                weight = np.interp(X[name], ends, table.weight[[at - 1, at + 1]])
            scores += np.where(is_in(line.band, X[name]), weight, 0)
    values = pd.DataFrame(model.transform(X), columns=model.get_feature_names_out())
    joint = table[table.column == "(joint)"]
    return scores + values[joint.band] @ joint.weight.to_numpy()


@pytest.mark.parametrize(
    "params",
    [{"generator": Rules()}, {}, {"required_rules": WRITTEN, "max_rules": len(WRITTEN)}],
    ids=["steps", "ramps", "written"],
)
def test_the_table_alone_gives_the_scores_and_its_bands_are_disjoint(rows, params):
    X, y = rows
    model = PRLRegressor(special_values=[-9, -7], **params).fit(X, y)
    table = model.effects(X, y)
    np.testing.assert_allclose(scores_from(table, model, X), model.predict(X), atol=1e-9)
    for name, block in table[table.column.isin(X)].groupby("column"):
        members = np.array([is_in(band, X[name]) for band in block.band])
        assert (members.sum(axis=0) == 1).all()
        np.testing.assert_allclose(block.share, members.mean(axis=1))
        for line, inside in zip(block.itertuples(), members, strict=True):
            if inside.any():
                expected = y[inside].mean(), model.predict(X)[inside].mean()
                assert (line.observed, line.expected) == pytest.approx(expected)
    pd.testing.assert_frame_equal(model.effects(), table.drop(columns=["observed", "expected"]))


def test_each_column_is_printed_once_under_the_name_of_the_target(rows, tmp_path):
    X, y = rows
    model = PRLClassifier(Ramps(), special_values=[-9, -7]).fit(X, (y > 0).rename("late"))
    lines = model.summary().splitlines()
    assert lines[0].startswith("Log-odds of late = True, by column")
    assert sorted(line for line in lines if line in X) == sorted(X)
    assert "odds ratio (95%)" in lines[2]
    assert "rising" in model.summary()
    model.save(tmp_path / "m.json")
    for other in (load(tmp_path / "m.json"), pickle.loads(pickle.dumps(model))):
        assert other.summary() == model.summary()
        pd.testing.assert_frame_equal(other.effects(), model.effects())
    assert "odds ratio (95%)" in model._repr_html_()


def test_an_explanation_by_column_adds_up(rows):
    X, y = rows
    model = PRLClassifier(Ramps(), special_values=[-9, -7]).fit(X, y > 0)
    explanation = model.explain(X)
    for row in range(20):
        *lines, total = repr(explanation[row]).split("\n\n")[0].splitlines()[3:]
        amounts = [float(line.split()[-1]) for line in lines]
        assert sum(amounts) == pytest.approx(float(total.split()[-1]), abs=0.004)
        assert abs(float(total.split()[-1])) == pytest.approx(
            abs(model.decision_function(X)[row]), abs=6e-4
        )
        assert sum(line.startswith("x is") for line in lines) <= 1


def two_by_two(counts):
    cells = pd.DataFrame({"exposed": [True, True, False, False], "ill": [True, False, True, False]})
    return cells, cells.loc[cells.index.repeat(counts)].reset_index(drop=True)


def flag_model(**params):
    return PRLClassifier(required_rules=[column("exposed") == True], max_rules=1, **params)  # noqa: E712


def test_the_interval_of_one_flag_is_woolfs_from_rows_and_from_counts():
    counts = np.array([60, 140, 50, 450])
    cells, raw = two_by_two(counts)
    centre, error = np.log(60 * 450 / (140 * 50)), np.sqrt((1 / counts).sum())
    for model in (
        flag_model().fit(raw[["exposed"]], raw.ill),
        flag_model(weight_kind="count").fit(cells[["exposed"]], cells.ill, counts),
    ):
        line = model.effects().set_index("band").loc["True"]
        assert [line.lower, line.upper] == pytest.approx(
            [centre - 1.96 * error, centre + 1.96 * error], abs=0.02
        )
        assert line.factor == pytest.approx(np.exp(line.weight))


def test_visits_of_one_patient_count_as_one():
    _, raw = two_by_two([30, 70, 25, 225])
    visits = raw.loc[raw.index.repeat(6)]
    line = flag_model().fit(visits[["exposed"]], visits.ill, groups=visits.index).effects().iloc[-1]
    error = np.sqrt(1 / 30 + 1 / 70 + 1 / 25 + 1 / 225)
    assert line.upper - line.lower == pytest.approx(2 * 1.96 * error, abs=0.04)


@pytest.mark.parametrize("loss", band_intervals.LOSSES)
def test_intervals_hold_the_truth(loss):
    cases = [("steps", Rules()), ("curves", Rules()), ("curves", Ramps())]
    hits = [
        hit
        for seed, case in enumerate(cases)
        for hit in band_intervals.hits(loss, *case, 600, seed)
    ]
    assert len(hits) > 10
    assert np.mean(hits) >= 0.9


def test_where_there_are_no_intervals_or_figures_the_table_stands(rows):
    X, y = rows
    old = load(Path(__file__).parents[1] / "fixtures/format_v2/squared.json")
    cut = PRLClassifier().fit(X, y > 0).truncate(3)
    ranks = np.column_stack([y, -y, 0 * y]).argsort().argsort() + 1
    others = PRLRegressor(loss="quantile").fit(X, y), PRLRanker().fit(X, ranks)
    for model in (old, cut, *others):
        assert len(model.effects()) > 2
        assert model.effects().lower.isna().all()
        assert "base" in model.summary()
    assert cut.effects(X).share.notna().all()
    assert "Joint rules" in PRLRegressor(Linear()).fit(X[["x"]].fillna(0), y).summary()


def test_ten_classes_fit_the_width_of_a_page():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.uniform(0, 10, 1000).round(1)})
    y = (X.x + rng.normal(0, 0.3, 1000)).clip(0, 9.9).astype(int)
    for labels in (y, y.map("class number {}".format)):
        model = PRLClassifier().fit(X, labels)
        assert max(map(len, model.summary().splitlines())) <= 100
        table = model.effects(X, labels)
        np.testing.assert_allclose(
            table.groupby("band")[["observed", "expected"]].sum().query("observed > 0"), 1
        )


def test_a_rating_table_has_exposures_and_relativities():
    rng, n = np.random.default_rng(0), 4000
    X = pd.DataFrame(
        {"fuel": rng.choice(["petrol", "diesel"], n, p=[0.7, 0.3]), "years": rng.uniform(0.1, 2, n)}
    )
    y = pd.Series(rng.poisson(X.years * np.where(X.fuel == "diesel", 0.6, 0.3)))
    model = PRLRegressor(loss="poisson", exposure_column="years").fit(X, y)
    table = model.effects(X, y).set_index("band")
    years, claims = X.years.groupby(X.fuel).sum(), y.groupby(X.fuel).sum()
    diesel, rates = table.loc["diesel"], claims / years
    assert (diesel.exposure, diesel.observed) == pytest.approx((years.diesel, rates.diesel))
    assert diesel.observed_relativity == pytest.approx(rates.diesel / rates.petrol)
    assert diesel.lower < np.log(2) < diesel.upper
    assert table.loc["petrol or any other"].factor == 1


def test_a_hand_score_adds_points_for_risks_and_lists_the_totals_that_occur():
    rng, n = np.random.default_rng(0), 2000
    X = pd.DataFrame(rng.random((n, 3)) < 0.4, columns=["smokes", "runs", "old"])
    y = rng.random(n) < expit(2 * X.smokes - 2 * X.runs + 4 * X.old - 1)
    model = PRLClassifier(Rules(1), max_points=4, max_rules=3).fit(X, y)
    card = model.scorecard()
    lines, totals = card.to_frame(by="column"), card.points(X)
    assert lines.points.min() == lines.points[0] == totals.min() == 0
    assert lines.set_index(["column", "band"]).points["runs", "False"] > 0
    assert card.risk_table().points.tolist() == sorted(set(totals))
    np.testing.assert_allclose(card.risk(totals), model.predict_proba(X)[:, 1])
    printed = [line.split() for line in model.summary().split("\n\n")[1].splitlines()[3:]]
    counts = {int(line[0]): int(line[-2].replace(",", "")) for line in printed}
    assert counts == pd.Series(totals).value_counts().to_dict()


def test_a_joint_rule_that_lowers_the_risk_gives_points_where_it_fails():
    rng, n = np.random.default_rng(0), 1000
    X = pd.DataFrame(rng.integers(0, 2, (n, 2)), columns=["a", "b"])
    y = rng.random(n) < expit(1 - 3 * X.a * X.b + X.a)
    known = [(column("a") > 0) & (column("b") > 0), column("a") > 0]
    card = PRLClassifier(max_points=5, max_rules=2, required_rules=known).fit(X, y).scorecard()
    assert "not (a > 0 and b > 0)" in repr(card)
    assert card.to_frame(by="column").points.min() == 0
    assert card.risk_table().points.tolist() == sorted(set(card.points(X)))


def test_reasons_take_the_users_wording(rows):
    X, y = rows
    model = PRLClassifier().fit(X, y > 0)
    plain, worded = (model.reasons(X, True, wording=own) for own in (None, {"job": "R07 Job"}))
    assert worded.text.tolist() == plain.text.mask(plain.column == "job", "R07 Job").tolist()
    assert "R07 Job" in set(worded.text)
    with pytest.raises(ValueError, match="wording names 'jb'"):
        model.reasons(X, wording={"jb": "R07"})
