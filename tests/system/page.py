"""The page of `gvctl view` in headless Chromium, driven by real clicks and keys."""

import contextlib
import io

import numpy as np
import pytest
from harness import wait_for
from PIL import Image
from viewing import open_browser, serve_view

selenium = pytest.importorskip("selenium.webdriver")
Keys = selenium.Keys


class Page:
    def __init__(self, browser):
        self.browser = browser

    def find(self, selector):
        return wait_for(lambda: self.browser.find_elements("css selector", selector), selector)[0]

    def text(self, selector):
        return self.browser.execute_script(
            "return document.querySelector(arguments[0])?.innerText ?? ''", selector
        )

    def wait_text(self, selector, wanted):
        wait_for(lambda: wanted in self.text(selector), f"{wanted!r} in {selector}")

    def click(self, selector):
        target = self.find(selector)
        wait_for(lambda: target.is_enabled() and target.is_displayed(), selector)
        target.click()

    def type(self, selector, *keys):
        target = self.find(selector)
        wait_for(target.is_displayed, selector)
        target.send_keys(Keys.CONTROL, "a", Keys.NULL, *keys)

    def choose(self, selector, value):
        self.find(f"{selector} option[value='{value}']").click()

    def place(self, x, y):
        """Where a pixel of the image is in the window."""
        script = """const {left, top} = document.getElementById("scene").getBoundingClientRect();
            return import("./viewport.js").then((m) => m.toScreen(arguments[0]))
                .then(([x, y]) => [x + left, y + top]);"""
        return [round(value) for value in self.browser.execute_script(script, [x, y])]

    def mouse(self, *steps):
        """Each step is an image pixel to move to, or one of "click", "pointer_down" and "pointer_up"."""
        actions = selenium.ActionChains(self.browser, duration=0)
        pointer = actions.w3c_actions.pointer_action
        for step in steps:
            getattr(pointer, step)() if isinstance(step, str) else pointer.move_to_location(
                *self.place(*step)
            )
        actions.perform()

    def draw(self, tool, *points, drag=False):
        self.find("[data-tool=pan][aria-pressed=true]")
        self.click(f"[data-tool={tool}]")
        if drag:
            self.mouse(points[0], "pointer_down", points[1], "pointer_up")
        else:
            self.mouse(*(step for point in points for step in (point, "click")))

    def pixels(self, selector):
        return np.array(Image.open(io.BytesIO(self.find(selector).screenshot_as_png)).convert("RGB")).astype(
            int
        )

    def count(self, selector, colour):
        return int((abs(self.pixels(selector) - colour).max(axis=2) < 30).sum())

    def probe(self, x, y):
        self.mouse((x, y))
        self.wait_text("#probe", f"{x}, {y} px")
        return dict(line.split("\t") for line in self.text("#probe").splitlines())


@pytest.fixture(scope="module")
def browser():
    with open_browser() as opened:
        yield opened


@pytest.fixture
def open_page(browser):
    with contextlib.ExitStack() as stack:

        def open_on(daemon):
            view = stack.enter_context(serve_view(daemon.control))
            stack.callback(browser.get, "about:blank")
            browser.get_log("browser")
            browser.get(view.url)
            return Page(browser)

        yield open_on
        errors = browser.get_log("browser")
        assert errors == [], errors
