"""What users know of their columns: special values, order, constraints and offsets."""

import pickle
import re
import warnings

import databases
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from prl_rs import PRLClassifier, PRLRanker, PRLRegressor, load
from prl_rs.generators import DecisionPaths, Linear, Polynomial, Ramps, RandomFourier, Rules
from scipy import sparse
from scipy.special import expit
from tasks import TASKS, score_of

each_task = pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
#: In neither the order of the alphabet nor that in which rows show them.
LEVELS = ["none", "low", "fair", "good", "high", "best"]
CODES = [-9, -8, -7]


def accounts(n, seed):
    rng = np.random.default_rng(seed)
    months = rng.integers(0, 60, n).astype(float)
    months = np.where(rng.random(n) < 0.3, rng.choice([*CODES, np.nan], n), months)
    rank, owner = rng.integers(0, len(LEVELS), n), rng.random(n) < 0.5
    grade = pd.Categorical.from_codes(rank, LEVELS, ordered=True)
    X = pd.DataFrame({"months": months, "grade": grade, "owner": owner})
    by_months = np.select([months == -9, months == -8, months > 30], [3, -3, 2], 0)
    return X, by_months + 3 * (rank > 2) + 2 * owner - 3 + rng.logistic(size=n) / 2


X, SCORE = accounts(800, seed=0)
OFFSET = np.random.default_rng(1).normal(0, 2, len(X))


def in_sql(model, table, dialect, **keywords):
    query = model.to_sql(dialect=dialect, **keywords)
    if isinstance(model, PRLRanker):
        query = f"SELECT rank_0 AS prediction FROM ({query}) AS ranks"
    return databases.predictions(query, table.astype({"grade": object}), dialect).astype(float)


