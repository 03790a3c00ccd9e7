"""Trains the landmark regressor, and labels more photos with it."""

from dataclasses import replace

import numpy as np
import scipy.linalg

from doorward.arrays import Floats, Points
from doorward.faces.crop import Crop
from doorward.faces.landmarks import FEATURES, STAGES, LandmarkRegressor, read_anchors
from doorward.faces.shape import FIVE_POINTS, MIRROR, Similarity, mirrored
from doorward.faces.shape_model import ShapeModel
from doorward.faces.yunet import CONFIRMED, YuNet
from doorward.training.degrade import degraded
from doorward.training.examples import Example

MODES = 40
RIDGE = 1.5e-3  # For each sample.
LABELLING_STARTS = 4


def mean_shape(shapes: Points) -> Points:
    """The upright, symmetric Procrustes mean of `shapes` (n, 76), one unit wide at the ears."""
    mean: Points = shapes[0]
    for _ in range(3):
        mean = np.mean([Similarity.fit(shape, mean)(shape) for shape in shapes], axis=0)
        mean = (mean - mean.mean()) / (mean[14] - mean[0])
        mean = (mean - mean[MIRROR].conj()) / 2
    return mean


def with_hidden_points(examples: list[Example]) -> list[Example]:
    """Each hidden point is put where the visible ones make it likeliest."""
    model = ShapeModel.fit(np.array([example.landmarks for example in examples]))
    return [replace(example, landmarks=model.filled(example.landmarks)) for example in examples]


def train_regressor(
    examples: list[Example], copies: int, rng: np.random.Generator
) -> LandmarkRegressor:
    """Learn from `copies` of each example: half mirrored, and two in three degraded."""
    crops, targets = [], []
    for example in examples:
        for copy in range(copies):
            variant = example.mirrored() if copy % 2 else example
            variant = degraded(variant, rng, smallest_face=26) if copy % 3 else variant
            crops.append(variant.crop())
            targets.append(variant.landmarks)
    truth = np.array(targets)
    mean = mean_shape(truth[:: len(truth) // 2000 + 1])
    shapes = np.array([_shaken(mean, Similarity.fit(mean, shape), rng) for shape in truth])
    modes = _modes(mean, truth)
    weights, offsets = [], []
    features = np.empty((len(crops), FEATURES), np.float32)
    for stage in range(len(STAGES)):
        poses = [Similarity.fit(mean, shape) for shape in shapes]
        for index, crop in enumerate(crops):
            features[index] = read_anchors(crop, shapes[index], poses[index], stage)
        factors = np.array([pose.factor for pose in poses])[:, None]
        wanted = (((truth - shapes) / factors) @ modes.conj().T).real.astype(np.float32)
        # The few that went astray would pull the fine stages away from fine work.
        wanted *= _taming(wanted)[:, None] if stage >= 2 else 1
        stage_weights, stage_offsets = _ridge(features, wanted)
        shapes += factors * ((features @ stage_weights.T + stage_offsets) @ modes)
        weights.append(stage_weights)
        offsets.append(stage_offsets)
    return LandmarkRegressor(mean, modes, np.array(weights), np.array(offsets))


def model_labelled(
    examples: list[Example], regressor: LandmarkRegressor, yunet: YuNet, rng: np.random.Generator
) -> list[Example]:
    """Label each photo's central face, leaving out those where the two models disagree."""
    labelled = []
    for example in examples:
        photo, bounds = example.photo, example.photo.bounds
        found = yunet.detect(photo, bounds, bounds.width / 15)
        found = [each for each in found if each.confidence > CONFIRMED]
        face = max(found, key=lambda each: each.box.overlap(bounds.scaled(0.45)), default=None)
        if face is None or face.points is None:
            continue
        mean = regressor.mean_shape
        pose = Similarity.fit(mean[FIVE_POINTS], face.points)
        crop = Crop.around(photo, face.box)
        flipped = Crop.around(
            example.mirrored().photo, face.box._replace(x=bounds.width - face.box.right)
        )
        guesses = []
        for _ in range(LABELLING_STARTS):
            start = _shaken(mean, pose, rng, strength=0.3)
            guesses.append(regressor.descend(crop, start))
            other = regressor.descend(flipped, mirrored(start, bounds.width))
            guesses.append(mirrored(other, bounds.width))
        shape = np.median(np.array(guesses).view(np.float64), axis=0).view(np.complex128)
        if np.abs(shape[FIVE_POINTS] - face.points).mean() < 0.07 * abs(pose.factor):
            labelled.append(replace(example, landmarks=shape))
    return labelled


def _shaken(
    mean: Points, pose: Similarity, rng: np.random.Generator, strength: float = 1
) -> Points:
    """The mean shape, as far from `pose` as a detector's box leaves it."""
    scale, turn, x, y = rng.normal(0, [0.1, 0.13, 0.07, 0.07]) * strength
    return pose(np.exp(complex(scale, turn)) * mean + complex(x, y))


def _modes(mean: Points, shapes: Points) -> Points:
    """An orthonormal basis of the similarity transforms and the main changes of shape."""
    changes = np.array([Similarity.fit(shape, mean)(shape) - mean for shape in shapes])
    _, vectors = np.linalg.eigh(np.cov(changes.view(np.float64).T))
    rigid = np.array([mean, 1j * mean, np.ones_like(mean), np.full_like(mean, 1j)])
    basis, _ = np.linalg.qr(np.hstack([rigid.view(np.float64).T, vectors[:, ::-1][:, : MODES - 4]]))
    return np.ascontiguousarray(basis.T).view(np.complex128)


def _taming(moves: Floats) -> Floats:
    lengths = np.linalg.norm(moves, axis=1)
    return np.asarray(np.minimum(2.5 * np.median(lengths) / lengths, 1))


def _ridge(features: Floats, targets: Floats) -> tuple[Floats, Floats]:
    feature_mean, target_mean = features.mean(axis=0), targets.mean(axis=0)
    centred = features - feature_mean
    gram = (centred.T @ centred).astype(np.float64)
    gram[np.diag_indices_from(gram)] += RIDGE * len(features)
    weights = scipy.linalg.solve(gram, centred.T @ targets, assume_a="pos").T.astype(np.float32)
    return weights, target_mean - weights @ feature_mean
