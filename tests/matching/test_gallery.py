from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import numpy as np
import pytest

from doorward.arrays import unit
from doorward.matching.gallery import Gallery, ListFull
from doorward.matching.settings import MatcherName
from tests.support.templates import Crowd

CROWD = Crowd()
every_matcher = pytest.mark.parametrize("matcher", get_args(MatcherName))
fitted_matchers = pytest.mark.parametrize("matcher", ["one-against-all", "lars-en"])


def people(count, photos=2):
    """Samples by key, and one more view of each person."""
    rng = np.random.default_rng(0)
    faces = CROWD.sample(count, rng)
    views = np.stack([CROWD.views(faces, rng, 0.4) for _ in range(photos + 1)], axis=1)
    keys = range(10, 10 + 3 * count, 3)
    return dict(zip(keys, views[:, 1:], strict=True)), dict(zip(keys, views[:, 0], strict=True))


@every_matcher
@pytest.mark.parametrize("count", [1, 2, 60])
def test_it_names_each_subject_with_their_exact_similarity(matcher, count):
    samples, probes = people(count)
    gallery = Gallery.build(samples, CROWD, matcher)
    assert len(gallery) == count
    assert not gallery.stale
    for key, probe in probes.items():
        found = gallery.search(probe)
        assert found.keys[0] == key
        assert len(found.keys) == min(count, 8)
        np.testing.assert_allclose(found.templates[0], unit(samples[key].mean(axis=0)), atol=1e-6)
        np.testing.assert_allclose(found.similarities, found.templates @ probe, atol=1e-6)
        assert (np.diff(found.similarities) <= 0).all()


@every_matcher
def test_an_empty_list_finds_nobody(matcher):
    gallery = Gallery.build({4: np.empty((0, 64), np.float32)}, CROWD, matcher)
    assert len(gallery) == 0
    assert not gallery.stale
    assert gallery.search(people(1)[1][10]).templates.shape == (0, 64)


@every_matcher
def test_changes_count_at_once_and_only_in_the_new_gallery(matcher):
    samples, probes = people(50)
    newcomer = samples.pop(10)
    before = Gallery.build(samples, CROWD, matcher)
    added = before.with_subject(10, newcomer)
    assert added.search(probes[10]).keys[0] == 10
    assert 10 not in before
    replaced = added.with_subject(13, -samples[13])
    assert replaced.search(-probes[13]).keys[0] == 13
    assert len(replaced) == 50
    erased = added.without_subject(16)
    assert 16 not in erased.search(probes[16]).keys
    assert erased.search(probes[19]).keys[0] == 19
    assert erased.without_subject(16) is erased


@fitted_matchers
def test_an_erased_subject_shapes_no_model(matcher):
    samples, probes = people(50)
    erased = Gallery.build(samples, CROWD, matcher).without_subject(10)
    assert erased.stale
    assert erased._models is None
    del samples[10]
    refitted, never_listed = erased.refitted(), Gallery.build(samples, CROWD, matcher)
    assert not refitted.stale
    batch = np.array(list(probes.values()))
    np.testing.assert_array_equal(
        refitted._models.rank(batch).scores, never_listed._models.rank(batch).scores
    )


def test_moments_follow_every_kind_of_change():
    samples, _ = people(300)
    keys = list(samples)
    gallery = Gallery.build({key: samples[key] for key in keys[:100]}, CROWD)
    gallery = gallery.with_subjects({key: -samples[key] for key in keys[90:]}).without_subject(10)
    gallery = gallery.with_subject(13, samples[10])
    templates = np.array([gallery.template(key) for key in keys[1:]], np.float64)
    count, total, scatter = gallery.moments
    assert count == len(gallery) == 299
    np.testing.assert_allclose(total, templates.sum(axis=0), atol=1e-12)
    np.testing.assert_allclose(scatter, templates.T @ templates, atol=1e-12)


def test_a_full_list_refuses_a_newcomer_but_takes_new_photos():
    samples, _ = people(200)
    gallery = Gallery.build({}, CROWD, "lars-en").with_subjects(samples)
    assert len(gallery.with_subject(10, samples[13])) == 200
    with pytest.raises(ListFull, match=r"at most 200 subjects.*'tree'"):
        gallery.with_subject(1, samples[13])


def test_threads_can_search_while_the_list_changes():
    samples, probes = people(1500, photos=1)
    gallery = changing = Gallery.build(samples, CROWD)
    with ThreadPoolExecutor(3) as pool:
        found = pool.map(lambda probe: gallery.search(probe).keys[0], probes.values())
        for key in list(samples)[:200]:
            changing = changing.without_subject(key)
        assert list(found) == list(probes)


@fitted_matchers
def test_a_caller_may_reuse_its_arrays_before_the_refit(matcher):
    samples, probes = people(40)
    gallery = Gallery.build({}, CROWD, matcher).with_subjects(samples)
    for rows in samples.values():
        rows[:] = np.nan
    assert gallery.refitted().search(probes[10]).keys[0] == 10
