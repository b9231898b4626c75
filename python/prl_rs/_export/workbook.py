"""A workbook with a model's tables, and a sheet of plain formulas that scores rows."""

import math
import os
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
from msgspec.structs import replace

from prl_rs import _checks
from prl_rs import _jobs as jobs
from prl_rs._data.cells import from_objects, plain
from prl_rs._data.labels import as_labels
from prl_rs._data.schema import Column, position
from prl_rs._data.source import Source
from prl_rs._export import lowering
from prl_rs._export import program as programs
from prl_rs._export.formulas import FIRST_DAY, ROW, Printer, call
from prl_rs._io import atomic
from prl_rs._model import expression as tree
from prl_rs._model.model import Model, Offset

#: A workbook says so in its properties, by which a command knows that it may replace it.
AUTHOR = "prl_rs"
_SCORE, _WEIGHTS, _TEXTS = "Score", "Weights", "Texts"
_MOST_ROWS, _MOST_COLUMNS, _MOST_CLASSES = 1_048_575, 16_384, 254
_LONGEST_FORMULA, _LONGEST_TEXT = 8192, 32_767
#: A spreadsheet compares no more digits.
_LARGEST_CODE = 10**15
_FORMATS = {"share": "0.0%", "points": "0.#", "risk": "0.0%"}


def write(
    path: str | os.PathLike[str],
    model: Model,
    tables: Mapping[str, Mapping[str, Any]],
    X: Any,
    offset: Offset | None,
    horizon: float | None,
    strata: str | None,
) -> None:
    """`tables` has the columns of each sheet but those that score."""
    xlsxwriter = _checks.extra("xlsxwriter", "excel")
    model.refuse_custom("a workbook")
    scoring = _Scoring(model, offset, xlsxwriter.utility.xl_col_to_name, horizon, strata)
    inputs, known = ([[None]] * len(scoring.inputs), {}) if X is None else scoring.read(X)
    n_rows = 1 if X is None else Source(X, list(X) if isinstance(X, Mapping) else None).n_rows
    if n_rows > _MOST_ROWS:
        raise ValueError(f"a sheet holds {_MOST_ROWS:,} rows, but X has {n_rows:,}")
    with (
        atomic.replacing(path) as scratch,
        xlsxwriter.Workbook(scratch, {"constant_memory": True}) as book,
    ):
        book.set_properties({"author": AUTHOR})
        for name, columns in tables.items():
            _add_table(book, name, columns)
        _add_scores(book, scoring, inputs, known, n_rows)
        sheet = _add_sheet(book, _WEIGHTS, ["score", "start", *(term.text for term in model.terms)])
        for row, (name, weights) in enumerate(scoring.weights.items(), start=1):
            for at, value in enumerate([name, *weights]):
                _put(sheet, row, at, value)
        if scoring.texts:
            _add_table(
                book, _TEXTS, {"text that the formulas compare or give": list(scoring.texts)}
            )


