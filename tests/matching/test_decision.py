"""The alert decision, on made-up people whose distribution is known exactly."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

from doorward.arrays import unit
from doorward.encoding.reference import Reference, Sway
from doorward.matching.background import Background
from doorward.matching.decision import Looks, already_listed, judge, judge_still, resembles
from doorward.matching.gallery import Gallery

SIZE = 256
RARITIES = np.arange(0.01, 6, 0.25)
REFERENCE = Reference(
    np.zeros(SIZE, np.float32),
    np.eye(SIZE, dtype=np.float32) / SIZE,
    norm.isf(10**-RARITIES),
    RARITIES,
    np.array(3.0),
    np.zeros(SIZE, np.float32),
)


def people(rng, count, camera=0.0):
    """`camera` is a vector that the camera adds to everyone."""
    return unit(REFERENCE.sample(count, rng) + camera).astype(np.float32)


def again(rng, template, similarity):
    [other] = REFERENCE.sample(1, rng)
    return unit(similarity * template + (1 - similarity**2) ** 0.5 * other)


def listed(templates):
    return Gallery.build(dict(enumerate(templates[:, None])), REFERENCE)


@pytest.mark.parametrize("size", [1, 10, 500])
@pytest.mark.parametrize("lift", [0, 0.3])
def test_the_rate_holds_for_any_list_and_camera(size, lift):
    rng, rate, matched = np.random.default_rng(size), 0.05, []
    for _ in range(10):
        camera = lift * REFERENCE.sample(1, rng)
        gallery, background = listed(people(rng, size, camera)), Background(REFERENCE)
        for stranger in people(rng, 200, camera):
            verdict = judge_still(stranger, gallery, background, False, rate)
            matched.append(verdict.subject_at(rate) is not None)
    assert rate / 4 < np.mean(matched) < 1.6 * rate


def test_a_new_camera_is_cautious_until_it_has_seen_strangers_by_that_light():
    rng = np.random.default_rng(0)
    [subject] = subjects = people(rng, 1)
    gallery, background, visit = listed(subjects), Background(REFERENCE), again(rng, subject, 0.35)
    at_first = judge(visit, gallery, background).score
    for stranger in people(rng, 200):
        background.learn(stranger, gallery, night=False)
    assert judge(visit, gallery, background).score > at_first + 2
    assert judge(visit, gallery, background, night=True).score == at_first


def test_a_subjects_missed_visits_do_not_hide_them():
    rng = np.random.default_rng(0)
    [subject] = subjects = people(rng, 1)
    gallery, background = listed(subjects), Background(REFERENCE)
    for turn, stranger in enumerate(people(rng, 400)):
        background.learn(stranger if turn % 20 else again(rng, subject, 0.6), gallery, False)
    assert judge(again(rng, subject, 0.35), gallery, background).subject_at(0.001) == 0


@pytest.mark.parametrize(("visits", "every"), [(5, 1), (400, 10)])
def test_visits_before_enrolment_do_not_hide_a_subject(visits, every):
    rng = np.random.default_rng(0)
    [regular] = people(rng, 1)
    gallery, background = listed(people(rng, 1)), Background(REFERENCE)
    for turn, stranger in enumerate(people(rng, visits)):
        background.learn(stranger if turn % every else again(rng, regular, 0.7), gallery, False)
    gallery = gallery.with_subject(1, regular[None])
    assert judge(again(rng, regular, 0.6), gallery, background).subject_at(0.001) == 1


def test_several_looks_do_not_multiply_a_strangers_chance():
    rng, rate, matched = np.random.default_rng(0), 0.05, []
    gallery, background = listed(people(rng, 50)), Background(REFERENCE)
    for stranger in people(rng, 300):
        background.learn(stranger, gallery, False)
    for stranger in people(rng, 400):
        looks = unit(np.cumsum([again(rng, stranger, 0.7) for _ in range(15)], axis=0))
        travels = np.cumsum([0, *np.arccos(np.vecdot(looks[:-1], looks[1:]))])
        verdicts = [
            judge(x, gallery, background, looks=Looks(t, 1))
            for x, t in zip(looks, travels, strict=True)
        ]
        matched.append(any(verdict.subject_at(rate) is not None for verdict in verdicts))
    assert 0 < np.mean(matched) <= rate


@pytest.mark.parametrize("entries", [2, 5])
def test_someone_listed_under_several_names_does_not_hide_behind_them(entries):
    rng = np.random.default_rng(0)
    [person] = people(rng, 1)
    gallery = listed(np.array([again(rng, person, 0.9) for _ in range(entries)]))
    assert judge(again(rng, person, 0.65), gallery, Background(REFERENCE)).score > 3


def test_a_poor_view_must_be_more_alike():
    rng = np.random.default_rng(0)
    [subject] = subjects = people(rng, 1)
    asked = again(rng, subject, 0.5), listed(subjects), Background(REFERENCE)
    good, poor = (judge(*asked, looks=Looks(0, weight)).score for weight in (0.9, 0.15))
    assert good > poor + 1


@pytest.mark.parametrize(("photo", "view"), [(0, 0), (0, 0.3), (0.3, 0), (0.3, 0.3)])
def test_a_likeness_counts_for_less_only_if_photo_and_view_are_both_worn(photo, view):
    person, blur, *others = np.eye(SIZE, dtype=np.float32)[:4]
    gallery = listed(unit(person + others[0] + photo * blur)[None])
    visit = unit(person + others[1] + view * blur)
    worn = replace(REFERENCE, wear=SIZE**0.5 * blur, sway=Sway(shared_wear=0.2))
    plain, wary = (judge(visit, gallery, Background(each)).score for each in (REFERENCE, worn))
    assert wary < plain - 1 if photo and view else wary == plain


def test_a_visit_is_charged_for_its_looks_and_more_for_an_endless_one():
    rng = np.random.default_rng(0)
    [subject] = subjects = people(rng, 1)
    asked = again(rng, subject, 0.5), listed(subjects), Background(REFERENCE)
    brief, endless = (judge(*asked, looks=Looks(travel, 1)).score for travel in (0, 15))
    assert judge(*asked).score - brief == pytest.approx(np.log10(4), abs=0.01)
    assert brief - endless == pytest.approx(2, abs=0.01)


def test_a_match_teaches_the_camera_nothing():
    rng = np.random.default_rng(0)
    [subject] = subjects = people(rng, 1)
    asked = again(rng, subject, 0.6), listed(subjects), Background(REFERENCE), False, 0.001
    assert judge_still(*asked) == judge_still(*asked)


def test_an_empty_list_matches_nobody():
    [visit] = people(np.random.default_rng(0), 1)
    empty = Gallery.build({}, REFERENCE)
    assert judge_still(visit, empty, Background(REFERENCE), False, 0.5) == (None, 0)


def test_a_new_photo_is_checked_against_the_list_and_its_subject():
    rng = np.random.default_rng(0)
    subjects = people(rng, 20)
    photo = again(rng, subjects[7], 0.7)
    assert already_listed(photo, listed(subjects), REFERENCE) == 7
    assert already_listed(photo, listed(subjects[:7]), REFERENCE) is None
    assert resembles(photo, subjects[7:8], REFERENCE)
    assert not resembles(photo, subjects[:1], REFERENCE)
