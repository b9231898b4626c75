from typing import Any

from prl_rs._types import Array, CoreFeature, CoreSolver, Floats, Job, Table

__all__ = ["available_cores", "evaluate", "fit", "solve"]

def fit(
    table: Table,
    categories: list[int],
    labels: tuple[Array, Floats, int],
    settings: dict[str, Any],
    job: Job,
) -> dict[str, Any]: ...
def evaluate(
    table: Table,
    rules: list[tuple[CoreFeature, list[float]]],
    intercept: list[float] | None,
    job: Job,
) -> Floats: ...
def solve(
    payoffs: Floats, solver: CoreSolver, tol: float, seed: int, job: Job
) -> dict[str, Any]: ...
def available_cores() -> int: ...
