"""What the pipeline reports."""

from dataclasses import dataclass

from doorward.arrays import Pixels
from doorward.faces.quality import Flaw
from doorward.media.box import Box


@dataclass(frozen=True, slots=True)
class Sighting:
    """The outcome of one visit: a match once it is decided, or a stranger once it ends."""

    subject: int | None
    score: float  # −log10 of the chance that a stranger's visit scores as high.
    box: Box
    seconds: float = 0.0  # Of the deciding frame, in its stream.
    flaw: Flaw | None = None  # Why no view was usable, if none was.
    crop: Pixels | None = None  # Only ever of a match.
    decoded_at: float = 0.0  # The deciding frame's, on the monotonic clock.
    first_usable_at: float | None = None


@dataclass(frozen=True, slots=True)
class TrackedFace:
    """A face now in view, for a preview."""

    box: Box
    subject: int | None
    flaw: Flaw | None
