"""A photo is enrolled alike through the command line, gRPC and the console's gateway."""

import base64
import io
import sqlite3
from contextlib import closing

import httpx
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from doorward.cli.main import main
from doorward.store.store import FILE_NAME
from tests.support.calls import Api
from tests.support.daemon import DaemonProcess
from tests.support.people import photo

FACE = (95, 65, 225, 215)


def sideways(image):
    exif = Image.Exif()
    exif[0x0112] = 6
    return image.rotate(90, expand=True), {"exif": exif.tobytes()}


def sixteen_bits(image):
    return Image.fromarray(np.asarray(image.convert("L")) * np.uint16(257)), {}


PHOTOS = {
    "cmyk": ("JPEG", lambda image: (image.convert("CMYK"), {"progressive": True})),
    "48 megapixels": (
        "JPEG",
        lambda image: sideways(image.crop((40, 0, 280, 320)).resize((6000, 8000))),
    ),
    "tight": ("JPEG", lambda image: (image.crop(FACE), {})),
    "filling": ("JPEG", lambda image: (image.crop(FACE).resize((1300, 1500)), {})),
    "alpha": ("PNG", lambda image: (image.convert("RGBA"), {})),
    "palette": ("PNG", lambda image: (image.quantize(), {})),
    "16-bit": ("PNG", sixteen_bits),
    "pgm": ("PPM", lambda image: (image.convert("L"), {})),
    **{name.lower(): (name, sideways) for name in ["WEBP", "HEIF", "AVIF", "TIFF"]},
}


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    with DaemonProcess(tmp_path_factory.mktemp("ways"), "--console=127.0.0.1:0") as running:
        yield running


@pytest.fixture(scope="module")
def browser(daemon):
    url = daemon.client.status().console_url.rstrip("/")
    with httpx.Client(base_url=url, headers={"Origin": url}, trust_env=False, timeout=60) as client:
        client.post("/api/SignIn", json={"secret": daemon.client.sign_in_code().code})
        yield client


@pytest.mark.parametrize("kind", PHOTOS)
def test_each_way_in_stores_the_same_template(daemon, browser, tmp_path, kind):
    file_format, change = PHOTOS[kind]
    image, options = change(Image.open(io.BytesIO(photo(1))))
    image.save(path := tmp_path / "saved.jpg", file_format, **options)

    def by_command():
        result = CliRunner().invoke(main, ["enroll", kind, str(path), f"--state={daemon.state}"])
        assert result.exit_code == 0, result.output

    def by_grpc():
        Api(daemon).CreateSubject(subject={"name": kind}, photos=[{"image": path.read_bytes()}])

    def by_console():
        photos = [{"image": base64.b64encode(path.read_bytes()).decode()}]
        answer = browser.post(
            "/api/CreateSubject", json={"subject": {"name": kind}, "photos": photos}
        )
        assert answer.is_success, answer.text

    templates = set()
    for enrol in (by_command, by_grpc, by_console):
        enrol()
        with closing(sqlite3.connect(daemon.state / FILE_NAME)) as database:
            templates.update(database.execute("SELECT vector FROM templates"))
        [face] = daemon.client.identify(photo(1, 1))
        daemon.client.forget(daemon.client.subject(kind).id)
        assert face.subject_name == kind
    assert len(templates) == 1
