"""Tells the builder of the API reference that `with_parameters` makes a dataclass's constructor."""

import griffe


class WithParameters(griffe.Extension):
    def on_class_instance(self, *, cls, **_):
        for decorator in cls.decorators:
            if decorator.callable_path.endswith(".with_parameters"):
                decorator.value = griffe.ExprName("dataclass", parent="dataclasses")
