from typing import Any

from prl_rs._types import Array, CoreFeature, CoreSolver, Floats, Job, Table

__all__ = [
    "available_cores",
    "double_oracle",
    "draw_subsets",
    "evaluate",
    "exploitability",
    "fit",
    "play_subsets",
    "project_entropy",
    "select",
    "solve",
    "subset_payoff",
]

def fit(
    table: Table,
    categories: list[int],
    labels: tuple[Array | tuple[Array, ...], Floats, int],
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
def select(
    observations: Any,
    settings: tuple[int, float, float | None, float | None, bool, bool, int],
    job: Job,
) -> dict[str, Any]: ...
def play_subsets(
    game: Any, solver: str, steps: int, setting: float, seed: int, job: Job
) -> list[list[float]]: ...
def double_oracle(game: Any, job: Job) -> tuple[list[list[tuple[list[int], float]]], float]: ...
def exploitability(game: Any, strategies: Any, job: Job) -> float: ...
def subset_payoff(game: Any, features: list[int], rows: list[int], job: Job) -> float: ...
def project_entropy(logits: Floats, caps: Floats) -> Floats: ...
def draw_subsets(marginals: Floats, size: int, count: int, seed: int) -> list[list[int]]: ...
