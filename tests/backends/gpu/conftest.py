import contextlib
import functools
import hashlib
import sys
from pathlib import Path

import pytest
from cards import CARDS
from mock_driver import library

from workbench.programs.build.toolchain import find_compiler
from workbench.runner import pool
from workbench.system.driver import has_pycuda


@contextlib.contextmanager
def fresh_workers(variables):
    """Within this, the card is sought again, by workers that start with these variables."""

    def forget():
        pool.POOLS["gpu"].close()
        pool._probe.cache_clear()

    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, str(value))
        forget()
        try:
            yield
        finally:
            forget()


@pytest.fixture(scope="session")
def mock_environment(pytestconfig):
    """`library.environment`, less its folder."""

    def environment(*arguments, **options):
        if sys.platform != "linux" or not find_compiler():
            pytest.skip("the mock driver needs Linux and a C++ compiler")
        folder = pytestconfig.cache.mkdir(hashlib.sha256(Path(library.__file__).read_bytes()).hexdigest()[:12])
        return library.environment(folder, *arguments, **options)

    return environment


@pytest.fixture
def use_mock(mock_environment):
    """A function that puts a mock card in this machine, for the rest of the test."""
    with contextlib.ExitStack() as stack:

        def use(card, driver="bindings", cuda="13.0", **variables):
            own = mock_environment(card, cuda, with_pycuda=driver == "pycuda") | {"WORKBENCH_DRIVER": driver}
            stack.enter_context(fresh_workers(own | variables))
            found = pool.find_gpu()
            # Some of these kernels never end, so they must not reach a real card.
            assert found == CARDS[card] or (variables and isinstance(found, str)), found

        yield use


@functools.cache
def _has_card():
    return not isinstance(pool.find_gpu(), str)


@pytest.fixture(scope="module", params=["bindings", pytest.param("pycuda", marks=pytest.mark.slow)])
def driver(request):
    return request.param


@pytest.fixture(scope="module")
def is_mock(driver):
    return not _has_card() or (driver == "pycuda" and not has_pycuda())


@pytest.fixture(scope="module")
def gpu(driver, is_mock, mock_environment):
    mock = mock_environment("T4", with_pycuda=driver == "pycuda") if is_mock else {}
    with fresh_workers(mock | {"WORKBENCH_DRIVER": driver}):
        card = pool.find_gpu()
        assert not isinstance(card, str), card
        yield card
