"""From the flags of `fit` to an estimator, and to the part that each column plays."""

from argparse import Namespace
from itertools import chain
from typing import Any

from prl_rs import _checks, generators
from prl_rs._cli import offsets
from prl_rs._cli.choices import GENERATORS, TASKS
from prl_rs._cli.data import Dataset, Roles, with_follow_up
from prl_rs._estimators.classifier import PRLClassifier
from prl_rs._estimators.ordinal import PRLOrdinalClassifier
from prl_rs._estimators.regressor import PRLRegressor
from prl_rs._estimators.survival import PRLSurvival
from prl_rs._tasks.numbers import Numbers

#: Flags that are parameters under the same name.
_SHARED = (
    *("search", "alpha", "budget", "bias", "weight_kind", "cv"),
    *("max_epochs", "max_time", "n_jobs", "random_state"),
)
_IMPLIED = {"event": "survival"} | dict.fromkeys(TASKS["regression"], "regression")
_INTERACTION_WORDS = {"none": "no_interactions", "pairwise": "pairwise"}


def task(args: Namespace) -> str:
    """As far as the flags tell, so it may still be "auto"."""
    given, chosen = _given(args, tuple(chain(*TASKS.values()))), str(args.task)
    if chosen == "auto" and args.target in dict(args.ordered):
        chosen = "ordinal"
    if chosen == "auto" and given:
        implied = (name for flag, name in _IMPLIED.items() if flag in given)
        chosen = next(implied, "classification")
    if unsuited := [flag for flag in given if flag not in TASKS[chosen]]:
        raise ValueError(f"--{unsuited[0].replace('_', '-')} does not apply to {chosen}")
    if chosen == "regression":
        _loss(args)
    return chosen


def roles(args: Namespace) -> Roles:
    offset = offsets.given(args)
    found = Roles(
        args.target,
        "numbers" if task(args) == "regression" else "labels",
        dropped=args.drop,
        weight=args.weight,
        group=args.group,
        time=args.time,
        offset=(offset.columns or ()) if offset else (),
        is_exposure=args.exposure is not None,
        categorical=args.categorical,
        ordered=dict(args.ordered),
    )
    found = with_follow_up(found, args, task(args) == "survival")
    for flag, names in _constrained(args).items():
        if apart := [name for name in names if name in found.apart]:
            raise ValueError(f"{flag} names {apart[0]!r}, which is not a feature in this fit")
    return found


def estimator(args: Namespace, data: Dataset, task: str) -> Any:
    name = args.generator or ("rules" if task == "classification" or args.max_points else "ramps")
    generator = getattr(generators, GENERATORS[name])()
    if args.degree is not None:
        if "degree" not in generator.get_params():
            raise ValueError(f"--degree does not apply to --generator {name}")
        generator.set_params(degree=args.degree)
    params = {name: getattr(args, name) for name in _SHARED if getattr(args, name) is not None}
    params |= _about_columns(args, data) | {"verbose": int(not args.quiet)}
    if args.max_rules is not None:
        params["max_rules"] = args.max_rules or None
    if task in ("ordinal", "survival"):
        kind = PRLOrdinalClassifier if task == "ordinal" else PRLSurvival
        return kind(generator, max_points=args.max_points, **params)
    if task == "regression":
        params |= _given(args, ("quantile", "power"))
        return PRLRegressor(generator, loss=_loss(args).loss, **params)
    params |= _given(args, ("margin", "nu", "max_points"))
    params["class_weight"] = "balanced" if args.balanced else None
    return (PRLClassifier.paper if args.paper else PRLClassifier)(generator, **params)


def _given(args: Namespace, names: tuple[str, ...]) -> dict[str, Any]:
    values = {name: getattr(args, name) for name in names}
    return {name: value for name, value in values.items() if value is not None}


def _loss(args: Namespace) -> Numbers:
    """A loss's own flag is enough to choose it."""
    implied = {"quantile": "quantile", "power": "tweedie", "exposure": "poisson"}
    name = args.loss or next((implied[flag] for flag in _given(args, (*implied,))), "squared_error")
    for flag in _given(args, ("quantile", "power")):
        if name != implied[flag]:
            raise ValueError(f"--{flag} applies only to --loss {implied[flag]}")
    chosen = PRLRegressor().get_params() | _given(args, ("quantile", "power"))
    loss = Numbers.of(name, chosen["quantile"], chosen["power"])
    if args.exposure is not None and loss.link != "log":
        raise ValueError("--exposure needs --loss poisson, gamma or tweedie; else pass --offset")
    return loss


def _constrained(args: Namespace) -> dict[str, list[str]]:
    sets = [own for own in args.interactions if not _interaction_word(own)]
    return {
        "--monotonic": [name for name, _ in args.monotonic],
        "--special-values": [name for name, _ in args.special_values if name is not None],
        "--interactions": [name for own in sets for name in own],
        "--ordered": [
            name for name, _ in args.ordered if name != args.target or task(args) != "ordinal"
        ],
    }


def _about_columns(args: Namespace, data: Dataset) -> dict[str, Any]:
    if args.cv is not None:
        _checks.integer("--cv", args.cv, 2)
    names = getattr(data.X, "column_names", [])
    listed = [name for name in args.categorical if name in names]
    return {
        "categorical_features": listed or "from_dtype",
        "monotonic_cst": dict(args.monotonic) or None,
        "special_values": _special_values(args.special_values),
        "interaction_cst": _interactions(args.interactions),
    }


def _special_values(entries: list[tuple[str | None, list[float]]]) -> Any:
    by_column: dict[str | None, list[float]] = {}
    for name, values in entries:
        by_column.setdefault(name, []).extend(values)
    if None in by_column and len(by_column) > 1:
        raise ValueError("--special-values takes one list for all columns, or one for each")
    return by_column.get(None) or by_column or None


def _interactions(sets: list[list[str]]) -> Any:
    words = list(filter(None, map(_interaction_word, sets)))
    if words and len(sets) > 1:
        raise ValueError("--interactions takes none, pairwise or lists of columns, but not a mix")
    return words[0] if words else sets or None


def _interaction_word(names: list[str]) -> str | None:
    return _INTERACTION_WORDS.get(names[0]) if len(names) == 1 else None
