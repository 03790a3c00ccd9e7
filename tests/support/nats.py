"""Real NATS servers on loopback, and a cable to them that a test can pull."""

import asyncio
import select
import socket
import socketserver
import subprocess
import threading
from contextlib import suppress

import nats

from tests.support.rtsp import free_port, wait_until_listening


class JetStream:
    """One server, or a cluster of `count`. `extra` is more of each server's configuration."""

    def __init__(self, program, folder, count=3, extra=""):
        self.folder, self.ports = folder / "nats", [free_port() for _ in range(count)]
        self._program, self._processes = program, {}
        self.folder.mkdir()
        routes = [f"127.0.0.1:{free_port()}" for _ in range(count)]
        for number, port in enumerate(self.ports):
            # Unadvertised, so that a client behind a cable has no other way in.
            cluster = (
                f'cluster {{ name: test, listen: "{routes[number]}", no_advertise: true, '
                f"routes: {[f'nats://{route}' for route in routes]} }}"
            )
            (self.folder / f"{number}.conf").write_text(
                f'server_name: server-{number}\nlisten: "127.0.0.1:{port}"\n'
                f'jetstream {{ store_dir: "{self.folder}/{number}" }}\n'
                f"{cluster if count > 1 else ''}\n{extra}\n"
            )

    def __enter__(self):
        for number in range(len(self.ports)):
            self.start(number)
        return self

    def __exit__(self, *_):
        for number in self._processes:
            self.kill(number)

    @property
    def url(self):
        return ",".join(f"nats://127.0.0.1:{port}" for port in self.ports)

    def start(self, number):
        config, log = (self.folder / f"{number}.{end}" for end in ("conf", "log"))
        self._processes[number] = subprocess.Popen([self._program, "-c", config, "-l", log])
        wait_until_listening(self._processes[number], self.ports[number])

    def kill(self, number):
        self._processes[number].kill()
        self._processes[number].wait()

    def subjects(self, stream):
        """The NATS subjects that the stream holds messages on."""
        info = self._ask(lambda jetstream: jetstream.stream_info(stream, subjects_filter=">"))
        return list(info.state.subjects or ())

    def leader(self, stream):
        info = self._ask(lambda jetstream: jetstream.stream_info(stream))
        return int(info.cluster.leader.removeprefix("server-"))

    def messages(self, stream):
        """The subject and data of each."""

        async def read(jetstream):
            state = (await jetstream.stream_info(stream)).state
            places = range(state.first_seq, state.last_seq + 1) if state.messages else ()
            return [await jetstream.get_msg(stream, place) for place in places]

        return [(message.subject, message.data) for message in self._ask(read)]

    def limit(self, stream, size):
        """Have the stream refuse what would take it past so many bytes."""

        async def update(jetstream):
            config = (await jetstream.stream_info(stream)).config
            await jetstream.update_stream(config, max_bytes=size, discard="new")

        self._ask(update)

    def add_stream(self, stream, subject):
        self._ask(lambda jetstream: jetstream.add_stream(name=stream, subjects=[subject]))

    def publish(self, subject, data):
        self._ask(lambda jetstream: jetstream.publish(subject, data))

    def _ask(self, question):
        async def ask():
            async with await nats.connect(self.url.split(",")) as client:
                return await question(client.jetstream())

        return asyncio.run(ask())


class Cable:
    """Another way to each server. While it is pulled, what is sent vanishes without an error."""

    def __init__(self, ports):
        self.pulled = False
        self._relays = [self._relay(port) for port in ports]

    def __enter__(self):
        for relay in self._relays:
            threading.Thread(target=relay.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        for relay in self._relays:
            relay.shutdown()
            relay.server_close()

    @property
    def url(self):
        return ",".join(f"nats://127.0.0.1:{relay.server_address[1]}" for relay in self._relays)

    def _relay(self, port):
        def carry(near, *_):
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as far:
                for end in (near, far):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                broken = False  # A connection that has lost bytes never works again.
                while True:
                    for end in select.select([near, far], [], [])[0]:
                        if not (data := end.recv(2**16)):
                            return
                        if not (broken := broken or self.pulled):
                            (far if end is near else near).sendall(data)

        relay = socketserver.ThreadingTCPServer(("127.0.0.1", 0), carry)
        relay.daemon_threads = True
        return relay
