"""Has LibreOffice work out the formulas of workbooks."""

import re
import shutil
import subprocess
import zipfile

import pandas as pd
import pytest

_SAVED_RESULT = re.compile(rb'(?: t="\w+")?(><f>[^<]*</f>)(?:<v>[^<]*</v>|<v ?/>)')


def recalculated(paths):
    """The sheet that scores, of each. The results that were saved are taken out first."""
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice is not installed")
    folder = paths[0].parent
    (folder / "bare").mkdir()
    for path in paths:
        with zipfile.ZipFile(path) as old, zipfile.ZipFile(folder / "bare" / path.name, "w") as new:
            for name in old.namelist():
                content = _SAVED_RESULT.sub(rb"\1", old.read(name))
                assert b"</f><v>" not in content
                new.writestr(name, content)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [
        "soffice",
        profile,
        "--headless",
        "--convert-to",
        "xlsx",
        "--outdir",
        folder / "done",
    ]
    subprocess.run(
        [*command, *(folder / "bare").iterdir()], check=True, capture_output=True, timeout=300
    )
    return [
        pd.read_excel(folder / "done" / path.name, "Score", engine="calamine") for path in paths
    ]
