"""The whole model as one table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec.structs import replace

from prl_rs._data import anonymity, frames
from prl_rs._data.rows import weights_of
from prl_rs._model import ramp, statistics
from prl_rs._model.fitted import Fitted
from prl_rs._model.model import Model, Offset
from prl_rs._model.target import Target
from prl_rs._model.task import Task
from prl_rs._model.terms import Term
from prl_rs._model.wording import printable, threshold_text
from prl_rs._review import display, figures, rule_table, scorecard
from prl_rs._review.display import Heading, Table
from prl_rs._review.figures import counted, percent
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


@dataclass(frozen=True)
class OtherRows:
    """Rows whose figures stand in for those of the training rows."""

    masses: Floats
    base_rates: tuple[float, ...]
    #: With no figure that would give away the targets of a few rows.
    terms: tuple[Term, ...]

    @classmethod
    def of(
        cls, model: Model, matrix: Any, target: Target | None, sample_weight: Any, threads: int
    ) -> "OtherRows":
        weights = weights_of(sample_weight, matrix.shape[0])
        masses = weights / weights.sum() if target is None else target.masses
        terms = statistics.on_rows(model, matrix, target or masses, threads)
        counts = np.count_nonzero(model.values(matrix, threads)[masses > 0], axis=0)
        for at in np.flatnonzero(counts < anonymity.least_rows(int(np.count_nonzero(masses)))):
            terms[at] = replace(terms[at], precision=None, target_mean=None)
        return cls(masses, target.base_rates if target else (), tuple(terms))


def summarise(
    fitted: Fitted, class_weight: Any, feature_names: Any, rows: OtherRows | None, signed: bool
) -> Summary:
    model = fitted.model if rows is None else replace(fitted.model, terms=rows.terms)
    fitted = replace(fitted, model=model.renamed(feature_names))
    tables, columns = tabulate(fitted, class_weight, rows, signed)
    summary = Summary("\n\n".join(map(display.as_text, tables)))
    summary._html, summary._columns = "".join(map(display.as_html, tables)), columns
    return summary


def tabulate(
    fitted: Fitted, class_weight: Any, rows: OtherRows | None, signed: bool
) -> tuple[list[Table], dict[str, Any]]:
    """In words, and as numbers."""
    model, task = fitted.model, fitted.model.task
    source = rows or fitted.profile
    base_rates = source.base_rates if source else ()
    rules = rule_table.of(model, base_rates, signed)
    title = [f"{counted(len(model.terms), task.noun)}. {rules.legend}"]
    if model.has_ramps:
        title.append(ramp.LEGEND)
    if rows is not None:
        title.append(f"The figures are those of the {counted(len(rows.masses), 'row')} given.")
    notes = [
        *([base_rate_note(task, base_rates)] if base_rates else []),
        *([_REWEIGHTED] if class_weight is not None and task.has_probabilities else []),
        *_notes_on_offset(model.offset),
        *_notes_on_special_values(model),
        *_notes_on_validation(fitted),
        *_notes_on_edits(fitted),
    ]
    if model.point_size is None:
        texts = "rule", "term", "class", "other classes", "weights"
        table = display.table_of("", rules.lines, rules.headings, texts)
        return [Table("\n".join(title), table.headings, table.rows, notes)], rules.columns

    card = scorecard.of(fitted, class_weight, toward=None)
    points, risks = card._tables()
    title[0] = f"{counted(len(model.terms), task.noun)}. {points.title}"
    of_second = rule_table.of(model, base_rates, is_signed=True).columns["precision"]
    lines = [[*cells, percent(share)] for cells, share in zip(points.rows, of_second, strict=True)]
    headings = [*points.headings, Heading(f"share {task.names[1]}", numeric=True)]
    table = Table("\n".join(title), headings, lines, notes)
    return [table, risks], rules.columns | {"points": card._points.astype(int)}


def base_rate_note(task: Task, base_rates: Sequence[float]) -> str:
    if task.predicts == "number":
        return f"Mean y of all rows: {figures.level(base_rates[0])}."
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
