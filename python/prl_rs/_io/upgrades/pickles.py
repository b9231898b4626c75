"""Opens the pickles that name private classes and functions of modules that are gone.

Stand-ins take those names, by way of `names`. Each puts the old fields into today's form, for
today's reader.
"""

import math
from importlib import import_module
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from prl_rs._io.upgrades import formats
from prl_rs._model.custom import CustomFeature as CustomFeature

_Data = dict[str, Any]


def _restore(*arguments: Any) -> Any:
    """By the public name under which today's pickles ask for it."""
    return import_module("prl_rs.results")._restore(*arguments)


# Format versions 2 and 3 named a function for each class.


def _rule(stored: _Data) -> Any:
    term = formats.upgraded("term", stored["rule"], stored["version"])
    return _restore("Rule", formats.LATEST, {"_term": term})


def _explanation(stored: _Data) -> Any:
    model = formats.upgraded("model", stored["model"], stored["version"], stored["task"])
    fields = {name: stored[name] for name in ("rows", "values", "scores")}
    fields |= {"offset": stored["offset"] if model["offset"] else None}
    fields |= {"_model": model, "_cells": stored.get("cells", {})}
    return _restore("Explanation", formats.LATEST, fields)


def _summary(stored: _Data) -> Any:
    fields = {"_html": stored["html"], "_columns": stored.get("columns")}
    return _restore("Summary", formats.LATEST, fields, stored["text"])


def _scorecard(stored: _Data) -> Any:
    model = formats.upgraded("model", stored["model"], stored["version"], "classes")
    scale = {f"_{name}": value for name, value in stored["scale"].items()}
    return _restore("Scorecard", formats.LATEST, {"_model": model, **scale})


class _Stability:
    def __setstate__(self, fields: _Data) -> None:
        fields["_similarity"] = fields.pop("_likeness")
        _become(self, _restore("Stability", formats.LATEST, fields))


# Format version 1 named the classes themselves.


class _Fields:
    """An old object that lives only until the one that holds it is converted."""


class _Wave(NamedTuple):
    terms: list[tuple[int, float]]
    phase: float


class _Rule:
    def __setstate__(self, fields: _Data) -> None:
        state = _rule_state(fields)
        _become(self, _rule({"version": 1, "rule": state}))
        _RULE_STATES[self] = state


class _Explanation:
    def __setstate__(self, fields: _Data) -> None:
        model = fields["_model"]
        task = "ranks" if model.ranking else "classes"
        stored = {"version": 1, "model": _model_state(model, fields["_log_odds"]), "task": task}
        _become(self, _explanation(fields | stored))


class _Summary(str):
    def __setstate__(self, fields: _Data) -> None:
        _become(self, _summary({"text": str(self), "html": fields["_html"]}))


#: What each converted rule was made from, for an explanation that holds it and is converted later.
_RULE_STATES: WeakKeyDictionary[Any, _Data] = WeakKeyDictionary()


def subset_game(fields: _Data) -> _Data:
    """The fields of a `SubsetGame`, which at first were tuples."""
    if "_record" in fields:
        return fields
    (n_features, k), (n_rows, n_hard) = fields["_sides"]
    record = {
        "payoff": _payoff_record(fields["_payoff"], n_features),
        "features": {"n_items": n_features, "size": k},
        "rows": {"n_items": n_rows, "size": n_hard},
    }
    return {"_record": record}


def _payoff_record(payoff: Any, n_features: int) -> dict[str, Any]:
    if callable(payoff):
        return {"kind": "external", "function": payoff}
    (cells, values, weights, groups), fit_all = payoff
    table = {"values": cells}
    if isinstance(cells, tuple):
        table = dict(zip(("starts", "rows", "values", "n_rows"), cells, strict=True))
    observations = {
        "table": table,
        "n_categories": np.zeros(n_features, dtype=np.uint32),
        "features": np.arange(n_features, dtype=np.uint32),
        "target": {"values": values},
        "weights": weights,
        "groups": groups,
    }
    return {"kind": "r_squared", "observations": observations, "fit_all": fit_all}


def _become(stand_in: Any, restored: Any) -> None:
    """Pickle has handed out the stand-in already, so it cannot be swapped for another object."""
    vars(stand_in).update(vars(restored))
    stand_in.__class__ = type(restored)


def _rule_state(fields: dict[str, Any]) -> dict[str, Any]:
    feature = fields["_feature"]
    state = {
        "text": fields["_text"],
        "conditions": [_condition_state(condition) for condition in feature.conditions],
        "factors": list(feature.factors),
        "weights": fields["weights"].tolist(),
        "support": fields["support"],
        "precision": fields["precision"],
        "deviation": fields["_deviation"],
    }
    if isinstance(feature.curve, _Wave):
        state["wave"] = feature.curve._asdict()
    elif feature.curve is not None:
        state["custom"] = vars(feature.curve)
    return state


def _condition_state(condition: Any) -> dict[str, Any]:
    state = {"column": condition.column, "missing": condition.missing}
    if condition.labels is not None:
        state["not in" if condition.excluded else "in"] = list(condition.labels)
        return state
    for sign, (value, closed) in {">": condition.low, "<": condition.high}.items():
        if math.isfinite(value):
            state[f"{sign}=" if closed else sign] = value
    return state


def _model_state(model: Any, log_odds: bool) -> dict[str, Any]:
    classes, schema = model.classes, model.schema
    labels = classes.astype(np.int64) if classes.dtype.kind in "mM" else classes
    return {
        # An explanation did not record whether a margin without log-odds was hard or soft.
        "margin": "smooth" if log_odds else "hard",
        "named": schema.named,
        "missing_marks": schema.missing_marks,
        "columns": [{"name": column.name, "kind": column.kind} for column in schema.columns],
        "classes": {"dtype": classes.dtype.str, "labels": labels.tolist()},
        "intercept": model.intercept.tolist(),
        "rules": [_RULE_STATES[rule] for rule in model.rules],
    }
