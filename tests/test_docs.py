import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = {
    page.name: page.read_text("utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}
EXAMPLES = {name: re.findall(r"```python\n(.*?)```", text, re.S) for name, text in PAGES.items()}


@pytest.mark.parametrize("name", sorted(name for name, blocks in EXAMPLES.items() if blocks))
def test_the_examples_run_and_print(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(EXAMPLES[name]), {})
    assert capsys.readouterr().out


def test_the_api_reference_is_that_of_the_docstrings():
    assert runpy.run_path(str(ROOT / "docs/build_api.py"))["page"]() == PAGES["api.md"]


def test_every_link_leads_to_a_file():
    for name, text in PAGES.items():
        folder = ROOT if name == "README.md" else ROOT / "docs"
        for target in re.findall(r"\]\((?!http)([^)#]+)", text):
            assert (folder / target).exists(), (name, target)
