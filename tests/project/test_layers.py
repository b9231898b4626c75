"""Imports point one way. docs/development.md has the same list, with each layer's job."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pandas as pd
import prl_rs
import pytest
from prl_rs._export.dialects import DIALECTS
from prl_rs._options import DIALECT_NAMES

PACKAGE = Path(prl_rs.__file__).parent
#: From the top down. A part imports only from itself and from lower lines.
LAYERS = [
    ["__init__", "_cli"],
    ["plot", "datasets"],
    ["_estimators", "selection"],
    ["_selector", "metrics", "results"],
    ["_review"],
    ["_export"],
    ["_io"],
    ["generators", "solvers", "rules", "_tasks"],
    ["_fit"],
    ["_model"],
    ["_data", "_jobs"],
    ["_core", "_checks", "_warnings", "_parameters", "_record"],
    ["_options", "_types"],
]
DEPTH = {part: depth for depth, parts in enumerate(LAYERS) for part in parts}


def imported_parts(path):
    """Also those that a function imports when it runs."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        for name in names:
            package, part, *_ = [*name.split("."), "__init__"]
            if package == "prl_rs":
                yield part if part in DEPTH else "__init__"


def test_each_part_imports_only_from_below():
    imports = set()
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        assert part in DEPTH, f"{part} needs a place in LAYERS"
        imports |= {(part, other) for other in imported_parts(path) if other != part}
    assert ("_fit", "_model") in imports
    assert [(part, other) for part, other in imports if DEPTH[other] <= DEPTH[part]] == []


def test_only_the_tasks_and_their_estimators_name_a_task():
    naming = re.compile(r"from prl_rs\._tasks\.\w+ import|isinstance\([\w.]*\btask\b")
    parts = {
        path.relative_to(PACKAGE).parts[0]
        for path in PACKAGE.rglob("*.py")
        if naming.search(path.read_text("utf-8"))
    }
    # The others read a target of their own, list the losses, or check a file against its estimator.
    assert parts == {"_tasks", "_estimators", "_selector", "metrics.py", "_cli", "_io"}


def test_no_two_rust_files_of_a_folder_import_each_other():
    rust, graph = Path(__file__).parents[2] / "rust", {}
    for folder in ("python", "selection"):
        for path in (rust / folder).glob("*.rs"):
            used = re.findall(r"^use super::(\w+)", path.read_text("utf-8"), re.M)
            graph[folder, path.stem] = [(folder, name) for name in used]
    assert graph["selection", "response"]
    TopologicalSorter(graph).prepare()


@pytest.mark.parametrize(
    ("code", "spared"),
    [
        ("main(['--help'])", ["numpy", "scipy", "sklearn", "pyarrow"]),
        ("from prl_rs import solve_game; solve_game([[1]])", ["sklearn"]),
        ("main(['predict', 'm.json', 'd.csv', '--reasons', '--points'])", ["sklearn"]),
    ],
)
def test_light_work_does_not_import_heavy_packages(code, spared, tmp_path):
    X = pd.DataFrame({"dose": range(40), "ward": list("ab") * 20})
    X.to_csv(tmp_path / "d.csv", index=False)
    prl_rs.PRLClassifier().fit(X, X.dose > 20).save(tmp_path / "m.json")
    listing = "import atexit, sys; atexit.register(lambda: print(*sys.modules))"
    command = [sys.executable, "-c", f"{listing}; from prl_rs._cli import main; {code}"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert not done.stderr
    assert "prl_rs" in done.stdout.split()
    assert not set(spared) & set(done.stdout.splitlines()[-1].split())


def test_the_help_lists_the_dialects_that_there_are():
    assert tuple(DIALECTS) == DIALECT_NAMES
