"""Texts that look alike, such as Paris and PARIS, or 1, 001 and 1.0."""

import re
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


def look_alikes(texts: Iterable[str]) -> tuple[str, str] | None:
    seen: dict[str, str] = {}
    for text in texts:
        if (first := seen.setdefault(likeness(text), text)) != text:
            return first, text
    return None
