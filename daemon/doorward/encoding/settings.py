"""The choices of profile. Clients import this, so it imports nothing heavy."""

from typing import Literal

ProfileName = Literal["auto", "classic", "neural"]
