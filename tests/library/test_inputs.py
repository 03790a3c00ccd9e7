"""Input as researchers have it gives the right result, or an error that names the cause."""

import tracemalloc

import numpy as np
import pytest
from PIL import Image
from skimage.data import camera

from doorward.library import (
    describe,
    fit_one_against_all,
    fit_paper_tree,
    fit_pls,
    fit_sparse_models,
    fit_tree,
    identify,
    lars_en_path,
)

FACE = camera()[100:210, 180:290]
SAMPLES = np.random.default_rng(0).integers(0, 200, (12, 30))
LABELS = np.array([2, 0, 1] * 4)

each_fit = pytest.mark.parametrize(
    "fit", [fit_one_against_all, fit_paper_tree, fit_sparse_models, fit_tree]
)


@pytest.mark.parametrize(
    "guise", [np.ndarray.tolist, Image.fromarray, np.int64, np.uint16, np.asfortranarray]
)
def test_a_face_in_any_container_has_the_same_features(guise):
    np.testing.assert_array_equal(describe(guise(FACE)), describe(FACE))


@pytest.mark.parametrize(
    ("face", "cause"),
    [
        (np.dstack([FACE] * 3), "in colour"),
        (FACE / 255, "img_as_ubyte"),
        (FACE * np.nan, "nan"),
        (FACE.astype(np.uint16) * 257, "0 to 255"),
        (FACE.astype(np.int16) - 128, "0 to 255"),
        (FACE.view(np.int8), "0 to 255"),
        (FACE[:100], "resize it to 110"),
        ("face.jpg", "one grey picture"),
    ],
)
def test_a_face_that_would_need_a_guess_is_refused(face, cause):
    with pytest.raises(ValueError, match=cause):
        describe(face)


@each_fit
@pytest.mark.parametrize("guise", [np.ndarray.tolist, np.uint8, np.float16, np.asfortranarray])
def test_samples_in_any_container_rank_the_same(fit, guise):
    wanted = fit(SAMPLES.astype(float), LABELS).rank(SAMPLES.astype(float)).scores
    scores = fit(guise(SAMPLES), LABELS.tolist()).rank(guise(SAMPLES)).scores
    np.testing.assert_allclose(scores, wanted, atol=1e-6)


@each_fit
@pytest.mark.parametrize(
    "names", [["a", "b", "c"], ["1", "10", "2"], [0.25, 0.5, 0.75], np.array(list("xyz"), object)]
)
def test_labels_come_back_as_they_were_given(fit, names):
    names, wanted = np.asarray(names), identify(fit(SAMPLES, LABELS), SAMPLES)
    assert identify(fit(SAMPLES, names[LABELS]), SAMPLES).tolist() == names[wanted].tolist()


@each_fit
@pytest.mark.parametrize(
    ("samples", "labels", "cause"),
    [
        (np.where(np.eye(12, 30, 28), np.nan, SAMPLES), LABELS, r"samples .* nan at \[0, 28\]"),
        (SAMPLES[0], LABELS, "one row each"),
        (SAMPLES.reshape(12, 5, 6), LABELS, "one row each"),
        (SAMPLES[:, :0], LABELS, "one row each"),
        (SAMPLES * 1j, LABELS, "real numbers"),
        (SAMPLES.astype(str), LABELS, "real numbers"),
        (SAMPLES[:0], LABELS[:0], "needs samples"),
        (SAMPLES, LABELS[1:], "a label for each"),
        (SAMPLES, [np.nan, 1, 2] * 4, "None or NaN"),
        (SAMPLES, [None, "a", "b"] * 4, "None or NaN"),
    ],
)
def test_samples_that_make_no_sense_are_refused(fit, samples, labels, cause):
    with pytest.raises(ValueError, match=cause):
        fit(samples, labels)


@each_fit
def test_probes_are_checked_and_may_be_none(fit):
    matcher = fit(SAMPLES, LABELS)
    assert matcher.rank(SAMPLES[:0]).scores.shape == (0, 3)
    for probes in (SAMPLES[0], SAMPLES[:, 1:], SAMPLES + np.inf):
        with pytest.raises(ValueError, match="probes must"):
            identify(matcher, probes)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: fit_paper_tree(SAMPLES, LABELS, split="kmeans"), "k-means"),
        (lambda: fit_one_against_all(SAMPLES, LABELS, components=0), "components"),
        (lambda: fit_sparse_models(SAMPLES, LABELS, features=-1), "features"),
        (lambda: fit_pls(np.float32(SAMPLES * 1e30), LABELS), "overflow"),
        (lambda: fit_pls(SAMPLES, LABELS[1:]), "responses for each"),
        (lambda: lars_en_path(SAMPLES, LABELS[1:], 1), r"shape \(12,\)"),
        (lambda: lars_en_path(SAMPLES, LABELS, 0), "ridge"),
        (lambda: lars_en_path(SAMPLES, LABELS, 1).coefficients(-1), "steps"),
    ],
)
def test_arguments_that_make_no_sense_are_refused(call, cause):
    with pytest.raises(ValueError, match=cause), np.errstate(over="ignore", invalid="ignore"):
        call()


def test_pls_sees_a_feature_of_small_scale_beside_a_large_one():
    samples = np.float32(np.random.default_rng(0).normal(size=(50, 2)) * [10_000, 1])
    np.testing.assert_allclose(fit_pls(samples, samples[:, 1]).coefficients, [[0, 1]], atol=1e-5)


@pytest.mark.parametrize(("samples", "response"), [(SAMPLES, [0] * 12), (0 * SAMPLES, LABELS)])
def test_a_path_with_nothing_to_explain_takes_no_step(samples, response):
    path = lars_en_path(samples, response, 1)
    assert (path.steps, path.coefficients().tolist()) == (0, [0] * 30)


def test_the_tree_takes_out_what_all_samples_share():
    rng = np.random.default_rng(0)
    people = rng.normal(size=(3000, 64))
    probes = people[:300] + rng.normal(0, 0.3, (300, 64))
    named = identify(fit_tree(people + 50, range(3000)), probes + 50)
    assert named.tolist() == list(range(300))


def test_the_trees_memory_is_in_proportion_to_its_samples():
    samples = np.random.default_rng(0).standard_normal((10_000, 32), np.float32)
    fit_tree(samples[:200], range(200))  # Loads the kernels.
    tracemalloc.start()
    fit_tree(samples, range(len(samples)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * samples.nbytes