class _Scoring:
    """The columns of the sheet that scores: inputs, results, and then the working."""

    def __init__(
        self, model: Model, offset: Offset | None, letters: Any, horizon: Any, strata: Any
    ) -> None:
        self._model, self._offset, task = model, offset, model.task
        self._horizon, self._strata, baseline = horizon, strata, None
        if len(task.classes) > _MOST_CLASSES:
            raise ValueError(f"a formula chooses among at most {_MOST_CLASSES} classes")
        outputs = ["prediction", *(["probabilities"] if task.has_probabilities else [])]
        if horizon is not None or strata is not None:
            outputs, baseline = [*outputs, "risk"], task.baseline_expression(horizon, strata)
        # The terms and the start get cells of their own, so the program is told only of any offset.
        bare = replace(model, terms=(), intercept=(0.0,) * len(model.intercept))
        program = lowering.lower(bare, outputs, offset, baseline)
        values = [feature.expression(model.schema, 1.0) for feature in model.features]
        terms = [
            tree.Named(term.text, value) for term, value in zip(model.terms, values, strict=True)
        ]
        order = {name: at for at, name in enumerate(model.schema.names)}
        inputs = programs.Program([terms, *program.steps], program.results).inputs
        self.inputs = sorted(
            map(_checked, inputs), key=lambda column: order.get(column.name, len(order))
        )
        steps = [named for step in program.steps for named in step]
        rivals = _rivals(program)
        steps += rivals
        self.n_results = len(program.all_results)
        names = [column.name for column in self.inputs] + [own.name for own in program.all_results]
        names += ["cells are valid", *(own.name for own in (*steps, *terms))]
        if len(names) > _MOST_COLUMNS:
            raise ValueError(
                f"this model needs {len(names):,} columns, and a sheet has {_MOST_COLUMNS:,}"
            )
        self.names, check = names, len(self.inputs) + self.n_results
        cells = {column.name: letters(at) for at, column in enumerate(self.inputs)}
        places = {named.name: letters(check + 1 + at) for at, named in enumerate(steps)}
        self.texts: dict[str, int] = {}
        printer = Printer(cells, places, self._cell_of, [tree.Score(own.name) for own in rivals])

        lines = np.vstack([model.bias, model.weights])
        weights = task.decision_function(lines).reshape(len(lines), -1).T
        self.weights = {
            named.name: own.tolist() for named, own in zip(program.steps[0], weights, strict=False)
        }
        working = [printer.value(named.value) for named in steps]
        span = f"{letters(len(names) - len(terms))}{ROW}:{letters(len(names) - 1)}{ROW}"
        for at in range(len(weights)):
            line = f"{_WEIGHTS}!$C${at + 2}:${letters(len(terms) + 1)}${at + 2}"
            added = [f"{_WEIGHTS}!$B${at + 2}", *([f"SUMPRODUCT({span},{line})"] if terms else [])]
            working[at] = "+".join([*added, *([working[at]] if offset else [])])
        results = [
            f"IF({letters(check)}{ROW},{printer.value(own.value)},NA())"
            for own in program.all_results
        ]
        valid = _validity(self.inputs, cells, offset)
        self.formulas = [*results, valid, *working, *(printer.value(own.value) for own in terms)]
        for name, formula in zip(names[len(self.inputs) :], self.formulas, strict=True):
            if len(formula.replace(ROW, str(_MOST_ROWS))) > _LONGEST_FORMULA:
                raise ValueError(
                    f"the formula for {name[:60]!r} is too long for a spreadsheet; export SQL"
                )

    def read(self, X: Any) -> tuple[list[list[Any]], dict[int, list[Any]]]:
        """The cells of each input, and by position what formulas give, for mere viewers."""
        model, threads = self._model, jobs.threads(None)
        whole = Source(X)
        source = model.schema.source(model.schema.own_part(X))
        inputs, strata = [], None
        for column in self.inputs:
            if column.name in model.schema.names:
                cells = model.schema.cells(source, model.schema.names.index(column.name))
            else:
                parameter = "strata" if column.name == self._strata else "offset"
                at = position(column.name, whole.labels, parameter)
                own = whole.column(at, column.name, None)
                cells = own.values
                if parameter == "strata":
                    cells = strata = as_labels(own.labels())
            inputs.append(_as_cells(cells, column))
        matrix = model.encode(source)
        scores, values = model.scores(matrix, threads), model.values(matrix, threads)
        if self._offset is not None:
            scores = model.with_offset(scores, self._offset.values_in(whole))
        results = list(model.task.predict(scores).reshape(len(scores), -1).T)
        results += list(model.task.probabilities(scores).T) if model.task.has_probabilities else []
        if self._horizon is not None:
            results.append(model.task.row_risks(scores[:, 0], self._horizon, strata))
        known = dict(enumerate(results)) | dict(
            enumerate(values.T, len(self.formulas) - len(model.terms))
        )
        return inputs, {at: own.tolist() for at, own in known.items()}

    def _cell_of(self, text: str) -> str:
        return f"{_TEXTS}!$A${self.texts.setdefault(text, len(self.texts) + 2)}"


def _rivals(program: programs.Program) -> list[tree.Named]:
    """What a prediction chooses among, if that has no cells yet. A formula needs it in a range."""
    winners = (own for own in programs.nodes(program.all_results) if isinstance(own, tree.Winner))
    values = next((own.scores for own in winners if len(own.scores) > 2), ())
    if all(isinstance(value, tree.Score) for value in values):
        return []
    return [tree.Named(f"choice_{at}", value) for at, value in enumerate(values)]


