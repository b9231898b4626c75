"""What the estimators share whose score counts only against a baseline of their own."""

from dataclasses import KW_ONLY
from typing import Any

from prl_rs import _checks
from prl_rs._estimators.base import Estimator
from prl_rs._parameters import with_parameters
from prl_rs._review import scorecard
from prl_rs._review.scorecard import Scorecard
from prl_rs._types import Data
from prl_rs.generators import Ramps, Rules


@with_parameters
class RelativeEstimator(Estimator):
    """One whose cut points or baseline hazard take the place of an intercept."""

    _DEFAULT_GENERATOR = Ramps

    _: KW_ONLY
    monotonic_cst: Any = None
    max_points: int | None = None
    offset_column: str | int | None = None

    def scorecard(
        self, points_to_double: float | None = None, *, horizon: float | None = None
    ) -> Scorecard:
        """The model as whole points from 0 up, with a table from the total to the risk.

        Parameters
        ----------
        points_to_double : float, optional
            The points that double the odds of a higher level, or the hazard. None is 20, or for a
            model with `max_points` its own points.
        horizon : float, optional
            For a survival model, the time by which the risk is told. None is a round time in the
            middle of the follow-up.

        Returns
        -------
        Scorecard
            Print it, or call its `points`, `risk` or `to_sql`.
        """
        asked = {"points_to_double": points_to_double}
        return scorecard.of(self._checked(), None, toward=None, horizon=horizon, **asked)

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