@each_task
@pytest.mark.parametrize("generator", [Rules(), Ramps(2)], ids=str)
def test_all_of_it_reaches_files_pickles_and_sql(task, generator, tmp_path):
    params = {"special_values": {"months": CODES}, "interaction_cst": [{"months", "owner"}]}
    if task.kind is not PRLRanker:
        params["monotonic_cst"] = {"grade": 1, "owner": 1}
    model = task.fit(X, SCORE + OFFSET, offset=OFFSET, generator=generator, cv=3, **params)
    assert re.search(r"months (==|!=|in|not in) \{?-[987]", model.summary(by="rule"))
    assert re.search("grade [<>]= ", model.summary(by="rule"))
    new = X.assign(grade=X.grade.astype(object).mask(X.index < 9, "new").mask(X.index > 790))
    expected = model.predict(new, offset=OFFSET)
    model.save(tmp_path / "model.json")
    for other in (load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert other.summary(by="rule") == model.summary(by="rule")
        assert np.array_equal(other.predict(new, offset=OFFSET), expected)
        again = other.fit(X, task.target(SCORE + OFFSET), offset=OFFSET)
        assert again.summary(by="rule") == model.summary(by="rule")
    first = expected.reshape(len(X), -1)[:, 0].astype(float)
    for dialect in ("sqlite", "duckdb"):
        found = in_sql(model, new.assign(prior=OFFSET), dialect, offset="prior")
        np.testing.assert_allclose(found, first, atol=1e-12)


# Special values


@pytest.mark.parametrize("special_values", [CODES, {"months": CODES}, {0: set(CODES)}], ids=str)
@pytest.mark.parametrize("monotonic_cst", [None, [-1]], ids=["free", "monotonic"])
def test_each_code_gets_its_own_rate(special_values, monotonic_cst):
    rng, rates = np.random.default_rng(0), [0.9, 0.05, 0.6]
    months = np.r_[np.repeat(CODES, 120), rng.integers(0, 100, 3640)]
    risk = np.r_[np.repeat(rates, 120), expit(-months[360:] / 50)]
    y, table = rng.random(4000) < risk, pd.DataFrame({"months": months})
    model = PRLClassifier(special_values=special_values, monotonic_cst=monotonic_cst).fit(table, y)
    found = model.predict_proba(pd.DataFrame({"months": CODES}))[:, 1]
    np.testing.assert_allclose(found, [y[months == code].mean() for code in CODES], atol=0.1)


@pytest.mark.parametrize("generator", [Rules(), Ramps(), Linear(), DecisionPaths()], ids=str)
def test_a_special_value_fails_every_comparison(generator):
    model = PRLRegressor(generator, special_values=CODES, max_rules=10).fit(X[["months"]], SCORE)
    values = model.transform(pd.DataFrame({"months": CODES}))
    is_named = [bool(re.search("-[987]|missing", str(rule))) for rule in model.rules_]
    assert not all(is_named)
    assert not values[:, np.logical_not(is_named)].any()
    assert "-9, -8, -7 in months" in model.summary(by="rule")


def test_a_fractional_code_is_found_at_either_precision():
    values = np.tile([0.0, 1.0, 99.9, 200.0], 50)[:, None]
    model = PRLRegressor(special_values=99.9).fit(values.astype(np.float32), values[:, 0] == 99.9)
    assert [str(rule) for rule in model.rules_] in (["x0 == 99.9"], ["x0 != 99.9"])
    assert np.array_equal(model.predict(values), model.predict(values.astype(np.float32)))


def test_heloc_compares_no_code(data_folder):
    heloc = pd.read_csv(data_folder / "tabular/heloc.csv.gz")
    y = heloc.pop("RiskPerformance")
    summary = PRLClassifier(special_values=CODES).fit(heloc, y).summary(by="rule")
    assert re.search("[=!]= -[987]|in {-[987]", summary)
    assert not re.search(r"[<>]=? -\d|-\d+ <", summary)


# Ordered categories and booleans


def as_arrow(labels):
    codes = pa.array([LEVELS.index(label) for label in labels])
    return pa.table({"grade": pa.DictionaryArray.from_arrays(codes, LEVELS, ordered=True)})


@each_task
@pytest.mark.parametrize(
    "holder",
    [
        lambda labels: pd.DataFrame({"grade": pd.Categorical(labels, LEVELS, ordered=True)}),
        lambda labels: pl.DataFrame({"grade": pl.Series(labels, dtype=pl.Enum(LEVELS))}),
        as_arrow,
    ],
    ids=["pandas", "polars", "arrow"],
)
def test_ordered_categories_are_compared(task, holder):
    model = task.fit(holder(X.grade.tolist()), np.where(X.grade > "fair", 1.0, -1.0))
    assert str(model.rules_[0]) in ("grade <= fair", "grade >= good")
    as_text = score_of(model, pd.DataFrame({"grade": LEVELS}))
    assert (as_text > 0).tolist() == [False] * 3 + [True] * 3


def test_a_level_that_no_row_had_keeps_its_place():
    seen = X[X.grade != "best"]
    model = PRLClassifier().fit(seen[["grade"]], seen.grade > "fair")
    assert model.predict(pd.DataFrame({"grade": ["best"]})).tolist() == [True]


@pytest.mark.parametrize(
    "levels",
    [[30, 10, 20], pd.interval_range(0, 3), pd.to_datetime(["2021", "2019", "2020"])],
    ids=["numbers", "intervals", "dates"],
)
def test_levels_may_be_of_any_type(levels, tmp_path):
    ranks = np.tile([1, 2, 0], 40)
    table = pd.DataFrame({"band": pd.Categorical.from_codes(ranks, levels, ordered=True)})
    PRLRegressor(monotonic_cst=[1]).fit(table, ranks).save(tmp_path / "model.json")
    np.testing.assert_allclose(load(tmp_path / "model.json").predict(table), ranks, atol=0.1)


@pytest.mark.parametrize("kind", [PRLClassifier, PRLRegressor])
@pytest.mark.parametrize("generator", [Rules(), Ramps(), DecisionPaths()], ids=str)
def test_twenty_grades_and_a_boolean_take_a_constraint(kind, generator):
    rng, grades = np.random.default_rng(0), list("ABCDEFGHIJKLMNOPQRST")

    def table(ranks, flags):
        grade = pd.Categorical.from_codes(ranks, grades, ordered=True)
        return pd.DataFrame({"grade": grade, "late": flags})

    ranks, flags = rng.integers(0, 20, 2000), rng.random(2000) < 0.5
    # Against the constraints, the risk dips at grade K, and lateness lowers it in the best grades.
    score = ranks / 4 - 3 * (ranks == 10) + flags * np.where(ranks < 5, -3, 2) - 3
    y = score + rng.logistic(size=2000) > 0

    def steps(constraints):
        model = kind(generator, monotonic_cst=constraints, random_state=0)
        model.fit(table(ranks, flags), y)
        grid = np.array([score_of(model, table(range(20), flag)) for flag in (False, True)])
        return np.diff(grid, axis=1), np.diff(grid, axis=0)

    assert all(step.min() < -0.01 for step in steps(None))
    by_grade, by_flag = steps({"grade": 1, "late": 1})
    assert min(by_grade.min(), by_flag.min()) > -1e-12
    assert by_grade.max() > 0.01


def test_a_constrained_boolean_is_a_factor_of_a_linear_model():
    model = PRLRegressor(Linear(), monotonic_cst={"owner": 1}).fit(X[["owner"]], SCORE)
    assert [str(rule) for rule in model.rules_] == ["owner == True"]


# Interactions


@each_task
@pytest.mark.parametrize("generator", [Rules(), Ramps()], ids=str)
def test_columns_share_a_rule_only_where_they_may(task, generator):
    table = pd.DataFrame(np.random.default_rng(0).integers(0, 4, (500, 4)), columns=list("abcd"))
    # No sum of single rules parts these classes.
    score = np.where(((table.a > 0) ^ (table.b > 1) ^ (table.c > 1)) | (table.d > 2), 1.0, -1.0)

    def together(constraint):
        model = task.fit(table, score, generator=generator, interaction_cst=constraint, max_rules=6)
        return {"".join(table.columns[rule.columns]) for rule in model.rules_}

    assert "abc" in together(None)
    assert max(map(len, together("pairwise"))) == 2
    assert max(map(len, together("no_interactions"))) == 1
    assert together([["a", "b"], [1, 2]]) <= {"a", "b", "c", "d", "ab", "bc"}
    # The columns in no set form one more.
    found = together([{"a"}])
    assert any("bc" in columns for columns in found)
    assert all(columns == "a" or "a" not in columns for columns in found)


@pytest.mark.parametrize("margin", ["smooth", "soft"])
@pytest.mark.parametrize(
    "generator", [Rules(), Polynomial(2), RandomFourier(n_columns=2), DecisionPaths()], ids=str
)
@pytest.mark.filterwarnings("ignore:the classes were not separated")
def test_every_generator_keeps_columns_apart(generator, margin):
    table = np.random.default_rng(0).normal(size=(150, 3))
    params = {"margin": margin, "nu": 0.7, "max_epochs": 5, "budget": 50, "random_state": 0}
    model = PRLClassifier(generator, interaction_cst=[[0, 1]], **params)
    model.fit(table, (1 + table[:, 1]) * (1 + 2 * table[:, 0] + table[:, 2]) > 1)
    assert model.rules_
    assert all(rule.columns == [2] or 2 not in rule.columns for rule in model.rules_)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"special_values": {"years": [-9]}}, "special_values names 'years'"),
        ({"special_values": {"grade": [-9]}}, "needs numbers, but 'grade' holds categories"),
        ({"special_values": {"months": ["-9"]}}, "finite numbers, got '-9' for 'months'"),
        ({"special_values": [np.nan]}, "finite numbers, got nan"),
        ({"interaction_cst": "triples"}, "interaction_cst must be"),
        ({"interaction_cst": ["months", "grade"]}, "a list of sets of columns"),
        ({"interaction_cst": [["months", "years"]]}, "interaction_cst names 'years'"),
        ({"monotonic_cst": {"job": 1}}, "needs a column with an order, but 'job'"),
        ({"monotonic_cst": {"grade": 1}, "generator": Linear()}, "categories of 'grade'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_knowledge_is_refused_with_its_column(params, message):
    with pytest.raises(ValueError, match=message):
        PRLClassifier(**params).fit(X.assign(job=X.grade.astype(str)), SCORE > 0)


def test_special_values_are_refused_in_a_sparse_matrix():
    with pytest.raises(ValueError, match="special_values needs a dense X"):
        PRLClassifier(special_values=[-9]).fit(sparse.csr_array(np.eye(4)), [0, 1, 0, 1])


# Offsets


@each_task
def test_rules_do_not_learn_what_the_offset_knows(task):
    known = 4.0 * X.owner - 2
    score = known + np.where(X.grade > "fair", 1.5, -1.5)
    noisy = score + np.random.default_rng(0).logistic(size=len(X))
    model = task.fit(X, noisy, offset=known)
    assert model.feature_importances_[1] > 0.8
    assert task.fit(X, noisy).feature_importances_[1] < 0.6
    np.testing.assert_allclose(
        score_of(model, X, offset=known), score_of(model, X, offset=0) + known, atol=1e-12
    )


def test_an_offset_reaches_all_that_predicts_or_explains():
    y = np.digitize(SCORE + OFFSET, [-1, 2])
    offset = pd.DataFrame({"2": OFFSET, "1": 0.0, "0": -OFFSET})
    model = PRLClassifier().fit(X, y, offset=offset)
    scores = model.decision_function(X, offset=0) + offset[["0", "1", "2"]].to_numpy()
    assert np.array_equal(model.decision_function(X, offset=offset), scores)
    assert np.array_equal(model.predict(X, offset=offset), scores.argmax(axis=1))
    odds = np.exp(scores)
    np.testing.assert_allclose(model.predict_proba(X, offset=offset), (odds.T / odds.sum(1)).T)
    assert model.score(X, y, offset=offset) == np.mean(scores.argmax(axis=1) == y)
    explanation = pickle.loads(pickle.dumps(model.explain(X, offset=offset)))[5:9]
    totals = explanation.to_frame().groupby("row")[["score_0", "score_1", "score_2"]].sum()
    np.testing.assert_allclose(totals, scores[5:9], atol=1e-12)
    assert "(offset)" in repr(explanation)
    assert "offset" in model.summary()


def test_sql_does_not_guess_the_column_of_an_offset():
    table = X.assign(years=np.exp(OFFSET / 4))
    model = PRLRegressor(loss="poisson").fit(X, SCORE > 0, offset=np.log(table.years))
    with pytest.raises(ValueError, match="fitted with an offset"):
        model.to_sql()
    np.testing.assert_allclose(in_sql(model, X, "duckdb", offset=0), model.predict(X, offset=0))


def test_a_wrong_or_forgotten_offset_is_refused():
    y = SCORE > 0
    with pytest.raises(ValueError, match="fitted with an offset"):
        PRLClassifier().fit(X, y, offset=OFFSET).predict(X)
    with pytest.raises(ValueError, match="fitted without an offset"):
        PRLClassifier().fit(X, y).predict(X, offset=OFFSET)
    with pytest.raises(ValueError, match="offset must be finite, but row 3"):
        PRLClassifier().fit(X, y, offset=np.where(X.index == 3, np.nan, OFFSET))
    with pytest.raises(ValueError, match="each of 800 rows"):
        PRLClassifier().fit(X, y, offset=OFFSET[1:])
    with pytest.raises(ValueError, match="one number for each of 3 labels"):
        PRLClassifier().fit(X, np.digitize(SCORE, [-1, 2]), offset=OFFSET)
    with pytest.raises(ValueError, match='offset needs margin="smooth"'):
        PRLClassifier(margin="soft").fit(X, y, offset=OFFSET)


# Columns and targets that are not what they seem


def warnings_of(call, *arguments):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        call(*arguments)
    assert all(each.filename == __file__ for each in caught)
    return [str(each.message) for each in caught]


@each_task
@pytest.mark.parametrize(
    "cells",
    [
        [f"€ {3380.34 + row:.2f}" for row in range(300)],
        [f"{3380 + row}kg" for row in range(300)],
        pd.date_range("2021-03-08", periods=300).strftime("%d-%b-%y").tolist(),
    ],
    ids=lambda cells: cells[0],
)
def test_text_that_hardly_recurs_gets_one_warning(task, cells):
    table = pd.DataFrame({"owner": X.owner[:300], "amount": cells})
    (message,) = warnings_of(task.kind().fit, table, task.target(SCORE[:300]))
    assert f"column 'amount' (such as {cells[0]!r})" in message


def test_a_signal_in_too_many_categories_gets_one_warning():
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 600, 20_000)
    table = pd.DataFrame({"shop": pd.Categorical(codes)})
    y = rng.normal(0, 1.5, 600)[codes] + rng.logistic(size=len(codes)) > 0
    (message,) = warnings_of(PRLClassifier(max_rules=5).fit, table, y)
    assert "signal in column 'shop'" in message
    assert warnings_of(PRLClassifier().fit, table, rng.permutation(y)) == []


