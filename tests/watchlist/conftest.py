import pytest

from doorward.catalog import Catalog
from doorward.encoding.profile import load_profile
from tests.support.daemon import MODELS
from tests.support.site import Site


@pytest.fixture(scope="session")
def profile():
    return load_profile("auto", Catalog(MODELS))


@pytest.fixture
def site(tmp_path, profile):
    site = Site(tmp_path, profile)
    yield site
    site.store.close()
