"""What models return. You get these from a model's methods, and do not build them yourself."""

import copyreg
from typing import Any

from prl_rs._io import state
from prl_rs._model.rule import Rule
from prl_rs._review.comparison import Comparison
from prl_rs._review.explanation import Explanation
from prl_rs._review.scorecard import Scorecard
from prl_rs._review.stability.result import Stability
from prl_rs._review.summary import Summary

__all__ = ["Comparison", "Explanation", "Rule", "Scorecard", "Stability", "Summary"]

#: The fields that hold records, which a pickle has as plain data.
_READERS: dict[str, Any] = {
    "_model": state.to_model,
    "_profile": state.to_profile,
    "_term": state.to_term,
}


def _reduce(result: Any) -> Any:
    fields = {name: state.as_data(value) for name, value in vars(result).items()}
    text = [str(result)] if isinstance(result, str) else []
    return _restore, (type(result).__name__, state.VERSION, fields, *text)


def _restore(name: str, version: int, fields: dict[str, Any], *text: str) -> Any:
    """Pickles name this function and those fields, so a change to either needs an upgrade."""
    state.check_version(version, "this pickle")
    kind = globals()[name]
    result = kind.__new__(kind, *text)
    for field, value in fields.items():
        vars(result)[field] = _READERS[field](value) if field in _READERS else value
    return result


for _kind in (Comparison, Explanation, Rule, Scorecard, Stability, Summary):
    _kind.__module__ = __name__
    copyreg.pickle(_kind, _reduce)
