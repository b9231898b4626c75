"""The `prl-rs` command. Results go to standard output, and all else to standard error."""

import io
import os
import sys
import warnings
from argparse import Namespace
from collections.abc import Callable, Sequence
from functools import cache, partial
from pkgutil import resolve_name
from typing import Any

from tqdm import tqdm

from prl_rs._cli import arguments
from prl_rs._options import SPELLINGS

#: What the library's messages say here, in place of its parameters.
_FLAGS = {
    "use PRLRegressor": "pass --task regression",
    "list it in categorical_features": "pass it as --categorical",
    "give it an ordered categorical dtype": "give its order with --ordered",
    "Convert numbers and dates that are stored as text, and drop identifiers": (
        "Say how numbers and dates are written, with --thousands, --unit or --date-format, or "
        "rewrite them; and --drop identifiers"
    ),
    "name their column as strata": "name their column with --strata",
    "pass cutoff=(risk, horizon), such as (0.2, 10)": "pass --horizon too",
    "pass entry=0 if all these rows were at risk from the start": "name its column with --entry",
    "max_points": "--max-points",
    "monotonic_cst": "--monotonic",
    "special_values": "--special-values",
    "interaction_cst": "--interactions",
    "required_features": "--require",
    "feature_groups": "--together",
    "hard_share": "--hard-share",
    "n_resamples": "--resamples",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command; a failure is one line and a non-zero status."""
    return imported(argv)()


def imported(argv: Sequence[str] | None = None) -> Callable[[], int]:
    """The command, with its flags read and its module loaded."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    args = arguments.parser().parse_args(argv)
    return partial(_run, resolve_name(f"{__name__}.{args.run}"), args)


def _run(command: Callable[[Namespace], None], args: Namespace) -> int:
    spellings = SPELLINGS.set(_FLAGS)
    try:
        with warnings.catch_warnings():
            # `fit` fits twice, and would say everything twice.
            warn_once = cache(partial(_say, "warning"))
            warnings.showwarning = lambda message, *_, **__: warn_once(str(message))
            command(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has gone, as `head` does; the flush at exit must not complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        _say("error", "interrupted")
        return 130
    except MemoryError as error:
        _say("error", f"out of memory: {str(error) or 'the data or the model is too large'}")
        return 1
    except (ImportError, OSError, RuntimeError, TypeError, ValueError) as error:
        _say("error", error)
        return 1
    finally:
        SPELLINGS.reset(spellings)
    return 0


def _say(kind: str, message: Any) -> None:
    text = " ".join(str(message).split())
    tqdm.write(f"prl-rs: {kind}: {text}", file=sys.stderr)
