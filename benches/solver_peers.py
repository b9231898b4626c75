"""Other solvers of linear programs, each given a game in the form that suits it best.

A peer takes the payoffs and returns the strategies of the rows and of the columns.
"""

from collections.abc import Callable
from functools import partial

import cvxopt
import numpy as np
import piqp
from scipy import linalg, optimize, sparse

Strategies = tuple[np.ndarray, np.ndarray]
Peer = Callable[[np.ndarray], Strategies]

# The interior point methods stop here, some digits short of an exact solution.
TOLERANCE = 1e-8


def for_the_shorter_side(peer: Peer, M: np.ndarray) -> Strategies:
    """Every peer is quicker on the program with the fewer variables."""
    if M.shape[0] <= M.shape[1]:
        return peer(M)
    columns, rows = peer(-M.T)
    return rows, columns


def with_highs(method: str, M: np.ndarray) -> Strategies:
    """Minimises v where pM <= v and p sums to 1, which keeps the zeros. Presolving does not pay."""
    n_rows, n_columns = M.shape
    result = optimize.linprog(
        np.append(np.zeros(n_rows), 1.0),
        A_ub=sparse.hstack([sparse.csc_array(M.T), -np.ones((n_columns, 1))]),
        b_ub=np.zeros(n_columns),
        A_eq=np.append(np.ones(n_rows), 0.0)[None],
        b_eq=[1.0],
        bounds=[(0, None)] * n_rows + [(None, None)],
        method=method,
        options={"presolve": False},
    )
    return result.x[:-1], -result.ineqlin.marginals


def with_positive_value(M: np.ndarray) -> np.ndarray:
    """The shifted game's value is over 0, since uniform columns guarantee that much.

    Then x = p / value maximises its sum where x >= 0 and xM <= 1, with no equation to meet.
    """
    return M + (0.1 * np.ptp(M) - M.mean(axis=1).min())


def with_piqp(M: np.ndarray) -> Strategies:
    """The signs of x are bounds, not constraints. Scaling the payoffs does not pay."""
    n_rows, n_columns = M.shape
    solver = piqp.DenseSolver()
    solver.settings.eps_abs = solver.settings.eps_duality_gap_abs = TOLERANCE
    solver.settings.preconditioner_iter = 0
    solver.setup(
        P=np.zeros((n_rows, n_rows), order="F"),
        c=-np.ones(n_rows),
        G=np.asfortranarray(with_positive_value(M).T),
        h_u=np.ones(n_columns),
        x_l=np.zeros(n_rows),
    )
    solver.solve()
    return solver.result.x.copy(), solver.result.z_u.copy()


def with_cvxopt(M: np.ndarray) -> Strategies:
    """CVXOPT knows no bounds, and would multiply out an identity matrix for them.

    So it is given the products and the Newton step as functions, which call BLAS and LAPACK.
    """
    n_rows, n_columns = M.shape
    A = np.ascontiguousarray(with_positive_value(M).T)

    def view(vector: cvxopt.matrix) -> np.ndarray:
        return np.asarray(vector)[:, 0]

    def forward(x: np.ndarray) -> np.ndarray:
        return np.concatenate([A @ x, -x])

    def backward(z: np.ndarray) -> np.ndarray:
        return z[:n_columns] @ A - z[n_columns:]

    def multiply(
        x: cvxopt.matrix, y: cvxopt.matrix, alpha: float = 1, beta: float = 0, trans: str = "N"
    ) -> None:
        product = forward if trans == "N" else backward
        view(y)[:] = alpha * product(view(x)) + beta * view(y)

    def factorise(scaling: dict[str, cvxopt.matrix]) -> Callable[..., None]:
        weights = view(scaling["di"]).copy()
        normal = linalg.blas.dsyrk(1.0, (A * weights[:n_columns, None]).T)
        normal[np.diag_indices(n_rows)] += weights[n_columns:] ** 2
        factor, failed = linalg.lapack.dpotrf(normal, overwrite_a=True)
        if failed:
            raise ArithmeticError  # CVXOPT then returns its last iterate

        def step(x: cvxopt.matrix, _: cvxopt.matrix, z: cvxopt.matrix) -> None:
            sides = view(x) + backward(weights**2 * view(z))
            view(x)[:] = linalg.lapack.dpotrs(factor, sides)[0]
            view(z)[:] = weights * (forward(view(x)) - view(z))

        return step

    limits = cvxopt.matrix(np.append(np.ones(n_columns), np.zeros(n_rows)))
    tolerances = dict.fromkeys(("abstol", "reltol", "feastol"), TOLERANCE)
    result = cvxopt.solvers.conelp(
        cvxopt.matrix(-np.ones(n_rows)),
        multiply,
        limits,
        kktsolver=factorise,
        options={"show_progress": False, **tolerances},
    )
    return view(result["x"]), view(result["z"])[:n_columns]


PEERS: dict[str, Peer] = {
    "HiGHS simplex": partial(with_highs, "highs-ds"),
    "HiGHS interior point": partial(with_highs, "highs-ipm"),
    "PIQP": with_piqp,
    "CVXOPT": with_cvxopt,
}


def solve(name: str, M: np.ndarray) -> Strategies:
    return for_the_shorter_side(PEERS[name], M)


def gap(M: np.ndarray, strategies: Strategies) -> float:
    """What the rows concede less what the columns guarantee."""
    p, q = (np.maximum(weights, 0) / np.maximum(weights, 0).sum() for weights in strategies)
    return float((p @ M).max() - (M @ q).min())
