"""What is particular to a workbook. tests/export/test_conformance.py checks its scores."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from command_line import cli, fit, table  # noqa: F401
from prl_rs import PRLClassifier, PRLRegressor
from spreadsheets import recalculated

HOSTILE = ['=HYPERLINK("x")', "+1+1", "@SUM(A1)", "http://example.org", "{=1}", "007"]


def test_texts_stay_texts_and_the_tables_are_the_models(tmp_path):
    X = pd.DataFrame({"=1+1": HOSTILE * 40})
    model = PRLClassifier().fit(X, X["=1+1"].isin(HOSTILE[::2]).map({True: "=A1", False: "-B2"}))
    model.to_excel(tmp_path / "m.xlsx", X)
    book = openpyxl.load_workbook(tmp_path / "m.xlsx")
    assert book.sheetnames[:3] == ["Effects", "Points", "Risks"]
    for sheet in book:
        for cell in (cell for row in sheet.iter_rows() for cell in row):
            may_be_formula = sheet.title == "Score" and cell.row > 1 and cell.column > 1
            assert (cell.data_type == "f", cell.hyperlink) == (may_be_formula, None)
    sheets = pd.read_excel(tmp_path / "m.xlsx", None, engine="calamine", dtype={"=1+1": str})
    assert sheets["Score"]["=1+1"].tolist() == X["=1+1"].tolist()
    assert sheets["Score"].prediction.tolist() == model.predict(X).tolist()
    np.testing.assert_allclose(sheets["Effects"]["odds ratio"], model.effects().factor)


def test_a_row_that_is_typed_in_is_scored_and_a_wrong_cell_is_not(tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.integers(18, 80, 600), "years": rng.uniform(1, 2, 600)})
    model = PRLRegressor(loss="poisson", exposure_column="years").fit(
        X, rng.poisson(X.years * 100 / X.age)
    )
    typed = [(25, 1.5), (None, 1), ("young", 1), (25, None), (25, 0)]
    paths = [tmp_path / f"{at}.xlsx" for at in range(len(typed))]
    for path, (age, years) in zip(paths, typed, strict=True):
        model.to_excel(path)
        book = openpyxl.load_workbook(path)
        book["Score"]["A2"], book["Score"]["B2"] = age, years
        book.save(path)
    found = [sheet.prediction[0] for sheet in recalculated(paths)]
    expected = model.predict(pd.DataFrame(typed[:2], columns=X.columns))
    np.testing.assert_allclose(found, [*expected, np.nan, np.nan, np.nan], rtol=1e-12)


def test_the_command_replaces_only_a_workbook_that_nobody_has_worked_in(cli, table):  # noqa: F811
    table.to_csv("d.csv", index=False)
    fit(cli, "d.csv")
    for _ in range(2):
        cli("export", "m.json", "--output", "m.xlsx")
    book = openpyxl.load_workbook("m.xlsx")
    assert "Score" in book
    book.properties.lastModifiedBy = "an actuary"
    book.save("m.xlsx")
    assert "exists and is not" in cli("export", "m.json", "--output", "m.xlsx", fails=True)


def test_what_a_sheet_cannot_hold_is_refused(tmp_path):
    X = pd.DataFrame({"id": [10**16, 10**16 + 1] * 20})
    model = PRLClassifier(categorical_features=["id"]).fit(X, X.id % 2)
    with pytest.raises(ValueError, match="codes of 'id'"):
        model.to_excel(tmp_path / "m.xlsx")
    assert not list(tmp_path.iterdir())
