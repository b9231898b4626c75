"""One fit on a Dask frame. A sample finds the rules, and all rows set their weights.

The rows stay on their workers. Dask schedules each pass, and repeats the work of a lost worker.
"""

from collections.abc import Callable
from dataclasses import replace
from numbers import Number
from typing import Any

from prl_rs._data.partitions import Rows
from prl_rs._fit import training
from prl_rs._fit.cluster import sampling
from prl_rs._fit.cluster.shards import Visitor
from prl_rs._model.fitted import Fitted

#: From `y` and `sample_weight`.
Reading = Callable[[Any, Any], training.TargetReader]


def train(params: dict[str, Any], rows: Rows, reading: Reading, has_classes: bool) -> Fitted:
    rows.check()
    _check(params)
    census = sampling.census(rows, has_classes)
    sample = sampling.draw(rows, census)
    if not census.fits_in_sample:
        params = params | {"weight_kind": "relative"}
    read_targets = reading(sample.y, sample.sample_weight)
    problem = training.prepare(params, sample.X, read_targets, sample.groups, sample.offset, None)
    if not census.fits_in_sample:
        visitor = Visitor(rows, problem.training)
        settings = problem.settings.copy()
        settings["shards"] = {"n_rows": census.n_rows, "visit": visitor.visit}
        problem = replace(problem, settings=settings)
    fitted, _ = training.search(params, problem)
    assert fitted.profile is not None  # every new fit has one
    is_estimate = not census.fits_in_sample
    profile = replace(fitted.profile, n_rows=census.n_rows, is_estimate=is_estimate)
    return replace(fitted, profile=profile)


def _check(params: dict[str, Any]) -> None:
    if params.get("margin", "smooth") != "smooth":
        raise ValueError(
            f'a Dask frame needs margin="smooth", not {params["margin"]!r}; compute() it first'
        )
    cv = params["cv"]
    if not (cv is None or isinstance(cv, Number) or hasattr(cv, "split")):
        raise ValueError("with a Dask frame, cv must be a number of folds or a splitter")
