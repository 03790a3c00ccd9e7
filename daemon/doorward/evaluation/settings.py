"""What is to be measured. The command line imports this, so it imports nothing heavy."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from doorward.pipeline.settings import AnalysisSettings

FeatureName = Literal["template", "paper", "pixels", "shape"]
PresetName = Literal["feret", "frgc"]
MethodName = Literal[
    "tree",
    "one-against-all",
    "lars-en",
    "paper-tree",
    "nearest",
    "eigen",
    "fisher",
    "procrustes",
    "refined-procrustes",
]


@dataclass(frozen=True, slots=True)
class FeatureSettings:
    name: FeatureName = "template"
    cropped: bool = False  # Each photo is a face, already cut out.
    landmarks: Path | None = None  # A file to take them from, in place of the profile's finder.
    preset: PresetName = "feret"  # For the paper's descriptor, as is `sqi`.
    sqi: bool = True


@dataclass(frozen=True, slots=True)
class MethodSettings:
    name: MethodName = "tree"
    false_alert_rate: float = AnalysisSettings().false_alert_rate
    morph: bool | None = None  # Enrol three morphs of each photo too. None: only where it helps.
    counter_examples: bool = True  # For one-against-all: the protocol's training photos.
    split: Literal["random", "k-means"] = "random"  # For the paper's tree.


def methods_for(features: FeatureName) -> list[MethodName]:
    """The methods that are defined on these features."""
    return [
        name for name in get_args(MethodName) if features == "shape" or "procrustes" not in name
    ]
