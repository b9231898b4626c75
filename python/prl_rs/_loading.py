"""From a model file to the estimator that wrote it."""

import os

from prl_rs import _files, _state
from prl_rs._classifier import PRLClassifier
from prl_rs._ranker import PRLRanker


def load(path: str | os.PathLike[str]) -> PRLClassifier | PRLRanker:
    """Read a model that `save` wrote. The file holds no code, and none is run."""
    with _files.read(path) as (name, fit, params):
        estimators: dict[str, type[PRLClassifier | PRLRanker]] = {
            estimator._NAME: estimator for estimator in (PRLClassifier, PRLRanker)
        }
        model = estimators[name](**params)
        model._adopt(_state.to_fit(fit, model._RANKS))
        return model
