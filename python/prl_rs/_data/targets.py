"""Checks the labels and weights of a classification, and codes them for Rust."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, ClassVar, Protocol

import numpy as np
from sklearn.utils import column_or_1d

from prl_rs import _checks, _records
from prl_rs._data import containers
from prl_rs._data.cells import is_missing, plain
from prl_rs._types import Array, Floats

MAX_CLASSES = 10_000
#: More classes than this look like measurements if the usual one has fewer rows than that,
_FEW_CLASSES, _FEW_ROWS = 20, 5
#: and so do more numbers than this that leave most of their range unused.
_MANY_NUMBERS = 100
_CLASSES_SHOWN = 10


class Answers(Protocol):
    """What a fit needs of the targets of any task."""

    #: The kind of the model's `Output`.
    task: ClassVar[str]
    #: What went wrong if a hard or soft margin ends at 0.
    unmet: ClassVar[str]

    @property
    def classes(self) -> Array:
        """One label for each score."""

    @property
    def weights(self) -> Floats:
        """Each row's mass in the loss."""

    @property
    def sample_weights(self) -> Floats:
        """Each row's weight as the user gave it."""

    @property
    def loss(self) -> str: ...

    @property
    def loss_parameter(self) -> float:
        """A quantile's level, or a Tweedie power."""

    def for_core(self, facts: _records.RowFacts) -> _records.Labels: ...

    def for_forest(self, classifier: bool) -> Array:
        """The `y` of a scikit-learn forest."""

    def for_splitter(self) -> Array:
        """One value a row, by which a splitter may stratify."""


@dataclass(frozen=True)
class Targets:
    """Rows of weight 0 have code 0, and no say in `classes`."""

    task: ClassVar[str] = "classes"
    unmet: ClassVar[str] = "the classes were not separated"
    loss_parameter: ClassVar[float] = 0.0

    classes: Array
    codes: Array
    weights: Floats
    sample_weights: Floats

    @classmethod
    def read(cls, y: Any, sample_weight: Any, class_weight: Any, n_rows: int) -> "Targets":
        labels = checked_labels(y, n_rows)
        weights = weights_of(sample_weight, n_rows)
        kept = weights > 0
        classes, kept_codes = distinct(labels[kept])
        if len(classes) < 2:
            raise ValueError(f"y has only one class, {classes.tolist()[0]!r}; two are needed")
        if len(classes) > MAX_CLASSES:
            raise ValueError(
                f"y has {len(classes):,} classes; at most {MAX_CLASSES:,} are supported"
            )
        codes = np.zeros(n_rows, dtype=np.uint32)
        codes[kept] = kept_codes
        if class_weight is None:
            return cls(classes, codes, weights, weights)
        if isinstance(class_weight, str) and class_weight == "balanced":
            totals = np.bincount(codes, weights)
            factors = totals.mean() / totals
        else:
            factors = class_factors(class_weight, classes, labels)
        # Read again, since a factor of 0 takes its class out.
        weighted = cls.read(labels, weights * factors[codes], None, n_rows)
        return replace(weighted, sample_weights=np.where(weighted.weights > 0, weights, 0.0))

    @classmethod
    def among(cls, classes: Array, y: Any, sample_weight: Any, n_rows: int) -> "Targets":
        """Labels that are coded as a model's `classes`, of which some may not occur."""
        labels, weights = checked_labels(y, n_rows), weights_of(sample_weight, n_rows)
        seen, places = distinct(labels[weights > 0])
        codes = np.zeros(n_rows, dtype=np.uint32)
        codes[weights > 0] = np.array([position_of(label, classes, "y") for label in seen])[places]
        return cls(classes, codes, weights, weights)

    def look_like_measurements(self) -> bool:
        n_classes = len(self.classes)
        sizes = np.bincount(self.codes[self.weights > 0])
        if n_classes > _FEW_CLASSES and np.median(sizes) < _FEW_ROWS:
            return True
        if n_classes <= _MANY_NUMBERS or not all(isinstance(x, Real) for x in self.classes):
            return False
        return float(self.classes[-1]) - float(self.classes[0]) > 2 * n_classes

    @property
    def loss(self) -> str:
        return "binomial" if len(self.classes) == 2 else "multinomial"

    def for_core(self, facts: _records.RowFacts) -> _records.ClassLabels:
        return {"kind": "classes", "codes": self.codes, **facts}

    def for_forest(self, classifier: bool) -> Array:
        return self.codes

    def for_splitter(self) -> Array:
        return self.codes


def as_labels(given: Any) -> Array:
    """An array in which each label keeps its type."""
    given = containers.as_array(given)
    types = set(map(type, given)) if isinstance(given, list | tuple) else set()
    text_beside_others = str in types and len(types) > 1
    labels = np.asarray(given, dtype=object if text_beside_others else None)
    # NumPy's variable-width strings have no name that a model file could hold.
    return labels.astype(object) if labels.dtype.kind == "T" else labels


