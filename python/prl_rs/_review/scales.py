"""How an amount on the scale of a model's scores is written."""

from collections.abc import Iterable

from prl_rs._model import ramp
from prl_rs._model.model import Model
from prl_rs._model.task import Task
from prl_rs._model.terms import ramps_of
from prl_rs._model.wording import printable
from prl_rs._review import figures

OFFSET = "(offset)"


def bias_name(task: Task) -> str:
    return "(bias)" if task.competes else "(base value)"


def described(task: Task, target_name: str | None) -> str:
    """What the score is, with the name of the target if that is known."""
    name = None if target_name is None else printable(target_name)
    if task.competes and task.direction is None:
        return (
            "score of each "
            f"{'class' if task.predicts == 'label' else 'label'}{f' of {name}' if name else ''}"
        )
    if task.predicts == "ranks":
        return f"score of {task.names[1]} over {task.names[0]}"
    if task.competes:
        return f"{'log-odds' if task.has_loss else 'score'} of {event_name(task, 1, target_name)}"
    if task.has_baseline:
        what = task.factor_name if task.link == "log" else task.score_name
        return str(what) if name is None or task.link == "log" else f"{what} of {name}"
    what = "prediction" if task.link == "log" else task.score_name
    return what if name is None else f"{what} of {name}"


def event_name(task: Task, label: int, target_name: str | None) -> str:
    return (
        task.names[label]
        if target_name is None
        else f"{printable(target_name)} = {task.names[label]}"
    )


def ramp_legend(model: Model, terms: Iterable[int]) -> str:
    return ramp.LEGEND if any(ramps_of(model.terms[at].feature) for at in terms) else ""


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


def total_name(task: Task) -> str:
    """What the lines of a row come to."""
    if task.predicts != "number":
        return "total"
    return str(task.factor_name) if task.has_baseline else "prediction"
