"""Whether the default fit can be believed: what it prints where the truth is known."""

from typing import Any

import synthetic
from common import header, row
from prl_rs import PRLClassifier

N_SEEDS = 20
N_ROWS = 4000


def length(X: Any, y: Any) -> int:
    return len(PRLClassifier().fit(X, y).rules_)


def known_truths() -> None:
    header("Truth", "Right", f"Fits of {N_SEEDS}")
    for name in synthetic.NOISE:
        lengths = [length(*synthetic.coin_flips(name, seed)) for seed in range(N_SEEDS)]
        row([f"Noise, {name}", "no rule", lengths.count(0)])
    counts = [2 + seed % 4 for seed in range(N_SEEDS)]
    for title, make, right, is_right in [
        ("with noise", synthetic.noisy_rules, "at most two more", lambda extra: extra <= 2),
        ("without", synthetic.clean_rules, "exactly as many", lambda extra: extra == 0),
    ]:
        extras = [length(*make(count, N_ROWS, seed)) - count for seed, count in enumerate(counts)]
        row([f"2 to 5 rules {title}", right, sum(map(is_right, extras))])
    fits = (PRLClassifier().fit(*synthetic.additive(N_ROWS, seed)) for seed in range(N_SEEDS))
    row(["A sum of curves", "no joint rule", sum(not synthetic.joint_rules(fit) for fit in fits)])


if __name__ == "__main__":
    known_truths()
