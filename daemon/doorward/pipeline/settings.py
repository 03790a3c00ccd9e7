"""What an operator may set for one camera. Clients import this, so it imports nothing heavy."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class AnalysisSettings:
    false_alert_rate: float = 0.001  # The share of strangers' visits that may be matched.
    min_face: int = 40  # The width in pixels of the smallest face to look for.
    zone: tuple[tuple[float, float], ...] = ()  # A polygon of (x, y) from 0 to 1, or everywhere.
