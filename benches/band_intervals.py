"""How often the 95% intervals that come with a fit hold the true effect of a band.

The truth of a band is the mean of its column's true effect there, less that in the base band. On a
slope it is the effect midway.
"""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from prl_rs import PRLClassifier, PRLOrdinalClassifier, PRLRegressor, PRLSurvival
from prl_rs._model.blocks import blocks_of
from prl_rs.generators import Ramps, Rules
from scipy.special import expit

Effect = Callable[[np.ndarray], np.ndarray]
TRUTHS: dict[str, list[Effect]] = {
    "steps": [
        lambda x: 1.0 * (x > 0.3),
        lambda x: -0.8 * (x <= -0.5),
        lambda x: 0.4 * (np.abs(x) < 0.8),
    ],
    "curves": [lambda x: 0.6 * x, lambda x: 0.7 * np.sin(1.5 * x), lambda x: 0.25 * x**2 - 0.25],
}
LOSSES = ("log loss", "squared_error", "poisson", "gamma", "tweedie", "ordinal", "Cox")
ESTIMATORS = {"log loss": PRLClassifier, "ordinal": PRLOrdinalClassifier, "Cox": PRLSurvival}
N_NOISE_COLUMNS = 3
GRID = np.linspace(-2, 2, 4001)


def drawn(loss: str, score: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if loss == "log loss":
        return rng.random(len(score)) < expit(score)
    if loss == "squared_error":
        return score + rng.normal(size=len(score)) * (1 + 0.3 * np.abs(score))
    if loss == "ordinal":
        return np.digitize(score + rng.logistic(size=len(score)), [-1, 0.5, 2])
    if loss == "Cox":
        event, end = rng.exponential(np.exp(-score)), rng.uniform(0, 2, len(score))
        return np.column_stack([event < end, np.minimum(event, end)])
    if loss == "gamma":
        return rng.gamma(1.0, np.exp(score))
    counts = rng.poisson(np.exp(score - 1))
    return counts if loss == "poisson" else rng.gamma(2 * counts + 1e-300, 0.5)


def true_mean(effect: Effect, band: Any) -> float:
    low, high = (band.low.value if band.low else -2.0), (band.high.value if band.high else 2.0)
    inside = GRID[(low <= GRID) & (high >= GRID)]
    if band.is_slope or not inside.size:
        inside = np.array([(low + high) / 2])
    return float(effect(inside).mean())


def hits(loss: str, truth: str, generator: Any, n_rows: int, seed: int) -> list[bool]:
    """For each line with an interval. A column of noise has the truth 0."""
    rng, effects = np.random.default_rng(seed), TRUTHS[truth]
    X = rng.uniform(-2, 2, (n_rows, len(effects) + N_NOISE_COLUMNS))
    y = drawn(
        loss, np.sum([effect(x) for effect, x in zip(effects, X.T, strict=False)], axis=0), rng
    )
    model = ESTIMATORS.get(loss, partial(PRLRegressor, loss=loss))(generator, n_jobs=1)
    fitted, found = model.fit(X, y)._checked(), []
    assert fitted.profile is not None
    assert fitted.profile.table is not None
    for block, stored in zip(blocks_of(fitted.model), fitted.profile.table.blocks, strict=True):
        effect = effects[block.position] if block.position < len(effects) else np.zeros_like
        base = true_mean(effect, block.bands.bands[stored.base])
        for band, line in zip(block.bands.bands, stored.figures, strict=True):
            if band.is_ordinary and line.lower is not None and line.lower != line.upper:
                found.append(line.lower <= true_mean(effect, band) - base <= line.upper)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=10, help="for each size")
    parser.add_argument("--rows", type=int, nargs="+", default=[500, 3000])
    args, lines = parser.parse_args(), []
    warnings.simplefilter("ignore")
    for loss in LOSSES:
        line = {"loss": loss}
        for truth in TRUTHS:
            for generator in (Rules(), Ramps()):
                shares = [
                    np.mean(
                        [
                            hit
                            for seed in range(args.tables)
                            for hit in hits(loss, truth, generator, n_rows, seed)
                        ]
                    )
                    for n_rows in args.rows
                ]
                line[f"{truth}, {type(generator).__name__}"] = " / ".join(
                    f"{own:.0%}" for own in shares
                )
        lines.append(line)
    print(pd.DataFrame(lines).to_string(index=False))


if __name__ == "__main__":
    main()
