"""The manual's examples. A `text` block right after one holds what it prints.

`python tests/support/pages.py` writes those blocks anew, after a change to the models.
"""

import contextlib
import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2].resolve()
PAGES = {page.name: page for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
#: The real table that a page's examples read.
TABLES = {
    "clinical.md": "survival/framingham.csv.gz",
    "command-line.md": "tabular/adult.csv.gz",
    "credit.md": "tabular/heloc.csv.gz",
    "insurance.md": "counts/belgian_mtpl.csv.gz",
}
EXAMPLE = re.compile(r"```python\n(?P<code>.*?)```\n(?P<shown>\n```text\n.*?```\n)?", re.S)
COMMAND = re.compile(r"^\$ (?P<command>.*)\n(?:(?![$`]).*\n)*", re.M)


def with_real_output(page):
    """Runs the page's examples in the current folder."""
    names = {}
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

    def example(found):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(found["code"], names)
        shown = f"\n```text\n{printed.getvalue()}```\n" if found["shown"] else ""
        return f"```python\n{found['code']}```\n{shown}"

    def command(found):
        options = {"shell": True, "text": True, "env": os.environ | {"PATH": path}}
        return f"$ {found['command']}\n{subprocess.check_output(found['command'], **options)}"

    return COMMAND.sub(command, EXAMPLE.sub(example, page))


if __name__ == "__main__":
    data = Path(os.environ["PRL_RS_DATA"]).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for table in TABLES.values():
            shutil.copy(data / table, scratch)
        for name in sys.argv[1:] or PAGES:
            PAGES[name].write_text(with_real_output(PAGES[name].read_text("utf-8")), "utf-8")
        os.chdir(ROOT)
