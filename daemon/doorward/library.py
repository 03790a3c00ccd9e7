"""The papers' methods on plain arrays. These names are public: docs/library.md describes them."""

from doorward.features.descriptor import FERET, FRGC, describe
from doorward.features.sqi import self_quotient
from doorward.matching.checks import TooFewSamples
from doorward.matching.lars import lars_en_path
from doorward.matching.matcher import Matcher, Ranking, identify
from doorward.matching.one_against_all import fit_one_against_all
from doorward.matching.paper_tree import fit_paper_tree
from doorward.matching.pls import fit_pls
from doorward.matching.sparse_models import fit_sparse_models
from doorward.matching.tree_matcher import fit_tree

__all__ = [
    "FERET",
    "FRGC",
    "Matcher",
    "Ranking",
    "TooFewSamples",
    "describe",
    "fit_one_against_all",
    "fit_paper_tree",
    "fit_pls",
    "fit_sparse_models",
    "fit_tree",
    "identify",
    "lars_en_path",
    "self_quotient",
]
