import numpy as np

from doorward.faces.morph import AMOUNTS, MeanFace
from tests.support.faces_of import classic, face_of, mean_shape


def test_a_morph_moves_from_the_face_itself_to_the_mean_face():
    face, other, encode = face_of(1), face_of(2), classic().encode
    mean = MeanFace.of([other], mean_shape())
    morphs = [mean.morph(face, amount) for amount in (0, *AMOUNTS, 1)]

    likeness = [encode(morph) @ encode(face) for morph in morphs]
    assert likeness[0] > 0.9
    assert likeness == sorted(likeness, reverse=True)
    assert np.array_equal(morphs[-1].picture.pixels, mean.pixels)

    offsets = [morph.pose.inverse(morph.landmarks) - mean_shape() for morph in morphs]
    for amount, offset in zip((0, *AMOUNTS, 1), offsets, strict=True):
        assert np.allclose(
            offset, (1 - amount) * (face.pose.inverse(face.landmarks) - mean_shape())
        )
