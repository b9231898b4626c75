"""What the commands do with categories that look alike, such as Paris and PARIS."""

import warnings
from collections import Counter
from collections.abc import Callable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from prl_rs._data.schema import Column
from prl_rs._data.spelling import likeness
from prl_rs._model.reading import Reading

#: With fewer values than this, it is no surprise that a column has none of a model's categories.
_ENOUGH_VALUES = 20


def warn_of(twins: list[str], where: str, noun: str) -> None:
    first, second, *_ = twins
    advice = "mend the file" + ", or pass --ignore-case" * (first.casefold() == second.casefold())
    message = f"{where} holds both {first!r} and {second!r}, which count as different {noun}"
    warnings.warn(f"{message}; if they are one, {advice}", stacklevel=1)


def in_one_case(cells: Any) -> Any:
    """Each text in the commonest of the ways in which its letters are cased."""
    counts = Counter(cells.drop_null().to_pylist())
    usual: dict[str, str] = {}
    for label, _ in counts.most_common():
        usual.setdefault(label.casefold(), label)
    merged = pa.array([usual[label.casefold()] for label in counts], pa.string())
    return pc.take(merged, pc.index_in(cells, pa.array(list(counts), pa.string())))


class Matcher:
    """Matches the text of one column to the categories of a model, through a whole file."""

    def __init__(self, column: Column, flags: Reading) -> None:
        self._name, self._known = column.name, {*column.categories, *column.levels}
        #: Texts with the same key are one category.
        self._key: Callable[[str], str] = likeness
        if column.is_exact:
            self._key = str.casefold if flags.ignore_case else str
        self._by_key = {self._key(label): label for label in sorted(self._known)}
        self._n_values, self._has_matched = 0, False
        self._may_differ = column.is_exact is None

    def matched(self, labels: list[str], n_values: int) -> list[str]:
        """The distinct `labels` of a batch, as the model spells them."""
        spelled = [self._spelled(label) for label in labels]
        self._n_values += n_values
        self._has_matched |= not self._known.isdisjoint(spelled)
        return spelled

    def finish(self) -> None:
        if not self._has_matched and self._n_values >= _ENOUGH_VALUES:
            warnings.warn(
                f"no value in column {self._name!r} is a category that the model knows, such as "
                f"{min(self._known)!r}; check that it is coded as it was in the fit",
                stacklevel=1,
            )

    def _spelled(self, label: str) -> str:
        known = label if label in self._known else self._by_key.get(self._key(label), label)
        if known != label and self._may_differ:
            self._may_differ = False
            warnings.warn(
                f"{label!r} in column {self._name!r} is taken for {known!r}; if training had both, "
                "fit the model again, since an older file does not say so",
                stacklevel=1,
            )
        return str(known)
