"""One hidden score as the target of each estimator, so that one test serves all three."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from prl_rs import PRLClassifier, PRLRanker, PRLRegressor


@dataclass(frozen=True)
class Task:
    kind: type
    target: Callable

    def fit(self, X, score, weights=None, *, groups=None, offset=None, **params):
        model = self.kind(random_state=0, **params)
        return model.fit(X, self.target(np.asarray(score)), weights, groups=groups, offset=offset)


def score_of(model, X, **keywords):
    """The model's estimate of the hidden score."""
    scores = model.explain(X, **keywords).scores
    return scores[:, 0] if scores.shape[1] == 1 else scores[:, 1] - scores[:, 0]


TASKS = {
    "classifier": Task(PRLClassifier, lambda score: score > 0),
    "ranker": Task(PRLRanker, lambda score: np.column_stack([1 + (score > 0), 2 - (score > 0)])),
    "regressor": Task(PRLRegressor, lambda score: score),
}
