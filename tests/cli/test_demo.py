import os
import subprocess

from tests.support.daemon import DOORWARD, START_SECONDS


def test_the_demo_matches_one_person_with_no_models_and_leaves_nothing(tmp_path):
    ended = subprocess.run(
        [*DOORWARD, "demo"],
        env=os.environ | {"DOORWARD_MODELS": str(tmp_path / "none"), "TMPDIR": str(tmp_path)},
        capture_output=True,
        text=True,
        timeout=2 * START_SECONDS,
    )
    assert ended.returncode == 0, ended.stderr
    before, after = ended.stdout.split("Enrolled")
    assert "made up" in before
    assert "classic" in before
    assert "match with" not in before
    assert after.count("door: match with Subject 1") == 1
    assert "Matches: 1." in after
    assert "serve --camera" in after
    assert not list(tmp_path.iterdir())
