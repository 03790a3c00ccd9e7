import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from doorward.faces.cascade import QUESTIONS, STRIDE, WINDOW, FernCascade


def slow_scan(cascade, level):
    for y in range(0, level.shape[0] - WINDOW + 1, STRIDE):
        for x in range(0, level.shape[1] - WINDOW + 1, STRIDE):
            window, total = level[y : y + WINDOW, x : x + WINDOW].ravel().astype(int), np.float32(0)
            for fern, floor in enumerate(cascade.floors):
                first, second = window[cascade.pixels[fern].T]
                answers = "".join(str(int(yes)) for yes in first - second > cascade.margins[fern])
                total += cascade.scores[fern, int(answers, 2)]
                if total < floor:
                    break
            else:
                yield [x, y, total]


@given(seed=st.integers(0, 999), height=st.integers(20, 40), width=st.integers(20, 40))
def test_scan_matches_plain_evaluation(seed, height, width):
    rng = np.random.default_rng(seed)
    cascade = FernCascade(
        rng.integers(0, WINDOW**2, (4, QUESTIONS, 2), np.int16),
        rng.integers(0, 40, (4, QUESTIONS), np.int16),
        rng.standard_normal((4, 2**QUESTIONS), np.float32),
        np.full(4, -0.7, np.float32),
    )
    level = rng.integers(0, 256, (height, width), np.uint8)
    assert cascade.scan(level).tolist() == list(slow_scan(cascade, level))
