"""What a model remembers of the file that the command line fitted it on."""

from typing import Annotated, Literal

from msgspec import Meta

from prl_rs._record import Record


class Reading(Record, omit_defaults=True, frozen=True):
    """Each field is a flag of `prl-rs fit`, and is None if that was not given."""

    encoding: str | None = None
    delimiter: str | None = None
    quote: str | None = None
    sheet: str | None = None
    skip_rows: Annotated[int, Meta(ge=0)] | None = None
    no_header: bool | None = None
    decimal: Literal[".", ","] | None = None
    thousands: str | None = None
    unit: list[str] | None = None
    date_format: list[str] | None = None
    ignore_case: bool | None = None
    missing: list[str] | None = None
