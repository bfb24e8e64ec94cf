"""Chromium comes from SYMFONIC_TEST_CHROMIUM, or from PATH. Only CI insists on having it."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.agents.pages.members import TIMEOUT, Member
from tests.browser.chat import Chat

expect.set_options(timeout=TIMEOUT * 1000)


@pytest.fixture(scope="package")
def browser():
    """In place of the plugin's, whose event loop would go on running under every later test."""
    path = shutil.which(os.environ.get("SYMFONIC_TEST_CHROMIUM", "chromium"))
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed.")
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield playwright.chromium.launch(
            executable_path=path, args=["--disable-background-networking"]
        )


@pytest.fixture
def faults():
    """What the console reported. A test that expects some takes them out."""
    return []


@pytest.fixture
def page(browser, faults):
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        context.set_default_timeout(TIMEOUT * 1000)
        context.on("console", lambda message: faults.append(message.text))
        context.on("weberror", lambda error: faults.append(str(error.error)))
        yield context.new_page()
    assert faults == []


@pytest.fixture
def tenant(make_tenant):
    return make_tenant(domain="probe")


@pytest.fixture
def member(owner):
    return Member(owner)


@pytest.fixture
def chat(stack, member, page):
    """The chat page of a member who is signed in."""
    page.context.add_cookies([{"name": "sessionid", "value": member.session_key, "url": stack.url}])
    page.goto(stack.url)
    return Chat(page, stack.url)
