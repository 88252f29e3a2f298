import contextlib
import hashlib
from pathlib import Path

import pytest

from workbench import compiler
from workbench.core.card import HOPPER
from workbench.runner.pool import find_gpu


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory, pytestconfig):
    """Each process has its own tuner's cache. Compiled kernels are shared until the compiler's code changes."""
    code = b"".join(path.read_bytes() for path in sorted(Path(compiler.__file__).parent.rglob("*.py")))
    shared, own = pytestconfig.cache.mkdir(hashlib.sha256(code).hexdigest()[:12]), tmp_path_factory.mktemp("cache")
    with contextlib.suppress(OSError):  # Windows may allow no links
        (own / "compiled").symlink_to(shared, target_is_directory=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WORKBENCH_CACHE", str(own))
        yield


@pytest.fixture(autouse=True)
def private_data(tmp_path, monkeypatch):
    monkeypatch.setenv("WORKBENCH_DATA", str(tmp_path / "data"))


@pytest.fixture
def gpu():
    """The one place where tests are skipped for want of a card."""
    if isinstance(card := find_gpu(), str):
        pytest.skip(f"needs a GPU: {card}")
    return card


@pytest.fixture
def no_gpu():
    if not isinstance(find_gpu(), str):
        pytest.skip("needs a machine without a GPU")


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    if request.param == "gpu":
        request.getfixturevalue("gpu")
    return request.param


@pytest.fixture
def hopper_card(gpu):
    if gpu.capability != HOPPER:
        pytest.skip("needs an H100 or H200")


@pytest.fixture
def hopper(device, request):
    """The emulator, and the GPU if it is a Hopper."""
    if device == "gpu":
        request.getfixturevalue("hopper_card")
    return device
