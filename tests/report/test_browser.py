"""The page, in a real browser."""

import http.client
import re
import shutil
import signal
import subprocess
import threading
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from evsynth.errors import UserError
from evsynth.formats.dataset import Dataset
from evsynth.report.server import Browser

MARKUP = "</script><b>x"
VIEWS = ("Clips", "Rejected", "Cleaning", "Prompts", "Quality", "About")
# The lit pixels of a canvas, as "x,y,polarity".
LIT = """canvas => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const lit = [];
  for (let i = 0; i < data.length / 4; i++)
    if (data[4 * i])
      lit.push([i % canvas.width, Math.floor(i / canvas.width), +(data[4 * i] > data[4 * i + 2])]);
  return lit.join(" ");
}"""
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        pytest.skip("needs Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(chromium):
    """A page that starts paused, and must neither meet an error nor ask another machine for anything."""
    page = chromium.new_page(reduced_motion="reduce")
    errors, urls = [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: urls.append(request.url))
    yield page
    page.close()
    assert not errors
    assert all(url.startswith(("file://", "http://127.0.0.1:")) for url in urls)


@pytest.fixture
def from_disk(page, built):
    page.goto((built / "index.html").as_uri())
    expect(page.locator("#count")).to_have_text("1–48 of 60")
    return page


@pytest.fixture
def serve():
    with ExitStack() as stack:

        def serve(folder):
            server = stack.enter_context(Browser(Dataset(folder)))
            threading.Thread(target=server.serve_forever, args=[0.02]).start()
            stack.callback(server.shutdown)
            return server

        yield serve


def wait_until_lit(page, selector, condition):
    page.wait_for_function(f"() => ({LIT})(document.querySelector({selector!r})) {condition}")


def get(url, **headers):
    with closing(http.client.HTTPConnection(urlsplit(url).netloc)) as connection:
        connection.request("GET", urlsplit(url).path, headers=headers)
        response = connection.getresponse()
        return response.status, response.headers, response.read()


def test_the_grid_plays(from_disk):
    canvas = "#grid .tile:nth-child(40) canvas"
    wait_until_lit(from_disk, canvas, "!== ''")
    still = from_disk.locator(canvas).evaluate(LIT)
    from_disk.click("#pause")
    wait_until_lit(from_disk, canvas, f"!== {still!r}")


def test_filters_search_and_pages(from_disk):
    count = from_disk.locator("#count")
    from_disk.get_by_text("Next page").click()
    expect(count).to_have_text("49–60 of 60")
    from_disk.select_option("[name=label]", label=MARKUP)
    expect(count).to_have_text("1–30 of 30")
    from_disk.select_option("[name=split]", "train")
    expect(count).to_have_text("1–25 of 25")
    from_disk.fill("[name=low]", "0.21")
    from_disk.fill("[name=high]", "0.4")
    expect(count).to_have_text("1–10 of 10")
    from_disk.fill("[name=search]", "SLOWLY 27")
    expect(from_disk.locator("#grid .tile")).to_have_text([re.compile("Wording 27 slowly")])
    from_disk.fill("[name=search]", "nothing")
    expect(count).to_have_text("No clip matches.")


def test_one_clip_by_keyboard(from_disk, built, monkeypatch):
    page, press = from_disk, from_disk.keyboard.press
    page.focus("#later")
    for key in ("Tab", "Enter", "Tab", "Home"):
        press(key)
    wait_until_lit(page, "#screens canvas", "=== '19,0,1'")
    press("End")
    wait_until_lit(page, "#screens canvas", "=== '0,11,0'")
    wait_until_lit(page, "#screens figure:last-child canvas", "!== ''")
    expect(page.locator("#fields")).to_contain_text(f"Prompt{MARKUP}Seed{2**62 + 1}")
    expect(page.locator("#screens figure")).to_have_count(2)
    monkeypatch.chdir(built)
    assert eval(page.inner_text("#pandas"), {"pd": pd}).t.tolist() == [0, 99_999]
    page.press("#next", "Enter")
    expect(page.locator("#fields")).to_contain_text("0 on 20×12 pixels")
    press("Escape")
    expect(page.locator("#grid .tile").first).to_be_focused()


def test_every_view_fits_a_phone_and_shows_markup_as_text(from_disk):
    page = from_disk
    page.set_viewport_size({"width": 360, "height": 740})
    texts = (
        MARKUP,
        "refused 4 candidates",
        "Before: 700 events",
        "nearer to another class",
        "96 of 100",
        "ab" * 32,
    )
    for view, text in zip(VIEWS, texts, strict=True):
        page.get_by_role("link", name=view).press("Enter")
        section = page.locator(f"[data-view={view.lower()}]")
        expect(section).to_be_visible()
        expect(section).to_contain_text(text)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, view
    expect(page.locator("[data-view=prompts] path")).to_have_count(3)
    expect(page.locator("[data-view=quality] svg")).to_have_count(3)
    expect(page.locator("[data-view=quality]")).to_contain_text("wave30 of 40")
    expect(page.locator(".matrix td")).to_have_text(["31", "2", "5", "26"])
    expect(page.locator("h1")).to_contain_text(MARKUP)
    expect(page.get_by_text("x", exact=True)).to_have_count(0)
    expect(page.locator("#trouble")).to_be_hidden()


def test_missing_previews_are_named(page, built, tmp_path):
    shutil.copy(built / "index.html", tmp_path)
    page.goto((tmp_path / "index.html").as_uri())
    expect(page.locator("#trouble")).to_contain_text(re.compile(r"previews/clips-\d\.js did not load"))


@pytest.mark.parametrize("inside", [True, False])
def test_the_nearest_training_clip_shows_only_in_the_workspace(page, built, environment, tmp_path, inside):
    folder = built if inside else shutil.copytree(built, tmp_path / "copy")
    command = ["evsynth", "browse", folder]
    with subprocess.Popen(
        command, cwd=built.parent, env=environment, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\S+/", server.stdout.readline())[0]
            page.goto(url)
            page.locator("#grid .tile").first.click()
            expect(page.locator("#screens figure")).to_have_count(3 if inside else 2)
            assert get(f"{url}previews/nearest-0.js")[0] == (200 if inside else 404)
            page.press("#scrub", "Home")
            wait_until_lit(page, "#screens canvas", "=== '19,0,1'")
            if inside:
                wait_until_lit(page, "#screens figure:nth-child(2) canvas", "=== '7,9,1'")
            page.goto(f"{url}#quality")
            expect(page.locator("[data-view=quality]")).to_contain_text("96 of 100")
        finally:
            server.send_signal(signal.SIGTERM)


def test_a_dataset_with_no_page_is_served_and_left_as_it_is(page, built, serve):
    real = built.parent / "real"
    page.goto(serve(real).url)
    expect(page.locator("nav a")).to_have_text(["Clips", "About"])
    page.click("#pause")
    wait_until_lit(page, "#grid canvas", "=== '7,9,1'")
    assert sorted(path.name for path in real.iterdir()) == ["events", "manifest.parquet"]


def test_a_dataset_of_refused_clips_says_so(page, built, serve):
    page.goto(serve(built.parents[1] / "rejects").url)
    expect(page.locator("header")).to_contain_text("The gate refused them all")
    expect(page.locator("#grid .tile").first).to_contain_text("refused: wrong class")


def test_the_server_hands_out_data_alone_and_only_to_who_has_its_address(built, serve, tmp_path):
    folder = shutil.copytree(built, tmp_path / "copy")
    (tmp_path / "private.js").touch()
    for name in ("index.html", "previews/build.js"):
        (folder / name).write_text("alert(1)")
    server = serve(folder)
    url, port = server.url, server.server_port
    status, headers, body = get(url)
    assert status == 200 and b"alert(1)" not in body
    assert headers["Cross-Origin-Resource-Policy"] == "same-origin"
    for path in (
        "previews/build.js",
        "previews/../../private.js",
        "manifest.parquet",
        "previews/clips-60.js",
    ):
        assert get(url + path)[0] == 404, path
    assert get(url, Host="example.org")[0] == 403
    for path in ("", "previews/clips-0.js", f"{serve(folder).token}/previews/clips-0.js"):
        assert get(f"http://127.0.0.1:{port}/{path}")[0] == 403
    with pytest.raises(UserError, match=f"port {port}"):
        Browser(Dataset(folder), port)
