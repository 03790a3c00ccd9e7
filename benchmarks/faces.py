"""Real templates, made by the product from the public face sets."""

import csv
from functools import cache

import numpy as np

from benchmarks.timing import DATA
from doorward.catalog import Catalog
from doorward.encoding.profile import load_profile
from doorward.evaluation.readers import find_face
from doorward.media.photos import read_photo
from tests.support.daemon import MODELS


@cache
def profile(name):
    return load_profile(name, Catalog(MODELS))


def lfw_rows():
    with (DATA / "lfw/protocol.csv").open(newline="") as file:
        return list(csv.DictReader(file))


@cache
def lfw_templates(profile_name):
    """The templates, people and roles of the LFW photos in which a face is found."""
    chosen, found = profile(profile_name), []
    for row in lfw_rows():
        if face := find_face(chosen, read_photo(DATA / "lfw" / row["image"])):
            found.append((chosen.encode(face), row["person"], row["role"]))
    return tuple(np.array(column) for column in zip(*found, strict=True))
