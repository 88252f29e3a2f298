import subprocess
import sys

import pytest
from support import ROOT

import workbench as wb


def test_importing_loads_nothing_heavy():
    script = "import sys, workbench; print(sorted({'numpy', 'matplotlib', 'ipywidgets'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


@pytest.mark.parametrize("name", wb.__all__)
def test_every_public_name_loads_and_is_documented(name):
    assert getattr(getattr(wb, name), "__name__", name).endswith(name)
    assert f"wb.{name}" in (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
