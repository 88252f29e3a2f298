"""Every dependency has a wheel for each system that a class brings. uv resolves for another system, as pip cannot."""

import subprocess
import sys

import pytest
from support import ROOT

pytestmark = pytest.mark.package


@pytest.mark.parametrize("python", ["3.11", "3.13"])
@pytest.mark.parametrize(
    ("platform", "compiler"),
    [
        ("aarch64-apple-darwin", "ziglang"),
        ("x86_64-pc-windows-msvc", "nvidia-cuda-nvrtc"),
        ("x86_64-manylinux_2_28", "nvidia-cuda-nvrtc"),
        ("aarch64-manylinux_2_28", "nvidia-cuda-nvrtc"),
    ],
)
def test_the_dependencies_resolve_to_wheels(platform, compiler, python):
    command = [sys.executable, "-m", "uv", "pip", "compile", ROOT / "pyproject.toml", "--only-binary=:all:"]
    command += [f"--python-platform={platform}", f"--python-version={python}", "--no-annotate", "--no-header"]
    resolved = subprocess.run(command, capture_output=True, text=True)
    assert resolved.returncode == 0, resolved.stderr
    names = {line.partition("==")[0] for line in resolved.stdout.split()}
    assert names & {"ziglang", "nvidia-cuda-nvrtc"} == {compiler}
