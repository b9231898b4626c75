"""Every export of every kind of model gives what `predict` gives, where it really runs."""

import copy
import re
import warnings
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pandas as pd
import pytest
import runtimes
import sqlglot
from prl_rs import PRLClassifier, PRLRanker, PRLRegressor
from prl_rs._export import lowering, program
from prl_rs._model import expression
from prl_rs.generators import DecisionPaths, Linear, Polynomial, Ramps, RandomFourier, Rules
from prl_rs.rules import column
from spreadsheets import recalculated

AWKWARD = ['o\'brien, "jr"', "職員", "back\\slash", "two\r\nlines", " pad ", "<&>%s?", "A", "a"]
OWNS, MONTHS = 'owns "home" [x] `y`', "months; -- 100%"
#: Rules that a person may write, and that no search would find.
WRITTEN = [
    column("keep_0").isin(["A", "two\r\nlines"]).or_missing() & column("score").between(30, 50),
    ~column("shop").is_missing() & (column("grade") >= "B"),
    (column(MONTHS) != -9) & (column(OWNS) == False),  # noqa: E712
    column("born").ramp(pd.Timestamp("1970-06-01"), pd.Timestamp("1969-06-01")),
    (column("score") == 40).or_missing(),
    column("prl_1") < 20_000,
]
#: Those that are only parsed here. MySQL and Spark run under `make test-engines`.
WAREHOUSES = ["snowflake", "bigquery", "spark", "mysql", "tsql"]
CLOSE = {"rtol": 1e-9, "atol": 1e-11}


@cache
def table():
    """Each column matters. Some have the names that exports use for their own ends."""
    rng, n = np.random.default_rng(0), 900
    start = pd.Timestamp("2038-01-01")
    X = pd.DataFrame(
        {
            "score": rng.integers(18, 80, n),
            "prl_1": rng.lognormal(10, 0.5, n),
            "keep_0": rng.choice(AWKWARD, n),
            OWNS: pd.array(rng.random(n) < 0.4, "boolean"),
            MONTHS: np.where(
                rng.random(n) < 0.3, rng.choice([-9, -0.1], n), rng.integers(60, size=n)
            ),
            "born": pd.Timestamp("1969-01-01") + pd.to_timedelta(rng.integers(900, size=n), "D"),
            "seen": (start + pd.to_timedelta(rng.integers(10**7, size=n), "s")).tz_localize(
                "Asia/Tokyo"
            ),
            "shop": rng.choice([0, 7, 12.5, -3], n),
            "shift": (start + pd.to_timedelta(rng.integers(3, size=n) * 7, "h")).tz_localize(
                "Asia/Tokyo"
            ),
            "grade": pd.Categorical.from_codes(rng.integers(4, size=n), [*"DCBA"], ordered=True),
        }
    )
    effects = [
        np.interp(X.score, [30, 60], [0, 1]),
        X.prl_1 > 25_000,
        X.keep_0.isin(AWKWARD[::2]) * 1.0 - X.keep_0.isin(AWKWARD[1:6:2]),
        X[OWNS].to_numpy(bool),
        (X[MONTHS] > 30) * 1.0 + (X[MONTHS] == -9) - (X[MONTHS] == -0.1),
        X.born > "1970-03-01",
        X.seen > X.seen.median(),
        X.shop.isin([0, 12.5]),
        X["shift"] == X["shift"].max(),
        X.grade >= "B",
    ]
    gaps = rng.random(X.shape) < 0.05
    signal = np.column_stack(effects).sum(axis=1) + 2 * gaps[:, 1] - 2 * gaps[:, 2]
    return X.mask(gaps), signal - signal.mean() + 0.2 * rng.normal(size=n)


