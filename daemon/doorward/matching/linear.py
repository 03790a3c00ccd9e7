"""The linear algebra that PLS and LARS-EN share."""

from dataclasses import dataclass

import numpy as np

from doorward.arrays import Doubles
from doorward.matching.matcher import Reals, checked_rows


@dataclass(frozen=True, slots=True)
class LinearModels:
    coefficients: Reals  # (models, d): the papers' beta.
    intercepts: Reals  # (models,)

    def respond(self, probes: Reals) -> Reals:
        """The responses (m, models) to `probes` (m, d): one dot product each."""
        probes = checked_rows(probes, self.coefficients.shape[1])
        return probes @ self.coefficients.T + self.intercepts


def principal_axes(products: Reals) -> tuple[Doubles, Reals]:
    """Of X'X or XX', the eigenvalues that are more than rounding error, and their columns."""
    values, vectors = np.linalg.eigh(products)
    real = values > max(values[-1], 0) * np.finfo(products.dtype).eps * 8
    return values[real].astype(np.float64), vectors[:, real]
