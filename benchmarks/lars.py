"""LARS-EN at the second paper's size, beside scikit-learn's quickest way to the same coefficients.

The data are real: 4 photos each of 50 of LFW's training people, 217×217 grey pixels of each.
`lars_path` would need the augmented matrix, 18 GB, so the peer is coordinate descent. It is told
the lasso weight at which our path ended, and gets the loosest tolerance and the order of updates
that bring it soonest to our coefficients.
"""

import resource
from collections import defaultdict
from functools import partial

import numpy as np
from PIL import Image
from sklearn.linear_model import ElasticNet

from benchmarks.faces import lfw_rows
from benchmarks.timing import DATA, compare, duration, timed
from doorward.arrays import Doubles
from doorward.matching.lars import Design
from doorward.matching.lars_leap import leap
from doorward.matching.sparse_models import RIDGE, fit_sparse_models

PEOPLE, PHOTOS, SIDE, FEATURES = 50, 4, 217, 2000
PEER_SAMPLE = 3
AGREEMENT = 1e-4  # The largest difference in a coefficient, over the largest coefficient.


def load_pixels() -> Doubles:
    photos = defaultdict(list)
    for row in lfw_rows():
        if row["role"] == "train":
            photos[row["person"]].append(DATA / "lfw" / row["image"])
    chosen = [paths[:PHOTOS] for paths in photos.values() if len(paths) >= PHOTOS][:PEOPLE]
    faces = [Image.open(path).convert("L").resize((SIDE, SIDE)) for path in np.ravel(chosen)]
    return np.array(faces, np.float64).reshape(len(faces), -1)


def descent_seconds(
    columns: Doubles, response: Doubles, lasso: float, ridge: float, wanted: Doubles, order: str
) -> float:
    weight = lasso / 2 + ridge
    for tolerance in 10.0 ** -np.arange(3, 13):
        peer = ElasticNet(
            alpha=weight / len(response),
            l1_ratio=lasso / 2 / weight,
            fit_intercept=False,
            copy_X=False,
            tol=tolerance,
            max_iter=100_000,
            selection=order,
            random_state=0,
        )
        seconds, _ = timed(partial(peer.fit, columns, response, check_input=False))
        if abs(peer.coef_ - wanted).max() <= AGREEMENT * abs(wanted).max():
            return seconds
    raise RuntimeError("Coordinate descent never agreed with the path.")


def main() -> None:
    pixels, labels = load_pixels(), np.repeat(np.arange(PEOPLE), PHOTOS)
    fit_sparse_models(pixels[:, :50], labels, steps=1)  # Compiles the kernels.
    columns = np.asfortranarray(pixels - pixels.mean(axis=0))
    columns /= np.linalg.norm(columns, axis=0)
    design = Design.of(columns)
    for ridge in (1.0, RIDGE):
        ours, _ = timed(partial(fit_sparse_models, pixels, labels, ridge=ridge, features=FEATURES))
        theirs = []
        for person in range(PEER_SAMPLE):
            response = (labels == person) - 1 / PEOPLE
            [knot] = leap(design, response[np.newaxis], ridge, FEATURES)
            descend = partial(descent_seconds, columns, response, knot.lasso, ridge)
            theirs.append(min(descend(knot.coefficients, by) for by in ("cyclic", "random")))
        compare(
            f"{PEOPLE} models of {FEATURES:,} from {SIDE**2:,} pixels, ridge {ridge:g}",
            ours,
            f"ElasticNet (from {PEER_SAMPLE} models)",
            PEOPLE * float(np.mean(theirs)),
        )
        stepwise, _ = timed(partial(design.path, response, ridge, features=FEATURES))
        print(f"  one model step by step, for the order of entry: {duration(stepwise)}")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"peak memory, with the peer's: {peak:.0f} MB")


if __name__ == "__main__":
    main()
