"""From a picture to what is kept of it, and from that to a template again."""

from doorward.arrays import Floats
from doorward.encoding.profile import Profile
from doorward.faces.portrait import UnusablePhoto, portrait_face
from doorward.media.box import Box
from doorward.media.photos import UnreadablePhoto, decode_photo, encode_jpeg
from doorward.media.picture import Picture
from doorward.store.records import Portrait

MARGIN = 2.0  # The whole head and some context for any detector, and little of anyone else.
LONGEST_SIDE = 448  # Leaves the face twice the 112 pixels that embedders commonly read.
QUALITY = 92


def take_portrait(profile: Profile, picture: Picture, box: Box | None) -> tuple[Portrait, Floats]:
    """What to keep of the picture's one clear face, or of the one in `box`, and its template."""
    face = portrait_face(profile.finder, picture, box)
    side = max(face.box.width, face.box.height) * MARGIN
    x, y = face.box.centre
    region = Box.around(x, y, side, side).intersection(picture.bounds)
    scale = min(LONGEST_SIDE / max(region.width, region.height), 1.0)
    pixels = picture.colour(region, (round(region.width * scale), round(region.height * scale)))
    within = face.box._replace(x=face.box.x - region.x, y=face.box.y - region.y)
    kept = Box(*(round(length * scale) for length in within))
    return Portrait(encode_jpeg(pixels, QUALITY), kept), profile.encode(face)


def describe_again(profile: Profile, portrait: Portrait) -> Floats | None:
    """The template of a kept photo, or None if this profile finds no usable face in it."""
    try:
        face = portrait_face(profile.finder, decode_photo(portrait.jpeg), portrait.box)
    except (UnreadablePhoto, UnusablePhoto):
        return None
    return profile.encode(face)
