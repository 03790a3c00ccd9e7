"""The linear algebra that the methods share."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import ArrayLike
from scipy.linalg import eigh
from scipy.sparse import csr_array

from doorward.arrays import Doubles, Integers, Reals
from doorward.matching.checks import checked_rows


@dataclass(frozen=True, slots=True)
class LinearModels:
    weights: Reals  # (models, d), or (models, n) in the dual form.
    intercepts: Reals  # (models,)
    basis: Reals | None = None  # In the dual form, the n samples that each model is a sum of.

    @property
    def coefficients(self) -> Reals:
        """The papers' beta (models, d)."""
        return self.weights if self.basis is None else self.weights @ self.basis

    def respond(self, probes: ArrayLike) -> Reals:
        """The responses (m, models) to `probes` (m, d): one dot product each."""
        first = self.weights if self.basis is None else self.basis
        products = checked_rows(probes, "probes", first.shape[1]) @ first.T
        return (products if self.basis is None else products @ self.weights.T) + self.intercepts


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})  # Lets the sum vectorise.
def row_dot(rows: Reals, row: int, vector: Reals) -> float:
    """rows[row] @ vector, for kernels that cannot afford to make the row's view."""
    total: float = vector.dtype.type(0)  # type: ignore[assignment]
    for index in range(len(vector)):
        total += rows[row, index] * vector[index]
    return total


def subject_means(samples: Reals, owners: Integers) -> Reals:
    """The mean (subjects, d) of each subject's samples. `owners` (n,) numbers them from 0."""
    shares = (1 / np.bincount(owners)[owners]).astype(samples.dtype)
    return np.asarray(csr_array((shares, (owners, np.arange(len(owners))))) @ samples)


def principal_axes(products: Reals) -> tuple[Doubles, Reals]:
    """Of X'X or XX', the eigenvalues that are more than rounding error, and their columns."""
    if not np.isfinite(products.trace()):
        raise ValueError(f"the samples' squares overflow {products.dtype}: scale them down")
    values, vectors = eigh(products.T, lower=False, driver="evd", check_finite=False)
    real = values > max(values[-1], 0) * np.finfo(products.dtype).eps * 8
    return values[real].astype(np.float64), vectors[:, real]
