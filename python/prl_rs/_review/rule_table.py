"""A model as a table with one line for each term, in words and as numbers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from prl_rs._model.model import Model
from prl_rs._model.task import Task
from prl_rs._model.terms import Product, Term
from prl_rs._review import figures, scales
from prl_rs._review.figures import percent, signed


@dataclass(frozen=True)
class RuleTable:
    #: The sentence that says how to read it.
    legend: str
    lines: list[dict[str, str]]
    headings: Sequence[str]
    #: With an entry for each term, in the model's order.
    columns: dict[str, Any]


def of(model: Model, base_rates: Sequence[float], is_signed: bool) -> RuleTable:
    task = model.task
    if is_signed and task.direction is None:
        raise ValueError(f"signed needs two classes, but the model has {len(task.labels)}")
    if not task.competes:
        return _of_one_score(model, base_rates)
    if task.predicts == "ranks":
        return _of_all_labels(model)
    return _of_favoured_classes(model, base_rates, is_signed)


def _of_one_score(model: Model, base_rates: Sequence[float]) -> RuleTable:
    task, terms, weights = model.task, model.terms, model.weights[:, 0]
    effect, start = "weight", "the offset, the base value" if model.offset else "the base value"
    legend = f"The {task.score_name} is the sum of {start} and each term times its weight."
    columns = {"rule": [term.text for term in terms], "weight": weights.copy()}
    if task.link == "log":
        effect, start = "factor", start.replace("the offset", "exp(offset)")
        legend = (
            f"The {scales.total_name(task)} is the product of {start} and each factor to the "
            "power of its term."
        )
        columns["factor"] = np.exp(weights)
    columns["coverage"] = np.array([term.coverage for term in terms])
    means = np.array([term.target_mean for term in terms], dtype=float)
    base = scales.level_text(task, model.intercept[0], weights)
    lines = [{"term": scales.bias_name(task), effect: base, "coverage": percent(1)}]
    texts = list(map(percent, means)) if task.observes_shares else figures.levels(means.tolist())
    for term, weight, mean in zip(terms, weights, texts, strict=True):
        line = {"term": term.text, effect: scales.amount_text(task, weight)}
        lines.append(line | {"coverage": percent(term.coverage), task.mean_outcome: mean})
    # Rows with different offsets are not comparable, so their mean would mislead.
    if model.offset is not None:
        return RuleTable(legend, lines, ["term", effect, "coverage"], columns)
    rates = np.full(len(terms), base_rates[0] if len(base_rates) == 1 else math.nan)
    columns |= {"target_mean": means, "base_rate": rates}
    return RuleTable(legend, lines, ["term", effect, "coverage", task.mean_outcome], columns)


def _of_all_labels(model: Model) -> RuleTable:
    lines = [
        _figures(term) | {"weights": listed_weights(model.task, term.weights)}
        for term in _with_bias(model)
    ]
    legend = "Each adds its weights to the labels, which are ranked by their totals."
    columns = _figure_columns(model) | _weight_columns(model)
    return RuleTable(legend, lines, ["rule", "coverage", "precision", "weights"], columns)


def _of_favoured_classes(model: Model, base_rates: Sequence[float], is_signed: bool) -> RuleTable:
    """If `is_signed`, each rule speaks of the second of two classes."""
    task, terms = model.task, _with_bias(model)
    are_two = task.direction is not None
    weights = np.array([term.weights for term in terms]).reshape(-1, len(task.labels))
    favoured, leads = (
        weights.argmax(axis=1),
        np.ptp(weights, axis=1) if are_two else weights.max(axis=1),
    )
    precisions = np.array([term.precision for term in terms], dtype=float)
    unit = ", in log-odds," if task.link == "logit" else ""
    legend = f"Each adds its weight{unit} to its class; the highest total wins."
    if is_signed:
        precisions = np.where(favoured == 1, precisions, 1 - precisions)
        favoured, leads = np.ones_like(favoured), task.decision_function(weights)
        legend = f"Each adds its weight to the {task.score_name}, which wins above 0."

    lines, n_terms = [], len(model.terms)
    for term, label, lead, precision in zip(terms, favoured, leads, precisions, strict=True):
        line = _figures(term) | {
            "precision": "",
            "other classes": listed_weights(task, term.weights),
        }
        # A rule that only counts against classes favours no single one.
        if are_two or lead > 0:
            line |= {
                "class": task.names[label],
                "weight": signed(lead),
                "precision": percent(precision),
            }
            line["other classes"] = listed_weights(task, term.weights, without=label)
        lines.append(line)
    headings = ["rule", "class", "weight", "coverage", "precision"]
    if not are_two:
        by_class = sorted(range(n_terms), key=lambda at: (leads[at] <= 0, favoured[at]))
        lines[:n_terms], headings = [lines[at] for at in by_class], [*headings, "other classes"]

    rates = np.array(base_rates or [math.nan] * len(task.labels))
    columns = {
        "rule": [],
        "class": task.labels[favoured[:n_terms]].tolist(),
        "weight": leads[:n_terms],
    }
    columns |= _figure_columns(model)
    columns |= {"precision": precisions[:n_terms], "base_rate": rates[favoured[:n_terms]]}
    return RuleTable(legend, lines, headings, columns | ({} if are_two else _weight_columns(model)))


def _with_bias(model: Model) -> list[Term]:
    bias = Term(scales.bias_name(model.task), Product(()), model.intercept, 1.0, 1.0, 0.0)
    return [*model.terms, bias] if any(model.intercept) else [*model.terms]


def _figures(term: Term) -> dict[str, str]:
    return {
        "rule": term.text,
        "coverage": percent(term.coverage),
        "precision": percent(term.precision),
    }


def _figure_columns(model: Model) -> dict[str, Any]:
    return {
        "rule": [term.text for term in model.terms],
        "coverage": np.array([term.coverage for term in model.terms]),
        "precision": np.array([term.precision for term in model.terms], dtype=float),
    }


def _weight_columns(model: Model) -> dict[str, Any]:
    by_label = zip(model.task.labels, model.weights.T.copy(), strict=True)
    return {f"weight_{label}": weights for label, weights in by_label}


def listed_weights(task: Task, weights: Sequence[float], without: int | None = None) -> str:
    """The labels that have a weight, with it, from the highest down."""
    names, shown = task.names, [at for at, weight in enumerate(weights) if weight and at != without]
    shown.sort(key=lambda at: -weights[at])
    return ", ".join(f"{names[at]} {signed(weights[at])}" for at in shown)
