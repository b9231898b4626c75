"""What every solver is, and how a `solver` argument is sent to Rust."""

from typing import Any

from prl_rs import _checks
from prl_rs._parameters import Parameterised
from prl_rs._types import Data


class Solver(Parameterised):
    def _for_core(self) -> Data:
        raise NotImplementedError


def for_core(solver: Any) -> Data:
    if _checks.is_auto(solver):
        return {"kind": "auto"}
    if not isinstance(solver, Solver):
        raise ValueError(f'solver must be "auto" or an object from prl_rs.solvers, got {solver!r}')
    return solver._for_core()
