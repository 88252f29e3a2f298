import pytest
from lab import browser_page, jupyterlab, open_first_notebook


@pytest.fixture
def page(tmp_path):
    with browser_page() as page, jupyterlab(tmp_path) as server:
        open_first_notebook(page, server)
        yield page
