"""The shapes in which a loader returns its data."""

from typing import Any

from sklearn.utils import Bunch

from prl_rs import _checks
from prl_rs._types import Array


def package(
    X: Any, y: Array, names: list[str], return_X_y: bool, as_frame: bool, **more: Any
) -> Any:
    target, frame = y, None
    if as_frame:
        pandas = _checks.extra("pandas", "datasets")
        X, target = pandas.DataFrame(X, columns=names), pandas.Series(y, name="target")
        frame = pandas.concat([X, target], axis=1)
    if return_X_y:
        return X, target
    return Bunch(data=X, target=target, frame=frame, feature_names=names, **more)
