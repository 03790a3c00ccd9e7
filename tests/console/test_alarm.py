"""The alarm, the pause, the outputs and the timeline, in Chromium."""

import pytest

from tests.console.test_page import press, visit
from tests.support.daemon import DaemonProcess
from tests.support.people import photo
from tests.support.rtsp import free_port
from tests.support.webhook import Receiver

expect = pytest.importorskip("playwright.sync_api").expect

# Counts the loops that are playing, and leaves them to play.
LISTEN = """
    window.sounding = 0;
    for (const [name, step] of [["start", 1], ["stop", -1]]) {
        const real = AudioBufferSourceNode.prototype[name];
        AudioBufferSourceNode.prototype[name] = function () { sounding += step; real.call(this); };
    }
"""


def test_the_alarm_sounds_until_someone_takes_it_and_the_others_see_who(page, doorway, tmp_path):
    with Receiver() as receiver:
        options = f"--console=127.0.0.1:{free_port()}", f"--webhook={receiver.url}"
        with DaemonProcess(tmp_path, *options, f"--camera=door={doorway.url}") as daemon:
            daemon.client.enroll("<b>x</b>", [photo(1)])
            page.add_init_script(LISTEN)
            page.goto(daemon.client.sign_in_code("Guard 1").url)
            other = page.context.browser.new_page()
            other.goto(daemon.client.sign_in_code("Guard 2", "operator").url)
            doorway.show(1)
            alarms = [each.get_by_role("region", name="Alarm") for each in (page, other)]
            for alarm in alarms:
                expect(alarm).to_contain_text("<b>x</b> may be at door")
            doorway.show(None)
            assert page.evaluate("sounding") == 1
            press(other, "Take it")
            expect(page.get_by_text("Taken by Guard 2")).to_be_visible()
            expect(alarms[0]).to_be_hidden()
            assert page.evaluate("sounding") == 0
            other.close()

            visit(page, "Outputs")
            press(page, "Send a test")
            expect(page.get_by_text("webhook took the test")).to_be_visible()
            assert "Guard 1" in receiver.messages("test")[0]["text"]

            visit(page, "Watch list")
            page.get_by_role("link", name="<b>x</b>").click()
            press(page, "Pause alerts")
            page.get_by_label("Until").fill("16:00")
            press(page, "Pause")
            expect(page.get_by_text("are paused until")).to_contain_text("by Guard 1")
            press(page, "End the pause")
            expect(page.get_by_text("are paused until")).to_be_hidden()

            daemon.stop()
            daemon.start()
            visit(page, "Cameras")
            page.get_by_text("Not watched for").click()
            expect(page.get_by_role("listitem").get_by_text("was not running")).to_be_visible()
