"""Texts that look alike, such as Paris and PARIS, or 1, 001 and 1.0."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from unicodedata import normalize

_WHOLE_NUMBER = re.compile(r"([-+]?\d+)\.0+")
_LEADING_ZEROS = re.compile(r"^0+(?=\d)")
_BETWEEN_WORDS = re.compile(r"[ _]|(?<=\w)[-.](?=[^\W\d])")
#: The ways to write true and false, the plainest first.
TRUE, FALSE = ("true", "yes", "y", "t", "1", "1.0"), ("false", "no", "n", "f", "0", "0.0")


def folded(text: str) -> str:
    """Without its letter case or a final stop, and with the usual form of each space and letter."""
    return " ".join(normalize("NFKC", text).casefold().split()).removesuffix(".")


def name_likeness(name: str) -> str:
    """The same for Signup Date, signup_date and signup.date."""
    return _BETWEEN_WORDS.sub("", folded(name))


def likeness(text: str) -> str:
    """The same for texts that look alike."""
    text = folded(text)
    whole = _WHOLE_NUMBER.fullmatch(text)
    return _LEADING_ZEROS.sub("", whole[1] if whole else text)


def look_alikes(texts: Iterable[str]) -> list[str]:
    """Those of distinct `texts` that look like another, each beside its like."""
    groups = defaultdict[str, list[str]](list)
    for text in texts:
        groups[likeness(text)].append(text)
    return [text for group in groups.values() if len(group) > 1 for text in group]


def as_known(
    texts: Sequence[str], known: Collection[str], key: Callable[[str], str] = likeness
) -> list[str]:
    """Each text as the `known` one that it looks like, if there is one. TRUE is also yes."""
    by_key = {key(text): text for text in sorted(known)}
    # F may be female, and 0 a count, so the short forms count only among their own kind.
    if set(by_key) <= {*TRUE[:3], *FALSE[:3]}:
        n_forms = None if set(map(key, texts)) <= {*TRUE, *FALSE} else 2
        for word, text in list(by_key.items()):
            forms = TRUE if word in TRUE else FALSE
            by_key = dict.fromkeys(forms[:n_forms], text) | by_key
    return [text if text in known else by_key.get(key(text), text) for text in texts]
