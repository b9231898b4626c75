"""No output of a model gives away a training row."""

import copy
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from prl_rs import GameSelector, PRLClassifier, PRLRegressor, load, report
from prl_rs.generators import Polynomial, Ramps, Rules
from prl_rs.rules import column

SALARY, SAVINGS = 987_654.0, 7_654_321.0


def staff():
    """The first person differs from all others in each column, and in the target."""
    rng, n = np.random.default_rng(0), 300
    X = pd.DataFrame(
        {
            "title": rng.choice(["clerk", "nurse", "driver"], n),
            "savings": rng.lognormal(9, 0.5, n).round(),
            "floor": rng.integers(0, 4, n),
            "bonus": rng.normal(size=n).round(2),
        }
    )
    y = 30_000 + 9000 * (X.title == "nurse") + X.savings + 2000 * X.floor + rng.normal(0, 900, n)
    X.loc[0], y[0] = ["CEO", SAVINGS, 9, np.nan], SALARY
    return X, y


def outputs(model, X, y, folder, monkeypatch, **options):
    """As text, with the words in the report's pictures."""
    words, save = [], Figure.savefig

    def noted(figure, *args, **kwargs):
        save(figure, *args, **kwargs)
        words.extend(text.get_text() for ax in figure.axes for text in ax.get_xticklabels())

    monkeypatch.setattr(Figure, "savefig", noted)
    model.save(folder / "model.json")
    report(model, X, y, folder / "page.html", **options)
    return {
        "summary": model.summary() + model.summary().to_frame().to_csv(),
        "file": (folder / "model.json").read_text(),
        "pickle": pickle.dumps(model, protocol=0).decode("latin1"),
        "sql": model.to_sql(),
        "onnx": str(model.to_onnx()),
        "pmml": model.to_pmml(),
        "report": re.sub(r"base64,[^\"]*", "", (folder / "page.html").read_text()),
        "pictures": " ".join(words),
    }


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"max_rules": None},
        {"alpha": 1e-4},
        {"generator": Rules(), "alpha": 1e-4},
        {"generator": Polynomial(2)},
        {"loss": "gamma"},
        {"loss": "quantile", "quantile": 0.99},
    ],
    ids=str,
)
def test_no_output_has_the_planted_person(params, tmp_path, monkeypatch):
    X, y = staff()
    model = PRLRegressor(**params, random_state=0).fit(X, y)
    assert (model.transform(X) != 0).sum(axis=0).min(initial=5) >= 5
    for name, text in outputs(model, X, y, tmp_path, monkeypatch, subgroups=list(X)).items():
        assert "CEO" not in text, name
        numbers = re.findall(r"\d[\d,]*\.?\d*(?:e[-+]?\d+)?", text)
        numbers = np.array([float(number.replace(",", "")) for number in numbers])
        assert not np.isclose(numbers[:, None], [SALARY, SAVINGS], rtol=1e-4).any(), name


@pytest.mark.parametrize("generator", [Rules(), Ramps()], ids=str)
@pytest.mark.parametrize("alpha", ["auto", 1e-5])
def test_no_line_of_a_classifier_rests_on_under_five_cases(generator, alpha):
    X, salary = staff()
    y = (salary > salary.median()) ^ (np.arange(len(X)) % 37 == 0)
    values = PRLClassifier(generator, alpha=alpha, max_rules=None).fit(X, y).transform(X)
    assert min((values > 0).sum(axis=0).min(), (values < 1).sum(axis=0).min()) >= 5


@pytest.mark.filterwarnings("ignore:rules can make little or no use")
@pytest.mark.parametrize(("n_rows", "are_named"), [(12, False), (20, True)])
def test_among_many_names_only_the_frequent_are_named(n_rows, are_named, tmp_path, monkeypatch):
    rng, person = np.random.default_rng(0), np.arange(150).repeat(n_rows)
    X = pd.DataFrame({"name": [f"Doe{k}" for k in person], "x": rng.normal(size=len(person))})
    y = 3 * rng.normal(size=150)[person] + X.x + rng.normal(size=len(X))
    model = PRLRegressor().fit(X, y)
    texts = outputs(model, X, y, tmp_path, monkeypatch, subgroups=["name"]).values()
    assert ["Doe" in text for text in texts] == [are_named] * len(texts)


def test_a_small_subgroup_cannot_be_worked_out_from_the_others(tmp_path):
    X, y = staff()
    report(PRLRegressor().fit(X, y), X, y, tmp_path / "page.html", subgroups=["title"])
    page = (tmp_path / "page.html").read_text()
    (n_pooled,) = re.findall(r"\(others\)</td>\s*<td[^>]*>(\d+)<", page)
    assert int(n_pooled) >= 5


def test_a_summary_of_other_rows_has_no_figure_of_one():
    X, y = staff()
    model = PRLRegressor(required_rules=[column("floor") > 2], max_rules=1).fit(X, y)
    rows = (X.floor < 3) | (X.title == "CEO")
    assert "987" not in model.summary(X=X[rows], y=y[rows])


def test_a_model_keeps_only_the_levels_that_it_needs(tmp_path, monkeypatch):
    levels = [f"L{rank:03}" for rank in range(600)]
    X = pd.DataFrame({"grade": pd.Categorical(levels * 3, levels, ordered=True)})
    y = X.grade >= "L550"
    model = PRLClassifier().fit(X, y)
    for name, text in outputs(model, X, y, tmp_path, monkeypatch).items():
        assert not re.search(r"L[1-4]\d\d", text), name
    loaded = load(tmp_path / "model.json")
    assert list(map(str, loaded.rules_)) == ["grade >= L550"]
    edited = loaded.edit(X, y, add=[column("grade") <= "L100"])
    assert sorted(edited.transform(X).sum(axis=0)) == [150, 303]


@pytest.mark.parametrize("estimator", [PRLClassifier(), PRLRegressor(), GameSelector(2)], ids=str)
def test_a_pickle_has_nothing_for_each_row(estimator):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20_000, 3))
    fitted = estimator.fit(X, (X[:, 0] > 0) ^ (rng.random(len(X)) < 0.1))
    assert len(pickle.dumps(fitted)) < len(X) / 2
    assert not hasattr(pickle.loads(pickle.dumps(fitted)), "row_hardness_")
    assert np.array_equal(copy.deepcopy(fitted).row_hardness_, fitted.row_hardness_)
