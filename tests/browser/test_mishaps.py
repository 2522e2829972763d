"""Double clicks, reloads, going back and bad links lose no entry, and hide no call."""

from datetime import date

import pytest
from msgspec import Struct
from playwright.sync_api import Error, expect

from standard_tool import tool
from standard_tool.integrations.http import app
from tests.browser.test_forms import fits_its_width, press, raw_json, result, row
from tests.http.desk import Card, Invoice, Line

both_caches = pytest.mark.parametrize("keeps_pages", [True, False], ids=["cache", "no cache"])
with_scripts = pytest.mark.parametrize("scripts", [True])


def add_row(page, number):
    page.get_by_role("button", name="Add a row").click()
    expect(row(page, number).get_by_label("Sku")).to_be_focused()


def two_rows(page, site):
    page.goto(f"{site}/tools/order")
    page.get_by_role("radio", name="Invoice").check()
    row(page, 1).get_by_label("Sku").fill("TEA-01")
    add_row(page, 2)
    page.keyboard.type("JAM-02")


def devtools(page):
    """A line to the browser itself, for what Playwright would wait on or cannot follow."""
    return page.context.new_cdp_session(page)


def evaluate(session, expression):
    answer = session.send("Runtime.evaluate", {"expression": expression, "returnByValue": True})
    return answer["result"].get("value")


class Tab:
    """Drives a page without Playwright's locators, which lose one that the cache restores."""

    def __init__(self, page):
        self._page, self._session = page, devtools(page)

    def until(self, condition):
        for _ in range(600):
            try:
                if evaluate(self._session, f"document.readyState == 'complete' && ({condition})"):
                    return
            except Error:  # The page is being replaced.
                pass
            self._page.wait_for_timeout(50)
        pytest.fail(f"{condition}: {evaluate(self._session, 'document.body.innerText')}")

    def back(self, condition):
        history = self._session.send("Page.getNavigationHistory")
        entry = history["entries"][history["currentIndex"] - 1]
        self._session.send("Page.navigateToHistoryEntry", {"entryId": entry["id"]})
        self.until(f"location.href == {entry['url']!r} && ({condition})")

    def run(self, text):
        evaluate(self._session, "window.isOld = true; document.querySelector('.main').click()")
        self.until(f"!window.isOld && document.body.innerText.includes({text!r})")


def holds(name, value):
    return f"document.getElementsByName({name!r})[0]?.value == {value!r}"


def test_a_double_click_removes_one_row(page, site, desk):
    two_rows(page, site)
    remove = page.get_by_role("button", name="Remove row 1")
    remove.hover()
    box = remove.bounding_box()
    # Time stands still for the page, so the two clicks are a double click on any machine.
    devtools(page).send("Animation.setPlaybackRate", {"playbackRate": 0})
    page.mouse.click(box["x"] + 9, box["y"] + 9)
    expect(row(page, 2)).to_have_count(0)
    expect(remove).to_have_css("pointer-events", "none")
    box = remove.bounding_box()
    page.mouse.move(box["x"] + 9, box["y"] + 9)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    with page.expect_navigation():
        page.get_by_role("button", name="Run").press("Enter")
    assert desk.calls == [([Line("JAM-02")], Invoice(), set(), None)]


@pytest.mark.parametrize("earlier", [[], ["a"]], ids=["blank form", "earlier result"])
def test_a_reload_while_a_tool_runs_leads_to_its_result(page, site, desk, earlier):
    page.goto(f"{site}/tools/slow")
    for text in earlier:
        desk.may_finish.set()
        page.get_by_label("Text").fill(text)
        press(page)
        desk.may_finish.clear()
        desk.started.clear()
    page.get_by_label("Text").fill("b")
    session = devtools(page)
    page.get_by_role("button", name="Run").click(no_wait_after=True)
    assert desk.started.wait(60)
    session.send("Page.reload")  # `page.reload` takes the abandoned post for its own failure.
    expect(page.get_by_role("heading", name="still running")).to_be_visible()
    desk.may_finish.set()
    expect(result(page).locator(".number")).to_have_text(str(len(earlier) + 1))
    expect(page.get_by_label("Text")).to_have_value("b")
    assert desk.calls == [*earlier, "b"]


def test_a_form_tells_of_a_call_whose_result_was_not_seen(page, site, desk):
    page.goto(f"{site}/tools/slow")
    page.get_by_label("Text").fill("a")
    page.get_by_role("button", name="Run").click(no_wait_after=True)
    assert desk.started.wait(60)
    page.goto(site)
    page.get_by_role("link", name="Slow").click()
    expect(page.get_by_text("is still running")).to_be_visible()
    desk.may_finish.set()
    page.get_by_role("link", name="Go to it").click()
    assert (raw_json(page), desk.calls) == (1, ["a"])
    expect(page.get_by_role("link", name="Go to it")).to_have_count(0)


@both_caches
@pytest.mark.parametrize("tables", [["logs"], ["users", "logs"]], ids=["blank form", "result"])
def test_going_back_and_running_again_says_that_it_was_sent(page, site, desk, tables):
    page.goto(f"{site}/tools/wipe")
    for table in tables:
        page.get_by_label("Table").fill(table)
        press(page)
    tab = Tab(page)
    tab.back("document.forms.form")
    # With no scripts, a browser may not refill a page that it was told not to store.
    evaluate(devtools(page), "document.getElementsByName('table')[0].value = 'logs'")
    tab.run("sent already")
    assert desk.calls == tables
    tab.run("Result")
    assert desk.calls == [*tables, "logs"]


