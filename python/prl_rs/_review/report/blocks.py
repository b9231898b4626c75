"""What a page is made of. All its text is plain, and the template escapes it."""

import base64
import io
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from prl_rs import _checks
from prl_rs._review import display
from prl_rs._review.display import Table

_INCHES = (4.6, 3.2)
_DOTS_AN_INCH = 130


@dataclass(frozen=True)
class Picture:
    description: str
    #: A PNG in base 64.
    data: str


@dataclass(frozen=True)
class Section:
    title: str
    opening: str
    tables: Sequence[Table] = ()
    pictures: Sequence[Picture] = ()


def picture(description: str, draw: Callable[[Any], Any]) -> Picture:
    """Without pyplot, so that no window opens and the user's figures are left alone."""
    figure = _checks.extra("matplotlib.figure", "report").Figure(_INCHES, layout="constrained")
    ax = figure.subplots()
    ax.spines[["top", "right"]].set_visible(False)
    draw(ax)
    image = io.BytesIO()
    with warnings.catch_warnings():
        # The caption has the same words, in the browser's fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(image, format="png", dpi=_DOTS_AN_INCH, metadata={"Software": None})
    return Picture(description, base64.b64encode(image.getvalue()).decode())


def table(title: str, lines: Sequence[dict[str, str]], *notes: str, n_texts: int = 1) -> Table:
    """Of lines with the same keys, of which all but the first `n_texts` hold numbers."""
    names = list(lines[0]) if lines else []
    return replace(display.table_of(title, lines, names, names[:n_texts]), notes=notes)
