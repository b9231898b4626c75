"""One module for each kind of target: how it is read, what its scores mean, and how good they are.

A new task is a module here with a `Task` and a `Target`, and a name in `AnyTask`.
"""

from prl_rs._tasks.classes import Classes
from prl_rs._tasks.numbers import Numbers
from prl_rs._tasks.ordinal import Ordinal
from prl_rs._tasks.ranks import Ranks
from prl_rs._tasks.survival import Survival

#: What a stored model may have.
AnyTask = Classes | Numbers | Ordinal | Ranks | Survival
#: By the name of its estimator in a model file.
TASKS: dict[str, type[AnyTask]] = {
    "PRLClassifier": Classes,
    "PRLOrdinalClassifier": Ordinal,
    "PRLRanker": Ranks,
    "PRLRegressor": Numbers,
    "PRLSurvival": Survival,
}
