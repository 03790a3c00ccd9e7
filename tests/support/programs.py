"""Where the servers and tools that tests run are found."""

import shutil
from pathlib import Path

_ELSEWHERE = f"{Path(__file__).parents[2]}/.tools/bin:/usr/sbin"


def find_program(name):
    """On PATH, or where .ci/run installs it. None if it is in neither."""
    return shutil.which(name) or shutil.which(name, path=_ELSEWHERE)
