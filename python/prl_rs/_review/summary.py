"""The whole model as one table."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from prl_rs._data import frames
from prl_rs._model import ramp
from prl_rs._model.blocks import joint_terms
from prl_rs._model.fitted import Fitted
from prl_rs._model.model import Model, Offset
from prl_rs._model.task import Task
from prl_rs._model.wording import printable, threshold_text
from prl_rs._review import column_table, display, figures, rule_table, scorecard
from prl_rs._review.display import Table
from prl_rs._review.figures import counted
from prl_rs._review.lines import Lines
from prl_rs._review.rows import Rows
from prl_rs._review.rule_table import RuleTable
from prl_rs._review.scorecard import Scorecard
from prl_rs._types import Floats

#: More columns with the same special values are not listed, if they are all that have any.
_COLUMNS_LISTED = 3
_REWEIGHTED = "The model's own probabilities and losses are those of the reweighted classes."


class Summary(str):
    """Aligned text that a notebook shows as an HTML table."""

    _html: str
    _columns: dict[str, Any] | None

    def to_frame(self, backend: Any = "pandas") -> Any:
        """A "pandas" or "polars" frame with a line for each rule, in the order of `rules_`.

        A classifier's has `rule`, `class`, `weight`, `coverage`, `precision` and `base_rate`, and
        above two classes `weight_<class>` too. A regressor's has `rule`, `weight`, under a log
        link `factor`, `coverage`, `target_mean`, and the mean of all rows as `base_rate`.
        """
        if self._columns is None:
            raise ValueError("this summary was pickled as text alone; call summary() again")
        return frames.frame(self._columns, backend)

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return self._html


def summarise(
    fitted: Fitted, class_weight: Any, feature_names: Any, rows: Rows | None, signed: bool, by: str
) -> Summary:
    model = fitted.model if rows is None else replace(fitted.model, terms=rows.terms)
    fitted = replace(fitted, model=model.renamed(feature_names))
    tables, columns = tabulate(fitted, class_weight, rows, signed, by)
    summary = Summary("\n\n".join(map(display.as_text, tables)))
    summary._html, summary._columns = "".join(map(display.as_html, tables)), columns
    return summary


def tabulate(
    fitted: Fitted,
    class_weight: Any,
    rows: Rows | None,
    signed: bool,
    by: str,
    horizon: float | None = None,
) -> tuple[list[Table], dict[str, Any]]:
    """In words, and as numbers."""
    model, task, profile = fitted.model, fitted.model.task, fitted.profile
    source = rows or profile
    base_rates = source.base_rates if source else ()
    rules = rule_table.of(model, base_rates, signed)
    card = None if model.point_size is None else scorecard.of(fitted, class_weight, None, horizon)
    columns = rules.columns | ({"points": card._points.astype(int)} if card else {})
    if by == "rule":
        table, more = _by_rule(model, rules, card)
    else:
        lines = card._lines() if card else lines_of(fitted)
        lines = lines if rows is None else rows.lines(model, lines)
        name = profile.target_name if profile else None
        table, *more = card._tables(lines) if card else [column_table.of(model, lines, name)]
    if task.has_baseline and card is None:
        more = [
            *more,
            _baseline(model, lines_of(fitted).start if by == "column" else None, horizon),
        ]
    has_note = task.has_baseline and by == "column" and card is None
    title = [table.title]
    if rows is not None:
        title.append(f"The figures are those of the {counted(len(rows.masses), 'row')} given.")
    notes = [
        *table.notes,
        *([f"Observed is the {task.mean_outcome}."] if has_note else []),
        *([base_rate_note(task, base_rates)] if base_rates else []),
        *([_REWEIGHTED] if class_weight is not None and task.has_probabilities else []),
        *_notes_on_offset(model.offset),
        *(_notes_on_special_values(model) if by == "rule" or joint_terms(model) else []),
        *_notes_on_validation(fitted),
        *_notes_on_edits(fitted),
    ]
    return [Table("\n".join(title), table.headings, table.rows, notes), *more], columns


def lines_of(fitted: Fitted) -> Lines:
    return Lines.of(fitted.model, fitted.profile.table if fitted.profile else None)


def _by_rule(model: Model, rules: RuleTable, card: Scorecard | None) -> tuple[Table, list[Table]]:
    title = [f"{counted(len(model.terms), model.task.noun)}. {rules.legend}"]
    title += [ramp.LEGEND] if model.has_ramps else []
    texts = "rule", "term", "class", "other classes", "weights"
    table = display.table_of("\n".join(title), rules.lines, rules.headings, texts)
    return table, [] if card is None else list(card._tables())


def _baseline(model: Model, start: Floats | None, horizon: float | None) -> Table:
    """What the score at the start stands for. `start` has the value of each term there."""
    task = model.task
    score = model.bias if start is None else model.bias + start @ model.weights
    name = "at the base value" if start is None else "at the start"
    risks = task.risks(score, task.usual_horizon if horizon is None else horizon)
    rows = [{"": text, name: figures.percent(float(risk[0]))} for text, risk in risks.items()]
    if not task.score_ranges:
        title = "The baseline. A hazard ratio of h turns a risk r into 1 - (1 - r)^h."
        return display.table_of(title, rows, ["", name], [""])
    for row, (_, high) in zip(rows, task.score_ranges, strict=True):
        row["cut point"] = figures.signed(high) if math.isfinite(high) else ""
    title = (
        "The levels. The log-odds of a level above a cut point are the total less that cut point.\n"
        "The prediction is the first level whose cut point is not below the total."
    )
    return display.table_of(title, rows, ["", "cut point", name], [""])


def base_rate_note(task: Task, base_rates: Sequence[float]) -> str:
    if task.predicts == "number":
        write = figures.percent if task.observes_shares else figures.level
        return f"{task.mean_outcome.capitalize()} of all rows: {write(base_rates[0])}."
    shares = (f"{name} {rate:.1%}" for name, rate in zip(task.names, base_rates, strict=True))
    return f"Base rates: {', '.join(shares)}."


def _notes_on_edits(fitted: Fitted) -> Iterator[str]:
    for number, edit in enumerate(fitted.edits, start=1):
        changes = [f"{verb} [{rule}]" for verb, rules in edit.texts.items() for rule in rules]
        yield f"Edit {number}: {'; '.join([*changes, 'refitted'])}."


def _notes_on_offset(offset: Offset | None) -> Iterator[str]:
    if offset is None:
        return
    source = ", ".join(map(printable, offset.columns or ()))
    if offset.is_exposure:
        source = f"the logarithm of {source}"
    yield f"Each row's offset{f' ({source})' if source else ''} is added to its score."


def _notes_on_special_values(model: Model) -> Iterator[str]:
    numeric = [model.schema.columns[position] for position in model.used_columns]
    numeric = [column for column in numeric if column.kind == "number"]
    names_by_values: dict[str, list[str]] = {}
    for column in numeric:
        if column.special_values:
            values = ", ".join(threshold_text(value, column) for value in column.special_values)
            names_by_values.setdefault(values, []).append(printable(column.name))
    effect = "fail <, <=, > and >=" + (", and make a ramp 0" if model.has_ramps else "")
    for values, names in names_by_values.items():
        is_everywhere = len(names) == len(numeric) > _COLUMNS_LISTED
        where = "every column of numbers here" if is_everywhere else ", ".join(names)
        yield f"Special values {effect}: {values} in {where}."


def _notes_on_validation(fitted: Fitted) -> Iterator[str]:
    losses, task = fitted.diagnostics.validation, fitted.model.task
    if losses is None:
        return
    noun = task.noun
    if not fitted.model.terms and fitted.diagnostics.stop_reason == "max_time":
        yield f"max_time ended the fit before it had a {noun}."
    elif not fitted.model.terms:
        yield f"No {noun} beat the empty model by more than chance would."
    loss, null_loss = map(figures.level, (losses.loss, losses.null_loss))
    yield f"Validated loss ({task.loss_name}): {loss}, against {null_loss} for the empty model."
