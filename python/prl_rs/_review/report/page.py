"""Gathers the sections of the report, and writes its page."""

import os
from importlib.metadata import version
from importlib.resources import files
from numbers import Integral, Real
from typing import Any

from prl_rs import _checks
from prl_rs._data.partitions import collecting
from prl_rs._io import atomic
from prl_rs._model.evaluation import Evaluation, Scored
from prl_rs._model.task import NO_HORIZON, Task
from prl_rs._review import comparison, reviewed
from prl_rs._review.report import description, drift, outcomes, performance
from prl_rs._review.report import subgroups as groupings
from prl_rs._review.report.blocks import Section
from prl_rs._review.reviewed import Reviewed
from prl_rs._review.rows import Rows
from prl_rs._review.stability import resampling
from prl_rs._review.stability.result import Stability


@collecting
def report(
    model: Reviewed,
    X: Any,
    y: Any,
    path: str | os.PathLike[str],
    *,
    sample_weight: Any = None,
    offset: Any = None,
    toward: Any = None,
    cutoff: Any = None,
    horizon: float | None = None,
    subgroups: Any = None,
    reference: Any = None,
    stability: Any = None,
    challenger: Reviewed | None = None,
    title: str = "Model report",
) -> None:
    """Write one HTML page that needs no other file: the data, the settings, the model, its effects,
    and on X and y its discrimination, calibration, cut-offs and drift. It needs the `report` extra.

    Parameters
    ----------
    model : estimator
        Any fitted model of rules.
    X, y : table and array-like
        The rows to judge it on, which it should not have seen.
    path : str or path-like
        The page to write.
    sample_weight, offset : array-like, optional
        Of those rows.
    toward : label or {"higher", "lower"}, optional
        The class that is flagged, by default the second of two; or a regressor's direction.
    cutoff : float, optional
        The probability, or the prediction, from which a row is flagged. For ordered levels it is a
        level, and for survival the risk by `horizon`.
    horizon : float, optional
        For a survival model, the time by which risks are told and checked.
    subgroups : column, rule, list, frame or dict, optional
        A column of X or a rule from `prl_rs.rules`, or a list of them; or a frame or a dict by name
        of such, or of one label a row. Many different numbers are cut into quarters.
    reference : table, optional
        Rows to measure drift against, in place of the training rows.
    stability : Stability, bool or int, optional
        The result of `prl_rs.stability`; or True or a number of resamples, to run that on X and y,
        which must then be the training rows.
    challenger : estimator, optional
        Another model, to show beside this one as `prl_rs.compare` does.
    title : str, default="Model report"
        The page's heading.
    """
    reviewed.check(model, "report")
    jinja = _checks.extra("jinja2", "report")
    fitted = model._checked()
    atomic.check(path)
    if horizon is not None and isinstance(cutoff, Real):
        cutoff = cutoff, horizon
    own, schema = fitted.model, fitted.model.schema
    both = (
        None
        if challenger is None
        else comparison.rows_of(model, challenger, X, y, sample_weight, offset)
    )
    X = X if challenger is None else schema.own_part(X)
    encoded = schema.read(X, own.used_columns)
    rows = Rows.of(model, X, y, sample_weight, offset)
    if rows.target is None:
        raise ValueError("report requires y to be passed, but the target y is None")
    scored = Scored(rows.whole_scores, rows.offsets, toward, horizon)
    evaluation = rows.target.evaluate(scored)
    if horizon is not None and evaluation.curves is None:
        raise ValueError(NO_HORIZON)
    measured = _kind_of(own.task, evaluation)(own.task, evaluation, scored, cutoff)

    evidence = measured.sections()
    if subgroups is not None:
        evidence.append(
            groupings.section(subgroups, schema, schema.source(X), rows.masses, measured)
        )
    evidence.append(drift.section(fitted, rows, reference))
    if both is not None:
        opening = "This model is the old one here, and the challenger the new one."
        evidence.append(
            Section("Challenger", opening, comparison.tabulate(*both, toward, cutoff)[1])
        )
    if isinstance(stability, Integral) and stability:
        asked: dict[str, Any] = {} if stability is True else {"n_resamples": stability}
        given = {
            "sample_weight": sample_weight,
            "offset": offset,
            "toward": toward,
            "cutoff": cutoff,
        }
        stability = resampling.stability(model, X, y, **asked | given)
    stability = stability or None
    if stability is not None:
        evidence.append(_stability(stability, model))
    sections = [
        description.data(model, encoded, rows),
        description.settings(model),
        description.whole_model(model, horizon),
        *description.points(model, toward, horizon),
        description.column_effects(model, encoded, X, rows, stability),
        *evidence,
    ]

    text = files(__package__).joinpath("page.html").read_text("utf-8")
    environment = jinja.Environment(
        autoescape=True, undefined=jinja.StrictUndefined, trim_blocks=True
    )
    page = environment.from_string(text).render(
        title=str(title), sections=sections, version=version("prl_rs")
    )
    with atomic.replacing(path) as scratch:
        scratch.write_text(page, "utf-8")


def _kind_of(task: Task, evaluation: Evaluation) -> type[performance.Performance]:
    if evaluation.curves is not None:
        return outcomes.OfFollowUp
    if evaluation.events:
        return performance.OfEvents if task.competes else outcomes.OfLevels
    return performance.OfAmounts if evaluation.amounts else performance.Performance


def _stability(stability: Any, model: Reviewed) -> Section:
    if not isinstance(stability, Stability):
        raise ValueError(
            f"stability must be True, a number or the result of prl_rs.stability, got {stability!r}"
        )
    stability._check_model(model)
    opening = (
        "The whole fit, repeated on rows that were drawn again. A rule that seldom returns is one "
        "of several ways to say the same, or noise; its interval tells which."
    )
    return Section("Stability", opening, [stability._table()])
