"""Presses Ctrl-C during a call."""

import _thread
import signal
import threading

import pytest


def interrupt(call):
    # A shell starts background jobs with the signal ignored, and these calls would never end.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer can only fire if the call has released the interpreter.
    threading.Timer(0.3, _thread.interrupt_main).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            call()
    finally:
        signal.signal(signal.SIGINT, inherited)
