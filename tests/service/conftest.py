import pytest

from doorward.cli.demo_clip import write_clip


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Six seconds in which person 2 passes, and then person 1."""
    path = tmp_path_factory.mktemp("clip") / "door.mp4"
    write_clip(path)
    return path
