"""The live explorers, dragged in a JupyterLab that `nqsbook lab` serves on loopback."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Serve a copy of the chapters from an empty folder, and return its address and token."""
    folder = tmp_path_factory.mktemp("lab")
    private = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTERLAB_WORKSPACES_DIR")
    command = [Path(sys.executable).with_name("nqsbook"), "lab", "--no-browser", "--allow-root"]
    options = ["--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"]
    offline = ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    settings = folder / "lab/user-settings/@jupyterlab/notebook-extension"
    settings.mkdir(parents=True)
    # JupyterLab otherwise leaves cells that are out of sight out of the page.
    (settings / "tracker.jupyterlab-settings").write_text('{"windowingMode": "none"}')
    with subprocess.Popen(
        command + options + offline,
        cwd=folder,
        env=os.environ | dict.fromkeys(private, str(folder)),
        stderr=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            pattern = r"(http://127\.0\.0\.1:[1-9]\d*)/lab\?token=(\w+)"
            yield next(m for line in server.stderr if (m := re.search(pattern, line))).groups()
        finally:
            server.terminate()
            server.communicate()


@pytest.mark.parametrize(("chapter", "label"), [("ising-ring", "h"), ("gibbs-states", "β")])
def test_dragging_a_slider_redraws_its_figure(lab, offline_page, chapter, label):
    site, token = lab
    page, _ = offline_page(site, viewport={"width": 1300, "height": 1000})
    page.goto(f"{site}/lab/tree/{chapter}.ipynb?token={token}&reset")
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
    )
    page.evaluate("async () => { await jupyterapp.commands.execute('notebook:run-all-cells') }")
    assert page.locator("[data-mime-type='application/vnd.jupyter.stderr']").all_inner_texts() == []

    rows = page.locator(".widget-slider").filter(has=page.get_by_text(label, exact=True))
    rows.first.wait_for()
    for row in rows.all():
        image = row.locator("xpath=..").locator("img")
        before, picture = row.locator(".widget-readout").inner_text(), image.get_attribute("src")
        handle = row.locator(".noUi-handle")
        handle.hover()
        track = row.locator(".noUi-base").bounding_box()
        far_end = 0 if float(handle.get_attribute("aria-valuenow")) else track["width"]
        page.mouse.down()
        page.mouse.move(track["x"] + far_end, track["y"], steps=20)
        page.mouse.up()

        after = row.locator(".widget-readout").inner_text()
        assert after != before
        shown = re.compile(rf"Shown: .*{label} = {re.escape(after)}(,|\.$)")
        row.locator("xpath=..").get_by_alt_text(shown).wait_for()
        assert image.get_attribute("src") != picture
