import shutil

import pytest

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on the PATH")

FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


@pytest.fixture
def tab(browser, page):
    """The report, which must ask for nothing and complain of nothing, whatever a test does."""
    tab, requests, complaints = browser.new_page(reduced_motion="reduce", offline=True), [], []
    tab.on("request", lambda request: requests.append(request.url))
    for event in ("console", "pageerror", "dialog"):
        tab.on(event, lambda what: complaints.append(what))
    tab.goto(page.path.as_uri())
    yield tab
    tab.close()
    assert {url for url in requests if not url.startswith("data:")} == {page.path.as_uri()}
    assert complaints == []


def drawn(tab):
    tab.wait_for_selector("canvas[aria-busy=false]")
    return tab.evaluate("document.querySelector('canvas').toDataURL()")


def choose(tab, **choices):
    for name, label in choices.items():
        tab.select_option(f"select[name={name}]", label=label)
    return drawn(tab)


def test_the_viewer_redraws_on_each_choice_and_keeps_its_camera(tab):
    offered = tab.locator("select[name=curriculum] option").all_text_contents()
    assert offered == ["=1+1", "<script>", "$a_b^$", "echoing"]
    pictures = [
        choose(tab, curriculum="=1+1"),
        choose(tab, curriculum="<script>"),
        choose(tab, seed="1"),
        choose(tab, colour="sign"),
        choose(tab, axes="PCs of each stage"),
        choose(tab, stage="0: Count"),
    ]
    tab.locator("canvas").hover()
    tab.mouse.down()
    tab.mouse.move(100, 100)
    tab.mouse.up()
    pictures.append(drawn(tab))
    tab.locator("canvas").press("ArrowLeft")
    pictures.append(drawn(tab))
    tab.get_by_label("Zoom").fill("2")
    pictures.append(drawn(tab))
    assert len(set(pictures)) == len(pictures)

    choose(tab, stage="1: </script><b>Sum")
    assert tab.locator(".moment").inner_text() == "1: </script><b>Sum"
    assert choose(tab, stage="0: Count") == pictures[-1]


def test_play_steps_through_the_stages(tab):
    last = choose(tab, curriculum="=1+1")
    stages = tab.locator("select[name=stage] option").all_text_contents()
    assert (stages[0], len(stages)) == ("before training", 4)
    tab.clock.install(time=0)
    tab.clock.pause_at(3600)
    tab.get_by_role("button", name="Play").dispatch_event("click")
    for stage in stages:
        assert tab.locator(".moment").inner_text() == stage
        tab.clock.fast_forward(2000)
    assert tab.locator("#viewer button").inner_text() == "Play"
    assert drawn(tab) == last


def test_the_dots_glide_to_where_they_would_have_jumped(tab):
    jumped = choose(tab, stage="0: Count")
    tab.emulate_media(reduced_motion="no-preference")
    tab.reload()
    assert choose(tab, stage="0: Count") == jumped


def test_a_phone_needs_no_zoom_and_the_page_never_scrolls_sideways(tab):
    tab.set_viewport_size({"width": 360, "height": 700})
    tab.evaluate("document.querySelectorAll('details').forEach((fold) => (fold.open = true))")
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    sizes = "(all) => all.map((one) => parseFloat(getComputedStyle(one).fontSize))"
    assert min(tab.locator("p, td, th, label, select, figcaption").evaluate_all(sizes)) >= 12
    # A figure's 9-point lettering is 18.75 of its pixels high.
    scales = "(all) => all.map((one) => one.clientWidth / one.naturalWidth)"
    assert 18.75 * min(tab.locator("img").evaluate_all(scales)) > 8.9
    assert tab.locator("canvas").bounding_box()["width"] > 300
