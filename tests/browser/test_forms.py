"""The forms in real Chromium, each with scripts on and off."""

import json
from datetime import date
from decimal import Decimal

import pytest
from playwright.sync_api import expect
from starlette.responses import HTMLResponse

from standard_tool import Limits, Toolset, standard_tool
from standard_tool.integrations.http import app
from tests.http.desk import SVG, Card, Invoice, Line, Node, Options

MARKUP = "\"></textarea><script>document.title = 'ran'</script><img src=x>"


def press(page, name="Run"):
    with page.expect_navigation() as navigation:
        page.get_by_role("button", name=name).click()
    return navigation.value.status


def enter(page):
    with page.expect_navigation():
        page.keyboard.press("Enter")


def row(page, number):
    return page.get_by_role("group", name=f"Row {number}")


def result(page):
    return page.get_by_role("region", name="Result")


def raw_json(page):
    page.get_by_text("Raw JSON").click()
    return json.loads(result(page).locator("pre").inner_text())


def fits_its_width(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("width", [760, 320])
def test_an_order_is_corrected_and_placed(page, site, desk, width, tmp_path):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": width, "height": 600})
    page.goto(site)
    page.screenshot(path=tmp_path / "index.png", full_page=True)
    page.get_by_role("link", name="Place an order").click()
    row(page, 1).get_by_label("Sku").fill("TEA-01")
    for number, sku in ((2, "JAM-02"), (3, "OAT-03")):
        page.get_by_role("button", name="Add a row to Lines").click()
        expect(row(page, number).get_by_label("Sku")).to_be_focused()
        page.keyboard.type(sku)
    page.get_by_role("button", name="Remove row 2 of Lines").click()
    expect(row(page, 3)).to_have_count(0)
    row(page, 2).get_by_label("Qty").fill("0")
    expect(page.get_by_label("Number")).to_be_hidden()
    page.get_by_role("radio", name="Card").check()
    page.get_by_label("Number").fill("4242")
    page.get_by_label("receipt").check()
    page.get_by_label("Deliver on").fill("2030-01-31")
    assert (press(page), desk.calls) == (422, [])
    page.screenshot(path=tmp_path / "issues.png", full_page=True)
    assert fits_its_width(page)

    expect(page.get_by_role("alert")).to_be_focused()
    page.get_by_role("alert").get_by_role("link", name="Qty").click()
    quantity = row(page, 2).get_by_label("Qty")
    expect(quantity).to_be_focused()
    expect(quantity).to_have_accessible_description(
        "A whole number. At least 1. Default: 1. Enter at least 1."
    )
    quantity.fill("2")
    assert press(page) == 200
    page.screenshot(path=tmp_path / "result.png", full_page=True)
    lines = [Line("TEA-01"), Line("OAT-03", 2)]
    assert desk.calls == [(lines, Card("4242"), {"receipt"}, date(2030, 1, 31))]
    expect(result(page).get_by_role("cell")).to_have_text(["TEA-01", "1", "OAT-03", "2"])
    assert raw_json(page) == [{"sku": "TEA-01", "qty": 1}, {"sku": "OAT-03", "qty": 2}]
    assert fits_its_width(page)
    assert all(url.startswith(site) for url in requests)


def test_the_keyboard_is_enough(page, site, desk):
    page.goto(f"{site}/tools/order")
    for key in ("Tab", "Tab", "Tab", *"TEA-01", "Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(row(page, 2).get_by_label("Sku")).to_be_focused()
    for key in (*"JAM-02", "Tab", "Tab", "Tab", "Tab", "ArrowDown", "Tab", "7"):
        page.keyboard.press(key)
    enter(page)
    assert desk.calls == [([Line("TEA-01"), Line("JAM-02")], Invoice(7), set(), None)]
    expect(result(page)).to_be_focused()


def test_a_map_a_decimal_and_a_group_with_its_own_default(page, site, desk, tmp_path):
    page.emulate_media(color_scheme="dark")
    page.goto(f"{site}/tools/settings")
    page.get_by_label("Key").fill("a")
    page.get_by_label("Value").fill("1")
    page.get_by_label("Price").fill("19.90")
    page.get_by_label("Batch").fill("7")
    expect(page.get_by_label("Dry run")).to_be_checked()
    assert press(page) == 200
    page.screenshot(path=tmp_path / "settings.png", full_page=True)
    assert repr(desk.calls) == repr([({"a": 1}, Decimal("19.90"), None, Options(True, 7))])
    expect(result(page)).to_contain_text("returned nothing")


def test_a_tree(page, site, desk, tmp_path):
    page.goto(f"{site}/tools/plant")
    page.get_by_label("Name").first.fill("root")
    page.get_by_role("button", name="Add a row to Children").first.click()
    row(page, 1).get_by_label("Name").first.fill("leaf")
    assert press(page) == 200
    page.screenshot(path=tmp_path / "tree.png", full_page=True)
    assert desk.calls == [Node("root", [Node("leaf")])]


def test_a_double_click_a_reload_and_going_back_make_one_call(page, site, desk):
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request))
    page.goto(f"{site}/tools/slow")
    page.get_by_label("Text").fill("a")
    box = page.get_by_role("button", name="Run").bounding_box()
    page.mouse.click(box["x"] + 9, box["y"] + 9)
    assert desk.started.wait(60)
    with page.expect_request(lambda request: len(posts) == 2):
        page.mouse.click(box["x"] + 9, box["y"] + 9)
    desk.may_finish.set()
    assert raw_json(page) == 1
    page.reload()
    assert raw_json(page) == 1
    page.get_by_role("link", name="Tools").click()
    page.go_back()
    assert raw_json(page) == 1
    assert desk.calls == ["a"]
    press(page)
    assert desk.calls == ["a", "a"]


