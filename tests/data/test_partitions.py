"""Rows stay with their labels, columns with their names, and categories with their spelling."""

import unicodedata

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from prl_rs import (
    GameSelector,
    PRLClassifier,
    PRLRanker,
    PRLRegressor,
    PRLSurvival,
    load,
    report,
    stability,
)

rng, N = np.random.default_rng(0), 3000
TABLE = pd.DataFrame({"key": rng.integers(0, 50, N), "x": rng.integers(0, 100, N)})
TABLE["city"] = rng.choice(["Bern", "Zürich", "Basel"], N, p=[0.5, 0.25, 0.25])
TABLE["y"] = (TABLE.x > 69) | (TABLE.city == "Zürich")
COLUMNS = ["x", "city"]
KEYS = pd.DataFrame({"key": range(50), "other": 1})
REORDERINGS = {
    "merge": lambda frame: frame.merge(dd.from_pandas(KEYS, 3), on="key", broadcast=False),
    "shuffle": lambda frame: frame.shuffle("key"),
    "set_index": lambda frame: frame.set_index("key"),
}


@pytest.fixture(scope="module")
def model():
    return PRLClassifier().fit(TABLE[COLUMNS], TABLE.y)


@pytest.fixture(params=REORDERINGS)
def reordered(request):
    with dask.config.set(scheduler="threads", num_workers=4):
        yield REORDERINGS[request.param](dd.from_pandas(TABLE, 8))


def test_each_method_pairs_the_rows_of_a_reordered_frame(model, reordered, tmp_path):
    X, y = reordered[COLUMNS], reordered.y
    assert model.score(X, y) == 1
    assert model.summary(X=X, y=y) == model.summary(X=TABLE[COLUMNS], y=TABLE.y)
    assert model.edit(X, y).score(TABLE[COLUMNS], TABLE.y) == 1
    assert PRLClassifier().fit(X, y).score(TABLE[COLUMNS], TABLE.y) == 1
    assert stability(model, X, y, 2, verbose=0).flip_rate == 0
    assert GameSelector(1).fit(X, reordered.x * 2.0).held_out_score_ > 0.99
    assert PRLRegressor().fit(X, reordered.x * 1.0).score(X, reordered.x * 1.0) > 0.99
    shifted = PRLRegressor().fit(X, reordered.x + y, offset=reordered.x)
    assert shifted.score(X, reordered.x + y, offset=reordered.x) > 0.999
    ranks = reordered[[]].assign(a=1 + y, b=2 - y)
    assert PRLRanker().fit(X, ranks).score(X, ranks) == 1
    report(model, X, y, tmp_path / "page.html")
    assert ">1.000<" in (tmp_path / "page.html").read_text()


def test_what_cannot_be_shown_to_be_paired_is_refused_and_the_advice_works(model, reordered):
    X, y = reordered[COLUMNS], reordered.y
    for apart in [
        (X.persist(), y),
        (X.persist(), y.persist()),
        (X, y.compute()),
        (X.compute(), y),
        (X.persist(), y.compute()[::-1]),
    ]:
        for method in (PRLClassifier().fit, model.score, model.edit):
            with pytest.raises(ValueError, match="take both from one frame"):
                method(*apart)
    with pytest.raises(TypeError, match="computed apart"):
        model.score(TABLE[COLUMNS], y.to_dask_array(lengths=True))
    whole = reordered.persist()
    assert PRLClassifier().fit(whole[COLUMNS], whole.y).score(whole[COLUMNS], whole.y) == 1


def test_a_lazy_prediction_gets_its_own_offset_or_is_refused(reordered):
    shifted = PRLRegressor().fit(TABLE[["x"]], TABLE.x + TABLE.y, offset=TABLE.y * 1.0)

    def error(frame):
        return (shifted.predict(frame[["x"]], offset=frame.y * 1.0) - frame.x - frame.y).abs().max()

    assert error(reordered.persist()).compute() < 0.1
    try:
        errors = shifted.predict(reordered[["x"]], offset=reordered.x * 1000.0).compute()
    except ValueError as refusal:
        errors = np.zeros(1)
        assert "persist their frame first" in str(refusal)  # noqa: PT017
    assert np.abs(errors / 1001 - np.round(errors / 1001)).max() < 1e-3


def test_rows_that_dask_sorted_are_not_paired_by_position(model):
    rows = TABLE.sample(frac=1, random_state=0)
    with pytest.raises(ValueError, match="another order"):
        model.score(dd.from_pandas(rows[COLUMNS], 4), rows.y)


def test_a_unique_index_pairs_frames_of_two_sources(model):
    assert model.score(dd.from_pandas(TABLE[COLUMNS], 4), dd.from_pandas(TABLE.y, 4)) == 1


