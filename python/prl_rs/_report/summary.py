"""The whole model as one table."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from prl_rs._data import anonymity, frames
from prl_rs._data.targets import Answers
from prl_rs._model import figures, ramp, tally
from prl_rs._model.fitted import Fitted
from prl_rs._model.model import Model, Offset
from prl_rs._model.terms import Rule
from prl_rs._model.wording import Heading, Table, counted, percent, printable, threshold_text
from prl_rs._report import display, scorecard
from prl_rs._types import Floats

#: More columns with the same special values are not listed, if they are all that have any.
_COLUMNS_LISTED = 3
_REWEIGHTED = "The model's own probabilities and losses are those of the reweighted classes."


class Summary(str):
    """Aligned text that a notebook shows as an HTML table."""

    _html: str
    _columns: dict[str, Any] | None

    @classmethod
    def _of(cls, text: str, html: str, columns: dict[str, Any] | None) -> "Summary":
        summary = cls(text)
        summary._html, summary._columns = html, columns
        return summary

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

    values: Floats
    masses: Floats
    answers: Answers | None

    def tallied(self, rules: Sequence[Rule]) -> tuple[Rule, ...]:
        """With these rows' figures, but none that would give away the targets of a few."""
        least = anonymity.least_rows(int(np.count_nonzero(self.masses)))
        counts = np.count_nonzero(self.values * self.masses[:, None], axis=0)
        found = list(tally.tallied(rules, self.values, self.masses, self.answers))
        for at in np.flatnonzero(counts < least):
            target_mean = None if found[at].target_mean is None else math.nan
            found[at] = replace(found[at], precision=math.nan, target_mean=target_mean)
        return tuple(found)


def summarise(
    fitted: Fitted, class_weight: Any, feature_names: Any, rows: OtherRows | None, signed: bool
) -> Summary:
    fitted = replace(fitted, model=fitted.model.renamed(feature_names))
    tables, columns = tabulate(fitted, class_weight, rows, signed)
    text = "\n\n".join(map(display.as_text, tables))
    return Summary._of(text, "".join(map(display.as_html, tables)), columns)


def tabulate(
    fitted: Fitted, class_weight: Any, rows: OtherRows | None, signed: bool
) -> tuple[list[Table], dict[str, Any]]:
    """In words, and as numbers."""
    model = fitted.model
    output = model.output.on_one_scale() if signed else model.output
    rules, base_rates = model.rules, fitted.profile.base_rates if fitted.profile else ()
    title = [f"{counted(len(rules), output.noun)}. {output.legend()}"]
    if model.has_ramps:
        title.append(ramp.LEGEND)
    if rows is not None:
        rules = rows.tallied(rules)
        base_rates = () if rows.answers is None else tally.base_rates(rows.answers)
        title.append(f"The figures are those of the {counted(len(rows.masses), 'row')} given.")
    notes = [
        *([output.base_rate_note(base_rates)] if base_rates else []),
        *([_REWEIGHTED] if class_weight is not None and output.has_probabilities else []),
        *_notes_on_offset(model.offset),
        *_notes_on_special_values(model),
        *_notes_on_validation(fitted),
        *_notes_on_edits(fitted),
    ]
    lines = output.summary_rows(rules, model.intercept)
    columns = output.summary_columns(rules, base_rates)
    if model.point_size is None:
        return [Table("\n".join(title), output.summary_headings(), lines, notes)], columns
    card = scorecard.of(
        replace(fitted, model=replace(model, rules=rules)), class_weight, toward=None
    )
    points, risks = card._tables()
    title[0] = f"{counted(len(rules), output.noun)}. {points.title}"
    of_second = output.on_one_scale().summary_columns(rules, base_rates)["precision"]
    lines = [[*cells, percent(share)] for cells, share in zip(points.rows, of_second, strict=True)]
    headings = [*points.headings, Heading(f"share {output.names[1]}", numeric=True)]
    table = Table("\n".join(title), headings, lines, notes)
    return [table, risks], columns | {"points": card._points.astype(int)}


def _notes_on_edits(fitted: Fitted) -> Iterator[str]:
    for number, edit in enumerate(fitted.edits, start=1):
        changes = [f"{verb} [{rule}]" for verb, rules in vars(edit).items() for rule in rules]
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
    losses, output = fitted.validation, fitted.model.output
    if losses is None:
        return
    noun = output.noun
    if not fitted.model.rules and fitted.stop_reason == "max_time":
        yield f"max_time ended the fit before it had a {noun}."
    elif not fitted.model.rules:
        yield f"No {noun} beat the empty model by more than chance would."
    loss, null_loss = map(figures.level, (losses.loss, losses.null_loss))
    yield f"Validated loss ({output.loss_name}): {loss}, against {null_loss} for the empty model."
