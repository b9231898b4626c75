"""What the plots and the report's page share: colours, safe text, and the picture of an effect."""

import colorsys
import textwrap
from typing import Any

import numpy as np

from prl_rs._data.cells import date_of
from prl_rs._data.schema import Column
from prl_rs._model.model import Model
from prl_rs._model.profile import even_edges
from prl_rs._model.tabulation import Observations
from prl_rs._model.wording import label_text, printable, threshold_text
from prl_rs._review.dependence import Grid
from prl_rs._types import Array, Floats

BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#777777"
#: Okabe and Ito's colours, which the colour-blind can tell apart, and two more.
_COLOURS = (
    *(ORANGE, BLUE, "#009e73", "#cc79a7", "#e69f00"),
    *("#56b4e9", "#000000", "#f0e442", "#7b3294", "#8c510a"),
)
#: The share of the picture's height that the tallest bar of rows takes.
_ROWS_HEIGHT = 0.18
_ROW_BINS, _OBSERVED_BANDS = 30, 8
_LABEL_WIDTH = 24


def colour_of(label: int, n_labels: int) -> Any:
    """The colour of a class, by its position."""
    if n_labels <= len(_COLOURS):
        return _COLOURS[label]
    return colorsys.hsv_to_rgb(label / n_labels, 0.8, 0.85 if label % 2 else 0.6)


def literal(text: Any) -> str:
    """Matplotlib would read what lies between two dollar signs as a formula."""
    return str(text).replace("$", r"\$")


def draw_effect(ax: Any, model: Model, grid: Grid, changes: Floats, bounds: Floats | None) -> None:
    """Numbers are a line, and labels are points to its right. `bounds` are lower and upper."""
    column, n_numbers = model.schema.columns[grid.position], len(grid.numbers)
    places, width = _places(grid)
    changes = changes.reshape(len(changes), -1)
    n_curves = changes.shape[1]
    lines = []
    for curve, own in enumerate(changes.T):
        colour = BLUE if n_curves == 1 else colour_of(curve, n_curves)
        shifted = places + width * 0.8 * ((curve + 0.5) / n_curves - 0.5)
        marker = "o" if n_numbers == 1 else None
        lines += ax.plot(grid.numbers, own[:n_numbers], color=colour, marker=marker)
        ax.plot(shifted, own[n_numbers:], "o", color=colour)
        if bounds is not None:
            lower, upper = bounds.reshape(2, len(changes), -1)[:, :, curve]
            band = grid.numbers, lower[:n_numbers], upper[:n_numbers]
            ax.fill_between(*band, color=colour, alpha=0.18, linewidth=0)
            ax.vlines(shifted, lower[n_numbers:], upper[n_numbers:], color=colour, alpha=0.5)
    if n_curves > 1:
        names = map(literal, model.task.names)
        ax.legend(lines, names, title="class", loc="upper left", bbox_to_anchor=(1, 1))
    ax.axhline(0, color=GREY, linewidth=0.6)
    low, high = ax.get_ylim()
    ax.set_ylim(low - 1.2 * _ROWS_HEIGHT * (high - low), high)
    _draw_rows(ax, grid, places, width)
    _mark_values(ax, grid, column, places)
    ax.set_xlabel(literal(printable(column.name)))
    ax.set_ylabel(literal(f"change in {model.task.score_name}"))
    ax.spines[["top", "right"]].set_visible(False)


