"""Wrote the files beside it. They stand for what users have saved, so do not write them again."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from prl_rs import PRLRegressor
from prl_rs.rules import column

FOLDER = Path(__file__).parent
LEVELS = [f"L{rank:02}" for rank in range(40)]

rng, n = np.random.default_rng(0), 800
X = pd.DataFrame(
    {
        "grade": pd.Categorical(rng.choice(LEVELS, n), LEVELS, ordered=True),
        "city": rng.choice(["Bern", "Basel", None], n),
        "plan": rng.choice(["a", "A", "b"], n),
    }
)
y = 2 * (X.grade > "L30") + (X.city == "Basel") + (X.plan == "A") + rng.normal(0, 0.1, n)
model = PRLRegressor(required_rules=[column("city") != "Bern"], max_rules=3)
model.fit(X, y, groups=np.arange(n) // 4).save(FOLDER / "model.json")
(FOLDER / "scores.json").write_text(json.dumps(model.predict(X[:25]).tolist()) + "\n")
X[:25].to_csv(FOLDER / "rows.csv", index=False)
