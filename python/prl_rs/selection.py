"""The feature-selection game as Rathi and Forsyth (2023) pose it, with its solvers.

One player picks k features and maximises a payoff; the other picks rows and minimises it. To select
features in practice, use `prl_rs.GameSelector`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from prl_rs import _checks, _core, _jobs
from prl_rs._schema import as_table
from prl_rs._selector import inputs
from prl_rs._source import Source
from prl_rs._types import Floats, Job

__all__ = [
    "SubsetGame",
    "SubsetSolution",
    "double_oracle",
    "exploitability",
    "projected_gradient",
    "smoothing",
    "tree_search",
]

_MAX_ITEMS, _MAX_STEPS, _MAX_SAMPLED = 10**7, 10**7, 10**8
_Mixture = dict[tuple[int, ...], float]


class SubsetGame:
    """Subsets of `k` out of `n_features` against subsets of `n_hard` out of `n_rows`.

    `payoff(features, rows)` gets two sorted lists of positions and returns a finite number. It is
    called on one thread.
    """

    def __init__(
        self,
        payoff: Callable[[list[int], list[int]], float],
        n_features: int,
        n_rows: int,
        k: int,
        n_hard: int,
    ) -> None:
        if not callable(payoff):
            raise ValueError(f"payoff must be a function of features and rows, got {payoff!r}")
        n_features = _checks.integer("n_features", n_features, 1, _MAX_ITEMS)
        n_rows = _checks.integer("n_rows", n_rows, 1, _MAX_ITEMS)
        self._payoff: Any = payoff
        self._sides = (
            (n_features, _checks.integer("k", k, 1, n_features)),
            (n_rows, _checks.integer("n_hard", n_hard, 1, n_rows)),
        )

    @classmethod
    def from_data(cls, X: Any, y: Any, k: int, n_hard: int, *, fit_on: str = "all") -> "SubsetGame":
        """The game whose payoff is the R² of least squares on the chosen rows, computed in Rust.

        With `fit_on="chosen"` the fit and the variance of y come from those rows too, as the
        authors have it; the row player then wins by picking rows on which y hardly varies. With
        "all", both come from all rows.
        """
        source, fit_all = Source(X), _checks.choice("fit_on", fit_on, ("all", "chosen")) == "all"
        target = inputs.Target.read(y, None, "regression", source.n_rows)
        game = cls(lambda features, rows: 0.0, source.n_columns, source.n_rows, k, n_hard)
        if not fit_all and n_hard <= k + 1:
            raise ValueError(
                f"any {k} features fit {n_hard} rows exactly; n_hard must be above k + 1"
            )
        table, groups = as_table(inputs.numbers(source).copy()), np.zeros(source.n_rows, np.uint32)
        game._payoff = (table, target.values, target.weights, groups), fit_all
        return game

    def payoff(self, features: Sequence[int], rows: Sequence[int]) -> float:
        """What the feature player wins."""
        chosen = self._subset(0, features), self._subset(1, rows)
        return _core.subset_payoff(self._for_core(), *chosen, self._job(1))

    def uniform_play(self) -> "SubsetSolution":
        """Both players pick any subset with the same chance."""
        features, rows = (np.full(n, size / n) for n, size in self._sides)
        return SubsetSolution(features, rows)

    def _subset(self, player: int, members: Sequence[int]) -> list[int]:
        (n, size), name = self._sides[player], ("features", "rows")[player]
        subset = sorted({_checks.integer(name, member, 0, n - 1) for member in members})
        if len(subset) != size or len(members) != size:
            raise ValueError(f"{name} must be {size} different positions, got {members!r}")
        return subset

    def _for_core(self) -> Any:
        return self._payoff, self._sides

    def _job(self, n_jobs: int | None) -> Job:
        threads = _jobs.threads(n_jobs)
        return 1 if callable(self._payoff) else threads, None, None


@dataclass(frozen=True, eq=False)
class SubsetSolution:
    """Both players' strategies.

    Attributes
    ----------
    feature_marginals, row_marginals : the chance that each feature, and each row, is picked.
    feature_sets, row_sets : from the double oracle, the probability of each subset; else None.
    value : from the double oracle, the value of the game; else None.
    """

    feature_marginals: Floats
    row_marginals: Floats
    feature_sets: _Mixture | None = None
    row_sets: _Mixture | None = None
    value: float | None = None

    @property
    def features(self) -> list[int]:
        """The k likeliest features, in rising order."""
        k = round(self.feature_marginals.sum())
        return sorted(np.argsort(-self.feature_marginals, kind="stable")[:k].tolist())


def tree_search(
    game: SubsetGame, n_iter: int = 20_000, *, exploration: float = 0.5, random_state: Any = None
) -> SubsetSolution:
    """Monte Carlo tree search with UCT, in which the players take turns to remove one item.

    The marginals are those of the second half of the `n_iter` playouts. `exploration` suits
    payoffs with a range of about 1.
    """
    exploration = _checks.number("exploration", exploration, zero=True, most=1e100)
    return _play(game, "tree_search", n_iter, exploration, 1, random_state)


def projected_gradient(
    game: SubsetGame,
    n_iter: int = 300,
    *,
    n_samples: int = 64,
    n_jobs: int | None = None,
    random_state: Any = None,
) -> SubsetSolution:
    """Both players follow gradients that are estimated from `n_samples` drawn pairs a step.

    The marginals are the mean of the second half of the steps, whose size suits payoffs with a
    range of about 1.
    """
    return _play(
        game, "projected_gradient", n_iter, _samples(game, n_samples), n_jobs, random_state
    )


def smoothing(
    game: SubsetGame,
    n_iter: int = 50,
    *,
    n_samples: int = 128,
    n_jobs: int | None = None,
    random_state: Any = None,
) -> SubsetSolution:
    """The excessive-gap technique with entropy on the marginals.

    Each gradient is a linear fit to the logarithm of `n_samples` payoffs, so payoffs should be
    positive: those below 0.001 count as that.
    """
    return _play(game, "smoothing", n_iter, _samples(game, n_samples), n_jobs, random_state)


def double_oracle(game: SubsetGame, *, n_jobs: int | None = None) -> SubsetSolution:
    """An exact equilibrium. It lists each player's subsets, so it refuses all but small games."""
    mixtures, value = _core.double_oracle(_checked(game)._for_core(), game._job(n_jobs))
    features, rows = ({tuple(subset): p for subset, p in mixture} for mixture in mixtures)
    marginals = [np.zeros(n) for n, _ in game._sides]
    for totals, mixture in zip(marginals, mixtures, strict=True):
        for subset, p in mixture:
            totals[subset] += p
    return SubsetSolution(marginals[0], marginals[1], features, rows, value)


