"""Real people in real video, at the default settings."""

import csv

import pytest

from benchmarks import crowd
from doorward.faces.portrait import portrait_face
from doorward.matching.gallery import Gallery

pytestmark = pytest.mark.usefixtures("data", "model_files")


@pytest.mark.parametrize(("name", "least"), [("classic", 8), ("neural", 11)])
def test_half_of_a_crowd_is_named_once_each_and_nobody_wrongly(name, least):
    gallery = crowd.gallery_of(name, crowd.ODD_PEOPLE)
    named, wrong, matches = crowd.tally(crowd.watch(name, gallery, crowd.frames_of(crowd.CLIP_600)))
    assert len(named) >= least
    assert (wrong, matches) == (0, len(named))


def test_signers_are_named_in_their_other_clips_and_nobody_else_is(profile, data):
    folder = data / "signers"
    with (folder / "identities.csv").open(newline="") as file:
        person_in = {row["clip"]: ord(row["person"]) for row in csv.DictReader(file)}
    samples = {
        person_in[clip]: profile.encode(
            portrait_face(profile.finder, next(crowd.frames_of(folder / clip)))
        )[None]
        for clip in ("again.mkv", "bird.mkv", "book.mkv")
    }
    gallery = Gallery.build(samples, profile.reference)
    for clip in [*person_in, "one-by-one-person-detection.mp4"]:
        sightings = crowd.watch(profile.name, gallery, crowd.frames_of(folder / clip))
        named = {sighting.subject for sighting in sightings} - {None}
        allowed = {person_in.get(clip)} & set(samples)
        assert named == allowed if profile.name == "neural" else named <= allowed, clip
