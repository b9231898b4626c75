import datetime as dt
import enum
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from prl_rs import PRLClassifier
from prl_rs.generators import Rules


def fit(X, y, **params):
    return PRLClassifier(**{"generator": Rules(2), "random_state": 0} | params).fit(X, y)


def test_rules_speak_the_users_language(loans):
    X, score = loans
    text = " and ".join(map(str, fit(X, score > 1).rules_))
    for phrase in (
        r"30 < age <= 4[45]",
        r"income is (not )?missing",
        r"job (not )?in \{clerk, nurse\}",
        r"opened [<=>]+ 2021-0[56]-\d\d( |$)",
        r'owns "home" == (True|False)',
    ):
        assert re.search(phrase, text), phrase


def test_every_container_gives_the_same_model(loans):
    X, score = loans
    expected = fit(X, score > 1).decision_function(X)
    backwards = pd.CategoricalDtype(sorted(X.job.dropna().unique(), reverse=True))
    forms = [
        X.convert_dtypes(),
        X.convert_dtypes(dtype_backend="pyarrow"),
        X.astype(object),
        X.astype({"job": backwards}).set_index(np.arange(len(X))[::-1]),
        pl.from_pandas(X),
        pl.from_pandas(X).with_columns(
            pl.col("job").cast(pl.Categorical), pl.col("opened").cast(pl.Date)
        ),
    ]
    for form in forms:
        model = fit(form, score > 1)
        assert np.array_equal(model.decision_function(X), expected)
        assert np.array_equal(model.decision_function(forms[3]), expected)
    assert np.array_equal(fit(X.to_numpy(), score > 1).decision_function(X.to_numpy()), expected)


def test_conditions_mean_what_they_say_on_new_values():
    X = pd.DataFrame({"c": list("abcde") * 30})
    for positives in ("a", "abcd", "ab"):
        model = fit(X, X.c.isin(list(positives)))
        unseen, missing = model.transform(pd.DataFrame({"c": ["new", None]}))
        assert unseen.tolist() == ["!=" in str(r) or "not in" in str(r) for r in model.rules_]
        assert not missing.any()
    numbers = pd.DataFrame({"x": np.arange(50.0)})
    assert not fit(numbers, numbers.x > 20).transform(pd.DataFrame({"x": [None]})).any()


def test_codes_match_by_value_and_keep_every_digit():
    codes = 2**60 + np.arange(90) % 3
    model = fit(pd.DataFrame({"c": codes}), codes == 2**60 + 1, categorical_features=["c"])
    new = pd.DataFrame({"c": pd.array([2**60 + 1, 2**60 + 2, None], dtype="Int64")})
    assert model.predict(new)[:2].tolist() == [True, False]
    with pytest.raises(ValueError, match="'c' held numbers in training, but now holds text"):
        model.predict(pd.DataFrame({"c": ["1"]}))


def test_time_zones_are_compared_as_instants():
    X = pd.DataFrame({"t": pd.date_range("2024-01-01", periods=60, freq="h", tz="Asia/Tokyo")})
    y = np.arange(60) > 30
    model = fit(X, y)
    assert np.array_equal(model.predict(X.assign(t=X.t.dt.tz_convert("UTC"))), y)
    with pytest.raises(ValueError, match="time zone"):
        model.predict(X.assign(t=X.t.dt.tz_localize(None)))


@pytest.mark.parametrize(
    "method", ["predict", "predict_proba", "decision_function", "transform", "explain"]
)
def test_changed_columns_raise(loans, method):
    X, score = loans
    call = getattr(fit(X[:100], score[:100] > 1), method)
    changes = {
        "same order": X.iloc[:, ::-1],
        "missing.*age": X.drop(columns="age"),
        "unseen.*years": X.rename(columns={"age": "years"}),
    }
    for cause, changed in changes.items():
        for form in (changed, pl.from_pandas(changed)):
            with pytest.raises(ValueError, match=cause):
                call(form)


