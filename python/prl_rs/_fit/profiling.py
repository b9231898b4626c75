"""What a new model is to remember of its training rows."""

import numpy as np

from prl_rs._fit.problem import Problem
from prl_rs._model.model import Model
from prl_rs._model.profile import Bands, Profile


def profile_of(model: Model, problem: Problem) -> Profile:
    X, masses = problem.X, problem.target.masses
    # The other rows had no say in the fit, and may overflow.
    if not masses.all():
        X = problem.schema.rows_of(X, np.flatnonzero(masses))
    scores = model.with_schema(problem.schema).scores(X, problem.threads)
    bands = Bands.of(model.task, scores, masses[masses > 0])
    return Profile(
        len(scores), problem.target.base_rates, bands, has_groups=problem.groups is not None
    )
