"""Prints a program as PMML 4.4: its steps are derived fields, which a regression model reads."""

import re
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from prl_rs._data.cells import date_of, plain
from prl_rs._data.schema import Column
from prl_rs._export import program as programs
from prl_rs._export.program import Program
from prl_rs._model import expression as tree
from prl_rs._model.model import Model

_NAMESPACE = "http://www.dmg.org/PMML-4_4"
_COMPARISONS = {"<": "lessThan", "<=": "lessOrEqual", ">": "greaterThan", ">=": "greaterOrEqual"}
_DATA_TYPES = {
    "number": "double",
    "time": "dateTime",
    "text": "string",
    "boolean": "boolean",
    "any": "string",
}
_LABEL_TYPES = {bool: "boolean", int: "integer", float: "double"}
#: Evaluators hold an integer in 32 bits.
_LARGEST_INTEGER = 2**31 - 1
#: Operations that nest before their result gets a field, so that no reader's stack overflows.
_DEEPEST = 20
_SECONDS_A_DAY = 86_400
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def document(program: Program, model: Model) -> str:
    """For competing classes with probabilities, `program` must have their scores as a result.

    Otherwise it has the prediction first, and any other results become outputs.
    """
    names = [column.name for column in program.inputs]
    printer, target = _Printer(names), programs.free_name("prediction", names)
    for named in (named for step in program.steps for named in step):
        printer.define(named)
    root = Element("PMML", xmlns=_NAMESPACE, version="4.4")
    SubElement(SubElement(root, "Header"), "Application", name="prl_rs", version=version("prl_rs"))
    fields = SubElement(root, "DataDictionary")
    fields.extend([_input(column) for column in program.inputs])
    root.append(printer.fields)
    regression = SubElement(root, "RegressionModel", functionName="regression")
    schema = SubElement(regression, "MiningSchema")
    schema.extend(Element("MiningField", name=name) for name in names)

    if others := [named for own in list(program.results.values())[1:] for named in own]:
        _add_outputs(regression, others, "double", printer, names)
    if model.task.predicts == "ranks":
        ranks = _add_outputs(regression, program.all_results, "integer", printer, names)
        regression.append(_table(ranks[0]))
    elif model.task.predicts == "label":
        labels = [plain(label) for label in model.task.classes]
        field = _field("DataField", target, _label_type(labels))
        field.extend(Element("Value", value=_text(label)) for label in labels)
        field.set("optype", "categorical")
        fields.append(field)
        _add_classes(regression, program, printer, names, labels)
    else:
        fields.append(_field("DataField", target, "double"))
        regression.append(_table(printer.stored(printer.value(program.all_results[0].value))))
    if model.task.predicts == "ranks":
        # A model needs a target, though the ranks are outputs.
        target = programs.free_name("first_rank", [*names, *model.task.prediction_names])
        fields.append(_field("DataField", target, "double"))
    SubElement(schema, "MiningField", name=target, usageType="target")
    return _written(root)


def _written(root: Element) -> str:
    ElementTree.indent(root, " ")
    text = ElementTree.tostring(root, encoding="unicode")
    if found := _NOT_IN_XML.search(text):
        raise ValueError(f"PMML cannot hold the character {found[0]!r} of a name or a category")
    # A reader would turn a bare carriage return into a line feed.
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + text.replace("\r", "&#13;") + "\n"


def _add_classes(
    regression: Element, program: Program, printer: "_Printer", names: list[str], labels: list[Any]
) -> None:
    regression.set("functionName", "classification")
    if "scores" in program.results:
        regression.set("normalizationMethod", "softmax")
        votes = [printer.value(named.value) for named in program.results["scores"]]
        output = SubElement(regression, "Output")
        for label in labels:
            field = _field(
                "OutputField", programs.free_name(f"probability_{label}", names), "double"
            )
            field.attrib |= {"feature": "probability", "value": _text(label)}
            output.append(field)
    else:
        # The winner gets the only vote, so that scores that nearly tie are not rounded.
        regression.set("normalizationMethod", "simplemax")
        winner = printer.stored(printer.value(program.all_results[0].value))
        votes = [
            _apply("if", _apply("equal", _reference(winner), _number(k)), _number(1), _number(0))
            for k in range(len(labels))
        ]
    for label, vote in zip(labels, votes, strict=True):
        regression.append(_table(printer.stored(vote), targetCategory=_text(label)))


