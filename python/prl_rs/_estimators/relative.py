"""What the estimators share whose score counts only against a baseline of their own."""

from dataclasses import KW_ONLY
from typing import Any

from prl_rs import _checks
from prl_rs._estimators.base import Estimator
from prl_rs._parameters import with_parameters
from prl_rs._types import Data
from prl_rs.generators import Ramps, Rules


@with_parameters
class RelativeEstimator(Estimator):
    """One whose cut points or baseline hazard take the place of an intercept."""

    _DEFAULT_GENERATOR = Ramps

    _: KW_ONLY
    monotonic_cst: Any = None
    max_points: int | None = None

    def _settings(self) -> Data:
        if not _checks.flag("bias", self.bias):
            raise ValueError(
                f"{self._NAME} does not take bias=False: its baseline makes up for any constant, "
                "and its intercept is always 0"
            )
        params = super()._settings()
        # Points are whole only where each term is 0 or 1.
        needs_rules = self.generator is None and self.max_points is not None
        return params | {"generator": Rules()} if needs_rules else params