def test_a_real_double_click_on_a_quick_tool(page, site, desk):
    page.goto(f"{site}/tools/note")
    page.get_by_label("Text").fill("a")
    page.get_by_role("button", name="Run").dblclick()
    assert (raw_json(page), desk.calls) == ("a", ["a"])


def test_going_back_to_a_page_of_issues(page, site, desk):
    page.goto(f"{site}/tools/note")
    assert press(page) == 422
    page.get_by_role("textbox").fill("a")
    assert press(page) == 200
    page.go_back()
    page.get_by_role("textbox").fill("b")
    assert press(page) == 200
    assert desk.calls == ["a", "b"]


def test_pasted_lines_are_kept_and_stay_text(page, site, desk):
    text = f"\none\n  {MARKUP}\nend"
    page.goto(f"{site}/tools/note")
    page.get_by_label("Text").focus()
    page.keyboard.insert_text(text)
    page.keyboard.press("Enter")
    assert press(page) == 200
    assert desk.calls == [text + "\n"]
    assert result(page).locator(".text").inner_text() == text + "\n"
    expect(page.get_by_label("Text")).to_have_value(text + "\n")
    assert (page.title(), page.locator("img").count()) == ("Note", 0)


@pytest.mark.parametrize("scripts", [True])
def test_with_scripts_enter_runs_from_a_one_line_box(page, site, desk):
    page.goto(f"{site}/tools/note")
    page.get_by_label("Text").fill("a")
    enter(page)
    assert desk.calls == ["a"]


def test_enter_does_not_run_a_destructive_tool(page, site, desk, tmp_path):
    page.goto(f"{site}/tools/wipe")
    for label, text in (("Table", "users"), ("Limit", "1")):
        page.get_by_label(label).fill(text)
        page.keyboard.press("Enter")
    page.get_by_label("Table").fill("logs")
    page.screenshot(path=tmp_path / "destructive.png", full_page=True)
    page.get_by_role("button", name="Run").focus()
    enter(page)
    assert desk.calls == ["logs"]


def test_a_password_outlives_a_new_row_or_is_asked_for_again(page, site, desk, scripts):
    page.goto(f"{site}/tools/log_in")
    page.get_by_label("Word").fill("hunter2")
    page.get_by_role("button", name="Add a row").click()
    page.get_by_label("Row 2", exact=True).fill("admin")
    assert "hunter2" not in page.content()
    expect(page.get_by_text("Enter this again")).to_have_count(0 if scripts else 1)
    if not scripts:
        page.get_by_label("Word").fill("hunter2")
    assert press(page) == 200
    assert "hunter2" not in page.content()
    assert desk.calls == [("hunter2", ["admin"])]


@pytest.mark.parametrize(("button", "calls"), [("Approve", [(5, "1234")]), ("Cancel", [])])
def test_approval(page, site, desk, button, calls, tmp_path):
    page.goto(f"{site}/tools/pay")
    page.get_by_label("Amount").fill("5")
    page.get_by_label("Pin").fill("1234")
    press(page)
    page.screenshot(path=tmp_path / "approval.png", full_page=True)
    assert desk.calls == []
    press(page, button)
    page.reload()
    expect(page.get_by_text("paid 5 EUR" if calls else "Not run").first).to_be_visible()
    assert desk.calls == calls


def test_an_image_is_shown_and_a_drawing_is_only_saved(page, site, tmp_path):
    page.goto(f"{site}/tools/chart")
    press(page)
    page.screenshot(path=tmp_path / "media.png", full_page=True)
    expect(page.get_by_role("img")).to_have_js_property("naturalWidth", 1)
    with page.expect_download() as download:
        page.get_by_role("link", name="sales.svg").click()
    assert download.value.suggested_filename == "sales.svg"
    assert download.value.path().read_bytes() == SVG


def test_a_post_over_the_limit(page, serve, desk):
    site = serve(app(Toolset(desk.tools, limits=Limits(max_bytes=1000))))
    page.goto(f"{site}/tools/wipe")
    page.get_by_label("Table").fill("x " * 150_000)
    page.get_by_label("Limit").fill("3")
    assert (press(page), desk.calls) == (413, [])
    expect(page.get_by_label("Limit")).to_have_value("3")


def test_pickers_and_selects_come_back_as_they_were(page, serve):
    properties = {
        "when": {"type": "string", "format": "date-time"},
        "cache": {"type": "boolean", "default": True},
        "level": {"enum": [1, "1"]},
    }
    schema = {"type": "object", "properties": properties}
    echo = standard_tool(name="echo", description=MARKUP, input_schema=schema, execute=lambda x: x)
    page.goto(f"{serve(app(echo))}/tools/echo")
    page.get_by_label("When").fill("2030-01-31T09:30")
    page.get_by_label("Cache").uncheck()
    page.get_by_label("Level").select_option('"1"')
    for _ in range(2):
        press(page)
        assert raw_json(page) == {"when": "2030-01-31T09:30:00", "cache": False, "level": "1"}


def test_a_form_on_another_origin_is_refused(page, site, serve, desk):
    form = f'<form method="post" action="{site}/tools/chart"><button>Run</button></form>'
    page.goto(serve(HTMLResponse(form)) + "/")
    assert (press(page), desk.calls) == (403, [])
