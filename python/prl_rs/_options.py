"""The words that options take, and how messages name an option: as a parameter, or as a flag.

The command line lists them in its help, which must not wait for other imports.
"""

from collections.abc import Mapping
from contextvars import ContextVar

DIALECT_NAMES = ("sqlite", "duckdb", "postgres", "snowflake", "bigquery", "spark", "mysql", "tsql")
LOSSES = ("squared_error", "huber", "quantile", "poisson", "gamma", "tweedie")
OUTPUTS = ("prediction", "scores", "probabilities")
WEIGHT_KINDS = ("auto", "count", "relative")

#: From the words for Python to those of the front end that is running.
SPELLINGS: ContextVar[Mapping[str, str]] = ContextVar("spellings")


def option(words: str) -> str:
    return SPELLINGS.get({}).get(words, words)