def draw_observed(
    ax: Any, grid: Grid, cells: Array, observations: Observations, is_share: bool
) -> None:
    """On a second axis, what was observed in bands of the numbers and for each of the labels."""
    assert observations.outcome is not None
    places, _ = _places(grid)
    is_ordinary, bands = np.zeros(len(cells), dtype=bool), np.full(len(cells), len(places))
    for at, label in enumerate(grid.labels):
        bands[(cells != cells) | np.equal(cells, None) if label is None else cells == label] = at  # type: ignore[call-overload]
    edges = np.empty(0)
    if grid.numbers.size:
        is_ordinary = (bands == len(places)) & (observations.masses > 0)
        edges = even_edges(
            cells[is_ordinary].astype(float), observations.masses[is_ordinary], _OBSERVED_BANDS
        )
        bands[is_ordinary] = len(places) + 1 + np.searchsorted(edges, cells[is_ordinary])
    figures = observations.of_bands(bands, len(places) + len(edges) + 2)
    middles = [
        np.median(cells[bands == at]) if figures[at].observed is not None else np.nan
        for at in range(len(places) + 1, len(figures))
    ]
    xs = [
        *places,
        np.nan,
        *(np.clip(middles, *grid.numbers[[0, -1]]) if grid.numbers.size else middles),
    ]
    other = ax.twinx()
    other.plot(
        xs,
        np.array([own.observed for own in figures], dtype=float),
        "x",
        color=ORANGE,
        markersize=5,
    )
    low, high = other.get_ylim()
    other.set_yticks([tick for tick in other.get_yticks() if low <= tick <= high])
    other.set_ylim(low - 1.2 * _ROWS_HEIGHT * (high - low), high)
    other.set_ylabel(literal(f"observed {observations.outcome.name}"), color=ORANGE)
    other.tick_params(axis="y", colors=ORANGE)
    other.spines[["top", "left"]].set_visible(False)
    if is_share:
        other.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")


def _places(grid: Grid) -> tuple[Floats, float]:
    """Where the labels stand on the axis, and how wide a bar under one is."""
    steps = np.arange(len(grid.labels), dtype=float)
    if not grid.numbers.size:
        return steps, 0.6
    span = float(np.ptp(grid.numbers)) or 1.0
    return grid.numbers[-1] + 0.14 * span * (steps + 1), span / _ROW_BINS


def _draw_rows(ax: Any, grid: Grid, places: Floats, width: float) -> None:
    shares = grid.shares
    if grid.numbers.size:
        ends = grid.numbers[0], grid.numbers[-1]
        binned, edges = np.histogram(
            np.clip(grid.seen, *ends), _ROW_BINS, ends, weights=grid.seen_masses
        )
        places = np.concatenate([(edges[:-1] + edges[1:]) / 2, places])
        shares = np.concatenate([binned, shares])
    heights = _ROWS_HEIGHT * shares / shares.max()
    ax.bar(places, heights, width, color=GREY, alpha=0.35, transform=ax.get_xaxis_transform())


def _mark_values(ax: Any, grid: Grid, column: Column, places: Floats) -> None:
    ticks, texts = [], []
    if grid.numbers.size:
        ends, locator = (grid.numbers[0], grid.numbers[-1]), ax.xaxis.get_major_locator()
        locator.set_params(nbins=5, integer=bool((grid.seen % 1 == 0).all()))
        ticks = [tick for tick in locator.tick_values(*ends) if ends[0] <= tick <= ends[1]]
        if column.kind == "number":
            texts = [f"{tick:,.10g}" for tick in ticks]
        else:
            texts = [label_text(date_of(float(tick))).replace(" ", "\n") for tick in ticks]
    for label in grid.labels:
        if label is None:
            texts.append("missing")
        else:
            text = threshold_text(label, column) if column.special_values else label_text(label)
            texts.append(textwrap.fill(text, _LABEL_WIDTH, max_lines=2, placeholder="..."))
    ax.set_xticks([*ticks, *places], [literal(text) for text in texts])
    if not ticks and sum(map(len, texts)) > 1.5 * _LABEL_WIDTH:
        for text in ax.get_xticklabels():
            text.set(rotation=40, horizontalalignment="right", rotation_mode="anchor")
    if ticks and grid.labels:
        ax.axvline((grid.numbers[-1] + places[0]) / 2, color=GREY, linewidth=0.6, linestyle=":")
