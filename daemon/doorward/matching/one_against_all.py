"""A PLS model of each subject against all the others (Schwartz, Guo and Davis, section 3.3)."""

from dataclasses import dataclass

import numpy as np

from doorward.arrays import Integers
from doorward.matching.linear import LinearModels
from doorward.matching.matcher import Ranking, Reals, against_all, full_ranking
from doorward.matching.pls import fit_pls

COMPONENTS = 10  # The paper does not say how many latent vectors it kept.


@dataclass(frozen=True, slots=True)
class OneAgainstAll:
    subjects: Integers
    models: LinearModels

    def rank(self, probes: Reals) -> Ranking:
        return full_ranking(self.models.respond(probes))


def fit_one_against_all(
    samples: Reals,
    labels: Integers,
    *,
    counter_examples: Reals | None = None,
    components: int = COMPONENTS,
) -> OneAgainstAll:
    """Fit +1 to a subject's samples and -1 to the rest. `counter_examples` show no subject."""
    subjects, rows, members = against_all(samples, labels, counter_examples)
    responses = np.where(members, np.float32(1), np.float32(-1))
    return OneAgainstAll(subjects, fit_pls(rows, responses, components))
