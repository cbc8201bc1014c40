"""The page, in Chromium."""

import shutil
from urllib.parse import quote

import pytest
from playwright.sync_api import expect, sync_playwright
from serving import EX, MARKUP, TOKEN, make_kb, serving

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with serving(make_kb(tmp_path_factory.mktemp("kb")), token=TOKEN) as server:
        yield server.url


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-background-networking"])


@pytest.fixture
def page(browser, url):
    """A page that has been given the token. It must raise no error, and ask only its own server."""
    with browser.new_context() as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: sent.url.removeprefix("blob:").startswith(url) or faults.append(sent.url))
        page.goto(f"{url}#token={quote(TOKEN)}")
        page.wait_for_selector(".chip")
        yield page
        assert faults == []


def ask(page, question):
    page.get_by_role("combobox").fill(question)
    page.get_by_role("button", name="Ask").click()
    expect(page.locator(".asked")).to_have_text(question)


def test_an_answer_shows_its_evidence_and_has_a_link(page, url):
    ask(page, "🎬 where was the director of Alien born?")
    page.reload()
    expect(page.locator(".headline")).to_have_text("Málaga")
    expect(page.locator("mark")).to_have_text("Alien")
    expect(page.locator(".understood")).to_contain_text("director of Alien")
    expect(page.locator(".picture a text")).to_have_text(["Alien", "Ridley Scott", "Málaga"])
    page.get_by_text("SPARQL").click()
    expect(page.locator("pre")).to_contain_text(f"<{EX}director>")
    assert "token" not in page.url


def test_an_example_answers(page):
    page.locator(".chip").first.click()
    expect(page.locator(".understood")).to_be_visible()


def test_by_keyboard_alone(page):
    page.keyboard.type("where was ridl")
    expect(page.get_by_role("option")).to_contain_text("Ridley Scott")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.keyboard.type(" born?\n")
    expect(page.locator(".headline")).to_have_text("Málaga")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".iri")).to_have_text(EX + "scott")
    page.go_back()
    expect(page.locator(".headline")).to_have_text("Málaga")


def test_one_click_switches_the_reading(page):
    ask(page, "what is the population of Perth?")
    other = ({"47000", "2100000"} - {page.locator(".headline").inner_text()}).pop()
    page.locator("aside a", has_text=other).click()
    expect(page.locator(".headline")).to_have_text(other)
    expect(page.locator("aside [aria-current]")).to_contain_text(other)


@pytest.mark.parametrize(("country", "population"), [("Scotland", "47000"), ("Australia", "2100000")])
def test_a_suggested_namesake_is_told_apart_and_pinned(page, country, population):
    page.keyboard.type("what is the population of per")
    page.get_by_role("option").filter(has_text=f"country: {country}").click()
    page.keyboard.press("Enter")
    expect(page.locator(".headline")).to_have_text(population)


def test_a_declined_question_offers_what_is_known(page):
    ask(page, "who is the spouse of Ridley Scott?")
    expect(page.locator(".declined")).to_have_text("No answer")
    expect(page.locator(".properties").first).to_contain_text("Málaga")


def test_a_long_list_pages_and_downloads(page):
    ask(page, "who starred in Alien?")
    for shown in ("31–60 of 70", "61–70 of 70"):
        page.get_by_role("link", name="Next").click()
        expect(page.locator(".pages")).to_contain_text(shown)
    expect(page.locator(".answers li")).to_have_count(10)
    with page.expect_download() as download:
        page.get_by_text("Download CSV").click()
    assert len(download.value.path().read_bytes().splitlines()) == 71


def test_labels_and_questions_stay_text(page, url):
    ask(page, "what is the genre of Alien?")
    expect(page.locator(".headline")).to_contain_text(MARKUP)
    ask(page, MARKUP)
    page.goto(f"{url}?about={EX}alien")
    page.get_by_role("button", name="58 more").click()
    expect(page.locator("td a", has_text="Extra")).to_have_count(70)
    expect(page.locator("main img")).to_have_count(0)


def test_a_phone_in_the_dark(page):
    page.set_viewport_size({"width": 340, "height": 640})
    page.emulate_media(color_scheme="dark")
    ask(page, "what is the genre of Alien?")
    page.get_by_text("SPARQL").click()
    assert page.locator("html").evaluate("html => html.scrollWidth") <= 340
    expect(page.locator("html")).to_have_css("background-color", "rgb(18, 22, 21)")


def test_a_shared_link_asks_for_the_token(browser, url):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{url}?q=who directed Alien?")
        for token, shown in (("wrong é", "That token was not accepted"), (TOKEN, "Ridley Scott")):
            page.get_by_label("Token").fill(token)
            page.keyboard.press("Enter")
            expect(page.locator(".headline")).to_have_text(shown)


def test_the_api_page_tries_a_route(page, url):
    page.goto(url + "docs")
    route = page.locator("details", has_text="POST /gerbil")
    route.locator("summary").click()
    route.get_by_text("Send").click()
    expect(route.locator("pre")).to_contain_text(EX + "scott")
