"""A screen that can no longer alert must say so, to the eye and to the ear."""

from datetime import UTC, datetime, timedelta

from tests.console.guard import LISTEN, expect, press, sounds, visit
from tests.support.people import photo

WARNING = "This session ends in"
OFFLINE = "no alert can reach you"


def sign_in(page, secret):
    page.get_by_label("Token").fill(secret)
    page.keyboard.press("Enter")


def test_a_session_warns_of_its_end_and_is_renewed_in_place(page, daemon):
    brief = daemon.client.create_token("Guard 1", "admin", datetime.now(UTC) + timedelta(hours=0.5))
    page.clock.set_system_time(datetime.now(UTC) - timedelta(hours=5))  # A PC's clock may be wrong.
    page.add_init_script(LISTEN)
    page.goto(daemon.client.status().console_url)
    sign_in(page, brief.secret)
    expect(page.get_by_text(WARNING)).to_contain_text("30 min")

    visit(page, "Enrol")
    page.get_by_label("Name").fill("Half typed")
    press(page, "Sign in again")
    sign_in(page, daemon.client.sign_in_code("Guard 1").url)
    expect(page.get_by_text(WARNING)).to_be_hidden()

    with page.expect_websocket():  # The streams still rest on the old session.
        daemon.client.revoke_token(brief.token.id)
    expect(page.get_by_text(OFFLINE)).to_be_hidden()
    expect(page.get_by_label("Name")).to_have_value("Half typed")
    assert not sounds(page)


def test_an_ended_session_fills_the_screen_and_sounds(page, daemon):
    daemon.client.enroll("Subject 1", [photo(1)])
    made = daemon.client.create_token("Guard 1", "operator")
    page.add_init_script(LISTEN)
    page.goto(daemon.client.status().console_url)
    sign_in(page, made.secret)
    visit(page, "Watch list")
    page.get_by_role("link", name="Subject 1").click()
    press(page, "Edit")

    daemon.client.revoke_token(made.token.id)
    expect(page.get_by_role("heading", name="Signed out: no alerts")).to_be_visible()
    assert "Subject 1" not in page.content()
    assert sounds(page) == {"fault"}
    sign_in(page, "a wrong token")
    expect(page.get_by_text("wrong, used or expired")).to_be_visible()
    assert page.title().startswith("Signed out")
    press(page, "Silence")
    assert not sounds(page)


def test_signing_out_on_purpose_raises_no_alarm(page, daemon):
    page.add_init_script(LISTEN)
    page.goto(daemon.client.sign_in_code().url)
    visit(page, "Live")
    held = []
    page.route("**/api/SignOut", lambda route: held.append((route, route.fetch())))
    with page.expect_response(lambda response: response.status == 401):
        press(page, "Sign out")
    expect(page.get_by_text(OFFLINE)).to_be_visible()
    assert not sounds(page)
    [(route, response)] = held
    route.fulfill(response=response)
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_a_call_that_is_never_answered_does_not_hold_back_alerts(page, daemon):
    made = daemon.client.enroll("Subject 1", [photo(1)])
    page.clock.install()
    page.goto(daemon.client.sign_in_code().url)
    visit(page, "Outputs")
    page.route("**/api/ListMatches", lambda _: None, times=1)
    with page.expect_request("**/api/ListMatches"):
        daemon.client.forget(made.subject.id)  # Any event has the alerts listed again.
    with page.expect_response("**/api/ListMatches"):
        page.clock.fast_forward(20_000)


def test_a_long_outage_sounds_and_the_page_recovers_by_itself(page, daemon):
    page.clock.install()
    page.add_init_script(LISTEN)
    page.goto(daemon.client.sign_in_code().url)
    visit(page, "Live")
    daemon.kill()
    expect(page.get_by_text(OFFLINE)).to_be_visible()
    page.get_by_role("link", name="Watch list").click()
    expect(page.get_by_text("This cannot be shown")).to_be_visible()
    assert not sounds(page)
    page.clock.fast_forward(30_000)
    expect(page.get_by_role("button", name="Silence")).to_be_visible()
    assert sounds(page) == {"fault"}

    daemon.start()
    expect(page.get_by_text("Nobody is listed")).to_be_visible()
    expect(page.get_by_text(OFFLINE)).to_be_hidden()
    assert not sounds(page)
