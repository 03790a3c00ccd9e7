import os
import subprocess
import sys

import pytest

from doorward.cli.main import COMMANDS
from doorward.cli.output import plain, print_table
from tests.support.http import http_server

CLIENTS = ["status", "list", "watch", "enroll a b", "forget a", "identify a", "import ."]
CLIENTS += ["camera list", "renew a"]


@pytest.mark.parametrize("command", ["--help", "scan --help", "demo --help", *CLIENTS])
def test_help_and_clients_load_nothing_heavy(command, tmp_path):
    ended = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "doorward.cli", *command.split()],
        env={"DOORWARD_STATE": str(tmp_path)},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    loaded = {line.rpartition("|")[2].strip() for line in ended.stderr.splitlines()}
    assert "doorward.cli.main" in loaded
    assert not loaded & {"numpy", "numba", "cv2", "av", "PIL", "onnxruntime"}
    assert ended.returncode == (command in CLIENTS)
    assert "Traceback" not in ended.stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_is_listed_and_has_help(doorward, command):
    assert f"  {command} " in doorward("--help").stdout
    assert "Options:" in doorward(command, "--help").stdout


def test_with_no_daemon_a_client_says_how_to_start_one(doorward, tmp_path):
    said = doorward("status", "--wait", "0.2", "--state", tmp_path, expect=1).stderr
    assert str(tmp_path) in said
    assert "doorward serve" in said


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("enroll a", "photos or --camera"),
        ("enroll a b.jpg --box 1,2,3", "four whole numbers"),
        ("enroll a b.jpg c.jpg --box 1,2,3,4", "one photo"),
        ("enroll a b.jpg --expires 01/02/2041", "ambiguous"),
        ("enroll \udce9 b.jpg", "UTF-8"),
        ("edit a", "--name"),
        ("camera edit a", "a setting"),
        ("camera add a b --rotate 45", "270"),
        ("pause a --until soon", "date"),
        ("watch --after -1", "--after"),
        ("scan a --watchlist b --false-alert-rate 2", "--false-alert-rate"),
        ("scan a --watchlist b --false-alert-rate nan", "--false-alert-rate"),
        ("enrol a b.jpg", "enroll"),
    ],
)
def test_wrong_usage_is_named(doorward, command, cause):
    assert cause in doorward(*command.split(), expect=2).stderr


def test_control_characters_are_spelled_out_and_wide_letters_line_up(capsys):
    assert plain("é [b]\x1b[2J\n\u202e") == r"é [b]\x1b[2J\n\u202e"
    print_table(["Name", "N"], [["被写体", 1], ["a\tb", 2]])
    assert capsys.readouterr().out.splitlines() == ["Name    N", "被写体  1", r"a\tb    2"]


def test_models_list_tells_built_in_from_missing_and_damaged(doorward, tmp_path, monkeypatch):
    monkeypatch.setenv("DOORWARD_MODELS", str(tmp_path))
    (tmp_path / "MobileFaceNet.onnx").write_text("damaged")
    states = {
        model["name"]: model["state"] for model in doorward("models", "list", "--json").records
    }
    assert states == {"classic": "built in", "yunet": "missing", "mobilefacenet": "damaged"}


def test_models_fetch_stops_at_a_refusal_with_its_reason(doorward, tmp_path, monkeypatch):
    with http_server(lambda request: request.begin(403)) as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("DOORWARD_MODELS", str(tmp_path))
        said = doorward("models", "fetch", expect=1).stderr
    assert f"Cannot fetch yunet from {hub}/opencv/face_detection_yunet/" in said
    assert "403" in said


@pytest.mark.parametrize("homeless", [False, True])
def test_a_read_only_install_finds_a_folder_for_its_kernels(
    doorward, tmp_path, monkeypatch, homeless
):
    cache, access = tmp_path / "cache", os.access
    if homeless:
        cache.touch()
    monkeypatch.setattr(os, "environ", {"XDG_CACHE_HOME": str(cache)})
    # Root may write anywhere, so the folder cannot simply be made read-only.
    monkeypatch.setattr(os, "access", lambda path, mode: path.name != "cli" and access(path, mode))
    doorward("leave", "--help")
    private = f"/tmp/doorward-{os.getuid()}/kernels"
    assert os.environ["NUMBA_CACHE_DIR"] == (private if homeless else str(cache / "doorward"))
