"""The linear algebra that PLS and LARS-EN share."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from doorward.arrays import Doubles
from doorward.matching.matcher import Reals, checked_rows


@dataclass(frozen=True, slots=True)
class LinearModels:
    weights: Reals  # (models, d), or (models, n) in the dual form.
    intercepts: Reals  # (models,)
    basis: Reals | None = None  # In the dual form, the n samples that each model is a sum of.

    @property
    def coefficients(self) -> Reals:
        """The papers' beta (models, d)."""
        return self.weights if self.basis is None else self.weights @ self.basis

    def respond(self, probes: Reals) -> Reals:
        """The responses (m, models) to `probes` (m, d): one dot product each."""
        if self.basis is not None:
            probes = checked_rows(probes, self.basis.shape[1]) @ self.basis.T
        return checked_rows(probes, self.weights.shape[1]) @ self.weights.T + self.intercepts


def principal_axes(products: Reals) -> tuple[Doubles, Reals]:
    """Of X'X or XX', the eigenvalues that are more than rounding error, and their columns."""
    values, vectors = eigh(products, driver="evd", check_finite=False)
    real = values > max(values[-1], 0) * np.finfo(products.dtype).eps * 8
    return values[real].astype(np.float64), vectors[:, real]
