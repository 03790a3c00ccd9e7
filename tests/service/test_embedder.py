"""Another embedder, named by its manifest."""

import json
import shutil
import subprocess

import pytest

from doorward.catalog import BUNDLED
from tests.support.daemon import DOORWARD, DaemonProcess
from tests.support.people import photo


@pytest.fixture
def manifest(tmp_path, model_files):
    """MobileFaceNet again, under a manifest that has no reference statistics beside it yet."""
    return shutil.copy(BUNDLED / "mobilefacenet.toml", tmp_path / "mine.toml")


def test_serve_takes_it_from_beside_the_configuration(tmp_path, manifest):
    (tmp_path / "site.toml").write_text('embedder = "mine.toml"\n')
    daemon = DaemonProcess(tmp_path, "--config", tmp_path / "site.toml")
    assert f"{manifest} has no reference statistics" in daemon.refusal()
    shutil.copy(BUNDLED / "mobilefacenet.npz", tmp_path / "mine.npz")
    with daemon:
        daemon.client.enroll("Subject 1", [photo(1)])
        assert daemon.client.identify(photo(1, 1))[0].subject_name == "Subject 1"


def test_scan_takes_it(tmp_path, manifest):
    folder = tmp_path / "people" / "Subject 1"
    folder.mkdir(parents=True)
    (folder / "1.jpg").write_bytes(photo(1))

    def scan():
        options = "--watchlist", folder.parent, "--embedder", manifest, "--json"
        environment = DaemonProcess(tmp_path).environment
        command = [*DOORWARD, "scan", folder, *options]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    assert "no reference statistics" in scan().stderr
    shutil.copy(BUNDLED / "mobilefacenet.npz", tmp_path / "mine.npz")
    assert json.loads(scan().stdout)["subject"] == "Subject 1"
