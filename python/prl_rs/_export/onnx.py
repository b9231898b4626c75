"""Prints a program as an ONNX graph, in which every number is a double and NaN is missing."""

from collections.abc import Sequence
from functools import reduce
from importlib.metadata import version
from typing import Any

import numpy as np

from prl_rs import _checks
from prl_rs._data.schema import Column
from prl_rs._export import program as programs
from prl_rs._export.program import Program
from prl_rs._model import expression as tree
from prl_rs._model.model import Model

_ML = "ai.onnx.ml"
#: No newer than the graph needs, so that old runtimes load it.
_OPSETS, _IR_VERSION = {"": 16, _ML: 2}, 8
_COMPARISONS = {"<": "Less", "<=": "LessOrEqual", ">": "Greater", ">=": "GreaterOrEqual"}
_TEXT = "text; an empty string is missing"
_DESCRIPTIONS = {
    "number": "a number; NaN is missing",
    "boolean": "1 for true and 0 for false; NaN is missing",
    "time": "days since 1970-01-01, in UTC if the dates have a time zone; NaN is missing",
    "text": _TEXT,
    "any": _TEXT,
}


def graph(program: Program, model: Model) -> Any:
    onnx = _checks.extra("onnx", "onnx")
    # Even a model without rules must learn from some input how many rows there are.
    inputs = program.inputs or [model.schema.columns[0]]
    builder = _Builder(onnx, [column.name for column in inputs])
    declared = [_input(onnx, column) for column in inputs]
    for named in (named for step in program.steps for named in step):
        builder.define(named)

    outputs = []
    for kind, results in program.results.items():
        tensor = builder.columns([builder.value(named.value) for named in results])
        shape = ["rows"] if len(results) == 1 else ["rows", len(results)]
        element = onnx.TensorProto.DOUBLE
        if kind == "prediction" and (meanings := _meanings(model)) is not None:
            tensor = builder.looked_up(tensor, meanings)
            element = onnx.helper.np_dtype_to_tensor_dtype(meanings.dtype)
        name = programs.free_name(kind, (column.name for column in inputs))
        builder.nodes.append(onnx.helper.make_node("Identity", [tensor], [name]))
        about = ", ".join(named.name for named in results)
        outputs.append(onnx.helper.make_tensor_value_info(name, element, shape, about))
    return onnx.helper.make_model(
        onnx.helper.make_graph(builder.nodes, "prl_rs", declared, outputs, builder.constants),
        opset_imports=[onnx.helper.make_opsetid(*opset) for opset in _OPSETS.items()],
        ir_version=_IR_VERSION,
        producer_name="prl_rs",
        producer_version=version("prl_rs"),
    )


def _input(onnx: Any, column: Column) -> Any:
    held = programs.input_type(column)
    if not column.name:
        raise ValueError("ONNX cannot hold a column whose name is empty")
    if held == "long code":
        raise ValueError(f"a double cannot hold the codes of {column.name!r}; fit on them as text")
    if held == "text" and "" in column.categories:
        raise ValueError(
            f"in ONNX an empty string is missing, but it is a category of {column.name!r}; fit "
            "with another text or None in its place"
        )
    element = onnx.TensorProto.STRING if _is_text(column) else onnx.TensorProto.DOUBLE
    return onnx.helper.make_tensor_value_info(column.name, element, ["rows"], _DESCRIPTIONS[held])


def _is_text(column: Column) -> bool:
    return programs.input_type(column) in ("text", "any")


def _meanings(model: Model) -> Any:
    """What each whole number stands for, if the prediction is one."""
    labels = model.task.classes
    if model.task.predicts == "ranks":
        return np.arange(len(labels) + 1, dtype=np.int64)
    if model.task.predicts == "number":
        return None
    if labels.dtype == object and {type(label) for label in labels} in ({bool}, {int}, {float}):
        labels = np.array(labels.tolist())
    if labels.dtype.kind in "biu" and np.array_equal(labels, labels.astype(np.int64)):
        return labels if labels.dtype == bool else labels.astype(np.int64)
    if labels.dtype.kind == "f":
        return labels.astype(np.float64)
    return np.array([str(label) for label in labels], dtype=object)


