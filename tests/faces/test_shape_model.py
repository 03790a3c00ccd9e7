import numpy as np
import pytest

from doorward.faces.shape import Similarity
from doorward.faces.shape_model import ShapeModel


@pytest.mark.parametrize("spoiled", [12, 60], ids=["some shapes are whole", "none is"])
def test_a_hidden_point_is_placed_better_than_the_true_mean_shape_would_place_it(spoiled):
    rng = np.random.default_rng(0)
    base, mode = rng.normal(size=(2, 24)).view(complex)
    poses = 100 * np.exp(1j * rng.uniform(-1, 1, (60, 1)))
    truth = (base + 0.1 * rng.normal(size=(60, 1)) * mode) * poses + 300
    hidden = np.zeros(truth.shape, bool)
    hidden[np.arange(spoiled), np.arange(spoiled) % 12] = True
    shapes = np.where(hidden, np.nan, truth)

    model = ShapeModel.fit(shapes)
    errors = abs(np.array([model.filled(shape) for shape in shapes]) - truth)
    by_the_mean = abs(np.array([Similarity.fit(base, shape)(base) for shape in truth]) - truth)
    assert not errors[~hidden].any()
    assert errors[hidden].mean() < by_the_mean[hidden].mean()