def _checked(column: Column) -> Column:
    held = programs.input_type(column)
    if held in ("number", "long code") and any(
        abs(code) >= _LARGEST_CODE for code in column.categories
    ):
        raise ValueError(
            f"a spreadsheet cannot hold the codes of {column.name!r}; fit on them as text"
        )
    if held == "text" and "" in column.categories:
        raise ValueError(
            f"in a spreadsheet an empty text is missing, but it is a category of {column.name!r}"
        )
    return column


def _validity(inputs: Sequence[Column], cells: Mapping[str, str], offset: Offset | None) -> str:
    """A text where a number belongs would be neither missing nor a number, and a blank offset 0."""
    tests = ["TRUE"]
    for column in inputs:
        cell, held = f"${cells[column.name]}{ROW}", programs.input_type(column)
        if offset is not None and column.name in (offset.columns or ()):
            tests.append(f"ISNUMBER({cell})")
        elif held not in ("text", "any"):
            tests.append(
                f'OR({"ISLOGICAL" if held == "boolean" else "ISNUMBER"}({cell}),{cell}="")'
            )
    return call("AND", tests[1:] or tests)


def _as_cells(cells: Any, column: Column) -> list[Any]:
    if programs.input_type(column) != "time":
        return list(np.asarray(cells).tolist())
    days = (
        cells if column.kind != "label" else from_objects(cells.tolist(), column.name, None).values
    )
    return list((np.asarray(days, dtype=float) + FIRST_DAY).tolist())


def _add_sheet(book: Any, name: str, headings: Sequence[str]) -> Any:
    sheet = book.add_worksheet(name)
    style = book.add_format({"bold": True, "bottom": 1, "text_wrap": True, "valign": "bottom"})
    sheet.freeze_panes(1, 0)
    sheet.set_column(0, len(headings) - 1, 14)
    for at, heading in enumerate(headings):
        _put(sheet, 0, at, heading, style)
    return sheet


def _add_table(book: Any, name: str, columns: Mapping[str, Any]) -> None:
    sheet, lists = _add_sheet(book, name, list(columns)), [list(own) for own in columns.values()]
    styles = [
        book.add_format({"num_format": _FORMATS.get(heading, "0.0000")}) for heading in columns
    ]
    for at, values in enumerate(lists):
        if texts := [len(value) for value in values if isinstance(value, str)]:
            sheet.set_column(at, at, min(60, max(14, *texts)))
    for row, line in enumerate(zip(*lists, strict=True), start=1):
        for at, value in enumerate(line):
            _put(sheet, row, at, value, styles[at] if isinstance(value, float) else None)


def _add_scores(
    book: Any, scoring: _Scoring, inputs: list[list[Any]], known: dict[int, list[Any]], n_rows: int
) -> None:
    sheet = _add_sheet(book, _SCORE, scoring.names)
    kinds = {"time": {"num_format": "yyyy-mm-dd hh:mm:ss"}, "text": {"num_format": "@"}}
    styles = [
        book.add_format({"font_color": "blue"} | kinds.get(programs.input_type(own), {}))
        for own in scoring.inputs
    ]
    result, working = book.add_format({"bold": True}), book.add_format({"font_color": "gray"})
    for row in range(n_rows):
        for at, cells in enumerate(inputs):
            _put(sheet, row + 1, at, cells[row], styles[at])
        for at, formula in enumerate(scoring.formulas):
            saved = known[at][row] if at in known else ""
            saved = saved if isinstance(saved, bool | int | float | str) else str(saved)
            style = result if at < scoring.n_results else working
            sheet.write_formula(
                row + 1, len(inputs) + at, formula.replace(ROW, str(row + 2)), style, saved
            )


def _put(sheet: Any, row: int, column: int, value: Any, style: Any = None) -> None:
    """A text is written as one, so that it is never taken for a formula or a link."""
    value = plain(value)
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        sheet.write_blank(row, column, None, style)
    elif isinstance(value, bool):
        sheet.write_boolean(row, column, value, style)
    elif isinstance(value, int | float | Decimal):
        sheet.write_number(row, column, value, style)
    elif len(str(value)) > _LONGEST_TEXT:
        raise ValueError(
            f"a cell holds {_LONGEST_TEXT:,} characters, too few for {str(value)[:40]!r}..."
        )
    else:
        sheet.write_string(row, column, str(value), style)
