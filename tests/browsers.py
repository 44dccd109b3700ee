"""Drives the installed Chromium and Firefox alike, through Selenium, with no network."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.common import WebDriverException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait

BROWSERS = ("chromium", "firefox")
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 700}
_CHROMIUM_FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)
_FIREFOX_PREFERENCES = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.newtabpage.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.downloads.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.search.update": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.server": "",
    # WebDriver would let a file read those beside it, which no reader's Firefox does.
    "security.fileuri.strict_origin_policy": True,
    "browser.download.alwaysOpenPanel": False,
    "browser.download.folderList": 2,
    "dom.ipc.processPrelaunch.enabled": False,
}
_NOTE_FAULTS = """() => {
    const note = (text) => { sessionStorage.faults = `${sessionStorage.faults ?? ""}${text}\\n`; };
    addEventListener("error", (event) => note(event.message ?? event.target.src), true);
    addEventListener("unhandledrejection", (event) => note(event.reason));
    addEventListener("securitypolicyviolation", (event) => note(event.blockedURI));
}"""


def _program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"no {names[0]}")


def _chromium(downloads):
    options = webdriver.ChromeOptions()
    options.binary_location = _program("chromium", "chromium-browser", "google-chrome")
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in (*_CHROMIUM_FLAGS, *(["--no-sandbox"] if as_root else [])):
        options.add_argument(flag)
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    options.enable_bidi = True
    return webdriver.Chrome(options, webdriver.ChromeService(_program("chromedriver")))


def _firefox(downloads):
    options = webdriver.FirefoxOptions()
    options.binary_location = _program("firefox", "firefox-esr")
    options.add_argument("-headless")
    for name, value in (_FIREFOX_PREFERENCES | {"browser.download.dir": str(downloads)}).items():
        options.set_preference(name, value)
    options.enable_bidi = True
    return webdriver.Firefox(options, webdriver.FirefoxService(_program("geckodriver")))


class Browser:
    """One tab. The test is skipped if the browser or its driver is not installed."""

    def __init__(self, name, downloads):
        self.downloads = downloads
        self.driver = {"chromium": _chromium, "firefox": _firefox}[name](downloads)
        self.driver.set_script_timeout(120)
        self.driver.script.add_preload_script(_NOTE_FAULTS)

    def open(self, address, size=DESKTOP):
        self.driver.get("about:blank")
        self.driver.browsing_context.set_viewport(self.driver.current_window_handle, size)
        self.driver.get(address)
        self.settle()

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def reload(self):
        """As a reader would. WebDriver's own reload makes Firefox forget the place on any page."""
        self.run("window.replaced = true; location.reload()")
        self.wait(lambda: self.run("return !window.replaced && document.readyState == 'complete'"))

    def settle(self):
        """Wait until the page has been drawn."""
        drawn = "return new Promise((r) => requestAnimationFrame(() => requestAnimationFrame(r)))"
        self.wait(lambda: self.run(drawn))

    def wait(self, condition):
        """A script fails if the page is replaced while it runs, and is then tried again."""
        return WebDriverWait(self.driver, 60, 0.2, [WebDriverException]).until(
            lambda _: condition()
        )

    def one(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def each(self, selector, expression="one.textContent", *, visible=True):
        """The value of `expression` for each element `one` that matches `selector`."""
        return self.run(
            "return [...document.querySelectorAll(arguments[0])]"
            f".filter((one) => !arguments[1] || one.checkVisibility()).map((one) => {expression})",
            selector,
            visible,
        )

    def click(self, selector, text=""):
        """Click the first match that has `text`, once it is clear of the bar."""
        index = next(i for i, words in enumerate(self.each(selector)) if text in words)
        element = self.each(selector, "one")[index]
        self.run("arguments[0].scrollIntoView({block: 'nearest', inline: 'center'})", element)
        self.settle()
        element.click()
        self.settle()

    def choose(self, **filters):
        for name, choice in filters.items():
            Select(self.one(f"select[name={name}]")).select_by_visible_text(choice)
        self.settle()

    def download(self, selector, name):
        """Click, and return the text of the file `name` that the browser then saves."""
        path = self.downloads / name
        self.click(selector)
        self.wait(lambda: list(self.downloads.iterdir()) == [path] and path.stat().st_size)
        text = path.read_text("utf-8")
        path.unlink()
        return text

    def faults(self):
        """The script errors, missing files and refused requests since the last call."""
        noted = "const noted = sessionStorage.faults; sessionStorage.clear(); return noted"
        return (self.run(noted) or "").splitlines()
