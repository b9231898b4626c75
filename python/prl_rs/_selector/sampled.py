"""Any scikit-learn model as the payoff: subsets are drawn and scored, and the scores move the draw.

The loop is in Python because joblib's choice of backend belongs to the calling thread.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.metrics import check_scoring
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from prl_rs import _core
from prl_rs._data.source import Source
from prl_rs._selector import inputs
from prl_rs._selector.outcome import Outcome, Play
from prl_rs._types import Array, Floats

SUBSETS, BATCH = 64, 8
FIT_ROWS, SCORE_ROWS = 500, 300
#: The share of each draw that is uniform, and the step on standardised scores.
EXPLORATION, STEP = 0.1, 4.0
#: A column that has fallen behind can still come back from this probability.
LEAST_MARGINAL = 1e-6


@dataclass(frozen=True)
class Sample:
    X: Source
    y: Array

    def take(self, rows: Array) -> "Sample":
        return Sample(Source(self.X.take(rows=rows)), self.y[rows])


@dataclass(frozen=True)
class Trial:
    """One split of the rows, on which any subset of the columns can be tried."""

    estimator: Any
    scorer: Any
    training: Sample
    held_out: Sample

    def model(self, columns: Any) -> Any:
        return clone(self.estimator).fit(self.training.X.take(columns=columns), self.training.y)

    def scores(self, subsets: list[Array]) -> list[float]:
        X, y = self.held_out.X, self.held_out.y
        return [
            float(self.scorer(self.model(subset), X.take(columns=subset), y)) for subset in subsets
        ]

    def losses(self, columns: Any, classes: bool) -> Floats:
        X, y = self.held_out.X, self.held_out.y
        predicted = np.ravel(self.model(columns).predict(X.take(columns=columns)))
        return np.asarray(predicted != y if classes else (predicted - y) ** 2, dtype=np.float64)


class RowPlayer:
    """The row player. It decides which held-out rows count."""

    def __init__(self, target: inputs.Target, play: Play, rng: np.random.Generator) -> None:
        self.kept = np.flatnonzero(target.weights)
        self.mass = target.weights[self.kept] / target.weights.sum()
        self.strata = target.values[self.kept] * (target.classes is not None)
        self.play, self.rng = play, rng
        self.losses = np.zeros(len(self.kept))
        self.seen = np.zeros(len(self.kept))
        self.pressure = 0.0

    def strategy(self) -> Floats:
        """Rows are seen unequally often, so each is judged by its mean loss."""
        overall = self.losses.sum() / max(self.seen.sum(), 1)
        means = (self.losses + overall) / (self.seen + 1)
        n_hard = max(1, round(self.play.hard_share * len(means)))
        scale = np.sort(means)[-n_hard:].mean() or 1.0
        caps = np.minimum(self.mass / self.play.hard_share, 1)
        return _core.project_entropy(np.log(self.mass) + self.pressure * means / scale, caps)

    def split(self) -> tuple[Array, Array]:
        """Places among the kept rows, to fit on and to score on, with each class in both."""
        order = self.rng.permutation(len(self.kept))
        order = order[np.argsort(self.strata[order], kind="stable")]
        starts = np.flatnonzero(np.r_[True, np.diff(self.strata[order]) != 0])
        sizes = np.diff([*starts, len(order)])
        turn = np.arange(len(order)) - np.repeat(starts, sizes)
        shares = np.repeat(sizes / max(len(order), FIT_ROWS + SCORE_ROWS), sizes)
        n_fit, n_score = (np.maximum(np.round(shares * n), 1) for n in (FIT_ROWS, SCORE_ROWS))
        fit, held_out = order[turn < n_fit], order[(turn >= n_fit) & (turn < n_fit + n_score)]
        if not len(held_out):
            raise ValueError(f"there are too few rows to hold any out: n_samples = {len(order)}")
        strength = self.play.strength or 0.0
        mixed = (1 - strength) * self.mass + strength * self.strategy()
        return self._resampled(fit, self.mass), self._resampled(held_out, mixed)

    def among(self, flags: Array) -> Array:
        """The rows that have a flag, repeated as their weights ask."""
        return self.kept[self._resampled(np.flatnonzero(flags[self.kept]), self.mass)]

    def _resampled(self, places: Array, weights: Floats) -> Array:
        """Repeats stand in for weights, which not every estimator and scorer takes."""
        own = weights[places]
        if np.ptp(own) <= 1e-9 * own.max():
            return places
        reach = np.cumsum(own) / own.sum() * len(places) + self.rng.random()
        repeats = np.diff(np.floor(reach).astype(int), prepend=0)
        # However light a class is, estimators and scorers need to see it.
        _, firsts, strata = np.unique(self.strata[places], return_index=True, return_inverse=True)
        repeats[firsts[np.bincount(strata, repeats) == 0]] = 1
        return np.repeat(places, repeats)

    def record(self, places: Array, losses: Floats, step: float) -> None:
        self.losses[places] += losses
        self.seen[places] += 1
        self.pressure += step


class Payoff:
    def __init__(
        self,
        source: Source,
        estimator: Any,
        scoring: Any,
        play: Play,
        seed: int,
        n_jobs: Any,
        verbose: bool,
    ) -> None:
        if not (scoring is None or isinstance(scoring, str) or callable(scoring)):
            raise ValueError(f"scoring must be one name or one scorer, got {scoring!r}")
        if play.k is None:
            raise ValueError('k="auto" needs the linear payoff; with an estimator, grid-search k')
        self.source, self.play, self.k = source, play, play.k
        self.n_jobs, self.verbose = n_jobs, verbose
        self.rng = np.random.default_rng(seed)
        self.estimator = _seeded(estimator, self.rng)
        self.scorer = check_scoring(estimator, scoring)

    def select(self, target: inputs.Target) -> Outcome:
        play, features, rng = self.play, self.play.features, self.rng
        rows, everything = RowPlayer(target, play, rng), self._sample(target)
        varying = np.bincount(features.owners, _varying(self.source, target.weights > 0)) > 0
        required = np.arange(features.n_required)
        optional = np.arange(features.n_required, features.count)
        # Constant columns are in the game only if there is nothing else.
        candidates = optional[varying[optional]] if varying.any() else optional
        n, k = len(candidates), min(self.k - len(required), len(candidates))
        in_play = np.flatnonzero(features.mask(np.r_[required, candidates]))
        _refuse_unusable(self.source, in_play, self.estimator, everything.y)

        def columns(subset: Array) -> Array:
            return np.flatnonzero(features.mask(np.r_[required, candidates[subset]]))

        marginals, mean = np.full(n, k / max(n, 1)), np.zeros(n)
        hardness, late = np.zeros(len(everything.y)), play.rounds - play.rounds // 2
        numbers = tqdm(range(play.rounds), desc="round", unit="round", disable=not self.verbose)
        with Parallel(self.n_jobs) as parallel:
            for number in numbers:
                fit, held_out = rows.split()
                trial = self._trial(everything, rows.kept[fit], rows.kept[held_out])
                step = (number + 1) ** -0.5
                if 0 < k < n:
                    mixed = (1 - EXPLORATION) * marginals + EXPLORATION * k / n
                    seed = int(rng.integers(2**63))
                    subsets = np.array(_core.draw_subsets(mixed, k, SUBSETS, seed))
                    batches = (list(map(columns, some)) for some in subsets.reshape(-1, BATCH, k))
                    scores = np.ravel(parallel(delayed(trial.scores)(batch) for batch in batches))
                    logits = np.log(np.maximum(marginals, LEAST_MARGINAL))
                    logits += STEP * step * _slopes(subsets, scores, n)
                    marginals = k * _core.project_entropy(logits, np.full(n, 1 / k))
                leading = columns(_top(marginals, k))
                rows.record(held_out, trial.losses(leading, target.classes is not None), step)
                if number >= play.rounds - late:
                    mean += marginals / late
                    hardness[rows.kept] += rows.strategy() / late

        frequencies = np.zeros(features.count)
        frequencies[required], frequencies[candidates] = 1, np.minimum(mean, 1)
        varying[required] = True
        return Outcome(
            support=features.mask(_top(frequencies + varying, self.k)),
            frequencies=frequencies[features.owners],
            hardness=hardness,
            inliers=np.ones(len(hardness), dtype=bool),
            strength=play.strength or 0.0,
        )

    def score(self, target: inputs.Target, support: Array, training: Array) -> float:
        """Of the estimator on some columns: fitted on the `training` rows, scored on the rest."""
        rows = RowPlayer(target, self.play, self.rng)
        trial = self._trial(self._sample(target), rows.among(training), rows.among(~training))
        return trial.scores([np.flatnonzero(support)])[0]

    def _sample(self, target: inputs.Target) -> Sample:
        y = target.values if target.classes is None else target.classes[target.values]
        return Sample(self.source, y)

    def _trial(self, everything: Sample, fit: Array, held_out: Array) -> Trial:
        return Trial(self.estimator, self.scorer, everything.take(fit), everything.take(held_out))


def _top(values: Floats, k: int) -> Array:
    return np.sort(np.argsort(-values, kind="stable")[:k])


def _slopes(subsets: Array, scores: Floats, n: int) -> Floats:
    """What holding each column adds to a standardised score."""
    if not np.isfinite(scores).all():
        raise ValueError(
            "the scoring gave NaN or an infinity; are there enough rows of each class?"
        )
    if np.ptp(scores) <= 1e-12 * np.abs(scores).max():
        return np.zeros(n)
    members = np.zeros((len(subsets), n))
    np.put_along_axis(members, subsets, 1, axis=1)
    return np.asarray(Ridge().fit(members, scores / scores.std()).coef_)


def _seeded(estimator: Any, rng: np.random.Generator) -> Any:
    if not hasattr(estimator, "fit") or not hasattr(estimator, "predict"):
        raise ValueError(f"estimator must have fit and predict, got {estimator!r}")
    params = estimator.get_params()
    unset = [key for key, value in params.items() if key.endswith("random_state") and value is None]
    return clone(estimator).set_params(**dict.fromkeys(unset, int(rng.integers(2**31))))


def _varying(source: Source, kept: Array) -> Array:
    if sparse.issparse(source.array):
        rows = source.array[kept]
        return np.ravel((rows.max(axis=0) - rows.min(axis=0)).toarray() != 0)
    return np.array(
        [len(set(np.array(c.labels(), object)[kept])) > 1 for c in source.cells(source.labels)]
    )


def _refuse_unusable(source: Source, candidates: Array, estimator: Any, y: Array) -> None:
    """Tries the estimator on each column that is not plain numbers, so that a refusal names it."""
    names = source.labels
    if sparse.issparse(source.array):
        faults: dict[int, str] = dict.fromkeys(
            np.flatnonzero(~np.isfinite(abs(source.array).sum(axis=0))).tolist(),
            "missing values (NaN) or infinities",
        )
    else:
        faults = {}
        for index, cells in enumerate(source.cells(names)):
            if cells.kind not in ("number", "boolean") or cells.declared:
                faults[index] = f"{cells.kind} values"
            elif not np.isfinite(np.array(cells.values, dtype=np.float64)).all():
                faults[index] = "missing values (NaN) or infinities"
    # Dates alone convert to numbers, but not beside a column of numbers.
    companion = np.setdiff1d(candidates, list(faults))[:1]
    for index in np.intersect1d(candidates, list(faults)).astype(int):
        try:
            clone(estimator).fit(source.take(columns=[index, *companion]), y)
        except (TypeError, ValueError) as error:
            cause = str(error).splitlines()[0]
            raise ValueError(
                f"column {names[index]!r} holds {faults[index]}, which the estimator cannot "
                f"take: {cause}"
            ) from error
