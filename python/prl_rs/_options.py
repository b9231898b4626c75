"""How messages name an option: as a parameter, or on the command line as a flag."""

from collections.abc import Mapping
from contextvars import ContextVar

#: From the words for Python to those of the front end that is running.
SPELLINGS: ContextVar[Mapping[str, str]] = ContextVar("spellings")


def option(words: str) -> str:
    return SPELLINGS.get({}).get(words, words)
