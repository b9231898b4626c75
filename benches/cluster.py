"""One fit on a Parquet table that is several times the memory of the client and of each worker.

The cluster is on this machine, so its processes share the cores. Memory is read from /proc.
"""

import argparse
import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import dask.dataframe as dd
import pandas as pd
import psutil
from common import header, row, timed
from distributed import Client, LocalCluster
from prl_rs import PRLClassifier
from scale import megabytes, synthetic
from sklearn.metrics import log_loss

ROWS_A_FILE = 250_000
WORKER_BYTES = 10**9
#: The kernel counts memory that is reserved, such as threads' stacks, as well as what is used.
CLIENT_BYTES = 2 * 10**9
#: No fit in memory is tried on more rows.
MOST_IN_MEMORY = 5_000_000


def table(seed: int) -> pd.DataFrame:
    X, y = synthetic(ROWS_A_FILE, seed)
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def loopback_megabytes() -> float:
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent / 1e6


def fitted(frame: Any) -> tuple[float, float]:
    """The seconds of a fit, and its held-out log loss."""
    model = PRLClassifier(n_jobs=1, random_state=0)
    seconds, _ = timed(partial(model.fit, frame.drop(columns="y"), frame["y"]))
    test = table(seed=10**6)
    return seconds, log_loss(test.pop("y"), model.predict_proba(test))


def on_cluster(paths: list[str], n_workers: int) -> list[Any]:
    cluster = LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        memory_limit=WORKER_BYTES,
        host="127.0.0.1",
        dashboard_address=None,
    )
    with cluster, Client(cluster):
        # The workers have started by now, so they do not inherit this.
        resource.setrlimit(resource.RLIMIT_DATA, (CLIENT_BYTES, CLIENT_BYTES))
        before = loopback_megabytes()
        seconds, loss = fitted(dd.read_parquet(paths))
        sent = loopback_megabytes() - before
        peaks = [_peak(worker.pid) for worker in cluster.workers.values()]
    return [n_workers, seconds, round(sent), round(megabytes("VmHWM")), max(peaks), f"{loss:.4f}"]


def in_memory(paths: list[str]) -> list[Any]:
    seconds, loss = fitted(pd.read_parquet(paths))
    return ["none", seconds, "", round(megabytes("VmHWM")), "", f"{loss:.4f}"]


def _peak(process: int) -> int:
    return round(megabytes("VmHWM", str(process)))


def in_own_process(work: Any, *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--millions", nargs="+", type=int, default=[5, 20])
    sizes = [10**6 * millions for millions in parser.parse_args().millions]
    with tempfile.TemporaryDirectory() as folder:
        files = [str(Path(folder, f"{at:04}.parquet")) for at in range(max(sizes) // ROWS_A_FILE)]
        for seed, path in enumerate(files):
            table(seed).to_parquet(path, use_dictionary=False, compression=None)
        header("Rows", "Workers", "Seconds", "MB sent", "Client MB", "Worker MB", "Log loss")
        for n_rows in sizes:
            paths = files[: n_rows // ROWS_A_FILE]
            if n_rows <= MOST_IN_MEMORY:
                row([f"{n_rows:,}", *in_own_process(in_memory, paths)])
            for n_workers in (1, 2):
                row([f"{n_rows:,}", *in_own_process(on_cluster, paths, n_workers)])
