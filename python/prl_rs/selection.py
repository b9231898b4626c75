"""The feature-selection game as Rathi and Forsyth (2023) pose it, with its solvers.

One player picks k features and maximises a payoff; the other picks rows and minimises it. To select
features in practice, use `prl_rs.GameSelector`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from prl_rs import _checks, _core
from prl_rs import _jobs as jobs
from prl_rs._data.partitions import collecting
from prl_rs._data.source import Source
from prl_rs._io.upgrades import pickles
from prl_rs._selector import inputs
from prl_rs._types import Data, Floats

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
_ROUNDING = 1e-9
_Mixture = dict[tuple[int, ...], float]
_Player = Literal["features", "rows"]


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
        self._record: Data = {
            "payoff": {"kind": "external", "function": payoff},
            "features": {"n_items": n_features, "size": _checks.integer("k", k, 1, n_features)},
            "rows": {"n_items": n_rows, "size": _checks.integer("n_hard", n_hard, 1, n_rows)},
        }

    @classmethod
    @collecting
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
        one_group = np.zeros(source.n_rows, np.uint32)
        observed = target.observed(inputs.numbers(source).copy(), one_group)
        game._record["payoff"] = {"kind": "r_squared", "observations": observed, "fit_all": fit_all}
        return game

    def payoff(self, features: Sequence[int], rows: Sequence[int]) -> float:
        """What the feature player wins."""
        chosen_features, chosen_rows = (
            self._subset("features", features),
            self._subset("rows", rows),
        )
        return _core.subset_payoff(self._record, chosen_features, chosen_rows, self._job(1))

    def uniform_play(self) -> "SubsetSolution":
        """Both players pick any subset with the same chance."""
        return SubsetSolution(self._uniform("features"), self._uniform("rows"))

    def _uniform(self, player: _Player) -> Floats:
        side = self._record[player]
        return np.full(side["n_items"], side["size"] / side["n_items"])

    def _subset(self, player: _Player, members: Sequence[int]) -> list[int]:
        last, size = self._record[player]["n_items"] - 1, self._record[player]["size"]
        subset = sorted({_checks.integer(player, member, 0, last) for member in members})
        if len(subset) != size or len(members) != size:
            raise ValueError(f"{player} must be {size} different positions, got {members!r}")
        return subset

    def _marginals(self, player: _Player, mixture: _Mixture) -> Floats:
        totals = np.zeros(self._record[player]["n_items"])
        for members, probability in mixture.items():
            totals[list(members)] += probability
        return totals

    def _strategy(self, player: _Player, marginals: Any, sets: Any) -> tuple[list[float], Any]:
        n_items, size = self._record[player]["n_items"], self._record[player]["size"]
        shares = np.asarray(marginals, dtype=np.float64)
        in_range = (abs(shares - 0.5) <= 0.5 + _ROUNDING).all()
        if shares.shape != (n_items,) or not np.isclose(shares.sum(), size) or not in_range:
            raise ValueError(
                f"the marginals must be {n_items} numbers from 0 to 1 that sum to {size}"
            )
        if sets is None:
            return shares.tolist(), None
        if not np.isclose(sum(sets.values()), 1) or min(sets.values()) < 0:
            raise ValueError("the probabilities of the subsets must be at least 0 and sum to 1")
        return shares.tolist(), [(self._subset(player, own), p) for own, p in sets.items()]

    def _job(self, n_jobs: int | None) -> Data:
        threads = jobs.threads(n_jobs)
        return jobs.silent(1 if self._record["payoff"]["kind"] == "external" else threads)

    def __setstate__(self, fields: dict[str, Any]) -> None:
        vars(self).update(pickles.subset_game(fields))


@dataclass(frozen=True, eq=False)
class SubsetSolution:
    """Both players' strategies.

    Attributes
    ----------
    feature_marginals, row_marginals : ndarray
        The chance that each feature, and each row, is picked.
    feature_sets, row_sets : dict or None
        From the double oracle, the probability of each subset; else None.
    value : float
        From the double oracle, the value of the game; else None.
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
    method = {"kind": "tree_search", "n_iter": _steps(n_iter), "exploration": exploration}
    return _play(game, method, 1, random_state)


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
        game, _sampled("projected_gradient", game, n_iter, n_samples), n_jobs, random_state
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
    return _play(game, _sampled("smoothing", game, n_iter, n_samples), n_jobs, random_state)


def double_oracle(game: SubsetGame, *, n_jobs: int | None = None) -> SubsetSolution:
    """An exact equilibrium. It lists each player's subsets, so it refuses all but small games."""
    mixtures, value = _core.double_oracle(_checked(game)._record, game._job(n_jobs))
    features, rows = ({tuple(members): p for members, p in own} for own in mixtures)
    marginals = game._marginals("features", features), game._marginals("rows", rows)
    return SubsetSolution(*marginals, features, rows, value)


def exploitability(
    game: SubsetGame, solution: SubsetSolution, *, n_jobs: int | None = None
) -> float:
    """What both players together could gain by exact best responses: 0 at an equilibrium.

    A player with only marginals plays the distribution of most entropy that has them. It lists
    each player's subsets, so it refuses all but small games.
    """
    _checked(game)
    features = game._strategy("features", solution.feature_marginals, solution.feature_sets)
    rows = game._strategy("rows", solution.row_marginals, solution.row_sets)
    return _core.exploitability(game._record, [features, rows], game._job(n_jobs))


def _checked(game: SubsetGame) -> SubsetGame:
    if not isinstance(game, SubsetGame):
        raise TypeError(f"game must be a SubsetGame, got {type(game).__name__}")
    return game


def _steps(n_iter: int) -> int:
    return _checks.integer("n_iter", n_iter, 1, _MAX_STEPS)


def _sampled(
    kind: Literal["projected_gradient", "smoothing"], game: SubsetGame, n_iter: int, n_samples: int
) -> Data:
    record = _checked(game)._record
    n_members = record["features"]["size"] + record["rows"]["size"]
    most = max(128, _MAX_SAMPLED // (n_members + 10))
    n_samples = _checks.integer("n_samples", n_samples, 2, most)
    return {"kind": kind, "n_iter": _steps(n_iter), "n_samples": n_samples}


def _play(game: SubsetGame, method: Data, n_jobs: int | None, random_state: Any) -> SubsetSolution:
    seed = jobs.seed(random_state)
    found = _core.play_subsets(_checked(game)._record, method, seed, game._job(n_jobs))
    return SubsetSolution(np.array(found[0]), np.array(found[1]))
