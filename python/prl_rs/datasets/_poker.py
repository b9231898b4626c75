"""Poker hands, with the feature levels and the tasks of the paper's section 7.1.2."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from prl_rs import _checks
from prl_rs import _jobs as jobs
from prl_rs._types import Array
from prl_rs.datasets import _cache
from prl_rs.datasets._bunch import package

_FILE = "poker-hand-training-true.data"
_HANDS = [
    *("nothing", "pair", "two_pairs", "three_of_a_kind", "straight"),
    *("flush", "full_house", "four_of_a_kind", "straight_flush", "royal_flush"),
]
_TASKS = ("three_of_a_kind", "straight", "flush")
_SUITS = ("hearts", "diamonds", "clubs", "spades")
#: The place in `_SUITS` of UCI's hearts, spades, diamonds and clubs.
_UCI_SUITS = np.array([0, 3, 1, 2])
_RANKS = ("ace", *map(str, range(2, 11)), "jack", "queen", "king")
_NAMES = [
    *(f"{rank}_of_{suit}" for suit in _SUITS for rank in _RANKS),
    *(f"count_{name}" for name in (*_SUITS, *_RANKS)),
    *("most_of_a_suit", "most_of_a_rank", "different_suits", "different_ranks", "rank_span"),
]
_WIDTHS = {1: 52, 2: 69, 3: 74}


def fetch_poker(
    *,
    level: int = 3,
    task: str | None = None,
    data_home: str | os.PathLike[str] | None = None,
    download_if_missing: bool = True,
    return_X_y: bool = False,
    as_frame: bool = False,
) -> Any:
    """The 25,010 training hands of Robert Cattral and Franz Oppacher, published by UCI.

    Level 1 has a 0/1 column for each card. Level 2 adds the count of each suit and rank. Level 3
    adds the largest of those counts, the numbers of different suits and ranks, and the span of the
    ranks, with the ace high or low as makes it less.

    `task` is "three_of_a_kind", "straight" or "flush", against all other hands, the better ones
    too. With None the target is the hand's value, from 0 to 9.
    """
    _check(level, task)
    url = f"{_cache.UCI}poker/{_FILE}"
    rows = _cache.fetch(f"poker/{_FILE}", url, _parse, data_home, download_if_missing)
    cards = 13 * _UCI_SUITS[rows[:, 0:10:2] - 1] + rows[:, 1:10:2] - 1
    return _package(_features(cards), rows[:, 10], level, task, return_X_y, as_frame)


def make_poker(
    n_samples: int = 25_010,
    *,
    level: int = 3,
    task: str | None = None,
    random_state: Any = None,
    return_X_y: bool = False,
    as_frame: bool = False,
) -> Any:
    """Hands dealt from a shuffled deck, in the form of `fetch_poker`. No file is needed."""
    _check(level, task)
    rng = np.random.default_rng(jobs.seed(random_state))
    keys = rng.random((_checks.integer("n_samples", n_samples, 1), 52))
    X = _features(keys.argsort(axis=1)[:, :5])
    return _package(X, _values(X), level, task, return_X_y, as_frame)


def _check(level: int, task: str | None) -> None:
    _checks.integer("level", level, 1, 3)
    if task is not None:
        _checks.choice("task", task, _TASKS)


def _package(X: Array, values: Array, level: int, task: str | None, *shape: bool) -> Any:
    y = values if task is None else (values == _HANDS.index(task)).astype(np.int64)
    names = list(_HANDS) if task is None else ["other", task]
    width = _WIDTHS[level]
    return package(X[:, :width].astype(np.float64), y, _NAMES[:width], *shape, target_names=names)


def _features(cards: Array) -> Array:
    """All three levels, for hands of five cards that are numbered as the columns of level 1."""
    held = np.zeros((len(cards), 52), dtype=np.int64)
    np.put_along_axis(held, cards, 1, axis=1)
    suits, ranks = held.reshape(-1, 4, 13).sum(axis=2), held.reshape(-1, 4, 13).sum(axis=1)
    span = np.minimum(np.ptp(cards % 13, axis=1), np.ptp((cards - 1) % 13, axis=1))
    most = [counts.max(axis=1) for counts in (suits, ranks)]
    different = [np.count_nonzero(counts, axis=1) for counts in (suits, ranks)]
    return np.column_stack([held, suits, ranks, *most, *different, span])


def _values(X: Array) -> Array:
    _, most, suits, ranks, span = X[:, -5:].T
    flush, straight = suits == 1, (ranks == 5) & (span == 4)
    royal = (X[:, [_NAMES.index("count_ace"), _NAMES.index("count_king")]] == 1).all(axis=1)
    best_first = [
        *(straight & flush & royal, straight & flush, most == 4, ranks == 2, flush),
        *(straight, most == 3, ranks == 3, ranks == 4),
    ]
    return np.select(best_first, list(range(9, 0, -1)), 0)


def _parse(path: Path) -> Array:
    rows = _cache.table(path, (25_010, 11), ",")
    if not ((rows >= [1] * 10 + [0]) & (rows <= [4, 13] * 5 + [9])).all():
        raise ValueError("expected five suits and ranks, and a hand's value")
    return rows
