"""Chromium under Playwright."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

# The shell draws pages as the whole browser does, but starts no processes for a window's own controls.
_PROGRAMS = ["chromium-headless-shell", "chromium", "chromium-browser"]
_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium():
    program = next(filter(None, map(shutil.which, _PROGRAMS)), None) or pytest.skip("Chromium is not on PATH.")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=_FLAGS) as browser:
        yield browser
