"""The final boards of tic-tac-toe, enumerated."""

from typing import Any

import numpy as np

from prl_rs.datasets._bunch import package

_CELLS = [f"{r}_{c}" for r in ("top", "middle", "bottom") for c in ("left", "middle", "right")]
_MARKS = {"b": "empty", "o": "o", "x": "x"}
_LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]


def load_tic_tac_toe(*, return_X_y: bool = False, as_frame: bool = False) -> Any:
    """The 958 boards on which a game that x opened can end. The target is 1 where x has won.

    As in the paper, each cell is three 0/1 columns: empty, o and x, such as `top_left_x`. The
    boards are those of David W. Aha's UCI set; no file is needed.

    Returns a Bunch with `data`, `target`, `feature_names`, `target_names` and `frame`, or with
    `return_X_y` the first two. `as_frame` makes them pandas objects.
    """
    boards = sorted(_final_boards())
    X = np.array([[cell == mark for cell in b for mark in _MARKS] for b in boards], dtype=float)
    y = np.array([_has_line(board, "x") for board in boards], dtype=np.int64)
    names = [f"{cell}_{mark}" for cell in _CELLS for mark in _MARKS.values()]
    return package(X, y, names, return_X_y, as_frame, target_names=["x does not win", "x wins"])


def _has_line(board: str, mark: str) -> bool:
    return any(board[a] == board[b] == board[c] == mark for a, b, c in _LINES)


def _final_boards() -> set[str]:
    final, playing = set(), {"b" * 9}
    for mark in "xoxoxoxox":
        reached = {b[:k] + mark + b[k + 1 :] for b in playing for k in range(9) if b[k] == "b"}
        final |= {board for board in reached if _has_line(board, mark)}
        playing = reached - final
    return final | playing
