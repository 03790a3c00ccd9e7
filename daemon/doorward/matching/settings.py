"""The matchers that can serve a live list. Light enough for clients to import."""

from typing import Literal

MatcherName = Literal["tree", "one-against-all", "lars-en"]
