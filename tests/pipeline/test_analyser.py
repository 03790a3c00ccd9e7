from collections import Counter

import av
import numpy as np
import pytest

from doorward.faces.portrait import portrait_face
from doorward.faces.quality import Flaw
from doorward.matching.gallery import Gallery
from doorward.media.box import Box
from doorward.media.frame import Frame
from doorward.pipeline.analyser import Analyser
from doorward.pipeline.settings import AnalysisSettings
from tests.support.profiles import portrait
from tests.support.scenes import film, pause, walk


class Camera:
    def __init__(self, profile, *listed, **settings):
        self.profile, self.stages = profile, Counter()
        self.gallery = Gallery.build({}, profile.reference)
        for person in listed:
            self.enrol(person)
        self.analyser = Analyser(
            profile,
            lambda: self.gallery,
            AnalysisSettings(**settings),
            on_stage=lambda name, seconds: self.stages.update([name]),
        )

    def enrol(self, person):
        template = self.profile.encode(portrait_face(self.profile.finder, portrait(person)))
        self.gallery = self.gallery.with_subject(person, template[None])

    def play(self, frames):
        return [sighting for frame in frames for sighting in self.analyser.analyse(frame)]

    def watch(self, *shots):
        return self.play(film(*shots)) + self.analyser.finish()


def subjects(sightings):
    return [sighting.subject for sighting in sightings]


def test_each_visit_gives_one_sighting_and_only_a_match_has_a_crop(profile):
    shots = [*walk(2, 0, 300), *pause(3), *walk(1, 500, 200), *pause(3), *walk(1, 0, 300)]
    stranger, first, second = Camera(profile, 1).watch(*shots)
    assert (stranger.subject, stranger.crop, stranger.flaw) == (None, None, None)
    assert (first.subject, first.seconds, second.subject, second.seconds) == (1, 5, 1, 10)
    assert 500 < first.box.centre[0] < 700
    assert first.score > 3 > stranger.score
    assert first.crop.shape[0] > first.box.height


def test_someone_hidden_for_a_moment_is_still_the_same_visit(profile):
    shots = [*walk(1, 0, 100), *pause(1.5), *walk(1, 450, 550)]
    assert subjects(Camera(profile, 1).watch(*shots)) == [1]
    assert subjects(Camera(profile, 2).watch(*shots)) == [None]


def test_a_subject_who_takes_over_a_matched_track_gets_their_own_match(profile):
    assert subjects(Camera(profile, 1, 2).watch(*walk(1, 100, 200), *walk(2, 215, 300))) == [1, 2]


def test_a_still_face_that_is_replaced_is_looked_at_at_once(profile):
    first, second = Camera(profile, 1, 2).watch(*[{1: 300}] * 3, *[{2: 300}] * 3)
    assert (first.subject, second.subject, second.seconds) == (1, 2, 0.6)


def test_a_subjects_photo_on_the_wall_does_not_hide_the_subject(profile):
    camera, frames = Camera(profile, 1), list(film(*[{1: 0}] * 5))
    assert subjects(camera.play(frames)) == [1]
    wall = frames[0].colour(Box(0, 0, 400, 360), (400, 360))
    twice = av.VideoFrame.from_ndarray(np.hstack([wall, wall]), "rgb24")
    [match] = camera.play([Frame(twice, 1.0, 1.0)])
    assert match.box.x > 400


def test_crossing_tracks_do_not_swap_names(profile):
    camera = Camera(profile, 1)
    shots = [{1: 40 * step, 2: 600 - 40 * step} for step in range(16)]
    assert subjects(camera.play(film(*shots))) == [1]
    left, right = sorted(camera.analyser.faces, key=lambda face: face.box)
    assert (left.subject, right.subject) == (None, 1)


def test_someone_standing_still_is_matched_when_enrolled_and_costs_little(profile):
    camera, frames = Camera(profile), list(film(*[{1: 300}] * 100))
    assert camera.play(frames[:62]) == []
    camera.enrol(1)
    [match] = camera.play(frames[62:]) + camera.analyser.finish()
    assert (match.subject, match.seconds) == (1, frames[62].seconds)
    assert camera.stages["detect"] <= 5


def test_a_camera_learns_from_strangers_visits_and_not_from_matches(profile, monkeypatch):
    camera, learned = Camera(profile, 1), []
    monkeypatch.setattr(camera.analyser.background, "learn", lambda *visit: learned.append(visit))
    camera.watch(*walk(1, 0, 100))
    assert not learned
    camera.watch(*walk(2, 0, 100))
    assert len(learned) == 1


def test_nothing_outside_the_zone_is_seen(profile):
    left_half = ((0, 0), (0.5, 0), (0.5, 1), (0, 1))
    assert subjects(Camera(profile, 1, 2, zone=left_half).watch(*[{1: 550, 2: 50}] * 5)) == [2]


def test_a_face_under_the_smallest_size_is_not_named(profile):
    assert subjects(Camera(profile, 2, min_face=70).watch(*walk(2, 100, 200))) == [2]
    sightings = Camera(profile, 2, min_face=100).watch(*walk(2, 100, 200))
    assert {(each.subject, each.flaw) for each in sightings} <= {(None, Flaw.TOO_SMALL)}


@pytest.mark.parametrize("rate", [5, 10, 15, 25, 30])
def test_about_five_frames_a_second_are_wanted(profile, rate):
    analyser, [frame], wanted = Camera(profile).analyser, film({}), 0
    for number in range(10 * rate):
        frame.seconds = number / rate
        if analyser.due(frame):
            analyser.analyse(frame)
            wanted += 1
    assert wanted == 50