def exploitability(
    game: SubsetGame, solution: SubsetSolution, *, n_jobs: int | None = None
) -> float:
    """What both players together could gain by exact best responses: 0 at an equilibrium.

    A player with only marginals plays the distribution of most entropy that has them. It lists
    each player's subsets, so it refuses all but small games.
    """
    given = [
        (solution.feature_marginals, solution.feature_sets),
        (solution.row_marginals, solution.row_sets),
    ]
    strategies = []
    for player, (marginals, sets) in enumerate(given):
        (n, size), shares = _checked(game)._sides[player], np.asarray(marginals, dtype=np.float64)
        if (
            shares.shape != (n,)
            or not np.isclose(shares.sum(), size)
            or (abs(shares - 0.5) > 0.5 + 1e-9).any()
        ):
            raise ValueError(f"the marginals must be {n} numbers from 0 to 1 that sum to {size}")
        if sets is not None and not (np.isclose(sum(sets.values()), 1) and min(sets.values()) >= 0):
            raise ValueError("the probabilities of the subsets must be at least 0 and sum to 1")
        mixture = sets and [(game._subset(player, subset), p) for subset, p in sets.items()]
        strategies.append((shares.tolist(), mixture))
    return _core.exploitability(game._for_core(), strategies, game._job(n_jobs))


def _checked(game: SubsetGame) -> SubsetGame:
    if not isinstance(game, SubsetGame):
        raise TypeError(f"game must be a SubsetGame, got {type(game).__name__}")
    return game


def _samples(game: SubsetGame, n_samples: int) -> int:
    members = sum(size for _, size in _checked(game)._sides)
    return _checks.integer("n_samples", n_samples, 2, max(128, _MAX_SAMPLED // (members + 10)))


def _play(
    game: SubsetGame,
    solver: str,
    n_iter: int,
    setting: float,
    n_jobs: int | None,
    random_state: Any,
) -> SubsetSolution:
    steps, seed = _checks.integer("n_iter", n_iter, 1, _MAX_STEPS), _jobs.seed(random_state)
    features, rows = _core.play_subsets(
        _checked(game)._for_core(), solver, steps, setting, seed, game._job(n_jobs)
    )
    return SubsetSolution(np.array(features), np.array(rows))
