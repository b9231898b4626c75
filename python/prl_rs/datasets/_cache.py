"""Finds a data file on disk, and downloads it if it is not there."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from prl_rs import _checks, _files

UCI = "https://archive.ics.uci.edu/ml/machine-learning-databases/"

_Parsed = TypeVar("_Parsed")


def fetch(
    name: str,
    url: str,
    parse: Callable[[Path], _Parsed],
    data_home: str | os.PathLike[str] | None,
    download_if_missing: bool,
) -> _Parsed:
    """Parse the file `name` under the data folder.

    Copies of these files differ in their line endings, so `parse` judges a download, not a hash.
    Only a file that it accepts is kept.
    """
    home = Path(data_home or os.environ.get("PRL_RS_DATA") or "~/prl_rs_data").expanduser()
    path = home / name
    advice = f"download {url} and save it as {path}"
    if path.exists():
        try:
            return parse(path)
        except ValueError as error:
            raise OSError(f"{path} is damaged ({error}); {advice}") from error
    if not download_if_missing:
        raise FileNotFoundError(f"the data is not there; {advice}")
    download = _checks.extra("pooch", "datasets").HTTPDownloader(timeout=30)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with _files.replacing(path) as scratch:
            download(url, str(scratch), None)
            return parse(scratch)
    except (OSError, ValueError) as error:
        raise OSError(f"the download failed ({error}); {advice}") from error
