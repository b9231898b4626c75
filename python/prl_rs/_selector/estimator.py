"""The scikit-learn selector."""

from dataclasses import KW_ONLY
from typing import Any

import narwhals as nw
import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import get_tags
from sklearn.utils._set_output import _get_output_config
from sklearn.utils.validation import check_is_fitted

from prl_rs import _checks
from prl_rs import _jobs as jobs
from prl_rs._data import containers
from prl_rs._data.partitions import collecting
from prl_rs._data.source import Source
from prl_rs._options import option
from prl_rs._parameters import PUBLIC_MODULE, Parameterised, with_parameters
from prl_rs._selector import inputs, linear, resampling, sampled
from prl_rs._selector.features import Features
from prl_rs._selector.outcome import Play
from prl_rs._types import Array

MAX_ROUNDS = MAX_RESAMPLES = 100_000
_LINEAR_ROUNDS, _SAMPLED_ROUNDS = 40, 60
#: Each group with coefficients of its own costs a pass over all rows.
MAX_SEPARATE = 500


@with_parameters
class GameSelector(SelectorMixin, Parameterised):
    """Selects `k` columns by a game against a player who picks the rows that they predict worst.

    X may hold text, categories, dates and gaps, and a column is kept or dropped whole. The
    selection is the best response met, not an equilibrium.

    Parameters
    ----------
    k : int or "auto", default=10
        How many columns to keep; all, if there are no more. Required ones count, and a group of
        columns counts as one. "auto" takes the fewest, up to 100, whose held-out loss is within a
        standard error of the lowest.
    estimator : estimator, optional
        A scikit-learn model whose held-out score is the payoff. None is a linear fit, by least
        squares or for classes by the logistic loss. That is far faster and sets outliers aside, but
        sees only linear effects.
    scoring : str or callable, optional
        The score of `estimator`, as in cross-validation.
    task : {"auto", "regression", "classification"}, default="auto"
        "regression" or "classification". "auto" follows `estimator`. Without one, it takes text,
        booleans and categoricals for classes, and so too whole numbers with two values, or with up
        to 20 that each occur three times on average.
    required_features : list, optional
        Names or positions of columns that are always kept.
    feature_groups : list of lists, optional
        Lists of columns that are kept or dropped together.
    categorical_features : "from_dtype" or array-like, default="from_dtype"
        For the linear fit, as in `PRLClassifier`.
    hard_share : float, default=0.2
        The share of the rows on which the row player may put all its weight.
    adversary : float or "auto", default="auto"
        The weight of the row player's choice in the payoff, from 0 to 1. "auto" is 1 with groups
        and 0 with an `estimator`. Otherwise it is 0, or up to 0.5 if that clearly lowers the
        held-out loss.
    shrinkage : {"auto", "lasso"} or float, default="auto"
        How the linear fit avoids selecting noise. "lasso" takes the first columns on the lasso's
        path. A number is the ridge, on standardised columns, of a search for the best subset: 0 is
        none, and 3 nearly judges each column alone. "auto" goes by held-out loss.
    outlier_cutoff : float or None, default=8.0
        In a least-squares regression, rows beyond this many robust deviations are set aside before
        the game. 5 guards better against leverage points, 3 suits flagging rows, and None keeps
        all. No row is set aside if there are under 8, or if half of y is one value, and three
        quarters of each group always stay.
    group_coefficients : {"shared", "separate"}, default="shared"
        Whether the groups given to `fit` have "shared" or "separate" coefficients.
    n_rounds : int, optional
        Rounds of play. None is 40, or 60 with an `estimator`.
    n_resamples : int, default=0
        How many times to repeat the whole fit on a random half of the rows.
    n_jobs : int, optional
        Threads for the linear fit, where None is all; joblib's workers for an `estimator`.
    random_state : int or numpy.random.Generator, optional
        Seeds those halves, and the draws for an `estimator`. The linear fit draws nothing: its
        folds follow from the rows' content.
    verbose : int, default=0
        1 shows the resamples, and the rounds of an `estimator`, on standard error.

    Attributes
    ----------
    support_ : ndarray of bool
        Whether each column is selected.
    held_out_score_ : float or None
        The share of a constant's loss that a plain fit saves on held-out inliers, when the columns
        are selected without them too. It is R², or for classes the same share of the log loss;
        noise gets 0 or less. With an `estimator` it is its mean score on the halves that the
        resamples leave out, and None without resamples.
    resampled_frequencies_ : ndarray or None
        How often each column is selected in the resamples; None without any.
    adversary_ : float
        The value that was used.
    shrinkage_ : float, "lasso" or None
        The value that was used.
    feature_frequencies_ : ndarray
        How often each column was played in the second half of the rounds. It describes the game,
        and is no measure of confidence.
    row_hardness_ : ndarray
        The row player's mean probability for each row in that half. A pickle leaves it out.
    inlier_mask_ : ndarray of bool
        False for the rows that were set aside as outliers. A pickle leaves it out.
    coef_, intercept_ : ndarray
        The least-squares fit on the inliers, with 0 for columns that are left out and NaN for a
        selected column of categories. Groups are weighed as the game ended. Leading axes are the
        groups if they are separate, then the classes if there are over two.
    bounds_ : tuple of float
        On the training rows, the share of a constant's loss that the game's fit saves against its
        worst case, and the least that the row player held a response to. With an `estimator`, this,
        the fit and `shrinkage_` are None.
    classes_, groups_ : ndarray
        The classes and the groups in the order of those axes, or None.
    n_features_in_ : int
        The number of columns of X.
    feature_names_in_ : ndarray
        Their names, if X had any.

    Examples
    --------
    >>> import numpy as np
    >>> from prl_rs import GameSelector
    >>> X = np.random.default_rng(0).normal(size=(200, 10))
    >>> GameSelector(k=2).fit(X, X[:, 3] - 2 * X[:, 7]).get_support(indices=True).tolist()
    [3, 7]
    """

    __module__ = PUBLIC_MODULE
    _OF_ROWS = ("row_hardness_", "inlier_mask_", "_row_losses")

    k: int | str = 10
    estimator: Any = None
    _: KW_ONLY
    scoring: Any = None
    task: str = "auto"
    required_features: Any = None
    feature_groups: Any = None
    categorical_features: Any = "from_dtype"
    hard_share: float = 0.2
    adversary: float | str = "auto"
    shrinkage: float | str = "auto"
    outlier_cutoff: float | None = 8.0
    group_coefficients: str = "shared"
    n_rounds: int | None = None
    n_resamples: int = 0
    n_jobs: int | None = None
    random_state: Any = None
    verbose: int = 0

    @collecting
    def fit(
        self, X: Any, y: Any, *, groups: Any = None, sample_weight: Any = None
    ) -> "GameSelector":
        """Select the columns. A failed fit changes nothing.

        Parameters
        ----------
        X : table
            An array, a sparse matrix, or a pandas, Polars or Arrow table. Text, dates and missing
            values need no preparation.
        y : array-like
            A class or a number for each row.
        groups : array-like, optional
            A label for each row. The selection then serves the worst group best.
        sample_weight : array-like, optional
            Each row's weight.

        Returns
        -------
        self
            The fitted estimator.
        """
        source = Source(X)
        target = inputs.Target.read(y, sample_weight, self._task(), source.n_rows)
        names, codes = inputs.group_codes(groups, target.weights)
        seed, verbose = jobs.seed(self.random_state), jobs.is_verbose(self.verbose)
        n_resamples = _checks.integer("n_resamples", self.n_resamples, 0, MAX_RESAMPLES)
        payoff = self._payoff(source, target, names, codes, seed)
        outcome = payoff.select(target)
        held_out_score, resampled_frequencies = outcome.held_out_score, None
        if n_resamples:
            resampled = resampling.run(payoff, target, codes, n_resamples, seed, verbose)
            resampled_frequencies = resampled.frequencies
            if held_out_score is None:
                held_out_score = resampled.held_out_score

        # Not `validate_data`: scikit-learn 1.6 does not see the names of a recent Polars frame.
        self.n_features_in_ = source.n_columns
        self.__dict__.pop("feature_names_in_", None)
        if source.names is not None:
            self.feature_names_in_ = np.array(source.names, dtype=object)
        self.support_: Array = outcome.support
        self.held_out_score_, self.resampled_frequencies_ = held_out_score, resampled_frequencies
        self.adversary_, self.shrinkage_ = outcome.strength, outcome.shrinkage
        self._row_losses = outcome.losses
        self.feature_frequencies_, self.row_hardness_ = outcome.frequencies, outcome.hardness
        self.inlier_mask_, self.bounds_ = outcome.inliers, outcome.bounds
        self.coef_, self.intercept_ = outcome.coef, outcome.intercept
        self.classes_, self.groups_ = target.classes, names
        return self

    @collecting
    def transform(self, X: Any) -> Any:
        """The selected columns. A frame stays a frame, with its names and dtypes."""
        check_is_fitted(self)
        X = containers.readable(X)
        if not (nw.dependencies.is_into_dataframe(X) or nw.dependencies.is_polars_lazyframe(X)):
            return super().transform(X)
        source, names = Source(X), getattr(self, "feature_names_in_", None)
        source.check_columns(None if names is None else names.tolist(), self.n_features_in_)
        selected = source.take(columns=np.flatnonzero(self.support_))
        # scikit-learn converts only arrays, and frames of the library that it was asked for.
        wanted = _get_output_config("transform", self)["dense"]
        frame = nw.from_native(selected, eager_only=True)
        if wanted == "default" or wanted == frame.implementation.value:
            return selected
        return frame.to_pandas() if wanted == "pandas" else frame.to_polars()

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return self.support_.copy()

    def _payoff(
        self, source: Source, target: inputs.Target, groups: Array | None, codes: Array, seed: int
    ) -> linear.Payoff | sampled.Payoff:
        play, cutoff, shrinkage = self._play(source), self.outlier_cutoff, self._shrinkage()
        if cutoff is not None:
            cutoff = _checks.number("outlier_cutoff", cutoff, most=1e100)
        separate = self._has_separate_coefficients(groups)
        if self.estimator is None:
            if self.scoring is not None:
                raise ValueError("scoring needs an estimator; the linear fit has its own loss")
            X = linear.Coded.read(source, self.categorical_features, target.weights > 0)
            return linear.Payoff(X, codes, separate, cutoff, shrinkage, play)
        if groups is not None:
            raise ValueError("groups need the linear payoff; leave out estimator")
        if shrinkage is not None:
            raise ValueError("shrinkage needs the linear payoff; leave out estimator")
        verbose = jobs.is_verbose(self.verbose)
        return sampled.Payoff(
            source, self.estimator, self.scoring, play, seed, self.n_jobs, verbose
        )

    def _shrinkage(self) -> float | str | None:
        if not isinstance(self.shrinkage, str):
            return _checks.number("shrinkage", self.shrinkage, zero=True, most=1e6)
        if self.shrinkage not in ("auto", "lasso"):
            raise ValueError(
                f'shrinkage must be "auto", "lasso" or a number, got {self.shrinkage!r}'
            )
        return None if self.shrinkage == "auto" else self.shrinkage

    def _has_separate_coefficients(self, groups: Array | None) -> bool:
        choices = ("shared", "separate")
        if _checks.choice("group_coefficients", self.group_coefficients, choices) == "shared":
            return False
        if groups is None:
            raise ValueError('group_coefficients="separate" needs the groups; pass them to fit')
        if len(groups) > MAX_SEPARATE:
            raise ValueError(
                f"at most {MAX_SEPARATE} groups can have separate coefficients, got {len(groups):,}"
            )
        return True

    def _task(self) -> str:
        if self.task != "auto" or not hasattr(self.estimator, "__sklearn_tags__"):
            return self.task
        if is_classifier(self.estimator):
            return "classification"
        return "regression" if is_regressor(self.estimator) else "auto"

    def _play(self, source: Source) -> Play:
        features = Features.read(source.labels, self.required_features, self.feature_groups)
        k = None
        if not _checks.is_auto(self.k):
            k = min(_checks.integer("k", self.k, 1), features.count)
            if k < features.n_required:
                raise ValueError(
                    f"{option('required_features')} takes {features.n_required} places, but k is "
                    f"only {k}"
                )
        rounds = self.n_rounds
        if rounds is None:
            rounds = _LINEAR_ROUNDS if self.estimator is None else _SAMPLED_ROUNDS
        strength = None
        if not _checks.is_auto(self.adversary):
            strength = _checks.number("adversary", self.adversary, zero=True, most=1)
        return Play(
            features=features,
            k=k,
            hard_share=_checks.number("hard_share", self.hard_share, most=1),
            strength=strength,
            rounds=_checks.integer("n_rounds", rounds, 1, MAX_ROUNDS),
            threads=jobs.threads(self.n_jobs),
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.sparse = tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        if hasattr(self.estimator, "__sklearn_tags__"):
            own = get_tags(self.estimator).input_tags
            tags.input_tags.sparse, tags.input_tags.allow_nan = own.sparse, own.allow_nan
        return tags
