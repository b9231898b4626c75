"""The base of every class whose constructor's arguments are scikit-learn parameters."""

import copy
import inspect
from collections.abc import Mapping
from typing import Any, ClassVar

from sklearn.base import BaseEstimator


class Parameterised(BaseEstimator):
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

    # A pickle from an earlier release lacks the parameters that were added since.
    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(self._default_parameters() | state)

    @classmethod
    def _default_parameters(cls) -> dict[str, Any]:
        """Those of every constructor, since a subclass need not repeat all of its parent's."""
        defaults = {}
        for owner in reversed(cls.__mro__):
            if issubclass(owner, Parameterised) and "__init__" in vars(owner):
                for name, parameter in inspect.signature(owner.__init__).parameters.items():
                    if parameter.default is not parameter.empty:
                        defaults[name] = parameter.default
        return defaults
