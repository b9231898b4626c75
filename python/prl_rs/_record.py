"""The base of all that a model is made of.

A record is declared once. Its fields are what Python works with, what a file or a pickle holds,
and for features what the core is sent.
"""

import sys
from typing import Annotated

from msgspec import Meta, Struct

Finite = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
Count = Annotated[int, Meta(ge=0, le=2**63 - 1)]


class Record(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Tagged(Record, tag_field="kind", tag=str.lower, frozen=True):
    """One of several shapes. As data, its `kind` is the name of its class in lower case."""
