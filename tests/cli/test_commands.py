import io

import numpy as np
import pandas as pd
import pytest
from command_line import cli, fit, table  # noqa: F401
from prl_rs import load


def test_fit_show_and_predict(cli, table):
    table.to_csv("d.csv", index=False)
    report = fit(cli, "d.csv")
    assert "Held-out accuracy" in report
    assert cli("show", "m.json") in report
    assert cli("show", "m.json", "--sql", "duckdb").startswith("SELECT")
    table.iloc[:, ::-1].to_csv("new.csv", index=False)
    out = pd.read_csv(
        io.StringIO(
            cli("predict", "m.json", "new.csv", "--probabilities", "--reasons", "--keep", "job")
        )
    )
    model, X = load("m.json"), table.drop(columns="y")
    assert out.prediction.tolist() == [y.replace("=", "'=") for y in model.predict(X)]
    assert out.probability_good.to_numpy() == pytest.approx(model.predict_proba(X)[:, 1])
    assert "'=cmd" in set(out.job)
    written = out.filter(like="reason_").stack().dropna()
    assert written.tolist() == model.reasons(X).text.tolist()


def test_export_writes_each_format(cli, table, tmp_path):
    table.to_csv("d.csv", index=False)
    fit(cli, "d.csv", "--offset", "age")
    model = load("m.json")
    for name in ("m.sql", "m.onnx", "m.PMML"):
        assert cli("export", "m.json", "--output", name) == ""
    query = cli("show", "m.json", "--sql", "sqlite")
    assert (tmp_path / "m.sql").read_text("utf-8") == f"-- Written by prl_rs\n{query}"
    assert (tmp_path / "m.onnx").read_bytes() == model.to_onnx().SerializeToString()
    assert (tmp_path / "m.PMML").read_text("utf-8") == model.to_pmml(offset="age")
    assert cli("export", "m.json", "--format", "pmml", "--no-offset") == model.to_pmml(offset=0)
    flags = ["--dialect", "tsql", "--schema", "s", "--table", "t", "--keep", "id"]
    flags += ["--columns", "scores", "--columns", "probabilities", "--exposure", "years"]
    query = model.to_sql(
        ("s", "t"), "tsql", ("scores", "probabilities"), keep="id", exposure="years"
    )
    assert cli("export", "m.json", *flags) == query + "\n"
    assert "pass --format" in cli("export", "m.json", fails=True)
    assert "only to" in cli("export", "m.json", "--output", "m.onnx", "--keep", "id", fails=True)


def test_codes_read_the_same_in_fit_and_predict(cli, tmp_path):
    (tmp_path / "d.csv").write_text("code,y\n" + "007,a\n7,b\n1,a\n1.0,b\n" * 10)
    assert "--categorical 'code'" in fit(cli, "d.csv", fails=True)
    fit(cli, "d.csv", "--categorical", "code")
    (tmp_path / "new.csv").write_text("code\n7\n007\n1\n")
    assert cli("predict", "m.json", "new.csv").split() == ["prediction", "b", "a", "a"]


def test_svmlight_and_the_papers_settings(cli, data_folder):
    data = data_folder / "svmlight/oh_tic-tac-toe.svmlight"
    flags = [
        "--paper",
        "--generator",
        "polynomial",
        "--degree",
        3,
        "--max-epochs",
        3,
        "--holdout",
        0,
    ]
    cli("fit", data, "--output", "m.json", *flags)
    assert load("m.json").search == "random"
    assert len(cli("predict", "m.json", data).split()) == 959


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("a,y\n", "no rows"),
        ("a,b\n1,2\n", "no column 'y'"),
        ("a,a,y\n1,2,3\n", "more than one column"),
        ("a,y\n1,p\n2\n", "line 3"),
        ("a,y\n1,p\nSource: a survey\n", "1 field, but the header has 2; remove it if"),
        ("a,y\n1,p\n2,NA\n", "if 'NA' is a real value, pass --missing"),
        ("a,y\n1,p\n2,q,3\n", "line 3"),
        ('a,y\n"1,p\n2,q\n', "quotes"),
        ("a,y\n1,p\n2,\n", "missing in line 3; fill it in, or remove that line\n"),
        ("a,y\n1,p\n2,p\n", "one class"),
    ],
)
def test_a_failure_is_one_line(cli, tmp_path, content, cause):
    (tmp_path / "d.csv").write_text(content)
    assert cause in fit(cli, "d.csv", fails=True)
    assert not (tmp_path / "m.json").exists()


def test_files_that_are_absent_or_would_be_overwritten(cli):
    assert "absent.csv" in fit(cli, "absent.csv", fails=True)
    assert "overwrite" in fit(cli, "m.json", fails=True)


def test_predict_remembers_what_stands_for_missing(cli, tmp_path):
    (tmp_path / "d.csv").write_text("land,y\n" + "NA,a\n?,b\nEU,b\n" * 15)
    fit(cli, "d.csv", "--missing", "?")
    lines = cli("predict", "m.json", "d.csv", "--keep", "land").split()
    assert lines[1:4] == ["NA,a", "?,b", "EU,b"]


def test_select_prints_features_and_flagged_rows(cli):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(80, 4)), columns=["a", "b b", "c", "d"])
    table["y"] = 3 * table["b b"] + 0.1 * rng.normal(size=80) + 50 * (table.index == 6)
    table.to_csv("data.csv", index=False)
    shown = cli("select", "data.csv", "--target", "y", "-k", 1)
    assert "b b" in shown
    assert "Flagged as outliers (1): 7\n" in shown
    table.assign(y=table.y + 0.5 * (table.index == 70)).to_csv("data.csv", index=False)
    assert "rows kept: 71, " in cli("select", "data.csv", "--target", "y", "-k", 1)
    table.assign(y=table.a > 0).to_csv("data.csv", index=False)
    assert "2 classes" in cli("select", "data.csv", "--target", "y", "-k", 1)


def test_select_reaches_the_selectors_settings(cli):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(200, 3)), columns=["a", "b", "c"])
    table = table.assign(job=rng.choice(["clerk", "nurse"], 200), zone=rng.integers(3, size=200))
    y = table.a + 3 * (table.job == "nurse") + 4 * (table.zone == 1) + 0.1 * rng.normal(size=200)
    table.assign(b=["?", *table.b[1:]], y=y).to_csv("data.csv", index=False)

    def select(*flags, fails=False):
        return cli("select", "data.csv", "--target", "y", *flags, fails=fails)

    def names(*flags):
        return [line.split()[0] for line in select(*flags).split("\n\n")[0].splitlines()[3:]]

    assert names("-k", "auto") == ["a", "job"]
    assert names("-k", "auto", "--categorical", "zone") == ["a", "job", "zone"]
    assert names("-k", 2, "--require", "c", "--together", "b,job") == ["b", "c", "job"]
    shown = select("-k", 3, "--categorical", "zone", "--resamples", 3, "--shrinkage", "lasso")
    assert "100%   categories" in shown
    assert "Held-out R2: 0.99" in shown
    assert "shrinkage lasso" in shown
    assert "Adversary 0.5," in select("-k", 1, "--adversary", 0.5, "--hard-share", 0.3)
    assert "no better than a constant" in select("--drop", "a", "--drop", "job")
    assert "--require names 'y'" in select("--require", "y", fails=True)
