"""Repeats a model's whole fit on rows that are drawn again."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from sklearn.base import clone
from tqdm import tqdm

from prl_rs import _checks
from prl_rs import _jobs as jobs
from prl_rs._data import rows
from prl_rs._data.partitions import collecting
from prl_rs._data.rows import weights_of
from prl_rs._data.source import Source
from prl_rs._fit import resolving
from prl_rs._model.fitted import Edit
from prl_rs._model.model import feature_values
from prl_rs._model.rule import Rule
from prl_rs._model.target import Target
from prl_rs._model.terms import Term
from prl_rs._review import reviewed
from prl_rs._review.figures import counted
from prl_rs._review.reviewed import Reviewed
from prl_rs._review.stability import similarity
from prl_rs._review.stability.result import Stability, assess
from prl_rs._types import Array, Data, Floats
from prl_rs._warnings import warn

#: Draws of one resample, before its rows are given up as too few.
_ATTEMPTS = 100


@collecting
def stability(
    model: Reviewed,
    X: Any,
    y: Any,
    n_resamples: int = 100,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    offset: Any = None,
    entry: Any = None,
    strata: Any = None,
    level: float = 0.95,
    toward: Any = None,
    cutoff: Any = None,
    n_jobs: int | None = None,
    random_state: Any = 0,
    verbose: int = 1,
) -> Stability:
    """Repeat a fitted model's whole fit, and its edits, on bootstrap resamples of its rows.

    Parameters
    ----------
    model : estimator
        Any fitted estimator of prl_rs.
    X, y : table and array-like
        The rows of its fit. Others are refused.
    n_resamples : int, default=100
        The number of refits.
    sample_weight, groups, offset : array-like, optional
        As in the fit. With `groups`, whole groups are drawn. With `weight_kind="count"`, single
        cases are; otherwise rows.
    entry, strata : array-like, optional
        As in the fit of a survival model.
    level : float, default=0.95
        That of the intervals.
    toward, cutoff : label and float, optional
        What a decision is, as in `reasons`. By default, the predicted class.
    n_jobs : int, optional
        joblib's processes. It never changes the result.
    random_state : int or numpy.random.Generator, default=0
        Seeds the resamples.
    verbose : int, default=1
        1 shows a progress bar on standard error.

    Returns
    -------
    Stability
        Print it, or ask it for intervals.

    Examples
    --------
    >>> import pandas as pd
    >>> from prl_rs import PRLClassifier, stability
    >>> X = pd.DataFrame({"dose": list(range(10)) * 10})
    >>> model = PRLClassifier().fit(X, X["dose"] > 6)
    >>> stability(model, X, X["dose"] > 6, n_resamples=5, verbose=0).flip_rate
    0.0
    """
    reviewed.check(model, "stability")
    count = _checks.integer("n_resamples", n_resamples, 2, 100_000)
    level = _checks.number("level", level, most=1)
    given = {"entry": entry, "strata": strata}
    follow_up = {name: value for name, value in given.items() if value is not None}
    if follow_up and not hasattr(model, "predict_survival_function"):
        raise ValueError(f"only a survival model takes {' and '.join(follow_up)}")
    sample = Sample.of(model, X, y, sample_weight, groups, offset, follow_up)
    offset = sample.offset
    # A wrong cut-off is refused before the work.
    similarity.decisions(model._model, model._scores(X, offset), toward, cutoff)
    seeds = np.random.default_rng(jobs.seed(random_state)).integers(2**63, size=count).tolist()
    threads = model.n_jobs if effective_n_jobs(n_jobs) == 1 else 1
    tasks = (delayed(_refitted)(model, sample, seed, threads) for seed in seeds)
    results = Parallel(n_jobs, return_as="generator")(tasks)
    quiet = not jobs.is_verbose(verbose)
    refits = list(tqdm(results, total=count, desc="resample", unit="fit", disable=quiet))
    return assess(model, refits, X, offset, sample.masses, level, toward, cutoff)


@dataclass(frozen=True)
class Sample:
    X: Any
    y: Any
    groups: Any
    offset: Any
    #: The further arguments of a survival model's fit.
    follow_up: Data
    weights: Floats
    masses: Floats
    #: For each row, what is drawn: its group or itself. None if weights count the cases to draw.
    units: Array | None
    #: A fit needs some row of each of these sets.
    needed: list[Array]

    @classmethod
    def of(
        cls,
        model: Reviewed,
        X: Any,
        y: Any,
        sample_weight: Any,
        groups: Any,
        offset: Any,
        follow_up: Data,
    ) -> "Sample":
        source = model._model.schema.source(X)
        weights = weights_of(sample_weight, source.n_rows)
        target, kept = (
            model._known_target(y, sample_weight, source.n_rows, **follow_up),
            weights > 0,
        )
        _check_rows(model, source, target, groups)
        offset = model._model.offsets(
            model._model.offset_in(source, offset, weights), len(weights), weights
        )
        units: Array | None = np.maximum(np.cumsum(kept) - 1, 0)
        if groups is not None:
            units = rows.group_codes(groups, kept)
        elif model.weight_kind == "count":
            units = None
        elif model.weight_kind == "auto" and not (weights % 1).any() and np.ptp(weights[kept]):
            message = (
                'each row is drawn as one case; set weight_kind="count" if a weight is that many '
                'cases, or "relative" if it is not'
            )
            warn(message)
        needed = []
        for values in _given_values(model, source).T:
            needed += [np.flatnonzero(values == values[kept].min())]
            needed += [np.flatnonzero(values > values[kept].min())]
        needed += target.needed_rows
        return cls(X, y, groups, offset, follow_up, weights, target.masses, units, needed)

    def drawn_weights(self, rng: np.random.Generator) -> Floats:
        """A row that is drawn twice gets twice the weight, so that no fold holds out its copy."""
        for _ in range(_ATTEMPTS):
            if self.units is None:
                total = self.weights.sum()
                weights = rng.multinomial(round(total), self.weights / total).astype(float)
            else:
                count = int(self.units.max()) + 1
                times = np.bincount(rng.integers(count, size=count), minlength=count)
                weights = self.weights * times[self.units]
            if self._can_be_fitted(weights):
                return weights
        raise ValueError(
            "a class, or a rule that was required or added, has too few of these rows to resample"
        )

    def _can_be_fitted(self, weights: Floats) -> bool:
        is_one_unit = self.units is not None and not np.ptp(self.units[weights > 0])
        return not is_one_unit and all(weights[own].any() for own in self.needed)


def _check_rows(model: Reviewed, source: Source, target: Target, groups: Any) -> None:
    """Refits on other rows, or without the groups, would describe another fit."""
    own, profile = model._model, model._checked().profile
    if profile is None:
        return
    if profile.has_groups and groups is None:
        raise ValueError(
            "this model was fitted with groups, and its resamples must draw whole groups too; pass "
            "them to prl_rs.stability"
        )
    scores = own.scores(own.schema.matrix(source), jobs.threads(model.n_jobs))
    if not profile.describes(scores, target):
        raise ValueError(
            f"stability repeats the fit, so it needs the {counted(profile.n_rows, 'row')} that the "
            "model was fitted on, with their weights; these are others"
        )


def _given_values(model: Reviewed, source: Any) -> Floats:
    """Those of the rules that every refit must have."""
    given = resolving.listed(model.required_rules, "required_rules")
    given += [Rule(own) for edit in model._checked().edits for own in (*edit.added, *edit.fixed)]
    if not given:
        return np.empty((source.n_rows, 0))
    schema = model._model.schema.with_categories_of(source)
    features = [resolving.feature_of(rule, schema) for rule in given]
    return feature_values(features, schema, schema.matrix(source), jobs.threads(model.n_jobs))


def _refitted(model: Reviewed, sample: Sample, seed: int, threads: int | None) -> Reviewed:
    weights = sample.drawn_weights(np.random.default_rng(seed))
    kind = "count" if model.weight_kind == "count" else "relative"
    refit: Reviewed = clone(model).set_params(
        weight_kind=kind, random_state=seed, n_jobs=threads, verbose=0
    )
    fitted = model._checked()
    with warnings.catch_warnings():
        # The first fit has said all that these would.
        warnings.simplefilter("ignore")
        refit.fit(
            sample.X,
            sample.y,
            weights,
            groups=sample.groups,
            offset=None if fitted.model.carries_offset else sample.offset,
            **sample.follow_up,
        )
        for edit in fitted.edits:
            refit = _replayed(edit, refit, sample, weights)
    if fitted.profile is not None and fitted.profile.bands is None:
        refit = refit.truncate(len(fitted.model.terms))
    del vars(refit)["row_hardness_"]
    return refit


def _replayed(edit: Edit, refit: Reviewed, sample: Sample, weights: Floats) -> Reviewed:
    """What stands in for a rule that the edit names goes as that rule did."""
    brought = list({term.text: term for term in (*edit.added, *edit.fixed)}.values())
    drop = _standing_in(refit, [*edit.dropped, *brought], sample.X, weights)
    fix = {Rule(term): term.weights for term in edit.fixed}
    edited: Reviewed = refit.edit(
        sample.X,
        sample.y,
        weights,
        drop=drop,
        add=list(map(Rule, brought)),
        fix=fix,
        offset=sample.offset,
        **sample.follow_up,
    )
    return edited


def _standing_in(refit: Reviewed, rules: Sequence[Term], X: Any, weights: Floats) -> list[int]:
    model = refit._model
    schema = model.with_terms([*model.terms, *rules]).schema.taking_any_spelling()
    features = [rule.feature for rule in (*model.terms, *rules)]
    values = feature_values(features, schema, schema.encode(X), jobs.threads(refit.n_jobs))
    own, named = np.hsplit(values, [len(model.terms)])
    alike = similarity.correlations(own, named, weights / weights.sum()) >= similarity.ALIKE
    return [int(at) for at in np.flatnonzero(alike.any(axis=1))]
