"""The paper's experiments. Tables go to standard output, and figures to docs/images."""

import argparse
import contextlib
import time
from pathlib import Path

import joblib
from common import IMAGES
from experiments import PARTS, Run

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--quick", action="store_true", help="a few epochs on a few rows")
    parser.add_argument("--images", type=Path, default=IMAGES, help="the folder for figures")
    parser.add_argument(
        "--dask", metavar="ADDRESS", help="send the separate fits to this scheduler"
    )
    args = parser.parse_args()
    with contextlib.ExitStack() as stack:
        if args.dask:
            from distributed import Client

            stack.enter_context(Client(args.dask))
            stack.enter_context(joblib.parallel_config("dask"))
        for name in args.only:
            started = time.perf_counter()
            PARTS[name](Run(args.quick, args.images))
            print(f"\n{name}: {time.perf_counter() - started:.0f} s", flush=True)
