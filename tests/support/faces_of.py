"""The classic profile, and the faces that it finds in the sample portraits."""

from functools import cache

from doorward.catalog import Catalog
from doorward.encoding.profile import load_profile
from doorward.faces.portrait import portrait_face
from doorward.media.photos import decode_photo
from tests.support.people import photo


@cache
def classic():
    return load_profile("classic", Catalog())


def mean_shape():
    return classic().finder.regressor.mean_shape


@cache
def face_of(person, take=0, side=320):
    return portrait_face(classic().finder, decode_photo(photo(person, take, side)))
