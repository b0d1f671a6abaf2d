"""The main path in an ordinary Firefox. Playwright drives only a build of its own, so this takes Selenium."""

import shutil

import pytest

from .browsing import check_result

webdriver = pytest.importorskip("selenium.webdriver")
FIREFOX, DRIVER = shutil.which("firefox") or shutil.which("firefox-esr"), shutil.which("geckodriver")


@pytest.mark.skipif(not (FIREFOX and DRIVER), reason="needs Firefox and geckodriver")
def test_from_choosing_to_the_result(client, clip, tmp_path):
    options = webdriver.FirefoxOptions()
    options.binary_location = FIREFOX
    options.add_argument("-headless")
    options.set_preference("ui.prefersReducedMotion", 1)
    with webdriver.Firefox(options, webdriver.FirefoxService(DRIVER)) as firefox:

        def find(selector):
            return firefox.find_element("css selector", selector)

        def wait_for(id, text):
            firefox.find_element("xpath", f"//*[@id='{id}'][contains(., '{text}')]")

        firefox.implicitly_wait(180)
        firefox.set_window_size(1400, 900)
        firefox.get(client.addresses.single_use)
        find("#files label").click()
        find("#chooser-done").click()
        wait_for("cut-count", "1 cut")
        across = find("#track").size["width"] // 2 + 2  # It snaps to the cut.
        webdriver.ActionChains(firefox).drag_and_drop_by_offset(find("#start-handle"), across, 0).perform()
        find("[data-set*='60']").click()
        find("[value=fast]").click()
        wait_for("outcome", "60 fps")
        find("#stage[data-state=ready]")
        webdriver.ActionChains(firefox).send_keys(".").perform()
        wait_for("after-label", "New frame at 0:00.516")
        find("#convert").click()
        find(".job[data-state=done]")
    check_result(tmp_path / "clip_60fps.y4m", clip, fps=60, quality="fast", start="12f")
