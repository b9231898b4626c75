"""Runs `prl-rs` in this process, in an empty folder."""

import io
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from prl_rs._cli import main


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Gives standard output, or the one line of a failure. `cli.said` is standard error."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, fails=False):
        status = main([str(argument) for argument in arguments])
        out, run.said = capsys.readouterr()
        assert status == fails, run.said
        if fails:
            assert (out, run.said.count("\n")) == ("", 1)
        return run.said if fails else out

    return run


@pytest.fixture
def table(loans):
    X, score = loans
    X = X[:300].assign(job=X.job.replace("職員", "café"), income=X.income.round(2))
    return X.assign(y=np.where(score[:300] > 1, "good", "=bad"))


def fit(cli, name, *flags, fails=False):
    usual = ["--target", "y", "--output", "m.json", "--quiet", "--max-rules", 6]
    return cli("fit", name, *usual, *flags, fails=fails)


def predicted(cli, name, *flags):
    return pd.read_csv(io.StringIO(cli("predict", "m.json", name, *flags)))


def advice(message):
    """The first flags that a message says to pass."""
    return shlex.split(re.search(r"pass (--.*?)( \(| or --| if |, or |$)", message.strip())[1])