@dataclass
class Case:
    model: object
    #: The export's parameters that name the columns of an offset.
    offset: dict = field(default_factory=dict)

    def __post_init__(self):
        self.rows = rows_for(self.model)
        if "exposure" in self.offset:
            self.added = {"offset": np.log(self.rows.years.to_numpy())}
        else:
            self.added = (
                {"offset": self.rows[self.offset["offset"]].to_numpy()} if self.offset else {}
            )
        self.X = self.rows[table()[0].columns]

    def expected(self, method):
        return getattr(self.model, method)(self.X, **self.added)

    def check_prediction(self, found):
        expected = self.expected("predict")
        found = np.asarray(found).reshape(expected.shape)
        if isinstance(self.model, PRLRegressor):
            np.testing.assert_allclose(found.astype(float), expected, **CLOSE)
        else:
            assert len(np.unique(expected)) > 1 or not self.model.rules_
            assert found.tolist() == expected.tolist()

    @property
    def has_probabilities(self):
        return hasattr(self.model, "predict_proba")

    def check_probabilities(self, found):
        np.testing.assert_allclose(
            np.asarray(found, float), self.expected("predict_proba"), **CLOSE
        )


def rows_for(model):
    """Training rows, with gaps, unseen categories, and values on and beside each threshold."""
    rng, X = np.random.default_rng(1), table()[0]
    parts = [X[:60], X[60:120].mask(rng.random((60, X.shape[1])) < 0.3), X[:1].mask(X[:1].notna())]
    parts.append(X[:20].assign(keep_0=["unseen", "pad", "O'BRIEN", "two\nlines"] * 5, shop=99.0))
    offset = lowering.offset_of(model._model, 0 if model._model.offset else None, None)
    limits = set()
    for node in program.nodes(lowering.lower(model._model, ["prediction"], offset).steps[0]):
        if isinstance(node, expression.Threshold):
            limits.add((node.column.name, node.value))
        elif isinstance(node, expression.Compare):
            limits.add((node.left.column.name, node.right.value))
    for name, limit in sorted(limits):
        near = [np.nextafter(limit, -np.inf), limit, np.nextafter(limit, np.inf)]
        if X[name].dtype.kind == "M":
            near = pd.to_datetime(round(limit * 86_400) + np.arange(-1, 2), unit="s", utc=True)
            near = near.tz_convert(X[name].dt.tz)
        parts.append(X.sample(3, random_state=rng).assign(**{name: near}))
    rows = pd.concat(parts, ignore_index=True)
    others = {name: rng.normal(size=len(rows)) for name in ("o1", "o2", "o3")}
    return rows.assign(years=rng.uniform(0.1, 3, len(rows)), **others)


@cache
def case(name):
    X, signal = table()
    two, three = np.where(signal > 0, "good", "it's \\ bad"), np.digitize(signal, [-1, 1]) * 10
    ranks = np.argsort(np.argsort(np.column_stack([signal, -signal, 0 * signal + 0.5])), axis=1)
    ranks = pd.DataFrame(ranks + 1, columns=["it's", "b b", "prediction"])
    counts = np.random.default_rng(0).poisson(np.exp(signal / 2))
    offsets = np.random.default_rng(0).normal(size=(len(X), 3)) / 4
    soft = {"margin": "soft", "nu": 0.5, "max_epochs": 3, "budget": 30}
    kind, y, params, offset, names = {
        "two classes": (PRLClassifier, two, {}, None, {}),
        "three classes": (PRLClassifier, three, {}, None, {}),
        "no rules": (PRLClassifier, three, {"alpha": 100.0}, None, {}),
        "ramps": (PRLClassifier, signal > 0, {"generator": Ramps()}, None, {}),
        "written": (PRLClassifier, two, {"required_rules": WRITTEN}, None, {}),
        "points": (PRLClassifier, two, {"max_points": 5, "max_rules": 8}, None, {}),
        "monomials": (PRLClassifier, two, {"generator": [Polynomial(2), Rules(1)]}, None, {}),
        "waves": (PRLClassifier, two, {"generator": RandomFourier(), "max_epochs": 4}, None, {}),
        "paths": (PRLClassifier, two, {"generator": DecisionPaths(), "max_epochs": 4}, None, {}),
        "soft margin": (PRLClassifier, two, {"generator": Rules(1), **soft}, None, {}),
        "soft, three classes": (
            PRLClassifier,
            three * 1.0,
            {"generator": Rules(1), **soft},
            None,
            {},
        ),
        "class offset": (PRLClassifier, two, {}, offsets[:, 0], {"offset": "o1"}),
        "class offsets": (PRLClassifier, three, {}, offsets, {"offset": ["o1", "o2", "o3"]}),
        "ranker": (PRLRanker, ranks, {}, None, {}),
        "regression": (PRLRegressor, signal, {}, None, {}),
        "linear": (PRLRegressor, signal, {"generator": Linear()}, offsets[:, 0], {"offset": "o2"}),
        "exposure": (
            PRLRegressor,
            counts,
            {"loss": "poisson"},
            offsets[:, 0],
            {"exposure": "years"},
        ),
    }[name]
    usual = {"special_values": {MONTHS: [-9, -0.1]}, "categorical_features": ["shop", "shift"]}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model = kind(**{"alpha": 0.002, "random_state": 0} | usual | params).fit(
            X, y, offset=offset
        )
    assert bool(model.rules_) == (name != "no rules")
    return Case(model, names)


