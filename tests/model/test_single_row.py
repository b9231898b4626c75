"""The quick way for one row, against the way for tables."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from prl_rs import PRLClassifier
from prl_rs.generators import Linear, Polynomial, Ramps, Rules
from tasks import TASKS

SPACES = {"rules": Rules(), "ramps": Ramps(), "products": [Linear(), Polynomial(2), Rules(1)]}


@pytest.mark.parametrize("task", ["classifier", "regressor"])
@pytest.mark.parametrize("space", SPACES)
def test_one_row_gets_the_bits_that_it_gets_in_a_table(loans, task, space):
    X, score = loans[0].drop(columns="opened"), loans[1]
    X = X.assign(age=X.age.mask(X.age > 75, -9))
    special = {} if space == "products" else {"special_values": {"age": [-9]}}
    model = TASKS[task].fit(X, score + 3 * (X.age < 0), generator=SPACES[space], **special)
    X = X[:80].assign(job=X.job.replace("nurse", "unseen"))
    expected = model._scores(X, None)
    for row, record in enumerate(X.to_dict("records")):
        polars = pl.DataFrame([{key: None if pd.isna(x) else x for key, x in record.items()}])
        for one in (record, X[row : row + 1], polars):
            assert np.array_equal(model._model.scores_of_one(one), expected[row : row + 1])


def test_columns_that_no_rule_reads_are_not_converted():
    X = pd.DataFrame({"used": np.arange(40.0), "idle": 1.0})
    model = PRLClassifier(alpha=0.01).fit(X, X.used > 19)
    assert model.predict({"used": 30, "idle": object()}).tolist() == [True]
    assert model.predict(X.assign(idle="text")).tolist() == (X.used > 19).tolist()
    with pytest.raises(ValueError, match="'used' held numbers"):
        model.predict({"used": "30", "idle": 1.0})
    with pytest.raises(ValueError, match="'used'"):
        model.predict({"used": float("inf"), "idle": 1.0})
