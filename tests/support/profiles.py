"""The profiles, loaded once, and faces to give them."""

from functools import cache

import pytest

from doorward.catalog import Catalog
from doorward.encoding.profile import load_profile
from doorward.media.photos import decode_photo
from tests.support import people


@cache
def loaded(name, folder=None):
    return load_profile(name, Catalog(folder))


@pytest.fixture(params=["classic", "neural"])
def profile(request):
    """Each profile in turn."""
    folder = request.getfixturevalue("model_files") if request.param == "neural" else None
    return loaded(request.param, folder)


def portrait(person, take=0, side=320):
    return decode_photo(people.photo(person, take, side))
