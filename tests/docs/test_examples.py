"""The pages' programs, run as they stand against a real daemon."""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.daemon import START_SECONDS, DaemonProcess
from tests.support.doorstep import doorstep_clip
from tests.support.manual import ROOT, blocks, pages_with, title
from tests.support.people import photo
from tests.support.rtsp import wait_for

API = ROOT / "docs/api.md"  # Its programs never end, so they have tests of their own.


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    """Its camera sees Subject 1, who is also in photo.jpg, several times a second."""
    folder = tmp_path_factory.mktemp("daemon")
    camera = f"--camera=door={doorstep_clip(folder / 'door.mp4')}"
    with DaemonProcess(folder, "--profile=classic", camera) as daemon:
        daemon.client.enroll("Subject 1", [photo(1, 1)])
        yield daemon


@pytest.fixture
def start(daemon, tmp_path):
    """Starts a program in a folder with the inputs that the pages name. It prints to `output`."""
    (tmp_path / "photo.jpg").write_bytes(photo(1))
    (tmp_path / "proto").symlink_to(ROOT / "proto")
    environment = os.environ | {"DOORWARD_STATE": str(daemon.state)}

    def start(*command):
        *program, source = command
        source = source.replace("/run/doorward/", f"{daemon.state}/")
        with (tmp_path / "output").open("a") as output:
            process = subprocess.Popen(
                [*program, source], cwd=tmp_path, env=environment, stdout=output
            )
        running.enter_context(process)
        running.callback(process.kill)
        return process

    with ExitStack() as running:
        yield start


def python(page):
    return sys.executable, "-c", "\n".join(blocks(page, "python"))


def printed(folder):
    return [line.split(maxsplit=1) for line in (folder / "output").read_text().splitlines()]


def await_news(daemon, subscriber, folder):
    """Wait until it prints a match that has not yet happened, and see that it has missed none."""
    newest = daemon.client.status().last_sequence

    def sequences():
        assert subscriber.poll() is None
        return [int(sequence) for sequence, _ in printed(folder)]

    wait_for(lambda: max(sequences(), default=0) > newest, START_SECONDS)
    seen = sequences()
    logged = [event.sequence for event in daemon.client.watch(seen[0] - 1, follow=False)]
    assert seen == logged[: len(seen)]
    assert {words for _, words in printed(folder)} == {"door Subject 1"}


@pytest.mark.parametrize("page", [p for p in pages_with("python") if p != API], ids=title)
def test_python_examples_run(page, start):
    assert start(*python(page)).wait(START_SECONDS) == 0


def test_the_python_subscriber_resumes_after_its_own_restart_and_the_daemons(
    daemon, start, tmp_path
):
    def cursor_saved():
        cursor = tmp_path / "cursor.json"
        return cursor.exists() and cursor.read_text().startswith(f"[{printed(tmp_path)[-1][0]},")

    subscriber = start(*python(API))
    await_news(daemon, subscriber, tmp_path)
    assert daemon.client.subject("Subject 1").category == "barred"
    daemon.stop()
    daemon.start()
    await_news(daemon, subscriber, tmp_path)

    daemon.stop()  # So that the subscriber is not ended between printing and saving.
    wait_for(cursor_saved)
    subscriber.kill()
    daemon.start()
    missed = next(daemon.client.watch()).sequence
    await_news(daemon, start(*python(API)), tmp_path)
    assert [str(missed), "door Subject 1"] in printed(tmp_path)


def test_the_node_subscriber_resumes_after_a_crash(daemon, start, program, tmp_path):
    node, npm = program("node"), program("npm")
    install = "install --prefix . --ignore-scripts --no-audit @grpc/grpc-js @grpc/proto-loader"
    subprocess.run([npm, *install.split(), "--prefer-offline"], cwd=tmp_path, check=True)
    subscriber = start(node, "-e", *blocks(API, "js"))
    await_news(daemon, subscriber, tmp_path)
    daemon.kill()
    daemon.start()
    await_news(daemon, subscriber, tmp_path)


def test_the_grpcurl_examples_run(daemon, start, program, tmp_path):
    next(daemon.client.watch(0))
    tools = f"PATH={Path(program('grpcurl')).parent}:$PATH\n"
    scripts = [code for page in pages_with("sh") for code in blocks(page, "sh")]
    for script in (code for code in scripts if "\ngrpcurl " in f"\n{code}"):
        assert start("sh", "-ec", tools + script).wait(START_SECONDS) == 0
    assert '"subject_name": "Subject 1"' in (tmp_path / "output").read_text()