def test_a_dask_frame_keeps_its_names_and_types(model):
    X = dd.from_pandas(TABLE[COLUMNS], 4)
    unnamed = PRLClassifier().fit(X, TABLE.y.to_numpy())
    assert unnamed.summary() == model.summary().replace("y = True", "True")
    assert model.reasons(X).equals(model.reasons(TABLE[COLUMNS]))
    for method in (model.reasons, model.scorecard().points, model.explain, model.contributions):
        with pytest.raises(ValueError, match="same order"):
            method(X[COLUMNS[::-1]])


@pytest.mark.parametrize("labels", [("no", "yes"), (False, True)])
def test_lazy_predictions_go_to_parquet(labels, tmp_path):
    own = PRLClassifier().fit(TABLE[COLUMNS], np.array(labels)[TABLE.y * 1])
    X = dd.from_pandas(TABLE[COLUMNS], 4)
    own.predict(X).to_frame().to_parquet(tmp_path / "labels")
    own.predict_proba(X).to_parquet(tmp_path / "chances")
    written = pd.read_parquet(tmp_path / "labels").prediction
    assert written.tolist() == own.predict(TABLE[COLUMNS]).tolist()
    assert np.array_equal(pd.read_parquet(tmp_path / "chances"), own.predict_proba(TABLE[COLUMNS]))


def test_names_given_to_a_model_without_names_get_a_warning():
    X = TABLE[["x", "key"]]
    for fitted in (PRLClassifier(), GameSelector(1)):
        with pytest.warns(UserWarning, match="fitted without feature names"):
            fitted.fit(X.to_numpy(), TABLE.y).transform(X)


@pytest.mark.parametrize("container", [pa.Table.from_pandas, pl.from_pandas])
def test_a_selector_gives_the_frame_that_was_asked_for(container):
    X = container(TABLE[["key", "city", "x"]])
    selected = GameSelector(2).set_output(transform="pandas").fit_transform(X, TABLE.y)
    assert selected.to_dict("list") == TABLE[["city", "x"]].to_dict("list")


@pytest.mark.parametrize("spelling", ["ZÜRICH", "Zürich ", unicodedata.normalize("NFD", "Zürich")])
def test_another_spelling_of_a_known_category_is_refused(model, spelling, tmp_path):
    model.save(tmp_path / "model.json")
    X = TABLE[COLUMNS].replace("Zürich", spelling)
    for rows in (X, {"x": 1, "city": spelling}, pl.from_pandas(X)):
        with pytest.raises(ValueError, match=r"column 'city' holds 'Z.*knows as 'Z"):
            load(tmp_path / "model.json").predict(rows)
    with pytest.raises(ValueError, match="spell it as in training"):
        model.edit(X, TABLE.y)


def test_other_look_alikes_in_training_do_not_turn_that_off():
    X = TABLE[COLUMNS].copy()
    X.loc[:1, "city"] = ["n/a", "N/A"]
    with pytest.raises(ValueError, match="spell it as in training"):
        PRLClassifier().fit(X, TABLE.y).predict({"x": 1, "city": "ZÜRICH"})


def test_spellings_that_training_told_apart_stay_apart(tmp_path):
    X = TABLE[COLUMNS].replace("Basel", "ZÜRICH")
    PRLClassifier().fit(X, TABLE.y).save(tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    assert model.edit(X, TABLE.y, drop=[0]).score(X, TABLE.y) < model.score(X, TABLE.y) == 1
    assert stability(model, X, TABLE.y, 2, verbose=0).flip_rate == 0


@pytest.mark.parametrize("idle", [np.nan, -np.inf])
def test_rows_without_weight_need_no_offset(idle, tmp_path):
    X, y, kept = TABLE[COLUMNS], TABLE.key * TABLE.y, np.arange(N) % 10 > 0
    rows = {"sample_weight": kept * 1.0, "offset": np.where(kept, 0.5, idle)}
    model = PRLRegressor(loss="poisson").fit(X, y, **rows)
    without = PRLRegressor(loss="poisson").fit(X[kept], y[kept], offset=0.5)
    assert model.predict(X, offset=0) == pytest.approx(without.predict(X, offset=0))
    assert model.score(X, y, **rows) == pytest.approx(without.score(X[kept], y[kept], offset=0.5))
    report(model.edit(X, y, **rows), X, y, tmp_path / "page.html", stability=2, **rows)


def test_the_advice_for_a_survival_target_keeps_the_censoring():
    hazard, draw = np.where(TABLE.city == "Zürich", 3.0, 1.0), np.random.default_rng(0).exponential
    lives, ends = draw(1 / hazard), draw(0.5, N)
    y = np.rec.fromarrays([lives < ends, np.minimum(lives, ends)], names="event,time")
    with pytest.raises(ValueError, match="use PRLSurvival"):
        PRLRegressor().fit(TABLE[["city"]], y)
    model = PRLSurvival().fit(TABLE[["city"]], y)
    hazards = -np.log1p(-model.predict_risk(TABLE[["city"]], 0.3)) / 0.3
    assert hazards == pytest.approx(hazard, rel=0.12)
