"""How an amount on the scale of a model's scores is written."""

from collections.abc import Iterable

from prl_rs._model.task import Task
from prl_rs._review import figures

OFFSET = "(offset)"


def bias_name(task: Task) -> str:
    return "(bias)" if task.competes else "(base value)"


def amount_text(task: Task, amount: float) -> str:
    """What one line of a model does."""
    if task.link == "log":
        return figures.factor(amount)
    return figures.signed(amount) if _has_no_unit(task) else figures.amount(amount)


def level_text(task: Task, level: float, amounts: Iterable[float] = ()) -> str:
    """The point from which `amounts` start, or at which they end."""
    if task.link == "log":
        return figures.exponential(level)
    if _has_no_unit(task):
        return figures.signed(level)
    return figures.level(level, beside=max(map(abs, amounts), default=0.0))


def _has_no_unit(task: Task) -> bool:
    return task.competes or task.link == "logit"
