"""Real Chromium, and the servers that it is pointed at."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from ipywidgets import Widget
from support import free_port

# The browser can look up no other host, and fetches nothing by itself.
FLAGS = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-background-networking"]


@pytest.fixture(autouse=True)
def close_widgets():
    """Each Studio has a thread that watches its store until its widgets are closed."""
    yield
    Widget.close_all()


# While Playwright is open its event loop runs, and tests in other files could not start one of their own.
@pytest.fixture(scope="module")
def browser():
    if not (chromium := os.environ.get("LOOPLAB_TEST_CHROMIUM")):
        pytest.skip("LOOPLAB_TEST_CHROMIUM does not name a Chromium")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def page(browser):
    """Afterwards, checks that no planted script ran and that nothing was asked of another host."""
    context = browser.new_context(viewport={"width": 1280, "height": 1000})
    page, asked = context.new_page(), []
    page.set_default_timeout(60_000)
    page.on("request", lambda request: asked.append(request.url))
    yield page
    assert page.evaluate("window.planted") is None
    assert [url for url in asked if not url.startswith(("http://127.0.0.1:", "data:", "blob:"))] == []
    context.close()


@pytest.fixture
def shot(page):
    """Saves a screenshot, if LOOPLAB_TEST_SHOTS names a folder for them."""

    def save(name):
        if folder := os.environ.get("LOOPLAB_TEST_SHOTS"):
            page.wait_for_timeout(500)
            page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)

    return save


@pytest.fixture
def served():
    @contextmanager
    def serve(*arguments):
        port = free_port()
        command = [sys.executable, "-m", "looplab", "studio", "--no-browser", f"--port={port}", *arguments]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as studio:
            try:
                yield re.search(r"http\S+", studio.stdout.readline())[0]
            finally:
                studio.terminate()

    return serve
