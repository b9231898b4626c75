"""Work that is too large is refused, and never ends the process."""

import re
import subprocess
import sys

import numpy as np
import pytest
from prl_rs import GameSelector, PRLClassifier, PRLRanker, load
from prl_rs._io import file
from prl_rs.generators import Rules
from scipy import sparse

WITH_LITTLE_ROOM = """
import os, resource
import numpy as np
from prl_rs import *

X = np.random.default_rng(0).normal(size=(300_000, 20))
estimator = ESTIMATOR
y = X[:, 0] + X[:, 1] if isinstance(estimator, GameSelector) else X[:, 0] > X[:, 1]
for spare in range(10, 2000, 20):
    if os.fork() == 0:
        held = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (held + spare * 10**6,) * 2)
        try:
            estimator.set_params(n_jobs=2).fit(X, y)
        except MemoryError as error:
            print(error, flush=True)
            os._exit(1)
        os._exit(0)
    if (status := os.waitstatus_to_exitcode(os.wait()[1])) != 1:
        print(f"status {status} with {spare} MB" if status else "fitted")
        break
"""
UNDER_A_CAP = """
import resource
import numpy as np
from scipy import sparse
from prl_rs import *
from prl_rs.generators import *

rng = np.random.default_rng(0)
X, wide = rng.random((100_000, 3)), rng.random((50_000, 1000), dtype=np.float32)
y, ranks = np.arange(100_000), rng.random((10_000, 30)).argsort() + 1
very_wide = sparse.random_array((5000, 3_000_000), density=1e-4, rng=rng, format="csr")
many = PRLClassifier(max_epochs=1).fit(X[:1000], y[:1000] % 500)
blind = {"search": "random", "budget": 3000, "alpha": 0.01}
calls = {
    "classes": lambda: PRLClassifier().fit(X, y % 500),
    "folds": lambda: PRLClassifier(max_rules=None).fit(X, y % 50),
    "matrix": lambda: PRLClassifier(margin="hard", budget=10**5).fit(X, y % 2),
    "draws": lambda: PRLClassifier(search="random", budget=10**7).fit(X, y % 2),
    "monomials": lambda: PRLClassifier(Polynomial(9), **blind).fit(X, y % 2),
    "bins": lambda: PRLClassifier().fit(wide, y[:50_000] % 2),
    "sparse bins": lambda: PRLClassifier().fit(very_wide, y[:5000] % 2),
    "factors": lambda: PRLClassifier(Linear()).fit(wide, y[:50_000] % 2),
    "pairs": lambda: PRLRanker().fit(X[:10_000], ranks),
    "scores": lambda: many.predict(wide.reshape(-1, 1)[:3_000_000].reshape(-1, 3)),
    "game": lambda: solve_game(np.broadcast_to(1.0, (50_000, 50_000))),
    "selection": lambda: GameSelector(50_000).fit(wide.reshape(100, -1)[:, :50_000], X[:100, 0]),
}
held = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (held + 600 * 10**6,) * 2)
for name, call in calls.items():
    with np.testing.assert_raises(MemoryError):
        print(name, flush=True)
        call()
print(PRLClassifier().fit(X[:100], X[:100, 0] > 0.5).score(X[:100], X[:100, 0] > 0.5))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cap on address space")
@pytest.mark.parametrize("estimator", ["GameSelector(3)", "PRLClassifier(max_epochs=1)"])
def test_with_any_room_a_fit_ends_or_says_what_it_needs(estimator):
    script = WITH_LITTLE_ROOM.replace("ESTIMATOR", estimator)
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    *refusals, last = done.stdout.splitlines()
    assert last == "fitted", done.stdout + done.stderr
    assert refusals
    assert all(re.search(r"[1-9][\d.]* [kKMG]i?B", line) for line in refusals), done.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cap on address space")
def test_under_a_cap_on_memory_each_large_call_raises_and_the_process_goes_on(monkeypatch):
    monkeypatch.setenv("RAYON_NUM_THREADS", "2")
    # Each arena takes 64 MB of the cap, and their number depends on how the threads meet.
    monkeypatch.setenv("MALLOC_ARENA_MAX", "1")
    # Otherwise the heap keeps what one call has freed, and the next has no room for its threads.
    monkeypatch.setenv("MALLOC_MMAP_THRESHOLD_", "131072")
    done = subprocess.run([sys.executable, "-c", UNDER_A_CAP], capture_output=True, text=True)
    assert done.stdout.split()[-1:] == ["1.0"], done.stdout + done.stderr


ROWS = np.arange(20_002.0)[:, None]
CODES = np.arange(20_002)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: PRLClassifier().fit(ROWS, CODES // 2), "at most 10,000"),
        (lambda: PRLClassifier(Rules(33)).fit(ROWS, CODES % 2), "from 1 to 32"),
        (lambda: PRLClassifier(budget=10**8).fit(ROWS, CODES % 2), "to 10,000,000"),
        (lambda: PRLClassifier().fit(sparse.csr_array((2, 10**9)), [0, 1]), "at most 16,777,216"),
        (lambda: PRLRanker().fit(ROWS[:3], np.tile(CODES[1:9001], (3, 1))), "at most 100,000,000"),
        (lambda: GameSelector().fit(ROWS, ROWS[:, 0], groups=CODES), "at most 10,000"),
        (
            lambda: GameSelector(group_coefficients="separate").fit(
                ROWS, ROWS[:, 0], groups=CODES % 501
            ),
            "at most 500 groups",
        ),
    ],
)
def test_each_stated_limit_is_refused_by_name(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_a_model_file_that_is_too_large_or_too_deep(tmp_path, monkeypatch):
    path = tmp_path / "model.json"
    for depth in (*range(300, 1100, 7), 10**5):
        path.write_text(
            '{"format": "prl_rs model", "version": 1, "fit": ' + "[" * depth + "]" * depth + "\n}"
        )
        with pytest.raises(ValueError, match="was edited"):
            load(path)
    monkeypatch.setattr(file, "MAX_BYTES", 100)
    with pytest.raises(ValueError, match="larger than the limit"):
        load(path)
