import gzip
import http.server
import struct
import threading
from functools import partial

import numpy as np
import pytest
from prl_rs import datasets
from prl_rs.datasets import _cache, _poker
from scipy import sparse

ROWS = "".join(
    f"{k},1,2,3,4,5,{'?' if k < 16 else 6},7,8,9,{2 + k % 2 * 2}\n" for k in range(699)
).encode()


def test_the_boards_are_those_of_the_uci_file(data_folder):
    X, y = datasets.load_tic_tac_toe(return_X_y=True)
    marks = np.array(list("box"))[X.reshape(-1, 9, 3).argmax(axis=2)]
    lines = [
        ",".join([*board, "positive" if won else "negative"])
        for board, won in zip(marks, y, strict=True)
    ]
    assert sorted(lines) == sorted(
        (data_folder / "tic-tac-toe/tic-tac-toe.data").read_text().split()
    )


def test_loader_habits():
    data = datasets.load_tic_tac_toe(as_frame=True)
    assert (data.frame.shape, data.target.sum()) == ((958, 28), 626)
    assert data.feature_names[:3] == ["top_left_empty", "top_left_o", "top_left_x"]


def test_breast_cancer(data_folder):
    X, y = datasets.fetch_breast_cancer_wisconsin(download_if_missing=False, return_X_y=True)
    assert (X.shape, y.sum()) == ((683, 9), 239)


def test_the_papers_example_hand():
    # Ace and 7 of hearts, ace and jack of spades, 3 of clubs.
    cards = [0, 6, 39, 49, 28]
    (hand,) = _poker._features(np.array([cards]))
    assert np.flatnonzero(hand[:52]).tolist() == sorted(cards)
    assert hand[52:56].tolist() == [2, 0, 1, 2]
    assert hand[56:69].tolist() == [2, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0]
    assert hand[69:].tolist() == [2, 2, 3, 4, 10]


def test_the_dealer_values_hands_as_the_uci_file_does(data_folder):
    X, y = datasets.fetch_poker(download_if_missing=False, return_X_y=True)
    assert (X.shape, len(set(y))) == ((25_010, 74), 10)
    assert np.array_equal(_poker._values(X), y)


def test_the_dealer_is_seeded_and_fair():
    X, y = datasets.make_poker(level=1, random_state=0, return_X_y=True)
    assert (X.shape, set(X.sum(axis=1))) == ((25_010, 52), {5})
    assert np.bincount(y)[:3] / len(y) == pytest.approx([0.5012, 0.4226, 0.0475], abs=0.01)
    flush = datasets.make_poker(level=2, task="flush", random_state=0)
    assert (flush.data.shape[1], flush.target.tolist()) == (69, (y == 5).tolist())


def test_mnist_and_the_challenge_sets(data_folder):
    local = {"download_if_missing": False, "return_X_y": True}
    X, y = datasets.fetch_mnist(digits=[0, 9], **local)
    assert (X.shape, X.max(), set(y)) == ((980 + 1009, 784), 1, {0, 9})
    assert datasets.fetch_madelon(**local)[0].shape == (2000, 500)
    assert datasets.fetch_gisette(subset="valid", **local)[0].shape == (1000, 5000)
    X, y = datasets.fetch_dorothea(subset="all", **local)
    assert (sparse.issparse(X), X.shape, (y == 1).sum()) == (True, (1150, 100_000), 112)


@pytest.fixture
def served(monkeypatch):
    """A server on loopback in the place of UCI; set what it sends."""
    reply = {"body": ROWS, "length": len(ROWS), "status": 200, "files": {}}

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            own = [body for end, body in reply["files"].items() if self.path.endswith(end)]
            self.send_response(reply["status"])
            self.send_header("Content-Length", str(len(own[0]) if own else reply["length"]))
            self.end_headers()
            self.wfile.write(own[0] if own else reply["body"])

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for source in ("UCI", "MNIST"):
            monkeypatch.setattr(_cache, source, f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield reply
        server.shutdown()


def test_a_download_is_kept(served, tmp_path):
    assert datasets.fetch_breast_cancer_wisconsin(data_home=tmp_path).data.shape == (683, 9)
    served["status"] = 404
    data = datasets.fetch_breast_cancer_wisconsin(data_home=tmp_path, drop_missing=False).data
    assert np.isnan(data).sum() == 16


@pytest.mark.parametrize(
    "fault", [{"body": ROWS[:5000]}, {"body": b"<html>", "length": 6}, {"status": 404}]
)
def test_a_bad_download_leaves_nothing_and_says_what_to_do(served, tmp_path, fault):
    served.update(fault)
    with pytest.raises(OSError, match=r"download http.* and save it as .*wisconsin\.data"):
        datasets.fetch_breast_cancer_wisconsin(data_home=tmp_path)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


@pytest.mark.parametrize(
    ("fetch", "files", "shape"),
    [
        (datasets.fetch_poker, {".data": b"1,1,1,2,1,3,2,9,4,13,0\r\n" * 25_010}, (25_010, 74)),
        (
            partial(datasets.fetch_madelon, subset="valid"),
            {"MADELON/madelon_valid.data": (b"7 " * 500 + b"\n") * 600, ".labels": b"1\n" * 600},
            (600, 500),
        ),
        (
            datasets.fetch_dorothea,
            {".data": b"1 100000 \n" * 800, ".labels": b"-1\n" * 800},
            (800, 100_000),
        ),
        (
            datasets.fetch_mnist,
            {
                "idx3-ubyte.gz": gzip.compress(
                    struct.pack(">4I", 2051, 10_000, 28, 28) + bytes(7_840_000)
                ),
                "idx1-ubyte.gz": gzip.compress(struct.pack(">2I", 2049, 10_000) + bytes(10_000)),
            },
            (10_000, 784),
        ),
    ],
    ids=["poker", "madelon", "dorothea", "mnist"],
)
def test_each_loader_keeps_only_whole_files(served, tmp_path, fetch, files, shape):
    for damage in (lambda body: body[: len(body) // 2], lambda body: b"<html>"):
        served["files"] = {end: damage(body) for end, body in files.items()}
        with pytest.raises(OSError, match=r"download http.* and save it as"):
            fetch(data_home=tmp_path)
        assert not [path for path in tmp_path.rglob("*") if path.is_file()]
    served["files"] = files
    assert fetch(data_home=tmp_path).data.shape == shape
    assert fetch(data_home=tmp_path, download_if_missing=False).data.shape == shape
