"""The commands that concern a cluster, against a real NATS server."""

import os
import pty
import select
import subprocess

from tests.support.cluster import PATIENCE_SECONDS, Campus, eventually
from tests.support.daemon import DOORWARD
from tests.support.nats import JetStream
from tests.support.people import photo
from tests.support.rtsp import free_port


def test_check_tries_each_server_and_the_credentials_and_makes_nothing(doorward, program, tmp_path):
    def check(url, expect):
        (tmp_path / "doorward.toml").write_text(f'profile = "classic"\ncluster.url = "{url}"')
        options = "--config", tmp_path / "doorward.toml", "--state", tmp_path, "--json"
        return {each["part"]: each for each in doorward("check", *options, expect=expect).records}

    login = "authorization { user: node, password: right }"
    with JetStream(program("nats-server"), tmp_path, 1, login) as servers:
        live, dead = (f"127.0.0.1:{port}" for port in (*servers.ports, free_port()))
        said = check(f"nats://node:right@{live},{dead}", expect=0)
        outcomes = [
            said[part]["outcome"] for part in (f"server {live}", f"server {dead}", "cluster")
        ]
        assert outcomes == ["ok", "warning", "ok"]
        assert "credentials" in check(f"nats://node:wrong@{live}", expect=1)["cluster"]["message"]
        assert not list(servers.folder.rglob("DOORWARD_*"))


def test_a_cut_off_is_ridden_out_on_a_terminal_and_ends_a_piped_watch(doorward, program, tmp_path):
    screen, terminal = pty.openpty()
    shown = bytearray()

    def wait_to_see(words):
        while words.encode() not in shown:
            assert select.select([screen], [], [], PATIENCE_SECONDS)[0], shown
            shown.extend(os.read(screen, 4096))

    def erase_someone():
        subject = eventually(lambda: node.client.enroll("Subject 1", [photo(1)])).subject
        node.client.forget(subject.id)
        wait_to_see(subject.id)
        return subject.id

    with (
        JetStream(program("nats-server"), tmp_path, 1) as servers,
        Campus(tmp_path, servers.url) as campus,
    ):
        [node] = campus.start(campus.node("north"))
        yard = "yard", f"rtsp://127.0.0.1:{free_port()}/yard", "--state", node.state
        [camera] = doorward("camera", "add", *yard, "--pooled", "--force", "--json").records
        assert camera["pooled"]
        assert "yard (pooled, at " in doorward("camera", "list", "--state", node.state).stdout
        doorward("camera", "remove", "yard", "--state", node.state)

        watch = "watch", "--cluster-wide", "--all", "--state", node.state
        watcher = subprocess.Popen([*DOORWARD, *watch], stdout=terminal, stderr=terminal)
        for ending in (watcher.wait, watcher.kill):
            campus.callback(ending)
        wait_to_see("Watching.")
        first = erase_someone()
        servers.kill(0)
        wait_to_see("cut off")
        assert "cut off" in doorward(*watch, expect=1).stderr
        servers.start(0)
        erase_someone()
    assert (shown.count(first.encode()), shown.count(b"cut off")) == (1, 1)
    os.close(screen)
    os.close(terminal)
