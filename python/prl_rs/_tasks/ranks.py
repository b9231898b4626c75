"""The task of ranking labels, which is learned from ranks or from preference triples."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np

from prl_rs import _checks
from prl_rs._data import containers
from prl_rs._data.cells import is_missing, plain
from prl_rs._data.labels import MAX_CLASSES, distinct
from prl_rs._data.matrices import as_matrix
from prl_rs._data.rows import weights_of
from prl_rs._model import expression as tree
from prl_rs._model.evaluation import Evaluation, Measure, Scored, mean_of
from prl_rs._model.target import Target
from prl_rs._tasks.competing import Competing, best_first
from prl_rs._types import Array, Floats

MAX_PREFERENCES = 100_000_000


class Ranks(Competing, frozen=True):
    """Each label gets its position by score, from 1."""

    predicts = "ranks"
    metric = "Kendall tau"
    unmet = "the preferences were not all met"

    @property
    def prediction_names(self) -> list[str]:
        return [own if isinstance(own, str) else f"rank_{own}" for own in self.labels.tolist()]

    def predict(self, scores: Floats) -> Array:
        return np.asarray(best_first(scores).argsort(axis=1) + 1)

    def prediction_expressions(self, scores: Sequence[tree.Score]) -> list[tree.Value]:
        return [_rank(scores, position) for position in range(len(scores))]


@dataclass(frozen=True, kw_only=True)
class Preferences(Target):
    """In row `rows[k]`, label `better[k]` beats label `worse[k]`. Sorted by row."""

    rows: Array
    better: Array
    worse: Array
    pair_weights: Floats

    @classmethod
    def from_ranks(
        cls, ranks: Any, sample_weight: Any, unranked: Any, margin: Any, n_rows: int
    ) -> "Preferences":
        positions, names = checked_ranks(ranks, unranked)
        if len(positions) != n_rows:
            raise ValueError(f"X has {n_rows} rows but the ranks have {len(positions)}")
        weights = weights_of(sample_weight, n_rows)
        n_ranked = np.isfinite(positions).sum(axis=1)
        n_last = np.isinf(positions).sum(axis=1)
        n_pairs = n_ranked * (n_ranked - 1) // 2 + n_ranked * n_last
        _check_size(int(n_pairs.sum()), positions.shape[1])
        parts = []
        for label, own in enumerate(positions.T):
            ranked = np.flatnonzero(np.isfinite(own) & (weights > 0))
            places, worse = (own[ranked, None] < positions[ranked]).nonzero()
            parts.append(np.array([ranked[places], np.full(len(places), label), worse], np.uint32))
        rows, better, worse = np.concatenate(parts, axis=1)
        classes = np.arange(positions.shape[1]) if names is None else np.array(names, dtype=object)
        return cls._of(Ranks.of(classes, margin), rows, better, worse, weights[rows], weights)

    @classmethod
    def from_triples(
        cls, triples: Any, weights: Any, labels: Any, margin: Any, n_rows: int
    ) -> "Preferences":
        rows, better, worse = _triple_columns(triples)
        masses = weights_of(weights, len(rows), "weights")
        for at, (row, winner, loser) in enumerate(zip(rows, better, worse, strict=True)):
            _check_triple(at, row, winner, loser, n_rows)
        named = better + worse
        if labels is None:
            classes, _ = distinct(np.fromiter(named, dtype=object))
        else:
            classes = np.fromiter(map(plain, containers.as_array(labels)), dtype=object)
        codes = {label: code for code, label in enumerate(classes)}
        if len(codes) < len(classes):
            raise ValueError("labels names a label twice")
        if unknown := [label for label in named if label not in codes]:
            raise ValueError(f"a preference names the label {unknown[0]!r}, which is not in labels")
        _check_size(len(rows), len(classes))
        kept = masses > 0
        return cls._of(
            Ranks.of(classes, margin),
            rows=np.array(rows, np.uint32)[kept],
            better=np.array([codes[label] for label in better], np.uint32)[kept],
            worse=np.array([codes[label] for label in worse], np.uint32)[kept],
            masses=masses[kept],
            sample_weights=np.ones(n_rows),
        )

    @classmethod
    def _of(
        cls,
        task: Ranks,
        rows: Array,
        better: Array,
        worse: Array,
        masses: Floats,
        sample_weights: Floats,
    ) -> "Preferences":
        if not len(masses):
            raise ValueError("no row prefers one label to another: all ranks are tied or unknown")
        order = np.argsort(rows, kind="stable")
        rows, better, worse = rows[order], better[order], worse[order]
        # The fullest ranking counts as one row, as a classified row does.
        masses = masses[order] / np.bincount(rows).max()
        weights = np.bincount(rows, masses, len(sample_weights)).astype(np.float64)
        pairs = {"rows": rows, "better": better, "worse": worse, "pair_weights": masses}
        return cls(task=task, weights=weights, sample_weights=sample_weights, **pairs)

    @property
    def loss(self) -> tuple[str, float]:
        return "pairwise", 0.0

    @property
    def answers(self) -> tuple[Array, ...]:
        return self.rows, self.better, self.worse, self.pair_weights

    @property
    def strata(self) -> Array:
        return self.for_forest(classifier=True)

    def for_forest(self, classifier: bool) -> Array:
        """Each label's wins less its losses; or for a classifier, the label that leads in that."""
        net = np.zeros((len(self.weights), len(self.task.labels)))
        shares = self.pair_weights / self.weights[self.rows]
        np.add.at(net, (self.rows, self.better), shares)
        np.add.at(net, (self.rows, self.worse), -shares)
        return np.asarray(net.argmax(axis=1)) if classifier else net

    def evaluate(self, scored: Scored) -> Evaluation:
        ranks = self.task.predict(scored.scores)
        are_right = ranks[self.rows, self.better] < ranks[self.rows, self.worse]

        def measures(masses: Floats) -> list[Measure]:
            share = mean_of(are_right, self.pair_weights * (masses[self.rows] > 0))
            return [Measure("pairs in the right order", share, 0.5, "share")]

        note = "A pair is two labels that a row ranks differently."
        return Evaluation(self.masses, measures, note=note)


