"""The lines of a model by column, as numbers. All its tables are made of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from msgspec import structs

from prl_rs._model.bands import OTHER
from prl_rs._model.blocks import Block, at_bases, blocks_of, joint_terms
from prl_rs._model.model import Model
from prl_rs._model.profile import BlockFigures, Figures, TableFigures
from prl_rs._model.tabulation import Observations
from prl_rs._model.terms import is_bounded
from prl_rs._types import Array, Floats

START, JOINT = "(start)", "(joint)"


@dataclass(frozen=True)
class Line:
    text: str
    #: How many times it takes the weight of each term.
    factors: Floats
    figures: Figures | None
    #: Its band in its block, or the position of a joint term.
    place: int
    is_base: bool = False
    #: On a slope, by how much those factors change from its lower end to its upper one.
    rise: Floats | None = None

    @property
    def label(self) -> str:
        """For a table of numbers, which cannot say that a slope rises."""
        return self.text if self.rise is None else f"{self.text} (midway)"

    def of_first_class(self) -> "Line":
        """With the observed share of the first of two classes."""
        if self.figures is None or self.figures.observed is None:
            return self
        return replace(
            self, figures=structs.replace(self.figures, observed=1 - self.figures.observed)
        )


@dataclass(frozen=True)
class Section:
    name: str
    lines: Sequence[Line]
    #: None for the joint terms.
    block: Block | None = None

    def places(self, model: Model, source: Any) -> Array:
        """Each row's band. One in a band that has no line counts with the base, as it scores."""
        assert self.block is not None
        shown = np.full(
            len(self.block.bands.bands), next(own.place for own in self.lines if own.is_base)
        )
        shown[[line.place for line in self.lines]] = [line.place for line in self.lines]
        return np.asarray(
            shown[self.block.bands.locate(model.schema.cells(source, self.block.position))]
        )


@dataclass(frozen=True)
class Lines:
    #: The value of each term for a row in every base band.
    start: Floats
    sections: Sequence[Section]

    @classmethod
    def of(
        cls, model: Model, table: TableFigures | None, bases: Sequence[int] | None = None
    ) -> "Lines":
        blocks, n_terms = blocks_of(model), len(model.terms)
        bases = bases or bases_of(blocks, table)
        stored = table.blocks if table else [None] * len(blocks)
        sections = [_section(*own, n_terms) for own in zip(blocks, bases, stored, strict=True)]
        joint = [
            Line(
                model.terms[at].text,
                np.eye(1, n_terms, at)[0],
                table.joint[k] if table else None,
                at,
            )
            for k, at in enumerate(joint_terms(model))
        ]
        sections += [Section(JOINT, joint)] if joint else []
        return cls(at_bases(blocks, bases, n_terms), sections)

    @property
    def bases(self) -> list[int]:
        return [line.place for section in self.sections for line in section.lines if line.is_base]

    def turned(self, terms: Sequence[int]) -> "Lines":
        """With these joint terms in the start, and in their lines the opposite of each."""
        start, sections = self.start.copy(), list(self.sections)
        start[list(terms)] = 1
        if terms:
            lines = [
                _opposite(line) if line.place in terms else line for line in sections[-1].lines
            ]
            sections[-1] = replace(sections[-1], lines=lines)
        return Lines(start, sections)

    def on_rows(
        self, model: Model, source: Any, values: Floats, observations: Observations
    ) -> "Lines":
        """With the figures of other rows, on which the terms have `values`."""
        sections = []
        for section in self.sections:
            if section.block is None:
                found = {
                    own.place: observations.of_term(degrees_of(model, values, own.place))
                    for own in section.lines
                }
            else:
                count = len(section.block.bands.bands)
                found = dict(enumerate(observations.of_bands(section.places(model, source), count)))
            lines = [
                replace(own, figures=found[own.place].with_bounds_of(own.figures))
                for own in section.lines
            ]
            sections.append(replace(section, lines=lines))
        return replace(self, sections=sections)


def _section(block: Block, base: int, stored: BlockFigures | None, n_terms: int) -> Section:
    """A band needs no line if it scores as the base and no training row is known to be in it."""
    lines, factors = [], block.against(base, n_terms)
    for at, band in enumerate(block.bands.bands):
        figures, text = stored.figures[at] if stored else None, band.text
        if stored and stored.others and text == OTHER:
            text = f"{', '.join(stored.others)} or {OTHER}"
        is_needed = band.is_ordinary and (block.bands.has_slopes or figures is None)
        if is_needed or factors[at].any() or at == base or (figures and figures.share):
            rise = factors[at + 1] - factors[at - 1] if band.is_slope else None
            lines.append(Line(text, factors[at], figures, at, at == base, rise))
    return Section(block.bands.column.name, lines, block)


def _opposite(line: Line) -> Line:
    figures = line.figures and Figures(1 - line.figures.share)
    return replace(line, text=f"not ({line.text})", factors=-line.factors, figures=figures)


def bases_of(blocks: Sequence[Block], table: TableFigures | None) -> list[int]:
    return [own.base for own in table.blocks] if table else [own.plainest for own in blocks]


def degrees_of(model: Model, values: Floats, term: int) -> Floats:
    """How far a term is on in each row."""
    own = values[:, term]
    return own if is_bounded(model.terms[term].feature) else (own != 0).astype(float)
