import av
import numpy as np

from doorward.media.box import Box
from doorward.media.frame import Frame
from doorward.media.motion import Motion
from tests.support.scenes import SIDE, film, pause


def flat(level, patch=None, seconds=0):
    pixels = np.full((120, 160), level, np.uint8)
    pixels[40:80, 40:80] = patch or level
    return Frame(av.VideoFrame.from_ndarray(pixels, "gray"), seconds, 0)


def test_noise_is_learned_and_a_newcomer_still_shows():
    motion = Motion(min_face=40)
    *empty, entered = film(*pause(4), {1: 300}, noise=5)
    moved = [motion.regions(frame) for frame in empty]
    assert moved[0] == [entered.bounds]
    assert moved[-5:] == [[]] * 5
    assert max(box.overlap(Box(300, 80, SIDE, SIDE)) for box in motion.regions(entered)) > 0.7


def test_a_slow_creep_adds_up():
    motion = Motion(min_face=40)
    motion.regions(flat(100))
    assert motion.regions(flat(100, patch=102)) == []
    assert motion.regions(flat(100, patch=104)) == [Box(40, 40, 40, 40)]


def test_a_long_dawn_does_not_dull_it():
    motion = Motion(min_face=40)
    for step in range(1001):
        motion.regions(flat(50 + step // 10, seconds=step / 5))
    assert motion.regions(flat(150, patch=160, seconds=200.2)) == [Box(40, 40, 40, 40)]


def test_a_light_switched_on_is_not_taken_for_noise():
    motion = Motion(min_face=40)
    motion.regions(flat(20))
    assert motion.regions(flat(120)) == [Box(0, 0, 160, 120)]


def test_what_has_moved_and_stopped_is_still_again():
    motion = Motion(min_face=40)
    motion.regions(flat(100))
    assert motion.regions(flat(100, patch=200))
    assert motion.regions(flat(100, patch=200)) == []
