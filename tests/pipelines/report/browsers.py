"""Chromium and Firefox behind one small interface, with real clicks and keys.

Playwright drives Chromium. It cannot drive a stock Firefox, so Marionette does. Neither browser can look up a
name, so neither can reach anything but the tests' own files and server.
"""

import json
from contextlib import contextmanager

import pytest

from tests.servers import eventually, free_ports, program

CHROMIUM_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "gfx.webrender.all": False,
    "fission.autostart": False,
    "dom.ipc.processCount": 1,
    "dom.ipc.processPrelaunch.enabled": False,
}
# The reader's own zone must change nothing.
_READERS_ZONE = "America/New_York"
_NOTE_FAULTS = """
    window.faults = [];
    for (const kind of ["error", "unhandledrejection", "securitypolicyviolation"]) {
        addEventListener(kind, (fault) => faults.push(`${kind}: ${fault.message ?? fault.reason}`));
    }
"""


class Page:
    """What tests do to a page. Selectors are CSS, and mean the first element that matches."""

    def open(self, address, size=(1280, 800)):
        self._load("about:blank", size)
        self._load(address, size)
        self.run(_NOTE_FAULTS)
        return self.settle()

    def settle(self):
        """Wait until the page has drawn its address."""
        self.until(lambda: self.value("document.getElementById('view').ariaBusy"), "false")
        assert not self.value("window.faults")
        return self

    def value(self, expression):
        return self.run(f"return {expression}")

    def each(self, selector, expression):
        """`expression` of `node`, for every node that matches."""
        return self.value(f"[...document.querySelectorAll({json.dumps(selector)})].map(node => {expression})")

    def texts(self, selector):
        return self.each(selector, "node.textContent")

    def text(self, selector="main"):
        return self.texts(selector)[0]

    def until(self, read, expected):
        def check():
            assert read() == expected

        eventually(check, (AssertionError,), seconds=30)

    def shows(self, selector, texts):
        self.until(lambda: self.texts(selector), texts)

    def says(self, text, selector="main"):
        def check():
            assert text in "\n".join(self.texts(selector))

        eventually(check, (AssertionError,), seconds=30)

    def go(self, fragment):
        self._step(f"location.hash = {json.dumps(fragment)}")

    def back(self):
        self._step("history.back()")

    def _step(self, script):
        self.run(
            f"await new Promise(done => {{ addEventListener('popstate', done, {{once: true}}); {script} }})"
        )
        self.settle()

    def click(self, selector):
        self.until(lambda: bool(self.texts(selector)), True)
        self._click(selector)
        self.settle()

    def fill(self, selector, text):
        """Set a field at once, as pasting or picking from a calendar does."""
        self.run(
            f"""const field = document.querySelector({json.dumps(selector)});
            field.focus();
            field.value = {json.dumps(text)};
            for (const kind of ["input", "change"]) field.dispatchEvent(new Event(kind));"""
        )
        self.settle()


class _Chromium(Page):
    def __init__(self, page):
        self._page, self.faults = page, []
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("request", lambda request: self._note(request.url))

    def _note(self, address):
        if not address.startswith(("file:", "http://127.0.0.1:")):
            self.faults.append(address)

    def _load(self, address, size):
        self._page.set_viewport_size({"width": size[0], "height": size[1]})
        self._page.goto(address)

    def run(self, script):
        return self._page.evaluate(f"async () => {{ {script} }}")

    def _click(self, selector):
        self._page.locator(selector).first.click()

    def type(self, selector, keys):
        self._page.locator(selector).first.press_sequentially(keys)

    def screenshot(self):
        return self._page.screenshot()


class _Firefox(Page):
    def __init__(self, driver):
        self._driver, self.faults = driver, []

    def _load(self, address, size):
        self._driver.set_window_rect(width=size[0], height=size[1])
        self._driver.navigate(address)

    def run(self, script):
        return self._driver.execute_script(f"return (async () => {{ {script} }})()", sandbox=None)

    def _click(self, selector):
        self._driver.find_element("css selector", selector).click()

    def type(self, selector, keys):
        self.run(f"document.querySelector({json.dumps(selector)}).focus()")
        self._driver.actions.sequence("key", "keyboard").send_keys(keys).perform()

    def screenshot(self):
        return self._driver.screenshot(format="binary", full=False)


@contextmanager
def chromium(**options):
    from playwright.sync_api import sync_playwright

    path = program("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)
        yield _Chromium(browser.new_page(timezone_id=_READERS_ZONE, locale="en-US", **options))
        browser.close()


@contextmanager
def firefox(folder):
    import pytest
    from marionette_driver.marionette import Marionette

    path, [port] = program("firefox-esr"), free_ports(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", _READERS_ZONE)
        patch.setenv("HOME", str(folder))
        driver = Marionette(
            port=port,
            bin=path,
            headless=True,
            prefs=_FIREFOX_PREFERENCES,
            gecko_log=str(folder / "firefox.log"),
            workspace=str(folder),
        )
    try:
        driver.start_session()
        yield _Firefox(driver)
    finally:
        driver.cleanup()


in_both_browsers = pytest.mark.parametrize("page", ["chromium", "firefox"], indirect=True)
in_both_forms = pytest.mark.parametrize("form", ["offline", "served"])


def ranked(page):
    return page.each(".ranking .story", "Number(node.dataset.story)")


def top_of(page, selector):
    return page.each(selector, "Math.round(node.getBoundingClientRect().top)")[0]