def _add_outputs(
    regression: Element,
    results: Sequence[tree.Named],
    data_type: str,
    printer: "_Printer",
    names: list[str],
) -> list[str]:
    """Returns the derived fields that hold them."""
    output = SubElement(regression, "Output")
    stored = [printer.stored(printer.value(named.value)) for named in results]
    for named, own in zip(results, stored, strict=True):
        field = _field("OutputField", programs.free_name(named.name, names), data_type)
        field.set("feature", "transformedValue")
        field.append(_reference(own))
        output.append(field)
    return stored


def _table(field: str, **attributes: str) -> Element:
    table = Element("RegressionTable", attributes, intercept="0")
    SubElement(table, "NumericPredictor", name=field, coefficient="1")
    return table


def _input(column: Column) -> Element:
    held = programs.input_type(column)
    if not column.name:
        raise ValueError("PMML cannot hold a column whose name is empty")
    if held == "long code":
        raise ValueError(f"PMML cannot hold the codes of {column.name!r}; fit on them as text")
    field = _field("DataField", column.name, _DATA_TYPES[held])
    if held == "number":
        SubElement(field, "Value", value="NaN", property="missing")
    return field


def _field(tag: str, name: str, data_type: str) -> Element:
    optype = "categorical" if data_type in ("string", "boolean") else "continuous"
    return Element(tag, name=name, optype=optype, dataType=data_type)


def _label_type(labels: Sequence[Any]) -> str:
    if len({_text(label) for label in labels}) < len(labels):
        raise ValueError("PMML cannot tell apart classes that are written alike")
    first, *others = {type(label) for label in labels}
    if others or (first is int and max(map(abs, labels)) > _LARGEST_INTEGER):
        return "string"
    return _LABEL_TYPES.get(first, "string")


def _text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _apply(function: str, *arguments: Element) -> Element:
    element = Element("Apply", function=function)
    element.extend(arguments)
    return element


def _reference(field: str) -> Element:
    return Element("FieldRef", field=field)


def _constant(value: Any, data_type: str) -> Element:
    element = Element("Constant", dataType=data_type)
    element.text = _text(value)
    return element


def _number(value: float) -> Element:
    return _constant(float(value), "double")


