"""One fit, from the user's data to a model and the record of how it was found."""

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from prl_rs import _core, _dates, _jobs, _settings, generators
from prl_rs._model import Model
from prl_rs._rankings import Rankings
from prl_rs._schema import Schema, as_table
from prl_rs._source import Source
from prl_rs._targets import Targets
from prl_rs._types import Array, Floats

#: Checks the user's targets against the number of rows.
TargetReader = Callable[[int], Targets | Rankings]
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


def train(params: dict[str, Any], X: Any, read_targets: TargetReader) -> tuple[Fitted, Floats]:
    """The fit, and the row player's probability for each row of X."""
    started = time.monotonic()
    source = Source(X)
    targets = read_targets(source.n_rows)
    schema, matrix = Schema.learn(source, params["categorical_features"], targets.weights > 0)
    settings = _settings.for_core(params, schema, len(targets.classes))
    seed, threads = _jobs.seed(params["random_state"]), _jobs.threads(params["n_jobs"])
    limit = _jobs.time_limit(params["max_time"])
    verbose = _jobs.is_verbose(params["verbose"])

    training = generators._Training(matrix, schema, targets, settings["directions"], seed, threads)
    settings |= {"seed": seed, "spaces": generators._for_core(params["generator"], training)}
    seconds = None if limit is None else max(0.0, limit - (time.monotonic() - started))
    # A guided search ends by itself, long before `max_epochs`.
    epochs = None if settings["guided"] else settings["max_epochs"]
    with _jobs.job(threads, seconds, epochs, verbose) as job:
        result = _core.fit(
            as_table(matrix),
            [len(column.categories) for column in schema.columns],
            (targets.for_core(), targets.weights, len(targets.classes)),
            settings,
            job,
        )

    for (conditions, *_), *_ in result["rules"]:
        for at, condition in enumerate(conditions):
            if schema.columns[condition[0]].kind in ("date", "instant"):
                days = matrix[targets.weights > 0, condition[0]]
                conditions[at] = _dates.rounded(condition, days)
    model = Model.from_core(result, schema, targets.classes, targets.ranking)
    history = np.array(result["history"], dtype=HISTORY)
    record = {key: result[key] for key in ("value", "bounds", "stop_reason", "alpha")}
    fitted = Fitted(model, settings["margin"], history=history, **record)
    if fitted.margin == "smooth":
        residuals = targets.residuals(model.with_schema(schema).scores(matrix, threads))
        return fitted, residuals / residuals.sum()
    _warn_at_value_zero(fitted, [span for *_, span in result["rules"]])
    return fitted, result["hardness"]


def _warn_at_value_zero(fitted: Fitted, spans: list[float]) -> None:
    payoff_size = float(np.median(spans)) ** 2 if spans else 1.0
    if fitted.bounds[0] > 1e-11 * payoff_size or fitted.stop_reason == "max_time":
        return
    remedy = 'margin="soft"' if fitted.margin == "hard" else "a larger nu"
    fault = (
        "the preferences were not all met"
        if fitted.model.ranking
        else "the classes were not separated"
    )
    warnings.warn(
        f"{fault}: the {fitted.margin} margin ended at "
        f"{fitted.bounds[0]:.3g}, and at value 0 any model is as good as another. "
        f'Use margin="smooth", {remedy}, or a richer generator',
        ConvergenceWarning,
        stacklevel=5,
    )
