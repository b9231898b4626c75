"""A model as a table with a block for each column, in words."""

import math
from collections.abc import Callable, Iterator

from prl_rs._model.model import Model
from prl_rs._model.task import Task
from prl_rs._model.terms import is_indicator
from prl_rs._model.wording import printable
from prl_rs._review import display, figures, scales
from prl_rs._review.display import Table
from prl_rs._review.figures import counted, percent
from prl_rs._review.lines import START, Line, Lines
from prl_rs._review.rule_table import listed_weights
from prl_rs._types import Floats

#: More classes than this get one decimal less.
_FEW_CLASSES = 6
_ByLabel = Callable[[Task, Floats], dict[str, str]]
_TEXTS = ("", "weights", "mostly")
SLOPES = "Rising or falling is in a straight line, from the line above to the line below."
_UNLISTED = "A value that no line names counts as the base."


def of(model: Model, lines: Lines, target_name: str | None) -> Table:
    task = model.task
    # Classes get a column each if the page is wide enough, and else share a list.
    for by_label in (_in_columns, _in_a_list):
        start = {"": START} | _start_cells(model, lines, by_label)
        table = laid_out(model, lines, start, _cells_of(model, lines, by_label))
        if task.direction is not None or display.fits(table):
            break
    rules = counted(len(model.terms), task.noun)
    what = scales.described(task, target_name)
    how = "Add to the start one line of each block, and each joint rule that holds."
    if task.link == "log":
        how = "Multiply the start by one factor of each block, and of each joint rule that holds."
    if task.direction is None:
        how += (
            " The highest total wins."
            if task.predicts == "label"
            else " The totals rank the labels."
        )
    title = [f"{what[0].upper()}{what[1:]}, by column, in {rules}.", how]
    return Table("\n".join(title), table.headings, table.rows, table.notes)


def laid_out(
    model: Model,
    lines: Lines,
    start: dict[str, str] | None,
    cells: Callable[[Line], dict[str, str]],
) -> Table:
    """Each block under its name, with the `cells` of each line. Empty columns are left out."""
    rows = [] if start is None else [start]
    for section in lines.sections:
        heading = "Joint rules" if section.block is None else printable(section.name)
        rows += [{"": heading}, *({"": f"  {line.text}"} | cells(line) for line in section.lines)]
    names = dict.fromkeys(name for row in sorted(rows, key=len, reverse=True) for name in row)
    shown = [name for name in names if any(row.get(name) for row in rows)] or [""]
    table = display.table_of("", rows, shown, _TEXTS)
    return Table("", table.headings, table.rows, list(_notes(model, lines)))


def _notes(model: Model, lines: Lines) -> Iterator[str]:
    blocks = [section.block for section in lines.sections if section.block]
    joint = [
        line.place for section in lines.sections if not section.block for line in section.lines
    ]
    if any(block.bands.has_slopes for block in blocks):
        yield SLOPES
    if blocks:
        yield _UNLISTED
    if not all(is_indicator(model.terms[at].feature) for at in joint):
        yield (
            f"A joint rule counts as many times as its value. {scales.ramp_legend(model, joint)}"
        ).strip()


def _headings(model: Model) -> tuple[str, str]:
    """Of a line's effect, and of its interval."""
    factor = model.task.factor_name
    if model.task.link == "log":
        return factor or "factor", "95% interval"
    return "weight", f"{factor} (95%)" if factor else "95% interval"


def _start_cells(model: Model, lines: Lines, by_label: _ByLabel) -> dict[str, str]:
    task, start = model.task, model.bias + lines.start @ model.weights
    if task.direction is None:
        return by_label(task, start)
    amounts = [
        float(own.factors @ model.weights @ task.direction)
        for part in lines.sections
        for own in part.lines
    ]
    return {_headings(model)[0]: scales.level_text(task, float(start @ task.direction), amounts)}


def _cells_of(model: Model, lines: Lines, by_label: _ByLabel) -> Callable[[Line], dict[str, str]]:
    task, (effect, interval) = model.task, _headings(model)
    observed = observed_text(model, lines)
    has_bounds = any(
        own.figures and own.figures.lower is not None
        for part in lines.sections
        for own in part.lines
    )
    interval = interval if has_bounds else interval.removesuffix(" (95%)")

    def cells(line: Line) -> dict[str, str]:
        weights = line.factors @ model.weights
        if task.direction is None:
            found = by_label(task, weights * (line.rise is None))
            if line.is_base or line.rise is not None:
                found[next(iter(found))] = "base" if line.is_base else "slope"
        elif line.rise is not None:
            found = {
                effect: slope_text(float(line.rise @ model.weights @ task.direction)),
                interval: "",
            }
        elif not line.factors.any():
            found = {effect: "base" if line.is_base else "as base", interval: ""}
        else:
            weight = float(weights @ task.direction)
            found = {
                effect: scales.amount_text(task, weight),
                interval: _interval_text(model, weight, line),
            }
        return found | observed(line)

    return cells


def slope_text(rise: float) -> str:
    return "rising" if rise > 0 else "falling" if rise < 0 else "flat"


def observed_text(model: Model, lines: Lines) -> Callable[[Line], dict[str, str]]:
    """From a line to the cells with its share of the rows, and what was observed on those."""
    task = model.task
    known = [own.figures.observed for part in lines.sections for own in part.lines if own.figures]
    numbers = [value for value in known if value is not None]
    amounts = dict(zip(numbers, figures.levels(numbers), strict=True))

    def cells(line: Line) -> dict[str, str]:
        if line.figures is None:
            return {}
        value, leading = line.figures.observed, line.figures.leading
        found = {"rows": percent(line.figures.share or None)}
        if value is not None and leading is not None:
            return found | {"mostly": f"{task.names[leading]} {value:.0%}"}
        return found | {
            "observed": ""
            if value is None
            else percent(value)
            if task.observes_shares
            else amounts[value]
        }

    return cells


def _in_a_list(task: Task, weights: Floats) -> dict[str, str]:
    return {"weights": listed_weights(task, weights.tolist())}


def _in_columns(task: Task, weights: Floats) -> dict[str, str]:
    digits = 3 if len(weights) <= _FEW_CLASSES else 2
    texts = (f"{weight:+.{digits}f}" if weight else "" for weight in weights)
    # The space tells a class from a column such as "rows".
    return {f" {name}": text for name, text in zip(task.names, texts, strict=True)}


def _interval_text(model: Model, weight: float, line: Line) -> str:
    task, found = model.task, line.figures
    is_factor = model.task.factor_name is not None
    alone = figures.ratio(weight) if is_factor and task.link != "log" else ""
    if found is None or found.lower is None or found.upper is None:
        return alone
    if not is_factor:
        return " to ".join(scales.amount_text(task, end) for end in (found.lower, found.upper))
    spread = found.upper - found.lower
    ends = "-".join(
        figures.ratio(end, spread if math.isfinite(spread) else 1)
        for end in (found.lower, found.upper)
    )
    return f"{figures.ratio(weight, spread)} ({ends})" if alone else ends
