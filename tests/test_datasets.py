import http.server
import threading

import numpy as np
import pytest
from prl_rs import datasets
from prl_rs.datasets import _cache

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


@pytest.fixture
def served(monkeypatch):
    """A server on loopback in the place of UCI; set what it sends."""
    reply = {"body": ROWS, "length": len(ROWS), "status": 200}

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(reply["status"])
            self.send_header("Content-Length", str(reply["length"]))
            self.end_headers()
            self.wfile.write(reply["body"])

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(_cache, "UCI", f"http://127.0.0.1:{server.server_port}/")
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
