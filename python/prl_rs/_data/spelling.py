"""Texts that look alike, such as Paris and PARIS, or 1, 001 and 1.0."""

import re
from collections import defaultdict
from collections.abc import Iterable
from unicodedata import normalize

_WHOLE_NUMBER = re.compile(r"([-+]?\d+)\.0+")
_LEADING_ZEROS = re.compile(r"^0+(?=\d)")


def folded(text: str) -> str:
    """Without its letter case, and with the usual form of each space and letter."""
    return normalize("NFKC", text).strip().casefold()


def likeness(text: str) -> str:
    """The same for texts that look alike."""
    text = " ".join(folded(text).split())
    whole = _WHOLE_NUMBER.fullmatch(text)
    return _LEADING_ZEROS.sub("", whole[1] if whole else text).removesuffix(".")


def look_alikes(texts: Iterable[str]) -> list[str]:
    """Those of distinct `texts` that look like another, each beside its like."""
    groups = defaultdict[str, list[str]](list)
    for text in texts:
        groups[likeness(text)].append(text)
    return [text for group in groups.values() if len(group) > 1 for text in group]
