"""Partial least squares regression, for many responses at once.

Each response gets its own model, the one that NIPALS finds (Schwartz, Guo and Davis, section 3.2).
NIPALS touches the samples X only through their Gram matrix K = XX', which all the models share.
In K's eigenvectors a product with K is a product with a diagonal, so after one decomposition a
model costs time in the rank of X, however many features there are.
"""

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from doorward.arrays import Doubles, Reals
from doorward.matching.checks import checked_count, checked_rows
from doorward.matching.linear import LinearModels, principal_axes

COMPONENTS = 10  # The paper does not say how many latent vectors it kept.


def fit_pls(samples: ArrayLike, responses: ArrayLike, components: int = COMPONENTS) -> LinearModels:
    """Fit a model to each column of `responses` (n, models), in the precision of `samples` (n, d).

    A vector of responses (n,) makes one model. Features are centred but not scaled. A model stops
    short of `components` latent vectors once there is nothing left to explain.
    """
    columns = np.asarray(responses)
    samples = checked_rows(samples, "samples")
    responses = checked_rows(columns[:, np.newaxis] if columns.ndim == 1 else columns, "responses")
    if len(responses) != len(samples) or len(samples) == 0:
        raise ValueError(
            f"PLS needs samples and responses for each, got {len(samples)} and {len(responses)}"
        )
    return regress(samples, responses, components)


def regress(samples: Reals, responses: Reals, components: int) -> LinearModels:
    """`fit_pls` for arrays that are checked already, which spares a pass over them."""
    components = checked_count(components, "components")
    precision = samples.dtype
    centre, levels = samples.mean(axis=0), responses.mean(axis=0, dtype=precision)
    centred, targets = samples - centre, (responses - levels).T.astype(precision, copy=False)

    if len(centred) <= centred.shape[1]:
        spectrum, left = principal_axes(centred @ centred.T)
        duals = _nipals(spectrum, (targets @ left).astype(np.float64), components)
        weights = duals.astype(precision) @ left.T
        if len(centred) <= len(weights):  # The samples are no dearer to project on than the models.
            return LinearModels(weights, levels - weights @ (centred @ centre), centred)
        coefficients = weights @ centred
    else:  # X'X is the smaller matrix, and has the same eigenvalues.
        # In single precision it would lose a feature whose scale is a thousandth of another's.
        centred = centred.astype(np.float64, copy=False)
        spectrum, right = principal_axes(centred.T @ centred)
        lengths = np.sqrt(spectrum)
        duals = _nipals(spectrum, (targets @ centred) @ right / lengths, components)
        coefficients = ((duals * lengths) @ right.T).astype(precision)
    return LinearModels(coefficients, levels - coefficients @ centre)


@njit(cache=True, nogil=True)
def _add_multiple(total: Doubles, factor: float, vector: Doubles) -> None:
    for index in range(len(total)):
        total[index] += factor * vector[index]


@njit(cache=True, nogil=True)
def _nipals(spectrum: Doubles, targets: Doubles, components: int) -> Doubles:
    """For each row y of `targets`, the a for which beta = X'a, where K is diag(spectrum)."""
    rank = len(spectrum)
    components = min(components, rank)
    duals = np.zeros(targets.shape)
    latents = np.empty((components, rank))  # The paper's T, at unit length.
    weights = np.empty((components, rank))  # Each latent vector is K times its row here.
    for model in range(len(targets)):
        residual = targets[model].copy()
        negligible = 1e-24 * np.dot(residual, residual)
        for new in range(components):
            latent, weight = latents[new], weights[new]
            for index in range(rank):
                weight[index] = residual[index]
                latent[index] = spectrum[index] * residual[index]
            for old in range(new):  # This stands for the deflation of X.
                overlap = np.dot(latent, latents[old])
                _add_multiple(latent, -overlap, latents[old])
                _add_multiple(weight, -overlap, weights[old])
            length = np.sqrt(np.dot(latent, latent))
            if length == 0 or np.dot(residual, residual) <= negligible:
                break
            latent /= length
            weight /= length
            loading = np.dot(latent, residual)
            _add_multiple(residual, -loading, latent)
            _add_multiple(duals[model], loading, weight)
    return duals
