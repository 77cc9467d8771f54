import pytest

from tests.browser.conftest import browser, page  # noqa: F401
from tests.browser.pages import SITE
from tests.serving import serve


@pytest.fixture(scope="module")
def site():
    """The built site, under a sub-path."""
    with serve(SITE.parents[1]) as address:
        yield f"{address}/_build/html"
