import pytest

from doorward.catalog import Catalog
from doorward.clock import Clock
from doorward.store.audit import Action, Origin
from doorward.store.store import FILE_NAME, Store
from tests.support.doorstep import doorstep_clip
from tests.support.rtsp import free_port


@pytest.fixture
def check(doorward, tmp_path, monkeypatch):
    """Each part's outcome and message, as one text."""
    monkeypatch.setenv("DOORWARD_MODELS", str(tmp_path / "models"))

    def run(*arguments, expect):
        options = "--state", tmp_path / "state", "--seconds=1", "--json"
        records = doorward("check", *options, *arguments, expect=expect).records
        return {each["part"]: f"{each['outcome']}: {each['message']}" for each in records}

    return run


def test_a_good_site_passes_and_nothing_is_stored(check, tmp_path):
    clip = doorstep_clip(tmp_path / "door.mp4")
    said = check("--profile=classic", f"--camera=door={clip}", expect=0)
    assert list(said) == ["configuration", "state", "models", "camera door", "faces at door"]
    assert all(text.startswith("ok") for text in said.values()), said
    assert "240x240" in said["camera door"]
    assert list(tmp_path.iterdir()) == [clip]


def test_each_camera_is_told_what_is_wrong_with_it(check, tmp_path):
    clips = {
        "far": {"side": 80},
        "smallish": {"side": 130},
        "soft": {"blur": 4},
        "wall": {"blur": 99},
    }
    cameras = [
        f"--camera={name}={doorstep_clip(tmp_path / f'{name}.mp4', **look)}"
        for name, look in clips.items()
    ]
    dead = f"--camera=dead=rtsp://viewer:hunter2@127.0.0.1:{free_port()}/door"
    said = check(*cameras, dead, expect=1)
    assert said["models"].startswith("warning: Running the classic profile")
    assert said["camera dead"].startswith("failed: It refused the connection")
    assert "hunter2" not in str(said)
    for name, outcome, advice in [
        ("far", "failed", "too small. Move the camera closer"),
        ("smallish", "warning", "Move the camera closer"),
        ("soft", "failed", "blurred. Focus"),
        ("wall", "warning", "No face was seen"),
    ]:
        assert said[f"faces at {name}"].startswith(outcome), said
        assert advice in said[f"faces at {name}"]


def test_a_camera_added_in_the_console_is_tried_too(check, tmp_path):
    (tmp_path / "state").mkdir()
    store = Store(tmp_path / "state", Clock(), "node")
    url = f"rtsp://127.0.0.1:{free_port()}/yard"
    store.cameras.save("yard", {"url": url}, store.audit.entry(Origin("local"), Action.ADD_CAMERA))
    assert "refused the connection" in check(expect=1)["camera yard"]
    store.close()


def test_a_bad_key_a_damaged_state_and_a_damaged_model_are_named(check, tmp_path):
    (tmp_path / "doorward.toml").write_text("min_faec = 40")
    said = check("--config", tmp_path / "doorward.toml", expect=1)
    assert list(said) == ["configuration"]
    assert "min_faec" in said["configuration"]

    for file in (tmp_path / "state" / FILE_NAME, Catalog().path("yunet")):
        file.parent.mkdir()
        file.write_bytes(b"damaged" * 100)
    said = check(expect=1)
    assert "is damaged" in said["state"]
    assert "doorward models fetch" in said["models"]
