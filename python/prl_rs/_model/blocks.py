"""A model by column: a block of bands for each column with its own terms, and the joint terms."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from prl_rs._model.bands import Bands, only_column
from prl_rs._model.model import Model
from prl_rs._model.terms import Product
from prl_rs._types import Floats


@dataclass(frozen=True)
class Block:
    position: int
    #: The positions of its terms in the model.
    terms: list[int]
    bands: Bands

    @property
    def values(self) -> Floats:
        """Shape (bands, terms)."""
        return np.array([band.values for band in self.bands.bands])

    @property
    def plainest(self) -> int:
        """The band of real values in which the fewest terms are on."""
        real = [
            at
            for at in range(len(self.bands.bands))
            if self.bands.is_real(at) and not self.bands.bands[at].is_slope
        ]
        return min(real, key=lambda at: sum(self.bands.bands[at].values))

    def against(self, base: int, n_terms: int) -> Floats:
        """How the value of each of the model's terms in each band differs from that in `base`."""
        differences = np.zeros((len(self.bands.bands), n_terms))
        differences[:, self.terms] = self.values - self.values[base]
        return differences


def blocks_of(model: Model) -> list[Block]:
    """In the order of their strongest terms."""
    terms_by_column = defaultdict[int, list[int]](list)
    for at, feature in enumerate(model.features):
        if (position := only_column(feature)) is not None:
            terms_by_column[position].append(at)
    blocks = []
    for position, terms in terms_by_column.items():
        column = model.schema.columns[position]
        parts = [(cast(Product, model.terms[at].feature), column) for at in terms]
        blocks.append(Block(position, terms, Bands.of(column, parts)))
    return blocks


def joint_terms(model: Model) -> list[int]:
    """The positions of those that no block shows."""
    return [at for at, feature in enumerate(model.features) if only_column(feature) is None]


def at_bases(blocks: Sequence[Block], bases: Sequence[int], n_terms: int) -> Floats:
    """The value of each term for a row in every base band, on which no joint term is on."""
    values = np.zeros(n_terms)
    for block, base in zip(blocks, bases, strict=True):
        values[block.terms] = block.values[base]
    return values