def one_a_row(y: Any, n_rows: int) -> Array:
    if y is None:
        raise ValueError("this estimator requires y to be passed, but the target y is None")
    given = as_labels(y)
    if given.dtype.names is not None:
        raise ValueError(
            f"y has the fields {list(given.dtype.names)}, as a survival target does, but must hold "
            "one value a row. To keep the censoring, fit PRLRegressor(loss='poisson') to the "
            "events, with offset=np.log(time): its factors are then hazard ratios"
        )
    values: Array = column_or_1d(given, warn=True)
    if len(values) != n_rows:
        raise ValueError(f"X has {n_rows} rows but y has {len(values)}")
    return values


def checked_labels(y: Any, n_rows: int) -> Array:
    labels = one_a_row(y, n_rows)
    objects = labels.dtype == object
    missing = [is_missing(x) for x in labels] if objects else labels != labels
    if np.any(missing):
        raise ValueError(f"y is missing (NaN) in row {np.argmax(missing)}")
    if labels.dtype.kind == "f" and not np.isfinite(labels).all():
        raise ValueError(f"y holds an infinity in row {np.argmax(np.isinf(labels))}")
    floats = np.array([x for x in labels if isinstance(x, float)]) if objects else labels
    if floats.dtype.kind == "f" and (floats % 1 != 0).any():
        raise ValueError("Unknown label type: continuous. y must hold classes, not measurements")
    return labels


def are_equal(labels: Array, predicted: Array, classes: Array) -> Array:
    """Row by row, for any labels that a fit takes. scikit-learn's metrics take only some."""
    if labels.dtype.kind != predicted.dtype.kind:
        labels, predicted = _as_objects(labels), _as_objects(predicted)
    if _are_text(labels).isdisjoint(_are_text(classes)):
        raise ValueError(
            f"y holds labels such as {labels[0]!r}, but the classes are such as {classes[0]!r}"
        )
    return np.asarray(labels == predicted, dtype=bool)


def position_of(label: Any, classes: Array, name: str) -> int:
    known = _as_objects(classes).tolist()
    if np.ndim(label) or plain(label) not in known:
        shown = ", ".join(map(repr, known[:_CLASSES_SHOWN]))
        rest = ", ..." if len(known) > _CLASSES_SHOWN else ""
        raise ValueError(f"{name} has {plain(label)!r}, but the model's classes are {shown}{rest}")
    return int(known.index(plain(label)))


def _as_objects(labels: Array) -> Array:
    # Finer times would turn into integers.
    return (labels.astype("datetime64[us]") if labels.dtype.kind == "M" else labels).astype(object)


def _are_text(labels: Array) -> set[bool]:
    if labels.dtype != object:
        return {labels.dtype.kind == "U"}
    return {issubclass(held, str) for held in set(map(type, labels))}


def distinct(labels: Array) -> tuple[Array, Array]:
    if labels.dtype != object:
        return np.unique(labels, return_inverse=True)
    try:
        ordered = sorted(set(labels))
    except TypeError:
        ordered = sorted(set(labels), key=repr)
    codes = {label: code for code, label in enumerate(ordered)}
    return np.fromiter(ordered, dtype=object), np.array([codes[label] for label in labels])


def weights_of(sample_weight: Any, n_rows: int, name: str = "sample_weight") -> Floats:
    weights = checked_weights(sample_weight, n_rows, name)
    if sample_weight is not None and weights.max(initial=0) < 1e-200:
        raise ValueError("all sample weights are zero; at least one weight must be positive")
    return weights


def checked_weights(sample_weight: Any, n_rows: int, name: str = "sample_weight") -> Floats:
    """Of some of the rows, which may all have the weight 0."""
    if sample_weight is None:
        return np.ones(n_rows)
    weights = np.array(np.asarray(containers.as_array(sample_weight)), dtype=np.float64)
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(f"{name} has shape {weights.shape}, but there are {n_rows} rows")
    if (bad := ~((weights >= 0) & (weights <= 1e200))).any():
        row = np.argmax(bad)
        raise ValueError(f"{name} must be from 0 to 1e200, but row {row} has {weights[row]}")
    return weights


def class_factors(class_weight: Any, classes: Array, labels: Array) -> Floats:
    """The factor of each class, from a dict by label. `labels` are all that occur."""
    if not isinstance(class_weight, dict):
        raise ValueError(f'class_weight must be None, "balanced" or a dict, got {class_weight!r}')
    # A fold may lack a rare class, so a spare key is a fault only if some class has no key.
    unknown = set(class_weight) - set(labels.tolist())
    if unknown and not set(classes.tolist()) <= set(class_weight):
        raise ValueError(f"class_weight names {unknown.pop()!r}, which is not a class in y")
    factors = (class_weight.get(label, 1.0) for label in classes.tolist())
    return np.array([_checks.number("class_weight", factor, zero=True) for factor in factors])
