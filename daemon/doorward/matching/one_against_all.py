"""A PLS model of each subject against all the others (Schwartz, Guo and Davis, section 3.3)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from doorward.arrays import Labels
from doorward.matching.checks import against_all
from doorward.matching.linear import LinearModels
from doorward.matching.matcher import Ranking, full_ranking
from doorward.matching.pls import COMPONENTS, regress


@dataclass(frozen=True, slots=True)
class OneAgainstAll:
    subjects: Labels
    models: LinearModels

    def rank(self, probes: ArrayLike) -> Ranking:
        return full_ranking(self.models.respond(probes))


def fit_one_against_all(
    samples: ArrayLike,
    labels: ArrayLike,
    *,
    counter_examples: ArrayLike | None = None,
    components: int = COMPONENTS,
) -> OneAgainstAll:
    """Fit +1 to a subject's samples and -1 to the rest. `counter_examples` show no subject."""
    subjects, rows, members = against_all(samples, labels, counter_examples)
    responses = np.where(members, np.float32(1), np.float32(-1))
    return OneAgainstAll(subjects, regress(rows, responses, components))
