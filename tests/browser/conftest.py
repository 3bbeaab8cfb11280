import shutil

import pytest


@pytest.fixture(scope="session")
def browser():
    # Imported here, so that the other tests are collected on a machine without Playwright.
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def offline_page(browser):
    """Open pages that reach nothing but their own site, and list what goes wrong on them."""
    contexts = []

    def open_page(site, **options):
        contexts.append(browser.new_context(**options))
        page, faults = contexts[-1].new_page(), []

        def block(route):
            faults.append(f"outside request: {route.request.url}")
            route.abort()

        page.route(lambda url: not url.startswith(site), block)
        page.set_default_timeout(180_000)
        return page, faults

    yield open_page
    for context in contexts:
        context.close()
