"""Made-up templates, spread over their directions as unevenly as faces' are."""

import numpy as np

from doorward.arrays import unit


class Crowd:
    """Stands in for a profile's reference."""

    def __init__(self, dimensions=64):
        self.spreads = np.linspace(1, 0.3, dimensions)

    def sample(self, count, rng):
        return unit(rng.standard_normal((count, len(self.spreads))) * self.spreads).astype(
            np.float32
        )

    def views(self, templates, rng, noise=0.6):
        """Another photo of each of these people."""
        return unit(templates + noise * self.sample(len(templates), rng))