def _rank(scores: Sequence[tree.Score], position: int) -> tree.Value:
    """One more than the number of labels ahead, of which the earlier ones win ties."""
    terms: list[tree.Value] = [tree.Constant(1)]
    for other, score in enumerate(scores):
        if other != position:
            is_ahead = tree.Compare(score, ">=" if other < position else ">", scores[position])
            terms.append(tree.only_if(is_ahead, tree.Constant(1)))
    return tree.Sum(tuple(terms))


def _triple_columns(triples: Any) -> list[list[Any]]:
    """The rows, the better labels and the worse labels."""
    triples = containers.readable(triples)
    if nw.dependencies.is_into_dataframe(triples):
        frame = nw.from_native(triples, eager_only=True)
        if {"better", "worse"} <= set(frame.columns):
            others = [name for name in frame.columns if name not in ("better", "worse")]
            frame = frame[[*others, "better", "worse"]]
        triples = frame.rows()
    table = np.array(triples, dtype=object)
    if table.ndim != 2 or table.shape[1] != 3:
        raise ValueError("preferences must be a list of (row, better label, worse label)")
    return [[plain(cell) for cell in column] for column in table.T]


def _check_triple(at: int, row: Any, better: Any, worse: Any, n_rows: int) -> None:
    is_number = isinstance(row, int | float) and not isinstance(row, bool)
    if not (is_number and 0 <= row < n_rows and row % 1 == 0):
        raise ValueError(f"preference {at} names row {row!r}, but X has rows 0 to {n_rows - 1}")
    if is_missing(better) or is_missing(worse) or better == worse:
        raise ValueError(
            f"preference {at} needs two different labels, got {better!r} and {worse!r}"
        )


def checked_ranks(ranks: Any, unranked: Any) -> tuple[Floats, list[str] | None]:
    """Valid positions. With `unranked="last"`, unknown ones become infinite."""
    last = _checks.choice("unranked", unranked, ("unknown", "last")) == "last"
    if ranks is None:
        raise ValueError("PRLRanker requires y to be passed, but the target y is None")
    positions, names = as_matrix(ranks, "the ranks")
    n_labels = positions.shape[1]
    if n_labels < 2:
        raise ValueError(f"a ranking needs two labels, but the ranks have {n_labels} column")
    valid = (positions >= 1) & (positions <= n_labels) & (np.rint(2 * positions) == 2 * positions)
    if (bad := ~valid & ~np.isnan(positions)).any():
        row, label = np.argwhere(bad)[0].tolist()
        raise ValueError(
            f"row {row} gives label {names[label] if names else label!r} the rank "
            f"{positions[row, label]:g}; ranks are positions from 1, the best, to {n_labels}, "
            "or NaN where unknown"
        )
    return np.where(last & np.isnan(positions), np.inf, positions), names


def _check_size(n_preferences: int, n_labels: int) -> None:
    if n_labels > MAX_CLASSES:
        raise ValueError(f"there are {n_labels:,} labels; at most {MAX_CLASSES:,} are supported")
    if n_preferences > MAX_PREFERENCES:
        raise ValueError(
            f"the ranks give up to {n_preferences:,} preferences; at most {MAX_PREFERENCES:,} are "
            "supported. Sample the rows, or pass some of the pairs to fit_preferences"
        )
