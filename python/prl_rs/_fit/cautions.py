"""Warnings about a fit that has ended, but not as its user would expect."""

from collections.abc import Iterator

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from prl_rs._data.schema import Schema
from prl_rs._data.source import Source
from prl_rs._model.fitted import Fitted
from prl_rs._model.model import Model
from prl_rs._options import option
from prl_rs._types import Data, Floats
from prl_rs._warnings import warn

#: A value below this share of a typical payoff is rounding noise.
_ZERO_VALUE = 1e-11
_COLUMNS_SHOWN = 5
_CHARACTERS_SHOWN = 40


def about_columns(found: Data, schema: Schema, source: Source) -> None:
    # A shadow is mostly a code that no rule names, by design.
    n_columns = len(schema.columns)
    if unusable := [column for column in found["unusable_columns"] if column < n_columns]:
        described = (
            f"{schema.columns[column].name!r} (such as {_telling_cell(source, schema, column)})"
            for column in unusable
        )
        warn(
            f"rules can make little or no use of {_listed(described, len(unusable))}: nearly every "
            "cell is a category too rare to learn from. "
            + option("Convert numbers and dates that are stored as text, and drop identifiers")
        )
    if unlisted := [column for column in found["unlisted_columns"] if column < n_columns]:
        names = (repr(schema.columns[column].name) for column in unlisted)
        warn(
            f"the signal in {_listed(names, len(unlisted))} is spread over more categories than "
            "the rules list. Merge the categories into fewer, or encode them as numbers, as "
            "sklearn.preprocessing.TargetEncoder does"
        )


def about_ending(fitted: Fitted, spans: Floats) -> None:
    """`spans` has the range of each term's values."""
    task, ending = fitted.model.task, fitted.diagnostics
    typical_payoff = float(np.median(spans)) ** 2 if spans.size else 1.0
    is_at_zero = not task.has_loss and ending.lower <= _ZERO_VALUE * typical_payoff
    if ending.stop_reason == "max_time":
        if is_at_zero or not spans.size:
            lack = "a margin above 0, so the model may be of no use" if spans.size else "a rule"
            message = f"max_time ended the fit before it had {lack}; allow more time"
            warn(message, ConvergenceWarning)
    elif is_at_zero:
        warn(
            f"{task.unmet}: the margin ended at {ending.lower:.3g}, and at value 0 any model is as "
            'good as another. Use margin="smooth", margin="soft" with a larger nu, or a richer '
            "generator",
            ConvergenceWarning,
        )


def about_weights(model: Model) -> None:
    """Only a rule that the user gave can stay in a model without a weight."""
    if idle := [repr(term.text) for term in model.terms if not any(term.weights)]:
        warn(
            f"the weight of {', '.join(idle)} is 0: beside the other rules, the rows give it no "
            "weight that the constraints allow"
        )


def _telling_cell(source: Source, schema: Schema, column: int) -> str:
    """Among numbers, one such as (12.5) shows why the column is text."""
    cells = source.column(column, schema.columns[column].name, schema.columns[column].categories)
    texts = [str(label) for label in cells.labels() if label is not None]
    others = (text for text in texts if not text.removeprefix("-").replace(".", "", 1).isdigit())
    text = next(others, texts[0])
    return repr(text if len(text) <= _CHARACTERS_SHOWN else f"{text[:_CHARACTERS_SHOWN]}...")


def _listed(texts: Iterator[str], count: int) -> str:
    shown = ", ".join(next(texts) for _ in range(min(count, _COLUMNS_SHOWN)))
    rest = f" and {count - _COLUMNS_SHOWN:,} more" if count > _COLUMNS_SHOWN else ""
    return f"{'column' if count == 1 else 'columns'} {shown}{rest}"
