"""Guided fuzzing of the readers: `python tests/support/fuzz.py TARGET -max_total_time=180`.

It needs `pip install atheris`. A reader may refuse its input, and may do nothing else.
"""

import contextlib
import io
import json
import sys
import tempfile
import warnings
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["prl_rs"]):
    from prl_rs import _cli, load
    from prl_rs._io.file import checksum
    from prl_rs.datasets import _cache, _challenge, _mnist

FIXTURES = Path(__file__).parents[1] / "fixtures/format_v1"
MODELS = [
    path.read_text() for path in FIXTURES.parent.glob("format_v*/*.json") if path.stem != "scores"
]


def model(data, path):
    """The checksum is renewed, or no edit would get past it."""
    with contextlib.suppress(ValueError, RecursionError, TypeError, KeyError):
        document = json.loads(data)
        content = {key: document[key] for key in ("estimator", "params", "fit")}
        data = json.dumps(document | {"sha256": checksum(content)}).encode()
    path.write_bytes(data)
    with contextlib.suppress(ValueError):
        loaded = load(path)
        str(loaded.summary())
        offset = None if loaded._model.offset is None else 0
        loaded.to_sql(offset=offset)
        repr(loaded.explain([[None] * loaded.n_features_in_], offset=offset))
        loaded.predict([[None] * loaded.n_features_in_], offset=offset)


def table(data, path):
    path.write_bytes(data)
    fit = ["fit", path, "--target", "job", "--output", path.with_name("m.json"), "--max-epochs", 1]
    for command in (fit, ["predict", FIXTURES / "smooth.json", path, "--reasons"]):
        with (
            contextlib.redirect_stdout(io.StringIO()),
            contextlib.redirect_stderr(io.StringIO()) as said,
        ):
            _cli.main([str(word) for word in command])
        assert "internal error" not in said.getvalue()


def download(data, path):
    path.write_bytes(data)
    for parse in (_cache.table, _challenge._ones, _mnist._parse):
        with contextlib.suppress(*_cache._FAULTS):
            assert parse(path, (2, 3)).shape == (2, 3)


SEEDS = {
    model: [json.dumps(json.loads(text)) for text in MODELS],
    table: [(FIXTURES / "rows.csv").read_text("utf-8").replace(",,", ",clerk,")],
    download: ["1 2 3\n1 2 3\n"],
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    target = {target.__name__: target for target in SEEDS}[sys.argv.pop(1)]
    with tempfile.TemporaryDirectory() as corpus, tempfile.TemporaryDirectory() as scratch:
        for number, seed in enumerate(SEEDS[target]):
            Path(corpus, str(number)).write_text(seed, "utf-8")
        atheris.Setup([*sys.argv, corpus], lambda data: target(data, Path(scratch, "input.csv")))
        atheris.Fuzz()