def test_a_few_bands_with_units_are_categories():
    bands = ["25-50 kW", "75 kW", "100 kW", "125-300 kW", "150 kW", "175 kW", "200 kW", "225 kW"]
    power = pd.DataFrame({"power": np.repeat(bands, [5, 90, 60, 5, 20, 20, 9, 9])})
    y = power.power == "75 kW"
    assert PRLClassifier().fit(power, y).score(power, y) == 1


def test_the_power_of_insured_vehicles_is_read_as_categories(data_folder):
    policies = pd.read_csv(data_folder / "tabular_more/insurance_lapse.csv.gz")
    power = policies[["vehicl_powerkw"]]
    y = power.vehicl_powerkw.isin(["75 kW", "125-300 kW"])
    can_be_named = power.groupby("vehicl_powerkw").transform("size") >= 5
    assert PRLClassifier().fit(power, y).score(power[can_be_named], y[can_be_named]) == 1


@pytest.mark.parametrize("n_prices", [40, 150])
def test_whole_dollar_prices_look_like_measurements(n_prices):
    rng = np.random.default_rng(0)
    prices = rng.choice(rng.integers(50_000, 900_000, n_prices), 120 if n_prices < 99 else 800)
    fit = PRLClassifier(max_time=0).fit
    messages = warnings_of(fit, X[: len(prices)], prices)
    assert (
        sum("look like measurements" in text and "PRLRegressor" in text for text in messages) == 1
    )
    assert not any("measurements" in text for text in warnings_of(fit, X, np.arange(len(X)) % 26))


@pytest.mark.parametrize("kind", [PRLClassifier, PRLRegressor])
def test_a_survival_target_is_refused(kind):
    y = np.array(list(zip(SCORE > 0, OFFSET**2, strict=True)), [("event", "?"), ("time", "f8")])
    with pytest.raises(ValueError, match="survival"):
        kind().fit(X, y)
