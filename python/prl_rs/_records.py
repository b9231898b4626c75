"""The records that cross to Rust and back. Where there is a choice of shapes, `kind` says which.

Their other halves are in rust/python/.
"""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias, TypedDict

from prl_rs._types import Array, Floats

# Data


class DenseTable(TypedDict):
    kind: Literal["float64", "float32"]
    #: Contiguous, by rows or by columns.
    values: Array


class SparseTable(TypedDict):
    """Compressed columns."""

    kind: Literal["sparse"]
    starts: Array
    rows: Array
    values: Floats
    n_rows: int


Table: TypeAlias = DenseTable | SparseTable


class NumericColumn(TypedDict):
    """An infinite cell fails every comparison, and is not missing. Ordinal columns get no ramps."""

    kind: Literal["number", "ordinal"]


class CategoricalColumn(TypedDict):
    """Cells are codes below `count`, -1 for a category that no rule may name, or NaN."""

    kind: Literal["categories"]
    count: int


Column: TypeAlias = NumericColumn | CategoricalColumn


class RowFacts(TypedDict):
    """What every kind of labels has. Each array has one entry a row."""

    n_labels: int
    #: The mass in the loss.
    weights: Floats
    #: As the user gave them, before class weights.
    sample_weights: Floats
    weight_kind: Literal["auto", "count", "relative"]
    #: Codes of 32 bits.
    groups: Array | None
    #: Added to the scores. Flat, with one for each label of each row.
    offsets: Floats | None


class ClassLabels(RowFacts):
    kind: Literal["classes"]
    codes: Array


class NumberLabels(RowFacts):
    kind: Literal["numbers"]
    values: Floats
    #: If each row sums up many events, as a region's claims, how many there are in all.
    events: float | None


class PreferenceLabels(RowFacts):
    """These arrays have one entry a preference."""

    kind: Literal["preferences"]
    rows: Array
    better: Array
    worse: Array
    masses: Floats


Labels: TypeAlias = ClassLabels | NumberLabels | PreferenceLabels

# Features


class End(TypedDict):
    value: float
    closed: bool


class Interval(TypedDict):
    kind: Literal["interval"]
    column: int
    low: End | None
    high: End | None
    or_missing: bool


class Among(TypedDict):
    kind: Literal["among"]
    column: int
    #: Sorted, and never empty.
    codes: list[int]
    negated: bool
    or_missing: bool


class Missing(TypedDict):
    kind: Literal["missing"]
    column: int
    negated: bool


class Ramp(TypedDict):
    """`(x - zero) / (one - zero)`, kept between 0 and 1."""

    kind: Literal["ramp"]
    column: int
    zero: float
    one: float
    #: Whether a missing value gives 1, not 0.
    or_missing: bool


Condition: TypeAlias = Interval | Among | Missing | Ramp


class Product(TypedDict):
    kind: Literal["product"]
    conditions: list[Condition]
    factors: list[int]


class WaveTerm(TypedDict):
    column: int
    frequency: float


class Wave(TypedDict):
    kind: Literal["wave"]
    terms: list[WaveTerm]
    phase: float


class Computed(TypedDict):
    """A `CustomFeature` on its way to Rust, with its value on each row."""

    kind: Literal["computed"]
    source: Any
    values: Floats


class Custom(TypedDict):
    """A `CustomFeature` on its way back."""

    kind: Literal["custom"]
    source: Any


Feature: TypeAlias = Product | Wave | Computed
FoundFeature: TypeAlias = Product | Wave | Custom


class Term(TypedDict):
    feature: Feature
    weights: list[float]


class Model(TypedDict):
    terms: list[Term]
    intercept: list[float]


# Feature spaces


class RuleSpace(TypedDict):
    kind: Literal["rules"]
    degree: int
    relations: list[str] | None


class RampSpace(TypedDict):
    kind: Literal["ramps"]
    degree: int


class PolynomialSpace(TypedDict):
    kind: Literal["polynomial"]
    degree: int


class FourierSpace(TypedDict):
    kind: Literal["fourier"]
    #: None standardises the columns.
    gamma: float | None
    n_columns: int


