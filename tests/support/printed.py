"""The slow twin of scoring: a term's value, read from nothing but its printed text."""

import operator
import re

import numpy as np
import pandas as pd

COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def value_of(text, X, special=None):
    """`special` has the special values of each column. Names and labels must be plain words."""
    value = np.ones(len(X))
    for part in text.split(" * "):
        if part.startswith("ramp("):
            value *= _ramp(part, X, special or {})
        else:
            for test in part.removeprefix("[").removesuffix("]").split(" and "):
                value *= _passes(test, X, special or {})
    return value


def _ramp(text, X, special):
    name, start, end, if_missing = re.fullmatch(
        r"ramp\((\w+): (.+) -> (.+?)(, 1 if missing)?\)", text
    ).groups()
    cells = X[name]
    zero, one = _constant(start, cells), _constant(end, cells)
    line = ((cells - zero) / (one - zero)).clip(0, 1).fillna(1 if if_missing else 0)
    return np.where(cells.isin(special.get(name, [])), 0, line)


def _passes(text, X, special):
    if text.removesuffix(")").endswith(" or missing"):
        test = text.strip("()").removesuffix(" or missing")
        (name,) = set(test.split()) & set(X)
        return _passes(test, X, special) | X[name].isna().to_numpy()
    if found := re.fullmatch(r"(\w+) is (not )?missing", text):
        return X[found[1]].isna().to_numpy() != bool(found[2])
    if found := re.fullmatch(r"(\w+) (==|!=|in|not in) \{?(.+?)\}?", text):
        cells = X[found[1]]
        listed = cells.isin([_constant(label, cells) for label in found[3].split(", ")])
        return ((listed != ("!" in found[2] or "not" in found[2])) & cells.notna()).to_numpy()
    words = re.split(r" ([<>]=?) ", text)
    (name,) = set(words) & set(X)
    cells = X[name]
    sides = [cells if word == name else _constant(word, cells) for word in words[::2]]
    passes = ~cells.isin(special.get(name, []))
    for left, sign, right in zip(sides, words[1::2], sides[1:], strict=False):
        passes &= COMPARISONS[sign](left, right)
    return passes.to_numpy()


def _constant(text, cells):
    if cells.dtype.kind == "M":
        return pd.Timestamp(text)
    if cells.dtype.kind == "b":
        return text == "True"
    return float(text) if cells.dtype.kind in "iuf" else text
