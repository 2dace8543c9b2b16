"""One way to use the pages in both browsers. Playwright drives only its own build of Firefox, hence Selenium."""

import os
import shutil
from contextlib import contextmanager

import pytest
from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from tests.harness.processes import wait_until

_QUIET_FIREFOX = {
    "network.dns.disabled": True,  # the service is reached by its address, and nothing else is to be
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "app.update.disabledForTesting": True,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "app.normandy.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "toolkit.telemetry.enabled": False,
    "browser.safebrowsing.downloads.enabled": False,
}


def _control(label):
    starts = f"starts-with(normalize-space(), '{label}')"
    return f"(//*[@id = //label[{starts}]/@for] | //label[{starts}]//*[@name])[1]"


def _pressable(name):
    return f"(//*[self::a or self::button or self::summary][normalize-space() = '{name}' or @aria-label = '{name}'])[1]"


class Chromium:
    def __init__(self, page):
        self.page, self.go, self.back = page, page.goto, page.go_back

    def press(self, name):
        self.page.click(_pressable(name))

    def toggle(self, label):
        self.page.click(_control(label))

    def fill(self, label, text):
        self.page.fill(_control(label), text)

    def choose(self, label, text):
        self.page.select_option(_control(label), label=text)

    def attach(self, label, path):
        self.page.set_input_files(_control(label), path)

    def sees(self, text, seconds=60):
        self.page.wait_for_function(
            "text => document.readyState == 'complete' && document.body.innerText.includes(text)",
            arg=text,
            timeout=1000 * seconds,
        )

    def download(self, name):
        with self.page.expect_download() as started:
            self.press(name)
        return started.value.suggested_filename, started.value.path().read_text()


class Firefox:
    def __init__(self, driver, url, downloads):
        self.driver, self.url, self.downloads, self.back = driver, url, downloads, driver.back

    def go(self, path):
        self.driver.get(self.url + path)

    def press(self, name):
        self._find(_pressable(name)).click()

    def toggle(self, label):
        self._find(_control(label)).click()

    def fill(self, label, text):
        control = self._find(_control(label))
        control.clear()
        control.send_keys(text)

    def choose(self, label, text):
        Select(self._find(_control(label))).select_by_visible_text(text)

    def attach(self, label, path):
        self._find(_control(label)).send_keys(str(path))

    def sees(self, text, seconds=60):
        wait_until(lambda: text in self._text(), seconds, self._text)

    def download(self, name):
        self.press(name)
        files = self.downloads.iterdir
        wait_until(lambda: [path.suffix for path in files() if path.stat().st_size] == [".csv"])
        [path] = files()
        return path.name, path.read_text()

    def _find(self, xpath):
        return self.driver.find_element(By.XPATH, xpath)

    def _text(self):
        try:
            return (
                self.driver.execute_script("return document.readyState == 'complete' && document.body.innerText") or ""
            )
        except WebDriverException:  # between two pages
            return ""


@contextmanager
def firefox(url, downloads):
    program, driver = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
    if not (program and driver):
        pytest.skip("Firefox or geckodriver is not on PATH.")
    downloads.mkdir()
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("-headless")
    options.preferences.update(
        _QUIET_FIREFOX, **{"browser.download.folderList": 2, "browser.download.dir": str(downloads)}
    )
    # Given both programs, Selenium looks for none to download.
    service = webdriver.FirefoxService(driver, env={**os.environ, "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"})
    with webdriver.Firefox(options, service) as session:
        session.implicitly_wait(30)
        yield Firefox(session, url, downloads)