class _Printer:
    def __init__(self, inputs: Sequence[str]) -> None:
        self.fields = Element("TransformationDictionary")
        self._prefix = programs.free_prefix("prl_", inputs)
        self._cells: dict[tuple[str, bool], str] = {}

    def define(self, named: tree.Named) -> None:
        self.stored(self.value(named.value), named.name)

    def stored(self, expression: Element, name: str | None = None) -> str:
        """The name of a field that holds `expression`."""
        field = _field("DerivedField", f"{self._prefix}{name or len(self.fields)}", "double")
        field.append(expression)
        self.fields.append(field)
        return field.attrib["name"]

    def value(self, node: tree.Value) -> Element:
        match node:
            case tree.Constant():
                if node.value is None:
                    return Element("Constant", dataType="double", missing="true")
                return _number(node.value)
            case tree.Cell():
                return self._cell(node.column, is_ordinary=True)
            case tree.Score():
                return _reference(self._prefix + node.name)
            case tree.Sum():
                return self._chain("+", node.terms)
            case tree.Times():
                return self._chain("*", node.factors)
            case tree.Difference():
                return self._chain("-", (node.left, node.right))
            case tree.Quotient():
                return self._chain("/", (node.numerator, node.denominator))
            case tree.Exponential():
                return self._function("exp", node.exponent)
            case tree.Logarithm():
                return self._function("ln", node.value)
            case tree.Cosine():
                return self._function("cos", node.angle)
            case tree.Greatest():
                return _apply("max", *map(self.value, node.values))
            case tree.Winner():
                return self._winner(node)
            case tree.ZeroIfMissing():
                value = _reference(self.stored(self.value(node.value)))
                return _apply("if", _apply("isMissing", value), _number(0), value)
            case tree.Choice():
                result = self.value(node.otherwise)
                for branch in reversed(node.branches):
                    result = _apply("if", self.test(branch.when), self.value(branch.then), result)
                return result

    def test(self, node: tree.Test) -> Element:
        match node:
            case tree.Threshold():
                cell = self._cell(node.column, is_ordinary=True)
                (limit,) = self._members([node.value], node.column)
                return _false_if_missing(_apply(_COMPARISONS[node.operator], cell, limit), cell)
            case tree.IsIn():
                cell = self._cell(node.column, is_ordinary=False)
                members = self._members(programs.members(node), node.column)
                is_in = _apply("isNotIn" if node.negated else "isIn", cell, *members)
                return _false_if_missing(is_in, cell)
            case tree.IsMissing():
                cell = _reference(node.column.name)
                return _apply("isNotMissing" if node.negated else "isMissing", cell)
            case tree.IsKnown():
                return _apply("isNotMissing", self.value(node.value))
            case tree.Compare():
                sides = self.value(node.left), self.value(node.right)
                return _false_if_missing(_apply(_COMPARISONS[node.operator], *sides), *sides)
            case tree.AllOf() | tree.AnyOf():
                tests = list(map(self.test, node.tests))
                function = "and" if isinstance(node, tree.AllOf) else "or"
                return tests[0] if len(tests) == 1 else _apply(function, *tests)

    def _cell(self, column: Column, is_ordinary: bool) -> Element:
        """If `is_ordinary`, a special value is missing."""
        cell = _reference(column.name)
        is_time = programs.input_type(column) == "time"
        key = column.name, is_time
        if not is_time and not (is_ordinary and column.special_values):
            return cell
        if key not in self._cells:
            derived = (
                _days(cell)
                if is_time
                else _apply("if", self.test(programs.is_ordinary(column)), cell)
            )
            self._cells[key] = self.stored(derived)
        return _reference(self._cells[key])

    def _members(self, values: Sequence[Any], column: Column) -> list[Element]:
        held = programs.input_type(column)
        if held == "time" and any(date_of(value).microsecond for value in values):
            raise ValueError(f"PMML keeps seconds, too coarse for {column.name!r}")
        if held in ("text", "boolean"):
            return [_constant(value, _DATA_TYPES[held]) for value in values]
        return [_number(value) for value in values]

    def _function(self, name: str, argument: tree.Value) -> Element:
        """An evaluator may refuse a missing argument."""
        value = _reference(self.stored(self.value(argument)))
        return _apply("if", _apply("isNotMissing", value), _apply(name, value))

    def _chain(self, function: str, values: Sequence[tree.Value]) -> Element:
        """PMML's own `sum` would skip a missing value."""
        result = self.value(values[0])
        for count, value in enumerate(values[1:], start=1):
            if count % _DEEPEST == 0:
                result = _reference(self.stored(result))
            result = _apply(function, result, self.value(value))
        return result

    def _winner(self, node: tree.Winner) -> Element:
        """Its position: the least of those whose score is the greatest."""
        scores = list(map(self.value, node.scores))
        highest, beyond = _reference(self.stored(_apply("max", *scores))), _number(len(scores))
        positions = (
            _apply("if", _apply("greaterOrEqual", score, highest), _number(position), beyond)
            for position, score in enumerate(scores)
        )
        return _apply("min", *positions)


def _days(moment: Element) -> Element:
    """Days and seconds are counted apart, because the seconds since 1970 outgrow an integer."""
    a_day = _number(_SECONDS_A_DAY)
    whole = _apply("*", _apply("dateDaysSinceYear", moment, _constant(1970, "integer")), a_day)
    days = _apply("/", _apply("+", whole, _apply("dateSecondsSinceMidnight", moment)), a_day)
    return _apply("if", _apply("isNotMissing", moment), days)


def _false_if_missing(test: Element, *values: Element) -> Element:
    """In PMML, a test of a missing value is itself missing."""
    for value in values:
        if value.tag != "Constant":
            test = _apply("if", _apply("isMissing", value), _constant(False, "boolean"), test)
    return test
