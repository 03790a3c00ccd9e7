import pytest

from tests.console.browser import chromium_page
from tests.console.doorway import doorway_camera
from tests.support.daemon import DaemonProcess
from tests.support.rtsp import free_port


@pytest.fixture
def daemon(tmp_path):
    """Its console keeps its port across a restart."""
    with DaemonProcess(tmp_path, "--console", f"127.0.0.1:{free_port()}") as running:
        yield running


@pytest.fixture
def doorway():
    with doorway_camera() as camera:
        yield camera


@pytest.fixture
def page(program):
    with chromium_page(program) as page:
        yield page