class Tree(TypedDict):
    """One entry a node. A leaf has negative children."""

    left: Array
    right: Array
    columns: Array
    thresholds: Floats
    missing_left: Array


class PathSpace(TypedDict):
    kind: Literal["paths"]
    trees: list[Tree]


class ExternalSpace(TypedDict):
    kind: Literal["external"]
    #: It is called with a seed.
    draw: Callable[[int], Computed]


Space: TypeAlias = (
    RuleSpace | RampSpace | PolynomialSpace | FourierSpace | PathSpace | ExternalSpace
)

# Solvers


class AutoSolver(TypedDict):
    kind: Literal["auto"]


class FictitiousSolver(TypedDict):
    kind: Literal["fictitious_play"]
    n_iter: int
    restarts: int


class IterativeSolver(TypedDict):
    kind: Literal["regret_matching", "multiplicative_weights", "incremental_weights"]
    max_iter: int


class SampledSolver(TypedDict):
    kind: Literal["sampled_games"]
    size: int
    risk: float


class Question(TypedDict):
    """A game for an external solver."""

    by_column: Floats
    n_rows: int
    #: The most probability that each row may get.
    caps: list[float] | None
    seconds: float | None


class Answer(TypedDict):
    row_strategy: Floats
    column_strategy: Floats
    n_iter: int


class ExternalSolver(TypedDict):
    kind: Literal["external"]
    #: It starts a solve, and returns a function that waits briefly for the answer.
    start: Callable[[Question], Callable[[], Answer | None]]


Solver: TypeAlias = AutoSolver | FictitiousSolver | IterativeSolver | SampledSolver | ExternalSolver


class Solution(Answer):
    value: float
    lower: float
    upper: float
    stop_reason: str


# A fit


class DealtFolds(TypedDict):
    kind: Literal["folds"]
    #: None leaves it to the core.
    count: int | None


class Split(TypedDict):
    """Positions of rows, of 32 bits."""

    training: Array
    held_out: Array


class GivenFolds(TypedDict):
    kind: Literal["given"]
    splits: list[Split]


Splitting: TypeAlias = DealtFolds | GivenFolds


class AnyInteractions(TypedDict):
    kind: Literal["any"]


class FewInteractions(TypedDict):
    kind: Literal["at_most"]
    count: int


class ListedInteractions(TypedDict):
    kind: Literal["within"]
    #: Each is sorted, and holds owners.
    sets: list[list[int]]


Interactions: TypeAlias = AnyInteractions | FewInteractions | ListedInteractions


class Scale(TypedDict):
    """The units that the core gave a numeric target."""

    size: float
    deviation: float
    robust_deviation: float
    error: float


class ScaledLoss(TypedDict):
    name: str
    parameter: float
    scale: Scale


class Slopes(TypedDict):
    #: The mean over the rows.
    loss: float
    #: For each output, the gradient in the weight of each term, and last in the intercept.
    gradients: list[list[float]]


class Shards(TypedDict):
    """The rows of which the core's input is a weighted sample."""

    n_rows: int
    visit: Callable[[Model, Scale], Slopes]


class Refit(TypedDict):
    #: So many of the required features, from the first, were chosen by the fit before.
    n_chosen: int
    #: As that fit gave it. None stands for a fit at the price `alpha`.
    shrinkage: float | None


class SmoothMargin(TypedDict):
    kind: Literal["smooth"]
    #: A name from rust/loss/.
    loss: str
    #: A quantile's level, or a Tweedie power.
    loss_parameter: float
    splitting: Splitting
    #: None is chosen by validation.
    alpha: float | None
    max_rules: int | None
    #: Always in the model, and counted in its cap.
    required: list[Feature]
    #: With this, no other features are looked for.
    refit: Refit | None
    #: For two classes, the largest whole multiple of one size that a weight may be.
    max_points: int | None


class SoftMargin(TypedDict):
    kind: Literal["soft"]
    solver: Solver
    nu: float


class HardMargin(TypedDict):
    kind: Literal["hard"]
    solver: Solver


