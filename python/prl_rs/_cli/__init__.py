"""The `prl-rs` command. Results go to standard output, and all else to standard error."""

import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from prl_rs._cli import arguments


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command; a failure is one line and a non-zero status."""
    args = arguments.parser().parse_args(argv)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say("warning", message)
            args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has gone, as `head` does; the flush at exit must not complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        _say("error", "interrupted")
        return 130
    except (ImportError, MemoryError, OSError, RuntimeError, TypeError, ValueError) as error:
        _say("error", error)
        return 1
    return 0


def _say(kind: str, message: Any) -> None:
    print(f"prl-rs: {kind}: {' '.join(str(message).split())}", file=sys.stderr)
