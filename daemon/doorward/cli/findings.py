"""How `scan` and `identify` print a face or a visit."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from doorward.cli.output import print_json, print_line


@dataclass(frozen=True, slots=True)
class Finding:
    source: Path
    subject: str | None
    score: float
    box: Sequence[int]
    flaw: str | None  # Why it was too poor to check.
    seconds: float | None = None  # In a video.

    def show(self, as_json: bool) -> None:
        if as_json:
            print_json(
                {
                    "source": str(self.source),
                    "subject": self.subject,
                    "score": round(self.score, 3),
                    "box": list(self.box),
                    "seconds": round(self.seconds or 0.0, 3),
                    "flaw": self.flaw,
                }
            )
            return
        if self.subject is not None:
            verdict = f"match with {self.subject}, score {self.score:.1f}"
        else:
            verdict = f"not checked ({self.flaw})" if self.flaw else "stranger"
        when = "" if self.seconds is None else f"  {self.seconds:7.2f} s"
        print_line(f"{self.source}{when}  {','.join(map(str, self.box)):<17}  {verdict}")
