import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from doorward.evaluation.dataset import Samples
from doorward.evaluation.intervals import share_of
from doorward.evaluation.trials import Alerts, alerts_by_threshold, rank
from doorward.matching.baselines import fit_nearest

SCORES = st.lists(st.sampled_from([-np.inf, *range(8)]), min_size=1, max_size=30)


def test_a_tie_a_missing_face_and_a_subject_never_enrolled_are_not_first():
    matcher = fit_nearest(np.array([[0.0], [2.0], [9.0]]), np.array([0, 1, 3]))
    probes = Samples(
        entries=[None] * 6,
        rows=np.array([[0.0], [1.0], [0.0], [9.0], [9.0]]),
        sources=np.array([0, 1, 2, 4, 5]),
        labels=np.array([0, 0, 3, 2, 3]),
        flawed=np.array([False, False, False, False, True]),
        night=np.zeros(5, bool),
    )
    ranks = rank(matcher, probes)
    assert ranks.places.tolist() == [1, 2, 3, np.inf, np.inf, 1]
    strangers = type(ranks)(np.array([np.inf]), np.array([-5.0]), np.array([3]))
    # The last is ranked first, but is too poor a view to be named.
    assert alerts_by_threshold(ranks, strangers, 0.01).hits.tolist() == [True] + [False] * 5


@given(probes=SCORES, strangers=SCORES, share=st.sampled_from([0.001, 0.1, 0.3, 0.5]))
def test_thresholds_and_the_curve_agree_with_trying_every_threshold(probes, strangers, share):
    alerts = Alerts(np.array(probes, float), np.array(strangers, float), np.inf)
    tried = [
        (np.mean(alerts.strangers > threshold), np.mean(alerts.probes > threshold))
        for threshold in [-np.inf, *range(8)]
    ]
    best = max(hits for false_alerts, hits in tried if false_alerts <= share)
    assert alerts.naming(share).false_alerts.mean() <= share
    assert alerts.naming(share).hits.mean() == best
    assert max(hits for false_alerts, hits in alerts.curve() if false_alerts <= share) == best


def test_more_photos_of_the_same_people_do_not_narrow_an_interval():
    outcomes, people = np.arange(100) < 50, np.arange(100)
    once = share_of(outcomes, people)
    assert once == pytest.approx((0.5, 0.4, 0.6), abs=0.015)  # The binomial's.
    assert share_of(outcomes.repeat(20), people.repeat(20)) == pytest.approx(once)


def test_no_errors_among_few_people_prove_little():
    assert share_of(np.zeros(10, bool), np.arange(10)) == pytest.approx((0, 0, 0.3085), abs=1e-4)
