"""One view of a face, ready to be encoded."""

from dataclasses import dataclass

from doorward.arrays import Points
from doorward.faces.crop import Crop
from doorward.faces.quality import Quality
from doorward.faces.shape import Similarity
from doorward.media.box import Box
from doorward.media.picture import Picture


@dataclass(frozen=True, slots=True)
class Face:
    picture: Picture
    box: Box  # Within the picture.
    grey: Crop
    landmarks: Points  # (76,), in the picture's pixels.
    five_points: Points  # The eyes, nose tip and mouth corners, by the best estimate at hand.
    pose: Similarity  # Lays the mean shape on the landmarks.
    quality: Quality

    @property
    def is_grey(self) -> bool:
        """Whether it was seen without colour, as cameras see by night."""
        rgb = self.picture.colour(self.box, (8, 8))
        return float((rgb.max(axis=2) - rgb.min(axis=2)).mean()) < 3
