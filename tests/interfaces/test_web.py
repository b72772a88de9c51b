"""In a real browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.helpers import require, texts

expect.set_options(timeout=60_000)
MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


@pytest.fixture(scope="module")
def browser():
    require(chromium := shutil.which("chromium"), "chromium is not on PATH, so the web page was not tested")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        yield browser


@pytest.fixture
def page(browser, site):
    """Signed in by the operator's link. It must run without an error and ask no other host."""
    errors, urls = [], []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: urls.append(request.url))
        page.goto(f"{site.url}/#token={site.token('olga', 'operator')}")
        expect(page.get_by_role("heading", name="Search")).to_be_visible()
        yield page
    assert errors == []
    assert all(url.startswith(site.url + "/") and "accord_" not in url for url in urls)


def test_the_page_names_the_remedy_for_an_older_judge(page, site, judge):
    site.dispute_by_an_older_judge(judge)
    page.reload()
    expect(page.get_by_text("accord consolidate --rejudge")).to_be_visible()


def test_a_dispute_is_settled_by_keyboard_and_recall_changes(page, site):
    assert "token" not in page.url
    site.dispute()

    def search():
        page.keyboard.press("/")
        expect(page.get_by_label("Query")).to_be_focused()
        page.get_by_label("Query").fill("pool size")
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", name="Best first")).to_be_visible()
        return page.locator(".memories > li > div > a").all_inner_texts()

    assert search() == ["pool size is 200", "pool size is 100"]
    page.get_by_role("link", name="Disputes").press("Enter")
    expect(page.get_by_role("heading", name="Disputes")).to_be_visible()
    for _ in range(4):
        page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="This is right: pool size is 100")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_text("Nothing is in dispute")).to_be_visible()
    assert search() == texts(site.local.recall("pool size")) == ["pool size is 100"]


@pytest.mark.parametrize(
    ("button", "step"), [("Apply the change", "roll back"), ("Keep it as it is", "promote")]
)
def test_an_escalation_is_settled_with_a_click(page, site, button, step):
    site.escalation()
    page.get_by_role("link", name="Disputes").click()
    page.get_by_role("button", name=button).click()
    expect(page.get_by_text("Nothing is in dispute")).to_be_visible()
    assert site.local.records.get("plans/failover").fields == {"step": step}


def test_agents_text_stays_text_in_every_view(page, site):
    seen = site.local.observe(f"db-01 size is {MARKUP}", agent=MARKUP, claim=("db-01", "size", MARKUP))
    site.local.observe("db-01 size is 2\u202e", agent="bob", claim=("db-01", "size", 2))
    site.local.consolidate()
    site.local.records.create(MARKUP, {MARKUP: MARKUP}, agent=MARKUP)
    views = ["disputes", "search?q=size", f"memory?id={seen.id}", "entity?name=db-01", "agents", "records"]
    for view in (*views, f"records?name={MARKUP}", "rates", "log", "search"):
        page.locator("main").evaluate("view => view.replaceChildren()")
        page.goto(f"{site.url}/#/{view}")
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.locator("main img, main bdi b").count() == 0
        assert "\u202e" not in page.locator("main").inner_text()


def test_the_log_is_live_and_drops_what_is_forgotten(page, site):
    site.local.observe("the first note", agent="ann")
    page.get_by_role("link", name="Live log").click()
    expect(page.locator("tbody")).to_contain_text("the first note")
    seen = site.local.observe("a secret", agent="ann")
    expect(page.locator("tbody tr").first).to_contain_text("a secret")
    site.local.forget(seen.id, agent="ann")
    expect(page.locator("tbody")).to_contain_text("erased")
    expect(page.locator("tbody")).not_to_contain_text("a secret")


def test_an_operator_rates_an_agent_and_a_reader_only_looks(page, site):
    site.dispute()
    page.get_by_role("link", name="Agents").click()
    page.get_by_label("Reliability of bob").fill("30")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Learn again")).to_be_visible()
    assert site.local.agents()[-1].reliability == 0.3

    page.get_by_role("button", name="Sign out").click()
    page.get_by_label("Token").fill("accord_wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not known")
    page.get_by_label("Token").fill(site.token("rita", "reader"))
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Disputes").click()
    expect(page.get_by_role("button", name="This is right").first).to_be_disabled()
