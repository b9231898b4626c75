"""Reads the file that a command learns from."""

from prl_rs._cli import svmlight
from prl_rs._cli.data import Dataset, Roles
from prl_rs._cli.reading import DataFile


def read(file: DataFile, roles: Roles) -> Dataset:
    if file.format == "svmlight":
        return svmlight.training(file, roles)
    from prl_rs._cli.tables import training

    return training.read(file, roles)
