"""The analyser's parts, each on its own."""

import math

import numpy as np
import pytest

from doorward.media.box import Box
from doorward.pipeline.regions import Zone
from doorward.pipeline.track import Track, pair_up
from doorward.pipeline.visit import Pool, View

ACROSS, UP = np.eye(2, dtype=np.float32)


def face_at(x):
    return Box(x, 0, 80, 100)


def test_tracks_that_pass_each_other_keep_their_course():
    rightward, leftward = Track(face_at(0), 0), Track(face_at(260), 0)
    for seconds, step in ((0.2, 60), (0.4, 120)):
        rightward.move_to(face_at(step), seconds)
        leftward.move_to(face_at(260 - step), seconds)
    assert pair_up([rightward, leftward], [face_at(80), face_at(180)], 0.6) == {0: 1, 1: 0}


def test_a_zone_is_its_polygon_and_not_its_box():
    upper_left = Zone(((0, 0), (1, 0), (0, 1)), Box(0, 0, 1000, 1000))
    assert upper_left.holds(Box(100, 100, 80, 100))
    assert not upper_left.holds(Box(700, 700, 80, 100))


def test_a_good_view_outweighs_several_poor_ones_and_the_turn_is_counted():
    pool = Pool(View(ACROSS, 0.3, 0, 0), ACROSS, night=False)
    for seconds in (1, 2, 3):
        pool.add(View(ACROSS, 0.3, seconds, 0), ACROSS)
    pool.add(View(UP, 0.9, 4, 0), UP)
    assert pool.template @ UP > 0.99
    assert pool.looks == pytest.approx((math.pi / 2, 0.9), abs=0.1)