@pytest.fixture(
    params=[
        *("two classes", "three classes", "no rules", "ramps", "monomials", "waves", "paths"),
        *("soft margin", "soft, three classes", "class offset", "class offsets", "ranker"),
        *("regression", "linear", "exposure", "written", "points"),
    ]
)
def each(request):
    return case(request.param)


@pytest.fixture(scope="module")
def jpmml():
    with runtimes.pmml_evaluator() as evaluated:
        yield evaluated


def test_the_cases_use_every_column():
    rules = [*case("two classes").model.rules_, *case("regression").model.rules_]
    assert {column for rule in rules for column in rule.columns} == set(range(10))


@pytest.mark.parametrize("dialect", runtimes.DATABASES)
def test_sql(each, dialect):
    def run(output):
        return runtimes.in_database(each.model, each.rows, dialect, output, **each.offset)

    each.check_prediction(run("prediction"))
    scores, found = each.expected("explain").scores, run(("scores", "prediction"))
    np.testing.assert_allclose(found.iloc[:, : scores.shape[1]], scores, **CLOSE)
    each.check_prediction(found.iloc[:, scores.shape[1] :])
    if each.has_probabilities:
        found = run("probabilities")
        assert list(found) == [f"probability_{label}" for label in each.model.classes_]
        each.check_probabilities(found)


@pytest.mark.parametrize("dialect", WAREHOUSES)
def test_warehouse_sql_parses_with_its_names_and_texts_whole(each, dialect):
    outputs = ["prediction", "scores", *["probabilities"] * each.has_probabilities]

    def parsed(dialect):
        query = each.model.to_sql(
            ("s", runtimes.TABLE), dialect, outputs, keep="row", **each.offset
        )
        (statement,) = sqlglot.parse(query, dialect=dialect)
        texts = {own.name for own in statement.find_all(sqlglot.exp.Literal, sqlglot.exp.National)}
        texts |= {
            bytes.fromhex(own.name).decode() for own in statement.find_all(sqlglot.exp.HexString)
        }
        return (
            [(table.db, table.name) for table in statement.find_all(sqlglot.exp.Table)],
            [re.sub(r"[.\\]", "_", name) for name in statement.named_selects],
            {column.name for column in statement.find_all(sqlglot.exp.Column) if column.table},
            texts & {*AWKWARD, "it's \\ bad"},
        )

    assert parsed(dialect) == parsed("sqlite")


@pytest.mark.parametrize("name", ["two classes", "ramps", "written", "points", "class offset"])
@pytest.mark.parametrize("dialect", runtimes.DATABASES)
def test_points_in_sql(name, dialect):
    own = case(name)
    card = own.model.scorecard()
    with runtimes.connected(dialect) as database:
        runtimes.create(database, dialect, own.rows)
        found = runtimes.fetched(database, card.to_sql(runtimes.TABLE, dialect, keep="row"))
    assert found.points.nunique() > 5
    assert found.points.tolist() == card.points(own.X).tolist()


