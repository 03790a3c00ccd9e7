"""What a guard does to a page, by the words that they see."""

import pytest

expect = pytest.importorskip("playwright.sync_api").expect

# Keeps the length in seconds of each loop that is playing, and leaves it to play.
LISTEN = """
    window.playing = new Set();
    for (const [name, note] of [["start", "add"], ["stop", "delete"]]) {
        const real = AudioBufferSourceNode.prototype[name];
        AudioBufferSourceNode.prototype[name] = function () {
            playing[note](this.buffer.duration);
            real.call(this);
        };
    }
"""
_SOUNDS = {2: "alert", 4: "fault"}


def sounds(page):
    """What is sounding on a page that was given `LISTEN`."""
    return {_SOUNDS[seconds] for seconds in page.evaluate("[...playing]")}


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def visit(page, title):
    page.get_by_role("navigation").get_by_role("link", name=title).click()
    expect(page.get_by_role("heading", level=1)).to_contain_text(title)


def choose_file(page, content):
    file = {"name": "<b>x</b>.jpg", "mimeType": "image/jpeg", "buffer": content}
    page.get_by_label("Drop photos here").set_input_files(file)
