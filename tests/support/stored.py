"""Compares what two model files hold, whatever their layout."""

from collections import Counter


def leaves(value):
    """Each number and text, as often as it occurs."""
    if isinstance(value, dict | list):
        return sum(map(leaves, value.values() if isinstance(value, dict) else value), Counter())
    return Counter() if value is None or isinstance(value, bool) else Counter([value])


def lost(old, new):
    """Those of an old `fit` that a new one lacks. A regressor has no margin any more."""
    return set(leaves(old) - leaves(new)) - {"smooth"}
