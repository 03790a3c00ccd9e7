"""The consoles of two nodes, in Chromium."""

from datetime import UTC, datetime

import pytest

from tests.console.browser import chromium_page
from tests.console.doorway import doorway_camera
from tests.console.guard import LISTEN, expect, press, sounds, visit
from tests.support.calls import Api
from tests.support.cluster import eventually, quiet
from tests.support.nats import Cable
from tests.support.people import photo

SERVERS = 1
CONSOLE = "--console=127.0.0.1:0"


@pytest.fixture
def page(program):
    with chromium_page(program) as page:
        yield page


def alarm(page):
    return page.get_by_role("region", name="Alarm")


def test_each_console_has_every_alert_and_outlasts_a_cut(campus, servers, page):
    cable = campus.enter_context(Cable(servers.ports))
    north_door, south_door = (campus.enter_context(doorway_camera()) for _ in range(2))
    north, south = campus.start(
        campus.node("north", CONSOLE, f"--camera=door={north_door.url}"),
        campus.node("south", CONSOLE, f"--camera=door={south_door.url}", url=cable.url),
    )
    for person in (1, 2):
        eventually(lambda n=person: north.client.enroll(f"Subject {n}", [photo(n)]))
    quiet(north, south)
    at_north, at_south = page, page.context.browser.new_page()
    for each, node, guard in [(at_north, north, "Guard 1"), (at_south, south, "Guard 2")]:
        each.add_init_script(LISTEN)
        each.goto(node.client.sign_in_code(guard).url)
        visit(each, "Nodes")

    south_door.show(1)
    for each in (at_north, at_south):
        expect(alarm(each)).to_contain_text("Subject 1 may be at door (south)")
    south_door.show(None)
    assert sounds(at_south) == {"alert"}
    press(at_north, "Take it")
    expect(at_south.get_by_text("Guard 1 has taken the alert at door (south)")).to_be_visible()
    expect(alarm(at_south)).to_be_hidden()
    assert not sounds(at_south)

    cable.pulled = True
    banner = at_south.get_by_text("other nodes’ alerts cannot reach you")
    expect(banner).to_be_visible()
    expect(at_south.get_by_role("region", name="north")).to_contain_text("Unknown")
    south_door.show(2)
    expect(alarm(at_south)).to_contain_text("Subject 2 may be at door (south)")
    south_door.show(None)
    expect(at_south.get_by_role("region", name="south")).to_contain_text("to publish")
    north_door.show(1)
    expect(alarm(at_north)).to_contain_text("Subject 1 may be at door (north)")
    north_door.show(None)
    expect(at_north.get_by_role("region", name="south")).to_contain_text("Stopped or cut off")
    visit(at_south, "Cameras")
    add_pooled(at_south, "yard", south_door.url)
    expect(at_south.get_by_role("dialog")).to_contain_text("cut off from its cluster")
    press(at_south, "Cancel")
    expect(at_south.get_by_text("Not connected")).to_be_hidden()

    cable.pulled = False
    expect(banner).to_be_hidden()
    expect(alarm(at_north)).to_contain_text("1 more not taken")
    expect(alarm(at_north)).to_contain_text("door (north)")  # The late alert is the older.
    visit(at_north, "Live")
    late = at_north.get_by_role("link", name="Subject 2")
    [seen] = (each for each in south.client.matches() if each.match.subject_name == "Subject 2")
    shown = datetime.fromisoformat(late.locator("time").get_attribute("datetime"))
    assert shown == seen.time.ToDatetime(UTC)
    press(at_north, "Take it")
    late.click()
    expect(at_north.get_by_role("link", name="door (south)", exact=True)).to_have_attribute(
        "href", "#/nodes"
    )
    expect(alarm(at_south)).to_contain_text("Subject 2")
    press(at_north, "Confirm")
    expect(alarm(at_south)).to_be_hidden()
    assert not sounds(at_south)


def add_pooled(page, name, url):
    press(page, "Add a camera")
    page.get_by_label("Name").fill(name)
    page.get_by_label("Address").fill(url)
    page.get_by_label("Watched by").select_option(label="Any node (pooled)")
    press(page, "Add")


def test_a_pooled_camera_is_managed_from_another_node(campus, servers, page, tmp_path):
    doorway = campus.enter_context(doorway_camera())
    (config := tmp_path / "desk.toml").write_text("[cluster]\npool = false\n")
    desk, south = campus.start(
        campus.node("desk", CONSOLE, f"--config={config}"), campus.node("south", CONSOLE)
    )
    quiet(desk, south)
    page.goto(desk.client.sign_in_code().url)
    visit(page, "Cameras")
    add_pooled(page, "yard", doorway.url)
    expect(page.get_by_role("listitem").filter(has_text="yard at south")).to_contain_text(
        "Watching"
    )

    visit(page, "Nodes")
    card, console = page.get_by_role("region", name="south"), south.client.status().console_url
    expect(card).to_contain_text("classic")
    expect(card.get_by_role("link", name="Open its console")).to_have_attribute(
        "href", f"{console}/"
    )
    card.get_by_role("link", name="yard").click()
    expect(page.get_by_role("heading", name="Watched at south")).to_be_visible()
    expect(page.locator("canvas")).to_have_count(0)
    press(page, "Settings")
    page.get_by_text("More settings").click()
    page.get_by_label("Smallest face").fill("55")
    press(page, "Save")
    eventually(lambda: south.client.status().cameras[0].min_face == 55)
    servers.kill(0)
    expect(page.get_by_text("cannot tell which node has it")).to_be_visible()
    servers.start(0)
    expect(page.get_by_role("heading", name="Watched at south")).to_be_visible()
    press(page, "Remove")
    press(page.get_by_role("dialog"), "Remove")
    eventually(lambda: not Api(south).ListCameras().cameras)

    def as_another_program_might(route):
        status = route.fetch().json()
        status["cluster"]["nodes"][1] |= {"name": "<b>x</b>", "consoleUrl": "javascript:void 0"}
        route.fulfill(json=status)

    page.route("**/api/GetStatus", as_another_program_might)
    visit(page, "Nodes")
    card = page.get_by_role("region", name="<b>x</b>")
    expect(card.get_by_role("heading")).to_have_text("<b>x</b>")
    expect(card.get_by_role("link")).to_have_count(0)
    page.unroute_all(behavior="ignoreErrors")
