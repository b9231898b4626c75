"""Starts `prl-rs`. It lies outside `prl_rs`, so that it runs before any import is interrupted."""

import signal
import sys


def main() -> int:
    # So that a command that is told to stop also takes its scratch file away.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # An extension that is being imported may turn the usual exception into another.
    usual = signal.signal(signal.SIGINT, signal.SIG_DFL)
    from prl_rs import _cli

    command = _cli.imported()
    signal.signal(signal.SIGINT, usual)
    return command()
