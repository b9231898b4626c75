"""The output of a regression: one score, which is the prediction or its logarithm."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from prl_rs._data.numbers import LABELS, Loss, Numbers
from prl_rs._model import figures
from prl_rs._model.expression import Exponential, Named, Score
from prl_rs._model.output import Effect, Lead, Output, Verdict
from prl_rs._model.terms import Rule
from prl_rs._model.wording import Heading, Table
from prl_rs._types import Array, Floats

_TERM = Heading("term")
_LOSS_NAMES = {
    "squared_error": "mean squared error",
    "huber": "Huber loss",
    "quantile": "smoothed pinball loss",
    "poisson": "Poisson deviance",
    "gamma": "gamma deviance",
    "tweedie": "Tweedie deviance",
}


class Quantity(Output):
    """The terms add up to the prediction."""

    task = Numbers.task
    metric = "R²"
    noun = "term"
    bias_name = "(base value)"
    can_tie = False

    #: The head of the column of effects, and the axis along which they are drawn.
    _EFFECT = "weight"
    _SCALE = "prediction"

    def __init__(self, loss: Loss, has_offset: bool) -> None:
        super().__init__(LABELS, "log" if loss.has_log_link else "identity")
        self.loss = loss
        self._has_offset = has_offset

    @property
    def loss_name(self) -> str:
        return _LOSS_NAMES[self.loss.name]

    @property
    def score_names(self) -> list[str]:
        return ["score"]

    def decision_function(self, scores: Floats) -> Floats:
        return scores[..., 0]

    def predict(self, scores: Floats) -> Array:
        return scores[:, 0].copy()

    def decision(self, scores: Sequence[Score]) -> list[Named]:
        (score,) = scores
        return [Named("prediction", score)]

    def net_of(self, offsets: Floats, y: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """Targets and weights by which to judge the terms, with no credit for the offset."""
        return y - offsets, weights

    def strength(self, weights: Floats) -> float:
        return abs(float(weights[0]))

    def amount_text(self, amount: float) -> str:
        return figures.amount(amount)

    def level_text(self, amount: float, leads: Sequence[Lead]) -> str:
        largest = max((abs(lead.amount) for lead in leads), default=0.0)
        return figures.level(amount, beside=largest)

    def legend(self) -> str:
        start = "the offset, the base value" if self._has_offset else "the base value"
        return f"{self._predicted()} is the sum of {start} and each term times its weight."

    def summary_headings(self) -> list[Heading]:
        # Rows with different offsets are not comparable, so their mean would mislead.
        figure_names = [self._EFFECT, "coverage", *([] if self._has_offset else ["mean y"])]
        return [_TERM, *(Heading(name, numeric=True) for name in figure_names)]

    def summary_rows(self, rules: Sequence[Rule], bias: Floats) -> list[list[str]]:
        leads = [Lead(str(rule), float(rule.weights[0])) for rule in rules]
        means = figures.levels([rule.target_mean or 0.0 for rule in rules])
        rows = [
            [lead.text, self.amount_text(lead.amount), f"{rule._coverage:.1%}", mean]
            for rule, lead, mean in zip(rules, leads, means, strict=True)
        ]
        base = [self.bias_name, self.level_text(float(bias[0]), leads), "100.0%", ""]
        return [row[: len(self.summary_headings())] for row in [base, *rows]]

    def summary_columns(self, rules: Sequence[Rule], base_rates: Sequence[float]) -> dict[str, Any]:
        weights = np.array([rule.weights[0] for rule in rules])
        columns = {"rule": [str(rule) for rule in rules], "weight": weights}
        if self.link == "log":
            columns["factor"] = np.exp(weights)
        columns["coverage"] = np.array([rule._coverage for rule in rules])
        if not self._has_offset:
            columns["target_mean"] = np.array([rule.target_mean for rule in rules], dtype=float)
            columns["base_rate"] = np.full(len(rules), base_rates[0] if base_rates else math.nan)
        return columns

    def base_rate_note(self, base_rates: Sequence[float]) -> str:
        return f"Mean y of all rows: {figures.level(base_rates[0])}."

    def signed_scale(self) -> Verdict:
        return Verdict("", self._EFFECT, np.ones(1))

    def verdict(self, scores: Floats) -> Verdict:
        return Verdict(self.level_text(float(scores[0]), []), self._SCALE, np.ones(1))

    def reasons(self, leads: Sequence[Lead]) -> list[Lead]:
        """A term that lowers a number explains it as much as one that raises it."""
        return list(leads)

    def explanation(
        self, row: int, scores: Floats, effects: Sequence[Effect], bias: Floats
    ) -> Table:
        leads = self.verdict(scores).leads(effects)
        prediction = self.level_text(float(scores[0]), leads)
        rows = [
            [self.bias_name, self.level_text(float(bias[0]), leads)],
            *([lead.text, self.amount_text(lead.amount)] for lead in leads),
            ["prediction", prediction],
        ]
        return Table(f"Row {row}: {prediction}", [_TERM, Heading("effect", numeric=True)], rows)

    def _predicted(self) -> str:
        if self.loss.quantile is None:
            return "The prediction"
        return f"The predicted {self.loss.quantile:g} quantile"


class LogQuantity(Quantity):
    """The terms add up to the logarithm of the prediction, so each is a factor on it."""

    _EFFECT = "factor"
    _SCALE = "logarithm of the prediction"

    def predict(self, scores: Floats) -> Array:
        with np.errstate(over="ignore"):
            predictions = np.exp(scores[:, 0])
        if np.isinf(predictions).any():
            raise ValueError(
                f"the prediction for row {np.argmax(predictions)} overflows: its values in X are "
                "too large, or its offset is not a logarithm"
            )
        return np.asarray(predictions)

    def decision(self, scores: Sequence[Score]) -> list[Named]:
        (score,) = scores
        return [Named("prediction", Exponential(score))]

    def net_of(self, offsets: Floats, y: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """Rates, weighted by exposure."""
        return y / np.exp(offsets), weights * np.exp(offsets - offsets.max())

    def amount_text(self, amount: float) -> str:
        return figures.factor(amount)

    def level_text(self, amount: float, leads: Sequence[Lead]) -> str:
        return figures.exponential(amount)

    def legend(self) -> str:
        start = "exp(offset), the base value" if self._has_offset else "the base value"
        return f"The prediction is the product of {start} and each factor to the power of its term."

    def signed_scale(self) -> Verdict:
        return Verdict("", "logarithm of the factor", np.ones(1))


def of(loss: Loss, has_offset: bool) -> Quantity:
    return (LogQuantity if loss.has_log_link else Quantity)(loss, has_offset)
