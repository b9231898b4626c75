"""The task of predicting one of several classes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from prl_rs import _checks
from prl_rs._data import labels as labelling
from prl_rs._data.cells import plain
from prl_rs._data.labels import MAX_CLASSES, checked_labels, distinct, position_of
from prl_rs._data.rows import weights_of
from prl_rs._model import expression as tree
from prl_rs._model.evaluation import Evaluation, Event, Measure, Scored, mean_of
from prl_rs._model.target import Target
from prl_rs._model.task import Task
from prl_rs._tasks.competing import Competing, best_first
from prl_rs._tasks.information import with_intercept
from prl_rs._types import Array, Floats

#: More classes than this look like measurements if the usual one has fewer rows than that,
_FEW_CLASSES, _FEW_ROWS = 20, 5
#: and so do more numbers than this that leave most of their range unused.
_MANY_NUMBERS = 100


class Classes(Competing, frozen=True):
    """The class with the highest score is predicted."""

    predicts = "label"
    metric = "accuracy"
    unmet = "the classes were not separated"

    @property
    def has_probabilities(self) -> bool:
        return self.has_loss

    @property
    def factor_name(self) -> str | None:
        return "odds ratio" if self.has_probabilities and len(self.labels) == 2 else None

    def decision_function(self, scores: Floats) -> Floats:
        """For two classes, the second's score less the first's."""
        return scores[..., 1] - scores[..., 0] if len(self.labels) == 2 else scores

    def predict(self, scores: Floats) -> Array:
        return np.asarray(self.labels[scores.argmax(axis=1)])

    def probabilities(self, scores: Floats) -> Floats:
        # SciPy's softmax spends longer on its arguments than one row takes to score.
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def reaches(self, scores: Floats, toward: Any, cutoff: Any) -> Array:
        if not self.has_probabilities or self.toward(toward) is None:
            return super().reaches(scores, toward, cutoff)
        label = position_of(self.toward(toward), self.labels, "toward")
        limit = _checks.number("cutoff", cutoff, zero=True, most=1)
        return np.asarray(self.probabilities(scores)[:, label] >= limit)

    def at_cutoff(self, scores: Floats, toward: Any, cutoff: float) -> Array:
        """The class of interest from the cut-off on, and below it the best of the others."""
        reached = self.reaches(scores, toward, cutoff)
        label = position_of(self.toward(toward), self.labels, "toward")
        moved = scores.copy()
        moved[:, label] = np.where(reached, np.inf, -np.inf)
        return self.predict(moved)

    def prediction_expressions(self, scores: Sequence[tree.Score]) -> list[tree.Value]:
        contenders: tuple[tree.Value, ...] = (
            (tree.Constant(0), *scores) if len(scores) == 1 else tuple(scores)
        )
        return [tree.Winner(contenders, tuple(map(plain, self.labels)))]

    def probability_expressions(self, scores: Sequence[tree.Score]) -> tree.Steps:
        if len(scores) > 1:
            return tree.softmax(scores)
        against = scores[0], tree.Difference(tree.Constant(0), scores[0])
        return [], [tree.chance_against(log_odds) for log_odds in against]


@dataclass(frozen=True, kw_only=True)
class ClassTarget(Target):
    """Rows of weight 0 have code 0, and no say in the classes."""

    codes: Array

    @classmethod
    def read(
        cls,
        y: Any,
        sample_weight: Any,
        n_rows: int,
        class_weight: Any = None,
        margin: Any = "smooth",
    ) -> "ClassTarget":
        labels, weights = checked_labels(y, n_rows), weights_of(sample_weight, n_rows)
        codes = np.zeros(n_rows, dtype=np.uint32)
        classes, codes[weights > 0] = distinct(labels[weights > 0])
        if len(classes) < 2:
            raise ValueError(f"y has only one class, {classes.tolist()[0]!r}; two are needed")
        if len(classes) > MAX_CLASSES:
            raise ValueError(
                f"y has {len(classes):,} classes; at most {MAX_CLASSES:,} are supported"
            )
        if class_weight is None:
            task = Classes.of(classes, margin)
            return cls(task=task, codes=codes, weights=weights, sample_weights=weights)
        if isinstance(class_weight, str) and class_weight == "balanced":
            totals = np.bincount(codes, weights)
            factors = totals.mean() / totals
        else:
            factors = labelling.class_factors(class_weight, classes, labels)
        # Read again, since a factor of 0 takes its class out.
        weighted = cls.read(labels, weights * factors[codes], n_rows, None, margin)
        return replace(weighted, sample_weights=np.where(weighted.weights > 0, weights, 0.0))

    @classmethod
    def of(cls, task: Any, y: Any, sample_weight: Any, n_rows: int) -> "ClassTarget":
        """Coded as a model's classes, of which some may not occur."""
        labels, weights = checked_labels(y, n_rows), weights_of(sample_weight, n_rows)
        seen, places = distinct(labels[weights > 0])
        known = np.array([position_of(label, task.labels, "y") for label in seen])
        codes = np.zeros(n_rows, dtype=np.uint32)
        codes[weights > 0] = known[places]
        return cls(task=task, codes=codes, weights=weights, sample_weights=weights)

    @staticmethod
    def strata_of(y: Any, n_rows: int) -> tuple[list[Any], Array]:
        classes, codes = distinct(checked_labels(y, n_rows))
        if len(classes) > MAX_CLASSES:
            raise ValueError(
                f"y has over {MAX_CLASSES:,} classes, which is the most that is supported"
            )
        return classes.tolist(), codes

    @property
    def masses(self) -> Floats:
        """Class weights shape a fit, but are no fact about the rows."""
        return np.asarray(self.sample_weights / self.sample_weights.sum())

    @property
    def base_rates(self) -> tuple[float, ...]:
        return tuple(np.bincount(self.codes, self.masses, len(self.task.labels)).tolist())

    @property
    def loss(self) -> tuple[str, float]:
        return "binomial" if len(self.task.labels) == 2 else "multinomial", 0.0

    @property
    def answers(self) -> Array:
        return self.codes

    @property
    def needed_rows(self) -> list[Array]:
        return [np.flatnonzero(self.codes == code) for code in range(len(self.task.labels))]

    def look_like_measurements(self) -> bool:
        classes, sizes = self.task.labels, np.bincount(self.codes[self.weights > 0])
        if len(classes) > _FEW_CLASSES and np.median(sizes) < _FEW_ROWS:
            return True
        if len(classes) <= _MANY_NUMBERS or not all(isinstance(x, Real) for x in classes):
            return False
        return float(classes[-1]) - float(classes[0]) > 2 * len(classes)

    def reader_of_partitions(self) -> Callable[[Any, Floats], Target]:
        weighted, given = (np.bincount(self.codes, w) for w in (self.weights, self.sample_weights))
        return partial(_of_partition, self.task, weighted / given)

    def information(self, design: Floats, scores: Floats) -> tuple[Floats, Floats]:
        others, chances = self.task.probabilities(scores).T
        return with_intercept(
            design, self.weights * (self.codes - chances), self.weights * chances * others
        )

    def evaluate(self, scored: Scored) -> Evaluation:
        task, scores = self.task, scored.scores
        predicted = scores.argmax(axis=1)
        if task.has_probabilities:
            grades = task.probabilities(scores)
        else:
            # A class's lead over the best of the others orders the rows.
            best, second = np.take_along_axis(scores, best_first(scores)[:, :2], 1).T[:, :, None]
            grades = scores - np.where(scores == best, second, best)
        events = [
            Event(name, self.codes == code, grades[:, code], predicted == code)
            for code, name in enumerate(task.names)
        ]
        toward, watched = task.toward(scored.toward), None
        if toward is not None:
            watched = position_of(toward, task.labels, "toward")

        def measures(masses: Floats) -> list[Measure]:
            shares = np.bincount(self.codes, masses) / masses.sum()
            present, shares = np.flatnonzero(shares), shares[shares > 0]
            accuracy = mean_of(predicted == self.codes, masses)
            auc = float(np.mean([events[code].auc(masses) for code in present]))
            found = [
                Measure("accuracy", accuracy, shares.max(), "share", "the commonest class"),
                Measure("AUC", auc, 0.5, "index", ""),
            ]
            if task.has_probabilities:
                own = grades[np.arange(len(masses)), self.codes].clip(np.finfo(float).eps)
                loss, entropy = mean_of(-np.log(own), masses), abs(shares @ np.log(shares))
                found.append(Measure("log loss", loss, entropy, "index", "the classes' shares"))
            if task.has_probabilities and len(events) == 2:
                brier = mean_of((self.codes - grades[:, 1]) ** 2, masses)
                found.append(
                    Measure("Brier score", brier, float(shares[0] * (1 - shares[0])), "amount")
                )
            return found

        return Evaluation(self.masses, measures, events=events, watched=watched)


def _of_partition(task: Task, factors: Floats, y: Any, weights: Floats) -> ClassTarget:
    seen, places = distinct(checked_labels(y, len(weights)))
    known = {label: code for code, label in enumerate(task.labels.tolist())}
    # Only a class without weight can be missing from the sample.
    codes = np.array([known.get(label, -1) for label in seen.tolist()])[places]
    masses = np.where(codes >= 0, weights * factors[codes], 0.0)
    codes = np.maximum(codes, 0).astype(np.uint32)
    return ClassTarget(task=task, codes=codes, weights=masses, sample_weights=masses)
