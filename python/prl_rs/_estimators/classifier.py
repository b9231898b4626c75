"""The estimator for classes."""

from dataclasses import KW_ONLY, replace
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.metaestimators import available_if

from prl_rs._data import containers
from prl_rs._data.labels import are_equal, checked_labels
from prl_rs._data.partitions import Arguments
from prl_rs._estimators.base import LabelEstimator
from prl_rs._options import option
from prl_rs._parameters import PUBLIC_MODULE, with_parameters
from prl_rs._review import scorecard
from prl_rs._review.scorecard import Scorecard
from prl_rs._tasks.classes import ClassTarget
from prl_rs._warnings import warn


@with_parameters
class PRLClassifier(ClassifierMixin, LabelEstimator):
    """A short list of weighted rules that predicts a class.

    By default it is a shrunken logistic regression on rules that it finds itself. Most users set
    only `max_rules` and what they know about the columns. The attributes are for reading: the model
    cannot be changed through them.

    Parameters
    ----------
    generator : generator or list of generators, optional
        The kind of rule, from `prl_rs.generators`. None is `Rules()`.
    margin : {"smooth", "hard", "soft"}, default="smooth"
        "smooth" gives probabilities and copes with noise. "hard" is the paper's game, for classes
        that can be separated. "soft" lets a share `nu` of the preferences be violated.
    search : {"guided", "random"}, default="guided"
        "guided" seeks the rules that best mend the errors so far; "random" draws them blindly.
    solver : "auto" or solver, default="auto"
        "auto" or an object from `prl_rs.solvers`, for the hard and soft margins.
    alpha : float or "auto", default="auto"
        The smooth margin's price for a unit of weight, against the mean log loss. "auto" lets the
        data set the shrinkage, column by column.
    nu : float, default=0.1
        The soft margin's share, above 0 and at most 1.
    budget : int, default=500
        The candidate rules that a round may add, or without `dynamic_budget` those in all.
    dynamic_budget : bool, default=True
        Whether the rules in use are kept on top of `budget`.
    bias : bool, default=True
        Whether the model may have an intercept.
    max_epochs : int, default=1000
        The most rounds of fitting the weights and adding rules.
    tol : float, optional
        The gap between the bounds that counts as solved. None is 1e-4 of log loss for the smooth
        margin, and 1e-9 of half the payoff range for the others.
    max_rules : int, "auto" or None, default="auto"
        The smooth margin's cap on the number of rules. "auto" is 15 a class; None lifts it.
    categorical_features : "from_dtype" or array-like, default="from_dtype"
        Names, positions or flags of columns to treat as categories, besides those of text, boolean
        or categorical dtype.
    class_weight : dict or "balanced", optional
        "balanced", or a dict from class to a factor on its rows' weights.
    monotonic_cst : dict or array-like, optional
        For two classes, 1 or -1 for each column with which the score of the second class may only
        rise or fall, else 0. A dict may name just the constrained columns. They may hold numbers,
        dates, booleans or ordered categories.
    special_values : dict or list, optional
        Numbers that are codes, such as -7 for "no account": a dict from column to list, or one list
        for all columns of numbers. They fail every comparison, lie outside monotonic constraints,
        and are named as in `months == -7`.
    interaction_cst : str or list of sets, optional
        Which columns may share a rule: "no_interactions", "pairwise", or a list of sets of names or
        positions. The columns in no set form one more.
    required_rules : list of rules, optional
        Rules from `prl_rs.rules.column` or from another model's `rules_`. They are always in the
        model and count in `max_rules`; the search works around them.
    max_points : int, optional
        For two classes, makes each weight a whole number of points up to this size, times one
        scale. The summary then shows the points, and the risk of each total.
    offset_column : str or int, optional
        For two classes, a column of X that holds an offset, in log-odds. No rule reads it. So the
        offset travels with the rows, through pipelines, scorers and model servers.
    cv : int, splitter or iterable, optional
        How the fit is validated: a number of folds, a splitter, or (train, test) pairs.
    weight_kind : {"auto", "count", "relative"}, default="auto"
        "count" takes a weight for that many cases, and "relative" gives its scale no meaning.
        "auto" judges by the data.
    max_time : float, optional
        Seconds after which the fit ends with the best model so far.
    n_jobs : int, optional
        Threads. None is all that the process may use. It never changes the model.
    random_state : int or numpy.random.Generator, optional
        Seeds random draws; None is a fresh seed. The default fit draws nothing.
    verbose : int, default=0
        1 shows a progress bar on standard error.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    rules_ : list of Rule
        The features other than the bias, strongest first.
    intercept_ : ndarray
        The weight of the bias for each class.
    value_ : float
        The value of the game on the features found. By default, the penalised loss that the rules
        save.
    bounds_ : tuple of float
        Its lower and upper bounds.
    history_ : ndarray
        A structured array with `epoch`, `value`, `lower`, `upper`, `columns`, `columns_used` and
        `seconds`.
    stop_reason_ : str
        "optimal", "converged", "exhausted", "budget", "max_epochs" or "max_time".
    alpha_ : float or None
        The price in use under the smooth margin, else None.
    validation_ : dict or None
        A dict with the `loss` on held-out rows and the `null_loss` of the empty model there; None
        if the fit was not validated.
    edits_ : list of dict
        For each call of `edit`, a dict with the rules `dropped`, `added` and `fixed`.
    feature_importances_ : ndarray
        Each column's share of the variation that the rules give the scores.
    row_hardness_ : ndarray
        Each training row's share of the model's errors. A file or a pickle leaves it out.
    n_features_in_ : int
        The number of columns of X.
    feature_names_in_ : ndarray
        Their names, if X had any.

    Examples
    --------
    >>> import pandas as pd
    >>> from prl_rs import PRLClassifier
    >>> X = pd.DataFrame({"dose": list(range(10)) * 10})
    >>> model = PRLClassifier().fit(X, X["dose"] > 6)
    >>> len(model.rules_)
    1
    >>> model.predict([{"dose": 2}, {"dose": 9}]).tolist()
    [False, True]
    """

    __module__ = PUBLIC_MODULE
    _NAME = "PRLClassifier"
    _TARGET = ClassTarget

    _: KW_ONLY
    class_weight: Any = None
    monotonic_cst: Any = None
    max_points: int | None = None
    offset_column: str | int | None = None

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None, offset: Any = None
    ) -> "PRLClassifier":
        """Learn the rules and their weights. A failed fit changes nothing.

        Parameters
        ----------
        X : table
            An array, a sparse matrix, or a pandas, Polars or Arrow table. Text, dates and missing
            values need no preparation. It may be a Dask frame, with Dask series for the rest.
        y : array-like
            Labels of any type.
        sample_weight : array-like, optional
            Each row's weight.
        groups : array-like, optional
            A label for each row. Validation keeps the rows of a group together.
        offset : array-like, optional
            Added to the scores, here and in each prediction: a log-odds for each row, or with more
            than two classes a column for each.

        Returns
        -------
        self
            The fitted estimator.
        """
        return self._train_anywhere(Arguments(X, y, sample_weight, groups, offset))

    def decision_function(self, X: Any, *, offset: Any = None) -> Any:
        """The score of each class; for two classes, the second's less the first's.

        Parameters
        ----------
        X : table
            An array, a sparse matrix, a frame, or dicts, with the columns of the fit.
        offset : array-like, optional
            Added to the scores. A model that was fitted with one needs one; 0 leaves it out.

        Returns
        -------
        ndarray
            Under the smooth margin, in log-odds. It is lazy if X is a Dask frame.
        """
        return self._predicted(X, offset, self._model.task.decision_function)

    def predict(self, X: Any, *, offset: Any = None) -> Any:
        """The class with the highest score; of equals, the first.

        Parameters
        ----------
        X : table
            An array, a sparse matrix, a frame, or dicts, with the columns of the fit.
        offset : array-like, optional
            Added to the scores. A model that was fitted with one needs one; 0 leaves it out.

        Returns
        -------
        ndarray
            A label for each row. It is lazy if X is a Dask frame.
        """
        return self._predicted(X, offset, self._model.task.predict)

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, offset: Any = None) -> float:
        """The share of the rows that are predicted right, for any labels that `fit` takes."""
        rows = self._beside_predictions(X, y, sample_weight, offset)
        predicted = np.asarray(rows.X)
        right = are_equal(checked_labels(rows.y, len(predicted)), predicted, self.classes_)
        weights = containers.as_array(rows.sample_weight)
        return float(accuracy_score(np.ones_like(right), right, sample_weight=weights))

    def scorecard(
        self,
        base_points: float | None = None,
        base_odds: float | None = None,
        points_to_double: float | None = None,
        *,
        toward: Any = None,
    ) -> Scorecard:
        """The model as whole points, which fall as one class grows likelier.

        Given none of the first three, a model with `max_points` keeps its own points, which rise
        with the risk.

        Parameters
        ----------
        base_points : float, optional
            The total at `base_odds`. None is 600.
        base_odds : float, optional
            The odds against the class there. None is 50, to 1.
        points_to_double : float, optional
            The points that double those odds. None is 20.
        toward : label, optional
            The class. None is the second.

        Returns
        -------
        Scorecard
            Print it, or call its `points` or `to_sql`.
        """
        return scorecard.of(
            self._checked(),
            self.class_weight,
            toward,
            base_points=base_points,
            base_odds=base_odds,
            points_to_double=points_to_double,
        )

    def _target(self, y: Any, sample_weight: Any, n_rows: int) -> ClassTarget:
        target = ClassTarget.read(y, sample_weight, n_rows, self.class_weight, self.margin)
        # Before the fit, which is slow with so many classes.
        if target.look_like_measurements():
            warn(
                "y has so many different values that they look like measurements, and each is "
                f"taken for a class of its own; {option('use PRLRegressor')}, or put them into a "
                "few bands"
            )
        return target

    def _known_target(self, y: Any, sample_weight: Any, n_rows: int) -> ClassTarget:
        return ClassTarget.of(self._model.task, y, sample_weight, n_rows)

    def _target_for_edits(self, y: Any, sample_weight: Any, n_rows: int) -> ClassTarget:
        target = ClassTarget.read(y, sample_weight, n_rows, self.class_weight)
        found, known = target.task.labels, self.classes_
        if len(found) != len(known) or any(found != known):
            raise ValueError(
                f"y has the classes {found.tolist()}, but the model has {known.tolist()}"
            )
        return replace(target, task=self._model.task)

    def _has_probabilities(self) -> bool:
        if self.__sklearn_is_fitted__():
            return self._model.task.has_probabilities
        return self.margin == "smooth"

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any, *, offset: Any = None) -> Any:
        """The probability of each class. Only the smooth margin has this method.

        Parameters
        ----------
        X : table
            An array, a sparse matrix, a frame, or dicts, with the columns of the fit.
        offset : array-like, optional
            Added to the scores. A model that was fitted with one needs one; 0 leaves it out.

        Returns
        -------
        ndarray of shape (rows, classes)
            In the order of `classes_`. It is lazy if X is a Dask frame.
        """
        return self._predicted(X, offset, self._model.task.probabilities)
