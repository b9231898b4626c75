"""From a model file to the estimator that wrote it."""

import os
from typing import TypeAlias, get_args

from prl_rs._estimators.classifier import PRLClassifier
from prl_rs._estimators.ordinal import PRLOrdinalClassifier
from prl_rs._estimators.ranker import PRLRanker
from prl_rs._estimators.regressor import PRLRegressor
from prl_rs._estimators.survival import PRLSurvival
from prl_rs._io import file
from prl_rs._io.parameters import untagged_parameters

AnyEstimator: TypeAlias = (
    PRLClassifier | PRLOrdinalClassifier | PRLRanker | PRLRegressor | PRLSurvival
)
_ESTIMATORS: dict[str, type[AnyEstimator]] = {
    estimator._NAME: estimator for estimator in get_args(AnyEstimator)
}


def load(path: str | os.PathLike[str]) -> AnyEstimator:
    """Read a model that `save` wrote. The file holds no code, and none is run.

    Parameters
    ----------
    path : str or path-like
        A file of this release or of any earlier one.

    Returns
    -------
    estimator
        Of the class that was saved. It gives the same scores, to the bit.
    """
    with file.read(path) as content:
        estimator = _ESTIMATORS[content.estimator](**untagged_parameters(content.params))
        estimator._fitted = content.fitted()
        return estimator
