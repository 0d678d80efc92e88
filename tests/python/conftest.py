"""NASRHAI names the program (default: target/debug/nasrhai), and CHROMIUM the browser."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[2]


@pytest.fixture(scope="session")
def program(root):
    return Path(os.environ.get("NASRHAI", root / "target/debug/nasrhai")).resolve()


@pytest.fixture(scope="session")
def environment():
    """One in which `python3` and `ray` are those that run these tests."""
    return {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


@pytest.fixture(scope="session")
def browser():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert path, "install Chromium, or name it in CHROMIUM"
    flags = ["background-networking", "component-update", "gpu", "quic", "sync"]
    with sync_playwright() as playwright:
        arguments = [f"--disable-{flag}" for flag in flags]
        yield playwright.chromium.launch(executable_path=path, args=arguments)


@pytest.fixture
def visit(browser):
    """Opens a file, and checks that it asks for nothing else and raises no complaint."""
    context = browser.new_context(offline=True, viewport={"width": 1280, "height": 720})
    opened, events = [], []

    def open_file(path):
        page = context.new_page()
        opened.append(path.as_uri())
        page.on("request", lambda request: events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(error.stack))
        page.goto(path.as_uri())
        return page

    yield open_file
    context.close()
    assert events == opened
