"""Wrote the files beside it, at the commit of format version 2. Do not write them again."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
from prl_rs import GameSelector, PRLClassifier, PRLRanker, PRLRegressor
from prl_rs._cli import main
from prl_rs.generators import Ramps
from prl_rs.rules import column

FOLDER = Path(__file__).parent

rng, n = np.random.default_rng(0), 300
X = pd.DataFrame(
    {
        "months": np.where(rng.random(n) < 0.2, -7, rng.integers(0, 60, n)),
        "plan": rng.choice(["a", "A", "b"], n),
    }
)
score = X.months / 20 + 3 * (X.months == -7) + 3 * (X.plan == "A") + rng.normal(0, 0.5, n)
y, ranks = score > 3, np.column_stack([score, 6 - score, np.full(n, 3.5)]).argsort().argsort() + 1
common = {"special_values": [-7], "max_rules": 4, "random_state": 0}
models = {
    "edited": PRLClassifier(Ramps(), **common).fit(X, y).edit(X, y, add=[column("months") > 50]),
    "points": PRLClassifier(max_points=5, **common).fit(X, y),
    "offset": PRLRegressor(loss="poisson", **common).fit(X, score.abs().round(), offset=0.5),
    "ranker": PRLRanker(**common).fit(X, ranks),
}
scores = {}
for name, model in models.items():
    model.save(FOLDER / f"{name}.json")
    (FOLDER / f"{name}.pickle").write_bytes(pickle.dumps(model))
    scores[name] = model.explain(X[:25], offset=0 if name == "offset" else None).scores.tolist()
(FOLDER / "scorecard.pickle").write_bytes(pickle.dumps(models["points"].scorecard()))
scores["scorecard"] = models["points"].scorecard().points(X[:25]).tolist()
(FOLDER / "selector.pickle").write_bytes(pickle.dumps(GameSelector(1).fit(X, score)))
(FOLDER / "scores.json").write_text(json.dumps(scores) + "\n")
X.assign(y=y).to_csv(FOLDER / "rows.csv", index=False)
main(["fit", str(FOLDER / "rows.csv"), "--target", "y", "--output", str(FOLDER / "command.json")])
