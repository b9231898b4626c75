"""What a model remembers of the file that the command line fitted it on."""

from typing import Annotated, Literal

from msgspec import Meta

from prl_rs._record import Record


class Spelling(Record, omit_defaults=True, frozen=True):
    """How one column was written, in terms of the flags. None is what its cells did not show."""

    decimal: Literal[".", ","] | None = None
    thousands: str | None = None
    unit: list[str] | None = None
    date_format: list[str] | None = None
    column: str = ""


class Reading(Record, omit_defaults=True, frozen=True):
    """Each field but the last is a flag of `prl-rs fit`, and is None if that was not given."""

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
    #: For files whose own cells leave the reading of a column open.
    spellings: tuple[Spelling, ...] = ()

    def spelling_of(self, column: str) -> Spelling:
        by_flags = Spelling(self.decimal, self.thousands, None, self.date_format)
        return next((own for own in self.spellings if own.column == column), by_flags)