Margin: TypeAlias = SmoothMargin | SoftMargin | HardMargin


class Settings(TypedDict):
    margin: Margin
    guided: bool
    budget: int
    dynamic_budget: bool
    bias: bool
    #: Each column's monotonic constraint, or no entry at all.
    directions: list[int]
    interactions: Interactions
    #: The user's column that each column is part of, or no entry at all.
    owners: list[int]
    max_epochs: int
    tol: float
    seed: int
    shards: Shards | None


class Epoch(TypedDict):
    epoch: int
    value: float
    lower: float
    upper: float
    columns: int
    columns_used: int
    seconds: float


class Job(TypedDict):
    """How a call is run."""

    threads: int
    max_time: float | None
    progress: Callable[[Epoch], None] | None


class FoundRule(TypedDict):
    feature: FoundFeature
    weights: list[float]
    support: float
    precision: float
    #: Of a numeric target, where the feature is not 0.
    target_mean: float | None
    #: The mean, the standard deviation and the range of the feature's values on the training rows.
    mean: float
    deviation: float
    span: float


class Validation(TypedDict):
    """Mean losses on held-out rows, of the model and of one without rules."""

    loss: float
    null_loss: float


class Fit(TypedDict):
    rules: list[FoundRule]
    intercept: list[float]
    value: float
    lower: float
    upper: float
    history: list[Epoch]
    stop_reason: str
    alpha: float | None
    hardness: Floats
    validation: Validation | None
    #: Under the smooth margin, the ridge with which a refit would keep the size of the weights.
    shrinkage: float | None
    #: Under `max_points`, the log-odds of one point.
    point_size: float | None
    #: Nearly all their categories are too rare to be named.
    unusable_columns: list[int]
    #: Their signal is spread over more categories than rules can list.
    unlisted_columns: list[int]


# Feature selection


class NumberTarget(TypedDict):
    kind: Literal["numbers"]
    values: Floats


class ClassTarget(TypedDict):
    kind: Literal["classes"]
    codes: Array
    n_classes: int


class Observations(TypedDict):
    table: Table
    #: For each column: 0 if it holds numbers; and the feature that it is selected as part of.
    n_categories: Array
    features: Array
    target: NumberTarget | ClassTarget
    weights: Floats
    groups: Array


class SelectionSettings(TypedDict):
    k: int | None
    n_required: int
    #: A ridge, or "lasso".
    shrinkage: float | str | None
    hard_share: float
    strength: float | None
    cutoff: float | None
    grouped: bool
    separate: bool
    rounds: int


class Selection(TypedDict):
    features: list[int]
    #: The columns that have coefficients.
    fitted: list[int]
    #: By group, output and fitted column; the intercept comes last.
    coefficients: list[list[list[float]]]
    frequencies: Floats
    hardness: Floats
    losses: Floats
    inliers: Array
    lower: float
    upper: float
    shrinkage: float | str
    strength: float
    held_out_score: float


class RSquaredPayoff(TypedDict):
    kind: Literal["r_squared"]
    observations: Observations
    fit_all: bool


class ExternalPayoff(TypedDict):
    kind: Literal["external"]
    function: Callable[[list[int], list[int]], float]


class Side(TypedDict):
    """A player picks `size` out of `n_items`."""

    n_items: int
    size: int


class SubsetGame(TypedDict):
    payoff: RSquaredPayoff | ExternalPayoff
    features: Side
    rows: Side


class TreeSearch(TypedDict):
    kind: Literal["tree_search"]
    n_iter: int
    exploration: float


class SampledMethod(TypedDict):
    kind: Literal["projected_gradient", "smoothing"]
    n_iter: int
    n_samples: int


SubsetMethod: TypeAlias = TreeSearch | SampledMethod


class Marginals(TypedDict):
    features: list[float]
    rows: list[float]


class Choice(TypedDict):
    members: list[int]
    probability: float


class Equilibrium(TypedDict):
    features: list[Choice]
    rows: list[Choice]
    value: float


class Strategy(TypedDict):
    marginals: list[float]
    choices: list[Choice] | None