@pytest.mark.parametrize(
    ("name", "reference"),
    [("ramps", "best"), ("ramps", None), ("written", "best"), ("points", "best")],
)
@pytest.mark.parametrize("dialect", runtimes.DATABASES)
def test_reasons_and_points_by_column_in_sql(name, reference, dialect):
    own, wording = case(name), {"score": "R1 it's low", MONTHS: "R2"}
    label = own.model.classes_[0]
    card = own.model.scorecard(toward=label)
    options = {"by_column": True, "reasons": 3, "reference": reference, "wording": wording}
    with runtimes.connected(dialect) as database:
        runtimes.create(database, dialect, own.rows)
        found = runtimes.fetched(
            database, card.to_sql(runtimes.TABLE, dialect, keep="row", **options)
        )
    parts = (
        found.filter(like="points_").astype(float).sum(axis=1)
        + card.to_frame(by="column").points[0]
    )
    np.testing.assert_allclose(
        parts, card.points(own.X), atol=0.5 if own.model._model.has_ramps else 0
    )
    reasons = own.model.reasons(own.X, label, 3, reference=reference)
    written = found.filter(like="reason_").stack().dropna()
    assert written.tolist() == reasons.column.replace(wording).tolist()
    assert written.index.get_level_values(0).tolist() == reasons.row.tolist()


def test_workbooks_in_libreoffice(tmp_path):
    """A spreadsheet compares 15 digits, so numbers that differ only beyond those are left out."""
    names = ["two classes", "three classes", "no rules", "ramps", "written", "monomials", "waves"]
    names += ["class offsets", "ranker", "linear", "exposure"]
    paths, kept = [tmp_path / f"{at}.xlsx" for at in range(len(names))], []
    for name, path in zip(names, paths, strict=True):
        own = copy.copy(case(name))
        # LibreOffice drops the carriage return that tells this text from a category.
        own.rows = own.rows[own.rows.keep_0 != "two\nlines"]
        own.added = {key: value[own.rows.index] for key, value in own.added.items()}
        numbers = own.rows.select_dtypes(float).columns
        own.rows = own.rows.assign(
            **{at: own.rows[at].map("{:.13g}".format).astype(float) for at in numbers}
        )
        own.X = own.rows[own.X.columns]
        own.model.to_excel(path, own.rows, **own.offset)
        kept.append(own)
    for own, sheet in zip(kept, recalculated(paths), strict=True):
        own.check_prediction(sheet[own.model._model.task.prediction_names].to_numpy())
        if own.has_probabilities:
            own.check_probabilities(sheet.filter(regex="^probability_"))


@pytest.mark.parametrize("dialect", WAREHOUSES)
def test_warehouse_sql_for_points_parses(dialect):
    query = case("written").model.scorecard().to_sql(runtimes.TABLE, dialect, keep="row")
    assert sqlglot.parse_one(query, dialect=dialect).named_selects == ["row", "points"]


def test_onnx(each):
    found = runtimes.in_onnxruntime(each.model.to_onnx(**each.offset), each.rows)
    assert list(found) == ["prediction", *["probabilities"] * each.has_probabilities]
    assert found["prediction"].shape == each.expected("predict").shape
    each.check_prediction(found["prediction"])
    if each.has_probabilities:
        each.check_probabilities(found["probabilities"])


def test_pmml(each, jpmml):
    found = jpmml(each.model.to_pmml(**each.offset), each.rows)
    is_ranker = isinstance(each.model, PRLRanker)
    each.check_prediction(found[list(each.model.classes_) if is_ranker else "prediction"])
    if each.has_probabilities:
        each.check_probabilities(found[[f"probability_{label}" for label in each.model.classes_]])