def test_useless_columns_do_no_harm(loans):
    X, score = loans
    more = X.assign(one=1, word="a", nan=np.nan, none=None, id=[f"id{k}" for k in range(len(X))])
    with pytest.warns(UserWarning, match="no use of column 'id'"):
        model = fit(more[:1000], score[:1000] > 1)
    assert not model.feature_importances_[5:].any()
    plain = fit(X[:1000], score[:1000] > 1).score(X[1000:], score[1000:] > 1)
    assert model.score(more[1000:], score[1000:] > 1) > plain - 0.02


@pytest.mark.parametrize(
    ("cells", "named"),
    [
        (["1.5", "2", "?", "3"], r"row 2 holds '\?'"),
        (["1", "2,5", "3", "4,25"], "row 1 holds '2,5'"),
        ([1.5, 2, "n/a", 3], "row 2 holds 'n/a'"),
    ],
)
def test_text_that_is_mostly_numbers_is_refused_unless_listed(cells, named):
    X, y = pd.DataFrame({"dose": cells * 9}), [0, 1, 1, 0] * 9
    with pytest.raises(ValueError, match=f"'dose' is mostly numbers.*{named}"):
        fit(X, y)
    assert fit(X, y, categorical_features=["dose"]).score(X, y) == 1


def test_a_short_scale_with_a_word_is_categorical():
    X, y = pd.DataFrame({"doors": ["2", "3", "4", "5more"] * 9}), [0, 1, 1, 0] * 9
    assert fit(X, y).score(X, y) == 1


Colour = enum.Enum("Colour", "RED GREEN")


@pytest.mark.parametrize(
    "pair",
    [
        (True, False),
        ("b", "a"),
        (2**62, -1),
        (1.0, 2.0),
        (1, "a"),
        (dt.date(2020, 1, 1), dt.date(2021, 1, 1)),
        tuple(Colour),
    ],
    ids=str,
)
def test_labels_come_back_unchanged(pair):
    X, y = [[0], [1]] * 9, list(pair) * 9
    for form in (y, pd.Series(y)):
        predicted = fit(X, form).predict(X).tolist()
        assert (predicted, list(map(type, predicted))) == (y, list(map(type, y)))


@pytest.mark.parametrize("n_categories", [17, 50])
def test_many_categories_in_rows_that_repeat(n_categories):
    codes = np.arange(3000) % n_categories
    X = pd.DataFrame({"c": [f"c{code}" for code in codes]})
    assert fit(X, codes % 2).score(X, codes % 2) == 1


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ([*map(str, range(20)), *["unknown"] * 40], "mostly numbers"),
        ([f"{k}.5 kg" for k in range(60)], "mostly numbers"),
        ([f"1/{k % 28 + 1}/2024" for k in range(60)], "dates as text"),
    ],
)
def test_measurements_and_dates_never_turn_categorical_silently(cells, cause):
    with pytest.raises(ValueError, match=cause):
        fit(pd.DataFrame({"c": cells}), [0, 1] * 30)


def test_times_are_cut_at_round_times():
    X = pd.DataFrame({"t": pd.date_range("2024-01-01 00:03", periods=24, freq="7min")})
    model = fit(X, X.t > "2024-01-01 01:00", generator=Rules(1))
    assert model.score(X, X.t > "2024-01-01 01:00") == 1
    assert str(model.rules_[0]).endswith(" 2024-01-01 01:00:00")


def test_binned_columns_and_named_constraints():
    x = np.arange(60)
    X = pd.DataFrame({"x": x, "bin": pd.cut(x % 3, 3)})
    assert fit(X, x % 3 == 1).score(X, x % 3 == 1) == 1
    model = fit(X, x > 30, monotonic_cst=pd.Series({"bin": 0, "x": -1}))
    assert model.feature_importances_[0] == 0