def test_a_form_that_is_opened_anew_runs_again(page, site, desk):
    for _ in range(2):
        page.goto(site)
        page.get_by_role("link", name="Wipe").click()
        page.get_by_label("Table").fill("logs")
        press(page)
    assert desk.calls == ["logs", "logs"]


@both_caches
def test_going_back_finds_the_form_as_it_was_left(page, site, desk, keeps_pages, scripts):
    two_rows(page, site)
    evaluate(devtools(page), "window.isKept = true")
    page.goto(site)
    tab = Tab(page)
    tab.back(holds("lines.1.sku", "JAM-02"))
    if scripts:  # Without them it is the answer to a post, which that cache does not keep.
        assert evaluate(devtools(page), "!!window.isKept") is keeps_pages
    tab.run("Result")
    assert desk.calls == [([Line("TEA-01"), Line("JAM-02")], Invoice(), set(), None)]


@with_scripts
def test_the_history_holds_no_password(page, site):
    page.goto(f"{site}/tools/log_in")
    page.get_by_label("Word").fill("hunter2")
    page.get_by_label("Row 1", exact=True).fill("admin")
    page.get_by_role("button", name="Add a row").click()
    expect(page.get_by_label("Row 2", exact=True)).to_be_focused()
    state = page.evaluate("JSON.stringify(navigation.currentEntry.getState())")
    assert ("admin" in state, "hunter2" in state) == (True, False)


class Later(Struct, tag="later"):
    day: date | None = None


def test_a_half_typed_date_stops_a_call_only_if_it_is_in_use(page, serve):
    calls = []

    @tool
    def pay(how: Later | Invoice) -> None:
        """Pay."""
        calls.append(how)

    page.goto(f"{serve(app(pay))}/tools/pay")
    page.get_by_role("radio", name="Later").check()
    day = page.get_by_label("Day", exact=True)
    day.press_sequentially("12")
    page.get_by_role("button", name="Run").click()
    expect(day).to_be_focused()
    page.get_by_role("radio", name="Invoice").check()
    assert (press(page), calls) == (200, [Invoice()])


@with_scripts
@pytest.mark.parametrize("into", ["the new row", "another box"])
def test_keys_are_kept_while_a_row_is_on_its_way(page, site, desk, into):
    page.goto(f"{site}/tools/order")
    row(page, 1).get_by_label("Sku").fill("TEA-01")
    page.get_by_role("radio", name="Card").check()
    held = []
    page.route("**/tools/order*", lambda route: held.append(route), times=1)
    with page.expect_request("**/tools/order*"):
        page.get_by_role("button", name="Add a row").click()
    if into == "another box":
        page.get_by_label("Number").click()
    page.keyboard.type("JAMx")
    page.keyboard.press("Backspace")
    held[0].continue_()
    expect(row(page, 2)).to_be_visible()
    page.keyboard.type("-02")
    if into == "the new row":
        page.get_by_label("Number").fill("JAM-02")
    press(page)
    lines = [Line("TEA-01")] + [Line("JAM-02")] * (into == "the new row")
    assert desk.calls == [(lines, Card("JAM-02"), set(), None)]


@with_scripts
def test_adding_a_row_while_offline_keeps_the_form(page, site, desk):
    two_rows(page, site)
    page.context.set_offline(True)
    page.get_by_role("button", name="Add a row").click()
    expect(page.get_by_role("alert")).to_contain_text("Your entries are kept")
    page.context.set_offline(False)
    add_row(page, 3)
    expect(page.get_by_role("alert")).to_have_count(0)
    press(page)
    assert desk.calls == [([Line("TEA-01"), Line("JAM-02")], Invoice(), set(), None)]


def test_messages_stay_until_the_next_run(page, site, desk, tmp_path):
    two_rows(page, site)
    for number in (1, 2):
        row(page, number).get_by_label("Qty").fill("0")
    assert press(page) == 422
    add_row(page, 3)
    expect(page.locator(".issue")).to_have_text(["Enter at least 1."] * 2)
    page.screenshot(path=tmp_path / "messages.png", full_page=True)
    page.get_by_role("button", name="Remove row 1").click()
    expect(page.locator("#problems li")).to_have_count(1)
    expect(page.locator("#problems li")).to_contain_text("Row 1")
    row(page, 1).get_by_label("Qty").fill("2")
    assert press(page) == 200
    expect(page.locator(".issue")).to_have_count(0)
    assert desk.calls == [([Line("JAM-02", 2)], Invoice(), set(), None)]


@pytest.mark.parametrize("width", [320, 1000])
def test_a_long_word_leaves_every_column_in_view(page, serve, width, tmp_path):
    @tool
    def files() -> dict:
        """List the files."""
        found = [{"name": "x" * 90, "size": 12345, "owners": ["y" * 40], "state": "ready"}]
        return {"found": found, "wide": [{f"column{i}": "value" for i in range(20)}]}

    page.set_viewport_size({"width": width, "height": 600})
    page.goto(f"{serve(app(files))}/tools/files")
    press(page)
    page.screenshot(path=tmp_path / "table.png", full_page=True)
    table = page.get_by_role("group", name="Table").first
    assert table.evaluate("box => box.scrollWidth <= box.clientWidth")
    assert fits_its_width(page)