@pytest.mark.parametrize("name", ["class offset", "class offsets", "exposure"])
@pytest.mark.parametrize("dialect", runtimes.DATABASES)
def test_in_sql_a_row_without_its_offset_gets_nothing(name, dialect):
    own = case(name)
    rows = own.rows[:4].assign(o1=[np.nan, np.nan, np.nan, 0], years=[np.nan, 0, -1, 1])
    outputs = ["prediction", "scores", *["probabilities"] * own.has_probabilities]
    found = runtimes.in_database(own.model, rows, dialect, outputs, **own.offset)
    assert found[:3].isna().all(axis=None)
    assert found[3:].notna().all(axis=None)


def test_in_onnx_and_pmml_a_row_without_its_offset_gets_no_answer(jpmml):
    classes, counts = case("class offset"), case("exposure")
    rows = classes.rows[:1].assign(o1=np.nan, years=0.0)
    with pytest.raises(Exception, match="cannot be reshaped"):
        runtimes.in_onnxruntime(classes.model.to_onnx(offset="o1"), rows)
    found = runtimes.in_onnxruntime(counts.model.to_onnx(exposure="years"), rows)
    assert np.isnan(found["prediction"]).all()
    for own in (classes, counts):
        assert jpmml(own.model.to_pmml(**own.offset), rows).prediction.isna().all()


@pytest.mark.parametrize("name", ["class offset", "class offsets"])
@pytest.mark.parametrize("dialect", runtimes.DATABASES)
def test_sure_probabilities_do_not_overflow(name, dialect):
    own = case(name)
    rows = own.rows[:4].assign(o1=[-5000, 5000, -720, 720])
    found = runtimes.in_database(own.model, rows, dialect, "probabilities", **own.offset)
    expected = own.model.predict_proba(own.X[:4], offset=rows[own.offset["offset"]].to_numpy())
    np.testing.assert_allclose(found, expected, **CLOSE)


def test_a_column_named_prediction(jpmml):
    X = pd.DataFrame({"prediction": np.arange(40.0)})
    model = PRLClassifier(alpha=0.01).fit(X, np.arange(40) > 19)
    expected = model.predict(X).tolist()
    assert runtimes.in_onnxruntime(model.to_onnx(), X)["prediction_"].tolist() == expected
    assert runtimes.in_database(model, X, "sqlite").prediction.tolist() == expected
    assert jpmml(model.to_pmml(), X).prediction_.tolist() == expected


def test_ties_and_more_rules_than_a_parser_can_nest(jpmml):
    X = pd.DataFrame({"x": np.arange(1100)})
    params = {"margin": "hard", "search": "random", "bias": False, "budget": 2000}
    model = PRLClassifier(Rules(1, ("==",)), **params, random_state=0).fit(X, X.x % 2)
    assert len(model.rules_) == 1100
    X = pd.DataFrame({"x": [-1, 0, 1, 550, 551, 1098, 1099]})
    expected = model.predict(X).tolist()
    for dialect in ("sqlite", "duckdb"):
        assert runtimes.in_database(model, X, dialect).prediction.tolist() == expected
    assert runtimes.in_onnxruntime(model.to_onnx(), X)["prediction"].tolist() == expected
    assert jpmml(model.to_pmml(), X).prediction.tolist() == expected


@pytest.mark.parametrize(
    ("values", "exports", "reason"),
    [
        (["a", 1.5], ["sql", "onnx", "pmml"], "mix types"),
        ([2**60, 2**60 + 1], ["onnx", "pmml"], "codes of 'x'"),
        (["a\0", "b\0"], ["sql", "pmml"], "character"),
        (["", "", "a", "b"], ["onnx"], "empty string"),
        (pd.date_range("2024", periods=2, freq="100us"), ["sql", "pmml"], "too coarse"),
    ],
)
def test_what_a_format_cannot_hold_is_refused_with_the_reason(values, exports, reason):
    X, y = pd.DataFrame({"x": list(values) * 20}), np.repeat([0, 1], len(values) // 2).tolist() * 20
    model = PRLClassifier(alpha=0.01, categorical_features=["x"]).fit(X, y)
    if reason == "too coarse":
        X.x += pd.Timedelta("1us")
        model.fit(X, y)
    for export in exports:
        with pytest.raises((TypeError, ValueError), match=reason):
            getattr(model, f"to_{export}")()
