"""From the plain data of each format version to that of the next.

To add a version, raise `LATEST`, add its step to `upgraded`, and keep files in tests/fixtures/.
A step carries along the keys that it does not know, so that they are refused in the end.
"""

from typing import Any, Literal

from prl_rs._model.custom import CustomFeature

LATEST = 4

_Data = dict[str, Any]
_HISTORY = {"epoch", "value", "lower", "upper", "columns", "columns_used", "seconds"}
_ENDS = {">": ("low", False), ">=": ("low", True), "<": ("high", False), "<=": ("high", True)}


def upgraded(
    part: Literal["fit", "model", "term"], data: _Data, version: int, task: str = ""
) -> _Data:
    """Before version 4, only the estimator told the `task`."""
    if version < 2:
        data = _rule_to_2(data) if part == "term" else _model_to_2(data, part == "fit")
    if version < 3 and part != "term":
        data = _model_to_3(data)
    if version < 4 and part == "term":
        data = _rule_to_4(data)
    elif version < 4:
        data = (_fit_to_4 if part == "fit" else _model_to_4)(data, task)
    return data


def _rule_to_2(rule: _Data) -> _Data:
    """Version 1 tells the mean only of a rule that is 0 or 1."""
    is_indicator = rule["conditions"] and not rule["factors"]
    return rule | {"mean": rule["support"] if is_indicator else None}


def _model_to_2(model: _Data, is_fit: bool) -> _Data:
    model = model | {"rules": list(map(_rule_to_2, model["rules"])), "offset": None}
    return model | {"validation": None} if is_fit else model


def _model_to_3(model: _Data) -> _Data:
    """Version 2 listed the exact columns among the flags of the command line."""
    if "exact_columns" not in model.get("reading", {}):
        return model
    flags = dict(model["reading"])
    exact, columns = flags.pop("exact_columns") or (), model["columns"]
    if isinstance(columns, list):
        columns = [own | {"is_exact": True} if own["name"] in exact else own for own in columns]
    return model | {"reading": flags, "columns": columns}


def _fit_to_4(fit: _Data, task: str) -> _Data:
    old = dict(fit)
    history, (lower, upper) = old.pop("history"), old.pop("bounds")
    if unknown := history.keys() - _HISTORY:
        raise ValueError(f"the history has the unknown key {unknown.pop()!r}")
    epochs = zip(*history.values(), strict=True)
    diagnostics = {name: old.pop(name) for name in ("value", "stop_reason", "alpha", "validation")}
    diagnostics |= {"lower": lower, "upper": upper, "shrinkage": old.pop("shrinkage", None)}
    diagnostics["history"] = [dict(zip(history, epoch, strict=True)) for epoch in epochs]
    edits = [
        {verb: list(map(_rule_to_4, rules)) for verb, rules in edit.items()}
        for edit in old.pop("edits", [])
    ]
    reading = old.get("reading", {})
    if old["missing_marks"] is not None:
        reading = reading | {"missing": old["missing_marks"]}
    rest = {"profile": old.pop("training", None), "edits": edits, "reading": reading or None}
    return {"model": _model_to_4(old, task), "diagnostics": diagnostics, **rest}


def _model_to_4(model: _Data, task: str) -> _Data:
    old = {key: value for key, value in model.items() if key not in ("reading", "missing_marks")}
    classes, loss, margin = old.pop("classes"), old.pop("loss", None), old.pop("margin")
    if (classes is None) == (loss is None):
        raise ValueError("a model must have classes or a loss")
    record = {"kind": task, "classes": classes, "margin": margin}
    if loss is not None:
        record = {"kind": "numbers", **_renamed(loss, "name", "loss")}
    schema = {"columns": old.pop("columns"), "named": old.pop("named")}
    terms = list(map(_rule_to_4, old.pop("rules")))
    return old | {"schema": schema, "task": record, "terms": terms}


def _rule_to_4(rule: _Data) -> _Data:
    old = dict(rule)
    product = {
        "conditions": list(map(_condition_to_4, old.pop("conditions"))),
        "factors": old.pop("factors"),
        "ramps": [_renamed(ramp, "missing", "or_missing") for ramp in old.pop("ramps", [])],
    }
    feature = {"kind": "product", **product}
    if "wave" in old and not any(product.values()):
        feature = {"kind": "wave", **old.pop("wave")}
    elif "custom" in old and not any(product.values()):
        feature = {"kind": "custom", "source": CustomFeature(**old.pop("custom"))}
    return old | {"feature": feature}


def _condition_to_4(condition: _Data) -> _Data:
    new = _renamed(condition, "missing", "or_missing")
    sets = [key for key in ("in", "not in") if key in new]
    ends = [(*_ENDS[sign], new.pop(sign)) for sign in _ENDS if sign in new]
    if len(sets) + bool(ends) != 1 or len({end for end, _, _ in ends}) < len(ends):
        raise ValueError("a condition must have one set or one interval")
    if ends:
        limits = {end: {"value": value, "closed": closed} for end, closed, value in ends}
        return new | {"kind": "interval", **limits}
    labels, negated = new.pop(sets[0]), sets[0] == "not in"
    if labels != []:
        return new | {"kind": "among", "labels": labels, "negated": negated}
    if new.pop("or_missing") is not (not negated):
        raise ValueError(f"{'every' if negated else 'no'} value passes a condition")
    return new | {"kind": "missing", "negated": negated}


def _renamed(data: _Data, old: str, new: str) -> _Data:
    return {key: value for key, value in data.items() if key != old} | {new: data[old]}
