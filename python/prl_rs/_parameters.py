"""Classes whose constructor's arguments are scikit-learn parameters."""

import copy
import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from sklearn.base import BaseEstimator

if TYPE_CHECKING:
    from dataclasses import dataclass as with_parameters
else:

    def with_parameters(cls: type) -> type:
        """Gives a class the constructor of a dataclass, with the parameters of its bases too.

        It does not become one, since Dask would take two fits of equal parameters for the same.
        """
        bases = tuple(base._Parameters for base in cls.__bases__ if hasattr(base, "_Parameters"))
        annotations = inspect.get_annotations(cls)
        body = {name: vars(cls)[name] for name in annotations if name in vars(cls)}
        cls._Parameters = dataclass(
            type(cls.__name__, bases, body | {"__annotations__": annotations})
        )
        cls.__init__ = cls._Parameters.__init__
        return cls


__all__ = ["PUBLIC_MODULE", "Parameterised", "with_parameters"]

#: Pickles name an estimator by its public path, so that the private modules are free to move.
PUBLIC_MODULE = "prl_rs"


class Parameterised(BaseEstimator):
    """Defaults are attributes of the class, so an object that lacks a parameter has its default."""

    _Parameters: ClassVar[type]
    #: The attributes with an entry for each training row. A copy keeps them, and a pickle does not.
    _OF_ROWS: ClassVar[tuple[str, ...]] = ()

    def __getstate__(self) -> dict[str, Any]:
        return self._without_rows(super().__getstate__())

    def _without_rows(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in fields.items() if name not in self._OF_ROWS}

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        other = memo[id(self)] = object.__new__(type(self))
        of_rows = {name: value for name, value in vars(self).items() if name in self._OF_ROWS}
        other.__setstate__(copy.deepcopy(self.__getstate__() | of_rows, memo))
        return other
