import pytest

from tests.support.cluster import Campus
from tests.support.doorstep import doorstep_clip
from tests.support.nats import JetStream


@pytest.fixture
def door(tmp_path):
    """The option for a camera that sees person 1 several times a second."""
    return f"--camera=door={doorstep_clip(tmp_path / 'door.mp4')}"


@pytest.fixture
def servers(request, program, tmp_path):
    """As many as the module's SERVERS."""
    with JetStream(program("nats-server"), tmp_path, request.module.SERVERS) as servers:
        yield servers


@pytest.fixture
def campus(servers, tmp_path):
    with Campus(tmp_path, servers.url) as campus:
        yield campus
