"""Real templates, made by the product from the public face sets."""

import csv
import os
from functools import cache
from pathlib import Path

import numpy as np

from doorward.catalog import Catalog
from doorward.encoding.profile import load_profile
from doorward.faces.portrait import prominence
from doorward.media.photos import read_photo

OUTSIDE = Path(os.environ.get("DOORWARD_TEST_DATA", Path(__file__).parents[2] / "shared"))
DATA, MODELS = OUTSIDE / "data", OUTSIDE / "models"


@cache
def profile(name):
    return load_profile(name, Catalog(MODELS))


@cache
def lfw_templates(profile_name):
    """The templates, people and roles of the LFW photos in which a face is found."""
    chosen, found = profile(profile_name), []
    with (DATA / "lfw/protocol.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            if faces := chosen.finder.find(read_photo(DATA / "lfw" / row["image"])):
                face = max(faces, key=prominence)
                found.append((chosen.encode(face), row["person"], row["role"]))
    return tuple(np.array(column) for column in zip(*found, strict=True))
