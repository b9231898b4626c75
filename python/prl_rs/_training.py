"""One fit, from the user's data to a model and the record of how it was found."""

import time
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning

from prl_rs import _checks, _core, _dates, _jobs, _settings, generators
from prl_rs._model import Model
from prl_rs._schema import Schema, Source, as_table
from prl_rs._targets import Targets
from prl_rs._types import Array, Floats

HISTORY = np.dtype(
    [
        ("epoch", np.int64),
        ("value", np.float64),
        ("lower", np.float64),
        ("upper", np.float64),
        ("columns", np.int64),
        ("columns_used", np.int64),
        ("seconds", np.float64),
    ]
)


@dataclass(frozen=True, eq=False)
class Fitted:
    """All that a fit leaves behind, but for what it says of single training rows."""

    model: Model
    margin: str
    value: float
    bounds: tuple[float, float]
    stop_reason: str
    alpha: float | None
    history: Array


def train(params: dict[str, Any], X: Any, y: Any, sample_weight: Any) -> tuple[Fitted, Floats]:
    """The fit, and the row player's probability for each row of X."""
    started = time.monotonic()
    source = Source(X)
    targets = Targets.read(y, sample_weight, params["class_weight"], source.n_rows)
    schema, matrix = Schema.learn(source, params["categorical_features"], targets.weights > 0)
    settings = _settings.for_core(params, schema, len(targets.classes))
    seed, threads = _jobs.seed(params["random_state"]), _jobs.threads(params["n_jobs"])
    limit = _jobs.time_limit(params["max_time"])
    verbose = params["verbose"] is True or _checks.integer("verbose", params["verbose"] or 0, 0) > 0

    coded = any(column.kind != "number" for column in schema.columns)
    training = generators._Training(
        matrix, targets.codes, targets.weights, coded, source.names, seed, threads
    )
    settings |= {"seed": seed, "spaces": generators._for_core(params["generator"], training)}
    seconds = None if limit is None else max(0.0, limit - (time.monotonic() - started))
    # A guided search ends by itself, long before `max_epochs`.
    epochs = None if settings["guided"] else settings["max_epochs"]
    with _jobs.job(threads, seconds, epochs, verbose) as job:
        result = _core.fit(
            as_table(matrix),
            [len(column.categories) for column in schema.columns],
            (targets.codes, targets.weights, len(targets.classes)),
            settings,
            job,
        )

    for (conditions, _), *_ in result["rules"]:
        for at, condition in enumerate(conditions):
            if schema.columns[condition[0]].kind in ("date", "instant"):
                days = matrix[targets.weights > 0, condition[0]]
                conditions[at] = _dates.rounded(condition, days)
    model = Model.from_core(result, schema, targets.classes)
    history = np.array(result["history"], dtype=HISTORY)
    record = {key: result[key] for key in ("value", "bounds", "stop_reason", "alpha")}
    fitted = Fitted(model, settings["margin"], history=history, **record)
    if fitted.margin == "smooth":
        return fitted, _residuals(model.with_schema(schema).scores(matrix, threads), targets)
    _warn_at_value_zero(fitted, [span for *_, span in result["rules"]])
    return fitted, result["hardness"]


def _residuals(scores: Floats, targets: Targets) -> Floats:
    """The smooth row strategy: each row's weight, times the probability of the other classes."""
    own = np.take_along_axis(softmax(scores, axis=1), targets.codes[:, None], axis=1)[:, 0]
    residuals = targets.weights * np.maximum(1 - own, 1e-16)
    return np.asarray(residuals / residuals.sum())


def _warn_at_value_zero(fitted: Fitted, spans: list[float]) -> None:
    payoff_size = float(np.median(spans)) ** 2 if spans else 1.0
    if fitted.bounds[0] > 1e-11 * payoff_size or fitted.stop_reason == "max_time":
        return
    remedy = 'margin="soft"' if fitted.margin == "hard" else "a larger nu"
    warnings.warn(
        f"the classes were not separated: the {fitted.margin} margin ended at "
        f"{fitted.bounds[0]:.3g}, and at value 0 any model is as good as another. "
        f'Use margin="smooth", {remedy}, or a richer generator',
        ConvergenceWarning,
        stacklevel=4,
    )