class _Builder:
    """Each method gives the name of a tensor. One that is asked for twice is computed once."""

    def __init__(self, onnx: Any, inputs: Sequence[str]) -> None:
        self._onnx, self._first_input = onnx, inputs[0]
        self._prefix = programs.free_prefix("prl_", inputs)
        self._names: dict[Any, str] = {}
        self._scores: dict[str, str] = {}
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def define(self, named: tree.Named) -> None:
        self._scores[named.name] = self.value(named.value)

    def value(self, node: tree.Value) -> str:
        match node:
            case tree.Constant():
                return self._number(np.nan if node.value is None else node.value)
            case tree.Cell():
                return self._ordinary(node.column)
            case tree.Score():
                return self._scores[node.name]
            case tree.Sum():
                return self._chain("Add", map(self.value, node.terms))
            case tree.Times():
                return self._chain("Mul", map(self.value, node.factors))
            case tree.Difference():
                return self._op("Sub", self.value(node.left), self.value(node.right))
            case tree.Quotient():
                return self._op("Div", self.value(node.numerator), self.value(node.denominator))
            case tree.Exponential():
                return self._op("Exp", self.value(node.exponent))
            case tree.Logarithm():
                return self._op("Log", self.value(node.value))
            case tree.Cosine():
                # Most runtimes have a sine of doubles, but no cosine.
                angle = self._op("Add", self.value(node.angle), self._number(np.pi / 2))
                return self._op("Sin", angle)
            case tree.Greatest():
                return self._op("Max", *map(self.value, node.values))
            case tree.Winner():
                scores = self.columns(list(map(self.value, node.scores)))
                position = self._op("ArgMax", scores, axis=1, keepdims=0)
                return self._op("Cast", position, to=self._onnx.TensorProto.DOUBLE)
            case tree.ZeroIfMissing():
                return self._if_missing(self.value(node.value), 0)
            case tree.Choice():
                result = self.value(node.otherwise)
                for own in reversed(node.branches):
                    result = self._op("Where", self.test(own.when), self.value(own.then), result)
                return result

    def test(self, node: tree.Test) -> str:
        match node:
            case tree.Threshold():
                cell, limit = self._ordinary(node.column), self._number(node.value)
                return self._op(_COMPARISONS[node.operator], cell, limit)
            case tree.IsIn():
                is_in = self._is_in(node.column, programs.members(node))
                if not node.negated:
                    return is_in
                return self._op("Not", self._op("Or", is_in, self._is_missing(node.column)))
            case tree.IsMissing():
                is_missing = self._is_missing(node.column)
                return self._op("Not", is_missing) if node.negated else is_missing
            case tree.IsKnown():
                return self._op("Not", self._is_nan(self.value(node.value)))
            case tree.Compare():
                left, right = self.value(node.left), self.value(node.right)
                return self._op(_COMPARISONS[node.operator], left, right)
            case tree.AllOf():
                return self._chain("And", map(self.test, node.tests))
            case tree.AnyOf():
                return self._chain("Or", map(self.test, node.tests))

    def columns(self, tensors: Sequence[str]) -> str:
        """Side by side, with a value for each row even where one is a constant."""
        rows = self._op("Shape", self._first_input)
        full = [self._op("Expand", tensor, rows) for tensor in tensors]
        if len(full) == 1:
            return full[0]
        axis = self._constant(np.array([1], dtype=np.int64))
        return self._op("Concat", *(self._op("Unsqueeze", own, axis) for own in full), axis=1)

    def looked_up(self, positions: str, meanings: Any) -> str:
        """A label cannot be missing, so a row without its offset fails the run, as in `predict`."""
        # Some runtimes let an index out of range pass, but none a shape with too few values.
        flat = self._op("Reshape", positions, self._constant(np.array([-1], dtype=np.int64)))
        present = self._op("Compress", flat, self._op("Equal", flat, flat))
        known = self._op("Reshape", present, self._op("Shape", positions))
        indices = self._op("Cast", known, to=self._onnx.TensorProto.INT64)
        return self._op("Gather", self._constant(meanings), indices)

    def _ordinary(self, column: Column) -> str:
        if not column.special_values:
            return column.name
        is_ordinary = self.test(programs.is_ordinary(column))
        return self._op("Where", is_ordinary, column.name, self._number(np.nan))

    def _is_missing(self, column: Column) -> str:
        return self._is_in(column, [""]) if _is_text(column) else self._is_nan(column.name)

    def _is_in(self, column: Column, members: Sequence[Any]) -> str:
        if not _is_text(column):
            return self._chain(
                "Or", (self._op("Equal", column.name, self._number(x)) for x in members)
            )
        table = {"keys_strings": tuple(members), "values_int64s": (1,) * len(members)}
        found = self._op("LabelEncoder", column.name, domain=_ML, default_int64=0, **table)
        return self._op("Cast", found, to=self._onnx.TensorProto.BOOL)

    def _is_nan(self, tensor: str) -> str:
        return self._op("Not", self._op("Equal", tensor, tensor))

    def _if_missing(self, tensor: str, number: float) -> str:
        return self._op("Where", self._is_nan(tensor), self._number(number), tensor)

    def _chain(self, operator: str, tensors: Any) -> str:
        return str(reduce(lambda left, right: self._op(operator, left, right), tensors))

    def _number(self, value: float) -> str:
        return self._constant(np.array(float(value)))

    def _constant(self, array: Any) -> str:
        name, is_new = self._name_for((array.dtype.str, repr(array.tolist())))
        if is_new:
            self.constants.append(self._onnx.numpy_helper.from_array(array, name))
        return name

    def _op(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name, is_new = self._name_for((operator, inputs, *attributes.items()))
        if is_new:
            self.nodes.append(self._onnx.helper.make_node(operator, inputs, [name], **attributes))
        return name

    def _name_for(self, key: Any) -> tuple[str, bool]:
        is_new = key not in self._names
        return self._names.setdefault(key, f"{self._prefix}{len(self._names)}"), is_new
