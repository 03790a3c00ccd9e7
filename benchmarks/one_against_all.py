"""One-against-all training at the first paper's size, beside ikpls, model by model.

The samples are random, with a spectrum that falls as photos' does, so that neither side runs out
of components early. Both work in single precision. Ours stay in the dual form, in which a probe
still costs one dot product of full length for each subject. ikpls is timed on a sample of the
models, with the data already centred, by its first algorithm: the second would form X'X, 5 GB.

Our models keep a centred copy of the samples, 170 MB. On a virtual machine the first touch of so
much memory can cost as much as the fit, so a fit that is spared it is shown too.
"""

from functools import partial

import numpy as np
from ikpls.numpy import PLS

from benchmarks.timing import compare, duration, timed
from doorward.matching.one_against_all import fit_one_against_all
from doorward.matching.pls import COMPONENTS

SUBJECTS, FEATURES = 1196, 35_680
PEER_SAMPLE = 8


def main() -> None:
    rng = np.random.default_rng(0)
    mixing = rng.standard_normal((SUBJECTS, SUBJECTS)) / np.sqrt(np.arange(1, SUBJECTS + 1))
    samples = mixing.astype(np.float32) @ rng.standard_normal((SUBJECTS, FEATURES), np.float32)
    labels = np.arange(SUBJECTS)
    fit = partial(fit_one_against_all, samples, labels)
    ours, matcher = timed(fit, repeats=2)
    warm, _ = timed(fit)  # It is given the memory that the first fit has just returned.

    expansion, coefficients = timed(lambda: matcher.models.coefficients)
    centred, theirs, worst = samples - samples.mean(axis=0), 0.0, 0.0
    for subject in range(PEER_SAMPLE):
        response = np.where(labels == subject, 1, -1).astype(np.float32)
        peer = PLS(1, center_X=False, scale_X=False, scale_Y=False, copy=False, dtype=np.float32)
        theirs += timed(partial(peer.fit, centred, response, COMPONENTS))[0]
        wanted = coefficients[subject]
        fitted = peer.B[peer.max_stable_components - 1, :, 0]
        worst = max(worst, abs(fitted - wanted).max() / abs(wanted).max())
    work = f"{SUBJECTS:,} models of {FEATURES:,} features, {COMPONENTS} components"
    theirs *= SUBJECTS / PEER_SAMPLE
    compare(work, ours, f"ikpls (from {PEER_SAMPLE} models)", theirs)
    compare("again, in memory that has been used before", warm, "ikpls", theirs)
    print(f"explicit coefficients, which ranking does not need: {duration(expansion)} more")
    print(f"largest difference in a coefficient, relative: {worst:.0e}")


if __name__ == "__main__":
    main()
