"""Files in the svmlight format. Indices count from 0; a guess could differ between two files."""

import io
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np

from prl_rs._cli import reading
from prl_rs._cli.data import Chunk, Dataset, Roles
from prl_rs._cli.reading import DataFile
from prl_rs._data.schema import Schema
from prl_rs._data.source import MAX_COLUMNS

NO_NAMES = "flags that name columns do not apply to svmlight files"


def training(file: DataFile, roles: Roles) -> Dataset:
    if set(roles.named) - {roles.target}:
        raise ValueError(NO_NAMES)
    with reading.opened(file) as (content, _):
        X, y = _parsed(content, file, n_features=None)
    are_whole = roles.target_kind != "numbers" and (y % 1 == 0).all()
    return Dataset(X, y.astype(int) if are_whole else y, np.ones(len(y)), measured=y)


def rows(file: DataFile, schema: Schema) -> Iterator[Chunk]:
    with reading.opened(file) as (content, share_read):
        while lines := content.readlines(reading.BLOCK_SIZE):
            X, _ = _parsed(io.BytesIO(b"".join(lines)), file, len(schema.columns))
            if X.shape[0]:
                yield Chunk(X, schema.encode(X), share_read=share_read())


def _parsed(content: BinaryIO, file: DataFile, n_features: int | None) -> Any:
    from sklearn.datasets import load_svmlight_file

    try:
        return load_svmlight_file(content, zero_based=True, n_features=n_features)
    except OverflowError as error:
        raise ValueError(
            f"{file} has a feature index that is too large; at most {MAX_COLUMNS:,} columns are "
            "supported"
        ) from error
    except ValueError as error:
        raise ValueError(f"cannot read {file} as svmlight: {error}") from error
