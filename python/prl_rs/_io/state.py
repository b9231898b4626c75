"""Records as plain lists and dicts, and back. Model files, pickles and copies all rest on this."""

from functools import cache
from typing import Any

import msgspec
from msgspec.structs import replace

from prl_rs._data.source import MAX_COLUMNS, stand_in_names
from prl_rs._io import validation
from prl_rs._io.upgrades import formats
from prl_rs._model.fitted import Fitted
from prl_rs._model.model import Model
from prl_rs._model.profile import Profile
from prl_rs._model.terms import Term
from prl_rs._record import Record
from prl_rs._tasks import TASKS, AnyTask
from prl_rs._types import Data

VERSION = formats.LATEST
#: More columns than this, as a sparse matrix has, are counted if there is no more to say of them.
_MOST_COLUMNS_LISTED = 1000
#: These fields of a column follow from the rest of the model.
_DERIVED = ("categories", "shadow")


def as_data(value: Any) -> Any:
    """Unlike `msgspec.to_builtins`, it leaves each label the object that it is."""
    if not isinstance(value, Record):
        return value
    config = value.__struct_config__
    data: Data = {} if config.tag_field is None else {config.tag_field: config.tag}
    for field in _fields(type(value)):
        held = getattr(value, field.name)
        if field.name not in _DERIVED and not (config.omit_defaults and held == field.default):
            is_many = isinstance(held, tuple)
            data[field.encode_name] = list(map(as_data, held)) if is_many else as_data(held)
    if "schema" in data and _are_counted(schema := data["schema"]):
        schema["columns"] = len(schema["columns"])
    return list(data.values()) if config.array_like else data


def check_version(version: Any, source: object) -> None:
    if type(version) is not int or version < 1:
        raise ValueError(f"{source} was edited: its format version is {version!r}")
    if version > VERSION:
        raise ValueError(
            f"{source} is from a newer prl_rs: it has format version {version}, and this release "
            f"reads up to {VERSION}. Upgrade prl_rs"
        )


def to_fit(data: Data, version: int, estimator: str) -> Fitted:
    """This and the next two raise a ValueError for data that describes no model."""
    task = TASKS[estimator]
    data = formats.upgraded("fit", data, version, str(task.__struct_config__.tag))
    fitted: Fitted = _converted(data | {"model": _spelled_out(data["model"])}, Fitted)
    if not isinstance(fitted.model.task, task):
        raise ValueError("the model is that of another estimator")
    validation.check_fit(fitted)
    model = _completed(fitted.model)
    if fitted.profile and fitted.profile.table:
        validation.check_table(fitted.profile.table, model)
    return replace(fitted, model=model)


def to_model(data: Data) -> Model:
    model: Model = _converted(_spelled_out(data), Model)
    validation.check_model(model)
    return _completed(model)


def to_profile(data: Data | None) -> Profile | None:
    profile: Profile | None = None if data is None else _converted(data, Profile)
    return profile


def to_term(data: Data, version: int = VERSION) -> Term:
    """Without the names of the columns, a term keeps the text that it was stored with."""
    term: Term = _converted(formats.upgraded("term", data, version), Term)
    return term


_fields = cache(msgspec.structs.fields)


def _converted(data: Data, kind: type) -> Any:
    try:
        # A model knows only what all tasks have, so msgspec asks for its task.
        return msgspec.convert(data, kind, dec_hook=lambda _, task: msgspec.convert(task, AnyTask))
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from error


def _completed(model: Model) -> Model:
    """The text is written anew, so that it cannot say anything but what a term does."""
    special = {at: own.special_values for at, own in enumerate(model.schema.columns)}
    schema = model.schema.with_special_values({at: own for at, own in special.items() if own})
    return model.with_schema(schema).with_terms(model.terms).reworded()


def _are_counted(schema: Data) -> bool:
    count = len(schema["columns"])
    return count > _MOST_COLUMNS_LISTED and schema == {"columns": _plain(count), "named": False}


def _spelled_out(model: Data) -> Data:
    count = model["schema"]["columns"]
    if type(count) is not int or not 0 < count <= MAX_COLUMNS or model["schema"]["named"]:
        return model
    return model | {"schema": model["schema"] | {"columns": _plain(count)}}


def _plain(count: int) -> list[Data]:
    return [{"name": name, "kind": "number"} for name in stand_in_names(count)]
