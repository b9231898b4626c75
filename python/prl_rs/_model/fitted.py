"""A model, with the record of how it was found."""

from typing import Annotated

from msgspec import Meta

from prl_rs._model.model import Model
from prl_rs._model.profile import Profile
from prl_rs._model.reading import Reading
from prl_rs._model.terms import Term
from prl_rs._record import Count, Finite, Record


class Epoch(Record, frozen=True):
    epoch: Count
    value: float
    lower: float
    upper: float
    columns: Count
    columns_used: Count
    seconds: float


class Validation(Record, frozen=True):
    """Mean losses on held-out rows, of the model and of one without rules."""

    loss: float
    null_loss: float


class Diagnostics(Record, frozen=True):
    value: float
    lower: float
    upper: float
    stop_reason: str
    alpha: Finite | None
    #: The ridge with which an edit keeps the size of the weights. With None it pays `alpha`.
    shrinkage: Annotated[float, Meta(ge=0)] | None
    validation: Validation | None
    history: tuple[Epoch, ...]
    #: How many independent cases the rows were, if all were looked at.
    n_cases: Finite | None = None


class Edit(Record, frozen=True):
    """One call of `edit`. Dropped terms are as they were before it, and the others as after."""

    dropped: tuple[Term, ...]
    added: tuple[Term, ...]
    #: With those that earlier edits fixed.
    fixed: tuple[Term, ...]

    @property
    def texts(self) -> dict[str, list[str]]:
        return {
            verb: [term.text for term in getattr(self, verb)] for verb in self.__struct_fields__
        }


class Fitted(Record, omit_defaults=True, frozen=True):
    """All that a fit leaves behind, but for what it says of single training rows."""

    model: Model
    diagnostics: Diagnostics
    profile: Profile | None = None
    edits: tuple[Edit, ...] = ()
    reading: Reading | None = None
